//! The `<LightPoints>` node.

use super::COLOR;
use crate::{
    Result,
    xml::{self, Element, Writer},
};
use std::{ops::RangeInclusive, sync::Arc};

/// The most points of one node, with its row expanded.
pub const MAX_LIGHT_POINTS: usize = 100_000;

/// Lights that are seen and light nothing: beacons, signals and runway lights. Angles are in degrees.
#[derive(Clone, Debug, PartialEq)]
pub struct LightPoints {
    /// The listed points. With none, there is one at the node's origin.
    pub points: Arc<[LightPoint]>,
    /// How many times the points are repeated in a row.
    pub count: u32,
    /// From each repeat to the next.
    pub step: [f64; 3],
    /// What each repeat adds to the phase.
    pub phase_step: f64,
    /// In linear light.
    pub color: [f64; 3],
    /// The luminous intensity of a colour of 1 within a lobe, in candela.
    pub intensity: f64,
    /// The diameter of the lens, in metres.
    pub size: f64,
    /// The seconds from one flash to the next, or 0 for a steady light.
    pub period: f64,
    /// The share of the period for which a point is lit.
    pub duty: f64,
    /// The share of a period, or of a turn, by which all points lag.
    pub phase: f64,
    /// How many lobes are spaced evenly around the Y axis. The first points along -Z.
    pub lobes: u32,
    /// A lobe's full width at half intensity, around the Y axis.
    pub fov: f64,
    /// Its full height at half intensity.
    pub vertical_fov: f64,
    /// The angle of its middle above the XZ plane.
    pub elevation: f64,
    /// How far a lobe's edge reaches to either side, as a share of half its width or height.
    pub softness: f64,
    /// The share of the intensity that is left outside the lobes.
    pub spill: f64,
    /// The turns that the lobes make in a minute, counter-clockwise seen from above.
    pub rpm: f64,
    /// Whether it is off while a sky gives daylight.
    pub dusk: bool,
}

/// A `<Point>` of a `<LightPoints>` node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LightPoint {
    /// In the node's space.
    pub position: [f64; 3],
    /// Multiplies the node's colour.
    pub color: [f64; 3],
    /// Adds to the node's phase.
    pub phase: f64,
    /// Turns its lobes about the Y axis, as `ry` does.
    pub heading: f64,
}

const POSITION: [&str; 3] = ["x", "y", "z"];
const STEP: [&str; 3] = ["stepX", "stepY", "stepZ"];
const METRES: RangeInclusive<f64> = -1e6..=1e6;
const CYCLES: RangeInclusive<f64> = -1e6..=1e6;
const SIZE: RangeInclusive<f64> = 0.0..=100.0;
const INTENSITY: RangeInclusive<f64> = 0.0..=1e9;
const SHARE: RangeInclusive<f64> = 0.0..=1.0;
const CHANNEL: RangeInclusive<f64> = 0.0..=1e6;
const FULL_ANGLE: RangeInclusive<f64> = 0.01..=360.0;

fn read_triple(element: &Element, keys: [&str; 3], range: RangeInclusive<f64>, default: f64) -> Result<[f64; 3]> {
    let [x, y, z] = keys.map(|key| element.within(key, range.clone()));
    Ok([x?, y?, z?].map(|value| value.unwrap_or(default)))
}

impl Default for LightPoint {
    fn default() -> Self {
        Self { position: [0.0; 3], color: [1.0; 3], phase: 0.0, heading: 0.0 }
    }
}

impl LightPoint {
    fn read(element: &Element) -> Result<Self> {
        Ok(Self {
            position: read_triple(element, POSITION, METRES, 0.0)?,
            color: read_triple(element, COLOR, CHANNEL, 1.0)?,
            phase: element.within("phase", CYCLES)?.unwrap_or(0.0),
            heading: element.within("heading", -360.0..=360.0)?.unwrap_or(0.0),
        })
    }

    fn write(&self, out: &mut Writer) {
        out.open("Point").numbers(POSITION, self.position, [0.0; 3]).numbers(COLOR, self.color, [1.0; 3]);
        out.numbers(["phase", "heading"], [self.phase, self.heading], [0.0; 2]).close();
    }
}

/// One steady white point that shines all round.
impl Default for LightPoints {
    fn default() -> Self {
        Self {
            points: Arc::default(),
            count: 1,
            step: [0.0; 3],
            phase_step: 0.0,
            color: [1.0; 3],
            intensity: 100.0,
            size: 0.1,
            period: 0.0,
            duty: 0.5,
            phase: 0.0,
            lobes: 1,
            fov: 360.0,
            vertical_fov: 360.0,
            elevation: 0.0,
            softness: 0.3,
            spill: 0.0,
            rpm: 0.0,
            dusk: false,
        }
    }
}

