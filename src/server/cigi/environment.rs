//! Turns a host's packets about the hour and the weather into `environment` commands, and answers its requests for them.
//!
//! Many hosts repeat these packets in every frame. So what they have said is kept, and a command is run only for what
//! differs from the sky.

use super::{commands, earth::Earth};
use crate::{
    command::SetEnvironment,
    engine::Engine,
    model::sky::{
        shading::SkyShading,
        weather::{KOSCHMIEDER, SkyState},
    },
    scene::graph::NodeId,
};
use glam::{DVec3, Vec3Swizzles};
use std::{collections::BTreeMap, ops::RangeInclusive};
use vizir_formats::{
    Error, ErrorKind, Result,
    cigi::{Air, ConditionsRequest, EnvironmentControl, Response, WeatherLayer},
    scene::outdoors::{MAX_FOG_TOP, MAX_WIND, Outdoors, VISIBILITIES, format_time},
};

/// The layers of Weather Control. Sand and dust follow hail.
const GROUND_FOG: u8 = 0;
const CLOUDS: RangeInclusive<u8> = 1..=3;
const RAIN: u8 = 4;
const SNOW: u8 = 5;
const SLEET: u8 = 6;
const HAIL: u8 = 7;

/// The surface conditions. All but the first are ours to define.
const DRY: u16 = 0;
const WET: u16 = 1;
const SNOW_COVERED: u16 = 2;

/// A packet has no seconds. While the sky's time runs and is within so many of the stated minute's start, it is left alone.
const SAME_MINUTE: RangeInclusive<f64> = -2.0..=62.0;

/// A time that the host has stated.
#[derive(Clone, Copy)]
struct StatedTime {
    unix_time: f64,
    /// The engine's clock when it came.
    received: f64,
}

/// A sky as it was before the host first changed it.
struct OwnSky {
    node: NodeId,
    state: SkyState,
}

/// What the host has said since its last reset.
#[derive(Default)]
struct Stated {
    time: Option<StatedTime>,
    time_runs: Option<bool>,
    air: Option<Air>,
    layers: BTreeMap<u8, WeatherLayer>,
    /// `None` within for one that has been disabled, and so follows the weather.
    surfaces: BTreeMap<u16, Option<f64>>,
}

#[derive(Default)]
pub struct HostEnvironment {
    stated: Stated,
    own: Option<OwnSky>,
    /// What the next frame has to do.
    must_restore: bool,
    must_set_weather: bool,
    must_set_time: bool,
    requests: BTreeMap<u8, ConditionsRequest>,
}

/// Sets a value, and returns whether that has changed it.
fn replace<T: PartialEq>(old: &mut Option<T>, new: T) -> bool {
    old.replace(new) != *old
}

impl HostEnvironment {
    /// `now` is the engine's clock.
    pub fn control(&mut self, control: EnvironmentControl, now: f64) -> Result<()> {
        let stated = &mut self.stated;
        self.must_set_weather |= match control {
            EnvironmentControl::Time(unix_time) => {
                stated.time = Some(StatedTime { unix_time, received: now });
                self.must_set_time = true;
                false
            }
            EnvironmentControl::Ephemeris(runs) => replace(&mut stated.time_runs, runs),
            EnvironmentControl::Air(air) => replace(&mut stated.air, air),
            EnvironmentControl::Layer(id, layer) => stated.layers.insert(id, layer) != Some(layer),
            EnvironmentControl::Surface(DRY, None) => false,
            EnvironmentControl::Surface(DRY, Some(_)) => {
                [WET, SNOW_COVERED].map(|id| stated.surfaces.insert(id, None)) != [Some(None); 2]
            }
            EnvironmentControl::Surface(id @ (WET | SNOW_COVERED), share) => {
                stated.surfaces.insert(id, share) != Some(share)
            }
            EnvironmentControl::Surface(id, _) => {
                let cause = format!("there is no surface condition {id}; 0 is dry, 1 wet and 2 snow");
                return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
            }
        };
        Ok(())
    }

    pub fn request(&mut self, request: ConditionsRequest) {
        self.requests.insert(request.id, request);
    }

    pub fn reset(&mut self) {
        *self = Self { must_restore: self.own.is_some(), own: self.own.take(), ..Self::default() };
    }

    /// Has all that the host has said applied again, after a `reset` command.
    pub fn reapply(&mut self) {
        self.must_set_time = self.stated.time.is_some();
        self.must_set_weather = !self.stated.is_empty();
    }

