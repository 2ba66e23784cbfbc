//! A surface's open edges.

use super::{
    half_edges::{BACK_TO_BACK, next},
    nearby::Aabb,
    target::Target,
};
use glam::Vec3A;
use rustc_hash::FxHashMap;

/// A pinhole is narrower than this share of the surface's radius.
const PINHOLE: f32 = 0.25;

/// The faces around it lie in its plane, within this cosine on average.
const FLAT: f32 = 0.7;

/// An edge that no other face continues.
#[derive(Clone, Copy)]
pub struct Border {
    pub vertices: [u32; 2],
    /// Of its face.
    normal: Vec3A,
}

/// A sheet that is modelled from both sides has borders too.
pub fn find(target: &Target) -> Vec<Border> {
    let Target { surface, normals, edges, .. } = target;
    let border = |edge: usize| Border {
        vertices: [surface.indices[edge], surface.indices[next(edge as u32) as usize]],
        normal: normals[edge / 3],
    };
    let mut loose: Vec<_> =
        (0..surface.indices.len()).filter(|&edge| edges.opposites[edge].is_none()).map(border).collect();
    let mut by_places = FxHashMap::<_, Vec<Vec3A>>::default();
    loose.iter().for_each(|it| by_places.entry(places(target, it)).or_default().push(it.normal));
    loose.retain(|it| {
        let [from, to] = places(target, it);
        !by_places.get(&[to, from]).into_iter().flatten().any(|other| other.dot(it.normal) > BACK_TO_BACK)
    });
    loose
}

/// The borders that may be the side of a strip: all but those of small holes that lie flat in the surface.
pub fn outlines(target: &Target, borders: &[Border], radius: f32) -> Vec<[u32; 2]> {
    let mut by_start = FxHashMap::<_, Vec<Border>>::default();
    borders.iter().for_each(|it| by_start.entry(places(target, it)[0]).or_default().push(*it));
    let mut outlines = Vec::new();
    let mut chain = Vec::new();
    for border in borders {
        let first = places(target, border)[0];
        let mut place = first;
        chain.clear();
        while let Some(following) = by_start.get_mut(&place).and_then(Vec::pop) {
            chain.push(following);
            place = places(target, &following)[1];
        }
        if !chain.is_empty() && (place != first || !is_pinhole(target, &chain, radius)) {
            outlines.extend(chain.iter().map(|it| it.vertices));
        }
    }
    outlines
}

/// A closed chain runs clockwise round a hole, seen from the front, and the other way round a sheet.
fn is_pinhole(Target { surface, .. }: &Target, chain: &[Border], radius: f32) -> bool {
    let points = chain.iter().map(|it| surface.position(it.vertices[0]));
    let Aabb { low, high } =
        points.clone().map(|it| Aabb { low: it, high: it }).reduce(Aabb::union).unwrap_or_default();
    let centre = points.sum::<Vec3A>() / chain.len() as f32;
    let mut area = 0.0;
    let mut clockwise = 0.0;
    for &Border { vertices: [from, to], normal } in chain {
        let sector = (surface.position(to) - centre).cross(surface.position(from) - centre);
        area += sector.length();
        clockwise += sector.dot(normal);
    }
    (high - low).max_element() < PINHOLE * radius && clockwise > FLAT * area
}

/// Where a border's ends are, as keys. Adding zero makes one of 0 and -0.
fn places(target: &Target, border: &Border) -> [[u32; 3]; 2] {
    let place = |vertex: u32| (target.surface.position(vertex) + 0.0).to_array().map(f32::to_bits);
    [place(border.vertices[0]), place(border.vertices[1])]
}
