//! The lesson: lift the beams off the barge, carry them over the walkway, and land them in the bay.

use super::crane::Crane;
use glam::{DQuat, DVec3};
use serde_json::{Value, json};
use std::{f64::consts::FRAC_PI_2, path::Path, time::Duration};
use vizir::{Engine, Event, Reply, Result, command::Proximity};

const START: DVec3 = DVec3::new(186.0, 23.5, 0.1);
const BAY: DVec3 = DVec3::new(16.0, 0.0, 4.3);
const BAY_RADIUS: f64 = 3.5;
/// A load rests this far above the ground, on its battens.
const BATTENS: f64 = 0.05;

/// A walker paces this many metres of the walkway, westwards from its east end and back.
const WALKWAY_EAST: f64 = 45.0;
const WALKWAY_LENGTH: f64 = 80.0;
const WALKING_SPEED: f64 = 1.3;
/// Each one's node, and the metres that it has gone at the start.
const WALKERS: [(&str, f64); 3] = [("Walker1", 7.0), ("Walker2", 135.0), ("Walker3", 100.0)];

const HOURS: [&str; 4] = ["14:30", "17:14", "20:00", "06:40"];

struct Weather {
    clouds: f64,
    rain: f64,
    snow: f64,
    visibility: f64,
    wind: [f64; 3],
}

const FINE: Weather = Weather { clouds: 0.3, rain: 0.0, snow: 0.0, visibility: 25_000.0, wind: [3.0, 0.0, -2.0] };
const WEATHERS: [Weather; 4] = [
    FINE,
    Weather { clouds: 1.0, rain: 0.8, visibility: 2500.0, wind: [9.0, 0.0, -6.0], ..FINE },
    Weather { clouds: 0.7, visibility: 120.0, wind: [0.5, 0.0, 0.0], ..FINE },
    Weather { clouds: 1.0, snow: 0.8, visibility: 900.0, ..FINE },
];

pub struct Lesson {
    crane: Crane,
    seconds: f64,
    hour: usize,
    weather: usize,
    pub is_done: bool,
}

fn send(engine: &mut Engine, command: Value) -> Result<Reply> {
    engine.run(&command.try_into()?)
}

impl Lesson {
    fn at_start() -> Self {
        Self { crane: Crane::new(START), seconds: 0.0, hour: 0, weather: 0, is_done: false }
    }

    /// Sets the scene up, and starts recording.
    pub fn start(engine: &mut Engine, recording: &Path) -> Result<Self> {
        let lesson = Self::at_start();
        lesson.show(engine, 0.0)?;
        lesson.show_hour(engine)?;
        for (node, _) in WALKERS {
            send(engine, json!({"cmd": "animate", "node": node, "clip": "Walk"}))?;
        }
        for command in [
            json!({"cmd": "animate", "node": "Slinger", "clip": "Signal"}),
            json!({"cmd": "camera", "name": "Operator"}),
            json!({"cmd": "camera", "observer": true, "position": [33, 7, 14], "target": [12, 2, 11], "yfov": 50}),
            json!({"cmd": "shape", "name": "Bay", "type": "cylinder", "radius": BAY_RADIUS, "height": 0.08,
                   "position": BAY, "color": [0.05, 0.8, 0.15], "opacity": 0.2}),
            json!({"cmd": "label", "name": "BayLabel", "text": "Land here", "min_angle": 2,
                   "position": BAY + DVec3::new(-0.5, 1.0, -6.0)}),
            json!({"cmd": "watch", "name": "people", "node": "Load", "against": "People", "margin": 2.5}),
            json!({"cmd": "watch", "name": "site", "node": "Load", "ignore": ["Hook", "Ropes", "People"]}),
            json!({"cmd": "text", "text": "Lift the beams off the barge, and land them in the green bay", "height": 0.035}),
            json!({"cmd": "record", "path": recording}),
            json!({"cmd": "mark", "name": "start"}),
        ] {
            send(engine, command)?;
        }
        Ok(lesson)
    }

    /// Starts again. The recording goes on, so the debrief shows both attempts.
    pub fn reset(&mut self, engine: &mut Engine) -> Result<()> {
        *self = Self::at_start();
        send(engine, json!({"cmd": "reset", "to": "start"})).map(drop)
    }

    pub fn next_hour(&mut self, engine: &mut Engine) -> Result<()> {
        self.hour = (self.hour + 1) % HOURS.len();
        self.show_hour(engine)
    }

    fn show_hour(&self, engine: &mut Engine) -> Result<()> {
        let time = format!("2026-10-05T{}:00Z", HOURS[self.hour]);
        send(engine, json!({"cmd": "environment", "time": time, "time_rate": 30})).map(drop)
    }

