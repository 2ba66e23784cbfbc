//! Levels of detail and occlusion culling: they draw less, and it does not show.

use crate::support::*;
use std::f64::consts::{PI, TAU};
use vizir::{Gpu, ImportOptions, Picture, Renderer, Scene, Statistics, View, wgpu};

/// Imports `ball.geo`: a lumpy ball of radius 1 and 4,608 triangles. Many instances get it finer levels.
fn import_ball(set: &Set, instances: usize) {
    let (around, down) = (64, 36);
    let grid =
        || (0..=down).flat_map(|row| (0..=around).map(move |column| (f64::from(column) / 64.0, f64::from(row) / 36.0)));
    let point = |(u, v): (f64, f64)| {
        let (ring, radius) = (if v < 1.0 { (PI * v).sin() } else { 0.0 }, 1.0 + 0.1 * (3.0 * TAU * v).sin());
        let (sine, cosine) = (TAU * u.fract()).sin_cos();
        format!("{} {} {} ", radius * ring * cosine, -radius * (PI * v).cos(), -radius * ring * sine)
    };
    let source = |id, stride, values: String| {
        let count = (around + 1) * (down + 1);
        format!(
            r##"<source id="{id}"><float_array id="{id}-a" count="{}">{values}</float_array>
            <technique_common><accessor source="#{id}-a" count="{count}" stride="{stride}"/></technique_common></source>"##,
            count * stride
        )
    };
    let corners = (0..down).flat_map(|row| (0..around).map(move |column| row * 65 + column));
    let indices: String =
        corners.flat_map(|at| [at, at + 1, at + 66, at, at + 66, at + 65]).map(|it| format!("{it} ")).collect();
    let sources = source("p", 3, grid().map(point).collect())
        + &source("t", 2, grid().map(|(u, v)| format!("{u} {v} ")).collect());
    let nodes = r##"<node><instance_geometry url="#g"/></node>"##.repeat(instances);
    let file = format!(
        r##"<COLLADA version="1.4.1"><library_geometries><geometry id="g"><mesh>{sources}
        <vertices id="v"><input semantic="POSITION" source="#p"/></vertices><triangles count="4608">
        <input semantic="VERTEX" source="#v" offset="0"/><input semantic="TEXCOORD" source="#t" offset="0"/><p>{indices}</p>
        </triangles></mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
        {nodes}</visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>"##
    );
    vizir::import(set.write("ball.dae", file), set.path(""), &ImportOptions::default()).unwrap();
}

