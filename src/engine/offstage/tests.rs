//! A large scene comes and goes a slice at a time, and no slice shows.

use crate::{
    Engine, Gpu, Renderer, Scene, Settings,
    command::Command,
    engine::{Outcome, structure::SLICE_NODES},
};
use serde_json::{Value, json};
use std::time::Duration;
use tempfile::TempDir;
use vizir_formats::{ErrorKind, geometry::Geometry};

const PARTS: usize = 4000;

/// Writes `host.scene.xml`, and `plant.scene.xml` with a wall of tiles before the camera, a light and a camera.
fn content() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    let positions = vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let normals = vec![[0, 0, i16::MAX]; 3];
    write("tile.geo", &Geometry { positions, normals, indices: vec![0, 1, 2], ..Geometry::default() }.write());
    write("paint.material.xml", br#"<Material><Shader source="builtin:shaders/model.shader"/></Material>"#);
    let tile = |index: usize| {
        let [x, y] = [index % 80, index / 80];
        let mesh = r#"<Mesh material="paint.material.xml" batchStart="0" batchCount="3"/>"#;
        format!(r#"<Model name="Tile{index}" geometry="tile.geo" tx="{x}" ty="{y}">{mesh}</Model>"#)
    };
    let tiles: String = (0..PARTS).map(tile).collect();
    write(
        "plant.scene.xml",
        format!(r#"<Group>{tiles}<Light type="directional"/><Camera name="Own"/></Group>"#).as_bytes(),
    );
    write("host.scene.xml", br#"<Group><Group name="Site"/><Camera tx="40" ty="25" tz="80"/></Group>"#);
    folder
}

fn engine(folder: &TempDir, gpu: Option<&Gpu>, is_live: bool) -> Engine {
    let scene = Scene::open(folder.path().join("host.scene.xml")).unwrap();
    let settings = Settings { size: [64; 2], msaa: 1, ..Settings::default() };
    let renderer = gpu.map(|gpu| Renderer::new(gpu, &scene, &settings).unwrap());
    let mut engine = Engine::new(scene, renderer);
    engine.is_live = is_live;
    engine
}

fn run(engine: &mut Engine, command: Value) -> Value {
    json!(engine.run(&command.to_string().parse::<Command>().unwrap()).map_err(|error| error.to_string()))
}

fn load() -> Value {
    json!({"cmd": "load", "scene": "plant.scene.xml", "name": "Plant", "parent": "Site", "position": [1, 0, 0]})
}

/// Starts the load, and waits until it has been read. The test then takes the place of the pacer.
fn begin_arrival(engine: &mut Engine) -> Outcome {
    let outcome = engine.start(&load().to_string().parse().unwrap(), true).unwrap();
    loop {
        match engine.loads.take_ended(false) {
            Some(load) => {
                engine.complete(load);
                return outcome;
            }
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// Asserts that nothing tells an engine from one that takes no slices.
#[track_caller]
fn assert_alike(engines: &mut [Engine; 2]) {
    let queries = [
        json!({"cmd": "list", "node": "Site"}),
        json!({"cmd": "get", "node": "Tile0"}),
        json!({"cmd": "ray", "origin": [5.2, 1.2, 9], "direction": [0, 0, -1]}),
    ];
    let [sliced, plain] = engines.each_mut().map(|engine| {
        let replies = queries.clone().map(|query| run(engine, query));
        (replies, engine.stats().nodes, engine.snapshot().unwrap(), engine.picture().ok())
    });
    assert_eq!(sliced, plain);
}

#[test]
fn a_large_scene_comes_and_goes_in_slices_that_do_not_show() {
    let folder = content();
    let gpu = Gpu::new().unwrap();
    let mut engines = [true, false].map(|is_live| engine(&folder, Some(&gpu), is_live));
    let empty = engines[0].picture().unwrap();
    let resources = engines[0].stats().resources;
    begin_arrival(&mut engines[0]);
    let mut updates = Vec::new();
    while engines[0].work_offstage() && engines[0].arrival.is_some() {
        // Other nodes come meanwhile, and the parent moves.
        if updates.len() == 1 {
            for engine in &mut engines {
                run(engine, json!({"cmd": "add", "name": "Other"}));
                run(engine, json!({"cmd": "set", "node": "Site", "position": [2, 0, 0]}));
            }
        }
        assert_alike(&mut engines);
        updates.push(engines[0].statistics().scene_updates);
    }
    assert!(updates.len() > 2 * PARTS / SLICE_NODES && updates.iter().all(|&it| it <= 3 * SLICE_NODES), "{updates:?}");
    run(&mut engines[1], load());
    assert_alike(&mut engines);
    // The reveal sets each instance's flag, and refits the boxes above.
    let [revealed, added] = engines.each_ref().map(|engine| engine.statistics().scene_updates);
    assert!(revealed < PARTS * 11 / 10 && added > 2 * PARTS, "{revealed} updates, against {added}");
    assert_ne!(engines[0].picture().unwrap(), empty);

    for engine in &mut engines {
        run(engine, json!({"cmd": "unload", "node": "Plant"}));
    }
    assert_alike(&mut engines);
    let mut slices = 0;
    while engines[0].work_offstage() {
        assert_alike(&mut engines);
        assert!(engines[0].statistics().scene_updates <= 3 * SLICE_NODES);
        slices += 1;
    }
    assert!(slices >= 2 * PARTS / SLICE_NODES);
    assert_eq!(engines[0].stats().resources, resources);
}

#[test]
fn a_load_whose_parent_goes_fails_and_leaves_nothing() {
    let folder = content();
    let mut engine = engine(&folder, None, true);
    let Outcome::Pending(ticket) = begin_arrival(&mut engine) else { panic!("a load takes time") };
    (0..3).for_each(|_| assert!(engine.work_offstage()));
    run(&mut engine, json!({"cmd": "remove", "node": "Site"}));
    while engine.work_offstage() {}
    assert_eq!(engine.take_result(ticket).unwrap().unwrap_err().kind(), ErrorKind::NotFound);
    let world = &engine.scene().world;
    assert_eq!((world.graph.ids().len(), world.geometries.count()), (2, 0));
}

#[test]
fn a_load_follows_its_parents_name_and_keeps_its_serial_numbers_from_other_loads() {
    let folder = content();
    let mut engines = [true, false].map(|is_live| engine(&folder, None, is_live));
    begin_arrival(&mut engines[0]);
    (0..3).for_each(|_| assert!(engines[0].work_offstage()));
    for engine in &mut engines {
        run(engine, json!({"cmd": "remove", "node": "Site"}));
        run(engine, json!({"cmd": "add", "name": "Site", "position": [3, 0, 0]}));
    }
    while engines[0].scene().world.graph.staged_nodes().len() < SLICE_NODES {
        assert!(engines[0].work_offstage());
    }
    // So many nodes come that one would get a staged node's number. The load is finished before that one.
    let mut has_arrived = false;
    for index in 0..9000 {
        let add = json!({"cmd": "add", "name": format!("Other{index}")});
        run(&mut engines[0], add.clone());
        if engines[0].arrival.is_none() && !std::mem::replace(&mut has_arrived, true) {
            run(&mut engines[1], load());
        }
        run(&mut engines[1], add);
    }
    assert!(has_arrived);
    assert_alike(&mut engines);
}

/// Has an engine read and stage a load whose command has not come.
fn prefetch(engine: &mut Engine) {
    let Command::Add(add) = load().to_string().parse().unwrap() else { panic!("a load adds nodes") };
    engine.read_ahead(&add);
    while !engine.has_prefetch_arrival() {
        engine.poll();
        std::thread::sleep(Duration::from_millis(1));
    }
    while engine.work_offstage() {}
    assert!(engine.scene().world.graph.staged_nodes().len() > 2 * PARTS);
}

#[test]
fn a_follower_stages_an_announced_load_and_its_command_only_reveals_it() {
    let folder = content();
    let gpu = Gpu::new().unwrap();
    let mut engines = [true, false].map(|is_live| engine(&folder, Some(&gpu), is_live));
    prefetch(&mut engines[0]);
    assert_alike(&mut engines);
    engines.iter_mut().for_each(|engine| _ = run(engine, load()));
    assert_alike(&mut engines);
    let [revealed, added] = engines.each_ref().map(|engine| engine.statistics().scene_updates);
    assert!(revealed < PARTS * 11 / 10 && added > 2 * PARTS, "{revealed} updates, against {added}");
}

#[test]
fn loads_whose_commands_come_first_get_past_a_staged_prefetch() {
    let folder = content();
    let large = json!({"cmd": "load", "scene": "plant.scene.xml", "name": "Other", "parent": "Site"});
    let small = json!({"cmd": "add", "name": "Small", "parent": "Site", "xml": "<Group/>"});
    for first in [large, small] {
        let mut engines = [true, false].map(|is_live| engine(&folder, None, is_live));
        prefetch(&mut engines[0]);
        for command in [first, load()] {
            engines.iter_mut().for_each(|engine| assert!(run(engine, command.clone()).get("Ok").is_some()));
            assert_alike(&mut engines);
        }
    }
}
