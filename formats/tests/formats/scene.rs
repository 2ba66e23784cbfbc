use crate::support::*;
use glam::{DAffine3, DMat3, DVec3};
use proptest::prelude::*;
use vizir_formats::{Warnings, scene::*, transform::Transform};

/// The sample as it is, and after being written and read again.
fn scenes() -> [SceneFile; 2] {
    let scene = clean(SceneFile::read, sample("hall.scene.xml"));
    [clean(SceneFile::read, scene.write()), scene]
}

#[test]
fn a_model_has_its_transform_clip_and_parts() {
    for scene in scenes() {
        assert_eq!(
            (&*scene.root.name, scene.clip),
            ("Цех & yard", Some(ClipLink { name: "hall.anim".into(), fps: 25.0, start: 0.5 }))
        );
        let hook = &scene.root.children[0];
        assert_eq!((hook.place.to_string(), hook.track.as_deref()), ("f:3".into(), Some("Hook")));
        assert_eq!(hook.attachment.as_deref(), Some(r#"<Attachment mass="12"/>"#));
        // Sheared to (0.5, 1, 1), scaled to (0.5, 1, 2), turned to (2, 1, -0.5), and moved.
        assert!(
            hook.transform
                .to_affine()
                .transform_point3(DVec3::new(0.0, 1.0, 1.0))
                .abs_diff_eq(DVec3::new(3.5, 1.0, -0.5), 1e-9)
        );
        let morphs = vec![MorphWeight { target: "Bent".into(), weight: 0.25, track: Some("Bend".into()) }];
        assert_eq!(
            hook.kind,
            Kind::Model(Model {
                geometry: "hall.geo".into(),
                morphs,
                lod_distances: vec![20.0, 80.0],
                joints: [].into()
            })
        );
        let mesh = Mesh {
            material: "glass.material.xml".into(),
            batch_start: 3,
            batch_count: 2,
            vertices: [1, 2],
            lod_level: 1,
            topology: Topology::LineList,
            ..Mesh::default()
        };
        assert_eq!(
            [&hook.children[0].kind, &hook.children[1].kind],
            [&Kind::Mesh(mesh), &Kind::Joint(vizir_formats::scene::Joint::Index(1))]
        );
    }
}

#[test]
fn every_other_kind_of_node_has_its_attributes() {
    for scene in scenes() {
        let kinds: Vec<Kind> = scene.root.children.into_iter().map(|node| node.kind).collect();
        let [
            _,
            Kind::Reference(yard),
            Kind::Light(light),
            Kind::Camera(camera),
            Kind::Emitter(emitter),
            Kind::Compute(compute),
            Kind::Sky(sky),
            Kind::Fog(fog),
            Kind::Overlay(overlay),
        ] = &kinds[..]
        else {
            panic!("{kinds:?}")
        };
        assert_eq!([yard, sky], ["yard.scene.xml", "sky.material.xml"]);
        let spot = Light {
            color: [2.0, 1.0, 2.0],
            radius: Some(30.0),
            fov: 40.0,
            hotspot: 20.0,
            exponent: 3.0,
            attenuation: [1.0, 0.1, 0.0],
            shadow_maps: 1,
            ..Light::new(LightKind::Spot)
        };
        assert_eq!(**light, spot);
        assert_eq!((camera.lens.x, camera.shift, camera.near, camera.far), (Some(90.0), [0.5, 0.0], 1.0, Some(50.0)));
        assert_eq!(
            camera.output,
            Some(CameraOutput {
                name: "monitor".into(),
                size: [200, 100],
                mirror: true,
                pan: 0.0,
                tilt: 0.0,
                zoom: 1.0
            })
        );
        assert_eq!(
            (&*emitter.effect, emitter.max_count, emitter.respawn_count, emitter.seed),
            ("steam.particle.xml", 200, -1.0, Some(7))
        );
        assert_eq!(
            ([emitter.delay, emitter.rate, emitter.spread], emitter.force),
            ([2.0, 50.0, 15.0], [0.0, 0.5, 0.0])
        );
        assert_eq!(
            (compute.topology, compute.count, compute.bounds),
            (Topology::PointList, 2, [-1.0, -2.0, -3.0, 1.0, 2.0, 3.0])
        );
        assert_eq!(*fog, Fog { color: [0.5, 0.5, 0.75], density: 0.01, start: 5.0, end: None });
        assert_eq!((overlay.at, overlay.pivot, overlay.height, overlay.plate), ([0.5, 1.0], [0.5, 1.0], 0.1, 0.5));
        assert_eq!((overlay.text.as_deref(), overlay.color), (Some("Load\n12 t"), [1.0, 1.0, 1.0, 0.75]));
    }
}

#[test]
fn bare_nodes_have_horde3d_s_defaults() {
    let kind = |text: &str| clean(SceneFile::read, text).root.kind;
    let Kind::Camera(camera) = kind("<Camera/>") else { panic!() };
    assert!((camera.lens.y.unwrap() - 45.0).abs() < 1e-5 && camera.near == 0.1 && camera.far.is_none());
    assert!(matches!(kind("<Light/>"), Kind::Light(it) if it.kind == LightKind::Spot && it.range() == 100.0));
    assert!(matches!(kind(r#"<Light fov="180"/>"#), Kind::Light(it) if it.kind == LightKind::Point));
}

#[test]
fn a_node_is_turned_about_z_then_x_then_y() {
    let rotation = clean(SceneFile::read, r#"<Group rx="90" ry="90" rz="90"/>"#).root.transform.rotation;
    // X goes to Y, then to Z, then back to X; Y goes to -X, stays, and goes to Z.
    assert!((rotation * DVec3::new(1.0, 2.0, 0.0)).abs_diff_eq(DVec3::new(1.0, 0.0, 2.0), 1e-9));
}

#[test]
fn unknown_nodes_are_left_out_with_a_warning() {
    let text = b"<Group>\n\n<Lamp><Group/></Lamp></Group>";
    let mut warnings = Warnings::default();
    assert!(SceneFile::read(&file(), text, &mut warnings).unwrap().root.children.is_empty());
    mentions(&warnings.as_slice()[0].to_string(), &["[unknown] f:3:", "Lamp"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Small whole numbers give many mirrored, flattened and square-on cases.
    #[test]
    fn any_matrix_survives_the_file(cells in prop::array::uniform9(-2i8..=2), x in -1e7..1e7) {
        let affine = DAffine3::from_mat3_translation(DMat3::from_cols_array(&cells.map(f64::from)), DVec3::X * x);
        let root = Node { transform: Transform::from_affine(&affine), ..Node::default() };
        let back = clean(SceneFile::read, SceneFile { root, ..SceneFile::default() }.write()).root.transform.to_affine();
        prop_assert!(back.abs_diff_eq(affine, 1e-6), "{back} is not {affine}");
    }

    #[test]
    fn any_name_stays_text(name in "[ -~\t\r\nа-я]{1,12}") {
        let root = Node { name: name.clone(), ..Node::default() };
        prop_assert_eq!(clean(SceneFile::read, SceneFile { root, ..SceneFile::default() }.write()).root.name, name);
    }
}

#[test]
fn flags_clips_and_animated_values_are_written_as_they_are_read() {
    let text = r#"<Group visible="false"><Clip name="Open" animation="open.anim" fps="25"/>
        <Light><Animated value="cone" track="a"/><Animated value="visibility" track="b"/></Light>
        <Mesh material="m" batchStart="0" batchCount="3" castsShadows="0"><Animated uniform="u" components="db" track="c"/></Mesh>
        </Group>"#;
    let scene = clean(SceneFile::read, clean(SceneFile::read, text).write());
    assert_eq!(scene.named_clips, [NamedClip { name: "Open".into(), resource: "open.anim".into(), fps: 25.0 }]);
    let values: Vec<_> =
        scene.root.children.iter().flat_map(|node| &node.animated).map(|it| it.value.clone()).collect();
    let uniform = NodeValue::Uniform { name: "u".into(), components: vec![3, 1] };
    assert_eq!(values, [NodeValue::Light(LightValue::Cone), NodeValue::Visibility, uniform]);
    let flags = MeshFlags { casts_shadows: false, ..MeshFlags::default() };
    assert_eq!((scene.root.hidden, scene.root.children[1].kind.mesh_flags()), (true, flags));

    for (old, new, cause) in [
        ("cone", "size", "Attenuation, Visibility"),
        ("\"db\"", "\"abcd\"", "1 to 3 of the letters"),
        ("value=\"cone\"", "uniform=\"u\"", "a <Light> has no such value"),
    ] {
        refused(SceneFile::read(&file(), text.replace(old, new).as_bytes(), &mut Warnings::default()), &["f:", cause]);
    }
}

#[test]
fn light_points_keep_their_attributes_and_expand_row_by_row() {
    let text = r#"<LightPoints col_R="0.5" intensity="20" size="0.3" count="2" stepZ="-30" period="2" duty="0.1" phase="0.2"
        phaseStep="0.75" lobes="2" fov="20" verticalFov="360" elevation="3" softness="0.5" spill="0.1" rpm="-6" dusk="true">
        <Point x="1" col_G="0" phase="0.5" heading="90"/><Group/><Point y="2"/></LightPoints>"#;
    let scene = clean(SceneFile::read, text);
    let again = clean(SceneFile::read, scene.write());
    assert_eq!((&again.root.kind, again.root.children.len()), (&scene.root.kind, 1));
    let Kind::LightPoints(points) = scene.root.kind else { panic!() };
    let expanded: Vec<_> = points.expanded().map(|point| (point.position, point.phase)).collect();
    assert_eq!(
        expanded,
        [([1.0, 0.0, 0.0], 0.5), ([0.0, 2.0, 0.0], 0.0), ([1.0, 0.0, -30.0], 0.25), ([0.0, 2.0, -30.0], 0.75)]
    );
}
