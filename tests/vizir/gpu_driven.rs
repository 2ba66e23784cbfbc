//! GPU-driven rendering: the device culls to the same pictures as the CPU does, and the CPU's work follows change.

use crate::{shapes::*, support::*};
use serde_json::{Value, json};
use vizir::{
    Engine, Gpu, Renderer, Scene, Statistics,
    wgpu::{self, Features},
};
use vizir_formats::geometry::Geometry;

/// Opens a device like the tests' own, but for what `change` does.
fn device_with(change: impl FnOnce(&mut wgpu::DeviceDescriptor)) -> Gpu {
    let mut descriptor = wgpu::DeviceDescriptor {
        required_features: GPU.device().features(),
        required_limits: GPU.device().limits(),
        ..Default::default()
    };
    change(&mut descriptor);
    let (device, queue) = pollster::block_on(GPU.adapter().request_device(&descriptor)).unwrap();
    Gpu::from_device(GPU.adapter().clone(), device, queue)
}

fn engine_on(gpu: &Gpu, fixture: &Fixture, nodes: &str) -> Engine {
    let scene = Scene::open(fixture.scene_file(nodes)).unwrap();
    let renderer = Renderer::new(gpu, &scene, &fixture.settings).unwrap();
    Engine::new(scene, Some(renderer))
}

fn statistics_after(engine: &mut Engine, command: &Value) -> Statistics {
    run(engine, &command.to_string());
    engine.picture().unwrap();
    engine.statistics()
}

/// A ball or a square somewhere around the camera. One in eight is mirrored.
fn random_part(random: &mut fastrand::Rng, name: &str) -> String {
    let place = format!(
        r#"name="{name}" tx="{}" ty="{}" tz="{}" ry="{}" sx="{}""#,
        random.i32(-60..60),
        random.i32(-20..20),
        random.i32(-150..20),
        random.i32(-60..60),
        if random.u8(..8) == 0 { -1.5 } else { 1.5 }
    );
    let material = random.choice(["clay", "red", "green", "glass"]).unwrap();
    if random.u8(..4) == 0 { ball(material, &place) } else { square(material, &place) }
}

