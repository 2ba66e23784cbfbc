//! The device's time for each pass, and its memory.

use crate::support::*;
use serde_json::json;
use std::time::{Duration, Instant};
use vizir::{Renderer, Scene, wgpu};

fn names(renderer: &Renderer) -> Vec<&str> {
    renderer.pass_times().iter().map(|pass| pass.name.as_str()).collect()
}

#[test]
fn the_times_of_the_last_pictures_passes_add_up_and_lie_within_the_call() {
    let fixture = Fixture::new();
    fixture.glass("glass", RED, 0.5);
    let panes = [30, -30].map(|degrees| square("glass", &format!(r#"tz="-4" ry="{degrees}""#)));
    let (mut scene, mut renderer) = fixture.open(&panes.concat()).unwrap();
    let view = scene.player().view();
    let start = Instant::now();
    renderer.picture(&mut scene, &view).unwrap();
    let call = start.elapsed();
    assert_eq!(names(&renderer)[..2], ["Opaque", "OIT capture"]);
    let sum: Duration = renderer.pass_times().iter().map(|pass| pass.time).sum();
    assert_eq!(renderer.statistics().device_time, Some(sum));
    assert!(Duration::ZERO < sum && sum < call, "{sum:?} of {call:?}");

    // More pictures than can wait for their timestamps, the last of which looks away from the glass.
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    };
    let target = GPU.device().create_texture(&descriptor);
    let away = vizir::View::look_at([0.0; 3], [0.0, 0.0, 1.0]);
    for view in std::iter::repeat_n(&view, 8).chain([&away]) {
        renderer.draw(&mut scene, view, &target).unwrap();
    }
    renderer.finish().unwrap();
    assert_eq!(names(&renderer), ["Opaque", "blit"]);
}

#[test]
fn a_device_without_timestamps_has_no_times_and_its_memory_follows_the_pictures_size() {
    let mut fixture = Fixture::new();
    let gpu = plain_device();
    let mut scene = Scene::open(fixture.scene_file(&wall("red", 4.0))).unwrap();
    let view = scene.player().view();
    let [small, large] = [64, 1024].map(|side| {
        fixture.settings.size = [side; 2];
        let mut renderer = Renderer::new(&gpu, &scene, &fixture.settings).unwrap();
        assert_pixel(&renderer.picture(&mut scene, &view).unwrap(), MIDDLE, RED);
        assert_eq!((renderer.statistics().device_time, renderer.pass_times()), (None, &[][..]));
        gpu.memory().unwrap()
    });
    // Colour and depth take four bytes a pixel each.
    assert!((7..=13).contains(&((large.allocated - small.allocated) >> 20)), "{small:?}, {large:?}");
    assert!(large.reserved >= large.allocated);
}

#[test]
fn stats_has_the_passes_and_the_memory() {
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&wall("red", 4.0));
    engine.picture().unwrap();
    let stats = reply_to(&mut engine, json!({"cmd": "stats"}));
    let in_ms = |time: std::time::Duration| time.as_micros() as f64 / 1e3;
    let [culling, opaque] = [0, 1].map(|index| in_ms(engine.pass_times()[index].time));
    let passes = json!([{"name": "culling", "count": 1, "ms": culling}, {"name": "Opaque", "count": 1, "ms": opaque}]);
    assert_eq!(stats["passes"], passes);
    assert_eq!(stats["device_ms"], in_ms(engine.statistics().device_time.unwrap()));
    assert!(stats["device_memory"]["allocated"].as_u64().unwrap() >= u64::from(8 * SIDE * SIDE));
}
