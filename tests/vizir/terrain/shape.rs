//! Ray hits and the GPU's depths, against the reference ray march.

use super::{
    height,
    reference::{Reference, SCALE},
    reply_to, write_heights,
};
use crate::support::*;
use glam::{DQuat, DVec3, EulerRot};
use serde_json::json;
use vizir::{Engine, Scene};

const REACH: f64 = 256.0;

/// Shows each pixel's distance along the view's axis, as a share of `REACH` in three digits of 6 bits.
const DEPTH_SHADER: &str = r#"[[FX]]
sampler2D depthBuf;
context DEPTH { VertexShader = compile WGSL VS; PixelShader = compile WGSL FS; ZFunc = Always; }
[[VS]]
#include "builtin:shaders/include/quad.wgsl"
[[FS]]
#include "builtin:shaders/include/color.wgsl"
@fragment fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let depth = textureLoad(depthBuf, vec2u(pixel.xy), 0).r;
    let point = frame.world_from_clip * vec4f(0.0, 0.0, depth, 1.0);
    let share = u32(min(dot(point.xyz / point.w, frame.forward) * 1024.0, 262143.0));
    return vec4f(linear_from_srgb(vec3f(((vec3u(share) >> vec3u(12, 6, 0)) & vec3u(63)) * 4 + 2) / 255.0), 1.0);
}"#;

const DEPTH_PIPELINE: &str = r#"<Pipeline conventions="Vizir">
<Setup><RenderTarget id="DEPTH" depthBuf="true" numColBufs="1"/></Setup>
<CommandQueue><Stage id="All">
  <SwitchTarget target="DEPTH"/><ClearTarget depthBuf="true"/><DrawGeometry context="OPAQUE"/>
  <SwitchTarget target=""/><BindBuffer sampler="depthBuf" sourceRT="DEPTH" bufIndex="32"/>
  <DrawQuad material="depth.material.xml" context="DEPTH"/>
</Stage></CommandQueue></Pipeline>"#;

