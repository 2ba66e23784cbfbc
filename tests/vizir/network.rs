//! JSON lines over TCP.

use crate::{serving::*, support::*};
use serde_json::json;
use std::{io::Write, time::Duration};
use vizir::Server;

const CRANE: &str = r#"<Group name="Crane"/>"#;

#[test]
fn clients_share_the_scene_and_its_events_and_each_gets_its_own_replies_in_order() {
    let fixture = Fixture::new();
    max_export(&fixture);
    let served = TestServer::new(engine_without_gpu(&fixture, CRANE), &server_config(&fixture));
    let [mut model, mut instructor] = [served.client(), served.client()];
    instructor.ok(json!({"cmd": "hello"}));
    // The commands after a load wait for it.
    model.send(json!({"cmd": "load", "scene": "plant.dae", "id": 1}));
    model.send(r#"{"cmd": "play", "camera": "Camera01", "id": 2}"#);
    model.send("\r\n{oops");
    model.send(json!({"cmd": "step", "seconds": 2, "id": [4]}));
    let replies = [(); 4].map(|()| model.reply()).map(|reply| json!([reply["ok"], reply["id"]]));
    assert_eq!(json!(replies), json!([[true, 1], [true, 2], [false, null], [true, [4]]]));
    assert_eq!(
        [model.event("finished"), instructor.event("finished")],
        [json!({"event": "finished"}), json!({"event": "finished"})]
    );
    model.ok(json!({"cmd": "set", "node": "Crane", "position": [1, 2, 3]}));
    assert_eq!(instructor.position("Crane"), [1.0, 2.0, 3.0]);

    // A client that has shut down its sending side still gets its replies.
    model.send(json!({"cmd": "stats"}));
    model.socket.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!((model.reply()["clients"].clone(), model.line()), (json!(2), None));
}

#[test]
fn a_token_is_needed_beyond_loopback_and_must_then_come_first() {
    let fixture = Fixture::new();
    let mut config = server_config(&fixture);
    config.listen = "0.0.0.0:0".parse().ok();
    assert_mentions(
        &Server::new(engine_without_gpu(&fixture, ""), &config).unwrap_err().to_string(),
        &["needs a token"],
    );
    let [_, error] =
        expect_exit(fixture.command("serve set.scene.xml --headless --listen 0.0.0.0:0").env_remove("VIZIR_TOKEN"), 1);
    assert_mentions(&error, &["VIZIR_TOKEN"]);

    config.listen = "127.0.0.1:0".parse().ok();
    config.token = Some("пароль".into());
    let served = TestServer::new(engine_without_gpu(&fixture, CRANE), &config);
    let remove = json!({"cmd": "remove", "node": "Crane"});
    for (first, words) in [(remove.clone(), "first line"), (json!({"cmd": "hello", "token": "паром"}), "wrong")] {
        let mut stranger = served.client();
        stranger.refused(format!("{first}\n{remove}"), &[words]);
        assert_eq!(stranger.line(), None);
    }
    let mut known = served.client();
    known.ok(json!({"cmd": "hello", "token": "пароль"}));
    known.ok(remove);
}

#[test]
fn a_web_page_cannot_send_commands() {
    let fixture = Fixture::new();
    let served = TestServer::new(engine_without_gpu(&fixture, CRANE), &server_config(&fixture));
    let mut browser = served.client();
    browser.refused("POST / HTTP/1.1\r\nHost: localhost\r\n\r\n{\"cmd\": \"remove\", \"node\": \"Crane\"}", &["HTTP"]);
    assert_eq!((browser.line(), served.client().position("Crane")), (None, [0.0; 3]));
}

#[test]
fn a_network_clients_paths_stay_in_the_content_and_output_folders() {
    let fixture = Fixture::new();
    let outside = Fixture::new();
    let secret = outside.write("secret.scene.xml", "<Group/>");
    let mut config = server_config(&fixture);
    let up = format!("../{}/secret.scene.xml", outside.path("").file_name().unwrap().display());
    config.output = fixture.write("out/keep", "").parent().unwrap().into();
    let served = TestServer::new(fixture.engine(CRANE), &config);
    let mut client = served.client();
    let mut scenes = vec![];
    let mut snapshots = vec![];
    scenes.extend([secret.display().to_string(), up.replace('/', "\\"), format!("builtin:{up}"), up.clone()]);
    snapshots.extend([outside.path("a.png"), "../a.png".into(), "new/../../a.png".into(), "keep".into()]);
    #[cfg(unix)]
    for link in ["link", "out/link"] {
        std::os::unix::fs::symlink(outside.path(""), fixture.path(link)).unwrap();
        scenes.push(format!("{link}/secret.scene.xml"));
        snapshots.push("link/a.png".into());
    }
    for name in scenes {
        let nested = format!(r#"<Group name="A"><Group><Reference sceneGraph="{name}"/></Group></Group>"#);
        let commands = [
            json!({"cmd": "load", "scene": name}),
            json!({"cmd": "add", "xml": nested}),
            json!({"cmd": "add", "xml": format!(r#"<Group name="A"><Clip name="Open" animation="{name}"/></Group>"#)}),
            json!({"cmd": "animate", "node": "Crane", "clip": name}),
            json!({"cmd": "material", "material": name, "uniform": "a", "value": 1}),
        ];
        commands.iter().for_each(|command| client.refused(command, &["inside the content folders"]));
    }
    client.refused(json!({"cmd": "add", "xml": r#"<Blocks name="B" store="new"/>"#}), &["cannot choose a store"]);
    snapshots.iter().for_each(|path| client.refused(json!({"cmd": "snapshot", "path": path}), &["output folder"]));
    for path in ["a.png".into(), fixture.path("out/b.png")] {
        client.ok(json!({"cmd": "snapshot", "path": path}));
    }
    assert_eq!(
        [fixture.path("out/a.png"), fixture.path("out/b.png"), outside.path("a.png")].map(|it| it.exists()),
        [true, true, false]
    );
}

#[test]
fn a_network_client_cannot_capture_a_huge_picture() {
    let fixture = Fixture::new();
    let served = TestServer::new(engine_without_gpu(&fixture, CRANE), &server_config(&fixture));
    let capture = |size: [u32; 2]| json!({"cmd": "capture", "rgb": false, "depth": true, "size": size});
    let mut client = served.client();
    client.refused(capture([8192, 4096]), &["8192 by 4096", "limit"]);
    client.ok(capture([8, 4]));
}

#[test]
fn a_client_that_floods_and_never_reads_holds_up_nobody() {
    let fixture = Fixture::new();
    let served = TestServer::new(engine_without_gpu(&fixture, CRANE), &server_config(&fixture));
    let [mut deaf, mut other] = [served.client(), served.client()];
    let line = format!("{}\n", json!({"cmd": "stats", "id": "x".repeat(100_000)}));
    deaf.socket.get_ref().set_write_timeout(Some(Duration::from_millis(300))).unwrap();
    // The server stops reading long before it has taken this much.
    assert!((0..2000).any(|_| deaf.socket.get_mut().write_all(line.as_bytes()).is_err()));
    let stats = other.stats();
    assert!(stats["queued"].as_u64() <= Some(43), "{stats}");
    eventually(|| other.stats(), |now| now["frames"].as_u64() > stats["frames"].as_u64().map(|frames| frames + 5));
    drop(deaf);
    eventually(|| other.stats(), |now| now["clients"] == 1);
}

#[test]
fn the_client_past_the_limit_is_told_so() {
    let fixture = Fixture::new();
    let served = TestServer::new(engine_without_gpu(&fixture, ""), &server_config(&fixture));
    let mut all: Vec<_> = (0..64).map(|_| served.client()).collect();
    assert_mentions(served.client().reply()["error"].as_str().unwrap(), &["64 clients"]);
    all.pop();
    eventually(|| all[0].stats(), |stats| stats["clients"] == 63);
    assert_eq!(served.client().stats()["clients"], 64);
}

#[test]
fn a_follower_whose_application_is_slow_between_frames_still_gets_the_leaders_state() {
    let fixture = Fixture::new();
    let mut leading = server_config(&fixture);
    leading.lead = true;
    let leader = TestServer::new(engine_without_gpu(&fixture, CRANE), &leading);
    leader.client().ok(json!({"cmd": "set", "node": "Crane", "position": [7, 0, 0]}));
    let mut following = server_config(&fixture);
    following.follow = Some(leader.address);
    let mut follower = Server::new(engine_without_gpu(&fixture, CRANE), &following).unwrap();
    let slow_frame = || {
        // Longer than the time after which an idle follower redraws, so that each frame is overdue.
        std::thread::sleep(Duration::from_millis(150));
        follower.serve();
        follower.frame_offscreen();
        vector(&json!(run(follower.engine(), r#"{"cmd": "get", "node": "Crane"}"#))["position"])
    };
    eventually(slow_frame, |position| *position == [7.0, 0.0, 0.0]);
}

#[test]
fn clients_are_accepted_and_answered_while_the_server_waits_for_something_else() {
    let fixture = Fixture::new();
    let mut server = Server::new(engine_without_gpu(&fixture, CRANE), &server_config(&fixture)).unwrap();
    let address = server.address().unwrap();
    let position = server.serve_during(|| {
        let mut client = JsonClient::to(address);
        client.ok(json!({"cmd": "set", "node": "Crane", "position": [7, 0, 0]}));
        client.position("Crane")
    });
    assert_eq!(position, [7.0, 0.0, 0.0]);
}
