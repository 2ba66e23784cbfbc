//! Bloom, by docs/picture.md.

use crate::support::*;
use vizir::{Picture, Projection, View};

/// The share of the light that `physical` scatters.
const SCATTERED: f64 = 0.04;

fn fixture(side: u32) -> Fixture {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.bloom = true;
    fixture.settings.size = [side; 2];
    fixture.model_material("black", "", BLACK, 1.0, UNLIT);
    fixture
}

/// A view whose window runs from -0.25 to 0.25.
fn view() -> View {
    let degrees = 2.0 * 0.25f64.atan().to_degrees();
    View::look_at([0.0; 3], [0.0, 0.0, -1.0]).with_projection(Projection::VerticalFov { degrees }).unwrap()
}

/// A lamp that is 1/64 of the picture wide and high, moved by a share of its width.
fn lamp(material: &str, shift: f64) -> String {
    let half = 0.25 / 64.0;
    wall("black", 2.0) + &square(material, &format!(r#"tx="{}" tz="-1" sx="{half}" sy="{half}""#, 2.0 * half * shift))
}

fn green(picture: &Picture, at: [u32; 2]) -> f64 {
    linear(pixel(picture, at))[1]
}

#[test]
fn bloom_moves_light_and_makes_none() {
    let fixture = fixture(128);
    fixture.model_material("grey", "", [0.3; 3], 1.0, UNLIT);
    let even = fixture.picture(&wall("grey", 2.0));
    [[0, 0], [64, 64], [127, 127]].into_iter().for_each(|at| assert_pixel(&even, at, [0.3; 3]));

    // The lamp's own four pixels are clipped.
    fixture.model_material("lamp", "", [200.0; 3], 1.0, UNLIT);
    let glow = 128.0 * 128.0 * mean_green(&fixture.picture_from(&view(), &lamp("lamp", 0.0))) - 4.0;
    assert!((glow / (4.0 * 200.0 * SCATTERED) - 1.0).abs() < 0.06, "{glow}");
}

#[test]
fn a_glow_is_wide_and_the_same_at_any_resolution() {
    let profile = |side: u32| {
        let fixture = fixture(side);
        fixture.model_material("lamp", "", [1000.0; 3], 1.0, UNLIT);
        let picture = fixture.picture_from(&view(), &lamp("lamp", 0.0));
        // At 1.8, 2.7 and 3.6 degrees, each between two pixels.
        let between = |x| (green(&picture, [x - 1, side / 2]) + green(&picture, [x, side / 2])) / 2.0;
        [4, 6, 8].map(|step| between(side / 2 + step * side / 64))
    };
    let reference = profile(512);
    assert!(reference[2] > 0.003 && reference.is_sorted_by(|near, far| near > far), "{reference:?}");
    let halved = profile(256);
    assert!((0..3).all(|at| (halved[at] / reference[at] - 1.0).abs() < 0.08), "{halved:?} and {reference:?}");
    // Levels are an octave apart, so at other ratios of size the faint tail is another mix of blurs.
    let other = profile(384);
    assert!((0..3).all(|at| (other[at] - reference[at]).abs() < 0.04 * reference[0]), "{other:?} and {reference:?}");
}

#[test]
fn a_small_lamps_glow_is_steady_as_it_moves() {
    let fixture = fixture(256);
    fixture.model_material("lamp", "", [1000.0; 3], 1.0, UNLIT);
    let glows = [0, 1, 2, 3, 5].map(|step| {
        let picture = fixture.picture_from(&view(), &lamp("lamp", f64::from(step)));
        green(&picture, [128 + 4 * step, 144])
    });
    assert!(glows.iter().all(|glow| (glow / glows[0] - 1.0).abs() < 0.08), "{glows:?}");
}

#[test]
fn a_nan_or_an_infinity_stays_in_its_pixels() {
    let mut fixture = fixture(128);
    fixture.settings.ambient_occlusion = true;
    fixture.settings.msaa = 4;
    let plain = fixture.picture_from(&view(), &lamp("black", 0.0));
    let bodies = [
        "return vec4f(bad);",
        "return vec4f(shade(Surface(vec3f(), vec3f(), vec3f(bad), 1.0, vec3f(), 1.0, vec3f()), vec2f()), 1.0);",
    ];
    for (body, numerator) in bodies.into_iter().flat_map(|body| [(body, 0.0), (body, 1.0)]) {
        let shader = format!(
            r#"[[FX]]
            float4 ratio;
            context OPAQUE {{ VertexShader = compile WGSL VS; PixelShader = compile WGSL FS; }}
            [[VS]]
            @vertex fn main(@builtin(instance_index) index: u32, @location(0) position: vec3f) -> @builtin(position) vec4f {{
                return frame.clip_from_world * vec4f(vec4f(position, 1.0) * instances[index].world, 1.0);
            }}
            [[FS]]
            #include "builtin:shaders/include/lighting.wgsl"
            @fragment fn main() -> @location(0) vec4f {{
                let bad = material.ratio.x / material.ratio.y;
                {body}
            }}"#
        );
        fixture.write("bad.shader", shader);
        fixture.material("bad", "", "bad.shader", &uniform("ratio", &[numerator]));
        assert_similar(&fixture.picture_from(&view(), &lamp("bad", 0.0)), &plain, 0, 4);
    }
}
