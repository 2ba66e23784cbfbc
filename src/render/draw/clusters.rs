//! Clustered shading (Olsson, Billeter and Assarsson, "Clustered Deferred and Forward Shading", 2012): the picture is cut
//! into tiles, each tile into slices of depth, and each of those clusters gets a list of the lights that may reach it.
//!
//! Each tile is sliced where its own lights start and end, and not at fixed depths. So a row of lamps along the view is
//! told apart at any distance and under any lens, and the lists take a few words for each light of a tile. `engine.wgsl`
//! explains the words, and `cluster_at` in `lighting.wgsl` reads them.

use crate::model::{camera::Camera, light::Light};
use arrayvec::ArrayVec;
use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};
use std::{f64::consts::TAU, ops::Range};
use vizir_formats::scene::LightKind;

/// The tiles along each side of the picture. `engine.wgsl` has the same number.
const TILES: u32 = 32;
/// The sides of the pyramid around a spot light's cone.
const CONE_PLANES: usize = 6;
/// A slice ends after so many lights have started or ended in it, or half as many as reach into it from the one before.
const MIN_EVENTS: usize = 2;

/// The lines of sight through a tile, in view space. At depth t they are within `width + t * spread` of
/// `origin + t * direction`.
struct Beam {
    origin: DVec3,
    direction: DVec3,
    width: f64,
    spread: f64,
}

impl Beam {
    fn through(tile: UVec2, camera: &Camera) -> Self {
        let half = camera.half / f64::from(TILES);
        let middle = camera.shift - camera.half + half * (2 * tile + 1).as_dvec2();
        match camera.orthographic {
            true => Self { origin: middle.extend(0.0), direction: DVec3::NEG_Z, width: half.length(), spread: 0.0 },
            false => Self { origin: DVec3::ZERO, direction: middle.extend(-1.0), width: 0.0, spread: half.length() },
        }
    }
}

/// What a lamp lights, in view space: a sphere, and for a spot light the part of that within a pyramid.
struct LampVolume {
    centre: DVec3,
    radius: f64,
    /// The inward normals of the pyramid's sides, which pass through the centre.
    planes: ArrayVec<DVec3, CONE_PLANES>,
    /// The corners of the box around it, with depth in z.
    low: DVec3,
    high: DVec3,
}

impl LampVolume {
    fn new(light: &Light, camera: &Camera) -> Self {
        let view_from_world = camera.rotation.inverse();
        let centre = view_from_world * (light.position - camera.position);
        let radius = light.influence_radius();
        let mut planes = ArrayVec::new();
        let mut reaches = [DVec3::splat(radius); 2];
        if light.desc.kind == LightKind::Spot && light.desc.fov < 180.0 {
            let view_from_light = view_from_world * light.rotation;
            let (sine, cosine) = (light.desc.fov.to_radians() / 2.0).sin_cos();
            let aside = |side: usize| DVec2::from_angle(TAU * side as f64 / CONE_PLANES as f64);
            planes.extend((0..CONE_PLANES).map(|side| view_from_light * (aside(side) * cosine).extend(-sine)));
            // The cone reaches furthest along an axis by its direction that is nearest to that axis.
            let reach = |along: f64| match along < cosine {
                true => radius * (along * cosine + (1.0 - along * along).max(0.0).sqrt() * sine).max(0.0),
                false => radius,
            };
            reaches = [DVec3::Z, DVec3::NEG_Z].map(|axis| (view_from_light * axis).map(reach));
        }
        let [min, max] = [centre - reaches[0], centre + reaches[1]];
        let nearest = if camera.orthographic { -max.z } else { (-max.z).max(1e-9) };
        Self { centre, radius, planes, low: min.with_z(nearest), high: max.with_z(-min.z) }
    }

    /// Returns the columns and the rows of the tiles that its box may cover.
    fn tiles(&self, camera: &Camera) -> [Range<u32>; 2] {
        let [near, far] = if camera.orthographic { [1.0; 2] } else { [self.low.z, self.high.z.max(self.low.z)] };
        let in_tiles = |on_window: DVec2| ((on_window - camera.shift) / camera.half + 1.0) * f64::from(TILES / 2);
        let first = in_tiles((self.low.xy() / near).min(self.low.xy() / far)).as_uvec2();
        let end = in_tiles((self.high.xy() / near).max(self.high.xy() / far)).ceil().as_uvec2();
        [0, 1].map(|axis| first[axis]..end[axis].min(TILES))
    }

