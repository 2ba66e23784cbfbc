//! The controls along the bottom of the window.

use super::deck::{Deck, REPEATS, SPEEDS};
use crate::drawing::{FILTERINGS, SHADINGS};
use egui::{Color32, ComboBox, DragValue, Panel, Slider, Ui};
use vizir::{Error, Result, Settings, Statistics};

const KEYS: &str = "Space: play or pause\nR: reverse\nLeft, Right: one frame\nHome, End: first or last frame\n\
    1, 2, 3, 4: 25, 30, 50 or 60 fps\nC: next camera\nL: once, loop or ping-pong\n\
    F: free camera; drag to look, W A S D Q E to fly, the wheel for speed\nM: next shading mode\nH: hide this panel\nEsc: quit";

/// What the panel tells, besides the deck's state.
pub struct Readout<'a> {
    pub frame_ms: f64,
    pub statistics: Statistics,
    /// Why the last edit to a file is not showing.
    pub problem: Option<&'a Error>,
}

pub fn show(ui: &mut Ui, deck: &mut Deck, settings: &mut Settings, readout: &Readout) -> Result<()> {
    let mut outcome = Ok(());
    if let Some(problem) = readout.problem {
        Panel::top("problem").show(ui, |ui| ui.colored_label(Color32::LIGHT_RED, problem.to_string()));
    }
    if deck.shows_panel {
        Panel::bottom("controls").show(ui, |ui| {
            ui.add_space(4.0);
            outcome = ui
                .horizontal(|ui| timeline(ui, deck, settings))
                .inner
                .and(ui.horizontal_wrapped(|ui| choices(ui, deck, readout)).inner);
        });
    }
    outcome
}

fn timeline(ui: &mut Ui, deck: &mut Deck, settings: &mut Settings) -> Result<()> {
    if ui.add_sized([56.0, 18.0], egui::Button::new(if deck.is_held() { "Play" } else { "Pause" })).clicked() {
        deck.toggle()?;
    }
    looks(ui, settings);
    let (mut frame, last) = (deck.player.frame(), deck.player.camera().frames() - 1);
    ui.spacing_mut().slider_width = (ui.available_width() - 90.0).max(40.0);
    if ui.add(Slider::new(&mut frame, 0.0..=last as f64).show_value(false)).changed() {
        deck.go_to(frame.round())?;
    }
    ui.label(format!("{frame:.0} / {last}"));
    Ok(())
}

/// A list whose first entry leaves the choice to each material.
fn mode<T: PartialEq>(ui: &mut Ui, what: &str, current: &mut Option<T>, all: impl Iterator<Item = (&'static str, T)>) {
    let all: Vec<_> = [("own", None)].into_iter().chain(all.map(|(name, value)| (name, Some(value)))).collect();
    let name = all.iter().find(|(_, value)| value == current).map_or("other", |(name, _)| name);
    ComboBox::from_id_salt(what).selected_text(format!("{what}: {name}")).show_ui(ui, |ui| {
        all.into_iter().for_each(|(name, value)| _ = ui.selectable_value(current, value, name));
    });
}

fn looks(ui: &mut Ui, settings: &mut Settings) {
    mode(ui, "shading", &mut settings.shading, SHADINGS.into_iter().map(|name| (name, name.to_owned())));
    mode(ui, "filter", &mut settings.filtering, FILTERINGS.into_iter());
    // Any other pipeline is the user's own choice.
    let glows = settings.pipeline.as_deref() == Some("hdr");
    if (glows || settings.pipeline.is_none()) && ui.selectable_label(glows, "glow").clicked() {
        settings.pipeline = (!glows).then(|| "hdr".into());
    }
}

fn choices(ui: &mut Ui, deck: &mut Deck, readout: &Readout) -> Result<()> {
    let (current, mut chosen) = (deck.camera().to_owned(), None);
    ComboBox::from_id_salt("camera").selected_text(if current.is_empty() { "whole scene" } else { &current }).show_ui(
        ui,
        |ui| {
            for name in deck.cameras() {
                if ui.selectable_label(name == current, &name).clicked() {
                    chosen = Some(name);
                }
            }
        },
    );
    chosen.into_iter().try_for_each(|camera| deck.choose(&camera))?;

    let (mut ends, last) = (deck.player.ends(), deck.player.camera().frames() - 1);
    for (label, end) in ["from", "to"].into_iter().zip(&mut ends) {
        ui.label(label);
        ui.add(DragValue::new(end).range(0..=last));
    }
    if ends != deck.player.ends() {
        deck.set_ends(ends)?;
    }
    if ui.selectable_label(ends[0] > ends[1], "reverse").clicked() {
        deck.reverse()?;
    }
    ui.separator();
    for fps in SPEEDS {
        if ui.selectable_label(deck.player.fps() == fps, fps.to_string()).clicked() {
            deck.player.set_fps(fps)?;
        }
    }
    ui.label("fps");
    ui.separator();
    for (repeat, name) in REPEATS {
        if ui.selectable_label(deck.repeat == repeat, name).clicked() {
            deck.set_repeat(repeat)?;
        }
    }
    ui.separator();
    if ui.selectable_label(deck.flight.is_some(), "free camera").clicked() {
        deck.toggle_flight()?;
    }
    ui.separator();
    let Statistics { draw_calls, triangles, .. } = readout.statistics;
    let figures = format!("{:.1} ms a frame, {draw_calls} draws, {triangles} triangles", readout.frame_ms);
    ui.add(egui::Label::new(figures).extend());
    ui.separator();
    ui.label("keys").on_hover_text(KEYS);
    Ok(())
}
