//! A flight across the land. It ends one map further on than it starts, so it loops without a jump.

use super::{field::Field, relief::WIDTH};
use glam::{DQuat, DVec2, DVec3, EulerRot};
use std::f64::consts::TAU;
use vizir_formats::track::{Frame, Lens};

pub const FPS: f64 = 30.0;
const FRAMES: usize = 1800;

/// The least height over the ground, in metres.
const CLEARANCE: f64 = 280.0;
/// The frames before and after a mountain that it spends on climbing over it.
const FORESIGHT: usize = 110;

pub fn frames(heights: &Field) -> Vec<Frame> {
    // It weaves northwards, and passes the highest peak two thirds of the way along.
    let peak = (0..heights.values.len()).max_by(|&a, &b| heights.values[a].total_cmp(&heights.values[b])).unwrap_or(0);
    let peak = DVec2::new((peak % heights.side) as f64, (peak / heights.side) as f64) / heights.side as f64;
    let track = |frame: f64| {
        let share = frame / FRAMES as f64 - 2.0 / 3.0;
        peak + DVec2::new(0.08 + 0.05 * (2.0 * TAU * share).sin() + 0.012 * (3.0 * TAU * share).sin(), -share)
    };
    let near = |values: &[f64], frame: usize| {
        (0..=2 * FORESIGHT).map(|step| values[(frame + step + FRAMES - FORESIGHT) % FRAMES]).collect::<Vec<_>>()
    };
    // A weighted mean of greatest heights is smooth, and nowhere below the ground.
    let ground: Vec<f64> = (0..FRAMES).map(|it| heights.sample(track(it as f64).as_vec2()).into()).collect();
    let safe: Vec<f64> = (0..FRAMES).map(|frame| near(&ground, frame).into_iter().fold(0.0, f64::max)).collect();
    let weight = |step: usize| (1.0 - (TAU * step as f64 / (2 * FORESIGHT) as f64).cos()) / (2 * FORESIGHT) as f64;
    let mean = |frame| near(&safe, frame).into_iter().enumerate().map(|(step, it)| it * weight(step)).sum::<f64>();
    let position = |frame: usize| {
        let place = track(frame as f64) * f64::from(WIDTH);
        DVec3::new(place.x, mean(frame) + CLEARANCE, place.y)
    };
    let heading = |frame: f64| {
        let step = track(frame + 1.0) - track(frame - 1.0);
        f64::atan2(-step.x, -step.y)
    };
    let pose = |frame: usize| {
        let (at, step) = (frame as f64, position(frame + 1) - position(frame));
        let (pitch, bank) =
            (0.35 * step.normalize().y.asin() - 0.14, 0.6 * FPS * (heading(at + 1.0) - heading(at - 1.0)));
        let (rotation, lens) = (DQuat::from_euler(EulerRot::YXZ, heading(at), pitch, bank), Lens::default());
        Frame { position: position(frame), rotation, lens: Lens { y: Some(50.0), ..lens }, cut: false }
    };
    (0..FRAMES).map(pose).collect()
}
