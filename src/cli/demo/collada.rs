//! Writes Collada as OpenCOLLADA for 3ds Max does: Z-up, with its ids, its extras and absolute Windows image paths.

use super::mesh::{Mesh, Point, Vertex, triangle_indices};
use glam::{DMat4, DVec3};
use std::collections::BTreeMap;

const FPS: f64 = 30.0;

/// A Standard material of 3ds Max. A map is the image that has the material's name.
#[derive(Clone, Copy)]
pub enum Material {
    /// An sRGB diffuse colour.
    Plain { color: [f64; 3], specular: f64 },
    /// A diffuse map.
    DiffuseMap { specular: f64 },
    /// A double-sided material whose diffuse map is its opacity map too.
    Translucent { specular: f64 },
    /// A fully self-illuminated colour.
    Emissive([f64; 3]),
    /// A fully self-illuminated map.
    EmissiveMap,
}

#[derive(Default)]
pub struct ColladaWriter {
    /// The XML of each `<library_NAME>`, by NAME.
    libraries: BTreeMap<&'static str, String>,
}

fn float_list(values: impl IntoIterator<Item = f64>) -> String {
    values.into_iter().map(|value| ((value * 1e6).round() / 1e6 + 0.0).to_string()).collect::<Vec<_>>().join(" ")
}

/// The numbers behind one `<input>` of a mesh or an animation sampler.
struct FloatSource {
    semantic: &'static str,
    /// The names of the components of one element.
    params: &'static [&'static str],
    values: Vec<f64>,
}

/// Returns a `<source>` element for each of `sources`, with the id `OWNER-SEMANTIC`.
fn source_elements(owner: &str, sources: &[FloatSource]) -> String {
    sources.iter().map(|source| source_element(&format!("{owner}-{}", source.semantic), source)).collect()
}

