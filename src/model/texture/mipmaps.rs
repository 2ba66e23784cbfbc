//! Prepares texels for filtering: alpha chosen, colours premultiplied, and mip levels generated.

use super::linear_from_srgb8;
use glam::Vec4;
use std::sync::LazyLock;
use vizir_formats::{
    material::AlphaSource,
    texture::{self, ChannelType, Texture},
};

/// Fine enough that every sRGB value, the darkest too, survives the way there and back.
const STEPS: usize = 8191;
static SRGB: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..=STEPS).map(|step| (texture::srgb_from_linear(step as f64 / STEPS as f64) * 255.0).round() as u8).collect()
});

/// Linear light for each 16-bit sRGB value.
static LINEAR_16: LazyLock<Vec<f32>> = LazyLock::new(|| {
    (0..=u16::MAX).map(|value| texture::linear_from_srgb(f64::from(value) / 65535.0) as f32).collect()
});

/// How a prepared texel is stored. Only bytes keep the sRGB curve: no device decodes it from a wider type.
#[derive(Clone, Copy, PartialEq)]
enum Coding {
    Linear(ChannelType),
    Srgb,
}

impl Coding {
    fn of(texture: &Texture, srgb: bool) -> Self {
        if srgb && texture.channel == ChannelType::Unorm8 { Self::Srgb } else { Self::Linear(texture.channel) }
    }

    fn size(self) -> usize {
        if let Self::Linear(channel) = self { channel.texel_size() } else { 4 }
    }

    #[inline]
    fn read(self, texel: &[u8]) -> Vec4 {
        match self {
            Self::Linear(channel) => channel.read(texel).into(),
            Self::Srgb => linear_from_srgb8([texel[0], texel[1], texel[2], texel[3]]),
        }
    }

    #[inline]
    fn write(self, value: Vec4, texel: &mut [u8]) {
        let coded = |light: f32| SRGB[((light * STEPS as f32 + 0.5) as usize).min(STEPS)];
        match self {
            Self::Linear(channel) => channel.write(value.into(), texel),
            Self::Srgb => {
                texel.copy_from_slice(&[coded(value.x), coded(value.y), coded(value.z), (value.w * 255.0 + 0.5) as u8]);
            }
        }
    }
}

/// Gives each texel the alpha that `source` names and, if asked, multiplies its colour by that. Filtering then weighs
/// colours by their alpha, so that what lies under a clear texel cannot show as a fringe.
///
/// 16-bit `srgb` colours become linear light here, after the alpha has been taken from the stored values.
pub(super) fn apply_alpha(texture: &mut Texture, source: AlphaSource, premultiply: bool, srgb: bool) {
    let is_kept = source == AlphaSource::Stored && !premultiply;
    match texture.channel {
        ChannelType::Unorm8 if !is_kept => apply_alpha_8(texture, source, premultiply, srgb),
        ChannelType::Unorm16 if !is_kept || srgb => apply_alpha_16(texture, source, premultiply, srgb),
        _ => {}
    }
}

fn apply_alpha_16(texture: &mut Texture, source: AlphaSource, premultiply: bool, srgb: bool) {
    for texel in texture.levels.iter_mut().flat_map(|level| level.as_chunks_mut::<8>().0) {
        let stored = ChannelType::Unorm16.read(texel);
        let alpha = texture::exact_alpha(stored, source);
        let weight = if premultiply { alpha } else { 1.0 };
        let color = |at: usize| if srgb { LINEAR_16[(stored[at] * 65535.0 + 0.5) as usize] } else { stored[at] };
        ChannelType::Unorm16.write([color(0) * weight, color(1) * weight, color(2) * weight, alpha], texel);
    }
}

fn apply_alpha_8(texture: &mut Texture, source: AlphaSource, premultiply: bool, srgb: bool) {
    let coding = Coding::of(texture, srgb);
    for texel in texture.levels.iter_mut().flat_map(|level| level.as_chunks_mut::<4>().0) {
        texel[3] = texture::alpha(*texel, source);
        if premultiply && texel[3] < u8::MAX {
            let value = coding.read(texel);
            coding.write((value.truncate() * value.w).extend(value.w), texel);
        }
    }
}

/// Generates the mip levels with a box filter, unless the file holds some.
pub fn generate(texture: &mut Texture, srgb: bool) {
    if texture.levels.len() > 1 {
        return;
    }
    let coding = Coding::of(texture, srgb);
    for level in 1..=texture.size[0].max(texture.size[1]).ilog2() as usize {
        let [from, to] = [level - 1, level].map(|level| texture.level_size(level).map(|size| size as usize));
        let covered = |axis: usize, at: usize| at * from[axis] / to[axis]..(at + 1) * from[axis] / to[axis];
        let larger = &texture.levels[level - 1];
        let mut smaller = vec![0; to.iter().product::<usize>() * coding.size()];
        for (row, texels) in smaller.chunks_exact_mut(to[0] * coding.size()).enumerate() {
            let rows: Vec<usize> =
                covered(2, row / to[1]).flat_map(|z| covered(1, row % to[1]).map(move |y| z * from[1] + y)).collect();
            for (column, texel) in texels.chunks_exact_mut(coding.size()).enumerate() {
                let columns = covered(0, column);
                let indices = rows.iter().flat_map(|row| columns.clone().map(move |x| row * from[0] + x));
                let sum: Vec4 = indices.map(|index| coding.read(&larger[index * coding.size()..])).sum();
                coding.write(sum / (rows.len() * columns.len()) as f32, texel);
            }
        }
        texture.levels.push(smaller);
    }
}