    pub fn next_weather(&mut self, engine: &mut Engine) -> Result<()> {
        self.weather = (self.weather + 1) % WEATHERS.len();
        let Weather { clouds, rain, snow, visibility, wind } = WEATHERS[self.weather];
        let command = json!({"cmd": "environment", "clouds": clouds, "rain": rain, "snow": snow,
                             "visibility": visibility, "wind": wind, "fade": 4});
        send(engine, command).map(drop)
    }

    /// The slew in degrees, and the load's radius and height in metres.
    pub fn drives(&self) -> DVec3 {
        self.crane.drives
    }

    /// Runs one frame with the levers of those three drives, each from -1 to 1, and returns the engine's events.
    pub fn step(&mut self, engine: &mut Engine, levers: DVec3, step: Duration) -> Result<Vec<Event>> {
        let under_load = json!({"cmd": "ray", "origin": self.crane.hook, "direction": [0, -1, 0],
                                "ignore": ["Hook", "Ropes", "People", "Bay"]});
        let floor = match send(engine, under_load)? {
            Reply::Ray { hit: Some(hit), .. } => hit.position[1] + BATTENS,
            _ => f64::MIN,
        };
        self.seconds += step.as_secs_f64();
        self.crane.advance(levers, WEATHERS[self.weather].wind.into(), floor, step.as_secs_f64());
        self.show(engine, floor)?;
        engine.advance(step);

        let events = engine.events();
        for event in &events {
            self.judge(engine, event)?;
        }
        let is_in_bay = self.crane.hook.with_y(0.0).distance(BAY) < BAY_RADIUS - 1.5;
        if !self.is_done && self.crane.tonnes == 0.0 && is_in_bay {
            self.is_done = true;
            tell(engine, "landed", &format!("Landed in {:.0} s", self.seconds))?;
        }
        Ok(events)
    }

    /// Sends the model's state to the display.
    fn show(&self, engine: &mut Engine, floor: f64) -> Result<()> {
        let Crane { drives, hook, tonnes, .. } = self.crane;
        let mut nodes = vec![
            json!({"node": "Jib", "rotation": self.crane.slew()}),
            json!({"node": "Trolley", "position": [0, 0, -drives.y]}),
            json!({"node": "Hook", "position": hook, "rotation": self.crane.hook_rotation()}),
        ];
        for (node, head_start) in WALKERS {
            let past_turn = (head_start + WALKING_SPEED * self.seconds) % (2.0 * WALKWAY_LENGTH) - WALKWAY_LENGTH;
            let position = [WALKWAY_EAST - WALKWAY_LENGTH + past_turn.abs(), 0.0, 9.5 + 0.4 * past_turn.signum()];
            let rotation = DQuat::from_rotation_y(-FRAC_PI_2 * past_turn.signum());
            nodes.push(json!({"node": node, "position": position, "rotation": rotation}));
        }
        send(engine, json!({"cmd": "set", "nodes": nodes}))?;
        let wind = DVec3::from(WEATHERS[self.weather].wind).length();
        let values = json!({"load": tonnes, "radius": drives.y, "gap": (drives.z - floor).min(99.0), "wind": wind});
        send(engine, json!({"cmd": "panel", "values": values}))?;
        // The hook camera keeps the load at one size.
        let zoom = (self.crane.trolley().distance(hook) / 13.0).max(1.0);
        send(engine, json!({"cmd": "cctv", "node": "HookCamera", "zoom": zoom})).map(drop)
    }

    fn judge(&mut self, engine: &mut Engine, event: &Event) -> Result<()> {
        let Some(encounter) = event.encounter() else { return Ok(()) };
        if encounter.watch == "people" {
            send(engine, json!({"cmd": "panel", "values": {"alarm": !matches!(event, Event::Clear(_))}}))?;
        }
        match event {
            Event::Near(_) if encounter.was == Proximity::Clear => {
                // Only the debrief shows where it happened.
                let label = json!({"cmd": "label", "name": "NearMiss", "text": "Near miss", "color": [1, 0.6, 0],
                                   "position": DVec3::from(encounter.position) + DVec3::Y * 0.3,
                                   "min_angle": 2, "on_top": true, "observer": true});
                send(engine, label)?;
                tell(engine, "near miss", "Near miss: never carry a load over a person")
            }
            Event::Contact(_) => {
                self.crane.strike();
                let part = if encounter.watch == "people" { "a person" } else { &encounter.parts[1] };
                tell(engine, "collision", &format!("The load struck {part}"))
            }
            _ => Ok(()),
        }
    }
}

/// Shows a caption, and marks the moment for the debrief.
fn tell(engine: &mut Engine, name: &str, note: &str) -> Result<()> {
    send(engine, json!({"cmd": "text", "text": note}))?;
    send(engine, json!({"cmd": "mark", "name": name, "note": note})).map(drop)
}
