//! `<Emitter>`: particles as squares, sorted from the farthest.

use crate::{
    animation::particles::{self, Particle},
    render::{
        assets::{
            Assets, Part,
            meshes::{self, MeshId, attribute},
        },
        item::{Item, Source, Update},
    },
    scene::{bounds::Aabb, load::World},
};
use glam::DVec4;
use vizir_formats::{
    particle::ParticleEffect,
    scene::{Kind, Topology},
};
use wgpu::VertexFormat::{Float32, Float32x2};

#[derive(Default)]
pub struct Emitters {
    items: Vec<Item>,
    /// For each item, its effect and seed.
    effects: Vec<(ParticleEffect, u32)>,
    alive: Vec<Particle>,
}

impl Emitters {
    pub fn new(world: &World, assets: &mut Assets) -> Self {
        let nodes = world
            .graph
            .iter()
            .filter_map(|(id, it)| if let Kind::Emitter(own) = &it.kind { Some((id, it, own)) } else { None });
        let (nodes, mut emitters): (Vec<_>, _) = (nodes.collect(), Self::default());
        let Some(most) = nodes.iter().map(|(.., emitter)| emitter.max_count).max() else { return emitters };
        let mesh = squares(assets, most);
        for (number, (id, node, emitter)) in (0..).zip(nodes) {
            let resource = world.content.read(&emitter.effect, &node.place);
            let effect = resource.and_then(|it| ParticleEffect::read(&it.place, &it.bytes, &mut assets.warnings));
            if let Some((effect, material)) = assets.note(effect).zip(assets.material(&emitter.material, &node.place)) {
                let part = Part { material, mesh, range: 0..6 * most, topology: Topology::TriangleList };
                emitters.items.push(Item::new(id, assets.part(part)));
                emitters.effects.push((effect, emitter.seed.unwrap_or(number)));
            }
        }
        emitters
    }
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
    fn update(&mut self, update: &mut Update) {
        let (graph, clips, eye) = (&update.world.graph, update.clips, update.eye);
        for (item, (effect, seed)) in self.items.iter_mut().zip(&self.effects) {
            let (node, moves) = (&graph[item.node], clips.moves(graph, item.node));
            let Kind::Emitter(emitter) = &node.kind else { continue };
            let world_at = |time| if moves { clips.world_at(graph, item.node, time) } else { *node.world() };
            self.alive.clear();
            self.alive.extend(
                particles::alive((emitter, effect), *seed, update.time, world_at).take_while(|_| node.is_shown()),
            );
            self.alive.sort_by(|a, b| b.position.distance_squared(eye).total_cmp(&a.position.distance_squared(eye)));

            item.bounds =
                self.alive.iter().map(|it| Aabb::around(it.position, it.size.abs())).fold(Aabb::EMPTY, Aabb::union);
            (item.shown, item.rows, item.limit) =
                (!self.alive.is_empty(), update.rows.len() as u32, Some(6 * self.alive.len() as u32));
            for Particle { position, size, angle, color } in &self.alive {
                let rows =
                    [(position - update.origin).extend(1.0), DVec4::new(*size, *angle, 0.0, 0.0), DVec4::from(*color)];
                update.rows.extend(rows.map(|row| row.as_vec4().to_array()));
            }
        }
    }

    fn items(&self) -> &[Item] {
        &self.items
    }
}