    /// Brings the sky up to date. What the host says while the scene has none waits for one, as a database may bring.
    pub fn apply(&mut self, engine: &mut Engine, earth: Earth) -> Result<()> {
        if self.own.is_none() && self.stated.is_empty() || !engine.scene().world.has_sky() {
            return Ok(());
        }
        let scene_time = engine.state.pose().time;
        let world = &engine.scene().world;
        let Some((node, state)) = world.commanded_sky() else { return Ok(()) };
        let clocks = world.sky_clocks(scene_time);
        let present = state.target(clocks);
        let ground_altitude = earth.geodetic(world.graph.world(node).translation)[2];
        if self.own.as_ref().is_none_or(|own| own.node != node) {
            self.own = Some(OwnSky { node, state: state.into_owned() });
            self.reapply();
        }
        let own = self.own.as_ref().map_or_else(|| present.clone(), |own| own.state.target(clocks));

        let mut wanted = if std::mem::take(&mut self.must_restore) { own.clone() } else { present.clone() };
        if std::mem::take(&mut self.must_set_weather) {
            self.stated.set_weather(&mut wanted, &own, ground_altitude);
        }
        if std::mem::take(&mut self.must_set_time) {
            self.stated.set_time(&mut wanted, earth, engine.state.clock.as_secs_f64());
        }
        if self.stated.is_empty() {
            self.own = None;
        }
        if wanted == present { Ok(()) } else { commands::run(engine, command(&present, &wanted)) }
    }

    /// Returns the answers to the requests so far. Those for the sea and for aerosols get none.
    pub fn answers(&mut self, engine: &mut Engine, earth: Earth) -> Vec<Response> {
        if !self.requests.is_empty() {
            engine.state.pose();
        }
        let world = &engine.scene().world;
        let mut answers = Vec::new();
        for (id, request) in std::mem::take(&mut self.requests) {
            if request.wants_weather {
                let mut air = self.stated.air.unwrap_or_default();
                let mut extinction = world.fog().extinction();
                if let Some(sky) = world.sky() {
                    extinction += SkyShading::new(sky, earth.local_frame(request.point).position)
                        .extinction_at(glam::Vec3A::ZERO);
                    let wind = sky.conditions.wind;
                    air.horizontal_wind = wind.xz().length();
                    air.vertical_wind = wind.y;
                    if air.horizontal_wind > 0.0 {
                        air.wind_direction = (-wind.x).atan2(wind.z).to_degrees().rem_euclid(360.0);
                    }
                }
                air.visibility = (KOSCHMIEDER / f64::from(extinction)).min(*VISIBILITIES.end());
                answers.push(Response::Weather(id, air));
            }
            if request.wants_surface {
                let covers =
                    world.sky().map(|sky| [(WET, sky.conditions.wetness), (SNOW_COVERED, sky.conditions.snow_cover)]);
                let present = covers.into_iter().flatten().filter(|&(_, share)| share > 0.0);
                let mut conditions: Vec<_> = present.map(|(condition, _)| condition).collect();
                conditions.extend(conditions.is_empty().then_some(DRY));
                answers.extend(conditions.into_iter().map(|condition| Response::Surface(id, condition.into())));
            }
        }
        answers
    }
}

/// Returns a stated visibility within the sky's range. Hosts that do not model it leave it at 0.
fn visibility(metres: f64) -> Option<f64> {
    (metres > 0.0).then(|| metres.clamp(*VISIBILITIES.start(), *VISIBILITIES.end()))
}

impl Stated {
    fn is_empty(&self) -> bool {
        let Self { time, time_runs, air, layers, surfaces } = self;
        time.is_none() && time_runs.is_none() && air.is_none() && layers.is_empty() && surfaces.is_empty()
    }

    /// The sky moves to the display's origin, unless that was left at 0, 0.
    fn set_time(&self, sky: &mut Outdoors, earth: Earth, now: f64) {
        let Some(StatedTime { unix_time, received }) = self.time else { return };
        let stated = unix_time + sky.time_rate * (now - received);
        if sky.time_rate == 0.0 || !SAME_MINUTE.contains(&(sky.time - stated)) {
            sky.time = stated;
        }
        let [latitude, longitude, _] = earth.geodetic(DVec3::ZERO).map(|degrees| (degrees * 1e6).round() / 1e6);
        if [latitude, longitude] != [0.0; 2] {
            sky.latitude = latitude;
            sky.longitude = longitude;
        }
    }

