//! The benchmark of `<Blocks>`: builds ten million blocks, flies over them and digs. See `docs/blocks.md`.
//!
//! `cargo run --release --example blocks [LENGTH]`, where LENGTH is the length of the land, in knots.

use serde_json::{Value, json};
use std::time::{Duration, Instant};
use vizir::{Engine, Error, Renderer, Result, Scene, Settings, View, wgpu};

const WIDTH: i32 = 256;
const FRAMES: i32 = 60;
const EDITS: i32 = 200;

const SCENE: &str = r#"<Group><Blocks name="Land" store="land" viewDistance="100"/>
    <Light type="Directional" rx="-40" ry="-50" radius="60" shadowMapCount="2"/></Group>"#;

/// The highest memory use of any frame.
#[derive(Default)]
struct PeakMemory {
    regions: u64,
    region_bytes: u64,
    mesh_bytes: u64,
}

fn run(engine: &mut Engine, command: Value) -> Result<Value> {
    engine.run(&command.try_into()?).map(|reply| json!(reply))
}

/// Builds hills of sand over clay over stone, with one column in 16 topped by stone. Returns the number of blocks.
fn build(engine: &mut Engine, length: i32) -> Result<u64> {
    let mut count = 0;
    let mut random = fastrand::Rng::with_seed(1);
    for (a, b) in (0..WIDTH).flat_map(|a| (0..length).map(move |b| (a, b))) {
        let [x, z] = [f64::from(a), f64::from(b)];
        let top = (7.5 + 3.0 * (x / 23.0).sin() * (z / 31.0).cos() + 2.0 * ((x + z) / 13.0).sin()) as i32;
        let cover = if random.u8(..16) == 0 { "stone" } else { "sand" };
        for (material, height) in [(cover, top), ("clay", top - 1), ("stone", top / 2)] {
            let fill = json!({"cmd": "block_set", "node": "Land", "at": [a, b, 0], "to": [a, b, height], "material": material});
            run(engine, fill)?;
        }
        count += 5 * (top as u64 + 1);
    }
    engine.close().map(|()| count)
}

/// Returns the point at lattice coordinate `b` on the land's centre line, at a height in metres.
fn centre_line_point(b: f64, height: f64) -> [f64; 3] {
    [f64::from(WIDTH / 2) + b / 2.0, height, -b * 0.75f64.sqrt()]
}

fn percentiles(mut times: Vec<Duration>) -> String {
    times.sort();
    let [median, p99, max] = [50, 99, 100].map(|it| times[(times.len() * it).div_ceil(100) - 1].as_secs_f64() * 1e3);
    format!("median {median:.2} ms, p99 {p99:.2} ms, max {max:.2} ms")
}

