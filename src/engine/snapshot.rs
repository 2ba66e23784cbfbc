//! State as a value: all that commands and time can change, for recordings, replays and followers.
//!
//! A snapshot names the subscenes that are loaded and says how they differ from their files, so its size follows what has
//! changed. Restoring one reconciles the scene with it by ordinary additions, removals and edits. Renderers and BVHs
//! therefore see a restore as one more delta, and no handle ever comes to name another node.
//!
//! Recordings store it with its fields' names, here and in the types that it holds. A new field needs a serde default.

use super::{
    scene::Scene,
    state::State,
    subscene::{LoadedSubscene, SubsceneRecord},
    watches::Watches,
};
use crate::{
    animation::{
        cameras::{Camera, CameraSnapshot, TrackLibrary},
        mixer::{Mixer, MixerSnapshot},
        player::{Player, PlayerSnapshot},
        smoothing::Smoothing,
    },
    model::sky::weather::SkyState,
    scene::{
        emission::Emission, graph::Serial, graph_snapshot::GraphSnapshot, material_overrides::MaterialOverrides,
        motion_log::Sweeper, node_state::NodeStateSnapshot, view::View, world::World,
    },
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};
use vizir_formats::{Error, ErrorKind, Result, SourceLocation, blob::Blob};

/// The state of an [`Engine`](crate::Engine): all that commands and time have changed, edits of the ground included.
///
/// Two engines of the same content whose snapshots are equal draw the same pictures and give the same answers.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot(pub(crate) SnapshotData);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotData {
    pub clock: Duration,
    running: Duration,
    overtime: f64,
    /// In the order of their serial numbers. The first is the opened scene.
    subscenes: Vec<SubsceneRecord>,
    /// The commands that define meshes, textures and materials, as JSON.
    #[serde(default)]
    definitions: Vec<Blob>,
    graph: GraphSnapshot,
    node_states: BTreeMap<Serial, NodeStateSnapshot>,
    material_overrides: MaterialOverrides,
    emissions: BTreeMap<Serial, Emission>,
    #[serde(default)]
    skies: BTreeMap<Serial, SkyState>,
    /// The nodes that their scene's clip no longer moves.
    released: BTreeSet<Serial>,
    /// The animated values that commands have taken over, by node and slot.
    #[serde(default)]
    held: BTreeSet<(Serial, usize)>,
    mixer: MixerSnapshot,
    smoothing: Smoothing,
    cameras: Vec<CameraSnapshot>,
    default_camera: CameraSnapshot,
    player: PlayerSnapshot,
    #[serde(default)]
    tracked_head: Option<glam::DVec3>,
    #[serde(default)]
    watches: Watches,
    observer_camera: Option<View>,
}

impl SnapshotData {
    /// The snapshot's bulk data. Serialising keeps only a blob's hash, so a reader must replace each blob by one with bytes.
    pub fn blobs(&mut self) -> impl Iterator<Item = &mut Blob> {
        self.node_states.values_mut().flat_map(|state| &mut state.blobs).chain(&mut self.definitions)
    }

    /// The same state as a reset gives it: with the `present` clock, with the viewer's head where it is, and with no
    /// motion left to extrapolate.
    pub fn resumed_in(&self, present: &State) -> Self {
        Self {
            clock: present.clock,
            tracked_head: present.tracked_head,
            smoothing: Smoothing::default(),
            ..self.clone()
        }
    }

    /// The same snapshot, made to outlast later edits of its stores.
    pub fn pinned(mut self) -> Self {
        self.blobs().for_each(Blob::pin);
        self
    }
}

/// What a restore does with the nodes that keep their state in files.
#[derive(Clone, Copy, PartialEq)]
enum Stores {
    Detach,
    Rewrite,
}

/// A subscene that a restore has had to read, since some or all of its nodes are not in the scene.
struct MissingSubscene {
    record: SubsceneRecord,
    loaded: LoadedSubscene,
}

impl State {
    pub fn snapshot(&mut self) -> Result<SnapshotData> {
        self.pose();
        let Scene { world, clips, mixer, cameras, default_camera, subscenes, definitions, .. } = &mut self.scene;
        let World { graph, node_states, .. } = world;
        self.smoothing.prune(graph, self.clock.as_secs_f64());
        let node_states = node_states.iter_mut().map(|(id, state)| Ok((graph[id].serial, state.snapshot()?)));
        Ok(SnapshotData {
            node_states: node_states.collect::<Result<_>>()?,
            clock: self.clock,
            running: world.running,
            overtime: world.overtime,
            subscenes: subscenes.values().map(|subscene| subscene.record.clone()).collect(),
            definitions: definitions.snapshot(),
            graph: graph.snapshot(|id| clips.animates(id)),
            material_overrides: world.overrides.clone(),
            emissions: world.emissions.iter().map(|(id, emission)| (graph[id].serial, emission.clone())).collect(),
            skies: world.sky_states.iter().map(|(id, sky)| (graph[id].serial, sky.clone())).collect(),
            released: clips.snapshot(graph),
            held: clips.values.snapshot(graph),
            mixer: mixer.snapshot(graph),
            smoothing: self.smoothing.clone(),
            cameras: cameras.iter().map(Camera::snapshot).collect(),
            default_camera: default_camera.snapshot(),
            player: self.player.snapshot(),
            tracked_head: self.tracked_head,
            watches: self.watches.clone(),
            observer_camera: self.observer_camera.clone(),
        })
    }

