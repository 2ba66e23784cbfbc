//! `vizir bench`: how long the frames of a segment take.

use crate::cli::{
    console::{self, Console},
    framing::Framing,
};
use glam::DQuat;
use indicatif::ProgressIterator;
use serde_json::json;
use std::{
    fmt,
    time::{Duration, Instant},
};
use vizir::{
    DeviceMemory, Error, Gpu, PassTime, Placement, Renderer, Result, Scene, Segment, Settings, Statistics, wgpu,
};

const RADIANS_PER_FRAME: f64 = 0.1;

/// What is drawn.
pub struct Workload {
    pub segment: Segment,
    /// Whether the whole scene is framed.
    pub fit: bool,
    pub every: usize,
    pub movers: usize,
}

struct FrameSample {
    /// The time until the device has finished the frame.
    total: Duration,
    /// The time until its commands are ready to submit.
    cpu: Duration,
    statistics: Statistics,
    passes: Vec<PassTime>,
}

impl FrameSample {
    fn pass(&self, name: &str) -> Option<&PassTime> {
        self.passes.iter().find(|pass| pass.name == name)
    }
}

pub struct BenchReport {
    adapter: String,
    frames: Vec<FrameSample>,
    /// The render pipelines that were made after loading.
    late_pipelines: usize,
    /// What the device held after the last frame.
    memory: Option<DeviceMemory>,
}

/// Creates a render target like a window's.
pub fn screen(gpu: &Gpu, [width, height]: [u32; 2]) -> wgpu::Texture {
    gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: Some("screen"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    })
}

/// Each frame goes into a texture, as for a display, and is waited for. No frame is drawn beforehand to warm up.
pub fn run(mut scene: Scene, workload: &Workload, settings: &Settings, console: Console) -> Result<BenchReport> {
    let mut player = scene.player();
    player.play(&workload.segment)?;
    let framing = Framing::new(workload.fit, &scene, settings.size);
    let meshes = if workload.movers > 0 { scene.meshes() } else { Vec::new() };
    if workload.movers > meshes.len() {
        return Err(Error::new(format!(
            "--movers is {}, and the scene has {} mesh nodes",
            workload.movers,
            meshes.len()
        )));
    }
    let movers = (0..workload.movers).map(|index| meshes[index * meshes.len() / workload.movers]);
    let movers = movers
        .map(|node| scene.placement(node).map(|(position, rotation)| Placement { node, position, rotation }))
        .collect::<Result<Vec<_>>>()?;

    // The ray tracer needs no adapter, and its pictures stay in memory.
    let gpu = (settings.pipeline.as_deref() != Some("raytrace")).then(Gpu::new).transpose()?;
    let mut renderer = match &gpu {
        Some(gpu) => Renderer::new(gpu, &scene, settings)?,
        None => Renderer::open(&scene, settings)?,
    };
    console.warn(renderer.warnings());
    let target = gpu.as_ref().map(|gpu| screen(gpu, settings.size));
    target.iter().try_for_each(|target| renderer.prepare(&scene, target))?;
    let loaded_pipelines = renderer.statistics().render_pipelines;
    let mut frames = Vec::new();
    for shot in player.shots(None)?.step_by(workload.every).progress() {
        let view = framing.apply(shot.view);
        let start = Instant::now();
        let turn = DQuat::from_rotation_y(shot.frame * RADIANS_PER_FRAME);
        for &Placement { node, position, rotation } in &movers {
            scene.place(node, position, (DQuat::from_array(rotation) * turn).into())?;
        }
        let moving = start.elapsed();
        match &target {
            Some(target) => renderer.draw(&mut scene, &view, target)?,
            None => _ = renderer.picture(&mut scene, &view)?,
        }
        renderer.finish()?;
        let total = start.elapsed();
        let statistics = renderer.statistics();
        frames.push(FrameSample {
            total,
            cpu: moving + statistics.cpu_time,
            statistics,
            passes: renderer.pass_times().to_vec(),
        });
    }
    let late_pipelines = renderer.statistics().render_pipelines - loaded_pipelines;
    let memory = gpu.as_ref().and_then(Gpu::memory);
    let adapter = gpu.map_or_else(|| "the ray tracer".into(), |gpu| gpu.adapter().get_info().name);
    Ok(BenchReport { adapter, frames, late_pipelines, memory })
}

/// The distribution of a value over the frames, by nearest rank.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Percentiles<T> {
    median: T,
    p99: T,
    max: T,
}

