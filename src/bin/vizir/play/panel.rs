//! The controls along the bottom of the window.

use super::transport::{REPEATS, SPEEDS, Transport};
use crate::options::{FILTERINGS, SHADINGS};
use egui::{Color32, ComboBox, DragValue, Panel, Slider, Ui};
use vizir::{Error, Result, Settings, Statistics};

const KEYS: &str = "Space: play or pause\nR: reverse\nLeft, Right: one frame\nHome, End: first or last frame\n\
    1, 2, 3, 4: 25, 30, 50 or 60 fps\nC: next camera\nL: once, loop or ping-pong\n\
    F: free camera; drag to look, W A S D Q E to fly, the wheel for speed\nM: next shading mode\nH: hide this panel\nEsc: quit";

/// What the panel shows, besides the transport's state.
pub struct Readout<'a> {
    pub frame_ms: f64,
    pub statistics: Statistics,
    /// Why the last edit to a file is not showing.
    pub problem: Option<&'a Error>,
}

pub fn show(ui: &mut Ui, transport: &mut Transport, settings: &mut Settings, readout: &Readout) -> Result<()> {
    let mut outcome = Ok(());
    if let Some(problem) = readout.problem {
        Panel::top("problem").show(ui, |ui| ui.colored_label(Color32::LIGHT_RED, problem.to_string()));
    }
    if transport.shows_panel {
        Panel::bottom("controls").show(ui, |ui| {
            ui.add_space(4.0);
            outcome = ui
                .horizontal(|ui| scrubber_row(ui, transport, settings))
                .inner
                .and(ui.horizontal_wrapped(|ui| segment_row(ui, transport, readout)).inner);
        });
    }
    outcome
}

fn scrubber_row(ui: &mut Ui, transport: &mut Transport, settings: &mut Settings) -> Result<()> {
    if ui.add_sized([56.0, 18.0], egui::Button::new(if transport.is_stopped() { "Play" } else { "Pause" })).clicked() {
        transport.toggle()?;
    }
    shading_controls(ui, settings);
    let mut frame = transport.player.frame();
    let last = transport.player.camera().frames() - 1;
    ui.spacing_mut().slider_width = (ui.available_width() - 90.0).max(40.0);
    if ui.add(Slider::new(&mut frame, 0.0..=last as f64).show_value(false)).changed() {
        transport.go_to(frame.round())?;
    }
    ui.label(format!("{frame:.0} / {last}"));
    Ok(())
}

/// A list whose first entry leaves the choice to each material.
fn override_list<T: PartialEq>(
    ui: &mut Ui,
    what: &str,
    current: &mut Option<T>,
    all: impl Iterator<Item = (&'static str, T)>,
) {
    let all: Vec<_> = [("own", None)].into_iter().chain(all.map(|(name, value)| (name, Some(value)))).collect();
    let name = all.iter().find(|(_, value)| value == current).map_or("other", |(name, _)| name);
    ComboBox::from_id_salt(what).selected_text(format!("{what}: {name}")).show_ui(ui, |ui| {
        for (name, value) in all {
            ui.selectable_value(current, value, name);
        }
    });
}

fn shading_controls(ui: &mut Ui, settings: &mut Settings) {
    override_list(ui, "shading", &mut settings.shading, SHADINGS.into_iter().map(|name| (name, name.to_owned())));
    override_list(ui, "filter", &mut settings.filtering, FILTERINGS.into_iter());
    // Any other pipeline is the user's own choice.
    let glows = settings.pipeline.as_deref() == Some("hdr");
    if (glows || settings.pipeline.is_none()) && ui.selectable_label(glows, "glow").clicked() {
        settings.pipeline = (!glows).then(|| "hdr".into());
    }
}

fn segment_row(ui: &mut Ui, transport: &mut Transport, readout: &Readout) -> Result<()> {
    let current = transport.camera().to_owned();
    let mut chosen = None;
    ComboBox::from_id_salt("camera").selected_text(if current.is_empty() { "whole scene" } else { &current }).show_ui(
        ui,
        |ui| {
            for name in transport.cameras() {
                if ui.selectable_label(name == current, &name).clicked() {
                    chosen = Some(name);
                }
            }
        },
    );
    chosen.into_iter().try_for_each(|camera| transport.select_camera(&camera))?;

    let mut ends = transport.player.ends();
    let last = transport.player.camera().frames() - 1;
    for (label, end) in ["from", "to"].into_iter().zip(&mut ends) {
        ui.label(label);
        ui.add(DragValue::new(end).range(0..=last));
    }
    if ends != transport.player.ends() {
        transport.set_ends(ends)?;
    }
    if ui.selectable_label(ends[0] > ends[1], "reverse").clicked() {
        transport.reverse()?;
    }
    ui.separator();
    for fps in SPEEDS {
        if ui.selectable_label(transport.player.fps() == fps, fps.to_string()).clicked() {
            transport.player.set_fps(fps)?;
        }
    }
    ui.label("fps");
    ui.separator();
    for (repeat, name) in REPEATS {
        if ui.selectable_label(transport.repeat == repeat, name).clicked() {
            transport.set_repeat(repeat)?;
        }
    }
    ui.separator();
    if ui.selectable_label(transport.free_camera.is_some(), "free camera").clicked() {
        transport.toggle_free_camera()?;
    }
    ui.separator();
    let Statistics { draw_calls, triangles, .. } = readout.statistics;
    let figures = format!("{:.1} ms a frame, {draw_calls} draws, {triangles} triangles", readout.frame_ms);
    ui.add(egui::Label::new(figures).extend());
    ui.separator();
    ui.label("keys").on_hover_text(KEYS);
    Ok(())
}
