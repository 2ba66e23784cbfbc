//! Planar reflections: the pictures that the mirrors and water in one view show.
//!
//! Each is a view of its own, cut to its reflector's part of the screen, and is drawn just before the view that shows it. It
//! has no reflections itself. Its size follows from the view alone; viewports are kept only to spare making them.

use super::{
    pipeline_file,
    reflection_camera::{ReflectionCamera, Viewer},
    viewport::{FrameContext, PictureDesc, ViewRequest, Viewport, ViewportSetup},
};
use crate::{
    render::{
        device::timing::TimedEncoder,
        draw::{
            encoder::RecordedWork,
            reflection::{Reflection, ReflectorKind},
        },
        gpu_scene::instance::node_number,
        resources::{Resources, materials::MaterialId},
        settings::Settings,
    },
    scene::{graph::NodeId, view::View, world::World},
};
use vizir_formats::pipeline::Pipeline;

/// The most reflections of one picture. Those that are largest on the screen get them.
const MAX_REFLECTIONS: usize = 8;
/// Viewports that the last picture did not use are kept up to this count, and up to so many times the pixels of the largest
/// picture, since screens are drawn by turns.
const MAX_IDLE: usize = 32;
const MAX_IDLE_PICTURES: u64 = 4;
/// The side of the warm-up's picture.
const WARMUP_SIDE: u32 = 32;

/// Plans and records a viewport's views, with their reflections.
pub struct Reflections {
    /// `None` if the viewer's pipeline can draw none.
    pipeline: Option<Pipeline>,
    setup: ViewportSetup,
    /// Those of the last plan, each with its viewport at the same index.
    reflections: Vec<Reflection>,
    viewports: Vec<Viewport>,
    /// From the least recently used.
    idle: Vec<Viewport>,
    most_idle_pixels: u64,
}

/// Returns the number and the camera of each reflector that gets a picture.
fn reflectors_in_view(world: &World, viewer: Viewer) -> Vec<(u32, ReflectionCamera)> {
    let of_mirrors = world.mirrors().filter_map(|mirror| Some((mirror.id, viewer.mirror_camera(&mirror)?)));
    let of_water = world
        .waters()
        .filter_map(|water| Some((water.id, viewer.water_camera(&water, world.waves(&water).height_deviation())?)));
    let mut found: Vec<_> =
        of_mirrors.chain(of_water).map(|(id, camera)| (node_number(&world.graph[id]), camera)).collect();
    found.sort_by(|(_, a), (_, b)| b.pixels.total_cmp(&a.pixels));
    found.truncate(MAX_REFLECTIONS);
    found
}

/// The cameras whose textures a viewport's last plan shows, in the draw order of the materials that show them.
fn cameras_shown_by(viewport: &Viewport, FrameContext { scene, resources, .. }: &FrameContext) -> Vec<NodeId> {
    if resources.camera_textures.textures.is_empty() {
        return Vec::new();
    }
    let mut materials = viewport.drawn_materials().to_vec();
    materials.sort_by_cached_key(|&id| scene.draw_order.material_key(id, resources));
    materials.dedup();
    let shown = materials.into_iter().map(|id| &resources.materials[id]).flat_map(|material| {
        material.source.images().filter_map(|map| resources.camera_textures.find(map, &material.scope))
    });
    shown.map(|texture| texture.camera).collect()
}

fn pixel_count(viewport: &Viewport) -> u64 {
    viewport.size().into_iter().map(u64::from).product()
}

impl Reflections {
    /// A viewport of the pipeline must have been made with `setup`, whose shadow atlas they then share.
    pub fn new(pipeline: &Pipeline, setup: &ViewportSetup) -> Self {
        // GTAO would show where a reflection is cut off between two screens.
        let settings = Settings { ambient_occlusion: false, ..setup.settings.clone() };
        Self {
            pipeline: pipeline_file::without_post_processing(pipeline),
            setup: ViewportSetup { settings, ..setup.clone() },
            reflections: Vec::new(),
            viewports: Vec::new(),
            idle: Vec::new(),
            most_idle_pixels: 0,
        }
    }

