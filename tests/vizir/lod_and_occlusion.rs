//! Occlusion culling: it draws fewer triangles with no visible change.

use crate::{shapes::*, support::*};
use vizir::{Gpu, Renderer, Scene, View, wgpu};

/// A near wall that has a slit, and behind it 100 balls in 3 materials.
fn yard(fixture: &mut Fixture) -> String {
    fixture.settings.levels_of_detail = false;
    fixture.settings.size = [250, 190];
    import_ball(fixture, 1);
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
        let mut fixture = Fixture::with_pipeline(pipeline);
        fixture.settings.msaa = msaa;
        let nodes = yard(&mut fixture);
        let eyes = [[0.0; 3], [0.0, 0.0, -3.0], [0.3, 0.0, 0.0]];
        let culled = film(&fixture, &nodes, &eyes);
        fixture.settings.occlusion_culling = false;
        for ((a, _), (b, plain)) in culled.iter().zip(film(&fixture, &nodes, &eyes)) {
            assert_similar(a, &b, 0, 0);
            assert_eq!(plain.hidden_triangles, 0);
        }
        assert_eq!(culled[0].1.prepass_triangles, 4, "the walls");
        assert!(culled[0].0.rgb().contains(&0), "balls should show through the slit");
        assert_eq!([0, 1].map(|at| culled[at].1.hidden_triangles / 4608), [90, 0]);
    }
}

#[test]
fn a_device_with_no_features_draws_the_same_picture() {
    let mut fixture = Fixture::new();
    fixture.glass("glass", RED, 0.02);
    let panes: String = (0..40).map(|at| square("glass", &format!(r#"tz="-1.5" ry="{}""#, at - 20))).collect();
    let nodes = yard(&mut fixture) + &panes;
    let (device, queue) = pollster::block_on(GPU.adapter().request_device(&wgpu::DeviceDescriptor::default())).unwrap();
    let plain = Gpu::from_device(GPU.adapter().clone(), device, queue);
    let mut scene = Scene::open(fixture.scene_file(&nodes)).unwrap();
    let view = View::look_at([0.0; 3], [0.0, 0.0, -1.0]);
    let [a, b] = [&plain, &GPU]
        .map(|gpu| Renderer::new(gpu, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap());
    assert_similar(&a, &b, 1, 0);
}

#[test]
fn nodes_that_move_far_from_their_neighbours_are_found() {
    let fixture = Fixture::new();
    let nodes: String =
        (0..200).map(|at| square(["red", "green"][at % 2], &format!(r#"name="N{at}" tx="{at}" tz="50""#))).collect();
    let (mut scene, mut renderer) = fixture.open(&nodes).unwrap();
    let view = scene.player().view();
    for (name, x) in [("N0", -2.0), ("N199", 2.0), ("N101", 1.9)] {
        scene.place(scene.node(name).unwrap(), [x, 0.0, -3.0], [0.0, 0.0, 0.0, 1.0]).unwrap();
    }
    let picture = renderer.picture(&mut scene, &view).unwrap();
    assert_pixel(&picture, LEFT, RED);
    assert_pixel(&picture, RIGHT, GREEN);
    assert_eq!(renderer.statistics().triangles, 6);
    assert!(scene.place(scene.meshes()[0], [f64::NAN; 3], [0.0, 0.0, 0.0, 1.0]).is_err());
}

#[test]
fn bench_reports_its_frames() {
    let fixture = Fixture::new();
    max_export(&fixture);
    let bench = |flags| {
        serde_json::from_str::<serde_json::Value>(
            &fixture.vizir(&format!("bench plant.dae --size 64x64 --json {flags}"))[0],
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
    assert!(0.0 < time("device_ms", "max") && time("device_ms", "max") < time("frame_ms", "max"));
    let blit = report["passes"].as_array().unwrap().last().unwrap();
    assert!(blit["name"] == "blit" && blit["count"] == 1 && blit["ms"]["max"].is_f64(), "{blit}");
    assert!(report["device_memory"]["allocated"].as_u64() > Some(0));
    assert_mentions(&fixture.vizir("bench plant.dae --size 64x64 --frame 1")[0], &["device: ", "Opaque", "MiB"]);
    assert_eq!(bench("--frame 10 --movers 2")["frames"], 1);
    assert_mentions(&expect_exit(&mut fixture.command("bench plant.dae --movers 3"), 1)[1], &["2 mesh nodes"]);
}
