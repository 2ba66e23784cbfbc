//! Lays a bake's patches, divided cells and occluders out as texels of its atlases, as `light_map.wgsl` and `probes.wgsl` read them.

use glam::UVec2;
use vizir_formats::bake::{Bake, cells::pack_numbers};

/// The columns and rows that a patch's address of 27 bits can name.
pub const ADDRESSABLE: UVec2 = UVec2::new(1 << 13, 1 << 14);
const PATCH_SIZE: UVec2 = UVec2::new(4, 2);
/// An empty column between the light map and the patches. Under MSAA, a pixel may be read a little past its chart.
const GUTTER: UVec2 = UVec2::X;

/// Returns how many patches lie one below the other. Their block is as high as the light map beside it.
fn patches_in_column(bake: &Bake) -> u32 {
    (bake.size[1] / PATCH_SIZE.y).max(1)
}

/// Returns the size of the block of its patches, in texels.
pub fn patches_size(bake: &Bake) -> UVec2 {
    let rows = patches_in_column(bake);
    UVec2::new((bake.patches.len() as u32).div_ceil(rows), rows) * PATCH_SIZE + GUTTER
}

/// Returns where a patch starts in that block.
fn patch_corner(bake: &Bake, number: u32) -> UVec2 {
    let rows = patches_in_column(bake);
    UVec2::new(number / rows, number % rows) * PATCH_SIZE + GUTTER
}

/// Returns that block, with the irradiance at each patch's corners from `light`.
pub fn patch_texels(bake: &Bake, light: impl Iterator<Item = [u32; 4]>) -> Vec<u32> {
    let size = patches_size(bake);
    let mut texels = vec![0; size.element_product() as usize];
    for (number, (patch, light)) in (0..).zip(bake.patches.iter().zip(light)) {
        let corner = patch_corner(bake, number);
        let ends = [patch.open_sides as u16, patch.used_corners()];
        for (row, end) in ends.into_iter().enumerate() {
            let regions = pack_numbers([patch.regions[2 * row], patch.regions[2 * row + 1], end]);
            let own = [light[2 * row], light[2 * row + 1], pack_numbers(patch.planes[row].0), regions];
            let start = ((corner.y + row as u32) * size.x + corner.x) as usize;
            texels[start..start + own.len()].copy_from_slice(&own);
        }
    }
    texels
}

/// Returns an address for each texel of the light map, if the block of patches starts at `first` in the atlas.
pub fn patch_addresses(bake: &Bake, first: UVec2) -> Vec<u32> {
    let mut texels = vec![0; bake.texels.len()];
    for (number, patch) in (0..).zip(&bake.patches) {
        let [x, y] = (first + patch_corner(bake, number)).as_u16vec2().to_array();
        texels[patch.index as usize] = pack_numbers([x & 511, y & 511, (x >> 9) | (y >> 9) << 4]);
    }
    texels
}

/// Returns six texels for each cell, in the order of the grid's light.
pub fn cell_texels(bake: &Bake) -> Vec<u32> {
    let probes = bake.grid.light.len() / 6;
    let mut texels = vec![0; 6 * probes];
    for cell in &bake.divided_cells {
        let mut numbers = [[1; 3]; 3];
        numbers[0][0] += bake.occluders_of(cell.index).len() as u16;
        numbers.as_flattened_mut()[1..].copy_from_slice(&cell.regions);
        for (layer, numbers) in numbers.into_iter().chain(cell.planes.map(|plane| plane.0)).enumerate() {
            texels[layer * probes + cell.index as usize] = pack_numbers(numbers);
        }
    }
    texels
}

/// Returns six texels for each cell likewise, with the first, second or third of its occluders.
pub fn occluder_texels(bake: &Bake, number: usize) -> Vec<u32> {
    let probes = bake.grid.light.len() / 6;
    let mut texels = vec![0; 6 * probes];
    for occluder in bake.divided_cells.iter().filter_map(|cell| bake.occluders_of(cell.index).get(number)) {
        let head = [occluder.plane.0, [occluder.corners_above, occluder.axis, 0]];
        for (layer, &numbers) in head.iter().chain(occluder.mask.as_chunks().0).enumerate() {
            texels[layer * probes + occluder.index as usize] = pack_numbers(numbers);
        }
    }
    texels
}
