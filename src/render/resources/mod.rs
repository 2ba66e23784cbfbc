//! What a renderer has loaded, each thing once.
//!
//! Resources are freed by [counts of users](use_counts), which run along these arrows:
//!
//! ```text
//! instance -> batch -> submesh -> mesh
//!                   -> material -> textures, compute buffers, programs
//!                   -> render pipelines
//! ```

pub mod batches;
pub mod camera_textures;
pub mod compute_buffers;
mod depth_complexity;
mod geometry_pool;
pub mod light_map_geometry;
pub mod loader;
pub mod materials;
pub mod meshes;
pub mod occluder;
pub mod panel_textures;
pub mod render_pipeline;
pub mod shader_cache;
pub mod shapes;
pub mod submeshes;
mod texture_upload;
pub mod textures;
mod use_counts;
pub mod vertex_layout;

use super::{device::gpu::Gpu, shader::program::GlslFrontend};
use crate::{
    model::{content::BUILTIN, material::Material},
    scene::{graph::Node, world::World},
};
use batches::{Batch, BatchId, Batches};
use camera_textures::CameraTextures;
use compute_buffers::ComputeBuffers;
use loader::Loader;
use materials::{MaterialId, Materials};
use meshes::{MeshId, Meshes, PoolId};
use panel_textures::PanelTextures;
use rustc_hash::FxHashSet;
use shader_cache::{PipelineOwner, ShaderCache};
use shapes::Shapes;
use submeshes::{Submesh, SubmeshId, SubmeshKey, Submeshes};
use textures::{TextureRequest, Textures};
use vizir_formats::{
    SourceLocation, Warnings,
    material::{Material as MaterialDesc, Uniform},
    pipeline::Conventions,
    scene::panel::OWN_PICTURE,
};

/// The stores of resources. Its own methods are those that concern several stores. A clone shares what is on the
/// device.
#[derive(Clone)]
pub struct Resources {
    pub loader: Loader,
    pub meshes: Meshes,
    pub submeshes: Submeshes,
    pub shapes: Shapes,
    pub materials: Materials,
    pub batches: Batches,
    pub textures: Textures,
    pub camera_textures: CameraTextures,
    pub panel_textures: PanelTextures,
    pub compute_buffers: ComputeBuffers,
    pub shaders: ShaderCache,
    /// The materials that pipeline files name, and those of the lights of their light loops.
    pipeline_materials: Vec<MaterialId>,
}