    /// Sets all but the time, as far as the host has spoken of it.
    fn set_weather(&self, sky: &mut Outdoors, own: &Outdoors, ground_altitude: f64) {
        match self.time_runs {
            Some(true) => sky.time_rate = if own.time_rate > 0.0 { own.time_rate } else { 1.0 },
            Some(false) => sky.time_rate = 0.0,
            None => {}
        }
        if let Some(air) = self.air {
            let (east, north) = air.wind_direction.to_radians().sin_cos();
            let wind = DVec3::new(-east * air.horizontal_wind, air.vertical_wind, north * air.horizontal_wind);
            // Rounding must not take it past the limit.
            sky.wind = wind.clamp_length_max(0.999 * MAX_WIND).into();
        }
        let in_the_air = || self.layers.range(RAIN..).map(|(_, layer)| layer);
        if self.air.is_some() || in_the_air().next().is_some() {
            let of_layers = in_the_air().filter(|layer| layer.is_enabled && layer.coverage > 0.0);
            let stated = of_layers.map(|layer| layer.visibility).chain(self.air.map(|air| air.visibility));
            sky.visibility = stated.filter_map(visibility).reduce(f64::min).or(own.visibility);
        }
        if let Some(fog) = self.layers.get(&GROUND_FOG) {
            sky.fog_top = if fog.is_enabled { (fog.top - ground_altitude).clamp(0.0, MAX_FOG_TOP) } else { 0.0 };
            sky.fog_visibility = visibility(fog.visibility).unwrap_or(own.fog_visibility);
        }
        let coverage = |layer: &WeatherLayer| if layer.is_enabled { layer.coverage } else { 0.0 };
        let open_sky = self.layers.range(CLOUDS).map(|(_, layer)| 1.0 - coverage(layer)).reduce(|a, b| a * b);
        sky.clouds = open_sky.map_or(sky.clouds, |open| 1.0 - open);

        let fall = |shares: &[(u8, f64)]| {
            let strength = |layer: &WeatherLayer| {
                coverage(layer) * f64::from(layer.severity + 1) / f64::from(WeatherLayer::MAX_SEVERITY + 1)
            };
            let each = shares.iter().filter_map(|(id, share)| Some(share * strength(self.layers.get(id)?)));
            each.reduce(|a, b| (a + b).min(1.0))
        };
        sky.rain = fall(&[(RAIN, 1.0), (HAIL, 1.0), (SLEET, 0.5)]).unwrap_or(sky.rain);
        sky.snow = fall(&[(SNOW, 1.0), (SLEET, 0.5)]).unwrap_or(sky.snow);
        sky.wetness = self.surfaces.get(&WET).copied().unwrap_or(sky.wetness);
        sky.snow_cover = self.surfaces.get(&SNOW_COVERED).copied().unwrap_or(sky.snow_cover);
    }
}

/// Returns the command that has just the fields by which two skies differ.
fn command(from: &Outdoors, to: &Outdoors) -> SetEnvironment {
    let changed = |of: fn(&Outdoors) -> f64| Some(of(to)).filter(|&value| value != of(from));
    // Stating the rain drops a stated wetness, and likewise for snow.
    let rain_differs = (from.rain, from.wetness) != (to.rain, to.wetness);
    let snow_differs = (from.snow, from.snow_cover) != (to.snow, to.snow_cover);
    let visibility_differs = from.visibility != to.visibility;
    SetEnvironment {
        time: changed(|sky| sky.time).map(format_time),
        time_rate: changed(|sky| sky.time_rate),
        latitude: changed(|sky| sky.latitude),
        longitude: changed(|sky| sky.longitude),
        visibility: to.visibility.filter(|_| visibility_differs),
        auto_visibility: (visibility_differs && to.visibility.is_none()).then_some(true),
        clouds: changed(|sky| sky.clouds),
        rain: rain_differs.then_some(to.rain),
        wetness: to.wetness.filter(|_| rain_differs),
        snow: snow_differs.then_some(to.snow),
        snow_cover: to.snow_cover.filter(|_| snow_differs),
        wind: Some(to.wind).filter(|&wind| wind != from.wind),
        fog_top: changed(|sky| sky.fog_top),
        fog_visibility: changed(|sky| sky.fog_visibility),
        ..SetEnvironment::new()
    }
}
