//! The light that reaches one point: from lamps, from glowing surfaces, from the sky, and back from other surfaces.
//!
//! All light is counted as the shaders count it, by what a white surface gives back.

use super::{
    inputs::{Inputs, stays_live},
    sites::{Point, Sites},
    space::Space,
};
use glam::Vec3A;
use rustc_hash::FxHashMap;
use std::f32::consts::{PI, TAU};
use vizir_formats::{
    scene::{Light, LightKind},
    transform::aim,
};

/// The most glowing triangles that rays are aimed at. Dimmer ones are found by chance, which is as right but noisier.
const MAX_AIMED: usize = 2048;
/// A lamp that gives less is left out, and one that gives under a hundred times this casts a shadow of one ray.
const FAINT: f32 = 2e-4;
const GOLDEN: f32 = 0.618_034;

struct Lamp<'a> {
    light: &'a Light,
    position: Vec3A,
    direction: Vec3A,
}

impl Lamp<'_> {
    /// The unit vector towards it, and its distance.
    fn seen_from(&self, position: Vec3A) -> (Vec3A, f32) {
        match self.light.kind {
            LightKind::Directional => (-self.direction, f32::INFINITY),
            _ => ((self.position - position).normalize_or(Vec3A::Y), self.position.distance(position)),
        }
    }

    /// Before shadows, as `lighting.wgsl` has it.
    fn on(&self, point: &Point) -> Vec3A {
        let (light, (towards, distance)) = (self.light, self.seen_from(point.position));
        let (mut strength, distance) = (f64::from(point.normal.dot(towards).max(0.0)), f64::from(distance));
        if light.kind != LightKind::Directional {
            let [constant, linear, quadratic] = light.attenuation;
            strength *= (1.0 - (distance / light.range()).powi(2)).max(0.0)
                / (constant + (linear + quadratic * distance) * distance).max(1.0);
        }
        if light.kind == LightKind::Spot {
            let [outer, inner] =
                [light.fov.min(360.0), light.hotspot].map(|degrees| (degrees.to_radians() / 2.0).cos());
            let cosine = f64::from(-self.direction.dot(towards));
            let within = ((cosine - outer) / (inner - outer).max(1e-4)).clamp(0.0, 1.0);
            strength *= within * within * (3.0 - 2.0 * within) * cosine.max(1e-6).powf(light.exponent);
        }
        color(light) * strength as f32
    }
}

fn color(light: &Light) -> Vec3A {
    Vec3A::from(light.color.map(|channel| channel.clamp(0.0, 1e9) as f32))
}

/// A glowing triangle.
struct Panel {
    face: usize,
    centre: Vec3A,
    normal: Vec3A,
    area: f32,
    power: f32,
    is_two_sided: bool,
}

pub struct Sources<'a> {
    pub space: &'a Space<'a>,
    pub sites: &'a Sites,
    lamps: Vec<Lamp<'a>>,
    /// The ambient lights, which shine from wherever a ray leaves the scene.
    pub sky: Vec3A,
    panels: Vec<Panel>,
    /// By face, an index into the panels.
    aimed: FxHashMap<usize, usize>,
}

/// What the rays of one point have found.
#[derive(Default)]
pub struct Found {
    pub glow: Vec3A,
    pub sky: Vec3A,
    /// The share of them that struck a side which is not drawn.
    pub backs: f32,
}

