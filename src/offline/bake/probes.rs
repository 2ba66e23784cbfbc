//! The irradiance volume (Greger et al. 1998) that lights all that has no light map. Each probe is an ambient cube: the
//! irradiance along the six directions of the axes.

use super::{
    atlas::Atlas,
    batches::{BatchRunner, Interruption},
    gather::{BakeScene, gather},
    geometry::StaticGeometry,
    probe_cells::ProbeCells,
    probe_walls::{ProbeWalls, WalledCell},
    texel_samples::Receiver,
};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec3, Vec3A};
use rayon::prelude::*;
use vizir_formats::bake::{self, MAX_PROBES, ProbeVolume};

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
pub struct CubeFace {
    direct: [f32; 3],
    reflected: [f32; 3],
    back_face_share: f32,
}

impl CubeFace {
    /// Returns the irradiance that comes straight from the lights.
    pub fn direct(&self) -> Vec3A {
        self.direct.into()
    }

    pub fn reflected(&self) -> Vec3A {
        self.reflected.into()
    }
}

type AmbientCube = [Vec3A; 6];

/// What the rays of each probe have found.
pub struct MeasuredProbes<'a> {
    cells: ProbeCells<'a>,
    faces: Vec<[CubeFace; 6]>,
}

impl<'a> MeasuredProbes<'a> {
    /// `radiance` is what each texel sample reflects.
    pub fn new(
        grid: &'a ProbeVolume,
        scene: BakeScene,
        radiance: &[Vec3A],
        rays: u32,
        runner: &mut BatchRunner,
    ) -> Result<Self, Interruption> {
        let cells = ProbeCells(grid);
        let distant = CUBE_NORMALS.map(|normal| scene.lights.distant_irradiance(normal));
        let measure = |index: usize, face: usize| {
            let cell = cells.cell(index);
            if cells.inner_index(cell).is_none() {
                return CubeFace { direct: distant[face].into(), ..CubeFace::zeroed() };
            }
            let receiver = Receiver::in_space(cells.measured_at(cell, scene.geometry.atlas), CUBE_NORMALS[face]);
            let mut reflected = Vec3A::ZERO;
            let gathered = gather(scene, &receiver, rays / 2, (6 * index + face) as u64, |hit, transmittance| {
                reflected += radiance[hit] * transmittance;
            });
            let punctual = Vec3A::from(scene.lights.direct_irradiance(scene.geometry, &receiver, &[]).baked);
            CubeFace {
                direct: (punctual + gathered.emitted + gathered.sky).into(),
                reflected: (reflected / (rays / 2) as f32).into(),
                back_face_share: gathered.back_face_share,
            }
        };
        let faces = runner
            .map(cells.count(), rays_per_probe(rays), |index| std::array::from_fn(|face| measure(index, face)))?;
        Ok(Self { cells, faces })
    }

    /// Returns a part of their light. Those inside solids get their neighbours'.
    pub fn light(&self, geometry: &StaticGeometry, part: fn(&CubeFace) -> Vec3A) -> ProbeLight {
        let back_face_share = |faces: &[CubeFace; 6]| faces.iter().map(|face| face.back_face_share / 6.0).sum::<f32>();
        let mut probes = Probes {
            cells: self.cells,
            cubes: self.faces.iter().map(|faces| faces.each_ref().map(part)).collect(),
            is_valid: self.faces.iter().map(|faces| back_face_share(faces) <= MAX_BACK_FACE_SHARE).collect(),
        };
        // A probe behind a one-sided wall is in the open, and takes the light of its own side.
        probes.dilate(Some(geometry));
        let brightness = probes.brightness();
        probes.dilate(None);
        ProbeLight { cubes: probes.cubes, brightness }
    }
}

pub struct ProbeLight {
    cubes: Vec<AmbientCube>,
    /// That of each probe that is not inside a solid.
    brightness: Vec<Option<f32>>,
}

impl ProbeLight {
    /// Returns it as [`ProbeVolume::light`].
    pub fn texels(&self) -> Vec<u32> {
        (0..6).flat_map(|face| self.cubes.iter().map(move |cube| bake::pack_rgb9e5(cube[face].into()))).collect()
    }
}

/// Finds the cells at walls, by the sum of some layers of light.
pub fn walled_cells(grid: &ProbeVolume, geometry: &StaticGeometry, layers: &[&ProbeLight]) -> Vec<WalledCell> {
    let cells = ProbeCells(grid);
    let sum = |probe: usize| layers.iter().map(|layer| layer.brightness[probe]).sum();
    let brightness: Vec<Option<f32>> = (0..cells.count()).map(sum).collect();
    ProbeWalls { geometry, cells, brightness: &brightness }.walled_cells()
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
