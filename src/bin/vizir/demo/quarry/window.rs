//! The quarry's window. Like any simulator, it drives the engine by commands alone.

use super::{
    NODE,
    tools::{Kit, TOOLS},
};
use crate::{
    console::Console,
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
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    keyboard::{KeyCode, PhysicalKey},
    window::WindowId,
};

const DIGITS: [KeyCode; 6] =
    [KeyCode::Digit1, KeyCode::Digit2, KeyCode::Digit3, KeyCode::Digit4, KeyCode::Digit5, KeyCode::Digit6];

/// The quarry's width in metres, which sets the speed of flight.
const EXTENT: f64 = 80.0;

/// Opens its window.
pub fn run(scene: Scene, settings: Settings, console: Console) -> Result<()> {
    let mut app = App { unopened: Some((scene, settings, console)), open: None, failure: None };
    EventLoop::new().and_then(|events| events.run_app(&mut app)).map_err(crate::window::display_error)?;
    app.failure.map_or(Ok(()), Err)
}

struct App {
    unopened: Option<(Scene, Settings, Console)>,
    open: Option<Quarry>,
    failure: Option<Error>,
}

struct Quarry {
    screen: PanelWindow,
    engine: Engine,
    free_camera: FreeCamera,
    kit: Kit,
    last_frame: Instant,
    /// What the last click did, or why it did nothing.
    deed: Result<String>,
    title: String,
}

/// Between the window's points and the scene.
struct Sight {
    eye: DVec3,
    /// Takes (x, y, 1), in points from the window's middle, to a direction.
    axes: DMat3,
    middle: Pos2,
}

impl Sight {
    fn new(view: &View, window: Rect) -> Self {
        let [forward, up] = [view.forward(), view.up()].map(DVec3::from);
        let point = (view.yfov_degrees().unwrap_or(45.0) / 2.0).to_radians().tan() * 2.0 / f64::from(window.height());
        let axes = DMat3::from_cols(forward.cross(up) * point, -up * point, forward);
        Self { eye: view.position().into(), axes, middle: window.center() }
    }

    fn pick(&self, engine: &mut Engine, at: Pos2) -> Result<Option<Hit>> {
        let direction = self.axes * DVec2::new((at - self.middle).x.into(), (at - self.middle).y.into()).extend(1.0);
        let ray = CastRay::new(self.eye, direction);
        Ok(if let Reply::Ray { hit, .. } = engine.run(&ray.into())? { hit } else { None })
    }

    fn outline(&self, painter: &egui::Painter, cell: Cell) {
        for face in &cell.shape().faces {
            let own = |corner| self.axes.inverse() * (lattice::space_from_lattice(1.0) * corner - self.eye);
            let point =
                |it: DVec3| (it.z > 0.05).then(|| self.middle + egui::vec2(it.x as f32, it.y as f32) / it.z as f32);
            let points: Vec<Pos2> = cell.corners(face).map(own).map(point).collect::<Option<_>>().unwrap_or_default();
            for (&from, &to) in points.iter().zip(points.iter().cycle().skip(1)) {
                painter.line_segment([from, to], Stroke::new(1.0, Color32::from_white_alpha(110)));
            }
        }
    }
}

