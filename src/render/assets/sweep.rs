//! Frees what no item uses any more.

use super::{Assets, materials::MaterialId, parts::PartId};
use rustc_hash::FxHashSet;

impl Assets {
    /// Keeps the parts that are `used`, and what they and the pipeline need. Gives the materials that went.
    pub fn sweep(&mut self, used: impl Iterator<Item = PartId>) -> Vec<MaterialId> {
        let shapes = [self.shapes.screen, self.shapes.cone, self.shapes.sphere];
        let (kept, dropped) = self.parts.sweep(used, &shapes);
        self.meshes.sweep(&self.parts.forms().map(|(_, form)| form.mesh).collect());
        let retired = self.materials.sweep(&kept, dropped);
        let mut maps = FxHashSet::default();
        for (_, entry) in self.materials.loaded() {
            let declared = entry.shader.iter().flat_map(|&shader| &self.programs.shader(shader).effect.samplers);
            maps.extend(declared.flat_map(|it| &it.texture).chain(entry.material.samplers.iter().map(|it| &it.map)));
        }
        self.textures.sweep(&maps);
        retired
    }
}
