//! `DrawGeometry` with occlusion culling. What is in view is drawn in slabs, from the nearest, and the device leaves
//! out of a slab what those before it hide. Nothing is kept from an earlier picture, so nothing can come late.

use super::{batches::Manner, pass::Pass, planner::Planner};
use crate::render::{
    frame::Draw,
    occlusion::{self, Parameters},
    technique::Technique,
};

/// Where each slab but the first starts, as a share of the mean distance. Drawing from the nearest also spares the
/// shading of hidden pixels.
const STARTS: [f32; 7] = [0.25, 0.4, 0.55, 0.75, 1.0, 1.25, 1.55];
/// The slabs from this one on are tested.
const TESTED: u32 = 3;
/// Each slab takes a call for each material. If that would be more calls than this, there are only two slabs.
const MAX_CALLS: usize = 1000;

impl Planner<'_> {
    pub fn draw_in_slabs(&mut self, technique: &mut Technique, target: usize) {
        let (items, uniforms) = (self.in_view, self.uniforms_for(target));
        let mut queue = self.queue(technique, items, None);
        if queue.is_empty() {
            self.scratch.queue = queue;
            return;
        }
        let sights = &self.scratch.sights;
        let mean = sights.iter().flatten().map(|sight| sight.distance).sum::<f32>() / queue.len() as f32;
        let (starts, is_few) =
            (STARTS.map(|share| share * mean), self.assets.materials.loaded().count() * 8 <= MAX_CALLS);
        // What is not solid is never tested. Each slab's ground comes after what stands on it.
        for (entry, sight) in queue.iter_mut().zip(sights).filter_map(|(entry, sight)| Some((entry, (*sight)?))) {
            let slab = starts.iter().filter(|&&start| sight.distance > start).count() as u32;
            let slab = if is_few { slab } else { TESTED * u32::from(slab >= TESTED) };
            *entry = entry.in_slab(2 * slab + u32::from(sight.is_ground));
        }
        queue.sort_unstable();

        let (near, far) = queue.split_at(queue.partition_point(|entry| entry.slab() < 2 * TESTED));
        let (manner, pass) = (Manner::plain(self.data.push(uniforms)), self.resume(target));
        self.add_calls(technique, (items, near), manner, pass);

        let (first, cost) = (self.data.draws.len(), occlusion::cost(&self.targets.list[target]));
        let calls = self.calls(technique, (items, far), Manner { is_tested: self.tests_occlusion, ..manner });
        let draws = &self.data.draws[first..];
        if !self.culls || self.tests_occlusion && draws.iter().map(Draw::corners).sum::<u64>() / 3 > cost {
            let draws = draws.len() as u32;
            let parameters = self.data.add_parameters(Parameters::new(&uniforms, first as u32, draws));
            self.passes.push(Pass::Occlusion { target, parameters, draws });
        }
        let pass = self.resume(target);
        self.extend(pass, calls);
        self.scratch.queue = queue;
    }
}
