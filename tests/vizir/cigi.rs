//! CIGI 3.3, spoken by a host whose packets are laid out here from the protocol's tables.

use crate::{serving::*, support::*};
use proptest::{prelude::*, strategy::ValueTree};
use serde_json::json;
use std::{net::UdpSocket, time::Duration};
use vizir_formats::{
    animation::{Clip, ClipTrack, Sample},
    cigi::HostMessage,
};

/// A packet's fields after its opcode and size, each in big-endian order.
#[derive(Clone)]
struct Packet {
    opcode: u8,
    fields: Vec<Vec<u8>>,
}

macro_rules! packet {
    ($opcode:expr $(, $field:expr)*) => { Packet { opcode: $opcode, fields: vec![$($field.to_be_bytes().to_vec()),*] } };
}

mod collisions;
mod environment;
mod order;
mod states;

impl Packet {
    fn singles<const N: usize>(mut self, numbers: [f32; N]) -> Self {
        self.fields.extend(numbers.map(|number| number.to_be_bytes().to_vec()));
        self
    }

    fn doubles(mut self, numbers: [f64; 3]) -> Self {
        self.fields.extend(numbers.map(|number| number.to_be_bytes().to_vec()));
        self
    }

    fn then(mut self, rest: Self) -> Self {
        self.fields.extend(rest.fields);
        self
    }

    fn bytes(&self, is_big_endian: bool) -> Vec<u8> {
        let ordered =
            |field: &Vec<u8>| if is_big_endian { field.clone() } else { field.iter().rev().copied().collect() };
        let mut bytes: Vec<u8> = [self.opcode, 0].into_iter().chain(self.fields.iter().flat_map(ordered)).collect();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes[1] = bytes.len() as u8;
        bytes
    }
}

const ACTIVE: u8 = 1;
const ATTACHED: u8 = 4;

/// The flags are bytes 4 and 5, and the angles roll, pitch and yaw.
fn entity([id, kind, parent]: [u16; 3], flags: [u8; 2], angles: [f32; 3], point: [f64; 3]) -> Packet {
    packet!(2, id, flags[0], flags[1], 255u8, 0u8, kind, parent).singles(angles).doubles(point)
}

fn conformal(id: u16, yaw: f32, [latitude, longitude, _]: [f64; 3]) -> Packet {
    packet!(3, id, yaw, latitude, longitude)
}

fn rate(id: u16, part: u8, flags: u8, rates: [f32; 6]) -> Packet {
    packet!(8, id, part, flags, 0u16).singles(rates)
}

fn visibility(metres: f32) -> Packet {
    packet!(10, 0u8, 0u8).singles([15.0, metres, 0.0, 0.0, 0.0, 1013.0])
}

fn height(id: u16, flags: u8, period: u8, point: [f64; 3]) -> Packet {
    packet!(24, id, flags, period, 1u16).doubles(point)
}

/// Relative points are relative to entity 1.
fn segment(flags: u8, threshold: u8, from: [f64; 3], to: [f64; 3]) -> Packet {
    packet!(25, 9u16, flags, threshold, 1u16).doubles(from).doubles(to).then(packet!(0, 0u32, 0u32))
}

fn vector_from(flags: u8, numbers: [f32; 4], from: [f64; 3]) -> Packet {
    packet!(26, 9u16, flags, 0u8, 1u16).singles(numbers).doubles(from).then(packet!(0, 0u32, 0u32))
}

/// The point so many metres north, east and up from 0, 0, 0, by the ellipsoid's radii of curvature there.
fn point(north: f64, east: f64, up: f64) -> [f64; 3] {
    [(north / (6_335_439.327 + up)).to_degrees(), (east / (6_378_137.0 + up)).to_degrees(), up]
}

struct Host {
    socket: UdpSocket,
    is_big_endian: bool,
    frame: u32,
    /// The low bits of IG Control's flags.
    mode: u8,
    ticks: u32,
    database: i8,
    /// All that it has received, and the packets of that which have not been looked at.
    datagrams: Vec<Vec<u8>>,
    packets: Vec<Vec<u8>>,
    client: JsonClient,
    fixture: Fixture,
    _served: TestServer,
}

impl Host {
    fn new(nodes: &str, is_big_endian: bool, origin: [f64; 3]) -> Self {
        Self::with_entities(
            nodes,
            is_big_endian,
            origin,
            include_str!("../../formats/tests/samples/v1/yard.entities.xml"),
        )
    }

