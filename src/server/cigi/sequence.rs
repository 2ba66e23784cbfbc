//! Puts a host's messages in order by their frame numbers.
//!
//! A number that is lower than the newest has three causes, and CIGI does not say which: the datagram was overtaken, the
//! network duplicated it, or the host has started again. It is taken for late unless the network cannot explain it
//! ([`Session::is_ended_by`]), or lower numbers keep coming while newer ones have stopped ([`RestartCandidate`]).

#[cfg(test)]
mod tests;

use rustc_hash::FxBuildHasher;
use std::{
    collections::{BTreeSet, VecDeque},
    hash::BuildHasher,
    net::SocketAddr,
    time::{Duration, Instant},
};
use vizir_formats::cigi::{HostMessage, IgControl, Packet};

/// A message's frame number, extended so that it keeps growing through wraps and restarts. Variables call it `seq`.
pub type SequenceNumber = i64;

/// No datagram is overtaken by more frames than this.
pub const REORDER_WINDOW: SequenceNumber = 1024;

/// A datagram is seldom overtaken by more frames than this.
const USUAL_REORDERING: SequenceNumber = 64;

/// A session may have so many frames before the first that was heard of it, and after the last.
const SESSION_MARGIN: SequenceNumber = 8;

/// A silence of this length suggests a restart, and an old session's datagrams may come for so long after one.
const SILENCE: Duration = Duration::from_secs(2);

/// Lower numbers that keep coming for so long, with no newer one between them, are a new session.
const RESTART_TIME: Duration = Duration::from_millis(400);

/// A pause shorter than this does not interrupt a stream.
const JITTER: Duration = Duration::from_millis(100);

/// The most datagrams of a session whose digests are kept, and the most messages that are held.
const MAX_SEEN: usize = 1 << 16;
const MAX_HELD: usize = 4096;

/// The sender and arrival time of a datagram.
#[derive(Clone, Copy)]
pub struct Arrival {
    sender: SocketAddr,
    pub time: Instant,
    /// The hash of its bytes and its sender, neither of which the network changes in a copy.
    digest: u64,
}

impl Arrival {
    pub fn new(datagram: &[u8], sender: SocketAddr, time: Instant) -> Self {
        Self { sender, time, digest: FxBuildHasher.hash_one((datagram, sender)) }
    }
}

#[derive(Debug, PartialEq)]
pub enum MessageOrder {
    /// No message is newer, though others may be of the same frame.
    Newest(SequenceNumber),
    Late(SequenceNumber),
    /// A late copy of one that has come.
    Duplicate,
    /// A new session. These are its messages in order: this one, and those that were taken for late ones.
    Restart(Vec<(SequenceNumber, HostMessage)>),
}

/// How far one frame number lies after another, in serial number arithmetic (RFC 1982), since they wrap.
fn distance(from: u32, to: u32) -> SequenceNumber {
    (to.wrapping_sub(from) as i32).into()
}

/// How the present session explains a datagram whose number is lower than the newest.
#[derive(Clone, Copy, PartialEq)]
enum OldFrame {
    Duplicate,
    FillsGap,
    Unexplained,
}

/// The frames from one start of the host to the next.
struct Session {
    /// The IG Control, sequence number and sender of the newest message.
    control: IgControl,
    seq: SequenceNumber,
    sender: SocketAddr,
    /// The sequence number of the first message that was received.
    first: SequenceNumber,
    /// The sequence number and digest of each datagram within the window.
    seen: BTreeSet<(SequenceNumber, u64)>,
    /// Whether the host has sent several datagrams with one number.
    splits_frames: bool,
}

impl Session {
    fn new(control: IgControl, seq: SequenceNumber, arrival: Arrival) -> Self {
        let seen = BTreeSet::from([(seq, arrival.digest)]);
        Self { control, seq, sender: arrival.sender, first: seq, seen, splits_frames: false }
    }

    fn seq_of(&self, frame: u32) -> SequenceNumber {
        self.seq + distance(self.control.frame, frame)
    }

    /// Notes a datagram, and returns its sequence number.
    fn add(&mut self, control: IgControl, arrival: Arrival) -> SequenceNumber {
        let seq = self.seq_of(control.frame);
        let is_new = self.seen.insert((seq, arrival.digest));
        self.splits_frames |= is_new && seq == self.seq;
        if seq >= self.seq {
            self.control = control;
            self.seq = seq;
            self.sender = arrival.sender;
        }
        while self.seen.len() > MAX_SEEN
            || self.seen.first().is_some_and(|&(oldest, _)| oldest < self.seq - REORDER_WINDOW)
        {
            self.seen.pop_first();
        }
        seq
    }

