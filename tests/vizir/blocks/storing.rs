use super::*;
use std::{io::Write, process::Stdio, time::Duration};
use vizir::{Event, Replay, View};

#[test]
fn all_is_there_after_a_clean_exit_and_a_fall_goes_on() {
    let fixture = Fixture::new();
    let low = [-1, -1, 0];
    let high = [0, 0, 0];
    let all = |site: &mut Site| cells(low, high).map(|cell| site.get(cell.numbers())).collect::<Vec<_>>();
    let mut site = Site::open(&fixture);
    site.scatter(2, [low, high], &["stone", "clay", "glass"]);
    site.run("glue", json!({"at": low, "to": high, "grade": 2}));
    site.run("coat", json!({"at": low, "to": high, "coating": "dust"}));
    site.put([500, 0, 9, 0], "sand");
    site.step(0.35);
    let before = all(&mut site);
    drop(site);

    let mut site = Site::open(&fixture);
    assert_eq!(all(&mut site), before);
    site.step(1.0);
    assert_eq!(site.down(500.3, 0.3)["block"], json!([500, 0, 0, 0]));
    site.run("remove", json!({"at": [500, 0, 0]}));
    site.step(1.0);
    site.0.close().unwrap();
    assert!(fixture.path("site/0_0.region").exists() && !fixture.path("site/15_0.region").exists());
}

