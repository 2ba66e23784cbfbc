//! Remembers which message last set each piece of state, so that a late message changes only what no newer one has.

use super::{
    request_queue::{Query, QueryId},
    sequence::{REORDER_WINDOW, SequenceNumber},
    views::CAMERA,
};
use rustc_hash::FxHashMap;
use std::mem::{Discriminant, discriminant};
use vizir_formats::cigi::{Axes, CollisionDefinition, EntityState, EnvironmentControl, Packet, ViewDefinition};

/// The most pieces of state that are remembered. Only a host that never counts its frames can get there.
const MAX_RECORDS: usize = 1 << 18;

/// The piece of state that a packet sets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum StateKey {
    Entity(u16),
    Conformal(u16),
    Component { class: u8, instance: u16, id: u16 },
    Part(u16, u8),
    Rate(u16, Option<u8>),
    Atmosphere,
    Environment(Discriminant<EnvironmentControl>, u16),
    Conditions(u8),
    View(u16),
    Group(u8),
    ViewDefinition(u16),
    Collision { entity: u16, id: u8, is_segment: bool },
    Query(QueryId),
}

impl StateKey {
    fn of(packet: &Packet) -> Self {
        match *packet {
            Packet::Entity(state) => Self::Entity(state.id),
            Packet::Conformal { entity, .. } => Self::Conformal(entity),
            Packet::Component { class, instance, id, .. } => Self::Component { class, instance, id },
            Packet::Part { entity, part, .. } => Self::Part(entity, part),
            Packet::Rate { entity, part, .. } => Self::Rate(entity, part),
            Packet::Atmosphere { .. } => Self::Atmosphere,
            Packet::Environment(control) => {
                let id = match control {
                    EnvironmentControl::Layer(id, _) => id.into(),
                    EnvironmentControl::Surface(id, _) => id,
                    _ => 0,
                };
                Self::Environment(discriminant(&control), id)
            }
            Packet::Conditions(request) => Self::Conditions(request.id),
            Packet::View { view, group: 0, .. } => Self::View(view),
            Packet::View { group, .. } => Self::Group(group),
            Packet::ViewDefinition(state) => Self::ViewDefinition(state.view),
            Packet::Collision(CollisionDefinition { entity, id, shape, .. }) => {
                Self::Collision { entity, id, is_segment: shape.is_segment() }
            }
            Packet::Request(request) => Self::Query(Query::Ray(request).id()),
            Packet::Position(request) => Self::Query(Query::Position(request).id()),
        }
    }

    /// Another key whose packets replace this one's too.
    fn superseded_by(self) -> Option<Self> {
        match self {
            Self::Conformal(id) => Some(Self::Entity(id)),
            Self::Component { class: 1, instance, id: CAMERA } => Some(Self::View(instance)),
            Self::View(instance) => Some(Self::Component { class: 1, instance, id: CAMERA }),
            _ => None,
        }
    }
}

/// The entities that a packet needs.
fn entities(packet: &Packet) -> [Option<u16>; 2] {
    match *packet {
        Packet::Entity(state) => [Some(state.id), state.point.entity()],
        Packet::Conformal { entity, .. }
        | Packet::Part { entity, .. }
        | Packet::Rate { entity, .. }
        | Packet::Collision(CollisionDefinition { entity, .. })
        | Packet::Component { class: 0, instance: entity, .. } => [Some(entity), None],
        _ => Query::of(*packet).map_or([None; 2], |query| query.entities()),
    }
}

/// The fields that a packet may state or leave as they are, each by itself.
fn optional_fields(packet: &mut Packet) -> Option<&mut Axes> {
    match packet {
        Packet::Part { axes, .. }
        | Packet::View { axes, .. }
        | Packet::ViewDefinition(ViewDefinition { frustum: axes, .. }) => Some(axes),
        _ => None,
    }
}

struct LatestPacket {
    /// The newest packet, and the message that it came in.
    packet: Packet,
    seq: SequenceNumber,
    /// The newest value of each optional field.
    fields: [Option<(SequenceNumber, f64)>; 6],
}

impl LatestPacket {
    fn packet_with(&self, fields: Axes) -> Packet {
        let mut packet = self.packet;
        optional_fields(&mut packet).into_iter().for_each(|axes| *axes = fields);
        packet
    }
}

