//! What the ray tracer keeps for the nodes of a world, kept up by scene deltas.

use super::materials::{LoadedMaterial, MaterialLoader};
use crate::{
    model::{material::BuiltinShader, mesh::Mesh},
    raycast::{BlasCache, BuildQuality, MeshBlas},
    scene::{
        delta::DeltaReader,
        graph::{Node, NodeId},
        outputs,
        world::World,
    },
};
use slotmap::SecondaryMap;
use std::sync::Arc;
use vizir_formats::{
    Error, Result, WarningKind, Warnings,
    particle::ParticleEffect,
    scene::{Kind, Topology},
};

pub struct TracedMesh {
    pub shape: MeshShape,
    pub material: Arc<LoadedMaterial>,
}

pub enum MeshShape {
    /// A mesh whose BLAS is built for the first picture that needs it.
    Rigid(Arc<MeshBlas>),
    /// A mesh that each view poses anew, by the joints and morph weights of its model.
    Deformable { at_rest: Mesh, model: NodeId },
}

pub struct TracedEmitter {
    pub effect: ParticleEffect,
    pub material: Arc<LoadedMaterial>,
}

pub struct TracedNodes {
    pub meshes: SecondaryMap<NodeId, TracedMesh>,
    pub emitters: SecondaryMap<NodeId, TracedEmitter>,
    pub skies: SecondaryMap<NodeId, Arc<LoadedMaterial>>,
    pub materials: MaterialLoader,
    /// The names of the textures that cameras outside its world draw.
    pub host_outputs: Vec<String>,
    blases: BlasCache,
    deltas: DeltaReader,
    /// The nodes that could not be loaded, which each sync tries again.
    failed: Vec<NodeId>,
}

impl Default for TracedNodes {
    fn default() -> Self {
        Self {
            meshes: SecondaryMap::new(),
            emitters: SecondaryMap::new(),
            skies: SecondaryMap::new(),
            materials: MaterialLoader::default(),
            host_outputs: Vec::new(),
            blases: BlasCache::new(BuildQuality::FastTrace),
            deltas: DeltaReader::default(),
            failed: Vec::new(),
        }
    }
}

/// Returns the built-in shader as which a node's material is shaded, if the node is of a kind that is traced.
fn shader_of(kind: &Kind) -> Option<BuiltinShader> {
    match kind {
        Kind::Mesh(mesh) if mesh.topology == Topology::TriangleList => Some(BuiltinShader::Model),
        Kind::Emitter(_) => Some(BuiltinShader::Particle),
        Kind::Sky(_) => Some(BuiltinShader::Sky),
        _ => None,
    }
}

impl TracedNodes {
    /// Applies the scene's delta, and returns the errors of the nodes that cannot be loaded.
    pub fn sync(&mut self, world: &World, warnings: &mut Warnings) -> Vec<Error> {
        let graph = &world.graph;
        let delta = self.deltas.read(graph);
        for id in delta.removed {
            self.meshes.remove(id);
            self.emitters.remove(id);
            self.skies.remove(id);
        }
        let mut new = Vec::new();
        for id in self.failed.drain(..).filter(|&id| graph.has(id)).chain(delta.added) {
            let node = &graph[id];
            if let Some(shader) = shader_of(&node.kind) {
                new.push((id, node, shader));
            } else if matches!(node.kind, Kind::Mesh(_) | Kind::Compute(_) | Kind::Overlay(_)) {
                let cause = "the ray tracer leaves out lines, points, drawn buffers and overlays";
                warnings.add(WarningKind::Unsupported, &node.place, cause);
            }
        }
        if new.is_empty() {
            return Vec::new();
        }

        let own_outputs = outputs::cameras(graph).map(|camera| &camera.output.name);
        let outputs: Vec<&String> = own_outputs.chain(&self.host_outputs).collect();
        let users = new.iter().map(|&(_, node, shader)| (node, shader));
        let materials = self.materials.load(world, users, &outputs, warnings);
        let mut problems = Vec::new();
        for ((id, node, _), material) in new.into_iter().zip(materials) {
            if let Err(problem) = material.and_then(|material| self.add(world, id, node, material, warnings)) {
                self.failed.push(id);
                if !problems.contains(&problem) {
                    problems.push(problem);
                }
            }
        }
        problems
    }

    fn add(
        &mut self,
        world: &World,
        id: NodeId,
        node: &Node,
        material: Arc<LoadedMaterial>,
        warnings: &mut Warnings,
    ) -> Result<()> {
        match &node.kind {
            Kind::Emitter(emitter) => {
                let file = world.content.read(&emitter.effect, &node.place)?;
                let effect = ParticleEffect::read(&file.place, &file.bytes, warnings)?;
                self.emitters.insert(id, TracedEmitter { effect, material });
            }
            Kind::Sky(_) => {
                self.skies.insert(id, material);
            }
            _ => {
                let Some((mesh, model)) = world.mesh(id).zip(world.model_of(id)) else { return Ok(()) };
                let shape = match mesh.is_deformable() {
                    true => MeshShape::Deformable { at_rest: mesh, model: model.id },
                    false => MeshShape::Rigid(self.blases.get(&mesh)),
                };
                self.meshes.insert(id, TracedMesh { shape, material });
            }
        }
        Ok(())
    }
}