    /// Goes to the state of a snapshot. From then on no node writes its files. After an error the scene is sound, but may be
    /// in neither state.
    pub fn restore(&mut self, snapshot: &SnapshotData) -> Result<()> {
        self.restore_with(snapshot, Stores::Detach)
    }

    /// Goes back to an earlier snapshot of this state, and keeps the clock. Stores are edited back, and go on being saved.
    /// What it needs is read first, so that a file which has gone or changed is an error that changes nothing.
    pub fn rewind(&mut self, earlier: &SnapshotData) -> Result<()> {
        let mut snapshot = earlier.resumed_in(self);
        let present: BTreeSet<_> = self.snapshot()?.blobs().map(|blob| blob.hash()).collect();
        for blob in snapshot.blobs().filter(|blob| !present.contains(&blob.hash())) {
            *blob = Blob::new(blob.bytes()?);
        }
        self.restore_with(&snapshot, Stores::Rewrite)
    }

    fn restore_with(&mut self, snapshot: &SnapshotData, stores: Stores) -> Result<()> {
        let scene = &mut self.scene;
        scene.world.graph.discard_staged();
        scene.purge(usize::MAX);
        let definitions = scene.definitions.restored(&scene.world.content, &snapshot.definitions)?;
        let mut missing = scene.read_missing(&snapshot.subscenes)?;
        if stores == Stores::Detach {
            let mut states = missing.iter_mut().flat_map(|subscene| subscene.loaded.world.node_states.values_mut());
            states.try_for_each(|state| state.detach(None))?;
        }
        scene.definitions = definitions;
        let mut tracks = TrackLibrary::default();
        tracks.add_cameras(scene.cameras.iter().chain([&scene.default_camera]));
        scene.restore_structure(snapshot, missing, &mut tracks)?;

        let Scene { world, clips, loaded_clips, .. } = scene;
        clips.values.restore(&snapshot.held, &mut world.graph);
        world.graph.restore_values(&snapshot.graph);
        clips.restore(&snapshot.released, &world.graph);
        world.running = snapshot.running;
        world.overtime = snapshot.overtime;
        world.overrides = snapshot.material_overrides.clone();
        let graph = &world.graph;
        let emissions = snapshot.emissions.iter();
        world.emissions =
            emissions.filter_map(|(&serial, own)| Some((graph.by_serial(serial)?, own.clone()))).collect();
        let skies = snapshot.skies.iter();
        world.sky_states = skies.filter_map(|(&serial, sky)| Some((graph.by_serial(serial)?, sky.clone()))).collect();
        for (id, state) in &mut world.node_states {
            snapshot.node_states.get(&graph[id].serial).map_or(Ok(()), |own| match stores {
                Stores::Detach => state.restore(own),
                Stores::Rewrite => state.rewind(own),
            })?;
        }
        scene.mixer = Mixer::restore(&snapshot.mixer, graph, |name, user| {
            let clip =
                loaded_clips.get(name).map_or_else(|| world.content.clip(name, &SourceLocation::default()), Ok)?;
            loaded_clips.keep(name, &clip, user);
            Ok(clip)
        })?;
        scene.cameras = snapshot.cameras.iter().map(|camera| tracks.restore(camera)).collect::<Result<_>>()?;
        scene.default_camera = tracks.restore(&snapshot.default_camera)?;
        self.player = Player::restore(&snapshot.player, scene.player(), &tracks)?;
        self.tracked_head = snapshot.tracked_head;
        self.observer_camera = snapshot.observer_camera.clone();
        self.smoothing = snapshot.smoothing.clone();
        self.watches = snapshot.watches.clone();
        self.clock = snapshot.clock;
        // The nodes' values include those that tracks gave them, which the tracks must know for their own again.
        self.pose();
        // No node has moved into its restored place.
        let Scene { world, tlas, .. } = &mut self.scene;
        for sweeper in Sweeper::ALL {
            if world.graph.motion.is_on_for(sweeper) || sweeper == Sweeper::Watches && !self.watches.is_empty() {
                tlas.begin_frame(sweeper, &mut world.graph);
            }
        }
        Ok(())
    }