impl<T: Ord + Copy> Percentiles<T> {
    /// There must be a value.
    pub fn of(mut values: Vec<T>) -> Self {
        values.sort_unstable();
        let at = |percent: usize| values[(values.len() * percent).div_ceil(100) - 1];
        Self { median: at(50), p99: at(99), max: at(100) }
    }
}

impl Percentiles<Duration> {
    pub fn in_ms(self) -> Percentiles<f64> {
        let in_ms = |time: Duration| time.as_micros() as f64 / 1e3;
        Percentiles { median: in_ms(self.median), p99: in_ms(self.p99), max: in_ms(self.max) }
    }
}

impl fmt::Display for Percentiles<f64> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "median {:.2} ms, p99 {:.2} ms, max {:.2} ms", self.median, self.p99, self.max)
    }
}

/// The passes of one name. A frame that had none counts as 0.
#[derive(serde::Serialize)]
struct PassReport<'a> {
    name: &'a str,
    /// Their number in the median frame.
    count: usize,
    ms: Percentiles<f64>,
}

impl BenchReport {
    fn percentiles<T: Ord + Copy>(&self, of: impl Fn(&FrameSample) -> T) -> Percentiles<T> {
        Percentiles::of(self.frames.iter().map(of).collect())
    }

    fn milliseconds(&self, of: impl Fn(&FrameSample) -> Duration) -> Percentiles<f64> {
        self.percentiles(of).in_ms()
    }

    fn passes(&self) -> Vec<PassReport<'_>> {
        let mut reports: Vec<PassReport> = Vec::new();
        for PassTime { name, .. } in self.frames.iter().flat_map(|frame| &frame.passes) {
            if reports.iter().all(|report| report.name != name) {
                reports.push(PassReport {
                    name,
                    count: self.percentiles(|frame| frame.pass(name).map_or(0, |pass| pass.count)).median,
                    ms: self.milliseconds(|frame| frame.pass(name).map_or(Duration::ZERO, |pass| pass.time)),
                });
            }
        }
        reports
    }

    pub fn print(&self, json: bool) -> Result<()> {
        let total = self.milliseconds(|frame| frame.total);
        let cpu = self.milliseconds(|frame| frame.cpu);
        let passes = self.passes();
        let device =
            (!passes.is_empty()).then(|| self.milliseconds(|frame| frame.statistics.device_time.unwrap_or_default()));
        let calls = self.percentiles(|frame| frame.statistics.draw_calls).median;
        let triangles = self.percentiles(|frame| frame.statistics.triangles).median;
        let hidden = self.percentiles(|frame| frame.statistics.hidden_triangles).median;
        let subpixel = self.percentiles(|frame| frame.statistics.subpixel_triangles).median;
        let overflowed = self.percentiles(|frame| frame.statistics.overflowed_pixels).max;
        if json {
            return console::print([json!({
                "adapter": self.adapter,
                "frames": self.frames.len(),
                "frame_ms": total,
                "cpu_ms": cpu,
                "device_ms": device,
                "passes": passes,
                "device_memory": self.memory.map(|memory| json!({"allocated": memory.allocated, "reserved": memory.reserved})),
                "draw_calls": calls,
                "triangles": triangles,
                "hidden_triangles": hidden,
                "subpixel_triangles": subpixel,
                "prepass_triangles": self.percentiles(|frame| frame.statistics.prepass_triangles).median,
                "overflowed_pixels": overflowed,
                "late_pipelines": self.late_pipelines,
            })]);
        }
        let mut lines = vec![
            format!("{} frames on {}", self.frames.len(), self.adapter),
            format!("frame: {total}"),
            format!("CPU:   {cpu}"),
        ];
        lines.extend(device.map(|device| format!("device: {device}")));
        let width = passes.iter().map(|pass| pass.name.chars().count()).max().unwrap_or(0);
        lines.extend(passes.iter().map(|PassReport { name, count, ms }| format!("  {name:width$} {count:3}x  {ms}")));
        lines.extend(self.memory.map(|DeviceMemory { allocated, reserved, .. }| {
            format!("device memory: {} MiB allocated, {} MiB reserved", allocated >> 20, reserved >> 20)
        }));
        lines.push(format!(
            "median frame: {calls} draw calls, {triangles} triangles, of which {hidden} hidden and {subpixel} subpixel ones were left out"
        ));
        lines.push(format!(
            "most pixels past the limit of layers: {overflowed}; pipelines made after loading: {}",
            self.late_pipelines
        ));
        console::print(lines)
    }
}
