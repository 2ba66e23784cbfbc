//! A scripted trainee, who works at dusk and carries the load too low over the walkway.

use super::lesson::Lesson;
use glam::DVec3;
use std::{path::Path, time::Duration};
use vizir::{Engine, Result};

const STEP: Duration = Duration::from_nanos(1_000_000_000 / 30);

/// From which second on the trainee steers for which slew, radius and height.
const PLAN: [(f64, DVec3); 3] =
    [(0.0, DVec3::new(186.0, 23.5, 3.4)), (3.0, DVec3::new(255.0, 16.6, 3.4)), (24.0, DVec3::new(255.0, 16.6, -1.0))];
const SECONDS: f64 = 32.0;
/// How far a lever is moved for each degree or metre that is left to go.
const GAINS: DVec3 = DVec3::new(0.08, 0.35, 0.35);

/// Takes the whole lesson, and leaves its recording.
pub fn take_lesson(mut engine: Engine, recording: &Path) -> Result<()> {
    let mut lesson = Lesson::start(&mut engine, recording)?;
    lesson.next_hour(&mut engine)?;
    for time in (0..).map(|frame| (STEP * frame).as_secs_f64()).take_while(|&time| time < SECONDS) {
        let (_, aim) = PLAN[PLAN.partition_point(|&(from, _)| from <= time) - 1];
        let levers = (GAINS * (aim - lesson.drives())).clamp(DVec3::NEG_ONE, DVec3::ONE);
        lesson.step(&mut engine, levers, STEP)?;
    }
    engine.close()
}
