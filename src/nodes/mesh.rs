//! `<Model>`, `<Mesh>` and `<Joint>`.

use super::{
    morph::{self, Morphed},
    skin::Skin,
};
use crate::{
    render::{
        assets::{Assets, Part, meshes::MeshId},
        item::{Item, Rigid, Source, Update},
    },
    scene::{
        bounds::Aabb,
        graph::{Node, NodeId},
        load::World,
    },
};
use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vizir_formats::scene::{self, Kind};

#[derive(Default)]
pub struct Meshes {
    rigid: Rigid,
    /// By model.
    skins: BTreeMap<NodeId, Skin>,
    morphed: Vec<Morphed>,
    /// Each item that has levels of detail, and its model.
    levelled: Vec<(usize, NodeId)>,
}

/// What instances of one geometry share.
#[derive(Default)]
struct Shared<'a> {
    /// By resource and, since a morphed one is each model's own, by model; with the morphs' reach.
    meshes: FxHashMap<(&'a str, Option<NodeId>), Option<(MeshId, f64)>>,
    boxes: FxHashMap<(&'a str, u32, u32), Aabb>,
}

impl Meshes {
    pub fn new(world: &World, assets: &mut Assets) -> Self {
        let (mut meshes, mut shared) = (Self::default(), Shared::default());
        for (id, node) in world.graph.iter() {
            match (
                &node.kind,
                matches!(node.kind, Kind::Mesh(_) | Kind::Joint(_)).then(|| world.model_of(id)).flatten(),
            ) {
                (Kind::Mesh(mesh), Some(_)) => _ = meshes.add((id, node, mesh), world, &mut shared, assets),
                (Kind::Joint(index), Some((model, _, geometry))) if !geometry.joint_indices.is_empty() => {
                    meshes.skins.entry(model).or_insert_with(|| Skin::new(model, geometry)).add_joint(
                        *index as usize,
                        id,
                        geometry,
                    );
                }
                _ => {}
            }
        }
        meshes
    }

    fn add<'a>(
        &mut self,
        (id, node, stated): (NodeId, &Node, &scene::Mesh),
        world: &'a World,
        shared: &mut Shared<'a>,
        assets: &mut Assets,
    ) -> Option<()> {
        let (owner, model, geometry) = world.model_of(id)?;
        let (name, own) = (model.geometry.as_str(), (!geometry.morphs.is_empty()).then_some(owner));
        let material = assets.material(&stated.material, &node.place);
        let (mesh, reach) = (*shared.meshes.entry((name, own)).or_insert_with(|| {
            let mesh = assets.meshes.add_geometry(&assets.gpu, name, geometry);
            let mesh =
                assets.note(mesh.map_err(|cause| node.place.error(format!("cannot load \"{name}\": {cause}"))))?;
            self.morphed.extend(own.map(|model| Morphed {
                model,
                geometry: geometry.clone(),
                mesh,
                applied: Vec::new(),
            }));
            Some((mesh, morph::reach(geometry)))
        }))?;
        // A level with no distance of its own never takes over.
        let (level, distances) = (stated.lod_level as usize, &model.lod_distances);
        let from = if level == 0 { 0.0 } else { *distances.get(level - 1)? };
        let to = distances.get(level).copied().unwrap_or(f64::INFINITY);

        let range = stated.batch_start..stated.batch_start + stated.batch_count;
        let indices = Some(&geometry.indices[range.start as usize..range.end as usize]).filter(|it| !it.is_empty())?;
        let bounds = *shared.boxes.entry((name, range.start, range.end)).or_insert_with(|| {
            let Aabb { min, max } =
                indices.iter().map(|&index| DVec3::from(Vec3::from(geometry.positions[index as usize]))).collect();
            Aabb { min: min - reach, max: max + reach }
        });
        let part = assets.part(Part { material: material?, mesh, range, topology: stated.topology });
        let detail = (!distances.is_empty()).then_some((DVec3::ZERO, [from as f32, to as f32]));
        let item = self.rigid.add(Item { detail, ..Item::new(id, part) }, bounds);
        self.levelled.extend(detail.map(|_| (item, owner)));
        if !geometry.joint_indices.is_empty() {
            self.skins
                .entry(owner)
                .or_insert_with(|| Skin::new(owner, geometry))
                .add_mesh(item, indices, geometry, reach);
        }
        Some(())
    }
}

impl Source for Meshes {
    fn update(&mut self, update: &mut Update) {
        self.rigid.update(update);
        let (graph, items) = (&update.world.graph, &mut self.rigid.items);
        self.skins.values_mut().for_each(|skin| skin.update(graph, items, update.rows));
        self.morphed.iter_mut().for_each(|morphed| morphed.update(graph, update.assets));
        for &(item, model) in &self.levelled {
            items[item].detail.iter_mut().for_each(|(centre, _)| *centre = graph[model].world().translation);
        }
    }

    fn items(&self) -> &[Item] {
        &self.rigid.items
    }
}
