//! Turns a scene that ufbx has loaded, from either format, into a `SourceScene`.

use super::{
    animation::{self, CurveLibrary, Targets},
    cameras,
    context::Context,
    lights, load,
    material::{self, Materials, UsedMaterials},
    mesh::{self, MeshSource},
    tree::{Part, Tree},
};
use crate::{
    input::FileFinder,
    limits,
    options::ImportOptions,
    sampling::{self, Animation},
    source::{SourceCamera, SourceLight, SourceScene},
};
use rustc_hash::FxHashMap;
use ufbx::{Element, Node, SceneRoot};
use vizir_formats::{Result, SourceLocation, Warnings};

/// A scene, with what its loader knows besides.
pub struct Loaded<'a> {
    pub scene: &'a SceneRoot,
    pub context: &'a Context,
    pub parts: Vec<Part>,
    pub meshes: MeshSource<'a>,
    /// Where each material of an MTL file is defined, by its name.
    pub material_places: FxHashMap<String, SourceLocation>,
    pub active_take: Option<&'a str>,
}

impl<'a> Loaded<'a> {
    pub fn whole(scene: &'a SceneRoot, context: &'a Context) -> Self {
        Self {
            scene,
            context,
            parts: Vec::new(),
            meshes: MeshSource::Scene,
            material_places: FxHashMap::default(),
            active_take: None,
        }
    }

    pub fn translate(
        self,
        options: &ImportOptions,
        finder: &mut FileFinder,
        warnings: &mut Warnings,
    ) -> Result<SourceScene> {
        let Self { scene, context, parts, meshes, material_places, active_take } = self;
        load::report_warnings(scene, &context.file, warnings);
        let tree = Tree::read(scene, parts, context, warnings)?;
        let mut materials = Materials::new(scene, &material_places, context, finder);
        let meshes = mesh::read_all(scene, meshes, &tree, &mut materials, context, warnings)?;
        let UsedMaterials { materials, images, indices: material_indices } = materials.finish();

        let morphed =
            meshes.meshes.iter().zip(&meshes.elements).enumerate().filter(|(_, (it, _))| it.morph_targets.is_some());
        let mut targets = Targets {
            nodes: &tree.occurrences,
            materials: &material_indices,
            morphed_meshes: morphed
                .map(|(mesh, (_, &id))| (mesh, scene.elements[id as usize].typed_id as usize))
                .collect(),
            cameras: Vec::new(),
            lights: vec![Vec::new(); scene.lights.len()],
        };
        let cameras =
            if options.no_cameras { Vec::new() } else { read_cameras(scene, &tree, &mut targets, context, warnings)? };
        let lights =
            if options.no_lights { Vec::new() } else { read_lights(scene, &tree, &mut targets, context, warnings)? };
        let library = CurveLibrary::read(scene, context);
        let takes = animation::takes(scene, &library, &targets, active_take, context, warnings)?;
        animation::report_constraints(scene, context, warnings);

        let mut source = SourceScene {
            scene_from_file: context.axes.rotation,
            nodes: tree.nodes,
            mesh_instances: meshes.instances,
            cameras,
            lights,
            meshes: meshes.meshes,
            materials,
            material_names: scene.materials.iter().map(|it| material::name(it)).collect(),
            images,
            clips: Default::default(),
            fps: 0.0,
        };
        let animation = Animation { takes, stated_fps: stated_fps(&scene.settings), ..Animation::default() };
        sampling::sample(&mut source, animation, options, warnings)?;
        Ok(source)
    }
}

/// Returns the rate of the artist's timeline. ufbx rounds those of NTSC.
fn stated_fps(settings: &ufbx::SceneSettings) -> Option<f64> {
    ufbx::find_prop(&settings.props, "TimeMode")?;
    let rate = settings.frames_per_second;
    let ntsc = (rate * 1.001).round() / 1.001;
    Some(if (rate - ntsc).abs() < 1e-3 { ntsc } else { rate }).filter(|rate| (1.0..=120.0).contains(rate))
}

/// A node that holds a camera or a light.
struct Holder<'a> {
    node: &'a Node,
    /// Its index in the source scene.
    index: usize,
    name: &'a str,
}

/// Returns the nodes that `attribute` finds something in, in the source scene's order.
fn holders<'a>(scene: &'a ufbx::Scene, tree: &'a Tree, attribute: fn(&Node) -> Option<&Element>) -> Vec<Holder<'a>> {
    let holder = |node: &'a Node| {
        let (attribute, index) = (attribute(node)?, tree.node_of(node)?);
        Some(Holder { node, index, name: tree.nodes.object_name(index).unwrap_or(&attribute.name) })
    };
    let mut holders = Vec::from_iter((&scene.nodes).into_iter().filter_map(holder));
    holders.sort_by_key(|holder| holder.index);
    holders
}

fn read_cameras(
    scene: &ufbx::Scene,
    tree: &Tree,
    targets: &mut Targets,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<Vec<SourceCamera>> {
    let holders =
        holders(scene, tree, |node| Some(&node.camera.as_ref().filter(|_| !cameras::is_viewport(node))?.element));
    if holders.len() > limits::CAMERAS {
        return Err(context.file.limit_error(format!("the scene is past the limit of {} cameras", limits::CAMERAS)));
    }
    let mut all = Vec::new();
    for (Holder { node, index, name }, camera) in holders.iter().flat_map(|it| Some((it, it.node.camera.as_deref()?))) {
        targets.cameras.push(camera.element.typed_id as usize);
        all.push(cameras::read(camera, node, *index, if name.is_empty() { "Camera" } else { name }, context, warnings));
    }
    Ok(all)
}

fn read_lights(
    scene: &ufbx::Scene,
    tree: &Tree,
    targets: &mut Targets,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<Vec<SourceLight>> {
    let holders = holders(scene, tree, |node| Some(&node.light.as_ref()?.element));
    if holders.len() > limits::LIGHTS {
        return Err(context.file.limit_error(format!("the scene is past the limit of {} lights", limits::LIGHTS)));
    }
    let mut all = Vec::from_iter(lights::ambient(scene, context));
    for (Holder { node, index, name }, light) in holders.iter().flat_map(|it| Some((it, it.node.light.as_deref()?))) {
        targets.lights[light.element.typed_id as usize].push(all.len());
        all.push(lights::read(light, node, *index, name, context, warnings));
    }
    Ok(all)
}
