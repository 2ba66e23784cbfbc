//! Looks colours up in a texture, as a graphics device does.

use glam::{IVec2, Vec2, Vec3A, Vec4};
use std::sync::LazyLock;
use vizir_formats::{
    material::Filtering,
    shader::Address,
    texture::{self, Channel, Texture},
};

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|value| texture::linear_from_srgb(value as f64 / 255.0) as f32));

pub struct Image {
    pub texture: Texture,
    /// Whether its texels, if they are bytes, have the sRGB curve. Wider ones are prepared as linear light.
    pub is_srgb: bool,
}

/// How a material reads an image.
#[derive(Clone, Copy)]
pub struct Map {
    /// An index into the library's images.
    pub image: usize,
    pub address: [Address; 2],
    pub filter: Filtering,
    /// The most samples along a slant.
    pub anisotropy: f32,
}

/// A place on an image, with v running down, and the two axes of the patch around it that a sample stands for.
#[derive(Clone, Copy)]
pub struct Patch {
    pub uv: Vec2,
    pub axes: [Vec2; 2],
}

impl Image {
    pub fn size(&self) -> Vec2 {
        Vec2::new(self.texture.size[0] as f32, self.texture.size[1] as f32)
    }

    pub fn sample(&self, map: &Map, Patch { uv, axes }: Patch) -> Vec4 {
        let [a, b] = axes.map(|axis| (axis * self.size()).length());
        let (along, long) = if a > b { (axes[0], a) } else { (axes[1], b) };
        let taps = (long / a.min(b).max(1.0)).min(map.anisotropy).round().max(1.0);
        let level = (long / taps).log2().max(0.0).min((self.texture.levels.len() - 1) as f32);
        let level = if matches!(map.filter, Filtering::Nearest | Filtering::Bilinear) { level.round() } else { level };
        let tap = |index: u32| {
            let uv = if taps > 1.0 { uv + along * ((index as f32 + 0.5) / taps - 0.5) } else { uv };
            let finer = self.blend(map, [level as usize, 0], uv);
            if level.fract() > 0.0 {
                finer.lerp(self.blend(map, [level as usize + 1, 0], uv), level.fract())
            } else {
                finer
            }
        };
        (0..taps as u32).map(tap).sum::<Vec4>() / taps
    }

    /// What a cube map shows in a direction.
    pub fn towards(&self, map: &Map, direction: Vec3A) -> Vec4 {
        let (axis, [x, y, z]) = (direction.abs().max_position(), direction.to_array());
        let face = 2 * axis + usize::from(direction[axis] < 0.0);
        let place = Vec2::from([[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face]);
        self.blend(map, [0, face], 0.5 + 0.5 * place / direction[axis].abs())
    }

    /// The texels around a place on one face of one level.
    fn blend(&self, map: &Map, [level, face]: [usize; 2], uv: Vec2) -> Vec4 {
        let [width, height, _] = self.texture.level_size(level);
        let (size, bytes, linear) = (IVec2::new(width as i32, height as i32), &self.texture.levels[level], &*LINEAR);
        let texel = |at: IVec2| {
            let (Some(x), Some(y)) = (within(map.address[0], at.x, size.x), within(map.address[1], at.y, size.y))
            else {
                return Vec4::ZERO;
            };
            let index = (face * height as usize + y) * width as usize + x;
            if self.texture.channel != Channel::Unorm8 {
                return self.texture.channel.read(&bytes.as_chunks::<8>().0[index]).into();
            }
            let texel = bytes.as_chunks::<4>().0[index];
            let (stored, light) =
                (Vec4::from(texel.map(f32::from)) / 255.0, |at: usize| linear[usize::from(texel[at])]);
            if self.is_srgb { Vec4::new(light(0), light(1), light(2), stored.w) } else { stored }
        };
        let place = (uv * size.as_vec2()).max(Vec2::splat(-1e9)).min(Vec2::splat(1e9));
        if map.filter == Filtering::Nearest {
            return texel(place.floor().as_ivec2());
        }
        let corner = (place - 0.5).floor();
        let (share, corner) = (place - 0.5 - corner, corner.as_ivec2());
        let row = |left: IVec2| texel(left).lerp(texel(left + IVec2::X), share.x);
        row(corner).lerp(row(corner + IVec2::Y), share.y)
    }
}

/// The column or row that stands for one which may lie outside the image.
fn within(address: Address, index: i32, size: i32) -> Option<usize> {
    let index = match address {
        _ if (0..size).contains(&index) => index,
        Address::Wrap => index.rem_euclid(size),
        Address::Clamp => index.clamp(0, size - 1),
        Address::Mirror => index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size)),
        Address::Border => return None,
    };
    Some(index as usize)
}
