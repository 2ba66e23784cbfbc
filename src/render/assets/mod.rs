//! What a renderer has loaded: meshes, materials, textures, shaders and render pipelines, each once.

pub mod baked;
pub mod materials;
pub mod meshes;
pub mod mipmaps;
pub mod occluder;
pub mod outputs;
pub mod parts;
pub mod pipelines;
mod shapes;
mod sweep;
pub mod textures;
pub mod unwrapped;

use super::{counters::Counters, frame, gpu::Gpu, shader::Programs};
use crate::{model::content::Content, scene::graph::Node};
use baked::BakedLight;
use materials::{MaterialId, Materials};
use meshes::Meshes;
use outputs::Outputs;
use parts::Parts;
use pipelines::Pipelines;
use rustc_hash::FxHashMap;
use shapes::Shapes;
use std::collections::BTreeSet;
use textures::{Request, Textures};
use vizir_formats::{
    Error, Result, SourceLocation, WarningKind, Warnings,
    compute::ComputeBuffer,
    listing,
    material::{Filtering, MODEL_SHADER},
    pipeline::Conventions,
};

/// A clone shares what is on the device.
#[derive(Clone)]
pub struct Assets {
    pub gpu: Gpu,
    pub content: Content,
    pub meshes: Meshes,
    pub materials: Materials,
    pub textures: Textures,
    pub outputs: Outputs,
    /// What the view has in place of each material's own.
    pub filtering: Option<Filtering>,
    pub baked: BakedLight,
    pub programs: Programs,
    pub pipelines: Pipelines,
    /// That of bind group 0.
    pub engine_layout: wgpu::BindGroupLayout,
    pub parts: Parts,
    pub shapes: Shapes,
    pub counters: Counters,
    /// The layered shadow maps. Each viewport draws them just before it reads them, so all share one texture.
    pub shadow_maps: Option<wgpu::Texture>,
    buffers: FxHashMap<String, (ComputeBuffer, wgpu::Buffer)>,
    /// Set to have what no item uses freed before the next picture.
    pub has_surplus: bool,
    pub warnings: Warnings,
    /// What is wrong. Whatever is at fault is not drawn, so that all faults are found in one pass.
    pub problems: Vec<Error>,
}

impl Assets {
    pub fn new(gpu: &Gpu, content: &Content) -> Self {
        let (mut meshes, mut parts) = (Meshes::new(gpu), Parts::default());
        Self {
            shapes: Shapes::new(&mut (gpu, &mut meshes, &mut parts)),
            gpu: gpu.clone(),
            content: content.clone(),
            meshes,
            materials: Materials::default(),
            textures: Textures::default(),
            outputs: Outputs::default(),
            filtering: None,
            baked: BakedLight::new(gpu),
            programs: Programs::default(),
            pipelines: Pipelines::default(),
            engine_layout: frame::layout(gpu),
            parts,
            counters: Counters::new(gpu),
            shadow_maps: None,
            buffers: FxHashMap::default(),
            has_surplus: false,
            warnings: Warnings::default(),
            problems: Vec::new(),
        }
    }

    /// A copy for loading more on another thread, to be given to [`Assets::absorb`].
    pub fn lend(&self) -> Self {
        Self {
            baked: self.baked.lend(),
            counters: Counters::new(&self.gpu),
            warnings: Warnings::default(),
            problems: Vec::new(),
            ..self.clone()
        }
    }

    /// Takes over what a copy has uploaded and compiled, so that loading the same nodes here is quick.
    pub fn absorb(&mut self, lent: Self) {
        let meshes = self.meshes.absorb(lent.meshes);
        self.parts.absorb(lent.parts, &meshes);
        self.textures.absorb(lent.textures);
        self.programs.absorb(lent.programs);
        self.pipelines.absorb(lent.pipelines);
        self.has_surplus = true;
    }

    /// The value, or `None` with the error noted among the problems.
    pub fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.problems.extend((!self.problems.contains(&problem)).then_some(problem))).ok()
    }

    /// Loads a material with its shader and links. `referenced_at` is the line that names it.
    pub fn material(&mut self, name: &str, referenced_at: &SourceLocation) -> Option<MaterialId> {
        let loaded = self.materials.load(name, referenced_at, (&self.content, &mut self.programs, &mut self.warnings));
        self.note(loaded)
    }

    /// The same, as a node is drawn with it.
    pub fn node_material(&mut self, name: &str, node: &Node) -> Option<MaterialId> {
        self.material(name, &node.place).map(|id| self.scoped(id, node))
    }

    /// A material that shows a camera's texture has a copy for each scope, since each may have a camera of its own.
    pub fn scoped(&mut self, id: MaterialId, node: &Node) -> MaterialId {
        let names = &self.outputs.names;
        if !names.is_empty() && self.materials.maps(id, &self.programs).any(|map| names.contains(map)) {
            self.materials.scoped(id, &node.scope)
        } else {
            id
        }
    }

    /// The same, as it draws a mesh that has a light map.
    pub fn light_mapped(&mut self, name: &str, node: &Node) -> Option<MaterialId> {
        let plain = self.node_material(name, node)?;
        Some(self.materials.light_mapped(plain, &self.programs))
    }

    /// Refuses a view's mode that no shader has, and warns of one that none of the scene's has.
    pub fn check_shading(&mut self) -> Result<()> {
        let Some(wanted) = &self.materials.shading else { return Ok(()) };
        let (model, programs) =
            (self.programs.load(&self.content, MODEL_SHADER, &SourceLocation::default())?, &self.programs);
        let names = |shader| programs.shader(shader).effect.shadings.iter().map(|it| &it.name);
        let mut known: BTreeSet<_> = self.materials.loaded().filter_map(|(_, it)| it.shader).flat_map(names).collect();
        let is_used = known.contains(wanted);
        known.extend(names(model));
        if !known.contains(wanted) {
            return Err(Error::new(format!("the shading \"{wanted}\" is not one of {}", listing(known))));
        } else if !is_used {
            let cause = format!("no shader of the scene has the shading \"{wanted}\", so it changes nothing");
            self.warnings.add(WarningKind::Material, &SourceLocation::default(), cause);
        }
        Ok(())
    }

    /// Decodes the images of all materials so far on every core, which asking for them one by one would not.
    pub fn load_textures(&mut self, conventions: Conventions) {
        let mut requests = Vec::new();
        for (_, entry) in self.materials.loaded() {
            let declarations = entry.shader.iter().flat_map(|&shader| &self.programs.shader(shader).effect.samplers);
            for declaration in declarations {
                let given = entry.material.samplers.iter().filter(|sampler| sampler.name == declaration.name);
                let given = given.filter(|sampler| !self.outputs.names.contains(&sampler.map));
                requests.extend(given.map(|it| (Request::new(declaration, Some(it), conventions), it.place.clone())));
            }
        }
        self.textures.load((&self.gpu, &self.content), requests, &mut self.warnings);
    }

    /// A `.compute.xml` resource and its buffer, which everything that names it shares.
    pub fn compute_buffer(
        &mut self,
        name: &str,
        referenced_at: &SourceLocation,
    ) -> Result<&(ComputeBuffer, wgpu::Buffer)> {
        if !self.buffers.contains_key(name) {
            let resource = self.content.read(name, referenced_at)?;
            let stated = ComputeBuffer::read(&resource.place, &resource.bytes, &mut self.warnings)?;
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::VERTEX;
            let buffer = self.gpu.empty_buffer(name, stated.size.into(), usage);
            self.gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&stated.data));
            self.buffers.insert(name.into(), (stated, buffer));
        }
        Ok(&self.buffers[name])
    }
}
