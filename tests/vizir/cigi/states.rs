//! The behaviour that the CIGI Interface Control Document requires, beyond the packets' layout.

use super::*;

const INHERITS_ALPHA: u8 = 16;
const LOCAL: u8 = 2;

/// In IG Control, with the mode to operate: the timestamp is valid, and entities may be extrapolated.
const TIMED: u8 = 0b1101;
/// In byte 5 of Entity Control.
const EXTRAPOLATED: u8 = 16;

impl Packet {
    /// Sets the alpha of an Entity Control packet.
    fn alpha(mut self, alpha: u8) -> Self {
        self.fields[3] = vec![alpha];
        self
    }
}

#[test]
fn a_conformal_packet_moves_an_entity_over_the_ground_and_keeps_its_height() {
    let mut host = Host::new(&floor(r#"rx="-60""#), true, [0.0; 3]);
    host.send(&[entity([1, 0, 0], [ACTIVE | 2 << 5, 0], [0.0; 3], [0.0, 0.0, 1.0])]);
    host.send(&[conformal(1, 180.0, point(10.0, 2.0, 0.0))]);
    host.assert_pose("entity:1", [2.0, 1.0 + 10.0 * 30f64.to_radians().tan(), -10.0], [0.0, -0.5, 0.75f64.sqrt()]);
}

#[test]
fn a_parts_rates_change_its_own_angles_whatever_the_local_bit_says() {
    let mut host = Host::new("", false, [0.0; 3]);
    let pitch = packet!(6, 1u16, 1u8, 0b10_0001u8, 0u16).singles([0.0, 0.0, 0.0, 0.0, 30.0, 0.0]);
    let crane = entity([1, 100, 0], [ACTIVE, 0], [0.0; 3], [0.0; 3]);
    host.send(&[crane, pitch, rate(1, 1, 1 | LOCAL, [0.0, 0.0, 0.0, 0.0, 0.0, 90.0])]);
    host.wait_until_shown("entity:1/model");
    host.step(1.0);
    host.assert_pose("Boom", [0.0, 2.0, 0.0], [0.0, 0.5, -0.75f64.sqrt()]);
}

/// Time passes before the frame in which the packets come, as it does outside lockstep.
fn after_a_second(fixture: &Fixture, messages: [&[Packet]; 2], minor: u8) -> (vizir::Server, Vec<u8>) {
    let mut config = server_config(fixture);
    config.cigi = "127.0.0.1:0".parse().ok();
    config.entities =
        Some(fixture.write("own.xml", r#"<Entities><Entity type="1"><Part id="1" node="Dish"/></Entity></Entities>"#));
    let mut server = vizir::Server::new(engine_without_gpu(fixture, r#"<Group name="Dish"/>"#), &config).unwrap();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let mut answer = vec![0; 1 << 16];
    for (frame, packets) in (1u32..).zip(messages) {
        let control = packet!(1, 3u8, 0u8, minor << 4 | 1, 0u8, 0x8000u16, frame, 0u32);
        let control = if minor < 2 { control } else { control.then(packet!(0, 0u32)) };
        let bytes: Vec<u8> = [&control].into_iter().chain(packets).flat_map(|packet| packet.bytes(true)).collect();
        socket.send_to(&bytes, server.cigi_address().unwrap()).unwrap();
        let mut client = JsonClient::to(server.address().unwrap());
        let received = || {
            client.send(json!({"cmd": "stats"}));
            client.socket.get_ref().set_nonblocking(true).unwrap();
            while client.socket.get_ref().peek(&mut [0]).is_err() {
                server.serve();
            }
            client.socket.get_ref().set_nonblocking(false).unwrap();
            client.reply()["cigi"]["messages"].clone()
        };
        eventually(received, |count| *count == frame);
        server.engine().advance(Duration::from_secs(1));
        server.frame_offscreen();
        answer.resize(1 << 16, 0);
        let size = socket.recv(&mut answer).unwrap();
        answer.truncate(size);
    }
    (server, answer)
}

fn pose(server: &mut vizir::Server, node: &str, field: &str) -> [f64; 3] {
    vector(&json!(run(server.engine(), &json!({"cmd": "get", "node": node}).to_string()))[field])
}

#[test]
fn rates_move_what_was_stated_from_the_next_frame_on() {
    let stated = entity([1, 1, 0], [ACTIVE, 0], [0.0; 3], [0.0, 0.0, 100.0]);
    let x = packet!(6, 1u16, 1u8, 0b11u8, 0u16).singles([1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let rates = [rate(1, 0, 0, [0.0, 0.0, -100.0, 0.0, 0.0, 0.0]), rate(1, 1, 1, [5.0, 2.0, 0.0, 0.0, 0.0, 0.0])];
    let first = [&[stated.clone()][..], &rates].concat();
    let (mut server, _) = after_a_second(&Fixture::new(), [&first, &[stated, x]], 3);
    assert_within_a_millimetre(pose(&mut server, "entity:1", "position"), [0.0, 100.0, 0.0]);
    // The part's Y was never stated, and has moved for both seconds.
    assert_within_a_millimetre(pose(&mut server, "Dish", "position"), [4.0, 0.0, -1.0]);
}

#[test]
fn a_host_of_3_0_has_local_rates_and_gets_its_own_start_of_frame() {
    let east = entity([1, 0, 0], [ACTIVE, 0], [0.0, 0.0, 90.0], [0.0; 3]);
    let (mut server, answer) =
        after_a_second(&Fixture::new(), [&[east, rate(1, 0, 0, [10.0, 0.0, 0.0, 0.0, 0.0, 0.0])], &[]], 0);
    assert_within_a_millimetre(pose(&mut server, "entity:1", "position"), [10.0, 0.0, 0.0]);
    assert_eq!((answer.len(), answer[1], answer[5]), (16, 16, 0b101));
}

#[test]
fn timestamps_take_the_jitter_out_of_extrapolation() {
    let mut host = Host::new("", false, [0.0; 3]);
    host.mode = TIMED;
    let shed = |east: f64| entity([2, 200, 0], [ACTIVE, EXTRAPOLATED], [0.0; 3], point(4.0, east, 0.0));
    let climber = |up: f64| entity([1, 0, 0], [ACTIVE, EXTRAPOLATED], [0.0; 3], [0.0, 0.0, up]);
    host.ticks = u32::MAX - 15_000;
    host.send(&[climber(0.0), rate(1, 0, 0, [0.0, 0.0, -10.0, 0.0, 0.0, 0.0]), shed(-3.0)]);
    host.wait_until_shown("entity:2/model");
    // Both move at 10 m/s and are stated every 0.1 s, but the messages are up to 0.06 s late.
    let mut now = 0.0;
    for (step, delay) in (1..).zip([0.0, 0.06, 0.0, 0.04]) {
        let sent = 0.1 * f64::from(step);
        host.client.ok(json!({"cmd": "step", "seconds": sent + delay - now}));
        now = sent + delay;
        host.ticks = host.ticks.wrapping_add(10_000);
        host.send(&[climber(10.0 * sent), shed(10.0 * sent - 3.0)]);
        assert!((host.client.position("entity:1")[1] - 10.0 * now).abs() < 0.01);
    }
    // The picture has the shed's left edge where it truly is by now, at x = 0.4, to within a pixel of 0.125 m.
    let mut hits = |x: f64| !host.client.ok(json!({"cmd": "pick", "x": 32.0 + 8.0 * x, "y": 32}))["hit"].is_null();
    assert_eq!([hits(0.275), hits(0.525)], [false, true]);
}

#[test]
fn reset_brings_back_the_scenes_own_fog_camera_and_nodes() {
    let types =
        r#"<Entities><Entity type="1"><Part id="1" node="Door"/><Component id="2" node="Lamp"/></Entity></Entities>"#;
    for fog in ["", r#"<Fog density="0.05"/>"#] {
        let nodes = square("red", r#"name="Door" tz="-5""#) + &square("green", r#"name="Lamp" tx="3" tz="-5""#) + fog;
        let mut host = Host::with_entities(&nodes, false, [0.0; 3], types);
        let before = host.snapshot();
        host.send(&[
            entity([0, 1, 0], [ACTIVE, 0], [0.0, 0.0, 10.0], [0.0; 3]),
            packet!(6, 0u16, 1u8, 0b11u8, 0u16).singles([1.0; 6]),
            packet!(5, 2u16, 0u16, 0u8, 0u8, 0u32, 0u32),
            visibility(10.0),
        ]);
        eventually(|| host.client.stats(), |stats| stats["loading"] == 0);
        assert_ne!(host.snapshot(), before);
        host.mode = 0;
        host.send(&[]);
        assert!(host.snapshot() == before);
    }
}

#[test]
fn repeating_requests_end_with_their_entity_even_if_it_is_made_again() {
    let mut host = Host::new("", false, [0.0; 3]);
    let state = |id, flags| entity([id, 0, 2], [flags, 0], [0.0; 3], [0.0; 3]);
    let both = [state(2, ACTIVE), state(1, ACTIVE | ATTACHED)];
    host.send(&[&both[..], &[height(8, 4, 1, [0.0; 3]), packet!(27, 1u16, 0u8, 1u8)]].concat());
    for opcode in [102, 108, 102, 108] {
        host.next(opcode);
    }
    host.send(&[&[state(2, 2)][..], &both].concat());
    host.packets.clear();
    for _ in 0..3 {
        host.send(&[]);
    }
    assert_eq!((host.packets.len(), &host.client.stats()["cigi"]["faults"]), (0, &json!(0)));
}

#[test]
fn a_database_is_negative_until_it_is_loaded_and_acknowledged() {
    let types = r#"<Entities><Database number="1" scene="hill.scene.xml"/><Database number="2"/></Entities>"#;
    let mut host = Host::with_entities("", false, [0.0; 3], types);
    let ask = |host: &mut Host, database: i8| {
        host.database = database;
        host.send(&[])[3] as i8
    };
    let ground = |host: &mut Host| {
        let answer = host.ask(height(1, 1, 0, [0.0; 3]), 102);
        host.doubles::<1>(&answer, 8)[0].round()
    };
    host.mode = 0;
    assert_eq!(ask(&mut host, 1), 0);
    host.mode = 1;
    assert_eq!(ask(&mut host, 1), -1);
    eventually(|| ground(&mut host), |&height| height == 30.0);
    assert_eq!([1, 1, 0].map(|number| ask(&mut host, number)), [-1, -1, 1]);

    host.fixture.write("hill.scene.xml", square("white", r#"ty="40" rx="-90""#));
    assert_eq!(ask(&mut host, 1), -1);
    eventually(|| ask(&mut host, 0), |&number| number == 1);
    assert_eq!(ground(&mut host), 40.0);
    assert_eq!([2, 0, 3, 0].map(|number| ask(&mut host, number)), [-2, 2, -128, -128]);
    assert_eq!(ground(&mut host), 0.0);
    assert_eq!(ask(&mut Host::with_entities("", false, [0.0; 3], "<Entities/>"), 1), -128);
}

#[test]
fn positions_are_given_in_the_coordinates_that_are_asked_for() {
    let mut host = Host::new("", true, [0.0; 3]);
    host.send(&[
        entity([1, 100, 0], [ACTIVE, 0], [0.0, 0.0, 270.0], point(20.0, 10.0, 5.0)),
        entity([2, 0, 1], [ACTIVE | ATTACHED, 0], [10.0, 20.0, 30.0], [3.0, 2.0, -1.0]),
        packet!(6, 1u16, 1u8, 0b100_0011u8, 0u16).singles([4.0, 0.0, 0.0, 0.0, 0.0, 90.0]),
        packet!(16, 7u16, 0u8, 63u8, 1u16).singles([0.0; 6]),
        packet!(16, 8u16, 0u8, 63u8, 1u16).singles([0.0, 0.0, -2.0, 0.0, 5.0, 0.0]),
        packet!(16, 0u16, 3u8, 63u8, 2u16).singles([1.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
    ]);
    // The object, its class, the coordinates asked for and given, the point and the attitude.
    let cases = [
        (1, 1, [1, 1], [0.0, -4.0, -2.0], [0.0; 3]),
        (1, 1, [2, 2], [4.0, 0.0, 0.0], [0.0, 0.0, 90.0]),
        (1, 0, [1, 0], point(20.0, 10.0, 5.0), [0.0, 0.0, 270.0]),
        (2, 0, [0, 0], point(22.0, 7.0, 6.0), [10.0, 20.0, 300.0]),
        (2, 0, [1, 1], [3.0, 2.0, -1.0], [10.0, 20.0, 30.0]),
        (8, 2, [0, 0], point(20.0, 10.0, 7.0), [0.0, 5.0, 270.0]),
        (3, 3, [1, 1], [1.0, 0.0, 0.0], [0.0; 3]),
    ];
    for (id, class, [asked, given], wanted, attitude) in cases {
        let flags: u8 = class << 1 | asked << 4;
        let answer = host.ask(packet!(27, u16::from(id), 1u8, flags), 108);
        assert_eq!([answer[1], answer[3], answer[5]], [48, id, class | given << 3]);
        let scale = if given == 0 { 1e5 } else { 1.0 };
        let scaled = |[a, b, c]: [f64; 3]| [a * scale, b * scale, c];
        assert_within_a_millimetre(scaled(host.doubles(&answer, 8)), scaled(wanted));
        assert_within_a_millimetre([32, 36, 40].map(|at| f32::from_be_bytes(host.field(&answer, at)).into()), attitude);
    }
}

#[test]
fn alpha_fades_an_entity_and_the_children_that_inherit_it() {
    let mut host = Host::new(&wall("white", 9.0), false, [0.0; 3]);
    let parent = |alpha| entity([1, 200, 0], [ACTIVE, 0], [0.0; 3], point(4.0, 0.0, 0.0)).alpha(alpha);
    let child = |id, flags, right| entity([id, 200, 1], [ACTIVE | ATTACHED | flags, 0], [0.0; 3], [0.0, right, 0.0]);
    host.send(&[parent(255), child(2, INHERITS_ALPHA, -2.5).alpha(128), child(3, 0, 2.5)]);
    ["entity:1/model", "entity:2/model", "entity:3/model"].into_iter().for_each(|node| host.wait_until_shown(node));
    for alpha in [153, 0, 255] {
        host.send(&[parent(alpha)]);
        let picture = host.snapshot();
        let own = f64::from(alpha) / 255.0;
        for ([x, y], opacity) in [(MIDDLE, own), (LEFT, own * 128.0 / 255.0), (RIGHT, 1.0)] {
            let green = linear(picture.get_pixel(x, y).0)[1];
            assert!((green - (1.0 - opacity)).abs() < 0.01, "{green} at {x}, with alpha {alpha}");
        }
    }
    host.send(&[parent(100)]);
    let mut range = |threshold| {
        let answer = host.ask(segment(0, threshold, [0.0; 3], point(20.0, 0.0, 0.0)), 104);
        host.doubles::<1>(&answer, 8)[0].round()
    };
    assert_eq!([range(100), range(101)], [4.0, 9.0]);
}

#[test]
fn a_part_whose_name_repeats_in_its_model_still_moves() {
    let types = r#"<Entities><Entity type="1" scene="cart.scene.xml">
        <Part id="1" node="Wheel"/><Part id="2" node="Wheel#1"/></Entity></Entities>"#;
    let mut host = Host::with_entities("", false, [0.0; 3], types);
    host.fixture.write("cart.scene.xml", r#"<Group><Group name="Wheel"/><Group name="Wheel"/></Group>"#);
    let up = |part: u8, metres: f32| packet!(6, 1u16, part, 0b1001u8, 0u16).singles([0.0, 0.0, -metres, 0.0, 0.0, 0.0]);
    host.send(&[entity([1, 1, 0], [ACTIVE, 0], [0.0; 3], [0.0; 3]), up(1, 1.0), up(2, 2.0)]);
    host.wait_until_shown("entity:1/model");
    host.assert_pose("model/Wheel#0", [0.0, 1.0, 0.0], NORTH);
    host.assert_pose("model/Wheel#1", [0.0, 2.0, 0.0], NORTH);
}

#[test]
fn an_instructors_reset_leaves_the_entities_as_the_host_has_them() {
    let mut host = Host::new("", false, [0.0; 3]);
    host.send(&[entity([3, 0, 0], [ACTIVE, 0], [0.0; 3], [0.0; 3])]);
    host.client.ok(json!({"cmd": "mark", "name": "early"}));
    let pitch = packet!(6, 2u16, 1u8, 0b10_0001u8, 0u16).singles([0.0, 0.0, 0.0, 0.0, 30.0, 0.0]);
    let crane = entity([2, 100, 3], [ACTIVE | ATTACHED, 0], [0.0; 3], [0.0; 3]);
    host.send(&[entity([3, 0, 0], [ACTIVE, 0], [0.0; 3], point(0.0, 4.0, 0.0)), crane, pitch]);
    host.wait_until_shown("entity:2/model");
    let before = host.client.ok(json!({"cmd": "get", "node": "Boom"}));
    for to in [json!(null), json!("early")] {
        host.client.ok(json!({"cmd": "reset", "to": to}));
        host.wait_until_shown("entity:2/model");
        host.assert_pose("Boom", [4.0, 2.0, 0.0], vector(&before["forward"]));
    }
    assert_eq!(host.client.stats()["cigi"]["faults"], 0);
}
