//! Draws a scene, on a device or with the ray tracer.

use super::{
    picture::Picture,
    raster::Raster,
    scene::{Scene, SceneId},
    settings::Settings,
    statistics::Statistics,
    traced::{self, Traced},
    trial::Trial,
};
use crate::{
    offline::tracer::Tracer,
    render::{assets::Assets, gpu::Gpu},
    scene::view::View,
};
use vizir_formats::{Error, Result, Warning};

/// How many devices in a row may be lost over one piece of work. Work that hangs the GPU would lose each.
pub const MAX_LOSSES: usize = 5;

/// A scene's meshes, textures and shaders, ready to draw. Everything is loaded and compiled when it is made.
///
/// A picture depends on the scene's state and the view alone, never on the pictures before it.
pub struct Renderer {
    means: Means,
    /// That of its scene.
    identity: SceneId,
}

enum Means {
    Raster(Box<Raster>),
    Traced(Box<Traced>),
}

/// What it takes to make a renderer that draws the same on another device.
pub enum Blueprint {
    Raster { settings: Settings, kept_sizes: usize },
    Traced { blank: Box<Tracer>, size: [u32; 2] },
}

impl Renderer {
    /// Loads all that `scene` can show. The error names the file and line of the first thing that is wrong.
    pub fn new(gpu: &Gpu, scene: &Scene, settings: &Settings) -> Result<Self> {
        let load = || match traced::is_wanted(scene, settings) {
            true => Ok(Means::Traced(Traced::new(Some(gpu), scene, settings)?.into())),
            false => Ok(Means::Raster(Raster::new(gpu, scene, settings)?.into())),
        };
        let means = scene.world.materials.reload(|| gpu.guarded(load))?;
        Ok(Self { means, identity: scene.identity })
    }

    /// Like [`Renderer::new`] on the best adapter. For the pipeline `raytrace` it opens none, and can then give a
    /// [picture](Renderer::picture) but not [draw](Renderer::draw) into a texture.
    pub fn open(scene: &Scene, settings: &Settings) -> Result<Self> {
        if !traced::is_wanted(scene, settings) {
            return Self::open_on(Gpu::new, scene, settings);
        }
        let traced = scene.world.materials.reload(|| Traced::new(None, scene, settings))?;
        Ok(Self { means: Means::Traced(traced.into()), identity: scene.identity })
    }

    /// Like [`Renderer::new`] on the device that `open` gives, and on another if that is lost meanwhile.
    pub fn open_on(mut open: impl FnMut() -> Result<Gpu>, scene: &Scene, settings: &Settings) -> Result<Self> {
        for _ in 0..MAX_LOSSES {
            let gpu = open()?;
            match Self::new(&gpu, scene, settings) {
                Err(_) if gpu.is_lost() => {}
                outcome => return outcome,
            }
        }
        Self::new(&open()?, scene, settings)
    }

    pub(crate) fn blueprint(&self) -> Blueprint {
        match &self.means {
            Means::Raster(raster) => Blueprint::Raster { settings: raster.settings(), kept_sizes: raster.kept_sizes() },
            Means::Traced(traced) => Blueprint::Traced { blank: traced.tracer.blank().into(), size: traced.size },
        }
    }

