//! The model of a tower crane trainer, which `vizir demo site` drives from the keyboard. Here a scripted trainee takes
//! its lesson with no display, and the debrief is printed:
//!
//! ```sh
//! vizir demo site --export site
//! cargo run --example site -- site lesson.jsonl
//! vizir play site --replay lesson.jsonl
//! ```

mod crane;
#[expect(dead_code, reason = "the scripted trainee neither starts again nor changes the weather")]
mod lesson;
mod trainee;

use vizir::{Engine, Error, Event, RecordedEvent, Result, Scene};

fn main() -> Result<()> {
    let [scene, recording] = &Vec::from_iter(std::env::args_os().skip(1))[..] else {
        return Err(Error::new("usage: site SCENE RECORDING.jsonl"));
    };
    trainee::take_lesson(Engine::new(Scene::open(scene)?, None), recording.as_ref())?;
    for RecordedEvent { time, event, .. } in RecordedEvent::read_all(recording)? {
        if let Event::Marked { name, note, .. } = event {
            println!("{:5.1} s  {}", time.as_secs_f64(), note.unwrap_or(name));
        }
    }
    Ok(())
}
