//! The mouse in the observer's window: a drag or the wheel moves the camera, and a press that stays put is a click.

use crate::cli::orbit::{Gesture, Orbit};
use glam::DVec2;
use vizir::{Engine, Result};
use winit::{
    event::{MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::{KeyCode, PhysicalKey},
};

/// How many pixels the pointer may move in a click.
const CLICK_RADIUS: f64 = 4.0;

/// A step of the wheel counts as so many pixels of scrolling.
const PIXELS_PER_LINE: f64 = 40.0;

/// What the user does to the observer's camera.
#[derive(Clone, Copy)]
pub enum Steering {
    Gesture(Gesture),
    /// Goes back to the camera that commands have set.
    End,
}

pub enum ObserverInput {
    Steer(Steering),
    Click(MouseButton),
}

struct Press {
    button: MouseButton,
    start: DVec2,
    is_drag: bool,
}

/// Tells drags from clicks, on the event loop's thread.
#[derive(Default)]
pub struct ObserverMouse {
    pointer: DVec2,
    press: Option<Press>,
}

impl ObserverMouse {
    pub fn interpret(&mut self, event: &WindowEvent) -> Option<ObserverInput> {
        let gesture = match *event {
            WindowEvent::CursorMoved { position, .. } => {
                let before = std::mem::replace(&mut self.pointer, DVec2::new(position.x, position.y));
                let press = self.press.as_mut()?;
                press.is_drag |= press.start.distance(self.pointer) > CLICK_RADIUS;
                let moved = press.is_drag.then(|| (self.pointer - before).into())?;
                if press.button == MouseButton::Left { Gesture::Turn(moved) } else { Gesture::Pan(moved) }
            }
            WindowEvent::MouseInput { state, button, .. } if state.is_pressed() => {
                self.press = Some(Press { button, start: self.pointer, is_drag: false });
                return None;
            }
            WindowEvent::MouseInput { button, .. } => {
                let press = self.press.take_if(|press| press.button == button)?;
                return (!press.is_drag).then_some(ObserverInput::Click(button));
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => {
                Gesture::Zoom(f64::from(lines) * PIXELS_PER_LINE)
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => Gesture::Zoom(pixels.y),
            WindowEvent::KeyboardInput { ref event, .. } if event.physical_key == PhysicalKey::Code(KeyCode::Home) => {
                return Some(ObserverInput::Steer(Steering::End));
            }
            _ => return None,
        };
        Some(ObserverInput::Steer(Steering::Gesture(gesture)))
    }
}

/// Moves the observer's camera, on the serving thread. `orbit` is kept from call to call, and `size` is the window's.
pub fn steer(engine: &mut Engine, orbit: &mut Option<Orbit>, steering: Steering, size: [u32; 2]) -> Result<()> {
    let Steering::Gesture(gesture) = steering else {
        engine.steer_observer(None);
        return Ok(());
    };
    let view = engine.observer_view();
    let orbit = match orbit.take().filter(|_| engine.is_observer_steered()) {
        Some(own) => orbit.insert(own),
        None => orbit.insert(Orbit::new(engine, &view, size)),
    };
    orbit.steer(gesture, size[1]);
    engine.steer_observer(Some(orbit.apply(view)?));
    Ok(())
}
