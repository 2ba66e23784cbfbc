//! The panels around the picture: a bar along the bottom, a page at the side, and a line for a file that is broken.

use super::{
    events::clock_time,
    node_tree::TreeAction,
    playback_controls,
    viewer::{Page, Viewer},
};
use egui::{Button, Color32, Label, Panel, RichText, ScrollArea, Slider, Ui};
use vizir::{Error, Result, Settings, Statistics};
use vizir_formats::track::DEFAULT_FPS;

const KEYS: &str = "Drag: orbit\nRight or middle drag: pan\nWheel: zoom\nClick: select\nZ, double click: frame\n\
    P: select the parent\nX: hide\nI: isolate\nU: show all\nT: nodes\nV: weather\n\
    Space: play or pause\nR: reverse\nLeft, Right: one frame\nHome, End: first or last frame\n\
    Page Up, Page Down: a recording's marks and contacts\nO: as the observer\n\
    1, 2, 3, 4: 25, 30, 50 or 60 fps\nC: next camera\nL: once, loop or ping-pong\n\
    F: free camera; drag to look, W A S D Q E to fly, the wheel for speed\nM: next shading mode\nF3: the frame-time graph\nH: hide the panels\nEsc: quit";

/// The room that the segment's controls, a recording's extra one and the figures need in the bar, in points. All are on the page "more" too.
const SEGMENT_WIDTH: f32 = 740.0;
const OBSERVER_WIDTH: f32 = 80.0;
const FIGURES_WIDTH: f32 = 270.0;

/// The most of the window's width that the side panel takes.
const MAX_PAGE_SHARE: f32 = 0.55;

/// What the panels show, besides the viewer's state.
pub struct Readout<'a> {
    pub frame_ms: f64,
    pub statistics: Statistics,
    /// Why the last edit to a file is not showing.
    pub problem: Option<&'a Error>,
    pub warnings: &'a [String],
}

impl Readout<'_> {
    fn figures(&self) -> String {
        let Statistics { draw_calls, triangles, .. } = self.statistics;
        format!("{:.1} ms a frame, {draw_calls} draws, {triangles} triangles", self.frame_ms)
    }
}

pub fn show(ui: &mut Ui, viewer: &mut Viewer, settings: &mut Settings, readout: &Readout) -> Result<()> {
    if let Some(problem) = readout.problem {
        Panel::top("problem").show(ui, |ui| {
            let height = ui.ctx().content_rect().height() / 4.0;
            ScrollArea::vertical()
                .max_height(height)
                .show(ui, |ui| ui.colored_label(Color32::LIGHT_RED, problem.to_string()));
        });
    }
    if !viewer.shows_panels {
        return Ok(());
    }
    Panel::bottom("controls").show(ui, |ui| bar(ui, viewer, readout)).inner?;
    let Some(page) = viewer.page else { return Ok(()) };
    let side = Panel::left("page").default_size(250.0).max_size(MAX_PAGE_SHARE * ui.available_width());
    let show_page = |ui: &mut Ui| {
        ui.add_space(4.0);
        match page {
            Page::Nodes => nodes_page(ui, viewer),
            Page::Events => viewer.jump_to(viewer.landmarks.show_list(ui, viewer.next_landmark().checked_sub(1))),
            Page::Weather => scrolled(ui, |ui| {
                let time = viewer.transport.player.view().time();
                viewer.weather.show(ui, viewer.transport.timeline.engine(), time)
            }),
            Page::Warnings => scrolled(ui, |ui| warnings_page(ui, readout.warnings)),
            Page::More => scrolled(ui, |ui| more_page(ui, viewer, settings, readout)),
        }
    };
    side.show(ui, show_page).inner
}

fn scrolled(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> Result<()>) -> Result<()> {
    ScrollArea::vertical().auto_shrink(false).show(ui, contents).inner
}

fn bar(ui: &mut Ui, viewer: &mut Viewer, readout: &Readout) -> Result<()> {
    ui.add_space(4.0);
    let rail = ui.horizontal(|ui| scrubber(ui, viewer)).inner?;
    if viewer.landmarks.count() > 0 {
        let last = viewer.transport.player.camera().frames() - 1;
        viewer.jump_to(viewer.landmarks.show_ticks(ui, rail, last as f64))?;
    }
    let second_row = |ui: &mut Ui| {
        ui.scope(|ui| {
            ui.set_max_width(120.0);
            playback_controls::camera_list(ui, &mut viewer.transport)
        })
        .inner?;
        page_buttons(ui, viewer, readout.warnings.len());
        let extra = if viewer.transport.timeline.replay().is_some() { OBSERVER_WIDTH } else { 0.0 };
        if ui.available_size_before_wrap().x >= SEGMENT_WIDTH + extra {
            ui.separator();
            playback_controls::segment(ui, &mut viewer.transport, |ui| _ = ui.separator())?;
        }
        if ui.available_size_before_wrap().x >= FIGURES_WIDTH {
            ui.separator();
            ui.add(Label::new(readout.figures()).extend());
        }
        Ok(())
    };
    ui.horizontal_wrapped(second_row).inner
}

