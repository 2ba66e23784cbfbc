//! The area of a mesh's silhouette, from directions all round it. Only front faces count.

use super::{half_edges::next, query_mesh::QueryMesh};
use glam::{Mat3A, Quat, Vec2, Vec3, Vec3A};

/// One for each bit of a `u64`.
const VIEWS: usize = 64;

/// A silhouette is measured exactly along so many scan lines.
const ROWS: f32 = 48.0;

/// Spreads the views evenly as a Fibonacci lattice.
const GOLDEN_ANGLE: f32 = 2.399_963;

/// The rows are on this slant, in radians, so that they do not fall into step with a model's edges.
const SLANT: f32 = 0.4;

/// An area for each view.
pub struct Silhouettes([f32; VIEWS]);

impl Silhouettes {
    pub fn of(surface: &QueryMesh) -> Self {
        let views: [Mat3A; VIEWS] = std::array::from_fn(view);
        let eyes = views.map(|view| view.row(2));
        let fronts = |&normal: &Vec3A| eyes.iter().rfold(0, |bits, eye| bits << 1 | u64::from(eye.dot(normal) > 0.0));
        let fronts: Vec<u64> = surface.normals.iter().map(fronts).collect();

        // A view's contour is the edges of its front faces that no other front face continues.
        let mesh = &surface.mesh;
        let offset = |edge: u32| mesh.position(mesh.indices[edge as usize]) - mesh.position(0);
        let mut contours = vec![Vec::new(); VIEWS];
        for edge in 0..mesh.indices.len() as u32 {
            let beyond = surface.edges.twin(edge).map_or(0, |twin| fronts[twin as usize / 3]);
            let mut bits = fronts[edge as usize / 3] & !beyond;
            while bits != 0 {
                let index = bits.trailing_zeros() as usize;
                let project = |edge: u32| (views[index] * offset(edge)).truncate();
                contours[index].push([project(edge), project(next(edge))]);
                bits &= bits - 1;
            }
        }
        let mut rows = vec![Vec::new(); ROWS as usize];
        Self(std::array::from_fn(|index| area(&contours[index], &mut rows)))
    }

    /// Returns whether in each view another's area is within a share of this one's.
    pub fn are_kept_by(&self, other: &Self, share: f32) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| (other - own).abs() <= share * own)
    }
}

/// Returns the rotation after which a view's eye is along +Z.
fn view(index: usize) -> Mat3A {
    let height = 1.0 - (2 * index + 1) as f32 / VIEWS as f32;
    let eye = (Vec2::from_angle(GOLDEN_ANGLE * index as f32) * (1.0 - height * height).sqrt()).extend(height);
    Mat3A::from_quat(Quat::from_rotation_z(SLANT) * Quat::from_rotation_arc(eye, Vec3::Z))
}

/// Where a contour crosses a row.
#[derive(Clone, Copy)]
struct Crossing {
    x: f32,
    /// How the winding number changes there.
    winding: i32,
}

/// Returns the area of positive winding number within a contour. `rows` are empty buffers.
fn area(contour: &[[Vec2; 2]], rows: &mut [Vec<Crossing>]) -> f32 {
    let heights = contour.iter().map(|[from, _]| from.y);
    let low = heights.clone().fold(f32::INFINITY, f32::min);
    let spacing = (heights.fold(low, f32::max) - low) / ROWS;
    if !spacing.is_normal() {
        return 0.0;
    }
    for [from, to] in contour {
        let [start, end] = [(from.y - low) / spacing, (to.y - low) / spacing];
        let slope = (to.x - from.x) / (end - start);
        let winding = if end < start { 1 } else { -1 };
        // Each row is in the middle of its strip.
        let crossed = rows.iter_mut().enumerate().take((start.max(end) + 0.5) as usize);
        for (index, row) in crossed.skip((start.min(end) + 0.5) as usize) {
            row.push(Crossing { x: from.x + (index as f32 + 0.5 - start) * slope, winding });
        }
    }
    let mut length = 0.0;
    for row in rows {
        row.sort_unstable_by(|a, b| a.x.total_cmp(&b.x));
        let mut winding = 0;
        for pair in row.windows(2) {
            winding += pair[0].winding;
            length += if winding > 0 { pair[1].x - pair[0].x } else { 0.0 };
        }
        row.clear();
    }
    length * spacing
}
