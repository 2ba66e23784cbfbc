//! The requests that wait for their answers, or repeat.

use super::entities::EntitySet;
use std::collections::VecDeque;
use vizir_formats::{
    Error, ErrorKind, Result,
    cigi::{LineOfSightEnd, MissionFunction, MissionRequest, Object, Packet, PositionRequest},
};

/// The most requests that wait or repeat.
const MAX_REQUESTS: usize = 4096;

/// A request of the host's.
#[derive(Clone, Copy)]
pub enum Query {
    /// For a height or a line of sight.
    Ray(MissionRequest),
    Position(PositionRequest),
}

/// What a request asks about. A request replaces the repeating one that has the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum QueryId {
    Height(u16),
    Sight(u16),
    Position(Object),
}

impl Query {
    pub fn of(packet: Packet) -> Option<Self> {
        match packet {
            Packet::Request(request) => Some(Self::Ray(request)),
            Packet::Position(request) => Some(Self::Position(request)),
            _ => None,
        }
    }

    pub fn id(&self) -> QueryId {
        match *self {
            Self::Ray(MissionRequest { id, function: MissionFunction::Height(_), .. }) => QueryId::Height(id),
            Self::Ray(MissionRequest { id, .. }) => QueryId::Sight(id),
            Self::Position(request) => QueryId::Position(request.object),
        }
    }

    /// The frames between its answers, or 0 for just one.
    pub fn period(&self) -> u8 {
        match self {
            Self::Ray(request) => request.period,
            Self::Position(request) => request.is_continuous.into(),
        }
    }

    /// The entities that it is about.
    pub fn entities(&self) -> [Option<u16>; 2] {
        match *self {
            Self::Ray(MissionRequest {
                point,
                function: MissionFunction::LineOfSight { end: LineOfSightEnd::Point(end), .. },
                ..
            }) => [point.entity(), end.entity()],
            Self::Ray(MissionRequest { point, .. }) => [point.entity(), None],
            Self::Position(PositionRequest { object: Object::Entity(id) | Object::Part(id, _), .. }) => {
                [Some(id), None]
            }
            Self::Position(_) => [None; 2],
        }
    }

    pub fn has_entities(&self, entities: &EntitySet) -> bool {
        self.entities().iter().flatten().all(|id| entities.by_id.contains_key(id))
    }
}

/// What has become of a request that was due.
pub enum Served {
    Answered,
    /// It is not to repeat.
    Ended,
    /// It cannot be answered in this frame.
    NotYet,
    /// The frame has no time or room for more answers.
    NoTime,
}

struct PendingRequest {
    query: Query,
    period: u8,
    /// The host's frame that asked it, until it has had its first answer.
    host_frame: Option<u32>,
    /// The frame of ours in which it is next due.
    due_frame: u64,
}

#[derive(Default)]
pub struct RequestQueue {
    waiting: VecDeque<PendingRequest>,
}

impl RequestQueue {
    pub fn add(&mut self, query: Query, host_frame: u32) -> Result<()> {
        self.waiting.retain(|old| old.period == 0 || old.query.id() != query.id());
        self.push(PendingRequest { query, period: query.period(), host_frame: Some(host_frame), due_frame: 0 })
    }

    /// Queues a request for one answer, without replacing a repeating one.
    pub fn add_once(&mut self, query: Query, host_frame: u32) -> Result<()> {
        self.push(PendingRequest { query, period: 0, host_frame: Some(host_frame), due_frame: 0 })
    }

    fn push(&mut self, waiting: PendingRequest) -> Result<()> {
        if self.waiting.len() == MAX_REQUESTS {
            return Err(
                Error::new(format!("{MAX_REQUESTS} requests are waiting already")).with_kind(ErrorKind::LimitExceeded)
            );
        }
        self.waiting.push_back(waiting);
        Ok(())
    }

    /// Ends the requests whose entity is gone. One that has had no answer yet still gets one.
    pub fn end_orphans(&mut self, entities: &EntitySet) {
        self.waiting.retain_mut(|waiting| {
            let is_orphan = !waiting.query.has_entities(entities);
            if is_orphan {
                waiting.period = 0;
            }
            !is_orphan || waiting.host_frame.is_some()
        });
    }

    /// Calls `answer` for each request that is due, with the host's frame number if the request is new.
    pub fn serve(&mut self, frame: u64, mut answer: impl FnMut(&Query, Option<u32>) -> Served) {
        for _ in 0..self.waiting.len() {
            let Some(waiting) = self.waiting.pop_front() else { return };
            match if waiting.due_frame > frame { Served::NotYet } else { answer(&waiting.query, waiting.host_frame) } {
                Served::Answered if waiting.period > 0 => self.waiting.push_back(PendingRequest {
                    host_frame: None,
                    due_frame: frame + u64::from(waiting.period),
                    ..waiting
                }),
                Served::Answered | Served::Ended => {}
                Served::NotYet => self.waiting.push_back(waiting),
                Served::NoTime => return self.waiting.push_front(waiting),
            }
        }
    }
}
