//! Shader files, and a program for each context and set of flags that materials use.

use super::{
    fade, glsl,
    reflect::{Input, Slot, Translated},
    source::Source,
    wgsl,
};
use crate::{model::content::Content, render::gpu::Gpu};
use naga::ShaderStage;
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};
use vizir_formats::{
    Error, Result, SourceLocation,
    shader::{Context, FillMode, Language, Shader, Stage, States},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShaderId(usize);

pub struct Program {
    /// The hash of all that it was compiled from.
    pub id: u64,
    /// The context's line.
    pub place: SourceLocation,
    pub label: String,
    pub states: States,
    /// A vertex and a fragment shader, or one compute shader.
    pub modules: Vec<wgpu::ShaderModule>,
    /// The pixel shader as naga holds it, if the context blends.
    pub blended: Option<naga::Module>,
    pub inputs: Vec<Input>,
    /// A bit for each colour buffer that it writes.
    pub outputs: u32,
    /// Its pixel shader gives fragments a depth of its own, as terrain's does.
    pub writes_depth: bool,
    /// Its pixel shader may leave fragments out.
    discards: bool,
    /// What it uses of the material's bind group.
    pub bindings: Vec<(Slot, wgpu::BindGroupLayoutEntry)>,
}

impl Program {
    /// Whether each of its triangles, whole, hides what lies behind it.
    pub fn is_occluder(&self) -> bool {
        let States { depth_write, blend, alpha_to_coverage, fill, .. } = self.states;
        let is_whole = fill == FillMode::Solid && !alpha_to_coverage && !self.discards && !self.writes_depth;
        is_whole && self.states.keeps_nearer() && depth_write && blend.is_none()
    }

    /// A complaint of the device's about this program.
    pub fn error(&self, cause: String) -> Error {
        self.place.error(format!("{} cannot run: {cause}", self.label))
    }
}

/// Which of a shader's programs is wanted.
#[derive(Clone, Copy, Hash)]
pub struct Variant<'a> {
    pub context: &'a str,
    pub flags: u32,
    pub fade: Option<fade::Method>,
}

#[derive(Clone)]
struct Cached {
    program: Result<Arc<Program>>,
    /// What it was compiled with.
    defined: Vec<&'static str>,
    /// The signatures of the materials that have asked for it.
    users: FxHashSet<u64>,
}

#[derive(Clone, Default)]
pub struct Programs {
    /// The names that all WGSL code finds defined.
    pub defined: Vec<&'static str>,
    /// Each value of `defined` that there are programs for, in the order in which they came.
    definitions: Vec<Vec<&'static str>>,
    shaders: Slab<(String, Arc<Shader>)>,
    programs: FxHashMap<u64, Cached>,
}

impl Programs {
    fn find(&self, name: &str) -> Option<ShaderId> {
        self.shaders.iter().find(|(_, (known, _))| known == name).map(|(index, _)| ShaderId(index))
    }

    pub fn load(&mut self, content: &Content, name: &str, referenced_at: &SourceLocation) -> Result<ShaderId> {
        if let Some(id) = self.find(name) {
            return Ok(id);
        }
        let resource = content.read(name, referenced_at)?;
        Ok(ShaderId(self.shaders.insert((name.into(), Arc::new(Shader::read(&resource.place, &resource.bytes)?)))))
    }

    /// Takes over the shaders and programs that it lacks.
    pub fn absorb(&mut self, other: Self) {
        for (_, (name, shader)) in other.shaders {
            if self.find(&name).is_none() {
                self.shaders.insert((name, shader));
            }
        }
        for defined in other.definitions {
            if !self.definitions.contains(&defined) {
                self.definitions.push(defined);
            }
        }
        for (id, cached) in other.programs {
            self.programs.entry(id).and_modify(|own| own.users.extend(&cached.users)).or_insert(cached);
        }
    }

    /// Keeps these shaders, and the programs of materials with these signatures. Once a kind of light is gone, the
    /// programs that were made for it go too, and those from before it came serve again.
    pub fn sweep(&mut self, shaders: &FxHashSet<ShaderId>, signatures: &FxHashSet<u64>) {
        self.shaders.retain(|index, _| shaders.contains(&ShaderId(index)));
        if let Some(index) = self.definitions.iter().position(|defined| *defined == self.defined) {
            self.definitions.truncate(index + 1);
        }
        self.programs.retain(|_, cached| {
            cached.users.retain(|user| signatures.contains(user));
            !cached.users.is_empty() && self.definitions.contains(&cached.defined)
        });
    }

    pub fn has(&self, program: u64) -> bool {
        self.programs.contains_key(&program)
    }

    pub fn shader_count(&self) -> usize {
        self.shaders.len()
    }

    pub fn count(&self) -> usize {
        self.programs.len()
    }

    pub fn shader(&self, id: ShaderId) -> &Arc<Shader> {
        &self.shaders[id.0].1
    }

