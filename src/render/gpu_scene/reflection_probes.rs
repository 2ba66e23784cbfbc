//! Local reflection probes: what each one's picture shows, when it must be captured again, and what shaders are told.
//!
//! A picture has only what is static with respect to its probe. So it follows from the scene's state, and yet a crane
//! can run through a hall without a capture.

use super::{
    instance::{RenderInstance, node_number},
    instance_set::InstanceSet,
    lights::SceneLights,
    probe_layers::{LayerLight, LayerMix, ProbeLayers, Variation},
};
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        exposure::LightUnit,
    },
    render::{
        device::{gpu::Gpu, prefilter},
        resources::{Resources, materials::MaterialId},
        shader::interface::{self, FrameUniforms, Row},
    },
    scene::{delta::SceneDelta, graph::NodeId, reflection_probes::PlacedProbe, world::World},
};
use glam::{DAffine3, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use vizir_formats::scene::{Kind, Light, LightKind};

/// The most earlier captures that a probe keeps, and the most cubes in all but the latest of them.
const MAX_EARLIER: usize = 3;
const MAX_EARLIER_CUBES: u32 = 5;

/// The surfaces in a probe's picture.
#[derive(Clone, PartialEq)]
struct Surfaces {
    /// The [numbers](node_number) of its meshes, terrain, blocks, skies and environments.
    nodes: FxHashSet<u32>,
    /// Each with its count of edits.
    materials: BTreeMap<MaterialId, u32>,
    /// The other probes that light what it sees: all larger ones, and the smaller ones that are static.
    neighbours: Vec<PlacedProbe>,
}

#[derive(Clone, PartialEq)]
struct PlacedLight {
    desc: Light,
    world_from_node: DAffine3,
}

/// What a probe's picture shows.
#[derive(Clone, PartialEq)]
pub struct ProbeContents {
    surfaces: Surfaces,
    /// The probe's [reach](PlacedProbe::reach).
    pub reach: Aabb,
    /// The box around its surfaces.
    pub bounds: Aabb,
    lights: FxHashMap<NodeId, PlacedLight>,
    light_unit: LightUnit,
    /// The stamps of its larger neighbours' captures.
    lit_by: Vec<u64>,
    /// Present under a sky, where it has [layers](super::probe_layers).
    pub variation: Option<Variation>,
}

impl ProbeContents {
    pub fn has_instance(&self, instance: &RenderInstance) -> bool {
        self.surfaces.nodes.contains(&instance.node_number()) && self.reach.touches(&instance.bounds)
    }

    pub fn has_light(&self, id: NodeId) -> bool {
        self.lights.contains_key(&id)
    }
}

struct Captured {
    contents: ProbeContents,
    /// Tells it from all other captures.
    stamp: u64,
    /// Its layers or its one picture. `None` while only the array has that picture.
    cubes: Option<wgpu::Texture>,
}

impl Captured {
    fn cube_count(&self) -> u32 {
        self.cubes.as_ref().map_or(0, |cubes| cubes.depth_or_array_layers() / 6)
    }
}

#[derive(Default)]
struct Captures {
    /// What the probe's cube shows, or `None` if that is out of date.
    current: Option<Captured>,
    /// How the current layers are mixed into the cube.
    mix: Option<LayerMix>,
    /// Those of the same surfaces under other lights, from the oldest. A lamp that blinks goes back and forth between them.
    earlier: Vec<Captured>,
}

pub struct Probe {
    pub placed: PlacedProbe,
    /// Its place in the array of prefiltered cubes.
    pub cube: u32,
    /// Its node and that node's ancestors.
    lineage: Vec<NodeId>,
    captures: Captures,
    /// Something has changed that may be in the picture, which a comparison of contents will show.
    may_be_stale: bool,
}

impl Probe {
    /// Returns whether a node with this [dynamic ancestor](World::dynamic_ancestor) is static with respect to it.
    fn moves_with(&self, dynamic_ancestor: Option<NodeId>) -> bool {
        dynamic_ancestor.is_none_or(|ancestor| self.lineage.contains(&ancestor))
    }

    fn contents(&self) -> Option<&ProbeContents> {
        self.captures.current.as_ref().map(|captured| &captured.contents)
    }

    /// Drops all captures if what they show has changed.
    fn forget_if(&mut self, has_changed: impl FnOnce(&ProbeContents) -> bool) {
        if self.contents().is_some_and(has_changed) {
            self.captures = Captures::default();
        }
    }

    /// Returns whether its cube shows these contents, or now does since an earlier capture had them. If not, it is to be captured.
    pub fn switch_to(&mut self, contents: &ProbeContents, gpu: &Gpu, array: &wgpu::Texture) -> bool {
        self.forget_if(|current| current.surfaces != contents.surfaces);
        let Captures { current, mix, earlier } = &mut self.captures;
        let Some(mut outgoing) = current.take_if(|current| current.contents != *contents) else {
            return current.is_some();
        };
        outgoing.cubes.get_or_insert_with(|| {
            let cubes = prefilter::cube_array(gpu, 1);
            prefilter::copy_cube(gpu, array, self.cube, &cubes, 0);
            cubes
        });
        *mix = None;
        *current = earlier.extract_if(.., |captured| captured.contents == *contents).next();
        while earlier.len() >= MAX_EARLIER || earlier.iter().map(Captured::cube_count).sum::<u32>() > MAX_EARLIER_CUBES
        {
            earlier.remove(0);
        }
        earlier.push(outgoing);
        if let Some(Captured { cubes: Some(cubes), contents: ProbeContents { variation: None, .. }, .. }) = current {
            prefilter::copy_cube(gpu, cubes, 0, array, self.cube);
        }
        current.is_some()
    }

    /// Mixes its layers into its cube, if it has any and they are mixed otherwise.
    pub fn relight(&mut self, mix: &LayerMix, gpu: &Gpu, array: &wgpu::Texture) {
        if let Some(Captured { contents: ProbeContents { variation: Some(variation), .. }, cubes: Some(cubes), .. }) =
            &self.captures.current
            && self.captures.mix.replace(*mix) != Some(*mix)
        {
            ProbeLayers { probe: &self.placed, variation: *variation, cubes }.mix(gpu, mix, array, self.cube);
        }
    }
}

/// Returns whether a node's instances are in the picture of a probe with which it is static.
fn is_surface(kind: &Kind) -> bool {
    matches!(kind, Kind::Mesh(_) | Kind::Terrain(_) | Kind::Blocks(_))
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
    /// Present under a sky.
    pub layer: Option<LayerLight>,
}

impl Capture<'_> {
    /// Returns whether a light is on in it.
    pub fn is_lit_by(&self, id: NodeId) -> bool {
        self.contents.lights.get(&id).is_some_and(|light| self.layer.is_none_or(|layer| layer.has(&light.desc)))
    }
}

