//! Writes text FBX.

use super::binary;
use crate::support::{Output, import_with};
use std::fmt::Display;
use vizir_formats::scene::Node;
use vizir_importer::ImportOptions;

pub const MAX: &str = "3ds Max";
pub const ROOT: u32 = 0;
const TICKS_PER_SECOND: f64 = 46_186_158_000.0;
/// A key's interpolation.
pub const STEP: u32 = 2;
pub const LINEAR: u32 = 4;

/// Takes properties as `Name=1,2,3; Other="text"`.
pub fn properties(list: &str) -> String {
    let property = |(name, value): (&str, &str)| format!("P: \"{}\", \"\", \"\", \"A\",{value}\n", name.trim());
    format!(
        "Properties70: {{\n{}}}\n",
        String::from_iter(list.split(';').filter_map(|it| it.split_once('=')).map(property))
    )
}

pub fn array(name: &str, values: &str) -> String {
    let values = Vec::from_iter(values.split_whitespace());
    format!("{name}: *{} {{\na: {}\n}}\n", values.len(), values.join(","))
}

/// A layer with a value for each corner, face or edge.
pub fn layer(kind: &str, name: &str, mapping: &str, array_name: &str, values: &str) -> String {
    let values = array(array_name, values);
    format!(
        "LayerElement{kind}: 0 {{\nName: \"{name}\"\nMappingInformationType: \"{mapping}\"\nReferenceInformationType: \"Direct\"\n{values}}}\n"
    )
}

#[derive(Default)]
pub struct Fbx {
    pub application: &'static str,
    pub creator: &'static str,
    /// The global settings, as for [`properties`].
    pub settings: String,
    pub active_take: &'static str,
    objects: String,
    connections: String,
    last_id: u32,
}

impl Fbx {
    /// Y-up metres, from no program in particular.
    pub fn new() -> Self {
        Self { settings: "UnitScaleFactor=100".into(), ..Self::default() }
    }

    /// Z-up, with a unit of `centimetres`.
    pub fn from_max(centimetres: f64) -> Self {
        let axes = "UpAxis=2; UpAxisSign=1; FrontAxis=1; FrontAxisSign=-1; CoordAxis=0; CoordAxisSign=1";
        Self { application: MAX, settings: format!("{axes}; UnitScaleFactor={centimetres}"), ..Self::default() }
    }

    pub fn object(&mut self, kind: &str, name: &str, class: &str, list: &str, rest: &str) -> u32 {
        self.last_id += 1;
        self.objects +=
            &format!("{kind}: {}, \"{kind}::{name}\", \"{class}\" {{\n{}{rest}}}\n", self.last_id, properties(list));
        self.last_id
    }

    pub fn connect(&mut self, source: u32, destination: u32) {
        self.connections += &format!("C: \"OO\",{source},{destination}\n");
    }

    pub fn connect_to_property(&mut self, source: u32, destination: u32, property: &str) {
        self.connections += &format!("C: \"OP\",{source},{destination}, \"{property}\"\n");
    }

    /// Adds a model that has `contents`: its mesh and then its materials, or its camera or light.
    pub fn model(&mut self, name: &str, parent: u32, list: &str, contents: &[u32]) -> u32 {
        let inheritance = if list.contains("InheritType") { "" } else { "InheritType=1;" };
        let model = self.object("Model", name, "Mesh", &format!("{inheritance}{list}"), "");
        self.connect(model, parent);
        contents.iter().for_each(|&content| self.connect(content, model));
        model
    }

    /// A polygon's last index is written as -1 minus the index.
    pub fn mesh(&mut self, vertices: &str, polygons: &str, rest: &str) -> u32 {
        self.object(
            "Geometry",
            "",
            "Mesh",
            "",
            &(array("Vertices", vertices) + &array("PolygonVertexIndex", polygons) + rest),
        )
    }

    pub fn triangle(&mut self) -> u32 {
        self.mesh("0 0 0  1 0 0  0 1 0", "0 1 -3", &layer("UV", "map", "ByPolygonVertex", "UV", "0 0  1 0  0 1"))
    }

    pub fn material(&mut self, name: &str, list: &str) -> u32 {
        self.object("Material", name, "", list, "ShadingModel: \"phong\"\n")
    }

    pub fn attribute(&mut self, class: &str, list: &str) -> u32 {
        self.object("NodeAttribute", "", class, list, "")
    }

    /// Adds a take, and returns its layer.
    pub fn take(&mut self, name: &str, seconds: f64) -> u32 {
        let range = format!("LocalStart=0; LocalStop={}", (seconds * TICKS_PER_SECOND) as i64);
        let [stack, layer] = [("AnimationStack", range.as_str()), ("AnimationLayer", "")]
            .map(|(kind, list)| self.object(kind, name, "", list, ""));
        self.connect(layer, stack);
        layer
    }

    /// Gives a property a key each second, from 0 on. `curves` has the values of each of its components.
    pub fn keys(&mut self, layer: u32, object: u32, property: &str, interpolation: u32, curves: &[&str]) {
        let node = self.object("AnimationCurveNode", "", "", "", "");
        self.connect(node, layer);
        self.connect_to_property(node, object, property);
        for (values, component) in curves.iter().zip(["d|X", "d|Y", "d|Z"]) {
            let count = values.split_whitespace().count();
            let times = String::from_iter((0..count).map(|key| format!("{} ", (key as f64 * TICKS_PER_SECOND) as i64)));
            let arrays: [(_, &dyn Display); 5] = [
                ("KeyTime", &times),
                ("KeyValueFloat", values),
                ("KeyAttrFlags", &interpolation),
                ("KeyAttrDataFloat", &"0 0 0 0"),
                ("KeyAttrRefCount", &count),
            ];
            let arrays = String::from_iter(arrays.map(|(name, values)| array(name, &values.to_string())));
            let curve = self.object("AnimationCurve", "", "", "", &arrays);
            self.connect_to_property(curve, node, component);
        }
    }

    pub fn text(&self) -> String {
        let Self { application, creator, settings, active_take, objects, connections, .. } = self;
        let origin = properties(&format!("LastSaved|ApplicationName=\"{application}\""));
        let document = properties(&format!("ActiveAnimStackName=\"{active_take}\""));
        let settings = properties(settings);
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: \"{creator}\"\nSceneInfo: \"\", \"\" {{\n{origin}}}\n}}\n\
            GlobalSettings: {{\n{settings}}}\nDocuments: {{\nDocument: 1000000, \"\", \"\" {{\n{document}RootNode: 0\n}}\n}}\n\
            Objects: {{\nCount: 0\n{objects}}}\nConnections: {{\nCount: 0\n{connections}}}\n"
        )
    }

    /// Imports the file as text and as binary.
    pub fn import(&self) -> [Output; 2] {
        self.import_with(|_| {})
    }

    pub fn import_with(&self, choose: impl Fn(&mut ImportOptions)) -> [Output; 2] {
        [self.text().into_bytes(), binary::convert(&self.text())].map(|bytes| import_with(bytes, &choose))
    }
}

pub fn node<'a>(output: &'a Output, name: &str) -> &'a Node {
    output.nodes().into_iter().map(|(node, ..)| node).find(|node| node.name == name).expect(name)
}

pub fn world(output: &Output, name: &str) -> glam::DAffine3 {
    output.nodes().into_iter().find(|(node, ..)| node.name == name).expect(name).1
}
