//! The scene's live lights, with the lamps under a hierarchy of boxes. A view finds its own without walking the others.

use super::instance_set::{CLUSTER_SIZE, FAN_OUT, WorkCounter, sort_spatially};
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        exposure::LightUnit,
        light::{Light, shadow_map_count},
    },
    scene::{bakes::BakedScene, delta::SceneDelta, graph::NodeId, world::World},
};
use slotmap::SecondaryMap;
use std::sync::Arc;
use vizir_formats::scene::LightKind;

/// What decides which lists a light is in.
#[derive(Clone, Copy, PartialEq)]
struct Role {
    kind: LightKind,
    shadow_maps: u32,
}

impl Role {
    fn of(light: &Light) -> Self {
        Self { kind: light.desc.kind, shadow_maps: shadow_map_count(light.desc) }
    }
}

struct Member {
    role: Role,
    /// Its index in [`SceneLights::lamps`].
    lamp: Option<usize>,
}

/// A point or spot light.
struct Lamp {
    id: NodeId,
    bounds: Aabb,
}

/// The shadow maps that the lights ask for.
#[derive(Clone, Copy, Default)]
pub struct ShadowDemand {
    pub cascades: u32,
    /// One for a spot light, and six for a cube.
    pub faces: u32,
}

/// Hidden lights count in all its lists.
#[derive(Default)]
pub struct SceneLights {
    members: SecondaryMap<NodeId, Member>,
    /// The ambient and directional lights, by serial number.
    pub unbounded: Vec<NodeId>,
    /// The lights that cast shadows, by serial number.
    pub shadowed: Vec<NodeId>,
    pub shadow_demand: ShadowDemand,
    /// Changes whenever one of `shadowed` does.
    pub shadowed_revision: u64,
    /// Neighbours follow each other.
    lamps: Vec<Lamp>,
    /// The first level has a box for each run of [`CLUSTER_SIZE`] lamps, and the last one box for all.
    levels: Vec<Vec<Aabb>>,
    /// The graph's lights, live or not, and the bakes, for which the lists were made.
    nodes: SecondaryMap<NodeId, ()>,
    bakes: Arc<[Arc<BakedScene>]>,
    physical_unit: LightUnit,
    shown_sky: Option<NodeId>,
    /// Counts the lights and boxes that are updated or tested.
    pub(super) visited: WorkCounter,
}

impl SceneLights {
    pub(super) fn sync(&mut self, world: &World, delta: &SceneDelta) {
        // A staged light is added long before it is revealed, which only the count shows.
        let has_other_members = self.nodes.len() != world.graph.count_of_type("Light") + world.sky_nodes().count()
            || !Arc::ptr_eq(&self.bakes, world.bakes.scenes())
            || self.physical_unit != world.physical_light_unit()
            || self.shown_sky != world.shown_sky_node()
            || delta.removed.iter().any(|&id| self.nodes.contains_key(id));
        if has_other_members {
            return self.rebuild(world);
        }
        let mut stale = Vec::new();
        for &id in delta.moved.iter().filter(|_| !self.members.is_empty()) {
            let Some(member) = self.members.get(id) else { continue };
            let Some(light) = world.light(id).map(|node| node.light).filter(|light| Role::of(light) == member.role)
            else {
                return self.rebuild(world);
            };
            self.visited.add(1);
            self.shadowed_revision += u64::from(member.role.shadow_maps > 0);
            if let Some(index) = member.lamp {
                self.lamps[index].bounds = self.influence_bounds(light);
                stale.push(index / CLUSTER_SIZE);
            }
        }
        self.refit(stale);
    }

