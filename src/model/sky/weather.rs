//! The weather as numbers, and how commands make it fade.

use super::{atmosphere, ephemeris::Observer};
use glam::{DVec3, FloatExt};
use serde::{Deserialize, Serialize};
use vizir_formats::scene::outdoors::Outdoors;

/// Extinction times visibility, by Koschmieder's law for a contrast of 2%: -ln 0.02.
pub const KOSCHMIEDER: f64 = 3.912_023;

/// The visibilities in metres that the heaviest rain and snow leave, unless one is stated.
const RAIN_VISIBILITY: f64 = 1200.0;
const SNOW_VISIBILITY: f64 = 400.0;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// The weather at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditions {
    /// Per metre, for green light, outside the ground fog.
    pub extinction: f64,
    /// What the ground fog adds to that.
    pub fog_extinction: f64,
    /// The depth of the ground fog in metres.
    pub fog_top: f64,
    /// These five are from 0 to 1.
    pub clouds: f64,
    pub rain: f64,
    pub snow: f64,
    pub wetness: f64,
    pub snow_cover: f64,
    /// In m/s.
    pub wind: DVec3,
}

impl Conditions {
    /// Returns whether surfaces in the open are wet or white.
    pub fn covers_surfaces(&self) -> bool {
        self.wetness > 0.0 || self.snow_cover > 0.0
    }

    /// Returns whether rain or snow falls or lies.
    pub fn has_precipitation(&self) -> bool {
        self.rain > 0.0 || self.snow > 0.0 || self.covers_surfaces()
    }

    /// Settles what a description leaves open. Rain and snow bring their own clouds.
    pub fn of(desc: &Outdoors) -> Self {
        let Outdoors { rain, snow, .. } = *desc;
        let of_precipitation = KOSCHMIEDER * (rain / RAIN_VISIBILITY + snow / SNOW_VISIBILITY);
        let unstated = f64::from(atmosphere::ground_extinction().y) + of_precipitation;
        Self {
            extinction: desc.visibility.map_or(unstated, |visibility| KOSCHMIEDER / visibility),
            fog_extinction: if desc.fog_top > 0.0 { KOSCHMIEDER / desc.fog_visibility } else { 0.0 },
            fog_top: desc.fog_top,
            clouds: desc.clouds.max((3.0 * rain.max(snow)).min(1.0).sqrt()),
            rain,
            snow,
            wetness: desc.wetness.unwrap_or(rain.sqrt()),
            snow_cover: desc.snow_cover.unwrap_or(snow.sqrt()),
            wind: desc.wind.into(),
        }
    }
}

/// The two clocks of a sky, in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clocks {
    /// The scene's clock with its overtime, which moves the sun and the air. It can be sought and reversed.
    pub scene: f64,
    /// The time outside pauses, over which changes fade. It never goes back.
    pub running: f64,
}

/// An offset from a value's target, which falls linearly to zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Fade {
    offset: f64,
    /// By [`Clocks::running`].
    start: f64,
    seconds: f64,
}

impl Fade {
    fn progress(&self, running: f64) -> f64 {
        if self.seconds > 0.0 { ((running - self.start) / self.seconds).clamp(0.0, 1.0) } else { 1.0 }
    }

    fn offset_at(&self, running: f64) -> f64 {
        self.offset.lerp(0.0, self.progress(running))
    }

    /// Returns the integral of the offset since its start.
    fn integral(&self, running: f64) -> f64 {
        let progress = self.progress(running);
        self.offset * self.seconds * progress * (1.0 - progress / 2.0)
    }
}

/// Each value fades by itself, so a new hour does not cut short a rain that is setting in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Fades {
    time: Fade,
    latitude: Fade,
    longitude: Fade,
    /// Of the logarithm, so that visibility closes in at an even pace.
    extinction: Fade,
    fog_extinction: Fade,
    fog_top: Fade,
    clouds: Fade,
    rain: Fade,
    snow: Fade,
    wetness: Fade,
    snow_cover: Fade,
    wind: [Fade; 3],
}

/// The wind from one change to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct WindSpell {
    /// By [`Clocks::running`].
    start: f64,
    target: DVec3,
    fades: [Fade; 3],
    /// What makes its travel go on from that of the spell before.
    offset: DVec3,
}

impl WindSpell {
    fn travel(&self, running: f64) -> DVec3 {
        self.offset + self.target * (running - self.start) + DVec3::from(self.fades.map(|fade| fade.integral(running)))
    }
}

/// The last changes of the wind, which smoke that is still in the air has been through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WindHistory(Vec<WindSpell>);

impl WindHistory {
    /// The oldest spell stands for all before it. Only a wind that changes in many small steps gets that far within a
    /// particle's life.
    const MAX_SPELLS: usize = 64;

    /// Returns the integral of the wind up to a time, from any start, or `None` if it has never changed.
    pub fn travel(&self, running: f64) -> Option<DVec3> {
        let index = self.0.partition_point(|spell| spell.start <= running).saturating_sub(1);
        Some(self.0.get(index)?.travel(running))
    }

