//! The ray tracer: pictures of a world on the CPU, shaded by the formulas of [`crate::model`]. Whitted's integrator
//! draws the forward look, and the path tracer of `path` the physical one.
//!
//! | Lasts | Modules |
//! |---|---|
//! | From picture to picture, kept up by deltas | `nodes`, `materials` |
//! | For one picture | `monitors` |
//! | For one view, in single precision from its eye | `instances`, `geometry`, `reflectors`, `lights`, `glows`, `light_points`, `baked_light`, `environment`, `weather` |
//! | For one ray | `film`, `ray_cone`, `integrator`, `interaction` |

mod baked_light;
mod environment;
mod film;
mod geometry;
mod glows;
mod instances;
mod integrator;
mod interaction;
mod light_points;
mod lights;
mod materials;
mod monitors;
mod nodes;
mod path;
mod ray_cone;
mod reflectors;
mod settings;
mod weather;
pub mod workload;

pub use instances::Moment;
pub use settings::TracerSettings;

use crate::{
    model::light::Look,
    scene::{outputs, view::View, world::World},
};
use environment::Environment;
use film::{Film, srgb_bytes};
use geometry::SceneGeometry;
use glows::Glows;
use instances::Instances;
use integrator::Integrator;
use lights::SceneLights;
use materials::MaterialBinder;
use monitors::{Encoding, Monitors, TracedView};
use nodes::TracedNodes;
use path::{PathFilm, PathScene};
use settings::{MAX_SAMPLES, SHADING_MODES};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation, Warning, WarningKind, Warnings,
    texture::{ChannelType, MAX_SIDE},
};

pub struct Tracer {
    settings: TracerSettings,
    nodes: TracedNodes,
    warnings: Warnings,
    /// The triangles of the last picture, every instance counted.
    pub triangles: u64,
}

impl Tracer {
    pub fn new(settings: TracerSettings) -> Self {
        let mut warnings = Warnings::default();
        if let Some(mode) = settings.shading.as_deref().filter(|mode| !SHADING_MODES.contains(mode)) {
            let cause = format!("the ray tracer has the modes flat and phong, and draws \"{mode}\" as phong");
            warnings.add(WarningKind::Unsupported, &SourceLocation::default(), cause);
        }
        if settings.samples > MAX_SAMPLES {
            let cause = format!("the ray tracer takes at most {MAX_SAMPLES} samples a pixel");
            warnings.add(WarningKind::Reduced, &SourceLocation::default(), cause);
        }
        Self { settings, nodes: TracedNodes::default(), warnings, triangles: 0 }
    }

    /// Returns a tracer of the same settings that has loaded nothing.
    pub fn blank(&self) -> Self {
        Self::new(self.settings.clone())
    }

    /// Returns a blank tracer for nodes that are to be added to `host`, whose cameras their materials may show.
    pub fn for_nodes_of(&self, host: &World) -> Self {
        let mut tracer = self.blank();
        tracer.nodes.host_outputs = nodes::output_names(&host.graph).cloned().collect();
        tracer
    }

    /// Refuses a picture that is empty or past the limit.
    pub fn check_size([width, height]: [u32; 2]) -> Result<()> {
        let kind = match width.max(height) {
            1..=MAX_SIDE if width.min(height) > 0 => return Ok(()),
            ..=MAX_SIDE => ErrorKind::InvalidInput,
            _ => ErrorKind::LimitExceeded,
        };
        let cause =
            format!("a picture of {width} by {height} pixels is not within the limits of 1 and {MAX_SIDE} a side");
        Err(Error::new(cause).with_kind(kind))
    }

    /// Loads what new nodes need, frees what removed ones used, and gives all that is wrong.
    pub fn load(&mut self, world: &World) -> Vec<Error> {
        self.nodes.sync(world, &mut self.warnings)
    }

