//! Lays a mesh's triangles out in a rectangle of texels: cut into nearly flat charts, each projected on its plane.
//!
//! A chart is stretched so that the middles of its outer texels lie on its edges. So a rectangle needs no margin, and
//! two charts that meet hold the light of the same line.

use glam::{Mat3A, UVec2, Vec2, Vec3A, Vec3Swizzles};
use rustc_hash::FxHashMap;
use vizir_formats::{
    bake::{Corner, Layout},
    geometry::Geometry,
};

/// The cosine of the greatest angle between a chart's plane and one of its triangles.
const FLATNESS: f32 = 0.75;
/// How far a chart keeps within its outer texels' middles, so that rounding takes in no neighbour.
const INSET: f32 = 0.02;
/// A longer chart gets longer texels.
const MAX_CELLS: f32 = 2000.0;
/// The chart of a triangle that has no area.
pub const NO_CHART: u32 = u32::MAX;

pub struct Unwrapped {
    pub layout: Layout,
    /// For each triangle.
    pub charts: Vec<u32>,
}

struct Chart {
    triangles: Vec<usize>,
    /// Gives a point's u, v and height.
    axes: Mat3A,
    low: Vec2,
    extent: Vec2,
    cells: Vec2,
}

impl Chart {
    /// `points` are in texels.
    fn new(triangles: Vec<usize>, points: &[[Vec3A; 3]], axes: Mat3A) -> Self {
        let all = triangles.iter().flat_map(|&index| points[index]).map(|point| (axes * point).xy());
        let (low, high) = all.fold((Vec2::MAX, Vec2::MIN), |(low, high), point| (low.min(point), high.max(point)));
        let cells = (high - low - 0.01).ceil().clamp(Vec2::ONE, Vec2::splat(MAX_CELLS));
        Self { triangles, axes, low, extent: (high - low).max(Vec2::splat(1e-20)), cells }
    }

    fn place(&self, point: Vec3A) -> Vec2 {
        INSET + ((self.axes * point).xy() - self.low) / self.extent * (self.cells - 2.0 * INSET)
    }

    /// Whether it covers a texel twice, as a winding ramp would.
    fn overlaps(&self, points: &[[Vec3A; 3]]) -> bool {
        let height = |point: Vec3A| (self.axes * point).z;
        let first = height(points[self.triangles[0]][0]);
        if self.triangles.iter().flat_map(|&index| points[index]).all(|point| (height(point) - first).abs() < 0.1) {
            return false;
        }
        let mut heights = FxHashMap::default();
        self.triangles.iter().any(|&index| {
            let (corners, own) = (points[index].map(|it| self.place(it)), Vec3A::from(points[index].map(height)));
            texels_around(corners).any(|texel| {
                let weights = weights(corners, texel.as_vec2());
                let height = weights.dot(own);
                weights.min_element() >= 0.0 && (*heights.entry(texel).or_insert(height) - height).abs() > 0.1
            })
        })
    }
}

/// All texels that filtering within a triangle's box can take in.
pub fn texels_around([a, b, c]: [Vec2; 3]) -> impl Iterator<Item = UVec2> {
    let (low, high) = (a.min(b).min(c).floor().as_uvec2(), a.max(b).max(c).ceil().as_uvec2());
    (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| UVec2::new(x, y)))
}

/// The weights of a triangle's corners that give a point.
pub fn weights([a, b, c]: [Vec2; 3], point: Vec2) -> Vec3A {
    let [u, v] = [(point - a).perp_dot(c - a), (b - a).perp_dot(point - a)].map(|it| it / (b - a).perp_dot(c - a));
    Vec3A::new(1.0 - u - v, u, v)
}

/// `None` if the triangle has no area.
pub fn normal([a, b, c]: [Vec3A; 3]) -> Option<Vec3A> {
    let (across, longest) = ((b - a).cross(c - a), (b - a).length_squared().max((c - a).length_squared()));
    across.try_normalize().filter(|_| across.length() > 1e-7 * longest)
}