/// Loading.
impl Resources {
    /// `shading_mode` is the one that the settings put all materials in.
    pub fn new(gpu: &Gpu, world: &World, shading_mode: Option<String>, glsl: GlslFrontend) -> Self {
        let mut meshes = Meshes::new(gpu);
        let mut submeshes = Submeshes::default();
        Self {
            loader: Loader {
                gpu: gpu.clone(),
                content: world.content.clone(),
                material_cache: world.materials.clone(),
                warnings: Warnings::default(),
                errors: Vec::new(),
            },
            shapes: Shapes::new(gpu, &mut meshes, &mut submeshes),
            meshes,
            submeshes,
            materials: Materials::new(shading_mode),
            batches: Batches::default(),
            textures: Textures::new(),
            camera_textures: CameraTextures::default(),
            panel_textures: PanelTextures::default(),
            compute_buffers: ComputeBuffers::default(),
            shaders: ShaderCache::new(gpu, glsl),
            pipeline_materials: Vec::new(),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.loader.gpu
    }

    /// Takes over a world's materials, and the values that commands have set for them.
    pub fn sync(&mut self, world: &World) {
        self.loader.material_cache = world.materials.clone();
        self.materials.set_overrides(&world.overrides.materials, self.pipeline_materials.iter().copied());
        self.materials.set_daylight(world.graph.is_daylight());
    }

    /// Returns the material of a resource name, or `None` with the error reported. `referenced_at` is the line that
    /// names it.
    pub fn material(&mut self, name: &str, referenced_at: &SourceLocation) -> Option<MaterialId> {
        let loaded = self.materials.load(&mut self.loader, name, referenced_at);
        self.loader.report(loaded)
    }

    /// Returns a material of a built-in shader that no other node has, or `None` with the error reported.
    pub fn own_material(
        &mut self,
        shader: &str,
        flag: Option<&str>,
        uniforms: &[(&str, [f64; 3])],
        place: &SourceLocation,
    ) -> Option<MaterialId> {
        let uniform = |&(name, [a, b, c]): &(&str, [f64; 3])| Uniform {
            place: place.clone(),
            name: name.into(),
            value: [a as f32, b as f32, c as f32, 1.0],
        };
        let desc = MaterialDesc {
            place: place.clone(),
            shader: Some((format!("{BUILTIN}shaders/{shader}.shader"), place.clone())),
            flags: flag.into_iter().map(String::from).collect(),
            uniforms: uniforms.iter().map(uniform).collect(),
            ..MaterialDesc::default()
        };
        let added = self.materials.add(&mut self.loader, desc);
        self.loader.report(added)
    }

    /// Like [`Resources::material`], with the copy for the node's scope if there is one.
    pub fn node_material(&mut self, name: &str, node: &Node) -> Option<MaterialId> {
        self.material(name, &node.place).map(|id| self.scoped_material(id, node))
    }

    /// A material that shows a camera or a panel has a copy for each scope, since each may have its own.
    pub fn scoped_material(&mut self, id: MaterialId, node: &Node) -> MaterialId {
        if self.shows_output(id) { self.materials.scoped(id, &node.scope[..].into()) } else { id }
    }

    /// Returns whether one of a material's maps is a camera's texture.
    pub fn shows_camera(&self, id: MaterialId) -> bool {
        let names = &self.camera_textures.names;
        !names.is_empty() && self.materials[id].source.images().any(|map| names.contains(map))
    }

    /// Returns whether one of a material's maps is a camera's texture or a panel's.
    pub fn shows_output(&self, id: MaterialId) -> bool {
        let panels = &self.panel_textures;
        self.shows_camera(id) || !panels.is_empty() && self.materials[id].source.images().any(|map| panels.has(map))
    }

    /// Adds a submesh that nothing else uses.
    pub fn add_submesh(&mut self, submesh: Submesh) -> SubmeshId {
        self.submeshes.add(&mut self.meshes, submesh)
    }

    /// Returns the submesh that all users of a range of a mesh share.
    pub fn shared_submesh(&mut self, key: SubmeshKey, make: impl FnOnce() -> Submesh) -> SubmeshId {
        self.submeshes.shared(&mut self.meshes, key, make)
    }

    pub fn batch(&mut self, batch: Batch) -> BatchId {
        self.batches.find(batch).unwrap_or_else(|| {
            self.materials.users.hold(batch.material);
            self.submeshes.users.hold(batch.submesh);
            self.shaders.hold_pipelines(self.pipeline_owner(batch));
            self.batches.insert(batch)
        })
    }

    /// Returns the batch of a submesh that nothing else uses.
    pub fn add_batch(&mut self, material: MaterialId, submesh: Submesh) -> BatchId {
        let submesh = self.add_submesh(submesh);
        self.batch(Batch { material, submesh })
    }

    #[inline]
    pub fn submesh_of(&self, batch: BatchId) -> &Submesh {
        &self.submeshes[self.batches[batch].submesh]
    }

    /// Returns the pool whose meshes one call can draw with a material, if the mesh is in one. An author's shader is
    /// drawn mesh by mesh, since it may count on `vertex_index` starting at 0.
    pub fn pool_of(&self, material: MaterialId, mesh: MeshId) -> Option<PoolId> {
        let is_builtin = |shader: &str| shader.starts_with(BUILTIN);
        self.meshes[mesh].pool().filter(|_| self.materials[material].source.shader_name().is_some_and(is_builtin))
    }

    fn pipeline_owner(&self, batch: Batch) -> PipelineOwner {
        let submesh = &self.submeshes[batch.submesh];
        PipelineOwner {
            material: self.materials[batch.material].signature,
            vertex_layout: self.meshes[submesh.mesh].layout_hash,
            topology: submesh.topology,
        }
    }

    /// Decodes the images of all materials so far on every core, which binding them one by one would not.
    pub fn load_textures(&mut self, conventions: Conventions) {
        let mut requests = Vec::new();
        for (_, material) in self.materials.iter() {
            let is_file = |map: &String| {
                !self.camera_textures.names.contains(map) && !self.panel_textures.has(map) && map != OWN_PICTURE
            };
            for declaration in material.source.effect().into_iter().flat_map(|effect| &effect.samplers) {
                let samplers = material.source.desc.samplers.iter();
                let given = samplers.filter(|sampler| sampler.name == declaration.name && is_file(&sampler.map));
                requests.extend(given.map(|sampler| TextureRequest::new(declaration, Some(sampler), conventions)));
            }
        }
        self.textures.load(&mut self.loader, requests);
    }

    /// Returns a copy for loading more on another thread, to be given to [`Resources::merge`].
    pub fn fork(&self) -> Self {
        let mut fork = self.clone();
        fork.loader.warnings = Warnings::default();
        fork.loader.errors.clear();
        fork.camera_textures = self.camera_textures.fork();
        fork
    }

    /// Takes over what a fork has uploaded and compiled, so that loading the same nodes here is quick.
    pub fn merge(&mut self, fork: Self) {
        let new_ids = self.meshes.merge(fork.meshes);
        self.submeshes.merge(fork.submeshes, &mut self.meshes, &new_ids);
        self.textures.merge(fork.textures);
        self.shaders.merge(fork.shaders);
    }
}

/// Freeing.
impl Resources {
    /// Keeps these materials loaded in place of the last ones given, each with its batches of the built-in shapes.
    pub fn set_pipeline_materials(&mut self, materials: Vec<MaterialId>) {
        let shapes = self.shapes.all();
        let shape_batches = |&material: &MaterialId| shapes.map(|submesh| Batch { material, submesh });
        for batch in materials.iter().flat_map(shape_batches) {
            let id = self.batch(batch);
            self.batches.users.hold(id);
        }
        for batch in std::mem::replace(&mut self.pipeline_materials, materials).iter().flat_map(shape_batches) {
            let id = self.batch(batch);
            self.batches.users.release(&id);
        }
    }