    fn change(&mut self, from: DVec3, target: DVec3, fades: [Fade; 3], start: f64) {
        if self.0.is_empty() {
            self.0.push(WindSpell { start, target: from, fades: Default::default(), offset: DVec3::ZERO });
        }
        let mut spell = WindSpell { start, target, fades, offset: DVec3::ZERO };
        spell.offset = self.travel(start).unwrap_or_default() - spell.travel(start);
        self.0.push(spell);
        self.0.drain(..self.0.len().saturating_sub(Self::MAX_SPELLS));
    }
}

/// A sky's date, site and weather as a function of its clocks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkyState {
    /// What holds once all has faded. Its time is that at `since`.
    target: Outdoors,
    /// The scene's clock at the last command.
    since: f64,
    /// The air's displacement at `since`, less the part of the wind's fades.
    drift: DVec3,
    fades: Fades,
    #[serde(default)]
    pub wind_history: WindHistory,
}

/// Returns the value nearest to 0 that differs from `offset` by whole periods.
fn shortest(offset: f64, period: f64) -> f64 {
    offset - period * (offset / period).round()
}

impl SkyState {
    /// Returns the state of a sky that no command has changed.
    pub fn new(desc: &Outdoors) -> Self {
        Self {
            target: desc.clone(),
            since: 0.0,
            drift: DVec3::ZERO,
            fades: Fades::default(),
            wind_history: WindHistory::default(),
        }
    }

    /// Returns what it is fading to, with the time that it has now.
    pub fn target(&self, clocks: Clocks) -> Outdoors {
        Outdoors { time: self.target.time + self.target.time_rate * (clocks.scene - self.since), ..self.target.clone() }
    }

    pub fn observer(&self, clocks: Clocks) -> Observer {
        let Outdoors { time, latitude, longitude, .. } = self.target(clocks);
        let offset = |fade: Fade| fade.offset_at(clocks.running);
        Observer {
            time: time + offset(self.fades.time),
            latitude: (latitude + offset(self.fades.latitude)).clamp(-90.0, 90.0),
            longitude: shortest(longitude + offset(self.fades.longitude), 360.0),
        }
    }

    pub fn conditions(&self, clocks: Clocks) -> Conditions {
        let Self { fades, .. } = self;
        let target = Conditions::of(&self.target);
        let offset = |fade: Fade| fade.offset_at(clocks.running);
        let share = |target: f64, fade| (target + offset(fade)).clamp(0.0, 1.0);
        Conditions {
            extinction: target.extinction * offset(fades.extinction).exp(),
            fog_extinction: (target.fog_extinction + offset(fades.fog_extinction)).max(0.0),
            fog_top: target.fog_top + offset(fades.fog_top),
            clouds: share(target.clouds, fades.clouds),
            rain: share(target.rain, fades.rain),
            snow: share(target.snow, fades.snow),
            wetness: share(target.wetness, fades.wetness),
            snow_cover: share(target.snow_cover, fades.snow_cover),
            wind: target.wind + DVec3::from(fades.wind.map(offset)),
        }
    }

    /// Returns the metres that the air has moved: the integral of the wind.
    pub fn drift(&self, clocks: Clocks) -> DVec3 {
        let of_fades = DVec3::from(self.fades.wind.map(|fade| fade.integral(clocks.running)));
        self.drift + DVec3::from(self.target.wind) * (clocks.scene - self.since) + of_fades
    }

    /// Starts to fade each value that differs from its [target](Self::target). The hour goes the short way round the clock, and
    /// the date changes at once.
    pub fn fade_to(&mut self, target: Outdoors, seconds: f64, clocks: Clocks) {
        let drift = self.drift(clocks);
        let old = self.target(clocks);
        let (before, after) = (Conditions::of(&old), Conditions::of(&target));
        let Self { fades, .. } = self;
        let [wind_x, wind_y, wind_z] = &mut fades.wind;
        let changes = [
            (&mut fades.time, old.time - target.time),
            (&mut fades.latitude, old.latitude - target.latitude),
            (&mut fades.longitude, old.longitude - target.longitude),
            (&mut fades.extinction, (before.extinction / after.extinction).ln()),
            (&mut fades.fog_extinction, before.fog_extinction - after.fog_extinction),
            (&mut fades.fog_top, before.fog_top - after.fog_top),
            (&mut fades.clouds, before.clouds - after.clouds),
            (&mut fades.rain, before.rain - after.rain),
            (&mut fades.snow, before.snow - after.snow),
            (&mut fades.wetness, before.wetness - after.wetness),
            (&mut fades.snow_cover, before.snow_cover - after.snow_cover),
            (wind_x, before.wind.x - after.wind.x),
            (wind_y, before.wind.y - after.wind.y),
            (wind_z, before.wind.z - after.wind.z),
        ];
        for (fade, change) in changes.into_iter().filter(|&(_, change)| change != 0.0) {
            *fade = Fade { offset: fade.offset_at(clocks.running) + change, start: clocks.running, seconds };
        }
        fades.time.offset = shortest(fades.time.offset, SECONDS_PER_DAY);
        fades.longitude.offset = shortest(fades.longitude.offset, 360.0);
        if before.wind != after.wind {
            self.wind_history.change(before.wind, after.wind, fades.wind, clocks.running);
        }
        self.target = target;
        self.since = clocks.scene;
        self.drift += drift - self.drift(clocks);
    }
}
