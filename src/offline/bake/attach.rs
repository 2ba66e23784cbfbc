//! Gives each scene file of a world the light that was baked for it, if there is any and it still fits.

use super::{
    checksums,
    inputs::{BakeInputs, bake_path, selection_flags},
    sky_visibility,
};
use crate::{
    model::content::Content,
    scene::{
        bakes::{BakedScene, BakedShare},
        graph::{Graph, NodeId},
        load::{self, Loaded},
        world::World,
    },
};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use vizir_formats::{
    Error, Result, SourceLocation, WarningKind, Warnings,
    bake::{AtlasPlacement, Bake, InputRecord},
    scene::{Kind, LightKind},
};

/// The cascades that a live sun gets if it has none.
const SUN_CASCADES: u32 = 4;

/// A bake, and the nodes that it fits. They are given by their indices in the order of the scene, which are the same
/// for each use of its file: the children of a `<Reference>` come after all of the file's own nodes.
struct MatchedBake {
    bake: Arc<Bake>,
    sky_visibility: Option<Arc<[u32]>>,
    meshes: Vec<(usize, AtlasPlacement)>,
    /// With the environment.
    lights: Vec<(usize, BakedShare)>,
}

/// Where a bake's scene is used.
#[derive(Clone, Copy)]
struct Setting {
    /// It goes into another.
    is_inner: bool,
    is_under_sky: bool,
}

/// `opened` is what the user named, if the top file of `loaded` is that.
pub fn attach(loaded: &mut Loaded, opened: Option<&Path>) {
    let Loaded { world, files, warnings, problems } = loaded;
    if !problems.is_empty() {
        return;
    }
    // A subscene is loaded apart from the scene that it joins, and has that one's unit.
    let is_under_sky = world.has_sky() || world.light_unit().adapts();
    let mut paths: FxHashMap<&str, Option<PathBuf>> = FxHashMap::default();
    let mut matches: FxHashMap<&str, Option<MatchedBake>> = FxHashMap::default();
    // Backwards, a file comes before those that it refers to.
    for (index, (root, file)) in files.iter().rev().enumerate() {
        let opened = opened.filter(|_| index == 0);
        let path = paths.entry(&file.name).or_insert_with(|| match opened {
            Some(scene) => bake_path(scene).ok().filter(|path| path.exists()),
            None => find_bake(&world.content, &file.name),
        });
        let Some(path) = path else { continue };
        let nodes: Vec<NodeId> = world.graph.subtree(*root).map(|(id, _)| id).collect();
        // The bake of an outer scene has this one's light too, and knows its surroundings.
        if nodes.iter().any(|&id| world.bakes.light_map(id).is_some() || world.bakes.share_of(id).is_some()) {
            continue;
        }
        let matched = matches.entry(&file.name).or_insert_with(|| {
            read_or_warn(path, warnings, |bake| match opened {
                Some(_) => MatchedBake::new(world, bake, Setting { is_inner: false, is_under_sky }),
                None => MatchedBake::new(
                    &load::load_alone(world, &file.name)?,
                    bake,
                    Setting { is_inner: true, is_under_sky },
                ),
            })
        });
        let Some(MatchedBake { bake, sky_visibility, meshes, lights }) = matched else { continue };
        let scene = BakedScene {
            file: path.display().to_string(),
            bake: bake.clone(),
            sky_visibility: sky_visibility.clone(),
            root: *root,
            bake_from_root: file.root_transform.to_affine(),
        };
        let meshes = meshes.iter().filter_map(|&(index, placement)| Some((*nodes.get(index)?, placement)));
        let lights = lights.iter().filter_map(|&(index, share)| Some((*nodes.get(index)?, share)));
        world.bakes.add(scene, meshes, lights.clone());
        for (id, _) in lights.filter(|&(_, share)| share == BakedShare::Bounces) {
            give_shadow_maps(&mut world.graph, id);
        }
    }
    world.graph.update();
}

/// A bake's lights all cast shadows, so one that stays live must not shine through the walls that stop its bounces.
fn give_shadow_maps(graph: &mut Graph, id: NodeId) {
    if matches!(&graph[id].kind, Kind::Light(light) if light.shadow_maps == 0)
        && let Kind::Light(light) = &mut graph.edit(id).kind
    {
        light.shadow_maps = if light.kind == LightKind::Directional { SUN_CASCADES } else { 1 };
    }
}

/// Returns the bake of a scene resource. One that was imported in memory is named as if its model file were a folder.
fn find_bake(content: &Content, name: &str) -> Option<PathBuf> {
    let in_folders = |name| content.folders().map(move |folder| folder.join(name));
    let source = Path::new(name).ancestors().flat_map(in_folders).find(|path| path.is_file())?;
    bake_path(&source).ok().filter(|path| path.exists())
}

