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
    /// The parts multiplied together.
    #[inline]
    pub fn to_affine(&self) -> DAffine3 {
        let (turn, [xy, xz, yz]) = (DMat3::from_quat(self.rotation), self.shear.to_array());
        let [x, y, z] = [turn.x_axis * self.scale.x, turn.y_axis * self.scale.y, turn.z_axis * self.scale.z];
        let linear = DMat3::from_cols(x, y + x * xy, z + x * xz + y * yz);
        DAffine3::from_mat3_translation(linear, self.translation)
    }

    /// Splits a matrix by Gram-Schmidt. Mirrored and flattened matrices are split exactly too.
    pub fn from_affine(affine: &DAffine3) -> Self {
        let columns = [affine.matrix3.x_axis, affine.matrix3.y_axis, affine.matrix3.z_axis];
        let mut axes = [DVec3::ZERO; 3];
        for (index, column) in columns.into_iter().enumerate() {
            let rest = axes.iter().fold(column, |rest, &axis| rest - axis * axis.dot(rest));
            if rest.length() > 1e-9 * column.length() {
                axes[index] = rest.normalize_or_zero();
            }
        }
        // A flattened axis has no direction of its own. One that is square to the others has no part in any column.
        for index in 0..3 {
            if axes[index] == DVec3::ZERO {
                let (next, last) = (axes[(index + 1) % 3], axes[(index + 2) % 3]);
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
            let flat = scale[row].abs() <= 1e-9 * columns[row].length();
            if flat { 0.0 } else { axes[row].dot(columns[column]) / scale[row] }
        };
        Self {
            translation: affine.translation,
            rotation: DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2])).normalize(),
            scale,
            shear: DVec3::new(shear(0, 1), shear(0, 2), shear(1, 2)),
        }
    }

    /// The transform a fraction `t` of the way to `other`, turning the short way round.
    pub fn blend(&self, other: &Self, t: f64) -> Self {
        Self {
            translation: self.translation.lerp(other.translation, t),
            rotation: self.rotation.slerp(other.rotation, t).normalize(),
            scale: self.scale.lerp(other.scale, t),
            shear: self.shear.lerp(other.shear, t),
        }
    }
}

/// The rotation of a camera or light that `affine` places: it keeps -Z exactly, and +Y as nearly as it can.
pub fn aim(affine: &DAffine3) -> DQuat {
    let back = affine.matrix3.z_axis.normalize_or(DVec3::Z);
    let right = affine.matrix3.y_axis.cross(back).try_normalize().unwrap_or_else(|| back.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(right, back.cross(right), back)).normalize()
}
