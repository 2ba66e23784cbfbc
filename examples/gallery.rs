//! Draws the pictures of `docs/gallery.md`: `cargo run --release --example gallery [FOLDER]`.

use glam::{DVec2, DVec3};
use image::{RgbImage, Rgba, RgbaImage, codecs::jpeg::JpegEncoder, imageops};
use std::{
    error::Error,
    f64::consts::{PI, TAU},
    fs,
    path::Path,
};
use vizir::{BakeOptions, Filtering, Gpu, Renderer, Scene, Settings, View};
use vizir_formats::geometry::Geometry;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const TILE: [u32; 2] = [300, 200];
const SUN: &str = r#"<Light type="directional" rx="-45" ry="-40" colMult="0.85" shadowMapCount="2" radius="12"/>
    <Light type="ambient" colMult="0.15"/>"#;
const SKY: &str = r#"<Sky material="builtin:materials/sky.material.xml"/>"#;
const SHINY: &str = r#"<Uniform name="matSpecParams" a="0.7" b="0.7" c="0.7" d="60"/>"#;
const MIRROR: &str = r#"<Uniform name="matReflectCol" a="0.85" b="0.85" c="0.85"/>"#;

/// Writes a parametric surface as a grid of `across` by `up` quads. Returns a function that makes a `<Model>` of it
/// from a material's name and transform attributes.
fn parametric_model(
    folder: &Path,
    name: &'static str,
    [across, up]: [u32; 2],
    position_at: fn(DVec2) -> DVec3,
) -> Result<impl Fn(&str, &str) -> String + use<>> {
    let mut geometry = Geometry::default();
    for (column, row) in (0..=up).flat_map(|row| (0..=across).map(move |column| (column, row))) {
        let uv = DVec2::new(f64::from(column) / f64::from(across), f64::from(row) / f64::from(up));
        let inner = uv.with_y(uv.y.clamp(1e-3, 1.0 - 1e-3));
        let [right, above] =
            DVec2::AXES.map(|axis| position_at(inner + axis * 1e-4) - position_at(inner - axis * 1e-4));
        geometry.positions.push(position_at(uv).as_vec3().into());
        geometry.normals.push((right.cross(above).normalize() * 32767.0).as_i16vec3().into());
        geometry.uvs[0].push(uv.as_vec2().into());
        let first = row * (across + 1) + column;
        if column < across && row < up {
            geometry.indices.extend([0, 1, across + 2, across + 2, across + 1, 0].map(|step| first + step));
        }
    }
    fs::write(folder.join(format!("{name}.geo")), geometry.write())?;
    let count = geometry.indices.len();
    Ok(move |material: &str, transform: &str| {
        let mesh = format!(r#"<Mesh material="{material}.material.xml" batchStart="0" batchCount="{count}"/>"#);
        format!(r#"<Model geometry="{name}.geo" {transform}>{mesh}</Model>"#)
    })
}

fn on_circle(turns: f64, radius: f64, y: f64) -> DVec3 {
    DVec3::new(radius * (turns * TAU).sin(), y, radius * (turns * TAU).cos())
}

/// Returns the height of a pattern of round studs, from 0 to 1.
fn studs(at: DVec2) -> f64 {
    (2.4 - 6.0 * ((at * 4.0).rem_euclid(DVec2::ONE) - 0.5).length()).clamp(0.0, 1.0)
}

/// Returns the environment's colour in a direction: a sky with a lamp in it, over a chequered ground.
fn surroundings(direction: DVec3) -> DVec3 {
    let ground = (DVec2::new(direction.x, direction.z) / direction.y).floor().element_sum().rem_euclid(2.0);
    let sky = DVec3::new(0.9, 0.93, 1.0).lerp(DVec3::new(0.25, 0.45, 0.9), direction.y);
    let lamp = direction.dot(DVec3::new(-0.48, 0.64, 0.6)).max(0.0).powi(60);
    if direction.y > 0.0 { sky + lamp } else { DVec3::new(0.5, 0.4, 0.3) * (0.6 + 0.6 * ground) }
}

fn image(texel: impl Fn(DVec2) -> (DVec3, f64)) -> RgbaImage {
    RgbaImage::from_fn(128, 128, |x, y| {
        let (color, alpha) = texel((DVec2::new(x.into(), y.into()) + 0.5) / 128.0);
        Rgba(color.extend(alpha).to_array().map(|value| (value * 255.0) as u8))
    })
}

fn write_images(folder: &Path) -> Result {
    image(|at| (DVec3::splat(0.2 + 0.7 * (2.0 * at).floor().element_sum().rem_euclid(2.0)), 1.0))
        .save(folder.join("checks.png"))?;
    image(|at| (DVec3::new(0.45, 0.5, 0.6).lerp(DVec3::new(0.9, 0.75, 0.4), studs(at)), 1.0))
        .save(folder.join("studs.png"))?;
    image(|at| (DVec3::splat(studs(at)), 1.0)).save(folder.join("heights.png"))?;
    let normals = image(|at| {
        let [x, y] = DVec2::AXES.map(|axis| studs(at - axis / 256.0) - studs(at + axis / 256.0));
        (DVec3::new(x, -y, 0.2).normalize() / 2.0 + 0.5, studs(at))
    });
    normals.save(folder.join("normals.png"))?;
    let ball = image(|at| {
        let flat = (2.0 * at - 1.0).clamp_length_max(1.0) * DVec2::new(1.0, -1.0);
        (surroundings(DVec3::NEG_Z.reflect(flat.extend((1.0 - flat.length_squared()).max(0.0).sqrt()))), 1.0)
    });
    ball.save(folder.join("ball.png"))?;

    // A KTX 1 header for an RGBA8 cube map of one level, and the size of a face in bytes.
    let header = [0x0403_0201u32, 0x1401, 1, 0x1908, 0x8058, 0x1908, 128, 128, 0, 0, 6, 1, 0, 4 * 128 * 128];
    let mut cube = [b"\xabKTX 11\xbb\r\n\x1a\n", header.map(u32::to_le_bytes).as_flattened()].concat();
    for face in 0..6 {
        cube.extend_from_slice(&image(|at| {
            let [s, t] = (2.0 * at - 1.0).to_array();
            let faces = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
            (surroundings(DVec3::from(faces[face]).normalize()), 1.0)
        }));
    }
    Ok(fs::write(folder.join("cube.ktx"), cube)?)
}

fn write_materials(folder: &Path) -> Result {
    let flag = |name: &str| format!(r#"<ShaderFlag name="{name}"/>"#);
    let map = |name: &str, file: &str| format!(r#"<Sampler name="{name}" map="{file}"/>"#);
    let bumpy_material = |name, file| flag(name) + &map("albedoMap", "studs.png") + &map("normalMap", file) + SHINY;
    let parallax = flag("_F03_ParallaxMapping") + r#"<Uniform name="matParallaxDepth" a="0.16"/>"#;
    for (name, [a, b, c], body) in [
        ("white", [0.7; 3], String::new()),
        ("red", [0.8, 0.1, 0.06], SHINY.into()),
        ("blue", [0.1, 0.35, 0.9], SHINY.into()),
        ("green", [0.1, 0.7, 0.2], String::new()),
        ("lamp", [0.0; 3], r#"<Uniform name="matEmissiveCol" a="5" b="2.4" c="0.6"/>"#.into()),
        ("checks", [1.0; 3], map("albedoMap", "checks.png") + r#"<Uniform name="matUvTransform" a="160" b="160"/>"#),
        ("plain", [1.0; 3], map("albedoMap", "studs.png") + SHINY),
        ("bump", [1.0; 3], bumpy_material("_F10_BumpMap", "heights.png") + r#"<Uniform name="matBumpScale" a="2"/>"#),
        ("normal", [1.0; 3], bumpy_material("_F02_NormalMapping", "normals.png")),
        ("parallax", [1.0; 3], bumpy_material("_F02_NormalMapping", "normals.png") + &parallax),
        ("sphere", [1.0; 3], flag("_F19_SphereMap") + &map("sphereMap", "ball.png") + MIRROR),
        ("cube", [1.0; 3], flag("_F04_EnvMapping") + &map("envMap", "cube.ktx") + MIRROR),
        ("mirror", [0.3; 3], MIRROR.into()),
    ] {
        let color = format!(r#"<Uniform name="matDiffuseCol" a="{a}" b="{b}" c="{c}" d="1"/>"#);
        let text = format!(r#"<Material><Shader source="builtin:shaders/model.shader"/>{color}{body}</Material>"#);
        fs::write(folder.join(format!("{name}.material.xml")), text)?;
    }
    let glass =
        r#"<Uniform name="matDiffuseCol" a="0.5" b="0.9" c="0.8" d="0.2"/><Uniform name="matRefraction" a="1.5"/>"#;
    let text = format!(
        r#"<Material class="Translucent"><Shader source="builtin:shaders/model.shader"/>{glass}{SHINY}</Material>"#
    );
    Ok(fs::write(folder.join("glass.material.xml"), text)?)
}

/// One picture of a contact sheet.
struct Tile<'a> {
    label: &'a str,
    /// The scene's nodes, as XML.
    nodes: String,
    configure: Box<dyn Fn(&mut Settings)>,
}

fn tile(label: &str, nodes: String, configure: impl Fn(&mut Settings) + 'static) -> Tile<'_> {
    Tile { label, nodes, configure: Box::new(configure) }
}

fn contact_sheet(gpu: &Gpu, folder: &Path, tiles: Vec<Tile>, file: &Path) -> Result {
    let mut contact_sheet = RgbImage::new(3 * TILE[0], tiles.len().div_ceil(3) as u32 * TILE[1]);
    for (index, Tile { label, nodes, configure }) in (0..).zip(tiles) {
        let path = folder.join(format!("{label}.scene.xml"));
        let mut settings = Settings::default();
        let caption = format!(r#"<Overlay text="{label}" x="0.02" y="0.03" height="0.09" plate="0.75"/>"#);
        fs::write(&path, format!("<Group>{nodes}{caption}</Group>"))?;
        if label == "baked" {
            vizir::bake(&path, &[], &BakeOptions::default(), |_| true)?;
        }
        settings.size = TILE;
        configure(&mut settings);
        let mut scene = Scene::open(path)?;
        let picture = Renderer::new(gpu, &scene, &settings)?
            .picture(&mut scene, &View::look_at([0.0, 1.9, 3.6], [0.0, 0.7, 0.0]))?;
        let picture =
            RgbImage::from_raw(TILE[0], TILE[1], picture.rgb().into()).ok_or("the picture has another size")?;
        imageops::replace(&mut contact_sheet, &picture, (index % 3 * TILE[0]).into(), (index / 3 * TILE[1]).into());
    }
    Ok(JpegEncoder::new_with_quality(fs::File::create(file)?, 72).encode_image(&contact_sheet)?)
}

fn main() -> Result {
    let out = std::env::args().nth(1).unwrap_or("docs".into());
    let scratch = tempfile::tempdir()?;
    let gpu = Gpu::new()?;
    let folder = scratch.path();
    write_images(folder)?;
    write_materials(folder)?;
    let square = parametric_model(folder, "square", [1, 1], |uv| (2.0 * uv - 1.0).extend(0.0))?;
    let ball = parametric_model(folder, "ball", [16, 10], |uv| on_circle(uv.x, (uv.y * PI).sin(), -(uv.y * PI).cos()))?;
    let ring = parametric_model(folder, "ring", [18, 9], |uv| {
        on_circle(uv.x, 0.65 + 0.28 * (uv.y * TAU).cos(), 0.28 * (uv.y * TAU).sin())
    })?;

    let floor = square("white", r#"rx="-90" sx="2.4" sy="1.6""#);
    let ball_and_ring = |[first, second]: [&str; 2]| {
        ball(first, r#"tx="-1" ty="0.9" sx="0.9" sy="0.9" sz="0.9""#)
            + &ring(second, r#"tx="0.95" ty="0.8" rx="55" ry="-25""#)
    };
    let lit_scene = |materials| [SUN, &floor, &ball_and_ring(materials)].concat();
    let core = ring("lamp", r#"tx="-1" ty="0.9" rz="60" sx="0.6" sy="0.6" sz="0.6""#);
    let modes = ["flat", "gouraud", "phong", "matcap", "wireframe", "hidden-line", "glenz"];
    let in_mode = |mode: &'static str| {
        let inside = if mode == "glenz" { core.replace("lamp", "green") } else { String::new() };
        tile(mode, lit_scene(["red", "blue"]) + &inside, move |it| it.shading = Some(mode.into()))
    };
    let glow = tile("glow", lit_scene(["red", "lamp"]), |it| it.pipeline = Some("hdr".into()));
    let save =
        |name: &str, tiles| contact_sheet(&gpu, folder, tiles, &Path::new(&out).join(format!("gallery-{name}.jpg")));
    save(
        "modes",
        modes.map(in_mode).into_iter().chain([glow, tile("glass", lit_scene(["glass", "blue"]), |_| ())]).collect(),
    )?;

    let slab = |material| SUN.to_owned() + &square(material, r#"ty="0.6" rx="-60" ry="20" sx="1.7" sy="1.7" sz="1.7""#);
    let reliefs = [("no map", "plain"), ("bump map", "bump"), ("normal map", "normal"), ("parallax map", "parallax")];
    let reliefs = reliefs.map(|(label, material)| tile(label, slab(material), |_| ()));
    let mirrors =
        [("sphere map", "sphere"), ("cube map", "cube")].map(|(label, it)| tile(label, lit_scene([it; 2]), |_| ()));
    save("maps", reliefs.into_iter().chain(mirrors).collect())?;

    let plain = [SUN, SKY, &square("checks", r#"rx="-90" ry="15" sx="60" sy="60""#)].concat();
    let filters = [
        ("nearest", Filtering::Nearest),
        ("bilinear", Filtering::Bilinear),
        ("trilinear", Filtering::Trilinear),
        ("anisotropic", Filtering::Anisotropic),
    ];
    let filters = filters.map(|(label, filter)| tile(label, plain.clone(), move |it| it.filtering = Some(filter)));
    let row: String =
        (0..8).map(|at| ball("red", &format!(r#"tx="{}" ty="1" tz="{}""#, 2 * at - 2, -4 * at - 1))).collect();
    let fogs =
        [("linear fog", r#"<Fog start="4" end="24"/>"#), ("exponential fog", r#"<Fog start="4" density="0.08"/>"#)];
    let fogs = fogs.map(|(label, fog)| tile(label, [&plain, &row, fog].concat(), |_| ()));
    save("distance", filters.into_iter().chain(fogs).collect())?;

    let walls = [
        ("white", r#"tz="-1.6" sx="2.4""#),
        ("red", r#"tx="-2.4" ry="90" sx="1.6""#),
        ("green", r#"tx="2.4" ry="-90" sx="1.6""#),
    ];
    let walls =
        walls.map(|(material, transform)| square(material, &format!(r#"{transform} ty="1.5" sy="1.5""#))).concat();
    let lamp = r#"<Light type="point" ty="2.8" tz="1.2" shadowMapCount="1" attConstant="0" attQuadratic="0.16"/>"#;
    let room = |materials| [lamp, &floor, &walls, &ball_and_ring(materials)].concat();
    save(
        "light",
        vec![
            tile("direct light", room(["white"; 2]), |_| ()),
            tile("baked", room(["white"; 2]), |_| ()),
            tile("ray traced", room(["glass", "mirror"]), |it| it.pipeline = Some("raytrace".into())),
        ],
    )
}
