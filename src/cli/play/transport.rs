//! The transport controls: what the panel's buttons and the keys do to the playback.

use super::free_camera::FreeCamera;
use crate::cli::{framing::Framing, orbit::Orbit, timeline::Timeline};
use vizir::{Player, RecordedEvent, Repeat, Result, Segment, View};
use winit::keyboard::KeyCode;

/// The speeds that have a button and a key, in frames a second.
pub const SPEEDS: [f64; 4] = [25.0, 30.0, 50.0, 60.0];

pub const REPEATS: [(Repeat, &str); 3] =
    [(Repeat::Once, "once"), (Repeat::Loop, "loop"), (Repeat::PingPong, "ping-pong")];

/// An event this near the segment, in frames, is within it. A recording's length is rounded to frames.
const FRAME_SLACK: f64 = 0.01;

/// An event of a recording, which is shown for as long as the player stays at a frame.
struct EventStop {
    frame: f64,
    event: RecordedEvent,
}

pub struct Transport {
    pub timeline: Timeline,
    pub player: Player,
    pub repeat: Repeat,
    /// The free camera, while it is on.
    pub free_camera: Option<FreeCamera>,
    /// The camera that the mouse turns. It and the framing last until a camera is chosen.
    orbit: Option<Orbit>,
    framing: Framing,
    /// The size of the scene, in metres, which sets the free camera's speed.
    extent: f64,
    stop: Option<EventStop>,
}

fn extent(timeline: &mut Timeline) -> Result<f64> {
    let bounds = timeline.engine().scene().info()?.bounds;
    Ok(bounds.map_or(10.0, |[min, max]| glam::DVec3::from(min).distance(max.into())))
}

impl Transport {
    pub fn new(mut timeline: Timeline, segment: Segment, framing: Framing, repeat: Repeat) -> Result<Self> {
        let mut player = timeline.player();
        player.play(&segment.repeat(repeat))?;
        // A camera that is not there is an error now, and not once the window is open.
        timeline.go_to(player.frame(), player.view())?;
        let extent = extent(&mut timeline)?;
        Ok(Self { timeline, player, repeat, free_camera: None, orbit: None, framing, extent, stop: None })
    }

    /// Goes on with a timeline that was read anew, from the same camera and frame where it still has them.
    pub fn replace_timeline(&mut self, mut timeline: Timeline) -> Result<()> {
        let mut player = timeline.player();
        player.continue_from(&self.player);
        self.extent = extent(&mut timeline)?;
        // A recording that does not fit the changed scene is an error now, and not at the next picture.
        if let Timeline::Replay { replay, camera } = &mut timeline {
            replay.seek_frame(player.frame())?;
            replay.set_observing(self.is_observing());
            *camera = if let Timeline::Replay { camera: chosen, .. } = &self.timeline { chosen.clone() } else { None };
        }
        self.timeline = timeline;
        self.player = player;
        Ok(())
    }

    /// Brings the timeline to the player's frame, and returns what to draw.
    pub fn view(&mut self) -> Result<View> {
        self.stop.take_if(|stop| stop.frame != self.player.frame());
        let view = match (&self.stop, &mut self.timeline) {
            (Some(stop), Timeline::Replay { replay, camera }) => {
                replay.seek_event(&stop.event).and_then(|()| replay.view(camera.as_deref()))
            }
            (_, timeline) => timeline.go_to(self.player.frame(), self.player.view()),
        };
        match view {
            // In a recording, a camera goes when its node is unloaded.
            Err(_) if self.set_replay_camera(None) => self.view(),
            view => {
                let view = self.orbit.iter().try_fold(self.framing.apply(view?), |view, orbit| orbit.apply(view))?;
                Ok(self.free_camera.iter().fold(view, |view, free_camera| free_camera.apply(view)))
            }
        }
    }