    fn rebuild(&mut self, world: &World) {
        *self = Self {
            shadowed_revision: self.shadowed_revision + 1,
            nodes: world.graph.of_type("Light").chain(world.sky_nodes()).map(|id| (id, ())).collect(),
            bakes: world.bakes.scenes().clone(),
            physical_unit: world.physical_light_unit(),
            shown_sky: world.shown_sky_node(),
            ..Self::default()
        };
        self.visited.add(self.nodes.len());
        let mut lamps = Vec::new();
        let mut centres = Vec::new();
        for node in world.live_lights() {
            let role = Role::of(&node.light);
            self.members.insert(node.id, Member { role, lamp: None });
            if role.shadow_maps > 0 {
                self.shadowed.push(node.id);
            }
            if node.light.is_lamp() {
                self.shadow_demand.faces += role.shadow_maps;
                centres.push((node.light.position, lamps.len() as u32));
                lamps.push(node);
            } else {
                self.shadow_demand.cascades += role.shadow_maps;
                self.unbounded.push(node.id);
            }
        }
        sort_spatially(&mut centres);
        for node in centres.into_iter().map(|(_, index)| &lamps[index as usize]) {
            self.members[node.id].lamp = Some(self.lamps.len());
            self.lamps.push(Lamp { id: node.id, bounds: self.influence_bounds(node.light) });
        }
        let runs = self.lamps.len().div_ceil(CLUSTER_SIZE);
        let sizes = std::iter::successors(Some(runs), |&size| (size > 1).then(|| size.div_ceil(FAN_OUT)));
        self.levels = sizes.filter(|&size| size > 0).map(|size| vec![Aabb::EMPTY; size]).collect();
        self.refit((0..runs).collect());
    }

    /// Returns a box that serves every pipeline: a photometric lamp has another strength where it is shaded physically.
    fn influence_bounds(&self, light: Light) -> Aabb {
        let [forward, physical] = [LightUnit::default(), self.physical_unit].map(|unit| light.in_unit(unit));
        light.bounds(forward.influence_radius().max(physical.influence_radius()))
    }

    /// Updates the boxes of some runs of lamps, and those above them.
    fn refit(&mut self, mut stale: Vec<usize>) {
        stale.sort_unstable();
        for level in 0..self.levels.len() {
            stale.dedup();
            for index in &mut stale {
                self.levels[level][*index] = match level.checked_sub(1) {
                    None => self.run(*index).map(|lamp| lamp.bounds).fold(Aabb::EMPTY, Aabb::union),
                    Some(below) => {
                        let children = self.levels[below][*index * FAN_OUT..].iter().take(FAN_OUT);
                        children.copied().fold(Aabb::EMPTY, Aabb::union)
                    }
                };
                *index /= FAN_OUT;
            }
        }
    }

    fn run(&self, index: usize) -> impl Iterator<Item = &Lamp> {
        self.lamps[index * CLUSTER_SIZE..].iter().take(CLUSTER_SIZE)
    }

    /// Returns enough of the lights to tell which kinds the scene has.
    pub fn of_each_kind(&self) -> impl Iterator<Item = NodeId> {
        self.unbounded.iter().copied().chain(self.lamps.first().map(|lamp| lamp.id))
    }

    /// Returns the lights that may reach into a frustum, in no order.
    pub fn reaching(&self, frustum: &Frustum) -> Vec<NodeId> {
        let mut found = self.unbounded.clone();
        let touches = |bounds: &Aabb| {
            self.visited.add(1);
            frustum.touches(bounds)
        };
        let mut pending: Vec<_> = self.levels.len().checked_sub(1).map(|top| (top, 0)).into_iter().collect();
        while let Some((level, index)) = pending.pop() {
            match level.checked_sub(1) {
                _ if !touches(&self.levels[level][index]) => {}
                None => found.extend(self.run(index).filter(|lamp| touches(&lamp.bounds)).map(|lamp| lamp.id)),
                Some(below) => {
                    let children = (index * FAN_OUT..self.levels[below].len()).take(FAN_OUT);
                    pending.extend(children.map(|child| (below, child)));
                }
            }
        }
        found
    }
}
