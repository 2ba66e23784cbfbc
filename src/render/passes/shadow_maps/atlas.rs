//! The shadow atlas: its textures, its layout and its caches, which all viewports with one size of page share.

use super::{
    cache::TileCache,
    layout::{AtlasLayout, Viewpoint},
    static_cache::StaticCache,
};
use crate::{
    render::{
        device::{
            gpu::{Gpu, texture_2d},
            target::{AttachmentFormat, DEPTH_FORMAT},
        },
        draw::{lighting::ShadowPages, targets::TargetId},
        gpu_scene::lights::SceneLights,
    },
    scene::{graph::NodeId, world::World},
};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use vizir_formats::{ErrorKind, Result, SourceLocation, WarningKind, Warnings};
use wgpu::{Texture, TextureFormat, TextureUsages};

#[derive(Clone)]
pub struct SharedAtlas(Arc<Mutex<ShadowAtlas>>);

impl SharedAtlas {
    /// `place` is the command that asks for pages of `side` texels.
    pub fn new(gpu: &Gpu, pages: ShadowPages, side: u32, place: &SourceLocation) -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(ShadowAtlas {
            depths: create_pages(gpu, pages, side, DEPTH_FORMAT, place)?,
            tints: None,
            pages,
            layout: AtlasLayout::default(),
            laid_out_for: None,
            warns: true,
            cache: TileCache::default(),
            static_cache: StaticCache::default(),
        }))))
    }

    pub fn lock(&self) -> MutexGuard<'_, ShadowAtlas> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An atlas, as one viewport draws into it.
#[derive(Clone)]
pub struct AtlasTargets {
    pub atlas: SharedAtlas,
    /// The target of each page. There are none of tints unless the pipeline has glass to draw.
    pub depths: Vec<TargetId>,
    pub tints: Vec<TargetId>,
}

pub struct ShadowAtlas {
    pub depths: Texture,
    /// Made when a pipeline first has glass to draw.
    tints: Option<Texture>,
    pages: ShadowPages,
    pub layout: AtlasLayout,
    /// The lights' revision and the viewpoints that `layout` follows from.
    laid_out_for: Option<(u64, Vec<Viewpoint>)>,
    /// Whether it is still to warn of lights that are left out.
    pub warns: bool,
    pub cache: TileCache,
    pub static_cache: StaticCache,
}

impl ShadowAtlas {
    pub fn side(&self) -> u32 {
        self.depths.width()
    }

    /// Returns the pages that hold what glass lets through. They have half the side.
    pub fn tints(&mut self, gpu: &Gpu, place: &SourceLocation) -> Result<Texture> {
        let create = || create_pages(gpu, self.pages, self.side() / 2, AttachmentFormat::SHADOW_TINT.color, place);
        let tints = self.tints.clone().map_or_else(create, Ok)?;
        Ok(self.tints.insert(tints).clone())
    }

    /// Forgets its layout and what its tiles hold.
    pub fn forget(&mut self) {
        self.laid_out_for = None;
        self.clear_caches();
    }

    pub fn clear_caches(&mut self) {
        self.cache.clear();
        self.static_cache.clear();
    }

    /// Brings the layout up to date. It must [forget](Self::forget) before `is_wanted` changes.
    pub fn lay_out(
        &mut self,
        world: &World,
        lights: &SceneLights,
        is_wanted: impl Fn(NodeId) -> bool,
        viewpoints: &[Viewpoint],
        warnings: &mut Warnings,
    ) {
        let revision = lights.shadowed_revision;
        if self.laid_out_for.as_ref().is_some_and(|(known, seen_from)| *known == revision && seen_from == viewpoints) {
            return;
        }
        self.laid_out_for = Some((revision, viewpoints.to_vec()));
        let shadowed = lights.shadowed.iter().filter(|&&id| is_wanted(id)).filter_map(|&id| world.light(id));
        self.layout = AtlasLayout::new(shadowed, viewpoints, self.pages, self.side());
        if !self.layout.left_out.is_empty() && std::mem::take(&mut self.warns) {
            for &id in &self.layout.left_out {
                let cause = "the shadow atlas is full; the least important lights cast no shadows";
                warnings.add(WarningKind::Reduced, &world.graph[id].place, cause);
            }
        }
    }
}

fn create_pages(
    gpu: &Gpu,
    pages: ShadowPages,
    side: u32,
    format: TextureFormat,
    place: &SourceLocation,
) -> Result<Texture> {
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    let mut descriptor = texture_2d("shadow atlas", [side; 2], format, usage);
    descriptor.size.depth_or_array_layers = pages.count();
    gpu.checked(|| gpu.device.create_texture(&descriptor))
        .map_err(|cause| place.error(format!("cannot make the shadow maps: {cause}")).with_kind(ErrorKind::Unsupported))
}
