//! Draws `<Blocks>`: an instance for each list of faces of each chunk.

use super::{
    block_world::BlockWorld,
    chunks::ChunkTracker,
    hexagon::Hexagon,
    mesher::{Chunk, FALLING, Faces, OFFSET, TRANSLUCENT, Vertex},
};
use crate::{
    model::bounds::Aabb,
    render::{
        gpu_scene::{
            instance::RenderInstance,
            instance_set::InstanceSet,
            provider::{DrawProvider, ProviderContext, ViewContext},
        },
        resources::{
            Resources,
            batches::BatchId,
            materials::MaterialId,
            meshes::{self, VertexStream},
            submeshes::Submesh,
            vertex_layout::{Attribute, attribute},
        },
    },
    scene::{
        delta::SceneDelta,
        graph::{Node, NodeId},
    },
};
use bytemuck::Zeroable;
use glam::{DAffine3, DVec3, U8Vec4};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use vizir_formats::{
    region::{SIDE, SLAB_LAYERS},
    scene::Kind,
};
use wgpu::VertexFormat::{Sint8x4, Uint8x4, Unorm8x4};

/// For opaque faces and for translucent ones.
const MATERIALS: [&str; 2] = ["builtin:materials/blocks.material.xml", "builtin:materials/blocks-glass.material.xml"];

const ATTRIBUTES: [Attribute; 5] = [
    attribute("", 0, Uint8x4, 0),
    attribute("", 1, Sint8x4, 4),
    attribute("", 2, Unorm8x4, 8),
    attribute("", 5, Unorm8x4, 12),
    attribute("", 6, Unorm8x4, 16),
];

#[derive(Default)]
pub struct BlocksProvider {
    nodes: FxHashMap<NodeId, DrawnBlocks>,
}

/// One of a chunk's lists of faces.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FaceList {
    chunk: Chunk,
    /// Its index has the bits [`TRANSLUCENT`] and [`FALLING`].
    index: usize,
}

impl FaceList {
    /// Reflection probes leave falling blocks out.
    fn is_falling(self) -> bool {
        self.index & FALLING != 0
    }

    /// Tells reflection probes that its instance has come, or is about to go.
    fn note_reshaped(self, instance: usize, instances: &mut InstanceSet) {
        if !self.is_falling() {
            instances.note_reshaped(instance, instances[instance].bounds);
        }
    }
}

struct DrawnBlocks {
    materials: [MaterialId; 2],
    /// A hidden instance for each material, which has its shaders compiled at load and keeps it loaded.
    placeholders: [usize; 2],
    chunks: ChunkTracker,
    instances: FxHashMap<FaceList, usize>,
    /// The node's transform, and whether it was shown, when all instances were last placed.
    placement: Option<(DAffine3, bool)>,
    /// The hexagon whose instances are shown, if there are those of several.
    shown_hexagon: Option<Hexagon>,
}

/// `ordinal` orders it among the node's other submeshes.
fn upload(faces: &Faces, material: MaterialId, ordinal: u32, resources: &mut Resources) -> BatchId {
    let gpu = &resources.loader.gpu;
    let stream = VertexStream::new(gpu, "blocks", &faces.vertices, &ATTRIBUTES);
    let mesh = resources.meshes.add(vec![stream], Some(meshes::index_buffer(gpu, "blocks", &faces.indices)));
    let positions = faces.vertices.iter().map(|vertex| U8Vec4::from(vertex.position));
    let ends =
        positions.fold([U8Vec4::MAX, U8Vec4::MIN], |[min, max], position| [min.min(position), max.max(position)]);
    let [min, max] = ends.map(|end| end.truncate().as_dvec3());
    let bounds = Some(Aabb { min, max });
    resources.add_batch(material, Submesh { bounds, ordinal, ..Submesh::new(mesh, 0..faces.indices.len() as u32) })
}

impl DrawnBlocks {
    /// Meshes the chunks that are new or have changed, and gives the lists that have got a new instance.
    fn remesh(&mut self, blocks: &BlockWorld, node: &Node, context: &mut ProviderContext) -> Vec<FaceList> {
        if self.chunks.visible != blocks.cache.visible {
            for (list, instance) in self.instances.extract_if(|list, _| !blocks.cache.visible.contains(list.chunk.cut))
            {
                list.note_reshaped(instance, context.instances);
                context.instances.remove(instance);
            }
        }
        let mut new = Vec::new();
        self.chunks.update(blocks, |chunk, lists| {
            for (index, faces) in lists.iter().enumerate() {
                let list = FaceList { chunk, index };
                if let Some(old) = self.instances.remove(&list) {
                    list.note_reshaped(old, context.instances);
                    context.instances.remove(old);
                }
                if !faces.indices.is_empty() {
                    let ordinal = FxBuildHasher.hash_one(list) as u32;
                    let batch = upload(faces, self.materials[index & TRANSLUCENT], ordinal, context.resources);
                    self.instances.insert(list, context.instances.add(RenderInstance::new(node, batch)));
                    new.push(list);
                }
            }
        });
        new
    }

