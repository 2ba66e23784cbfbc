//! The frame-time graph. It is painted over a window's finished picture, so no snapshot, recording or follower has it.

use super::painter::{self, Painter};
use egui::{Align2, Color32, FontId, Pos2, Rect, Shape, Stroke, pos2, vec2};
use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};
use vizir::{Gpu, Result, wgpu};
use winit::keyboard::KeyCode;

/// The key that shows and hides it.
pub const KEY: KeyCode = KeyCode::F3;

const FRAMES: usize = 180;

/// A frame that comes so many budgets after the last has missed a refresh. Less than that is jitter.
const LATE: f32 = 1.5;

/// The layout, in points.
const MARGIN: f32 = 8.0;
const BAR_WIDTH: f32 = 2.0;
const PLOT_HEIGHT: f32 = 90.0;
const ROW_HEIGHT: f32 = 16.0;

const ON_TIME_COLOR: Color32 = Color32::from_rgb(70, 130, 90);
const LATE_COLOR: Color32 = Color32::from_rgb(235, 60, 50);
const INTERVAL_TEXT_COLOR: Color32 = Color32::from_rgb(130, 210, 150);
const CPU_COLOR: Color32 = Color32::from_rgb(110, 190, 255);
const DEVICE_COLOR: Color32 = Color32::from_rgb(255, 205, 80);

/// A frame's times, in milliseconds.
struct Sample {
    /// Since the start of the frame before. The first after a pause has none.
    interval: Option<f32>,
    cpu: f32,
    device: Option<f32>,
}

/// The times of the last frames. They are kept while it is hidden too, so the key shows a hitch that has just passed.
pub struct FrameGraph {
    /// The time that a frame may take, in milliseconds.
    budget: f32,
    samples: VecDeque<Sample>,
    last_start: Option<Instant>,
}

impl FrameGraph {
    /// `rate` is the frames a second that are wanted.
    pub fn new(rate: f64) -> Self {
        Self { budget: (1e3 / rate) as f32, samples: VecDeque::with_capacity(FRAMES), last_start: None }
    }

    pub fn add(&mut self, start: Instant, cpu: Duration, device: Option<Duration>) {
        let milliseconds = |time: Duration| 1e3 * time.as_secs_f32();
        if self.samples.len() == FRAMES {
            self.samples.pop_front();
        }
        let interval = self.last_start.replace(start).map(|last| milliseconds(start - last));
        self.samples.push_back(Sample { interval, cpu: milliseconds(cpu), device: device.map(milliseconds) });
    }

    /// Notes that no frame was wanted since the last, so that the next is not late.
    pub fn pause(&mut self) {
        self.last_start = None;
    }

    fn is_late(&self, sample: &Sample) -> bool {
        sample.interval.is_some_and(|interval| interval > LATE * self.budget)
    }

    fn sorted(&self, time: impl Fn(&Sample) -> Option<f32>) -> Vec<f32> {
        let mut times: Vec<f32> = self.samples.iter().filter_map(time).collect();
        times.sort_by(f32::total_cmp);
        times
    }

    /// The time at the plot's top. It holds nine frames in ten, so one long hitch does not flatten the others, and it
    /// changes by doubling, so it stays still.
    fn scale(&self) -> f32 {
        let times = self.sorted(|sample| Some(sample.interval.unwrap_or(sample.cpu)));
        let usual = times.get(times.len() * 9 / 10).copied().unwrap_or_default();
        let least = 2.5 * self.budget;
        least * (usual / least).log2().ceil().max(0.0).exp2()
    }

    /// Paints it in the top left corner of `area`.
    pub fn show(&self, painter: &egui::Painter, area: Rect) {
        let painter = painter.with_clip_rect(area);
        let width = (FRAMES as f32 * BAR_WIDTH).min(area.width() - 4.0 * MARGIN).max(1.0);
        let plot = Rect::from_min_size(area.min + vec2(2.0, 2.0) * MARGIN, vec2(width, PLOT_HEIGHT));
        let legend = Rect::from_min_size(plot.left_bottom() + vec2(0.0, MARGIN), vec2(width, 4.0 * ROW_HEIGHT));
        painter.rect_filled(plot.union(legend).expand(MARGIN), 4.0, Color32::from_black_alpha(225));
        self.show_plot(&painter, plot);
        self.show_legend(&painter, legend);
    }

