//! Order-independent transparency (OIT): translucent layers are sorted at each pixel.

use crate::support::*;
use glam::{DMat3, DVec3};
use vizir::{Picture, Statistics};
use vizir_formats::geometry::Geometry;

/// A pane that fills the view, through the point 4 m ahead, turned about the vertical. A positive angle brings its left
/// side nearer.
fn rotated_pane(material: &str, degrees: f64) -> String {
    square(material, &format!(r#"tz="-4" ry="{degrees}" sx="30" sy="30""#))
}

/// Returns the nodes of panes that all cross in the middle of the picture, and their layers at its left, farthest
/// first.
fn crossing_panes(fixture: &Fixture, count: usize, opacity: f64) -> (String, Vec<(Color, f64)>) {
    let colors = [RED, GREEN, BLUE];
    (0..3).for_each(|at| fixture.glass(&format!("g{at}"), colors[at], opacity));
    let pane = |at: usize| rotated_pane(&format!("g{}", at % 3), 60.0 * at as f64 / count as f64 - 30.0);
    ((0..count).map(pane).collect(), (0..count).map(|at| (colors[at % 3], opacity)).collect())
}

fn picture_and_statistics(fixture: &Fixture, nodes: &str) -> (Picture, Statistics) {
    let (mut scene, mut renderer) = fixture.open(nodes).unwrap();
    let view = scene.player().view();
    let loaded = renderer.statistics().render_pipelines;
    let picture = renderer.picture(&mut scene, &view).unwrap();
    assert_eq!((renderer.warnings(), renderer.statistics().render_pipelines), (&[][..], loaded));
    (picture, renderer.statistics())
}

#[test]
fn thirty_two_crossing_panes_are_exact_and_sorting_them_whole_is_not() {
    for (pipeline, msaa) in [("forward", 1), ("forward", 4), ("deferred", 1)] {
        let mut fixture = Fixture::with_pipeline(pipeline);
        fixture.settings.msaa = msaa;
        let (nodes, layers) = crossing_panes(&fixture, 32, 0.2);
        let (picture, statistics) = picture_and_statistics(&fixture, &nodes);
        let reversed: Vec<_> = layers.iter().rev().copied().collect();
        // Every pixel counts, those on the panes' diagonals too.
        for (x, y) in (0..31).flat_map(|x| (0..SIDE).map(move |y| (x, y))) {
            assert_pixel(&picture, [x, y], over(BACKGROUND, &layers));
            assert_pixel(&picture, [SIDE - 1 - x, y], over(BACKGROUND, &reversed));
        }
        assert_eq!(statistics.overflowed_pixels, 0);
        fixture.settings.exact_translucency = false;
        assert!(count_differing(&picture, &fixture.picture(&nodes), 8) > 1500);
    }
}

#[test]
fn past_the_limit_the_nearest_layers_stay_right_and_a_counter_says_so() {
    for (msaa, count) in [(1, 100), (4, 150)] {
        let mut fixture = Fixture::new();
        fixture.settings.msaa = msaa;
        let (nodes, layers) = crossing_panes(&fixture, count, 0.2);
        let (picture, statistics) = picture_and_statistics(&fixture, &nodes);
        assert_pixel(&picture, LEFT, over(BACKGROUND, &layers));
        assert_pixel(&picture, RIGHT, over(BACKGROUND, &layers.iter().rev().copied().collect::<Vec<_>>()));
        assert_eq!(statistics.overflowed_pixels, 64 * 64);
    }
}

#[test]
fn past_the_limit_no_layer_is_lost_and_the_picture_repeats() {
    let fixture = Fixture::with_pipeline("hdr");
    fixture.glass("dark", BLACK, 0.02);
    let panes: String = (0..80).map(|at| rotated_pane("dark", f64::from(at) / 2.0 - 20.0)).collect();
    let engine = &mut fixture.engine(&(panes + &wall("white", 20.0)));
    let first = engine.picture().unwrap();
    assert_pixel(&first, LEFT, [0.98f64.powi(80); 3]);
    assert_eq!(first, engine.picture().unwrap());
}

/// Panes and opaque squares at random, against rays cast through each of a pixel's samples.
#[test]
fn a_heap_of_panes_equals_a_ray_traced_one() {
    let paints = [("r", RED, 0.5), ("g", GREEN, 0.3), ("b", BLUE, 0.7), ("white", WHITE, 1.0)];
    let mut random = fastrand::Rng::with_seed(5);
    let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
    let panes: Vec<_> = (0..40)
        .map(|at| {
            (
                paints[at % 4],
                DVec3::new(between(-3.0, 3.0), between(-3.0, 3.0), between(-9.0, -2.0)),
                between(-80.0, 80.0),
            )
        })
        .collect();
    let trace = |ray: DVec3| {
        let hit = |&((_, color, opacity), centre, degrees): &((&str, Color, f64), DVec3, f64)| {
            let turn = DMat3::from_rotation_y(-degrees.to_radians());
            let from = turn * -centre;
            let along = turn * ray;
            let distance = -from.z / along.z;
            (from.z > 0.0 && distance > 0.0 && (from + along * distance).abs().max_element() < 1.0)
                .then_some((distance, (color, opacity)))
        };
        let mut hits: Vec<_> = panes.iter().filter_map(hit).collect();
        hits.sort_by(|a, b| b.0.total_cmp(&a.0));
        DVec3::from(over(BACKGROUND, &hits.into_iter().map(|(_, layer)| layer).collect::<Vec<_>>()))
    };
    let nodes = panes.iter().map(|((name, ..), at, degrees)| {
        square(name, &format!(r#"tx="{}" ty="{}" tz="{}" ry="{degrees}""#, at.x, at.y, at.z))
    });
    let nodes: String = nodes.collect();

    let four = [[-2.0, -6.0], [6.0, -2.0], [-6.0, 2.0], [2.0, 6.0]];
    for (side, samples) in [(96, &[[0.0; 2]][..]), (600, &four)] {
        let mut fixture = Fixture::new();
        fixture.settings.size = [side; 2];
        fixture.settings.msaa = samples.len() as u32;
        paints[..3].iter().for_each(|&(name, color, opacity)| fixture.glass(name, color, opacity));
        let picture = fixture.picture(&nodes);
        let is_wrong = |&(x, y): &(u32, u32)| {
            let ray = |[right, up]: &[f64; 2]| {
                let at =
                    |pixel: u32, offset: f64| (f64::from(pixel) + 0.5 + offset / 16.0) / f64::from(side) * 2.0 - 1.0;
                DVec3::new(at(x, *right), at(side - 1 - y, *up), -1.0)
            };
            let wanted = samples.iter().map(|it| trace(ray(it))).sum::<DVec3>() / samples.len() as f64;
            !DVec3::from(linear(pixel(&picture, [x, y]))).abs_diff_eq(wanted, 0.02)
        };
        // With several samples, two panes that cross within a pixel are ordered by their depths at its middle.
        let tried = || (0..side).flat_map(|x| (0..side).map(move |y| (x, y))).step_by(1 + side as usize / 100);
        let wrong = tried().filter(is_wrong).count();
        assert!(wrong * 400 < tried().count(), "{wrong} of {} pixels are wrong", tried().count());
    }
}

#[test]
fn an_authors_blend_modes_are_exact_in_wgsl_and_glsl() {
    let wgsl = "[[VS]]\n@vertex fn main(@builtin(instance_index) index: u32, @location(0) at: vec3f) -> @builtin(position) vec4f {
        return frame.clip_from_world * vec4f(vec4f(at, 1.0) * instances[index].world, 1.0); }
        [[FS]]\n@fragment fn main() -> @location(0) vec4f { return vec4f(0.8, 0.4, 0.2, 0.5); }";
    let glsl = "[[VS]]\nuniform mat4 viewProjMat, worldMat; attribute vec3 vertPos;
        void main() { gl_Position = viewProjMat * worldMat * vec4(vertPos, 1.0); }
        [[FS]]\n#version 120\nvoid main() { if (gl_FragCoord.y < 20.0) discard; gl_FragColor = vec4(0.8, 0.4, 0.2, 0.5); }";
    let own = [0.8, 0.4, 0.2];
    type Blend = fn(f64, f64) -> f64;
    let modes: [(_, _, _, Blend); 4] = [
        ("GLSL", glsl, "Blend", |own, back| (own + back) / 2.0),
        ("WGSL", wgsl, "AddBlended", |own, back| own / 2.0 + back),
        ("GLSL", glsl, "Mult", |own, back| own * back),
        ("WGSL", wgsl, "{One, OneMinusSrcColor}", |own, back| own + back * (1.0 - own)),
    ];
    for (language, code, mode, blend) in modes {
        let fixture = Fixture::new();
        let stages = format!("VertexShader = compile {language} VS; PixelShader = compile {language} FS;");
        fixture.write(
            "own.shader",
            format!("[[FX]]\ncontext TRANSLUCENT {{ {stages} ZWriteEnable = false; BlendMode = {mode}; }}\n{code}"),
        );
        fixture.material("own", r#"class="Translucent""#, "own.shader", "");
        fixture.glass("glass", GREEN, 0.5);
        let (picture, _) =
            picture_and_statistics(&fixture, &(rotated_pane("own", 20.0) + &rotated_pane("glass", -20.0)));
        let apply = |back: Color| [0, 1, 2].map(|at| blend(own[at], back[at]));
        assert_pixel(&picture, LEFT, apply(over(BACKGROUND, &[(GREEN, 0.5)])));
        assert_pixel(&picture, RIGHT, over(apply(BACKGROUND), &[(GREEN, 0.5)]));
        assert_eq!(pixel(&picture, [12, 60]) == pixel(&picture, LEFT), language == "WGSL");
    }
}

#[test]
fn a_pane_cuts_through_a_particle() {
    let fixture = Fixture::new();
    let channels = [("size", 90.0), ("colG", 1.0), ("colA", 0.5)]
        .map(|(name, start)| format!(r#"<ChannelOverLife channel="{name}" startMin="{start}"/>"#));
    fixture.write(
        "a.particle.xml",
        format!(r#"<ParticleEffect lifeMin="9" lifeMax="9">{}</ParticleEffect>"#, channels.concat()),
    );
    fixture.glass("glass", RED, 0.5);
    let emitter = r#"<Emitter tz="-4" material="builtin:materials/smoke.material.xml" particleEffect="a.particle.xml"
        maxCount="1" respawnCount="1" emissionRate="1"/>"#;
    let (picture, _) = picture_and_statistics(&fixture, &(rotated_pane("glass", 20.0) + emitter));
    assert_pixel(&picture, LEFT, over(BACKGROUND, &[(GREEN, 0.5), (RED, 0.5)]));
    assert_pixel(&picture, RIGHT, over(BACKGROUND, &[(RED, 0.5), (GREEN, 0.5)]));
}

#[test]
fn a_guards_solid_texels_pass_against_their_own_depth() {
    let mut fixture = Fixture::new();
    fixture.settings.msaa = 4;
    fixture.glass("glass", BLUE, 0.5);
    fixture.model_material("guard", r#"class="Translucent.Cutout""#, RED, 1.0, UNLIT);
    let picture = fixture.picture(&(rotated_pane("guard", 33.0) + &rotated_pane("glass", -20.0)));
    for (x, y) in (0..31).flat_map(|x| (0..SIDE).map(move |y| (x, y))) {
        assert_pixel(&picture, [x, y], RED);
        assert_pixel(&picture, [SIDE - 1 - x, y], [0.5, 0.0, 0.5]);
    }
}

#[test]
fn panes_that_some_order_draws_right_cost_no_more_than_sorted_ones() {
    let mut fixture = Fixture::new();
    let (intersecting, _) = crossing_panes(&fixture, 2, 0.5);
    let apart =
        [wall("g0", 1.0), square("g1", r#"tx="-3" tz="-5" ry="40""#), square("g2", r#"tx="3" tz="-5" ry="-40""#)]
            .concat();
    let calls =
        |fixture: &Fixture| [&apart, &intersecting].map(|nodes| picture_and_statistics(fixture, nodes).1.draw_calls);
    let exact = calls(&fixture);
    fixture.settings.exact_translucency = false;
    assert_eq!((exact, calls(&fixture)), ([3, 5], [3, 2]));
}

/// Returns a picture, and how many passes of the A-buffer it took: to capture, and to spill.
fn picture_and_passes(fixture: &Fixture, nodes: &str) -> (Picture, [usize; 2]) {
    let (mut scene, mut renderer) = fixture.open(nodes).unwrap();
    let view = scene.player().view();
    let picture = renderer.picture(&mut scene, &view).unwrap();
    let count = |name| renderer.pass_times().iter().find(|pass| pass.name == name).map_or(0, |pass| pass.count);
    (picture, ["OIT capture", "OIT spill"].map(count))
}

/// Returns a model of squares, each moved along x. They are one mesh.
fn row_of_squares(fixture: &Fixture, offsets: &[f32], material: &str, attributes: &str) -> String {
    let square = square_geometry();
    let mut row = Geometry::default();
    for offset in offsets {
        row.indices.extend(square.indices.iter().map(|index| index + row.positions.len() as u32));
        row.positions.extend(square.positions.iter().map(|&[x, y, z]| [x + offset, y, z]));
        row.normals.extend(&square.normals);
        row.uvs[0].extend(&square.uvs[0]);
    }
    fixture.write("row.geo", row.write());
    let mesh =
        format!(r#"<Mesh material="{material}.material.xml" batchStart="0" batchCount="{}"/>"#, row.indices.len());
    format!(r#"<Model geometry="row.geo" {attributes}>{mesh}</Model>"#)
}

#[test]
fn strips_join_without_a_seam() {
    let mut fixture = Fixture::new();
    fixture.settings.msaa = 4;
    let (nodes, layers) = crossing_panes(&fixture, 20, 0.2);
    fixture.settings.size = [500, 500];
    let (picture, passes) = picture_and_passes(&fixture, &nodes);
    assert_eq!(passes, [3, 3]);
    (0..500)
        .flat_map(|y| [0, 1, 100].map(|x| [x, y]))
        .for_each(|at| assert_pixel(&picture, at, over(BACKGROUND, &layers)));
}

#[test]
fn a_row_of_tiles_that_the_a_buffer_cannot_hold_is_cut_without_a_seam() {
    let mut fixture = Fixture::new();
    fixture.settings.msaa = 4;
    fixture.settings.size = [4400, 2];
    let (_, layers) = crossing_panes(&fixture, 32, 0.2);
    let pane = |at: i32| square(&format!("g{}", at % 3), &format!(r#"tz="-4" rx="{}" sx="2e4" sy="30""#, at - 16));
    let (picture, passes) = picture_and_passes(&fixture, &(0..32).map(pane).collect::<String>());
    assert_eq!(passes, [2, 2]);
    (0..4400).for_each(|x| assert_pixel(&picture, [x, 0], over(BACKGROUND, &layers)));
}

#[test]
fn room_is_kept_by_a_meshs_layers_and_only_where_it_lies() {
    let mut fixture = Fixture::new();
    fixture.settings.size = [640, 640];
    // A deep heap in one place, and over all the picture a sheet of 80 triangles that cuts through it.
    (0..3).for_each(|at| fixture.glass(&format!("g{at}"), [RED, GREEN, BLUE][at], 0.2));
    let heap = (0..28).map(|at| square("g0", &format!(r#"tz="-4" ry="{}" sx="0.2" sy="4""#, at + 10)));
    let offsets: Vec<_> = (0..40).map(|at| 2.0 * at as f32 - 39.0).collect();
    let sheet = row_of_squares(&fixture, &offsets, "g1", r#"tz="-4" ry="-10" sx="0.2" sy="9""#);
    let (picture, passes) = picture_and_passes(&fixture, &(heap.collect::<String>() + &sheet));
    assert_eq!(passes, [1, 1]);
    assert_pixel(&picture, [100, 320], over(BACKGROUND, &[(GREEN, 0.2)]));
    assert_pixel(&picture, [326, 320], over(over(BACKGROUND, &[(RED, 0.2); 28]), &[(GREEN, 0.2)]));
}

#[test]
fn a_mesh_that_covers_itself_or_that_a_shader_folds_loses_no_layer() {
    let fixture = Fixture::new();
    fixture.glass("glass", GREEN, 0.2);
    fixture.glass("tint", RED, 0.2);
    fixture.write(
        "fold.shader",
        "[[FX]]\ncontext TRANSLUCENT { VertexShader = compile WGSL VS; PixelShader = compile WGSL FS;
            ZWriteEnable = false; BlendMode = Blend; }
        [[VS]]\n@vertex fn main(@builtin(instance_index) index: u32, @location(0) at: vec3f) -> @builtin(position) vec4f {
            let folded = vec4f(at.x - 4.0 * round(at.x / 4.0), at.yz, 1.0);
            return frame.clip_from_world * vec4f(folded * instances[index].world, 1.0); }
        [[FS]]\n@fragment fn main() -> @location(0) vec4f { return vec4f(1.0, 0.0, 0.0, 0.2); }",
    );
    fixture.material("fold", r#"class="Translucent""#, "fold.shader", "");
    for (material, step) in [("tint", 0.01), ("fold", 4.0)] {
        let offsets = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|at| at * step);
        let row = row_of_squares(&fixture, &offsets, material, r#"tz="-4" ry="20" sx="9" sy="9""#);
        let picture = fixture.picture(&(row + &rotated_pane("glass", -20.0)));
        assert_pixel(&picture, LEFT, over(over(BACKGROUND, &[(GREEN, 0.2)]), &[(RED, 0.2); 6]));
    }
}

/// Rounding folds faces too rarely to test. A shader that leaves its mesh's box overfills a tile in the same way.
#[test]
fn a_tile_with_little_room_loses_no_layer_when_it_overflows() {
    for msaa in [1, 4] {
        let mut fixture = Fixture::new();
        fixture.settings.msaa = msaa;
        fixture.glass("dark", BLACK, 0.1);
        fixture.write(
            "shift.shader",
            "[[FX]]\ncontext TRANSLUCENT { VertexShader = compile WGSL VS; PixelShader = compile WGSL FS;
                ZWriteEnable = false; BlendMode = Blend; }
            [[VS]]\n@vertex fn main(@builtin(instance_index) index: u32, @location(0) at: vec3f) -> @builtin(position) vec4f {
                return frame.clip_from_world * vec4f(vec4f(at, 1.0) * instances[index].world + vec3f(5.0, 0.0, 0.0), 1.0); }
            [[FS]]\n@fragment fn main() -> @location(0) vec4f { return vec4f(0.0, 0.0, 0.0, 0.1); }",
        );
        fixture.material("shift", r#"class="Translucent""#, "shift.shader", "");
        let heap: String = (0..20).map(|at| square("shift", &format!(r#"tx="-2.5" tz="-4" rx="{at}""#))).collect();
        let (picture, statistics) =
            picture_and_statistics(&fixture, &(heap + &rotated_pane("dark", 5.0) + &wall("white", 20.0)));
        assert_pixel(&picture, RIGHT, [0.9f64.powi(21); 3]);
        assert!(statistics.overflowed_pixels > 100);
    }
}

#[test]
fn a_sticker_on_glass_does_not_speckle() {
    let fixture = Fixture::new();
    crossing_panes(&fixture, 0, 0.5);
    let picture = fixture.picture(
        &(square("g0", r#"tz="-4" ry="25" sx="9" sy="9""#) + &square("g1", r#"tz="-4" ry="25" rz="10" sx="3" sy="3""#)),
    );
    for (x, y) in (20..44).flat_map(|x| (20..44).map(move |y| (x, y))) {
        assert_pixel(&picture, [x, y], over(BACKGROUND, &[(RED, 0.5), (GREEN, 0.5)]));
    }
}
