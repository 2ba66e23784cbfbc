//! Sky visibility: how far each probe of a bake is open to what surrounds its scene. It is measured when the scene is
//! put into another, so a bake's file need not hold it.

use super::{
    atlas::{Atlas, Extent},
    geometry::StaticGeometry,
    inputs::StaticMesh,
    probe_cells::ProbeCells,
    probes::CUBE_NORMALS,
};
use crate::model::content::Content;
use glam::{DVec3, IVec3, Vec3A};
use rayon::prelude::*;
use vizir_formats::{
    Result, Warnings,
    bake::{self, ProbeVolume},
};

const RAYS: u32 = 64;
/// A probe is indoors if at most this share of its rays leave the scene. Half of them leave over open ground, and under
/// a roof that has no floor.
const MAX_OPEN_INDOORS: f32 = 0.3;
/// Only the atlas's triangles are used, so its texels are as coarse as it takes to have at most about so many.
const ATLAS_TEXELS: f64 = 1e5;

#[derive(Clone, Copy)]
struct ProbeVisibility {
    /// For each face of its ambient cube, the share of an even sky's irradiance that arrives.
    sky: [f32; 6],
    /// 0 or 1.
    indoors: f32,
}

/// Evenly spread over the sphere, on a Fibonacci spiral.
fn directions() -> Vec<Vec3A> {
    let direction = |index: u32| {
        let y = 1.0 - (2 * index + 1) as f32 / RAYS as f32;
        let (sin, cos) = (index as f32 * std::f32::consts::PI * (3.0 - 5f32.sqrt())).sin_cos();
        (Vec3A::new(cos, 0.0, sin) * (1.0 - y * y).sqrt()).with_y(y)
    };
    (0..RAYS).map(direction).collect()
}

/// Measures the sky visibility at a position. Returns `None` inside a solid.
fn measure_probe(geometry: &StaticGeometry, position: Vec3A, directions: &[Vec3A]) -> Option<ProbeVisibility> {
    let mut back_faces = 0;
    let to_sky = |&direction: &Vec3A| match geometry.closest_hit(position, direction) {
        (None, transmittance) => transmittance.element_sum() / 3.0,
        (Some(hit), _) => {
            back_faces += u32::from(geometry.is_culled(&geometry.faces[hit.face], direction));
            0.0
        }
    };
    let transmittances: Vec<f32> = directions.iter().map(to_sky).collect();
    let open = transmittances.iter().sum::<f32>() / RAYS as f32;
    let sky = CUBE_NORMALS.map(|normal| {
        let cosines = directions.iter().map(|direction| direction.dot(normal).max(0.0));
        let arriving = cosines.clone().zip(&transmittances).map(|(cosine, transmittance)| cosine * transmittance);
        arriving.sum::<f32>() / cosines.sum::<f32>()
    });
    let indoors = f32::from(open <= MAX_OPEN_INDOORS);
    (open > 0.0 || back_faces <= RAYS / 2).then_some(ProbeVisibility { sky, indoors })
}

/// Texels in the order of `grid.light`. Red is the share of the outer ambient light that arrives, green is 1 indoors,
/// and blue is their product, so that interpolation can count the probes indoors alone.
pub fn measure(grid: &ProbeVolume, meshes: &[StaticMesh], content: &Content) -> Result<Vec<u32>> {
    let area: f64 = meshes.iter().map(|mesh| Extent::of(mesh).area).sum();
    let texel = DVec3::from(grid.step).min_element().max((area / ATLAS_TEXELS).sqrt());
    let atlas = Atlas::new(meshes, content, Some(texel), &mut Warnings::default())?;
    let geometry = StaticGeometry::new(&atlas);
    let directions = directions();

    let cells = ProbeCells(grid);
    let measure_at = |index| {
        let cell = cells.cell(index);
        cells.inner_index(cell)?;
        measure_probe(&geometry, cells.position(cell.as_dvec3(), &atlas), &directions)
    };
    let probes: Vec<Option<ProbeVisibility>> = (0..cells.count()).into_par_iter().map(measure_at).collect();

    // A floor blends the probes on both sides of a wall. So that no light leaks in, each face of a probe takes the
    // darkest of the neighbours in its plane. A probe inside a solid takes the darkest of all around it.
    let steps: Vec<IVec3> = (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1).collect();
    let texel = |index: usize| {
        let face = index / cells.count();
        let cell = cells.cell(index % cells.count());
        let Some(own) = cells.inner_index(cell).map(|index| probes[index]) else {
            return bake::pack_rgb9e5([1.0, 0.0, 0.0]);
        };
        let steps = steps.iter().filter(|step| own.is_none() || step[face / 2] == 0);
        let around = steps.filter_map(|&step| probes[cells.inner_index(cell + step)?]);
        let sky = around.clone().map(|probe| probe.sky[face]).reduce(f32::min).unwrap_or(0.0);
        let indoors = own.map_or_else(|| around.map(|probe| probe.indoors).fold(0.0, f32::max), |own| own.indoors);
        bake::pack_rgb9e5([sky, indoors, sky * indoors])
    };
    Ok((0..6 * cells.count()).into_par_iter().map(texel).collect())
}
