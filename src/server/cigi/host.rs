//! What a host's messages do, and what it is told in each frame.

use super::{
    atmosphere::Atmosphere,
    axes::Rates,
    clock::HostClock,
    database::Database,
    fleet::Fleet,
    ledger::Ledger,
    positions,
    queue::{Query, Queue, Served},
    requests,
    sequence::{Arrival, Order, Sequence, Stamp},
    views::{CAMERA, Views},
};
use crate::engine::Engine;
use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};
use vizir_formats::{
    Error, Result,
    cigi::{self, Answer, Control, Incoming, Outgoing, Packet, Presence, StartOfFrame},
};

/// The components of any entity that set its clip's speed and frame.
const SPEED: u16 = 65534;
const SEEK: u16 = 65535;

/// Once a message has this many bytes, or requests have taken this long, the others wait for the next frame.
const MAX_ANSWERS: (usize, Duration) = (48_000, Duration::from_millis(8));

pub struct Host {
    pub fleet: Fleet,
    pub sequence: Sequence,
    ledger: Ledger,
    clock: HostClock,
    views: Views,
    shown_view: Option<u16>,
    queue: Queue,
    database: Database,
    atmosphere: Atmosphere,
    /// That of the newest message.
    control: Control,
    is_big_endian: bool,
    frame: u64,
    /// The scene's running time at the last frame.
    then: Duration,
}

/// When the message of a packet was sent.
#[derive(Clone, Copy)]
struct Sent {
    /// The host's frame number.
    frame: u32,
    /// The time on the engine's clock at which the message was true, if its timestamp tells.
    time: Option<f64>,
}

impl Host {
    pub fn new(fleet: Fleet, databases: BTreeMap<u32, Option<String>>, shown_view: Option<u16>) -> Self {
        Self {
            fleet,
            sequence: Sequence::default(),
            ledger: Ledger::default(),
            clock: HostClock::default(),
            views: Views::new(shown_view),
            shown_view,
            queue: Queue::default(),
            database: Database::new(databases),
            atmosphere: Atmosphere::default(),
            control: Control { minor: 3, ..Control::default() },
            is_big_endian: false,
            frame: 0,
            then: Duration::ZERO,
        }
    }

    pub fn receive(&mut self, engine: &mut Engine, message: Incoming, arrival: Arrival) {
        self.fleet.forget(engine);
        match self.sequence.place(&message, arrival) {
            Order::Newest(stamp) => self.take_newest(engine, message, stamp),
            Order::Late(stamp) => self.take_late(engine, message, stamp),
            Order::Duplicate => {}
            Order::Restart(messages) => {
                self.clock = HostClock::default();
                self.database.ask(0);
                messages.into_iter().for_each(|(stamp, message)| self.take_newest(engine, message, stamp));
            }
        }
    }

    fn take_newest(&mut self, engine: &mut Engine, message: Incoming, stamp: Stamp) {
        let control = message.control;
        self.control = control;
        self.is_big_endian = message.is_big_endian;
        if control.mode == 0 {
            return self.reset(engine, stamp);
        }
        self.database.ask(control.database);
        let sent = Sent { frame: control.frame, time: self.clock.time_of(&control, engine.state.clock.as_secs_f64()) };
        for packet in message.packets {
            self.ledger.admit(packet, stamp);
            self.apply(engine, packet, sent);
        }
        self.ledger.prune(stamp);
    }

    fn reset(&mut self, engine: &mut Engine, stamp: Stamp) {
        self.ledger.reset(stamp);
        self.queue = Queue::default();
        self.database.ask(0);
        self.atmosphere.reset();
        let results = [self.fleet.reset(engine), self.views.reset(engine, self.shown_view)];
        self.fleet.faults.extend(results.into_iter().filter_map(Result::err));
    }

    /// Does those packets of an overtaken message that no newer one has replaced. Its mode and database are replaced.
    fn take_late(&mut self, engine: &mut Engine, message: Incoming, stamp: Stamp) {
        if message.control.mode == 0 {
            return;
        }
        let sent = Sent { frame: message.control.frame, time: None };
        for packet in message.packets {
            let left = self.ledger.admit(packet, stamp);
            match (packet, left) {
                (Packet::Entity(stated), _) if stated.presence == Presence::Destroyed => {
                    self.destroy_late(engine, stated.id, stamp)
                }
                (_, Some(Packet::Entity(stated))) => {
                    let is_new = !self.fleet.entities.contains_key(&stated.id);
                    self.apply(engine, Packet::Entity(stated), sent);
                    self.catch_up(engine, stated.id, stamp, is_new);
                }
                (_, Some(left)) => self.apply(engine, left, sent),
                // A request is still owed its answer, but must not replace the newer one of its number.
                (_, None) => {
                    let query = Query::of(packet).filter(|query| query.has_entities(&self.fleet));
                    self.fleet.faults.extend(query.and_then(|query| self.queue.add_once(query, sent.frame).err()));
                }
            }
        }
    }

    /// An entity that a newer message has made again stays, without what belonged to the one before.
    fn destroy_late(&mut self, engine: &mut Engine, id: u16, stamp: Stamp) {
        let done = if self.ledger.is_stated_after(id, stamp) {
            self.fleet.children(id).into_iter().for_each(|child| {
                if !self.ledger.is_stated_after(child, stamp) {
                    self.ledger.destroy(child, stamp);
                    let destroyed = self.fleet.destroy(engine, child);
                    self.fleet.faults.extend(destroyed.err());
                }
            });
            self.fleet.renew(engine, id).map(|()| self.catch_up(engine, id, stamp, true))
        } else {
            self.fleet.destroy(engine, id)
        };
        self.fleet.faults.extend(done.err());
        self.queue.end_orphans(&self.fleet);
    }

