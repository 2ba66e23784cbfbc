//! The controls for the camera, the segment and the shading.

use super::transport::{REPEATS, SPEEDS, Transport};
use crate::cli::options::{FILTERINGS, SHADINGS};
use egui::{ComboBox, DragValue, Ui};
use vizir::{Result, Settings};

pub fn camera_list(ui: &mut Ui, transport: &mut Transport) -> Result<()> {
    let current = transport.camera_label().to_owned();
    let mut chosen = None;
    ComboBox::from_id_salt("camera").selected_text(&current).truncate().show_ui(ui, |ui| {
        for name in transport.cameras() {
            if ui.selectable_label(name == current, &name).clicked() {
                chosen = Some(name);
            }
        }
    });
    chosen.into_iter().try_for_each(|camera| transport.select_camera(&camera))
}

/// `end_group` comes between the groups of controls: a separator in a row, or the end of a row on a page.
pub fn segment(ui: &mut Ui, transport: &mut Transport, end_group: fn(&mut Ui)) -> Result<()> {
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
    end_group(ui);
    for fps in SPEEDS {
        if ui.selectable_label(transport.player.fps() == fps, fps.to_string()).clicked() {
            transport.player.set_fps(fps)?;
        }
    }
    ui.label("fps");
    end_group(ui);
    for (repeat, name) in REPEATS {
        if ui.selectable_label(transport.repeat == repeat, name).clicked() {
            transport.set_repeat(repeat)?;
        }
    }
    end_group(ui);
    if ui.selectable_label(transport.free_camera.is_some(), "free camera").clicked() {
        transport.toggle_free_camera()?;
    }
    if transport.timeline.replay().is_some() && ui.selectable_label(transport.is_observing(), "observer").clicked() {
        transport.toggle_observer();
    }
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

pub fn shading(ui: &mut Ui, settings: &mut Settings, is_physical: bool) {
    override_list(ui, "shading", &mut settings.shading, SHADINGS.into_iter().map(|name| (name, name.to_owned())));
    override_list(ui, "filter", &mut settings.filtering, FILTERINGS.into_iter());
    // Any other pipeline is the user's own choice, and `physical` has a bloom of its own.
    let glows = settings.pipeline.as_deref() == Some("hdr");
    if (glows || settings.pipeline.is_none() && !is_physical) && ui.selectable_label(glows, "glow").clicked() {
        settings.pipeline = (!glows).then(|| "hdr".into());
    }
}
