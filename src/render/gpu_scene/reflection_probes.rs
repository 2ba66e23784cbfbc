//! Local reflection probes: what each one's picture shows, when it must be captured again, and what shaders are told.
//!
//! A picture has only what is static with respect to its probe. So it follows from the scene's state, and yet a crane
//! can run through a hall without a capture.

use super::{instance::node_number, instance_set::InstanceSet, lights::SceneLights};
use crate::{
    model::bounds::{Aabb, Frustum},
    render::{
        resources::{Resources, materials::MaterialId},
        shader::interface::{self, FrameUniforms, Row},
    },
    scene::{delta::SceneDelta, graph::NodeId, reflection_probes::PlacedProbe, world::World},
};
use glam::DVec3;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use vizir_formats::scene::{Kind, LightKind};

/// What a probe's picture shows.
#[derive(Clone, PartialEq)]
pub struct ProbeContents {
    /// The [numbers](node_number) of its meshes, skies and environments.
    pub instances: FxHashSet<u32>,
    pub lights: FxHashSet<NodeId>,
    /// The box around its meshes.
    pub bounds: Aabb,
    /// Each with its revision.
    materials: BTreeMap<MaterialId, u32>,
    /// The other probes that light what it sees: all larger ones, and the smaller ones that are static.
    neighbours: Vec<PlacedProbe>,
}

pub struct Probe {
    pub placed: PlacedProbe,
    /// Its place in the array of prefiltered cubes.
    pub cube: u32,
    /// Its node and that node's ancestors.
    lineage: Vec<NodeId>,
    /// What its cube holds, or `None` if that is out of date.
    captured: Option<ProbeContents>,
    /// A static node has changed, which may have brought it into the picture.
    may_be_stale: bool,
}

impl Probe {
    /// Returns whether a node with this [dynamic ancestor](World::dynamic_ancestor) is static with respect to it.
    fn moves_with(&self, dynamic_ancestor: Option<NodeId>) -> bool {
        dynamic_ancestor.is_none_or(|ancestor| self.lineage.contains(&ancestor))
    }
}

/// Returns whether a node lights the whole scene. It is then in every picture, even while it is dynamic.
fn is_global_light(kind: &Kind) -> bool {
    match kind {
        Kind::Light(light) => matches!(light.kind, LightKind::Directional | LightKind::Ambient),
        _ => matches!(kind, Kind::Sky(_) | Kind::Environment(_) | Kind::Outdoors(_)),
    }
}

/// One round of a probe's capture.
#[derive(Clone, Copy)]
pub struct Capture<'a> {
    /// Its index in [`ReflectionProbes::shown`].
    pub probe: usize,
    pub contents: &'a ProbeContents,
    /// Whether its cube holds an earlier round. If not, its box is lit by nothing but lights.
    pub has_bounce: bool,
}

#[derive(Default)]
pub struct ReflectionProbes {
    /// From the largest, which is the order of capture. Where they overlap, the later one lights.
    pub shown: Vec<Probe>,
}

impl ReflectionProbes {
    /// `cubes` are the places in the array, one for each of the world's probes.
    pub(super) fn sync(&mut self, world: &World, delta: &SceneDelta, cubes: std::ops::Range<u32>) {
        self.list_shown(world, cubes);
        if self.shown.is_empty() {
            return;
        }
        for probe in &mut self.shown {
            probe.may_be_stale |= !delta.removed.is_empty() || !delta.toggled.is_empty();
        }
        for &id in delta.moved.iter().chain(&delta.restyled) {
            let Some(node) = world.graph.get(id) else { continue };
            let counts_when_dynamic = is_global_light(&node.kind) || matches!(node.kind, Kind::ReflectionProbe(_));
            if !counts_when_dynamic && !matches!(node.kind, Kind::Mesh(_) | Kind::Light(_)) {
                continue;
            }
            let dynamic_ancestor = world.dynamic_ancestor(id);
            for probe in &mut self.shown {
                probe.captured.take_if(|it| it.instances.contains(&node_number(node)) || it.lights.contains(&id));
                probe.may_be_stale |= probe.moves_with(dynamic_ancestor) || counts_when_dynamic;
            }
        }
    }

    /// A probe that has kept its place keeps its picture.
    fn list_shown(&mut self, world: &World, cubes: std::ops::Range<u32>) {
        let mut before = std::mem::take(&mut self.shown);
        for (placed, cube) in world.reflection_probes().zip(cubes) {
            // One that is scaled to nothing has no rotation.
            if !world.graph[placed.id].is_shown() || !placed.world_from_box.is_finite() {
                continue;
            }
            let lineage = world.graph.lineage(placed.id).collect();
            let kept = before.iter_mut().find(|it| it.placed == placed && it.cube == cube && it.lineage == lineage);
            let may_be_stale = kept.as_ref().is_some_and(|it| it.may_be_stale);
            let captured = kept.and_then(|it| it.captured.take());
            self.shown.push(Probe { placed, cube, lineage, captured, may_be_stale });
        }
        let volume = |probe: &Probe| probe.placed.half_size.element_product();
        self.shown.sort_by(|a, b| volume(b).total_cmp(&volume(a)));
    }

