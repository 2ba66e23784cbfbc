//! Draws the pictures of [reflection probes](crate::render::gpu_scene::reflection_probes), and prefilters them.

use super::viewport::{FrameContext, PictureDesc, Viewport, ViewportSetup};
use crate::{
    animation::clips::SceneClips,
    render::{
        device::{counters::Counters, prefilter, timing::TimedEncoder},
        gpu_scene::{
            GpuScene, environment_light,
            reflection_probes::{Capture, Probe, ProbeContents},
        },
        passes::shadow_maps::layout::Viewpoint,
        resources::Resources,
        settings::Settings,
    },
    scene::{reflection_probes::PlacedProbe, view::View, world::World},
};
use glam::DVec3;
use vizir_formats::{Result, pipeline::Pipeline};

/// How often a probe is drawn for one capture. Each round is lit by the one before, and so adds a bounce of light.
const ROUNDS: u32 = 3;
/// The most texels along the side of a capture's shadow maps.
const SHADOW_SIDE: u32 = 512;

/// The direction and the up vector of each face of a cube map, for a picture that has its bottom row first.
const FACES: [[DVec3; 2]; 6] = [
    [DVec3::X, DVec3::NEG_Y],
    [DVec3::NEG_X, DVec3::NEG_Y],
    [DVec3::Y, DVec3::Z],
    [DVec3::NEG_Y, DVec3::NEG_Z],
    [DVec3::Z, DVec3::NEG_Y],
    [DVec3::NEG_Z, DVec3::NEG_Y],
];

pub struct ProbeCapturer {
    pub viewport: Viewport,
    /// It has a shadow atlas of its own, which holds only static casters.
    setup: ViewportSetup,
    /// Keeps the captures out of the picture's statistics.
    counters: Counters,
    /// The cube that is drawn, before it is prefiltered.
    radiance: wgpu::Texture,
    /// What an earlier capturer has drawn may have had other shaders, or be in another array.
    is_new: bool,
}

impl ProbeCapturer {
    /// `pipeline` must have a `ToneMap`. `main` is the setup of the scene's other viewports.
    pub fn new(pipeline: &Pipeline, main: &ViewportSetup, resources: &mut Resources) -> Result<Self> {
        let mut setup = ViewportSetup {
            // GTAO would show the edges of the faces.
            settings: Settings { ambient_occlusion: false, exposure: None, ..main.settings.clone() },
            max_shadow_side: main.max_shadow_side.min(SHADOW_SIDE),
            shadow_atlases: Vec::new(),
            ..main.clone()
        };
        let desc = PictureDesc { is_linear: true, ..PictureDesc::new([prefilter::SIDE; 2]) };
        let viewport = Viewport::new(pipeline, desc, &mut setup, resources)?;
        let gpu = resources.gpu();
        Ok(Self { viewport, setup, counters: Counters::new(gpu), radiance: prefilter::source_cube(gpu), is_new: true })
    }

    /// Captures the probes that are out of date, and returns their number.
    pub fn update(
        &mut self,
        world: &World,
        clips: &SceneClips,
        scene: &mut GpuScene,
        resources: &mut Resources,
    ) -> usize {
        if std::mem::take(&mut self.is_new) {
            scene.reflection_probes.invalidate();
        }
        let mut count = 0;
        for probe in 0..scene.reflection_probes.shown.len() {
            let Some(contents) = scene.outdated_probe(probe, world, resources) else { continue };
            let mut frame = FrameContext {
                world,
                clips,
                viewpoints: vec![Viewpoint::Perspective { position: scene.reflection_probes.shown[probe].placed.eye }],
                scene,
                resources,
                counters: &self.counters,
                culler: &mut None,
                is_resident_current: false,
                is_warmup: false,
                capture: None,
            };
            for atlas in &self.setup.shadow_atlases {
                atlas.lock().forget();
            }
            capture(&mut self.viewport, &self.radiance, &mut frame, probe, &contents);
            scene.reflection_probes.set_captured(probe, contents);
            count += 1;
        }
        count
    }
}

/// Each face is submitted by itself, since a viewport's buffers hold one plan at a time.
fn capture<'a>(
    viewport: &mut Viewport,
    radiance: &wgpu::Texture,
    frame: &mut FrameContext<'a>,
    probe: usize,
    contents: &'a ProbeContents,
) {
    let gpu = &frame.resources.gpu().clone();
    let Probe { placed: PlacedProbe { eye, .. }, cube, .. } = frame.scene.reflection_probes.shown[probe];
    for round in 0..ROUNDS {
        frame.capture = Some(Capture { probe, contents, has_bounce: round > 0 });
        for (face, [forward, up]) in (0..).zip(FACES) {
            let view = &View::cube_face(eye, forward, up);
            viewport.plan(frame, view, viewport.request(view, false));
            let mut commands = TimedEncoder::untimed(gpu, "reflection probe");
            viewport.encode(frame, &mut commands, &mut Default::default());
            let picture = viewport.picture().texture();
            let mut layer = radiance.as_image_copy();
            layer.origin.z = face;
            commands.copy_texture_to_texture(picture.as_image_copy(), layer, picture.size());
            gpu.queue.submit([commands.finish().buffer]);
        }
        let cubes = frame.scene.environment_light.cubes.texture();
        environment_light::prefilter_of(gpu).convolve(gpu, radiance, cubes, cube);
    }
}