/// Warns if the file cannot be read, or if `match_scene` refuses it.
fn read_or_warn(
    path: &Path,
    warnings: &mut Warnings,
    match_scene: impl FnOnce(Bake) -> Result<MatchedBake>,
) -> Option<MatchedBake> {
    let place = SourceLocation::path(path);
    let mut flags = String::new();
    let bytes = std::fs::read(path).map_err(|error| place.io_error("read it", &error));
    let matched = bytes.and_then(|bytes| Bake::read(&place, &bytes)).and_then(|bake| {
        flags = selection_flags(&bake.moving, bake.mode);
        match_scene(bake).map_err(|cause| place.error(format!("it no longer fits the scene: {cause}")))
    });
    let warn = |cause: &Error| {
        let advice = format!("the scene is drawn without its baked light until `vizir bake{flags}` is run again");
        warnings.add(WarningKind::Bake, &SourceLocation::default(), format!("{cause}; {advice}"));
    };
    matched.inspect_err(warn).ok()
}

impl MatchedBake {
    /// `world` holds the bake's scene and nothing else.
    fn new(world: &World, bake: Bake, Setting { is_inner, is_under_sky }: Setting) -> Result<Self> {
        let inputs = BakeInputs::of(world, &bake.moving, bake.mode)?;
        // An inner scene with only plain lamps and emission is the same at every hour, and takes the sky by its visibility.
        if is_under_sky && !bake.mode.has_sky && (!is_inner || inputs.depends_on_hour()) {
            return Err(Error::new("a scene under a sky must be baked under one, as with --environment sky"));
        } else if bake.mode.has_sky && !is_under_sky {
            return Err(Error::new("it was baked under a sky, and the scene has none"));
        }
        if let Some(difference) = first_difference(&bake.inputs, &checksums::records(&inputs, world, bake.version)?) {
            return Err(Error::new(difference));
        }
        let order: SecondaryMap<NodeId, usize> = world.graph.iter().map(|(id, _)| id).zip(0..).collect();
        let owner = |placement: &AtlasPlacement| {
            let input = inputs.meshes.get(placement.input as usize)?;
            let layout = &bake.layouts[placement.layout as usize];
            let vertices = layout.indices.iter().map(|&index| &layout.corners[index as usize].vertex);
            let vertex_count = input.mesh.geometry.positions.len();
            let is_within = layout.corners.iter().all(|corner| (corner.vertex as usize) < vertex_count);
            (is_within && vertices.eq(input.mesh.triangles().as_flattened())).then_some((order[input.id], *placement))
        };
        let meshes: Option<Vec<_>> = bake.placements.iter().map(owner).collect();
        let meshes = meshes.ok_or_else(|| Error::new("a light map is of another mesh"))?;
        let lights = inputs.lights.iter().filter_map(|input| match input.stays_live {
            false => Some((order[input.id], BakedShare::All)),
            true => bake.mode.has_live_lamps.then_some((order[input.id], BakedShare::Bounces)),
        });
        let environment = inputs.environment.map(|environment| (order[environment.id], BakedShare::Diffuse));
        let lights = lights.chain(environment).collect();
        let sky_visibility = is_inner.then(|| sky_visibility::measure(&bake.grid, &inputs.meshes, &world.content));
        Ok(Self { sky_visibility: sky_visibility.transpose()?.map(Arc::from), bake: Arc::new(bake), meshes, lights })
    }
}

/// Describes the first input that differs between a stored bake and its scene.
fn first_difference(old: &[InputRecord], new: &[InputRecord]) -> Option<String> {
    let index =
        old.iter().zip(new).take_while(|(old, new)| old.checksums == new.checksums && old.is_at(&new.world)).count();
    let (input, what) = match (old.get(index), new.get(index)) {
        (None, None) => return None,
        (_, Some(input)) if new.len() > old.len() => (input, "is new"),
        (Some(before), Some(input)) if new.len() == old.len() => {
            let [shape, values] = input.checksums;
            let is_light = [InputRecord::LIGHT, InputRecord::ENVIRONMENT].contains(&shape);
            match before.checksums {
                [old_shape, _] if old_shape != shape => (input, "has another shape"),
                [_, old_values] if old_values == values => (input, "has moved"),
                _ if is_light => (input, "gives other light"),
                _ => (input, "has another material"),
            }
        }
        (gone, _) => (gone?, "is gone"),
    };
    Some(match &input.name {
        _ if input.checksums[0] == InputRecord::ENVIRONMENT => format!("the environment {what}"),
        name if name.is_empty() => format!("a node {what}"),
        name => format!("\"{name}\" {what}"),
    })
}
