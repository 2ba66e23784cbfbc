//! The `<ReflectionProbe>` node.

use super::rooms::{read_size, write_size};
use crate::{
    Result,
    xml::{Element, Writer},
};

/// A box around its node's origin, within which surfaces are lit by a picture of their surroundings and not by the
/// environment.
#[derive(Clone, Debug, PartialEq)]
pub struct ReflectionProbe {
    /// The size along x, y and z.
    pub size: [f64; 3],
    /// The point in the box from which the picture is taken.
    pub eye: [f64; 3],
    /// The metres outside the box over which its light fades out.
    pub fade: f64,
    /// Whether a sky's haze and wind stay out of the box.
    pub is_indoors: bool,
    /// The share of the daylight outside that an eye in the box adapts to, if it is stated.
    pub daylight_factor: Option<f64>,
}

const EYE: [&str; 3] = ["eyeX", "eyeY", "eyeZ"];
const DEFAULT_FADE: f64 = 0.5;

impl ReflectionProbe {
    /// One that looks from the middle of its box.
    pub fn new(size: [f64; 3]) -> Self {
        Self { size, eye: [0.0; 3], fade: DEFAULT_FADE, is_indoors: true, daylight_factor: None }
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        let mut probe = Self::new(read_size(element)?);
        for ((coordinate, side), key) in probe.eye.iter_mut().zip(probe.size).zip(EYE) {
            *coordinate = element.number(key)?.unwrap_or(0.0);
            if coordinate.abs() > side / 2.0 {
                let half = side / 2.0;
                return Err(element.error(format!("{key} is {coordinate}, and must be in the box: -{half} to {half}")));
            }
        }
        probe.fade = element.positive("fade")?.unwrap_or(DEFAULT_FADE);
        probe.is_indoors = element.keyword("indoors")?.unwrap_or(true);
        probe.daylight_factor = element.number("daylightFactor")?;
        if probe.daylight_factor.is_some_and(|factor| !(0.001..=1.0).contains(&factor)) {
            return Err(element.error("daylightFactor must be from 0.001 to 1"));
        }
        Ok(probe)
    }

    pub(super) fn write(&self, out: &mut Writer) {
        write_size(out, &self.size);
        out.numbers(EYE, self.eye, [0.0; 3]).numbers(["fade"], [self.fade], [DEFAULT_FADE]);
        out.keyword("indoors", self.is_indoors, true);
        out.optional("daylightFactor", self.daylight_factor.map(|it| it.to_string()).as_deref());
    }
}
