//! `<Model>`, `<Mesh>` and `<Joint>`.

use super::{form, morph::Morphed, skin::Skin};
use crate::{
    render::{
        assets::{Assets, meshes::MeshId},
        crowd::Crowd,
        item::Item,
        source::{Rigid, Source, Update},
    },
    scene::{
        graph::{Graph, NodeId},
        paint::{Paint, Paints},
        world::World,
    },
};
use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};
use vizir_formats::{
    geometry::Geometry,
    scene::{self, Kind},
};

#[derive(Default)]
pub struct Meshes {
    rigid: Rigid,
    /// By model.
    skins: BTreeMap<NodeId, Skin>,
    morphed: BTreeMap<NodeId, Morphed>,
    /// Each item that its scene gives a level of detail: its node, its model, and the distances at which it shows.
    levelled: Vec<(usize, [NodeId; 2], std::ops::Range<f64>)>,
    /// Those that the items show.
    paints: Arc<Paints>,
}

impl Meshes {
    /// A geometry on the device, and how far its morphs reach. A morphed one is each model's own.
    fn upload(
        &mut self,
        model: NodeId,
        (name, geometry): (&str, &Arc<Geometry>),
        assets: &mut Assets,
    ) -> Result<(MeshId, f64), String> {
        if geometry.morphs.is_empty() {
            return Ok((assets.meshes.shared(&assets.gpu, name, geometry)?, 0.0));
        }
        let morphed = match self.morphed.entry(model) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(Morphed::new(model, geometry, assets.meshes.add_geometry(&assets.gpu, name, geometry)?))
            }
        };
        Ok((morphed.mesh, morphed.reach))
    }

    fn add_mesh(&mut self, id: NodeId, stated: &scene::Mesh, world: &World, assets: &mut Assets) -> Option<()> {
        let ((owner, model, geometry), place) = (world.model_of(id)?, &world.graph[id].place);
        let (name, material) = (model.geometry.as_str(), assets.material(&stated.material, place));
        // A level with no distance of its own never takes over.
        let (level, distances) = (stated.lod_level as usize, &model.lod_distances);
        let from = if level == 0 { 0.0 } else { *distances.get(level - 1)? };
        let to = distances.get(level).copied().unwrap_or(f64::INFINITY);

        let range = stated.batch_start..stated.batch_start + stated.batch_count;
        let indices = Some(&geometry.indices[range.start as usize..range.end as usize]).filter(|it| !it.is_empty())?;
        let uploaded = self.upload(owner, (name, geometry), assets);
        let (mesh, reach) = assets.note(uploaded.map_err(|it| place.error(format!("cannot load \"{name}\": {it}"))))?;
        let key = (mesh, range.start, range.end, stated.topology);
        let form = assets.parts.shared_form(key, || form::form(stated, geometry, mesh));
        let material =
            assets.materials.variant(material?, self.paints.nodes.get(&id).map(Paint::shown).unwrap_or_default());
        let item = self.rigid.add(id, Item::new(id, assets.parts.get(material, form)));
        self.levelled.extend((!distances.is_empty()).then_some((item, [id, owner], from..to)));
        if !geometry.joint_indices.is_empty() {
            self.skins
                .entry(owner)
                .or_insert_with(|| Skin::new(owner, geometry))
                .add_mesh(item, indices, geometry, reach);
        }
        if let Some(morphed) = self.morphed.get_mut(&owner) {
            morphed.items.push(item);
        }
        Some(())
    }

    /// Gives each mesh whose values have changed a variant of its material that has them.
    fn paint(&mut self, paints: &Arc<Paints>, assets: &mut Assets) {
        if Arc::ptr_eq(&self.paints, paints) {
            return;
        }
        let old = std::mem::replace(&mut self.paints, paints.clone());
        let changed = paints.nodes.iter().filter(|(id, paint)| old.nodes.get(id) != Some(paint)).map(|(id, _)| id);
        for id in changed.chain(old.nodes.keys().filter(|id| !paints.nodes.contains_key(id))) {
            let Some(item) = self.rigid.index(*id).map(|index| self.rigid.items.edit(index)) else { continue };
            let (part, values) = (assets.parts[item.part], paints.nodes.get(id).map(Paint::shown));
            item.part =
                assets.parts.get(assets.materials.variant(part.material, values.unwrap_or_default()), part.form);
        }
    }
}

impl Source for Meshes {
    fn add(&mut self, id: NodeId, world: &World, assets: &mut Assets) {
        match &world.graph[id].kind {
            Kind::Mesh(mesh) => _ = self.add_mesh(id, mesh, world, assets),
            Kind::Joint(index) => {
                if let Some((model, _, geometry)) = world.model_of(id).filter(|it| !it.2.joint_indices.is_empty()) {
                    let skin = self.skins.entry(model).or_insert_with(|| Skin::new(model, geometry));
                    skin.add_joint(*index as usize, id, geometry);
                }
            }
            _ => {}
        }
    }

    fn forget(&mut self, graph: &Graph, _: &mut Assets) {
        self.rigid.forget(graph);
        let is_kept = |item: usize| self.rigid.items.has(item);
        self.skins.retain(|&model, _| graph.has(model));
        self.skins.values_mut().for_each(|skin| skin.forget(graph, is_kept));
        self.morphed.values_mut().for_each(|morphed| morphed.items.retain(|&item| is_kept(item)));
        self.morphed.retain(|_, morphed| !morphed.items.is_empty());
        self.levelled.retain(|(item, ..)| is_kept(*item));
    }

    fn update(&mut self, update: &mut Update) {
        let graph = &update.world.graph;
        self.paint(&update.world.paints, update.assets);
        self.rigid.follow(graph, update.assets);
        let items = &mut self.rigid.items;
        self.morphed.values_mut().for_each(|morphed| morphed.update(graph, update.assets, items));
        // A skin has the last word on its meshes' bounds.
        self.skins.values_mut().for_each(|skin| skin.update(graph, items, update.rows));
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