    /// Returns the depths at which a beam may be inside it.
    fn depths(&self, Beam { origin, direction, width, spread }: &Beam) -> Option<Range<f64>> {
        let mut depths = self.low.z..self.high.z;
        let offset = self.centre - *origin;
        let radius = self.radius + width;
        // The axis is within the grown sphere where a t² - 2 b t + c is below 0.
        let a = direction.length_squared() - spread * spread;
        let b = direction.dot(offset) + spread * radius;
        let c = offset.length_squared() - radius * radius;
        if a > 0.0 {
            let root = Some(b * b - a * c).filter(|discriminant| *discriminant >= 0.0)?.sqrt();
            depths = depths.start.max((b - root) / a)..depths.end.min((b + root) / a);
        }
        for normal in &self.planes {
            let height = width - normal.dot(offset);
            let slope = normal.dot(*direction) + spread;
            if slope > 0.0 {
                depths.start = depths.start.max(-height / slope);
            } else if slope < 0.0 {
                depths.end = depths.end.min(-height / slope);
            } else if height < 0.0 {
                return None;
            }
        }
        (depths.start <= depths.end).then_some(depths)
    }
}

/// The depths at which a light may reach a tile.
#[derive(Clone, Copy)]
struct Span {
    light: u32,
    start: f32,
    end: f32,
}

/// The depth at which a span starts or ends.
struct Event {
    depth: f32,
    /// The span, if it starts.
    starting: Option<Span>,
}

/// Builds a view's lists. It keeps its memory for the next view.
#[derive(Default)]
pub struct ClusterBuilder {
    /// By tile, in the order of the lights.
    spans: Vec<Vec<Span>>,
    events: Vec<Event>,
    /// The spans that reach into the slice that is being made.
    open: Vec<Span>,
    /// For each finished slice of a tile, its farthest depth and where its list ends in `lists`.
    slices: Vec<(f32, usize)>,
    lists: Vec<u32>,
}

impl ClusterBuilder {
    /// Adds the light of an index, which must be greater than any before it.
    pub fn add(&mut self, index: u32, light: &Light, camera: &Camera) {
        self.spans.resize_with((TILES * TILES) as usize, Vec::new);
        if !light.is_lamp() {
            let everywhere = Span { light: index, start: f32::MIN, end: f32::MAX };
            return self.spans.iter_mut().for_each(|spans| spans.push(everywhere));
        }
        let volume = LampVolume::new(light, camera);
        let [columns, rows] = volume.tiles(camera);
        for tile in rows.flat_map(|row| columns.clone().map(move |column| UVec2::new(column, row))) {
            if let Some(depths) = volume.depths(&Beam::through(tile, camera)) {
                let span = Span { light: index, start: depths.start as f32, end: (depths.end as f32).next_up() };
                self.spans[(tile.y * TILES + tile.x) as usize].push(span);
            }
        }
    }

    /// Writes the lists of the lights that have been added, and returns the length of the longest of a cluster.
    pub fn finish(&mut self, words: &mut Vec<u32>) -> usize {
        let tiles = (TILES * TILES) as usize;
        self.spans.resize_with(tiles, Vec::new);
        words.resize(2 * tiles, 0);
        let mut longest = 0;
        for tile in 0..tiles {
            words[2 * tile] = words.len() as u32;
            words.extend(self.spans[tile].iter().map(|span| span.light));
            words[2 * tile + 1] = words.len() as u32;
            self.slice(tile);

            let first_list = words.len() + 2 + 2 * self.slices.len();
            words.extend([self.slices.len() as u32, first_list as u32]);
            let mut start = 0;
            for &(depth, end) in &self.slices {
                words.extend([depth.to_bits(), (first_list + end) as u32]);
                longest = longest.max(end - std::mem::replace(&mut start, end));
            }
            words.extend(&self.lists);
        }
        longest
    }

