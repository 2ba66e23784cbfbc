use serde_json::{Value, json};
use std::{
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::LazyLock,
};
use vizir::{Engine, Gpu, Picture, Renderer, Reply, Scene, Settings};
use vizir_formats::{
    geometry::Geometry,
    texture::{linear_from_srgb, srgb_from_linear},
};

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

/// Returns a device that no other test allocates on, with no optional feature and with WebGPU's default limits.
pub fn plain_device() -> Gpu {
    let (device, queue) = pollster::block_on(GPU.adapter().request_device(&Default::default())).unwrap();
    Gpu::from_device(GPU.adapter().clone(), device, queue)
}

/// The built-in pipelines that shade by formulas of their own.
pub const SHADING_PIPELINES: [&str; 3] = ["forward", "deferred", "raytrace"];

/// The pictures' side. The camera sees 90 degrees, so at distance d a metre is `SIDE / 2 / d` pixels.
pub const SIDE: u32 = 64;
pub const MIDDLE: [u32; 2] = [32, 32];
pub const LEFT: [u32; 2] = [12, 32];
pub const RIGHT: [u32; 2] = [52, 32];
pub const TOP: [u32; 2] = [32, 12];
pub const BOTTOM: [u32; 2] = [32, 52];

/// A colour in linear light, as are all colours here.
pub type Color = [f64; 3];
pub const BACKGROUND: Color = [0.04, 0.045, 0.055];
pub const BLACK: Color = [0.0; 3];
pub const WHITE: Color = [1.0; 3];
pub const RED: Color = [1.0, 0.0, 0.0];
pub const GREEN: Color = [0.0, 1.0, 0.0];
pub const BLUE: Color = [0.0, 0.0, 1.0];

pub const UNLIT: &str = r#"<ShaderFlag name="_F06_Unlit"/>"#;
/// An ambient light of zero, which turns the default lighting off.
pub const DARK: &str = r#"<Light type="ambient" col_R="0" col_G="0" col_B="0"/>"#;
/// It turns the headlight off, which ambient lights leave on.
pub const BLACK_SUN: &str = r#"<Light type="directional" col_R="0" col_G="0" col_B="0"/>"#;
pub const LENS: &str = r#"leftPlane="-0.1" rightPlane="0.1" bottomPlane="-0.1" topPlane="0.1""#;

/// Returns a square from -1 to 1 in x and y, facing +Z.
pub fn square_geometry() -> Geometry {
    let uvs = vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    Geometry {
        positions: uvs.iter().map(|[u, v]| [2.0 * u - 1.0, 2.0 * v - 1.0, 0.0]).collect(),
        normals: vec![[0, 0, i16::MAX]; 4],
        uvs: [uvs, Vec::new()],
        indices: vec![0, 1, 2, 2, 3, 0],
        ..Geometry::default()
    }
}