    fn with_entities(nodes: &str, is_big_endian: bool, origin: [f64; 3], entities: &str) -> Self {
        let fixture = Fixture::new();
        fixture.glass("glass", BLUE, 0.4);
        let beacon = square("green", r#"name="Beacon" tz="-2""#);
        fixture.write(
            "crane.scene.xml",
            format!(r#"<Group><Group name="Boom" ty="2" ry="90"/><Group name="Hook"/>{beacon}</Group>"#),
        );
        fixture.write("сарай.scene.xml", square("red", r#"name="Shed""#));
        fixture.write("hill.scene.xml", square("white", r#"ty="30" rx="-90" sx="50" sy="50""#));
        let samples = (0..=10).map(|y| Sample {
            rotation: [0.0, 0.0, 0.0, 1.0],
            translation: [0.0, y as f32, 0.0],
            scale: [1.0; 3],
        });
        let tracks = vec![ClipTrack { name: "Hook".into(), samples: samples.collect(), ..ClipTrack::default() }];
        fixture.write("lift.anim", Clip { frames: 11, tracks }.write());
        let mut config = server_config(&fixture);
        config.entities = Some(fixture.write("yard.entities.xml", entities));
        config.cigi = "127.0.0.1:0".parse().ok();
        config.origin = origin;
        let served = TestServer::new(fixture.engine(nodes), &config);
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.connect(served.cigi.unwrap()).and(socket.set_read_timeout(Some(Duration::from_secs(60)))).unwrap();
        let datagrams = Vec::new();
        let packets = Vec::new();
        let client = served.client();
        Self {
            socket,
            is_big_endian,
            frame: 0,
            mode: 1,
            ticks: 0,
            database: 0,
            datagrams,
            packets,
            client,
            fixture,
            _served: served,
        }
    }

    fn message(&mut self, packets: &[Packet]) -> Vec<u8> {
        self.frame = self.frame.wrapping_add(1);
        let control = packet!(1, 3u8, self.database, 0x30 | self.mode, 0u8, 0x8000u16, self.frame, self.ticks, 0u32);
        [&control].into_iter().chain(packets).flat_map(|packet| packet.bytes(self.is_big_endian)).collect()
    }

    fn field<const N: usize>(&self, packet: &[u8], at: usize) -> [u8; N] {
        std::array::from_fn(|index| packet[at + if self.is_big_endian { index } else { N - 1 - index }])
    }

    fn doubles<const N: usize>(&self, packet: &[u8], at: usize) -> [f64; N] {
        std::array::from_fn(|index| f64::from_be_bytes(self.field(packet, at + 8 * index)))
    }

    fn bearing(&self, packet: &[u8], at: usize) -> [f64; 3] {
        [f32::from_be_bytes(self.field(packet, at)).into(), f32::from_be_bytes(self.field(packet, at + 4)).into(), 0.0]
    }

    /// Gives the message's Start of Frame.
    fn receive(&mut self) -> Vec<u8> {
        let mut datagram = vec![0; 1 << 16];
        let size = self.socket.recv(&mut datagram).unwrap();
        let (start, mut rest) = datagram[..size].split_at(24);
        assert_eq!((&start[..3], self.field(start, 6)), (&[101, 24, 3][..], [0x80, 0]));
        while let Some(&size) = rest.get(1) {
            self.packets.push(rest.split_off(..size.into()).unwrap().into());
        }
        self.datagrams.push(datagram[..size].into());
        start.into()
    }

    /// Sends a message, and waits for the frame that shows it.
    fn send(&mut self, packets: &[Packet]) -> Vec<u8> {
        let message = self.message(packets);
        self.socket.send(&message).unwrap();
        // While a test does other things, frames fill the socket, and the later ones are lost.
        std::iter::repeat_with(|| {
            (self.receive(), self.field(self.datagrams.last().unwrap(), 16) == self.frame.to_be_bytes())
        })
        .find(|(_, is_new)| *is_new)
        .unwrap()
        .0
    }

    fn next(&mut self, opcode: u8) -> Vec<u8> {
        for _ in 0..10_000 {
            match self.packets.iter().position(|packet| packet[0] == opcode) {
                Some(index) => return self.packets.remove(index),
                None => _ = self.receive(),
            }
        }
        panic!("no packet {opcode} came");
    }

    fn ask(&mut self, request: Packet, opcode: u8) -> Vec<u8> {
        self.send(&[request]);
        self.next(opcode)
    }

    /// Waits until a node is there and shown.
    fn wait_until_shown(&mut self, node: &str) {
        let list = || {
            self.client.send(json!({"cmd": "list", "node": node}));
            self.client.reply()
        };
        eventually(list, |reply| reply["visible"] == true);
    }

    fn step(&mut self, seconds: f64) {
        self.client.ok(json!({"cmd": "step", "seconds": seconds}));
        self.send(&[]);
    }

    #[track_caller]
    fn assert_pose(&mut self, node: &str, position: [f64; 3], forward: [f64; 3]) {
        let pose = self.client.ok(json!({"cmd": "get", "node": node}));
        assert_within_a_millimetre(vector(&pose["position"]), position);
        assert_within_a_millimetre(vector(&pose["forward"]), forward);
    }

    fn snapshot(&mut self) -> image::RgbImage {
        self.client.ok(json!({"cmd": "snapshot", "path": "now.png"}));
        image::open(self.fixture.path("now.png")).unwrap().to_rgb8()
    }

    #[track_caller]
    fn assert_pixel(&mut self, at: [u32; 2], color: [u8; 3]) {
        assert_eq!(self.snapshot().get_pixel(at[0], at[1]).0, color);
    }
}

/// To a millimetre, which is more than the earth's curve amounts to here.
#[track_caller]
fn assert_within_a_millimetre(got: [f64; 3], wanted: [f64; 3]) {
    assert!((0..3).all(|axis| (got[axis] - wanted[axis]).abs() < 1e-3), "got {got:?}, wanted {wanted:?}");
}

const NORTH: [f64; 3] = [0.0, 0.0, -1.0];
const EAST: [f64; 3] = [1.0, 0.0, 0.0];
const SOUTH: [f64; 3] = [0.0, 0.0, 1.0];

fn floor(attributes: &str) -> String {
    square("white", &format!(r#"sx="50" sy="50" {attributes}"#))
}

#[test]
fn entities_children_and_parts_stand_where_the_host_says_in_either_byte_order() {
    for is_big_endian in [false, true] {
        let mut host = Host::new("", is_big_endian, [0.0; 3]);
        let crane = |flags, kind| entity([1, kind, 0], [flags, 0], [0.0, 0.0, 90.0], point(20.0, 10.0, 5.0));
        let child = entity([2, 0, 1], [ACTIVE | ATTACHED, 0], [0.0, 30.0, 0.0], [3.0, 2.0, -1.0]);
        // This comes before the model has been loaded. Its pitch is not valid.
        let boom = packet!(6, 1u16, 1u8, 0b100_0011u8, 0u16).singles([4.0, 0.0, 0.0, 0.0, f32::NAN, 90.0]);
        host.send(&[crane(ACTIVE, 100), child, boom]);
        host.assert_pose("entity:1", [10.0, 5.0, -20.0], EAST);
        host.assert_pose("entity:2", [13.0, 6.0, -18.0], [0.75f64.sqrt(), 0.5, 0.0]);
        host.wait_until_shown("entity:1/model");
        host.assert_pose("Boom", [10.0, 7.0, -24.0], EAST);
        // Z, then yaw.
        host.send(&[packet!(7, 1u16, 1u8, 1u8, 0b1110_0011u8, 0u8).singles([-1.0, 180.0])]);
        host.assert_pose("Boom", [10.0, 8.0, -24.0], SOUTH);

        let ray = json!({"cmd": "ray", "origin": [0, 5, -20], "direction": EAST});
        let component = |state: u8| packet!(5, 2u16, 1u16, 0u8, state, 0u32, 0u32);
        let steps = [(component(0), json!(null)), (component(1), json!("Beacon")), (crane(0, 100), json!(null))];
        for (packet, node) in steps {
            host.send(&[packet]);
            assert_eq!(host.client.ok(ray.clone())["hit"]["node"], node);
        }
        host.send(&[crane(ACTIVE, 200)]);
        eventually(
            || host.client.ok(ray.clone()),
            |reply| reply["hit"]["distance"].as_f64().is_some_and(|it| it < 11.0),
        );
        host.send(&[crane(2, 200)]);
        host.client.refused(json!({"cmd": "get", "node": "entity:2"}), &["no node"]);
        host.send(&[crane(ACTIVE, 100)]);
        host.mode = 0;
        assert_eq!(host.send(&[crane(ACTIVE, 100)])[5] & 3, 0);
        host.client.refused(json!({"cmd": "get", "node": "entity:1"}), &["no node"]);
    }
}

#[test]
fn the_origin_places_the_scene_on_the_earth() {
    let mut host = Host::new("", false, [60.0, -30.0, 100.0]);
    host.send(&[
        entity([1, 0, 0], [ACTIVE, 0], [0.0; 3], [60.0, -30.0, 112.0]),
        entity([2, 0, 0], [ACTIVE, 0], [0.0; 3], [60.0, 60.0, 0.0]),
    ]);
    host.assert_pose("entity:1", [0.0, 12.0, 0.0], NORTH);
    // A quarter of the way round the parallel, whose radius on WGS 84 is this.
    let radius = 3_197_104.586_9;
    let sin = 0.75f64.sqrt();
    host.assert_pose("entity:2", [radius, -radius / 2.0 - 100.0, -radius * sin], [-sin, sin / 2.0, -0.25]);
}

#[test]
fn rates_and_clips_run_in_the_engines_time() {
    let mut host = Host::new("", false, [0.0; 3]);
    let crane = |animation| entity([1, 100, 0], [ACTIVE, animation], [0.0, 0.0, 90.0], [0.0; 3]);
    let rate = |part, flags, rates| rate(1, part, flags, rates);
    host.send(&[crane(2 << 2)]);
    host.wait_until_shown("entity:1/model");
    host.step(0.4);
    host.assert_pose("Hook", [0.0, 4.0, 0.0], EAST);
    host.send(&[crane(1 << 2)]);
    host.step(5.0);
    host.send(&[crane(2 << 2), packet!(5, 65534u16, 1u16, 0u16).singles([5.0, 0.0])]);
    host.step(0.4);
    host.assert_pose("Hook", [0.0, 6.0, 0.0], EAST);
    assert!(host.packets.is_empty());
    host.step(1.0);
    assert_eq!(host.next(115)[..4], [115, 8, 1, 0]);

    host.send(&[rate(0, 0, [2.0, 0.0, -1.0, 0.0, 0.0, 0.0]), rate(1, 1, [0.0, 0.0, 0.0, 0.0, 0.0, 45.0])]);
    host.step(2.0);
    host.assert_pose("Boom", [0.0, 4.0, -4.0], EAST);
    host.send(&[rate(0, 2, [3.0, 0.0, 0.0, 0.0, 0.0, 0.0])]);
    host.step(1.0);
    host.send(&[rate(0, 2, [0.0, 0.0, 0.0, 0.0, 0.0, 90.0])]);
    host.step(1.0);
    host.assert_pose("entity:1", [3.0, 2.0, -4.0], SOUTH);
}

#[test]
fn views_ride_on_entities_and_the_atmosphere_makes_fog() {
    let mut host = Host::new(&square("red", r#"tx="10" ry="-90""#), true, [0.0; 3]);
    let red = [255, 0, 0];
    let background = [56, 60, 66];
    let view = |view: u16, group: u8, yaw| packet!(16, view, group, 32u8, 5u16).singles([0.0, 0.0, 0.0, 0.0, 0.0, yaw]);
    let define = |group: u8, left, right| {
        packet!(21, 7u16, group, 0b11_1100u8, 0u16).singles([0.0, 0.0, left, right, 30.0, -30.0])
    };
    host.send(&[entity([5, 0, 0], [ACTIVE, 0], [0.0, 0.0, 30.0], [0.0; 3]), view(7, 0, 60.0), view(8, 0, 0.0)]);
    host.assert_pixel(MIDDLE, red);
    host.send(&[define(0, -10.0, 40.0)]);
    host.assert_pixel(LEFT, red);
    host.assert_pixel(MIDDLE, background);
    host.send(&[define(3, -30.0, 30.0), view(7, 0, 20.0), view(0, 3, 40.0)]);
    host.assert_pixel(MIDDLE, red);

    // At the limit of visibility, 2% of the red is left in the grey.
    host.send(&[visibility(10.0)]);
    host.wait_until_shown("vizir:fog");
    host.assert_pixel(MIDDLE, [189, 186, 186]);
    host.send(&[packet!(4, 1u16, 7u16, 1u8, 0u8, 0u64, 0u64, 0u64)]);
    assert_eq!(host.client.stats()["camera"], "Eye");
}

#[test]
fn heights_are_of_the_ground_and_not_of_entities() {
    // A roof, over a floor that rises to the north at 30 degrees.
    let mut host = Host::new(&(floor(r#"rx="-60""#) + &square("white", r#"ty="20" rx="-90""#)), false, [0.0; 3]);
    let rise = 10.0 * 30f64.to_radians().tan();
    host.send(&[entity([1, 200, 0], [ACTIVE, 0], [0.0, -90.0, 0.0], point(10.0, 0.0, 15.0))]);
    host.wait_until_shown("entity:1/model");
    let heights = [
        (height(1, 1, 0, point(10.0, 0.0, 0.0)), 3, rise),
        (height(2, 1, 0, point(0.0, 0.0, 4.0)), 3, 20.0),
        (height(3, 0, 0, point(0.0, 0.0, 4.0)), 1, 4.0),
        (height(4, 0, 0, point(10.0, 0.0, 1.0)), 1, 1.0 - rise),
        (height(5, 4, 0, [2.0, 0.0, 0.0]), 1, 13.0 - rise),
        (height(6, 1, 0, point(0.0, 90.0, 0.0)), 2, 0.0),
    ];
    for (id, (request, flags, wanted)) in (1..).zip(heights) {
        let answer = host.ask(request, 102);
        assert_eq!(answer[2..5], [id, 0, flags | (host.frame << 4) as u8]);
        assert_within_a_millimetre([host.doubles::<1>(&answer, 8)[0], 0.0, 0.0], [wanted, 0.0, 0.0]);
    }
    let answer = host.ask(height(7, 2, 0, point(10.0, 0.0, 9.0)), 103);
    let [above, own] = host.doubles(&answer, 8);
    let [azimuth, elevation, _] = host.bearing(&answer, 28);
    assert_within_a_millimetre([above, own, azimuth.abs() + elevation], [9.0 - rise, rise, 240.0]);

    host.send(&[entity([2, 0, 0], [ACTIVE | 2 << 5, 0], [0.0; 3], point(10.0, 0.0, 1.0))]);
    host.assert_pose("entity:2", [0.0, rise + 1.0, -10.0], [0.0, 0.5, -0.75f64.sqrt()]);
    // A request with a period is answered again and again, so it sees the new database.
    host.send(&[height(8, 1, 2, [0.0; 3])]);
    host.database = 1;
    host.send(&[]);
    host.database = 0;
    eventually(|| host.send(&[])[3], |&database| database == 1);
    eventually(
        || {
            let answer = host.next(102);
            host.doubles::<1>(&answer, 8)[0]
        },
        |height| (height - 30.0).abs() < 1e-3,
    );
    host.database = 2;
    assert_eq!(host.send(&[])[3], 128);
}

#[test]
fn terrain_and_blocks_answer_for_their_heights() {
    let mut host = Host::new("", true, [0.0; 3]);
    host.fixture.png("height.png", [2, 2], |_, _| [51, 51, 51, 255]);
    let land = r#"<Terrain heightmap="height.png" tx="20" tz="-5" sx="10" sy="50" sz="10"/>"#;
    host.fixture.write("ground.scene.xml", format!(r#"<Group>{land}<Blocks name="Site" store="site"/></Group>"#));
    host.client.ok(json!({"cmd": "load", "scene": "ground.scene.xml"}));
    host.client.ok(json!({"cmd": "block_set", "node": "Site", "at": [-3, -3, 0], "to": [3, 3, 2], "material": "clay"}));
    // Flag 1 asks for the ground's own height, and 0 for the point's height above it.
    let top = 3.0 * (2f64 / 3.0).sqrt();
    for (flags, east, up, wanted) in
        [(1, 25.0, 0.0, 10.0), (0, 25.0, 4.0, -6.0), (1, 0.3, 1.0, top), (0, 0.3, 9.0, 9.0 - top)]
    {
        let answer = host.ask(height(1, flags, 0, point(0.1, east, up)), 102);
        assert_within_a_millimetre(
            [host.doubles::<1>(&answer, 8)[0], f64::from(answer[4] & 1), 0.0],
            [wanted, 1.0, 0.0],
        );
    }
}

#[test]
fn the_height_of_terrain_on_water_is_that_of_its_waves() {
    let mut host = Host::new(r#"<Water ty="-5" width="900" depth="900" swell="1"/>"#, true, [0.0; 3]);
    let found = host.client.ok(json!({"cmd": "ray", "origin": [25, 9, 0], "direction": [0, -1, 0]}));
    let wave = vector(&found["hit"]["position"])[1];
    assert!((0.005..1.0).contains(&(wave + 5.0).abs()), "{wave}");
    let answer = host.ask(height(1, 1, 0, point(0.0, 25.0, 0.0)), 102);
    assert_within_a_millimetre([host.doubles::<1>(&answer, 8)[0], 0.0, 0.0], [wave, 0.0, 0.0]);
}

#[test]
fn lines_of_sight_pass_glass_and_name_the_entity_that_they_hit() {
    let mut host = Host::new(&square("glass", r#"tz="-4""#), true, [0.0; 3]);
    host.send(&[
        entity([1, 200, 0], [ACTIVE, 0], [0.0; 3], point(1.0, 0.0, 0.0)),
        entity([2, 200, 0], [ACTIVE, 0], [0.0; 3], point(9.0, 0.5, 0.0)),
    ]);
    ["entity:1/model", "entity:2/model"].into_iter().for_each(|node| host.wait_until_shown(node));
    let start = point(2.0, 0.0, 0.0);
    let end = point(20.0, 0.0, 0.0);
    // Valid, an entity, and visible.
    let sights = [
        (segment(0, 100, start, end), 0b001, 0, 2.0),
        (segment(0, 103, start, end), 0b011, 2, 7.0),
        (segment(0, 0, start, point(3.0, 0.0, 0.0)), 0b101, 0, 1.0),
        (segment(0b110, 255, [-1.0, 0.0, 0.0], [50.0, 0.0, 0.0]), 0b011, 2, 9.0),
        (vector_from(0, [0.0, 0.0, 3.0, 99.0], start), 0b011, 2, 7.0),
        (vector_from(0, [180.0, 45.0, 0.0, 99.0], point(1.5, 0.0, 0.0)), 0b011, 1, 0.5f64.sqrt()),
        (vector_from(0, [90.0, 0.0, 0.0, 99.0], start), 0b000, 0, 0.0),
    ];
    for (request, flags, entity, range) in sights {
        let answer = host.ask(request, 104);
        assert_eq!([answer[4] & 15, answer[5], answer[7]], [flags, 1, entity]);
        assert_within_a_millimetre([host.doubles::<1>(&answer, 8)[0], 0.0, 0.0], [range, 0.0, 0.0]);
    }
    let answer = host.ask(segment(0b1001, 255, start, end), 105);
    assert_eq!((answer[4] & 15, &answer[40..44]), (0b0111, &[255, 0, 0, 255][..]));
    assert_within_a_millimetre(host.doubles(&answer, 16), [0.0, -0.5, 0.0]);
    assert_within_a_millimetre(host.bearing(&answer, 48).map(f64::abs), [180.0, 0.0, 0.0]);
    let answer = host.ask(segment(1, 0, start, end), 105);
    let scaled = |[latitude, longitude, altitude]: [f64; 3]| [latitude * 1e5, longitude * 1e5, altitude];
    assert_within_a_millimetre(scaled(host.doubles(&answer, 16)), scaled(point(4.0, 0.0, 0.0)));
}

#[test]
fn lines_of_sight_pass_clear_texels_at_any_threshold() {
    let mut host = Host::new("", true, [0.0; 3]);
    let nodes = crate::rays::guard_before_valve(&host.fixture, r#"class="Translucent""#, "", 0);
    host.client.ok(json!({"cmd": "add", "xml": format!("<Group>{nodes}</Group>"), "name": "Plant"}));
    for threshold in [0, 255] {
        for (east, range) in [(-1.0, 5.0), (1.0, 2.0)] {
            let answer = host.ask(segment(0, threshold, point(0.0, east, 0.0), point(20.0, east, 0.0)), 104);
            assert_within_a_millimetre([host.doubles::<1>(&answer, 8)[0], 0.0, 0.0], [range, 0.0, 0.0]);
        }
    }
}

#[test]
fn lines_of_sight_pass_blocks_of_glass_up_to_a_coat_or_to_the_stone_that_they_lie_on() {
    let mut host = Host::new(r#"<Blocks name="Site" store="site"/>"#, true, [0.0; 3]);
    let edit = |cmd: &str, h: i32, key: &str, value: &str| json!({"cmd": cmd, "node": "Site", "at": [-3, -3, h], "to": [3, 3, h], key: value});
    for (h, material) in (0..).zip(["glass", "stone", "glass"]) {
        host.client.ok(edit("block_set", h, "material", material));
    }
    let expect_top = |host: &mut Host, threshold: u8, layers: f64| {
        let answer = host.ask(segment(0, threshold, point(0.1, 0.3, 9.0), point(0.1, 0.3, -1.0)), 104);
        assert_within_a_millimetre(
            [host.doubles::<1>(&answer, 8)[0], 0.0, 0.0],
            [9.0 - layers * (2f64 / 3.0).sqrt(), 0.0, 0.0],
        );
    };
    expect_top(&mut host, 0, 3.0);
    expect_top(&mut host, 255, 2.0);
    host.client.ok(edit("block_coat", 2, "coating", "paint"));
    expect_top(&mut host, 255, 3.0);
}

#[test]
fn what_cannot_be_used_is_skipped_counted_and_told() {
    let mut host = Host::new("", false, [0.0; 3]);
    let place = |id, kind, latitude| entity([id, kind, 0], [ACTIVE, 0], [0.0; 3], [latitude, 0.0, 0.0]);
    let cut = host.message(&[place(1, 0, 0.0)]);
    for datagram in [&b"hello"[..], &cut[..9], &cut[24..], &cut[..30]] {
        host.socket.send(datagram).unwrap();
    }
    host.send(&[
        packet!(230, 1u64),
        packet!(11, 0u32),
        place(2, 0, f64::NAN),
        place(3, 0, 91.0),
        packet!(2, 4u16),
        place(5, 77, 0.0),
    ]);
    let wanted = json!({
        "messages": 2, "refused": 3, "dropped": 0, "late": 0, "restarts": 0,
        "unknown": 2, "damaged": 4, "faults": 1, "entities": 1,
    });
    assert_eq!(host.client.stats()["cigi"], wanted);
    assert_mentions(&String::from_utf8_lossy(&host.next(117)), &["entity type 77"]);
    assert_mentions(host.client.event("problem")["error"].as_str().unwrap(), &["entity type 77"]);
}

/// Writes datagrams to a capture file, and returns what tshark reads in it.
fn dissect(datagrams: &[Vec<u8>]) -> String {
    let mut capture =
        [&0xa1b2_c3d4u32.to_be_bytes()[..], &[0, 2, 0, 4], &[0; 8], &[0, 1, 0, 0], &[0, 0, 0, 101]].concat();
    for datagram in datagrams {
        let [whole, udp] = [28, 8].map(|head| (datagram.len() as u16 + head).to_be_bytes());
        let record = [&[0; 10][..], &whole, &[0; 2], &whole].concat();
        let ip = [&[0x45, 0][..], &whole, &[0, 0, 0, 0, 64, 17, 0, 0, 127, 0, 0, 1, 127, 0, 0, 1]].concat();
        capture.extend([&record, &ip, &[0x1f, 0x44, 0x1f, 0x45][..], &udp, &[0; 2], datagram].concat());
    }
    let fixture = Fixture::new();
    let mut tshark = std::process::Command::new("tshark");
    let [text, _] =
        expect_exit(tshark.args(["-n", "-V", "-O", "cigi", "-r"]).arg(fixture.write("sent.pcap", capture)), 0);
    text
}

#[test]
fn tshark_reads_all_that_is_sent_as_it_is_meant() {
    let mut datagrams = Vec::new();
    for is_big_endian in [false, true] {
        let mut host = Host::new(&floor(r#"ty="12" rx="-90""#), is_big_endian, [0.0; 3]);
        host.send(&[entity([6, 100, 0], [ACTIVE, 2 << 2], [0.0; 3], point(0.0, 9.0, 0.0))]);
        host.wait_until_shown("entity:6/model");
        host.step(2.0);
        let top = point(0.0, 0.0, 20.0);
        let bottom = [0.0; 3];
        host.send(&[
            height(3, 1, 0, top),
            height(4, 2, 0, top),
            segment(0, 0, top, bottom),
            segment(1, 0, top, bottom),
            packet!(6, 6u16, 1u8, 0b101_0011u8, 0u16).singles([7.0, 0.0, 0.0, 15.0, 0.0, 25.0]),
            packet!(27, 6u16, 1u8, 0b10_0010u8),
        ]);
        host.send(&[packet!(8, 99u16, 0u32).singles([0.0; 6])]);
        for opcode in [102, 103, 104, 105, 108, 115, 117] {
            host.next(opcode);
        }
        datagrams.extend(host.datagrams.iter().filter(|it| it.len() > 24).cloned());
    }
    let text = dissect(&datagrams);
    let lines = [
        "HAT/HOT ID: 3",
        "Response Type: HOT",
        "HAT/HOT ID: 4",
        "Normal Vector Elevation (degrees): 90",
        "Line of Sight Response",
        "Line of Sight Extended Response",
        "Object ID: 6",
        "Articulated Part ID: 1",
        "Object Class: Articulated Part",
        "Coordinate System: Submodel",
        "Latitude (degrees)/X Offset (m): 7",
        "Roll (degrees): 15",
        "Yaw (degrees): 25",
        "Red: 255",
        "Entity ID: 6",
        "Message: there is no entity 99",
        "IG Mode: Operate",
        "Minor Version: 3",
    ];
    lines.iter().for_each(|line| assert!(text.matches(line).count() >= 2, "{line:?} is not twice in {text}"));
    for (label, wanted, count) in [
        ("Height: ", 12.0, 2),
        ("HOT: ", 12.0, 2),
        ("HAT: ", 8.0, 2),
        ("Range (m): ", 8.0, 4),
        ("Altitude (m)/Z Offset(m): ", 12.0, 2),
    ] {
        let numbers = text.lines().filter_map(|line| line.trim().strip_prefix(label)?.parse::<f64>().ok());
        assert_eq!(numbers.filter(|number| (number - wanted).abs() < 1e-3).count(), count, "{label} in {text}");
    }
    assert!(!text.contains("Malformed") && !text.contains("Unknown"), "{text}");
}

#[test]
fn any_change_to_a_message_is_survived() {
    let mut host = Host::new(&floor(r#"rx="-90""#), false, [0.0; 3]);
    let packets = [
        entity([1, 100, 0], [ACTIVE | 2 << 5, 2 << 2], [1.0; 3], point(1.0, 2.0, 3.0)),
        entity([2, 0, 1], [ACTIVE | ATTACHED | 16, 16], [1.0; 3], [1.0; 3]),
        packet!(5, 65535u16, 1u16, 0u16).singles([1.0; 2]),
        packet!(6, 1u16, 1u8, 127u8, 0u16).singles([1.0; 6]),
        packet!(7, 1u16, 1u8, 1u8, 0xe3u8, 0u8).singles([1.0; 2]),
        packet!(8, 1u16, 1u8, 2u8, 0u16).singles([1.0; 6]),
        packet!(16, 0u16, 0u8, 63u8, 2u16).singles([1.0; 6]),
        packet!(21, 0u16, 0u8, 63u8, 0u16).singles([1.0, 99.0, -9.0, 9.0, 9.0, -9.0]),
        height(1, 6, 0, [1.0; 3]),
        segment(15, 9, [1.0; 3], [9.0; 3]),
        vector_from(7, [1.0, -9.0, 0.0, 99.0], [1.0; 3]),
        conformal(1, 1.0, point(1.0, 1.0, 0.0)),
        packet!(27, 1u16, 1u8, 0b1_0011u8),
    ];
    let whole = host.message(&packets);
    assert_eq!(HostMessage::read(&whole).map(|it| (it.packets.len(), it.damaged)), Some((14, 0)));
    let changes = prop::collection::vec((24..whole.len(), any::<u8>()), 1..12);
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    for round in 0..400 {
        let mut message = whole.clone();
        changes.new_tree(&mut runner).unwrap().current().into_iter().for_each(|(at, byte)| message[at] = byte);
        host.socket.send(&message).unwrap();
        if round % 10 == 9 {
            host.step(0.1);
        }
    }
    assert_eq!(host.client.stats()["cigi"]["messages"], 440);
}