    fn place(&self, list: FaceList, blocks: &BlockWorld, node: &Node, context: &mut ProviderContext) {
        let Some(&index) = self.instances.get(&list) else { return };
        let Chunk { cut, slab } = list.chunk;
        let fall_offset = if list.is_falling() { blocks.fall_offset() } else { 0.0 };
        let corner = (cut.key * SIDE).extend(slab * SLAB_LAYERS).as_dvec3() + DVec3::Z * fall_offset;
        // Vertices count in sixths of the lattice's steps.
        let sixths = blocks.lattice_from_node.inverse() * (1.0 / 6.0);
        let node_from_mesh = DAffine3::from_mat3_translation(sixths, sixths * (6.0 * corner - OFFSET.as_dvec3()));
        let world_from_mesh = *context.world.graph.world_of(node) * node_from_mesh;
        let instance = context.instances.edit(index);
        instance.set_transform(&world_from_mesh);
        instance.set_visible(node.is_shown() && self.shown_hexagon.is_none_or(|hexagon| hexagon.contains(cut)));
        let local_bounds = context.resources.submesh_of(instance.batch()).bounds;
        instance.bounds = local_bounds.unwrap_or(Aabb::EMPTY).transformed(&world_from_mesh);
    }
}

impl DrawProvider for BlocksProvider {
    fn add(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        let Kind::Blocks(_) = node.kind else { return };
        let [Some(opaque), Some(translucent)] = MATERIALS.map(|name| resources.material(name, &node.place)) else {
            return;
        };
        let placeholder = |material| {
            let nothing = Faces { vertices: vec![Vertex::zeroed()], indices: vec![0; 3] };
            let mut instance = RenderInstance::new(node, upload(&nothing, material, 0, resources));
            instance.set_transform(world.graph.world_of(node));
            instance.set_visible(false);
            instance.bounds = Aabb::around(world.graph.world_of(node).translation, 0.0);
            instances.add(instance)
        };
        let drawn = DrawnBlocks {
            materials: [opaque, translucent],
            placeholders: [opaque, translucent].map(placeholder),
            chunks: ChunkTracker::default(),
            instances: FxHashMap::default(),
            placement: None,
            shown_hexagon: None,
        };
        self.nodes.insert(id, drawn);
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        let Some(drawn) = self.nodes.remove(&id) else { return };
        for instance in drawn.instances.into_values().chain(drawn.placeholders) {
            context.instances.remove(instance);
        }
    }

    /// Chunks are meshed here, so that reflection probes know of them before any view is drawn.
    fn sync(&mut self, _: &SceneDelta, context: &mut ProviderContext) {
        let world = context.world;
        for (&id, drawn) in &mut self.nodes {
            let Some(blocks) = world.node_state::<BlockWorld>(id) else { continue };
            for list in drawn.remesh(blocks, &world.graph[id], context) {
                drawn.place(list, blocks, &world.graph[id], context);
                if let Some(&instance) = drawn.instances.get(&list) {
                    list.note_reshaped(instance, context.instances);
                }
            }
        }
    }

    fn prepare_view(&mut self, view: &mut ViewContext, context: &mut ProviderContext) {
        let world = context.world;
        for (&id, drawn) in &mut self.nodes {
            let Some(blocks) = world.node_state::<BlockWorld>(id) else { continue };
            let node = &world.graph[id];
            let has_moved = drawn.placement.replace((*world.graph.world_of(node), node.is_shown())) != drawn.placement;
            let has_several_hexagons = blocks.cache.visible.hexagons().len() > 1;
            let hexagon = has_several_hexagons
                .then(|| blocks.hexagon(world.graph.world_of(node).inverse().transform_point3(view.real_eye)));
            let is_other_hexagon = std::mem::replace(&mut drawn.shown_hexagon, hexagon) != hexagon;
            for (&list, &instance) in &drawn.instances {
                if has_moved || is_other_hexagon || list.is_falling() {
                    drawn.place(list, blocks, node, context);
                }
                if view.is_probe && list.is_falling() {
                    context.instances.edit(instance).set_visible(false);
                }
            }
        }
    }
}
