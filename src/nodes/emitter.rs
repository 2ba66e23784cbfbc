//! `<Emitter>`: particles as squares, sorted from the farthest.

use crate::{
    animation::particles::{self, Particle},
    model::bounds::Aabb,
    render::{
        assets::{
            Assets,
            meshes::{self, MeshId, attribute},
            parts::{Form, Overlap},
        },
        crowd::Crowd,
        item::Item,
        source::{Source, Update},
    },
    scene::{
        emission::EmissionInterval,
        graph::{Graph, NodeId},
        world::World,
    },
};
use glam::DVec4;
use vizir_formats::{particle::ParticleEffect, scene::Kind};
use wgpu::VertexFormat::{Float32, Float32x2};

#[derive(Default)]
pub struct Emitters {
    items: Crowd,
    /// Each node with its item and effect.
    effects: Vec<(NodeId, usize, ParticleEffect)>,
    alive: Vec<Particle>,
}

/// Each corner has its UV and its particle's index, under the names that Horde3D's shaders use.
fn squares(assets: &mut Assets, count: u32) -> MeshId {
    let corners = (0..count)
        .flat_map(|index| [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[u, v]| [u, v, index as f32]));
    let indices: Vec<u32> = (0..count).flat_map(|index| [0, 1, 2, 2, 3, 0].map(|corner| 4 * index + corner)).collect();
    let attributes = [attribute("texCoords0", 0, Float32x2, 0), attribute("parIdx", 1, Float32, 8)];
    let stream = meshes::stream(&assets.gpu, "particles", &corners.collect::<Vec<_>>(), &attributes);
    assets.meshes.add(
        vec![stream],
        Some(assets.gpu.buffer("particles", bytemuck::cast_slice(&indices), wgpu::BufferUsages::INDEX)),
    )
}

impl Source for Emitters {
    fn add(&mut self, id: NodeId, world: &World, assets: &mut Assets) {
        let node = &world.graph[id];
        let Kind::Emitter(emitter) = &node.kind else { return };
        let resource = world.content.read(&emitter.effect, &node.place);
        let effect = resource.and_then(|it| ParticleEffect::read(&it.place, &it.bytes, &mut assets.warnings));
        if let Some((effect, material)) = assets.note(effect).zip(assets.node_material(&emitter.material, node)) {
            let mesh = squares(assets, emitter.max_count);
            let form = Form { overlap: Overlap::Ordered, ..Form::new(mesh, 0..6 * emitter.max_count) };
            self.effects.push((id, self.items.add(Item::new(id, assets.parts.add(material, form))), effect));
        }
    }

    fn forget(&mut self, graph: &Graph, _: &mut Assets) {
        self.effects.extract_if(.., |(id, ..)| !graph.has(*id)).for_each(|(_, item, _)| self.items.remove(item));
    }

    fn update(&mut self, update: &mut Update) {
        let (graph, clips, eye) = (&update.world.graph, update.clips, update.eye);
        for (id, index, effect) in &self.effects {
            let (item, node, moves) = (self.items.edit(*index), &graph[*id], clips.moves(graph, *id));
            let Kind::Emitter(emitter) = &node.kind else { continue };
            let stated = [EmissionInterval::stated(emitter, effect)];
            let (intervals, now) = update.world.emission(*id, update.time);
            let world_at =
                |time| if moves { clips.world_at(graph, *id, time - now + update.time) } else { *node.world() };
            self.alive.clear();
            self.alive.extend(
                particles::alive((emitter, effect), intervals.unwrap_or(&stated), now, world_at)
                    .take_while(|_| node.is_shown())
                    .take(emitter.max_count as usize),
            );
            // Squares that face the eye cannot cross, so this order is right at every pixel.
            let depth = |particle: &Particle| (particle.position - eye).dot(update.forward);
            self.alive.sort_by(|a, b| depth(b).total_cmp(&depth(a)));

            item.bounds =
                self.alive.iter().map(|it| Aabb::around(it.position, it.size.abs())).fold(Aabb::EMPTY, Aabb::union);
            (item.rows, item.limit) = (update.rows.len() as u32, 6 * self.alive.len() as u32);
            let fade = DVec4::ONE.with_w(node.opacity().into());
            for Particle { position, size, angle, color } in &self.alive {
                let rows = [
                    (position - update.origin).extend(1.0),
                    DVec4::new(*size, *angle, 0.0, 0.0),
                    DVec4::from(*color) * fade,
                ];
                update.rows.extend(rows.map(|row| row.as_vec4().to_array()));
            }
        }
        self.items.settle();
    }

    fn items(&self) -> &Crowd {
        &self.items
    }
}
