//! A coarse depth buffer that is drawn on the CPU, and is conservative however narrow a gap between occluders is.
//!
//! Each tile holds a depth behind which nothing shows anywhere in it. As in masked occlusion culling (Hasselgren et al.
//! 2016), several triangles may cover a tile together. Here their coverage is exact and not sampled: they are
//! subtracted from the tile as polygons, from the nearest, until nothing is left of it.

use crate::{model::camera::Camera, scene::rooms::Volume};
use arrayvec::ArrayVec;
use glam::{DMat4, DVec2, DVec3, DVec4, UVec2, Vec3Swizzles, Vec4Swizzles};
use vizir_formats::{polygon, shader::CullMode};

/// The tiles along each side of the picture.
const TILES: u32 = 48;
/// The pixels by which triangles grow, to close the cracks of rounding. Devices snap vertices to the same step.
const OVERLAP: f64 = 1.0 / 256.0;
/// The pixels by which a tested box grows: for lines, and for occluders that are drawn at a coarser LOD.
const MARGIN: f64 = 3.0;
/// How far in clip depth a box must lie behind the occluders, which is more than a device's depth buffer rounds.
const DEPTH_MARGIN: f64 = 1e-6;
/// What is nearer to the camera's own plane than so many metres has no place on the screen.
const MIN_DEPTH: f64 = 1e-6;
/// Only so many triangles are drawn, the largest on screen, which bounds the time.
const MAX_TRIANGLES: usize = 1000;
/// A tile whose uncovered part falls into more pieces than this stays open.
const MAX_PIECES: usize = 48;

/// A convex polygon, in tiles.
type Polygon = ArrayVec<DVec2, 12>;

/// A line, whose dot product with x, y and 1 is above 0 on the inside.
type Edge = DVec3;

/// A triangle that faces the right way and may be in the picture.
struct Candidate {
    /// The corners in the space of [`on_screen`], anticlockwise.
    corners: [DVec3; 3],
    /// An upper bound on the area of its part in the picture, in tiles.
    area: f64,
}

/// A triangle that covers a part of a tile.
struct Fragment {
    tile: u32,
    /// Its greatest depth in that tile.
    depth: f64,
    /// An index into the triangles' edges.
    triangle: u32,
}

pub struct SoftwareHiZ {
    eye: DVec3,
    /// For positions from the eye, in OpenGL's convention.
    clip_from_offset: DMat4,
    /// A pixel's size, in tiles.
    pixel: DVec2,
    /// Row by row; infinite where a tile is open.
    depths: Vec<f64>,
    candidates: Vec<Candidate>,
    edges: Vec<[Edge; 3]>,
    fragments: Vec<Fragment>,
}

/// Returns the part of a convex polygon in clip space that lies beyond the near plane.
pub fn beyond_near_plane(corners: &[DVec4]) -> ArrayVec<DVec4, 6> {
    let mut beyond = ArrayVec::<_, 6>::new();
    polygon::split(corners, |clip| clip.z + clip.w, |corner| beyond.push(corner), drop);
    // A reflection's oblique near plane also has points beyond it that lie behind the camera.
    let mut kept = ArrayVec::new();
    polygon::split(&beyond, |clip| clip.w - MIN_DEPTH, |corner| kept.push(corner), drop);
    kept
}

/// Returns a clip position with x and y in tiles, and z as the clip depth.
fn on_screen(clip: DVec4) -> DVec3 {
    let point = clip.xyz() / clip.w;
    ((point.xy() + 1.0) * f64::from(TILES / 2)).extend(point.z)
}

/// Returns the column and row of each tile that a rectangle touches.
fn tiles_of(min: DVec2, max: DVec2) -> impl Iterator<Item = UVec2> {
    let [start, end] = [min, max + 1.0].map(|corner| corner.as_uvec2().min(UVec2::splat(TILES)));
    (start.y..end.y).flat_map(move |y| (start.x..end.x).map(move |x| UVec2::new(x, y)))
}

