//! Moves a coarse mesh's vertices until its silhouette has the area of a solid's from every direction.
//!
//! The silhouette of a convex mesh is the sum of its front faces' projections, which is cheap and has a gradient. The
//! fit descends on that sum, and between rounds measures how much of it is hidden.

use super::mating_faces::{MatingFaces, Pins};
use crate::process::simplify::{
    error_metric::ErrorMetric,
    half_edges::next,
    query_mesh::QueryMesh,
    silhouette::{self, Silhouettes},
    triangle_mesh::TriangleMesh,
};
use glam::{Mat3A, Vec3A, Vec4};

/// The views are from a hemisphere, since a solid has the same silhouette from behind.
const VIEWS: usize = 192;

/// The share by which an area may change in those views, and the share at which the fit aims.
const MAX_AREA_CHANGE: f32 = 0.035;
const AIMED_AREA_CHANGE: f32 = 0.025;

const ROUNDS: usize = 4;
const STEPS_PER_ROUND: usize = 32;

/// A round ends at the first loss, and the fit is given up if a round ends above the second. In those, one view would
/// miss its aim by 0.4% and by 14%.
const SUFFICIENT_LOSS: f32 = 1e-5;
const HOPELESS_LOSS: f32 = 1e-2;

/// The longest step, as the root mean square of the vertices' moves in standard deviations of the solid's surface.
const MAX_STEP: f32 = 0.035;

/// The share of a step that is repeated in the next.
const MOMENTUM: f32 = 0.6;

/// The part of the front faces' projections that others hide, in four views, as a linear function of the vertices.
#[derive(Clone, Default)]
struct HiddenArea {
    offset: Vec4,
    /// For each vertex, by x, y and z. It is empty if nothing is hidden.
    gradients: Vec<[Vec4; 3]>,
}

impl HiddenArea {
    fn at(&self, points: &[Vec3A]) -> Vec4 {
        self.offset
            + points.iter().zip(&self.gradients).map(|(&point, gradient)| project(point, gradient)).sum::<Vec4>()
    }
}

pub struct CoverageFit {
    /// The covariance of the solid's surface. Views and steps are even in the space in which that is the identity, so a
    /// plate gets most of its views near its edge, where its silhouette changes quickest.
    covariance: Mat3A,
    views: Vec<Mat3A>,
    /// The x, y and z of four views' [eyes](silhouette::eye).
    eyes: Vec<[Vec4; 3]>,
    silhouettes: Silhouettes,
    hidden: Vec<HiddenArea>,
    mating_faces: MatingFaces,
}

impl CoverageFit {
    pub fn new(solid: &QueryMesh, metric: ErrorMetric) -> Self {
        let covariance = covariance(&solid.mesh);
        let whitening = whitening(covariance);
        let mating_faces = MatingFaces::find(solid, metric);
        // The area has a cusp where many faces are edge-on at once, as along a pipe.
        let axes = principal_axes(covariance).into_iter().chain(Vec3A::AXES).chain(mating_faces.normals());
        let along_axes = axes.map(|axis| silhouette::view_from((whitening * axis).normalize_or(Vec3A::Z)));
        let mut views: Vec<Mat3A> = along_axes.collect();
        let count = VIEWS - views.len();
        views.extend(silhouette::views(2 * count).take(count));
        views.iter_mut().for_each(|view| *view *= whitening);
        let by_axis = |views: &[Mat3A; 4]| [0, 1, 2].map(|axis| views.map(|view| silhouette::eye(view)[axis]).into());
        let eyes: Vec<_> = views.as_chunks().0.iter().map(by_axis).collect();
        let silhouettes = Silhouettes::of(solid, &views);
        let corners = solid.mesh.faces().iter().map(|&face| solid.mesh.corners(face));
        let areas: Vec<_> = corners.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect();
        let constant = |offset| HiddenArea { offset, gradients: Vec::new() };
        let hidden = hidden_areas(&areas, &eyes, &silhouettes).map(constant).collect();
        Self { covariance, views, eyes, silhouettes, hidden, mating_faces }
    }

