//! How far each probe of a bake is open to what surrounds its scene. It is measured when the scene is put into another,
//! so a bake's file need not hold it.

use super::{
    atlas::{self, Atlas},
    inputs::Piece,
    probes::FACINGS,
    space::Space,
};
use crate::model::content::Content;
use glam::{DVec3, IVec3, UVec3, Vec3A};
use rayon::prelude::*;
use vizir_formats::{
    Result, Warnings,
    bake::{self, Grid},
};

const RAYS: u32 = 64;
/// A probe is indoors if at most this share of its rays leave the scene. Half of them leave over open ground, and under
/// a roof that has no floor.
const MAX_OPEN_INDOORS: f32 = 0.3;
/// Only the atlas's triangles are used, so its texels are as coarse as it takes to have at most about so many.
const ATLAS_TEXELS: f64 = 1e5;

#[derive(Clone, Copy)]
struct Probe {
    /// For each facing, the share of an even sky's light that arrives.
    sky: [f32; 6],
    indoors: f32,
}

/// Evenly spread, on a Fibonacci spiral.
fn directions() -> Vec<Vec3A> {
    let direction = |index: u32| {
        let y = 1.0 - (2 * index + 1) as f32 / RAYS as f32;
        let (sin, cos) = (index as f32 * std::f32::consts::PI * (3.0 - 5f32.sqrt())).sin_cos();
        (Vec3A::new(cos, 0.0, sin) * (1.0 - y * y).sqrt()).with_y(y)
    };
    (0..RAYS).map(direction).collect()
}

/// `None` if the position is inside a solid.
fn probe(space: &Space, position: Vec3A, directions: &[Vec3A]) -> Option<Probe> {
    let mut backs = 0;
    let mut clearness = |&direction: &Vec3A| match space.cast(position, direction) {
        (None, clear) => clear.element_sum() / 3.0,
        (Some(hit), _) => {
            let face = &space.faces[hit.face];
            backs += u32::from(face.across().dot(direction) > 0.0 && space.surface(face).sides() == 1);
            0.0
        }
    };
    let clear: Vec<f32> = directions.iter().map(&mut clearness).collect();
    let open = clear.iter().sum::<f32>() / RAYS as f32;
    let sky = FACINGS.map(|facing| {
        let cosines = directions.iter().map(|direction| direction.dot(facing).max(0.0));
        cosines.clone().zip(&clear).map(|(cosine, clear)| cosine * clear).sum::<f32>() / cosines.sum::<f32>()
    });
    let indoors = f32::from(open <= MAX_OPEN_INDOORS);
    (open > 0.0 || backs <= RAYS / 2).then_some(Probe { sky, indoors })
}

/// Texels in the order of `grid.light`. Red is the share of the outer ambient light that arrives, green is 1 indoors,
/// and blue is their product, so that a blend can count the probes indoors alone.
pub fn measure(grid: &Grid, pieces: &[Piece], content: &Content) -> Result<Vec<u32>> {
    let step = DVec3::from(grid.step);
    let area: f64 = pieces.iter().map(|piece| atlas::measure(piece).0).sum();
    let texel = step.min_element().max((area / ATLAS_TEXELS).sqrt());
    let atlas = Atlas::new(pieces, content, Some(texel), &mut Warnings::default())?;
    let space = Space::new(&atlas);
    let directions = directions();

    let size = UVec3::from(grid.size).as_ivec3();
    let cell = |index: i32| IVec3::new(index % size.x, index / size.x % size.y, index / size.x / size.y);
    let is_inner = |cell: IVec3| cell.cmpge(IVec3::new(1, 0, 1)).all() && cell.cmplt(size - 1).all();
    let measure_at = |index: i32| {
        let position = DVec3::from(grid.origin) + step * cell(index).as_dvec3() - atlas.origin;
        is_inner(cell(index)).then(|| probe(&space, position.as_vec3().into(), &directions))?
    };
    let probes: Vec<Option<Probe>> = (0..size.element_product()).into_par_iter().map(measure_at).collect();
    let probe_at = |at: IVec3| is_inner(at).then(|| probes[((at.z * size.y + at.y) * size.x + at.x) as usize])?;

    // A floor blends the probes on both sides of a wall. So that no light leaks in, each takes the darkest of its
    // neighbours across its facing. A probe inside a solid takes the darkest of all around it.
    let steps: Vec<IVec3> = (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1).collect();
    let texel = |index: i32| {
        let facing = (index / size.element_product()) as usize;
        let at = cell(index % size.element_product());
        if !is_inner(at) {
            return bake::pack([1.0, 0.0, 0.0]);
        }
        let own = probe_at(at);
        let around =
            steps.iter().filter(|step| own.is_none() || step[facing / 2] == 0).filter_map(|&step| probe_at(at + step));
        let sky = around.clone().map(|it| it.sky[facing]).reduce(f32::min).unwrap_or(0.0);
        let indoors = own.map_or_else(|| around.map(|it| it.indoors).fold(0.0, f32::max), |it| it.indoors);
        bake::pack([sky, indoors, sky * indoors])
    };
    Ok((0..6 * size.element_product()).into_par_iter().map(texel).collect())
}
