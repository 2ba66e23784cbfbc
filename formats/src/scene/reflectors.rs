//! The `<Mirror>` and `<Water>` nodes.

use super::COLOR;
use crate::{
    Result,
    keyword::keywords,
    xml::{Element, Writer},
};
use std::ops::RangeInclusive;

keywords! {
    /// The outline of a mirror.
    MirrorShape {
        /// It fills its width and height.
        Rectangle,
        /// The ellipse within that rectangle.
        Ellipse,
    }
}

/// A mirror around its node's origin, in the XY plane and facing +Z.
#[derive(Clone, Debug, PartialEq)]
pub struct Mirror {
    /// The size along x and y.
    pub size: [f64; 2],
    /// Its outline.
    pub shape: MirrorShape,
    /// The radius of curvature, if it is convex.
    pub radius: Option<f64>,
    /// The share of red, green and blue that it reflects.
    pub color: [f64; 3],
}

/// A rectangle of water around its node's origin, in the XZ plane and facing +Y.
#[derive(Clone, Debug, PartialEq)]
pub struct Water {
    /// The size along x and z.
    pub size: [f64; 2],
    /// The metres of open water over which the wind raises waves.
    pub fetch: f64,
    /// The significant height of the waves that it has without wind, in metres.
    pub swell: f64,
    /// The wind along the scene's x and z in m/s, unless the scene has a sky.
    pub wind: [f64; 2],
    /// The share of red, green and blue that comes back from below the surface.
    pub color: [f64; 3],
}

/// The least and greatest side of either node, in metres.
const SIDES: RangeInclusive<f64> = 0.001..=200_000.0;
const WIND: [&str; 2] = ["windX", "windZ"];

fn read_sides(element: &Element, keys: [&str; 2]) -> Result<[f64; 2]> {
    let [first, second] = keys.map(|key| element.require(key, element.within(key, SIDES)?));
    Ok([first?, second?])
}

fn read_within<const N: usize>(
    element: &Element,
    keys: [&str; N],
    mut defaults: [f64; N],
    range: RangeInclusive<f64>,
) -> Result<[f64; N]> {
    for (value, key) in defaults.iter_mut().zip(keys) {
        *value = element.within(key, range.clone())?.unwrap_or(*value);
    }
    Ok(defaults)
}

impl Mirror {
    /// The least radius of curvature for each metre across. A rounder mirror shows more than one picture can hold.
    const MIN_RADIUS_PER_METRE: f64 = 0.75;

    /// Returns the greatest distance between two points of its outline.
    pub fn diameter(&self) -> f64 {
        let [width, height] = self.size;
        match self.shape {
            MirrorShape::Rectangle => width.hypot(height),
            MirrorShape::Ellipse => width.max(height),
        }
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        let flat = Self {
            size: read_sides(element, ["width", "height"])?,
            shape: element.keyword("shape")?.unwrap_or_default(),
            radius: None,
            color: read_within(element, COLOR, [1.0; 3], 0.0..=1.0)?,
        };
        let least_radius = (1000.0 * Self::MIN_RADIUS_PER_METRE * flat.diameter()).ceil() / 1000.0;
        Ok(Self { radius: element.within("radius", least_radius..=1e6)?, ..flat })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.value("width", self.size[0]).value("height", self.size[1]);
        out.keyword("shape", self.shape, MirrorShape::Rectangle).numbers(COLOR, self.color, [1.0; 3]);
        if let Some(radius) = self.radius {
            out.value("radius", radius);
        }
    }
}

impl Water {
    const DEFAULT_WIND: [f64; 2] = [3.0, 0.0];
    const DEFAULT_COLOR: [f64; 3] = [0.012, 0.024, 0.027];

    /// A basin is taken to be sheltered, however much of the sea is drawn.
    fn default_fetch([width, depth]: [f64; 2]) -> f64 {
        width.max(depth).clamp(1.0, 2000.0)
    }

    /// From a pond's shiver to the slop of a harbour.
    fn default_swell(fetch: f64) -> f64 {
        (fetch.sqrt() / 1000.0).min(0.03)
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        let size = read_sides(element, ["width", "depth"])?;
        let fetch = element.within("fetch", 1.0..=100_000.0)?.unwrap_or(Self::default_fetch(size));
        Ok(Self {
            size,
            fetch,
            swell: element.within("swell", 0.0..=1.0)?.unwrap_or(Self::default_swell(fetch)),
            wind: read_within(element, WIND, Self::DEFAULT_WIND, -100.0..=100.0)?,
            color: read_within(element, COLOR, Self::DEFAULT_COLOR, 0.0..=1.0)?,
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.value("width", self.size[0]).value("depth", self.size[1]);
        let defaults = [Self::default_fetch(self.size), Self::default_swell(self.fetch)];
        out.numbers(["fetch", "swell"], [self.fetch, self.swell], defaults);
        out.numbers(WIND, self.wind, Self::DEFAULT_WIND).numbers(COLOR, self.color, Self::DEFAULT_COLOR);
    }
}