    /// Has all captured again.
    pub fn invalidate(&mut self) {
        self.shown.iter_mut().for_each(|probe| probe.captured = None);
    }

    /// Returns what a probe is to be captured with, or `None` if its cube is current. All larger ones must be.
    pub(super) fn outdated<'a>(
        &mut self,
        index: usize,
        world: &World,
        instances: impl Iterator<Item = &'a InstanceSet>,
        lights: &SceneLights,
        resources: &Resources,
    ) -> Option<ProbeContents> {
        let probe = &mut self.shown[index];
        let is_current = |(&id, &revision): (&MaterialId, &u32)| {
            resources.materials.get(id).is_some_and(|it| it.revision == revision)
        };
        probe.captured.take_if(|captured| !captured.materials.iter().all(is_current));
        if !std::mem::take(&mut probe.may_be_stale) && probe.captured.is_some() {
            return None;
        }
        let contents = self.contents(index, world, instances, lights, resources);
        (self.shown[index].captured.as_ref() != Some(&contents)).then_some(contents)
    }

    /// Notes a capture. That outdates the smaller probes which see its light.
    pub fn set_captured(&mut self, index: usize, contents: ProbeContents) {
        let id = self.shown[index].placed.id;
        self.shown[index].captured = Some(contents);
        for smaller in &mut self.shown[index + 1..] {
            smaller.captured.take_if(|captured| captured.neighbours.iter().any(|neighbour| neighbour.id == id));
        }
    }

    fn contents<'a>(
        &self,
        index: usize,
        world: &World,
        instances: impl Iterator<Item = &'a InstanceSet>,
        lights: &SceneLights,
        resources: &Resources,
    ) -> ProbeContents {
        let graph = &world.graph;
        let probe = &self.shown[index];
        let reach = probe.placed.reach();
        let frustum = Frustum::of_box(&reach);
        let is_static = |id| {
            graph[id].is_shown() && (is_global_light(&graph[id].kind) || probe.moves_with(world.dynamic_ancestor(id)))
        };

        let is_neighbour = |&(other, Probe { placed, .. }): &(usize, &Probe)| {
            placed.influence().touches(&reach) && (other < index || is_static(placed.id))
        };
        let mut contents = ProbeContents {
            instances: FxHashSet::default(),
            lights: lights.reaching(&frustum).into_iter().filter(|&id| is_static(id)).collect(),
            bounds: Aabb::EMPTY,
            materials: BTreeMap::new(),
            neighbours: self.shown.iter().enumerate().filter(is_neighbour).map(|(_, it)| it.placed).collect(),
        };
        for set in instances {
            let clusters = set.clusters_in(&frustum, &|_| true);
            for instance in clusters.iter().flat_map(|cluster| cluster.instances_in(&frustum)) {
                let Some(id) = graph.by_serial(instance.node_serial()) else { continue };
                let material = resources.batches[instance.batch()].material;
                // A monitor changes with every picture.
                let is_static_mesh =
                    matches!(graph[id].kind, Kind::Mesh(_)) && is_static(id) && !resources.shows_camera(material);
                if is_static_mesh {
                    contents.instances.insert(instance.node_number());
                    contents.bounds = contents.bounds.union(instance.bounds);
                }
                if is_static_mesh || matches!(graph[id].kind, Kind::Sky(_)) {
                    contents.materials.insert(material, resources.materials[material].revision);
                }
            }
        }
        let backgrounds = graph.of_type("Sky").chain(graph.of_type("Environment")).map(|id| &graph[id]);
        contents.instances.extend(backgrounds.filter(|node| node.is_shown()).map(node_number));
        contents
    }

    /// Lists the probes that may light a view in its rows, from the smallest. `ibl.wgsl` has the layout.
    ///
    /// In a capture, smaller probes are not yet current. Their boxes take the light of the probe that is being captured.
    pub fn write_rows(
        &self,
        frustum: &Frustum,
        origin: DVec3,
        capture: Option<Capture>,
        uniforms: &mut FrameUniforms,
        rows: &mut Vec<Row>,
    ) {
        let first_row = rows.len() as u32;
        for (index, Probe { placed, cube, .. }) in self.shown.iter().enumerate().rev() {
            let cube = match capture {
                _ if !frustum.touches(&placed.influence()) => continue,
                Some(capture) if !capture.contents.neighbours.contains(placed) => continue,
                Some(capture) if index >= capture.probe => capture.has_bounce.then_some(self.shown[capture.probe].cube),
                _ => Some(*cube),
            };
            let mut world_from_box = placed.world_from_box;
            world_from_box.translation -= origin;
            rows.extend(interface::affine_rows(&world_from_box.inverse()));
            rows.push(interface::row(placed.half_size, placed.fade));
            rows.push(interface::row(placed.eye - origin, cube.map_or(-1.0, f64::from)));
        }
        uniforms.is_probe = capture.is_some().into();
        uniforms.reflection_probe_rows = [first_row, rows.len() as u32];
    }
}
