//! The quarry's window. Like any simulator, it drives the engine by commands alone.

use super::{
    NODE,
    tools::{TOOLS, Toolbar},
};
use crate::cli::{
    console::Console,
    demo::window::{self, Demo},
    play::{
        free_camera::FreeCamera,
        panel_window::{self, PanelWindow},
    },
};
use egui::{Color32, PointerButton, Pos2, Rect, Stroke};
use glam::{DMat3, DVec2, DVec3};
use std::time::Instant;
use vizir::{
    Engine, Error, Hit, Reply, Result, Scene, Settings, View,
    command::{BlockGet, BlockReply, CastRay},
};
use vizir_formats::region::lattice::{self, Cell};
use winit::{
    event::WindowEvent,
    event_loop::ActiveEventLoop,
    keyboard::{KeyCode, PhysicalKey},
};

const DIGITS: [KeyCode; 6] =
    [KeyCode::Digit1, KeyCode::Digit2, KeyCode::Digit3, KeyCode::Digit4, KeyCode::Digit5, KeyCode::Digit6];

/// The quarry's width in metres, which sets the speed of flight.
const EXTENT: f64 = 80.0;

/// Opens the quarry's window, and runs until it is closed.
pub fn run(scene: Scene, settings: Settings, console: Console) -> Result<()> {
    window::run(scene, &settings, console, |panel_window, engine| Ok(Quarry::new(panel_window, engine)))
}

struct Quarry {
    panel_window: PanelWindow,
    engine: Engine,
    free_camera: FreeCamera,
    toolbar: Toolbar,
    last_frame: Instant,
    /// What the last click did, or why it did nothing.
    last_action: Result<String>,
    title: String,
}

/// Converts between window coordinates, in egui's points, and the scene.
struct ScreenProjection {
    eye: DVec3,
    /// Maps (x, y, 1), measured from the window's centre, to a direction in the scene.
    world_from_screen: DMat3,
    centre: Pos2,
}

impl ScreenProjection {
    fn new(view: &View, window: Rect) -> Self {
        let [forward, up] = [view.forward(), view.up()].map(DVec3::from);
        let metres_per_point =
            (view.yfov_degrees().unwrap_or(45.0) / 2.0).to_radians().tan() * 2.0 / f64::from(window.height());
        let world_from_screen = DMat3::from_cols(forward.cross(up) * metres_per_point, -up * metres_per_point, forward);
        Self { eye: view.position().into(), world_from_screen, centre: window.center() }
    }

    fn pick(&self, engine: &mut Engine, at: Pos2) -> Result<Option<Hit>> {
        let direction =
            self.world_from_screen * DVec2::new((at - self.centre).x.into(), (at - self.centre).y.into()).extend(1.0);
        let ray = CastRay::new(self.eye, direction);
        Ok(if let Reply::Ray { hit, .. } = engine.run(&ray.into())? { hit } else { None })
    }

    fn outline(&self, painter: &egui::Painter, cell: Cell) {
        for face in &cell.shape().faces {
            let to_camera =
                |corner| self.world_from_screen.inverse() * (lattice::space_from_lattice(1.0) * corner - self.eye);
            let project =
                |it: DVec3| (it.z > 0.05).then(|| self.centre + egui::vec2(it.x as f32, it.y as f32) / it.z as f32);
            let points: Vec<Pos2> =
                cell.corners(face).map(to_camera).map(project).collect::<Option<_>>().unwrap_or_default();
            for (&from, &to) in points.iter().zip(points.iter().cycle().skip(1)) {
                painter.line_segment([from, to], Stroke::new(1.0, Color32::from_white_alpha(110)));
            }
        }
    }
}

impl Quarry {
    fn new(panel_window: PanelWindow, engine: Engine) -> Self {
        let free_camera = FreeCamera::new(&engine.view(), EXTENT);
        let last_action = Ok("ready".into());
        Self {
            panel_window,
            engine,
            free_camera,
            toolbar: Toolbar::new(),
            last_frame: Instant::now(),
            last_action,
            title: String::new(),
        }
    }

