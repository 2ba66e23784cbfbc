//! The irradiance volume (Greger et al. 1998) that lights all that has no light map. Each probe is an ambient cube: the
//! irradiance along the six directions of the axes.

use super::{
    atlas::Atlas,
    batches::{BatchRunner, Interruption},
    gather::{BakeScene, gather},
    geometry::StaticGeometry,
    probe_cells::ProbeCells,
    probe_walls::ProbeWalls,
    texel_samples::Receiver,
};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec3, Vec3A};
use rayon::prelude::*;
use vizir_formats::bake::{self, Bake, MAX_PROBES, ProbeVolume};

/// The normals of an ambient cube's faces.
pub const CUBE_NORMALS: [Vec3A; 6] = [Vec3A::X, Vec3A::NEG_X, Vec3A::Y, Vec3A::NEG_Y, Vec3A::Z, Vec3A::NEG_Z];
/// Probes stand so many texels apart, or as far as it takes to have no more than about so many.
const SPACING: f64 = 5.0;
const TARGET_COUNT: f64 = 20_000.0;
/// How far the first and last inner probes keep within the scene, in steps.
const INSET: f64 = 0.3;
/// A probe is inside a solid if a greater share of its rays hit sides that are not drawn.
const MAX_BACK_FACE_SHARE: f32 = 0.3;

/// Places the probes. One more layer goes round the sides and over the top, and holds the irradiance far outside.
pub fn place(atlas: &Atlas) -> ProbeVolume {
    let own_extent = atlas.bounds.max - atlas.bounds.min;
    // A bare floor has room above it, and a bare wall before and behind it.
    let extent = own_extent.max(DVec3::splat((own_extent.max_element() / 2.0).min(4.0)));
    let low = (atlas.bounds.min - (extent - own_extent) / 2.0).with_y(atlas.bounds.min.y);
    let spacing = (SPACING * atlas.texel).max((extent.element_product() / TARGET_COUNT).cbrt());
    let steps = (extent / spacing).round().clamp(DVec3::ONE, DVec3::splat(f64::from(MAX_PROBES - 3)));
    let step = extent / (steps + 2.0 * INSET);
    ProbeVolume {
        origin: (low + step * DVec3::new(INSET - 1.0, INSET, INSET - 1.0)).into(),
        step: step.into(),
        size: (steps.as_uvec3() + UVec3::new(3, 2, 3)).into(),
        light: Vec::new(),
    }
}

/// Returns the rays that one probe casts, if a texel casts so many over its hemisphere.
pub fn rays_per_probe(rays: u32) -> u32 {
    6 * rays * 3 / 4
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct CubeFace {
    irradiance: [f32; 3],
    back_face_share: f32,
}

type AmbientCube = [Vec3A; 6];

/// Fills a bake's grid in, and finds its divided cells. `radiance` is what each texel sample reflects.
pub fn illuminate(
    baked: &mut Bake,
    scene: BakeScene,
    radiance: &[Vec3A],
    rays: u32,
    runner: &mut BatchRunner,
) -> Result<(), Interruption> {
    let cells = ProbeCells(&baked.grid);
    let distant = CUBE_NORMALS.map(|normal| scene.lights.distant_irradiance(normal));
    let measure = |index: usize, face: usize| {
        let cell = cells.cell(index);
        if cells.inner_index(cell).is_none() {
            return CubeFace { irradiance: distant[face].into(), back_face_share: 0.0 };
        }
        let receiver = Receiver::in_space(cells.measured_at(cell, scene.geometry.atlas), CUBE_NORMALS[face]);
        let mut reflected = Vec3A::ZERO;
        let gathered = gather(scene, &receiver, rays / 2, (6 * index + face) as u64, |hit, transmittance| {
            reflected += radiance[hit] * transmittance;
        });
        let direct = Vec3A::from(scene.lights.direct_irradiance(scene.geometry, &receiver, &[]).baked);
        let irradiance = direct + gathered.emitted + gathered.sky + reflected / (rays / 2) as f32;
        CubeFace { irradiance: irradiance.into(), back_face_share: gathered.back_face_share }
    };
    let measured: Vec<[CubeFace; 6]> =
        runner.map(cells.count(), rays_per_probe(rays), |index| std::array::from_fn(|face| measure(index, face)))?;

    let back_face_share = |faces: &[CubeFace; 6]| faces.iter().map(|face| face.back_face_share / 6.0).sum::<f32>();
    let mut probes = Probes {
        cells,
        cubes: measured.iter().map(|faces| faces.map(|face| face.irradiance.into())).collect(),
        is_valid: measured.iter().map(|faces| back_face_share(faces) <= MAX_BACK_FACE_SHARE).collect(),
    };
    // A probe behind a one-sided wall is in the open, and takes the light of its own side.
    probes.dilate(Some(scene.geometry));
    let brightness = probes.brightness();
    probes.dilate(None);

    let cubes = probes.cubes;
    baked.divided_cells = ProbeWalls { geometry: scene.geometry, cells, brightness: &brightness }.divided_cells();
    baked.grid.light =
        (0..6).flat_map(|face| cubes.iter().map(move |cube| bake::pack_rgb9e5(cube[face].into()))).collect();
    Ok(())
}

struct Probes<'a> {
    cells: ProbeCells<'a>,
    cubes: Vec<AmbientCube>,
    is_valid: Vec<bool>,
}

impl Probes<'_> {
    /// Returns that of each probe that is valid.
    fn brightness(&self) -> Vec<Option<f32>> {
        let of_cube = |cube: &AmbientCube| cube.iter().sum::<Vec3A>().element_sum() / 6.0;
        self.cubes.iter().zip(&self.is_valid).map(|(cube, is_valid)| is_valid.then(|| of_cube(cube))).collect()
    }

    /// Gives the probes that are not valid the mean of their neighbours, a layer at a time, but not through `walls`.
    fn dilate(&mut self, walls: Option<&StaticGeometry>) {
        loop {
            let invalid = (0..self.cubes.len()).into_par_iter().filter(|&index| !self.is_valid[index]);
            let layer: Vec<_> = invalid.filter_map(|index| Some((index, self.mean_around(index, walls)?))).collect();
            if layer.is_empty() {
                return;
            }
            for (index, cube) in layer {
                self.cubes[index] = cube;
                self.is_valid[index] = true;
            }
        }
    }

    fn mean_around(&self, index: usize, walls: Option<&StaticGeometry>) -> Option<AmbientCube> {
        let own = self.cells.cell(index);
        let valid_at = |step: &Vec3A| {
            let cell = own + step.as_ivec3();
            let is_in_sight = |walls: &StaticGeometry| {
                let [from, to] = [own, cell].map(|cell| self.cells.measured_at(cell, walls.atlas));
                walls.is_visible(from, to, |_| true)
            };
            self.cells.inner_index(cell).filter(|&other| self.is_valid[other] && walls.is_none_or(is_in_sight))
        };
        let valid: Vec<usize> = CUBE_NORMALS.iter().filter_map(valid_at).collect();
        let mean = |face: usize| valid.iter().map(|&other| self.cubes[other][face]).sum::<Vec3A>() / valid.len() as f32;
        (!valid.is_empty()).then(|| std::array::from_fn(mean))
    }
}