impl SoftwareHiZ {
    /// Returns an empty buffer for a picture of `size` pixels.
    pub fn new(eye: &Camera, size: [u32; 2]) -> Self {
        Self {
            eye: eye.position,
            clip_from_offset: eye.clip_from_world(eye.position),
            pixel: f64::from(TILES) / UVec2::from(size).as_dvec2(),
            depths: vec![f64::INFINITY; (TILES * TILES) as usize],
            candidates: Vec::new(),
            edges: Vec::new(),
            fragments: Vec::new(),
        }
    }

    /// Offers a triangle whose corners are given from the eye. [`SoftwareHiZ::resolve`] must follow the last.
    pub fn add(&mut self, corners: [DVec3; 3], cull: CullMode) {
        let clipped = beyond_near_plane(&corners.map(|corner| self.clip_from_offset * corner.extend(1.0)));
        for next in 2..clipped.len() {
            let [a, b, c] = [clipped[0], clipped[next - 1], clipped[next]].map(on_screen);
            let signed_area = (b - a).xy().perp_dot((c - a).xy()) / 2.0;
            let is_front = signed_area > 0.0;
            let extent = a.max(b).max(c).xy().min(DVec2::splat(TILES.into())) - a.min(b).min(c).xy().max(DVec2::ZERO);
            let area = signed_area.abs().min(extent.max(DVec2::ZERO).element_product());
            if signed_area.is_finite() && area > 0.0 && cull != if is_front { CullMode::Front } else { CullMode::Back }
            {
                self.candidates.push(Candidate { corners: if is_front { [a, b, c] } else { [c, b, a] }, area });
            }
        }
    }

    fn rasterize(&mut self, [a, b, c]: [DVec3; 3]) {
        let normal = (b - a).cross(c - a);
        let edges = [[a, b], [b, c], [c, a]].map(|[from, to]| {
            let inwards = (to - from).xy().perp();
            inwards.extend(OVERLAP * (inwards * self.pixel).length() - inwards.dot(from.xy()))
        });
        // The greatest value that a linear function takes in a tile, less that at the tile's first corner.
        let rise = |gradient: DVec2| gradient.max(DVec2::ZERO).element_sum();
        let slopes = -normal.xy() / normal.z;
        let min = a.min(b).min(c);
        let max = a.max(b).max(c);
        let known = self.fragments.len();
        for at in tiles_of(min.xy(), max.xy()) {
            let tile = at.y * TILES + at.x;
            let corner = at.as_dvec2();
            let depth = (a.z + slopes.dot(corner - a.xy()) + rise(slopes)).clamp(min.z, max.z);
            if depth >= self.depths[tile as usize] {
                continue;
            }
            let height = |edge: &Edge| edge.dot(corner.extend(1.0));
            if edges.iter().all(|edge| height(edge) >= rise(-edge.xy())) {
                self.depths[tile as usize] = depth;
            } else if edges.iter().all(|edge| height(edge) + rise(edge.xy()) > 0.0) {
                self.fragments.push(Fragment { tile, depth, triangle: self.edges.len() as u32 });
            }
        }
        if self.fragments.len() > known {
            self.edges.push(edges);
        }
    }

    /// Draws the triangles that were offered.
    pub fn resolve(&mut self) {
        let mut candidates = std::mem::take(&mut self.candidates);
        if candidates.len() > MAX_TRIANGLES {
            candidates.select_nth_unstable_by(MAX_TRIANGLES, |a, b| b.area.total_cmp(&a.area));
            candidates.truncate(MAX_TRIANGLES);
        }
        candidates.into_iter().for_each(|candidate| self.rasterize(candidate.corners));
        self.merge_fragments();
    }

