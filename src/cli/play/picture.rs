//! The part of the window that the panels leave for the picture: what the mouse does there, and the selection's box.

use super::viewer::Viewer;
use crate::cli::orbit::Gesture;
use egui::{Color32, PointerButton, Rect, Response, Sense, Stroke, Ui, emath::GuiRounding, vec2};
use vizir::{Result, View};

/// The share of a box's edge that each of its corner brackets takes.
const BRACKET: f64 = 0.25;

/// Half the size of the cross at a node that has no surface, in points.
const CROSS: f32 = 8.0;

/// What is to be drawn, and where.
pub struct PictureArea {
    pub view: View,
    /// In points.
    pub rect: Rect,
}

/// Takes the rest of the window.
pub fn show(ui: &mut Ui, viewer: &mut Viewer) -> Result<PictureArea> {
    let scale = ui.pixels_per_point();
    let rect = ui.available_rect_before_wrap().round_to_pixels(scale);
    viewer.picture_size = [rect.width(), rect.height()].map(|side| (side * scale).round().max(1.0) as u32);
    let response = ui.interact(rect, ui.scope_id().with("picture"), Sense::CLICK | Sense::DRAG);
    follow_mouse(ui, &response, viewer)?;

    let view = viewer.transport.view()?;
    viewer.follow_scene()?;
    if viewer.selection.node().is_some() {
        paint_selection(ui, rect, viewer, &view)?;
    }
    Ok(PictureArea { view, rect })
}

fn follow_mouse(ui: &Ui, response: &Response, viewer: &mut Viewer) -> Result<()> {
    let size = viewer.picture_size;
    let in_pixels = |points: egui::Vec2| [points.x, points.y].map(|side| f64::from(side * ui.pixels_per_point()));
    let drag = in_pixels(response.drag_delta());
    let scroll = if response.hovered() { ui.input(|input| input.smooth_scroll_delta.y).into() } else { 0.0 };
    if let Some(free_camera) = &mut viewer.transport.free_camera {
        free_camera.steer(drag, scroll);
    } else if drag != [0.0; 2] {
        let turns = response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift);
        viewer.transport.orbit(size)?.steer(if turns { Gesture::Turn(drag) } else { Gesture::Pan(drag) }, size[1]);
    } else if scroll != 0.0 {
        viewer.transport.orbit(size)?.steer(Gesture::Zoom(scroll), size[1]);
    }
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
        let [x, y] = in_pixels(pointer - response.rect.min);
        viewer.select_at([x.clamp(0.0, size[0].into()), y.clamp(0.0, size[1].into())])?;
        if response.double_clicked() && viewer.selection.node().is_some() {
            viewer.frame_selection()?;
        }
        // The panels have been laid out with the earlier selection.
        ui.ctx().request_repaint();
    }
    Ok(())
}

/// Paints brackets at the corners of the selection's box, which leaves its materials to be judged as they are.
fn paint_selection(ui: &Ui, rect: Rect, viewer: &mut Viewer, view: &View) -> Result<()> {
    let engine = viewer.transport.timeline.engine();
    let view = engine.pose(view);
    let Some(corners) = viewer.selection.corners(engine.scene())? else { return Ok(()) };
    let on_screen = |[x, y]: [f64; 2]| rect.min + vec2(x as f32, y as f32) / ui.pixels_per_point();
    let project =
        |ends: [glam::DVec3; 2]| Some(view.project(ends.map(Into::into), viewer.picture_size)?.map(on_screen));
    let lines: Vec<[egui::Pos2; 2]> = if corners[0] == corners[7] {
        let arms = |[at, _]: [egui::Pos2; 2]| [vec2(CROSS, 0.0), vec2(0.0, CROSS)].map(|arm| [at - arm, at + arm]);
        project([corners[0]; 2]).into_iter().flat_map(arms).collect()
    } else {
        let brackets =
            |index: usize| [1, 2, 4].map(|axis| [corners[index], corners[index].lerp(corners[index ^ axis], BRACKET)]);
        (0..8).flat_map(brackets).filter_map(project).collect()
    };
    // White on black shows against any picture.
    for stroke in [Stroke::new(3.5, Color32::from_black_alpha(160)), Stroke::new(1.5, Color32::WHITE)] {
        for &line in &lines {
            ui.painter_at(rect).line_segment(line, stroke);
        }
    }
    Ok(())
}
