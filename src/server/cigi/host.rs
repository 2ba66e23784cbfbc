//! Applies a host's messages, and builds the message that it is sent in each frame.

use super::{
    atmosphere::Atmosphere,
    axes::Rates,
    clock::HostClock,
    collisions,
    database::Database,
    entities::EntitySet,
    entity::Component,
    environment::HostEnvironment,
    packet_history::PacketHistory,
    position_requests, ray_requests,
    request_queue::{Query, RequestQueue, Served},
    sequence::{Arrival, MessageOrder, Sequence, SequenceNumber},
    views::{CAMERA, Views},
};
use crate::engine::Engine;
use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};
use vizir_formats::{
    Error, ErrorKind, Result,
    cigi::{self, EntityState, HostMessage, IgControl, IgMessage, Packet, Response, StartOfFrame},
};

/// The components of any entity that set its clip's speed and frame.
const CLIP_SPEED: u16 = 65534;
const CLIP_FRAME: u16 = 65535;

/// Once a message has this many bytes, or requests have taken this long, the others wait for the next frame.
const MAX_MESSAGE_BYTES: usize = 48_000;
const MAX_ANSWER_TIME: Duration = Duration::from_millis(8);

/// The most Animation Stop Notifications in a message.
const MAX_NOTIFICATIONS: usize = 1000;

pub struct Host {
    pub entities: EntitySet,
    pub sequence: Sequence,
    history: PacketHistory,
    clock: HostClock,
    views: Views,
    shown_view: Option<u16>,
    requests: RequestQueue,
    database: Database,
    atmosphere: Atmosphere,
    environment: HostEnvironment,
    /// The IG Control of the newest message.
    control: IgControl,
    is_big_endian: bool,
    frame: u64,
    /// The scene's running time at the last frame.
    last_running: Duration,
    /// The engine's count of `reset` commands, as of the last message or frame.
    reset_count: u64,
}

/// When the message of a packet was sent.
#[derive(Clone, Copy)]
struct MessageTime {
    /// The host's frame number.
    frame: u32,
    /// The time on the engine's clock at which the message was true, if its timestamp tells.
    time: Option<f64>,
}

impl Host {
    pub fn new(entities: EntitySet, databases: BTreeMap<u32, Option<String>>, shown_view: Option<u16>) -> Self {
        Self {
            entities,
            sequence: Sequence::default(),
            history: PacketHistory::default(),
            clock: HostClock::default(),
            views: Views::new(shown_view),
            shown_view,
            requests: RequestQueue::default(),
            database: Database::new(databases),
            atmosphere: Atmosphere::default(),
            environment: HostEnvironment::default(),
            control: IgControl { minor: 3, ..IgControl::default() },
            is_big_endian: false,
            frame: 0,
            last_running: Duration::ZERO,
            reset_count: 0,
        }
    }

    /// Applies the host's state again after another client's `reset` command. The host knows nothing of that, and need
    /// not repeat what it has said.
    fn follow_reset(&mut self, engine: &mut Engine) {
        if std::mem::replace(&mut self.reset_count, engine.reset_count) == engine.reset_count {
            return;
        }
        self.last_running = engine.scene().world.running;
        self.atmosphere.reapply(engine);
        self.environment.reapply();
        self.views.reapply();
        let results = [self.database.reapply(engine), self.entities.rebuild(engine)];
        self.entities.faults.extend(results.into_iter().filter_map(Result::err));
    }

    pub fn receive(&mut self, engine: &mut Engine, message: HostMessage, arrival: Arrival) {
        self.follow_reset(engine);
        self.entities.drop_removed(engine);
        match self.sequence.classify(&message, arrival) {
            MessageOrder::Newest(seq) => self.apply_newest(engine, message, seq),
            MessageOrder::Late(seq) => self.apply_late(engine, message, seq),
            MessageOrder::Duplicate => {}
            MessageOrder::Restart(messages) => {
                self.clock = HostClock::default();
                self.database.request(0);
                messages.into_iter().for_each(|(seq, message)| self.apply_newest(engine, message, seq));
            }
        }
    }

    fn apply_newest(&mut self, engine: &mut Engine, message: HostMessage, seq: SequenceNumber) {
        let control = message.control;
        self.control = control;
        self.is_big_endian = message.is_big_endian;
        if control.mode == 0 {
            return self.reset(engine, seq);
        }
        self.database.request(control.database);
        let sent =
            MessageTime { frame: control.frame, time: self.clock.time_of(&control, engine.state.clock.as_secs_f64()) };
        for packet in message.packets {
            self.history.add(packet, seq);
            self.apply(engine, packet, sent);
        }
        self.history.prune(seq);
    }

