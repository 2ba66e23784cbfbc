//! The ray tracer as a backend of [`Renderer`](super::Renderer).

use super::{picture::Picture, scene::Scene};
use crate::{
    model::light::Look,
    offline::tracer::{Moment, Tracer, TracerSettings, workload::Workload},
    render::{
        device::{
            gpu::{Gpu, texture_2d},
            readback::Flip,
            timing::TimedEncoder,
        },
        passes::blit::{Blit, Blitter},
        settings::Settings,
    },
    scene::view::View,
};
use std::time::{Duration, Instant};
use vizir_formats::{Error, ErrorKind, Result};

/// What stands for the ray tracer where a pipeline is named.
const NAME: &str = "raytrace";

pub struct Traced {
    pub tracer: Tracer,
    pub size: [u32; 2],
    /// The device whose textures it can fill.
    pub gpu: Option<Gpu>,
    blitter: Blitter,
    /// How long the last picture took.
    pub time: Duration,
}

/// Returns whether the settings, or else the scene's camera, ask for the ray tracer.
pub fn is_wanted(scene: &Scene, settings: &Settings) -> bool {
    settings.pipeline.as_ref().or(scene.default_camera.pipeline.as_ref()).is_some_and(|name| name == NAME)
}

/// Returns a tracer that has loaded nothing yet.
pub fn tracer(settings: &Settings) -> Tracer {
    Tracer::new(TracerSettings {
        samples: settings.msaa,
        paths: settings.samples,
        denoise: settings.denoise,
        tonemap: settings.tonemap,
        exposure: settings.exposure,
        shadows: settings.shadows,
        max_anisotropy: settings.anisotropy.unwrap_or(8).clamp(1, 16),
        filtering: settings.filtering,
        shading: settings.shading.clone(),
    })
}

impl Traced {
    pub fn new(gpu: Option<&Gpu>, scene: &Scene, settings: &Settings) -> Result<Self> {
        settings.validate()?;
        Self::load(tracer(settings), gpu, scene, settings.size)
    }

    pub fn load(mut tracer: Tracer, gpu: Option<&Gpu>, scene: &Scene, size: [u32; 2]) -> Result<Self> {
        Tracer::check_size(size)?;
        tracer.sync(&scene.world)?;
        Ok(Self { tracer, size, gpu: gpu.cloned(), blitter: Blitter::default(), time: Duration::ZERO })
    }

    pub fn picture(&mut self, scene: &mut Scene, view: &View) -> Result<Picture> {
        self.tracer.sync(&scene.world)?;
        let start = Instant::now();
        let view = scene.pose(view);
        scene.look_from(&view, false);
        scene.adapt_to_daylight(view.position, scene.world.look == Look::Physical)?;
        let rgb = scene.as_seen_by(&view, |scene| {
            // The panels are painted as they are in this pose.
            self.tracer.sync(&scene.world)?;
            self.tracer.picture(moment(scene, &view), &view, self.size)
        })?;
        let rgb = view.warp.as_ref().map(|warp| warp.apply(&rgb, self.size)).unwrap_or(rgb);
        self.time = start.elapsed();
        Ok(Picture { size: self.size, rgb })
    }

    /// Copies a picture over the whole of a texture.
    pub fn show(&mut self, picture: &Picture, target: &wgpu::Texture) -> Result<()> {
        let no_device = || Error::new("this ray tracer has no device to draw on; make it with Renderer::new");
        let gpu = self.gpu.as_ref().ok_or_else(no_device)?;
        let texels: Vec<_> =
            picture.rgb.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect();
        let copied = gpu.checked(|| {
            let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
            let texture =
                gpu.device.create_texture(&texture_2d(NAME, picture.size, wgpu::TextureFormat::Rgba8Unorm, usage));
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * picture.size[0]), ..Default::default() };
            gpu.queue.write_texture(texture.as_image_copy(), texels.as_flattened(), layout, texture.size());
            let mut commands = TimedEncoder::untimed(gpu, "traced picture");
            let [source, destination] = &[&texture, target].map(|texture| texture.create_view(&Default::default()));
            let is_scaled = texture.size() != target.size();
            self.blitter.blit(gpu, &mut commands, Blit { source, destination, is_scaled, flip: Flip::default() });
            gpu.queue.submit([commands.finish().buffer]);
        });
        copied.map_err(|cause| {
            Error::new(format!("the graphics device refused the picture: {cause}")).with_kind(ErrorKind::Unsupported)
        })
    }
}

fn moment<'a>(scene: &'a Scene, view: &View) -> Moment<'a> {
    Moment { world: &scene.world, clips: &scene.clips, time: view.time }
}

/// For the benchmark beside Embree, and not a stable interface.
#[doc(hidden)]
pub fn workload(scene: &mut Scene, view: &View, size: [u32; 2]) -> Result<Workload> {
    let mut tracer = tracer(&Settings::default());
    let view = scene.pose(view);
    tracer.sync(&scene.world)?;
    Ok(Workload::new(&tracer, moment(scene, &view), &view, size))
}