    /// Does again what newer messages have said of an entity that a late one has changed. If that has made it, they
    /// could not be done when they came.
    fn catch_up(&mut self, engine: &mut Engine, id: u16, stamp: Stamp, is_new: bool) {
        let sent = Sent { frame: self.control.frame, time: None };
        for packet in self.ledger.about(id, stamp) {
            match packet {
                Packet::Entity(child) if !self.fleet.entities.contains_key(&child.id) => {
                    self.apply(engine, packet, sent);
                    if self.fleet.entities.contains_key(&child.id) {
                        self.catch_up(engine, child.id, stamp, true);
                    }
                }
                Packet::Entity(own) if own.id == id => {}
                Packet::Conformal { .. } => self.apply(engine, packet, sent),
                _ if is_new => self.apply(engine, packet, sent),
                _ => {}
            }
        }
    }

    fn apply(&mut self, engine: &mut Engine, packet: Packet, sent: Sent) {
        let done = self.try_apply(engine, packet, sent);
        self.fleet.faults.extend(done.err());
    }

    fn try_apply(&mut self, engine: &mut Engine, packet: Packet, sent: Sent) -> Result<()> {
        match packet {
            Packet::Entity(stated) if stated.presence == Presence::Destroyed => {
                self.fleet.destroy(engine, stated.id)?;
                self.queue.end_orphans(&self.fleet);
            }
            Packet::Entity(stated) => {
                let smooth = stated.smooth && self.control.smooth;
                self.fleet.control(engine, cigi::Entity { smooth, ..stated }, sent.time)?
            }
            Packet::Conformal { entity, yaw, latitude, longitude } => {
                self.fleet.get(entity)?.move_on_ground([latitude, longitude], yaw, sent.time)?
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
                let time = self.fleet.get(entity)?.stated.smooth.then_some(sent.time).flatten();
                self.fleet.part(entity, part)?.control(axes, is_shown, time)
            }
            Packet::Rate { entity, part: None, is_local, rates } => {
                self.fleet.get(entity)?.rates = Rates { values: rates, is_local }
            }
            Packet::Rate { entity, part: Some(part), is_local, rates } => {
                self.fleet.part(entity, part)?.rates = Rates { values: rates, is_local }
            }
            Packet::Atmosphere { visibility } => self.atmosphere.set_visibility(visibility),
            Packet::View { view, group, entity, axes } => self.views.control((view, group), entity, axes),
            Packet::ViewDefinition(stated) => self.views.define(&stated)?,
            Packet::Request(request) => self.queue.add(Query::Ray(request), sent.frame)?,
            Packet::Position(request) => self.queue.add(Query::Position(request), sent.frame)?,
        }
        Ok(())
    }

    /// Brings the scene up to date, and gives the frame's message.
    pub fn frame(&mut self, engine: &mut Engine) -> Outgoing {
        let now = engine.scene().world.running;
        self.fleet.forget(engine);
        self.queue.end_orphans(&self.fleet);
        let seconds = now.saturating_sub(std::mem::replace(&mut self.then, now)).as_secs_f64();
        let ended = self.fleet.advance(seconds, engine.state.clock.as_secs_f64());
        self.fleet.take_loads(engine);
        if self.database.advance(engine, &mut self.fleet.faults) {
            // Those that keep to the ground have a new one.
            self.fleet.entities.values_mut().for_each(|entity| entity.is_changed = true);
        }
        let shown =
            [self.fleet.show(engine), self.views.show(engine, &self.fleet.entities), self.atmosphere.show(engine)];
        self.fleet.faults.extend(shown.into_iter().filter_map(Result::err));

        self.frame += 1;
        let host_frame = self.sequence.acknowledged();
        let start = StartOfFrame {
            database: self.database.report(),
            mode: self.control.mode.min(2),
            frame: self.frame as u32,
            ticks: (engine.state.clock.as_micros() / 10) as u32,
            host_frame,
            is_before_3_2: self.control.is_before_3_2(),
        };
        let (mut message, started) = (Outgoing::new(&start, self.is_big_endian), Instant::now());
        let mut has_answered = false;
        self.queue.serve(self.frame, |query, asked| {
            if has_answered && (message.bytes.len() >= MAX_ANSWERS.0 || started.elapsed() >= MAX_ANSWERS.1) {
                return Served::NoTime;
            }
            let answer = match query {
                Query::Ray(request) => Ok(Some(requests::answer(engine, &mut self.fleet, request))),
                Query::Position(request) => positions::answer(engine, &mut self.fleet, &self.views, request),
            };
            match answer {
                Ok(Some(answer)) => {
                    has_answered = true;
                    message.add(&answer, asked.unwrap_or(host_frame));
                    if query.has_entities(&self.fleet) { Served::Answered } else { Served::Ended }
                }
                Ok(None) => Served::NotYet,
                Err(fault) => {
                    self.fleet.faults.push(fault);
                    Served::Ended
                }
            }
        });
        ended.into_iter().take(1000).for_each(|id| message.add(&Answer::AnimationStop(id), host_frame));
        message
    }
}
