//! The packets about the hour and the weather. Only those of global scope are read.

use super::read::PacketReader;
use crate::scene::outdoors::YEARS;
use chrono::NaiveDate;

/// What the host says of the environment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EnvironmentControl {
    /// The date and time of Celestial Sphere Control, if it says that they are valid, as Unix time.
    Time(f64),
    /// Whether that packet enables the ephemeris model, with which the time runs on.
    Ephemeris(bool),
    /// Atmosphere Control.
    Air(Air),
    /// Weather Control for the layer of this id.
    Layer(u8, WeatherLayer),
    /// Terrestrial Surface Conditions Control for the condition of this id: the share that it covers, if it is enabled.
    Surface(u16, Option<f64>),
}

/// The state of the air, as Atmosphere Control and Weather Conditions Response have it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Air {
    /// In per cent.
    pub humidity: u8,
    /// In degrees Celsius.
    pub temperature: f64,
    /// In metres.
    pub visibility: f64,
    /// In m/s.
    pub horizontal_wind: f64,
    /// In m/s, upward.
    pub vertical_wind: f64,
    /// Where the wind comes from, clockwise from north.
    pub wind_direction: f64,
    /// In hPa.
    pub pressure: f64,
}

/// The standard atmosphere, with no wind and no stated visibility.
impl Default for Air {
    fn default() -> Self {
        Self {
            humidity: 30,
            temperature: 15.0,
            visibility: 0.0,
            horizontal_wind: 0.0,
            vertical_wind: 0.0,
            wind_direction: 0.0,
            pressure: 1013.25,
        }
    }
}

/// A layer of Weather Control.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeatherLayer {
    /// Whether it is there.
    pub is_enabled: bool,
    /// From 0 to [`WeatherLayer::MAX_SEVERITY`].
    pub severity: u8,
    /// In metres, within the layer.
    pub visibility: f64,
    /// From 0 to 1.
    pub coverage: f64,
    /// The altitude of its top: its base elevation plus its thickness.
    pub top: f64,
}

impl WeatherLayer {
    /// The greatest severity.
    pub const MAX_SEVERITY: u8 = 5;
    /// The greatest id that has a meaning.
    const MAX_ID: u8 = 9;
}

/// Environmental Conditions Request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConditionsRequest {
    /// The request's id, which the responses repeat.
    pub id: u8,
    /// Whether it asks for the conditions of the ground.
    pub wants_surface: bool,
    /// Whether it asks for the weather.
    pub wants_weather: bool,
    /// Latitude, longitude and altitude.
    pub point: [f64; 3],
}

impl PacketReader<'_> {
    pub(super) fn celestial_sphere(&self) -> Option<[Option<EnvironmentControl>; 2]> {
        // The date's decimal digits are MMDDYYYY.
        let date = self.u32(8)?;
        let time = || {
            let year = Some((date % 10_000) as i32).filter(|year| YEARS.contains(year))?;
            let day = NaiveDate::from_ymd_opt(year, date / 1_000_000, date / 10_000 % 100)?;
            let time = day.and_hms_opt(self.byte(2)?.into(), self.byte(3)?.into(), 0)?;
            Some(EnvironmentControl::Time(time.and_utc().timestamp() as f64))
        };
        let time = if self.bit(4, 4)? { Some(time()?) } else { None };
        Some([time, Some(EnvironmentControl::Ephemeris(self.bit(4, 0)?))])
    }

    pub(super) fn air(&self) -> Option<EnvironmentControl> {
        let [temperature, visibility, horizontal_wind, vertical_wind, wind_direction, pressure] = self.f32s(4)?;
        let humidity = self.byte(3)?;
        let air = Air { humidity, temperature, visibility, horizontal_wind, vertical_wind, wind_direction, pressure };
        Some(EnvironmentControl::Air(air))
    }

    /// Whether a Weather Control is for a region, an entity or a layer of the host's own. One that is cut short is not.
    pub(super) fn is_other_weather(&self) -> bool {
        self.bits(7, 0, 2).is_some_and(|scope| scope != 0) || self.byte(4).is_some_and(|id| id > WeatherLayer::MAX_ID)
    }

    pub(super) fn weather(&self) -> Option<EnvironmentControl> {
        let layer = WeatherLayer {
            is_enabled: self.bit(6, 0)?,
            severity: Some(self.bits(7, 2, 3)? as u8).filter(|&severity| severity <= WeatherLayer::MAX_SEVERITY)?,
            visibility: self.f32(12).filter(|&metres| metres >= 0.0)?,
            coverage: self.f32(20).filter(|percent| (0.0..=100.0).contains(percent))? / 100.0,
            top: self.f32(24)? + self.f32(28).filter(|&thickness| thickness >= 0.0)?,
        };
        Some(EnvironmentControl::Layer(self.byte(4)?, layer))
    }

    /// Whether a Terrestrial Surface Conditions Control is for a region or an entity.
    pub(super) fn is_other_surface(&self) -> bool {
        self.bits(6, 1, 2).is_some_and(|scope| scope != 0)
    }

    pub(super) fn surface(&self) -> Option<EnvironmentControl> {
        let coverage = f64::from(self.byte(7).filter(|&percent| percent <= 100)?) / 100.0;
        Some(EnvironmentControl::Surface(self.u16(4)?, self.bit(6, 0)?.then_some(coverage)))
    }

    pub(super) fn conditions_request(&self) -> Option<ConditionsRequest> {
        let [latitude, longitude] = self.lat_lon(8)?;
        Some(ConditionsRequest {
            id: self.byte(3)?,
            wants_surface: self.bit(2, 1)?,
            wants_weather: self.bit(2, 2)?,
            point: [latitude, longitude, self.f64(24)?],
        })
    }
}
