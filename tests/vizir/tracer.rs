use crate::support::*;
use serde_json::json;
use vizir::{Picture, Renderer, Scene, WarningKind};

const SUN: &str = r#"<Light type="Directional"/><Light type="Ambient" colMult="0"/>"#;

fn tracer_fixture() -> Fixture {
    Fixture::with_pipeline("raytrace")
}

fn uniform(name: &str, [a, b, c, d]: [f64; 4]) -> String {
    format!(r#"<Uniform name="{name}" a="{a}" b="{b}" c="{c}" d="{d}"/>"#)
}

fn map(name: &str, image: &str) -> String {
    format!(r#"<Sampler name="{name}" map="{image}"/>"#)
}

/// Returns the ray tracer's picture, and the forward pipeline's.
fn traced_and_rasterised(fixture: &mut Fixture, nodes: &str) -> [Picture; 2] {
    ["raytrace", "forward"].map(|pipeline| {
        fixture.settings.pipeline = Some(pipeline.into());
        fixture.picture(nodes)
    })
}

/// Lit and mapped squares at several slants, one of them mirrored and one seen from behind, behind glass and in fog.
fn showroom(fixture: &Fixture) -> String {
    fixture.png("ramp.png", [16, 16], |x, y| [16 * x as u8, 16 * y as u8, 128, 255 - 8 * x as u8]);
    fixture.png("tilt.png", [1, 1], |_, _| [180, 90, 230, 255]);
    let ramp = |name| format!(r#"<Sampler name="{name}" map="ramp.png" addressU="Clamp" addressV="Clamp"/>"#);
    let gloss = uniform("matSpecParams", [0.4, 0.4, 0.4, 12.0]);
    fixture.model_material("mapped", "", WHITE, 1.0, &(ramp("albedoMap") + &gloss));
    fixture.model_material(
        "tilted",
        "",
        [0.8, 0.5, 0.2],
        1.0,
        &(flag("_F02_NormalMapping") + &map("normalMap", "tilt.png") + &gloss),
    );
    let glow = flag("_F08_EmissiveMap") + &ramp("emissiveMap") + &uniform("matEmissiveCol", [0.3; 4]);
    fixture.model_material("glowing", r#"doubleSided="true""#, GREEN, 1.0, &glow);
    fixture.model_material("pane", r#"class="Translucent""#, WHITE, 0.7, &ramp("albedoMap"));
    [
        r#"<Light type="Directional" rx="-30" ry="20" colMult="0.5"/><Light type="Point" tx="2" tz="-1" radius="9" attLinear="0.3"/>
        <Light type="Spot" ty="1" fov="70" hotspot="20" col_G="0.2" colMult="0.5"/><Fog density="0.05" start="2" end="30"/>
        <Sky material="builtin:materials/sky.material.xml"/>"#
            .into(),
        square("mapped", r#"tx="-2" ty="1.5" tz="-4" ry="30""#),
        square("tilted", r#"tx="2" ty="1.5" tz="-4" rz="20" sx="-1""#),
        square("glowing", r#"tx="-2" ty="-1.5" tz="-4" ry="170""#),
        square("red", r#"tx="2" ty="-1.5" tz="-4" ry="170""#),
        square("pane", r#"tz="-2.5" rx="20""#),
    ]
    .concat()
}

#[test]
fn it_agrees_with_the_forward_pipeline() {
    let mut fixture = tracer_fixture();
    let nodes = showroom(&fixture);
    for samples in [1, 4] {
        fixture.settings.msaa = samples;
        let [traced, drawn] = traced_and_rasterised(&mut fixture, &nodes);
        assert_similar(&traced, &drawn, 3, 20);
    }
}

/// Draws each variant of a scene with the Rust copy of the shading formulas and with the WGSL. Each must also differ from
/// the one before it, so that no term agrees by having no effect.
#[track_caller]
fn each_agrees(fixture: &mut Fixture, variants: impl IntoIterator<Item = String>) {
    let mut previous: Option<Picture> = None;
    for nodes in variants {
        println!("{nodes}");
        let [traced, drawn] = traced_and_rasterised(fixture, &nodes);
        assert_similar(&traced, &drawn, 3, 10);
        assert!(previous.is_none_or(|previous| count_differing(&previous, &traced, 6) > 100), "it changes nothing");
        previous = Some(traced);
    }
}

#[test]
fn each_term_of_a_material_agrees_with_the_wgsl() {
    let mut fixture = tracer_fixture();
    fixture.png("ramp.png", [16, 16], |x, y| [16 * x as u8, 16 * y as u8, 128, 255 - 12 * x as u8]);
    let mut bulge = square_geometry();
    bulge.normals = bulge.positions.iter().map(|[x, y, _]| [(8e3 * x) as i16, (8e3 * y) as i16, 30_750]).collect();
    bulge.colors = vec![[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 128], [255; 4]];
    bulge.uvs[1] = bulge.uvs[0].iter().map(|&[u, v]| [v, u]).collect();
    fixture.write("square.geo", bulge.write());
    let ramp = |name| format!(r#"<Sampler name="{name}" map="ramp.png" addressU="Clamp" addressV="Clamp"/>"#);
    let gloss = uniform("matSpecParams", [0.6, 0.6, 0.6, 8.0]);
    let opacity_map = flag("_F07_OpacityMap") + &ramp("opacityMap");
    let terms = [
        String::new(),
        flag("_F13_Flat"),
        gloss.clone(),
        gloss + &flag("_F11_SpecularMap") + &ramp("specularMap"),
        flag("_F09_VertexColors"),
        ramp("albedoMap"),
        ramp("albedoMap") + &uniform("matUvSets", [1.0; 4]),
        ramp("albedoMap") + &uniform("matUvTransform", [0.5, -0.5, 0.25, 0.75]),
        opacity_map.clone(),
        opacity_map + &uniform("matOpacityFloor", [0.6; 4]),
        String::new(),
        flag("_F10_BumpMap") + &ramp("normalMap") + &uniform("matBumpScale", [4.0; 4]),
    ];
    for (index, term) in terms.iter().enumerate() {
        fixture.model_material(&format!("term{index}"), r#"class="Translucent""#, [0.6, 0.5, 0.4], 0.9, term);
    }
    let light = r#"<Light type="Directional" rx="-30" ry="30"/>"#;
    let lit_square = |index| light.to_owned() + &square(&format!("term{index}"), r#"tz="-1.6""#);
    each_agrees(&mut fixture, (0..terms.len()).map(lit_square));
}

#[test]
fn each_term_of_a_light_of_fog_and_of_the_sky_agrees_with_the_wgsl() {
    let mut fixture = tracer_fixture();
    fixture.model_material("plaster", "", [0.7; 3], 1.0, "");
    fixture.png("ramp.png", [16, 16], |x, y| [16 * x as u8, 16 * y as u8, 128, 255]);
    fixture.material(
        "photo",
        "",
        "builtin:shaders/sky.shader",
        &(flag("_F02_Panorama") + &map("panoramaMap", "ramp.png")),
    );
    let terms = [
        "",
        r#"<Light type="Ambient" col_R="0.2" colMult="0.8"/>"#,
        r#"<Light type="Point" radius="4"/>"#,
        r#"<Light type="Point" radius="50" attConstant="0.5" attLinear="0.2" attQuadratic="0.4"/>"#,
        r#"<Light type="Spot" fov="80" hotspot="30"/>"#,
        r#"<Light type="Spot" fov="80" hotspot="30" falloffExponent="12"/>"#,
        r#"<Fog density="0.4"/>"#,
        r#"<Fog density="0" start="1.5" end="5"/>"#,
        r#"<Sky material="builtin:materials/sky.material.xml"/>"#,
        r#"<Sky material="builtin:materials/sky.material.xml"/><Fog density="0.005" col_R="1" col_G="0" col_B="0"/>"#,
        r#"<Sky material="photo.material.xml" ry="20"/>"#,
    ];
    let slanted = square("plaster", r#"tz="-2.2" rx="-25" sx="1.3" sy="1.3""#);
    each_agrees(&mut fixture, terms.map(|term| slanted.clone() + term));
}

#[test]
fn it_agrees_on_monitors_particles_and_parallel_views() {
    let mut fixture = tracer_fixture();
    fixture.model_material("screen", "", WHITE, 1.0, &(map("albedoMap", "cctv") + UNLIT));
    let channels = r#"<ChannelOverLife channel="size" startMin="0.4"/><ChannelOverLife channel="moveVel" startMin="2"/>
        <ChannelOverLife channel="colR" startMin="1"/><ChannelOverLife channel="colA" startMin="0.6"/>"#;
    fixture
        .write("puff.particle.xml", format!(r#"<ParticleEffect lifeMin="2" lifeMax="2">{channels}</ParticleEffect>"#));
    let nodes = format!(
        r#"<Emitter material="builtin:materials/smoke.material.xml" particleEffect="puff.particle.xml" maxCount="20"
        respawnCount="-1" emissionRate="4" delay="-3" spreadAngle="40" tz="-2" ty="-2" rx="90"/>{}
        <Group tx="50"><Camera outputTex="cctv" outputHeight="32" outputWidth="32" mirror="true" orthographic="true"
        leftPlane="-2" rightPlane="2" bottomPlane="-2" topPlane="2"/>{}</Group>"#,
        square("screen", r#"tz="-4" sx="2" sy="2""#),
        square("green", r#"tx="1" ty="1" tz="-9""#),
    );
    let [traced, drawn] = traced_and_rasterised(&mut fixture, &nodes);
    assert_pixel(&traced, [18, 24], GREEN);
    assert!(pixel(&traced, BOTTOM)[0] > 100, "no particles");
    assert_similar(&traced, &drawn, 3, 10);
}

#[test]
fn shadows_are_exact_and_follow_opacity() {
    let mut fixture = tracer_fixture();
    fixture.model_material("plaster", "", WHITE, 1.0, "");
    fixture.glass("tinted", BLUE, 0.25);
    fixture.png("half.png", [2, 1], |x, _| [255, 255, 255, 255 * x as u8]);
    fixture.model_material("stencil", "", WHITE, 1.0, &(flag("_F05_AlphaTest") + &map("albedoMap", "half.png")));
    // The casters are behind the camera, and the wall has 8 pixels a metre. The pane's diagonal meets pixel centres.
    let nodes = SUN.replace("Directional\"", "Directional\" shadowMapCount=\"1\"")
        + &wall("plaster", 4.0)
        + &square("red", r#"tx="-2" tz="1""#)
        + &square("tinted", r#"tx="2" tz="1""#)
        + &square("stencil", r#"ty="3" tz="1""#);
    let picture = fixture.picture(&nodes);
    for (at, light) in [([23, 32], 0.0), ([24, 32], 1.0), ([48, 31], 0.75), ([28, 8], 1.0), ([36, 8], 0.0)] {
        assert_pixel(&picture, at, [light; 3]);
    }
    fixture.settings.shadows = false;
    assert_pixel(&fixture.picture(&nodes), [23, 32], WHITE);
}

#[test]
fn a_mirror_shows_what_is_behind_the_camera_and_two_mirrors_end() {
    let fixture = tracer_fixture();
    fixture.model_material("mirror", "", BLUE, 1.0, &(uniform("matReflectCol", [0.5; 4]) + UNLIT));
    let behind = |material, size| square(material, &format!(r#"tx="-4" tz="2" ry="180" sx="{size}" sy="{size}""#));
    let picture = fixture.picture(&(wall("mirror", 2.0) + &behind("red", 1)));
    assert_pixel(&picture, LEFT, [0.5, 0.0, 0.5]);
    assert_pixel(&picture, RIGHT, over(BACKGROUND, &[(BLUE, 0.5)]));
    // Half, a quarter, an eighth and so on.
    assert_pixel(&fixture.picture(&(wall("mirror", 2.0) + &behind("mirror", 50))), MIDDLE, BLUE);
}

#[test]
fn glass_bends_rays_by_snell_and_mirrors_by_fresnel() {
    let fixture = tracer_fixture();
    fixture.model_material("crown", r#"class="Translucent""#, WHITE, 0.0, &uniform("matRefraction", [1.5; 4]));
    let slab = square("crown", r#"tz="-1" sx="9" sy="9""#) + &square("crown", r#"tz="-4" ry="180" sx="9" sy="9""#);
    let black = r#"<Sky material="night.material.xml"/>"#;
    let colors = ["zenithCol", "horizonCol", "groundCol"].map(|name| uniform(name, [0.0; 4]));
    fixture.material("night", "", "builtin:shaders/sky.shader", &colors.concat());
    // A ray makes 2 m in the air and 3 m in the glass.
    let slope: f64 = 20.5 / 32.0;
    let reached = 2.0 * slope + 3.0 * (slope.atan().sin() / 1.5).asin().tan();
    let target = square("red", &format!(r#"tx="{reached}" tz="-4.99" sx="0.05""#));
    let picture = fixture.picture(&(slab + black + &wall("green", 5.0) + &target));
    // 4% is mirrored at each face, and some of that comes through after two more.
    assert_pixel(&picture, MIDDLE, [0.0, 0.96 / 1.04, 0.0]);
    let [red, green, _] = linear(pixel(&picture, RIGHT));
    assert!((0.9..0.93).contains(&red) && green < 0.01, "{red} {green}");
}

#[test]
fn hundreds_of_layers_are_blended_in_order() {
    let fixture = tracer_fixture();
    let colors = [RED, GREEN, BLUE];
    (0..3).for_each(|index| fixture.glass(&format!("glass{index}"), colors[index], 0.01));
    let nodes: String = (0..300)
        .map(|at| at * 7 % 300)
        .map(|at| wall(&format!("glass{}", at / 100), 30.0 - 0.09 * f64::from(at)))
        .collect();
    let layers: Vec<_> = (0..300).map(|at| (colors[at / 100], 0.01)).collect();
    let picture = fixture.picture(&(nodes + &wall("white", 30.0)));
    // The first is on the diagonal between each pane's triangles.
    [[32, 31], LEFT].into_iter().for_each(|at| assert_pixel(&picture, at, over(WHITE, &layers)));
}

#[test]
fn an_edge_is_smoothed_by_its_coverage_even_far_from_the_origin() {
    let mut fixture = tracer_fixture();
    fixture.settings.msaa = 16;
    // The square ends 3/8 of the way through pixel 40.
    let nodes = format!(
        r#"<Group tx="6000000"><Camera name="Far" {LENS}/>{}</Group>"#,
        square("white", r#"tx="0.046875" tz="-4""#)
    );
    let (mut scene, mut renderer) = fixture.open(&nodes).unwrap();
    let view = scene.player().view().with_pose([6e6, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]);
    assert_pixel(&renderer.picture(&mut scene, &view).unwrap(), [40, 32], over(BACKGROUND, &[(WHITE, 0.375)]));
}

#[test]
fn the_command_needs_no_adapter_and_any_number_of_threads_gives_the_same_bytes() {
    let fixture = tracer_fixture();
    fixture.scene_file(&showroom(&fixture));
    let [one, five] = ["1", "5"].map(|threads| {
        let mut command = fixture.command("render set.scene.xml --pipeline raytrace --size 96x64 -o traced.png");
        expect_exit(command.env("RAYON_NUM_THREADS", threads).env("WGPU_BACKEND", "metal"), 0);
        std::fs::read(fixture.path("traced.png")).unwrap()
    });
    assert!(one == five);
}

#[test]
fn it_follows_commands_and_refuses_nodes_that_it_cannot_load() {
    let fixture = tracer_fixture();
    let mut engine = fixture.engine(&square("red", r#"name="Crate" tz="-4""#));
    fixture.model_material("broken", "", WHITE, 1.0, &map("albedoMap", "lost.png"));
    let refused = engine.run(&json!({"cmd": "add", "name": "New", "xml": wall("broken", 2.0)}).try_into().unwrap());
    assert_mentions(&refused.unwrap_err().to_string(), &["broken.material.xml", "lost.png"]);
    run(&mut engine, &json!({"cmd": "add", "name": "New", "xml": wall("green", 9.0)}).to_string());
    run(&mut engine, r#"{"cmd":"set","node":"Crate","position":[-2,0,-4]}"#);
    run(&mut engine, &json!({"cmd": "snapshot", "path": fixture.path("now.png")}).to_string());
    assert_eq!([LEFT, MIDDLE].map(|at| saved_pixel(&fixture.path("now.png"), at)), [[255, 0, 0], [0, 255, 0]]);
}

#[test]
fn what_it_cannot_run_is_shaded_by_its_values_with_a_warning() {
    let mut fixture = tracer_fixture();
    fixture.write("own.shader", "[[FX]]\nfloat4 matDiffuseCol = {0, 0.5, 0, 1};\n");
    fixture.material("own", "", "own.shader", "");
    fixture.model_material("wires", "", RED, 1.0, &flag("_F16_Wireframe"));
    let flattened = square("red", r#"sx="0" sy="0""#) + &square("red", r#"tz="-1e30""#);
    let nodes = SUN.to_owned() + &wall("own", 4.0) + &square("wires", r#"tx="-2" tz="-3" sz="0""#) + &flattened;
    let mut scene = Scene::open(fixture.scene_file(&nodes)).unwrap();
    let mut renderer = Renderer::open(&scene, &fixture.settings).unwrap();
    let view = scene.player().view();
    let [warning] = renderer.warnings() else { panic!("{:?}", renderer.warnings()) };
    assert_eq!((warning.kind(), warning.count()), (WarningKind::Material, 2));
    assert_mentions(
        &format!("{warning} {}", warning.details()[1]),
        &["own.material.xml:2", "own.shader", "_F16_Wireframe"],
    );
    let picture = renderer.picture(&mut scene, &view).unwrap();
    assert_pixel(&picture, MIDDLE, [0.0, 0.5, 0.0]);
    assert_pixel(&picture, LEFT, RED);
    fixture.settings.size = [20_000, 1];
    assert_mentions(&fixture.open_error(""), &["20000", "16384"]);
}
