//! The control building's materials and their procedural textures, most of them drawn from signed distances.

use crate::cli::demo::{
    File,
    collada::{ColladaWriter, Material},
    noise::noise,
};
use glam::{DVec2, DVec3, DVec4};
use vizir_formats::texture::encode_png;

/// The name, sRGB colour and specular level of each untextured material.
const PLAIN: [(&str, [f64; 3], f64); 16] = [
    ("Yellow", [0.96, 0.72, 0.08], 0.45),
    ("Frame", [0.24, 0.36, 0.5], 0.3),
    ("Dark", [0.15, 0.16, 0.18], 0.3),
    ("Steel", [0.62, 0.65, 0.69], 0.9),
    ("White", [0.86, 0.87, 0.86], 0.4),
    ("Green", [0.16, 0.47, 0.4], 0.45),
    ("Red", [0.74, 0.16, 0.12], 0.45),
    ("Blue", [0.12, 0.33, 0.68], 0.5),
    ("Plaster", [0.88, 0.87, 0.83], 0.0),
    ("Teal", [0.16, 0.5, 0.56], 0.0),
    ("Slate", [0.36, 0.44, 0.55], 0.0),
    ("Orange", [0.92, 0.47, 0.16], 0.0),
    ("Sage", [0.55, 0.68, 0.55], 0.0),
    ("Grey", [0.7, 0.72, 0.73], 0.0),
    ("Leaf", [0.25, 0.52, 0.22], 0.0),
    ("Grass", [0.42, 0.52, 0.3], 0.0),
];

/// A material with a procedural texture of the same name.
struct TexturedMaterial {
    name: &'static str,
    material: Material,
    /// The texture's width and height.
    side: u32,
    /// Returns the sRGB colour and alpha at a texture coordinate.
    texel: fn(DVec2) -> DVec4,
}

const MATT: Material = Material::DiffuseMap { specular: 0.0 };

const TEXTURED: [TexturedMaterial; 10] = [
    TexturedMaterial { name: "Concrete", material: Material::DiffuseMap { specular: 0.3 }, side: 512, texel: concrete },
    TexturedMaterial { name: "Hazard", material: Material::DiffuseMap { specular: 0.3 }, side: 128, texel: hazard },
    TexturedMaterial { name: "Glass", material: Material::Translucent { specular: 1.0 }, side: 128, texel: glass },
    TexturedMaterial { name: "Carpet", material: MATT, side: 128, texel: carpet },
    TexturedMaterial { name: "Lino", material: MATT, side: 128, texel: lino },
    TexturedMaterial { name: "Tiles", material: MATT, side: 64, texel: tiles },
    TexturedMaterial { name: "Oak", material: MATT, side: 128, texel: oak },
    TexturedMaterial { name: "Cubicle", material: MATT, side: 256, texel: cubicle },
    TexturedMaterial { name: "Mimic", material: Material::EmissiveMap, side: 512, texel: mimic },
    TexturedMaterial { name: "Trend", material: Material::EmissiveMap, side: 128, texel: trend },
];

/// Adds the materials, and returns their textures.
pub fn add(collada: &mut ColladaWriter) -> Vec<File> {
    for (name, color, specular) in PLAIN {
        collada.material(name, Material::Plain { color, specular });
    }
    collada.material("Signal", Material::Emissive([0.2, 2.0, 0.6]));
    collada.material("Panel", Material::Emissive([10.0, 9.9, 9.7]));
    let add_textured = |TexturedMaterial { name, material, side, texel }| {
        collada.material(name, material);
        let uvs = (0..side * side)
            .map(|index| (DVec2::new((index % side).into(), (index / side).into()) + 0.5) / f64::from(side));
        let texels: Vec<u8> =
            uvs.flat_map(|uv| texel(uv).to_array().map(|value| (value * 255.0).round() as u8)).collect();
        (format!("images/{name}.png"), encode_png(side, side, &texels))
    };
    TEXTURED.map(add_textured).into()
}

/// Returns the anti-aliased coverage at a signed distance from a shape's edge, which is negative inside. The edge is 1
/// / `sharpness` wide.
fn coverage(distance: f64, sharpness: f64) -> f64 {
    (0.5 - distance * sharpness).clamp(0.0, 1.0)
}

