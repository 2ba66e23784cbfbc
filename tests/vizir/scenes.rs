use crate::support::*;
use vizir::{ImportOptions, Scene};

#[test]
fn a_reference_takes_the_place_of_its_files_root_and_attachments_are_kept() {
    let fixture = Fixture::new();
    fixture.write("parts/part.scene.xml", square("red", r#"name="Part" tx="50""#));
    let attachment = r#"<Attachment type="valve"><Rate a="1 &amp; 2"/></Attachment>"#;
    let nodes = format!(
        r#"<Reference sceneGraph="parts/part.scene.xml" tx="-2" tz="-3"/>
        <Reference sceneGraph="parts\part.scene.xml" name="Valve" tx="2" tz="-3">{attachment}</Reference>"#
    );
    let picture = fixture.picture(&nodes);
    [LEFT, RIGHT].into_iter().for_each(|at| assert_pixel(&picture, at, RED));
    let scene = Scene::open(fixture.path("")).unwrap();
    assert_eq!([scene.attachment("Valve").unwrap(), scene.attachment("Part").unwrap()], [Some(attachment), None]);
    let info = scene.info().unwrap();
    assert_eq!((info.triangles, info.bounds), (4, Some([[-3.0, -1.0, -3.0], [3.0, 1.0, -3.0]])));
}

#[test]
fn references_that_circle_or_double_are_refused() {
    let fixture = Fixture::new();
    let reference = |level| format!(r#"<Reference sceneGraph="{level}.xml"/>"#);
    for level in 0..30 {
        fixture.write(&format!("{level}.xml"), format!("<Group>\n{0}{0}</Group>", reference(level + 1)));
    }
    fixture.write("30.xml", "<Group/>");
    assert_mentions(&fixture.open_error(&reference(0)), &["past the limit"]);
    fixture.write("30.xml", reference(28));
    assert_mentions(&fixture.open_error(&reference(27)), &["30.xml:1:", "hold itself"]);
    fixture.model_material("a", r#"link="b.material.xml""#, RED, 1.0, "");
    fixture.model_material("b", r#"link="a.material.xml""#, RED, 1.0, "");
    assert_mentions(&fixture.open_error(&wall("a", 1.0)), &["material.xml:1:", "circle"]);
}

#[test]
fn damaged_geometry_and_ranges_outside_it_are_refused() {
    let fixture = Fixture::new();
    assert_mentions(
        &fixture.open_error(&wall("red", 1.0).replace("\"6\"", "\"9\"")),
        &["set.scene.xml:2:", "9 indices"],
    );
    assert_mentions(&fixture.open_error(&mesh("red", "")), &["set.scene.xml:2:", "within a <Model>"]);
    fixture.write("square.geo", &square_geometry().write()[..50]);
    assert_mentions(&fixture.open_error(&wall("red", 1.0)), &["square.geo"]);
}

#[test]
fn a_content_folder_comes_first_but_cannot_shadow_a_built_in() {
    let fixture = Fixture::new();
    fixture.write("content/shaders/model.shader", "not a shader");
    fixture.write("content/red.material.xml", std::fs::read(fixture.path("green.material.xml")).unwrap());
    fixture.scene_file(&wall("red", 1.0));
    fixture.vizir("render set.scene.xml --content content --size 64x64 -o a.png");
    assert_eq!(saved_pixel(&fixture.path("a.png"), MIDDLE), [0, 255, 0]);
}

#[test]
fn an_imported_folder_can_be_moved_and_equals_the_file_opened_directly() {
    let fixture = Fixture::new();
    let file = max_export(&fixture);
    let imported = vizir::import(&file, fixture.path("out"), &ImportOptions::default()).unwrap();
    assert_eq!(imported.warnings, []);
    let direct = Scene::open(&file).unwrap().info().unwrap();
    std::fs::rename(fixture.path("out"), fixture.path("moved")).unwrap();
    std::fs::remove_file(fixture.path("glass.png")).unwrap();
    assert_eq!(Scene::open(fixture.path("moved")).unwrap().info().unwrap(), direct);
    assert_eq!(fixture.vizir("check moved --size 64x64")[1], "");
}

#[test]
fn a_model_opened_directly_is_rounded_as_its_saved_import_is() {
    let fixture = Fixture::new();
    let text = std::fs::read_to_string(max_export(&fixture)).unwrap();
    let skewed = "<translate>0.123456789012345 0 0</translate><rotate>1 2 3 10</rotate><instance_geometry";
    let file = fixture.write("plant.dae", text.replace("<instance_geometry", skewed));
    let imported = vizir::import(&file, fixture.path("out"), &ImportOptions::default()).unwrap();
    let bounds = |path| Scene::open(path).unwrap().info().unwrap().bounds.unwrap();
    assert_eq!(bounds(&file), bounds(&imported.scene));
}

#[test]
fn a_scene_without_a_camera_is_framed() {
    let fixture = Fixture::new();
    fixture.write("bare.scene.xml", square("green", r#"tx="500" sx="0.01" sy="0.01""#));
    fixture.vizir("render bare.scene.xml --size 64x64 -o a.png");
    assert_eq!([MIDDLE, [1, 1]].map(|at| saved_pixel(&fixture.path("a.png"), at) == [0, 255, 0]), [true, false]);
}

#[test]
fn a_handle_of_a_dropped_scene_names_nothing_in_a_later_one() {
    let fixture = Fixture::new();
    let file = fixture.scene_file(r#"<Group name="Hook"/>"#);
    // The allocator soon gives a new scene the memory of an old one, so each is tried with all earlier handles.
    let mut stale = Vec::new();
    for _ in 0..50 {
        let scene = Scene::open(&file).unwrap();
        for &handle in &stale {
            assert_mentions(&scene.placement(handle).unwrap_err().to_string(), &["no node of this scene"]);
        }
        let own = scene.node("Hook").unwrap();
        assert!(scene.placement(own).is_ok());
        stale.push(own);
    }
}
