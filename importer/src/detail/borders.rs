//! The open edges of a surface. Most meet something else, as a floor's tiles and a tunnel's rings do, so they must stay
//! put, or light would show between.

use super::surface::Surface;
use glam::Vec3A;

/// A hole that is narrower than this share of the surface's radius, and lies flat in it, is taken to meet nothing.
const PINHOLE: f32 = 0.25;

/// The vertices on one open edge.
#[derive(Clone, Copy)]
struct Border {
    low: Vec3A,
    high: Vec3A,
    /// The sum of the unit normals of the triangles along it, and their number.
    normals: Vec3A,
    count: f32,
}

/// For each vertex, whether it must stay put. `keeps_all` keeps pinholes too.
pub fn locks(surface: &Surface, keeps_all: bool) -> Vec<bool> {
    // The first vertex at a position stands for all there.
    let places = meshopt::generate_position_remap_decoder(&surface.positions);
    let edges = || {
        let triangles =
            surface.triangles().iter().map(|triangle| triangle.map(|index| places[index as usize] as usize));
        triangles.flat_map(|[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]])
    };
    // Within a closed surface, each edge that leaves a vertex also comes back to it.
    let (mut balances, mark) = (vec![0u64; places.len()], |vertex: usize| (vertex as u64 + 1).pow(2));
    edges().for_each(|[from, to, before]| {
        balances[from] = balances[from].wrapping_add(mark(to)).wrapping_sub(mark(before))
    });
    let open: Vec<_> = edges().filter(|&[from, to, _]| balances[from] != 0 && balances[to] != 0).collect();

    let mut parents: Vec<usize> = (0..places.len()).collect();
    for &[from, to, _] in &open {
        let (from, to) = (root(&mut parents, from), root(&mut parents, to));
        parents[from] = to;
    }
    let mut borders = rustc_hash::FxHashMap::<usize, Border>::default();
    for corners in open {
        let [a, b, c] = corners.map(|index| surface.position(index as u32));
        let fresh = Border { low: a, high: a, normals: Vec3A::ZERO, count: 0.0 };
        let it = borders.entry(root(&mut parents, corners[0])).or_insert(fresh);
        let normals = it.normals + (b - a).cross(c - a).normalize_or_zero();
        *it = Border { low: it.low.min(a), high: it.high.max(a), normals, count: it.count + 1.0 };
    }
    let width = PINHOLE * surface.radius();
    borders
        .retain(|_, it| keeps_all || (it.high - it.low).max_element() > width || it.normals.length() < 0.7 * it.count);
    places.iter().map(|&place| borders.contains_key(&root(&mut parents, place as usize))).collect()
}

/// The vertex that stands for all that have been joined to one.
pub fn root(parents: &mut [usize], mut vertex: usize) -> usize {
    while parents[vertex] != vertex {
        parents[vertex] = parents[parents[vertex]];
        vertex = parents[vertex];
    }
    vertex
}