#[derive(Default)]
pub struct ReflectionProbes {
    /// From the largest, which is the order of capture. Where they overlap, the later one lights.
    pub shown: Vec<Probe>,
    last_stamp: u64,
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
            if !counts_when_dynamic && !is_surface(&node.kind) && !matches!(node.kind, Kind::Light(_)) {
                continue;
            }
            let dynamic_ancestor = world.dynamic_ancestor(id);
            for probe in &mut self.shown {
                probe.forget_if(|contents| contents.surfaces.nodes.contains(&node_number(node)));
                probe.may_be_stale |= probe.moves_with(dynamic_ancestor)
                    || counts_when_dynamic
                    || probe.contents().is_some_and(|contents| contents.has_light(id));
            }
        }
    }

    /// Notes that a node's surface has another shape within a box.
    pub(super) fn reshape(&mut self, node_number: u32, bounds: &Aabb) {
        for probe in &mut self.shown {
            probe
                .forget_if(|contents| contents.surfaces.nodes.contains(&node_number) && contents.reach.touches(bounds));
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
            let captures = kept.map(|it| std::mem::take(&mut it.captures)).unwrap_or_default();
            self.shown.push(Probe { placed, cube, lineage, captures, may_be_stale });
        }
        let volume = |probe: &Probe| probe.placed.half_size.element_product();
        self.shown.sort_by(|a, b| volume(b).total_cmp(&volume(a)));
    }

    /// Has all captured again.
    pub fn invalidate(&mut self) {
        self.shown.iter_mut().for_each(|probe| probe.captures = Captures::default());
    }

    /// Returns whether a probe's contents must be found again. All larger ones must be current.
    pub fn take_staleness(&mut self, index: usize, world: &World, resources: &Resources) -> bool {
        let (larger, rest) = self.shown.split_at_mut(index);
        let probe = &mut rest[0];
        let is_current =
            |(&id, &edits): (&MaterialId, &u32)| resources.materials.get(id).is_some_and(|it| it.edit_count() == edits);
        probe.forget_if(|contents| !contents.surfaces.materials.iter().all(is_current));
        std::mem::take(&mut probe.may_be_stale)
            || probe.contents().is_none_or(|contents| {
                let stamps = captures_among(larger, &contents.surfaces.neighbours).map(|captured| captured.stamp);
                !stamps.eq(contents.lit_by.iter().copied())
                    || contents.variation.is_some() != world.shown_sky_node().is_some()
            })
    }

    /// Notes a capture, with the cubes of its layers if it has any.
    pub fn set_captured(&mut self, index: usize, contents: ProbeContents, cubes: Option<wgpu::Texture>) {
        self.last_stamp += 1;
        let captures = &mut self.shown[index].captures;
        captures.current = Some(Captured { contents, stamp: self.last_stamp, cubes });
        captures.mix = None;
    }

    /// Returns what a probe's picture is to show. The instances must be prepared for a view from its eye.
    pub(super) fn contents<'a>(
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
            world.is_shown_after_dusk(id)
                && (is_global_light(&graph[id].kind) || probe.moves_with(world.dynamic_ancestor(id)))
        };
        let is_neighbour = |&(other, Probe { placed, .. }): &(usize, &Probe)| {
            placed.influence().touches(&reach) && (other < index || is_static(placed.id))
        };
        let mut surfaces = Surfaces {
            nodes: FxHashSet::default(),
            materials: BTreeMap::new(),
            neighbours: self.shown.iter().enumerate().filter(is_neighbour).map(|(_, it)| it.placed).collect(),
        };
        let mut bounds = Aabb::EMPTY;
        for set in instances {
            let clusters = set.clusters_in(&frustum, &|_| true);
            for instance in clusters.iter().flat_map(|cluster| cluster.instances_in(&frustum)) {
                let Some(id) = graph.by_serial(instance.node_serial()) else { continue };
                let material = resources.batches[instance.batch()].material;
                // A monitor changes with every picture.
                let is_static_surface =
                    is_surface(&graph[id].kind) && is_static(id) && !resources.shows_output(material);
                if is_static_surface {
                    surfaces.nodes.insert(instance.node_number());
                    bounds = bounds.union(instance.bounds);
                }
                if is_static_surface || matches!(graph[id].kind, Kind::Sky(_)) {
                    surfaces.materials.insert(material, resources.materials[material].edit_count());
                }
            }
        }
        // Blocks count before any of them is in reach, so that the first is noticed.
        let unbounded = ["Sky", "Environment", "Blocks"].into_iter().flat_map(|tag| graph.of_type(tag));
        surfaces.nodes.extend(unbounded.filter(|&id| is_static(id)).map(|id| node_number(&graph[id])));

        let placed = |id| match &graph[id].kind {
            Kind::Light(desc) => {
                Some((id, PlacedLight { desc: Light::clone(desc), world_from_node: *graph.world(id) }))
            }
            _ => None,
        };
        let lights: FxHashMap<_, _> =
            lights.reaching(&frustum).into_iter().filter(|&id| is_static(id)).filter_map(placed).collect();
        let lit_by = || captures_among(&self.shown[..index], &surfaces.neighbours);
        let variation = world.shown_sky_node().map(|_| {
            let own = Variation {
                photometric: world.bakes.has_photometric_layer(),
                plain_at_dusk: surfaces.materials.keys().any(|&id| resources.materials[id].source.desc.dusk),
                photometric_at_dusk: false,
            };
            let of_lamps = lights.values().map(|light| Variation::of_lamp(&light.desc));
            of_lamps.chain(lit_by().filter_map(|captured| captured.contents.variation)).fold(own, Variation::union)
        });
        let lit_by = lit_by().map(|captured| captured.stamp).collect();
        ProbeContents { surfaces, reach, bounds, lights, light_unit: world.physical_light_unit(), lit_by, variation }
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
                Some(capture) if !capture.contents.surfaces.neighbours.contains(placed) => continue,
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

/// Returns the current captures of those probes that are among some neighbours.
fn captures_among<'a>(probes: &'a [Probe], neighbours: &[PlacedProbe]) -> impl Iterator<Item = &'a Captured> {
    let among = probes.iter().filter(|probe| neighbours.contains(&probe.placed));
    among.filter_map(|probe| probe.captures.current.as_ref())
}
