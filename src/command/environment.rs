//! The command that sets the hour and the weather, and its answer.

use super::macros::command_structs;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

command_structs! {
    /// Changes the sky's time, site or weather. With no field, it only asks for them.
    pub struct SetEnvironment {}
    optional {
        /// The date and time as RFC 3339 writes them, such as `2026-06-21T12:00:00Z`. It runs on from there.
        time: String,
        /// The seconds that pass in the sky for each one of the scene's clock. 0 stops the sun.
        #[schemars(range(min = 0, max = 86_400))]
        time_rate: f64,
        /// Degrees north.
        #[schemars(range(min = -90, max = 90))]
        latitude: f64,
        /// Degrees east.
        #[schemars(range(min = -180, max = 180))]
        longitude: f64,
        /// The metres at which a contrast has fallen to 2%.
        #[schemars(range(min = 1, max = 300_000))]
        visibility: f64,
        /// True drops an earlier `visibility`, which is then a fine day's, or what rain and snow leave of that.
        auto_visibility: bool,
        /// The share of the sky that is covered, from 0 to 1.
        #[schemars(range(min = 0, max = 1))]
        clouds: f64,
        /// From 0 to 1. Unless `wetness` is given too, that follows it.
        #[schemars(range(min = 0, max = 1))]
        rain: f64,
        /// From 0 to 1. Unless `snow_cover` is given too, that follows it.
        #[schemars(range(min = 0, max = 1))]
        snow: f64,
        /// How wet open surfaces are, from 0 to 1.
        #[schemars(range(min = 0, max = 1))]
        wetness: f64,
        /// How white open surfaces are, from 0 to 1.
        #[schemars(range(min = 0, max = 1))]
        snow_cover: f64,
        /// The air's velocity in m/s.
        #[schemars(inner(range(min = -100, max = 100)))]
        wind: [f64; 3],
        /// The depth of the ground fog in metres, or 0 for none.
        #[schemars(range(min = 0, max = 1000))]
        fog_top: f64,
        /// The visibility in metres that the ground fog alone would leave.
        #[schemars(range(min = 1, max = 300_000))]
        fog_visibility: f64,
        /// The seconds over which these changes come in.
        #[schemars(range(min = 0, max = 86_400), extend("default" = 0))]
        fade: f64,
    }
}

/// Where the sun or the moon is seen, refraction included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SkyPosition {
    /// Degrees clockwise from north.
    pub azimuth: f64,
    /// Degrees above the horizon.
    pub elevation: f64,
}

/// The answer to [`SetEnvironment`]: what holds once all changes have faded in. See that for the fields that it has too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EnvironmentReply {
    /// The sun's place.
    pub sun: SkyPosition,
    /// The moon's place.
    pub moon: SkyPosition,
    /// The lit share of the moon's disc, from 0 to 1.
    pub moon_phase: f64,
    /// In UTC, as RFC 3339 writes it.
    pub time: String,
    /// The sky's seconds for each one of the scene's clock.
    pub time_rate: f64,
    /// Degrees north.
    pub latitude: f64,
    /// Degrees east.
    pub longitude: f64,
    /// In metres, outside the ground fog.
    pub visibility: f64,
    /// As it was set. Rain and snow may bring more.
    pub clouds: f64,
    /// From 0 to 1.
    pub rain: f64,
    /// From 0 to 1.
    pub snow: f64,
    /// From 0 to 1.
    pub wetness: f64,
    /// From 0 to 1.
    pub snow_cover: f64,
    /// In m/s.
    pub wind: [f64; 3],
    /// In metres.
    pub fog_top: f64,
    /// In metres.
    pub fog_visibility: f64,
}
