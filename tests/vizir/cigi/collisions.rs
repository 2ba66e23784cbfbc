//! Collision detection segments and volumes.

use super::*;

const COLLIDES: u8 = 8;

fn collision_segment(entity: u16, id: u8, enabled: u8, ends: [f32; 6]) -> Packet {
    packet!(22, entity, id, enabled, 0u16).singles(ends).then(packet!(0, u32::MAX, 0u32))
}

fn sphere(entity: u16, id: u8, centre: [f32; 3], radius: f32) -> Packet {
    packet!(23, entity, id, 1u8, 0u16).singles(centre).singles([radius, 0.0, 0.0, 0.0, 0.0, 0.0])
}

/// The size is the height, the width and the depth.
fn cuboid(entity: u16, id: u8, size: [f32; 3], yaw: f32) -> Packet {
    packet!(23, entity, id, 3u8, 0u16).singles([0.0; 3]).singles(size).singles([0.0, 0.0, yaw])
}

fn placed(id: u16, flags: u8, [north, east, up]: [f64; 3]) -> Packet {
    entity([id, 0, 0], [flags, 0], [0.0; 3], point(north, east, up))
}

/// The entity, the id, the contacted entity, and the distance in millimetres or the contacted volume.
type Notification = (u16, u8, Option<u16>, u32);

impl Host {
    /// Returns the notifications of the first frame that shows a message.
    fn collisions(&mut self, packets: &[Packet]) -> Vec<Notification> {
        self.send(packets);
        let datagram = self.datagrams.last().unwrap();
        let read = |packet: &[u8]| {
            let detail = match packet[..2] {
                [113, 16] => (1e3 * f32::from_be_bytes(self.field(packet, 12))).round() as u32,
                [114, 16] => packet[8].into(),
                _ => panic!("{} is no notification", String::from_utf8_lossy(packet)),
            };
            let [entity, contacted] = [2, 6].map(|at| u16::from_be_bytes(self.field(packet, at)));
            (entity, packet[4], (packet[5] == 1).then_some(contacted), detail)
        };
        datagram[24..].chunks(16).map(read).collect()
    }
}

