//! What a host's messages do, and what it is told in each frame.

use super::{
    axes::Rates,
    fleet::{self, Fleet},
    requests::{self, Requests},
    views::Views,
};
use crate::command::{Engine, Ticket};
use serde_json::json;
use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};
use vizir_formats::{
    Error, Result,
    cigi::{self, Answer, Control, Incoming, Outgoing, Packet, StartOfFrame},
};

/// The components of any entity that set its clip's speed and frame, and that of a view which plays a camera.
const SPEED: u16 = 65534;
const SEEK: u16 = 65535;
const CAMERA: u16 = 1;

/// The name of the node that holds the database.
const DATABASE: &str = "cigi:database";
const FAILED: i8 = -128;

/// Once a message has this many bytes, or requests have taken this long, the others wait for the next frame.
const MAX_ANSWERS: (usize, Duration) = (48_000, Duration::from_millis(8));

/// Koschmieder's law: at the limit of visibility, 2% of the contrast is left.
const EXTINCTION: f64 = 3.912;

pub struct Host {
    pub fleet: Fleet,
    views: Views,
    shown_view: Option<u16>,
    requests: Requests,
    databases: BTreeMap<u32, String>,
    /// As Start of Frame states it, and the load that it waits for.
    database: (i8, Option<Ticket>),
    /// The last visibility that was shown, the last that was asked for, and the load that the first fog needs.
    fog: (Option<f64>, Option<f64>, Option<Ticket>),
    control: Control,
    is_big_endian: bool,
    frame: u64,
    /// The scene's running time at the last frame.
    then: Duration,
}

impl Host {
    pub fn new(fleet: Fleet, databases: BTreeMap<u32, String>, shown_view: Option<u16>) -> Self {
        let (requests, database, fog, control, is_big_endian, frame, then) = Default::default();
        let views = Views::new(shown_view);
        Self { fleet, views, shown_view, requests, databases, database, fog, control, is_big_endian, frame, then }
    }

    pub fn receive(&mut self, engine: &mut Engine, Incoming { is_big_endian, control, packets, .. }: Incoming) {
        self.fleet.forget(engine);
        let asked = std::mem::replace(&mut self.control, control).database;
        self.is_big_endian = is_big_endian;
        // A host repeats its wish until it sees an answer.
        if control.database > 0
            && control.database != self.database.0
            && (control.database != asked || self.database.0 != FAILED)
            && self.database.1.is_none()
        {
            let started = self.load_database(engine, control.database);
            self.fleet.faults.extend(started.inspect_err(|_| self.database.0 = FAILED).err());
        }
        if control.mode == 0 {
            (self.views, self.requests) = (Views::new(self.shown_view), Requests::default());
            let cleared = self.fleet.clear(engine);
            return self.fleet.faults.extend(cleared.err());
        }
        for packet in packets {
            let done = self.apply(engine, packet);
            self.fleet.faults.extend(done.err());
        }
    }

    fn load_database(&mut self, engine: &mut Engine, number: i8) -> Result<()> {
        // With none listed, the scene itself is whichever database the host expects.
        if self.databases.is_empty() {
            self.database.0 = number;
            return Ok(());
        }
        let unknown = || Error::new(format!("database {number} is not in the entities file"));
        let scene = self.databases.get(&(number as u32)).ok_or_else(unknown)?;
        if engine.state.find(DATABASE).is_ok() {
            fleet::run(engine, json!({"cmd": "remove", "node": DATABASE}))?;
        }
        self.database = (-number, fleet::start(engine, json!({"cmd": "add", "scene": scene, "name": DATABASE}))?);
        Ok(())
    }

