use super::*;

/// A sequence with a clock of its own.
struct Receiver {
    sequence: Sequence,
    now: Instant,
    port: u16,
    ticks: Option<u32>,
    /// The frame numbers that the last restart gave to be done.
    redone: Vec<u32>,
}

impl Receiver {
    fn new() -> Self {
        Self { sequence: Sequence::default(), now: Instant::now(), port: 1, ticks: None, redone: Vec::new() }
    }

    /// One that has heard these frames at 60 Hz, each with the bytes "a".
    fn after(frames: impl IntoIterator<Item = u32>) -> Self {
        let mut receiver = Self::new();
        receiver.stream(frames, "a", 16);
        receiver
    }

    /// The initial of the order of a datagram that comes after a pause of so many milliseconds.
    fn send(&mut self, frame: u32, bytes: &str, pause: u64) -> char {
        self.now += Duration::from_millis(pause);
        let control = IgControl { frame, ticks: self.ticks, ..IgControl::default() };
        let arrival = Arrival::new(bytes.as_bytes(), ([127, 0, 0, 1], self.port).into(), self.now);
        match self.sequence.classify(&HostMessage { control, ..HostMessage::default() }, arrival) {
            MessageOrder::Newest(_) => 'N',
            MessageOrder::Late(_) => 'L',
            MessageOrder::Duplicate => 'D',
            MessageOrder::Restart(messages) => {
                self.redone = messages.iter().map(|(_, message)| message.control.frame).collect();
                'R'
            }
        }
    }

    fn stream(&mut self, frames: impl IntoIterator<Item = u32>, bytes: &str, pause: u64) -> String {
        frames.into_iter().map(|frame| self.send(frame, bytes, pause)).collect()
    }
}

fn at_once<const N: usize>(frames: [u32; N]) -> String {
    Receiver::new().stream(frames, "a", 0)
}

#[test]
fn only_a_lower_number_is_late_also_where_the_count_wraps() {
    assert_eq!(at_once([100, 102, 102, 101, 101, 99, 103]), "NNNLDLN");
    assert_eq!(at_once([u32::MAX - 1, 1, u32::MAX, 0, 2]), "NNLLN");
    assert_eq!(at_once([100, 110, 101, 102, 103, 104, 111]), "NNLLLLN");
    assert_eq!(at_once([2, 1, 3]), "NLN");
    assert_eq!(at_once([1, 30, 1, 31]), "NNDN");
}

#[test]
fn a_few_old_datagrams_are_no_restart() {
    for pause in [0, 16, 500] {
        assert_eq!(Receiver::after(100..=200).stream(120..125, "a", pause), "DDDDD");
        assert_eq!(Receiver::after(100..=110).stream(100..103, "a", pause), "DDD");
        assert_eq!(Receiver::after(0..=200).stream(0..3, "a", pause), "DDD");
        assert_eq!(Receiver::after((100..120).chain(123..=200)).stream(120..123, "a", pause), "LLL");
        assert_eq!(Receiver::after([0].into_iter().chain(2..20)).send(1, "a", pause), 'L');
        assert_eq!(Receiver::after(1..20).send(0, "a", pause), 'L');
    }
    assert_eq!(Receiver::after(100..=140).stream(50..53, "a", 16), "LLL");
    assert_eq!(Receiver::after([5000]).send(4999, "a", 2500), 'L');
    assert_eq!(Receiver::after(100..=200).send(150, "a", 2500), 'D');
}

#[test]
fn old_datagrams_are_no_restart_in_a_burst_or_while_newer_ones_come() {
    let mut receiver = Receiver::after(0..500);
    assert_eq!(receiver.stream(0..300, "a", 1), "D".repeat(300));
    for frame in 500..700 {
        assert_eq!([receiver.send(frame, "a", 16), receiver.send(frame - 400, "b", 16)], ['N', 'L']);
    }
}

#[test]
fn another_datagram_of_the_first_frame_may_be_late() {
    assert_eq!(Receiver::after([0, 1]).send(0, "b", 1), 'L');
    let mut receiver = Receiver::after(0..20);
    assert_eq!([receiver.send(19, "b", 1), receiver.send(1, "b", 1), receiver.send(0, "c", 200)], ['N', 'L', 'R']);
}

