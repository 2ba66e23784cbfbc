//! The compiled programs and render pipelines. Each is made once, however many materials share it.

use super::{
    loader::Loader,
    materials::Signature,
    render_pipeline::{self, PipelineKey, PipelineSource},
    use_counts::OwnedCache,
};
use crate::render::{
    device::{gpu::Gpu, target::AttachmentFormat},
    shader::{
        blend_wrapper::{Capture, CaptureShaders},
        interface, oit_capture,
        program::{Compiler, GlslFrontend, PHYSICAL, Program, ProgramKey, SceneDefines},
        transmittance_capture,
    },
};
use std::sync::Arc;
use vizir_formats::{
    Result,
    scene::Topology,
    shader::{Context, Shader},
};

/// What a batch needs render pipelines for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PipelineOwner {
    pub material: Signature,
    pub vertex_layout: u64,
    pub topology: Topology,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CaptureKey {
    program: Arc<ProgramKey>,
    capture: Capture,
    format: AttachmentFormat,
}

#[derive(Clone)]
pub struct ShaderCache {
    pub frame_layouts: interface::FrameLayouts,
    glsl: GlslFrontend,
    programs: OwnedCache<Signature, Arc<ProgramKey>, Result<Arc<Program>>>,
    capture_shaders: OwnedCache<Signature, CaptureKey, Result<CaptureShaders, String>>,
    pipelines: OwnedCache<PipelineOwner, PipelineKey, Result<wgpu::RenderPipeline>>,
    /// The sets of defines for which it has programs, from the oldest.
    define_history: Vec<SceneDefines>,
}

impl ShaderCache {
    pub(super) fn new(gpu: &Gpu, glsl: GlslFrontend) -> Self {
        Self {
            frame_layouts: interface::FrameLayouts::new(gpu),
            glsl,
            programs: OwnedCache::default(),
            capture_shaders: OwnedCache::default(),
            pipelines: OwnedCache::default(),
            define_history: Vec::new(),
        }
    }

    /// `context` is the one of `shader` that `key` selects.
    pub fn program(
        &mut self,
        loader: &Loader,
        owner: Signature,
        key: ProgramKey,
        shader: &Shader,
        context: &Context,
    ) -> Result<Arc<Program>> {
        let compiler = Compiler { gpu: &loader.gpu, content: &loader.content, glsl: self.glsl };
        let key = Arc::new(key);
        let compile = || compiler.compile(key.clone(), shader, context).map(Arc::new);
        self.programs.get_or_insert_with(owner, key.clone(), compile).clone()
    }

    /// Returns a program's fragment shader, wrapped for a capture. The error says why it cannot be.
    pub fn capture_shaders(
        &mut self,
        gpu: &Gpu,
        owner: Signature,
        program: &Program,
        capture: Capture,
        format: AttachmentFormat,
    ) -> Result<CaptureShaders, String> {
        let key = CaptureKey { program: program.key.clone(), capture, format };
        let compile = || match capture {
            Capture::ABuffer => oit_capture::compile(gpu, program, format),
            Capture::Transmittance => transmittance_capture::compile(gpu, program, format),
        };
        self.capture_shaders.get_or_insert_with(owner, key, compile).clone()
    }

    pub fn pipeline(
        &mut self,
        gpu: &Gpu,
        material: Signature,
        key: PipelineKey,
        source: &PipelineSource,
    ) -> Result<wgpu::RenderPipeline> {
        let owner = PipelineOwner { material, vertex_layout: key.vertex_layout, topology: key.topology };
        self.pipelines.get_or_insert_with(owner, key.clone(), || render_pipeline::create(gpu, &key, source)).clone()
    }

    /// Tells it what the scene's lights and fog now define. If they did so before, the programs of all later defines
    /// are freed. Those of earlier ones stay, so that unloading a light compiles nothing.
    pub fn retain_up_to(&mut self, defines: &SceneDefines) {
        let Some(index) = self.define_history.iter().position(|known| known == defines) else {
            return self.define_history.push(defines.clone());
        };
        let obsolete = self.define_history.split_off(index + 1);
        let is_obsolete = |defines: &SceneDefines| {
            obsolete.iter().any(|known| known.iter().eq(defines.iter().filter(|&&name| name != PHYSICAL)))
        };
        if !obsolete.is_empty() {
            self.programs.retain(|key| !is_obsolete(&key.defines));
            self.capture_shaders.retain(|key| !is_obsolete(&key.program.defines));
            self.pipelines.retain(|key| !is_obsolete(&key.program.defines));
        }
    }

    pub(super) fn hold_programs(&mut self, owner: Signature) {
        self.programs.owners.hold(owner);
        self.capture_shaders.owners.hold(owner);
    }

    pub(super) fn release_programs(&mut self, owner: Signature) {
        self.programs.owners.release(&owner);
        self.capture_shaders.owners.release(&owner);
    }

    pub(super) fn hold_pipelines(&mut self, owner: PipelineOwner) {
        self.pipelines.owners.hold(owner);
    }

    pub(super) fn release_pipelines(&mut self, owner: &PipelineOwner) {
        self.pipelines.owners.release(owner);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.programs.merge(other.programs);
        self.capture_shaders.merge(other.capture_shaders);
        self.pipelines.merge(other.pipelines);
        for defines in other.define_history {
            if !self.define_history.contains(&defines) {
                self.define_history.push(defines);
            }
        }
    }

    pub(super) fn collect(&mut self) {
        self.programs.collect();
        self.capture_shaders.collect();
        self.pipelines.collect();
    }

    pub fn program_count(&self) -> usize {
        self.programs.keys().len()
    }

    pub fn pipeline_count(&self) -> usize {
        self.pipelines.keys().len()
    }
}
