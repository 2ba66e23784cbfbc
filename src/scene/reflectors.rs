//! Mirrors and water, where they stand in the world.

use super::{graph::NodeId, ray::Ray, world::World};
use crate::model::{
    bounds::Aabb,
    mirror::MirrorSurface,
    waves::{Forcing, Waves},
};
use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use vizir_formats::scene::{Kind, Mirror, Water};

/// No wave is higher than this, in metres. Boxes that are not to follow the weather are so high.
const MAX_WAVE_REACH: f64 = 100.0;
/// Each step of a search for the surface passes it by so many metres of height, so that it ends.
const OVERSHOOT: f64 = 1e-3;
const REFINEMENTS: u32 = 5;

/// A mirror that is shown.
pub struct PlacedMirror<'a> {
    pub id: NodeId,
    pub desc: &'a Mirror,
    pub surface: MirrorSurface,
    pub world_from_mirror: DAffine3,
}

impl PlacedMirror<'_> {
    /// Takes a normal of its own space to a unit vector in the world.
    pub fn world_normal(&self, normal: DVec3) -> DVec3 {
        (self.world_from_mirror.matrix3.inverse().transpose() * normal).normalize_or_zero()
    }
}

/// Water that is shown. Its own space is in metres, since a node's scale changes its size and not its waves.
#[derive(Clone, Copy)]
pub struct PlacedWater<'a> {
    pub id: NodeId,
    pub desc: &'a Water,
    /// A rigid transform.
    pub world_from_water: DAffine3,
    /// Half its size along x and z.
    pub half: DVec2,
}

/// How closely a ray looks for the surface of water.
#[derive(Clone, Copy)]
pub struct WaveSearch {
    /// Shorter waves are left out.
    pub finest: f64,
    /// The steps grow as needed to get through the layer of the waves in so many.
    pub max_steps: u32,
}

impl WaveSearch {
    pub const EXACT: Self = Self { finest: 0.0, max_steps: 2048 };
}

impl PlacedWater<'_> {
    /// Returns the box in its own space that reaches so far above and below its level.
    pub fn bounds(&self, reach: f64) -> Aabb {
        let corner = DVec3::new(self.half.x, reach, self.half.y);
        Aabb { min: -corner, max: corner }
    }

    /// Returns a box in the world that holds it in any weather.
    pub fn lasting_bounds(&self) -> Aabb {
        self.bounds(MAX_WAVE_REACH).transformed(&self.world_from_water)
    }

    /// Returns the least t at which a ray in its own space crosses the surface, from either side.
    pub fn intersect(&self, waves: &Waves, ray: &Ray, search: WaveSearch) -> Option<f64> {
        let span = ray.clip(&self.bounds(waves.reach() + OVERSHOOT))?;
        let above = |t: f64| ray.at(t).y - waves.height(ray.at(t).xz(), search.finest);
        // Three standard deviations stand in for the greatest slope, which is far greater and never met.
        let steepest = 3.0 * waves.all().map(|wave| wave.slope_variance()).sum::<f64>().sqrt();
        let closing_rate = ray.direction.y.abs() + steepest * ray.direction.xz().length();
        let mut before = DVec2::new(span.start, above(span.start));
        for step in 1..=search.max_steps {
            let least = (span.end - span.start) * (f64::from(step) / f64::from(search.max_steps)).powi(4);
            let t = (before.x + (before.y.abs() + OVERSHOOT) / closing_rate).max(span.start + least).min(span.end);
            let after = DVec2::new(t, above(t));
            if (after.y > 0.0) != (before.y > 0.0) {
                return Some(regula_falsi([before, after], above));
            } else if t == span.end {
                break;
            }
            before = after;
        }
        None
    }
}

/// Returns the root between two points of a function's graph, of which just one is above 0.
fn regula_falsi(mut ends: [DVec2; 2], function: impl Fn(f64) -> f64) -> f64 {
    let secant_root = |[a, b]: [DVec2; 2]| a.x + (b.x - a.x) * a.y / (a.y - b.y);
    for _ in 0..REFINEMENTS {
        let x = secant_root(ends);
        let point = DVec2::new(x, function(x));
        ends[usize::from((point.y > 0.0) != (ends[0].y > 0.0))] = point;
    }
    secant_root(ends)
}

impl World {
    pub fn has_reflectors(&self) -> bool {
        self.graph.count_of_type("Mirror") + self.graph.count_of_type("Water") > 0
    }

    /// Returns the mirrors that are shown, by their serial numbers.
    pub fn mirrors(&self) -> impl Iterator<Item = PlacedMirror<'_>> {
        self.graph.of_type("Mirror").filter_map(|id| {
            let node = &self.graph[id];
            let Kind::Mirror(desc) = &node.kind else { return None };
            let world_from_mirror = *self.graph.world_of(node);
            let is_shown = node.is_shown() && world_from_mirror.matrix3.inverse().is_finite();
            is_shown.then(|| PlacedMirror { id, desc, surface: MirrorSurface::new(desc), world_from_mirror })
        })
    }

    /// Returns the water that is shown, by its serial numbers.
    pub fn waters(&self) -> impl Iterator<Item = PlacedWater<'_>> {
        self.graph.of_type("Water").filter(|&id| self.graph[id].is_shown()).filter_map(|id| self.water(id))
    }

    /// Returns `None` for a node that is no water, or is scaled to no area. It may be hidden.
    pub fn water(&self, id: NodeId) -> Option<PlacedWater<'_>> {
        let Kind::Water(desc) = &self.graph[id].kind else { return None };
        let world = self.graph.world(id);
        let across = world.z_axis.cross(world.x_axis).try_normalize()?;
        let up = if across.dot(world.y_axis) < 0.0 { -across } else { across };
        let along = world.x_axis.normalize();
        Some(PlacedWater {
            id,
            desc,
            world_from_water: DAffine3::from_cols(along, up, along.cross(up), world.translation),
            half: DVec2::from(desc.size) * DVec2::new(world.x_axis.length(), world.z_axis.length()) / 2.0,
        })
    }

    /// Returns the waves of some water at the time for which the world is posed.
    pub fn waves(&self, water: &PlacedWater) -> Waves {
        let in_its_space = |vector: DVec3| (water.world_from_water.matrix3.transpose() * vector).xz();
        let forcing = if let Some(sky) = self.sky() {
            let [wind, drift] = [sky.conditions.wind, sky.drift].map(in_its_space);
            Forcing { time: sky.time, wind, drift, rain: sky.conditions.rain }
        } else {
            let [east, south] = water.desc.wind;
            let wind = in_its_space(DVec3::new(east, 0.0, south));
            let time = self.posed_time + self.overtime;
            Forcing { time, wind, drift: wind * time, rain: 0.0 }
        };
        Waves::new(water.desc, &forcing)
    }
}
