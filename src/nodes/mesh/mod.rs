//! `<Model>`, `<Mesh>` and `<Joint>`: an instance for each mesh node.

mod light_maps;
mod morph;
mod offstage;
mod skin;
mod submesh;

use super::{lod_limits::LodLimits, node_type::NodeType};
use crate::{
    render::{
        gpu_scene::{
            provider::{DrawProvider, ProviderContext, ViewContext},
            rigid::{RigidInstances, drawn_opacity},
        },
        resources::{batches::Batch, materials::MaterialId, submeshes::SubmeshId},
    },
    scene::{delta::SceneDelta, graph::NodeId, skeleton::JointUsers, world::ModelRef},
};
use light_maps::LightMappedMeshes;
use morph::MorphedModel;
use rustc_hash::{FxHashMap, FxHashSet};
use skin::Skin;
use std::{collections::hash_map::Entry, ops::Range, sync::Arc};
use vizir_formats::{
    ErrorKind,
    geometry::Geometry,
    scene::{self, Kind},
};

pub const NODE_TYPE: NodeType = NodeType::stateless(|settings| Box::new(MeshProvider::new(settings.levels_of_detail)));

/// A mesh that is one of its model's authored LODs.
struct AuthoredLod {
    mesh: NodeId,
    model: NodeId,
    /// The distances from the eye to the model between which the mesh is shown.
    distances: Range<f64>,
}

/// What a mesh node is drawn with.
struct Appearance {
    material: MaterialId,
    /// With a light map, the column and row of its first texel in the atlas.
    light_map_texel: Option<[u16; 2]>,
}

#[derive(Default)]
pub struct MeshProvider {
    rigid: RigidInstances,
    /// By model.
    skins: FxHashMap<NodeId, Skin>,
    morphs: FxHashMap<NodeId, MorphedModel>,
    /// The model of each mesh that is skinned or morphed.
    deformed_models: FxHashMap<NodeId, NodeId>,
    joints: JointUsers,
    /// The models whose skins or morph targets must be applied again.
    stale_models: FxHashSet<NodeId>,
    /// By instance.
    authored_lods: FxHashMap<usize, AuthoredLod>,
    light_maps: LightMappedMeshes,
    /// `None` while LODs are off.
    lod_limits: Option<LodLimits>,
    /// The instances that have moved or been deformed since the LOD limits were updated.
    moved: Vec<usize>,
}

impl MeshProvider {
    pub fn new(uses_lods: bool) -> Self {
        Self { lod_limits: uses_lods.then(LodLimits::default), ..Self::default() }
    }

    fn add_mesh(&mut self, id: NodeId, mesh: &scene::Mesh, context: &mut ProviderContext) -> Option<()> {
        let ModelRef { id: model_id, desc: model, geometry } = context.world.model_of(id)?;
        let appearance = self.appearance(id, context)?;
        // A LOD with no distance of its own never takes over.
        let lod = mesh.lod_level as usize;
        let near = if lod == 0 { 0.0 } else { *model.lod_distances.get(lod - 1)? };
        let far = model.lod_distances.get(lod).copied().unwrap_or(f64::INFINITY);
        if mesh.batch_count == 0 {
            return None;
        }

        let submesh = match context.world.bakes.light_map(id) {
            Some(light_map) => self.light_maps.submesh(mesh, light_map, context),
            None => self.submesh(mesh, model_id, &model.geometry, geometry, context),
        };
        let refusal = |cause| {
            let error = context.world.graph[id].place.error(format!("cannot load \"{}\": {cause}", model.geometry));
            error.with_kind(ErrorKind::Unsupported)
        };
        let submesh = context.resources.loader.report(submesh.map_err(refusal))?;
        let batch = context.resources.batch(Batch { material: appearance.material, submesh });
        let instance = self.rigid.add(id, batch, context);
        context.instances.edit(instance).first_row = appearance.light_map_texel.map_or(0, bytemuck::cast);

        let is_double_sided = context.resources.materials[appearance.material].state.is_double_sided;
        if let Some(limits) = &mut self.lod_limits {
            limits.add(instance, mesh, geometry, is_double_sided);
        }
        if !model.lod_distances.is_empty() {
            context.instances.edit(instance).depends_on_view = true;
            self.authored_lods.insert(instance, AuthoredLod { mesh: id, model: model_id, distances: near..far });
        }
        let morphed = self.morphs.get_mut(&model_id);
        let max_morph_offset = morphed.as_ref().map_or(0.0, |morphed| morphed.max_offset);
        if let Some(morphed) = morphed {
            morphed.instances.push(instance);
            self.deformed_models.insert(id, model_id);
            self.stale_models.insert(model_id);
        }
        if !geometry.joint_indices.is_empty() {
            self.deformed_models.insert(id, model_id);
            self.stale_models.insert(model_id);
            let skin = self.skins.entry(model_id).or_insert_with(|| Skin::new(geometry));
            let indices = &geometry.indices[mesh.batch_start as usize..][..mesh.batch_count as usize];
            skin.add_mesh(instance, indices, max_morph_offset);
        }
        Some(())
    }

