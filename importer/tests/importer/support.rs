use glam::{DAffine3, DVec3, Vec3};
use std::collections::HashMap;
use vizir_formats::{
    SourceLocation, Warnings,
    animation::Clip,
    document::Document,
    geometry::Geometry,
    material::Material,
    scene::{Kind, Node, SceneFile},
    track::{Frame, Tracks},
};
use vizir_importer::{Import, ImportOptions};

pub const Z_UP: &str = "<up_axis>Z_UP</up_axis>";
pub const LENS: &str = r#"<library_cameras><camera id="lens"><optics><technique_common><perspective>
    <xfov sid="xfov">60</xfov></perspective></technique_common></optics></camera></library_cameras>"#;
pub const CAMERA: &str = r##"<instance_camera url="#lens"/>"##;
pub const MESH: &str = r##"<instance_geometry url="#mesh"/>"##;

pub fn tool(name: &str) -> String {
    format!("<contributor><authoring_tool>{name}</authoring_tool></contributor>")
}

pub fn extra(profile: &str, elements: &str) -> String {
    format!(r#"<extra><technique profile="{profile}">{elements}</technique></extra>"#)
}

pub fn dae(asset: &str, libraries: &str, nodes: &str) -> String {
    format!(
        r##"<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{asset}</asset>
{libraries}
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>"##
    )
}

pub fn source(id: &str, stride: usize, values: &str) -> String {
    let count = values.split_whitespace().count();
    let array = if values.starts_with(char::is_alphabetic) { "Name_array" } else { "float_array" };
    format!(
        r##"<source id="{id}"><{array} id="{id}-array" count="{count}">{values}</{array}><technique_common>
        <accessor source="#{id}-array" count="{}" stride="{stride}"/></technique_common></source>"##,
        count / stride
    )
}

/// `rest` holds further sources and the primitives, whose VERTEX input is [`VERTEX`].
pub fn geometry(id: &str, positions: &str, rest: &str) -> String {
    let positions = source("xyz", 3, positions);
    format!(
        r##"<library_geometries><geometry id="{id}"><mesh>{positions}<vertices id="vertices">
        <input semantic="POSITION" source="#xyz"/></vertices>{rest}</mesh></geometry></library_geometries>"##
    )
}

pub const VERTEX: &str = r##"<input semantic="VERTEX" source="#vertices" offset="0"/>"##;

pub fn triangle(id: &str) -> String {
    geometry(id, "0 0 0  1 0 0  0 1 0", &format!(r#"<triangles material="m">{VERTEX}<p>0 1 2</p></triangles>"#))
}

/// `inputs` are further semantics, each with its stride and values.
pub fn channel(target: &str, times: &str, stride: usize, values: &str, inputs: &[(&str, usize, &str)]) -> String {
    let all = [&[("INPUT", 1, times), ("OUTPUT", stride, values)], inputs].concat();
    let sources: String = all.iter().map(|(name, stride, values)| source(name, *stride, values)).collect();
    let links: String = all.iter().map(|(it, ..)| format!(r##"<input semantic="{it}" source="#{it}"/>"##)).collect();
    // Every channel reuses the same ids, as some exporters' do.
    format!(
        r##"<library_animations><animation>{sources}<sampler id="sampler">{links}</sampler>
        <channel source="#sampler" target="{target}"/></animation></library_animations>"##
    )
}

/// An import, read back.
pub struct Output {
    pub files: HashMap<String, Vec<u8>>,
    pub scene: SceneFile,
    pub tracks: Tracks,
    pub warnings: Vec<&'static str>,
    pub import: Import,
}

pub fn import(text: &str) -> Output {
    import_at(text, None)
}

pub fn import_at(text: &str, fps: Option<f64>) -> Output {
    import_with(text, |options| options.fps = fps)
}

/// Imports a file of any format, with the options that `choose` sets.
pub fn import_with(bytes: impl Into<Vec<u8>>, choose: impl FnOnce(&mut ImportOptions)) -> Output {
    Output::new(Import::from_bytes("x", bytes.into(), &options(choose)).unwrap())
}

pub fn options(choose: impl FnOnce(&mut ImportOptions)) -> ImportOptions {
    let mut options = ImportOptions::default();
    choose(&mut options);
    options
}

pub fn refusal(bytes: impl Into<Vec<u8>>) -> String {
    Import::from_bytes("x", bytes.into(), &Default::default()).unwrap_err().to_string()
}

/// The files that saving an import would write.
pub fn written(import: &Import) -> HashMap<String, Vec<u8>> {
    import.documents.iter().map(|(name, document)| (name.clone(), document.write().to_vec())).collect()
}

/// Checks that a document, once rounded, equals what is read from its file.
fn check_rounding(document: &Document) {
    fn flatten(node: &Node) -> Vec<String> {
        let own = format!("{:?}", (&node.name, node.transform, &node.track, &node.kind, node.children.len()));
        [own].into_iter().chain(node.children.iter().flat_map(flatten)).collect()
    }
    let file = &SourceLocation::default();
    let bytes = &document.write();
    let warnings = &mut Warnings::default();
    let mut rounded = document.clone();
    rounded.round_as_saved();
    match rounded {
        Document::Scene(scene) => {
            let read = SceneFile::read(file, bytes, warnings).unwrap();
            assert_eq!((flatten(&scene.root), &scene.clip), (flatten(&read.root), &read.clip));
        }
        Document::Tracks(tracks) => assert_eq!(*tracks, Tracks::read(file, bytes, warnings).unwrap()),
        Document::Geometry(geometry) => assert_eq!(*geometry, Geometry::read(file, bytes).unwrap()),
        Document::Clip(clip) => assert_eq!(*clip, Clip::read(file, bytes).unwrap()),
        Document::Material(material) => {
            let values = |material: &Material| Vec::from_iter(material.uniforms.iter().map(|uniform| uniform.value));
            assert_eq!(values(&material), values(&Material::read(file, bytes, warnings).unwrap()));
        }
        Document::Bytes(_) | Document::Link(_) => {}
    }
}

impl Output {
    /// Also checks what every import must hold to.
    pub fn new(import: Import) -> Self {
        import.documents.values().for_each(check_rounding);
        let files = written(&import);
        let mut own = Warnings::default();
        let scene =
            SceneFile::read(&SourceLocation::default(), &files[&format!("{}.scene.xml", import.stem)], &mut own)
                .unwrap();
        let tracks =
            Tracks::read(&SourceLocation::default(), &files[&format!("{}.camera.xml", import.stem)], &mut own).unwrap();
        assert_eq!(own.as_slice(), []);
        let warnings = import.warnings.as_slice().iter().map(|warning| warning.kind().name()).collect();
        let output = Self { files, scene, tracks, warnings, import };
        output.triangles();
        output
    }

    pub fn geometry(&self, name: &str) -> Geometry {
        Geometry::read(&SourceLocation::default(), &self.files[name]).unwrap()
    }

    /// The warnings, as the user sees them.
    pub fn said(&self) -> String {
        self.import.warnings.as_slice().iter().map(|warning| format!("{warning}\n")).collect()
    }

    pub fn clip(&self) -> Clip {
        Clip::read(&SourceLocation::default(), &self.files["x.anim"]).unwrap()
    }

    /// Each node, with its world transform and the geometry of the model that it is in.
    pub fn nodes(&self) -> Vec<(&Node, DAffine3, &str)> {
        let mut all = Vec::new();
        let mut pending = vec![(&self.scene.root, DAffine3::IDENTITY, "")];
        while let Some((node, above, geometry)) = pending.pop() {
            let world = above * node.transform.to_affine();
            let geometry = if let Kind::Model(model) = &node.kind { &model.geometry } else { geometry };
            pending.extend(node.children.iter().rev().map(|child| (child, world, geometry)));
            all.push((node, world, geometry));
        }
        all
    }

    /// In world space.
    pub fn triangles(&self) -> Vec<[DVec3; 3]> {
        let mut triangles = Vec::new();
        for (node, world, geometry) in self.nodes() {
            if let Kind::Mesh(mesh) = &node.kind
                && mesh.topology == Default::default()
            {
                let geometry = self.geometry(geometry);
                let indices = &geometry.indices[mesh.batch_start as usize..][..mesh.batch_count as usize];
                assert!(indices.iter().all(|index| (mesh.vertices[0]..=mesh.vertices[1]).contains(index)));
                let point = |index: u32| world.transform_point3(Vec3::from(geometry.positions[index as usize]).into());
                triangles.extend(indices.as_chunks::<3>().0.iter().map(|triangle| triangle.map(point)));
            }
        }
        triangles
    }

    /// Returns the meshes' materials, in order.
    pub fn materials(&self) -> Vec<Material> {
        let read = |name: &str| {
            Material::read(&SourceLocation::default(), &self.files[name], &mut Warnings::default()).unwrap()
        };
        let meshes =
            self.nodes().into_iter().filter_map(|(it, ..)| if let Kind::Mesh(it) = &it.kind { Some(it) } else { None });
        meshes.map(|mesh| read(&mesh.material)).collect()
    }

    pub fn frames(&self, camera: usize) -> &[Frame] {
        let window = &self.tracks.cameras[camera];
        &self.tracks.frames[window.first_frame..][..window.frame_count]
    }
}

#[track_caller]
pub fn near(got: impl Into<DVec3>, wanted: [f64; 3]) {
    let got = got.into();
    assert!(got.distance(wanted.into()) < 1e-4, "got {got}, wanted {wanted:?}");
}

#[track_caller]
pub fn close(got: f64, wanted: f64) {
    assert!((got - wanted).abs() < 1e-4, "got {got}, wanted {wanted}");
}

#[track_caller]
pub fn mentions(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}