    /// Runs [`Tracer::load`], and fails with its first error. There can be no picture until this succeeds.
    pub fn sync(&mut self, world: &World) -> Result<()> {
        self.load(world).into_iter().next().map_or(Ok(()), Err)
    }

    /// Returns how many materials and textures it holds.
    pub fn resource_counts(&self) -> Vec<(&'static str, usize)> {
        self.nodes.materials.counts()
    }

    pub fn warnings(&self) -> &[Warning] {
        self.warnings.as_slice()
    }

    /// Red, green and blue in sRGB for each pixel, from the top. The world must be posed and synced.
    pub fn picture(&mut self, moment: Moment, view: &View, size: [u32; 2]) -> Result<Vec<u8>> {
        for camera in outputs::cameras(&moment.world.graph).filter(|camera| camera.node.is_shown()) {
            let located = |error: Error| camera.node.place.error(&error).with_kind(error.kind());
            Self::check_size(camera.output.size).map_err(located)?;
        }
        let trace_monitor =
            |monitors: &Monitors, view: &View, size| self.trace(moment, monitors, view, size, Encoding::Linear);
        let monitors = Monitors::trace_all(moment.world, trace_monitor);
        let traced = self.trace(moment, &monitors, view, size, Encoding::Srgb);
        self.triangles = traced.triangles;
        Ok(traced.pixels)
    }

    /// The forward look is in sRGB whatever the `wanted` encoding.
    fn trace(&self, moment: Moment, monitors: &Monitors, view: &View, size: [u32; 2], wanted: Encoding) -> TracedView {
        let settings = &self.settings;
        let world = moment.world;
        let camera = view.camera(size);
        let eye = camera.position;
        let mut binder = MaterialBinder::new(world, settings, monitors, &self.nodes.pictures);
        let instances =
            Instances::new(moment, &self.nodes, &camera, size, settings.max_flattened(world.look, size), &mut binder);
        let mut geometry = SceneGeometry::new(instances, world, eye);
        let environment = Environment::new(world, &self.nodes, &camera, size, &mut binder);
        if let Some(sky) = world.sky() {
            let lights = SceneLights::new(world, eye, view.rotation, settings.shadows, &environment);
            weather::light_particles(&mut geometry, sky, eye, &lights);
        }
        let geometry = &geometry;
        let samples = match world.look {
            Look::Forward => settings.samples.clamp(1, MAX_SAMPLES),
            Look::Physical => settings.paths,
        };
        let film = &Film::new(camera, size, view.mirror, samples);
        let glows = &Glows::new(world, moment.time, film, geometry, environment.clone(), settings.shadows);
        let (pixels, encoding) = match world.look {
            Look::Forward => {
                let lights = SceneLights::new(world, eye, view.rotation, settings.shadows, &environment);
                let integrator = &Integrator { geometry, lights, environment };
                (film.render(integrator, |corner, buffers| glows.at(corner, buffers)), Encoding::Srgb)
            }
            Look::Physical => {
                let film = PathFilm {
                    film,
                    glows,
                    scene: &PathScene::new(geometry, environment, world, eye, view.rotation, settings),
                    denoises: settings.denoise,
                };
                let exposure = film.scene.exposure;
                let pixels = match wanted {
                    Encoding::Srgb => film.render(|pixel| srgb_bytes(pixel.tone_mapped(settings.tonemap, exposure))),
                    Encoding::Linear => {
                        let gain = world.camera_texture_gain(eye);
                        film.render(|pixel| half_floats(gain * pixel.radiance()))
                    }
                };
                (pixels, wanted)
            }
        };
        let triangles = geometry.instances.triangle_count();
        TracedView { pixels, encoding, triangles, monitors_seen: binder.monitors_seen() }
    }
}

fn half_floats(radiance: glam::Vec3A) -> [u8; 8] {
    let mut bytes = [0; 8];
    ChannelType::Float16.write(radiance.extend(1.0).into(), &mut bytes);
    bytes
}
