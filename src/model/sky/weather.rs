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
            fog_extinction: fog_share(desc) * KOSCHMIEDER / desc.fog_visibility,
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

fn fog_share(desc: &Outdoors) -> f64 {
    f64::from(desc.fog_top > 0.0)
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

    /// Takes up a step of its target, from where it is now. With no step, it only ever gets shorter.
    fn restart(&mut self, step: f64, is_named: bool, seconds: f64, running: f64) {
        if step != 0.0 || is_named && running + seconds < self.start + self.seconds {
            *self = Self { offset: self.offset_at(running) + step, start: running, seconds };
        }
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
    fog_visibility: Fade,
    fog_top: Fade,
    /// Of the share of its extinction that the ground fog has, as it comes and goes.
    fog_share: Fade,
    clouds: Fade,
    rain: Fade,
    snow: Fade,
    wind: [Fade; 3],
    /// These three are offsets from what is stated, or else follows from the faded rain and snow. The first is of the logarithm.
    extinction: Fade,
    wetness: Fade,
    snow_cover: Fade,
}

/// The values that a command names. Even if it leaves their targets alone, it may hurry their fades.
#[derive(Clone, Copy)]
pub struct Named {
    pub site: bool,
    pub visibility: bool,
    pub fog: bool,
    pub clouds: bool,
    pub rain: bool,
    pub snow: bool,
    pub wetness: bool,
    pub snow_cover: bool,
    pub wind: bool,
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
    /// Beyond this many, the shortest are merged. The oldest stands for all time before it.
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
        if self.0.len() > Self::MAX_SPELLS {
            self.merge_shortest(start);
        }
    }

    /// Puts one even wind in the place of the two spells that are shortest for their age. It carries the air as far as they did.
    fn merge_shortest(&mut self, now: f64) {
        let spells = &mut self.0;
        let weight =
            |&first: &usize| (spells[first + 2].start - spells[first].start) / (1.0 + now - spells[first].start);
        let Some(first) = (1..spells.len() - 2).min_by(|a, b| weight(a).total_cmp(&weight(b))) else { return };
        let (start, end) = (spells[first].start, spells[first + 2].start);
        let offset = spells[first].travel(start);
        let target = (spells[first + 2].travel(end) - offset) / (end - start).max(1e-9);
        spells.splice(first..first + 2, [WindSpell { start, target, fades: Default::default(), offset }]);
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
        let Self { fades, target, .. } = self;
        let offset = |fade: Fade| fade.offset_at(clocks.running);
        let share = |target: f64, fade| (target + offset(fade)).clamp(0.0, 1.0);
        let settled = Conditions::of(&self.with_faded_clouds(target, clocks));
        let fog_visibility = target.fog_visibility * offset(fades.fog_visibility).exp();
        Conditions {
            extinction: settled.extinction * offset(fades.extinction).exp(),
            fog_extinction: share(fog_share(target), fades.fog_share) * KOSCHMIEDER / fog_visibility,
            fog_top: target.fog_top + offset(fades.fog_top),
            wetness: share(settled.wetness, fades.wetness),
            snow_cover: share(settled.snow_cover, fades.snow_cover),
            wind: settled.wind + DVec3::from(fades.wind.map(offset)),
            ..settled
        }
    }

    /// Returns a description with the clouds, rain and snow that there are now.
    fn with_faded_clouds(&self, desc: &Outdoors, clocks: Clocks) -> Outdoors {
        let Self { fades, target, .. } = self;
        let share = |target: f64, fade: Fade| (target + fade.offset_at(clocks.running)).clamp(0.0, 1.0);
        Outdoors {
            clouds: share(target.clouds, fades.clouds),
            rain: share(target.rain, fades.rain),
            snow: share(target.snow, fades.snow),
            ..desc.clone()
        }
    }

    /// Returns the metres that the air has moved: the integral of the wind.
    pub fn drift(&self, clocks: Clocks) -> DVec3 {
        let of_fades = DVec3::from(self.fades.wind.map(|fade| fade.integral(clocks.running)));
        self.drift + DVec3::from(self.target.wind) * (clocks.scene - self.since) + of_fades
    }

    /// Starts to fade each value that differs from its [target](Self::target). The hour goes the short way round the clock, and
    /// the date changes at once.
    pub fn fade_to(&mut self, target: Outdoors, named: Named, seconds: f64, clocks: Clocks) {
        let drift = self.drift(clocks);
        let old = self.target(clocks);
        let [before, after] = [&old, &target].map(|desc| Conditions::of(&self.with_faded_clouds(desc, clocks)));
        let Self { fades, .. } = self;
        let old_wind_fades = fades.wind;
        let [wind_x, wind_y, wind_z] = &mut fades.wind;
        let steps = [
            (&mut fades.time, old.time - target.time, false),
            (&mut fades.latitude, old.latitude - target.latitude, named.site),
            (&mut fades.longitude, old.longitude - target.longitude, named.site),
            (&mut fades.fog_visibility, (old.fog_visibility / target.fog_visibility).ln(), named.fog),
            (&mut fades.fog_top, old.fog_top - target.fog_top, named.fog),
            (&mut fades.fog_share, fog_share(&old) - fog_share(&target), named.fog),
            (&mut fades.clouds, old.clouds - target.clouds, named.clouds),
            (&mut fades.rain, old.rain - target.rain, named.rain),
            (&mut fades.snow, old.snow - target.snow, named.snow),
            (wind_x, before.wind.x - after.wind.x, named.wind),
            (wind_y, before.wind.y - after.wind.y, named.wind),
            (wind_z, before.wind.z - after.wind.z, named.wind),
            (&mut fades.extinction, (before.extinction / after.extinction).ln(), named.visibility),
            (&mut fades.wetness, before.wetness - after.wetness, named.wetness),
            (&mut fades.snow_cover, before.snow_cover - after.snow_cover, named.snow_cover),
        ];
        for (fade, step, is_named) in steps {
            fade.restart(step, is_named, seconds, clocks.running);
        }
        fades.time.offset = shortest(fades.time.offset, SECONDS_PER_DAY);
        fades.longitude.offset = shortest(fades.longitude.offset, 360.0);
        if fades.wind != old_wind_fades {
            self.wind_history.change(before.wind, after.wind, fades.wind, clocks.running);
        }
        self.target = target;
        self.since = clocks.scene;
        self.drift += drift - self.drift(clocks);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wind_that_gusts_in_every_frame_keeps_its_past() {
        let mut history = WindHistory::default();
        let wind = |frame: u32| DVec3::X * if frame < 600 { 2.0 } else { 8.0 } + DVec3::X * f64::from(frame % 2);
        for frame in 0..1200 {
            history.change(DVec3::ZERO, wind(frame), Default::default(), f64::from(frame) / 60.0);
        }
        assert_eq!(history.0.len(), WindHistory::MAX_SPELLS);
        let travelled = history.travel(20.0).unwrap() - history.travel(5.0).unwrap();
        assert!((travelled.x - (5.0 * 2.5 + 10.0 * 8.5)).abs() < 0.1, "{travelled}");
    }
}
