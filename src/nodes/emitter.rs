//! `<Emitter>`: particles as billboards, sorted from the farthest.

use super::node_type::NodeType;
use crate::{
    animation::particles::{self, Particle, Wind},
    model::{
        bounds::Aabb,
        material::{MaterialValues, ParticleMaterial},
    },
    render::{
        gpu_scene::{
            instance::RenderInstance,
            provider::{DrawProvider, ProviderContext, ViewContext},
        },
        resources::{
            Resources,
            meshes::{self, VertexStream},
            submeshes::{SelfOverlap, Submesh},
            vertex_layout::{Attribute, attribute},
        },
    },
    scene::{emission::EmissionInterval, graph::NodeId},
};
use glam::DVec4;
use rustc_hash::FxHashMap;
use vizir_formats::{particle::ParticleEffect, scene::Kind};
use wgpu::VertexFormat::{Float32, Float32x2};

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(EmitterProvider::default()));

/// Each vertex has its UV and its particle's index, under the names that Horde3D's shaders use.
const ATTRIBUTES: [Attribute; 2] = [attribute("texCoords0", 0, Float32x2, 0), attribute("parIdx", 1, Float32, 8)];
const QUAD_UVS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
const QUAD_INDICES: [u32; 6] = [0, 1, 2, 2, 3, 0];

struct DrawnEmitter {
    instance: usize,
    effect: ParticleEffect,
    /// That of its material.
    wind_factor: f64,
}

#[derive(Default)]
pub struct EmitterProvider {
    emitters: FxHashMap<NodeId, DrawnEmitter>,
    /// Scratch space for the particles of one emitter at a time.
    particles: Vec<Particle>,
}

/// Returns a quad for each of so many particles.
fn billboards(count: u32, resources: &mut Resources) -> Submesh {
    let vertices: Vec<_> = (0..count).flat_map(|particle| QUAD_UVS.map(|[u, v]| [u, v, particle as f32])).collect();
    let indices: Vec<_> = (0..count).flat_map(|particle| QUAD_INDICES.map(|index| 4 * particle + index)).collect();
    let gpu = &resources.loader.gpu;
    let stream = VertexStream::new(gpu, "particles", &vertices, &ATTRIBUTES);
    let mesh = resources.meshes.add(vec![stream], Some(meshes::index_buffer(gpu, "particles", &indices)));
    Submesh { self_overlap: SelfOverlap::Ordered, ..Submesh::new(mesh, 0..indices.len() as u32) }
}

impl DrawProvider for EmitterProvider {
    fn add(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        let Kind::Emitter(emitter) = &node.kind else { return };
        let file = world.content.read(&emitter.effect, &node.place);
        let effect =
            file.and_then(|file| ParticleEffect::read(&file.place, &file.bytes, &mut resources.loader.warnings));
        let effect = resources.loader.report(effect);
        if let Some((effect, material)) = effect.zip(resources.node_material(&emitter.material, node)) {
            let drawn = &resources.materials[material];
            let wind_factor = ParticleMaterial::new(MaterialValues::of(&drawn.source), &drawn.state).wind_factor();
            let submesh = billboards(emitter.max_count, resources);
            let instance = instances.add(RenderInstance::new(node, resources.add_batch(material, submesh)));
            self.emitters.insert(id, DrawnEmitter { instance, effect, wind_factor });
        }
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        if let Some(emitter) = self.emitters.remove(&id) {
            context.instances.remove(emitter.instance);
        }
    }

    fn prepare_view(&mut self, view: &mut ViewContext, ProviderContext { world, instances, .. }: &mut ProviderContext) {
        let graph = &world.graph;
        for (&id, DrawnEmitter { instance, effect, wind_factor }) in &self.emitters {
            let node = &graph[id];
            let Kind::Emitter(emitter) = &node.kind else { continue };
            self.particles.clear();
            if node.is_shown() {
                let declared = [EmissionInterval::stated(emitter, effect)];
                let (intervals, now) = world.emission(id, view.time);
                let is_animated = view.clips.moves(graph, id);
                let world_at = |time| {
                    if is_animated {
                        view.clips.world_at(graph, id, time - now + view.time)
                    } else {
                        *graph.world_of(node)
                    }
                };
                let wind = world.sky().map(|sky| Wind { sky, default_factor: *wind_factor });
                let alive = particles::alive(emitter, effect, intervals.unwrap_or(&declared), now, wind, world_at);
                self.particles.extend(alive.take(emitter.max_count as usize));
            }
            // Billboards cannot cross, so this order is right at every pixel.
            let depth = |particle: &Particle| (particle.position - view.eye).dot(view.forward);
            self.particles.sort_by(|a, b| depth(b).total_cmp(&depth(a)));

            let boxes = self.particles.iter().map(|particle| Aabb::around(particle.position, particle.size.abs()));
            let instance = instances.edit(*instance);
            instance.bounds = boxes.fold(Aabb::EMPTY, Aabb::union);
            instance.first_row = view.rows.len() as u32;
            instance.max_indices = (QUAD_INDICES.len() * self.particles.len()) as u32;
            let fade = DVec4::ONE.with_w(node.opacity().into());
            for Particle { position, size, angle, color } in &self.particles {
                let rows = [
                    (position - view.origin).extend(1.0),
                    DVec4::new(*size, *angle, 0.0, 0.0),
                    DVec4::from(*color) * fade,
                ];
                view.rows.extend(rows.map(|row| row.as_vec4().to_array()));
            }
        }
    }
}
