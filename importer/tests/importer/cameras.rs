use crate::support::*;
use glam::DVec3;

fn with_lens(asset: &str, optics: &str) -> Output {
    let library = format!(
        r#"<library_cameras><camera id="lens"><optics><technique_common>{optics}</technique_common></optics></camera></library_cameras>"#
    );
    import(&dae(asset, &library, &format!("<node>{CAMERA}</node>")))
}

#[test]
fn an_unturned_camera_in_a_z_up_file_looks_at_the_floor() {
    let output = import(&dae(Z_UP, LENS, &format!("<node><translate>1 2 3</translate>{CAMERA}</node>")));
    let frame = output.frames(0)[0];
    near(frame.position, [1.0, 3.0, -2.0]);
    near(frame.rotation * DVec3::NEG_Z, [0.0, -1.0, 0.0]);
    near(frame.rotation * DVec3::Y, [0.0, 0.0, -1.0]);
    // The scene's own camera node agrees.
    near(output.nodes()[1].1.transform_vector3(DVec3::NEG_Z), [0.0, -1.0, 0.0]);
}

#[test]
fn lookat_aims_a_camera() {
    let frame =
        import(&dae(Z_UP, LENS, &format!("<node><lookat>0 0 1  5 0 1  0 0 1</lookat>{CAMERA}</node>"))).frames(0)[0];
    near(frame.rotation * DVec3::NEG_Z, [1.0, 0.0, 0.0]);
    near(frame.rotation * DVec3::Y, [0.0, 1.0, 0.0]);
}

#[test]
fn a_camera_in_a_pivot_takes_its_parent_s_name_and_names_never_repeat() {
    let nodes = format!(
        r#"<node name="Cam"><node><translate>1 0 0</translate>{CAMERA}</node></node><node name="Cam">{CAMERA}</node><node id="by-id">{CAMERA}</node>"#
    );
    let output = import(&dae("", LENS, &nodes));
    assert_eq!(output.tracks.cameras.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["Cam", "Cam-2", "by-id"]);
    near(output.frames(0)[0].position, [1.0, 0.0, 0.0]);
}

#[test]
fn a_lens_keeps_what_the_file_settles_and_no_more() {
    let lens = |optics| with_lens(r#"<unit meter="0.5"/>"#, optics).frames(0)[0].lens;
    let alone = lens("<perspective><xfov>90</xfov></perspective>");
    assert_eq!((alone.x, alone.y), (Some(90.0), None));
    close(lens("<perspective><xfov>90</xfov><aspect_ratio>2</aspect_ratio></perspective>").y.unwrap(), 53.130102);
    close(lens("<perspective><yfov>90</yfov><aspect_ratio>2</aspect_ratio></perspective>").x.unwrap(), 126.869898);
    let parallel = lens("<orthographic><xmag>8</xmag><aspect_ratio>2</aspect_ratio></orthographic>");
    assert_eq!((parallel.orthographic, parallel.x, parallel.y), (true, Some(4.0), Some(2.0)));
    assert_eq!(with_lens("", "<perspective><xfov>200</xfov></perspective>").warnings, ["camera"]);
}

#[test]
fn clip_planes_are_kept_except_those_that_3ds_max_writes_when_clipping_is_off() {
    let planes = |asset: &str| {
        let camera = with_lens(asset, "<perspective><xfov>45</xfov><znear>1</znear><zfar>36</zfar></perspective>")
            .tracks
            .cameras
            .remove(0);
        (camera.near, camera.far)
    };
    assert_eq!(planes(""), (Some(1.0), Some(36.0)));
    assert_eq!(planes(&tool("OpenCOLLADA for 3ds Max")), (Some(0.05), None));
    for sketchup in ["Google SketchUp 6.0.1099", "SketchUp 8.0.4811"] {
        assert_eq!(planes(&tool(sketchup)), (Some(0.05), None));
    }
}

#[test]
fn a_lens_too_narrow_for_the_scene_file_gets_the_default() {
    for optics in ["<perspective><xfov>1e-38</xfov></perspective>", "<orthographic><ymag>1e-20</ymag></orthographic>"] {
        let output = with_lens("", optics);
        assert_eq!((output.frames(0)[0].lens.y, output.warnings), (Some(45.0), vec!["camera"]));
    }
    let narrow = with_lens("", "<perspective><xfov>0.001</xfov><znear>1e-6</znear></perspective>");
    assert_eq!((narrow.frames(0)[0].lens.x, narrow.warnings), (Some(0.001), vec![]));
}

#[test]
fn a_near_plane_behind_the_camera_is_reported() {
    let output = with_lens("", "<orthographic><xmag>2</xmag><znear>-50</znear><zfar>50</zfar></orthographic>");
    assert_eq!((output.tracks.cameras[0].near, output.warnings), (None, vec!["camera"]));
}

#[test]
fn a_zoom_past_180_degrees_holds_and_is_reported() {
    let libraries = LENS.to_owned() + &channel("lens/xfov", "0 1", 1, "100 220", &[]);
    let output = import_at(&dae("", &libraries, &format!("<node>{CAMERA}</node>")), Some(2.0));
    assert_eq!(output.frames(0).iter().map(|it| it.lens.x.unwrap()).collect::<Vec<_>>(), [100.0, 160.0, 160.0]);
    assert_eq!(output.warnings, ["camera"]);
}

#[test]
fn a_library_camera_with_no_name_takes_that_of_the_node_that_instances_it() {
    let library = format!(
        r#"{LENS}<library_nodes><node id="ID7">{CAMERA}</node><node id="ID8" name="Cab">{CAMERA}</node></library_nodes>"#
    );
    let nodes = r##"<node name="North"><instance_node url="#ID7"/></node><node id="south"><instance_node url="#ID7"/></node>
        <node name="Crane"><instance_node url="#ID8"/></node><node><instance_node url="#ID7"/></node>"##;
    let cameras = import(&dae("", &library, nodes)).tracks.cameras;
    assert_eq!(cameras.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["North", "south", "Cab", "ID7"]);
}