    /// Frees what has lost its last user, and returns the materials among that.
    pub fn collect(&mut self) -> Vec<MaterialId> {
        for id in self.materials.take_loaded() {
            let material = &self.materials[id];
            self.shaders.hold_programs(material.signature);
            for name in material.source.images() {
                self.textures.users().hold(name.clone());
            }
            for name in buffer_names(&material.source) {
                self.compute_buffers.users().hold(name.clone());
            }
        }
        for batch in self.batches.collect() {
            self.shaders.release_pipelines(&self.pipeline_owner(batch));
            self.materials.users.release(&batch.material);
            self.submeshes.users.release(&batch.submesh);
        }
        let freed = self.materials.collect();
        for (_, material) in freed.iter().filter(|(_, material)| material.is_original()) {
            self.shaders.release_programs(material.signature);
            for name in material.source.images() {
                self.textures.users().release(name);
            }
            for name in buffer_names(&material.source) {
                self.compute_buffers.users().release(name);
            }
        }
        self.submeshes.collect(&mut self.meshes);
        self.meshes.collect();
        self.textures.collect();
        self.compute_buffers.collect();
        self.shaders.collect();
        freed.into_iter().map(|(id, _)| id).collect()
    }

    /// Returns the number of loaded resources of each kind.
    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        let shaders: FxHashSet<_> =
            self.materials.iter().filter_map(|(_, material)| material.source.shader_name()).collect();
        vec![
            ("meshes", self.meshes.count()),
            ("materials", self.materials.iter().len()),
            ("textures", self.textures.count()),
            ("shaders", shaders.len()),
            ("programs", self.shaders.program_count()),
            ("pipelines", self.shaders.pipeline_count()),
            ("compute_buffers", self.compute_buffers.count()),
        ]
    }
}

/// Returns the resource names of the compute buffers that a material and its links name.
fn buffer_names(material: &Material) -> impl Iterator<Item = &String> {
    material.chain().flat_map(|link| &link.desc.buffers).map(|(_, resource)| resource)
}