fn box_distance(at: DVec2, middle: [f64; 2], half: [f64; 2]) -> f64 {
    ((at - DVec2::from(middle)).abs() - DVec2::from(half)).max_element()
}

/// Returns a random number from 0 to 1 for each cell of a grid.
fn cell_hash(cell: DVec2) -> f64 {
    fastrand::Rng::with_seed((cell.x as u64 * 97 + cell.y as u64 + 3).wrapping_mul(0x9E37_79B9_7F4A_7C15)).f64()
}

fn concrete(uv: DVec2) -> DVec4 {
    let stains = 0.07 * noise(uv, 3) + 0.05 * noise(uv, 9) + 0.035 * noise(uv, 31) + 0.04 * noise(uv, 200);
    let joint = if uv.min_element() < 0.005 { 0.72 } else { 1.0 };
    ((DVec3::new(0.66, 0.65, 0.62) + stains) * joint).extend(1.0)
}

fn hazard(uv: DVec2) -> DVec4 {
    let is_yellow = (2.0 * (uv.x + uv.y)).fract() < 0.5;
    (if is_yellow { DVec3::new(0.96, 0.74, 0.08) } else { DVec3::splat(0.12) } + 0.06 * noise(uv, 16)).extend(1.0)
}

/// Tinted glass, with two streaks of glare, and dust towards its edges.
fn glass(uv: DVec2) -> DVec4 {
    let streak = |middle: f64, width: f64| (-((uv.x + 0.6 * uv.y - middle) / width).powi(2)).exp();
    let glare = streak(0.55, 0.09) + 0.7 * streak(0.76, 0.025);
    let dust = (2.0 * (uv - 0.5).abs().max_element()).powi(8);
    DVec3::new(0.5, 0.78, 0.88).lerp(DVec3::ONE, 0.7 * glare).extend(0.15 + 0.07 * glare + 0.18 * dust)
}

fn carpet(at: DVec2) -> DVec4 {
    let is_turned = (at.x < 0.5) != (at.y < 0.5);
    let pile = noise(if is_turned { DVec2::new(at.x, 0.0) } else { DVec2::new(0.0, at.y) }, 48);
    (DVec3::new(0.42, 0.47, 0.54) + 0.02 * f64::from(is_turned) + 0.04 * pile + 0.04 * noise(at, 64)).extend(1.0)
}

fn lino(at: DVec2) -> DVec4 {
    let joint = if (2.0 * at).fract().min_element() < 0.016 { 0.85 } else { 1.0 };
    ((DVec3::new(0.76, 0.73, 0.66) + 0.04 * cell_hash((2.0 * at).floor()) + 0.04 * noise(at, 40)) * joint).extend(1.0)
}

fn tiles(at: DVec2) -> DVec4 {
    DVec3::splat(if at.min_element() < 0.03 { 0.76 } else { 0.92 + 0.02 * noise(at, 30) }).extend(1.0)
}

fn oak(at: DVec2) -> DVec4 {
    let grain =
        0.1 * noise(DVec2::new(0.03 * noise(at, 3) + 0.1, at.y), 60) + 0.1 * cell_hash(DVec2::Y * (at.y * 8.0).floor());
    (DVec3::new(0.76, 0.6, 0.4) * (0.95 + grain)).extend(1.0)
}

/// The door of a switchgear cubicle, which is three times as high as it is wide: meters, lamps, a label and louvres.
fn cubicle(uv: DVec2) -> DVec4 {
    let at = uv * DVec2::new(1.0, 3.0);
    let meter = DVec2::new((at.x - 0.5).abs(), at.y);
    let lamp = |x: f64| at.distance(DVec2::new(x, 0.8)) - 0.04;
    let shapes = [
        (-box_distance(at, [0.5, 1.5], [0.48, 1.48]), [0.3; 3]),
        (box_distance(at, [0.5, 1.1], [0.5, 0.008]).min(box_distance(at, [0.5, 2.1], [0.5, 0.008])), [0.35; 3]),
        (box_distance(meter, [0.19, 0.42], [0.14, 0.14]), [0.12; 3]),
        (box_distance(meter, [0.19, 0.41], [0.115, 0.1]), [0.95, 0.94, 0.88]),
        (box_distance(meter + DVec2::X * 0.5 * (at.y - 0.43), [0.19, 0.43], [0.008, 0.08]), [0.1; 3]),
        (lamp(0.3), [0.9, 0.15, 0.1]),
        (lamp(0.5), [0.95, 0.75, 0.1]),
        (lamp(0.7), [0.1, 0.8, 0.3]),
        (box_distance(at, [0.4, 1.4], [0.16, 0.08]), [0.95, 0.8, 0.1]),
        (box_distance(at, [0.85, 1.6], [0.025, 0.13]), [0.12; 3]),
        (box_distance(at, [0.5, 2.55], [0.32, 0.25]).max(((at.y * 12.0).fract() - 0.5).abs() / 12.0 - 0.018), [0.3; 3]),
    ];
    composite([0.74, 0.76, 0.75], shapes, 120.0)
}