#[test]
fn a_segment_reports_what_it_crosses_in_each_frame_and_what_it_has_passed_through_once() {
    let mut host = Host::new(&floor(r#"rx="-90""#), false, [0.0; 3]);
    let gear = collision_segment(1, 7, 1, [0.0, 0.0, 0.0, 0.0, 0.0, 2.0]);
    let at_height = |flags: u8, up: f64| placed(1, flags, [0.0, 0.0, up]);
    assert_eq!(host.collisions(&[at_height(ACTIVE, 1.5), gear.clone()]), []);
    assert_eq!(host.collisions(&[at_height(ACTIVE | COLLIDES, 1.5)]), [(1, 7, None, 1500)]);
    assert_eq!(host.collisions(&[]), [(1, 7, None, 1500)]);
    assert_eq!(host.collisions(&[at_height(ACTIVE | COLLIDES, 30.0)]), []);
    assert_eq!(host.collisions(&[at_height(ACTIVE | COLLIDES, -30.0)]), [(1, 7, None, 2000)]);
    assert_eq!(host.collisions(&[]), []);
    // The way is not swept from a frame in which the entity was not tested.
    assert_eq!(host.collisions(&[at_height(ACTIVE, -30.0)]), []);
    assert_eq!(host.collisions(&[at_height(ACTIVE | COLLIDES, 30.0)]), []);

    // Each crane's beacon is a square that faces along its nose, 2 m ahead.
    let crane = |id: u16, north: f64| entity([id, 100, 0], [ACTIVE | COLLIDES, 0], [0.0; 3], point(north, 0.0, 30.0));
    host.send(&[crane(1, 0.0), crane(2, 3.0)]);
    ["entity:1/model", "entity:2/model"].into_iter().for_each(|model| host.wait_until_shown(model));
    assert_eq!(host.collisions(&[collision_segment(1, 7, 1, [0.0, 0.0, 0.0, 9.0, 0.0, 0.0])]), [(1, 7, Some(2), 5000)]);
    assert_eq!(host.collisions(&[collision_segment(1, 7, 0, [0.0; 6])]), []);
    host.send(&[collision_segment(9, 0, 1, [0.0; 6])]);
    assert_mentions(&String::from_utf8_lossy(&host.next(117)), &["no entity 9"]);
}

#[test]
fn volumes_report_each_other_and_the_scene() {
    let mut host = Host::new(&floor(r#"rx="-90""#), true, [0.0; 3]);
    let ball = |position: [f64; 3]| placed(1, ACTIVE | COLLIDES, position);
    // Turned by 90 degrees, the cuboid reaches 1 m north, 4 m east and 2 m up.
    let shed = [placed(2, ACTIVE, [0.0, 0.0, 10.0]), cuboid(2, 5, [4.0, 2.0, 8.0], 90.0)];
    assert_eq!(host.collisions(&[&shed[..], &[ball([1.6, 0.0, 10.0]), sphere(1, 3, [0.0; 3], 0.5)]].concat()), []);
    let touch = [(1, 3, Some(2), 5)];
    assert_eq!(host.collisions(&[ball([1.4, 3.9, 11.9])]), touch);
    assert_eq!(host.collisions(&[ball([0.0, 0.0, 10.0])]), touch, "wholly inside");
    assert_eq!(host.collisions(&[placed(2, ACTIVE | COLLIDES, [0.0, 0.0, 10.0])]), [touch[0], (2, 5, Some(1), 3)]);
    host.send(&[ball([0.0, 4.4, 12.4]), shed[0].clone()]);
    assert_eq!(host.collisions(&[]), [], "beside an edge");
    assert_eq!(host.collisions(&[ball([0.0, -40.0, 10.0])]), touch, "in passing");
    assert_eq!(host.collisions(&[ball([9.0, 0.0, 0.6])]), []);
    assert_eq!(host.collisions(&[ball([9.0, 0.0, 0.4])]), [(1, 3, None, 0)]);
    assert_eq!(host.collisions(&[placed(1, COLLIDES, [9.0, 0.0, 0.4])]), []);
}

#[test]
fn tshark_reads_the_definitions_and_the_notifications_as_they_are_meant() {
    let mut host = Host::new(&floor(r#"rx="-90""#), false, [0.0; 3]);
    let packets = [
        placed(11, ACTIVE | COLLIDES, [0.0, 0.0, 3.0]),
        placed(12, ACTIVE, [0.0, 0.0, 3.0]),
        collision_segment(11, 7, 1, [0.0, 0.0, 0.5, 0.0, 0.0, 4.0]),
        sphere(11, 8, [0.25, 0.0, 0.0], 1.5),
        cuboid(12, 9, [2.0, 3.0, 4.0], 30.0),
    ];
    host.send(&packets);
    let text = dissect(&[host.message(&packets), host.datagrams.last().unwrap().clone()]);
    let mut rest = &text[..];
    for line in [
        "Collision Detection Request: Request",
        "Segment Definition",
        "Segment Enable: Enabled",
        "Z1 (m): 0.5",
        "Z2 (m): 4",
        "Volume Type: Sphere",
        "X (m): 0.25",
        "Radius (m)/Height (m): 1.5",
        "Volume Type: Cuboid",
        "Radius (m)/Height (m): 2",
        "Width (m): 3",
        "Depth (m): 4",
        "Yaw (degrees): 30",
        "Volume Notification",
        "Entity ID: 11",
        "Volume ID: 8",
        "Collision Type: Entity",
        "Contacted Entity ID: 12",
        "Contacted Volume ID: 9",
        "Segment Notification",
        "Entity ID: 11",
        "Segment ID: 7",
        "Collision Type: Non-entity",
        "Intersection Distance (m): 2.5",
    ] {
        rest = rest.split_once(line).unwrap_or_else(|| panic!("{line:?} is not in its place in {text}")).1;
    }
    assert!(!text.contains("Malformed") && !text.contains("Unknown"), "{text}");
}

#[test]
fn in_lockstep_watches_are_swept_at_a_step_and_segments_in_each_frame() {
    let load = square("red", r#"name="Load" tx="20" ty="1" rx="-90""#);
    let mut host = Host::new(&(floor(r#"name="Floor" rx="-90""#) + &load), false, [0.0; 3]);
    host.send(&[
        placed(1, ACTIVE | COLLIDES, [0.0, 0.0, 9.0]),
        collision_segment(1, 7, 1, [0.0, 0.0, 0.0, 0.0, 0.0, 2.0]),
    ]);
    host.client.ok(json!({"cmd": "watch", "node": "Load", "against": "Floor"}));
    for y in [-1, 1] {
        host.client.ok(json!({"cmd": "set", "node": "Load", "position": [20, y, 0]}));
        host.send(&[]);
    }
    host.step(0.1);
    host.client.stats();
    assert!(host.client.events.iter().all(|event| event["event"] != "contact"), "{:?}", host.client.events);

    // The floor rises through the segment, and a step follows before any frame.
    let rise = json!({"cmd": "set", "node": "Floor", "position": [0, 30, 0]});
    host.client.send(format!("{rise}\n{}", json!({"cmd": "step", "seconds": 0.1})));
    assert_eq!(host.next(113)[4], 7);
    host.client.event("contact");
}

#[test]
fn heights_and_lines_of_sight_pass_through_shapes() {
    let zone = r#"<Shape ty="5" width="9" depth="9"/>"#;
    let mut host = Host::new(&(floor(r#"rx="-90""#) + zone), false, [0.0; 3]);
    let answer = host.ask(height(1, 1, 0, point(0.0, 0.0, 9.0)), 102);
    assert_within_a_millimetre([host.doubles::<1>(&answer, 8)[0], f64::from(answer[4] & 1), 0.0], [0.0, 1.0, 0.0]);
    let answer = host.ask(segment(0, 0, point(0.0, 0.0, 9.0), point(0.0, 0.0, -1.0)), 104);
    assert_within_a_millimetre([host.doubles::<1>(&answer, 8)[0], 0.0, 0.0], [9.0, 0.0, 0.0]);
}
