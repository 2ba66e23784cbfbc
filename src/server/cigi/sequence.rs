//! Puts a host's messages in order by their frame numbers.
//!
//! A number that is lower than the newest has three causes, and CIGI does not say which: the datagram was overtaken, the
//! network doubled it, or the host has started again. It is taken for late unless the network cannot explain it
//! ([`Count::is_ended_by`]), or lower numbers keep coming while newer ones have stopped ([`Run`]).

#[cfg(test)]
mod tests;

use rustc_hash::FxBuildHasher;
use std::{
    collections::{BTreeSet, VecDeque},
    hash::BuildHasher,
    net::SocketAddr,
    time::{Duration, Instant},
};
use vizir_formats::cigi::{Control, Incoming, Packet};

/// A message's place among all of them: its frame number, counted on through wraps and restarts.
pub type Stamp = i64;

/// No datagram is overtaken by more frames than this.
pub const WINDOW: Stamp = 1024;

/// A datagram is seldom overtaken by more frames than this.
const FAR: Stamp = 64;

/// A count may have so many frames before the first that was heard of it, and after the last.
const NEAR: Stamp = 8;

/// A silence of this length suggests a restart, and an old count's datagrams may come for so long after one.
const SILENCE: Duration = Duration::from_secs(2);

/// Lower numbers that keep coming for so long, with no newer one between them, are a new count.
const RUN_TIME: Duration = Duration::from_millis(400);

/// A pause shorter than this does not interrupt a stream.
const JITTER: Duration = Duration::from_millis(100);

/// The most datagrams of a count whose digests are kept, and the most messages that a run keeps.
const MAX_SEEN: usize = 1 << 16;
const MAX_RUN: usize = 4096;

/// How a datagram came.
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
    Newest(Stamp),
    Late(Stamp),
    /// A late copy of one that has come.
    Duplicate,
    /// A new count. These are its messages in order: this one, and those that were taken for late ones.
    Restart(Vec<(Stamp, Incoming)>),
}

/// How far one frame number lies after another. They wrap, so it is the shorter way round.
fn distance(from: u32, to: u32) -> Stamp {
    (to.wrapping_sub(from) as i32).into()
}

/// What a datagram with a lower number is to the count that has been heard.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Copy,
    /// It fills a gap.
    Missed,
    Unexplained,
}

/// The frames from one start of the host to the next.
struct Count {
    /// The newest message, its place, and where it came from.
    control: Control,
    stamp: Stamp,
    sender: SocketAddr,
    /// The place of the first message that was heard.
    first: Stamp,
    /// The place and digest of each datagram within the window.
    seen: BTreeSet<(Stamp, u64)>,
    /// Whether the host has sent several datagrams with one number.
    splits_frames: bool,
}

impl Count {
    fn new(control: Control, stamp: Stamp, arrival: Arrival) -> Self {
        let seen = BTreeSet::from([(stamp, arrival.digest)]);
        Self { control, stamp, sender: arrival.sender, first: stamp, seen, splits_frames: false }
    }

    fn stamp_of(&self, frame: u32) -> Stamp {
        self.stamp + distance(self.control.frame, frame)
    }

    /// Notes a datagram, and gives its place.
    fn add(&mut self, control: Control, arrival: Arrival) -> Stamp {
        let stamp = self.stamp_of(control.frame);
        let is_new = self.seen.insert((stamp, arrival.digest));
        self.splits_frames |= is_new && stamp == self.stamp;
        if stamp >= self.stamp {
            self.control = control;
            self.stamp = stamp;
            self.sender = arrival.sender;
        }
        while self.seen.len() > MAX_SEEN || self.seen.first().is_some_and(|&(oldest, _)| oldest < self.stamp - WINDOW) {
            self.seen.pop_first();
        }
        stamp
    }

    fn has_seen(&self, stamp: Stamp, arrival: Arrival) -> bool {
        self.seen.contains(&(stamp, arrival.digest))
    }

    /// `pause` is the time since the datagram before.
    fn fit(&self, stamp: Stamp, arrival: Arrival, pause: Duration) -> Fit {
        if self.has_seen(stamp, arrival) {
            return Fit::Copy;
        }
        let behind = self.stamp - stamp;
        let is_missed = if self.seen.range((stamp, 0)..=(stamp, u64::MAX)).next().is_some() {
            // A frame may have more datagrams. In its first frames, a host has not yet shown whether it sends several.
            pause < JITTER && behind <= if self.splits_frames { FAR } else { 1 }
        } else {
            // The first datagram that was heard may itself have overtaken some.
            stamp > self.first || stamp >= self.first - NEAR && behind <= FAR && arrival.sender == self.sender
        };
        if is_missed { Fit::Missed } else { Fit::Unexplained }
    }

    /// Whether one datagram with a lower number shows a restart. `starts_count` if it is, or follows, a 0 or 1.
    fn is_ended_by(&self, control: Control, arrival: Arrival, starts_count: bool, pause: Duration) -> bool {
        let stamp = self.stamp_of(control.frame);
        let was_sent_later = self.control.ticks.zip(control.ticks).is_some_and(|(old, new)| distance(old, new) > 0)
            || distance(self.control.ig_frame, control.ig_frame) > 0;
        let is_later = was_sent_later || pause >= SILENCE;
        let has_sign = starts_count || is_later || arrival.sender != self.sender;
        self.stamp - stamp > WINDOW
            || control.frame <= 1 && is_later
            || has_sign && self.fit(stamp, arrival, pause) == Fit::Unexplained
    }
}

/// A message that was taken for late, and is done again if it proves to be of a new count.
struct Held {
    message: Incoming,
    arrival: Arrival,
}

