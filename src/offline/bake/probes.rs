//! The light in the space between the surfaces, for all that has no light map.

use super::{
    atlas::Atlas,
    gather::Sources,
    journal::{Halt, Journal},
    sites::Point,
};
use glam::{DVec3, IVec3, UVec3, Vec3A};
use vizir_formats::bake::{self, Grid, MAX_PROBES};

pub const FACINGS: [Vec3A; 6] = [Vec3A::X, Vec3A::NEG_X, Vec3A::Y, Vec3A::NEG_Y, Vec3A::Z, Vec3A::NEG_Z];
/// Probes stand so many texels apart, or as far as it takes to have no more than about so many.
const SPACING: f64 = 5.0;
const USUAL_COUNT: f64 = 20_000.0;
/// How far the first and last probes keep within the scene, in steps.
const INSET: f64 = 0.3;
/// A probe that sees more of the hidden sides of things than this, in all, is inside something.
const BURIED: f32 = 0.3;

/// Where the probes stand. One more layer goes round the sides and over the top, and holds the light far outside.
pub fn plan(atlas: &Atlas) -> Grid {
    let mut extent = atlas.bounds.max - atlas.bounds.min;
    // A bare floor has room above it, and a bare wall before and behind it.
    let wanted = extent.max(DVec3::splat((extent.max_element() / 2.0).min(4.0)));
    let low = (atlas.bounds.min - (wanted - extent) / 2.0).with_y(atlas.bounds.min.y);
    extent = wanted;
    let spacing = (SPACING * atlas.texel).max((extent.element_product() / USUAL_COUNT).cbrt());
    let steps = (extent / spacing).round().clamp(DVec3::ONE, DVec3::splat(f64::from(MAX_PROBES - 3)));
    let step = extent / (steps + 2.0 * INSET);
    let origin = low + step * DVec3::new(INSET - 1.0, INSET, INSET - 1.0);
    Grid {
        origin: origin.into(),
        step: step.into(),
        size: (steps.as_uvec3() + UVec3::new(3, 2, 3)).into(),
        light: Vec::new(),
    }
}

/// The rays that one probe casts, if a site casts so many.
pub fn cost(rays: u32) -> u32 {
    6 * rays * 3 / 4
}

/// Fills the grid in. `given` is the light that each site gives back.
pub fn measure(
    grid: &mut Grid,
    sources: &Sources,
    given: &[Vec3A],
    rays: u32,
    journal: &mut Journal,
) -> Result<(), Halt> {
    let size = UVec3::from(grid.size).as_ivec3();
    let cell = |index: usize| {
        IVec3::new(index as i32 % size.x, index as i32 / size.x % size.y, index as i32 / size.x / size.y)
    };
    let is_inner = |cell: IVec3| cell.cmpge(IVec3::new(1, 0, 1)).all() && cell.cmplt(size - 1).all();
    let measured: Vec<[[f32; 4]; 6]> = journal.map(size.element_product() as usize, cost(rays), |index| {
        let position = DVec3::from(grid.origin) + DVec3::from(grid.step) * cell(index).as_dvec3();
        let position = (position - sources.space.atlas.origin).as_vec3().into();
        std::array::from_fn(|facing| {
            let (point, mut bounced) =
                (Point { position, normal: FACINGS[facing], flat: FACINGS[facing] }, Vec3A::ZERO);
            if !is_inner(cell(index)) {
                return sources.outside(point.normal).extend(0.0).into();
            }
            let found = sources
                .gather(&point, rays / 2, (6 * index + facing) as u64, |site, clear| bounced += given[site] * clear);
            let light = sources.lamps(&point, &[])[0] + found.glow + found.sky + bounced / (rays / 2) as f32;
            light.extend(found.backs / 6.0).into()
        })
    })?;

    // Light spreads into buried probes from their neighbours, a layer at a time.
    let own = |probe: &[[f32; 4]; 6]| probe.map(|light| Vec3A::from_slice(&light));
    let is_open = |probe: &&[[f32; 4]; 6]| probe.iter().map(|light| light[3]).sum::<f32>() <= BURIED;
    let mut probes: Vec<_> = measured.iter().map(|probe| Some(probe).filter(is_open).map(own)).collect();
    loop {
        let filled = |index: usize| {
            let around = FACINGS.iter().map(|facing| cell(index) + facing.as_ivec3()).filter(|&it| is_inner(it));
            let known: Vec<_> =
                around.filter_map(|it| probes[((it.z * size.y + it.y) * size.x + it.x) as usize]).collect();
            let mean = |facing| known.iter().map(|probe| probe[facing]).sum::<Vec3A>() / known.len() as f32;
            (!known.is_empty()).then(|| (index, std::array::from_fn(mean)))
        };
        let layer: Vec<_> = (0..probes.len()).filter(|&index| probes[index].is_none()).filter_map(filled).collect();
        if layer.is_empty() {
            break;
        }
        layer.into_iter().for_each(|(index, probe)| probes[index] = Some(probe));
    }
    let probes: Vec<_> = probes.into_iter().zip(&measured).map(|(probe, raw)| probe.unwrap_or(own(raw))).collect();
    grid.light = (0..6).flat_map(|facing| probes.iter().map(move |probe| bake::pack(probe[facing].into()))).collect();
    Ok(())
}
