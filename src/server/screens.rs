//! Draws a frame for each of a server's screens.

use crate::{
    command::Event,
    engine::{Engine, handlers::rays},
    render::device::gpu::{Gpu, texture_2d},
    scene::view::View,
};
use vizir_formats::{Error, Result};

/// The view and stated size of each screen, or of the one picture.
fn frames(engine: &Engine) -> Vec<(View, [u32; 2])> {
    let names: Vec<_> = engine.outputs.screens.iter().map(|screen| Some(screen.name())).collect();
    let names = if names.is_empty() { vec![None] } else { names };
    names.into_iter().flat_map(|name| engine.outputs.frame(engine.view(), name)).collect()
}

pub fn draw(engine: &mut Engine, targets: &[Option<&wgpu::Texture>]) -> Result<()> {
    for ((view, _), target) in frames(engine).into_iter().zip(targets) {
        match target {
            Some(target) if engine.outputs.screens.is_empty() => engine.draw(&view, target)?,
            Some(target) => engine.outputs.draw(&mut engine.state, &view, target)?,
            None => {}
        }
    }
    Ok(())
}

/// Waits for the device.
pub fn finish(engine: &mut Engine) -> Result<()> {
    engine.outputs.renderer.as_mut().map_or(Ok(()), |renderer| renderer.finish())
}

pub fn click(engine: &mut Engine, screen: usize, size: [u32; 2], [x, y]: [f64; 2], button: u32) -> Result<()> {
    let (view, _) = frames(engine).into_iter().nth(screen).ok_or_else(|| Error::new("there is no such screen"))?;
    let hit = rays::pick(&mut engine.state, &view, size, [x, y])?.map(Box::new);
    let screen = engine.outputs.screens.get(screen).map(|screen| screen.name().into());
    engine.emit(Event::Click { button, x, y, screen, hit });
    Ok(())
}

/// Textures that stand for windows where there are none.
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
        let Some(gpu) = engine.gpu() else { return Ok(()) };
        if self.0.is_empty() {
            let (format, usage) = (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::RENDER_ATTACHMENT);
            let make = |(_, size)| gpu.device.create_texture(&texture_2d("screen", size, format, usage));
            self.0 = gpu.guarded(|| Ok(frames(engine).into_iter().map(make).collect()))?;
        }
        // With no display to hold it back, the device's queue would grow.
        draw(engine, &self.0.iter().map(Some).collect::<Vec<_>>()).and_then(|()| finish(engine))
    }
}