    fn has_seen(&self, seq: SequenceNumber, arrival: Arrival) -> bool {
        self.seen.contains(&(seq, arrival.digest))
    }

    /// `pause` is the time since the datagram before.
    fn explain(&self, seq: SequenceNumber, arrival: Arrival, pause: Duration) -> OldFrame {
        if self.has_seen(seq, arrival) {
            return OldFrame::Duplicate;
        }
        let behind = self.seq - seq;
        let fills_gap = if self.seen.range((seq, 0)..=(seq, u64::MAX)).next().is_some() {
            // A frame may have more datagrams. In its first frames, a host has not yet shown whether it sends several.
            pause < JITTER && behind <= if self.splits_frames { USUAL_REORDERING } else { 1 }
        } else {
            // The first datagram that was heard may itself have overtaken some.
            seq > self.first
                || seq >= self.first - SESSION_MARGIN && behind <= USUAL_REORDERING && arrival.sender == self.sender
        };
        if fills_gap { OldFrame::FillsGap } else { OldFrame::Unexplained }
    }

    /// Whether one datagram with a lower number shows a restart. `starts_session` if it is, or follows, a 0 or 1.
    fn is_ended_by(&self, control: IgControl, arrival: Arrival, starts_session: bool, pause: Duration) -> bool {
        let seq = self.seq_of(control.frame);
        let was_sent_later = self.control.ticks.zip(control.ticks).is_some_and(|(old, new)| distance(old, new) > 0)
            || distance(self.control.ig_frame, control.ig_frame) > 0;
        let is_later = was_sent_later || pause >= SILENCE;
        let has_sign = starts_session || is_later || arrival.sender != self.sender;
        self.seq - seq > REORDER_WINDOW
            || control.frame <= 1 && is_later
            || has_sign && self.explain(seq, arrival, pause) == OldFrame::Unexplained
    }
}

/// A message that was taken for late, and is done again if it proves to be of a new session.
struct HeldMessage {
    message: HostMessage,
    arrival: Arrival,
}

impl HeldMessage {
    fn frame(&self) -> u32 {
        self.message.control.frame
    }
}

/// The messages with lower numbers that have come since the newest. They may prove to be a new session.
#[derive(Default)]
struct RestartCandidate {
    messages: VecDeque<HeldMessage>,
    /// For how long they have come as a stream.
    time: Duration,
    /// Whether one of them may be the start of a session.
    is_suspect: bool,
}

impl RestartCandidate {
    fn follows_start(&self, frame: u32) -> bool {
        self.messages.back().is_some_and(|last| last.frame() <= 1 && last.frame() + 1 == frame)
    }

    /// Adds the time since the message before. A pause counts only in part, so that it takes three messages to make a
    /// stream, and six of those that the network explains.
    fn extend_time(&mut self, frame: u32, arrival: Arrival, explanation: OldFrame) {
        if let Some(last) = self.messages.back().filter(|last| distance(last.frame(), frame).abs() <= USUAL_REORDERING)
        {
            let most = RESTART_TIME / if explanation == OldFrame::Unexplained { 2 } else { 5 };
            self.time += most.min(arrival.time - last.arrival.time);
        }
    }

    fn hold(&mut self, mut message: HostMessage, arrival: Arrival, explanation: OldFrame) {
        if explanation != OldFrame::Duplicate {
            // These are answered now, and must not be again if this proves to be a restart.
            message.packets.retain(|packet| !matches!(packet, Packet::Request(request) if request.period == 0));
        }
        if self.messages.len() == MAX_HELD {
            self.messages.pop_front();
        }
        self.messages.push_back(HeldMessage { message, arrival });
    }

    /// The messages of the session that `last` belongs to, in order. Late ones of the old session may be among them.
    fn into_session(self, last: HeldMessage) -> Vec<HeldMessage> {
        let frame = last.frame();
        // Within a stream, messages may have overtaken one another or been lost.
        let is_stream = self.time >= RESTART_TIME;
        let most_ahead = if is_stream { SESSION_MARGIN } else { 0 };
        let longest_step = if is_stream { USUAL_REORDERING } else { 1 };
        let mut messages = Vec::from(self.messages);
        messages.push(last);
        messages.retain(|held| distance(frame, held.frame()) <= most_ahead);
        messages.sort_by_key(|held| distance(frame, held.frame()));
        let gap = messages.windows(2).rposition(|pair| distance(pair[0].frame(), pair[1].frame()) > longest_step);
        messages.split_off(gap.map_or(0, |index| index + 1))
    }
}