#[test]
fn a_restart_that_the_network_cannot_explain_is_heard_at_once() {
    assert_eq!(at_once([5000, 70, 71]), "NRN");
    assert_eq!(at_once([100, 101, 1, 2]), "NNRN");
    assert_eq!(Receiver::after(1..500).stream([0, 1], "a", 16), "RN");
    assert_eq!(Receiver::after(1..=3).stream([1, 2], "b", 0), "RN");
    assert_eq!(Receiver::after(1..=2).stream([1, 2], "b", 200), "RN");
    assert_eq!(Receiver::after([500]).send(400, "a", 2500), 'R');
    assert_eq!(Receiver::after(0..500).send(0, "a", 2500), 'R');

    let mut receiver = Receiver::after(1..=30);
    assert_eq!([receiver.send(20, "a", 0), receiver.send(1, "a", 0), receiver.send(2, "b", 0)], ['D', 'D', 'R']);
    assert_eq!(receiver.redone, [1, 2]);

    let mut receiver = Receiver::after((100..150).chain(151..200));
    receiver.port = 2;
    assert_eq!(receiver.stream([150, 100, 101], "a", 0), "LRN");

    let mut receiver = Receiver::new();
    receiver.ticks = Some(2000);
    receiver.stream(100..200, "a", 16);
    receiver.ticks = Some(1000);
    assert_eq!(receiver.send(120, "b", 0), 'L');
    receiver.ticks = Some(3000);
    assert_eq!(receiver.send(100, "b", 0), 'R');
    receiver.stream([0, 2], "a", 16);
    receiver.ticks = Some(4000);
    assert_eq!(receiver.send(1, "a", 0), 'R');
}

#[test]
fn any_restart_is_heard_within_half_a_second_and_nothing_of_it_is_lost() {
    let counts: [fn(u32) -> u32; 5] =
        [|index| 2 + index, |index| 2 + index / 2, |index| index / 2, |index| 400 + 3 * index, |_| 10];
    for (count, bytes) in counts.into_iter().flat_map(|count| [(count, "a"), (count, "b")]) {
        for (step, pause) in [(1, 8), (3, 8), (1, 100), (3, 100)] {
            let mut receiver = Receiver::after((0..900).step_by(step));
            let orders = receiver.stream((0..200).map(count), bytes, pause);
            let heard = orders.find('R').unwrap();
            assert!(heard as u64 * pause <= 500, "{orders}");
            assert_eq!(orders[heard + 1..], "N".repeat(199 - heard));
            assert_eq!(receiver.redone, Vec::from_iter((0..=heard as u32).map(count)));
        }
    }
    assert_eq!(Receiver::after([500]).stream(70..74, "a", 1000), "LLRN");
}

#[test]
fn a_restarted_stream_may_be_out_of_order_and_mixed_with_the_old_one() {
    let mut receiver = Receiver::after(100..900);
    assert_eq!(receiver.stream([120, 401, 400, 890, 403, 405, 404], "b", 150), "LLLLLLR");
    assert_eq!(receiver.redone, [400, 401, 403, 404, 405]);
    assert_eq!(receiver.stream([402, 406], "b", 16), "LN");
}

#[test]
fn the_old_session_does_not_overtake_the_new_one() {
    assert_eq!(at_once([100, 1, 101, 2]), "NRLN");
    assert_eq!(Receiver::after(100..500).stream([0, 450, 1], "a", 16), "RDN");
}

#[test]
fn a_host_that_may_have_restarted_gets_its_echo() {
    let mut receiver = Receiver::after((100..198).chain([200]));
    for (frame, echo) in [(199, 200), (190, 200), (100, 100), (101, 101)] {
        receiver.send(frame, "a", 0);
        assert_eq!(receiver.sequence.acknowledged(), echo);
    }
}

#[test]
fn a_stream_that_is_shuffled_thinned_and_doubled_never_restarts() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let first = [0, 1, 5000, u32::MAX - 100][seed as usize % 4];
        let parts = &["a", "b"][..random.usize(1..=2)];
        let most_delay = random.u64(1..800);
        let mut datagrams = Vec::new();
        for index in 0..300u32 {
            for &part in parts {
                // The third frame comes whole and on time. Until a host has shown how it counts, a 0 or 1 is ambiguous.
                let (copies, most_delay) = if index == 2 { (1, 0) } else { (random.u32(0..=2), most_delay) };
                for _ in 0..copies {
                    let time = 16 * u64::from(index) + random.u64(0..=most_delay);
                    datagrams.push((time, first.wrapping_add(index), part));
                }
            }
        }
        // The host goes on after the test's last frame, so what would come later is left out.
        datagrams.retain(|&(time, ..)| (32..16 * 300).contains(&time));
        datagrams.sort_by_key(|&(time, ..)| time);
        let mut receiver = Receiver::new();
        let mut now = 0;
        let mut newest = first;
        for (time, frame, part) in datagrams {
            let order = receiver.send(frame, part, time - now);
            now = time;
            let is_newest = distance(newest, frame) >= 0;
            assert!(if is_newest { order == 'N' } else { "LD".contains(order) }, "seed {seed}: {frame} is {order}");
            newest = if is_newest { frame } else { newest };
        }
    }
}
