//! A recording's marks, resets and contacts: as ticks under the timeline, and as a list.

use egui::{Button, Color32, Rangef, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use std::{path::Path, thread::JoinHandle};
use vizir::{Event, RecordedEvent, Result, command::Proximity};
use vizir_formats::track::DEFAULT_FPS;

/// In points.
const STRIP_HEIGHT: f32 = 10.0;
const ROW_HEIGHT: f32 = 20.0;

/// How near a tick the pointer must be, in points.
const REACH: f32 = 6.0;

/// An event this near the present frame counts as reached.
const SAME_FRAME: f64 = 1e-3;

/// Where ticks overlap, the later kind is on top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Reset,
    Near,
    Mark,
    Contact,
}

impl Kind {
    fn color(self) -> Color32 {
        match self {
            Self::Reset => Color32::from_gray(200),
            Self::Near => Color32::from_rgb(255, 190, 60),
            Self::Mark => Color32::from_rgb(90, 180, 255),
            Self::Contact => Color32::from_rgb(255, 80, 70),
        }
    }
}

/// A moment of the lesson that the debrief can jump to.
pub struct Landmark {
    pub frame: f64,
    kind: Kind,
    /// Its time, and what happened.
    pub text: String,
    /// The node that came near or touched another.
    pub node: Option<String>,
    pub event: RecordedEvent,
}

impl Landmark {
    /// Returns `None` for an event that only ends what another began.
    fn of(recorded: RecordedEvent) -> Option<Self> {
        let RecordedEvent { time, event, .. } = recorded.clone();
        let node = event.encounter().map(|encounter| encounter.node.clone());
        let (kind, what) = match event {
            Event::Marked { name, note: None, .. } => (Kind::Mark, name),
            Event::Marked { name, note: Some(note), .. } => (Kind::Mark, format!("{name}: {note}")),
            Event::Reset { to, .. } => (Kind::Reset, format!("reset to {}", to.as_deref().unwrap_or("the start"))),
            Event::Contact(met) => (Kind::Contact, format!("{} touches {}", met.parts[0], met.parts[1])),
            Event::Near(met) if met.was == Proximity::Clear => {
                (Kind::Near, format!("{} comes near {}", met.parts[0], met.parts[1]))
            }
            _ => return None,
        };
        let text = format!("{}  {what}", clock_time(time.as_secs_f64()));
        Some(Self { frame: time.as_secs_f64() * DEFAULT_FPS, kind, text, node, event: recorded })
    }
}

/// Writes seconds as 1:02:03.4, or without the hours.
pub fn clock_time(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    let (hours, minutes, rest) =
        (tenths / 36_000, tenths / 600 % 60, format!("{:02}.{}", tenths / 10 % 60, tenths % 10));
    if hours > 0 { format!("{hours}:{minutes:02}:{rest}") } else { format!("{minutes}:{rest}") }
}

#[derive(Default)]
pub struct Landmarks {
    /// In the order of their frames.
    all: Vec<Landmark>,
    /// A recording that was cut short is searched, which the window does not wait for.
    reading: Option<JoinHandle<Result<Vec<RecordedEvent>>>>,
}

impl Landmarks {
    pub fn read(recording: &Path) -> Self {
        let path = recording.to_owned();
        Self { all: Vec::new(), reading: Some(std::thread::spawn(|| RecordedEvent::read_all(path))) }
    }

    /// Returns whether the reading has just ended.
    pub fn poll(&mut self) -> Result<bool> {
        let Some(thread) = self.reading.take_if(|thread| thread.is_finished()) else { return Ok(false) };
        let events = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        self.all = events.into_iter().filter_map(Landmark::of).collect();
        Ok(true)
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn get(&self, index: usize) -> Option<&Landmark> {
        self.all.get(index)
    }

    /// The index of the first one after a frame.
    pub fn after(&self, frame: f64) -> usize {
        self.all.partition_point(|landmark| landmark.frame <= frame + SAME_FRAME)
    }

    /// The index of the last one before a frame.
    pub fn before(&self, frame: f64) -> Option<usize> {
        self.all.partition_point(|landmark| landmark.frame < frame - SAME_FRAME).checked_sub(1)
    }

    /// Draws a tick for each, with frame 0 and `last_frame` at the ends of `rail`. Returns the index of one that is clicked.
    pub fn show_ticks(&self, ui: &mut Ui, rail: Rangef, last_frame: f64) -> Option<usize> {
        let (strip, response) = ui.allocate_exact_size(vec2(ui.available_width(), STRIP_HEIGHT), Sense::click());
        let x_of =
            |landmark: &Landmark| (rail.min + rail.span() * (landmark.frame / last_frame.max(1.0)) as f32).round();
        let mut ticks: Vec<(f32, usize)> = Vec::new();
        for (index, landmark) in self.all.iter().enumerate() {
            match ticks.last_mut() {
                Some((x, top)) if *x == x_of(landmark) => {
                    *top = if landmark.kind > self.all[*top].kind { index } else { *top }
                }
                _ => ticks.push((x_of(landmark), index)),
            }
        }
        ticks.sort_by_key(|&(_, index)| self.all[index].kind);
        for &(x, index) in &ticks {
            let tick = Rect::from_x_y_ranges(x - 2.0..=x + 2.0, strip.y_range());
            ui.painter().rect_filled(tick, 0.0, self.all[index].kind.color());
        }
        let pointer = response.hover_pos()?.x;
        let distance = |&(x, _): &(f32, usize)| (x - pointer).abs();
        let (_, nearest) = ticks
            .into_iter()
            .filter(|tick| distance(tick) <= REACH)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        response.on_hover_text_at_pointer(&self.all[nearest].text).clicked().then_some(nearest)
    }

    /// Lists them, with the last one that has been `reached` lit. Returns the index of one that is clicked.
    pub fn show_list(&self, ui: &mut Ui, reached: Option<usize>) -> Option<usize> {
        if self.all.is_empty() {
            ui.weak(if self.reading.is_some() {
                "Searching the recording"
            } else {
                "The recording has no marks or contacts."
            });
        }
        let mut clicked = None;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, self.all.len(), |ui, in_sight| {
            for index in in_sight {
                let Landmark { text, kind, .. } = &self.all[index];
                let color = if reached == Some(index) { Color32::WHITE } else { kind.color() };
                let row = Button::selectable(reached == Some(index), RichText::new(text).color(color)).truncate();
                if ui.add(row).on_hover_text(text).clicked() {
                    clicked = Some(index);
                }
            }
        });
        clicked
    }
}