    /// Closes the tiles that several triangles cover together.
    fn merge_fragments(&mut self) {
        self.fragments.retain(|fragment| fragment.depth < self.depths[fragment.tile as usize]);
        self.fragments.sort_unstable_by(|a, b| a.tile.cmp(&b.tile).then(a.depth.total_cmp(&b.depth)));
        let mut open = Vec::<Polygon>::new();
        let mut left = Vec::new();
        for fragments in self.fragments.chunk_by(|a, b| a.tile == b.tile).filter(|fragments| fragments.len() > 1) {
            let tile = fragments[0].tile;
            let corner = UVec2::new(tile % TILES, tile / TILES).as_dvec2();
            open.clear();
            open.push(
                [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y].into_iter().map(|offset| corner + offset).collect(),
            );
            for fragment in fragments {
                open.drain(..).for_each(|piece| subtract(piece, &self.edges[fragment.triangle as usize], &mut left));
                std::mem::swap(&mut open, &mut left);
                if open.is_empty() {
                    self.depths[tile as usize] = fragment.depth;
                }
                if open.is_empty() || open.len() > MAX_PIECES {
                    break;
                }
            }
        }
    }

    /// Returns, row by row, the depth of each tile as `cull/hi_z_test.wgsl` compares it. `depth_sign` is the frame's.
    pub fn tile_nearness(&self, depth_sign: f32) -> impl Iterator<Item = f32> {
        let nearness = move |depth: &f64| (-f64::from(depth_sign) - depth - DEPTH_MARGIN) / 2.0;
        self.depths.iter().map(nearness).map(|nearness| (nearness as f32).max(f32::MIN))
    }

    /// True only if the occluders hide all of a box.
    pub fn hides(&self, volume: &Volume) -> bool {
        let centre = self.clip_from_offset * (volume.translation - self.eye).extend(1.0);
        let [x, y, z] = [0, 1, 2].map(|axis| self.clip_from_offset * volume.matrix3.col(axis).extend(0.0));
        let mut min = DVec3::MAX;
        let mut max = DVec3::MIN;
        let diagonals = [x + y + z, x + y - z, x - y + z, x - y - z];
        for corner in diagonals.into_iter().flat_map(|diagonal| [centre + diagonal, centre - diagonal]) {
            let is_beyond_near_plane = corner.w > 0.0 && corner.z + corner.w > 0.0;
            if !is_beyond_near_plane {
                return false;
            }
            let point = on_screen(corner);
            min = min.min(point);
            max = max.max(point);
        }
        let margin = MARGIN * self.pixel;
        tiles_of(min.xy() - margin, max.xy() + margin)
            .all(|at| self.depths[(at.y * TILES + at.x) as usize] + DEPTH_MARGIN < min.z)
    }
}

/// Adds what is left of a polygon outside a triangle to `left`, in convex pieces.
fn subtract(mut polygon: Polygon, triangle: &[Edge; 3], left: &mut Vec<Polygon>) {
    let is_apart = triangle.iter().any(|edge| polygon.iter().all(|point| edge.dot(point.extend(1.0)) <= 0.0));
    if is_apart {
        return left.push(polygon);
    }
    for edge in triangle {
        let Some([inside, outside]) = split(&polygon, edge) else { return left.push(polygon) };
        left.extend((outside.len() > 2).then_some(outside));
        polygon = inside;
    }
}

/// Returns the parts of a polygon inside a line and outside it, or `None` if one has too many corners.
fn split(whole: &Polygon, edge: &Edge) -> Option<[Polygon; 2]> {
    let [mut inside, mut outside] = [Polygon::new(), Polygon::new()];
    let [mut inside_fits, mut outside_fits] = [true; 2];
    polygon::split(
        whole,
        |point| edge.dot(point.extend(1.0)),
        |point| inside_fits &= inside.try_push(point).is_ok(),
        |point| outside_fits &= outside.try_push(point).is_ok(),
    );
    (inside_fits && outside_fits).then_some([inside, outside])
}