/// Returns where the slider's first and last frame lie.
fn scrubber(ui: &mut Ui, viewer: &mut Viewer) -> Result<egui::Rangef> {
    let transport = &mut viewer.transport;
    if ui.add_sized([56.0, 18.0], Button::new(if transport.is_stopped() { "Play" } else { "Pause" })).clicked() {
        transport.toggle()?;
    }
    let mut frame = transport.player.frame();
    let last = (transport.player.camera().frames() - 1) as f64;
    let is_recording = transport.timeline.replay().is_some();
    let spell = |frame: f64| if is_recording { clock_time(frame / DEFAULT_FPS) } else { format!("{frame:.0}") };
    // The slider keeps its length as the digits change.
    let label_width = 7.0 * (2 * spell(last).len() + 3) as f32;
    ui.spacing_mut().slider_width = (ui.available_width() - label_width - ui.spacing().item_spacing.x).max(40.0);
    let slider =
        ui.add(Slider::new(&mut frame, 0.0..=last).show_value(false).handle_shape(egui::style::HandleShape::Circle));
    if slider.changed() {
        transport.go_to(frame.round())?;
    }
    ui.label(format!("{} / {}", spell(frame), spell(last)));
    // egui keeps the handle's radius free at both ends.
    Ok(slider.rect.x_range().shrink(slider.rect.height() / 2.5))
}

fn page_buttons(ui: &mut Ui, viewer: &mut Viewer, warnings: usize) {
    let is_recording = viewer.transport.timeline.replay().is_some();
    let warnings_title = || RichText::new(format!("warnings ({warnings})")).color(ui.visuals().warn_fg_color);
    let pages = [
        (Page::Nodes, Some("nodes".into())),
        (Page::Events, is_recording.then(|| "events".into())),
        (Page::Weather, viewer.weather.has_sky().then(|| "weather".into())),
        (Page::Warnings, (warnings > 0 || viewer.page == Some(Page::Warnings)).then(warnings_title)),
        (Page::More, Some("more".into())),
    ];
    for (page, title) in pages {
        if title.is_some_and(|title| ui.selectable_label(viewer.page == Some(page), title).clicked()) {
            viewer.toggle_page(page);
        }
    }
}

fn nodes_page(ui: &mut Ui, viewer: &mut Viewer) -> Result<()> {
    let buttons = |ui: &mut Ui| {
        let has_selection = viewer.selection.node().is_some();
        let is_isolating = viewer.selection.is_isolating();
        if ui.button("frame").on_hover_text("Z").clicked() {
            viewer.frame_selection()?;
        }
        let isolate = Button::new("isolate").selected(is_isolating);
        if ui.add_enabled(has_selection || is_isolating, isolate).on_hover_text("I").clicked() {
            viewer.selection.toggle_isolated(viewer.transport.timeline.engine())?;
        }
        if ui.add_enabled(viewer.selection.hides_any(), Button::new("show all")).on_hover_text("U").clicked() {
            viewer.selection.show_all(viewer.transport.timeline.engine())?;
        }
        Ok::<(), Error>(())
    };
    ui.horizontal_wrapped(buttons).inner?;
    let engine = viewer.transport.timeline.engine();
    match viewer.tree.show(ui, engine.scene(), viewer.selection.node()) {
        None => {}
        Some(TreeAction::Select(node)) => viewer.select(Some(node)),
        Some(TreeAction::ToggleHidden(node)) => viewer.selection.toggle_hidden(engine, node)?,
        Some(TreeAction::Frame(node)) => {
            viewer.select(Some(node));
            viewer.frame_selection()?;
        }
    }
    Ok(())
}

fn warnings_page(ui: &mut Ui, warnings: &[String]) -> Result<()> {
    if warnings.is_empty() {
        ui.weak("There are no warnings.");
    }
    for warning in warnings {
        ui.label(warning);
        ui.separator();
    }
    Ok(())
}

fn more_page(ui: &mut Ui, viewer: &mut Viewer, settings: &mut Settings, readout: &Readout) -> Result<()> {
    ui.horizontal_wrapped(|ui| playback_controls::segment(ui, &mut viewer.transport, Ui::end_row)).inner?;
    ui.separator();
    playback_controls::shading(ui, settings, viewer.engine().scene().is_physical());
    ui.label(readout.figures());
    ui.separator();
    ui.label(KEYS);
    Ok(())
}
