//! The `<Environment>` node that has a `time`: a sky with its weather.

use crate::{
    Error, Result,
    xml::{Element, Writer},
};
use chrono::{DateTime, Datelike, FixedOffset, SecondsFormat};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// In metres.
pub const VISIBILITIES: RangeInclusive<f64> = 1.0..=300_000.0;
/// In m/s.
pub const MAX_WIND: f64 = 100.0;
/// In metres.
pub const MAX_FOG_TOP: f64 = 1000.0;
const SHARES: RangeInclusive<f64> = 0.0..=1.0;
pub(crate) const YEARS: RangeInclusive<i32> = 1..=2999;
const WIND: [&str; 3] = ["windX", "windY", "windZ"];

/// A date, a site and its weather. The node's height is that of the ground, and its -Z is north.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outdoors {
    /// The Unix time in seconds at which the scene's clock is 0.
    pub time: f64,
    /// The seconds that pass in the sky for each one of the scene's clock.
    pub time_rate: f64,
    /// Degrees north.
    pub latitude: f64,
    /// Degrees east.
    pub longitude: f64,
    /// The metres at which a contrast has fallen to 2%. `None` is a fine day's, or what rain and snow leave of that.
    pub visibility: Option<f64>,
    /// The share of the sky that clouds cover.
    pub clouds: f64,
    /// From 0 for none to 1 for a downpour.
    pub rain: f64,
    /// From 0 for none to 1 for heavy snowfall.
    pub snow: f64,
    /// How wet open surfaces are. `None` follows the rain.
    pub wetness: Option<f64>,
    /// How white open surfaces are. `None` follows the snow.
    pub snow_cover: Option<f64>,
    /// The air's velocity in the world, in m/s.
    pub wind: [f64; 3],
    /// The depth of the ground fog in metres, or 0 for none.
    pub fog_top: f64,
    /// The visibility in metres that the ground fog alone would leave.
    pub fog_visibility: f64,
}

impl Default for Outdoors {
    /// A clear and still morning in June: 2026-06-21T10:00:00Z.
    fn default() -> Self {
        Self {
            time: 1_782_036_000.0,
            time_rate: 1.0,
            latitude: 50.0,
            longitude: 0.0,
            visibility: None,
            clouds: 0.0,
            rain: 0.0,
            snow: 0.0,
            wetness: None,
            snow_cover: None,
            wind: [0.0; 3],
            fog_top: 0.0,
            fog_visibility: 100.0,
        }
    }
}

fn parse_rfc_3339(text: &str) -> Result<DateTime<FixedOffset>> {
    let time = DateTime::parse_from_rfc3339(text.trim()).map_err(|cause| {
        Error::new(format!("the time \"{text}\" is not of the form 2026-06-21T12:00:00Z (RFC 3339): {cause}"))
    })?;
    if !YEARS.contains(&time.year()) {
        return Err(Error::new(format!(
            "the year is {}, and must be {} to {}",
            time.year(),
            YEARS.start(),
            YEARS.end()
        )));
    }
    Ok(time)
}

fn unix_seconds(time: DateTime<FixedOffset>) -> f64 {
    time.timestamp_millis() as f64 / 1e3
}

/// Returns the Unix time of a time as RFC 3339 writes it.
pub fn parse_time(text: &str) -> Result<f64> {
    parse_rfc_3339(text).map(unix_seconds)
}

/// Writes a Unix time in UTC, as RFC 3339 does.
pub fn format_time(seconds: f64) -> String {
    let time = DateTime::from_timestamp_millis((seconds * 1e3).round() as i64).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

impl Outdoors {
    /// Refuses a value that is out of its range.
    pub fn check(&self) -> Result<()> {
        let values = [
            ("the time rate", Some(self.time_rate), 0.0..=86_400.0, ""),
            ("the latitude", Some(self.latitude), -90.0..=90.0, " degrees"),
            ("the longitude", Some(self.longitude), -180.0..=180.0, " degrees"),
            ("the visibility", self.visibility, VISIBILITIES, " m"),
            ("clouds", Some(self.clouds), SHARES, ""),
            ("rain", Some(self.rain), SHARES, ""),
            ("snow", Some(self.snow), SHARES, ""),
            ("the wetness", self.wetness, SHARES, ""),
            ("the snow cover", self.snow_cover, SHARES, ""),
            ("the wind's speed", Some(glam::DVec3::from(self.wind).length()), 0.0..=MAX_WIND, " m/s"),
            ("the fog's top", Some(self.fog_top), 0.0..=MAX_FOG_TOP, " m"),
            ("the fog's visibility", Some(self.fog_visibility), VISIBILITIES, " m"),
        ];
        for (name, value, range, unit) in values {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                let (least, most) = range.into_inner();
                return Err(Error::new(format!("{name} is {value}, and must be {least} to {most}{unit}")));
            }
        }
        Ok(())
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        if element.text("map").is_some() {
            return Err(element.error("an <Environment> has a map or a time, and not both"));
        }
        let default = Self::default();
        let time = parse_rfc_3339(&element.required_string("time")?).map_err(|cause| element.error(cause))?;
        // The sun takes 240 s for a degree.
        let zone_meridian = (f64::from(time.offset().local_minus_utc()) / 240.0 + 180.0).rem_euclid(360.0) - 180.0;
        let number = |key, default| Ok::<_, Error>(element.number(key)?.unwrap_or(default));
        let outdoors = Self {
            time: unix_seconds(time),
            time_rate: number("timeRate", default.time_rate)?,
            latitude: number("latitude", default.latitude)?,
            longitude: number("longitude", zone_meridian)?,
            visibility: element.number("visibility")?,
            clouds: number("clouds", default.clouds)?,
            rain: number("rain", default.rain)?,
            snow: number("snow", default.snow)?,
            wetness: element.number("wetness")?,
            snow_cover: element.number("snowCover")?,
            wind: element.numbers(WIND, default.wind)?,
            fog_top: number("fogTop", default.fog_top)?,
            fog_visibility: number("fogVisibility", default.fog_visibility)?,
        };
        outdoors.check().map_err(|cause| element.error(cause))?;
        Ok(outdoors)
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.text("time", &format_time(self.time)).value("latitude", self.latitude).value("longitude", self.longitude);
        let default = Self::default();
        let numbers = |it: &Self| [it.time_rate, it.clouds, it.rain, it.snow, it.fog_top, it.fog_visibility];
        let keys = ["timeRate", "clouds", "rain", "snow", "fogTop", "fogVisibility"];
        out.numbers(keys, numbers(self), numbers(&default)).numbers(WIND, self.wind, default.wind);
        for (key, value) in [("visibility", self.visibility), ("wetness", self.wetness), ("snowCover", self.snow_cover)]
        {
            if let Some(value) = value {
                out.value(key, value);
            }
        }
    }
}
