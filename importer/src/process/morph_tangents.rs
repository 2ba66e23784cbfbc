//! Makes morph targets turn a mesh's tangents. A tangent is carried along by the triangles around its vertex, as a line
//! drawn on them would be, so this serves a file's own tangents as well as generated ones.

use super::weld::Submesh;
use glam::{I16Vec3, Mat3, Vec3};
use std::collections::BTreeMap;
use vizir_formats::{
    geometry::{Geometry, Morph},
    scene::Topology,
};

/// A vertex's differences in position, normal, tangent and bitangent.
type Differences = [Vec3; 4];

/// For each vertex, some values. A target's work then follows its own size, and not the mesh's.
struct ByVertex<T>(Vec<(u32, T)>);

impl<T: Copy> ByVertex<T> {
    fn new(entries: impl Iterator<Item = (u32, T)>) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|&(vertex, _)| vertex);
        Self(entries)
    }

    fn of(&self, vertex: u32) -> impl Iterator<Item = T> {
        let from = &self.0[self.0.partition_point(|&(key, _)| key < vertex)..];
        from.iter().take_while(move |(key, _)| *key == vertex).map(|&(_, value)| value)
    }
}

/// `sources` gives each of the geometry's vertices the number by which its morph targets still know it.
pub fn add(geometry: &mut Geometry, submeshes: &[Submesh], sources: &[u32]) {
    if geometry.morphs.is_empty() {
        return;
    }
    let copies = ByVertex::new(sources.iter().copied().zip(0u32..));
    let ranges =
        submeshes.iter().map(|submesh| &submesh.range).filter(|range| range.topology == Topology::TriangleList);
    let all = ranges.flat_map(|range| {
        geometry.indices[range.batch_start as usize..][..range.batch_count as usize].as_chunks::<3>().0
    });
    let triangles = ByVertex::new(all.flat_map(|&triangle| triangle.map(|vertex| (vertex, triangle))));
    let turned = |morph: &Morph| {
        let mut moved = BTreeMap::new();
        for (entry, &source) in morph.vertices.iter().enumerate() {
            let own = morph.differences.each_ref().map(|stream| stream.get(entry).map_or(Vec3::ZERO, |&it| it.into()));
            moved.extend(copies.of(source).map(|vertex| (vertex, own)));
        }
        turn_tangents(&mut moved, geometry, &triangles);
        Morph {
            name: morph.name.clone(),
            vertices: moved.keys().copied().collect(),
            differences: std::array::from_fn(|stream| moved.values().map(|own| own[stream].into()).collect()),
        }
    };
    geometry.morphs = geometry.morphs.iter().map(turned).collect();
}

/// Fills in the differences of the tangents and bitangents, also for neighbours that do not move themselves.
fn turn_tangents(moved: &mut BTreeMap<u32, Differences>, geometry: &Geometry, triangles: &ByVertex<[u32; 3]>) {
    let mut affected = Vec::from_iter(moved.keys().flat_map(|&vertex| triangles.of(vertex)).flatten());
    affected.sort_unstable();
    affected.dedup();
    for vertex in affected {
        // The change that the triangles make to a direction, weighted by their areas.
        let mut change = Mat3::ZERO;
        let mut total_area = 0.0;
        for triangle in triangles.of(vertex) {
            let [a, b, c] = triangle.map(|corner| Vec3::from(geometry.positions[corner as usize]));
            let [from, second, third] = triangle.map(|corner| moved.get(&corner).map_or(Vec3::ZERO, |own| own[0]));
            let (normal, area) = (b - a).cross(c - a).normalize_and_length();
            let gradient = Mat3::from_cols(second - from, third - from, Vec3::ZERO)
                * Mat3::from_cols(b - a, c - a, normal).inverse();
            if gradient.is_finite() {
                change += gradient * area;
                total_area += area;
            }
        }
        let [tangent, bitangent] = [&geometry.tangents, &geometry.bitangents].map(|stream| {
            let at_rest = I16Vec3::from(stream[vertex as usize]).as_vec3().normalize_or_zero();
            (at_rest + change * at_rest / total_area).normalize_or(at_rest) - at_rest
        });
        if [tangent, bitangent].iter().any(|difference| difference.length() > 1e-5) {
            moved.entry(vertex).or_default()[2..].copy_from_slice(&[tangent, bitangent]);
        }
    }
}
