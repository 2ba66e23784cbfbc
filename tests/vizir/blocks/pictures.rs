use super::*;
use vizir::{Picture, View, wgpu};

const MATERIALS: &str = r#"<BlockMaterials>
    <Material name="red" col_R="1" col_G="0" col_B="0"/><Material name="green" col_R="0" col_G="1" col_B="0"/>
    <Material name="blue" col_R="0" col_G="0" col_B="1" opacity="0.4"/></BlockMaterials>"#;

/// Opens a site that is lit so that each face shows its own colour.
fn open(fixture: &Fixture, attributes: &str, others: &str) -> Site {
    fixture.write("plain.xml", MATERIALS);
    let node = format!(r#"<Blocks name="Site" store="site" materials="plain.xml" viewDistance="20" {attributes}/>"#);
    Site(fixture.engine(&format!(r#"{node}<Light type="Ambient"/>{others}"#)))
}

fn picture(site: &mut Site, view: &View) -> Picture {
    site.0.picture_of(view, [SIDE; 2]).unwrap()
}

#[test]
fn each_pixel_shows_what_its_ray_hits() {
    for (pipeline, attributes) in
        [("forward", ""), ("deferred", r#"sx="-1""#), ("hdr", r#"ry="70" sy="1.2""#), ("raytrace", "")]
    {
        let fixture = Fixture::with_pipeline(pipeline);
        let mut site = open(&fixture, attributes, "");
        // Four regions, six cuts and two slabs meet here, and all is half way down a layer.
        site.scatter(4, [[-2, -2, 7], [1, 1, 9]], &["red", "green"]);
        site.fill([-1, -1, 0], [0, 0, 7], "red");
        site.step(0.15);
        run(&mut site.0, r#"{"cmd": "camera", "position": [2, 9, 5], "target": [0, 6.5, 0]}"#);
        let picture = site.0.picture().unwrap();
        let mut counts = [0; 3];
        for [x, y] in (0..SIDE * SIDE).step_by(3).map(|at| [at % SIDE, at / SIDE]) {
            let pick = json!({"cmd": "pick", "x": f64::from(x) + 0.5, "y": f64::from(y) + 0.5});
            let hit = json!(run(&mut site.0, &pick.to_string()))["hit"]["material"].take();
            let [red, green, _] = pixel(&picture, [x, y]).map(i32::from);
            let seen =
                if (red - green).abs() < 50 { Value::Null } else { json!(if red > green { "red" } else { "green" }) };
            counts[if seen != hit { 2 } else { usize::from(hit.is_null()) }] += 1;
        }
        assert!(counts[0] > 200 && counts[1] > 200 && counts[2] <= 5, "{pipeline}: {counts:?}");
    }
}

#[test]
fn only_exposed_faces_are_drawn() {
    let fixture = Fixture::new();
    let view = View::look_at([0.0, 9.0, 30.0], [0.0; 3]);
    let mut site = open(&fixture, "", "");
    let triangles = |site: &mut Site| (picture(site, &view), site.0.statistics().triangles).1;
    site.put([0, 0, 0, 0], "red");
    assert_eq!(triangles(&mut site), 3);
    site.put([0, 0, 0, 2], "red");
    assert_eq!(triangles(&mut site), 2 + 7);
    // Each knot has three rhombi on top, and on the rim a slope and two upright faces, of which two corners share one.
    // Between layers, each knot of the rim shows half a chisel's top or a third of a tooth's bottom, in two triangles.
    let closed = 36 * 6 + 10 * (24 * 3 - 2) + 9 * 24 * 2;
    site.fill([-3, -3, 0], [2, 2, 9], "red");
    assert_eq!(triangles(&mut site), closed);
    site.run("split", json!({"at": [-1, -1, 2], "to": [0, 0, 8]}));
    assert_eq!(triangles(&mut site), closed);
    site.run("remove", json!({"at": [-1, 0, 7, 0]}));
    site.run("join", json!({"at": [-1, -1, 2], "to": [0, 0, 8]}));
    assert_eq!(triangles(&mut site), closed + 3 + 6, "a cavity has three slopes and six triangles of floor");
}

#[test]
fn a_picture_after_edits_equals_one_of_the_same_blocks_freshly_loaded() {
    let fixture = Fixture::new();
    let view = View::look_at([3.0, 12.0, 5.0], [0.0, 6.0, 0.0]);
    let mut site = open(&fixture, "", "");
    site.fill([-3, -3, 0], [2, 2, 8], "stone");
    let mut chance = fastrand::Rng::with_seed(6);
    for round in 0..12 {
        picture(&mut site, &view);
        let at = [chance.i32(-2..2), chance.i32(-2..2), chance.i32(7..9)];
        site.scatter(round, [at, at], &["sand", "clay", "glass"]);
        site.step(0.1);
    }
    site.step(2.0);
    let edited = picture(&mut site, &view);
    let triangles = site.0.statistics().triangles;
    drop(site);
    let mut site = open(&fixture, "", "");
    assert_similar(&picture(&mut site, &view), &edited, 0, 0);
    assert_eq!(site.0.statistics().triangles, triangles);
    run(&mut site.0, r#"{"cmd": "set", "node": "Site", "visible": false}"#);
    assert_pixel(&picture(&mut site, &view), MIDDLE, BACKGROUND);
    run(&mut site.0, r#"{"cmd": "remove", "node": "Site"}"#);
    assert_pixel(&picture(&mut site, &view), MIDDLE, BACKGROUND);
}

#[test]
fn blocks_share_depth_glass_fog_and_shadows_with_meshes() {
    // The top of a chisel fills the middle of the picture, 3 m ahead.
    let placed = format!(r#"rx="90" tx="-0.5" tz="{}""#, -3.0 - LAYER);
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.glass("pane", GREEN, 0.5);
        let middle = |material: &str, others: &str| {
            let mut site = open(&fixture, &placed, others);
            site.put([0, 0, 0, 2], material);
            site.0.picture_of(&View::look_at([0.0; 3], [0.0, 0.0, -1.0]), [SIDE; 2]).unwrap()
        };
        assert_pixel(&middle("red", &(wall("white", 3.1) + &wall("pane", 2.9))), MIDDLE, over(RED, &[(GREEN, 0.5)]));
        let around = wall("white", 5.0) + &wall("pane", 2.9) + &wall("pane", 3.05);
        assert_pixel(&middle("blue", &around), MIDDLE, over(WHITE, &[(GREEN, 0.5), (BLUE, 0.4), (GREEN, 0.5)]));

        // The sun comes from the right. A square shades the chisel, and the chisel a wall.
        fixture.model_material("lit", "", GREEN, 1.0, "");
        let sun = r#"<Light type="Directional" ry="45" shadowMapCount="1" radius="10"/><Fog density="0.1" col_R="0" col_G="0" col_B="0"/>"#;
        let scene = |others: &str| {
            let mut site = Site(fixture.engine(&format!(
                r#"<Blocks name="Site" store="site" materials="plain.xml" {placed}/>{sun}{}{others}"#,
                wall("lit", 4.5)
            )));
            site.put([0, 0, 0, 2], "red");
            site.0.picture().unwrap()
        };
        let open = scene("");
        let shaded = scene(&square("white", r#"tx="2" tz="-1" sx="0.3" sy="0.3""#));
        let [lit, dark] = [&open, &shaded].map(|picture| linear(pixel(picture, MIDDLE))[0]);
        assert!((lit - dark - 0.5f64.sqrt() * (-0.3f64).exp()).abs() < 0.02, "{pipeline}: {lit} and {dark}");
        assert!(pixel(&open, [22, 32])[1] + 40 < pixel(&open, [42, 32])[1], "{pipeline}: the chisel casts no shadow");
    }
}

#[test]
fn glass_blocks_dim_the_sun_by_their_opacity() {
    let mut fixture = Fixture::with_pipeline("physical");
    fixture.settings.tonemap = vizir::ToneMapping::None;
    fixture.settings.bloom = false;
    fixture.write("plain.xml", MATERIALS);
    fixture.model_material("lit", "", GREEN, 1.0, "");
    // The blocks lie behind the eye, and the sun shines through them on a wall.
    let blocks = r#"<Blocks name="Site" store="site" materials="plain.xml" rx="90" tz="1" viewDistance="20"/>"#;
    let sun = r#"<Light type="Directional" shadowMapCount="1" radius="10" colMult="0.5"/>"#;
    let mut site =
        Site(fixture.engine(&[blocks, sun, r#"<Light type="Ambient" colMult="0"/>"#, &wall("lit", 3.0)].concat()));
    let green = |site: &mut Site| linear(pixel(&site.0.picture().unwrap(), MIDDLE))[1];
    let open = green(&mut site);
    site.fill([-2, -2, 0], [2, 2, 1], "blue");
    let shaded = green(&mut site);
    assert!((shaded / open - 0.6).abs() < 0.03, "{shaded} and {open}");
}

#[test]
fn live_pictures_take_up_new_cuts_as_they_come_and_an_edit_at_once() {
    let fixture = Fixture::new();
    let mut site = open(&fixture, "", "");
    site.fill([500, 0, 0], [503, 3, 0], "red");
    let target = GPU.device().create_texture(&wgpu::TextureDescriptor {
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        format: wgpu::TextureFormat::Rgba8Unorm,
        dimension: wgpu::TextureDimension::D2,
        label: None,
        sample_count: 1,
        mip_level_count: 1,
        view_formats: &[],
    });
    let draw = |site: &mut Site, x: f64| {
        site.0.draw(&View::look_at([x, 5.0, 8.0], [503.0, 0.0, 0.0]), &target).unwrap();
        site.0.statistics().triangles
    };
    assert_eq!(draw(&mut site, 0.0), 0, "it is beyond the view distance");
    let pipelines = site.0.statistics().render_pipelines;
    let all = eventually(|| draw(&mut site, 503.0), |&triangles| triangles > 0);
    site.put([504, -2, 0, 0], "blue");
    eventually(|| draw(&mut site, 503.0), |&triangles| triangles == all + 3);
    site.run("remove", json!({"at": [504, -2, 0]}));
    assert_eq!((draw(&mut site, 503.0), site.0.statistics().render_pipelines), (all, pipelines));
}

#[test]
fn line_modes_show_the_edges_of_faces() {
    for (mode, middle) in [("wireframe", true), ("hidden-line", false)] {
        let mut fixture = Fixture::new();
        fixture.settings.shading = Some(mode.into());
        let mut site = open(&fixture, "", "");
        site.put([0, 0, 0, 0], "red");
        // From here the far edge of the tooth lies behind the middle of its near face.
        let picture = picture(&mut site, &View::look_at([0.5, 0.3, 2.0], [0.5, 0.3, 0.0]));
        let lines = |columns: std::ops::Range<u32>| columns.filter(|&x| pixel(&picture, [x, 32])[1] > 150).count();
        assert_eq!([lines(0..28) > 0, lines(28..36) > 0, lines(36..64) > 0], [true, middle, true], "{mode}");
    }
}

#[test]
fn a_monitor_shows_the_blocks_around_its_own_camera_and_the_picture_does_not() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="cctv"/>"#));
        let camera = format!(r#"<Camera name="CCTV" tx="300" ty="9" rx="-90" outputTex="cctv" {LENS}/>"#);
        let mut site = open(&fixture, "", &(camera + &square("screen", r#"tz="-2" ty="9""#)));
        site.fill([290, -10, 0], [310, 10, 3], "red");
        site.fill([-10, -10, 0], [10, 10, 0], "green");
        let at_screen = View::look_at([0.0, 9.0, 0.0], [0.0, 9.0, -2.0]);
        let is_red = |[red, green, _]: [u8; 3]| red > 200 && green < 50;
        assert!(is_red(pixel(&picture(&mut site, &at_screen), MIDDLE)), "{pipeline}");
        assert_pixel(&picture(&mut site, &View::look_at([0.0, 30.0, 9.0], [300.0, 2.0, 0.0])), MIDDLE, BACKGROUND);
        assert!(pixel(&picture(&mut site, &View::look_at([0.0, 5.0, 1.0], [0.0; 3])), MIDDLE)[1] > 200);

        run(&mut site.0, r#"{"cmd": "set", "node": "CCTV", "position": [-900, 9, 0]}"#);
        assert!(!is_red(pixel(&picture(&mut site, &at_screen), MIDDLE)));
        site.fill([-910, -10, 0], [-890, 10, 0], "red");
        assert!(is_red(pixel(&picture(&mut site, &at_screen), MIDDLE)), "{pipeline}");
    }
}

#[test]
fn blocks_count_in_the_bounds_and_are_framed() {
    let fixture = Fixture::new();
    let mut site = open(&fixture, r#"tx="7""#, "");
    assert_eq!(site.0.scene().info().unwrap().bounds, None);
    site.put([500, 0, 0, 0], "red");
    site.put([502, 2, 0, 0], "red");
    let [min, max] = site.0.scene().info().unwrap().bounds.unwrap();
    assert_near(min, [507.0, 0.0, point(0.0, 3.0, 0.0).z]);
    assert_near(max, [511.0, LAYER, 0.0]);

    // The second field is far wider than what is drawn at once.
    for reach in [3, 150] {
        site.fill([500 - reach, -reach, 0], [500 + reach, reach, 0], "red");
        site.0.close().unwrap();
        let bare = r#"<Blocks store="site" materials="plain.xml" viewDistance="40"/>"#;
        let mut scene = Scene::open(fixture.write("bare.scene.xml", bare)).unwrap();
        let view = scene.player().view();
        let picture =
            vizir::Renderer::new(&GPU, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap();
        let [red, green, _] = pixel(&picture, MIDDLE);
        assert!(red > 100 && green < 50, "{reach}");
    }
}
