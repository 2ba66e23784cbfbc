//! The `environment` command.

use crate::{
    command::{EnvironmentReply, Reply, SetEnvironment, SkyPosition},
    engine::state::State,
    model::sky::{
        ephemeris::{self, Ephemeris, Observer},
        weather::{Conditions, KOSCHMIEDER, Named},
    },
};
use vizir_formats::{
    Error, ErrorKind, Result,
    scene::outdoors::{Outdoors, format_time, parse_time},
};

const MAX_FADE: f64 = 86_400.0;

pub fn set(state: &mut State, set: &SetEnvironment) -> Result<Reply> {
    let time = state.pose().time;
    let world = &mut state.scene.world;
    let Some((id, mut sky)) = world.commanded_sky().map(|(id, sky)| (id, sky.into_owned())) else {
        let cause =
            "the scene has no sky: start with --environment sky, or add <Environment time=\"2026-06-21T12:00:00Z\"/>";
        return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
    };
    let fade = set.fade.unwrap_or(0.0);
    if !(0.0..=MAX_FADE).contains(&fade) {
        return Err(Error::new(format!("the fade is {fade}, and must be 0 to {MAX_FADE} s")));
    }
    let clocks = world.sky_clocks(time);
    let before = sky.target(clocks);
    let target = changed(&before, set)?;
    let reply = describe(&target);
    if *set != SetEnvironment::new() {
        sky.fade_to(target, named(set), fade, clocks);
        world.sky_states.insert(id, sky);
        world.pose_sky(time);
    }
    Ok(Reply::Environment(reply.into()))
}

fn named(set: &SetEnvironment) -> Named {
    Named {
        site: set.latitude.or(set.longitude).is_some(),
        visibility: set.visibility.is_some() || set.auto_visibility.is_some(),
        fog: set.fog_top.or(set.fog_visibility).is_some(),
        clouds: set.clouds.is_some(),
        rain: set.rain.is_some(),
        snow: set.snow.is_some(),
        wetness: set.wetness.or(set.rain).is_some(),
        snow_cover: set.snow_cover.or(set.snow).is_some(),
        wind: set.wind.is_some(),
    }
}

fn changed(before: &Outdoors, set: &SetEnvironment) -> Result<Outdoors> {
    let after = Outdoors {
        time: set.time.as_deref().map_or(Ok(before.time), parse_time)?,
        time_rate: set.time_rate.unwrap_or(before.time_rate),
        latitude: set.latitude.unwrap_or(before.latitude),
        longitude: set.longitude.unwrap_or(before.longitude),
        visibility: set.visibility.or(before.visibility.filter(|_| set.auto_visibility != Some(true))),
        clouds: set.clouds.unwrap_or(before.clouds),
        rain: set.rain.unwrap_or(before.rain),
        snow: set.snow.unwrap_or(before.snow),
        wetness: set.wetness.or(before.wetness.filter(|_| set.rain.is_none())),
        snow_cover: set.snow_cover.or(before.snow_cover.filter(|_| set.snow.is_none())),
        wind: set.wind.unwrap_or(before.wind),
        fog_top: set.fog_top.unwrap_or(before.fog_top),
        fog_visibility: set.fog_visibility.unwrap_or(before.fog_visibility),
    };
    after.check()?;
    Ok(after)
}

fn describe(desc: &Outdoors) -> EnvironmentReply {
    let Outdoors { time, time_rate, latitude, longitude, clouds, rain, snow, wind, fog_top, fog_visibility, .. } =
        *desc;
    let Conditions { extinction, wetness, snow_cover, .. } = Conditions::of(desc);
    let bodies = Ephemeris::new(Observer { time, latitude, longitude });
    let position =
        |direction| SkyPosition { azimuth: ephemeris::azimuth(direction), elevation: ephemeris::elevation(direction) };
    EnvironmentReply {
        sun: position(bodies.sun),
        moon: position(bodies.moon),
        moon_phase: 0.5 + 0.5 * bodies.moon_phase_angle().to_radians().cos(),
        time: format_time(time),
        time_rate,
        latitude,
        longitude,
        visibility: desc.visibility.unwrap_or((KOSCHMIEDER / extinction).round()),
        clouds,
        rain,
        snow,
        wetness,
        snow_cover,
        wind,
        fog_top,
        fog_visibility,
    }
}
