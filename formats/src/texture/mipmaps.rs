//! Generates mip levels, averaged in linear light.

use super::{Region, TexelBuffer, Texture, coding::Coding};
use glam::{UVec2, UVec3, Vec3Swizzles, Vec4};

impl Texture {
    /// Generates the mip levels with a box filter, unless it has some.
    pub fn generate_mipmaps(&mut self) {
        if self.levels.len() > 1 || self.max_levels() == 1 {
            return;
        }
        self.decompress();
        self.add_blank_mipmaps();
        self.update_mipmaps(Region { start: UVec2::ZERO, end: UVec3::from(self.size).xy() });
    }

    /// Adds the mip levels that it lacks, with all their bytes 0.
    pub fn add_blank_mipmaps(&mut self) {
        for level in self.levels.len()..self.max_levels() {
            self.levels.push(TexelBuffer::zeroed(self.level_bytes(level)));
        }
    }

    /// Returns a region of the finest level, and then the texels of each further level that depend on it.
    pub fn mip_regions(&self, finest: Region) -> Vec<Region> {
        let mut regions = vec![finest];
        for level in 1..self.levels.len() {
            let [from, to] = [level - 1, level].map(|level| UVec3::from(self.level_size(level)).xy());
            let Region { start, end } = regions[level - 1];
            regions.push(Region { start: start * to / from, end: (end * to + from - 1) / from });
        }
        regions
    }

    /// Filters what [depends on](Texture::mip_regions) a region of the finest level anew, and returns those regions.
    pub fn update_mipmaps(&mut self, finest: Region) -> Vec<Region> {
        let regions = self.mip_regions(finest);
        let coding = Coding::of(self);
        let texel_size = self.channel.texel_size();
        for (level, region) in regions.iter().enumerate().skip(1) {
            let [from, to] = [level - 1, level].map(|level| self.level_size(level).map(|size| size as usize));
            let covered = |axis: usize, at: usize| at * from[axis] / to[axis]..(at + 1) * from[axis] / to[axis];
            let [.., larger, smaller] = &mut self.levels[..=level] else { continue };
            let larger: &[u8] = larger;
            let [own_columns, own_rows] = [0, 1].map(|axis| region.start[axis] as usize..region.end[axis] as usize);
            let all_rows = smaller.chunks_exact_mut(to[0] * texel_size).enumerate();
            for (row, texels) in all_rows.filter(|(row, _)| own_rows.contains(&(row % to[1]))) {
                let rows: Vec<usize> = covered(2, row / to[1])
                    .flat_map(|z| covered(1, row % to[1]).map(move |y| z * from[1] + y))
                    .collect();
                let texels = texels[own_columns.start * texel_size..].chunks_exact_mut(texel_size);
                for (column, texel) in own_columns.clone().zip(texels) {
                    let columns = covered(0, column);
                    let indices = rows.iter().flat_map(|row| columns.clone().map(move |x| row * from[0] + x));
                    let sum: Vec4 = indices.map(|index| coding.read(&larger[index * texel_size..])).sum();
                    coding.write(sum / (rows.len() * columns.len()) as f32, texel);
                }
            }
        }
        regions
    }
}