    /// Fits a mesh that is within `distance` of the solid. Returns `None` if it cannot be fitted.
    pub fn fit(&self, mesh: TriangleMesh, distance: f32) -> Option<QueryMesh> {
        let position_ids = mesh.position_ids();
        let faces: Vec<_> = mesh.faces().iter().map(|face| face.map(|it| position_ids[it as usize] as usize)).collect();
        let mut points: Vec<Vec3A> = mesh.positions.iter().map(|&position| position.into()).collect();
        let pins = self.mating_faces.pin(&faces, &mesh.locks, &mut points, distance)?;
        let mut lod = QueryMesh::new(mesh);
        // At first, as much is taken to be hidden as of the solid.
        let mut hidden = self.hidden.clone();
        for _ in 0..ROUNDS {
            if self.descend(&faces, &hidden, &pins, &mut points) > HOPELESS_LOSS {
                break;
            }
            lod.place(position_ids.iter().map(|&id| points[id as usize]));
            let silhouettes;
            (silhouettes, hidden) = self.measure(&lod, &faces, &points);
            let change = self.silhouettes.greatest_change(&silhouettes);
            if change <= MAX_AREA_CHANGE && pins.keep_areas(&points) {
                return Some(lod);
            }
        }
        None
    }

    /// Returns a LOD's silhouettes, and how its hidden area changes with its `points`.
    fn measure(&self, lod: &QueryMesh, faces: &[[usize; 3]], points: &[Vec3A]) -> (Silhouettes, Vec<HiddenArea>) {
        let mut hidden = vec![HiddenArea::default(); self.eyes.len()];
        let silhouettes = Silhouettes::with_hidden(lod, &self.views, |view, edge, share| {
            let [from, to] = [edge, next(edge)].map(|edge| faces.as_flattened()[edge as usize]);
            let gradient = (points[to] - points[from]).cross(silhouette::eye(self.views[view])) * share / 2.0;
            let gradients = &mut hidden[view / 4].gradients;
            gradients.resize(points.len(), [Vec4::ZERO; 3]);
            for vertex in [from, to] {
                (0..3).for_each(|axis| gradients[vertex][axis][view % 4] += gradient[axis]);
            }
        });
        let areas = vector_areas(faces, points);
        for (hidden, now) in hidden.iter_mut().zip(hidden_areas(&areas, &self.eyes, &silhouettes)) {
            hidden.offset = now - hidden.at(points);
        }
        (silhouettes, hidden)
    }

    /// Gradient descent with momentum. Returns the last loss.
    fn descend(&self, faces: &[[usize; 3]], hidden: &[HiddenArea], pins: &Pins, points: &mut [Vec3A]) -> f32 {
        let mut loss = 0.0;
        let mut velocities = vec![Vec3A::ZERO; points.len()];
        for _ in 0..STEPS_PER_ROUND {
            let mut gradients = vec![Vec3A::ZERO; points.len()];
            loss = self.add_loss(faces, hidden, points, &mut gradients) + pins.add_loss(points, &mut gradients);
            let mut length_squared = 0.0;
            for (vertex, gradient) in gradients.iter_mut().enumerate() {
                let direction = pins.free_part(vertex, self.covariance * pins.free_part(vertex, *gradient));
                length_squared += direction.dot(*gradient);
                *gradient = direction;
            }
            if loss < SUFFICIENT_LOSS || !length_squared.is_normal() {
                break;
            }
            // Polyak's step, which would bring the loss to zero if it were linear.
            let longest = MAX_STEP * (faces.len() as f32 / 2.0 / length_squared).sqrt();
            let step = (loss / length_squared).min(longest);
            for ((point, velocity), direction) in points.iter_mut().zip(&mut velocities).zip(gradients) {
                *velocity = MOMENTUM * *velocity - step * direction;
                *point += *velocity;
            }
        }
        loss
    }

    /// Returns half the sum of the squares by which the areas miss their aim, and adds its gradient.
    fn add_loss(&self, faces: &[[usize; 3]], hidden: &[HiddenArea], points: &[Vec3A], gradients: &mut [Vec3A]) -> f32 {
        let areas = vector_areas(faces, points);
        let aim = Vec4::splat(AIMED_AREA_CHANGE);
        let mut loss = 0.0;
        let mut by_area = vec![[Vec4::ZERO; 3]; faces.len()];
        for ((eyes, hidden), &wanted) in self.eyes.iter().zip(hidden).zip(self.silhouettes.0.as_chunks::<4>().0) {
            let scale = Vec4::from(wanted).recip();
            let change = scale * (projected_area(&areas, eyes) - hidden.at(points)) - 1.0;
            let excess = change - change.min(aim).max(-aim);
            if excess == Vec4::ZERO {
                continue;
            }
            loss += excess.length_squared() / 2.0;
            for (&area, sums) in areas.iter().zip(&mut by_area) {
                let weight = Vec4::select(project(area, eyes).cmpgt(Vec4::ZERO), excess * scale, Vec4::ZERO);
                (0..3).for_each(|axis| sums[axis] += weight * eyes[axis]);
            }
            for (gradient, &[x, y, z]) in gradients.iter_mut().zip(&hidden.gradients) {
                *gradient -= Vec3A::new(x.dot(excess * scale), y.dot(excess * scale), z.dot(excess * scale));
            }
        }
        for (&face, sums) in faces.iter().zip(by_area) {
            add_area_gradient(face, points, sums.map(Vec4::element_sum).into(), gradients);
        }
        loss
    }
}

