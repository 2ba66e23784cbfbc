//! Several screens, displays that follow one another, and shards of a film.

use crate::{serving::*, support::*};
use image::{RgbImage, imageops};
use serde_json::json;
use vizir::Screen;

/// Three screens side by side, which together see what the camera does at 192 by 64.
fn wall_of_three(fixture: &Fixture) {
    let screen = |(name, x): (&str, i32)| {
        format!(
            r#"<Screen name="{name}" lowerLeft="{x} -1 -1" lowerRight="{} -1 -1" upperLeft="{x} 1 -1" width="64" height="64"/>"#,
            x + 2
        )
    };
    fixture.write(
        "wall.screens.xml",
        format!("<Screens>{}</Screens>", [("a", -3), ("b", -1), ("c", 1)].map(screen).concat()),
    );
}

fn open(fixture: &Fixture, name: &str) -> RgbImage {
    image::open(fixture.path(name)).unwrap().to_rgb8()
}

#[test]
fn the_pictures_of_three_processes_join_into_the_wide_one() {
    let fixture = Fixture::new();
    wall_of_three(&fixture);
    fixture.png("stripes.png", [8, 1], |x, _| [30 * x as u8, 200, 255 - 30 * x as u8, 255]);
    fixture.model_material(
        "stripes",
        "",
        WHITE,
        1.0,
        &format!(r#"{UNLIT}<Sampler name="albedoMap" map="stripes.png"/>"#),
    );
    fixture.glass("glass", RED, 0.5);
    fixture.write("pane.scene.xml", square("glass", r#"sx="7" rz="10""#));
    let nodes = square("stripes", r#"name="Banner" tz="-5" sx="13" sy="3""#);
    fixture.scene_file(&nodes);
    let start = |name: &str, role: &str| {
        process(
            &fixture,
            &format!("set.scene.xml --screens wall.screens.xml --screen {name} {role}"),
            &format!("log/{name}"),
        )
    };
    let (_leader, address) = start("b", "--lead --lockstep");
    let mut lead = JsonClient::to(address);
    let follow = format!("--follow {address}");
    let early = start("a", &follow);
    let commands = [
        json!({"cmd": "load", "scene": "pane.scene.xml", "position": [0, 0, -3]}),
        json!({"cmd": "set", "node": "Banner", "rotation": [0, 0, -0.05, 1]}),
        json!({"cmd": "add", "name": "Seat", "position": [0.3, 0, 0]}),
        json!({"cmd": "camera", "node": "Seat", "yfov": 90}),
        json!({"cmd": "remove", "node": "Seat"}),
        json!({"cmd": "set", "node": "pane", "position": [1, 0.5, -3]}),
        json!({"cmd": "step", "seconds": 0.1}),
    ];
    eventually(|| lead.stats(), |stats| stats["lead"]["followers"] == 1);
    for command in commands[..5].iter() {
        lead.ok(command.clone());
    }
    let late = start("c", &follow);
    eventually(|| lead.stats(), |stats| stats["lead"]["followers"] == 2);
    for command in commands[5..].iter() {
        lead.ok(command.clone());
    }

    let mut joined = RgbImage::new(192, 64);
    let frame = lead.stats()["lead"]["frame"].clone();
    for (index, address) in (0..).zip([early.1, address, late.1]) {
        let mut client = JsonClient::to(address);
        client.ok(json!({"cmd": "snapshot", "path": "part.png"}));
        imageops::replace(&mut joined, &open(&fixture, "part.png"), 64 * index, 0);
        if index != 1 {
            assert_eq!(client.stats()["follow"]["frame"], frame);
            client.refused(json!({"cmd": "pause"}), &["follows another"]);
        }
    }
    let mut engine = fixture.engine(&nodes);
    for command in commands.iter() {
        run(&mut engine, &command.to_string());
    }
    let wide = engine.picture_of(&engine.view(), [192, 64]).unwrap();
    let differing = joined.iter().zip(wide.rgb()).filter(|(a, b)| a.abs_diff(**b) > 2).count();
    assert!(differing <= 6, "{differing} values differ");
    assert!([10, 96, 180].map(|x| pixel(&wide, [x, 32])).is_sorted_by(|a, b| a != b));
}

#[test]
fn a_follower_keeps_up_in_real_time_and_joins_a_leader_that_comes_back() {
    let fixture = Fixture::new();
    let nodes = r#"<Group name="Crane"/>"#;
    let mut leads = server_config(&fixture);
    let mut follows = server_config(&fixture);
    leads.lead = true;
    leads.lockstep = false;
    let leader = TestServer::new(engine_without_gpu(&fixture, nodes), &leads);
    follows.follow = Some(leader.address);
    leads.listen = Some(leader.address);
    let mut lead = leader.client();
    // What has been unloaded is in no snapshot, so a follower needs none of its files.
    fixture.write("gone.scene.xml", "<Group/>");
    lead.ok(json!({"cmd": "load", "scene": "gone.scene.xml"}));
    lead.ok(json!({"cmd": "unload", "node": "gone"}));
    std::fs::remove_file(fixture.path("gone.scene.xml")).unwrap();
    for x in 1..=50 {
        lead.ok(json!({"cmd": "set", "nodes": [{"node": "Crane", "position": [x, 0, 0]}]}));
    }

    let follower = TestServer::new(engine_without_gpu(&fixture, nodes), &follows);
    let mut client = follower.client();
    eventually(|| client.position("Crane"), |position| position[0] == 50.0);
    eventually(|| lead.stats(), |stats| stats["lead"]["followers"] == 1 && stats["lead"]["late"] == 0);
    assert_eq!(client.events, Vec::<serde_json::Value>::new());
    drop((lead, leader));
    assert_mentions(client.event("problem")["error"].as_str().unwrap(), &["cannot follow"]);
    let _leader = TestServer::new(engine_without_gpu(&fixture, nodes), &leads);
    eventually(|| client.position("Crane"), |position| position[0] == 0.0);

    let stranger = TestServer::new(engine_without_gpu(&fixture, ""), &follows);
    let mut client = stranger.client();
    assert_eq!(client.stats()["follow"], json!({"frame": 0, "joined": false}));
}

#[test]
fn a_side_screen_looks_sideways_from_the_eye() {
    let fixture = Fixture::new();
    let file = r#"<Screens eye="0 1 0"><Screen name="right" lowerLeft="1 0 -2" lowerRight="1 0 0" upperLeft="1 2 -2"/></Screens>"#;
    let (screens, _) = Screen::read_all(fixture.write("a.screens.xml", file)).unwrap();
    // From the eye, this lies behind the screen's middle.
    let mut engine = fixture.engine(&square("green", r#"tx="4" ty="1" tz="-4" ry="-90" sx="0.5" sy="0.5""#));
    let picture = engine.picture_of(&screens[0].view(&engine.view()), [SIDE; 2]).unwrap();
    assert_pixel(&picture, MIDDLE, GREEN);
    [[27, 32], [37, 32], [32, 27], [32, 37]].into_iter().for_each(|at| assert_pixel(&picture, at, BACKGROUND));

    let faults = [
        ("lowerRight=\"1 0 0\"", "lowerRight=\"1 1 0\"", "rectangle"),
        ("eye=\"0", "eye=\"2", "in front"),
        ("name", "nom", "name"),
    ];
    for (old, new, words) in faults {
        let error = Screen::read_all(fixture.write("a.screens.xml", file.replace(old, new))).unwrap_err();
        assert_mentions(&error.to_string(), &["a.screens.xml:1", words]);
    }
}

#[test]
fn shards_together_equal_the_whole_film() {
    let fixture = Fixture::new();
    max_export(&fixture);
    wall_of_three(&fixture);
    let render = |more: &str| {
        fixture.vizir(&format!("render plant.dae --rate 4 --msaa 1 --screens wall.screens.xml --screen b {more}"))
    };
    render("-o whole");
    let counts = ["1/3", "2/3", "0/3"].map(|shard| render(&format!("-o parts --shard {shard}"))[0].clone());
    assert_eq!(counts.concat(), "parts: 1 picture\nparts: 2 pictures\nparts: 2 pictures\n");
    let [whole, parts] = ["whole", "parts"]
        .map(|folder| [0, 1, 2, 3, 4].map(|at| open(&fixture, &format!("{folder}/frame_0000{at}.png"))));
    assert!(whole == parts && whole[0] != whole[4] && whole[0].dimensions() == (64, 64));
    assert_mentions(&expect_exit(&mut fixture.command("render plant.dae -o parts --shard 4/3"), 2)[1], &["I/N"]);
}
