//! UV unwrapping for light maps: cuts a mesh into nearly flat charts, projects each on its plane, and packs them.
//!
//! A chart is stretched so that the centres of its outer texels lie on its edges. So a rectangle needs no gutter, and
//! two charts that meet hold the light of the same line.

use crate::model::mesh::Mesh;
use glam::{Mat3A, UVec2, Vec2, Vec3A, Vec3Swizzles};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use vizir_formats::bake::{UvLayout, UvVertex};

/// The cosine of the greatest angle between a chart's plane and one of its triangles.
const MIN_CHART_COSINE: f32 = 0.75;
/// How far a chart keeps within its outer texels' centres, so that rounding takes in no neighbour.
const INSET: f32 = 0.02;
/// A longer chart gets longer texels.
const MAX_CELLS: f32 = 2000.0;
/// The chart of a triangle that has no area.
pub const NO_CHART: u32 = u32::MAX;

/// The positions of a triangle's vertices, in texels.
type Triangle = [Vec3A; 3];

pub struct Unwrapped {
    pub layout: UvLayout,
    /// The number of each triangle's chart.
    pub charts: Vec<u32>,
}

struct Chart {
    /// The numbers of its triangles.
    members: Vec<usize>,
    /// Gives a point's u, v and height.
    axes: Mat3A,
    min: Vec2,
    extent: Vec2,
    /// The gaps between texel centres that it spans.
    cells: Vec2,
}

impl Chart {
    fn new(members: Vec<usize>, triangles: &[Triangle], axes: Mat3A) -> Self {
        let projected = || members.iter().flat_map(|&index| triangles[index]).map(|point| (axes * point).xy());
        let min = projected().fold(Vec2::MAX, Vec2::min);
        let extent = projected().fold(Vec2::MIN, Vec2::max) - min;
        let cells = (extent - 0.01).ceil().clamp(Vec2::ONE, Vec2::splat(MAX_CELLS));
        Self { members, axes, min, extent: extent.max(Vec2::splat(1e-20)), cells }
    }

    /// Returns where a point lies in its rectangle.
    fn project(&self, point: Vec3A) -> Vec2 {
        INSET + ((self.axes * point).xy() - self.min) / self.extent * (self.cells - 2.0 * INSET)
    }

    /// Returns whether it covers a texel twice, as a winding ramp would.
    fn overlaps_itself(&self, triangles: &[Triangle]) -> bool {
        let height = |point: Vec3A| (self.axes * point).z;
        let first = height(triangles[self.members[0]][0]);
        if self.members.iter().flat_map(|&index| triangles[index]).all(|point| (height(point) - first).abs() < 0.1) {
            return false;
        }
        let mut texel_heights = FxHashMap::default();
        self.members.iter().any(|&index| {
            let vertices = triangles[index].map(|point| self.project(point));
            let vertex_heights = Vec3A::from(triangles[index].map(height));
            texels_around(vertices).any(|texel| {
                let weights = barycentrics(vertices, texel.as_vec2());
                let height = weights.dot(vertex_heights);
                weights.min_element() >= 0.0 && (*texel_heights.entry(texel).or_insert(height) - height).abs() > 0.1
            })
        })
    }
}

/// All texels that bilinear filtering can read within a triangle's box.
pub fn texels_around([a, b, c]: [Vec2; 3]) -> impl Iterator<Item = UVec2> {
    let min = a.min(b).min(c).floor().as_uvec2();
    let max = a.max(b).max(c).ceil().as_uvec2();
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| UVec2::new(x, y)))
}

/// Returns the barycentric coordinates of a point in a triangle.
pub fn barycentrics([a, b, c]: [Vec2; 3], point: Vec2) -> Vec3A {
    let doubled_area = (b - a).perp_dot(c - a);
    let u = (point - a).perp_dot(c - a) / doubled_area;
    let v = (b - a).perp_dot(point - a) / doubled_area;
    Vec3A::new(1.0 - u - v, u, v)
}

/// Returns a triangle's unit normal, or `None` if it has no area.
pub fn normal([a, b, c]: [Vec3A; 3]) -> Option<Vec3A> {
    let area_normal = (b - a).cross(c - a);
    let longest_squared = (b - a).length_squared().max((c - a).length_squared());
    area_normal.try_normalize().filter(|_| area_normal.length() > 1e-7 * longest_squared)
}