impl<'a> Sources<'a> {
    pub fn new(space: &'a Space, sites: &'a Sites, inputs: &Inputs<'a>) -> Self {
        let (ambient, lamps): (Vec<_>, Vec<_>) =
            inputs.lamps.iter().partition(|(.., it)| it.kind == LightKind::Ambient);
        let lamps = lamps.into_iter().map(|&(_, node, light)| Lamp {
            light,
            position: (node.world().translation - space.atlas.origin).as_vec3().into(),
            direction: (aim(node.world()) * glam::DVec3::NEG_Z).as_vec3().into(),
        });
        let mut panels = Vec::new();
        for (index, face) in space.faces.iter().enumerate().filter(|(_, face)| space.surface(face).finish.may_glow()) {
            let spots = [[0.33, 0.33], [0.1, 0.1], [0.8, 0.1], [0.1, 0.8]];
            let area = face.across().length() / 2.0;
            panels.push(Panel {
                face: index,
                centre: face.corner + (face.edges[0] + face.edges[1]) / 3.0,
                normal: face.across().normalize(),
                area,
                power: area * spots.map(|weights| glow(space, index, weights).element_sum()).iter().sum::<f32>(),
                is_two_sided: space.surface(face).sides() == 2,
            });
        }
        panels.retain(|panel| panel.power > 0.0);
        panels.sort_by(|a, b| b.power.total_cmp(&a.power));
        panels.truncate(MAX_AIMED);
        let aimed = panels.iter().enumerate().map(|(index, panel)| (panel.face, index)).collect();
        let sky = ambient.into_iter().map(|(.., light)| color(light)).sum();
        Self { space, sites, lamps: lamps.collect(), sky, panels, aimed }
    }

    pub fn is_dark(&self) -> bool {
        self.lamps.is_empty() && self.panels.is_empty() && self.sky == Vec3A::ZERO
    }

    /// The light of the lamps that are baked, and of those that stay live. Shadows are the mean of those at `spread`.
    pub fn lamps(&self, point: &Point, spread: &[Vec3A]) -> [Vec3A; 2] {
        let mut sums = [Vec3A::ZERO; 2];
        for (lamp, light) in self.lamps.iter().map(|it| (it, it.on(point))).filter(|(_, it)| it.max_element() > FAINT) {
            let is_sharp = spread.is_empty() || light.max_element() < 100.0 * FAINT;
            let origins = if is_sharp { std::slice::from_ref(&point.position) } else { spread };
            let clear = origins.iter().map(|&origin| {
                let (towards, distance) = lamp.seen_from(origin);
                self.space.clearness(origin, towards, distance * 0.9999, |_| true)
            });
            sums[usize::from(stays_live(lamp.light))] += light * clear.sum::<Vec3A>() / origins.len() as f32;
        }
        sums
    }

    /// The baked light far from all surfaces and lamps.
    pub fn outside(&self, normal: Vec3A) -> Vec3A {
        let suns = self.lamps.iter().filter(|it| it.light.kind == LightKind::Directional && !stays_live(it.light));
        self.sky + suns.map(|sun| sun.on(&Point { position: Vec3A::ZERO, normal, flat: normal })).sum::<Vec3A>()
    }

    /// About how much each panel gives a point, were nothing in the way.
    fn promise(&self, point: &Point) -> Vec<f32> {
        let promise = |panel: &Panel| {
            let (offset, [first, second]) = (panel.centre - point.position, self.space.faces[panel.face].edges);
            let (own, square) = (-offset.dot(panel.normal), offset.length_squared() + panel.area);
            let rises = [first, second].map(|edge| edge.dot(point.normal));
            let highest = offset.dot(point.normal) + rises[0].max(rises[1]).max(0.0) - (rises[0] + rises[1]) / 3.0;
            panel.power * highest.max(0.0) * if panel.is_two_sided { own.abs() } else { own.max(0.0) }
                / (square * square)
        };
        self.panels.iter().map(promise).collect()
    }

