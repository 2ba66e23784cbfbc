//! What the ray tracer keeps for the nodes of a world, kept up by scene deltas.

use super::materials::{LoadedMaterial, MaterialLoader};
use crate::{
    model::{environment, environment_map::EnvironmentMap, material::BuiltinShader, mesh::Mesh},
    raycast::{BlasCache, BuildQuality, MeshBlas},
    scene::{
        delta::DeltaReader,
        graph::{Graph, Node, NodeId},
        outputs,
        pictures::{Pictures, output_panels},
        world::World,
    },
};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::sync::Arc;
use vizir_formats::{
    Error, Result, WarningKind, Warnings,
    particle::ParticleEffect,
    scene::{Kind, Topology, panel::OWN_PICTURE},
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
    /// The world has its triangles, which may differ in each picture.
    Procedural,
}

pub struct TracedEmitter {
    pub effect: ParticleEffect,
    pub material: Arc<LoadedMaterial>,
}

pub struct TracedEnvironment {
    name: String,
    pub map: Arc<EnvironmentMap>,
}

pub struct TracedNodes {
    pub meshes: SecondaryMap<NodeId, TracedMesh>,
    pub emitters: SecondaryMap<NodeId, TracedEmitter>,
    pub skies: SecondaryMap<NodeId, Arc<LoadedMaterial>>,
    /// Hidden ones too, so that showing one cannot fail.
    pub environments: SecondaryMap<NodeId, TracedEnvironment>,
    pub labels: SecondaryMap<NodeId, Arc<LoadedMaterial>>,
    pub pictures: Pictures,
    pub materials: MaterialLoader,
    /// The names of the textures of the cameras and panels outside its world.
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
            environments: SecondaryMap::new(),
            labels: SecondaryMap::new(),
            pictures: Pictures::default(),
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
        _ if kind.is_procedural() || matches!(kind, Kind::Label(_)) => Some(BuiltinShader::Model),
        Kind::Emitter(_) => Some(BuiltinShader::Particle),
        Kind::Sky(_) => Some(BuiltinShader::Sky),
        _ => None,
    }
}

/// Returns the `outputTex` of each camera and panel that has one.
pub fn output_names(graph: &Graph) -> impl Iterator<Item = &String> {
    outputs::cameras(graph).map(|camera| &camera.output.name).chain(output_panels(graph).map(|panel| panel.name))
}

impl TracedNodes {
    /// Applies the scene's delta, and returns the errors of the nodes that cannot be loaded.
    pub fn sync(&mut self, world: &World, warnings: &mut Warnings) -> Vec<Error> {
        let graph = &world.graph;
        let mut delta = self.deltas.read(graph);
        for &id in &delta.removed {
            self.labels.remove(id);
            self.pictures.remove(id);
            self.meshes.remove(id);
            self.emitters.remove(id);
            self.skies.remove(id);
            self.environments.remove(id);
        }
        let mut new = Vec::new();
        let mut problems = Vec::new();
        for id in
            std::mem::take(&mut self.failed).into_iter().filter(|&id| graph.has(id)).chain(delta.added.iter().copied())
        {
            let node = &graph[id];
            if node.kind.has_picture() {
                match self.pictures.add(id, node, &world.content) {
                    Ok(()) => delta.moved.to_mut().push(id),
                    Err(problem) => {
                        self.fail(id, problem, &mut problems);
                        continue;
                    }
                }
            }
            if let Some(shader) = shader_of(&node.kind) {
                new.push((id, node, shader));
            } else if let Kind::Environment(desc) = &node.kind {
                if let Err(problem) = self.add_environment(world, id, &desc.map) {
                    self.fail(id, problem, &mut problems);
                }
            } else if matches!(node.kind, Kind::Mesh(_) | Kind::Compute(_) | Kind::Overlay(_)) {
                let cause = "the ray tracer leaves out lines, points, drawn buffers and overlays";
                warnings.add(WarningKind::Unsupported, &node.place, cause);
            }
        }
        self.pictures.update(&delta, graph, warnings);
        if new.is_empty() {
            return problems;
        }

        let own_picture = OWN_PICTURE.into();
        let outputs: Vec<&String> = output_names(graph).chain(&self.host_outputs).chain([&own_picture]).collect();
        let users = new.iter().map(|&(_, node, shader)| (node, shader));
        let materials = self.materials.load(world, users, &outputs, warnings);
        for ((id, node, _), material) in new.into_iter().zip(materials) {
            if let Err(problem) = material.and_then(|material| self.add(world, id, node, material, warnings)) {
                self.fail(id, problem, &mut problems);
            }
        }
        problems
    }

    fn fail(&mut self, id: NodeId, problem: Error, problems: &mut Vec<Error>) {
        self.failed.push(id);
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    fn add_environment(&mut self, world: &World, id: NodeId, name: &str) -> Result<()> {
        let place = &world.graph[id].place;
        let loaded: FxHashMap<&str, _> = self.environments.values().map(|known| (&*known.name, &known.map)).collect();
        let map = match loaded.get(name) {
            Some(&map) => map.clone(),
            None if loaded.len() >= environment::MAX_MAPS => return Err(environment::too_many_maps(place)),
            None => EnvironmentMap::new(environment::read_map(&world.content, name, place)?).into(),
        };
        self.environments.insert(id, TracedEnvironment { name: name.into(), map });
        Ok(())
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
            Kind::Label(_) => {
                self.labels.insert(id, material);
            }
            kind if kind.is_procedural() => {
                self.meshes.insert(id, TracedMesh { shape: MeshShape::Procedural, material });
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