    /// `None` if the shader lacks the context. `user` is the signature of the material that asks.
    pub fn get(
        &mut self,
        (gpu, content): (&Gpu, &Content),
        shader: ShaderId,
        variant: Variant,
        user: u64,
    ) -> Result<Option<Arc<Program>>> {
        let (name, file) = &self.shaders[shader.0];
        let id = BuildHasherDefault::<DefaultHasher>::new().hash_one((name, variant, &self.defined));
        let Some(stated) = file.effect.context_for(variant.context, variant.flags) else { return Ok(None) };
        if !self.definitions.contains(&self.defined) {
            self.definitions.push(self.defined.clone());
        }
        let compile = || {
            let stages = translate((name, file), stated, (variant.flags, &self.defined), content);
            let program = stages.and_then(|stages| upload(gpu, id, (file, stated), stages, variant.fade));
            Cached { program: program.map(Arc::new), defined: self.defined.clone(), users: FxHashSet::default() }
        };
        let cached = self.programs.entry(id).or_insert_with(compile);
        cached.users.insert(user);
        cached.program.clone().map(Some)
    }
}

/// A context's stages in the order in which they run, each with the line that asks for it.
fn translate<'a>(
    (name, shader): (&str, &Shader),
    context: &'a Context,
    (flags, defined): (u32, &[&str]),
    content: &Content,
) -> Result<Vec<(ShaderStage, &'a SourceLocation, Translated)>> {
    let mut programs: Vec<_> = context.programs.iter().collect();
    programs.sort_by_key(|program| program.stage as u8);
    if let Some(extra) =
        programs.iter().find(|it| !matches!(it.stage, Stage::VertexShader | Stage::PixelShader | Stage::ComputeShader))
    {
        let cause = format!(
            "the context {} has a {:?}, and wgpu has no geometry or tessellation stage",
            context.name, extra.stage
        );
        return Err(extra.place.error(cause));
    }
    if programs.iter().any(|program| program.language != programs[0].language) {
        return Err(context.place.error("a context's stages must all be GLSL, or all WGSL"));
    }
    let (mut stages, mut varyings) = (Vec::new(), Vec::new());
    for program in programs {
        let stage = match program.stage {
            Stage::VertexShader => ShaderStage::Vertex,
            Stage::PixelShader => ShaderStage::Fragment,
            _ => ShaderStage::Compute,
        };
        let (code, place) = (Source::expand(shader.section(program)?, name, content)?, &program.place);
        let translated = match program.language {
            Language::Wgsl => wgsl::translate(&code, (flags, defined), &shader.effect, content, place),
            Language::Glsl => glsl::translate(&code, flags, &shader.effect, (stage, &mut varyings), place),
        };
        stages.push((stage, place, translated?));
    }
    Ok(stages)
}

fn upload(
    gpu: &Gpu,
    id: u64,
    (shader, context): (&Shader, &Context),
    stages: Vec<(ShaderStage, &SourceLocation, Translated)>,
    fade: Option<fade::Method>,
) -> Result<Program> {
    let mut program = Program {
        id,
        place: context.place.clone(),
        label: format!("the context {}", context.name),
        states: if fade == Some(fade::Method::Blend) { fade::blended(context.states) } else { context.states },
        modules: Vec::new(),
        blended: None,
        inputs: Vec::new(),
        outputs: 0,
        writes_depth: false,
        discards: false,
        bindings: Vec::new(),
    };
    for (stage, place, mut translated) in stages {
        let visibility = match stage {
            ShaderStage::Vertex => wgpu::ShaderStages::VERTEX,
            ShaderStage::Fragment => wgpu::ShaderStages::FRAGMENT,
            _ => wgpu::ShaderStages::COMPUTE,
        };
        if let Some(method) = fade.filter(|_| stage == ShaderStage::Fragment) {
            translated.check(stage, &shader.effect, place)?;
            fade::wrap(&mut translated.module, method);
        }
        let reflection = translated.check(stage, &shader.effect, place)?;
        for (slot, ty) in reflection.bindings {
            match program.bindings.iter_mut().find(|(known, _)| *known == slot) {
                Some((_, entry)) => entry.visibility |= visibility,
                None => program
                    .bindings
                    .push((slot, wgpu::BindGroupLayoutEntry { binding: slot.binding(), visibility, ty, count: None })),
            }
        }
        program.outputs = translated.outputs();
        program.writes_depth = reflection.writes_depth;
        program.discards = reflection.discards;
        if stage == ShaderStage::Vertex {
            program.inputs = translated.inputs;
        } else if program.states.blend.is_some() {
            program.blended = Some(translated.module.clone());
        }
        let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(translated.module));
        let module = gpu.checked(|| {
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(&program.label), source })
        });
        program.modules.push(module.map_err(|cause| place.error(cause))?);
    }
    Ok(program)
}
