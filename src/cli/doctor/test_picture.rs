//! A test card whose colours follow from formulas, so that no stored picture is needed to verify it.
//!
//! It is six squares of a metre, three across and two down, in the plane z = 0, and seen straight on.

use vizir::{
    Gpu, Picture, Projection, Renderer, Result, Scene, Settings, ToneMapping, View,
    command::{Add, DefineMaterial, DefineMesh, DefineTexture},
};

const PIXELS_PER_METRE: u32 = 64;
const METRES: [u32; 2] = [3, 2];

/// The greatest error of a channel, in steps of 8-bit sRGB. It allows for the slight gloss of `physical`.
const TOLERANCE: u8 = 12;

/// The sun comes from the left, 60 degrees off the card's normal, so a white square reflects half of it.
const SUN: &str =
    r#"<Light type="Directional" ry="-60" col_R="1" col_G="1" col_B="1" shadowMapCount="1" radius="20"/>"#;
const NO_AMBIENT: &str = r#"<Light type="Ambient" col_R="0" col_G="0" col_B="0"/>"#;

/// A point of the card, in metres from its lower left corner, with the sRGB colour that it must have.
struct Probe {
    shows: &'static str,
    point: [f32; 2],
    color: [u8; 3],
}

/// sRGB codes half of white's light as 188.
const PROBES: [Probe; 7] = [
    Probe { shows: "a plain colour", point: [0.5, 1.5], color: [255, 188, 0] },
    Probe { shows: "a texture's left half", point: [1.2, 1.5], color: [0, 255, 255] },
    Probe { shows: "a texture's right half", point: [1.8, 1.5], color: [255, 0, 255] },
    Probe { shows: "the nearer of two surfaces", point: [2.5, 1.5], color: [0, 255, 0] },
    Probe { shows: "blue glass over red", point: [0.5, 0.5], color: [188, 0, 188] },
    Probe { shows: "a lit surface", point: [2.8, 0.5], color: [188, 188, 188] },
    Probe { shows: "a shadow", point: [2.1, 0.5], color: [0, 0, 0] },
];

fn scene() -> Result<Scene> {
    let mut scene = Scene::empty();
    let texels = [[0, 255, 255, 255], [255, 0, 255, 255]].map(|texel: [u8; 4]| texel.repeat(8)).concat();
    scene.define_texture(&DefineTexture::new("halves", [16, 1], texels))?;
    let unlit = |name: &str, color: [f32; 3]| DefineMaterial::new(name).color(color).unlit(true);
    let mut rectangle = |material: DefineMaterial, [left, bottom, right, top]: [f32; 4], z: f32| {
        let name = format!("{} mesh", material.name);
        let corners = [[left, bottom, z], [right, bottom, z], [right, top, z], [left, top, z]];
        let uvs = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        scene.define_material(&material)?;
        scene.define_mesh(&DefineMesh::new(&name, corners).uvs(uvs).indices([0, 1, 2, 2, 3, 0]))?;
        scene.add(&Add::new().mesh(name).material(material.name)).map(drop)
    };
    rectangle(unlit("amber", [1.0, 0.5, 0.0]), [0.0, 1.0, 1.0, 2.0], 0.0)?;
    rectangle(unlit("textured", [1.0; 3]).color_map("halves"), [1.0, 1.0, 2.0, 2.0], 0.0)?;
    // The farther one comes last, and would cover the other with no depth test.
    rectangle(unlit("near", [0.0, 1.0, 0.0]), [2.2, 1.2, 2.8, 1.8], 0.1)?;
    rectangle(unlit("far", [1.0, 0.0, 0.0]), [2.0, 1.0, 3.0, 2.0], 0.0)?;
    rectangle(unlit("behind", [1.0, 0.0, 0.0]), [0.0, 0.0, 1.0, 1.0], 0.0)?;
    rectangle(unlit("glass", [0.0, 0.0, 1.0]).opacity(0.5), [0.2, 0.2, 0.8, 0.8], 0.01)?;
    rectangle(DefineMaterial::new("wall"), [1.0, 0.0, 3.0, 1.0], 0.0)?;
    // Its shadow falls 0.4 tan 60 = 0.69 m to the right.
    rectangle(DefineMaterial::new("shade").color([0.2; 3]), [1.1, 0.2, 1.7, 0.8], 0.4)?;
    scene.add(&Add::new().xml(format!("<Group name=\"Lights\">{SUN}{NO_AMBIENT}</Group>")))?;
    Ok(scene)
}

pub fn draw(gpu: &Gpu, pipeline: &str, msaa: u32) -> Result<Picture> {
    let settings = Settings {
        size: METRES.map(|side| side * PIXELS_PER_METRE),
        pipeline: Some(pipeline.into()),
        msaa,
        tonemap: ToneMapping::None,
        exposure: Some(1.0),
        bloom: false,
        ..Settings::default()
    };
    let [x, y] = METRES.map(|side| f64::from(side) / 2.0);
    let view = View::look_at([x, y, 3.0], [x, y, 0.0]).with_projection(Projection::Orthographic { height: 2.0 * y })?;
    let mut scene = scene()?;
    Renderer::new(gpu, &scene, &settings)?.picture(&mut scene, &view.with_clip_planes(0.1, Some(10.0))?)
}

/// Says where a picture differs from the card.
pub fn faults(picture: &Picture) -> Vec<String> {
    let [width, height] = picture.size().map(|side| side as usize);
    let fault = |Probe { shows, point, color }: &Probe| {
        let [x, y] = point.map(|metres| (metres * PIXELS_PER_METRE as f32) as usize);
        let drawn = &picture.rgb()[3 * ((height - 1 - y) * width + x)..][..3];
        let is_wrong = drawn.iter().zip(color).any(|(drawn, wanted)| drawn.abs_diff(*wanted) > TOLERANCE);
        is_wrong.then(|| format!("{shows} is {drawn:?} and not {color:?}"))
    };
    PROBES.iter().filter_map(fault).collect()
}
