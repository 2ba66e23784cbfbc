//! Samples textures on the CPU as a GPU does: nearest, bilinear, trilinear or anisotropic.

use super::{Texture, block_cache};
use glam::{IVec2, Vec2, Vec3A, Vec4};
use vizir_formats::{
    material::Filtering,
    shader::Address,
    texture::{BlockFormat, Coding},
};

/// How a texture is read.
#[derive(Clone, Copy)]
pub struct SamplerState {
    /// The address modes along u and v.
    pub address: [Address; 2],
    pub filter: Filtering,
    /// The most taps along the major axis of a footprint, if the filter is anisotropic.
    pub max_anisotropy: u16,
}

/// The ellipse of a texture that one sample stands for. V runs down.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub uv: Vec2,
    pub axes: [Vec2; 2],
}

impl Footprint {
    /// Returns a footprint of no size, which reads the finest mip level.
    pub fn point(uv: Vec2) -> Self {
        Self { uv, axes: [Vec2::ZERO; 2] }
    }
}

impl Texture {
    /// Returns the width and height of its finest level.
    pub fn size(&self) -> Vec2 {
        Vec2::new(self.image.size[0] as f32, self.image.size[1] as f32)
    }

    /// Returns the filtered value, in linear light.
    pub fn sample(&self, sampler: &SamplerState, footprint: Footprint) -> Vec4 {
        let Footprint { uv, axes } = footprint;
        let [first, second] = axes.map(|axis| (axis * self.size()).length());
        let major_axis = if first > second { axes[0] } else { axes[1] };
        let major_length = first.max(second);
        let max_taps = if sampler.filter == Filtering::Anisotropic { sampler.max_anisotropy.into() } else { 1.0 };
        let taps = (major_length / first.min(second).max(1.0)).min(max_taps).round().max(1.0);
        let lod = (major_length / taps).log2().max(0.0).min((self.image.levels.len() - 1) as f32);
        let lod = if matches!(sampler.filter, Filtering::Nearest | Filtering::Bilinear) { lod.round() } else { lod };
        let tap = |index: u32| {
            let uv = if taps > 1.0 { uv + major_axis * ((index as f32 + 0.5) / taps - 0.5) } else { uv };
            let finer = self.sample_level(sampler, lod as usize, 0, uv);
            match lod.fract() > 0.0 {
                true => finer.lerp(self.sample_level(sampler, lod as usize + 1, 0, uv), lod.fract()),
                false => finer,
            }
        };
        (0..taps as u32).map(tap).sum::<Vec4>() / taps
    }

    /// Returns what the finest level of a cube map shows in a direction.
    pub fn sample_cube(&self, sampler: &SamplerState, direction: Vec3A) -> Vec4 {
        let [x, y, z] = direction.to_array();
        let axis = direction.abs().max_position();
        let face = 2 * axis + usize::from(direction[axis] < 0.0);
        let on_face = Vec2::from([[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face]);
        self.sample_level(sampler, 0, face, 0.5 + 0.5 * on_face / direction[axis].abs())
    }

    /// Returns a function from a column and a row of a mip level to that texel, in linear light.
    #[inline]
    pub fn texel_reader(&self, level: usize, face: usize) -> impl Fn(usize, usize) -> Vec4 {
        const SIDE: usize = BlockFormat::SIDE as usize;
        let image = &self.image;
        let [width, height, _] = image.level_size(level).map(|size| size as usize);
        let coding = Coding::of(image);
        let bytes: &[u8] = &image.levels[level];
        move |x, y| match image.compression {
            None => coding.read(&bytes[((face * height + y) * width + x) * image.channel.texel_size()..]),
            Some(format) => {
                let block = (face * height.div_ceil(SIDE) + y / SIDE) * width.div_ceil(SIDE) + x / SIDE;
                let blocks = &bytes[block * format.block_size()..];
                block_cache::with_texel(blocks, format, image.channel, y % SIDE * SIDE + x % SIDE, |it| coding.read(it))
            }
        }
    }

    fn sample_level(&self, sampler: &SamplerState, level: usize, face: usize, uv: Vec2) -> Vec4 {
        let [width, height, _] = self.image.level_size(level);
        let size = IVec2::new(width as i32, height as i32);
        let fetch = self.texel_reader(level, face);
        let texel = |at: IVec2| {
            let Some(x) = wrap(sampler.address[0], at.x, size.x) else { return Vec4::ZERO };
            let Some(y) = wrap(sampler.address[1], at.y, size.y) else { return Vec4::ZERO };
            fetch(x, y)
        };
        let in_texels = (uv * size.as_vec2()).max(Vec2::splat(-1e9)).min(Vec2::splat(1e9));
        if sampler.filter == Filtering::Nearest {
            return texel(in_texels.floor().as_ivec2());
        }
        let top_left = (in_texels - 0.5).floor();
        let fraction = in_texels - 0.5 - top_left;
        let row = |left: IVec2| texel(left).lerp(texel(left + IVec2::X), fraction.x);
        row(top_left.as_ivec2()).lerp(row(top_left.as_ivec2() + IVec2::Y), fraction.y)
    }
}

/// Returns the column or row that stands for one which may lie outside the image. `None` is the border.
fn wrap(address: Address, index: i32, size: i32) -> Option<usize> {
    let index = match address {
        _ if (0..size).contains(&index) => index,
        Address::Wrap => index.rem_euclid(size),
        Address::Clamp => index.clamp(0, size - 1),
        Address::Mirror => index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size)),
        Address::Border => return None,
    };
    Some(index as usize)
}
