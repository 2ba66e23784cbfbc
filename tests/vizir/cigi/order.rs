//! Datagrams that arrive out of order, and hosts that restart.

use super::*;

fn entity_at(id: u16, kind: u16, up: f64) -> Packet {
    entity([id, kind, 0], [ACTIVE, 0], [0.0; 3], [0.0, 0.0, up])
}

fn destroyed(id: u16) -> Packet {
    entity([id, 0, 0], [2, 0], [0.0; 3], [0.0; 3])
}

fn child(id: u16, parent: u16) -> Packet {
    entity([id, 0, parent], [ACTIVE | ATTACHED, 0], [0.0; 3], [0.0, 1.0, 0.0])
}

/// Bit 1 of `valid` is X, and bit 3 is Z.
fn boom(valid: u8, x: f32, z: f32) -> Packet {
    packet!(6, 1u16, 1u8, valid | 1, 0u16).singles([x, 0.0, z, 0.0, 0.0, 0.0])
}

fn beacon(state: u8) -> Packet {
    packet!(5, 2u16, 1u16, 0u8, state, 0u32, 0u32)
}

impl Host {
    /// Sends two messages so that the second comes first, and waits for the frame that shows both.
    fn send_reordered(&mut self, older: &[Packet], newer: &[Packet]) {
        let messages = [self.message(older), self.message(newer)];
        for message in messages.iter().rev() {
            self.socket.send(message).unwrap();
        }
        self.send(&[]);
    }

    fn is_visible(&mut self, node: &str) -> bool {
        self.client.ok(json!({"cmd": "list", "node": node}))["visible"] == true
    }

    #[track_caller]
    fn assert_absent(&mut self, node: &str) {
        self.client.refused(json!({"cmd": "get", "node": node}), &["no node"]);
    }
}

#[test]
fn an_old_datagram_does_not_undo_a_newer_one_where_the_count_wraps_or_anywhere() {
    for first in [100, u32::MAX - 2] {
        let mut host = Host::new("", false, [0.0; 3]);
        host.frame = first;
        host.send(&[entity_at(1, 100, 5.0), entity_at(2, 0, 0.0)]);
        host.send_reordered(&[entity_at(1, 100, 6.0), beacon(1)], &[entity_at(1, 100, 7.0), beacon(0)]);
        host.wait_until_shown("entity:1/model");
        host.assert_pose("entity:1", [0.0, 7.0, 0.0], NORTH);
        assert!(!host.is_visible("Beacon"));
        host.send_reordered(&[entity_at(2, 0, 1.0), child(3, 2)], &[destroyed(2)]);
        ["entity:2", "entity:3"].into_iter().for_each(|node| host.assert_absent(node));

        host.mode = 0;
        let reset = host.message(&[]);
        host.mode = 1;
        let newer = host.message(&[entity_at(1, 100, 8.0)]);
        for message in &[newer, reset] {
            host.socket.send(message).unwrap();
        }
        host.send(&[]);
        // A repeated frame number does not make a message stale.
        host.frame -= 1;
        let again = host.message(&[entity_at(1, 100, 9.0)]);
        host.socket.send(&again).unwrap();
        host.send(&[]);
        host.assert_pose("entity:1", [0.0, 9.0, 0.0], NORTH);
        let counts = host.client.stats()["cigi"].clone();
        assert_eq!([&counts["late"], &counts["restarts"], &counts["faults"]], [3, 0, 0]);
    }
}

#[test]
fn what_only_a_late_datagram_says_is_done() {
    let mut host = Host::new(&floor(r#"ty="-3" rx="-90""#), false, [0.0; 3]);
    host.frame = 100;
    // The newer packets need the entity that only the older message makes.
    host.send_reordered(
        &[entity_at(1, 100, 5.0), boom(0b1010, 1.0, -1.0)],
        &[child(2, 1), child(3, 2), boom(0b10, 4.0, 0.0), beacon(0)],
    );
    host.wait_until_shown("entity:1/model");
    host.assert_pose("entity:3", [2.0, 5.0, 0.0], NORTH);
    host.assert_pose("Boom", [-4.0, 8.0, 0.0], [-1.0, 0.0, 0.0]);
    assert!(!host.is_visible("Beacon"));

    host.send_reordered(
        &[beacon(1), destroyed(3), height(7, 1, 0, [0.0; 3])],
        &[entity_at(1, 100, 6.0), height(7, 0, 0, [0.0; 3])],
    );
    assert!(host.is_visible("Beacon"));
    host.assert_absent("entity:3");
    let heights = [host.next(102), host.next(102)].map(|answer| host.doubles::<1>(&answer, 8)[0]);
    assert_within_a_millimetre([heights[0], heights[1], 0.0], [3.0, -3.0, 0.0]);

    host.send_reordered(&[entity_at(1, 100, 9.0)], &[conformal(1, 90.0, point(10.0, 0.0, 0.0))]);
    host.assert_pose("entity:1", [0.0, 9.0, -10.0], EAST);
    // The newer message creates another entity of that id, which inherits nothing from the first.
    host.send_reordered(&[destroyed(1)], &[entity_at(1, 100, 1.0), beacon(0)]);
    host.assert_pose("Boom", [0.0, 3.0, 0.0], [-1.0, 0.0, 0.0]);
    host.assert_absent("entity:2");
    assert!(!host.is_visible("Beacon"));
}

#[test]
fn a_host_that_starts_its_count_again_is_heard_at_once() {
    for (frames, is_same_port) in [(3, true), (3, false), (20, true), (5000, true), (5000, false)] {
        let mut host = Host::new("", false, [0.0; 3]);
        host.send(&[entity_at(1, 0, 1.0)]);
        host.frame = frames;
        host.send(&[entity_at(1, 0, 2.0)]);
        if !is_same_port {
            let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
            socket.connect(host.socket.peer_addr().unwrap()).unwrap();
            socket.set_read_timeout(host.socket.read_timeout().unwrap()).unwrap();
            host.socket = socket;
        }
        host.frame = 0;
        for up in [3.0, 4.0] {
            host.send(&[entity_at(1, 0, up)]);
            host.assert_pose("entity:1", [0.0, up, 0.0], NORTH);
        }
    }
}

#[test]
fn a_restarted_host_that_says_what_it_said_before_loses_none_of_it() {
    let mut host = Host::new("", false, [0.0; 3]);
    let start = |host: &mut Host, pause: u64| {
        host.frame = 0;
        host.send(&[entity_at(1, 0, 1.0)]);
        for _ in 0..7 {
            std::thread::sleep(std::time::Duration::from_millis(pause));
            host.send(&[]);
        }
    };
    start(&mut host, 0);
    host.frame = 100;
    host.send(&[entity_at(1, 0, 2.0)]);
    // Only the fact that their frame numbers keep rising tells these datagrams from duplicates.
    start(&mut host, 80);
    host.assert_pose("entity:1", [0.0, 1.0, 0.0], NORTH);
}
