//! A camera flight across the terrain. It ends one map width from its start, so it loops without a jump.

use super::{erosion::MAP_WIDTH, grid::Grid};
use glam::{DQuat, DVec2, DVec3, EulerRot};
use std::f64::consts::TAU;
use vizir_formats::track::{Frame, Lens};

pub const FPS: f64 = 30.0;
const FRAMES: usize = 1800;

/// The least height over the ground, in metres.
const CLEARANCE: f64 = 280.0;
/// The number of frames that the climb to a mountain takes, and the descent after it.
const CLIMB_FRAMES: usize = 110;

pub fn frames(heights: &Grid) -> Vec<Frame> {
    // The flight weaves northwards, and passes the highest peak two thirds of the way along.
    let peak = (0..heights.values.len()).max_by(|&a, &b| heights.values[a].total_cmp(&heights.values[b])).unwrap_or(0);
    let peak = DVec2::new((peak % heights.side) as f64, (peak / heights.side) as f64) / heights.side as f64;
    let ground_track = |frame: f64| {
        let progress = frame / FRAMES as f64 - 2.0 / 3.0;
        peak + DVec2::new(0.08 + 0.05 * (2.0 * TAU * progress).sin() + 0.012 * (3.0 * TAU * progress).sin(), -progress)
    };
    let window = |values: &[f64], frame: usize| {
        (0..=2 * CLIMB_FRAMES).map(|step| values[(frame + step + FRAMES - CLIMB_FRAMES) % FRAMES]).collect::<Vec<_>>()
    };
    // A moving average of the moving maximum is smooth, and nowhere below the ground.
    let ground: Vec<f64> = (0..FRAMES).map(|it| heights.sample(ground_track(it as f64).as_vec2()).into()).collect();
    let window_max: Vec<f64> =
        (0..FRAMES).map(|frame| window(&ground, frame).into_iter().fold(0.0, f64::max)).collect();
    let hann_weight =
        |step: usize| (1.0 - (TAU * step as f64 / (2 * CLIMB_FRAMES) as f64).cos()) / (2 * CLIMB_FRAMES) as f64;
    let smoothed_max = |frame| {
        window(&window_max, frame).into_iter().enumerate().map(|(step, it)| it * hann_weight(step)).sum::<f64>()
    };
    let position = |frame: usize| {
        let point = ground_track(frame as f64) * f64::from(MAP_WIDTH);
        DVec3::new(point.x, smoothed_max(frame) + CLEARANCE, point.y)
    };
    let heading = |frame: f64| {
        let step = ground_track(frame + 1.0) - ground_track(frame - 1.0);
        f64::atan2(-step.x, -step.y)
    };
    let pose = |frame: usize| {
        let at = frame as f64;
        let step = position(frame + 1) - position(frame);
        let pitch = 0.35 * step.normalize().y.asin() - 0.14;
        let bank = 0.6 * FPS * (heading(at + 1.0) - heading(at - 1.0));
        let rotation = DQuat::from_euler(EulerRot::YXZ, heading(at), pitch, bank);
        let lens = Lens::default();
        Frame::new(position(frame), rotation, Lens { y: Some(50.0), ..lens })
    };
    (0..FRAMES).map(pose).collect()
}
