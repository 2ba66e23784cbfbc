//! Items into draw calls: filtered by the technique, sorted, and joined into instances.

use super::{
    pass::{DrawCall, Pass},
    planner::Planner,
};
use crate::render::{
    frame::{self, Instance, Uniforms},
    item::Item,
    technique::Technique,
};
use slotmap::Key;
use vizir_formats::pipeline::{Conventions, Order};

/// Where and with what values a run of items is drawn.
pub struct Batch {
    /// An index into the passes.
    pub pass: usize,
    pub uniforms: Uniforms,
    pub order: Order,
    /// The x, y and side of the square drawn into, if that is not the whole target.
    pub square: Option<[u32; 3]>,
}

impl Planner<'_> {
    pub fn draw(&mut self, technique: &mut Technique, items: &[&Item], batch: Batch) {
        let eye = self.eye.position;
        let mut queue = Vec::with_capacity(items.len());
        for (index, &item) in items.iter().enumerate() {
            let material = self.assets.parts[item.part.0 as usize].material;
            if technique.wear(self.assets, material).is_none() {
                continue;
            }
            // Horde3D draws a mirrored mesh inside out, and its content is made for that.
            let mirrored = self.conventions == Conventions::Vizir && item.world.matrix3.determinant() < 0.0;
            // The bits of a positive float sort as it does. Among boxes that hold the eye, their centres decide.
            let distance = || {
                let squares = [item.bounds.distance_squared(eye), item.bounds.centre().distance_squared(eye)];
                squares.into_iter().fold(0, |key: u64, square| key << 32 | u64::from((square as f32).to_bits()))
            };
            let key = match batch.order {
                Order::None => 0,
                Order::FrontToBack => distance(),
                Order::BackToFront => !distance(),
                Order::StateChanges => u64::from(material.0) << 33 | u64::from(item.part.0) << 1 | u64::from(mirrored),
            };
            queue.push((key, index as u32, mirrored));
        }
        if queue.is_empty() {
            return;
        }
        queue.sort_unstable();

        self.data.drawn.resize(self.assets.materials.list.len(), false);
        let uniforms = self.data.push(batch.uniforms);
        let Pass::Render(pass) = &mut self.passes[batch.pass] else { return };
        let state = |&(_, index, mirrored): &(u64, u32, bool)| {
            (items[index as usize].part, items[index as usize].limit, mirrored)
        };
        for run in queue.chunk_by(|a, b| state(a) == state(b)) {
            let (id, limit, mirrored) = state(&run[0]);
            let Some((group, pipelines)) = technique.draws(self.assets, id, mirrored) else { continue };
            let (part, first) = (&self.assets.parts[id.0 as usize], self.data.instances.len() as u32);
            self.data.drawn[part.material.0 as usize] = true;
            self.data.instances.extend(run.iter().map(|&(_, index, _)| {
                let Item { mut world, rows, node, .. } = *items[index as usize];
                world.translation -= self.origin;
                Instance { world: frame::rows(&world), rows, node: node.data().as_ffi() as u32, padding: [0; 2] }
            }));
            let range = part.range.start..limit.map_or(part.range.end, |limit| part.range.start + limit);
            // Both sides of one item must be drawn before the next item.
            let step = if pipelines.len() > 1 { 1 } else { run.len() };
            for start in (first..first + run.len() as u32).step_by(step) {
                pass.draws.extend(pipelines.iter().map(|pipeline| DrawCall {
                    pipeline: pipeline.clone(),
                    group: group.clone(),
                    uniforms,
                    mesh: part.mesh,
                    range: range.clone(),
                    instances: start..start + step as u32,
                    square: batch.square,
                }));
            }
        }
    }
}
