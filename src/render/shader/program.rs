//! A program: one context of a shader, compiled for one set of flags.

use super::{
    code::{ShaderCode, StageCode},
    fade::{self, FadeMethod},
    reflect::{MaterialSlot, TranslatedStage, VertexInput},
    wgsl,
};
use crate::{
    model::{
        content::{BUILTIN, Content},
        material::SamplerOptions,
    },
    render::device::{bindings, gpu::Gpu},
};
use naga::ShaderStage;
use std::sync::Arc;
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation,
    material::MODEL_SHADER,
    shader::{BlendFactor, Context, Effect, FillMode, Language, ProgramStage, RenderStates, Shader},
};

/// The names that WGSL code finds defined, which say what kinds of light and fog the scene has.
pub type SceneDefines = Arc<[&'static str]>;

/// Is among the [`SceneDefines`] of a pipeline that shades physically.
pub const PHYSICAL: &str = "PHYSICAL";

/// Is among the [`SceneDefines`] of a scene that has an environment.
pub const HAS_ENVIRONMENT: &str = "HAS_ENVIRONMENT";
/// The define under which the scene has a sky.
pub const HAS_SKY: &str = "HAS_SKY";

/// Defined for the second program of a context that has `Weathering`.
pub const WEATHERED: &str = "WEATHERED";

/// Defined for WGSL code if the device can blend with a pixel shader's second colour.
pub const DUAL_SOURCE_BLENDING: &str = "DUAL_SOURCE_BLENDING";

/// Returns the names that WGSL code finds defined if it overwrites so many samples that `ToneMap` reads.
pub fn tone_map_defines(samples: u32) -> [&'static str; 2] {
    ["BEFORE_TONE_MAP", ["MSAA_1", "MSAA_2", "MSAA_4", "MSAA_8", "MSAA_16"][samples.ilog2() as usize]]
}

/// Translates the stages of a GLSL context, given in the order in which they run, for a mask of flags.
pub type GlslFrontend = fn(&[StageCode], &Effect, u32) -> Result<Vec<TranslatedStage>>;

/// All that a program is compiled from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ProgramKey {
    /// The shader's resource name.
    pub shader: String,
    pub context: String,
    pub flags: u32,
    pub samplers: SamplerOptions,
    pub fade: Option<FadeMethod>,
    pub defines: SceneDefines,
    /// Whether it draws meshes whose vertices have more than four joints.
    pub has_further_joints: bool,
    /// Whether it puts water and snow on surfaces.
    pub is_weathered: bool,
    /// The samples of its target, if `ToneMap` reads that and the context does not blend.
    pub tone_mapped_samples: Option<u32>,
}

pub struct Program {
    pub key: Arc<ProgramKey>,
    /// The context's line.
    pub place: SourceLocation,
    /// Names it in messages.
    pub label: String,
    pub states: RenderStates,
    /// A vertex and a fragment shader, or one compute shader.
    pub modules: Vec<wgpu::ShaderModule>,
    /// The fragment shader of a context that blends, which OIT wraps.
    pub blended_fragment: Option<naga::Module>,
    pub vertex_inputs: Vec<VertexInput>,
    /// A bit for each colour buffer that it writes.
    pub color_outputs: u32,
    /// The fragment shader computes its own depth, as terrain's does.
    pub writes_frag_depth: bool,
    may_discard: bool,
    /// The entries of the material's bind group that it uses.
    pub bindings: Vec<(MaterialSlot, wgpu::BindGroupLayoutEntry)>,
}

impl Program {
    /// Returns whether each of its triangles, whole, hides what lies behind it.
    pub fn is_occluder(&self) -> bool {
        let RenderStates { depth_write, blend, alpha_to_coverage, fill, .. } = self.states;
        let is_solid = fill == FillMode::Solid && !alpha_to_coverage && !self.may_discard && !self.writes_frag_depth;
        is_solid && self.states.keeps_nearer() && depth_write && blend.is_none()
    }

    /// Returns whether it is known to fill its triangles, and to move rigid vertices only by their node's transform.
    pub fn keeps_shape(&self) -> bool {
        self.key.shader == MODEL_SHADER && self.states.fill == FillMode::Solid
    }