pub fn flag(name: &str) -> String {
    format!(r#"<ShaderFlag name="{name}"/>"#)
}

/// The numbers that are left out are 0.
pub fn uniform(name: &str, values: &[f64]) -> String {
    let components: String = "abcd".chars().zip(values).map(|(key, value)| format!(r#" {key}="{value}""#)).collect();
    format!(r#"<Uniform name="{name}"{components}/>"#)
}

/// Its filter is the nearest texel, so that a test knows what a pixel shows.
pub fn nearest_sampler(name: &str, map: &str, attributes: &str) -> String {
    format!(r#"<Sampler name="{name}" map="{map}" filter="Nearest" mipmaps="false" {attributes}/>"#)
}

pub fn mesh(material: &str, attributes: &str) -> String {
    format!(r#"<Mesh material="{material}.material.xml" batchStart="0" batchCount="6" {attributes}/>"#)
}

pub fn square(material: &str, attributes: &str) -> String {
    format!(r#"<Model geometry="square.geo" {attributes}>{}</Model>"#, mesh(material, ""))
}

/// A square that fills the view at a distance.
pub fn wall(material: &str, distance: f64) -> String {
    square(material, &format!(r#"tz="-{distance}" sx="{0}" sy="{0}""#, 1.1 * distance))
}

/// A temporary folder of content, with `square.geo` and unlit materials named red, green, blue and white.
pub struct Fixture {
    folder: tempfile::TempDir,
    pub settings: Settings,
}

impl Fixture {
    pub fn new() -> Self {
        let mut fixture = Self { folder: tempfile::tempdir().unwrap(), settings: Settings::default() };
        fixture.settings.size = [SIDE; 2];
        fixture.settings.msaa = 1;
        fixture.write("square.geo", square_geometry().write());
        for (name, color) in [("red", RED), ("green", GREEN), ("blue", BLUE), ("white", WHITE)] {
            fixture.model_material(name, "", color, 1.0, UNLIT);
        }
        fixture
    }

    pub fn with_pipeline(name: &str) -> Self {
        let mut fixture = Self::new();
        fixture.settings.pipeline = Some(name.into());
        fixture
    }

    /// Uses `physical` with no effect and no curve, so that a pixel shows its light.
    pub fn physical_without_effects() -> Self {
        let mut fixture = Self::with_pipeline("physical");
        fixture.settings.tonemap = vizir::ToneMapping::None;
        fixture.settings.bloom = false;
        fixture.settings.ambient_occlusion = false;
        fixture
    }

    /// Uses a built-in pipeline whose shadow maps are small enough for a software adapter to draw eight quickly.
    pub fn with_small_shadow_maps(pipeline: &str) -> Self {
        let fixture = Self::with_pipeline("small.pipeline.xml");
        let text = vizir::builtin(&format!("pipelines/{pipeline}.pipeline.xml")).unwrap();
        fixture.write("small.pipeline.xml", text.replace(r#"size="2048""#, r#"size="512""#));
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub fn png(&self, name: &str, [width, height]: [u32; 2], texel: impl Fn(u32, u32) -> [u8; 4]) {
        image::RgbaImage::from_fn(width, height, |x, y| texel(x, y).into()).save(self.path(name)).unwrap();
    }

    pub fn material(&self, name: &str, attributes: &str, shader: &str, body: &str) {
        let text = format!("<Material {attributes}>\n<Shader source=\"{shader}\"/>\n{body}\n</Material>");
        self.write(&format!("{name}.material.xml"), text);
    }

    /// Writes a material of the built-in shader.
    pub fn model_material(&self, name: &str, attributes: &str, color: Color, opacity: f64, body: &str) {
        let [a, b, c] = color;
        let body = format!(r#"<Uniform name="matDiffuseCol" a="{a}" b="{b}" c="{c}" d="{opacity}"/>{body}"#);
        self.material(name, attributes, "builtin:shaders/model.shader", &body);
    }

    pub fn glass(&self, name: &str, color: Color, opacity: f64) {
        self.model_material(name, r#"class="Translucent""#, color, opacity, UNLIT);
    }

    /// Writes a scene of the nodes, which start on line 2, and a camera named Eye that looks from the origin along -Z.
    pub fn scene_file(&self, nodes: &str) -> PathBuf {
        self.write("set.scene.xml", format!("<Group><Camera name=\"Eye\" {LENS}/>\n{nodes}</Group>"))
    }

    pub fn open(&self, nodes: &str) -> vizir::Result<(Scene, Renderer)> {
        let scene = Scene::open(self.scene_file(nodes))?;
        Renderer::new(&GPU, &scene, &self.settings).map(|renderer| (scene, renderer))
    }

    #[track_caller]
    pub fn picture(&self, nodes: &str) -> Picture {
        let (mut scene, mut renderer) = self.open(nodes).unwrap();
        let view = scene.player().view();
        renderer.picture(&mut scene, &view).unwrap()
    }

    /// Adds the nodes to a scene that has opened without them, so that they do not give it the physical look.
    #[track_caller]
    pub fn picture_in_forward_look(&self, nodes: &str) -> Picture {
        let mut engine = self.engine("");
        reply_to(&mut engine, json!({"cmd": "add", "name": "Added", "xml": format!("<Group>{nodes}</Group>")}));
        engine.picture().unwrap()
    }

    #[track_caller]
    pub fn picture_from(&self, view: &vizir::View, nodes: &str) -> Picture {
        let (mut scene, mut renderer) = self.open(nodes).unwrap();
        renderer.picture(&mut scene, view).unwrap()
    }

    #[track_caller]
    pub fn picture_on(&self, gpu: &Gpu, nodes: &str) -> Picture {
        let mut scene = Scene::open(self.scene_file(nodes)).unwrap();
        let view = scene.player().view();
        Renderer::new(gpu, &scene, &self.settings).unwrap().picture(&mut scene, &view).unwrap()
    }

    #[track_caller]
    pub fn open_error(&self, nodes: &str) -> String {
        self.open(nodes).unwrap_err().to_string()
    }

    #[track_caller]
    pub fn engine(&self, nodes: &str) -> Engine {
        let (scene, renderer) = self.open(nodes).unwrap();
        Engine::new(scene, Some(renderer))
    }

    /// Returns the `vizir` command, set up to run in this folder with no display.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vizir"));
        command.args(line.split_whitespace()).current_dir(&self.folder);
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    /// Runs the command, which must succeed, and returns its stdout and stderr.
    #[track_caller]
    pub fn vizir(&self, line: &str) -> [String; 2] {
        expect_exit(&mut self.command(line), 0)
    }
}

#[track_caller]
pub fn expect_exit(command: &mut Command, code: i32) -> [String; 2] {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(code), "{command:?} printed {texts:?}");
    texts
}

#[track_caller]
pub fn run(engine: &mut Engine, json: &str) -> Reply {
    engine.run(&json.parse().unwrap()).unwrap()
}

#[track_caller]
pub fn reply_to(engine: &mut Engine, command: Value) -> Value {
    json!(run(engine, &command.to_string()))
}

#[track_caller]
pub fn vector(json: &Value) -> [f64; 3] {
    serde_json::from_value(json.clone()).unwrap()
}

pub fn pixel(picture: &Picture, [x, y]: [u32; 2]) -> [u8; 3] {
    picture.rgb().as_chunks().0[(y * picture.size()[0] + x) as usize]
}

pub fn saved_pixel(path: &Path, [x, y]: [u32; 2]) -> [u8; 3] {
    image::open(path).unwrap().to_rgb8().get_pixel(x, y).0
}

pub fn linear(bytes: [u8; 3]) -> Color {
    bytes.map(|byte| linear_from_srgb(f64::from(byte) / 255.0))
}

/// Returns the mean of a picture's green light.
pub fn mean_green(picture: &Picture) -> f64 {
    let pixels = picture.rgb().as_chunks().0;
    pixels.iter().map(|&bytes| linear(bytes)[1]).sum::<f64>() / pixels.len() as f64
}

pub fn product(a: Color, b: Color) -> Color {
    [0, 1, 2].map(|at| a[at] * b[at])
}

/// Returns the unit direction from the eye through the centre of a pixel.
pub fn sight([x, y]: [u32; 2]) -> glam::DVec3 {
    let half = f64::from(SIDE / 2);
    glam::dvec3((f64::from(x) + 0.5) / half - 1.0, 1.0 - (f64::from(y) + 0.5) / half, -1.0).normalize()
}

/// Porter and Duff's "over", with the layers listed from the farthest.
pub fn over(back: Color, layers: &[(Color, f64)]) -> Color {
    layers.iter().fold(back, |back, (color, alpha)| [0, 1, 2].map(|at| color[at] * alpha + back[at] * (1.0 - alpha)))
}

/// Saves a picture that a test did not expect, and returns its path and the adapter's name.
fn save_for_inspection(picture: &Picture, suffix: &str) -> String {
    let name = std::thread::current().name().unwrap_or_default().replace("::", "-");
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}{suffix}.png"));
    picture.save(&path).unwrap();
    format!("{} from {}", path.display(), GPU.adapter().get_info().name)
}

/// Asserts a pixel's sRGB bytes. Two steps allow for the rounding of a texel, of a blend and of the picture.
#[track_caller]
pub fn assert_pixel_bytes(picture: &Picture, at: [u32; 2], wanted: [u8; 3]) {
    let got = pixel(picture, at);
    let is_near = (0..3).all(|channel| got[channel].abs_diff(wanted[channel]) <= 2);
    assert!(is_near, "pixel {at:?} is {got:?}, not {wanted:?}; see {}", save_for_inspection(picture, ""));
}

#[track_caller]
pub fn assert_pixel(picture: &Picture, at: [u32; 2], wanted: Color) {
    assert_pixel_bytes(
        picture,
        at,
        wanted.map(|light| (srgb_from_linear(light.clamp(0.0, 1.0)) * 255.0).round() as u8),
    );
}

/// Counts the pixels in which a channel differs by more than `steps`.
pub fn count_differing(a: &Picture, b: &Picture, steps: u8) -> usize {
    let pairs = a.rgb().chunks(3).zip(b.rgb().chunks(3));
    pairs.filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > steps)).count()
}

#[track_caller]
pub fn assert_similar(a: &Picture, b: &Picture, steps: u8, max_pixels: usize) {
    let count = count_differing(a, b, steps);
    assert!(
        count <= max_pixels,
        "{count} pixels differ; see {} and {}",
        save_for_inspection(a, "-a"),
        save_for_inspection(b, "-b")
    );
}

#[track_caller]
pub fn assert_near(got: [f64; 3], wanted: [f64; 3]) {
    assert!((0..3).all(|axis| (got[axis] - wanted[axis]).abs() < 1e-5), "got {got:?}, wanted {wanted:?}");
}

#[track_caller]
pub fn assert_mentions(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

/// Writes a Z-up Collada file in centimetres, as OpenCOLLADA for 3ds Max does. Camera01 moves 2 m east in a second,
/// looking north at a pane of `glass.png`, whose path is the artist's, before a white wall.
pub fn max_export(fixture: &Fixture) -> PathBuf {
    fixture.png("glass.png", [4, 4], |_, _| [255, 0, 0, 128]);
    fixture.write("plant.dae", include_str!("plant.dae"))
}

/// Kills a process when its test ends, however it ends.
pub struct ChildGuard(pub std::process::Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Waits for a state. The deadline only turns a hang into a failure.
#[track_caller]
pub fn eventually<T: std::fmt::Debug>(mut get: impl FnMut() -> T, holds: impl Fn(&T) -> bool) -> T {
    let start = std::time::Instant::now();
    loop {
        let value = get();
        if holds(&value) {
            return value;
        }
        assert!(start.elapsed().as_secs() < 60, "it stayed at {value:?}");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
