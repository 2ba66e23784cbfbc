//! Limits that are kept up through changes, against those that are found afresh, and the work that movers take.

use super::LodLimits;
use crate::{
    model::bounds::Aabb,
    render::{
        gpu_scene::{instance::RenderInstance, instance_set::InstanceSet},
        resources::batches::BatchId,
    },
};
use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3};
use std::{f32::consts::TAU, sync::Arc};
use vizir_formats::{
    geometry::{Geometry, LodRange},
    scene::Mesh,
};

const SIDES: u32 = 8;

/// A closed drum along y, 1 m high and wide, with a LOD for each of some errors.
fn drum(errors: &[f32]) -> (Mesh, Arc<Geometry>) {
    let ring = |(radius, y): (f32, f32)| {
        let angles = (0..SIDES).map(|side| TAU * side as f32 / SIDES as f32);
        angles.map(move |angle| [radius * angle.cos(), y, -radius * angle.sin()])
    };
    let positions = [(0.0, -0.5), (0.5, -0.5), (0.5, 0.5), (0.0, 0.5)].into_iter().flat_map(ring).collect();
    let quad = |first: u32| {
        let next = first / SIDES * SIDES + (first + 1) % SIDES;
        [first, next, next + SIDES, first, next + SIDES, first + SIDES]
    };
    let indices: Vec<u32> = (0..3 * SIDES).flat_map(quad).collect();
    let mesh = Mesh { batch_count: indices.len() as u32, ..Mesh::default() };
    let lod =
        |&distance| LodRange { batch: [0, mesh.batch_count], start: 0, count: 0, errors: [distance; 2], distance };
    let lods = errors.iter().map(lod).collect();
    (mesh, Geometry { positions, indices, lods, ..Geometry::default() }.into())
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Shown,
    Hidden,
    Staged,
}

#[derive(Clone, Copy)]
struct Part {
    shape: usize,
    position: DVec3,
    rotation: DQuat,
    scale: f64,
    presence: Presence,
}

impl Part {
    fn at(position: DVec3) -> Self {
        Self { shape: 0, position, rotation: DQuat::IDENTITY, scale: 1.0, presence: Presence::Shown }
    }
}

struct Fixture {
    parts: Vec<Part>,
    instances: InstanceSet,
    limits: LodLimits,
}

impl Fixture {
    fn new(parts: Vec<Part>) -> Self {
        let shapes = [drum(&[0.005, 0.02, 0.06]), drum(&[0.01]), drum(&[])];
        let mut fixture = Self { parts, instances: InstanceSet::default(), limits: LodLimits::default() };
        for part in &fixture.parts {
            let index = fixture.instances.add(RenderInstance::without_node(BatchId(0)));
            fixture.limits.add(index, &shapes[part.shape].0, &shapes[part.shape].1, false);
        }
        fixture.update(&Vec::from_iter(0..fixture.parts.len()));
        fixture
    }

    /// Returns how many instances have had their limits worked out.
    fn update(&mut self, moved: &[usize]) -> usize {
        for &index in moved {
            let Part { position, rotation, scale, presence, .. } = self.parts[index];
            let transform = DAffine3::from_scale_rotation_translation(DVec3::splat(scale), rotation, position);
            let instance = self.instances.edit(index);
            instance.set_transform(&transform);
            instance.set_visible(presence == Presence::Shown);
            instance.bounds = Aabb::around(DVec3::ZERO, 0.5).transformed(&transform);
            self.limits.set_staged(index, presence == Presence::Staged);
        }
        self.limits.update(&mut self.instances, moved, false);
        std::mem::take(&mut self.limits.visit_count)
    }

    fn show_staged(&mut self) {
        for (index, part) in self.parts.iter_mut().enumerate().filter(|(_, part)| part.presence == Presence::Staged) {
            part.presence = Presence::Shown;
            self.instances.edit(index).set_visible(true);
            self.limits.set_staged(index, false);
        }
    }

    fn shown_limits(&self) -> Vec<u8> {
        let shown = (0..self.parts.len()).filter(|&index| self.parts[index].presence == Presence::Shown);
        shown.map(|index| self.instances[index].max_lod).collect()
    }
}

