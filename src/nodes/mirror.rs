//! `<Mirror>`: a mesh that shows [its reflection's picture](crate::render::views::reflections).

use super::node_type::NodeType;
use crate::{
    model::mirror::MirrorSurface,
    render::{
        gpu_scene::{
            provider::{DrawProvider, ProviderContext},
            rigid::RigidInstances,
        },
        resources::{submeshes::Submesh, vertex_layout::Vertex},
    },
    scene::{delta::SceneDelta, graph::NodeId},
};
use vizir_formats::scene::Kind;

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(MirrorProvider::default()));

#[derive(Default)]
struct MirrorProvider {
    rigid: RigidInstances,
}

impl DrawProvider for MirrorProvider {
    fn add(&mut self, id: NodeId, context: &mut ProviderContext) {
        let ProviderContext { world, resources, .. } = context;
        let node = &world.graph[id];
        let Kind::Mirror(mirror) = &node.kind else { return };
        let surface = MirrorSurface::new(mirror);
        let flag = mirror.radius.map(|_| "_F01_Convex");
        let uniforms = [("reflectance", mirror.color), ("curvature", [surface.curvature; 3])];
        let Some(material) = resources.own_material("mirror", flag, &uniforms, &node.place) else { return };

        let geometry = surface.mesh().geometry;
        let vertices = Vertex::all_of(&geometry);
        let mesh = resources.meshes.add_vertices(&resources.loader.gpu, "mirror", &vertices, &geometry.indices);
        let submesh =
            Submesh { bounds: Some(surface.bounds()), ..Submesh::new(mesh, 0..geometry.indices.len() as u32) };
        let batch = resources.add_batch(material, submesh);
        self.rigid.add(id, batch, context);
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        self.rigid.remove(id, context);
    }

    fn sync(&mut self, delta: &SceneDelta, context: &mut ProviderContext) {
        self.rigid.sync(&delta.moved, context);
    }
}