    /// Restores only the persistent node states, for a scene whose files have changed since the snapshot. Its serial
    /// numbers then mean nothing, so the nodes that have state are matched by their order.
    pub fn restore_stores(&mut self, snapshot: &SnapshotData) -> Result<()> {
        let World { graph, node_states, .. } = &mut self.scene.world;
        let mut states: Vec<_> = node_states.iter_mut().collect();
        if states.len() != snapshot.node_states.len() && states.iter().any(|(_, state)| state.is_persistent()) {
            let cause = format!(
                "the scene has {} nodes of ground here, and should have {}",
                states.len(),
                snapshot.node_states.len()
            );
            return Err(Error::new(cause).with_kind(ErrorKind::ContentMismatch));
        }
        states.sort_by_key(|&(id, _)| graph[id].serial);
        let pairs = states.into_iter().map(|(_, state)| state).zip(snapshot.node_states.values());
        pairs.filter(|(state, _)| state.is_persistent()).try_for_each(|(state, recorded)| state.restore(recorded))
    }
}

impl SubsceneRecord {
    /// Whether both records describe the same nodes, whichever of those have been removed.
    fn is_same_load(&self, other: &Self) -> bool {
        self.serials == other.serials && self.source == other.source && self.outer_scope == other.outer_scope
    }
}

impl Scene {
    /// Reads the subscenes of which the scene lacks a node that the records have. It changes nothing.
    fn read_missing(&self, records: &[SubsceneRecord]) -> Result<Vec<MissingSubscene>> {
        let mut missing = Vec::new();
        let mut shared = self.world.without_nodes();
        for record in records {
            let present = self.subscenes.get(&record.serials.start).map(|subscene| &subscene.record);
            let loaded = match (&record.source, present) {
                (_, Some(own)) if own.is_same_load(record) && own.removed.is_subset(&record.removed) => continue,
                (None, Some(own)) if !own.is_same_load(record) => return Err(other_size(record, own.serials.end)),
                (None, _) => self.reopen()?,
                (Some(add), _) => {
                    let context = super::subscene::LoadContext { world: shared.without_nodes(), ..self.load_context() };
                    context.read(add.parse()?)?
                }
            };
            let count = loaded.world.graph.next_serial();
            if record.serials.start + count != record.serials.end {
                return Err(other_size(record, count));
            }
            shared.geometries.merge(&loaded.world.geometries);
            missing.push(MissingSubscene { record: record.clone(), loaded });
        }
        Ok(missing)
    }

    /// Makes the scene's nodes and their parents those of the snapshot.
    fn restore_structure(
        &mut self,
        snapshot: &SnapshotData,
        missing: Vec<MissingSubscene>,
        tracks: &mut TrackLibrary,
    ) -> Result<()> {
        let wanted: BTreeMap<Serial, _> =
            snapshot.subscenes.iter().map(|record| (record.serials.start, record)).collect();
        let is_wanted =
            |own: &SubsceneRecord| wanted.get(&own.serials.start).is_some_and(|record| own.is_same_load(record));
        let surplus = self.subscenes.values().map(|subscene| &subscene.record).filter(|own| !is_wanted(own));
        let surplus: BTreeSet<Serial> = surplus.flat_map(|own| own.serials.clone()).collect();
        let orphans = self.world.graph.release_adoptions(&snapshot.graph, |serial| surplus.contains(&serial));
        self.remove_serials(surplus)?;
        for MissingSubscene { record, mut loaded } in missing {
            let files = self.graft(&mut loaded, SubsceneRecord { removed: Default::default(), ..record });
            tracks.add_files(&self.world.graph, &files);
        }
        self.world.graph.restore_parents(&snapshot.graph, &orphans);
        let present =
            |record: &&SubsceneRecord| self.subscenes.get(&record.serials.start).map(|own| &own.record) != Some(record);
        let unfinished: Vec<_> = snapshot.subscenes.iter().filter(present).collect();
        self.remove_serials(unfinished.into_iter().flat_map(|record| record.removed.iter()))
    }

    fn remove_serials(&mut self, serials: impl IntoIterator<Item = Serial>) -> Result<()> {
        serials
            .into_iter()
            .try_for_each(|serial| self.world.graph.by_serial(serial).map_or(Ok(()), |id| self.remove_subtree(id)))
    }
}

fn other_size(record: &SubsceneRecord, count: u64) -> Error {
    let name = record.source.as_ref().and_then(|add| add.scene.as_ref().or(add.name.as_ref()));
    let what = name.map_or("the scene".into(), |name| format!("\"{name}\""));
    let expected = record.serials.end - record.serials.start;
    Error::new(format!("{what} has {count} nodes here, and should have {expected}"))
        .with_kind(ErrorKind::ContentMismatch)
}
