//! An animation sampler's keys, and the interpolations of the specification's appendix C.

use crate::{
    gltf::{
        binary::BinaryData,
        json::{ElementType, Index, Interpolation},
        tree::unit_quaternion,
    },
    sampling::Keys,
};
use glam::{DQuat, DVec4};
use vizir_formats::{Result, SourceLocation};

pub struct Curve {
    pub keys: Keys,
    /// The numbers in one value.
    pub width: usize,
    interpolation: Interpolation,
    /// Each key's value. A cubic spline has an in-tangent before it, and an out-tangent after.
    values: Vec<f32>,
}

/// Where a time falls among the keys.
enum Moment {
    Key(usize),
    /// A share of the way from a key to the next.
    Between {
        key: usize,
        share: f64,
    },
}

impl Curve {
    /// Reads a sampler whose `input` has at least one key.
    pub fn read(
        data: &BinaryData,
        [input, output]: [Index; 2],
        interpolation: Interpolation,
        place: SourceLocation,
    ) -> Result<Self> {
        use ElementType::{Scalar, Vec2, Vec3, Vec4};
        let input = data.accessor(input, &[Scalar], &place)?;
        let output = data.accessor(output, &[Scalar, Vec2, Vec3, Vec4], &place)?;
        let is_curved = interpolation == Interpolation::CubicSpline;
        let values_in_all = input.count * if is_curved { 3 } else { 1 };
        if output.count == 0 || !output.count.is_multiple_of(values_in_all) {
            return Err(place.error(format!("its {} outputs do not fit its {} keys", output.count, input.count)));
        }
        data.charge(input.count, size_of::<f64>() + size_of::<usize>(), &place)?;
        let times: Vec<f64> = input.finite_values(data)?.into_iter().map(f64::from).collect();
        if !times.is_sorted() {
            return Err(input.place.error("the times of keys must rise"));
        }
        let values = output.finite_values(data)?;
        let keys = Keys { place, times, is_curved, ..Keys::default() };
        let mut curve = Self { keys, width: values.len() / values_in_all, interpolation, values };
        curve.keys.jumps = (1..input.count).filter(|&key| curve.jumps_to(key)).collect();
        Ok(curve)
    }

    /// Returns one number of the value at a time.
    pub fn component(&self, time: f64, component: usize) -> f64 {
        self.interpolate(&self.moment(time), component)
    }

    /// Returns the first `N` numbers of the value at a time.
    pub fn at<const N: usize>(&self, time: f64) -> [f64; N] {
        let moment = self.moment(time);
        std::array::from_fn(|component| self.interpolate(&moment, component))
    }

    /// Returns the value as a rotation, whose linear keys are joined by the shortest arc.
    pub fn rotation(&self, time: f64) -> DQuat {
        match self.moment(time) {
            Moment::Between { key, share } if self.interpolation == Interpolation::Linear => {
                let rotation = |key| unit_quaternion(glam::Vec4::from_slice(self.value(key)).as_dvec4());
                rotation(key).slerp(rotation(key + 1), share).normalize()
            }
            _ => unit_quaternion(DVec4::from(self.at(time))),
        }
    }

    /// Returns whether the two are the same function of time.
    pub fn has_values_of(&self, other: &Self) -> bool {
        self.interpolation == other.interpolation && self.keys.times == other.keys.times && self.values == other.values
    }

    fn moment(&self, time: f64) -> Moment {
        let times = &self.keys.times;
        let next = times.partition_point(|&key| key <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == times.len() || self.interpolation == Interpolation::Step {
            return Moment::Key(key);
        }
        Moment::Between { key, share: (time - times[key]) / (times[next] - times[key]) }
    }

    fn interpolate(&self, moment: &Moment, component: usize) -> f64 {
        let value = |key: usize| f64::from(self.value(key)[component]);
        match *moment {
            Moment::Key(key) => value(key),
            Moment::Between { key, share: t } if self.keys.is_curved => {
                let duration = self.keys.times[key + 1] - self.keys.times[key];
                let tangent = |row: usize| duration * f64::from(self.row(row)[component]);
                let (leaving, arriving) = (tangent(3 * key + 2), tangent(3 * key + 3));
                let eased = t * t * (3.0 - 2.0 * t);
                value(key)
                    + eased * (value(key + 1) - value(key))
                    + t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving)
            }
            Moment::Between { key, share } => value(key) + share * (value(key + 1) - value(key)),
        }
    }

    fn jumps_to(&self, key: usize) -> bool {
        let is_sudden = self.interpolation == Interpolation::Step || self.keys.times[key] == self.keys.times[key - 1];
        is_sudden && self.value(key) != self.value(key - 1)
    }

    fn value(&self, key: usize) -> &[f32] {
        self.row(if self.keys.is_curved { 3 * key + 1 } else { key })
    }

    fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }
}