#[derive(Default)]
pub struct Sequence {
    session: Option<Session>,
    /// The session before this one, and when the restart came.
    previous: Option<(Session, Instant)>,
    candidate: RestartCandidate,
    last_arrival: Option<Instant>,
    acknowledged: u32,
    /// How many messages were late or duplicated, and how often the host has restarted.
    pub late: u64,
    pub restarts: u64,
}

impl Sequence {
    /// Where the newest message came from.
    pub fn sender(&self) -> Option<SocketAddr> {
        self.session.as_ref().map(|session| session.sender)
    }

    /// The frame number to echo: the newest, or a later arrival that may be of another session, since its sender may
    /// wait for the echo before it goes on.
    pub fn acknowledged(&self) -> u32 {
        self.acknowledged
    }

    pub fn classify(&mut self, message: &HostMessage, arrival: Arrival) -> MessageOrder {
        let control = message.control;
        let pause = self.last_arrival.replace(arrival.time).map_or(Duration::ZERO, |last| arrival.time - last);
        if let Some(order) = self.straggler(control.frame, arrival) {
            self.late += 1;
            self.acknowledged = control.frame;
            return order;
        }
        let session = self.session.get_or_insert_with(|| Session::new(control, 0, arrival));
        let seq = session.seq_of(control.frame);
        if seq >= session.seq {
            self.candidate = RestartCandidate::default();
            self.acknowledged = control.frame;
            return MessageOrder::Newest(session.add(control, arrival));
        }

        let explanation = session.explain(seq, arrival, pause);
        let starts_session = control.frame <= 1 || self.candidate.follows_start(control.frame);
        self.candidate.extend_time(control.frame, arrival, explanation);
        if self.candidate.time >= RESTART_TIME || session.is_ended_by(control, arrival, starts_session, pause) {
            // There is room between the sessions for the stragglers of the one and the first messages of the other.
            let start = session.seq + SESSION_MARGIN + USUAL_REORDERING + 1;
            return self.restart(HeldMessage { message: message.clone(), arrival }, start);
        }

        self.candidate.is_suspect |= starts_session
            || explanation == OldFrame::Unexplained
            || seq == session.first
            || session.seq - seq > USUAL_REORDERING;
        if self.candidate.is_suspect {
            self.acknowledged = control.frame;
        }
        self.candidate.hold(message.clone(), arrival, explanation);
        session.add(control, arrival);
        self.late += 1;
        if explanation == OldFrame::Duplicate { MessageOrder::Duplicate } else { MessageOrder::Late(seq) }
    }

    /// The order of a message that belongs to the session before the restart.
    fn straggler(&self, frame: u32, arrival: Arrival) -> Option<MessageOrder> {
        let session = self.session.as_ref()?;
        let (previous, _) = self
            .previous
            .as_ref()
            .filter(|(previous, restarted)| arrival.time - *restarted < SILENCE && arrival.sender == previous.sender)?;
        let seq = previous.seq_of(frame);
        let from_previous = (seq - previous.seq).abs();
        let is_nearer = distance(session.control.frame, frame).abs() > SESSION_MARGIN.max(from_previous);
        if is_nearer && previous.has_seen(seq, arrival) {
            return Some(MessageOrder::Duplicate);
        }
        (from_previous <= SESSION_MARGIN && (is_nearer || arrival.sender != session.sender))
            .then_some(MessageOrder::Late(seq))
    }

    fn restart(&mut self, last: HeldMessage, start: SequenceNumber) -> MessageOrder {
        self.previous = self.session.take().map(|session| (session, last.arrival.time));
        self.restarts += 1;
        let mut messages = Vec::new();
        for HeldMessage { message, arrival } in std::mem::take(&mut self.candidate).into_session(last) {
            let session = self.session.get_or_insert_with(|| Session::new(message.control, start, arrival));
            self.acknowledged = message.control.frame;
            messages.push((session.add(message.control, arrival), message));
        }
        MessageOrder::Restart(messages)
    }
}
