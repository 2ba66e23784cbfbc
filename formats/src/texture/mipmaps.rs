//! Generates mip levels, averaged in linear light.

use super::{TexelBuffer, Texture, coding::Coding};
use glam::Vec4;

impl Texture {
    /// Generates the mip levels with a box filter, unless it has some.
    pub fn generate_mipmaps(&mut self) {
        if self.levels.len() > 1 || self.max_levels() == 1 {
            return;
        }
        self.decompress();
        let coding = Coding::of(self);
        let texel_size = self.channel.texel_size();
        for level in 1..self.max_levels() {
            let [from, to] = [level - 1, level].map(|level| self.level_size(level).map(|size| size as usize));
            let covered = |axis: usize, at: usize| at * from[axis] / to[axis]..(at + 1) * from[axis] / to[axis];
            let larger: &[u8] = &self.levels[level - 1];
            let mut smaller = TexelBuffer::zeroed(self.level_bytes(level));
            for (row, texels) in smaller.chunks_exact_mut(to[0] * texel_size).enumerate() {
                let rows: Vec<usize> = covered(2, row / to[1])
                    .flat_map(|z| covered(1, row % to[1]).map(move |y| z * from[1] + y))
                    .collect();
                for (column, texel) in texels.chunks_exact_mut(texel_size).enumerate() {
                    let columns = covered(0, column);
                    let indices = rows.iter().flat_map(|row| columns.clone().map(move |x| row * from[0] + x));
                    let sum: Vec4 = indices.map(|index| coding.read(&larger[index * texel_size..])).sum();
                    coding.write(sum / (rows.len() * columns.len()) as f32, texel);
                }
            }
            self.levels.push(smaller);
        }
    }
}