impl LightPoints {
    /// The name of the children that list its points.
    pub(super) const PARTS: &[&str] = &["Point"];

    /// Returns all its points, repeat by repeat.
    pub fn expanded(&self) -> impl Iterator<Item = LightPoint> {
        let at_origin = self.points.is_empty().then(LightPoint::default);
        (0..self.count).map(f64::from).flat_map(move |repeat| {
            self.points.iter().copied().chain(at_origin).map(move |point| LightPoint {
                position: [0, 1, 2].map(|axis| point.position[axis] + repeat * self.step[axis]),
                phase: (point.phase + repeat * self.phase_step).rem_euclid(1.0),
                ..point
            })
        })
    }

    /// Returns whether a file can hold its size, its intensity and the positions of its points.
    pub fn is_in_range(&self) -> bool {
        let mut coordinates = self.points.iter().flat_map(|point| &point.position);
        SIZE.contains(&self.size) && INTENSITY.contains(&self.intensity) && coordinates.all(|it| METRES.contains(it))
    }

    /// Rounds what an import sets, as a file does.
    pub(super) fn round_as_saved(&mut self) {
        self.size = xml::round(self.size);
        for point in Arc::make_mut(&mut self.points) {
            point.position = point.position.map(xml::round);
            point.color = point.color.map(xml::round);
        }
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        let default = Self::default();
        let number = |key, range, default| element.within(key, range).map(|value| value.unwrap_or(default));
        let count = |key, most: f64| element.within(key, 1.0..=most).and(element.count(key)).map(|it| it.unwrap_or(1));
        let points = element.children_named(Self::PARTS).map(|point| LightPoint::read(&point));
        let fov = number("fov", FULL_ANGLE, default.fov)?;
        let own = Self {
            points: points.collect::<Result<_>>()?,
            count: count("count", MAX_LIGHT_POINTS as f64)?,
            step: read_triple(element, STEP, METRES, 0.0)?,
            phase_step: number("phaseStep", CYCLES, default.phase_step)?,
            color: read_triple(element, COLOR, CHANNEL, 1.0)?,
            intensity: number("intensity", INTENSITY, default.intensity)?,
            size: number("size", SIZE, default.size)?,
            period: number("period", 0.0..=86_400.0, default.period)?,
            duty: number("duty", SHARE, default.duty)?,
            phase: number("phase", CYCLES, default.phase)?,
            lobes: count("lobes", 16.0)?,
            fov,
            vertical_fov: number("verticalFov", FULL_ANGLE, fov)?,
            elevation: number("elevation", -90.0..=90.0, default.elevation)?,
            softness: number("softness", 0.001..=1.0, default.softness)?,
            spill: number("spill", SHARE, default.spill)?,
            rpm: number("rpm", -1e4..=1e4, default.rpm)?,
            dusk: element.keyword("dusk")?.unwrap_or(false),
        };
        let total = own.points.len().max(1) as u64 * u64::from(own.count);
        if total > MAX_LIGHT_POINTS as u64 {
            let cause = format!("{total} light points are past the limit of {MAX_LIGHT_POINTS} for one node");
            return Err(element.place().limit_error(cause));
        }
        Ok(own)
    }

    pub(super) fn write(&self, out: &mut Writer) {
        let default = Self { vertical_fov: self.fov, ..Self::default() };
        out.numbers(COLOR, self.color, default.color).numbers(STEP, self.step, default.step);
        for (key, value, default) in [
            ("count", self.count.into(), default.count.into()),
            ("phaseStep", self.phase_step, default.phase_step),
            ("intensity", self.intensity, default.intensity),
            ("size", self.size, default.size),
            ("period", self.period, default.period),
            ("duty", self.duty, default.duty),
            ("phase", self.phase, default.phase),
            ("lobes", self.lobes.into(), default.lobes.into()),
            ("fov", self.fov, default.fov),
            ("verticalFov", self.vertical_fov, default.vertical_fov),
            ("elevation", self.elevation, default.elevation),
            ("softness", self.softness, default.softness),
            ("spill", self.spill, default.spill),
            ("rpm", self.rpm, default.rpm),
        ] {
            out.numbers([key], [value], [default]);
        }
        out.keyword("dusk", self.dusk, false);
        self.points.iter().for_each(|point| point.write(out));
    }
}