fn source_element(id: &str, source: &FloatSource) -> String {
    let FloatSource { params, values, .. } = source;
    let (kind, stride) = if *params == ["TRANSFORM"] { ("float4x4", 16) } else { ("float", params.len()) };
    let params: String = params.iter().map(|name| format!(r#"<param name="{name}" type="{kind}"/>"#)).collect();
    let count = values.len();
    let rows = values.len() / stride;
    let values = float_list(values.iter().copied());
    format!(
        r##"<source id="{id}"><float_array id="{id}-array" count="{count}">{values}</float_array>
<technique_common><accessor source="#{id}-array" count="{rows}" stride="{stride}">{params}</accessor></technique_common></source>
"##
    )
}

/// Returns a `<node>` element. `body` holds its transforms, instances and children.
pub fn node(name: &str, body: &str) -> String {
    format!("<node id=\"node-{name}\" name=\"{name}\">\n{body}</node>\n")
}

pub fn translate(position: Point) -> String {
    format!("<translate sid=\"translation\">{}</translate>\n", float_list(position))
}

pub fn rotate(sid: &str, axis: Point, degrees: f64) -> String {
    format!("<rotate sid=\"{sid}\">{} {degrees}</rotate>\n", float_list(axis))
}

/// Returns the row-major matrix of a camera at `from` whose -Z points at `target`.
pub fn look_at_rows(from: DVec3, target: DVec3) -> [f64; 16] {
    let back = (from - target).normalize();
    let right = DVec3::Z.cross(back).normalize();
    let columns = [right.extend(0.0), back.cross(right).extend(0.0), back.extend(0.0), from.extend(1.0)];
    DMat4::from_cols(columns[0], columns[1], columns[2], columns[3]).transpose().to_cols_array()
}

pub fn matrix(rows: [f64; 16]) -> String {
    format!("<matrix sid=\"matrix\">{}</matrix>\n", float_list(rows))
}

impl ColladaWriter {
    fn add_to_library(&mut self, library: &'static str, item: String) {
        *self.libraries.entry(library).or_default() += &(item + "\n");
    }

    pub fn material(&mut self, name: &str, material: Material) {
        let color = |color: [f64; 3]| format!("<color>{} 1</color>", float_list(color));
        let texture = format!(r#"<texture texture="{name}_png-sampler" texcoord="CHANNEL1"/>"#);
        let blinn = |diffuse: &str, specular: f64, rest: &str| {
            let specular = color([specular; 3]);
            format!(
                "<blinn><diffuse>{diffuse}</diffuse><specular>{specular}</specular><shininess><float>40</float></shininess>{rest}</blinn>"
            )
        };
        let (shader, extra) = match material {
            Material::Plain { color: diffuse, specular } => (blinn(&color(diffuse), specular, ""), ""),
            Material::DiffuseMap { specular } => (blinn(&texture, specular, ""), ""),
            Material::Translucent { specular } => (
                blinn(
                    &texture,
                    specular,
                    &format!(
                        r#"<transparent opaque="A_ONE">{texture}</transparent><transparency><float>1</float></transparency>"#
                    ),
                ),
                r#"<extra><technique profile="MAX3D"><double_sided>1</double_sided></technique></extra>"#,
            ),
            Material::Emissive(emission) => {
                (format!("<constant><emission>{}</emission></constant>", color(emission)), "")
            }
            Material::EmissiveMap => (format!("<constant><emission>{texture}</emission></constant>"), ""),
        };
        let mut parameters = String::new();
        if shader.contains("<texture") {
            self.add_to_library("images", format!(r#"<image id="{name}_png"><init_from>file:///C:/Plant%20Models/images/{name}.png</init_from></image>"#));
            parameters = format!(
                r#"<newparam sid="{name}_png-surface"><surface type="2D"><init_from>{name}_png</init_from></surface></newparam>
<newparam sid="{name}_png-sampler"><sampler2D><source>{name}_png-surface</source></sampler2D></newparam>"#
            );
        }
        self.add_to_library("effects", format!(r#"<effect id="{name}"><profile_COMMON>{parameters}<technique sid="common">{shader}</technique></profile_COMMON>{extra}</effect>"#));
        self.add_to_library(
            "materials",
            format!(r##"<material id="{name}-material" name="{name}"><instance_effect url="#{name}"/></material>"##),
        );
    }

    /// Adds a geometry. Returns its `<instance_geometry>` element, which any number of nodes can hold.
    pub fn mesh(&mut self, name: &str, mesh: &Mesh) -> String {
        let id = format!("geom-{name}");
        let attribute = |semantic, params, of_vertex: &dyn Fn(&Vertex) -> Vec<f64>| FloatSource {
            semantic,
            params,
            values: mesh.quads.values().flatten().flatten().flat_map(of_vertex).collect(),
        };
        let sources = [
            attribute("POSITION", &["X", "Y", "Z"], &|vertex| vertex.position.to_array().into()),
            attribute("NORMAL", &["X", "Y", "Z"], &|vertex| vertex.normal.to_array().into()),
            attribute("TEXCOORD", &["S", "T"], &|vertex| vertex.uv.to_array().into()),
        ];
        let mut body = source_elements(&id, &sources);
        body +=
            &format!(r##"<vertices id="{id}-VERTEX"><input semantic="POSITION" source="#{id}-POSITION"/></vertices>"##);
        let semantics = sources.iter().map(|it| if it.semantic == "POSITION" { "VERTEX" } else { it.semantic });
        let inputs: String = semantics
            .map(|it| format!(r##"<input semantic="{it}" source="#{id}-{it}" offset="0" set="0"/>"##))
            .collect();
        let mut first = 0;
        let mut bindings = String::new();
        for (material, quads) in &mesh.quads {
            let indices: Vec<_> = triangle_indices(quads).map(|index| (4 * first + index) as f64).collect();
            body += &format!(
                "\n<triangles material=\"{material}_1\" count=\"{}\">{inputs}<p>{}</p></triangles>",
                indices.len() / 3,
                float_list(indices)
            );
            bindings += &format!(
                r##"<instance_material symbol="{material}_1" target="#{material}-material"><bind_vertex_input semantic="CHANNEL1" input_semantic="TEXCOORD" input_set="0"/></instance_material>"##
            );
            first += quads.len();
        }
        self.add_to_library(
            "geometries",
            format!(r#"<geometry id="{id}" name="{name}"><mesh>{body}</mesh></geometry>"#),
        );
        format!(
            "<instance_geometry url=\"#{id}\"><bind_material><technique_common>{bindings}</technique_common></bind_material></instance_geometry>\n"
        )
    }

    /// Adds a perspective camera. Returns its `<instance_camera>` element.
    pub fn camera(&mut self, name: &str, xfov: f64, near: f64) -> String {
        let lens = format!(
            r#"<perspective><xfov sid="xfov">{xfov}</xfov><znear>{near}</znear><zfar>1000</zfar></perspective>"#
        );
        self.add_to_library("cameras", format!(r#"<camera id="{name}-camera" name="{name}"><optics><technique_common>{lens}</technique_common></optics></camera>"#));
        format!("<instance_camera url=\"#{name}-camera\"/>\n")
    }

    /// Animates a value by a Bézier curve with flat tangents at its keys. Each key is `[time, value]`.
    pub fn animate_bezier(&mut self, target: &str, keys: &[[f64; 2]]) {
        let tangents = |semantic, neighbour: &dyn Fn(usize) -> usize| {
            let handle = |index: usize| {
                let [time, value] = keys[index];
                let [neighbour_time, _] = keys[neighbour(index)];
                [time + (neighbour_time - time) / 3.0, value]
            };
            FloatSource { semantic, params: &["X", "Y"], values: (0..keys.len()).flat_map(handle).collect() }
        };
        let sources = vec![
            FloatSource { semantic: "OUTPUT", params: &["X"], values: keys.iter().map(|&[_, value]| value).collect() },
            tangents("IN_TANGENT", &|index| index.saturating_sub(1)),
            tangents("OUT_TANGENT", &|index| (index + 1).min(keys.len() - 1)),
        ];
        self.channel(target, keys.iter().map(|&[time, _]| time).collect(), "BEZIER", sources);
    }

    /// Animates a node's matrix by a key at every frame, as 3ds Max exports a target camera.
    pub fn animate_matrix(&mut self, name: &str, seconds: f64, rows_at: impl Fn(f64) -> [f64; 16]) {
        let times: Vec<f64> = (0..=(seconds * FPS) as u32).map(|frame| f64::from(frame) / FPS).collect();
        let values = times.iter().flat_map(|&time| rows_at(time)).collect();
        let output = FloatSource { semantic: "OUTPUT", params: &["TRANSFORM"], values };
        self.channel(&format!("node-{name}/matrix"), times, "LINEAR", vec![output]);
    }

    fn channel(&mut self, target: &str, times: Vec<f64>, interpolation: &str, mut sources: Vec<FloatSource>) {
        let id = target.replace('/', "_");
        let count = times.len();
        sources.insert(0, FloatSource { semantic: "INPUT", params: &["TIME"], values: times });
        let mut body = source_elements(&id, &sources);
        body += &format!(
            r##"<source id="{id}-INTERPOLATION"><Name_array id="{id}-kinds" count="{count}">{}</Name_array><technique_common><accessor source="#{id}-kinds" count="{count}"><param name="INTERPOLATION" type="name"/></accessor></technique_common></source>"##,
            vec![interpolation; count].join(" ")
        );
        let semantics = sources.iter().map(|source| source.semantic).chain(["INTERPOLATION"]);
        let inputs: String = semantics.map(|it| format!(r##"<input semantic="{it}" source="#{id}-{it}"/>"##)).collect();
        self.add_to_library("animations", format!(r##"<animation>{body}<sampler id="{id}-sampler">{inputs}</sampler><channel source="#{id}-sampler" target="{target}"/></animation>"##));
    }

    pub fn finish(self, nodes: &str) -> String {
        let libraries: String = self
            .libraries
            .iter()
            .map(|(name, items)| format!("<library_{name}>\n{items}</library_{name}>\n"))
            .collect();
        format!(
            r##"<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><contributor><authoring_tool>Vizir's demo, in the style of OpenCOLLADA for 3ds Max</authoring_tool></contributor>
<created>2026-01-01T00:00:00</created><modified>2026-01-01T00:00:00</modified><unit name="meter" meter="1"/><up_axis>Z_UP</up_axis></asset>
{libraries}<library_visual_scenes><visual_scene id="MaxScene">
{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#MaxScene"/></scene>
</COLLADA>
"##
        )
    }
}