    /// Casts so many rays all round, and half as many at glowing surfaces. `meet` is told of each site that one of the
    /// former strikes, with the share of its light that gets through.
    ///
    /// Both kinds of ray can find a panel. Each counts by its share of the chance of that, so a small or far panel is
    /// measured by the aimed rays, and a large or near one by the others.
    pub fn gather(&self, point: &Point, rays: u32, seed: u64, mut meet: impl FnMut(usize, Vec3A)) -> Found {
        let (space, mut found, mut random) = (self.space, Found::default(), fastrand::Rng::with_seed(seed));
        let (promises, aimed) = (self.promise(point), rays / 2);
        let total: f32 = promises.iter().sum();
        // The weight of a ray that reaches a panel, from how densely both kinds lie in its direction.
        let weight = |panel: Option<usize>, direction: Vec3A, distance: f32| {
            let even = point.normal.dot(direction).max(1e-6) / PI;
            let density = panel.filter(|&index| promises[index] > 0.0).map_or(0.0, |index| {
                let Panel { normal, area, .. } = self.panels[index];
                promises[index] / total * distance * distance / (area * normal.dot(direction).abs()).max(1e-20)
            });
            even / (rays as f32 * even + aimed as f32 * density)
        };

        let ((right, up), shift) = (point.normal.any_orthonormal_pair(), [random.f32(), random.f32()]);
        for [height, turn] in lattice(rays, shift) {
            let (sine, cosine) = (turn * TAU).sin_cos();
            let direction =
                (right * cosine + up * sine) * height.sqrt() + point.normal * (1.0 - height).max(0.0).sqrt();
            // A smooth normal can send a ray into its own surface.
            let direction = direction - 2.0 * point.flat * direction.dot(point.flat).min(0.0);
            let (hit, clear) = space.cast(point.position, direction);
            let Some(hit) = hit else {
                found.sky += self.sky * clear / rays as f32;
                continue;
            };
            let face = &space.faces[hit.face];
            let (surface, is_back) = (space.surface(face), face.across().dot(direction) > 0.0);
            if is_back && surface.sides() == 1 {
                found.backs += 1.0 / rays as f32;
                continue;
            }
            if surface.finish.may_glow() {
                let weight = weight(self.aimed.get(&hit.face).copied(), direction, hit.distance);
                found.glow += glow(space, hit.face, hit.weights) * clear * weight;
            }
            self.sites.struck(space, &hit, is_back).into_iter().for_each(|site| meet(site, clear));
        }

        let (mut index, mut before) = (0, 0.0);
        for [share, across] in lattice(if total > 0.0 { aimed } else { 0 }, [random.f32(), random.f32()]) {
            while before + promises[index] <= share * total && index + 1 < promises.len() {
                (index, before) = (index + 1, before + promises[index]);
            }
            let (face, along) = (self.panels[index].face, ((share * total - before) / promises[index]).min(1.0).sqrt());
            let (weights, corners) = ([along * across, along * (1.0 - across)], &space.faces[face]);
            let offset =
                corners.corner + corners.edges[0] * weights[0] + corners.edges[1] * weights[1] - point.position;
            let is_above = |it: &Vec3A| promises[index] > 0.0 && it.dot(point.normal).min(it.dot(point.flat)) > 0.0;
            if let Some(direction) = offset.try_normalize().filter(is_above) {
                let clear = space
                    .clearness(point.position, direction, offset.length() * 0.9999, |it| !std::ptr::eq(it, corners));
                found.glow += glow(space, face, weights) * clear * weight(Some(index), direction, offset.length());
            }
        }
        found
    }
}

/// The light of a point of a face. Glass gives none.
fn glow(space: &Space, face: usize, weights: [f32; 2]) -> Vec3A {
    let (finish, spot) = (&space.surface(&space.faces[face]).finish, space.spot(&space.faces[face], weights));
    if finish.is_see_through() && finish.through(spot).is_some() { Vec3A::ZERO } else { finish.glow(spot) }
}

/// Points spread evenly over the unit square, in the order of their first coordinate.
fn lattice(count: u32, shift: [f32; 2]) -> impl Iterator<Item = [f32; 2]> {
    (0..count).map(move |index| [(index as f32 + shift[0]) / count as f32, (index as f32 * GOLDEN + shift[1]).fract()])
}
