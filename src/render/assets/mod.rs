//! What a renderer has loaded: meshes, materials, textures, shaders and render pipelines, each once.

pub mod materials;
pub mod meshes;
mod mipmaps;
pub mod parts;
pub mod pipelines;
pub mod textures;

use super::{counters::Counters, frame, gpu::Gpu, shader::Programs};
use crate::scene::content::Content;
use materials::{MaterialId, Materials};
use meshes::Meshes;
use parts::Parts;
use pipelines::Pipelines;
use rustc_hash::FxHashMap;
use textures::{Request, Textures};
use vizir_formats::{Error, Place, Result, Warnings, compute::ComputeBuffer, pipeline::Conventions};

pub struct Assets {
    pub gpu: Gpu,
    pub content: Content,
    pub meshes: Meshes,
    pub materials: Materials,
    pub textures: Textures,
    pub programs: Programs,
    pub pipelines: Pipelines,
    /// That of bind group 0.
    pub engine_layout: wgpu::BindGroupLayout,
    pub parts: Parts,
    pub counters: Counters,
    buffers: FxHashMap<String, (ComputeBuffer, wgpu::Buffer)>,
    pub warnings: Warnings,
    /// What is wrong. Whatever is at fault is not drawn, so that all faults are found in one pass.
    pub problems: Vec<Error>,
}

impl Assets {
    pub fn new(gpu: &Gpu, content: &Content) -> Self {
        Self {
            gpu: gpu.clone(),
            content: content.clone(),
            meshes: Meshes::new(gpu),
            materials: Materials::default(),
            textures: Textures::default(),
            programs: Programs::default(),
            pipelines: Pipelines::default(),
            engine_layout: frame::layout(gpu),
            parts: Parts::default(),
            counters: Counters::new(gpu),
            buffers: FxHashMap::default(),
            warnings: Warnings::default(),
            problems: Vec::new(),
        }
    }

    /// The value, or `None` with the error noted among the problems.
    pub fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.problems.extend((!self.problems.contains(&problem)).then_some(problem))).ok()
    }

    /// Loads a material with its shader and links. `asker` is the line that names it.
    pub fn material(&mut self, name: &str, asker: &Place) -> Option<MaterialId> {
        let loaded = self.materials.load(name, asker, (&self.content, &mut self.programs, &mut self.warnings));
        self.note(loaded)
    }

    /// Decodes the images of all materials so far on every core, which asking for them one by one would not.
    pub fn load_textures(&mut self, conventions: Conventions) {
        let mut requests = Vec::new();
        for entry in &self.materials.list {
            let declarations = entry.shader.iter().flat_map(|&shader| &self.programs.shader(shader).effect.samplers);
            for declaration in declarations {
                let given = entry.material.samplers.iter().filter(|sampler| sampler.name == declaration.name);
                requests.extend(given.map(|it| (Request::new(declaration, Some(it), conventions), it.place.clone())));
            }
        }
        self.textures.load((&self.gpu, &self.content), requests, &mut self.warnings);
    }

    /// A `.compute.xml` resource and its buffer, which everything that names it shares.
    pub fn compute_buffer(&mut self, name: &str, asker: &Place) -> Result<&(ComputeBuffer, wgpu::Buffer)> {
        if !self.buffers.contains_key(name) {
            let resource = self.content.read(name, asker)?;
            let stated = ComputeBuffer::read(&resource.place, &resource.bytes, &mut self.warnings)?;
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::VERTEX;
            let buffer = self.gpu.empty_buffer(name, stated.size.into(), usage);
            self.gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&stated.data));
            self.buffers.insert(name.into(), (stated, buffer));
        }
        Ok(&self.buffers[name])
    }
}
