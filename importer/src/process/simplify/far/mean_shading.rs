//! The mean normal and vertex colour of a mesh's front faces, from directions all round it. They decide the colour of a
//! part that is a pixel or two across.

use crate::process::simplify::{
    silhouette,
    triangle::{Attributes, Shading},
    triangle_mesh::TriangleMesh,
};
use glam::{Vec3A, Vec4};
use std::sync::LazyLock;

/// The directions to the eye.
static EYES: LazyLock<Vec<Vec3A>> = LazyLock::new(|| silhouette::views(32).map(silhouette::eye).collect());

const ROUNDS: usize = 6;

/// A normal is turned by so many times the mean of what its views lack, since that mean blurs it.
const GAIN: f32 = 1.5;

/// How far the mean of the unit normals may move in any view, and how far the fit aims to let it.
const MAX_NORMAL_CHANGE: f32 = 0.2;
const AIMED_NORMAL_CHANGE: f32 = 0.08;

/// Smooth normals lean away from a coarse mesh's faces, so it is darker when lit from the eye, however they are turned.
/// It must keep this share of its brightness. Flat shading would keep all, at three vertices for each triangle.
const MIN_HEADLIGHT: f32 = 0.85;

/// How far the mean colour may move in any channel.
const MAX_COLOR_CHANGE: f32 = 0.05;

/// The weights of three points that integrate a quadratic over a triangle exactly.
const SAMPLES: [Vec3A; 3] = {
    let [near, far] = [2.0 / 3.0, 1.0 / 6.0];
    [Vec3A::new(near, far, far), Vec3A::new(far, near, far), Vec3A::new(far, far, near)]
};

/// One for each view.
pub struct MeanShading(Vec<Shading>);

impl MeanShading {
    pub fn of(mesh: &TriangleMesh) -> Self {
        let of_face = |&face: &[u32; 3]| {
            let triangle = mesh.triangle(face);
            let [a, b, c] = triangle.positions;
            let normals = SAMPLES.iter().map(|&weights| triangle.shading_at(weights).normal.normalize_or_zero());
            let centre = triangle.shading_at(Vec3A::splat(1.0 / 3.0));
            ((b - a).cross(c - a), Shading { normal: normals.sum::<Vec3A>() / 3.0, ..centre })
        };
        let faces: Vec<_> = mesh.faces().iter().map(of_face).collect();
        let mean_from = |eye: Vec3A| {
            let mut total = 0.0;
            let mut sum = Shading { normal: Vec3A::ZERO, color: Vec4::ZERO };
            for (area, shading) in &faces {
                let weight = area.dot(eye).max(0.0);
                total += weight;
                sum.normal += shading.normal * weight;
                sum.color += shading.color * weight;
            }
            Shading { normal: sum.normal / total, color: sum.color / total }
        };
        Self(EYES.iter().copied().map(mean_from).collect())
    }

    /// Turns a LOD's normals until its mean shading is this one. Returns whether it is near enough.
    pub fn fit(&self, lod: &mut TriangleMesh) -> bool {
        let mut current = Self::of(lod);
        for _ in 0..ROUNDS {
            if self.is_kept_by(&current, AIMED_NORMAL_CHANGE) {
                break;
            }
            // Each normal takes the mean of what is lacking in the views that show it.
            let mut sums = vec![Vec4::ZERO; lod.positions.len()];
            for &face in lod.faces() {
                let [a, b, c] = lod.corners(face);
                let area = (b - a).cross(c - a);
                let views = self.0.iter().zip(&current.0).zip(&*EYES);
                let lack = views
                    .map(|((wanted, own), &eye)| (wanted.normal - own.normal).extend(1.0) * area.dot(eye).max(0.0));
                let sum: Vec4 = lack.sum();
                face.iter().for_each(|&vertex| sums[vertex as usize] += sum);
            }
            for (Attributes { normal, .. }, sum) in lod.attributes.iter_mut().zip(sums) {
                *normal = (*normal + GAIN * Vec3A::from_vec4(sum / sum.w)).normalize_or(*normal);
            }
            current = Self::of(lod);
        }
        self.is_kept_by(&current, MAX_NORMAL_CHANGE) && current.headlight() >= MIN_HEADLIGHT * self.headlight()
    }

    /// Returns the sum of how bright each view is, lit from its eye.
    fn headlight(&self) -> f32 {
        self.0.iter().zip(&*EYES).map(|(mean, &eye)| mean.normal.dot(eye)).sum()
    }

    fn is_kept_by(&self, other: &Self, normal_change: f32) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| {
            own.normal.distance(other.normal) <= normal_change && own.color.abs_diff_eq(other.color, MAX_COLOR_CHANGE)
        })
    }
}