fn grid(side: usize, pitch: DVec3) -> impl Iterator<Item = DVec3> {
    (0..side.pow(3)).map(move |at| pitch * DVec3::from([1, side, side * side].map(|step| (at / step % side) as f64)))
}

#[test]
fn limits_do_not_depend_on_the_moves_that_led_to_a_state() {
    for (seed, origin) in [(1, DVec3::ZERO), (2, DVec3::splat(6e6))] {
        let mut random = Rng::with_seed(seed);
        let part = |at| Part { shape: random.usize(..3), scale: 0.6 + 0.4 * random.f64(), ..Part::at(origin + at) };
        let mut fixture = Fixture::new(grid(4, DVec3::splat(1.1)).map(part).collect());
        let mut changes = 0;
        let mut spared = 0;
        for round in 0..400 {
            let before = fixture.shown_limits();
            let moved: Vec<usize> = (0..random.usize(1..16)).map(|_| random.usize(..fixture.parts.len())).collect();
            for &index in &moved {
                let part = &mut fixture.parts[index];
                let offset = DVec3::from([(); 3].map(|()| random.f64() - 0.5));
                match random.u32(..40) {
                    0 => part.position += 2.0 * offset,
                    1 => part.presence = Presence::Hidden,
                    2 if part.presence == Presence::Hidden => part.presence = Presence::Staged,
                    3..8 if part.presence == Presence::Hidden => part.presence = Presence::Shown,
                    8..10 => part.scale *= 1.0 + 0.2 * offset.x,
                    10..12 => part.rotation *= DQuat::from_scaled_axis(offset),
                    12..28 => part.position += 0.15 * offset,
                    _ => part.rotation *= DQuat::from_rotation_y(offset.y),
                }
            }
            spared += usize::from(fixture.update(&moved) < moved.len());
            if round % 20 == 19 {
                fixture.show_staged();
                fixture.update(&[]);
            }
            let unstaged = |part: &Part| match part.presence {
                Presence::Staged => Part { presence: Presence::Hidden, ..*part },
                _ => *part,
            };
            let afresh = Fixture::new(fixture.parts.iter().map(unstaged).collect());
            assert_eq!(fixture.shown_limits(), afresh.shown_limits(), "seed {seed}, round {round}");
            changes += usize::from(fixture.shown_limits() != before);
        }
        assert!(changes > 100 && spared > 20, "limits changed in {changes} rounds, and {spared} spared a search");
    }
}

#[test]
fn parts_that_turn_in_a_rack_need_no_search() {
    let mut fixture = Fixture::new(grid(6, DVec3::new(1.2, 1.0, 1.2)).map(Part::at).collect());
    let movers: Vec<usize> = (0..fixture.parts.len()).filter(|index| index % 5 < 3).collect();
    let visits = [(); 20].map(|()| {
        movers.iter().for_each(|&index| fixture.parts[index].rotation *= DQuat::from_rotation_y(0.3));
        fixture.update(&movers)
    });
    assert_eq!((visits[0], visits[3..].iter().sum::<usize>()), (movers.len(), 0), "{visits:?}");
    assert!(fixture.shown_limits().iter().all(|&lod| lod == 3));

    // Those that come to rest give their clearances up.
    (0..2 * super::CLEARANCE_LIFETIME).for_each(|_| _ = fixture.update(&movers[..1]));
    assert_eq!(fixture.limits.scene.clearances.len(), 1);
}

#[test]
fn showing_staged_parts_visits_only_those_that_they_limit() {
    let staged = grid(5, DVec3::splat(2.0)).map(|at| Part { presence: Presence::Staged, scale: 1.001, ..Part::at(at) });
    let mut fixture = Fixture::new([Part::at(DVec3::ZERO)].into_iter().chain(staged).collect());
    assert_eq!(fixture.shown_limits(), [3]);
    fixture.show_staged();
    assert_eq!(fixture.update(&[]), 1);
    assert_eq!(fixture.shown_limits()[..3], [0, 0, 3]);
}