    fn show_plot(&self, painter: &egui::Painter, plot: Rect) {
        let scale = self.scale();
        let step = plot.width() / FRAMES as f32;
        // The newest frame is at the right edge.
        let x = |index: usize| plot.right() - (self.samples.len() - index) as f32 * step;
        let y = |time: f32| plot.bottom() - (time / scale).min(1.0) * plot.height();
        for (index, sample) in self.samples.iter().enumerate() {
            let Some(interval) = sample.interval else { continue };
            let bar = Rect::from_min_max(pos2(x(index), y(interval)), pos2(x(index) + step, plot.bottom()));
            painter.rect_filled(bar, 0.0, if self.is_late(sample) { LATE_COLOR } else { ON_TIME_COLOR });
        }
        painter.hline(plot.x_range(), y(self.budget), Stroke::new(1.0, Color32::WHITE));
        let line = |time: fn(&Sample) -> Option<f32>, color| {
            let point = |(index, sample): (usize, &Sample)| Some(pos2(x(index) + step / 2.0, y(time(sample)?)));
            painter
                .add(Shape::line(self.samples.iter().enumerate().filter_map(point).collect(), Stroke::new(1.5, color)));
        };
        line(|sample| sample.device, DEVICE_COLOR);
        line(|sample| Some(sample.cpu), CPU_COLOR);
        write(painter, plot.left_top(), format!("{scale:.0} ms"), Color32::LIGHT_GRAY);
    }

    fn show_legend(&self, painter: &egui::Painter, legend: Rect) {
        let cell = |row: f32, column: f32| legend.min + vec2(column * legend.width().min(300.0), row * ROW_HEIGHT);
        let series = |row, name: &str, times: Vec<f32>, color| {
            write(painter, cell(row, 0.0), name.into(), color);
            let Some(longest) = times.last() else {
                return write(painter, cell(row, 0.22), "not measured".into(), color);
            };
            write(painter, cell(row, 0.22), format!("median {:.1} ms", times[times.len() / 2]), color);
            write(painter, cell(row, 0.62), format!("longest {longest:.1} ms"), color);
        };
        let intervals = self.sorted(|sample| sample.interval);
        let late = self.samples.iter().filter(|sample| self.is_late(sample)).count();
        let late_color = if late > 0 { LATE_COLOR } else { Color32::WHITE };
        write(painter, cell(3.0, 0.0), "budget".into(), Color32::WHITE);
        write(painter, cell(3.0, 0.22), format!("{:.1} ms", self.budget), Color32::WHITE);
        write(painter, cell(3.0, 0.62), format!("{late} late of {}", intervals.len()), late_color);
        series(0.0, "interval", intervals, INTERVAL_TEXT_COLOR);
        series(1.0, "CPU", self.sorted(|sample| Some(sample.cpu)), CPU_COLOR);
        series(2.0, "device", self.sorted(|sample| sample.device), DEVICE_COLOR);
    }
}

fn write(painter: &egui::Painter, corner: Pos2, text: String, color: Color32) {
    painter.text(corner, Align2::LEFT_TOP, text, FontId::proportional(13.0), color);
}

/// Shows the graph in a window that has no panels. It serves one device.
pub struct GraphOverlay {
    context: egui::Context,
    painter: Painter,
}

impl Default for GraphOverlay {
    fn default() -> Self {
        Self { context: painter::context(), painter: Painter::default() }
    }
}

impl GraphOverlay {
    /// `scale_factor` is the window's pixels for each point.
    pub fn paint(&mut self, graph: &FrameGraph, gpu: &Gpu, target: &wgpu::Texture, scale_factor: f32) -> Result<()> {
        let area = Rect::from_min_size(Pos2::ZERO, vec2(target.width() as f32, target.height() as f32) / scale_factor);
        let mut input = egui::RawInput { screen_rect: Some(area), ..Default::default() };
        input.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(scale_factor);
        let output = self.context.run_ui(input, |ui| graph.show(ui.painter(), area));
        self.painter.paint(gpu, target, &self.context, output)
    }
}
