//! The device's time for each pass, from timestamp queries. They are read back without waiting for the device.

use super::gpu::Gpu;
use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};
use wgpu_profiler::{GpuProfiler, GpuProfilerSettings, GpuTimerQueryResult};

/// The time that the device spent on a picture's passes of one name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassTime {
    /// The `id` of a pipeline's stage, or the name of one of the engine's own passes.
    pub name: String,
    /// How many render or compute passes had that name.
    pub count: usize,
    /// Their time together, with the copies and barriers just before each.
    pub time: Duration,
}

/// A command encoder that times every pass begun on it.
pub struct TimedEncoder {
    commands: wgpu::CommandEncoder,
    /// On loan from a [`PassTimer`].
    profiler: Option<GpuProfiler>,
}

impl TimedEncoder {
    /// For work that is no part of a picture's time.
    pub fn untimed(gpu: &Gpu, label: &str) -> Self {
        Self { commands: gpu.command_encoder(label), profiler: None }
    }

    pub fn begin_render_pass(&mut self, descriptor: &wgpu::RenderPassDescriptor) -> wgpu::RenderPass<'static> {
        let Self { commands, profiler } = self;
        let Some(profiler) = profiler else { return commands.begin_render_pass(descriptor).forget_lifetime() };
        let query = profiler.begin_pass_query(descriptor.label.unwrap_or_default(), commands);
        let timed =
            wgpu::RenderPassDescriptor { timestamp_writes: query.render_pass_timestamp_writes(), ..descriptor.clone() };
        let mut pass = commands.begin_render_pass(&timed).forget_lifetime();
        // The pass itself writes both timestamps, so the query can be closed before anything is drawn.
        profiler.end_query(&mut pass, query);
        pass
    }

    pub fn begin_compute_pass(&mut self, label: &str) -> wgpu::ComputePass<'_> {
        let Self { commands, profiler } = self;
        let query = profiler.as_ref().map(|profiler| profiler.begin_pass_query(label, commands));
        let timestamp_writes = query.as_ref().and_then(|query| query.compute_pass_timestamp_writes());
        let mut pass =
            commands.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes });
        if let Some((profiler, query)) = profiler.as_ref().zip(query) {
            profiler.end_query(&mut pass, query);
        }
        pass
    }

    /// Ends the recording, and asks for the timestamps.
    pub fn finish(mut self) -> TimedCommands {
        if let Some(profiler) = &mut self.profiler {
            profiler.resolve_queries(&mut self.commands);
        }
        TimedCommands { buffer: self.commands.finish(), profiler: self.profiler }
    }
}

impl Deref for TimedEncoder {
    type Target = wgpu::CommandEncoder;

    fn deref(&self) -> &Self::Target {
        &self.commands
    }
}

impl DerefMut for TimedEncoder {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.commands
    }
}

/// Commands that are ready to submit.
pub struct TimedCommands {
    pub buffer: wgpu::CommandBuffer,
    profiler: Option<GpuProfiler>,
}

/// Times one picture after another. A picture is skipped if several earlier ones are still being drawn.
pub struct PassTimer {
    /// `None` on a device without timestamp queries, and while a picture is recorded.
    profiler: Option<GpuProfiler>,
    /// Of the last picture whose timestamps have come back, in the order in which the names first came.
    times: Vec<PassTime>,
}

impl PassTimer {
    pub fn new(gpu: &Gpu) -> Self {
        let settings = GpuProfilerSettings { enable_debug_groups: false, ..Default::default() };
        let create = || GpuProfiler::new(&gpu.device, settings).expect("the settings are valid");
        let has_timestamps = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        Self { profiler: has_timestamps.then(create), times: Vec::new() }
    }

    /// Begins a picture, which [`PassTimer::submit`] must end.
    pub fn begin(&mut self, gpu: &Gpu, label: &str) -> TimedEncoder {
        TimedEncoder { profiler: self.profiler.take(), ..TimedEncoder::untimed(gpu, label) }
    }

    pub fn submit(&mut self, gpu: &Gpu, commands: TimedCommands) {
        gpu.queue.submit([commands.buffer]);
        self.profiler = commands.profiler;
        self.poll(gpu);
        if let Some(profiler) = &mut self.profiler {
            profiler.end_frame().expect("every query is closed and resolved");
        }
    }

    /// Takes the times of the pictures that the device has finished.
    pub fn poll(&mut self, gpu: &Gpu) {
        let Some(profiler) = &mut self.profiler else { return };
        let period = gpu.queue.get_timestamp_period();
        if let Some(passes) = std::iter::from_fn(|| profiler.process_finished_frame(period)).last() {
            self.times = sum_by_name(passes);
        }
    }

    pub fn times(&self) -> &[PassTime] {
        &self.times
    }

    /// Returns the time from the start of the first pass to the end of the last.
    pub fn total(&self) -> Option<Duration> {
        self.times.iter().map(|pass| pass.time).reduce(|sum, time| sum + time)
    }
}

/// A pass's time runs from the end of all before it to its own end. So the times add up to the picture's, even where
/// the device overlaps passes.
fn sum_by_name(passes: Vec<GpuTimerQueryResult>) -> Vec<PassTime> {
    let mut sums: Vec<PassTime> = Vec::new();
    let mut earlier_end = None;
    for GpuTimerQueryResult { label, time, .. } in passes {
        let Some(seconds) = time else { continue };
        let start = earlier_end.unwrap_or(seconds.start);
        let end = *earlier_end.insert(seconds.end.max(start));
        let time = Duration::try_from_secs_f64(end - start).unwrap_or_default();
        match sums.iter_mut().find(|sum| sum.name == label) {
            Some(sum) => {
                sum.count += 1;
                sum.time += time;
            }
            None => sums.push(PassTime { name: label, count: 1, time }),
        }
    }
    sums
}
