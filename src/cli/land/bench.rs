//! `vizir land --bench`: times the terrain's hierarchical ray march against a fixed-step one, at three far planes.

use super::{FAR, FlightCamera, MATERIAL, SCENE, tracks};
use crate::cli::{
    bench::screen,
    console::{self, failed},
};
use std::{path::Path, time::Instant};
use vizir::{Gpu, Renderer, Result, Scene, Segment, Settings, wgpu};
use vizir_formats::{safe_write, track::Frame};

/// The views that are timed, spread evenly over the flight.
const VIEWS: usize = 6;

const FIXED_STEPS_FLAG: &str = r#"<ShaderFlag name="_F05_FixedSteps"/></Material>"#;

/// The far planes that are timed, as multiples of `FAR`.
const DISTANCES: [f64; 3] = [0.5, 1.0, 2.0];

#[derive(Clone, Copy)]
struct Case {
    label: &'static str,
    fixed_steps: bool,
    shadows: bool,
}

pub fn run(land_folder: &Path, flight: &[Frame], size: [u32; 2]) -> Result<()> {
    let folder = tempfile::tempdir().map_err(failed(&std::env::temp_dir(), "make a folder here"))?;
    let folder = folder.path();
    let gpu = Gpu::new()?;
    let views: Vec<Frame> = flight.iter().copied().step_by(flight.len() / VIEWS).collect();
    write(
        folder,
        "bench.camera.xml",
        &tracks(&views, &DISTANCES.map(|multiple| FlightCamera { name: multiple.to_string(), far: multiple * FAR })),
    )?;
    write(folder, "bench.scene.xml", SCENE.as_bytes())?;
    let target = screen(&gpu, size);
    let adapter = gpu.adapter().get_info().name;
    console::print([format!("{} by {} pixels on {adapter}; the mean of {VIEWS} views", size[0], size[1])])?;

    let bench = Bench { gpu: &gpu, target: &target, size, folder, land_folder };
    let unshadowed = Case { label: "hierarchy", fixed_steps: false, shadows: false };
    let [_, hierarchy_50_km, hierarchy_100_km] = bench.measure(unshadowed, DISTANCES)?;
    let [_, fixed_50_km, fixed_100_km] =
        bench.measure(Case { label: "fixed steps", fixed_steps: true, ..unshadowed }, DISTANCES)?;
    bench.measure(Case { label: "hierarchy and shadows", shadows: true, ..unshadowed }, [1.0])?;
    console::print([
        format!("to 50 km, fixed steps take {:.1} times as long as the hierarchy", fixed_50_km / hierarchy_50_km),
        format!(
            "from 50 to 100 km: {:+.1}% with the hierarchy, {:+.1}% with fixed steps",
            100.0 * (hierarchy_100_km / hierarchy_50_km - 1.0),
            100.0 * (fixed_100_km / fixed_50_km - 1.0)
        ),
    ])
}

struct Bench<'a> {
    gpu: &'a Gpu,
    target: &'a wgpu::Texture,
    size: [u32; 2],
    /// The temporary folder that holds the benchmark's scene.
    folder: &'a Path,
    land_folder: &'a Path,
}

impl Bench<'_> {
    /// Prints and returns the mean time of a picture at each distance, in milliseconds.
    fn measure<const N: usize>(&self, case: Case, distances: [f64; N]) -> Result<[f64; N]> {
        let Self { gpu, target, size, folder, land_folder } = *self;
        let Case { label, fixed_steps, shadows } = case;
        let material = if fixed_steps { MATERIAL.replace("</Material>", FIXED_STEPS_FLAG) } else { MATERIAL.into() };
        write(folder, "land.material.xml", material.as_bytes())?;
        let mut scene = Scene::open_with(folder.join("bench.scene.xml"), &[folder.into(), land_folder.into()])?;
        let settings = Settings { size, msaa: 1, shadows, ..Settings::default() };
        let mut renderer = Renderer::new(gpu, &scene, &settings)?;
        renderer.prepare(&scene, target)?;
        // The distances are interleaved, and each picture counts with its fastest run, to limit the effect of other
        // load.
        let mut means = [0.0; N];
        let repeats = if fixed_steps { 1 } else { 3 };
        for (view, index) in (0..VIEWS as i64).flat_map(|view| (0..N).map(move |index| (view, index))) {
            let mut player = scene.player();
            player.play(&Segment::default().camera(distances[index].to_string()).from(view))?;
            let mut fastest = f64::INFINITY;
            for _ in 0..repeats {
                let start = Instant::now();
                renderer.draw(&mut scene, &player.view(), target)?;
                renderer.finish()?;
                fastest = fastest.min(1e3 * start.elapsed().as_secs_f64());
            }
            means[index] += fastest / VIEWS as f64;
        }
        let line =
            |(multiple, time): (&f64, &f64)| format!("{label:<22} to {:>3} km: {time:9.1} ms", multiple * FAR / 1e3);
        console::print(distances.iter().zip(&means).map(line))?;
        Ok(means)
    }
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let path = folder.join(name);
    safe_write::write(&path, bytes).map_err(failed(&path, "write it"))
}
