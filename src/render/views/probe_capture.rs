//! Draws the pictures of [reflection probes](crate::render::gpu_scene::reflection_probes), and prefilters them.

use super::viewport::{FrameContext, PictureDesc, Viewport, ViewportSetup};
use crate::{
    animation::clips::SceneClips,
    render::{
        device::{counters::Counters, prefilter, timing::TimedEncoder},
        draw::frame_data::FrameData,
        gpu_scene::{
            GpuScene, environment_light,
            probe_layers::{LayerLight, LayerMix, ROUNDS},
            provider::ViewContext,
            reflection_probes::{Capture, Probe, ProbeContents},
        },
        passes::shadow_maps::layout::Viewpoint,
        resources::Resources,
        settings::Settings,
    },
    scene::{reflection_probes::PlacedProbe, view::View, world::World},
};
use glam::DVec3;
use std::ops::Range;
use vizir_formats::{Result, pipeline::Pipeline};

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
            settings: Settings { ambient_occlusion: false, ..main.settings.clone() },
            max_shadow_side: main.max_shadow_side.min(SHADOW_SIDE),
            shadow_atlases: Vec::new(),
            ..main.clone()
        };
        let desc = PictureDesc { is_linear: true, ..PictureDesc::new([prefilter::SIDE; 2]) };
        let viewport = Viewport::new(pipeline, desc, &mut setup, resources)?;
        let gpu = resources.gpu();
        Ok(Self { viewport, setup, counters: Counters::new(gpu), radiance: prefilter::source_cube(gpu), is_new: true })
    }

    /// Captures the probes that are out of date, and returns their number. Under a sky, all are then lit for the hour.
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
        let gpu = &resources.gpu().clone();
        let array = &scene.environment_light.cubes.texture().clone();
        let mut count = 0;
        for probe in 0..scene.reflection_probes.shown.len() {
            if !scene.reflection_probes.take_staleness(probe, world, resources) {
                continue;
            }
            let placed = scene.reflection_probes.shown[probe].placed;
            look_from(&placed, world, clips, scene, resources);
            let contents = scene.probe_contents(probe, world, resources);
            if scene.reflection_probes.shown[probe].switch_to(&contents, gpu, array) {
                continue;
            }
            let frame = FrameContext {
                world,
                clips,
                viewpoints: vec![Viewpoint::Perspective { position: placed.eye }],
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
            let session = Session {
                viewport: &mut self.viewport,
                radiance: &self.radiance,
                array,
                frame,
                probe,
                contents: &contents,
            };
            let layers = session.capture();
            scene.reflection_probes.set_captured(probe, contents, layers);
            count += 1;
        }
        if let Some(mix) = LayerMix::present(world) {
            scene.reflection_probes.shown.iter_mut().for_each(|probe| probe.relight(&mix, gpu, array));
        }
        count
    }
}

/// Gives the instances that depend on the view, such as authored LODs, the state that they have for a probe.
fn look_from(probe: &PlacedProbe, world: &World, clips: &SceneClips, scene: &mut GpuScene, resources: &mut Resources) {
    let mut data = FrameData::default();
    data.clear();
    let size = [prefilter::SIDE; 2];
    let camera = &View::cube_face(probe.eye, DVec3::NEG_Z, DVec3::Y).camera(size);
    let mut view = ViewContext {
        clips,
        rows: &mut data.rows,
        time: 0.0,
        camera,
        camera_size: size,
        eye: probe.eye,
        real_eye: probe.eye,
        forward: camera.forward(),
        origin: probe.eye,
        size,
        has_overlays: false,
        is_probe: true,
        is_in_water: false,
        is_warmup: false,
        reach: probe.reach(),
    };
    scene.prepare_view(world, &mut view, resources);
}

/// The capture of one probe.
struct Session<'a> {
    viewport: &'a mut Viewport,
    radiance: &'a wgpu::Texture,
    array: &'a wgpu::Texture,
    frame: FrameContext<'a>,
    probe: usize,
    contents: &'a ProbeContents,
}

impl Session<'_> {
    /// Returns the cubes of its layers under a sky. Any other picture is left in the array.
    fn capture(mut self) -> Option<wgpu::Texture> {
        let Some(variation) = self.contents.variation else {
            self.draw(0..ROUNDS, None);
            return None;
        };
        let gpu = &self.frame.resources.gpu().clone();
        let layers = variation.layers();
        let cubes = prefilter::cube_array(gpu, layers.len() as u32);
        for (index, layer) in (0..).zip(layers) {
            let probes = &mut self.frame.scene.reflection_probes.shown;
            let cube = probes[self.probe].cube;
            for larger in &mut probes[..self.probe] {
                larger.relight(&LayerMix::of_layer(layer.light), gpu, self.array);
            }
            self.frame.resources.materials.set_daylight(!layer.light.is_dark);
            self.draw(layer.rounds, Some(layer.light));
            prefilter::copy_cube(gpu, self.array, cube, &cubes, index);
        }
        self.frame.resources.materials.set_daylight(self.frame.world.graph.is_daylight());
        Some(cubes)
    }

    /// Each face is submitted by itself, since a viewport's buffers hold one plan at a time.
    fn draw(&mut self, rounds: Range<u32>, layer: Option<LayerLight>) {
        let Self { viewport, radiance, array, frame, probe, contents } = self;
        let gpu = &frame.resources.gpu().clone();
        let Probe { placed: PlacedProbe { eye, .. }, cube, .. } = frame.scene.reflection_probes.shown[*probe];
        for round in rounds {
            frame.capture = Some(Capture { probe: *probe, contents, has_bounce: round > 0, layer });
            for (face, [forward, up]) in (0..).zip(FACES) {
                let view = &View::cube_face(eye, forward, up);
                viewport.plan(frame, view, viewport.request(view, false));
                let mut commands = TimedEncoder::untimed(gpu, "reflection probe");
                viewport.encode(frame, &mut commands, &mut Default::default());
                let picture = viewport.picture().texture();
                let mut destination = radiance.as_image_copy();
                destination.origin.z = face;
                commands.copy_texture_to_texture(picture.as_image_copy(), destination, picture.size());
                gpu.queue.submit([commands.finish().buffer]);
            }
            environment_light::prefilter_of(gpu).convolve(gpu, radiance, array, cube);
        }
    }
}
