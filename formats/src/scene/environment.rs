//! The `<Environment>` node that has a `map`.

use crate::{
    Result,
    xml::{Element, Writer},
};

/// The light that comes from far away on all sides. It turns with its node.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// The resource name of an equirectangular image, with u = 0.5 + atan2(z, x) / 2π and the zenith at the top.
    pub map: String,
    /// Whether the map is seen behind the scene.
    pub background: bool,
    /// Multiplies the map.
    pub intensity: f64,
}

impl Environment {
    /// A map that is seen, at its own strength.
    pub fn new(map: String) -> Self {
        Self { map, background: true, intensity: 1.0 }
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        let intensity = element.number("intensity")?.unwrap_or(1.0);
        if !(0.0..=1e9).contains(&intensity) {
            return Err(element.error(format!("the intensity is {intensity}, and must be 0 to 1e9")));
        }
        let background = element.keyword("background")?.unwrap_or(true);
        let neither = || element.error("an <Environment> needs a map, or a time for a sky");
        Ok(Self { map: element.string("map").ok_or_else(neither)?, background, intensity })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.text("map", &self.map).keyword("background", self.background, true);
        out.numbers(["intensity"], [self.intensity], [1.0]);
    }
}
