//! An entity's collision segments and volumes, as triangles in its node's space.

use super::axes::{self, BodyPose};
use crate::{model::bounds::Aabb, raycast::Triangle, scene::pose::Pose};
use glam::DVec3;
use std::collections::BTreeMap;
use vizir_formats::cigi::{CollisionDefinition, CollisionShape};

/// The faces of a box, by the indices of [`Aabb::corners`].
const BOX_FACES: [[usize; 4]; 6] = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];

/// Those that are enabled, by their ids.
#[derive(Default)]
pub struct Probes {
    /// Each is a triangle of no area, whose first two vertices are its ends.
    pub segments: BTreeMap<u8, Triangle>,
    pub volumes: BTreeMap<u8, Volume>,
    /// Whether they were tested in the last frame. If not, the entity's way from there does not count.
    pub were_tested: bool,
}

/// The points within `radius` of a box. A sphere's box has no size, and a cuboid has no radius.
pub struct Volume {
    pub pose: Pose,
    half_size: DVec3,
    pub radius: f64,
    /// The box's surface.
    pub triangles: Vec<Triangle>,
}

impl Volume {
    fn new(pose: Pose, half_size: DVec3, radius: f64) -> Self {
        let corners = Aabb { min: -half_size, max: half_size }.corners().map(|corner| pose.transform_point(corner));
        let triangles = BOX_FACES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        let count = if half_size == DVec3::ZERO { 1 } else { 2 * BOX_FACES.len() };
        Self { pose, half_size, radius, triangles: triangles.take(count).map(|it| it.map(|at| corners[at])).collect() }
    }

    /// Whether its box holds a point of the entity's space.
    pub fn box_contains(&self, point: DVec3) -> bool {
        self.pose.inverse_transform_point(point).abs().cmple(self.half_size).all()
    }
}

impl Probes {
    pub fn count(&self) -> usize {
        self.segments.len() + self.volumes.len()
    }

    /// Whether a definition would add one.
    pub fn is_new(&self, definition: &CollisionDefinition) -> bool {
        let CollisionDefinition { id, is_enabled, shape, .. } = definition;
        *is_enabled && !if shape.is_segment() { self.segments.contains_key(id) } else { self.volumes.contains_key(id) }
    }

    pub fn define(&mut self, CollisionDefinition { id, is_enabled, shape, .. }: CollisionDefinition) {
        match shape {
            CollisionShape::Segment(_) if !is_enabled => _ = self.segments.remove(&id),
            _ if !is_enabled => _ = self.volumes.remove(&id),
            CollisionShape::Segment([start, end]) => _ = self.segments.insert(id, [start, end, end].map(axes::vector)),
            CollisionShape::Sphere { centre, radius } => {
                let pose = Pose { position: axes::vector(centre), ..Pose::default() };
                self.volumes.insert(id, Volume::new(pose, DVec3::ZERO, radius));
            }
            CollisionShape::Cuboid { centre, size, attitude } => {
                let pose = BodyPose { offset: centre, attitude }.transform();
                self.volumes.insert(id, Volume::new(pose, axes::vector(size).abs() / 2.0, 0.0));
            }
        }
    }
}
