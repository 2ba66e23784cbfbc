//! Bakes of scenes that are referenced or loaded into another.

use super::*;
use serde_json::json;

/// A closed room with a lamp of a colour, and a plate that is left to the probes. Its root has a transform of its own.
/// The lamp has no shadow map, so its radius is what keeps it out of the next room.
fn room(fixture: &Fixture, name: &str, [red, green, blue]: Color) -> std::path::PathBuf {
    fixture.model_material("grey", "", [0.6; 3], 1.0, "");
    let lamp = format!(r#"<Light type="point" ty="0.5" radius="5" col_R="{red}" col_G="{green}" col_B="{blue}"/>"#);
    let plate = square("grey", r#"name="Plate" tz="-0.6" tx="0.2" sx="0.15" sy="0.15" rx="-30""#);
    let nodes =
        format!(r#"<Group tx="3" ry="40"><Camera name="Eye" {LENS}/>{lamp}{plate}{}</Group>"#, sides("grey", 0..6));
    let file = fixture.write(&format!("{name}/{name}.scene.xml"), nodes);
    for name_of_file in ["square.geo", "grey.material.xml"] {
        std::fs::copy(fixture.path(name_of_file), fixture.path(name).join(name_of_file)).unwrap();
    }
    let mut options = options(if name == "warm" { 0.25 } else { 0.2 }, 16);
    options.moving = vec!["Plate".into()];
    vizir::bake(&file, &[], &options, |_| true).unwrap().unwrap();
    file
}

fn picture_of_file(fixture: &Fixture, file: &std::path::Path) -> Picture {
    let mut scene = Scene::open(file).unwrap();
    let view = scene.player().view();
    Renderer::new(&GPU, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap()
}

/// Returns the picture from the camera of the named room.
fn picture_inside(engine: &mut vizir::Engine, room: &str) -> Picture {
    run(engine, &json!({"cmd": "camera", "node": format!("{room}/Eye"), "yfov": 90}).to_string());
    engine.picture().unwrap()
}

#[test]
fn a_bake_goes_with_its_scene_wherever_and_however_often_that_is_put() {
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        let warm = picture_of_file(&fixture, &room(&fixture, "warm", [0.3, 0.2, 0.05]));
        let cold = picture_of_file(&fixture, &room(&fixture, "cold", [0.05, 0.1, 0.3]));
        let mut engine = fixture.engine(
            r#"<Light type="Ambient" colMult="0.5"/>
            <Reference name="A" sceneGraph="warm/warm.scene.xml" tx="10"><Group name="Extra"/></Reference>"#,
        );
        assert_eq!(engine.scene().warnings(), []);
        let same = |engine: &mut vizir::Engine, room: &str, wanted: &Picture| {
            assert_similar(&picture_inside(engine, room), wanted, 2, 8)
        };
        same(&mut engine, "A", &warm);
        for (name, scene) in [("B", "cold"), ("C", "warm/warm.scene.xml")] {
            let load = json!({"cmd": "load", "scene": scene, "name": name});
            assert_eq!(json!(run(&mut engine, &load.to_string())), json!({}));
        }
        run(
            &mut engine,
            r#"{"cmd": "set", "node": "C", "position": [6e6, 50, -20], "rotation": [0.5, 0.1, 0.3, 0.8]}"#,
        );
        for (room, wanted) in [("A", &warm), ("B", &cold), ("C", &warm)] {
            same(&mut engine, room, wanted);
        }
        // The remaining bake moves up in the atlas.
        run(&mut engine, r#"{"cmd": "unload", "node": "A"}"#);
        same(&mut engine, "C", &warm);
        run(&mut engine, r#"{"cmd": "unload", "node": "C"}"#);
        same(&mut engine, "B", &cold);
    }
}

#[test]
fn what_is_outside_a_loaded_bake_keeps_its_own_light_and_unloading_leaves_no_trace() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        room(&fixture, "warm", [3.0, 2.0, 0.5]);
        for lights in ["", r#"<Light type="Ambient" colMult="0.3"/><Light type="Directional" colMult="0.3"/>"#] {
            let mut engine = fixture.engine(&(wall("grey", 2.0) + lights));
            let before = engine.picture().unwrap();
            // The baked scene hangs over the wall, as a cab does over the ground.
            run(&mut engine, r#"{"cmd": "load", "scene": "warm", "name": "Cab", "position": [0, 9, -2]}"#);
            if !lights.is_empty() {
                assert_similar(&engine.picture().unwrap(), &before, 1, 0);
            }
            run(&mut engine, r#"{"cmd": "unload", "node": "Cab"}"#);
            assert_similar(&engine.picture().unwrap(), &before, 0, 0);
        }
    }
}

#[test]
fn an_outer_bake_replaces_the_inner_one_and_a_stale_inner_one_is_reported() {
    let fixture = Fixture::new();
    let file = room(&fixture, "warm", [0.3, 0.2, 0.05]);
    let alone = picture_of_file(&fixture, &file);
    let nodes = format!(r#"<Reference name="A" sceneGraph="warm/warm.scene.xml"/>{LAMP}"#);
    bake(&fixture, &nodes, &options(0.25, 16));
    let with_both = picture_inside(&mut fixture.engine(&nodes), "A");
    assert!(count_differing(&with_both, &alone, 8) > 3000);
    std::fs::rename(fixture.path("warm/warm.bake"), fixture.path("aside")).unwrap();
    assert_similar(&picture_inside(&mut fixture.engine(&nodes), "A"), &with_both, 0, 0);

    std::fs::rename(fixture.path("aside"), fixture.path("warm/warm.bake")).unwrap();
    std::fs::remove_file(fixture.path("set.bake")).unwrap();
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(r#"ty="0.5""#, r#"ty="0.4""#)).unwrap();
    let reply = run(&mut fixture.engine(""), r#"{"cmd": "load", "scene": "warm", "name": "A"}"#);
    assert_mentions(&json!(reply).to_string(), &["warm.bake", "has moved"]);
}

#[test]
fn a_loaded_collada_file_brings_its_bake() {
    let fixture = Fixture::new();
    let file = max_export(&fixture);
    let unlit = "<constant><emission><color>1 1 1 1</color></emission></constant>";
    let lit =
        "<lambert><emission><color>0.3 0.3 0.3 1</color></emission><diffuse><color>1 1 1 1</color></diffuse></lambert>";
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(unlit, lit)).unwrap();
    let live = picture_of_file(&fixture, &file);
    vizir::bake(&file, &[], &options(1.0, 16), |_| true).unwrap().unwrap();
    let baked = picture_of_file(&fixture, &file);
    assert!(count_differing(&live, &baked, 8) > 1000);
    let mut engine = fixture.engine("");
    run(&mut engine, r#"{"cmd": "load", "scene": "plant.dae"}"#);
    run(&mut engine, r#"{"cmd": "play", "camera": "Camera01"}"#);
    assert_similar(&engine.picture().unwrap(), &baked, 1, 0);
}

/// A wall with a baked canopy before it. The canopy is two plates, left and right in the picture, and a lamp.
fn yard(fixture: &Fixture, own_light: &str) -> String {
    fixture.model_material("grey", "", [0.6; 3], 1.0, "");
    let plates = [-1, 1].map(|side| square("grey", &format!(r#"tx="{side}" tz="-2" sx="0.4" sy="0.4""#))).concat();
    fixture.write("canopy.scene.xml", format!("<Group>{plates}{own_light}</Group>"));
    let crate_between = square("grey", r#"tz="-2" sx="0.2" sy="0.2""#);
    format!(r#"{}{crate_between}<Reference name="Canopy" sceneGraph="canopy.scene.xml"/>"#, wall("grey", 2.2))
}

#[test]
fn baking_an_open_inner_scene_leaves_its_lamps_on_the_outer_one_and_the_outer_ambient_on_itself() {
    let lamp = r#"<Light type="Point" tz="-0.5" radius="8" colMult="0.4"/>"#;
    let sun_and_sky = r#"<Light type="Directional" colMult="0.3"/><Light type="Ambient" colMult="0.2"/>"#;
    for (pipeline, shading) in [("forward", None), ("forward", Some("gouraud")), ("deferred", None), ("raytrace", None)]
    {
        for own_light in [lamp, sun_and_sky] {
            let mut fixture = Fixture::with_pipeline(pipeline);
            fixture.settings.shading = shading.map(String::from);
            let nodes = yard(&fixture, own_light) + r#"<Light type="Ambient" colMult="0.3"/>"#;
            let live = fixture.picture(&nodes);
            vizir::bake(fixture.path("canopy.scene.xml"), &[], &options(0.1, 16), |_| true).unwrap().unwrap();
            // Flat plates bounce no light to each other, so the baked picture is the live one.
            assert_similar(&fixture.picture(&nodes), &live, 3, 0);
        }
    }
}

#[test]
fn an_inner_bake_that_moves_in_a_baked_scene_gets_that_scenes_light_and_gives_it_its_lamps() {
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        let nodes = yard(&fixture, r#"<Light type="Point" tz="-0.5" radius="8" colMult="0.4"/>"#)
            + r#"<Light type="Ambient" colMult="0.3"/>"#;
        let mut outer = options(0.4, 16);
        outer.moving = vec!["Canopy".into()];
        bake(&fixture, &nodes, &outer);
        let live = fixture.picture(&nodes);
        vizir::bake(fixture.path("canopy.scene.xml"), &[], &options(0.1, 16), |_| true).unwrap().unwrap();
        assert_similar(&fixture.picture(&nodes), &live, 3, 0);
    }
}

#[test]
fn one_copy_of_a_baked_scene_is_lit_by_the_lamps_of_another() {
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        let nodes = yard(&fixture, r#"<Light type="Point" tz="-0.5" radius="8" colMult="0.3"/>"#)
            + r#"<Reference sceneGraph="canopy.scene.xml" ty="1"/><Light type="Ambient" colMult="0.1"/>"#;
        let live = fixture.picture(&nodes);
        vizir::bake(fixture.path("canopy.scene.xml"), &[], &options(0.1, 16), |_| true).unwrap().unwrap();
        assert_similar(&fixture.picture(&nodes), &live, 3, 0);
    }
}

#[test]
fn a_closed_room_lights_a_visitor_by_its_probes_and_keeps_the_outer_ambient_out() {
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("furnace", "", [0.5; 3], 1.0, &glow(0.1));
        fixture.model_material("matt", "", WHITE, 1.0, "");
        // The distant plate puts three of the room's walls well inside the bake's bounds.
        let nodes = sides("furnace", 0..6) + &square("matt", r#"tx="3" ty="2" tz="-3""#);
        let file = fixture.write("room.scene.xml", format!("<Group>{nodes}</Group>"));
        vizir::bake(file, &[], &options(0.125, 16), |_| true).unwrap().unwrap();
        let visitor = square("matt", r#"tz="-0.2" sx="0.1" sy="0.1""#);
        let host = format!(r#"<Reference sceneGraph="room.scene.xml"/>{visitor}<Light type="Ambient" colMult="0.8"/>"#);
        // A furnace test: the radiance converges to 0.1 / (1 - 0.5), and a white surface reflects all of it.
        assert_mean(&fixture.picture(&host), [0.2; 3]);
    }
}
