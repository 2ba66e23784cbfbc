//! `vizir play` as an artist's viewer and as the debrief, under Xvfb.
#![cfg(target_os = "linux")]

use crate::{desktop::Window, serving::*, support::*};
use serde_json::json;
use std::time::Duration;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const EMPTY: [u8; 3] = [56, 60, 66];

/// Where the picture, which ends above the panel, shows its middle and the squares of [`pair`].
const CENTRE: [u32; 2] = [320, 155];
const A: [u32; 2] = [222, 155];
const B: [u32; 2] = [418, 155];

fn pair(first: &str) -> String {
    let second = square("green", r#"name="B" tx="2.5" tz="-4""#);
    format!(r#"<Group name="Pair">{}{second}</Group>"#, square(first, r#"name="A" tx="-2.5" tz="-4""#))
}

fn click(window: &Window, [x, y]: [u32; 2]) {
    window.xdotool(&format!("mousemove {x} {y} sleep 0.2 click 1"));
}

fn open_paused(fixture: &Fixture, arguments: &str) -> Window {
    let window = Window::open(fixture, &format!("play set.scene.xml {arguments}"), "fps.*Vizir");
    window.press("Left", "paused");
    window
}

#[test]
fn a_click_selects_a_node_to_hide_isolate_frame_and_orbit_and_a_reload_keeps_all_that() {
    let fixture = Fixture::new();
    fixture.scene_file(&pair("red"));
    let window = open_paused(&fixture, "");
    window.assert_pixel(A, RED);
    click(&window, A);
    window.wait_for_title("A selected");
    window.xdotool("key x");
    window.assert_pixel(A, EMPTY);
    window.xdotool("key x i");
    window.assert_pixel(B, EMPTY);
    window.assert_pixel(A, RED);
    window.press("z", "orbit");
    window.assert_pixel(CENTRE, RED);

    fixture.scene_file(&pair("blue"));
    window.assert_pixel(CENTRE, BLUE);
    // Half a turn shows the square's back, which is not drawn.
    window.xdotool(
        "mousemove 100 50 mousedown 1 sleep 0.2 mousemove 110 50 sleep 0.2 mousemove 500 50 sleep 0.2 mouseup 1",
    );
    window.assert_pixel(CENTRE, EMPTY);
    window.press("c", "Eye, ");
    window.assert_pixel(A, BLUE);
    window.assert_pixel(B, EMPTY);
    window.press("u p", "Pair selected");
    window.assert_pixel(B, GREEN);
}

#[test]
fn the_tree_finds_selects_and_hides_one_of_many_nodes() {
    let fixture = Fixture::new();
    fixture.scene_file(&(r#"<Group name="Bolt"/>"#.repeat(2500) + &pair("red")));
    let window = open_paused(&fixture, "");
    window.xdotool("key t");
    // Beside the tree, the picture's middle is 125 pixels further right.
    let a = [A[0] + 125, A[1]];
    window.assert_pixel(a, RED);
    // The third range of the root's children, and the first of those.
    click(&window, [60, 104]);
    click(&window, [75, 124]);
    window.wait_for_title("#2000 selected");
    click(&window, [100, 40]);
    window.xdotool("type pai");
    click(&window, [60, 64]);
    window.wait_for_title("Pair selected");
    click(&window, [32, 64]);
    window.assert_pixel(a, EMPTY);
}

#[test]
fn the_panel_leaves_the_pictures_lower_edge_in_sight_in_a_small_window() {
    let fixture = Fixture::new();
    let strip = square("red", r#"ty="-3.9" tz="-4" sx="20" sy="0.1""#);
    fixture.scene_file(&strip);
    let window = open_paused(&fixture, "");
    window.xdotool(&format!("windowsize --sync {} 320 240", window.id));
    window.assert_pixel([160, 183], RED);
    window.xdotool("key h");
    window.assert_pixel([160, 237], RED);
}

#[test]
fn the_debrief_jumps_to_marks_and_contacts_by_key_and_on_the_timeline_and_shows_the_observers_view() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(&fixture, &pair("red"));
    engine.record(fixture.path("run.jsonl")).unwrap();
    for command in [
        json!({"cmd": "mark", "name": "first"}),
        json!({"cmd": "add", "name": "Zone", "xml": square("blue", r#"tz="-4""#), "observer": true}),
        json!({"cmd": "mark", "name": "second"}),
        json!({"cmd": "reset"}),
    ] {
        engine.advance(Duration::from_secs(10));
        reply_to(&mut engine, command);
    }
    // A jump to the reset does not show this, though it has the same time.
    reply_to(&mut engine, json!({"cmd": "add", "name": "Later", "xml": square("green", r#"tz="-4""#)}));
    reply_to(&mut engine, json!({"cmd": "watch", "node": "A", "against": "B"}));
    reply_to(&mut engine, json!({"cmd": "set", "node": "A", "position": [2, 0, -4]}));
    engine.advance(Duration::from_secs(10));
    drop(engine);
    let window = open_paused(&fixture, "--replay run.jsonl");
    // The first mark's tick, a fifth of the way along.
    window.assert_pixel([166, 328], [90, 180, 255]);
    click(&window, [166, 328]);
    window.wait_for_title("paused at 300");
    window.press("Next", "paused at 900");
    window.assert_pixel(CENTRE, EMPTY);
    window.press("o", "as the observer");
    window.assert_pixel(CENTRE, BLUE);
    window.press("Next", "paused at 1200");
    window.assert_pixel(CENTRE, EMPTY);
    window.press("Next", "paused at 1500, as the observer, A selected");
    window.press("Prior Prior Prior", "paused at 300");
}

#[test]
fn a_scene_with_a_sky_has_sliders_for_the_hour_and_the_weather() {
    let fixture = Fixture::new();
    let sign = square("red", r#"tz="-200" sx="30" sy="30""#);
    fixture.scene_file(&format!(r#"<Environment time="2026-03-21T12:00:00Z"/>{sign}"#));
    let window = open_paused(&fixture, "--pipeline forward --shadows off");
    window.xdotool("key v");
    let (sign, sky) = ([CENTRE[0] + 125, CENTRE[1]], [600, 20]);
    let is_red = |[red, green, _]: [u8; 3]| red > 200 && green < 100;
    let press_until = |[x, y]: [u32; 2], at, holds: &dyn Fn([u8; 3]) -> bool| {
        window.xdotool(&format!("mousemove {x} {y} sleep 0.2 mousedown 1"));
        window.wait_for_pixel(at, holds);
        window.xdotool("mouseup 1");
    };
    window.wait_for_pixel(sign, is_red);
    // The left ends of the sliders for the visibility and the hour, and then the button that takes both back.
    press_until([12, 121], sign, &|[red, green, _]| red.abs_diff(green) < 40);
    press_until([12, 35], sky, &|pixel| pixel.iter().all(|&channel| channel < 70));
    click(&window, [50, 235]);
    window.wait_for_pixel(sign, is_red);
    window.wait_for_pixel(sky, |[red, _, blue]| blue > 120 && blue > red);
}