/// `texels_from_mesh` scales the mesh so that a texel is 1 wide.
pub fn unwrap(mesh: &Mesh, texels_from_mesh: Mat3A) -> Unwrapped {
    let origin = mesh.positions(0)[0];
    let in_texels = |triangle| mesh.positions(triangle).map(|position| texels_from_mesh * (position - origin));
    let triangles: Vec<Triangle> = (0..mesh.triangles().len()).map(in_texels).collect();
    let regions = grow_regions(&triangles, &neighbours(mesh));
    let charts: Vec<Chart> = regions.into_iter().flat_map(|region| region.into_charts(&triangles)).collect();

    let packing = pack(&charts.iter().map(|chart| chart.cells.as_uvec2() + 1).collect::<Vec<_>>());
    let mut chart_numbers = vec![NO_CHART; triangles.len()];
    for (number, chart) in (0..).zip(&charts) {
        for &member in &chart.members {
            chart_numbers[member] = number;
        }
    }
    let mut layout = UvLayout { size: packing.size.into(), ..UvLayout::default() };
    let mut split_vertices = FxHashMap::default();
    for ((vertices, points), &number) in mesh.triangles().iter().zip(&triangles).zip(&chart_numbers) {
        for (&vertex, &point) in vertices.iter().zip(points) {
            layout.indices.push(*split_vertices.entry((vertex, number)).or_insert_with(|| {
                let in_layout = |chart: &Chart| chart.project(point) + packing.offsets[number as usize].as_vec2();
                let at = charts.get(number as usize).map(in_layout).unwrap_or_default();
                layout.corners.push(UvVertex { vertex, at: at.into() });
                layout.corners.len() as u32 - 1
            }));
        }
    }
    Unwrapped { layout, charts: chart_numbers }
}

/// For each edge of each triangle, the triangle across it, unless the normals break there.
fn neighbours(mesh: &Mesh) -> Vec<[Option<usize>; 3]> {
    let mut welded = FxHashMap::default();
    let mut weld = |vertex: u32| {
        // Adding 0 turns a negative zero into a plain one.
        let position = mesh.geometry.positions[vertex as usize].map(|part| (part + 0.0).to_bits());
        let normal = mesh.geometry.normals.get(vertex as usize);
        let coarse_normal = normal.map(|normal| normal.map(|part| (i32::from(part) + 32) >> 6));
        *welded.entry((position, coarse_normal)).or_insert(vertex)
    };
    let triangles = mesh.triangles().iter().map(|vertices| vertices.map(&mut weld));
    let edges: Vec<_> = triangles.map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    let owners: FxHashMap<_, _> =
        edges.iter().enumerate().flat_map(|(triangle, own)| own.map(|edge| (edge, triangle))).collect();
    edges.iter().map(|own| own.map(|[from, to]| owners.get(&[to, from]).copied())).collect()
}

/// Connected triangles that face about the same way.
struct Region {
    members: Vec<usize>,
    /// The projections to try: one along each edge of its first triangle.
    candidate_axes: [Mat3A; 3],
}

impl Region {
    /// Returns the chart of the least area, halved for as long as it overlaps itself.
    fn into_charts(self, triangles: &[Triangle]) -> Vec<Chart> {
        let mut charts = Vec::new();
        let mut pending = vec![self.members];
        while let Some(members) = pending.pop() {
            let candidates = self.candidate_axes.iter().map(|&axes| Chart::new(members.clone(), triangles, axes));
            match candidates.min_by(|a, b| a.extent.element_product().total_cmp(&b.extent.element_product())) {
                Some(chart) if chart.overlaps_itself(triangles) => {
                    pending.extend(members.chunks(members.len().div_ceil(2)).map(Vec::from));
                }
                chart => charts.extend(chart),
            }
        }
        charts
    }
}

/// Region growing, seeded with the largest triangles first.
fn grow_regions(triangles: &[Triangle], neighbours: &[[Option<usize>; 3]]) -> Vec<Region> {
    // A triangle's normal is taken out once it has a region.
    let mut normals: Vec<_> = triangles.iter().copied().map(normal).collect();
    let mut seeds: Vec<usize> = (0..triangles.len()).collect();
    seeds.sort_by_cached_key(|&index| {
        let [a, b, c] = triangles[index];
        Reverse((b - a).cross(c - a).length().to_bits())
    });
    let grow = |seed: usize| {
        let up = normals[seed].take()?;
        let mut members = vec![seed];
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            let joins = |&other: &usize| normals[other].take_if(|normal| normal.dot(up) > MIN_CHART_COSINE).is_some();
            members.extend(neighbours[member].into_iter().flatten().filter(joins));
            next += 1;
        }
        let [a, b, c] = triangles[seed];
        let axes = |edge: Vec3A| {
            let along = edge.normalize_or(up.any_orthonormal_vector());
            Mat3A::from_cols(along, up.cross(along), up).transpose()
        };
        Some(Region { members, candidate_axes: [b - a, c - b, a - c].map(axes) })
    };
    seeds.into_iter().filter_map(grow).collect()
}

/// Rectangles that lie side by side in a larger one.
pub struct Packing {
    /// The size of the larger rectangle, which is about square.
    pub size: UVec2,
    pub offsets: Vec<UVec2>,
}

/// Shelf packing, from the highest rectangle.
pub fn pack(sizes: &[UVec2]) -> Packing {
    let area: f64 = sizes.iter().map(|size| size.as_dvec2().element_product()).sum();
    let width = sizes.iter().map(|size| size.x).fold((1.1 * area).sqrt() as u32, u32::max);
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| Reverse((sizes[index].y, sizes[index].x)));
    let mut packing = Packing { size: UVec2::ONE, offsets: vec![UVec2::ZERO; sizes.len()] };
    let mut next = UVec2::ZERO;
    for index in order {
        if next.x + sizes[index].x > width {
            next = UVec2::new(0, packing.size.y);
        }
        packing.offsets[index] = next;
        packing.size = packing.size.max(next + sizes[index]);
        next.x += sizes[index].x;
    }
    packing
}
