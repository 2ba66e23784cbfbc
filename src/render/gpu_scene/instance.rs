//! One thing to draw, as a node offers it to the renderer.

use super::split_position::SplitPosition;
use crate::{
    model::bounds::Aabb,
    render::{
        resources::{batches::BatchId, submeshes::Submesh},
        shader::interface::{GpuInstance, Row},
    },
    scene::{
        graph::{Node, Serial},
        rooms::Volume,
    },
};
use glam::{DAffine3, DVec3, Mat3A, Vec3, Vec3A};
use half::bf16;

/// Returns the number by which shaders know a node, and by which draws are ordered. It follows from the serial number,
/// so it is the same in a replay and on a follower.
pub fn node_number(node: &Node) -> u32 {
    (node.serial + 1) as u32
}

/// An instance of a batch. A frame reads thousands, so each fills just two cache lines.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct RenderInstance {
    /// In world space.
    pub bounds: Aabb,
    pub(super) batch: BatchId,
    /// The most of its submesh's indices that are drawn. 0 hides it.
    pub max_indices: u32,
    /// Where its own data starts in the frame's rows. Row 0 starts an identity skin matrix.
    pub first_row: u32,
    node_number: u32,
    translation: DVec3,
    basis_rows: [[f32; 3]; 3],
    /// The most by which its transform lengthens anything, rounded up; negative if the transform mirrors.
    signed_max_scale: bf16,
    /// The coarsest LOD that its neighbours leave room for. 0 is the full detail.
    pub max_lod: u8,
    /// Its provider changes it for each view, so it cannot be [resident](super::resident).
    pub depends_on_view: bool,
}

const _: () = assert!(size_of::<RenderInstance>() == 128);

/// Returns Gershgorin's bound on the greatest singular value, rounded up. It is exact unless there is shear.
#[inline]
fn max_scale(columns: Mat3A) -> bf16 {
    let bound = ((columns.transpose() * columns).abs() * Vec3A::ONE).max_element().sqrt();
    bf16::from_f32(bound * (1.0 + bf16::EPSILON.to_f32() / 2.0))
}

impl RenderInstance {
    /// Returns a visible instance at the origin that is never culled.
    pub fn new(node: &Node, batch: BatchId) -> Self {
        Self { node_number: node_number(node), ..Self::without_node(batch) }
    }

    /// Like [`RenderInstance::new`], for a shape that a pass draws by itself.
    pub fn without_node(batch: BatchId) -> Self {
        Self {
            bounds: Aabb::EVERYWHERE,
            batch,
            max_indices: u32::MAX,
            first_row: 0,
            node_number: u32::MAX,
            translation: DVec3::ZERO,
            basis_rows: Mat3A::IDENTITY.to_cols_array_2d(),
            signed_max_scale: bf16::ONE,
            max_lod: 0,
            depends_on_view: false,
        }
    }

    #[inline]
    pub fn batch(&self) -> BatchId {
        self.batch
    }

    /// See [`node_number`].
    #[inline]
    pub fn node_number(&self) -> u32 {
        self.node_number
    }

    /// Returns the serial number of its node, if it has one.
    pub fn node_serial(&self) -> Serial {
        Serial::from(self.node_number) - 1
    }

    #[inline]
    pub fn is_visible(&self) -> bool {
        self.max_indices > 0
    }

    pub fn set_visible(&mut self, is_visible: bool) {
        self.max_indices = if is_visible { u32::MAX } else { 0 };
    }

    /// False for what has no extent, such as a sky.
    pub fn is_bounded(&self) -> bool {
        self.bounds != Aabb::EVERYWHERE
    }

    /// The bounds stay as they are.
    #[inline]
    pub fn set_transform(&mut self, world_from_mesh: &DAffine3) {
        let columns = Mat3A::from(world_from_mesh.matrix3.as_mat3());
        self.translation = world_from_mesh.translation;
        self.basis_rows = columns.transpose().to_cols_array_2d();
        let max_scale = max_scale(columns);
        self.signed_max_scale = if columns.determinant() < 0.0 { -max_scale } else { max_scale };
    }

    /// Takes [`RenderInstance::max_scale`] from the transforms by which a skin's joints place the mesh.
    pub fn scale_with_joints(&mut self, worlds_from_mesh: impl Iterator<Item = DAffine3>) {
        let scales = worlds_from_mesh.map(|transform| max_scale(transform.matrix3.as_mat3().into()));
        self.signed_max_scale = scales.fold(bf16::ZERO, bf16::max).copysign(self.signed_max_scale);
    }

    /// World from mesh, for a world whose 0, 0, 0 is at `origin`.
    pub fn transform(&self, origin: DVec3) -> DAffine3 {
        let basis = Mat3A::from_cols_array_2d(&self.basis_rows).transpose().as_dmat3();
        DAffine3::from_mat3_translation(basis, self.translation - origin)
    }

    /// Its submesh's box in world space, if `bounds` comes from that, and else `bounds`. For a rotated mesh the
    /// oriented box is far smaller.
    pub fn oriented_bounds(&self, submesh: &Submesh) -> Volume {
        let world_from_mesh = self.transform(DVec3::ZERO);
        let is_source_of_bounds = |local: &Aabb| {
            let Aabb { min, max } = local.transformed(&world_from_mesh);
            min.abs_diff_eq(self.bounds.min, 1e-3) && max.abs_diff_eq(self.bounds.max, 1e-3)
        };
        match submesh.bounds.filter(is_source_of_bounds) {
            Some(local) => world_from_mesh * local.volume(),
            None => self.bounds.volume(),
        }
    }

    /// Returns the most by which its transform lengthens anything.
    #[inline]
    pub fn max_scale(&self) -> f32 {
        self.signed_max_scale.to_f32().abs()
    }

    #[inline]
    pub fn is_mirrored(&self) -> bool {
        self.signed_max_scale.is_sign_negative()
    }

    /// Returns a value from each of its two cache lines, to prefetch.
    #[inline]
    pub fn sample(&self) -> impl Copy + use<> {
        (self.max_indices, self.signed_max_scale)
    }

    #[inline]
    pub fn translation(&self) -> SplitPosition {
        self.translation.into()
    }

    /// Returns the rows of its transform, with another translation.
    #[inline]
    pub fn rows_with(&self, translation: Vec3) -> [Row; 3] {
        let row = |index: usize| {
            let [x, y, z] = self.basis_rows[index];
            [x, y, z, translation[index]]
        };
        [row(0), row(1), row(2)]
    }

    /// Returns what shaders get, for a world whose 0, 0, 0 is at `origin`.
    #[inline]
    pub fn to_gpu(&self, origin: SplitPosition) -> GpuInstance {
        GpuInstance {
            world: self.rows_with(self.translation().relative_to(origin)),
            first_row: self.first_row,
            node: self.node_number,
            padding: [0; 2],
        }
    }
}
