//! Converts texels between their stored values and linear light.

use super::{ChannelType, Texture, Transfer, linear_from_srgb, srgb_from_linear};
use glam::Vec4;
use std::sync::LazyLock;

/// Fine enough that every sRGB value, the darkest too, survives the way there and back.
const STEPS: usize = 8191;
static SRGB: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..=STEPS).map(|step| (srgb_from_linear(step as f64 / STEPS as f64) * 255.0).round() as u8).collect()
});

/// Returns an sRGB texel in linear light. Its alpha is linear already.
#[inline]
pub fn linear_from_srgb8([red, green, blue, alpha]: [u8; 4]) -> Vec4 {
    static CURVE: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as f64 / 255.0) as f32));
    let curve = &*CURVE;
    Vec4::new(curve[usize::from(red)], curve[usize::from(green)], curve[usize::from(blue)], f32::from(alpha) / 255.0)
}

/// How a texel stands for its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Coding {
    /// Each channel is the value itself.
    Linear(ChannelType),
    /// Bytes, whose colours have the sRGB curve.
    Srgb8,
    /// 16-bit integers, whose colours have the sRGB curve.
    Srgb16,
}

impl Coding {
    /// Returns that of a texture's texels. Floats never have the sRGB curve.
    #[inline]
    pub fn of(texture: &Texture) -> Self {
        match (texture.transfer, texture.channel) {
            (Transfer::Srgb, ChannelType::Unorm8) => Self::Srgb8,
            (Transfer::Srgb, ChannelType::Unorm16) => Self::Srgb16,
            (_, channel) => Self::Linear(channel),
        }
    }

    /// Returns the value of the texel at the start of `bytes`.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> Vec4 {
        static CURVE: LazyLock<Vec<f32>> =
            LazyLock::new(|| (0..=u16::MAX).map(|value| linear_from_srgb(f64::from(value) / 65535.0) as f32).collect());
        match self {
            Self::Linear(channel) => channel.read(bytes).into(),
            Self::Srgb8 => linear_from_srgb8([bytes[0], bytes[1], bytes[2], bytes[3]]),
            Self::Srgb16 => {
                let [red, green, blue, alpha]: [u16; 4] = bytemuck::pod_read_unaligned(&bytes[..8]);
                let [red, green, blue] = [red, green, blue].map(|value| CURVE[usize::from(value)]);
                Vec4::new(red, green, blue, f32::from(alpha) / 65535.0)
            }
        }
    }

    /// Stores a value in `texel`.
    #[inline]
    pub fn write(self, value: Vec4, texel: &mut [u8]) {
        match self {
            Self::Linear(channel) => channel.write(value.into(), texel),
            Self::Srgb8 => {
                let coded = |light: f32| SRGB[((light * STEPS as f32 + 0.5) as usize).min(STEPS)];
                texel.copy_from_slice(&[coded(value.x), coded(value.y), coded(value.z), (value.w * 255.0 + 0.5) as u8]);
            }
            Self::Srgb16 => {
                let color = value.truncate().map(|light| srgb_from_linear(light.into()) as f32);
                ChannelType::Unorm16.write(color.extend(value.w).into(), texel);
            }
        }
    }
}