    /// Uploads the geometry, unless that has been done. One with morph targets is each model's own. The error is the
    /// device's message.
    fn submesh(
        &mut self,
        mesh: &scene::Mesh,
        model: NodeId,
        name: &str,
        geometry: &Arc<Geometry>,
        ProviderContext { resources, .. }: &mut ProviderContext,
    ) -> Result<SubmeshId, String> {
        let gpu = &resources.loader.gpu;
        let uploaded = match self.morphs.entry(model) {
            _ if geometry.morphs.is_empty() => resources.meshes.shared_geometry(gpu, name, geometry, &[])?,
            Entry::Occupied(morphed) => morphed.get().mesh,
            Entry::Vacant(entry) => {
                let own = resources.meshes.add_geometry(gpu, name, geometry, &[])?;
                entry.insert(MorphedModel::new(geometry, own)).mesh
            }
        };
        let range = mesh.batch_start..mesh.batch_start + mesh.batch_count;
        Ok(submesh::shared(uploaded, range, mesh.topology, geometry, resources))
    }

    /// Returns a mesh's appearance, which follows from its node's state alone, or `None` if its material cannot be
    /// loaded.
    fn appearance(&self, id: NodeId, context: &mut ProviderContext) -> Option<Appearance> {
        let node = &context.world.graph[id];
        let Kind::Mesh(mesh) = &node.kind else { return None };
        let light_map_texel = self.light_maps.first_texel(id, context);
        let mut material = context.resources.node_material(&mesh.material, node)?;
        let materials = &mut context.resources.materials;
        if light_map_texel.is_some() {
            material = materials.light_mapped(material);
        }
        if context.world.model_of(id).is_some_and(|model| !model.geometry.further_influences.is_empty()) {
            material = materials.with_further_joints(material);
        }
        material = materials.flagged(material, mesh.flags);
        material = materials.with_motion(material, context.world.has_sky() && context.world.is_mover(id));
        Some(Appearance {
            material: materials.variant(material, node.uniforms(), drawn_opacity(node)),
            light_map_texel,
        })
    }

    fn restyle(&mut self, id: NodeId, context: &mut ProviderContext) {
        let Some(instance) = self.rigid.index(id) else { return };
        let Some(Appearance { material, light_map_texel }) = self.appearance(id, context) else { return };
        let ProviderContext { world, resources, instances, .. } = context;
        let submesh = resources.batches[instances[instance].batch()].submesh;
        instances.set_batch(instance, resources.batch(Batch { material, submesh }));
        if world.bakes.light_map(id).is_some() {
            instances.edit(instance).first_row = light_map_texel.map_or(0, bytemuck::cast);
        }
    }

