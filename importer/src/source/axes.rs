//! The change from a file's axes and unit to those of a source scene.

use glam::{DAffine3, DMat3};
use std::{
    hash::{Hash, Hasher},
    ops::Range,
};

/// The change from the file's space to Y-up metres. Everything passes through it exactly once.
#[derive(Clone, Copy, PartialEq)]
pub struct AxisConversion {
    /// It also mirrors, if the file's space is left-handed.
    pub rotation: DMat3,
    /// Finite, and above 0.
    pub metres_per_unit: f64,
}

impl Eq for AxisConversion {}

impl Hash for AxisConversion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.rotation.to_cols_array().map(|it| it as i8), self.metres_per_unit.to_bits()).hash(state);
    }
}

impl AxisConversion {
    pub const IDENTITY: Self = Self { rotation: DMat3::IDENTITY, metres_per_unit: 1.0 };
    /// The units that a file may state, in metres.
    pub const UNITS: Range<f64> = 1e-20..1e20;

    /// The matrix that converts the file's points.
    pub fn points(&self) -> DAffine3 {
        DAffine3::from_mat3(self.rotation * self.metres_per_unit)
    }

    /// Converting a node rotates its local axes too. This undoes that for a camera or light that looks along -Z.
    pub fn node_from_eye(&self) -> DAffine3 {
        DAffine3::from_mat3(self.rotation)
    }

    /// Converts a transform between two of the file's spaces to one between the converted spaces.
    pub fn transform(&self, affine: &DAffine3) -> DAffine3 {
        DAffine3::from_mat3_translation(
            self.rotation * affine.matrix3 * self.rotation.transpose(),
            self.rotation * affine.translation * self.metres_per_unit,
        )
    }
}
