//! Several screens, displays that follow one another, and shards of a film.

use crate::{support::*, wire::*};
use image::{RgbImage, imageops};
use serde_json::json;
use vizir::Screen;

/// Three screens side by side, which together see what the camera does at 192 by 64.
fn wall_of_three(set: &Set) {
    let screen = |(name, x): (&str, i32)| {
        format!(
            r#"<Screen name="{name}" lowerLeft="{x} -1 -1" lowerRight="{} -1 -1" upperLeft="{x} 1 -1" width="64" height="64"/>"#,
            x + 2
        )
    };
    set.write(
        "wall.screens.xml",
        format!("<Screens>{}</Screens>", [("a", -3), ("b", -1), ("c", 1)].map(screen).concat()),
    );
}

fn open(set: &Set, name: &str) -> RgbImage {
    image::open(set.path(name)).unwrap().to_rgb8()
}

#[test]
fn the_pictures_of_three_processes_join_into_the_wide_one() {
    let set = Set::new();
    wall_of_three(&set);
    set.png("stripes.png", [8, 1], |x, _| [30 * x as u8, 200, 255 - 30 * x as u8, 255]);
    set.paint("stripes", "", (WHITE, 1.0), &format!(r#"{UNLIT}<Sampler name="albedoMap" map="stripes.png"/>"#));
    set.glass("glass", RED, 0.5);
    set.write("pane.scene.xml", square("glass", r#"sx="7" rz="10""#));
    let nodes = square("stripes", r#"name="Banner" tz="-5" sx="13" sy="3""#);
    set.scene_file(&nodes);
    let start = |name: &str, role: &str| {
        process(
            &set,
            &format!("set.scene.xml --screens wall.screens.xml --screen {name} {role}"),
            &format!("log/{name}"),
        )
    };
    let (_leader, address) = start("b", "--lead --lockstep");
    let (mut lead, follow) = (Wire::to(address), format!("--follow {address}"));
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
    commands[..5].iter().for_each(|command| _ = lead.ok(command.clone()));
    let late = start("c", &follow);
    eventually(|| lead.stats(), |stats| stats["lead"]["followers"] == 2);
    commands[5..].iter().for_each(|command| _ = lead.ok(command.clone()));

    let (mut joined, frame) = (RgbImage::new(192, 64), lead.stats()["lead"]["frame"].clone());
    for (index, address) in (0..).zip([early.1, address, late.1]) {
        let mut wire = Wire::to(address);
        wire.ok(json!({"cmd": "snapshot", "path": "part.png"}));
        imageops::replace(&mut joined, &open(&set, "part.png"), 64 * index, 0);
        if index != 1 {
            assert_eq!(wire.stats()["follow"]["frame"], frame);
            wire.refused(json!({"cmd": "pause"}), &["follows another"]);
        }
    }
    let mut engine = set.engine(&nodes);
    commands.iter().for_each(|command| _ = run(&mut engine, &command.to_string()));
    let wide = engine.picture_of(&engine.view(), [192, 64]).unwrap();
    let differing = joined.iter().zip(wide.rgb()).filter(|(a, b)| a.abs_diff(**b) > 2).count();
    assert!(differing <= 6, "{differing} values differ");
    assert!([10, 96, 180].map(|x| pixel(&wide, [x, 32])).is_sorted_by(|a, b| a != b));
}

#[test]
fn a_follower_keeps_up_in_real_time_and_joins_a_leader_that_comes_back() {
    let (set, nodes) = (Set::new(), r#"<Group name="Crane"/>"#);
    let (mut leads, mut follows) = (links(&set), links(&set));
    (leads.lead, leads.lockstep) = (true, false);
    let leader = Served::new(blind(&set, nodes), &leads);
    (follows.follow, leads.listen) = (Some(leader.address), Some(leader.address));
    let mut lead = leader.client();
    // What has been unloaded is in no snapshot, so a follower needs none of its files.
    set.write("gone.scene.xml", "<Group/>");
    lead.ok(json!({"cmd": "load", "scene": "gone.scene.xml"}));
    lead.ok(json!({"cmd": "unload", "node": "gone"}));
    std::fs::remove_file(set.path("gone.scene.xml")).unwrap();
    (1..=50).for_each(|x| _ = lead.ok(json!({"cmd": "set", "nodes": [{"node": "Crane", "position": [x, 0, 0]}]})));

    let follower = Served::new(blind(&set, nodes), &follows);
    let mut wire = follower.client();
    eventually(|| wire.position("Crane"), |position| position[0] == 50.0);
    eventually(|| lead.stats(), |stats| stats["lead"]["followers"] == 1 && stats["lead"]["late"] == 0);
    assert_eq!(wire.events, Vec::<serde_json::Value>::new());
    drop((lead, leader));
    mentions(wire.event("problem")["error"].as_str().unwrap(), &["cannot follow"]);
    let _leader = Served::new(blind(&set, nodes), &leads);
    eventually(|| wire.position("Crane"), |position| position[0] == 0.0);

    let stranger = Served::new(blind(&set, ""), &follows);
    let mut wire = stranger.client();
    assert_eq!(wire.stats()["follow"], json!({"frame": 0, "joined": false}));
}

#[test]
fn a_side_screen_looks_sideways_from_the_eye() {
    let set = Set::new();
    let file = r#"<Screens eye="0 1 0"><Screen name="right" lowerLeft="1 0 -2" lowerRight="1 0 0" upperLeft="1 2 -2"/></Screens>"#;
    let (screens, _) = Screen::read_all(set.write("a.screens.xml", file)).unwrap();
    // From the eye, this lies behind the screen's middle.
    let mut engine = set.engine(&square("green", r#"tx="4" ty="1" tz="-4" ry="-90" sx="0.5" sy="0.5""#));
    let picture = engine.picture_of(&screens[0].view(&engine.view()), [SIDE; 2]).unwrap();
    shows(&picture, MIDDLE, GREEN);
    [[27, 32], [37, 32], [32, 27], [32, 37]].into_iter().for_each(|at| shows(&picture, at, BACKGROUND));

    let faults = [
        ("lowerRight=\"1 0 0\"", "lowerRight=\"1 1 0\"", "rectangle"),
        ("eye=\"0", "eye=\"2", "in front"),
        ("name", "nom", "name"),
    ];
    for (old, new, words) in faults {
        let error = Screen::read_all(set.write("a.screens.xml", file.replace(old, new))).unwrap_err();
        mentions(&error.to_string(), &["a.screens.xml:1", words]);
    }
}

#[test]
fn shards_together_equal_the_whole_film() {
    let set = Set::new();
    max_export(&set);
    wall_of_three(&set);
    let render = |more: &str| {
        set.vizir(&format!("render plant.dae --rate 4 --msaa 1 --screens wall.screens.xml --screen b {more}"))
    };
    render("-o whole");
    let counts = ["1/3", "2/3", "0/3"].map(|shard| render(&format!("-o parts --shard {shard}"))[0].clone());
    assert_eq!(counts.concat(), "parts: 1 picture\nparts: 2 pictures\nparts: 2 pictures\n");
    let [whole, parts] =
        ["whole", "parts"].map(|folder| [0, 1, 2, 3, 4].map(|at| open(&set, &format!("{folder}/frame_0000{at}.png"))));
    assert!(whole == parts && whole[0] != whole[4] && whole[0].dimensions() == (64, 64));
    mentions(&ended(&mut set.command("render plant.dae -o parts --shard 4/3"), 2)[1], &["I/N"]);
}
