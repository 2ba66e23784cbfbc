//! Meshes, textures and materials that an application defines from memory.

use crate::{serving::*, support::*};
use serde_json::json;
use vizir::{
    Command, Engine, ErrorKind, Event, HitDetails, Projection, Renderer, Replay, Reply, Scene, View,
    command::{Add, CastRay, DefineMaterial, DefineMesh, DefineTexture, Free, GetStats, Remove, SetUniform, Step},
};

#[path = "../../examples/from_memory.rs"]
#[expect(dead_code)]
mod example;

/// It fills the view from the origin.
fn quad() -> DefineMesh {
    let square = square_geometry();
    let positions: Vec<_> = square.positions.iter().map(|&[x, y, _]| [x, y, -1.0]).collect();
    DefineMesh::new("quad", positions).uvs(&square.uvs[0][..]).indices(square.indices)
}

fn unlit(color: Color) -> DefineMaterial {
    DefineMaterial::new("paint").color(color.map(|channel| channel as f32)).unlit(true)
}

fn show_quad() -> Add {
    Add::new().mesh("quad").material("paint")
}

#[track_caller]
fn run_all<const N: usize>(engine: &mut Engine, commands: [Command; N]) {
    for command in commands {
        engine.run(&command).unwrap();
    }
}

#[test]
fn a_scene_from_memory_is_rasterised_and_traced_with_its_texture_upright() {
    // Red and green above, blue and clear below.
    let quarters = [[[255, 0, 0, 255], [0, 255, 0, 255]], [[0, 0, 255, 255], [0; 4]]];
    let pixels: Vec<u8> = (0..64 * 64).flat_map(|index| quarters[index / 64 / 32][index % 64 / 32]).collect();
    let mut scene = Scene::empty();
    scene.define_texture(&DefineTexture::new("quarters", [64, 64], pixels)).unwrap();
    scene.define_material(&unlit(WHITE).color_map("quarters")).unwrap();
    scene.define_mesh(&quad()).unwrap();
    scene.add(&show_quad()).unwrap();
    let view =
        View::look_at([0.0; 3], [0.0, 0.0, -1.0]).with_projection(Projection::VerticalFov { degrees: 90.0 }).unwrap();
    for pipeline in ["forward", "raytrace"] {
        let mut renderer = Renderer::new(&GPU, &scene, &Fixture::with_pipeline(pipeline).settings).unwrap();
        let picture = renderer.picture(&mut scene, &view).unwrap();
        for (at, color) in [([16, 16], RED), ([48, 16], GREEN), ([16, 48], BLUE), ([48, 48], BACKGROUND)] {
            assert_pixel(&picture, at, color);
        }
    }
}

