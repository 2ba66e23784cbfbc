//! A scene's baked light, read as `model_modes.wgsl` and `lighting.wgsl` read it.

use super::triangles::Hit;
use glam::{DVec3, UVec3, Vec2, Vec3, Vec3A};
use std::sync::Arc;
use vizir_formats::bake::{Bake, unpack};

pub struct BakedLight {
    pub bake: Arc<Bake>,
    /// What positions are taken from.
    pub eye: DVec3,
}

/// Blends the texels around a point of a block of a size, in which x runs fastest.
fn blend(texels: &[u32], size: UVec3, at: Vec3) -> Vec3A {
    let (at, last) = (at.max(Vec3::ZERO), size - 1);
    let corner = |bits: u32| {
        let step = UVec3::new(bits & 1, bits >> 1 & 1, bits >> 2);
        let (cell, weights) = ((at.as_uvec3().min(last) + step).min(last), 1.0 - (step.as_vec3() - at.fract()).abs());
        let texel = texels[((cell.z * size.y + cell.y) * size.x + cell.x) as usize];
        Vec3A::from(unpack(texel)) * weights.element_product()
    };
    (0..8).map(corner).sum()
}

impl BakedLight {
    /// The light map's, for a mesh of a placement whose triangles start at `first` in its geometry's indices.
    pub fn mapped(&self, placement: usize, first: usize, hit: Hit) -> Vec3A {
        let (Bake { layouts, size, texels, .. }, placement) = (&*self.bake, self.bake.placements[placement]);
        let layout = &layouts[placement.layout as usize];
        let corners = layout.indices[hit.start as usize - first..].iter().map(|&it| layout.corners[it as usize].at);
        let within: Vec2 = corners.zip(hit.weights).map(|(at, weight)| Vec2::from(at) * weight).sum();
        let side = if hit.is_front { 0.0 } else { layout.size[1] as f32 };
        let at = Vec2::from(placement.at.map(f32::from)) + within + side * Vec2::Y;
        blend(texels, UVec3::new(size[0], size[1], 1), at.extend(0.0))
    }

    /// The probes', for a surface that has no light map.
    pub fn probed(&self, position: Vec3A, normal: Vec3A) -> Vec3A {
        let (grid, size) = (&self.bake.grid, UVec3::from(self.bake.grid.size));
        let cell = (self.eye + position.as_dvec3() - DVec3::from(grid.origin)) / DVec3::from(grid.step);
        let at = cell.as_vec3() + 0.3 * Vec3::from(normal);
        let along = |axis: usize| {
            let first = (2 * axis + usize::from(normal[axis] < 0.0)) * size.element_product() as usize;
            blend(&grid.light[first..], size, at) * normal[axis].powi(2)
        };
        (0..3).map(along).sum()
    }
}
