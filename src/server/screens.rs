//! Draws a frame for each of a server's screens.

use crate::{
    command::Event,
    engine::{Engine, handlers::rays},
    render::device::gpu::{Gpu, texture_2d},
    scene::view::View,
};
use std::time::Duration;
use vizir_formats::{Error, ErrorKind, Result};

struct ScreenView {
    view: View,
    /// The size that the screens file or the settings state.
    size: [u32; 2],
}

/// Returns the view of each screen or, with no screens, of the one picture, and then the observer's.
fn screen_views(engine: &mut Engine) -> Vec<ScreenView> {
    let mut views = if engine.outputs.observer.is_alone { Vec::new() } else { trainee_views(engine) };
    if engine.outputs.observer.is_drawn {
        views.push(ScreenView { view: engine.observer_view(), size: engine.outputs.size });
    }
    views
}

fn trainee_views(engine: &Engine) -> Vec<ScreenView> {
    let names: Vec<_> = engine.outputs.screens.iter().map(|screen| Some(screen.name())).collect();
    let names = if names.is_empty() { vec![None] } else { names };
    names
        .into_iter()
        .flat_map(|name| engine.outputs.frame(engine.view(), name))
        .map(|(view, size)| ScreenView { view, size })
        .collect()
}

/// Draws each screen that has a target. Returns the device's time for as many pictures, if it has timestamp queries.
pub fn draw(engine: &mut Engine, targets: &[Option<&wgpu::Texture>]) -> Result<Option<Duration>> {
    let mut device_time: Option<Duration> = None;
    for (ScreenView { view, .. }, target) in screen_views(engine).into_iter().zip(targets) {
        match target {
            Some(target) if view.is_observer || engine.outputs.screens.is_empty() => engine.draw(&view, target)?,
            Some(target) => engine.outputs.draw(&mut engine.state, &view, target)?,
            None => continue,
        }
        if let Some(time) = engine.statistics().device_time {
            *device_time.get_or_insert_default() += time;
        }
    }
    Ok(device_time)
}

/// Waits until the device has finished all that was drawn.
pub fn finish(engine: &mut Engine) -> Result<()> {
    engine.outputs.renderer.as_mut().map_or(Ok(()), |renderer| renderer.finish())
}

pub fn click(engine: &mut Engine, screen: usize, size: [u32; 2], [x, y]: [f64; 2], button: u32) -> Result<()> {
    let unknown = || Error::new(format!("there is no screen {screen}")).with_kind(ErrorKind::NotFound);
    let view = screen_views(engine).into_iter().nth(screen).ok_or_else(unknown)?.view;
    let hit = rays::pick(&mut engine.state, &view, size, [x, y])?.map(Box::new);
    let screen = engine.outputs.screens.get(screen).map(|screen| screen.name().into());
    engine.emit(Event::Click { button, x, y, screen, observer: view.is_observer, hit });
    Ok(())
}

/// The render targets of a display that has no windows, one for each screen.
#[derive(Default)]
pub struct Offscreen(Vec<wgpu::Texture>);

impl Offscreen {
    /// Opens another device if the engine's is lost.
    pub fn recover(&mut self, engine: &mut Engine) {
        engine.recover(|| {
            self.0.clear();
            Gpu::new()
        });
    }

    pub fn draw(&mut self, engine: &mut Engine) -> Result<()> {
        let Some(gpu) = engine.gpu().cloned() else { return Ok(()) };
        if self.0.is_empty() {
            let format = wgpu::TextureFormat::Rgba8Unorm;
            let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
            let make =
                |screen: ScreenView| gpu.device.create_texture(&texture_2d("screen", screen.size, format, usage));
            self.0 = gpu.guarded(|| Ok(screen_views(engine).into_iter().map(make).collect()))?;
        }
        draw(engine, &self.0.iter().map(Some).collect::<Vec<_>>()).map(drop)
    }
}
