//! A node's transform as the attributes of its element.

use crate::{
    Result,
    transform::Transform,
    xml::{self, Element, Writer},
};
use glam::{DQuat, DVec3, EulerRot};

const TRANSLATION: [&str; 3] = ["tx", "ty", "tz"];
const ROTATION: [&str; 3] = ["rx", "ry", "rz"];
pub(super) const SCALE: [&str; 3] = ["sx", "sy", "sz"];
const SHEAR: [&str; 3] = ["shearXY", "shearXZ", "shearYZ"];

/// Matrices rounded to six digits are all slightly sheared, by too little to be worth three attributes.
const MIN_SHEAR: f64 = 5e-6;

pub(super) struct TransformAttributes {
    translation: [f64; 3],
    euler_degrees: [f64; 3],
    scale: [f64; 3],
    shear: [f64; 3],
}

impl TransformAttributes {
    pub fn read(element: &Element) -> Result<Self> {
        Ok(Self {
            euler_degrees: element.numbers(ROTATION, [0.0; 3])?,
            translation: element.numbers(TRANSLATION, [0.0; 3])?,
            scale: element.numbers(SCALE, [1.0; 3])?,
            shear: element.numbers(SHEAR, [0.0; 3])?,
        })
    }

    pub fn write(&self, out: &mut Writer) {
        out.numbers(TRANSLATION, self.translation, [0.0; 3]).numbers(ROTATION, self.euler_degrees, [0.0; 3]);
        out.numbers(SCALE, self.scale, [1.0; 3]).numbers(SHEAR, self.shear, [0.0; 3]);
    }

    /// The numbers that [`Self::write`] writes.
    pub fn rounded(self) -> Self {
        Self {
            translation: self.translation.map(xml::round),
            euler_degrees: self.euler_degrees.map(xml::round),
            scale: self.scale.map(xml::round),
            shear: self.shear.map(xml::round),
        }
    }
}

impl From<Transform> for TransformAttributes {
    fn from(transform: Transform) -> Self {
        Self {
            translation: transform.translation.into(),
            euler_degrees: euler_degrees(transform.rotation),
            scale: transform.scale.into(),
            shear: transform.shear.to_array().map(|shear| if shear.abs() < MIN_SHEAR { 0.0 } else { shear }),
        }
    }
}

impl From<TransformAttributes> for Transform {
    fn from(attributes: TransformAttributes) -> Self {
        let [x, y, z] = attributes.euler_degrees.map(f64::to_radians);
        Self {
            translation: attributes.translation.into(),
            rotation: DQuat::from_euler(EulerRot::YXZ, y, x, z),
            scale: attributes.scale.into(),
            shear: attributes.shear.into(),
        }
    }
}

/// Horde3D's rx, ry and rz. Near gimbal lock, ry and rz are each ill-defined, so rz takes up what ry leaves.
fn euler_degrees(rotation: DQuat) -> [f64; 3] {
    if rotation == DQuat::IDENTITY {
        return [0.0; 3];
    }
    let (y, x, _) = rotation.to_euler(EulerRot::YXZ);
    let roll = DQuat::from_euler(EulerRot::YXZ, y, x, 0.0).inverse() * rotation;
    let right = roll * DVec3::X;
    [x, y, right.y.atan2(right.x)].map(f64::to_degrees)
}
