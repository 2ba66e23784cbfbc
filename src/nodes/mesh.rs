//! `<Model>`, `<Mesh>` and `<Joint>`.

use super::{
    form,
    morph::{self, Morphed},
    skin::Skin,
};
use crate::{
    render::{
        assets::{Assets, meshes::MeshId, parts::FormId},
        crowd::Crowd,
        item::Item,
        source::{Rigid, Source, Update},
    },
    scene::{
        bounds::Aabb,
        graph::{Node, NodeId},
        load::World,
    },
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vizir_formats::scene::{self, Kind};

#[derive(Default)]
pub struct Meshes {
    rigid: Rigid,
    /// By model.
    skins: BTreeMap<NodeId, Skin>,
    morphed: BTreeMap<NodeId, Morphed>,
    /// Each item that its scene gives a level of detail: its node, its model, and the distances at which it shows.
    levelled: Vec<(usize, [NodeId; 2], std::ops::Range<f64>)>,
}

/// A resource and, since a morphed one is each model's own, its model.
type MeshKey<'a> = (&'a str, Option<NodeId>);

/// What instances of one geometry share.
#[derive(Default)]
struct Shared<'a> {
    /// With the morphs' reach.
    meshes: FxHashMap<MeshKey<'a>, Option<(MeshId, f64)>>,
    forms: FxHashMap<(MeshId, u32, u32, scene::Topology), FormId>,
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
            let (applied, items) = Default::default();
            self.morphed.extend(own.map(|model| {
                (model, Morphed { model, geometry: geometry.clone(), mesh, applied, bounds: Aabb::EMPTY, items })
            }));
            Some((mesh, morph::reach(geometry)))
        }))?;
        // A level with no distance of its own never takes over.
        let (level, distances) = (stated.lod_level as usize, &model.lod_distances);
        let from = if level == 0 { 0.0 } else { *distances.get(level - 1)? };
        let to = distances.get(level).copied().unwrap_or(f64::INFINITY);

        let range = stated.batch_start..stated.batch_start + stated.batch_count;
        let indices = Some(&geometry.indices[range.start as usize..range.end as usize]).filter(|it| !it.is_empty())?;
        let key = (mesh, range.start, range.end, stated.topology);
        let form =
            *shared.forms.entry(key).or_insert_with(|| assets.parts.add_form(form::form(stated, geometry, mesh)));
        let item = self.rigid.add(id, Item::new(id, assets.parts.get(material?, form)));
        self.levelled.extend((!distances.is_empty()).then_some((item, [id, owner], from..to)));
        if !geometry.joint_indices.is_empty() {
            self.skins
                .entry(owner)
                .or_insert_with(|| Skin::new(owner, geometry))
                .add_mesh(item, indices, geometry, reach);
        } else if let Some(morphed) = self.morphed.get_mut(&owner) {
            morphed.items.push(item);
        }
        Some(())
    }
}

impl Source for Meshes {
    fn update(&mut self, update: &mut Update) {
        let graph = &update.world.graph;
        self.rigid.follow(graph, update.assets);
        let items = &mut self.rigid.items;
        self.skins.values_mut().for_each(|skin| skin.update(graph, items, update.rows));
        self.morphed.values_mut().for_each(|morphed| morphed.update(graph, update.assets, items));
        for (item, [node, model], distances) in &self.levelled {
            let is_due = distances.contains(&graph[*model].world().translation.distance(update.eye));
            items.edit(*item).show(is_due && graph[*node].is_shown());
        }
        items.settle();
    }

    fn items(&self) -> &Crowd {
        &self.rigid.items
    }
}