#[derive(Default)]
pub struct PacketHistory {
    records: FxHashMap<StateKey, LatestPacket>,
    /// When each entity was last destroyed, and when all were.
    destroyed: FxHashMap<u16, SequenceNumber>,
    reset: Option<SequenceNumber>,
    pruned: SequenceNumber,
}

impl PacketHistory {
    /// Notes a packet, and returns what is left of it once the fields that newer ones have set are taken out.
    pub fn add(&mut self, mut packet: Packet, seq: SequenceNumber) -> Option<Packet> {
        let key = StateKey::of(&packet);
        if let Packet::Entity(state) = packet
            && state.entity_state == EntityState::Destroyed
        {
            self.destroy(state.id, seq);
        }
        let superseded_by =
            key.superseded_by().and_then(|superseded_by| self.records.get(&superseded_by)).map(|record| record.seq);
        let destructions = entities(&packet).map(|id| self.destroyed.get(&id?).copied());
        if [self.reset, superseded_by].into_iter().chain(destructions).flatten().any(|newer| newer > seq) {
            return None;
        }
        let record = self.records.entry(key).or_insert(LatestPacket { packet, seq, fields: [None; 6] });
        let mut remainder = optional_fields(&mut packet).copied().unwrap_or_default();
        for (value, known) in remainder.iter_mut().zip(&mut record.fields) {
            value.take_if(|_| known.is_some_and(|(newer, _)| newer > seq));
            *known = value.map(|value| (seq, value)).or(*known);
        }
        if record.seq <= seq {
            record.packet = packet;
            record.seq = seq;
        } else if remainder == [None; 6] {
            return None;
        }
        Some(record.packet_with(remainder))
    }

    pub fn destroy(&mut self, id: u16, seq: SequenceNumber) {
        let last = self.destroyed.entry(id).or_insert(seq);
        *last = seq.max(*last);
    }

    pub fn reset(&mut self, seq: SequenceNumber) {
        *self = Self { reset: Some(seq), pruned: seq, ..Self::default() };
    }

    /// Whether a newer message has an Entity Control for an entity, or may have made it since a reset.
    pub fn is_controlled_after(&self, id: u16, seq: SequenceNumber) -> bool {
        self.reset > Some(seq) || self.records.get(&StateKey::Entity(id)).is_some_and(|record| record.seq > seq)
    }

    /// Returns the packets newer than `seq` that need an entity and are still in force. Entity Controls come first.
    pub fn newer_packets_for(&self, id: u16, seq: SequenceNumber) -> Vec<Packet> {
        let since = self.destroyed.get(&id).map_or(seq, |&destroyed| seq.max(destroyed - 1));
        let is_current = |(key, record): &(&StateKey, &LatestPacket)| {
            let superseded_by = key.superseded_by().and_then(|superseded_by| self.records.get(&superseded_by));
            let has_ended = match record.packet {
                Packet::Entity(state) => state.entity_state == EntityState::Destroyed,
                packet => Query::of(packet).is_some_and(|query| query.period() == 0),
            };
            record.seq > since
                && entities(&record.packet).contains(&Some(id))
                && !has_ended
                && superseded_by.is_none_or(|superseded_by| superseded_by.seq <= record.seq)
        };
        let mut records: Vec<&LatestPacket> =
            self.records.iter().filter(is_current).map(|(_, record)| record).collect();
        records.sort_by_key(|record| (!matches!(record.packet, Packet::Entity(_)), record.seq));
        let newer =
            |field: Option<(SequenceNumber, f64)>| field.filter(|(seq, _)| *seq > since).map(|(_, value)| value);
        records.into_iter().map(|record| record.packet_with(record.fields.map(newer))).collect()
    }

    /// Drops what is too old for any late message to undo.
    pub fn prune(&mut self, newest: SequenceNumber) {
        if self.records.len() > MAX_RECORDS {
            self.records.clear();
        } else if newest - self.pruned > REORDER_WINDOW {
            self.records.retain(|_, record| record.seq >= newest - REORDER_WINDOW);
            self.destroyed.retain(|_, seq| *seq >= newest - REORDER_WINDOW);
            self.pruned = newest;
        }
    }
}
