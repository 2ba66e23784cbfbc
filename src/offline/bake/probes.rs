//! The irradiance volume (Greger et al. 1998) that lights all that has no light map. Each probe is an ambient cube: the
//! irradiance along the six directions of the axes.

use super::{
    atlas::Atlas,
    batches::{BatchRunner, Interruption},
    gather::{BakeScene, gather},
    texel_samples::Receiver,
};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, UVec3, Vec3A};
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

/// The cells of a grid of probes, with x running fastest.
pub struct ProbeCells<'a>(pub &'a ProbeVolume);

impl ProbeCells<'_> {
    fn size(&self) -> IVec3 {
        UVec3::from(self.0.size).as_ivec3()
    }

    pub fn count(&self) -> usize {
        self.size().element_product() as usize
    }

    pub fn cell(&self, index: usize) -> IVec3 {
        let size = self.size();
        let index = index as i32;
        IVec3::new(index % size.x, index / size.x % size.y, index / size.x / size.y)
    }

    /// Returns the index of a cell, unless it is in the outer layer or beyond.
    pub fn inner_index(&self, cell: IVec3) -> Option<usize> {
        let size = self.size();
        let is_inner = cell.cmpge(IVec3::new(1, 0, 1)).all() && cell.cmplt(size - 1).all();
        is_inner.then(|| ((cell.z * size.y + cell.y) * size.x + cell.x) as usize)
    }

    /// Returns the position of a probe in the bake's space, unless it is in the outer layer.
    pub fn inner_position(&self, index: usize, atlas: &Atlas) -> Option<Vec3A> {
        let cell = self.cell(index);
        let position = DVec3::from(self.0.origin) + DVec3::from(self.0.step) * cell.as_dvec3() - atlas.origin;
        self.inner_index(cell).map(|_| position.as_vec3a())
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

/// Fills the grid in. `radiance` is what each texel sample reflects.
pub fn illuminate(
    grid: &mut ProbeVolume,
    scene: BakeScene,
    radiance: &[Vec3A],
    rays: u32,
    runner: &mut BatchRunner,
) -> Result<(), Interruption> {
    let cells = ProbeCells(grid);
    let measure = |index: usize, face: usize| {
        let normal = CUBE_NORMALS[face];
        let Some(position) = cells.inner_position(index, scene.geometry.atlas) else {
            return CubeFace { irradiance: scene.lights.distant_irradiance(normal).into(), back_face_share: 0.0 };
        };
        let receiver = Receiver::in_space(position, normal);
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

    let cubes = dilate(&cells, &measured);
    grid.light = (0..6).flat_map(|face| cubes.iter().map(move |cube| bake::pack_rgb9e5(cube[face].into()))).collect();
    Ok(())
}

/// Gives the probes inside solids the mean of their neighbours, a layer at a time.
fn dilate(cells: &ProbeCells, measured: &[[CubeFace; 6]]) -> Vec<AmbientCube> {
    let mut cubes: Vec<AmbientCube> = measured.iter().map(|faces| faces.map(|face| face.irradiance.into())).collect();
    let back_face_share = |faces: &[CubeFace; 6]| faces.iter().map(|face| face.back_face_share / 6.0).sum::<f32>();
    let mut is_valid: Vec<bool> = measured.iter().map(|faces| back_face_share(faces) <= MAX_BACK_FACE_SHARE).collect();
    loop {
        let from_neighbours = |index: usize| {
            let neighbours =
                CUBE_NORMALS.iter().filter_map(|step| cells.inner_index(cells.cell(index) + step.as_ivec3()));
            let valid: Vec<usize> = neighbours.filter(|&other| is_valid[other]).collect();
            let mean = |face: usize| valid.iter().map(|&other| cubes[other][face]).sum::<Vec3A>() / valid.len() as f32;
            (!valid.is_empty()).then(|| (index, std::array::from_fn(mean)))
        };
        let layer: Vec<_> = (0..cubes.len()).filter(|&index| !is_valid[index]).filter_map(from_neighbours).collect();
        if layer.is_empty() {
            return cubes;
        }
        for (index, cube) in layer {
            cubes[index] = cube;
            is_valid[index] = true;
        }
    }
}
