//! Makes the light map agree with itself wherever a smooth surface is cut, within a mesh or between two.

use super::{
    gather::Sources,
    radiosity::Radiosity,
    sites::{Point, chart_of, point_on},
    space::Face,
};
use glam::{IVec2, Vec2, Vec3A};
use std::collections::BTreeMap;

/// The cosine of the angle up to which two normals count as one.
const SMOOTH: f32 = 0.98;
/// More would flatten a shadow's edge, as two rows of texels that are out of step agree only on an even slope.
const SWEEPS: usize = 6;

/// A side of a face, with two of its corners.
#[derive(Clone, Copy)]
struct Edge<'a> {
    face: &'a Face,
    ends: [usize; 2],
    is_back: bool,
}

/// The four sites that filtering blends at a place, with their weights.
type Blend = [(usize, f32); 4];

pub fn stitch(sources: &Sources, radiosity: &Radiosity, light: &mut [Vec3A]) {
    let Sources { space, sites, .. } = sources;
    let sample = |Edge { face, ends, is_back }: Edge, share: f32| -> Option<(Point, Blend)> {
        let corners = space.atlas.places(space.surface(face), face.triangle as usize, is_back);
        let (place, mut blend) = (corners[ends[0]].lerp(corners[ends[1]], share), [(0, 0.0); 4]);
        for (entry, step) in blend.iter_mut().zip([IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]) {
            let texel = place.floor().as_ivec2() + step;
            let site = sites.at(texel).filter(|&site| radiosity.is_clear(site))?;
            *entry = (site, (Vec2::ONE - (place - texel.as_vec2()).abs()).element_product());
        }
        Some((point_on(space, face, Vec3A::AXES[ends[0]].lerp(Vec3A::AXES[ends[1]], share), is_back).0, blend))
    };
    let mut pairs = Vec::new();
    for [first, second] in cuts(sources) {
        let (surface, corners) =
            (space.surface(first.face), space.surface(first.face).corners(first.face.triangle as usize));
        let count = (2.0 * corners[first.ends[0]].distance(corners[first.ends[1]]) / surface.texel).ceil().max(2.0);
        for share in (0..=count as u32).map(|step| step as f32 / count) {
            let Some(((a, here), (b, there))) = sample(first, share).zip(sample(second, share)) else { continue };
            // A wall may stand right on the cut.
            let lift = a.normal * 0.05 * surface.texel;
            if a.normal.dot(b.normal) > SMOOTH && space.is_open(a.position + lift, b.position + lift, |_| true) {
                pairs.push([here, there.map(|(site, weight)| (site, -weight))].concat());
            }
        }
    }
    for pair in std::iter::repeat_n(&pairs, SWEEPS).flatten() {
        let gap: Vec3A = pair.iter().map(|&(site, weight)| light[site] * weight).sum();
        let step = 0.5 * gap / pair.iter().map(|(_, weight)| weight * weight).sum::<f32>();
        pair.iter().for_each(|&(site, weight)| light[site] -= step * weight);
    }
}

/// The pairs of edges that are one line in the scene, and belong to different charts that face about the same way.
fn cuts<'a>(Sources { space, .. }: &Sources<'a>) -> Vec<[Edge<'a>; 2]> {
    let mut lines = BTreeMap::<_, Vec<Edge>>::new();
    for face in space.faces.iter().filter(|face| space.surface(face).piece.stated.takes_light_map) {
        let corners = space.surface(face).corners(face.triangle as usize);
        let keys =
            corners.map(|corner| (corner / space.atlas.texel as f32 * 50.0 + 0.37).floor().as_ivec3().to_array());
        for [from, to] in [[0, 1], [1, 2], [2, 0]] {
            let ends = if keys[from] < keys[to] { [from, to] } else { [to, from] };
            let sides = (0..space.surface(face).sides()).map(|side| Edge { face, ends, is_back: side == 1 });
            lines.entry(ends.map(|end| keys[end])).or_default().extend(sides);
        }
    }
    let facing = |edge: &Edge| edge.face.across().normalize() * if edge.is_back { -1.0 } else { 1.0 };
    let is_cut = |[a, b]: &[Edge; 2]| {
        chart_of(space.atlas, a.face) != chart_of(space.atlas, b.face) && facing(a).dot(facing(b)) > 0.3
    };
    let partner = |edges: &[Edge<'a>], at: usize| edges[at + 1..].iter().map(|&other| [edges[at], other]).find(is_cut);
    lines.values().flat_map(|edges| (0..edges.len()).filter_map(|at| partner(edges, at))).collect()
}