impl Quarry {
    fn open(events: &ActiveEventLoop, (scene, settings, console): (Scene, Settings, Console)) -> Result<Self> {
        let mut screen = PanelWindow::open(events, settings.size)?;
        let renderer = screen.open_renderer(&scene, &settings)?;
        console.warn(renderer.warnings());
        screen.window.request_redraw();
        let engine = Engine::new(scene, Some(renderer));
        let (free_camera, deed) = (FreeCamera::new(&engine.view(), EXTENT), Ok("ready".into()));
        Ok(Self {
            screen,
            engine,
            free_camera,
            kit: Kit::new(),
            last_frame: Instant::now(),
            deed,
            title: String::new(),
        })
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let is_taken = self.screen.offer(&event).consumed;
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested => return self.draw(),
            WindowEvent::Focused(false) => self.free_camera.held.clear(),
            WindowEvent::KeyboardInput { event, .. } => match (event.physical_key, event.state.is_pressed()) {
                (PhysicalKey::Code(key), false) => _ = self.free_camera.held.remove(&key),
                (PhysicalKey::Code(KeyCode::Escape), true) if !is_taken => events.exit(),
                (PhysicalKey::Code(key), true) if !is_taken => {
                    self.free_camera.held.insert(key);
                    self.kit.tool = DIGITS.iter().position(|&it| it == key).map_or(self.kit.tool, |at| TOOLS[at]);
                }
                _ => {}
            },
            _ => {}
        }
        self.screen.window.request_redraw();
        Ok(())
    }

    fn click(&mut self, hit: &Hit, target: Cell) -> Result<String> {
        let there = self.engine.run(&BlockGet::new(NODE, target).into())?;
        let is_split = matches!(there, Reply::Blocks(BlockReply::Block { block: Some(block), .. }) if block.split);
        let command = self.kit.command(hit, target, is_split);
        self.engine.run(&command)?;
        let [a, b, h, kind] = target.numbers();
        Ok(format!("{} [{a},{b},{h},{kind}]", command.name()))
    }

    /// Follows the mouse, and gives the view.
    fn interact(&mut self, ui: &mut egui::Ui) -> Result<View> {
        self.kit.show(ui, self.deed.as_ref().err().map(Error::to_string).as_deref());
        let scene = ui.allocate_rect(ui.available_rect_before_wrap(), egui::Sense::click_and_drag());
        let drag = scene.drag_delta() * f32::from(scene.dragged_by(PointerButton::Secondary));
        self.free_camera.steer([drag.x.into(), drag.y.into()], ui.input(|it| it.smooth_scroll_delta.y).into());
        let view = self.free_camera.apply(self.engine.view());
        let sight = Sight::new(&view, ui.ctx().viewport_rect());
        let Some(pointer) = scene.hover_pos() else { return Ok(view) };
        for is_click in [ui.input(|it| it.pointer.primary_pressed()), false] {
            let hit = sight.pick(&mut self.engine, pointer)?;
            match hit.and_then(|hit| Some((self.kit.target(&hit)?, hit))) {
                Some((target, hit)) if is_click => self.deed = self.click(&hit, target),
                Some((target, _)) => {
                    sight.outline(&ui.painter_at(scene.rect), target);
                    break;
                }
                None => break,
            }
        }
        Ok(view)
    }

    fn draw(&mut self) -> Result<()> {
        let Some(frame) = self.screen.acquire(&mut self.engine) else { return Ok(()) };
        let step = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        // A landslide may take longer to work out than to happen.
        self.engine.advance(step.min(std::time::Duration::from_millis(250)));
        self.free_camera.advance(step.as_secs_f64());
        let (input, context) =
            (self.screen.egui.take_egui_input(&self.screen.window), self.screen.egui.egui_ctx().clone());
        let mut view = Ok(self.engine.view());
        let output = context.run_ui(input, |ui| view = self.interact(ui));
        let drawn = view.and_then(|view| self.engine.draw(&view, frame.texture()));
        let presented = self.screen.present(frame, output);
        self.screen.window.request_redraw();
        let deed = self.deed.clone().unwrap_or_else(|error| error.to_string());
        let title = format!("quarry - {:?} - {deed} - Vizir", self.kit.tool);
        if title != self.title {
            self.screen.window.set_title(&title);
            self.title = title;
        }
        panel_window::ignore_device_loss(drawn.and(presented))
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(unopened) = self.unopened.take() {
            self.open = Quarry::open(events, unopened).map_err(|error| self.failure = Some(error)).ok();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(Err(error)) = self.open.as_mut().map(|quarry| quarry.handle(events, event)) {
            self.failure.get_or_insert(error);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        // On Wayland no redraw follows a picture that the lost device did not present.
        if let Some(quarry) = self.open.as_mut().filter(|quarry| quarry.engine.device_loss().is_some()) {
            self.failure = self.failure.take().or(quarry.draw().err());
        }
        events.set_control_flow(ControlFlow::wait_duration(panel_window::POLL));
        self.failure.iter().for_each(|_| events.exit());
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.open = None;
    }
}