    fn update_lod_limits(&mut self, context: &mut ProviderContext) {
        let moved = std::mem::take(&mut self.moved);
        if let Some(limits) = &mut self.lod_limits {
            limits.update(context.instances, &moved, !context.world.node_states.is_empty());
        }
    }

    /// Shows the authored LOD of each model that suits its distance.
    fn select_authored_lods(&mut self, view: &ViewContext, context: &mut ProviderContext) {
        let graph = &context.world.graph;
        for (&instance, AuthoredLod { mesh, model, distances }) in &self.authored_lods {
            let distance = graph.get(*model).map(|model| graph.world_of(model).translation.distance(view.eye));
            let is_visible = distance.is_some_and(|distance| distances.contains(&distance)) && graph[*mesh].is_shown();
            if is_visible != context.instances[instance].is_visible() {
                context.instances.edit(instance).set_visible(is_visible);
                self.moved.push(instance);
            }
        }
    }
}

impl DrawProvider for MeshProvider {
    fn add(&mut self, id: NodeId, context: &mut ProviderContext) {
        match &context.world.graph[id].kind {
            Kind::Mesh(mesh) => {
                self.add_mesh(id, mesh, context);
            }
            Kind::Joint(_) => self.joints.add(&context.world.graph, id),
            _ => {}
        }
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        self.skins.remove(&id);
        self.morphs.remove(&id);
        let instance = self.rigid.remove(id, context);
        if let Some(instance) = instance {
            if let Some(limits) = &mut self.lod_limits {
                limits.remove(instance);
            }
            self.authored_lods.remove(&instance);
            self.light_maps.remove(id);
        }
        self.stale_models.extend(self.joints.models(&context.world.graph, id));
        self.joints.remove(id);
        let Some(model) = self.deformed_models.remove(&id) else { return };
        self.stale_models.insert(model);
        if let (Some(skin), Some(instance)) = (self.skins.get_mut(&model), instance) {
            skin.remove_mesh(instance);
        }
        if let Entry::Occupied(mut morphed) = self.morphs.entry(model) {
            morphed.get_mut().instances.retain(|&own| Some(own) != instance);
            if morphed.get().instances.is_empty() {
                morphed.remove();
            }
        }
    }

    fn sync(&mut self, delta: &SceneDelta, context: &mut ProviderContext) {
        let relit = self.light_maps.sync(&delta.moved, context);
        for &id in relit.iter().chain(&delta.restyled).chain(&delta.observed) {
            self.restyle(id, context);
        }
        let toggled = self.toggle(&delta.toggled, context);
        for moved in [&*delta.moved, &toggled] {
            self.rigid.sync(moved, context);
            self.moved.extend(moved.iter().filter_map(|&id| self.rigid.index(id)));
            self.note_staged(moved, context);
            if !self.deformed_models.is_empty() {
                // A change to a model, such as a morph weight, counts as a move of all the nodes below it.
                self.stale_models.extend(moved.iter().filter_map(|id| self.deformed_models.get(id)));
                self.stale_models.extend(moved.iter().flat_map(|&id| self.joints.models(&context.world.graph, id)));
            }
        }
        for model in self.stale_models.drain() {
            if let Some(morphed) = self.morphs.get_mut(&model) {
                morphed.update(model, context);
                self.moved.extend(&morphed.instances);
            }
            // The skin comes second, since its bounds allow for the morph targets.
            if let Some(skin) = self.skins.get_mut(&model) {
                skin.pose(model, &context.world.graph, context.instances);
                self.moved.extend(skin.instances());
            }
        }
        // Nodes come and go a slice at a time, whose work is not to pile up for the next view.
        if context.world.graph.has_offstage() {
            self.update_lod_limits(context);
        }
    }

    fn has_resident_instances(&self) -> bool {
        true
    }

    fn prepare_view(&mut self, view: &mut ViewContext, context: &mut ProviderContext) {
        skin::write_rows(self.skins.values(), view.rows, context.instances);
        self.select_authored_lods(view, context);
        self.update_lod_limits(context);
    }
}
