//! A node's local transform in parts, as scenes and clips store it.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

/// Any affine transform as translation · rotation · scale · shear.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// In the parent's space.
    pub translation: DVec3,
    /// A unit quaternion.
    pub rotation: DQuat,
    /// A mirrored transform has a negative component.
    pub scale: DVec3,
    /// How much x grows with y, x with z, and y with z.
    pub shear: DVec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE, shear: DVec3::ZERO }
    }
}

impl Transform {
    /// Composes the matrix.
    #[inline]
    pub fn to_affine(&self) -> DAffine3 {
        let rotation_matrix = DMat3::from_quat(self.rotation);
        let [xy, xz, yz] = self.shear.to_array();
        let [x, y, z] = [
            rotation_matrix.x_axis * self.scale.x,
            rotation_matrix.y_axis * self.scale.y,
            rotation_matrix.z_axis * self.scale.z,
        ];
        let linear = DMat3::from_cols(x, y + x * xy, z + x * xz + y * yz);
        DAffine3::from_mat3_translation(linear, self.translation)
    }

    /// Decomposes a matrix by Gram-Schmidt orthogonalisation. Mirrored and singular matrices are decomposed exactly
    /// too.
    pub fn from_affine(affine: &DAffine3) -> Self {
        let columns = [affine.matrix3.x_axis, affine.matrix3.y_axis, affine.matrix3.z_axis];
        let mut axes = [DVec3::ZERO; 3];
        for (index, column) in columns.into_iter().enumerate() {
            let residual = axes.iter().fold(column, |residual, &axis| residual - axis * axis.dot(residual));
            if residual.length() > 1e-9 * column.length() {
                axes[index] = residual.normalize_or_zero();
            }
        }
        // A collapsed axis has no direction. Any axis orthogonal to the others will do, since no column has a part
        // along it.
        for index in 0..3 {
            if axes[index] == DVec3::ZERO {
                let next = axes[(index + 1) % 3];
                let last = axes[(index + 2) % 3];
                axes[index] = next.cross(last).try_normalize().unwrap_or_else(|| {
                    (next + last).try_normalize().map_or(DVec3::AXES[index], |only| only.any_orthonormal_vector())
                });
            }
        }
        if axes[0].cross(axes[1]).dot(axes[2]) < 0.0 {
            axes[0] = -axes[0];
        }
        let scale = DVec3::from_array([0, 1, 2].map(|index| axes[index].dot(columns[index])));
        let shear = |row: usize, column: usize| {
            let is_degenerate = scale[row].abs() <= 1e-9 * columns[row].length();
            if is_degenerate { 0.0 } else { axes[row].dot(columns[column]) / scale[row] }
        };
        Self {
            translation: affine.translation,
            rotation: DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2])).normalize(),
            scale,
            shear: DVec3::new(shear(0, 1), shear(0, 2), shear(1, 2)),
        }
    }

    /// Interpolates towards `other` by `t`: linearly, and the rotation by the shortest slerp.
    pub fn blend(&self, other: &Self, t: f64) -> Self {
        Self {
            translation: self.translation.lerp(other.translation, t),
            rotation: self.rotation.slerp(other.rotation, t).normalize(),
            scale: self.scale.lerp(other.scale, t),
            shear: self.shear.lerp(other.shear, t),
        }
    }
}

/// Returns the rotation of a camera or light with this transform. It keeps the -Z axis exactly, and +Y as nearly as it
/// can.
pub fn look_rotation(affine: &DAffine3) -> DQuat {
    let back = affine.matrix3.z_axis.normalize_or(DVec3::Z);
    let right = affine.matrix3.y_axis.cross(back).try_normalize().unwrap_or_else(|| back.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(right, back.cross(right), back)).normalize()
}
