use crate::support::*;
use vizir::{Renderer, Scene, View, wgpu};

#[test]
fn the_picture_is_the_right_way_round_and_nearer_things_hide_farther_ones() {
    for pipeline in ["forward", "deferred"] {
        let nodes = [square("red", r#"tx="-2" tz="-3""#), wall("blue", 5.0), square("green", r#"ty="2" tz="-3""#)];
        let picture = Fixture::with_pipeline(pipeline).picture(&nodes.concat());
        for (at, color) in [(LEFT, RED), (TOP, GREEN), (RIGHT, BLUE), (BOTTOM, BLUE)] {
            assert_pixel(&picture, at, color);
        }
    }
}

#[test]
fn backs_are_culled_unless_double_sided_and_mirrored_nodes_keep_their_front() {
    let fixture = Fixture::new();
    fixture.model_material("both", r#"doubleSided="true""#, GREEN, 1.0, UNLIT);
    let nodes = [
        square("red", r#"tx="-2" tz="-3" ry="180""#),
        square("both", r#"tx="2" tz="-3" ry="180""#),
        square("blue", r#"ty="2" tz="-3" sx="-1""#),
    ];
    let picture = fixture.picture(&nodes.concat());
    for (at, color) in [(LEFT, BACKGROUND), (RIGHT, GREEN), (TOP, BLUE)] {
        assert_pixel(&picture, at, color);
    }
}

#[test]
fn instances_share_a_draw_call_and_those_out_of_view_cost_nothing() {
    let row = |z| (0..50).map(move |at| square("red", &format!(r#"tx="{}" tz="{z}""#, 3 * at - 75)));
    let (mut scene, mut renderer) = Fixture::new().open(&row(-100).chain(row(100)).collect::<String>()).unwrap();
    let view = scene.player().view();
    let loaded = renderer.statistics().render_pipelines;
    renderer.picture(&mut scene, &view).unwrap();
    let statistics = renderer.statistics();
    assert_eq!((statistics.draw_calls, statistics.triangles, statistics.render_pipelines), (1, 100, loaded));
}

#[test]
fn msaa_softens_edges() {
    let mut fixture = Fixture::new();
    let mut shades = |msaa| {
        fixture.settings.msaa = msaa;
        let picture = fixture.picture(&square("white", r#"tz="-3" rz="20""#));
        picture.rgb().iter().step_by(3).collect::<std::collections::BTreeSet<_>>().len()
    };
    assert_eq!(shades(1), 2);
    assert!(shades(4) >= 5);
}

#[test]
fn a_scene_6000_km_out_looks_as_at_the_origin() {
    let fixture = Fixture::new();
    fixture.model_material("lit", "", WHITE, 1.0, r#"<Uniform name="matSpecParams" a="1" b="1" c="1" d="30"/>"#);
    let picture = |offset: f64| {
        let light = r#"<Light type="point" tx="1" ty="1" tz="-1" shadowMapCount="1"/>"#;
        let nodes = [
            light,
            &wall("lit", 4.0),
            &square("red", r#"tz="-3.99" rz="30""#),
            &square("lit", r#"tz="-2" sx="0.2" sy="0.2""#),
        ];
        let moved = format!(r#"<Group tx="{offset}" tz="{offset}">{}</Group>"#, nodes.concat());
        let (mut scene, mut renderer) = fixture.open(&moved).unwrap();
        renderer.picture(&mut scene, &View::look_at([offset + 0.3, 0.1, offset], [offset, 0.0, offset - 4.0])).unwrap()
    };
    assert!(pixel(&picture(0.0), [44, 32])[0] > 200);
    assert_similar(&picture(0.0), &picture(6e6), 1, 4);
}

#[test]
fn an_orthographic_camera_draws_near_and_far_things_the_same_size() {
    let fixture = Fixture::new();
    let nodes = [square("red", r#"tx="-2" tz="-3""#), square("blue", r#"tx="2" tz="-300""#)].concat();
    let camera = r#"<Camera orthographic="true" leftPlane="-4" rightPlane="4" bottomPlane="-4" topPlane="4"/>"#;
    let mut scene = Scene::open(fixture.write("o.scene.xml", format!("<Group>{camera}{nodes}</Group>"))).unwrap();
    let view = scene.player().view();
    let picture = Renderer::new(&GPU, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap();
    let area = |color: [u8; 3]| picture.rgb().chunks(3).filter(|it| **it == color).count();
    assert_eq!([area([255, 0, 0]), area([0, 0, 255])], [256; 2]);
}

#[test]
fn a_models_level_of_detail_follows_its_distance() {
    let model = |attributes| {
        let meshes = [mesh("red", ""), mesh("green", r#"lodLevel="1""#), mesh("blue", r#"lodLevel="2""#)].concat();
        format!(r#"<Model geometry="square.geo" lodDist1="5" lodDist2="10" {attributes}>{meshes}</Model>"#)
    };
    let nodes = [r#"tx="-2" tz="-3""#, r#"tx="4" tz="-6""#, r#"ty="7" tz="-11""#].map(model);
    let picture = Fixture::new().picture(&nodes.concat());
    for (at, color) in [(LEFT, RED), (RIGHT, GREEN), (TOP, BLUE)] {
        assert_pixel(&picture, at, color);
    }
}

#[test]
fn it_draws_into_the_callers_texture_and_can_be_resized() {
    let (mut scene, mut renderer) = Fixture::new().open(&square("green", r#"ty="2" tz="-3""#)).unwrap();
    let view = scene.player().view();
    let device = GPU.device();
    let usage = wgpu::TextureUsages::COPY_SRC;
    let size = wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 };
    let target = |usage| {
        let dimension = wgpu::TextureDimension::D2;
        let format = wgpu::TextureFormat::Bgra8Unorm;
        let label = None;
        let view_formats = &[][..];
        let mip_level_count = 1;
        let sample_count = 1;
        device.create_texture(&wgpu::TextureDescriptor {
            label,
            size,
            mip_level_count,
            sample_count,
            dimension,
            format,
            usage,
            view_formats,
        })
    };
    assert_mentions(&renderer.draw(&mut scene, &view, &target(usage)).unwrap_err().to_string(), &["refused"]);
    let texture = target(usage | wgpu::TextureUsages::RENDER_ATTACHMENT);
    renderer.draw(&mut scene, &view, &texture).unwrap();

    let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 1 << 14, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(256), rows_per_image: None };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        size,
    );
    GPU.queue().submit([encoder.finish()]);
    let (sender, mapped) = std::sync::mpsc::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap());
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    mapped.recv().unwrap().unwrap();
    let bytes = buffer.get_mapped_range(..).unwrap();
    let got: Vec<u8> = bytes.chunks(4).flat_map(|it| [it[2], it[1], it[0]]).collect();
    let picture = renderer.picture(&mut scene, &view).unwrap();
    assert!(got.iter().zip(picture.rgb()).all(|(a, b)| a.abs_diff(*b) <= 1));

    assert_mentions(&renderer.resize(&scene, [1 << 20, 1]).unwrap_err().to_string(), &["a side must be"]);
    renderer.resize(&scene, [100, 30]).unwrap();
    assert_pixel(&renderer.picture(&mut scene, &view).unwrap(), [50, 5], GREEN);
}

#[test]
fn a_renderer_refuses_another_scene() {
    let fixture = Fixture::new();
    let (mut other, _) = fixture.open("").unwrap();
    let (_, mut renderer) = fixture.open("").unwrap();
    let view = other.player().view();
    assert_mentions(&renderer.picture(&mut other, &view).unwrap_err().to_string(), &["another scene"]);
}

#[test]
fn a_monitor_and_a_mirror_show_what_their_cameras_see() {
    let fixture = Fixture::new();
    let behind = [square("red", r#"tx="2" tz="3" ry="180""#), square("green", r#"ty="2" tz="3" ry="180""#)].concat();
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="feed"/>"#));
    for (mirror, side) in [(false, LEFT), (true, RIGHT)] {
        let camera =
            format!(r#"<Camera name="Rear" ry="180" {LENS} outputTex="feed" outputHeight="64" mirror="{mirror}"/>"#);
        let mut engine = fixture.engine(&[camera, square("screen", r#"tz="-1""#), behind.clone()].concat());
        let picture = engine.picture().unwrap();
        for (at, color) in [(side, RED), (TOP, GREEN), (BOTTOM, BACKGROUND)] {
            assert_pixel(&picture, at, color);
        }
        run(&mut engine, r#"{"cmd": "set", "node": "Rear", "visible": false}"#);
        assert_pixel(&engine.picture().unwrap(), TOP, BLACK);
    }
}

#[test]
fn fog_follows_its_formula_and_the_sky_lies_behind_everything() {
    for pipeline in ["forward", "deferred"] {
        let fixture = Fixture::with_pipeline(pipeline);
        let fog = r#"<Fog density="0.1" start="2" col_R="0" col_G="0" col_B="1"/>"#;
        assert_pixel(&fixture.picture(&(wall("red", 9.0) + fog)), MIDDLE, over(BLUE, &[(RED, (-0.7f64).exp())]));
        let green = ["zenithCol", "horizonCol", "groundCol"].map(|it| format!(r#"<Uniform name="{it}" b="1"/>"#));
        fixture.material("sky", "", "builtin:shaders/sky.shader", &green.concat());
        let picture =
            fixture.picture(&(square("red", r#"tz="-900" sx="99" sy="99""#) + r#"<Sky material="sky.material.xml"/>"#));
        assert_pixel(&picture, MIDDLE, RED);
        assert_pixel(&picture, TOP, GREEN);
    }
}
