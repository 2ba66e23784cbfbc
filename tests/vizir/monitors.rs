//! Cameras of the same `outputTex`, in several copies of a scene.

use crate::support::*;
use vizir::Picture;

/// A screen 2 m ahead, and a camera that looks backwards from 10 m behind the scene's origin.
fn write_cab(fixture: &Fixture) {
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="feed"/>"#));
    fixture.write("screen.scene.xml", format!("<Group>{}</Group>", square("screen", r#"tz="-2" sx="0.4" sy="0.4""#)));
    fixture
        .write("cab.scene.xml", format!(r#"<Group><Reference sceneGraph="screen.scene.xml"/>{}</Group>"#, camera("")));
}

fn camera(attributes: &str) -> String {
    format!(r#"<Camera name="Hook" tz="10" ry="180" outputTex="feed" outputHeight="16" {LENS} {attributes}/>"#)
}

/// What fills the view of such a camera.
fn load(material: &str, placement: &str) -> String {
    square(material, &format!(r#"{placement} tz="10.3" ry="180" sx="0.4" sy="0.4""#))
}

fn loads() -> String {
    [load("red", r#"tx="-1.25""#), load("green", r#"tx="1.25""#), load("blue", r#"ty="1.25""#)].concat()
}

#[track_caller]
fn shows_all(picture: &Picture, wanted: &[([u32; 2], Color)]) {
    wanted.iter().for_each(|&(at, color)| assert_pixel(picture, at, color));
}

#[test]
fn a_screen_shows_the_camera_of_its_own_copy_or_else_of_the_enclosing_scene() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        write_cab(&fixture);
        let cabs = r#"<Reference sceneGraph="cab.scene.xml" tx="-1.25"/><Reference sceneGraph="cab.scene.xml" tx="1.25"/>
            <Reference sceneGraph="screen.scene.xml" ty="1.25"/>"#;
        let any = fixture.picture(&(loads() + cabs));
        shows_all(&any, &[(LEFT, RED), (RIGHT, GREEN), (TOP, RED)]);
        let enclosing = fixture.picture(&[loads(), cabs.into(), camera(r#"ty="1.25""#)].concat());
        shows_all(&enclosing, &[(LEFT, RED), (RIGHT, GREEN), (TOP, BLUE)]);
    }
}

#[test]
fn a_copy_that_comes_or_goes_leaves_the_others_their_cameras() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        write_cab(&fixture);
        let mut engine =
            fixture.engine(&(loads() + r#"<Reference name="First" sceneGraph="cab.scene.xml" tx="-1.25"/>"#));
        let mut after = |command: &str| {
            run(&mut engine, command);
            engine.picture().unwrap()
        };
        let second = after(r#"{"cmd":"load","scene":"cab.scene.xml","name":"Second","position":[1.25,0,0]}"#);
        shows_all(&second, &[(LEFT, RED), (RIGHT, GREEN)]);
        let borrowed =
            after(r#"{"cmd":"load","scene":"screen.scene.xml","parent":"Second","position":[-1.25,1.25,0]}"#);
        shows_all(&borrowed, &[(LEFT, RED), (RIGHT, GREEN), (TOP, GREEN)]);
        shows_all(&after(r#"{"cmd":"set","node":"Second/Hook","visible":false}"#), &[(LEFT, RED), (RIGHT, BLACK)]);
        after(r#"{"cmd":"set","node":"Second/Hook","visible":true}"#);
        shows_all(&after(r#"{"cmd":"remove","node":"First"}"#), &[(LEFT, BACKGROUND), (RIGHT, GREEN), (TOP, GREEN)]);
    }
}

#[test]
fn a_camera_that_is_attached_elsewhere_still_feeds_its_own_copy() {
    let fixture = Fixture::new();
    write_cab(&fixture);
    let nodes = r#"<Group name="Crane" ty="1.25"/><Reference name="First" sceneGraph="cab.scene.xml" tx="-1.25"/>
        <Reference name="Second" sceneGraph="cab.scene.xml" tx="1.25"/>"#;
    let mut engine = fixture.engine(&(loads() + nodes));
    run(&mut engine, r#"{"cmd":"attach","node":"Second/Hook","parent":"Crane"}"#);
    run(&mut engine, r#"{"cmd":"set","node":"Crane/Hook","position":[0,0,10]}"#);
    shows_all(&engine.picture().unwrap(), &[(LEFT, RED), (RIGHT, BLUE)]);
}

#[test]
fn only_the_monitors_in_view_are_drawn() {
    let fixture = Fixture::new();
    write_cab(&fixture);
    let triangles = |x: f64| {
        let cabs = format!(
            r#"<Reference sceneGraph="cab.scene.xml" tx="-1.25"/><Reference sceneGraph="cab.scene.xml" tx="{x}"/>"#
        );
        let (mut scene, mut renderer) = fixture.open(&[loads(), load("white", r#"tx="300""#), cabs].concat()).unwrap();
        let view = scene.player().view();
        renderer.picture(&mut scene, &view).unwrap();
        renderer.statistics().triangles
    };
    // Each is a screen, and its camera's load.
    assert_eq!([triangles(1.25), triangles(300.0)], [8, 4]);
}

/// Expects red on the screen of a camera named by the texture `rear`, which stands among `surroundings`, whether that
/// comes before or after the camera that sees the red load.
#[track_caller]
fn rear_view_shows_the_load(fixture: &Fixture, surroundings: &str) {
    write_cab(fixture);
    fixture.model_material("mirror", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="rear"/>"#));
    let rear = format!(r#"<Group tx="50"><Camera outputTex="rear" outputHeight="16" {LENS}/>{surroundings}</Group>"#);
    let hook = camera("") + &load("red", "");
    for [first, second] in [[&rear, &hook], [&hook, &rear]] {
        assert_pixel(&fixture.picture(&format!("{first}{second}{}", wall("mirror", 2.0))), MIDDLE, RED);
    }
}

#[test]
fn a_camera_that_looks_at_a_screen_sees_its_picture_whichever_comes_first() {
    for pipeline in ["forward", "raytrace"] {
        rear_view_shows_the_load(&Fixture::with_pipeline(pipeline), &wall("screen", 1.0));
    }
}

#[test]
fn a_traced_camera_sees_a_screen_behind_it_in_a_true_mirror() {
    let fixture = Fixture::with_pipeline("raytrace");
    fixture.model_material("silver", "", WHITE, 1.0, r#"<Uniform name="matReflectCol" a="1" b="1" c="1"/>"#);
    rear_view_shows_the_load(&fixture, &(wall("silver", 1.0) + &square("screen", r#"tz="1" ry="180" sx="4" sy="4""#)));
}

#[test]
fn a_camera_that_sees_its_own_screen_sees_it_black() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        write_cab(&fixture);
        let nodes = format!(r#"<Camera outputTex="feed" outputHeight="64" outputWidth="64" {LENS}/>"#)
            + &square("screen", r#"tz="-2""#)
            + &wall("green", 3.0);
        shows_all(&fixture.picture(&nodes), &[(MIDDLE, BLACK), ([20, 32], GREEN)]);
    }
}
