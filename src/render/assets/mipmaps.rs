//! Gets texels ready for the device: alpha chosen, colours multiplied by it, and smaller levels made.

use half::f16;
use std::sync::LazyLock;
use vizir_formats::{
    material::AlphaSource,
    texture::{self, Texture},
};

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|value| texture::linear_from_srgb(value as f64 / 255.0) as f32));

/// Fine enough that every sRGB value, the darkest too, survives the way there and back.
const STEPS: usize = 8191;
static SRGB: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..=STEPS).map(|step| (texture::srgb_from_linear(step as f64 / STEPS as f64) * 255.0).round() as u8).collect()
});

/// How a texel is stored.
#[derive(Clone, Copy, PartialEq)]
enum Coding {
    Bytes,
    Srgb,
    Halves,
}

impl Coding {
    fn of(texture: &Texture, srgb: bool) -> Self {
        match (texture.is_float, srgb) {
            (true, _) => Self::Halves,
            (_, true) => Self::Srgb,
            _ => Self::Bytes,
        }
    }

    fn size(self) -> usize {
        if self == Self::Halves { 8 } else { 4 }
    }

    fn read(self, texel: &[u8]) -> glam::Vec4 {
        glam::Vec4::from_array([0, 1, 2, 3].map(|channel| match self {
            Self::Halves => f16::from_le_bytes([texel[2 * channel], texel[2 * channel + 1]]).to_f32(),
            Self::Srgb if channel < 3 => LINEAR[usize::from(texel[channel])],
            _ => f32::from(texel[channel]) / 255.0,
        }))
    }

    fn write(self, value: glam::Vec4, texel: &mut [u8]) {
        for (channel, value) in value.to_array().into_iter().enumerate() {
            match self {
                Self::Halves => texel[2 * channel..][..2].copy_from_slice(&f16::from_f32(value).to_le_bytes()),
                Self::Srgb if channel < 3 => texel[channel] = SRGB[((value * STEPS as f32 + 0.5) as usize).min(STEPS)],
                _ => texel[channel] = (value * 255.0 + 0.5) as u8,
            }
        }
    }
}

/// Gives each texel the alpha that `source` names and, if asked, multiplies its colour by that. Filtering then weighs
/// colours by their alpha, so that what lies under a clear texel cannot show as a fringe.
pub fn apply_alpha(texture: &mut Texture, source: AlphaSource, premultiply: bool, srgb: bool) {
    if texture.is_float || source == AlphaSource::Stored && !premultiply {
        return;
    }
    let coding = Coding::of(texture, srgb);
    for texel in texture.levels.iter_mut().flat_map(|level| level.as_chunks_mut::<4>().0) {
        texel[3] = texture::alpha(*texel, source);
        if premultiply && texel[3] < u8::MAX {
            let value = coding.read(texel);
            coding.write((value.truncate() * value.w).extend(value.w), texel);
        }
    }
}

/// sRGB texels in linear light, with 16 bits a channel.
pub fn widened(texels: &[u8]) -> Vec<u8> {
    let channels = texels.chunks_exact(4).flat_map(|texel| Coding::Srgb.read(texel).to_array());
    channels.flat_map(|value| ((value * 65535.0 + 0.5) as u16).to_le_bytes()).collect()
}

/// Makes all the smaller levels, if the file holds none. Each texel is the mean of those that it covers.
pub fn complete(texture: &mut Texture, srgb: bool) {
    if texture.levels.len() > 1 {
        return;
    }
    let (coding, longest) = (Coding::of(texture, srgb), texture.size[0].max(texture.size[1]));
    for level in 1..=longest.ilog2() as usize {
        let [from, to] = [level - 1, level].map(|level| texture.level_size(level).map(|size| size as usize));
        let covered = |axis: usize, at: usize| at * from[axis] / to[axis]..(at + 1) * from[axis] / to[axis];
        let (larger, mut smaller) = (&texture.levels[level - 1], vec![0; to.iter().product::<usize>() * coding.size()]);
        for (row, texels) in smaller.chunks_exact_mut(to[0] * coding.size()).enumerate() {
            let rows: Vec<usize> =
                covered(2, row / to[1]).flat_map(|z| covered(1, row % to[1]).map(move |y| z * from[1] + y)).collect();
            for (column, texel) in texels.chunks_exact_mut(coding.size()).enumerate() {
                let columns = covered(0, column);
                let places = rows.iter().flat_map(|row| columns.clone().map(move |x| row * from[0] + x));
                let sum: glam::Vec4 = places.map(|place| coding.read(&larger[place * coding.size()..])).sum();
                coding.write(sum / (rows.len() * columns.len()) as f32, texel);
            }
        }
        texture.levels.push(smaller);
    }
}