/// Returns a face's normal times its area.
pub fn vector_area(face: [usize; 3], points: &[Vec3A]) -> Vec3A {
    let [a, b, c] = face.map(|vertex| points[vertex]);
    (b - a).cross(c - a) / 2.0
}

/// Adds the gradient of a face's vector area along `direction`.
pub fn add_area_gradient(face: [usize; 3], points: &[Vec3A], direction: Vec3A, gradients: &mut [Vec3A]) {
    let [a, b, c] = face;
    for [vertex, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
        gradients[vertex] += direction.cross(points[to] - points[from]) / 2.0;
    }
}

fn vector_areas(faces: &[[usize; 3]], points: &[Vec3A]) -> Vec<Vec3A> {
    faces.iter().map(|&face| vector_area(face, points)).collect()
}

#[inline]
fn project(area: Vec3A, eyes: &[Vec4; 3]) -> Vec4 {
    eyes[0] * area.x + eyes[1] * area.y + eyes[2] * area.z
}

/// Returns the sum of the front faces' projections, in four views.
fn projected_area(areas: &[Vec3A], eyes: &[Vec4; 3]) -> Vec4 {
    areas.iter().map(|&area| project(area, eyes).max(Vec4::ZERO)).sum()
}

/// Returns by how much the front faces' projections exceed the silhouettes.
fn hidden_areas(areas: &[Vec3A], eyes: &[[Vec4; 3]], silhouettes: &Silhouettes) -> impl Iterator<Item = Vec4> {
    eyes.iter()
        .zip(silhouettes.0.as_chunks::<4>().0)
        .map(|(eyes, &shown)| projected_area(areas, eyes) - Vec4::from(shown))
}

fn covariance(mesh: &TriangleMesh) -> Mat3A {
    let outer = |vector: Vec3A| Mat3A::from_cols(vector * vector.x, vector * vector.y, vector * vector.z);
    let mut total = 0.0;
    let mut sum = Vec3A::ZERO;
    let mut squares = Mat3A::ZERO;
    for &face in mesh.faces() {
        let [a, b, c] = mesh.corners(face).map(|corner| corner - mesh.position(0));
        let weight = (b - a).cross(c - a).length();
        // The edges' midpoints integrate a quadratic over a triangle exactly.
        for point in [a.midpoint(b), b.midpoint(c), c.midpoint(a)] {
            total += weight;
            sum += point * weight;
            squares += outer(point) * weight;
        }
    }
    squares / total - outer(sum / total)
}

/// Returns the eigenvectors of a covariance, by power iteration.
fn principal_axes(covariance: Mat3A) -> [Vec3A; 3] {
    let dominant = |mut power: Mat3A| {
        let mut longest = Vec3A::ZERO;
        for _ in 0..12 {
            longest = power.col(power.diagonal().max_position());
            power /= longest.length();
            power *= power;
        }
        longest.normalize_or_zero()
    };
    let [longest, shortest] = [covariance, (covariance / covariance.diagonal().max_element()).inverse()].map(dominant);
    [longest, longest.cross(shortest), shortest]
}

/// Returns a transform after which a covariance is the identity, by Gram-Schmidt in its inner product.
fn whitening(covariance: Mat3A) -> Mat3A {
    let mut rows = Vec3A::AXES;
    for row in 0..3 {
        for earlier in 0..row {
            rows[row] -= rows[earlier] * rows[earlier].dot(covariance * rows[row]);
        }
        rows[row] /= rows[row].dot(covariance * rows[row]).sqrt();
    }
    let [x, y, z] = rows;
    Mat3A::from_cols(x, y, z).transpose()
}
