//! Gives each scene file of a world the light that was baked for it, if there is any and it still fits.

use super::{
    exposure,
    inputs::{Inputs, file_of, flags, stays_live},
};
use crate::{
    model::content::Content,
    scene::{
        bakes::BakedScene,
        graph::NodeId,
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
    bake::{Bake, Input, Placement},
};

/// A bake, and the nodes that it fits. They are given by their places in the order of the scene, which are the same for
/// each use of its file: the children of a `<Reference>` come after all of the file's own nodes.
struct Fit {
    bake: Arc<Bake>,
    exposure: Option<Arc<[u32]>>,
    meshes: Vec<(usize, Placement)>,
    lights: Vec<usize>,
}

/// `opened` is what the user named, if the top file of `loaded` is that.
pub fn attach(Loaded { world, files, warnings, problems }: &mut Loaded, opened: Option<&Path>) {
    if !problems.is_empty() {
        return;
    }
    let mut paths: FxHashMap<&str, Option<PathBuf>> = FxHashMap::default();
    let mut fits: FxHashMap<&str, Option<Fit>> = FxHashMap::default();
    // Backwards, a file comes before those that it refers to.
    for (index, (root, file)) in files.iter().rev().enumerate() {
        let opened = opened.filter(|_| index == 0);
        let path = paths.entry(&file.name).or_insert_with(|| match opened {
            Some(scene) => file_of(scene).ok().filter(|path| path.exists()),
            None => find(&world.content, &file.name),
        });
        let Some(path) = path else { continue };
        let nodes: Vec<NodeId> = world.graph.subtree(*root).map(|(id, _)| id).collect();
        // The bake of an outer scene has this one's light too, and knows its surroundings.
        if nodes.iter().any(|&id| world.bakes.light_map(id).is_some() || world.bakes.has_light(id)) {
            continue;
        }
        let fit = fits.entry(&file.name).or_insert_with(|| {
            read(path, warnings, |bake| match opened {
                Some(_) => fit(world, bake, false),
                None => fit(&load::load_alone(world, &file.name)?, bake, true),
            })
        });
        let Some(Fit { bake, exposure, meshes, lights }) = fit else { continue };
        let scene = BakedScene {
            file: path.display().to_string(),
            bake: bake.clone(),
            exposure: exposure.clone(),
            root: *root,
            bake_from_root: file.scene.root.transform.to_affine(),
        };
        let meshes = meshes.iter().filter_map(|&(at, placement)| Some((*nodes.get(at)?, placement)));
        world.bakes.add(scene, meshes, lights.iter().filter_map(|&at| nodes.get(at).copied()));
    }
}

/// The bake of a scene resource. One that was imported in memory is named as if its Collada file were a folder.
fn find(content: &Content, name: &str) -> Option<PathBuf> {
    let mut sources = Path::new(name).ancestors().flat_map(|it| content.folders().map(move |folder| folder.join(it)));
    file_of(&sources.find(|path| path.is_file())?).ok().filter(|path| path.exists())
}

/// Warns if the file cannot be read, or if `fit` refuses it.
fn read(path: &Path, warnings: &mut Warnings, fit: impl FnOnce(Bake) -> Result<Fit>) -> Option<Fit> {
    let place = SourceLocation::path(path);
    let mut moving = String::new();
    let bytes = std::fs::read(path).map_err(|error| place.error(format!("cannot read it: {error}")));
    let fitted = bytes.and_then(|bytes| Bake::read(&place, &bytes)).and_then(|bake| {
        moving = flags(&bake.moving);
        fit(bake).map_err(|cause| place.error(format!("it no longer fits the scene: {cause}")))
    });
    let warn = |cause: &Error| {
        let advice = format!("the scene is drawn without its baked light until `vizir bake{moving}` is run again");
        warnings.add(WarningKind::Bake, &SourceLocation::default(), format!("{cause}; {advice}"));
    };
    fitted.inspect_err(warn).ok()
}

/// `world` holds the bake's scene and nothing else. `is_inner` says that it goes into another.
fn fit(world: &World, bake: Bake, is_inner: bool) -> Result<Fit> {
    let inputs = Inputs::of(world, &bake.moving)?;
    if let Some(change) = change(&bake.inputs, &inputs.records(world)) {
        return Err(Error::new(change));
    }
    let order: SecondaryMap<NodeId, usize> = world.graph.iter().map(|(id, _)| id).zip(0..).collect();
    let owner = |placement: &Placement| {
        let piece = inputs.pieces.get(placement.input as usize)?;
        let layout = &bake.layouts[placement.layout as usize];
        let vertices = layout.indices.iter().map(|&corner| &layout.corners[corner as usize].vertex);
        let is_within = layout.corners.iter().all(|corner| (corner.vertex as usize) < piece.geometry.positions.len());
        (is_within && vertices.eq(piece.triangles.as_flattened())).then_some((order[piece.id], *placement))
    };
    let meshes: Option<Vec<_>> = bake.placements.iter().map(owner).collect();
    let meshes = meshes.ok_or_else(|| Error::new("a light map is of another mesh"))?;
    let lights = inputs.lamps.iter().filter(|(.., light)| !stays_live(light)).map(|&(id, ..)| order[id]).collect();
    let exposure = is_inner.then(|| exposure::measure(&bake.grid, &inputs.pieces, &world.content)).transpose()?;
    Ok(Fit { bake: Arc::new(bake), exposure: exposure.map(Arc::from), meshes, lights })
}

/// The first difference, in words.
fn change(old: &[Input], new: &[Input]) -> Option<String> {
    let is_same = |(old, new): &(&Input, &Input)| old.checksums == new.checksums && old.is_at(&new.world);
    let at = old.iter().zip(new).take_while(is_same).count();
    let (input, what) = match (old.get(at), new.get(at)) {
        (None, None) => return None,
        (_, Some(input)) if new.len() > old.len() => (input, "is new"),
        (Some(before), Some(input)) if new.len() == old.len() => {
            match [0, 1].map(|at| before.checksums[at] == input.checksums[at]) {
                [false, _] => (input, "has another shape"),
                [_, false] if input.checksums[0] == 0 => (input, "gives other light"),
                [_, false] => (input, "has another material"),
                _ => (input, "has moved"),
            }
        }
        (gone, _) => (gone?, "is gone"),
    };
    Some(if input.name.is_empty() { format!("a node {what}") } else { format!("\"{}\" {what}", input.name) })
}
