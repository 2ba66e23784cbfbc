//! The renderer's copy of the scene. It is kept up by the graph's deltas, so its work follows what has changed.

pub mod baked_light;
mod baked_walls;
pub mod changes;
pub mod draw_order;
pub mod environment_light;
pub mod instance;
pub mod instance_set;
pub mod lights;
pub mod mobility;
pub mod pictures;
pub mod probe_layers;
pub mod provider;
pub mod reflection_probes;
pub mod resident;
pub mod rigid;
pub mod sky;
pub mod split_position;

use super::resources::Resources;
use crate::{
    model::bounds::Frustum,
    scene::{
        delta::DeltaReader,
        graph::{Graph, NodeId},
        outputs,
        rooms::CellGraph,
        world::World,
    },
};
use baked_light::BakedLight;
use changes::{InstanceChanges, MovingInstances};
use draw_order::DrawOrder;
use environment_light::EnvironmentLight;
use instance::RenderInstance;
use instance_set::{Cluster, InstanceSet, Reshaped};
use lights::SceneLights;
use pictures::GpuPictures;
use provider::{DrawProvider, ProviderContext, ViewContext};
use reflection_probes::{ProbeContents, ReflectionProbes};
use resident::ResidentScene;

/// A provider with its instances.
struct NodeType {
    provider: Box<dyn DrawProvider>,
    instances: InstanceSet,
    /// Made when a view first asks for it.
    resident: Option<ResidentScene>,
}

/// What keeping the scene up, and querying it, has cost.
#[derive(Clone, Copy, Default)]
pub struct SceneWork {
    /// The instances and bounding boxes that were updated or scanned.
    pub updates: usize,
    /// Those that were tested against a view.
    pub cull_tests: usize,
    pub light_tests: usize,
    pub uploaded_bytes: usize,
}

pub struct GpuScene {
    node_types: Vec<NodeType>,
    deltas: DeltaReader,
    /// Whether the world had a sky at the last sync.
    has_sky: Option<bool>,
    pub draw_order: DrawOrder,
    /// Empty until [`GpuScene::log_changes`].
    pub changes: InstanceChanges,
    /// Counts the pictures.
    pub picture: u64,
    pub lights: SceneLights,
    pictures: GpuPictures,
    pub baked_light: BakedLight,
    pub environment_light: EnvironmentLight,
    pub reflection_probes: ReflectionProbes,
    /// `None` while portal culling is off.
    rooms: Option<CellGraph>,
    /// The cameras that render to textures, by serial number.
    pub texture_cameras: Vec<NodeId>,
}

impl GpuScene {
    /// Returns a scene with no nodes yet. `providers` has one for each node type.
    pub fn new(
        providers: Vec<Box<dyn DrawProvider>>,
        baked_light: BakedLight,
        environment_light: EnvironmentLight,
        uses_portals: bool,
    ) -> Self {
        let node_type = |provider| NodeType { provider, instances: InstanceSet::default(), resident: None };
        Self {
            node_types: providers.into_iter().map(node_type).collect(),
            deltas: DeltaReader::default(),
            has_sky: None,
            draw_order: DrawOrder::default(),
            changes: InstanceChanges::default(),
            picture: 0,
            lights: SceneLights::default(),
            pictures: GpuPictures::default(),
            baked_light,
            environment_light,
            reflection_probes: ReflectionProbes::default(),
            rooms: uses_portals.then(CellGraph::default),
            texture_cameras: Vec::new(),
        }
    }

    /// Applies the world's changes since the last call, and loads what new nodes need.
    pub fn sync(&mut self, world: &World, resources: &mut Resources) {
        let mut delta = self.deltas.read(&world.graph);
        // Movers are told from the rest only under a sky.
        if self.has_sky.replace(world.has_sky()) == Some(false) && world.has_sky() {
            delta.moved = self.deltas.known_nodes().collect();
        }
        resources.sync(world);
        self.lights.sync(world, &delta);
        self.baked_light.sync(world, &delta, &mut resources.loader);
        if !delta.added.is_empty() || !delta.removed.is_empty() {
            self.find_texture_cameras(&world.graph, resources);
            self.environment_light.sync(world, &mut resources.loader);
        }
        self.environment_light.sky.sync(world, resources.gpu());
        self.pictures.sync(world, &delta, resources);
        self.reflection_probes.sync(world, &delta, self.environment_light.probe_cubes());
        if let Some(rooms) = &mut self.rooms {
            // Opening the scene has reported what is wrong with its rooms.
            rooms.sync(&world.graph, &mut Default::default());
        }
        self.for_each_provider(world, resources, |provider, context| {
            for &id in &delta.removed {
                provider.remove(id, context);
            }
            for &id in &delta.added {
                provider.add(id, context);
            }
            provider.sync(&delta, context);
        });
    }

    /// Returns what a reflection probe's picture is to show. The scene must be prepared for a view from its eye.
    pub fn probe_contents(&self, index: usize, world: &World, resources: &Resources) -> ProbeContents {
        self.reflection_probes.contents(index, world, self.instance_sets(), &self.lights, resources)
    }

    /// Has the changes of instances logged from now on.
    pub fn log_changes(&mut self) {
        for node_type in self.node_types.iter_mut().filter(|node_type| !node_type.provider.is_overlay()) {
            node_type.instances.note_edits();
        }
    }

    /// Counts a picture that has been recorded.
    pub fn finish_picture(&mut self, resources: &Resources) {
        self.picture += 1;
        for NodeType { instances, .. } in &mut self.node_types {
            self.changes.extend(&instances.settle(resources));
        }
    }