fn ball(material: &str, attributes: &str) -> String {
    let mesh = format!(r#"<Mesh material="{material}.material.xml" batchStart="0" batchCount="13824"/>"#);
    format!(r#"<Model geometry="ball.geo" {attributes}>{mesh}</Model>"#)
}

fn film(set: &Set, nodes: &str, eyes: &[[f64; 3]]) -> Vec<(Picture, Statistics)> {
    let (mut scene, mut renderer) = set.open(nodes).unwrap();
    let view = scene.player().view();
    let shoot = |&eye| {
        (
            renderer.picture(&mut scene, &view.clone().with_pose(eye, [0.0, 0.0, -1.0], [0.0, 1.0, 0.0])).unwrap(),
            renderer.statistics(),
        )
    };
    eyes.iter().map(shoot).collect()
}

/// The pixels of `a` whose colour lies outside those within one pixel in `b`, by more than `steps`.
fn strays(a: &Picture, b: &Picture, steps: u8) -> usize {
    let [width, height] = a.size();
    let is_stray = |&(x, y): &(u32, u32)| {
        let around = || (0..9).map(|at| pixel(b, [x + at % 3 - 1, y + at / 3 - 1]));
        (0..3).any(|channel| {
            let own = pixel(a, [x, y])[channel];
            around().all(|it| it[channel] > own.saturating_add(steps))
                || around().all(|it| it[channel] < own.saturating_sub(steps))
        })
    };
    (1..width - 1).flat_map(|x| (1..height - 1).map(move |y| (x, y))).filter(is_stray).count()
}

#[test]
fn levels_of_detail_move_no_edge_or_texel_by_more_than_a_pixel() {
    [1, 20].into_iter().for_each(compare_levels);
}

fn compare_levels(instances: usize) {
    let mut set = Set::new();
    (set.settings.size, set.settings.msaa) = ([320; 2], 4);
    import_ball(&set, instances);
    set.png("checks.png", [64, 64], |x, y| if (x / 16 + y / 16) % 2 == 0 { [255; 4] } else { [255, 0, 0, 255] });
    set.paint("checked", "", (WHITE, 1.0), &format!(r#"{UNLIT}<Sampler name="albedoMap" map="checks.png"/>"#));
    set.paint("matt", "", (WHITE, 1.0), "");
    // The last two are stretched, and in the picture's corner.
    let nodes = [
        ball("checked", r#"tx="-1.2" rx="30""#),
        ball("matt", r#"tx="1.2""#),
        ball("green", r#"ty="-3" sx="5" sy="0.5""#),
        ball("checked", r#"tx="7" ty="7" sx="2" sy="2" sz="2""#),
    ];
    let eyes = [3.0, 6.0, 12.0, 30.0, 150.0].map(|distance| [0.0, 0.0, distance]);
    let coarse = film(&set, &nodes.concat(), &eyes);
    set.settings.levels_of_detail = false;
    let full = film(&set, &nodes.concat(), &eyes);
    for ((a, _), (b, _)) in coarse.iter().zip(&full) {
        assert_eq!([strays(a, b, 70), strays(b, a, 70)], [0; 2]);
    }
    let [far, farthest] = [3, 4].map(|at| coarse[at].1.triangles as f64 / full[at].1.triangles as f64);
    assert!(far < 0.8 && farthest < 0.25 && farthest < far, "{far} and {farthest} of the triangles are drawn");
}

/// A near wall that has a slit, and behind it 100 balls in 3 materials.
fn yard(set: &mut Set) -> String {
    set.settings.levels_of_detail = false;
    set.settings.size = [250, 190];
    import_ball(set, 1);
    let walls =
        [-20.02, 20.02].map(|x| square("white", &format!(r#"name="Wall{x}" tx="{x}" tz="-2" sx="20" sy="20""#)));
    let one = |at: usize| {
        ball(
            ["red", "green", "blue"][at % 3],
            &format!(r#"tx="{}" ty="{}" tz="-40""#, (at % 10 * 6) as i32 - 30, (at / 10 * 6) as i32 - 30),
        )
    };
    (0..100).map(one).chain(walls).collect()
}

#[test]
fn occlusion_culling_changes_no_pixel_and_nothing_comes_late_after_a_cut() {
    for (pipeline, msaa) in [("forward", 4), ("deferred", 1)] {
        let mut set = Set::with_pipeline(pipeline);
        set.settings.msaa = msaa;
        let (nodes, eyes) = (yard(&mut set), [[0.0; 3], [0.0, 0.0, -3.0], [0.3, 0.0, 0.0]]);
        let culled = film(&set, &nodes, &eyes);
        set.settings.occlusion_culling = false;
        for ((a, _), (b, plain)) in culled.iter().zip(film(&set, &nodes, &eyes)) {
            alike(a, &b, 0, 0);
            assert_eq!(plain.hidden_triangles, 0);
        }
        assert!(culled[0].0.rgb().contains(&0), "balls should show through the slit");
        assert_eq!([0, 1].map(|at| culled[at].1.hidden_triangles / 4608), [90, 0]);
    }
}

#[test]
fn a_device_with_no_features_draws_the_same_picture() {
    let mut set = Set::new();
    set.glass("glass", RED, 0.02);
    let panes: String = (0..40).map(|at| square("glass", &format!(r#"tz="-1.5" ry="{}""#, at - 20))).collect();
    let nodes = yard(&mut set) + &panes;
    let (device, queue) = pollster::block_on(GPU.adapter().request_device(&wgpu::DeviceDescriptor::default())).unwrap();
    let (plain, mut scene) =
        (Gpu::from_device(GPU.adapter().clone(), device, queue), Scene::open(set.scene_file(&nodes)).unwrap());
    let view = View::look_at([0.0; 3], [0.0, 0.0, -1.0]);
    let [a, b] = [&plain, &GPU]
        .map(|gpu| Renderer::new(gpu, &scene, &set.settings).unwrap().picture(&mut scene, &view).unwrap());
    alike(&a, &b, 1, 0);
}

#[test]
fn nodes_that_move_far_from_their_neighbours_are_found() {
    let set = Set::new();
    let nodes: String =
        (0..200).map(|at| square(["red", "green"][at % 2], &format!(r#"name="N{at}" tx="{at}" tz="50""#))).collect();
    let (mut scene, mut renderer) = set.open(&nodes).unwrap();
    let view = scene.player().view();
    for (name, x) in [("N0", -2.0), ("N199", 2.0), ("N101", 1.9)] {
        scene.place(scene.node(name).unwrap(), [x, 0.0, -3.0], [0.0, 0.0, 0.0, 1.0]).unwrap();
    }
    let picture = renderer.picture(&mut scene, &view).unwrap();
    shows(&picture, LEFT, RED);
    shows(&picture, RIGHT, GREEN);
    assert_eq!(renderer.statistics().triangles, 6);
    assert!(scene.place(scene.meshes()[0], [f64::NAN; 3], [0.0, 0.0, 0.0, 1.0]).is_err());
}

#[test]
fn bench_reports_its_frames() {
    let set = Set::new();
    max_export(&set);
    let bench = |flags| {
        serde_json::from_str::<serde_json::Value>(
            &set.vizir(&format!("bench plant.dae --size 64x64 --json {flags}"))[0],
        )
        .unwrap()
    };
    let report = bench("--every 10");
    assert_eq!(
        [&report["frames"], &report["draw_calls"], &report["triangles"], &report["late_pipelines"]],
        [4, 2, 4, 0]
    );
    let time = |kind: &str, rank: &str| report[kind][rank].as_f64().unwrap();
    assert!(
        [0.0, time("cpu_ms", "median"), time("frame_ms", "median"), time("frame_ms", "p99"), time("frame_ms", "max")]
            .is_sorted()
    );
    assert_eq!(bench("--frame 10 --movers 2")["frames"], 1);
    mentions(&ended(&mut set.command("bench plant.dae --movers 3"), 1)[1], &["2 mesh nodes"]);
}

#[test]
fn a_far_object_whose_shadow_falls_near_casts_it_in_full_detail() {
    let mut set = Set::new();
    set.settings.size = [200; 2];
    import_ball(&set, 20);
    set.paint("matt", "", (WHITE, 1.0), "");
    let nodes = [
        r#"<Light type="directional" shadowMapCount="2" radius="10"/>"#,
        &wall("matt", 2.0),
        &ball("matt", r#"tz="90""#),
    ]
    .concat();
    let coarse = set.picture(&nodes);
    set.settings.levels_of_detail = false;
    assert!(pixel(&coarse, [100, 100])[0] < 100);
    assert_eq!(strays(&coarse, &set.picture(&nodes), 40), 0);
}