    /// Returns the orbit, which takes over from the present view in a picture of `size` if it is not the one in use.
    pub fn orbit(&mut self, size: [u32; 2]) -> Result<&mut Orbit> {
        let orbit = match self.orbit.clone().filter(|_| self.free_camera.is_none()) {
            Some(orbit) => orbit,
            None => self.view().map(|view| Orbit::new(self.timeline.engine(), &view, size))?,
        };
        self.free_camera = None;
        Ok(self.orbit.insert(orbit))
    }

    /// Whether it shows a recording as the observer saw it.
    pub fn is_observing(&mut self) -> bool {
        self.timeline.replay().is_some_and(|replay| replay.is_observing())
    }

    pub fn toggle_observer(&mut self) {
        if let Some(replay) = self.timeline.replay() {
            replay.set_observing(!replay.is_observing());
        }
    }

    /// What looks at the scene, in a word or two.
    pub fn camera_label(&self) -> &str {
        match self.camera() {
            _ if self.free_camera.is_some() => "free camera",
            _ if self.orbit.is_some() => "orbit",
            name if name.is_empty() || self.framing.is_on() => "whole scene",
            name => name,
        }
    }

    /// The names to choose from. For a recording, the first stands for the exercise's own view.
    pub fn cameras(&mut self) -> Vec<String> {
        let own = matches!(self.timeline, Timeline::Replay { .. }).then(|| self.player.camera().name().to_owned());
        own.into_iter()
            .chain(self.timeline.engine().scene().cameras().iter().map(|camera| camera.name().to_owned()))
            .collect()
    }

    pub fn camera(&self) -> &str {
        if let Timeline::Replay { camera: Some(name), .. } = &self.timeline {
            name
        } else {
            self.player.camera().name()
        }
    }

    /// Sets the camera that replaces a recording's own. Returns whether one was set before.
    fn set_replay_camera(&mut self, name: Option<&str>) -> bool {
        let Timeline::Replay { camera, .. } = &mut self.timeline else { return false };
        std::mem::replace(camera, name.map(Into::into)).is_some()
    }

    /// Whether the next picture may differ from this one with no further input.
    pub fn is_moving(&self) -> bool {
        !self.is_stopped() || self.free_camera.as_ref().is_some_and(FreeCamera::is_moving)
    }

    /// Plays a segment at the present speed, and stays paused if it was.
    fn start(&mut self, segment: Segment) -> Result<()> {
        let paused = self.player.is_paused();
        self.player.play(&segment.fps(self.player.fps()).repeat(self.repeat))?;
        self.player.set_paused(paused);
        Ok(())
    }

    pub fn select_camera(&mut self, camera: &str) -> Result<()> {
        self.free_camera = None;
        self.orbit = None;
        self.framing = Framing::default();
        if matches!(self.timeline, Timeline::Replay { .. }) {
            self.set_replay_camera((camera != self.player.camera().name()).then_some(camera));
            return Ok(());
        }
        let [from, to] = self.player.ends();
        let segment = Segment::default().camera(camera);
        self.start(if from > to { segment.reversed() } else { segment })
    }

    /// Changes the segment's ends, and goes on from the nearest frame within it.
    pub fn set_ends(&mut self, [from, to]: [usize; 2]) -> Result<()> {
        let frame = self.player.frame();
        self.start(Segment::default().camera(self.player.camera().name()).from(from as i64).to(to as i64))?;
        self.go_to(frame)
    }

    pub fn go_to(&mut self, frame: f64) -> Result<()> {
        self.stop = None;
        let [from, to] = self.player.ends();
        self.player.seek(frame.clamp(from.min(to) as f64, from.max(to) as f64))
    }

    pub fn reverse(&mut self) -> Result<()> {
        let [from, to] = self.player.ends();
        self.set_ends([to, from])
    }

    pub fn set_repeat(&mut self, repeat: Repeat) -> Result<()> {
        self.repeat = repeat;
        self.set_ends(self.player.ends())
    }

    /// Under a still camera the scene's clock runs on, so its playback never ends.
    fn has_ended(&self) -> bool {
        self.player.is_finished() && self.player.camera().frames() > 1
    }

    /// Whether it waits for the user: paused, or at the end of a track.
    pub fn is_stopped(&self) -> bool {
        self.player.is_paused() || self.has_ended()
    }

