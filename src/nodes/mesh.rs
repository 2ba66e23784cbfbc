//! `<Model>`, `<Mesh>` and `<Joint>`.

use super::{form, lod_limits::LodLimits, morph::Morphed, skin::Skin};
use crate::{
    render::{
        assets::{Assets, materials::MaterialId, meshes::MeshId, parts::FormId, unwrapped::Unwrapped},
        crowd::Crowd,
        item::Item,
        source::{Rigid, Source, Update},
    },
    scene::{
        bakes::{BakedScene, LightMap},
        graph::{Graph, NodeId},
        material_overrides::MeshOverrides,
        world::World,
    },
};
use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    sync::Arc,
};
use vizir_formats::{
    bake::Bake,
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
    /// For each bake, made for its first mesh.
    unwrapped: Vec<(Arc<Bake>, Unwrapped)>,
    /// The baked scenes for which the items have their places in the atlas of light maps.
    baked_scenes: Arc<[Arc<BakedScene>]>,
    /// The light-mapped meshes that have left their places, and a mark in the graph's changes.
    strays: (BTreeSet<NodeId>, u64),
    lod_limits: LodLimits,
    /// The mark in the graph's changes up to which the limits have followed them.
    lod_limits_seen: u64,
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
            return Ok((assets.meshes.shared(&assets.gpu, name, geometry, &[])?, 0.0));
        }
        let morphed = match self.morphed.entry(model) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Morphed::new(
                model,
                geometry,
                assets.meshes.add_geometry(&assets.gpu, name, geometry, &[])?,
            )),
        };
        Ok((morphed.mesh, morphed.reach))
    }

    fn light_mapped_form(
        &mut self,
        stated: &scene::Mesh,
        LightMap { scene, placement }: &LightMap,
        world: &World,
        assets: &mut Assets,
    ) -> Result<FormId, String> {
        let layout = placement.layout as usize;
        // A replay can bring back a node that was gone when the geometry was made.
        self.unwrapped.retain(|(bake, it)| !Arc::ptr_eq(bake, &scene.bake) || !it.ranges[layout].is_empty());
        let known = self.unwrapped.iter().position(|(bake, _)| Arc::ptr_eq(bake, &scene.bake));
        let index = known.unwrap_or_else(|| {
            self.unwrapped.push((scene.bake.clone(), Unwrapped::new(world, &scene.bake)));
            self.unwrapped.len() - 1
        });
        let Unwrapped { geometry, texels, ranges } = &self.unwrapped[index].1;
        let mesh = assets.meshes.shared(&assets.gpu, &scene.file, geometry, texels)?;
        let range = &ranges[layout];
        let batch = scene::Mesh { batch_start: range.start, batch_count: range.len() as u32, ..stated.clone() };
        let key = (mesh, range.start, range.end, stated.topology);
        Ok(assets.parts.shared_form(key, || form::form(&batch, geometry, mesh)))
    }

    /// What a mesh node is drawn with, and its item's `rows`. With a light map, that is the place of its first texel.
    fn material(&self, id: NodeId, world: &World, assets: &mut Assets) -> Option<(MaterialId, u32)> {
        let node = &world.graph[id];
        let Kind::Mesh(stated) = &node.kind else { return None };
        let light_map = world.bakes.light_map(id).filter(|_| !self.strays.0.contains(&id));
        let texel = light_map.and_then(|it| assets.baked.light_map_texel(&it.scene.bake, it.placement.at));
        let (material, rows) = match texel {
            Some(texel) => (assets.light_mapped(&stated.material, node)?, bytemuck::cast(texel)),
            None => (assets.node_material(&stated.material, node)?, 0),
        };
        Some((assets.materials.variant(material, node.overrides().map(MeshOverrides::shown).unwrap_or_default()), rows))
    }

    /// A mesh shows its light map only where that was baked. Anywhere else the probes light it.
    fn find_strays(&mut self, world: &World, assets: &mut Assets) {
        let scenes = world.bakes.scenes();
        let is_repacked = !Arc::ptr_eq(&self.baked_scenes, scenes);
        if is_repacked {
            self.baked_scenes = scenes.clone();
            self.unwrapped.retain(|(bake, _)| scenes.iter().any(|scene| Arc::ptr_eq(&scene.bake, bake)));
            self.strays.0.retain(|&id| world.graph.has(id));
        } else if scenes.is_empty() {
            return;
        }
        let mut changed = world.graph.changes(&mut self.strays.1);
        if is_repacked {
            changed = world.bakes.light_maps().map(|(id, _)| id).collect();
        }
        for &id in changed.iter() {
            let (Some(index), Some(light_map)) = (self.rigid.index(id), world.bakes.light_map(id)) else { continue };
            let is_valid = light_map.is_valid(&world.graph, id);
            let has_changed = if is_valid { self.strays.0.remove(&id) } else { self.strays.0.insert(id) };
            if let Some((material, rows)) =
                (has_changed || is_repacked).then(|| self.material(id, world, assets)).flatten()
            {
                let item = self.rigid.items.edit(index);
                (item.part, item.rows) = (assets.parts.get(material, assets.parts[item.part].form), rows);
            }
        }
    }

    fn add_mesh(&mut self, id: NodeId, stated: &scene::Mesh, world: &World, assets: &mut Assets) -> Option<()> {
        let ((owner, model, geometry), place) = (world.model_of(id)?, &world.graph[id].place);
        let (name, material) = (model.geometry.as_str(), self.material(id, world, assets));
        // A level with no distance of its own never takes over.
        let (level, distances) = (stated.lod_level as usize, &model.lod_distances);
        let from = if level == 0 { 0.0 } else { *distances.get(level - 1)? };
        let to = distances.get(level).copied().unwrap_or(f64::INFINITY);

        let range = stated.batch_start..stated.batch_start + stated.batch_count;
        let indices = Some(&geometry.indices[range.start as usize..range.end as usize]).filter(|it| !it.is_empty())?;
        let uploaded = match world.bakes.light_map(id) {
            Some(light_map) => self.light_mapped_form(stated, light_map, world, assets).map(|form| (form, 0.0)),
            None => self.upload(owner, (name, geometry), assets).map(|(mesh, reach)| {
                let key = (mesh, range.start, range.end, stated.topology);
                (assets.parts.shared_form(key, || form::form(stated, geometry, mesh)), reach)
            }),
        };
        let (form, reach) = assets.note(uploaded.map_err(|it| place.error(format!("cannot load \"{name}\": {it}"))))?;
        let (material, rows) = material?;
        let mut item = Item::new(id, assets.parts.get(material, form));
        item.rows = rows;
        let item = self.rigid.add(id, item);
        self.lod_limits.add(item, stated, geometry, assets.materials[material].material.double_sided);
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
}