#[test]
fn the_device_culls_and_selects_lods_as_the_cpu_does() {
    let mut fixture = Fixture::with_small_shadow_maps("forward");
    fixture.settings.occlusion_culling = false;
    fixture.model_material("clay", "", [0.8, 0.6, 0.4], 1.0, "");
    fixture.glass("glass", BLUE, 0.5);
    import_ball(&fixture, 1);
    let mut random = fastrand::Rng::with_seed(15);
    let mut names: Vec<String> = (0..200).map(|index| format!("Part{index}")).collect();
    let parts: String = names.iter().map(|name| random_part(&mut random, name)).collect();
    let sun = r#"<Light type="directional" rx="-50" ry="30" shadowMapCount="2" radius="100"/>"#;
    let nodes = parts + sun + &square("clay", r#"ty="-22" tz="-80" rx="-90" sx="100" sy="100""#);
    let direct = device_with(|device| device.required_features.remove(Features::INDIRECT_FIRST_INSTANCE));
    let mut engines = [&direct, &GPU].map(|gpu| engine_on(gpu, &fixture, &nodes));
    for round in 0..6 {
        let [on_cpu, on_device] = engines.each_mut().map(|engine| engine.picture().unwrap());
        assert_similar(&on_device, &on_cpu, 0, 0);
        let [on_cpu, on_device] = engines.each_ref().map(Engine::statistics);
        assert_eq!(on_device.triangles, on_cpu.triangles, "round {round}");
        assert!(on_device.cpu_cull_tests < on_cpu.cpu_cull_tests);
        for step in 0..40 {
            let index = random.usize(..names.len());
            let node = names[index].clone();
            let command = match random.u8(..8) {
                0 => json!({"cmd": "remove", "node": names.swap_remove(index)}),
                1 => json!({"cmd": "highlight", "node": node, "on": random.bool()}),
                2 => json!({"cmd": "set", "node": node, "visible": random.bool()}),
                3 => json!({"cmd": "set", "node": node, "scale": [random.choice([-2, 2]), 2, 2]}),
                4 | 5 => json!({"cmd": "set", "node": node, "position": [random.i8(-9..9), 1.3, random.i8(-99..-9)]}),
                _ => {
                    names.push(format!("New{round}x{step}"));
                    json!({"cmd": "add", "name": names.last(), "xml": random_part(&mut random, "Added")})
                }
            };
            engines.iter_mut().for_each(|engine| _ = run(engine, &command.to_string()));
        }
    }
}

#[test]
fn parts_that_lie_between_the_samples_are_left_out_and_the_picture_is_the_same() {
    let direct = device_with(|device| device.required_features.remove(Features::INDIRECT_FIRST_INSTANCE));
    let mut random = fastrand::Rng::with_seed(16);
    // Bolts of an eighth of a pixel and less, over the whole picture, and their shadows on a wall behind them.
    let bolt = |_| {
        let distance = 30.0 + 30.0 * random.f64();
        let [x, y] = [(); 2].map(|()| distance * (2.0 * random.f64() - 1.0));
        let turn = random.i32(-60..60);
        square("red", &format!(r#"tx="{x}" ty="{y}" tz="-{distance}" ry="{turn}" rz="{turn}" sx="0.06" sy="0.06""#))
    };
    let bolts: String = (0..4000).map(bolt).collect();
    let nodes = bolts + r#"<Light type="directional" rx="-10" shadowMapCount="1"/>"# + &wall("clay", 70.0);
    for (msaa, shadows, least_left_out) in [(1, false, 7200), (4, false, 5600), (1, true, 8000)] {
        let mut fixture = Fixture::with_small_shadow_maps("forward");
        fixture.settings.msaa = msaa;
        fixture.settings.shadows = shadows;
        fixture.model_material("clay", "", [0.8, 0.6, 0.4], 1.0, "");
        let mut engines = [&direct, &GPU].map(|gpu| engine_on(gpu, &fixture, &nodes));
        let [all, culled] = engines.each_mut().map(|engine| engine.picture().unwrap());
        assert_similar(&culled, &all, 0, 0);
        let bare = fixture.picture(&nodes[nodes.find("<Light").unwrap()..]);
        assert!(count_differing(&all, &bare, 8) > 10);
        let Statistics { triangles, subpixel_triangles, .. } = engines[1].statistics();
        assert_eq!(triangles, engines[0].statistics().triangles);
        assert!(subpixel_triangles > least_left_out, "{subpixel_triangles} of {triangles} triangles");
    }
}

#[test]
fn of_coplanar_instances_of_one_batch_the_last_node_shows() {
    let fixture = Fixture::new();
    fixture.png("halves.png", [16, 1], |x, _| if x < 8 { [255, 0, 0, 255] } else { [0, 255, 0, 255] });
    fixture.model_material(
        "halves",
        "",
        WHITE,
        1.0,
        &format!(r#"{UNLIT}<Sampler name="albedoMap" map="halves.png"/>"#),
    );
    // Each covers the middle with its red half, but for the last. Their clusters go by x, and not by their order.
    let tile = |index: usize, x: f64| square("halves", &format!(r#"name="Tile{index}" tx="{x}" tz="-4" sx="2""#));
    let tiles: String = (0..999).map(|index| tile(index, 0.75 + (index % 3) as f64 / 4.0)).collect();
    let mut engine = fixture.engine(&(tiles + &tile(999, -1.0)));
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
    // Those that come back to the batch take their old places in it.
    for on in [true, false] {
        for index in 0..700 {
            run(&mut engine, &json!({"cmd": "highlight", "node": format!("Tile{index}"), "on": on}).to_string());
        }
        engine.picture().unwrap();
    }
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
    run(&mut engine, r#"{"cmd": "remove", "node": "Tile999"}"#);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, RED);
}

/// Squares that are all in view.
fn field(count: usize) -> String {
    let part = |index: usize| {
        let place = format!(r#"name="Part{index}" tx="{}" ty="{}" tz="-400""#, 3 * (index % 100), 3 * (index / 100));
        square(["red", "green"][index % 2], &place)
    };
    (0..count).map(part).collect()
}

#[test]
fn the_cpu_neither_tests_nor_uploads_parts_that_stay_as_they_are() {
    let mut fixture = Fixture::new();
    fixture.settings.occlusion_culling = false;
    fixture.glass("glass", BLUE, 0.5);
    for count in [100, 5000] {
        let mut engine = fixture.engine(&(field(count) + &square("glass", r#"tz="-9""#)));
        let at_rest = statistics_after(&mut engine, &json!({"cmd": "stats"}));
        assert_eq!((at_rest.triangles, at_rest.draw_calls), (2 * count as u64 + 2, 3));
        assert_eq!(at_rest.uploaded_bytes, 0);
        assert!(at_rest.cpu_cull_tests <= 2, "{at_rest:?}");
        let color = |green: f64| json!([1, green, 0]);
        for command in [
            json!({"cmd": "set", "node": "Part7", "position": [1, 0, -4]}),
            json!({"cmd": "material", "node": "Part8", "uniform": "matDiffuseCol", "value": color(0.5)}),
            json!({"cmd": "material", "node": "Part8", "uniform": "matDiffuseCol", "value": color(0.6)}),
            json!({"cmd": "material", "material": "red.material.xml", "uniform": "matDiffuseCol", "value": color(0.1)}),
            json!({"cmd": "set", "node": "Part9", "scale": [-1, 1, 1]}),
            json!({"cmd": "remove", "node": "Part10"}),
        ] {
            let after = statistics_after(&mut engine, &command);
            assert!((1..=1024).contains(&after.uploaded_bytes), "{count}, {command}: {after:?}");
            assert_eq!(after.render_pipelines, at_rest.render_pipelines, "{command} should compile nothing");
        }
    }
}

#[test]
fn a_scene_that_outgrows_the_devices_tables_is_culled_on_the_cpu() {
    let mut fixture = Fixture::new();
    fixture.settings.occlusion_culling = false;
    // There is room for 3,500 instances as they are drawn, and not as they are kept.
    let small = device_with(|device| device.required_limits.max_storage_buffer_binding_size = 1 << 18);
    let more = json!({"cmd": "add", "name": "More", "xml": format!(r#"<Group tx="-300">{}</Group>"#, field(1500))});
    let [on_cpu, on_device] = [&small, &GPU].map(|gpu| {
        let mut engine = engine_on(gpu, &fixture, &field(2000));
        assert!(statistics_after(&mut engine, &json!({"cmd": "stats"})).cpu_cull_tests < 10);
        (statistics_after(&mut engine, &more), engine.picture().unwrap())
    });
    assert!(on_cpu.0.cpu_cull_tests > 3500 && on_device.0.cpu_cull_tests < 10);
    assert_eq!(on_cpu.0.triangles, on_device.0.triangles);
    assert_similar(&on_cpu.1, &on_device.1, 0, 0);
}

#[test]
fn a_skinned_crowd_is_culled_by_where_it_is_posed() {
    let fixture = Fixture::new();
    let skinned = Geometry {
        joints: vec![glam::Mat4::IDENTITY.to_cols_array(); 2],
        joint_indices: vec![[1, 0, 0, 0]; 4],
        weights: vec![[u16::MAX, 0, 0, 0]; 4],
        ..square_geometry()
    };
    fixture.write("skinned.geo", skinned.write());
    fixture.model_material("skin", "", RED, 1.0, &(flag("_F01_Skinning") + UNLIT));
    let person = |index| {
        let joint = format!(r#"<Joint name="Hip{index}" jointIndex="1"/>"#);
        format!(r#"<Model geometry="skinned.geo" tz="-{}">{}{joint}</Model>"#, 10 + index, mesh("skin", ""))
    };
    let mut engine = fixture.engine(&((0..300).map(person).collect::<String>() + &wall("white", 5.0)));
    let statistics = statistics_after(&mut engine, &json!({"cmd": "set", "node": "Hip0", "position": [0, 0, 7]}));
    assert_eq!(statistics.hidden_triangles, 2 * 299);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, RED);
}

#[test]
fn small_meshes_of_many_files_share_a_draw_call() {
    let fixture = Fixture::new();
    // Each file has its square in a place of its own, after vertices that nothing uses.
    let part = |index: u32| {
        let mut geometry = square_geometry();
        let offset = [(index % 8) as f32 * 4.0 - 14.0, (index / 8) as f32 * 4.0 - 14.0, -16.0];
        let corners = geometry.positions.iter().map(|corner| [0, 1, 2].map(|axis| corner[axis] + offset[axis]));
        geometry.positions = std::iter::repeat_n([0.0; 3], 50).chain(corners).collect();
        geometry.indices.iter_mut().for_each(|index| *index += 50);
        let Geometry { positions, indices, .. } = geometry;
        fixture.write(&format!("part{index}.geo"), Geometry { positions, indices, ..Geometry::default() }.write());
        format!(r#"<Model name="Part{index}" geometry="part{index}.geo">{}</Model>"#, mesh("red", ""))
    };
    let mut engine = fixture.engine(&(0..63).map(part).collect::<String>());
    // The last takes the room that the first leaves.
    statistics_after(&mut engine, &json!({"cmd": "remove", "node": "Part0"}));
    let statistics = statistics_after(&mut engine, &json!({"cmd": "add", "name": "Last", "xml": part(63)}));
    assert_eq!((statistics.draw_calls, statistics.triangles), (1, 2 * 63));
    let picture = engine.picture().unwrap();
    for index in 0..64 {
        assert_pixel(&picture, [4 + 8 * (index % 8), 60 - 8 * (index / 8)], if index == 0 { BACKGROUND } else { RED });
    }
}

#[test]
fn a_scene_that_takes_the_place_of_another_is_clustered_by_its_own_positions() {
    let fixture = Fixture::new();
    fixture.glass("glass", BLUE, 0.5);
    // Panes are culled on the CPU, which counts its tests. One in a hundred is in view, all through the file.
    let pane = |index: usize| square("glass", &format!(r#"tx="{}" ty="{}" tz="-9""#, 20 * (index % 100), index / 999));
    let panes: String = (0..3200).map(pane).collect();
    let mut engine = fixture.engine(&format!(r#"<Group name="Old">{}</Group>"#, field(3200)));
    statistics_after(&mut engine, &json!({"cmd": "remove", "node": "Old"}));
    let statistics =
        statistics_after(&mut engine, &json!({"cmd": "add", "name": "New", "xml": format!("<Group>{panes}</Group>")}));
    assert!(statistics.cpu_cull_tests <= 100 + 2 * 32, "{statistics:?}");
}

#[test]
fn a_load_that_began_under_an_earlier_renderer_draws_its_own_geometry() {
    let fixture = Fixture::new();
    let mut geometry = square_geometry();
    geometry.positions.iter_mut().for_each(|position| position[0] += 4.0);
    fixture.write("shifted.geo", geometry.write());
    fixture.write("late.scene.xml", format!(r#"<Model geometry="shifted.geo" tz="-6">{}</Model>"#, mesh("red", "")));
    let mut engine = fixture.engine(&square("red", r#"tx="-4" tz="-6""#));
    run(&mut engine, r#"{"cmd": "load", "scene": "late.scene.xml", "wait": false}"#);
    engine.set_gpu(&GPU).unwrap();
    eventually(|| engine.events(), |events| !events.is_empty());
    let picture = engine.picture().unwrap();
    for (at, color) in [(LEFT, RED), (MIDDLE, BACKGROUND), (RIGHT, RED)] {
        assert_pixel(&picture, at, color);
    }
}

#[test]
fn glass_is_drawn_after_a_material_whose_meshes_are_all_culled() {
    let fixture = Fixture::new();
    fixture.glass("glass", BLUE, 0.5);
    let sides = square("red", r#"tx="-50" tz="-4""#) + &square("red", r#"tx="50" tz="-4""#);
    assert_pixel(&fixture.picture(&(sides + &wall("glass", 2.0))), MIDDLE, over(BACKGROUND, &[(BLUE, 0.5)]));
}