    /// Reads the scene's resources again. Gives the faults of those that it has to leave out.
    pub(crate) fn rebuild(blueprint: &Blueprint, gpu: &Gpu, scene: &Scene) -> Result<(Self, Vec<Error>)> {
        let (means, problems) = gpu.guarded(|| match blueprint {
            Blueprint::Raster { settings, kept_sizes } => {
                let (mut raster, problems) = Raster::with_problems(gpu, scene, settings)?;
                raster.keep_sizes(*kept_sizes);
                Ok((Means::Raster(raster.into()), problems))
            }
            Blueprint::Traced { blank, size } => {
                Ok((Means::Traced(Traced::load(blank.blank(), Some(gpu), scene, *size)?.into()), Vec::new()))
            }
        })?;
        Ok((Self { means, identity: scene.identity }, problems))
    }

    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        match &self.means {
            Means::Raster(raster) => Some(raster.gpu()),
            Means::Traced(traced) => traced.gpu.as_ref(),
        }
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        match &self.means {
            Means::Raster(raster) => raster.size(),
            Means::Traced(traced) => traced.size,
        }
    }

    /// Has it keep what it needs for so many sizes, to draw them by turns.
    pub(crate) fn keep_sizes(&mut self, count: usize) {
        if let Means::Raster(raster) = &mut self.means {
            raster.keep_sizes(count);
        }
    }

    /// What another thread needs to get new nodes ready for it.
    pub(crate) fn trial(&self, scene: &Scene) -> Trial {
        match &self.means {
            Means::Raster(raster) => Trial::Raster(raster.trial(scene).into()),
            Means::Traced(traced) => Trial::Traced(traced.tracer.for_nodes_of(&scene.world).into()),
        }
    }

    /// Takes over the result of a trial, unless that was on an earlier device.
    pub(crate) fn absorb(&mut self, lent: Assets) {
        if let Means::Raster(raster) = &mut self.means {
            raster.absorb(lent);
        }
    }

    /// Loads what the scene's new nodes need, and frees what its removed ones did. The loss of the device is no error
    /// here: the renderer that takes over loads them.
    pub(crate) fn follow(&mut self, scene: &Scene) -> Result<()> {
        let followed = self.with_means(scene.identity, |means| match means {
            Means::Raster(raster) => raster.follow(scene),
            Means::Traced(traced) => traced.tracer.sync(&scene.world),
        });
        followed.or_else(|error| if self.gpu().is_some_and(Gpu::is_lost) { Ok(()) } else { Err(error) })
    }

    /// Runs `work` if `scene` is the renderer's own, and gives the loss of the device as an error.
    fn with_means<T>(&mut self, scene: SceneId, work: impl FnOnce(&mut Means) -> Result<T>) -> Result<T> {
        if scene != self.identity {
            return Err(Error::new("the renderer was made for another scene"));
        }
        match self.gpu().cloned() {
            Some(gpu) => gpu.guarded(|| work(&mut self.means)),
            None => work(&mut self.means),
        }
    }

    /// Compiles and allocates what [`Renderer::draw`] needs for a texture like this one, so that the first picture is
    /// no slower than the others. The texture's contents are lost.
    pub fn prepare(&mut self, scene: &Scene, target: &wgpu::Texture) -> Result<()> {
        self.with_means(scene.identity, |means| match means {
            Means::Raster(raster) => raster.prepare(scene, target),
            Means::Traced(traced) => traced.show(&Picture { size: [1; 2], rgb: vec![0; 3] }, target),
        })
    }

    /// What was left out, reduced or probably misspelt in the materials, shaders and pipeline.
    pub fn warnings(&self) -> &[Warning] {
        match &self.means {
            Means::Raster(raster) => raster.warnings(),
            Means::Traced(traced) => traced.tracer.warnings(),
        }
    }

    /// The work that the last picture took.
    pub fn statistics(&self) -> Statistics {
        match &self.means {
            Means::Raster(raster) => raster.statistics(),
            Means::Traced(it) => Statistics { triangles: it.tracer.triangles, cpu_time: it.time, ..Default::default() },
        }
    }

    /// How many it holds of each kind of resource.
    pub(crate) fn resource_counts(&self) -> Vec<(&'static str, usize)> {
        match &self.means {
            Means::Raster(raster) => raster.resource_counts(),
            Means::Traced(traced) => traced.tracer.resource_counts(),
        }
    }

    /// Waits until the device has finished all that was drawn.
    pub fn finish(&mut self) -> Result<()> {
        match &mut self.means {
            Means::Raster(raster) => raster.finish(),
            Means::Traced(traced) => traced.gpu.as_ref().map_or(Ok(()), Gpu::finish),
        }
    }

    /// Changes the picture's width and height. After an error it has its old size.
    pub fn resize(&mut self, scene: &Scene, size: [u32; 2]) -> Result<()> {
        self.with_means(scene.identity, |means| match means {
            Means::Raster(raster) => raster.resize(scene, size),
            Means::Traced(traced) => Tracer::check_size(size).map(|()| traced.size = size),
        })
    }

    /// Draws a view, and waits for its pixels.
    pub fn picture(&mut self, scene: &mut Scene, view: &View) -> Result<Picture> {
        self.with_means(scene.identity, |means| match means {
            Means::Raster(raster) => raster.picture(scene, view),
            Means::Traced(traced) => traced.picture(scene, view),
        })
    }

    /// Draws a view over the whole of `target`, and returns once the work is submitted to the queue.
    ///
    /// The texture must be of the renderer's device, with `RENDER_ATTACHMENT` usage. An 8-bit one gets sRGB values,
    /// whether or not its format says sRGB, and a floating-point one gets linear light.
    pub fn draw(&mut self, scene: &mut Scene, view: &View, target: &wgpu::Texture) -> Result<()> {
        self.with_means(scene.identity, |means| match means {
            Means::Raster(raster) => raster.draw(scene, view, target),
            Means::Traced(traced) => traced.picture(scene, view).and_then(|picture| traced.show(&picture, target)),
        })
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("size", &self.size()).finish_non_exhaustive()
    }
}