/// `to_texels` scales the mesh so that a texel is 1 wide.
pub fn unwrap(geometry: &Geometry, triangles: &[[u32; 3]], to_texels: Mat3A) -> Unwrapped {
    let position = |vertex: u32| Vec3A::from(geometry.positions[vertex as usize]);
    let origin = position(triangles[0][0]);
    let points: Vec<_> = triangles.iter().map(|it| it.map(|vertex| to_texels * (position(vertex) - origin))).collect();
    let mut charts = Vec::new();
    for (members, axes) in grow(&points, &neighbours(geometry, triangles)) {
        let mut pending = vec![members];
        while let Some(members) = pending.pop() {
            let tried = axes.iter().map(|&axes| Chart::new(members.clone(), &points, axes));
            let best = tried.min_by(|a, b| a.extent.element_product().total_cmp(&b.extent.element_product()));
            match best {
                Some(chart) if chart.overlaps(&points) => {
                    pending.extend(members.chunks(members.len().div_ceil(2)).map(Vec::from))
                }
                chart => charts.extend(chart),
            }
        }
    }

    let (size, places) = pack(&charts.iter().map(|chart| chart.cells.as_uvec2() + 1).collect::<Vec<_>>());
    let mut ids = vec![NO_CHART; triangles.len()];
    (0..).zip(&charts).for_each(|(id, chart)| chart.triangles.iter().for_each(|&index| ids[index] = id));
    let (mut layout, mut known) = (Layout { size: size.into(), ..Layout::default() }, FxHashMap::default());
    for ((vertices, points), &id) in triangles.iter().zip(&points).zip(&ids) {
        for (&vertex, &point) in vertices.iter().zip(points) {
            layout.indices.push(*known.entry((vertex, id)).or_insert_with(|| {
                let at = charts.get(id as usize).map(|chart| chart.place(point) + places[id as usize].as_vec2());
                layout.corners.push(Corner { vertex, at: at.unwrap_or_default().into() });
                layout.corners.len() as u32 - 1
            }));
        }
    }
    Unwrapped { layout, charts: ids }
}

/// For each edge of each triangle, the triangle across it, unless the normals break there.
fn neighbours(geometry: &Geometry, triangles: &[[u32; 3]]) -> Vec<[Option<usize>; 3]> {
    let mut welded = FxHashMap::default();
    let mut weld = |vertex: u32| {
        let position = geometry.positions[vertex as usize].map(|it| (it + 0.0).to_bits());
        *welded
            .entry((
                position,
                geometry.normals.get(vertex as usize).map(|it| it.map(|part| (i32::from(part) + 32) >> 6)),
            ))
            .or_insert(vertex)
    };
    let edges: Vec<_> =
        triangles.iter().map(|it| it.map(&mut weld)).map(|[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    let owners: FxHashMap<_, _> = edges.iter().enumerate().flat_map(|(index, own)| own.map(|it| (it, index))).collect();
    edges.iter().map(|own| own.map(|(from, to)| owners.get(&(to, from)).copied())).collect()
}

/// Groups triangles, starting from the largest. Each group comes with axes along the edges of its first.
fn grow(points: &[[Vec3A; 3]], neighbours: &[[Option<usize>; 3]]) -> Vec<(Vec<usize>, [Mat3A; 3])> {
    // A triangle's normal is taken out once it has a group.
    let mut normals: Vec<_> = points.iter().map(|&it| normal(it)).collect();
    let mut seeds: Vec<usize> = (0..points.len()).collect();
    seeds.sort_by_cached_key(|&index| {
        let [a, b, c] = points[index];
        !(b - a).cross(c - a).length().to_bits()
    });
    let group = |seed: usize| {
        let (up, mut members, mut next) = (normals[seed].take()?, vec![seed], 0);
        while let Some(&member) = members.get(next) {
            let around = neighbours[member].into_iter().flatten();
            members.extend(around.filter(|&other| normals[other].take_if(|it| it.dot(up) > FLATNESS).is_some()));
            next += 1;
        }
        let [a, b, c] = points[seed];
        let axes = |along: Vec3A| Mat3A::from_cols(along, up.cross(along), up).transpose();
        Some((members, [b - a, c - b, a - c].map(|edge| axes(edge.normalize_or(up.any_orthonormal_vector())))))
    };
    seeds.into_iter().filter_map(group).collect()
}

/// Puts rectangles on shelves, from the highest. Gives the size of the whole, which is about square, and their places.
pub fn pack(sizes: &[UVec2]) -> (UVec2, Vec<UVec2>) {
    let area: f64 = sizes.iter().map(|it| it.as_dvec2().element_product()).sum();
    let width = sizes.iter().map(|it| it.x).fold((1.1 * area).sqrt() as u32, u32::max);
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| (!sizes[index].y, !sizes[index].x));
    let (mut places, mut next, mut whole) = (vec![UVec2::ZERO; sizes.len()], UVec2::ZERO, UVec2::ONE);
    for index in order {
        if next.x + sizes[index].x > width {
            next = UVec2::new(0, whole.y);
        }
        (places[index], whole) = (next, whole.max(next + sizes[index]));
        next.x += sizes[index].x;
    }
    (whole, places)
}