    fn reset(&mut self, engine: &mut Engine, seq: SequenceNumber) {
        self.history.reset(seq);
        self.requests = RequestQueue::default();
        self.database.request(0);
        self.atmosphere.reset();
        self.environment.reset();
        let results = [self.entities.reset(engine), self.views.reset(engine, self.shown_view)];
        self.entities.faults.extend(results.into_iter().filter_map(Result::err));
    }

    /// Applies those packets of an overtaken message that no newer one has replaced. Its mode and database are ignored.
    fn apply_late(&mut self, engine: &mut Engine, message: HostMessage, seq: SequenceNumber) {
        if message.control.mode == 0 {
            return;
        }
        let sent = MessageTime { frame: message.control.frame, time: None };
        for packet in message.packets {
            let remainder = self.history.add(packet, seq);
            match (packet, remainder) {
                (Packet::Entity(state), _) if state.entity_state == EntityState::Destroyed => {
                    self.destroy_late(engine, state.id, seq)
                }
                (_, Some(Packet::Entity(state))) => {
                    let is_new = !self.entities.by_id.contains_key(&state.id);
                    self.apply(engine, Packet::Entity(state), sent);
                    self.reapply_newer(engine, state.id, seq, is_new);
                }
                (_, Some(remainder)) => self.apply(engine, remainder, sent),
                // A request is still owed its answer, but must not replace the newer one of its number.
                (_, None) => {
                    let query = Query::of(packet).filter(|query| query.has_entities(&self.entities));
                    self.entities
                        .faults
                        .extend(query.and_then(|query| self.requests.add_once(query, sent.frame).err()));
                }
            }
        }
    }

    /// Applies a late destruction. If a newer message has created the entity again, it stays, but loses its older state.
    fn destroy_late(&mut self, engine: &mut Engine, id: u16, seq: SequenceNumber) {
        let done = if self.history.is_controlled_after(id, seq) {
            for child in self.entities.children(id) {
                if !self.history.is_controlled_after(child, seq) {
                    self.history.destroy(child, seq);
                    let destroyed = self.entities.destroy(engine, child);
                    self.entities.faults.extend(destroyed.err());
                }
            }
            self.entities.recreate(engine, id).map(|()| self.reapply_newer(engine, id, seq, true))
        } else {
            self.entities.destroy(engine, id)
        };
        self.entities.faults.extend(done.err());
        self.requests.end_orphans(&self.entities);
    }

    /// Applies again the newer packets for an entity that a late message has changed. If that message created it
    /// (`is_new`), they failed when they came.
    fn reapply_newer(&mut self, engine: &mut Engine, id: u16, seq: SequenceNumber, is_new: bool) {
        let sent = MessageTime { frame: self.control.frame, time: None };
        for packet in self.history.newer_packets_for(id, seq) {
            match packet {
                Packet::Entity(child) if !self.entities.by_id.contains_key(&child.id) => {
                    self.apply(engine, packet, sent);
                    if self.entities.by_id.contains_key(&child.id) {
                        self.reapply_newer(engine, child.id, seq, true);
                    }
                }
                Packet::Entity(same) if same.id == id => {}
                Packet::Conformal { .. } => self.apply(engine, packet, sent),
                _ if is_new => self.apply(engine, packet, sent),
                _ => {}
            }
        }
    }

    fn apply(&mut self, engine: &mut Engine, packet: Packet, sent: MessageTime) {
        let done = self.try_apply(engine, packet, sent);
        self.entities.faults.extend(done.err());
    }