/// Draws `shapes`, each a signed distance and a colour, over `background` in order.
fn composite(background: [f64; 3], shapes: impl IntoIterator<Item = (f64, [f64; 3])>, sharpness: f64) -> DVec4 {
    let blend = |below: DVec3, (distance, color)| below.lerp(DVec3::from(color), coverage(distance, sharpness));
    shapes.into_iter().fold(DVec3::from(background), blend).extend(1.0)
}

/// A process diagram: pipes on a grid, with tanks, pumps and readings where they meet.
fn mimic(uv: DVec2) -> DVec4 {
    const CELLS: DVec2 = DVec2::new(12.0, 4.0);
    let cell = (uv * CELLS).floor();
    let at = (uv * CELLS).fract();
    let kind = cell_hash(cell);
    let level = cell_hash(cell + 20.0);
    let pipe = [[0.2, 0.75, 0.95], [0.3, 0.9, 0.5], [0.98, 0.7, 0.2], [0.2, 0.75, 0.95]][cell.y as usize];
    let only = |is_present: bool, distance: f64| if is_present { distance } else { 1.0 };
    let has_downpipe = |cell: DVec2| (0.0..3.0).contains(&cell.y) && cell_hash(cell + 40.0) < 0.35;
    let shapes = [
        (box_distance(at, [0.5, 0.55], [0.6, 0.018]), pipe),
        (only(has_downpipe(cell), box_distance(at, [0.5, 0.9], [0.018, 0.35])), [0.6, 0.7, 0.8]),
        (only(has_downpipe(cell - DVec2::Y), box_distance(at, [0.5, 0.2], [0.018, 0.35])), [0.6, 0.7, 0.8]),
        (only(kind < 0.3, box_distance(at, [0.5, 0.52], [0.24, 0.34])), [0.8, 0.88, 0.95]),
        (only(kind < 0.3, box_distance(at, [0.5, 0.52], [0.21, 0.31])), [0.06, 0.14, 0.26]),
        (only(kind < 0.3, box_distance(at, [0.5, 0.52], [0.21, 0.31]).max(0.3 + 0.4 * level - at.y)), pipe),
        (only(kind > 0.6, at.distance(DVec2::new(0.5, 0.55)) - 0.16), [0.8, 0.88, 0.95]),
        (
            only(kind > 0.6, at.distance(DVec2::new(0.5, 0.55)) - 0.125),
            if level < 0.2 { [0.95, 0.2, 0.15] } else { [0.15, 0.75, 0.35] },
        ),
        (only(kind >= 0.3, box_distance(at, [0.2 + 0.1 * level, 0.25], [0.06 + 0.1 * level, 0.035])), [0.85, 0.9, 0.7]),
    ];
    composite([0.06, 0.14, 0.26], shapes, 50.0)
}

fn trend(at: DVec2) -> DVec4 {
    let curve = |row: f64, cells| (at.y - row - 0.3 * noise(DVec2::new(at.x, row), cells)).abs() - 0.01;
    let shapes = [
        ((8.0 * at).fract().min_element() / 8.0 - 0.002, [0.16, 0.28, 0.4]),
        (curve(0.35, 7), [0.3, 0.95, 0.55]),
        (curve(0.6, 4), [0.98, 0.75, 0.25]),
        (curve(0.78, 11), [0.3, 0.75, 1.0]),
        (at.y - 0.09, [0.25, 0.5, 0.8]),
    ];
    composite([0.07, 0.14, 0.22], shapes, 128.0)
}
