//! The hour and the weather, set and asked for by a host.

use super::*;
use serde_json::Value;

const SKY: &str = r#"<Environment time="2026-06-21T12:00:00Z" latitude="50" longitude="0" clouds="0.2"/>"#;
const ORIGIN: [f64; 3] = [56.0, 37.0, 190.0];
const RUNS: u8 = 1;
const VALID: u8 = 16;

/// On 9 December 2026, whose digits are MMDDYYYY.
fn celestial(hour: u8, minute: u8, flags: u8) -> Packet {
    packet!(9, hour, minute, flags, 0u8, 0u16, 12_092_026_u32, 100f32)
}

/// A wind of 10 m/s from the east, and 1 m/s up.
fn atmosphere(visibility: f32) -> Packet {
    packet!(10, 0u8, 80u8).singles([-3.0, visibility, 10.0, 1.0, 90.0, 990.0])
}

/// It lies from 180 m to 220 m.
fn layer(id: u8, is_enabled: bool, severity: u8, visibility: f32, coverage: f32) -> Packet {
    let numbers = [0.0, visibility, 0.0, coverage, 180.0, 40.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    packet!(12, 0u16, id, 0u8, u8::from(is_enabled), severity << 2).singles(numbers)
}

fn surface(condition: u16, coverage: u8) -> Packet {
    packet!(15, 0u16, condition, 1u8, coverage)
}

/// For the weather and the ground, so many metres above the origin.
fn conditions(id: u8, height: f64) -> Packet {
    packet!(28, 6u8, id, 0u32).doubles([ORIGIN[0], ORIGIN[1], ORIGIN[2] + height])
}

fn winter_evening() -> [Packet; 7] {
    [
        celestial(17, 45, VALID | RUNS),
        atmosphere(5000.0),
        layer(0, true, 0, 150.0, 100.0),
        layer(1, true, 0, 30.0, 50.0),
        layer(2, true, 0, 30.0, 50.0),
        layer(4, true, 2, 2000.0, 100.0),
        surface(2, 40),
    ]
}

impl Host {
    fn sky(&mut self) -> Value {
        self.client.ok(json!({"cmd": "environment"}))
    }

    #[track_caller]
    fn assert_sky(&mut self, wanted: Value) {
        let sky = self.sky();
        for (key, value) in wanted.as_object().unwrap() {
            let is_near = value.as_f64().zip(sky[key].as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-3);
            assert!(is_near || sky[key] == *value, "{key} is not {value} in {sky}");
        }
    }
}

#[test]
fn the_packets_drive_the_sky_and_reset_restores_it() {
    let mut host = Host::new(SKY, false, ORIGIN);
    let own = host.sky();
    host.send(&winter_evening());
    host.assert_sky(json!({
        "time": "2026-12-09T17:45:00Z", "latitude": 56, "longitude": 37, "visibility": 2000, "clouds": 0.75, "rain": 0.5,
        "fog_top": 30, "fog_visibility": 150, "snow_cover": 0.4,
    }));
    assert_within_a_millimetre(vector(&host.sky()["wind"]), [-10.0, 1.0, 0.0]);
    host.client.refused(json!({"cmd": "get", "node": "vizir:fog"}), &[]);

    host.send(&[layer(0, false, 0, 150.0, 100.0), layer(4, false, 2, 2000.0, 100.0), atmosphere(0.0), surface(0, 0)]);
    host.assert_sky(json!({"visibility": own["visibility"], "rain": 0, "fog_top": 0, "clouds": 0.75, "snow_cover": 0}));

    host.mode = 0;
    host.send(&[]);
    let restored = host.sky();
    for key in ["time", "sun", "latitude", "visibility", "clouds", "wind", "fog_visibility"] {
        assert_eq!(restored[key], own[key], "{key}");
    }
}

#[test]
fn repeated_packets_let_the_time_run_and_leave_another_clients_settings() {
    let mut host = Host::new(SKY, true, [0.0; 3]);
    let packets = [celestial(17, 45, VALID | RUNS), atmosphere(5000.0)];
    host.send(&packets);
    host.client.ok(json!({"cmd": "environment", "visibility": 300}));
    host.step(30.0);
    host.send(&packets);
    host.assert_sky(json!({"time": "2026-12-09T17:45:30Z", "latitude": 50, "visibility": 300}));

    host.send(&[celestial(0, 0, 0)]);
    host.step(30.0);
    host.assert_sky(json!({"time": "2026-12-09T17:45:30Z", "time_rate": 0}));

    host.client.ok(json!({"cmd": "reset"}));
    host.send(&[]);
    host.assert_sky(json!({"time": "2026-12-09T17:45:00Z", "time_rate": 0, "visibility": 5000}));
}

#[test]
fn what_a_host_says_waits_for_a_sky_and_bad_packets_are_counted() {
    let mut host = Host::new("", false, ORIGIN);
    let regional = packet!(12, 0u16, 4u8, 0u8, 1u8, 1u8).singles([0.0; 12]);
    host.send(&[layer(5, true, 5, 0.0, 100.0), celestial(24, 0, VALID), layer(4, true, 0, 0.0, 101.0), regional]);
    let stats = &host.client.stats()["cigi"];
    assert_eq!([&stats["damaged"], &stats["unknown"], &stats["faults"]], [2, 1, 0]);
    host.client.ok(json!({"cmd": "add", "name": "Sky", "xml": SKY}));
    host.send(&[]);
    host.assert_sky(json!({"snow": 1, "rain": 0, "time": "2026-06-21T12:00:00Z"}));
}

#[test]
fn tshark_reads_the_environment_packets_as_they_are_meant() {
    for is_big_endian in [false, true] {
        let mut host = Host::new(SKY, is_big_endian, ORIGIN);
        let packets = [&winter_evening()[..], &[conditions(7, 100.0), conditions(8, 2.0)]].concat();
        let sent = host.message(&packets);
        host.send(&packets);
        let text = dissect(&[sent, host.datagrams.pop().unwrap()]);
        for line in [
            "Hour (h): 17",
            "Minute (min): 45",
            "Date (MMDDYYYY): 12092026",
            "Date/Time Valid: Enabled",
            "Ephemeris Model Enable: Enabled",
            "Global Visibility Range (m): 5000",
            "Global Wind Direction (degrees): 90",
            "Layer ID: Rain",
            "Severity: 2",
            "Coverage (%): 50",
            "Base Elevation (m): 180",
            "Thickness (m): 40",
            "Surface Condition Enable: Enabled",
            "Coverage (%): 40",
            "Request Type: Terrestrial+Weather",
        ] {
            assert!(text.contains(line), "{line:?} is not in {text}");
        }
        let (_, answers) = text.split_once("Start of Frame").unwrap();
        for line in [
            "Request ID: 7",
            "Humidity (%): 80",
            "Air Temperature (degrees C): -3",
            "Visibility Range (m): 2000",
            // The ground fog's extinction adds to that of the rain.
            "Visibility Range (m): 139.5",
            "Horizontal Wind Speed (m/s): 10",
            "Vertical Wind Speed (m/s): 1",
            "Wind Direction (degrees): 90",
            "Barometric Pressure (mb or hPa): 990",
            "Surface Condition ID: 1",
            "Surface Condition ID: 2",
        ] {
            assert!(answers.contains(line), "{line:?} is not in {answers}");
        }
        assert!(!text.contains("Malformed") && !text.contains("Unknown"), "{text}");
    }
}
