//! `<LightPoints>`: a triangle for each point, which its shader places, sizes and dims. A view costs the CPU a few rows
//! for each node, and nothing for each point.

use super::node_type::NodeType;
use crate::{
    model::light_points::PlacedLightPoints,
    render::{
        gpu_scene::{
            instance::RenderInstance,
            provider::{DrawProvider, ProviderContext, ViewContext},
        },
        resources::{
            Resources,
            batches::Batch,
            meshes::VertexStream,
            submeshes::{Submesh, SubmeshId},
            vertex_layout::{Attribute, attribute},
        },
        shader::interface::Row,
    },
    scene::{
        delta::SceneDelta,
        graph::{NodeId, SparseNodeMap},
    },
};
use bytemuck::{Pod, Zeroable};
use glam::DVec4;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::scene::{Kind, LightPoint};
use wgpu::VertexFormat::Float32x4;

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(LightPointProvider::default()));

const MATERIAL: &str = "builtin:materials/light-points.material.xml";

/// Each of a triangle's three vertices has all of this.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PointVertex {
    position: [f32; 3],
    phase: f32,
    color: [f32; 3],
    /// In radians.
    heading: f32,
}

impl PointVertex {
    const ATTRIBUTES: [Attribute; 2] = [attribute("", 0, Float32x4, 0), attribute("", 1, Float32x4, 16)];

    fn new(point: LightPoint) -> Self {
        Self {
            position: point.position.map(|coordinate| coordinate as f32),
            phase: point.phase as f32,
            color: point.color.map(|channel| channel as f32),
            heading: point.heading.to_radians() as f32,
        }
    }
}

/// The bits of a node's points. Nodes with equal ones share a mesh, and so are drawn by one call.
type Pattern = Arc<[u32]>;

struct SharedMesh {
    submesh: SubmeshId,
    users: usize,
}

struct DrawnNode {
    instance: usize,
    pattern: Pattern,
}

#[derive(Default)]
struct LightPointProvider {
    nodes: SparseNodeMap<DrawnNode>,
    meshes: FxHashMap<Pattern, SharedMesh>,
}

fn upload(points: &[PointVertex], resources: &mut Resources) -> SubmeshId {
    let vertices: Vec<_> = points.iter().flat_map(|&point| [point; 3]).collect();
    let stream = VertexStream::new(resources.gpu(), "light points", &vertices, &PointVertex::ATTRIBUTES);
    let mesh = resources.meshes.add(vec![stream], None);
    resources.add_submesh(Submesh::new(mesh, 0..vertices.len() as u32))
}

/// Returns the `Style` of `light_points.shader`.
fn style_rows(points: &PlacedLightPoints) -> [Row; 5] {
    let desc = points.desc;
    let [half_width, half_height] = points.half_angles();
    let rows = [
        points.intensity.extend(desc.size),
        points.node_from_world.into(),
        DVec4::new(points.cycle, points.duty, points.turn, points.spin()),
        DVec4::new(half_width, half_height, desc.elevation.to_radians(), desc.lobes.into()),
        DVec4::new(desc.softness, desc.spill, 0.0, 0.0),
    ];
    rows.map(|row| row.as_vec4().into())
}

impl DrawProvider for LightPointProvider {
    fn add(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        let Kind::LightPoints(desc) = &node.kind else { return };
        let Some(material) = resources.material(MATERIAL, &node.place) else { return };
        let points: Vec<_> = desc.expanded().map(PointVertex::new).collect();
        let entry = self.meshes.entry(bytemuck::cast_slice(&points).into());
        let pattern = entry.key().clone();
        let mesh = entry.or_insert_with(|| SharedMesh { submesh: upload(&points, resources), users: 0 });
        mesh.users += 1;
        // It has no bounds, since a spot reaches into the picture from beyond its edge and over what is nearer.
        let instance = RenderInstance::new(node, resources.batch(Batch { material, submesh: mesh.submesh }));
        self.nodes.insert(id, DrawnNode { instance: instances.add(instance), pattern });
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        let Some(DrawnNode { instance, pattern }) = self.nodes.remove(id) else { return };
        context.instances.remove(instance);
        let mesh = self.meshes.get_mut(&pattern).expect("a mesh stays while a node uses it");
        mesh.users -= 1;
        if mesh.users == 0 {
            self.meshes.remove(&pattern);
        }
    }

    fn sync(&mut self, delta: &SceneDelta, ProviderContext { world, instances, .. }: &mut ProviderContext) {
        if self.nodes.is_empty() {
            return;
        }
        for (id, node) in delta.moved.iter().filter_map(|&id| Some((id, self.nodes.get(id)?))) {
            let instance = instances.edit(node.instance);
            instance.set_transform(world.graph.world(id));
            instance.set_visible(world.graph[id].is_shown());
        }
    }

    fn prepare_view(&mut self, view: &mut ViewContext, ProviderContext { world, instances, .. }: &mut ProviderContext) {
        if self.nodes.is_empty() {
            return;
        }
        let candela = world.candela();
        for (id, node) in &self.nodes {
            let Some(points) = world.light_points(id, view.time, candela) else { continue };
            instances.set_first_row(node.instance, view.rows.len() as u32);
            view.rows.extend(style_rows(&points));
        }
    }
}