impl Source for Meshes {
    /// Gives the mesh a variant of its material that has its overrides.
    fn restyle(&mut self, id: NodeId, graph: &Graph, assets: &mut Assets) {
        let Some(item) = self.rigid.index(id).map(|index| self.rigid.items.edit(index)) else { return };
        let part = assets.parts[item.part];
        let values = graph[id].overrides().map(MeshOverrides::shown).unwrap_or_default();
        item.part = assets.parts.get(assets.materials.variant(part.material, values), part.form);
    }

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
        for item in self.rigid.forget(graph) {
            self.lod_limits.remove(item);
        }
        let is_kept = |item: usize| self.rigid.items.has(item);
        self.skins.retain(|&model, _| graph.has(model));
        self.skins.values_mut().for_each(|skin| skin.forget(graph, is_kept));
        self.morphed.values_mut().for_each(|morphed| morphed.items.retain(|&item| is_kept(item)));
        self.morphed.retain(|_, morphed| !morphed.items.is_empty());
        self.levelled.retain(|(item, ..)| is_kept(*item));
    }

    fn update(&mut self, update: &mut Update) {
        let graph = &update.world.graph;
        self.find_strays(update.world, update.assets);
        self.rigid.follow(graph, update.assets);
        let changes = graph.changes(&mut self.lod_limits_seen);
        let mut moved: Vec<usize> = changes.iter().filter_map(|&id| self.rigid.index(id)).collect();
        let items = &mut self.rigid.items;
        self.morphed.values_mut().for_each(|morphed| morphed.update(graph, update.assets, items));
        // A skin has the last word on its meshes' bounds.
        self.skins.values_mut().for_each(|skin| skin.update(graph, items, update.rows));
        for (item, [node, model], distances) in &self.levelled {
            let is_due = distances.contains(&graph[*model].world().translation.distance(update.eye));
            let is_shown = is_due && graph[*node].is_shown();
            if is_shown != (items[*item].limit > 0) {
                items.edit(*item).show(is_shown);
                moved.push(*item);
            }
        }
        self.lod_limits.update(items, moved, !update.world.node_states.is_empty());
        items.settle();
    }

    fn items(&self) -> &Crowd {
        &self.rigid.items
    }
}
