use crate::support::*;
use glam::{DQuat, DVec3, Mat4, Vec3};
use vizir::{Engine, Reply, Scene};
use vizir_formats::{
    animation::{Clip, ClipTrack},
    geometry::{Geometry, Morph},
    transform::Transform,
};

/// Writes a clip of 11 frames, in which each named node moves by a constant step per frame.
fn clip(fixture: &Fixture, name: &str, moves: &[(&str, [f64; 3])]) {
    let track = |&(name, step): &(&str, [f64; 3])| {
        let at = |frame| Transform { translation: DVec3::from(step) * f64::from(frame), ..Transform::default() }.into();
        ClipTrack { name: name.into(), samples: (0..11).map(at).collect(), ..ClipTrack::default() }
    };
    fixture.write(&format!("{name}.anim"), Clip { frames: 11, tracks: moves.iter().map(track).collect() }.write());
}

#[track_caller]
fn assert_position(engine: &mut Engine, node: &str, wanted: [f64; 3]) {
    let Reply::Pose { position, .. } = run(engine, &format!(r#"{{"cmd": "get", "node": "{node}"}}"#)) else { panic!() };
    assert_near(position, wanted);
}

#[test]
fn clips_blend_layer_add_and_stop() {
    let fixture = Fixture::new();
    for (name, step) in [("east", [1.0, 0.0, 0.0]), ("up", [0.0, 1.0, 0.0]), ("south", [0.0, 0.0, 1.0])] {
        clip(&fixture, name, &[("Arm", step), ("Leg", step)]);
    }
    let nodes = r#"<Group name="Man"><Group name="Arm" tz="9"/><Group name="Leg"/></Group>"#;
    let engine = &mut Engine::new(Scene::open(fixture.scene_file(nodes)).unwrap(), None);
    let animate =
        |engine: &mut Engine, fields| run(engine, &format!(r#"{{"cmd": "animate", "node": "Man", {fields}}}"#));
    animate(engine, r#""clip": "east", "fps": 10"#);
    run(engine, r#"{"cmd": "step", "seconds": 0.25}"#);
    assert_position(engine, "Arm", [2.5, 0.0, 0.0]);
    animate(engine, r#""clip": "east.anim", "frame": 8, "weight": 3"#);
    animate(engine, r#""clip": "up", "frame": 8, "stage": 1"#);
    assert_position(engine, "Arm", [6.0, 2.0, 0.0]);
    animate(engine, r#""clip": "up", "frame": 8, "stage": 1, "layer": 1, "weight": 0.5, "start": "Leg""#);
    assert_position(engine, "Arm", [8.0, 0.0, 0.0]);
    assert_position(engine, "Leg", [4.0, 4.0, 0.0]);
    animate(engine, r#""clip": "south", "frame": 4, "stage": 2, "additive": true, "weight": 0.5"#);
    assert_position(engine, "Leg", [4.0, 4.0, 2.0]);
    for fields in [r#""clip": null"#, r#""clip": null, "stage": 2"#] {
        animate(engine, fields);
    }
    assert_position(engine, "Arm", [0.0, 0.0, 9.0]);
}

#[test]
fn a_node_that_is_placed_just_after_its_clip_stops_stays_there() {
    let fixture = Fixture::new();
    clip(&fixture, "east", &[("Arm", [1.0, 0.0, 0.0])]);
    let engine = &mut Engine::new(Scene::open(fixture.scene_file(r#"<Group name="Arm"/>"#)).unwrap(), None);
    run(engine, r#"{"cmd": "animate", "node": "Arm", "clip": "east", "frame": 3}"#);
    run(engine, r#"{"cmd": "animate", "node": "Arm", "clip": null}"#);
    engine.place(engine.scene().node("Arm").unwrap(), [0.0, 5.0, 0.0], [0.0, 0.0, 0.0, 1.0]).unwrap();
    assert_position(engine, "Arm", [0.0, 5.0, 0.0]);
}

#[test]
fn a_skin_follows_its_joints_and_so_does_a_node_attached_to_one() {
    let fixture = Fixture::new();
    // The right edge is bound to joint 1, which stands at x = 1.
    let joints = [Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_X)].map(|it| it.to_cols_array()).into();
    let joint_indices = [0, 1, 1, 0].map(|joint| [joint, 0, 0, 0]).into();
    fixture.write(
        "skin.geo",
        Geometry { joints, joint_indices, weights: vec![[u16::MAX, 0, 0, 0]; 4], ..square_geometry() }.write(),
    );
    fixture.model_material("skin", "", RED, 1.0, &format!(r#"{UNLIT}<ShaderFlag name="_F01_Skinning"/>"#));
    clip(&fixture, "reach", &[("Hand", [1.2, 0.0, 0.0])]);
    let model = format!(
        r#"<Model name="Man" geometry="skin.geo" tx="-9" tz="-3">{}<Joint name="Hand" jointIndex="1" tx="1"/></Model>"#,
        mesh("skin", "")
    );
    let engine = &mut fixture.engine(&(model + &square("green", r#"name="Tool" tx="-1" ty="2""#)));
    assert_pixel(&engine.picture().unwrap(), RIGHT, BACKGROUND);
    run(engine, r#"{"cmd": "attach", "node": "Tool", "parent": "Hand"}"#);
    run(engine, r#"{"cmd": "animate", "node": "Man", "clip": "reach", "frame": 10}"#);
    let picture = engine.picture().unwrap();
    assert_pixel(&picture, RIGHT, RED);
    assert_pixel(&picture, [52, 12], GREEN);
}

#[test]
fn a_morph_moves_its_own_model_only() {
    let fixture = Fixture::new();
    let mut morph = Morph { name: "wide".into(), vertices: vec![1, 2], ..Morph::default() };
    morph.differences[0] = vec![[4.0, 0.0, 0.0]; 2];
    fixture.write("square.geo", Geometry { morphs: vec![morph], ..square_geometry() }.write());
    let engine = &mut fixture.engine(&(square("red", r#"name="A" tz="-4""#) + &square("blue", r#"ty="2.5" tz="-4""#)));
    for (weight, color) in [(0.5, RED), (0.25, BACKGROUND)] {
        run(engine, &format!(r#"{{"cmd": "morph", "node": "A", "target": "wide", "weight": {weight}}}"#));
        let picture = engine.picture().unwrap();
        assert_pixel(&picture, RIGHT, color);
        assert_pixel(&picture, [52, 12], BACKGROUND);
    }
    // A morph weight above 1 carries the mesh into view from outside.
    run(engine, r#"{"cmd": "set", "node": "A", "position": [-20, 0, -4]}"#);
    run(engine, r#"{"cmd": "morph", "node": "A", "target": "wide", "weight": 6}"#);
    assert_pixel(&engine.picture().unwrap(), RIGHT, RED);
}

#[test]
fn a_scenes_clip_follows_the_cameras_clock_backwards_too() {
    let fixture = Fixture::new();
    let turn = |frame| Transform {
        rotation: DQuat::from_rotation_y(f64::from(frame * 9).to_radians()),
        ..Transform::default()
    };
    let track = ClipTrack {
        name: "jib".into(),
        samples: (0..11).map(|frame| turn(frame).into()).collect(),
        ..ClipTrack::default()
    };
    fixture.write("crane.anim", Clip { frames: 11, tracks: vec![track] }.write());
    let frames = r#"<Frame yfov="45"/>"#.repeat(11);
    let cameras = r#"<Cameras><Camera name="A" firstFrame="0" frameCount="11" start="2"/></Cameras>"#;
    fixture.write(
        "x.camera.xml",
        format!(r#"<CameraAnimation fps="10">{cameras}<Frames>{frames}</Frames></CameraAnimation>"#),
    );
    let scene = r#"<Group clip="crane.anim" clipFps="10" clipStart="2"><Group track="jib"><Group name="Hook" tx="2"/></Group></Group>"#;
    let engine = &mut Engine::new(Scene::open(fixture.write("x.scene.xml", scene)).unwrap(), None);
    run(engine, r#"{"cmd": "play", "from": 11, "to": 0, "fps": 50}"#);
    assert_position(engine, "Hook", [0.0, 0.0, -2.0]);
    run(engine, r#"{"cmd": "step", "seconds": 0.1}"#);
    assert_position(engine, "Hook", [2f64.sqrt(), 0.0, -(2f64.sqrt())]);
}

fn emitter(fixture: &Fixture, attributes: &str) -> String {
    let channels = [("moveVel", 2.0), ("size", 0.5), ("colG", 1.0), ("colA", 1.0)]
        .map(|(name, start)| format!(r#"<ChannelOverLife channel="{name}" startMin="{start}"/>"#));
    fixture.write(
        "puff.particle.xml",
        format!(r#"<ParticleEffect lifeMin="2" lifeMax="3">{}</ParticleEffect>"#, channels.concat()),
    );
    format!(
        r#"<Emitter material="builtin:materials/smoke.material.xml" particleEffect="puff.particle.xml" {attributes}/>"#
    )
}

#[test]
fn a_particle_is_born_flies_and_dies() {
    let fixture = Fixture::new();
    let node =
        emitter(&fixture, r#"tx="-2" tz="-3" ry="-90" maxCount="1" respawnCount="1" emissionRate="1" delay="1""#);
    let (mut scene, mut renderer) = fixture.open(&node).unwrap();
    let view = scene.player().view();
    let mut greens = |time| {
        let picture = renderer.picture(&mut scene, &view.clone().with_time(time)).unwrap();
        [LEFT, MIDDLE, RIGHT].map(|at| pixel(&picture, at)[1] > 200)
    };
    let wanted = [[false; 3], [true, false, false], [false, true, false], [false, false, true], [false; 3]];
    assert_eq!([0.9, 1.05, 2.0, 2.95, 5.0].map(&mut greens), wanted);
}

#[test]
fn particles_depend_on_seed_and_time_alone() {
    let fixture = Fixture::new();
    let pictures = |seed, times: &[f64]| {
        let attributes = format!(
            r#"tz="-6" rx="90" maxCount="40" respawnCount="-1" emissionRate="10" spreadAngle="120" seed="{seed}""#
        );
        let (mut scene, mut renderer) = fixture.open(&emitter(&fixture, &attributes)).unwrap();
        let view = scene.player().view();
        times
            .iter()
            .map(|&time| renderer.picture(&mut scene, &view.clone().with_time(time)).unwrap())
            .collect::<Vec<_>>()
    };
    let forward = pictures(1, &[3.0, 3.5, 7200.0]);
    let back = pictures(1, &[7200.0, 3.5, 3.0]);
    assert!(forward.iter().eq(back.iter().rev()));
    assert!(count_differing(&forward[0], &forward[1], 20) > 50);
    assert!(count_differing(&forward[0], &pictures(2, &[3.0])[0], 20) > 50);
}

#[test]
fn an_imported_skin_and_an_imported_morph_play_on_the_cameras_clock() {
    let source = |id: &str, array: &str, stride: usize, values: &str| {
        let count = values.split(' ').count();
        let accessor = format!(r##"<accessor source="#{id}-a" count="{}" stride="{stride}"/>"##, count / stride);
        format!(
            r#"<source id="{id}"><{array} id="{id}-a" count="{count}">{values}</{array}><technique_common>{accessor}</technique_common></source>"#
        )
    };
    let inputs = |pairs: [(&str, &str); 2]| {
        (0..)
            .zip(pairs)
            .map(|(at, (name, id))| format!(r##"<input semantic="{name}" source="#{id}" offset="{at}"/>"##))
            .collect::<String>()
    };
    // Each deformer stretches the pane's east edge by 4 m in a second, while the camera moves 2 m east.
    let skin = format!(
        r##"<skin source="#geom-Plane">{}{}{}<joints>{}</joints>
        <vertex_weights count="4">{}<vcount>1 1 1 1</vcount><v>0 0 1 0 1 0 0 0</v></vertex_weights></skin>"##,
        source("names", "Name_array", 1, "Base Tip"),
        source("binds", "float_array", 16, &["1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1"; 2].join(" ")),
        source("weights", "float_array", 1, "1"),
        inputs([("JOINT", "names"), ("INV_BIND_MATRIX", "binds")]),
        inputs([("JOINT", "names"), ("WEIGHT", "weights")]),
    );
    let morph = format!(
        r##"<morph source="#geom-Plane">{}{}<targets>{}</targets></morph>"##,
        source("shapes", "IDREF_array", 1, "geom-Wide"),
        source("weights", "float_array", 1, "0"),
        inputs([("MORPH_TARGET", "shapes"), ("MORPH_WEIGHT", "weights")]),
    );
    let plant = include_str!("plant.dae");
    let plane = &plant[plant.find("<geometry ").unwrap()..plant.find("</library_geometries>").unwrap()];
    let wide = plane
        .replace("geom-Plane", "geom-Wide")
        .replace("xyz", "wide")
        .replace("-100 100 0 -100 100 0 100", "-100 500 0 -100 500 0 100");
    for (controller, target, values) in [(skin, "Tip/shift.X", "0 400"), (morph, "weights(0)", "0 1")] {
        let libraries = format!(
            r##"{wide}</library_geometries><library_controllers><controller id="bend">{controller}</controller></library_controllers>
            <library_animations><animation>{}<sampler id="bending">{}</sampler><channel source="#bending" target="{target}"/></animation></library_animations>"##,
            source("bent", "float_array", 1, values),
            inputs([("INPUT", "times"), ("OUTPUT", "bent")]),
        );
        let joints = r##"<node id="Base" sid="Base" type="JOINT"><node id="Tip" sid="Tip" type="JOINT"><translate sid="shift">0 0 0</translate></node></node>
            <instance_controller url="#bend"><skeleton>#Base</skeleton>"##;
        let file = plant.replace("</library_geometries>", &libraries).replacen(
            r##"<instance_geometry url="#geom-Plane">"##,
            joints,
            1,
        );
        let fixture = Fixture::new();
        max_export(&fixture);
        fixture.write("plant.dae", file.replacen("</instance_geometry>", "</instance_controller>", 1));
        assert_eq!(fixture.vizir("render plant.dae --rate 1 --size 64x64 -o frames")[1], "");
        let pink = |number| {
            [MIDDLE, RIGHT]
                .map(|at| saved_pixel(&fixture.path(&format!("frames/frame_0000{number}.png")), at) != [255; 3])
        };
        assert_eq!([0, 1].map(pink), [[true, false], [true, true]], "{target}");
    }
}
