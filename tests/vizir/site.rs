//! The `site` demo, and the example that is its model.

#[path = "../../examples/site/crane.rs"]
mod crane;
#[path = "../../examples/site/lesson.rs"]
mod lesson;
#[path = "../../examples/site/trainee.rs"]
mod trainee;

use crate::support::*;
use glam::DVec3;
use lesson::Lesson;
use serde_json::json;
use std::time::Duration;
use vizir::{Engine, Event, RecordedEvent, Scene};

fn mark(event: &Event) -> Option<String> {
    if let Event::Marked { name, .. } = event { Some(name.clone()) } else { None }
}

#[test]
fn the_scripted_trainee_has_a_near_miss_and_a_careless_one_a_collision() {
    let fixture = Fixture::new();
    fixture.vizir("demo site --export site");
    let open = || {
        let scene = Scene::open(fixture.path("site")).unwrap();
        assert!(scene.warnings().is_empty(), "{:?}", scene.warnings());
        Engine::new(scene, None)
    };
    let recording = fixture.path("lesson.jsonl");
    trainee::take_lesson(open(), &recording).unwrap();
    let events = RecordedEvent::read_all(&recording).unwrap();
    assert_eq!(Vec::from_iter(events.iter().filter_map(|it| mark(&it.event))), ["start", "near miss", "landed"]);
    let [_, height, walkway] = events.iter().find_map(|it| it.event.encounter()).unwrap().position;
    assert!((1.5..1.9).contains(&height) && (8.6..10.4).contains(&walkway), "it is not at a walker's head");

    // Slewing without hoisting drags the load into the barge's cargo.
    let engine = &mut open();
    let mut lesson = Lesson::start(engine, &fixture.path("careless.jsonl")).unwrap();
    let hook = |engine: &mut Engine| vector(&reply_to(engine, json!({"cmd": "get", "node": "Hook"}))["position"]);
    let start = hook(engine);
    lesson.next_weather(engine).unwrap();
    let mut steps = (0..100).flat_map(|_| lesson.step(engine, DVec3::NEG_X, Duration::from_millis(100)).unwrap());
    assert!(steps.any(|event| matches!(&event, Event::Contact(blow) if blow.parts[1].contains("Barge"))));
    lesson.reset(engine).unwrap();
    assert_near(hook(engine), start);
    assert!(!lesson.is_done && reply_to(engine, json!({"cmd": "environment"}))["rain"] == 0.0);
}