impl Held {
    fn frame(&self) -> u32 {
        self.message.control.frame
    }
}

/// The messages with lower numbers that have come since the newest.
#[derive(Default)]
struct Run {
    messages: VecDeque<Held>,
    /// For how long they have come as a stream.
    time: Duration,
    /// Whether one of them may be the start of a count.
    is_suspect: bool,
}

impl Run {
    fn follows_start(&self, frame: u32) -> bool {
        self.messages.back().is_some_and(|last| last.frame() <= 1 && last.frame() + 1 == frame)
    }

    /// Adds the time since the message before. A pause counts only in part, so that it takes three messages to make a
    /// stream, and six of those that the network explains.
    fn extend_time(&mut self, frame: u32, arrival: Arrival, fit: Fit) {
        if let Some(last) = self.messages.back().filter(|last| distance(last.frame(), frame).abs() <= FAR) {
            let most = RUN_TIME / if fit == Fit::Unexplained { 2 } else { 5 };
            self.time += most.min(arrival.time - last.arrival.time);
        }
    }

    fn hold(&mut self, mut message: Incoming, arrival: Arrival, fit: Fit) {
        if fit != Fit::Copy {
            // These are answered now, and must not be again if this proves to be a restart.
            message.packets.retain(|packet| !matches!(packet, Packet::Request(request) if request.period == 0));
        }
        if self.messages.len() == MAX_RUN {
            self.messages.pop_front();
        }
        self.messages.push_back(Held { message, arrival });
    }

    /// The messages of the count that `last` belongs to, in order. Late ones of the old count may have come among them.
    fn into_count(self, last: Held) -> Vec<Held> {
        let frame = last.frame();
        // Within a stream, messages may have overtaken one another or been lost.
        let is_stream = self.time >= RUN_TIME;
        let most_ahead = if is_stream { NEAR } else { 0 };
        let longest_step = if is_stream { FAR } else { 1 };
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
    count: Option<Count>,
    /// The count before this one, and when the restart came.
    former: Option<(Count, Instant)>,
    run: Run,
    heard: Option<Instant>,
    acknowledged: u32,
    /// How many messages were late or doubled, and how often the count has started again.
    pub late: u64,
    pub restarts: u64,
}

impl Sequence {
    /// Where the newest message came from.
    pub fn sender(&self) -> Option<SocketAddr> {
        self.count.as_ref().map(|count| count.sender)
    }

    /// The frame number to echo: the newest, or a later arrival that may be of another count, since its sender may wait
    /// for the echo before it goes on.
    pub fn acknowledged(&self) -> u32 {
        self.acknowledged
    }

    pub fn place(&mut self, message: &Incoming, arrival: Arrival) -> MessageOrder {
        let control = message.control;
        let pause = self.heard.replace(arrival.time).map_or(Duration::ZERO, |heard| arrival.time - heard);
        if let Some(order) = self.straggler(control.frame, arrival) {
            self.late += 1;
            self.acknowledged = control.frame;
            return order;
        }
        let count = self.count.get_or_insert_with(|| Count::new(control, 0, arrival));
        let stamp = count.stamp_of(control.frame);
        if stamp >= count.stamp {
            self.run = Run::default();
            self.acknowledged = control.frame;
            return MessageOrder::Newest(count.add(control, arrival));
        }

        let fit = count.fit(stamp, arrival, pause);
        let starts_count = control.frame <= 1 || self.run.follows_start(control.frame);
        self.run.extend_time(control.frame, arrival, fit);
        if self.run.time >= RUN_TIME || count.is_ended_by(control, arrival, starts_count, pause) {
            // There is room between the counts for the stragglers of the one and the first messages of the other.
            let start = count.stamp + NEAR + FAR + 1;
            return self.restart(Held { message: message.clone(), arrival }, start);
        }

        self.run.is_suspect |=
            starts_count || fit == Fit::Unexplained || stamp == count.first || count.stamp - stamp > FAR;
        if self.run.is_suspect {
            self.acknowledged = control.frame;
        }
        self.run.hold(message.clone(), arrival, fit);
        count.add(control, arrival);
        self.late += 1;
        if fit == Fit::Copy { MessageOrder::Duplicate } else { MessageOrder::Late(stamp) }
    }

    /// The order of a message that belongs to the count before the restart.
    fn straggler(&self, frame: u32, arrival: Arrival) -> Option<MessageOrder> {
        let count = self.count.as_ref()?;
        let (former, _) = self
            .former
            .as_ref()
            .filter(|(former, restarted)| arrival.time - *restarted < SILENCE && arrival.sender == former.sender)?;
        let stamp = former.stamp_of(frame);
        let from_former = (stamp - former.stamp).abs();
        let is_nearer = distance(count.control.frame, frame).abs() > NEAR.max(from_former);
        if is_nearer && former.has_seen(stamp, arrival) {
            return Some(MessageOrder::Duplicate);
        }
        (from_former <= NEAR && (is_nearer || arrival.sender != count.sender)).then_some(MessageOrder::Late(stamp))
    }

    fn restart(&mut self, last: Held, start: Stamp) -> MessageOrder {
        self.former = self.count.take().map(|count| (count, last.arrival.time));
        self.restarts += 1;
        let mut messages = Vec::new();
        for Held { message, arrival } in std::mem::take(&mut self.run).into_count(last) {
            let count = self.count.get_or_insert_with(|| Count::new(message.control, start, arrival));
            self.acknowledged = message.control.frame;
            messages.push((count.add(message.control, arrival), message));
        }
        MessageOrder::Restart(messages)
    }
}
