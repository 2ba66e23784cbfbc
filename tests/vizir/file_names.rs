//! Paths as they are written on Windows: with spaces, Cyrillic, backslashes and another letter case.

use crate::{serving::*, support::*};
use serde_json::json;
use vizir::Scene;

/// A fixture with a green wall in `Цех 1/Модели/Wall.scene.xml`, which spells its material in two wrong ways.
fn workshop() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("Цех 1/Модели/Square.geo", square_geometry().write());
    fixture
        .write("Цех 1/Краски/Зелёная краска.material.xml", std::fs::read(fixture.path("green.material.xml")).unwrap());
    let half =
        |material, x| square(material, &format!(r#"tx="{x}" tz="-1""#)).replace("square.geo", r"модели\SQUARE.GEO");
    let halves = [half(r"КРАСКИ\зелёная краска", -1), half("краски/ЗЕЛЁНАЯ Краска", 1)].concat();
    fixture.write("Цех 1/Модели/Wall.scene.xml", format!(r#"<Group name="Wall">{halves}</Group>"#));
    let camera = format!(r#"<Camera name="Eye" {LENS}/>"#);
    fixture.write("Цех 1/Empty.scene.xml", format!("<Group>{camera}</Group>"));
    let reference = r#"<Reference sceneGraph="МОДЕЛИ\wall.scene.xml"/>"#;
    fixture.write("Цех 1/Пресс.scene.xml", format!("<Group>{camera}{reference}</Group>"));
    fixture
}

#[test]
fn arguments_and_scene_files_find_their_files() {
    let fixture = workshop();
    fixture.write("Мои Конвейеры/Own.pipeline.xml", vizir::builtin("pipelines/forward.pipeline.xml").unwrap());
    let mut render = fixture.command("render --size 64x64");
    render.args([r"цех 1\ПРЕСС.SCENE.XML", "--pipeline", r"мои конвейеры\own.pipeline.xml", "-o", r"ЦЕХ 1\Кадр 1.png"]);
    expect_exit(&mut render, 0);
    assert_eq!([LEFT, RIGHT].map(|at| saved_pixel(&fixture.path("Цех 1/Кадр 1.png"), at)), [[0, 255, 0]; 2]);
}

#[test]
fn commands_find_their_files_and_one_file_is_one_material() {
    let fixture = workshop();
    let scene = Scene::open(fixture.path("Цех 1/Empty.scene.xml")).unwrap();
    let renderer = vizir::Renderer::new(&GPU, &scene, &fixture.settings).unwrap();
    let served = TestServer::new(vizir::Engine::new(scene, Some(renderer)), &server_config(&fixture));
    let mut client = served.client();
    client.ok(json!({"cmd": "record", "path": r"цех 1\Урок 1.jsonl"}));
    client.ok(json!({"cmd": "load", "scene": r"модели\WALL.scene.xml", "name": "First"}));
    client.ok(json!({"cmd": "load", "scene": r"МОДЕЛИ\", "name": "Second"}));
    let material = r"Краски\ЗЕЛЁНАЯ КРАСКА.material.xml";
    client.ok(json!({"cmd": "material", "material": material, "uniform": "matDiffuseCol", "value": [1, 0, 0, 1]}));
    client.ok(json!({"cmd": "snapshot", "path": r"цех 1\модели\Снимок 1.png"}));
    client.ok(json!({"cmd": "record", "path": null}));
    let shown = |name| [LEFT, RIGHT].map(|at| saved_pixel(&fixture.path(name), at));
    assert_eq!(shown("Цех 1/Модели/Снимок 1.png"), [[255, 0, 0]; 2]);

    let mut replay = fixture.command("render --size 64x64 -o replayed.png");
    expect_exit(replay.args([r"ЦЕХ 1\empty.scene.xml", "--replay", r"ЦЕХ 1\урок 1.jsonl"]), 0);
    assert_eq!(shown("replayed.png"), [[255, 0, 0]; 2]);
}

#[test]
fn a_store_of_blocks_is_found_in_another_case() {
    let fixture = Fixture::new();
    let open = |store: &str| engine_without_gpu(&fixture, &format!(r#"<Blocks name="Pit" store="{store}"/>"#));
    let mut engine = open("Карьер/Яма 1");
    reply_to(&mut engine, json!({"cmd": "block_set", "node": "Pit", "at": [0, 0, 0, 0], "material": "clay"}));
    engine.close().unwrap();
    drop(engine);
    let found = reply_to(&mut open(r"карьер\ЯМА 1"), json!({"cmd": "block_get", "node": "Pit", "at": [0, 0, 0, 0]}));
    assert_eq!(found["block"]["materials"][0], "clay");
}

#[test]
fn importing_again_by_a_name_in_another_case_loses_no_file() {
    let fixture = Fixture::new();
    max_export(&fixture);
    fixture.vizir(r"import plant.dae -o out\plant");
    std::fs::rename(fixture.path("plant.dae"), fixture.path("PLANT.DAE")).unwrap();
    let [_, printed] = fixture.vizir(r"import Plant.dae -o OUT\plant");
    assert!(!printed.contains("edited"), "{printed}");
    fixture.vizir("check out/plant/PLANT.scene.xml");
}

#[test]
fn a_network_client_cannot_leave_by_a_drive_a_share_or_a_backslash() {
    let fixture = Fixture::new();
    let mut config = server_config(&fixture);
    config.output = fixture.write("out/keep", "").parent().unwrap().into();
    let served = TestServer::new(engine_without_gpu(&fixture, ""), &config);
    let mut client = served.client();
    let mut stems =
        vec![r"C:\a", "C:/a", r"\\localhost\share\a", r"\\?\C:\a", r"\\.\pipe\a", r"\a", r"..\a", r"x\..\..\a"];
    if cfg!(windows) {
        stems.extend(["C:a", "keep:stream", "NUL", r"x\com1", r".. \a", "//localhost/share/a"]);
    }
    #[cfg(unix)]
    {
        for link in ["Link", "out/Link"] {
            std::os::unix::fs::symlink(fixture.path(".."), fixture.path(link)).unwrap();
        }
        stems.extend([r"Link\a", "LINK/a", r"link\a"]);
    }
    for stem in stems {
        client.refused(json!({"cmd": "load", "scene": format!("{stem}.scene.xml")}), &["inside the content folders"]);
        client.refused(json!({"cmd": "snapshot", "path": format!("{stem}.png")}), &["output folder"]);
        client.refused(json!({"cmd": "record", "path": format!("{stem}.jsonl")}), &["output folder"]);
    }
}