    /// Returns an error for the device's refusal of this program.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.place.error(format!("{} cannot run: {cause}", self.label))
    }

    fn add_stage(&mut self, gpu: &Gpu, effect: &Effect, code: &StageCode, mut stage: TranslatedStage) -> Result<()> {
        if let Some(method) = self.key.fade.filter(|_| code.stage == ShaderStage::Fragment) {
            stage.validate(code.stage, effect, code.place)?;
            fade::wrap(&mut stage.module, method);
        }
        let reflection = stage.validate(code.stage, effect, code.place)?;
        let visibility = match code.stage {
            ShaderStage::Vertex => wgpu::ShaderStages::VERTEX,
            ShaderStage::Fragment => wgpu::ShaderStages::FRAGMENT,
            _ => wgpu::ShaderStages::COMPUTE,
        };
        for (slot, ty) in reflection.bindings {
            if let Some((_, entry)) = self.bindings.iter_mut().find(|(known, _)| *known == slot) {
                entry.visibility |= visibility;
            } else {
                let entry = wgpu::BindGroupLayoutEntry { binding: slot.binding(), visibility, ty, count: None };
                self.bindings.push((slot, entry));
            }
        }
        self.color_outputs = stage.output_locations();
        self.writes_frag_depth = reflection.writes_frag_depth;
        self.may_discard = reflection.may_discard;
        if code.stage == ShaderStage::Vertex {
            self.vertex_inputs = stage.vertex_inputs;
        } else if let Some(factors) = &mut self.states.blend {
            // The opacity stands in for a second colour that the code or the device lacks.
            for factor in factors.iter_mut().filter(|factor| **factor == BlendFactor::Src1Color) {
                if !reflection.has_second_color {
                    *factor = BlendFactor::OneMinusSrcAlpha;
                }
            }
            self.blended_fragment = Some(stage.module.clone());
        }
        let module = gpu.checked(|| bindings::shader_module(gpu, &self.label, stage.module));
        self.modules.push(module.map_err(|cause| code.place.error(cause))?);
        Ok(())
    }
}

pub struct Compiler<'a> {
    pub gpu: &'a Gpu,
    /// Where includes are found.
    pub content: &'a Content,
    pub glsl: GlslFrontend,
}

impl Compiler<'_> {
    /// `context` is the one of `shader` that `key` selects.
    pub fn compile(&self, key: Arc<ProgramKey>, shader: &Shader, context: &Context) -> Result<Program> {
        let _span = tracing::debug_span!("compile_shader", shader = key.shader, context = key.context).entered();
        let (language, stages) = self.expand_stages(&key.shader, shader, context)?;
        let translated = match language {
            Language::Glsl => (self.glsl)(&stages, &shader.effect, key.flags)?,
            Language::Wgsl => {
                let tuning = self.gpu.software_tuning().defines(key.shader.starts_with(BUILTIN));
                let mut defines = [&key.defines[..], tuning].concat();
                let has_dual_source = self.gpu.device.features().contains(wgpu::Features::DUAL_SOURCE_BLENDING);
                defines.extend(key.has_further_joints.then_some("HAS_FURTHER_JOINTS"));
                defines.extend(key.is_weathered.then_some(WEATHERED));
                defines.extend(context.states.blend.map(|_| "BLENDS"));
                defines.extend(has_dual_source.then_some(DUAL_SOURCE_BLENDING));
                defines.extend(key.tone_mapped_samples.into_iter().flat_map(tone_map_defines));
                let translate =
                    |stage| wgsl::translate(stage, key.flags, &key.samplers, &defines, &shader.effect, self.content);
                stages.iter().map(translate).collect::<Result<_>>()?
            }
        };
        let is_blended_out = key.fade == Some(FadeMethod::Blend);
        let mut program = Program {
            key,
            place: context.place.clone(),
            label: format!("the context {}", context.name),
            states: if is_blended_out { fade::blended_states(context.states) } else { context.states },
            modules: Vec::new(),
            blended_fragment: None,
            vertex_inputs: Vec::new(),
            color_outputs: 0,
            writes_frag_depth: false,
            may_discard: false,
            bindings: Vec::new(),
        };
        for (code, stage) in stages.iter().zip(translated) {
            program.add_stage(self.gpu, &shader.effect, code, stage)?;
        }
        Ok(program)
    }

    /// Returns a context's language, and its stages in the order in which they run.
    fn expand_stages<'a>(
        &self,
        name: &str,
        shader: &Shader,
        context: &'a Context,
    ) -> Result<(Language, Vec<StageCode<'a>>)> {
        let mut declared: Vec<_> = context.programs.iter().collect();
        declared.sort_by_key(|program| program.stage as u8);
        let language = declared.first().map_or(Language::Wgsl, |program| program.language);
        let mut stages = Vec::new();
        for program in declared {
            let stage = naga_stage(program.stage).ok_or_else(|| {
                let cause = format!(
                    "the context {} has a {:?}, and wgpu has no geometry or tessellation stage",
                    context.name, program.stage
                );
                program.place.error(cause).with_kind(ErrorKind::Unsupported)
            })?;
            if program.language != language {
                return Err(context.place.error("a context's stages must all be GLSL, or all WGSL"));
            }
            let code = ShaderCode::expand(shader.section(program)?, name, self.content)?;
            stages.push(StageCode { stage, code, place: &program.place });
        }
        Ok((language, stages))
    }
}

/// Returns `None` for the stages that wgpu lacks.
pub(super) fn naga_stage(stage: ProgramStage) -> Option<ShaderStage> {
    match stage {
        ProgramStage::VertexShader => Some(ShaderStage::Vertex),
        ProgramStage::PixelShader => Some(ShaderStage::Fragment),
        ProgramStage::ComputeShader => Some(ShaderStage::Compute),
        _ => None,
    }
}
