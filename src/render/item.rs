//! Something to draw, as a node offers it to the renderer.

use super::{
    assets::parts::{PartId, Parts},
    frame::Instance,
};
use crate::{
    model::bounds::Aabb,
    scene::{graph::NodeId, rooms::Volume},
};
use glam::{DAffine3, DVec3, Mat3A, Vec3A};
use half::bf16;
use slotmap::Key;

/// Items of one part are drawn as instances. A frame reads thousands, so each fills just two cache lines.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Item {
    /// In world space.
    pub bounds: Aabb,
    pub part: PartId,
    /// The most of the part's indices that are drawn. 0 hides it.
    pub limit: u32,
    /// Where its own numbers start in this frame's rows. At 0 there is an identity skin matrix.
    pub rows: u32,
    /// Grows in the order of the scene.
    pub node: u32,
    /// World from mesh.
    position: DVec3,
    basis: [[f32; 3]; 3],
    /// The most by which the transform lengthens anything, rounded up; negative if it mirrors.
    stretch: bf16,
    /// The coarsest level of detail that its neighbours leave room for. 0 is the full detail.
    pub max_level: u8,
}

const _: () = assert!(size_of::<Item>() == 128);

impl Item {
    /// A visible item at the origin that is never culled.
    pub fn new(node: NodeId, part: PartId) -> Self {
        let (node, basis) = (node.data().as_ffi() as u32, Mat3A::IDENTITY.to_cols_array_2d());
        let (bounds, position) = (Aabb::EVERYWHERE, DVec3::ZERO);
        Self { bounds, part, limit: u32::MAX, rows: 0, node, position, basis, stretch: bf16::ONE, max_level: 0 }
    }

    pub fn show(&mut self, shown: bool) {
        self.limit = if shown { u32::MAX } else { 0 };
    }

    /// Sets world from mesh. The bounds stay as they are.
    #[inline]
    pub fn place(&mut self, world: &DAffine3) {
        let columns = Mat3A::from(world.matrix3.as_mat3());
        let rows = columns.transpose();
        // Gershgorin's bound on the greatest singular value, which is exact unless there is shear.
        let stretch = ((rows * columns).abs() * Vec3A::ONE).max_element().sqrt();
        (self.position, self.basis) = (world.translation, rows.to_cols_array_2d());
        let stretch = bf16::from_f32(stretch * (1.0 + bf16::EPSILON.to_f32() / 2.0));
        self.stretch = if columns.determinant() < 0.0 { -stretch } else { stretch };
    }

    /// World from mesh, with `origin` taken from the result.
    pub fn world(&self, origin: DVec3) -> DAffine3 {
        DAffine3::from_mat3_translation(
            Mat3A::from_cols_array_2d(&self.basis).transpose().as_dmat3(),
            self.position - origin,
        )
    }

    /// Its oriented bounding box: that of its mesh, where its bounds come from that. A turned mesh's bounds are far larger.
    pub fn volume(&self, parts: &Parts) -> Volume {
        let world = self.world(DVec3::ZERO);
        let is_source = |own: &Aabb| {
            let Aabb { min, max } = own.transformed(&world);
            min.abs_diff_eq(self.bounds.min, 1e-3) && max.abs_diff_eq(self.bounds.max, 1e-3)
        };
        parts.form(self.part).bounds.filter(is_source).map_or_else(|| self.bounds.volume(), |own| world * own.volume())
    }

    /// The most by which its transform lengthens anything.
    pub fn stretch(&self) -> f32 {
        self.stretch.to_f32().abs()
    }

    pub fn is_mirrored(&self) -> bool {
        self.stretch.is_sign_negative()
    }

    /// What shaders get, with `origin` taken from its position.
    #[inline]
    pub fn instance(&self, origin: DVec3, form: u32, is_tested: bool) -> Instance {
        let (position, [x, y, z]) = ((self.position - origin).as_vec3(), self.basis);
        let world = [[x[0], x[1], x[2], position.x], [y[0], y[1], y[2], position.y], [z[0], z[1], z[2], position.z]];
        Instance { world, rows: self.rows, node: self.node, form, is_tested: is_tested.into() }
    }
}