#[test]
fn a_store_lies_beside_the_file_that_names_it() {
    let fixture = Fixture::new();
    fixture.write("pit/pit.scene.xml", SITE);
    let scene = Scene::open(fixture.scene_file(r#"<Reference sceneGraph="pit/pit.scene.xml"/>"#)).unwrap();
    let mut engine = Engine::new(scene, None);
    run(&mut engine, r#"{"cmd": "add", "xml": "<Blocks name='Heap' store='heaps/1'/>"}"#);
    assert!(fixture.path("pit/site").is_dir() && fixture.path("heaps/1").is_dir() && !fixture.path("site").exists());
}

#[test]
fn a_killed_process_has_saved_by_itself_and_only_one_writes_at_a_time() {
    let fixture = Fixture::new();
    let mut second = Site::open(&fixture);
    assert!(second.down(0.3, 0.3).is_null());
    let mut command = fixture.command("serve set.scene.xml --stdio --headless --lockstep --size 16x16");
    let mut first = ChildGuard(command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap());
    let line = json!({"cmd": "block_set", "node": "Site", "at": [0, 0, 0, 0], "material": "clay"});
    writeln!(first.0.stdin.as_ref().unwrap(), "{line}").unwrap();
    eventually(|| fixture.path("site/0_0.region").exists(), |&is_saved| is_saved);
    assert_mentions(&second.attempt("remove", json!({"at": [0, 0, 0]})).unwrap_err(), &["site", "another process"]);
    first.0.kill().and_then(|()| first.0.wait()).unwrap();
    second.put([1, 0, 0, 0], "sand");
    drop(second);
    assert_eq!([0.3, 1.3].map(|a| Site::open(&fixture).down(a, 0.3)["material"].take()), ["clay", "sand"]);
}

#[test]
fn a_damaged_file_is_named_and_left_alone_and_the_rest_works() {
    let fixture = Fixture::new();
    Site::open(&fixture).fill([30, 1, 0], [33, 2, 2], "stone");
    let mut bytes = std::fs::read(fixture.path("site/1_0.region")).unwrap();
    bytes.truncate(bytes.len() - 9);
    fixture.write("site/1_0.region", &bytes);

    let mut site = Site(fixture.engine(SITE));
    assert_mentions(&site.0.scene().warnings()[0].to_string(), &["1_0.region", "damaged"]);
    site.0.picture().unwrap();
    assert!(matches!(&site.0.events()[..], [Event::Problem { error, .. }] if error.contains("1_0.region")));
    let across = json!({"at": [30, 1, 0], "to": [33, 2, 2]});
    assert_mentions(&site.attempt("remove", across).unwrap_err(), &["1_0.region", "left as it is"]);
    assert_eq!(site.down(30.5, 1.4)["block"], json!([30, 1, 2, 4]), "a part of the failed edit was done");
    let ray = r#"{"cmd": "ray", "origin": [40, 9, -5], "direction": [0, -1, 0]}"#.parse().unwrap();
    assert_mentions(&site.0.run(&ray).unwrap_err().to_string(), &["1_0.region"]);
    site.put([31, 9, 7, 0], "sand");
    site.step(2.0);
    assert!(!site.get([31, 9, 0, 0]).is_null());
    site.0.close().unwrap();
    assert_eq!(std::fs::read(fixture.path("site/1_0.region")).unwrap(), bytes);
}

#[test]
fn a_failed_write_is_told_and_tried_again() {
    let fixture = Fixture::new();
    let mut site = Site::open(&fixture);
    site.put([99, 0, 0, 0], "clay");
    std::fs::create_dir(fixture.path("site/0_0.region")).unwrap();
    site.put([0, 0, 0, 0], "clay");
    let events = eventually(|| site.0.events(), |events| !events.is_empty());
    assert_mentions(&json!(events).to_string(), &["0_0.region", "cannot write"]);
    assert!(site.0.close().is_err());
    std::fs::remove_dir(fixture.path("site/0_0.region")).unwrap();
    site.0.close().unwrap();
    assert_eq!(Site::open(&fixture).down(0.3, 0.3)["material"], "clay");
}

#[test]
fn memory_follows_the_camera_and_what_was_unloaded_comes_back() {
    let fixture = Fixture::new();
    let mut site = Site(fixture.engine(SITE));
    // A row of 300 regions.
    (0..300).for_each(|region| site.put([32 * region, 0, 0, 0], "clay"));
    let loaded = |site: &mut Site| site.run("stats", json!({}))["loaded"].as_u64().unwrap();
    assert!(loaded(&mut site) <= 257);
    assert!((0..300).all(|region| site.down(32.0 * f64::from(region) + 0.3, 0.3)["material"] == "clay"));
    assert!(loaded(&mut site) <= 257);
    for x in [3200.0, 64.0, 6400.0] {
        let picture = site.0.picture_of(&View::look_at([x + 0.5, 0.3, 2.0], [x + 0.5, 0.3, 0.0]), [SIDE; 2]).unwrap();
        let [red, _, blue] = pixel(&picture, MIDDLE);
        assert!(red > blue + 20 && (1..=8).contains(&loaded(&mut site)));
    }
}

#[test]
fn a_replay_starts_from_the_store_as_it_was_and_leaves_it_alone() {
    let fixture = Fixture::new();
    let view = View::look_at([0.5, 4.0, 9.0], [0.5, 2.0, 0.0]);
    Site::open(&fixture).fill([-1, -1, 0], [1, 1, 3], "clay");
    let mut site = Site(fixture.engine(SITE));
    site.0.record(fixture.path("dig.jsonl")).unwrap();
    let mut pictures = Vec::new();
    for stage in 0..4 {
        site.run("remove", json!({"at": [-2, -2, 0], "to": [2, 2, 0]}));
        site.put([stage - 2, 0, 8, 0], "sand");
        site.step(0.13);
        pictures.push(site.0.picture_of(&view, [SIDE; 2]).unwrap());
        site.step(0.87);
    }
    drop(site);
    let stored = std::fs::read(fixture.path("site/0_0.region")).unwrap();
    let mut replay = Replay::open(fixture.engine(SITE), fixture.path("dig.jsonl")).unwrap();
    for stage in [3, 0, 2, 1] {
        replay.seek(Duration::from_millis(1000 * stage as u64 + 130)).unwrap();
        assert_similar(&replay.engine().picture_of(&view, [SIDE; 2]).unwrap(), &pictures[stage], 0, 0);
    }
    drop(replay);
    assert!(count_differing(&pictures[0], &pictures[1], 8) > 50);
    assert_eq!(std::fs::read(fixture.path("site/0_0.region")).unwrap(), stored);
}

#[test]
fn a_file_that_is_damaged_or_replaced_while_in_use_is_kept_and_so_are_the_edits() {
    let other = Fixture::new();
    Site::open(&other).put([9, 9, 0, 0], "sand");
    let replacement = std::fs::read(other.path("site/0_0.region")).unwrap();
    for is_locked in [false, true] {
        let fixture = Fixture::new();
        Site::open(&fixture).put([0, 0, 0, 0], "clay");
        let path = fixture.path("site/0_0.region");
        let mut site = Site::open(&fixture);
        assert_eq!(site.down(0.3, 0.3)["material"], "clay");
        if is_locked {
            site.put([1, 0, 0, 0], "clay");
            site.step(1.0);
            site.0.close().unwrap();
        }
        // Damage on the disk changes neither the size nor the time.
        let mut damaged = std::fs::read(&path).unwrap();
        let time = path.metadata().unwrap().modified().unwrap();
        damaged[30] ^= 1;
        std::fs::write(&path, &damaged).unwrap();
        std::fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
        site.put([2, 0, 0, 0], "stone");
        site.0.close().unwrap();
        assert_mentions(&json!(site.0.events()).to_string(), &["damaged or replaced", "0_0.region.1.bak"]);
        assert_eq!(std::fs::read(fixture.path("site/0_0.region.1.bak")).unwrap(), damaged);

        std::fs::write(&path, &replacement).unwrap();
        site.put([3, 0, 0, 0], "stone");
        site.0.close().unwrap();
        assert_eq!(std::fs::read(fixture.path("site/0_0.region.2.bak")).unwrap(), replacement);

        std::fs::remove_file(&path).unwrap();
        site.put([4, 0, 0, 0], "stone");
        drop(site);
        assert!(!fixture.path("site/0_0.region.3.bak").exists());
        let mut site = Site::open(&fixture);
        assert_eq!(
            [0.3, 2.3, 3.3, 4.3].map(|a| site.down(a, 0.3)["material"].take()),
            ["clay", "stone", "stone", "stone"]
        );
    }
}

#[test]
fn a_file_that_is_removed_before_it_is_loaded_is_not_taken_for_empty_ground() {
    let fixture = Fixture::new();
    Site::open(&fixture).put([0, 0, 0, 0], "clay");
    let mut site = Site::open(&fixture);
    site.put([200, 0, 0, 0], "clay");
    std::fs::remove_file(fixture.path("site/0_0.region")).unwrap();
    let edit = json!({"at": [5, 5, 0, 0], "material": "sand"});
    assert_mentions(&site.attempt("set", edit).unwrap_err(), &["0_0.region", "removed"]);
    site.0.close().unwrap();
    assert!(!fixture.path("site/0_0.region").exists());
}

#[test]
fn a_replay_keeps_its_edits_when_the_node_is_unloaded_and_loaded_again() {
    let fixture = Fixture::new();
    fixture.write("pit.scene.xml", SITE);
    let engine = || Engine::new(Scene::open(fixture.scene_file("")).unwrap(), None);
    let mut site = Site(engine());
    site.0.record(fixture.path("dig.jsonl")).unwrap();
    for (a, material) in [(0, "clay"), (1, "sand")] {
        run(&mut site.0, r#"{"cmd": "load", "scene": "pit.scene.xml", "name": "Site"}"#);
        site.step(1.0);
        site.put([a, 0, 0, 0], material);
        site.step(1.0);
        run(&mut site.0, r#"{"cmd": "unload", "node": "Site"}"#);
    }
    drop(site);
    let mut replay = Replay::open(engine(), fixture.path("dig.jsonl")).unwrap();
    for (millis, wanted) in [(3500, json!(["clay", "sand"])), (500, json!([null, null])), (2500, json!(["clay", null]))]
    {
        replay.seek(Duration::from_millis(millis)).unwrap();
        let found = [0.3, 1.3].map(|a| {
            let ray = json!({"cmd": "ray", "origin": point(a, 0.3, 9.0).to_array(), "direction": [0, -1, 0]});
            json!(run(replay.engine(), &ray.to_string()))["hit"]["material"].take()
        });
        assert_eq!(json!(found), wanted, "at {millis} ms");
    }
}

#[test]
fn a_recording_of_version_1_starts_from_its_copy_of_the_store() {
    let fixture = Fixture::new();
    Site::open(&fixture).put([0, 0, 0, 0], "clay");
    std::fs::create_dir_all(fixture.path("dig.jsonl.files/0")).unwrap();
    std::fs::copy(fixture.path("site/0_0.region"), fixture.path("dig.jsonl.files/0/0_0.region")).unwrap();
    Site::open(&fixture).put([0, 0, 0, 0], "stone");
    let lines = r#"{"format":"vizir-recording","version":1}
        {"ns":1000000000,"do":{"cmd":"block_set","node":"Site","at":[0,0,0,0],"material":"sand"}}
        {"ns":2000000000}"#;
    let mut replay = Replay::open(Site::open(&fixture).0, fixture.write("dig.jsonl", lines)).unwrap();
    for (seconds, material) in [(2, "sand"), (0, "clay"), (1, "sand")] {
        replay.seek(Duration::from_secs(seconds)).unwrap();
        let reply = run(replay.engine(), r#"{"cmd": "block_get", "node": "Site", "at": [0, 0, 0, 0]}"#);
        assert_eq!(json!(reply)["block"]["materials"][0], material);
    }
    drop(replay);
    assert_eq!(Site::open(&fixture).get([0, 0, 0, 0])["materials"][0], "stone");
}

#[test]
fn a_recording_that_cannot_copy_the_store_leaves_its_name_free() {
    let fixture = Fixture::new();
    Site::open(&fixture).put([0, 0, 0, 0], "clay");
    let mut reader = Site::open(&fixture);
    let mut writer = Site::open(&fixture);
    writer.put([0, 0, 0, 0], "sand");
    writer.0.close().unwrap();
    assert_mentions(&reader.0.record(fixture.path("dig.jsonl")).unwrap_err().to_string(), &["0_0.region", "replaced"]);
    drop(writer);
    Site::open(&fixture).0.record(fixture.path("dig.jsonl")).unwrap();
}
