//! Seam stitching: makes the light map agree with itself wherever a smooth surface is cut, within a mesh or between two.
//!
//! Each point of a seam asks that bilinear filtering give the same on both sides. A few damped sweeps of Kaczmarz's
//! method move the texels towards that.

use super::{
    gather::BakeScene,
    geometry::{Face, StaticGeometry},
    radiosity::Radiosity,
    texel_samples::{Receiver, inset},
};
use glam::{IVec2, Vec2, Vec3A};
use std::collections::BTreeMap;

/// The cosine of the angle up to which two normals count as one.
const MIN_SMOOTH_COSINE: f32 = 0.98;
/// The constraints along a texel's length of seam, and the sweeps over them. On 0.3 m texels under a lamp 0.4 m away,
/// these leave a gap of about one step of sRGB. Many more sweeps would flatten a shadow's edge, as two rows of texels
/// that are out of step agree only on an even gradient.
const POINTS_PER_TEXEL: f32 = 4.0;
const SWEEPS: usize = 12;

/// An edge of one side of a face.
#[derive(Clone, Copy)]
struct Edge<'a> {
    face: &'a Face,
    /// Which of the face's vertices it joins.
    ends: [usize; 2],
    is_back: bool,
}

/// A texel sample's weight in a sum.
#[derive(Clone, Copy, Default)]
struct Tap {
    sample: usize,
    weight: f32,
}

/// A point of an edge.
struct EdgePoint {
    receiver: Receiver,
    /// What bilinear filtering reads there.
    taps: [Tap; 4],
}

impl EdgePoint {
    /// `along` runs from 0 to 1. `None` if filtering there reads a texel that is obstructed.
    fn new(scene: BakeScene, radiosity: &Radiosity, edge: Edge, along: f32) -> Option<Self> {
        let Edge { face, ends: [from, to], is_back } = edge;
        let vertices = scene.geometry.texel_coordinates(face, is_back);
        let point = vertices[from].lerp(vertices[to], along);
        let mut taps = [Tap::default(); 4];
        for (tap, offset) in taps.iter_mut().zip([IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]) {
            let texel = point.floor().as_ivec2() + offset;
            tap.sample = scene.samples.at(texel).filter(|&sample| radiosity.is_unobstructed(sample))?;
            tap.weight = (Vec2::ONE - (point - texel.as_vec2()).abs()).element_product();
        }
        let barycentrics = inset(scene.geometry, face, Vec3A::AXES[from].lerp(Vec3A::AXES[to], along));
        Some(Self { receiver: Receiver::on_face(scene.geometry, face, barycentrics, is_back), taps })
    }
}

pub fn stitch(scene: BakeScene, radiosity: &Radiosity, irradiance: &mut [Vec3A]) {
    let constraints = constraints(scene, radiosity);
    for taps in std::iter::repeat_n(&constraints, SWEEPS).flatten() {
        let residual: Vec3A = taps.iter().map(|tap| irradiance[tap.sample] * tap.weight).sum();
        let step = 0.5 * residual / taps.iter().map(|tap| tap.weight * tap.weight).sum::<f32>();
        for tap in taps {
            irradiance[tap.sample] -= step * tap.weight;
        }
    }
}

/// Returns the sums of taps that should be zero, one for each point along each seam.
fn constraints(scene: BakeScene, radiosity: &Radiosity) -> Vec<Vec<Tap>> {
    let geometry = scene.geometry;
    let mut constraints = Vec::new();
    for seam @ [first, _] in seams(geometry) {
        let texel = geometry.instance(first.face).texel;
        let [from, to] = first.ends.map(|end| geometry.positions(first.face)[end]);
        let count = (POINTS_PER_TEXEL * from.distance(to) / texel).ceil().max(2.0);
        for along in (0..=count as u32).map(|step| step as f32 / count) {
            let [Some(here), Some(there)] = seam.map(|edge| EdgePoint::new(scene, radiosity, edge, along)) else {
                continue;
            };
            // A wall may stand right on the seam.
            let lift = here.receiver.normal * 0.05 * texel;
            if here.receiver.normal.dot(there.receiver.normal) > MIN_SMOOTH_COSINE
                && geometry.is_visible(here.receiver.position + lift, there.receiver.position + lift, |_| true)
            {
                constraints.push([here.taps, there.taps.map(|tap| Tap { weight: -tap.weight, ..tap })].concat());
            }
        }
    }
    constraints
}

/// Returns the pairs of edges that are one line in the scene, and belong to different charts that face about the same
/// way.
fn seams<'a>(geometry: &'a StaticGeometry) -> Vec<[Edge<'a>; 2]> {
    // Vertices are welded on a grid of a fiftieth of a texel, which is shifted off the round numbers.
    let weld = |position: Vec3A| (position / geometry.atlas.texel as f32 * 50.0 + 0.37).floor().as_ivec3().to_array();
    let mut lines = BTreeMap::<_, Vec<Edge>>::new();
    for face in geometry.faces.iter().filter(|face| geometry.instance(face).input.material.takes_light_map) {
        let keys = geometry.positions(face).map(weld);
        for [from, to] in [[0, 1], [1, 2], [2, 0]] {
            let ends = if keys[from] < keys[to] { [from, to] } else { [to, from] };
            let edges = geometry.instance(face).sides().iter().map(|&is_back| Edge { face, ends, is_back });
            lines.entry(ends.map(|end| keys[end])).or_default().extend(edges);
        }
    }
    let normal = |edge: &Edge| edge.face.area_normal().normalize() * if edge.is_back { -1.0 } else { 1.0 };
    let is_seam =
        |[a, b]: &[Edge; 2]| geometry.chart(a.face) != geometry.chart(b.face) && normal(a).dot(normal(b)) > 0.3;
    let seam_of =
        |edges: &[Edge<'a>], index: usize| edges[index + 1..].iter().map(|&other| [edges[index], other]).find(is_seam);
    lines.values().flat_map(|edges| (0..edges.len()).filter_map(|index| seam_of(edges, index))).collect()
}
