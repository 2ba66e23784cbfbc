//! `<Rope>`, `<Shape>` and `<Panel>`: an instance for each node that [makes its own triangles](crate::scene::procedural).

use super::node_type::NodeType;
use crate::scene::world::World;
use crate::{
    model::{mesh::Mesh, procedural::shape_geometry},
    render::{
        gpu_scene::{
            instance::RenderInstance,
            pictures,
            provider::{DrawProvider, ProviderContext},
            rigid::drawn_opacity,
        },
        resources::{
            Resources,
            batches::Batch,
            materials::{MaterialId, Materials},
            meshes::{self, VertexStream},
            submeshes::{SelfOverlap, Submesh, SubmeshId},
            vertex_layout::{ExtraVertex, Vertex},
        },
    },
    scene::{
        delta::SceneDelta,
        graph::{Node, NodeId},
    },
};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    geometry::Geometry,
    scene::{Kind, shape::Form},
};

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(ProceduralProvider::default()));

/// The layers that a tube has at nearly any pixel: two links of a chain, or a rope that passes before itself.
const TUBE_LAYERS: u32 = 4;

struct DrawnNode {
    instance: usize,
    /// Before the node's flags, values and opacity.
    material: MaterialId,
    /// What its buffers hold.
    mesh: Mesh,
}

#[derive(Default)]
pub struct ProceduralProvider {
    nodes: FxHashMap<NodeId, DrawnNode>,
}

/// Returns `None` if the node's material cannot be loaded.
fn load_material(id: NodeId, node: &Node, resources: &mut Resources) -> Option<MaterialId> {
    match node.kind.has_picture() {
        true => pictures::own_material(id, node, resources),
        false => resources.node_material(node.kind.material()?, node),
    }
}

/// Returns a material as it draws a node now.
fn styled(mut material: MaterialId, id: NodeId, world: &World, materials: &mut Materials) -> MaterialId {
    let node = &world.graph[id];
    if node.kind.is_tube() {
        material = materials.for_tubes(material);
    }
    material = materials.flagged(material, node.kind.mesh_flags());
    material = materials.with_motion(material, world.has_sky() && world.is_mover(id));
    materials.variant(material, node.uniforms(), drawn_opacity(node) * node.kind.opacity())
}

fn upload(geometry: &Geometry, kind: &Kind, resources: &mut Resources) -> SubmeshId {
    let gpu = &resources.loader.gpu;
    let mut streams = vec![VertexStream::new(gpu, kind.tag(), &Vertex::all_of(geometry), &Vertex::ATTRIBUTES)];
    streams.extend(
        ExtraVertex::all_of(geometry).map(|it| VertexStream::new(gpu, kind.tag(), &it, &ExtraVertex::ATTRIBUTES)),
    );
    let mesh = resources.meshes.add(streams, Some(meshes::index_buffer(gpu, kind.tag(), &geometry.indices)));
    // The layers of a tube have one colour, so their order does not show.
    let (self_overlap, layers) =
        if kind.is_tube() { (SelfOverlap::Ordered, TUBE_LAYERS) } else { (SelfOverlap::Convex, 1) };
    resources.add_submesh(Submesh {
        self_overlap,
        layers: Some(layers),
        ..Submesh::new(mesh, 0..geometry.indices.len() as u32)
    })
}

/// Returns what stands in while a rope has no ends, so that its programs are compiled all the same.
fn placeholder() -> Mesh {
    let geometry = shape_geometry(&Form::Line { points: vec![[0.0; 3], [1.0; 3]], thickness: 1.0, has_head: false });
    Mesh { range: 0..geometry.indices.len(), geometry: geometry.into() }
}

impl DrawnNode {
    /// Returns the submesh that now holds `mesh`. A rope that has only moved keeps its buffers.
    fn reshape(&mut self, mesh: &Mesh, kind: &Kind, submesh: SubmeshId, resources: &mut Resources) -> SubmeshId {
        let [old, new] = [&std::mem::replace(&mut self.mesh, mesh.clone()), mesh].map(|mesh| mesh.geometry.clone());
        if Arc::ptr_eq(&old, &new) {
            return submesh;
        } else if old.indices != new.indices || !kind.is_tube() {
            return upload(&new, kind, resources);
        }
        let id = resources.submeshes[submesh].mesh;
        resources.meshes.write_vertices(resources.gpu(), id, &Vertex::all_of(&new));
        resources.meshes.write_extra_vertices(resources.gpu(), id, &ExtraVertex::all_of(&new).unwrap_or_default());
        submesh
    }

    fn update(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        let material = styled(self.material, id, world, &mut resources.materials);
        let mut submesh = resources.batches[instances[self.instance].batch()].submesh;
        let mesh = node.is_shown().then(|| world.procedural.get(id)).flatten();
        if let Some(mesh) = mesh {
            submesh = self.reshape(mesh, &node.kind, submesh, resources);
        }
        instances.set_batch(self.instance, resources.batch(Batch { material, submesh }));
        let instance = instances.edit(self.instance);
        let world_from_mesh = world.graph.world_of(node);
        instance.set_transform(world_from_mesh);
        instance.set_visible(mesh.is_some() && node.kind.opacity() > 0.0);
        instance.bounds = self.mesh.vertex_bounds().transformed(world_from_mesh);
    }
}

impl DrawProvider for ProceduralProvider {
    fn add(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        if node.kind.is_procedural()
            && let Some(loaded) = load_material(id, node, resources)
        {
            let material = styled(loaded, id, world, &mut resources.materials);
            let mesh = world.procedural.get(id).cloned().unwrap_or_else(placeholder);
            let submesh = upload(&mesh.geometry, &node.kind, resources);
            let instance = instances.add(RenderInstance::new(node, resources.batch(Batch { material, submesh })));
            self.nodes.insert(id, DrawnNode { instance, material: loaded, mesh });
        }
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        if let Some(drawn) = self.nodes.remove(&id) {
            context.instances.remove(drawn.instance);
        }
    }

    fn sync(&mut self, delta: &SceneDelta, context: &mut ProviderContext) {
        if self.nodes.is_empty() {
            return;
        }
        let changed = delta.moved.iter().chain(&delta.restyled).chain(&delta.observed).copied();
        let mut own: Vec<NodeId> = changed.filter(|id| self.nodes.contains_key(id)).collect();
        own.sort_unstable();
        own.dedup();
        for id in own {
            self.nodes.entry(id).and_modify(|drawn| drawn.update(id, context));
        }
    }
}
