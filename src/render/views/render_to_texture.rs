//! Cameras that render to a texture, for the CCTV monitors of a cab.

use super::{
    pipeline_file,
    reflections::Reflections,
    viewport::{FrameContext, PictureDesc, Viewport, ViewportSetup},
};
use crate::{
    render::{
        device::{
            gpu::{mip_level, texture_2d},
            readback::Flip,
            timing::TimedEncoder,
        },
        draw::encoder::RecordedWork,
        passes::blit::{self, Blit, Blitter},
        resources::{Resources, camera_textures::CameraTexture},
    },
    scene::{graph::NodeId, outputs::OutputCamera, view::View, world::World},
};
use vizir_formats::{Result, pipeline::Pipeline};
use wgpu::{TextureUsages, TextureView};

pub struct TextureCamera {
    pub id: NodeId,
    /// The pipeline that the camera names, if it does.
    pub own_pipeline: Option<Pipeline>,
    pub viewport: Viewport,
    pub reflections: Reflections,
    /// What materials sample.
    pub texture: CameraTexture,
    mip_levels: Vec<TextureView>,
    flip: Flip,
}

impl TextureCamera {
    /// `main_pipeline` is that of the picture that shows it.
    pub fn new(
        OutputCamera { id, node, camera, output }: OutputCamera,
        main_pipeline: &Pipeline,
        setup: &mut ViewportSetup,
        resources: &mut Resources,
    ) -> Result<Self> {
        let own_pipeline = camera.pipeline.as_ref().map(|name| pipeline_file::read(&mut resources.loader, name));
        let own_pipeline = own_pipeline.transpose()?;
        let pipeline = own_pipeline.as_ref().unwrap_or(main_pipeline);
        let is_linear = pipeline.has_tone_map() && main_pipeline.has_tone_map();
        let desc = PictureDesc { is_linear, ..PictureDesc::new(output.size) };
        let viewport = Viewport::new(pipeline, desc, setup, resources).map_err(|error| {
            if error.file().is_none() { node.place.error(&error).with_kind(error.kind()) } else { error }
        })?;

        let conventions = pipeline_file::conventions(main_pipeline);
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let format = if is_linear { viewport.picture().texture().format() } else { conventions.picture_format };
        let mut descriptor = texture_2d(&output.name, output.size, format, usage);
        descriptor.mip_level_count = descriptor.size.max_mips(wgpu::TextureDimension::D2);
        let texture = resources.gpu().device.create_texture(&descriptor);
        Ok(Self {
            id,
            reflections: Reflections::new(pipeline, setup),
            own_pipeline,
            viewport,
            texture: CameraTexture {
                camera: id,
                scope: node.scope[..].into(),
                name: output.name.clone(),
                view: texture.create_view(&Default::default()),
            },
            mip_levels: (0..descriptor.mip_level_count).map(|level| mip_level(&texture, level)).collect(),
            flip: Flip { vertical: conventions.flips_camera_textures, horizontal: output.mirror },
        })
    }

    /// Makes the texture black, so that no picture holds anything of the one before.
    pub fn clear(&self, commands: &mut TimedEncoder) {
        for level in &self.mip_levels {
            blit::clear_to_black(commands, level);
        }
    }

    /// Returns its view, or `None` while the camera is hidden, which switches its monitors off.
    fn view(&self, world: &World, time: f64) -> Option<View> {
        let camera = OutputCamera::of(&world.graph, self.id).filter(|camera| camera.node.is_shown())?;
        Some(View { has_overlays: false, ..camera.view(&world.graph).with_time(time) })
    }

    /// Plans its view, and returns the cameras whose textures that shows. Returns `None` while it is hidden.
    pub fn plan(&mut self, frame: &mut FrameContext, time: f64) -> Option<Vec<NodeId>> {
        let view = self.view(frame.world, time)?;
        Some(self.reflections.plan(&mut self.viewport, frame, &view))
    }

    /// Records what was planned, and blits it down the texture's mip chain.
    pub fn encode(
        &mut self,
        frame: &mut FrameContext,
        time: f64,
        blitter: &mut Blitter,
        commands: &mut TimedEncoder,
        work: &mut RecordedWork,
    ) {
        let Some(view) = self.view(frame.world, time) else { return };
        self.reflections.encode(&mut self.viewport, frame, &view, commands, work);
        let gpu = frame.resources.gpu();
        let source = self.viewport.picture();
        blitter.blit(
            gpu,
            commands,
            Blit { source, destination: &self.mip_levels[0], is_scaled: false, flip: self.flip },
        );
        for [source, destination] in self.mip_levels.array_windows() {
            blitter.blit(gpu, commands, Blit { source, destination, is_scaled: true, flip: Flip::default() });
        }
    }
}