    fn try_apply(&mut self, engine: &mut Engine, packet: Packet, sent: MessageTime) -> Result<()> {
        match packet {
            Packet::Entity(state) if state.entity_state == EntityState::Destroyed => {
                self.entities.destroy(engine, state.id)?;
                self.requests.end_orphans(&self.entities);
            }
            Packet::Entity(state) => {
                let smooth = state.smooth && self.control.smooth;
                self.entities.control(engine, cigi::EntityControl { smooth, ..state }, sent.time)?
            }
            Packet::Conformal { entity, yaw, latitude, longitude } => {
                self.entities.get(entity)?.move_on_ground([latitude, longitude], yaw, sent.time)?
            }
            Packet::Component { class: 0, instance, id: id @ (CLIP_SPEED | CLIP_FRAME), words, .. } => {
                let playback = &mut self.entities.get(instance)?.playback;
                let value = f64::from(f32::from_bits(words[0]));
                match id {
                    _ if !(0.0..=1e6).contains(&value) => {
                        return Err(Error::new("a clip's speed or frame is 0 to 1000000"));
                    }
                    CLIP_SPEED => playback.set_speed(value),
                    _ => playback.seek(value),
                }
            }
            Packet::Component { class: 0, instance, id, state, .. } => {
                let kind = self.entities.get(instance)?.state.kind;
                let entity_type = self.entities.types.get(&kind.into());
                if !entity_type.is_some_and(|entity_type| entity_type.components.contains_key(&id.into())) {
                    return Err(
                        Error::new(format!("entity type {kind} has no component {id}")).with_kind(ErrorKind::NotFound)
                    );
                }
                self.entities
                    .get(instance)?
                    .components
                    .insert(id, Component { is_visible: state != 0, is_changed: true });
            }
            Packet::Component { class: 1, instance, id: CAMERA, state, words } if self.views.is_shown(instance) => {
                self.views.play(engine, state, words)?
            }
            Packet::Component { class: 1, id: CAMERA, .. } => {}
            Packet::Component { class, id, .. } => {
                return Err(
                    Error::new(format!("class {class} has no component {id}")).with_kind(ErrorKind::Unsupported)
                );
            }
            Packet::Part { entity, part, is_shown, axes } => {
                let time = self.entities.get(entity)?.state.smooth.then_some(sent.time).flatten();
                self.entities.part(entity, part)?.control(axes, is_shown, time)
            }
            Packet::Rate { entity, part: None, is_local, rates } => {
                self.entities.get(entity)?.rates = Rates { values: rates, is_local }
            }
            Packet::Rate { entity, part: Some(part), is_local, rates } => {
                self.entities.part(entity, part)?.rates = Rates { values: rates, is_local }
            }
            Packet::Atmosphere { visibility } => self.atmosphere.set_visibility(visibility),
            Packet::Environment(control) => self.environment.control(control, engine.state.clock.as_secs_f64())?,
            Packet::Conditions(request) => self.environment.request(request),
            Packet::View { view, group, entity, axes } => self.views.control(view, group, entity, axes),
            Packet::ViewDefinition(definition) => self.views.define(&definition)?,
            Packet::Collision(definition) => collisions::define(&mut self.entities, definition)?,
            Packet::Request(request) => self.requests.add(Query::Ray(request), sent.frame)?,
            Packet::Position(request) => self.requests.add(Query::Position(request), sent.frame)?,
        }
        Ok(())
    }

    /// Brings the scene up to date, and returns the frame's message.
    pub fn frame(&mut self, engine: &mut Engine) -> IgMessage {
        self.follow_reset(engine);
        let now = engine.scene().world.running;
        self.entities.drop_removed(engine);
        self.requests.end_orphans(&self.entities);
        let seconds = now.saturating_sub(std::mem::replace(&mut self.last_running, now)).as_secs_f64();
        let ended = self.entities.advance(seconds, engine.state.clock.as_secs_f64());
        self.entities.take_loads(engine);
        if self.database.advance(engine, &mut self.entities.faults) {
            // Ground-clamped entities must be clamped to the new terrain.
            self.entities.by_id.values_mut().for_each(|entity| entity.is_changed = true);
        }
        let applied = [
            self.entities.apply(engine),
            self.views.apply(engine, &self.entities.by_id),
            self.atmosphere.apply(engine),
            self.environment.apply(engine, self.entities.heights.earth),
        ];
        self.entities.faults.extend(applied.into_iter().filter_map(Result::err));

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
        let mut message = IgMessage::new(&start, self.is_big_endian);
        for answer in self.environment.answers(engine, self.entities.heights.earth) {
            message.add(&answer, host_frame);
        }
        let started = Instant::now();
        let mut has_answered = false;
        self.requests.serve(self.frame, |query, asked| {
            if has_answered && (message.bytes.len() >= MAX_MESSAGE_BYTES || started.elapsed() >= MAX_ANSWER_TIME) {
                return Served::NoTime;
            }
            let answer = match query {
                Query::Ray(request) => Ok(Some(ray_requests::answer(engine, &mut self.entities, request))),
                Query::Position(request) => position_requests::answer(engine, &mut self.entities, &self.views, request),
            };
            match answer {
                Ok(Some(answer)) => {
                    has_answered = true;
                    message.add(&answer, asked.unwrap_or(host_frame));
                    if query.has_entities(&self.entities) { Served::Answered } else { Served::Ended }
                }
                Ok(None) => Served::NotYet,
                Err(fault) => {
                    self.entities.faults.push(fault);
                    Served::Ended
                }
            }
        });
        for notification in collisions::detect(engine, &mut self.entities) {
            message.add(&Response::Collision(notification), host_frame);
        }
        ended.into_iter().take(MAX_NOTIFICATIONS).for_each(|id| message.add(&Response::AnimationStop(id), host_frame));
        message
    }
}