    pub fn evict(&mut self, freed: &[MaterialId], resources: &Resources) {
        for viewport in self.viewports.iter_mut().chain(&mut self.idle) {
            viewport.evict(freed, resources);
        }
    }

    /// Plans a view and its reflections, and returns the cameras whose textures any of them shows.
    pub fn plan(&mut self, viewer: &mut Viewport, frame: &mut FrameContext, view: &View) -> Vec<NodeId> {
        self.choose(viewer, frame, view);
        viewer.plan(frame, view, self.request(viewer, view));
        let mut cameras = cameras_shown_by(viewer, frame);
        let mut is_first = true;
        for (reflection, viewport) in self.reflections.iter().zip(&mut self.viewports) {
            if frame.is_warmup || viewer.shows_reflection(reflection) {
                let request = ViewRequest::of_reflection(reflection, std::mem::take(&mut is_first));
                viewport.plan(frame, view, request);
                cameras.extend(cameras_shown_by(viewport, frame));
            }
        }
        cameras
    }

    /// Records what was planned. A view is planned again if another has drawn over its shadow maps meanwhile.
    pub fn encode(
        &mut self,
        viewer: &mut Viewport,
        frame: &mut FrameContext,
        view: &View,
        commands: &mut TimedEncoder,
        work: &mut RecordedWork,
    ) {
        let mut is_first = true;
        for (reflection, viewport) in self.reflections.iter().zip(&mut self.viewports) {
            if frame.is_warmup || viewer.shows_reflection(reflection) {
                let request = ViewRequest::of_reflection(reflection, std::mem::take(&mut is_first));
                if !viewport.is_plan_current() {
                    viewport.plan(frame, view, request);
                }
                viewport.encode(frame, commands, work);
            }
        }
        if !viewer.is_plan_current() {
            viewer.plan(frame, view, self.request(viewer, view));
        }
        viewer.encode(frame, commands, work);
    }

    fn request(&self, viewer: &Viewport, view: &View) -> ViewRequest<'_> {
        ViewRequest { reflections: &self.reflections, ..viewer.request(view, view.has_overlays) }
    }

    /// Finds the reflectors in a view, and gives each a viewport.
    fn choose(&mut self, viewer: &Viewport, frame: &mut FrameContext, view: &View) {
        self.reflections.clear();
        self.idle.append(&mut self.viewports);
        let Some(pipeline) = self.pipeline.as_ref().filter(|_| frame.world.has_reflectors()) else {
            return self.idle.clear();
        };
        let camera = viewer.request(view, false).camera;
        let wanted = match frame.is_warmup {
            true => {
                vec![(0, ReflectionCamera { camera, size: [WARMUP_SIDE; 2], kind: ReflectorKind::Water, pixels: 0.0 })]
            }
            false => reflectors_in_view(frame.world, Viewer { camera, size: viewer.scene_size() }),
        };
        for (node, ReflectionCamera { camera, size, kind, .. }) in wanted {
            let desc =
                PictureDesc { is_linear: pipeline.has_tone_map(), reflection: Some(kind), ..PictureDesc::new(size) };
            let viewport = match self.idle.iter().rposition(|viewport| viewport.desc == desc) {
                Some(index) => Ok(self.idle.remove(index)),
                None => Viewport::new(pipeline, desc, &mut self.setup, frame.resources),
            };
            let Some(viewport) = frame.resources.loader.report(viewport) else { continue };
            let Some(map) = viewport.reflection_map.clone() else { continue };
            self.reflections.push(Reflection { node, camera, map });
            self.viewports.push(viewport);
        }
        self.most_idle_pixels = self.most_idle_pixels.max(MAX_IDLE_PICTURES * pixel_count(viewer));
        while self.idle.len() > MAX_IDLE || self.idle.iter().map(pixel_count).sum::<u64>() > self.most_idle_pixels {
            self.idle.remove(0);
        }
    }
}