fn depth_fixture(side: u32) -> Fixture {
    let mut fixture = Fixture::with_pipeline("depth.pipeline.xml");
    fixture.settings.size = [side; 2];
    fixture.write("depth.pipeline.xml", DEPTH_PIPELINE);
    fixture.write("depth.shader", DEPTH_SHADER);
    fixture.material("depth", "", "depth.shader", "");
    fixture.write("exact.material.xml", r#"<Material><Uniform name="coarseness" a="0"/></Material>"#);
    fixture
}

#[derive(Clone, Copy)]
struct Probe {
    eye: DVec3,
    /// In degrees.
    yaw_pitch_roll: [f64; 3],
    is_orthographic: bool,
}

/// A pixel's ray, and the depth that the GPU drew there.
struct DepthSample {
    origin: DVec3,
    /// The ray's direction, scaled to one metre of depth.
    step: DVec3,
    /// `None` where there is no ground.
    depth: Option<f64>,
}

fn depths(fixture: &Fixture, node: &str, probe: Probe) -> Vec<DepthSample> {
    let Probe { eye, yaw_pitch_roll, is_orthographic } = probe;
    let [ry, rx, rz] = yaw_pitch_roll;
    let half = if is_orthographic { 40.0 } else { 0.05 };
    let planes = format!(r#"leftPlane="-{half}" rightPlane="{half}" bottomPlane="-{half}" topPlane="{half}""#);
    let pose = format!(r#"tx="{}" ty="{}" tz="{}" rx="{rx}" ry="{ry}" rz="{rz}""#, eye.x, eye.y, eye.z);
    let camera =
        format!(r#"<Camera name="Probe" {pose} {planes} farPlane="{REACH}" orthographic="{is_orthographic}"/>"#);
    let mut engine = fixture.engine(&format!("{node}{camera}"));
    run(&mut engine, r#"{"cmd": "play", "camera": "Probe"}"#);
    let picture = engine.picture().unwrap();
    let side = fixture.settings.size[0];
    let turn = DQuat::from_euler(EulerRot::YXZ, ry.to_radians(), rx.to_radians(), rz.to_radians());
    let sample = |at: [u32; 2]| {
        let [x, y] = at.map(|pixel| (2.0 * f64::from(pixel) + 1.0) / f64::from(side) - 1.0);
        let aside = turn * DVec3::new(x, -y, 0.0);
        let ahead = turn * DVec3::NEG_Z;
        let depth = pixel(&picture, at).iter().fold(0.0, |sum, digit| 64.0 * sum + f64::from(digit / 4)) / 1024.0;
        let [origin, step] = if is_orthographic { [eye + half * aside, ahead] } else { [eye, ahead + 0.5 * aside] };
        DepthSample { origin, step, depth: (depth < REACH - 0.1).then_some(depth) }
    };
    (0..side * side).map(|index| sample([index % side, index / side])).collect()
}

#[test]
fn the_devices_depths_are_those_of_the_reference() {
    let fixture = depth_fixture(20);
    for land in Reference::all() {
        let node = land.node(&fixture, r#"material="exact.material.xml""#);
        for probe in [
            Probe { eye: DVec3::new(-9.0, 31.0, 71.0), yaw_pitch_roll: [-70.0, -19.0, 25.0], is_orthographic: false },
            Probe { eye: DVec3::new(61.0, 70.0, 83.0), yaw_pitch_roll: [20.0, -55.0, 100.0], is_orthographic: true },
        ] {
            let mut grounds = 0;
            let mut wrong = Vec::new();
            for DepthSample { origin, step, depth: got } in depths(&fixture, &node, probe) {
                let wanted = land.march(origin, step.normalize(), REACH * step.length()).map(|it| it / step.length());
                grounds += usize::from(wanted.is_some());
                if (got.unwrap_or(-1.0) - wanted.unwrap_or(-1.0)).abs() > 0.01 {
                    wrong.push((got, wanted));
                }
            }
            assert!(grounds > 150 && wrong.len() <= 3, "{node}: {grounds} pixels of ground, and {wrong:?}");
        }
    }
}

#[test]
fn coarse_ground_has_no_holes_and_stays_within_a_pixel() {
    let fixture = depth_fixture(64);
    let turn = std::f64::consts::TAU;
    let hill = |at: u32| (f64::from(at % 300) / 300.0 * turn).sin() * (f64::from(at / 300) / 173.0 * turn).cos();
    let heights: Vec<f64> = (0..300 * 173).map(|at| 0.4 + 0.3 * hill(at)).collect();
    for columns in [false, true] {
        let land = Reference { size: [300, 173], heights: heights.clone(), columns, periodic: true };
        let probe = Probe { eye: DVec3::Y * 50.0, yaw_pitch_roll: [30.0, -42.0, 5.0], is_orthographic: false };
        for DepthSample { origin, step, depth } in depths(&fixture, &land.node(&fixture, ""), probe) {
            let (point, pixel) = depth.map(|depth| (origin + depth * step, DVec3::Y * depth / 64.0)).unwrap();
            assert!(land.contains(point - pixel) && !land.contains(point + pixel), "{point} is off the ground");
        }
    }
}

#[test]
fn rays_from_anywhere_hit_where_the_reference_does() {
    let fixture = Fixture::new();
    let mut random = fastrand::Rng::with_seed(1);
    let turn = DQuat::from_rotation_y(0.5);
    let shift = DVec3::new(6e6, -3.0, 40.0);
    let placement = format!(r#"tx="6e6" ty="-3" tz="40" ry="{}""#, 0.5f64.to_degrees());
    for land in Reference::all() {
        let mut engine = Engine::new(Scene::open(fixture.scene_file(&land.node(&fixture, &placement))).unwrap(), None);
        let mut hits = 0;
        for _ in 0..250 {
            let mut point = || DVec3::new(random.f64(), random.f64(), random.f64()) * SCALE;
            let origin = 1.6 * point() - 0.3 * SCALE;
            let direction = (point() * DVec3::new(1.0, 0.4, 1.0) - origin).normalize();
            let from = (turn * origin + shift).to_array();
            let along = (turn * direction).to_array();
            let hit = &reply_to(
                &mut engine,
                json!({"cmd": "ray", "origin": from, "direction": along, "distance": 120}),
            )["hit"];
            let wanted = land.march(origin, direction, 120.0);
            let Some(got) = hit["distance"].as_f64() else {
                assert_eq!(wanted, None, "from {origin} along {direction}");
                continue;
            };
            // The hit is on the surface, and the reference finds nothing before it.
            let point = origin + got * direction;
            assert!(
                land.contains(point + 1e-6 * direction) && got < wanted.unwrap_or(120.0) + 1e-6,
                "{hit} {wanted:?}"
            );
            if got > 0.0 {
                let normal = turn.inverse() * DVec3::from([0, 1, 2].map(|axis| hit["normal"][axis].as_f64().unwrap()));
                let beside = normal.any_orthonormal_pair();
                for beside in [beside.0, beside.1].map(|it| point + 1e-4 * it) {
                    assert!(land.contains(beside - 1e-6 * normal) && !land.contains(beside + 1e-6 * normal), "{hit}");
                }
                hits += 1;
            }
        }
        assert!(hits > 100, "{hits}");
    }
}

#[test]
fn a_ray_tells_the_texel_and_ends_in_an_endless_valley() {
    let fixture = Fixture::new();
    write_heights(&fixture, [2, 1], |i, _| f64::from(i));
    for (mode, share) in [("smooth", 0.25), ("columns", 0.0)] {
        let node = format!(r#"<Terrain heightmap="height.png" periodic="1" mode="{mode}" sx="8"/>"#);
        let mut engine = Engine::new(Scene::open(fixture.scene_file(&node)).unwrap(), None);
        assert_eq!(height(&mut engine, 8e9 + 1.0, -0.5), share);
        let down = run(&mut engine, r#"{"cmd": "ray", "origin": [-7, 9, 0], "direction": [0, -1, 0]}"#);
        assert_eq!(json!(down)["hit"]["texel"], json!([0, 0]));
        let along = reply_to(&mut engine, json!({"cmd": "ray", "origin": [1, 0.5, 0], "direction": [0, 0, 1]}));
        assert_eq!(along, json!({"hit": null}));
    }
}

#[test]
fn a_ray_lands_however_far_it_runs_along_an_endless_valley() {
    let fixture = Fixture::new();
    // Columns of 1 m: a wall along z in every fourth, and a bump of 0.25 m in every fourth of the valley's.
    write_heights(&fixture, [4, 4], |i, j| if i == 3 { 1.0 } else { f64::from(i == 0 && j == 2) * 0.25 });
    let node = r#"<Terrain heightmap="height.png" periodic="1" mode="columns" sx="4" sz="4"/>"#;
    let mut engine = Engine::new(Scene::open(fixture.scene_file(node)).unwrap(), None);
    let ray = |direction: [f64; 3]| json!({"cmd": "ray", "origin": [0.5, 0.75, 0], "direction": direction});
    let mut landing = |direction| reply_to(&mut engine, ray(direction))["hit"]["position"][2].as_f64().unwrap();

    let sunk = (0.75 - (0.25f64 * 65535.0).round() / 65535.0) / 1e-8;
    assert!((sunk..sunk + 4.0).contains(&landing([0.0, -1e-8, 1.0])), "on the first bump that is high enough");
    assert!((landing([2.5e-6, 0.0, 1.0]) - 1e6).abs() < 0.01, "on the wall that it drifts towards");

    let mut short = ray([0.0, -1e-8, 1.0]);
    short["distance"] = json!(sunk - 10.0);
    assert_eq!(reply_to(&mut engine, short), json!({"hit": null}));
    let undecided = engine.run(&ray([1e-10, 0.0, 1.0]).to_string().parse().unwrap()).unwrap_err();
    assert_mentions(&undecided.to_string(), &["endless land", "distance"]);
}
