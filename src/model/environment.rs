//! Environment maps: equirectangular images of the light from far away.

use super::content::Content;
use glam::Vec3;
use vizir_formats::{Error, Result, SourceLocation, texture::RadianceImage};

/// The most maps of a scene's environments, hidden ones too.
pub const MAX_MAPS: usize = 16;

/// Returns the error for the environment whose map is one more than [`MAX_MAPS`].
pub fn too_many_maps(place: &SourceLocation) -> Error {
    place.limit_error(format!("the scene is past the limit of {MAX_MAPS} environment maps"))
}

/// Reads a map. `referenced_at` is the line that names it.
pub fn read_map(content: &Content, name: &str, referenced_at: &SourceLocation) -> Result<RadianceImage> {
    let file = content.read(name, referenced_at)?;
    RadianceImage::read(name, &file.bytes).map_err(|fault| file.place.error(fault))
}

/// Returns a map of at most `size`. Each of its texels is the mean of those that it covers, so no light is lost.
pub fn reduced(map: RadianceImage, size: [u32; 2]) -> RadianceImage {
    let size = [0, 1].map(|axis| size[axis].min(map.size[axis]));
    if size == map.size { map } else { resampled(&map, size) }
}

/// Returns a map of just `size`, as [`reduced`] makes it.
pub fn resampled(map: &RadianceImage, size: [u32; 2]) -> RadianceImage {
    let [width, height] = map.size.map(|side| side as usize);
    let [new_width, new_height] = size.map(|side| side as usize);
    let narrow: Vec<Vec3> = map.texels.chunks(width).flat_map(|row| box_filter(width, new_width, |x| row[x])).collect();
    let mut texels = vec![Vec3::ZERO; new_width * new_height];
    for x in 0..new_width {
        for (y, texel) in box_filter(height, new_height, |y| narrow[y * new_width + x]).enumerate() {
            texels[y * new_width + x] = texel;
        }
    }
    RadianceImage { size, texels }
}

/// Resamples `count` values to `new_count`, each weighted by its overlap.
fn box_filter(count: usize, new_count: usize, value: impl Fn(usize) -> Vec3) -> impl Iterator<Item = Vec3> {
    // In units of 1 / (count · new_count) of the whole, an old value is `new_count` long and a new one `count`.
    (0..new_count).map(move |index| {
        let (start, end) = (index * count, (index + 1) * count);
        let overlap = |old: usize| end.min((old + 1) * new_count) - start.max(old * new_count);
        let covered = start / new_count..end.div_ceil(new_count);
        covered.map(|old| value(old) * overlap(old) as f32).sum::<Vec3>() / count as f32
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reduced_map_keeps_the_light_of_one_bright_texel() {
        let mut texels = vec![Vec3::ZERO; 37 * 19];
        texels[200] = Vec3::splat(37.0 * 19.0);
        let map = reduced(RadianceImage { size: [37, 19], texels }, [8, 4]);
        assert_eq!(map.size, [8, 4]);
        assert!((map.texels.iter().sum::<Vec3>() / 32.0).abs_diff_eq(Vec3::ONE, 1e-5));
    }
}