    fn click(&mut self, hit: &Hit, target: Cell) -> Result<String> {
        let block = self.engine.run(&BlockGet::new(NODE, target).into())?;
        let is_split = matches!(block, Reply::Blocks(BlockReply::Block { block: Some(block), .. }) if block.split);
        let command = self.toolbar.command(hit, target, is_split);
        self.engine.run(&command)?;
        let [a, b, h, kind] = target.numbers();
        Ok(format!("{} [{a},{b},{h},{kind}]", command.name()))
    }

    /// Handles the mouse, and returns the view to draw.
    fn interact(&mut self, ui: &mut egui::Ui) -> Result<View> {
        self.toolbar.show(ui, self.last_action.as_ref().err().map(Error::to_string).as_deref());
        let scene = ui.allocate_rect(ui.available_rect_before_wrap(), egui::Sense::click_and_drag());
        let drag = scene.drag_delta() * f32::from(scene.dragged_by(PointerButton::Secondary));
        self.free_camera.steer([drag.x.into(), drag.y.into()], ui.input(|it| it.smooth_scroll_delta.y).into());
        let view = self.free_camera.apply(self.engine.view());
        let projection = ScreenProjection::new(&view, ui.ctx().viewport_rect());
        let Some(pointer) = scene.hover_pos() else { return Ok(view) };
        // After a click the ray is cast again, so that the outline shows the changed blocks.
        for is_click in [ui.input(|it| it.pointer.primary_pressed()), false] {
            let hit = projection.pick(&mut self.engine, pointer)?;
            match hit.and_then(|hit| Some((self.toolbar.target(&hit)?, hit))) {
                Some((target, hit)) if is_click => self.last_action = self.click(&hit, target),
                Some((target, _)) => {
                    projection.outline(&ui.painter_at(scene.rect), target);
                    break;
                }
                None => break,
            }
        }
        Ok(view)
    }
}

impl Demo for Quarry {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let is_consumed = self.panel_window.offer(&event).consumed;
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested => return self.draw(),
            WindowEvent::Focused(false) => self.free_camera.held.clear(),
            WindowEvent::KeyboardInput { event, .. } => match (event.physical_key, event.state.is_pressed()) {
                (PhysicalKey::Code(key), false) => _ = self.free_camera.held.remove(&key),
                (PhysicalKey::Code(KeyCode::Escape), true) if !is_consumed => events.exit(),
                (PhysicalKey::Code(key), true) if !is_consumed => {
                    self.free_camera.held.insert(key);
                    self.toolbar.tool =
                        DIGITS.iter().position(|&it| it == key).map_or(self.toolbar.tool, |at| TOOLS[at]);
                }
                _ => {}
            },
            _ => {}
        }
        self.panel_window.window.request_redraw();
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let Some(frame) = self.panel_window.acquire(&mut self.engine) else { return Ok(()) };
        let step = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        // The step is capped, since a landslide can take longer to simulate than it lasts.
        self.engine.advance(step.min(std::time::Duration::from_millis(250)));
        self.free_camera.advance(step.as_secs_f64());
        let input = self.panel_window.egui.take_egui_input(&self.panel_window.window);
        let context = self.panel_window.egui.egui_ctx().clone();
        let mut view = Ok(self.engine.view());
        let output = context.run_ui(input, |ui| view = self.interact(ui));
        let drawn = view.and_then(|view| self.engine.draw(&view, frame.texture()));
        let presented = self.panel_window.present(frame, output);
        self.panel_window.window.request_redraw();
        let last_action = self.last_action.clone().unwrap_or_else(|error| error.to_string());
        let title = format!("quarry - {:?} - {last_action} - Vizir", self.toolbar.tool);
        if title != self.title {
            self.panel_window.window.set_title(&title);
            self.title = title;
        }
        panel_window::ignore_device_loss(drawn.and(presented))
    }
}