    fn apply(&mut self, engine: &mut Engine, packet: Packet) -> Result<()> {
        match packet {
            Packet::Entity(stated) => {
                self.fleet.control(engine, cigi::Entity { smooth: stated.smooth && self.control.smooth, ..stated })?
            }
            Packet::Component { class: 0, instance, id: id @ (SPEED | SEEK), words, .. } => {
                let (playback, value) = (&mut self.fleet.get(instance)?.playback, f64::from(f32::from_bits(words[0])));
                match id {
                    _ if !(0.0..=1e6).contains(&value) => {
                        return Err(Error::new("a clip's speed or frame is 0 to 1000000"));
                    }
                    SPEED => playback.set_speed(value),
                    _ => playback.seek(value),
                }
            }
            Packet::Component { class: 0, instance, id, state, .. } => {
                let kind = self.fleet.get(instance)?.stated.kind;
                if !self.fleet.types.get(&kind.into()).is_some_and(|it| it.components.contains_key(&id.into())) {
                    return Err(Error::new(format!("entity type {kind} has no component {id}")));
                }
                self.fleet.get(instance)?.components.insert(id, (state != 0, true));
            }
            Packet::Component { class: 1, instance, id: CAMERA, state, words } if self.views.is_shown(instance) => {
                self.views.play(engine, state, words)?
            }
            Packet::Component { class: 1, id: CAMERA, .. } => {}
            Packet::Component { class, id, .. } => {
                return Err(Error::new(format!("class {class} has no component {id}")));
            }
            Packet::Part { entity, part, is_shown, axes } => {
                let part = self.fleet.part(entity, part)?;
                part.pose.update(axes);
                (part.is_hidden, part.is_changed) = (!is_shown, true);
            }
            Packet::Rate { entity, part: None, is_local, rates } => {
                self.fleet.get(entity)?.rates = Rates { values: rates, is_local }
            }
            Packet::Rate { entity, part: Some(part), is_local, rates } => {
                self.fleet.part(entity, part)?.rates = Rates { values: rates, is_local }
            }
            Packet::Atmosphere { visibility } => self.fog.1 = Some(visibility),
            Packet::View { view, group, entity, axes } => self.views.control((view, group), entity, axes),
            Packet::ViewDefinition(stated) => self.views.define(&stated)?,
            Packet::Request(request) => self.requests.add(request, self.control.frame)?,
        }
        Ok(())
    }

    fn take_loads(&mut self, engine: &mut Engine) {
        self.fleet.take_loads(engine);
        if let Some(result) = self.database.1.and_then(|ticket| engine.result(ticket)) {
            self.database = (if result.is_ok() { -self.database.0 } else { FAILED }, None);
            self.fleet.faults.extend(result.err());
            // Those that keep to the ground have a new one.
            self.fleet.entities.values_mut().for_each(|entity| entity.is_changed = true);
        }
        if let Some(result) = self.fog.2.and_then(|ticket| engine.result(ticket)) {
            self.fog.2 = None;
            self.fleet.faults.extend(result.err());
        }
    }

    fn show_fog(&mut self, engine: &mut Engine) -> Result<()> {
        if let (shown, Some(visibility), None) = self.fog
            && shown != Some(visibility)
        {
            // Hosts that do not model it leave it at 0.
            let density = if visibility > 0.0 { (EXTINCTION / visibility).min(1e3) } else { 0.0 };
            self.fog.0 = Some(visibility);
            self.fog.2 = fleet::start(engine, json!({"cmd": "fog", "density": density}))?;
        }
        Ok(())
    }

    /// Brings the scene up to date, and gives the frame's message.
    pub fn frame(&mut self, engine: &mut Engine) -> Outgoing {
        let now = engine.scene().world.running;
        self.fleet.forget(engine);
        let ended = self.fleet.advance(now.saturating_sub(std::mem::replace(&mut self.then, now)).as_secs_f64());
        self.take_loads(engine);
        let shown = [self.fleet.show(engine), self.views.show(engine, &self.fleet.entities), self.show_fog(engine)];
        self.fleet.faults.extend(shown.into_iter().filter_map(Result::err));

        self.frame += 1;
        let (Control { mode, frame: host_frame, .. }, ticks) =
            (self.control, (engine.state.clock.as_micros() / 10) as u32);
        let start =
            StartOfFrame { database: self.database.0, mode: mode.min(2), frame: self.frame as u32, ticks, host_frame };
        let (mut message, started) = (Outgoing::new(&start, self.is_big_endian), Instant::now());
        self.requests.take(self.frame, |request, asked| {
            message.add(&requests::answer(engine, &mut self.fleet, request), asked.unwrap_or(host_frame));
            message.bytes.len() < MAX_ANSWERS.0 && started.elapsed() < MAX_ANSWERS.1
        });
        ended.into_iter().take(1000).for_each(|id| message.add(&Answer::AnimationStop(id), host_frame));
        message
    }
}
