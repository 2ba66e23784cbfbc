//! The area of a mesh's silhouette, from directions all round it. Only front faces count.

use super::{half_edges::next, query_mesh::QueryMesh};
use glam::{Mat3A, Quat, Vec2, Vec3, Vec3A};

/// A silhouette is measured exactly along so many scan lines.
const ROWS: f32 = 48.0;

/// Spreads the views evenly as a Fibonacci lattice.
const GOLDEN_ANGLE: f32 = 2.399_963;

/// The rows are on this slant, in radians, so that they do not fall into step with a model's edges.
const SLANT: f32 = 0.4;

/// An area for each view.
pub struct Silhouettes(pub Vec<f32>);

impl Silhouettes {
    /// A view is a linear transform, after which the eye is along +Z.
    pub fn of(surface: &QueryMesh, views: &[Mat3A]) -> Self {
        Self::with_hidden(surface, views, |_, _, _| {})
    }

    /// Also calls `on_hidden` for each piece of a contour that lies within the silhouette: with the view's index, the
    /// half-edge, and the piece's share of that.
    pub fn with_hidden(surface: &QueryMesh, views: &[Mat3A], mut on_hidden: impl FnMut(usize, u32, f32)) -> Self {
        let mut rows = vec![Vec::new(); ROWS as usize];
        let contours = views.chunks(u64::BITS as usize).flat_map(|views| contours(surface, views)).enumerate();
        let areas =
            contours.map(|(view, contour)| area(&contour, &mut rows, |edge, share| on_hidden(view, edge, share)));
        Self(areas.collect())
    }

    /// Returns the greatest share by which another's area differs from this one's in a view. It is infinite if that is
    /// no number.
    pub fn greatest_change(&self, other: &Self) -> f32 {
        let changes = self.0.iter().zip(&other.0).map(|(own, other)| (other / own - 1.0).abs());
        changes.map(|change| if change.is_nan() { f32::INFINITY } else { change }).fold(0.0, f32::max)
    }
}

/// Returns so many views from all round, from +Z down to -Z.
pub fn views(count: usize) -> impl Iterator<Item = Mat3A> {
    (0..count).map(move |index| {
        let height = 1.0 - (2 * index + 1) as f32 / count as f32;
        let eye = (Vec2::from_angle(GOLDEN_ANGLE * index as f32) * (1.0 - height * height).sqrt()).extend(height);
        view_from(eye.into())
    })
}

/// Returns the view from a unit direction.
pub fn view_from(eye: Vec3A) -> Mat3A {
    Mat3A::from_quat(Quat::from_rotation_z(SLANT) * Quat::from_rotation_arc(eye.into(), Vec3::Z))
}

/// Returns the direction to a view's eye. Its dot product with a face's vector area is the face's area in the view.
pub fn eye(view: Mat3A) -> Vec3A {
    view.row(0).cross(view.row(1))
}

/// A half-edge, as a view shows it.
#[derive(Clone, Copy)]
struct ContourEdge {
    edge: u32,
    from: Vec2,
    to: Vec2,
}

/// Returns each view's contour: the edges of its front faces that no other front face continues. There are at most as
/// many views as a `u64` has bits.
fn contours(surface: &QueryMesh, views: &[Mat3A]) -> Vec<Vec<ContourEdge>> {
    let eyes: Vec<Vec3A> = views.iter().copied().map(eye).collect();
    let fronts = |&normal: &Vec3A| eyes.iter().rfold(0, |bits, eye| bits << 1 | u64::from(eye.dot(normal) > 0.0));
    let fronts: Vec<u64> = surface.normals.iter().map(fronts).collect();
    let mesh = &surface.mesh;
    let offset = |edge: u32| mesh.position(mesh.indices[edge as usize]) - mesh.position(0);
    let mut contours = Vec::from_iter(views.iter().map(|_| Vec::with_capacity(32)));
    for edge in 0..mesh.indices.len() as u32 {
        let beyond = surface.edges.twin(edge).map_or(0, |twin| fronts[twin as usize / 3]);
        let mut bits = fronts[edge as usize / 3] & !beyond;
        while bits != 0 {
            let index = bits.trailing_zeros() as usize;
            let project = |edge: u32| (views[index] * offset(edge)).truncate();
            contours[index].push(ContourEdge { edge, from: project(edge), to: project(next(edge)) });
            bits &= bits - 1;
        }
    }
    contours
}

/// Where a contour crosses a row.
#[derive(Clone, Copy)]
struct Crossing {
    x: f32,
    /// How the winding number changes there.
    winding: i32,
    /// The place in the contour of the edge that crosses.
    index: u32,
}

/// Returns the area of positive winding number within a contour. `rows` are empty buffers.
fn area(contour: &[ContourEdge], rows: &mut [Vec<Crossing>], mut on_hidden: impl FnMut(u32, f32)) -> f32 {
    let heights = contour.iter().map(|edge| edge.from.y);
    let low = heights.clone().fold(f32::INFINITY, f32::min);
    let spacing = (heights.fold(low, f32::max) - low) / ROWS;
    if !spacing.is_normal() {
        return 0.0;
    }
    for (ContourEdge { from, to, .. }, index) in contour.iter().zip(0..) {
        let [start, end] = [(from.y - low) / spacing, (to.y - low) / spacing];
        let slope = (to.x - from.x) / (end - start);
        let winding = if end < start { 1 } else { -1 };
        // Each row is in the middle of its strip.
        let [first, beyond] = [start.min(end), start.max(end)].map(|height| (height + 0.5).min(ROWS) as u8);
        for (row, number) in rows[first.into()..beyond.into()].iter_mut().zip(first..) {
            row.push(Crossing { x: from.x + (f32::from(number) + 0.5 - start) * slope, winding, index });
        }
    }
    let mut length = 0.0;
    for row in rows {
        // Most rows enter the silhouette once and leave it once.
        if let [first, second] = row[..] {
            length += (first.winding as f32 * (second.x - first.x)).max(0.0);
            row.clear();
            continue;
        }
        row.sort_unstable_by(|a, b| a.x.total_cmp(&b.x));
        let mut winding = 0;
        for pair in row.windows(2) {
            let was_inside = winding > 0;
            winding += pair[0].winding;
            length += if winding > 0 { pair[1].x - pair[0].x } else { 0.0 };
            if was_inside && winding > 0 {
                let ContourEdge { edge, from, to } = contour[pair[0].index as usize];
                on_hidden(edge, (spacing / (to.y - from.y).abs()).min(1.0));
            }
        }
        row.clear();
    }
    length * spacing
}