#[test]
fn a_defined_mesh_and_material_look_like_the_same_in_files() {
    let fixture = Fixture::new();
    let light = r#"<Light type="Directional" ry="50"/>"#;
    fixture.model_material(
        "glossy",
        r#"class="Translucent""#,
        [0.2, 0.5, 0.8],
        0.75,
        r#"<Uniform name="matSpecParams" a="1" b="1" c="1" d="5"/>"#,
    );
    let from_files = fixture.picture(&format!("{light}{}", square("glossy", r#"tz="-1""#)));
    let mut engine = fixture.engine(light);
    let glossy = DefineMaterial::new("paint").color([0.2, 0.5, 0.8]).opacity(0.75).specular([1.0; 3]).shininess(5.0);
    run_all(&mut engine, [quad().into(), glossy.into(), show_quad().into()]);
    assert_eq!(count_differing(&engine.picture().unwrap(), &from_files, 1), 0);

    let Ok(Reply::Ray { hit: Some(hit), .. }) = engine.run(&CastRay::new([0.0; 3], [0.1, 0.0, -1.0]).into()) else {
        panic!()
    };
    assert!(
        hit.node == "quad" && matches!(&hit.details, Some(HitDetails::Mesh { material, .. }) if material == "paint")
    );
    engine.run(&SetUniform::new("matDiffuseCol").material("paint").value([1.0, 0.0, 0.0]).into()).unwrap();
    assert!(count_differing(&engine.picture().unwrap(), &from_files, 20) > 0);
}

#[test]
fn a_name_that_is_freed_and_defined_again_between_two_pictures_shows_its_new_data() {
    let (mut scene, mut renderer) = Fixture::new().open("").unwrap();
    let view = scene.player().view();
    for texel in [[255, 0, 0], [0, 255, 0]] {
        scene.define_texture(&DefineTexture::new("texel", [1, 1], [&texel[..], &[255]].concat())).unwrap();
        scene.define_material(&unlit(WHITE).color_map("texel")).unwrap();
        scene.define_mesh(&quad()).unwrap();
        let node = scene.add(&show_quad()).unwrap();
        assert_pixel_bytes(&renderer.picture(&mut scene, &view).unwrap(), MIDDLE, texel);
        assert_mentions(&scene.free("paint").unwrap_err().to_string(), &["a node still uses \"paint\""]);
        scene.remove(node).unwrap();
        assert_eq!(scene.remove(node).unwrap_err().kind(), ErrorKind::NotFound);
        assert_mentions(&scene.free("texel").unwrap_err().to_string(), &["a material still uses"]);
        for name in ["quad", "paint", "texel"] {
            scene.free(name).unwrap();
        }
    }
}

#[test]
fn a_material_that_is_defined_again_has_lost_its_changed_uniforms() {
    let mut engine = Fixture::new().engine("");
    let repaint = SetUniform::new("matDiffuseCol").material("paint").value([0.0, 1.0, 0.0]);
    run_all(&mut engine, [quad().into(), unlit(RED).into(), show_quad().into(), repaint.into()]);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
    run_all(&mut engine, [Remove::new("quad").into(), Free::new("paint").into()]);
    run_all(&mut engine, [unlit(RED).into(), show_quad().into()]);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, RED);
}

#[test]
fn freeing_leaves_as_many_resources_as_there_were() {
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&square("red", r#"tz="-3""#));
    let resources = |engine: &mut Engine| {
        engine.picture().unwrap();
        let Ok(Reply::Stats(stats)) = engine.run(&GetStats::new().into()) else { panic!() };
        ["defined", "geometries", "meshes", "materials"].map(|kind| stats.resources[kind])
    };
    let before = resources(&mut engine);
    run_all(&mut engine, [quad().into(), unlit(RED).into(), show_quad().into(), show_quad().name("again").into()]);
    assert_eq!(resources(&mut engine), [before[0] + 2, before[1] + 1, before[2] + 1, before[3] + 1]);
    run_all(&mut engine, [Remove::new("quad").into(), Remove::new("again").into()]);
    run_all(&mut engine, [Free::new("quad").into(), Free::new("paint").into()]);
    assert_eq!(resources(&mut engine), before);
}

#[test]
fn a_node_whose_material_is_freed_while_it_loads_is_not_added() {
    let mut engine = engine_without_gpu(&Fixture::new(), "");
    run_all(&mut engine, [quad().into(), unlit(RED).into(), show_quad().wait(false).into()]);
    run_all(&mut engine, [Free::new("paint").into(), unlit(GREEN).into()]);
    let events = eventually(|| engine.events(), |events| !events.is_empty());
    assert!(matches!(&events[..], [Event::LoadFailed { code: ErrorKind::NotFound, .. }]), "{events:?}");
    assert!(engine.scene().node("quad").is_err());
}

#[test]
fn bad_definitions_say_what_is_wrong_and_change_nothing() {
    use ErrorKind::{InvalidInput, LimitExceeded, NotFound};
    let mut engine = engine_without_gpu(&Fixture::new(), "");
    run_all(&mut engine, [unlit(RED).into()]);
    let commands: [(Command, ErrorKind, &str); 16] = [
        (quad().indices([0, 1, 4]).into(), InvalidInput, "quad: the index 4 is past the mesh's 4 positions"),
        (quad().indices([0, 1]).into(), InvalidInput, "2 indices"),
        (DefineMesh::new("quad", []).into(), InvalidInput, "0 positions"),
        (quad().uvs([[0.0; 2]]).into(), InvalidInput, "4 positions, and 1 uvs"),
        (quad().normals([[0.0; 3]; 4]).into(), InvalidInput, "vertex 0 has no length"),
        (DefineMesh::new("quad", [[0.0; 3], [f32::NAN; 3], [1.0; 3]]).into(), InvalidInput, "positions: item 1: NaN"),
        (DefineTexture::new("a", [2, 2], [0; 12]).into(), InvalidInput, "16 bytes of RGBA, not 12"),
        (DefineTexture::new("a", [0, 2], []).into(), InvalidInput, "1 by 1"),
        (DefineTexture::new("a", [u32::MAX; 2], []).into(), LimitExceeded, "16384"),
        (DefineTexture::new("a", [8192; 2], vec![0; 4 << 26]).into(), LimitExceeded, "bytes as JSON"),
        (DefineMaterial::new("a").opacity(2.0).into(), InvalidInput, "0 to 1"),
        (DefineMaterial::new("a").color_map("paint").into(), NotFound, "no texture is defined as \"paint\""),
        (DefineMaterial::new("").into(), InvalidInput, "1 to 255 bytes"),
        (unlit(GREEN).into(), InvalidInput, "defined already"),
        (show_quad().into(), NotFound, "no mesh is defined as \"quad\""),
        (Free::new("a").into(), NotFound, "\"a\""),
    ];
    for (command, kind, words) in commands {
        let error = engine.run(&command).unwrap_err();
        assert_mentions(&error.to_string(), &[words]);
        assert_eq!(error.kind(), kind, "{error}");
    }
    let Ok(Reply::Stats(stats)) = engine.run(&GetStats::new().into()) else { panic!() };
    assert_eq!(stats.resources["defined"], 1);
}

#[test]
fn arrays_are_lists_or_base64_in_json() {
    let typed = Command::from(DefineMesh::new("a", [[1.0, 0.0, -2.0]]).indices([0, 0, 0]));
    let packed =
        json!({"cmd": "define_mesh", "name": "a", "positions": "AACAPwAAAAAAAADA", "indices": "AAAAAAAAAAAAAAAA"});
    assert_eq!(json!(typed), packed);
    let listed = json!({"cmd": "define_mesh", "name": "a", "positions": [[1, 0, -2]], "indices": [0, 0, 0]});
    assert_eq!([packed, listed].map(|json| Command::try_from(json).unwrap()), [typed.clone(), typed]);
    let cut = Command::try_from(json!({"cmd": "define_mesh", "name": "a", "positions": "AACAPw=="}));
    assert_mentions(&cut.unwrap_err().to_string(), &["positions: 4 bytes are not a whole number of items of 12"]);
}

#[test]
fn a_replay_shows_each_definition_at_its_time() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(&fixture, "");
    engine.record(fixture.path("lesson")).unwrap();
    run_all(&mut engine, [quad().into(), unlit(RED).into(), show_quad().into(), Step::new(2).into()]);
    run_all(&mut engine, [Remove::new("quad").into(), Free::new("paint").into(), unlit(GREEN).into()]);
    run_all(&mut engine, [show_quad().into(), Step::new(2).into()]);
    engine.close().unwrap();
    let mut replay = Replay::open(fixture.engine(""), fixture.path("lesson")).unwrap();
    for (seconds, color) in [(3, GREEN), (1, RED), (4, GREEN)] {
        replay.seek(std::time::Duration::from_secs(seconds)).unwrap();
        assert_pixel(&replay.engine().picture().unwrap(), MIDDLE, color);
    }
}

#[test]
fn a_late_follower_gets_the_definitions_and_the_later_ones_too() {
    let fixture = Fixture::new();
    let mut leading = server_config(&fixture);
    leading.lead = true;
    let leader = TestServer::new(engine_without_gpu(&fixture, ""), &leading);
    let mut host = leader.client();
    let texel = |bytes| Command::from(DefineTexture::new("texel", [1, 1], bytes));
    let painted = [unlit(WHITE).color_map("texel").into(), Command::from(show_quad())];
    for command in [quad().into(), texel([255, 0, 0, 255])].iter().chain(&painted) {
        host.ok(json!(command));
    }
    let mut following = server_config(&fixture);
    following.follow = Some(leader.address);
    let follower = TestServer::new(fixture.engine(""), &following);
    let mut viewer = follower.client();
    let mut await_color = |color: [u8; 3]| {
        let shown = || {
            viewer.ok(json!({"cmd": "snapshot", "path": "a.png"}));
            saved_pixel(&fixture.path("a.png"), MIDDLE)
        };
        eventually(shown, |shown| *shown == color);
    };
    await_color([255, 0, 0]);
    let freed = [Remove::new("quad").into(), Free::new("paint").into(), Free::new("texel").into()];
    for command in freed.iter().chain([&texel([0, 255, 0, 255])]).chain(&painted) {
        host.ok(json!(command));
    }
    await_color([0, 255, 0]);
}

#[test]
fn a_scene_that_was_built_before_its_recording_is_replayed_in_an_empty_one() {
    let fixture = Fixture::new();
    let mut scene = Scene::empty();
    scene.define_mesh(&quad()).unwrap();
    scene.define_material(&unlit(RED)).unwrap();
    scene.add(&show_quad()).unwrap();
    let mut engine = Engine::new(scene, None);
    engine.record(fixture.path("lesson")).unwrap();
    engine.close().unwrap();
    let mut replay = Replay::open(Engine::new(Scene::empty(), None), fixture.path("lesson")).unwrap();
    assert_eq!(replay.engine().scene().info().unwrap().triangles, 2);
    assert_eq!(replay.engine().snapshot(), engine.snapshot());
}

#[test]
fn the_example_draws_red_and_blue_rings() {
    let picture = example::draw(&Fixture::new().settings).unwrap();
    let pixels = picture.rgb().as_chunks::<3>().0.iter().map(|pixel| pixel.map(i32::from));
    assert!(pixels.clone().filter(|[red, _, blue]| *red > blue + 60).count() > 50);
    assert!(pixels.filter(|[red, _, blue]| *blue > red + 40).count() > 50);
}