    /// Pauses or plays. At the end, it plays from the start.
    pub fn toggle(&mut self) -> Result<()> {
        let was_stopped = self.is_stopped();
        self.player.set_paused(!was_stopped);
        if was_stopped && self.has_ended() {
            self.go_to(self.player.ends()[0] as f64)?;
        }
        Ok(())
    }

    pub fn toggle_free_camera(&mut self) -> Result<()> {
        let view = self.view().map(|view| self.timeline.engine().pose(&view))?;
        self.free_camera = self.free_camera.is_none().then(|| FreeCamera::new(&view, self.extent));
        Ok(())
    }

    /// Pauses at a frame.
    pub fn stop_at(&mut self, frame: f64) -> Result<()> {
        self.player.set_paused(true);
        self.go_to(frame)
    }

    /// Pauses at an event of the recording, which is at `frame`, or as near as the segment's ends allow.
    pub fn stop_at_event(&mut self, frame: f64, event: &RecordedEvent) -> Result<()> {
        self.stop_at(frame)?;
        let reached = self.player.frame();
        self.stop = ((reached - frame).abs() < FRAME_SLACK).then(|| EventStop { frame: reached, event: event.clone() });
        Ok(())
    }

    /// The event that it is paused at.
    pub fn event(&self) -> Option<&RecordedEvent> {
        self.stop.as_ref().filter(|stop| stop.frame == self.player.frame()).map(|stop| &stop.event)
    }

    fn step(&mut self, frames: f64) -> Result<()> {
        self.stop_at(self.player.frame().round() + frames)
    }

    /// Goes back from the mouse's camera to the chosen one, or else on to the next.
    fn next_camera(&mut self) -> Result<()> {
        if self.orbit.take().is_some() {
            self.free_camera = None;
            return Ok(());
        }
        let cameras = self.cameras();
        let next = cameras.iter().skip_while(|name| *name != self.camera()).nth(1).or(cameras.first());
        next.map_or(Ok(()), |name| self.select_camera(name))
    }

    /// Passes the state of a key to the free camera.
    pub fn set_key_held(&mut self, key: KeyCode, is_held: bool) {
        match &mut self.free_camera {
            Some(free_camera) if is_held => free_camera.held.insert(key),
            Some(free_camera) => free_camera.held.remove(&key),
            None => false,
        };
    }

    pub fn press(&mut self, key: KeyCode) -> Result<()> {
        match key {
            KeyCode::Space => self.toggle(),
            KeyCode::KeyR => self.reverse(),
            KeyCode::ArrowLeft => self.step(-1.0),
            KeyCode::ArrowRight => self.step(1.0),
            KeyCode::Home => self.go_to(self.player.ends()[0] as f64),
            KeyCode::End => self.go_to(self.player.ends()[1] as f64),
            KeyCode::Digit1 => self.player.set_fps(SPEEDS[0]),
            KeyCode::Digit2 => self.player.set_fps(SPEEDS[1]),
            KeyCode::Digit3 => self.player.set_fps(SPEEDS[2]),
            KeyCode::Digit4 => self.player.set_fps(SPEEDS[3]),
            KeyCode::KeyL => self.set_repeat(REPEATS[(self.repeat as usize + 1) % REPEATS.len()].0),
            KeyCode::KeyC => self.next_camera(),
            KeyCode::KeyF => self.toggle_free_camera(),
            KeyCode::KeyO => {
                self.toggle_observer();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The state in a few words, for the title bar.
    pub fn status(&self) -> String {
        let [from, to] = self.player.ends();
        let camera = self.camera_label();
        let state = match self.is_stopped() {
            true => {
                format!("{} at {:.0}", if self.player.is_paused() { "paused" } else { "ended" }, self.player.frame())
            }
            false => "playing".into(),
        };
        let fps = (self.player.fps() * 100.0).round() / 100.0;
        let (_, repeat) = REPEATS[self.repeat as usize];
        format!("{camera}, {from} to {to}, {fps} fps, {repeat}, {state}")
    }
}