    /// Takes a tile's spans, and sweeps over them from front to back.
    fn slice(&mut self, tile: usize) {
        let Self { spans, events, open, slices, lists } = self;
        slices.clear();
        lists.clear();
        let mut end_slice = |depth: f32, open: &mut Vec<Span>| {
            // In one order everywhere, the lights add up to the same bits in every cluster.
            open.sort_unstable_by_key(|span| span.light);
            lists.extend(open.iter().map(|span| span.light));
            slices.push((depth, lists.len()));
            open.retain(|span| span.end > depth);
        };
        events.clear();
        for span in spans[tile].drain(..) {
            events.push(Event { depth: span.start, starting: Some(span) });
            events.push(Event { depth: span.end, starting: None });
        }
        events.sort_unstable_by(|a, b| a.depth.total_cmp(&b.depth));
        // The first slice is the empty one before all lights.
        let mut allowed: usize = 0;
        for group in events.chunk_by(|a, b| a.depth == b.depth) {
            if group.len() > allowed {
                end_slice(group[0].depth, open);
                allowed = (open.len() / 2).max(MIN_EVENTS - 1);
            } else {
                allowed -= group.len();
            }
            open.extend(group.iter().filter_map(|event| event.starting));
        }
        if let Some(last) = events.last().filter(|_| !open.is_empty()) {
            end_slice(last.depth, open);
        }
        end_slice(f32::MAX, open);
        open.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::{DQuat, Vec3A};
    use vizir_formats::scene::Light as LightDesc;

    /// What `cluster_at` does.
    fn cluster(words: &[u32], tile: UVec2, depth: f32) -> &[u32] {
        let table = words[2 * (tile.y * TILES + tile.x) as usize + 1] as usize;
        let last = words[table] as usize - 1;
        let slice = (0..last).find(|slice| depth < f32::from_bits(words[table + 2 + 2 * slice])).unwrap_or(last);
        &words[words[table + 1 + 2 * slice] as usize..words[table + 3 + 2 * slice] as usize]
    }

    #[test]
    fn a_cluster_lists_every_light_that_reaches_it_and_few_others() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut vector = |size: f64| (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5) * size;
        let ahead = Camera::square(DVec3::new(3.0, 1.0, 9.0), DQuat::from_rotation_y(0.4), 70.0, [0.1, f64::INFINITY]);
        let off_axis = Camera { shift: DVec2::new(0.9, -0.3), ..ahead };
        let very_wide = Camera { half: DVec2::splat(60.0), ..ahead };
        let orthographic = Camera { half: DVec2::new(14.0, 9.0), orthographic: true, near: -5.0, ..off_axis };
        for (camera, is_tight) in [(ahead, true), (off_axis, true), (very_wide, false), (orthographic, true)] {
            let descs = [5.0, 30.0, 90.0, 170.0, 250.0, 360.0].map(|fov| LightDesc {
                fov,
                radius: Some(6.0),
                ..LightDesc::new(if fov < 360.0 { LightKind::Spot } else { LightKind::Point })
            });
            let place = |desc| {
                Light::new(
                    desc,
                    &glam::DAffine3::from_rotation_translation(DQuat::from_scaled_axis(vector(6.0)), vector(30.0)),
                )
            };
            let lights: Vec<_> = descs.iter().cycle().take(150).map(place).collect();
            let mut builder = ClusterBuilder::default();
            (0..).zip(&lights).for_each(|(index, light)| builder.add(index, light, &camera));
            let mut words = Vec::new();
            builder.finish(&mut words);

            let lamps: Vec<_> = lights.iter().filter_map(|light| light.punctual(camera.position)).collect();
            let [mut reaching, mut listed] = [0; 2];
            for _ in 0..3000 {
                let sample = vector(1.0) + 0.5;
                let ray = camera.ray(camera.shift + camera.half * (2.0 * sample.xy() - 1.0));
                let point = ray.origin + ray.direction * 25.0 * sample.z;
                let tile = (sample.xy() * f64::from(TILES)).as_uvec2();
                let list = cluster(&words, tile, point.dot(camera.forward()) as f32);
                assert!(list.is_sorted());
                listed += list.len();
                for (index, lamp) in (0..).zip(&lamps) {
                    if lamp.incidence(Vec3A::from(point.as_vec3())).is_some_and(|it| it.falloff > 0.0) {
                        assert!(list.contains(&index), "light {index} is missing at {point}");
                        reaching += 1;
                    }
                }
            }
            assert!(reaching > 1000 && (!is_tight || listed < 3 * reaching), "{listed} listed for {reaching}");
        }
    }
}
