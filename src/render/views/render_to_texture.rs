//! Cameras that render to a texture, for the mirrors and CCTV monitors of a cab.

use super::{
    pipeline_file,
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
    scene::{graph::NodeId, outputs::OutputCamera, view::View},
};
use vizir_formats::{Result, pipeline::Pipeline};
use wgpu::{TextureUsages, TextureView};

pub struct TextureCamera {
    pub id: NodeId,
    /// The pipeline that the camera names, if it does.
    pub own_pipeline: Option<Pipeline>,
    pub viewport: Viewport,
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

    /// Plans its view. Returns false while the camera is hidden, which switches its monitors off.
    pub fn plan(&mut self, frame: &mut FrameContext, time: f64) -> bool {
        let Some(OutputCamera { node, camera, .. }) = OutputCamera::of(&frame.world.graph, self.id) else {
            return false;
        };
        if node.is_shown() {
            let view = View::of_node(&frame.world.graph, node, camera).with_time(time);
            self.viewport.plan(frame, &view, false);
        }
        node.is_shown()
    }

    /// Records what was planned, and blits it down the texture's mip chain.
    pub fn encode(
        &self,
        frame: &FrameContext,
        blitter: &mut Blitter,
        commands: &mut TimedEncoder,
        work: &mut RecordedWork,
    ) {
        self.viewport.encode(frame, commands, work);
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

/// The cameras whose textures a viewport's last plan shows, in the draw order of the materials that show them.
pub fn cameras_shown_by(viewport: &Viewport, FrameContext { scene, resources, .. }: &FrameContext) -> Vec<NodeId> {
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