/// Draws into a texture, with no readback. Returns the time until the GPU has finished.
fn draw(engine: &mut Engine, view: &View, [width, height]: [u32; 2]) -> Result<Duration> {
    let device = engine.gpu().ok_or_else(|| Error::new("no device"))?.device().clone();
    let target = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, ..Default::default() },
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        dimension: wgpu::TextureDimension::D2,
        view_formats: &[],
        mip_level_count: 1,
        sample_count: 1,
    });
    let start = Instant::now();
    engine.draw(view, &target)?;
    device.poll(wgpu::PollType::wait_indefinitely()).map_err(Error::new)?;
    Ok(start.elapsed())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let length: i32 = std::env::args().nth(1).map_or(Ok(1024), |word| word.parse())?;
    let folder = tempfile::tempdir()?;
    let start = Instant::now();
    let path = folder.path().join("land.scene.xml");
    std::fs::write(&path, SCENE)?;
    let count = build(&mut Engine::new(Scene::open(&path)?, None), length)? as f64;
    let sizes = std::fs::read_dir(folder.path().join("land"))?.map(|entry| Ok(entry?.metadata()?.len()));
    let disk = sizes.sum::<std::io::Result<u64>>()? as f64;
    println!(
        "{count} blocks built in {:.1?}; on disk {:.2} MB, {:.3} bytes a block",
        start.elapsed(),
        disk / 1e6,
        disk / count
    );

    let mut settings = Settings::default();
    settings.size = [1280, 720];
    settings.msaa = 1;
    let scene = Scene::open(&path)?;
    let renderer = Renderer::open(&scene, &settings)?;
    let mut engine = Engine::new(scene, Some(renderer));
    let view = |b: f64| View::look_at(centre_line_point(b, 18.0), centre_line_point(b + 40.0, 4.0));
    let first = draw(&mut engine, &view(0.0), settings.size)?;
    println!(
        "first picture: {first:.0?} on {}",
        engine.gpu().map(|gpu| gpu.adapter().get_info().name).unwrap_or_default()
    );

    let mut frames = Vec::new();
    let mut cpu = Vec::new();
    let mut triangles = Vec::new();
    let mut peak = PeakMemory::default();
    let mut stats = Value::Null;
    for frame in 0..FRAMES {
        frames.push(draw(&mut engine, &view(f64::from(frame * length / FRAMES)), settings.size)?);
        cpu.push(engine.statistics().cpu_time);
        triangles.push(engine.statistics().triangles);
        stats = run(&mut engine, json!({"cmd": "block_stats", "node": "Land"}))?;
        let device = engine.gpu().and_then(|gpu| gpu.device().generate_allocator_report());
        let meshes: u64 =
            device.iter().flat_map(|it| &it.allocations).filter(|it| it.name == "blocks").map(|it| it.size).sum();
        peak.regions = peak.regions.max(stats["loaded"].as_u64().unwrap_or(0));
        peak.region_bytes = peak.region_bytes.max(stats["bytes"].as_u64().unwrap_or(0));
        peak.mesh_bytes = peak.mesh_bytes.max(meshes);
    }
    triangles.sort_unstable();
    println!(
        "frame: {}; median {} triangles\n  its CPU part: {}",
        percentiles(frames),
        triangles[triangles.len() / 2],
        percentiles(cpu)
    );
    let [loaded, bytes, meshes] = [peak.regions, peak.region_bytes, peak.mesh_bytes].map(|it| it as f64);
    let regions = stats["regions"].as_f64().unwrap_or(1.0);
    let blocks = count * loaded / regions;
    println!(
        "most in memory: {loaded} of {regions} regions in {:.2} MB, {:.2} bytes a block",
        bytes / 1e6,
        bytes / blocks
    );
    println!("  and meshes of {:.1} MB, {:.1} bytes a block", meshes / 1e6, meshes / blocks);

    // A small picture is enough here, since only the CPU is timed.
    let middle = f64::from(length / 2);
    let small = [64, 36];
    let mut edits = Vec::new();
    let mut idle = Vec::new();
    let mut random = fastrand::Rng::with_seed(2);
    engine.picture_of(&view(middle), small)?;
    for _ in 0..EDITS {
        draw(&mut engine, &view(middle), small)?;
        idle.push(engine.statistics().cpu_time);
        let [x, y, z] = centre_line_point(middle + 20.0 + 40.0 * random.f64(), 50.0);
        let ray = json!({"cmd": "ray", "origin": [x + 30.0 * random.f64() - 15.0, y, z], "direction": [0, -1, 0]});
        let block = run(&mut engine, ray)?["hit"]["block"].take();
        let start = Instant::now();
        run(&mut engine, json!({"cmd": "block_remove", "node": "Land", "at": block}))?;
        engine.advance(Duration::from_millis(100));
        let edit = start.elapsed();
        draw(&mut engine, &view(middle), small)?;
        edits.push(edit + engine.statistics().cpu_time);
    }
    println!(
        "edit, support check and the next frame's CPU part: {}\n  with no edit: {}",
        percentiles(edits),
        percentiles(idle)
    );

    let slab = json!({"cmd": "block_set", "node": "Land", "at": [0, 0, 40], "to": [63, 63, 44], "material": "sand"});
    let count = run(&mut engine, slab)?["blocks"].take();
    let tick = |_| {
        let start = Instant::now();
        engine.advance(Duration::from_millis(100));
        start.elapsed()
    };
    println!("a layer's fall of {count} blocks: {}", percentiles((0..20).map(tick).collect()));
    Ok(engine.close()?)
}