    /// Returns where the moving instances are, or `None` if there are more than `limit`.
    pub fn moving_instances(&self, limit: usize, resources: &Resources) -> Option<MovingInstances> {
        let count: usize = self.instance_sets().map(InstanceSet::moving_count).sum();
        let list = || Vec::from_iter(self.instance_sets().flat_map(|set| set.moving(resources)));
        (count <= limit).then(|| MovingInstances::new(&list()))
    }

    /// Returns whether the resident scene lacks changes. It is uploaded for a picture's first view, and later ones may
    /// make some.
    pub fn is_resident_behind(&self) -> bool {
        let lags = |node_type: &NodeType| {
            node_type.resident.as_ref().is_some_and(|resident| resident.is_behind(&node_type.instances))
        };
        self.node_types.iter().any(lags)
    }

    pub fn into_providers(self) -> Vec<Box<dyn DrawProvider>> {
        self.node_types.into_iter().map(|node_type| node_type.provider).collect()
    }

    /// A material must know that its map is a camera's texture before it is loaded.
    fn find_texture_cameras(&mut self, graph: &Graph, resources: &mut Resources) {
        self.texture_cameras = outputs::cameras(graph).map(|camera| camera.id).collect();
        resources.camera_textures.set_names(outputs::cameras(graph).map(|camera| camera.output.name.clone()));
    }

    /// Updates the instances that depend on the view or on time. Queries are valid after this.
    pub fn prepare_view(&mut self, world: &World, view: &mut ViewContext, resources: &mut Resources) {
        self.for_each_provider(world, resources, |provider, context| provider.prepare_view(view, context));
        for NodeType { instances, .. } in &mut self.node_types {
            instances.refit();
        }
    }

    /// Brings the resident scene up to date, after [`GpuScene::prepare_view`]. Returns `None` if no node type has one,
    /// or if it is too large for the device. It must then be dropped, and not be asked for again.
    pub fn upload_resident(&mut self, resources: &Resources) -> Option<&ResidentScene> {
        let NodeType { instances, resident, .. } =
            self.node_types.iter_mut().find(|node_type| node_type.provider.has_resident_instances())?;
        let resident = resident.get_or_insert_with(|| ResidentScene::new(resources.gpu()));
        resident.upload(instances, &self.draw_order, resources)?;
        Some(resident)
    }

    pub fn drop_resident(&mut self) {
        for node_type in &mut self.node_types {
            node_type.resident = None;
        }
    }

    pub fn resident(&self) -> Option<&ResidentScene> {
        self.node_types.iter().find_map(|node_type| node_type.resident.as_ref())
    }

    /// Returns the clusters that may have instances in a frustum that are not resident, with only those as members.
    pub fn queued_clusters_in(&self, frustum: &Frustum) -> Vec<Cluster<'_>> {
        let node_types = self.node_types.iter().filter(|node_type| !node_type.provider.is_overlay());
        let clusters = node_types.flat_map(|NodeType { instances, resident, .. }| match resident {
            Some(resident) => resident.queued_clusters_in(instances, frustum),
            None => instances.clusters_in(frustum, &|_| true),
        });
        clusters.collect()
    }

    /// Returns the instances that are not resident, visible or not, but for overlays.
    pub fn queued_instances(&self) -> Vec<&RenderInstance> {
        let mut found = Vec::new();
        for NodeType { provider, instances, resident } in &self.node_types {
            match resident {
                Some(resident) => found.extend(resident.queued_indices(instances).map(|index| &instances[index])),
                None if provider.is_overlay() => {}
                None => found.extend(instances.iter()),
            }
        }
        found
    }

    fn for_each_provider(
        &mut self,
        world: &World,
        resources: &mut Resources,
        mut work: impl FnMut(&mut dyn DrawProvider, &mut ProviderContext),
    ) {
        for NodeType { provider, instances, resident } in &mut self.node_types {
            work(
                provider.as_mut(),
                &mut ProviderContext { world, baked_light: &self.baked_light, resources, instances },
            );
            self.changes.extend(&instances.take_edits(resources));
            for Reshaped { node_number, bounds } in instances.reshaped.drain(..) {
                self.reflection_probes.reshape(node_number, &bounds);
            }
            for batch_use in std::mem::take(&mut instances.batch_uses) {
                let reordered = self.draw_order.record(&batch_use, resources);
                let Some(resident) = resident else { continue };
                if !batch_use.has_started {
                    resident.evict(batch_use.instance);
                }
                if let Some(reordered) = reordered {
                    resident.draw_table.reorder(reordered);
                }
            }
        }
        self.draw_order.rank_materials(resources);
    }

    /// Returns the work since the last call.
    pub fn take_work(&mut self) -> SceneWork {
        let mut work = SceneWork { light_tests: self.lights.visited.take(), ..SceneWork::default() };
        for NodeType { instances, resident, .. } in &mut self.node_types {
            work.updates += instances.touched.take();
            work.cull_tests += instances.visited.take();
            work.uploaded_bytes += resident.as_mut().map_or(0, ResidentScene::take_uploaded_bytes);
        }
        work
    }

    /// Returns the instances of each node type but the overlays.
    pub fn instance_sets(&self) -> impl Iterator<Item = &InstanceSet> {
        self.sets_where(false)
    }

    pub fn overlay_sets(&self) -> impl Iterator<Item = &InstanceSet> {
        self.sets_where(true)
    }

    fn sets_where(&self, is_overlay: bool) -> impl Iterator<Item = &InstanceSet> {
        let node_types = self.node_types.iter().filter(move |node_type| node_type.provider.is_overlay() == is_overlay);
        node_types.map(|node_type| &node_type.instances)
    }

    /// Returns `None` if portal culling is off, or the scene has no rooms.
    pub fn rooms(&self) -> Option<&CellGraph> {
        self.rooms.as_ref().filter(|layout| !layout.rooms.is_empty())
    }
}
