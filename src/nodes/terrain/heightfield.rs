//! A terrain's state: its heights, which commands can change, and its colours.

use super::{
    edits::Edits,
    max_mipmap::{CORNERS, MAX_HEIGHT, MaxMipmap},
    raycast::{self, HeightfieldHit, MAX_STEPS, TooManySteps},
};
use crate::{
    command::HitDetails,
    model::{
        bounds::Aabb,
        content::Content,
        texture::{Texture, TextureDesc, TextureLimits},
    },
    scene::{
        node_state::{NodeState, NodeStateSnapshot},
        ray::{AlphaThreshold, Ray, RayHit},
        solid::Solid,
    },
};
use glam::{DAffine3, DVec2, DVec3, IVec2, Vec3, Vec3Swizzles};
use std::sync::Arc;
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation,
    material::AlphaSource,
    scene::terrain::{Terrain, TerrainMode},
    shader::SamplerKind,
    texture::{HeightMap, Preparation},
};

/// The space that a terrain takes in its node, or one copy of a periodic terrain.
pub const UNIT_CUBE: Aabb = Aabb { min: DVec3::ZERO, max: DVec3::ONE };

#[derive(Clone)]
pub struct Heightfield {
    pub mipmap: MaxMipmap,
    /// As it was before any edit, with which it shares the other tiles.
    pub loaded: MaxMipmap,
    edits: Edits,
    /// The colour map's top level, for rays.
    colors: Option<Arc<Texture>>,
}

/// A disc of ground to sculpt.
pub struct Brush {
    /// In the node's space.
    pub centre: DVec3,
    /// In metres.
    pub radius: f64,
    /// The node's size along x and z, in metres.
    pub node_size: DVec2,
}

/// Returns the nearest stored value to a height in the node.
fn quantize(height: f64) -> u16 {
    (height * MAX_HEIGHT).round() as u16
}

impl Heightfield {
    pub fn read(terrain: &Terrain, content: &Content, referenced_at: &SourceLocation) -> Result<Self> {
        let read_heights = || {
            let file = content.read(&terrain.heightmap, referenced_at)?;
            // Horde3D's nodes have a material and no colour map.
            let is_packed = terrain.material.is_some() && terrain.colormap.is_none();
            let heights = HeightMap::read(&file.place, &terrain.heightmap, &file.bytes, is_packed)?;
            Ok(MaxMipmap::new(&heights, terrain.mode, terrain.periodic))
        };
        let read_colors = |name: &String| {
            let preparation =
                Preparation { alpha: AlphaSource::None, premultiplies: false, is_srgb: true, has_mipmaps: false };
            let desc = TextureDesc { resource: Some(name.clone()), kind: SamplerKind::Sampler2D, preparation };
            desc.load(content, referenced_at, TextureLimits::NONE).map(Arc::new)
        };
        let (mipmap, colors): (Result<_>, Result<_>) =
            rayon::join(read_heights, || terrain.colormap.as_ref().map(read_colors).transpose());
        let mipmap = mipmap?;
        Ok(Self { edits: Edits::new(&mipmap), loaded: mipmap.clone(), mipmap, colors: colors? })
    }

    /// Returns the height map's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.mipmap.size().as_uvec2().into()
    }

    /// Returns the first texel of a rectangle, wrapped into the map, or an error if the rectangle does not fit.
    fn first_texel(&self, at: [i64; 2], size: [usize; 2]) -> Result<IVec2> {
        let [width, height] = self.size().map(i64::from);
        let first = if self.mipmap.periodic { [0; 2] } else { at };
        let fits =
            |axis: usize, side| first[axis] >= 0 && size[axis] as u64 <= u64::try_from(side - first[axis]).unwrap_or(0);
        if !(fits(0, width) && fits(1, height)) {
            let [i, j] = at;
            let [columns, rows] = size;
            let cause = format!("{columns} by {rows} texels at {i}, {j} do not fit the map of {width} by {height}");
            return Err(Error::new(cause));
        }
        Ok(IVec2::new(at[0].rem_euclid(width) as i32, at[1].rem_euclid(height) as i32))
    }

    /// Returns a texel's height in the node, from 0 to 1.
    fn height(&self, texel: IVec2) -> f64 {
        f64::from(self.mipmap.height(0, texel)) / MAX_HEIGHT
    }

    /// Returns the rows of a rectangle of heights.
    pub fn heights(&self, at: [i64; 2], size: [usize; 2]) -> Result<Vec<Vec<f64>>> {
        let first = self.first_texel(at, size)?;
        let height = |x, z| self.height(first + IVec2::new(x as i32, z as i32));
        Ok((0..size[1]).map(|z| (0..size[0]).map(|x| height(x, z)).collect()).collect())
    }

    /// Replaces a rectangle of heights.
    pub fn set_heights(&mut self, at: [i64; 2], rows: &[Vec<f64>]) -> Result<()> {
        let size = [rows.first().map_or(0, Vec::len), rows.len()];
        if size[0] == 0 || rows.iter().any(|row| row.len() != size[0]) {
            return Err(Error::new("heights must be rows of one length, such as [[0.5, 0.6], [0.5, 0.7]]"));
        } else if let Some(height) = rows.iter().flatten().find(|height| !(0.0..=1.0).contains(*height)) {
            return Err(Error::new(format!("{height} is not a height from 0 to 1, as a share of the node's sy")));
        }
        let first = self.first_texel(at, size)?;
        let map_size = self.mipmap.size();
        let indices = |axis: usize| (0..size[axis] as i32).map(|step| (first[axis] + step) % map_size[axis]).collect();
        self.mipmap.set_heights([0, 1].map(indices), |texel, _| {
            let offset = (texel - first).rem_euclid(map_size).as_usizevec2();
            quantize(rows[offset.y][offset.x])
        });
        Ok(())
    }

    /// Reshapes the ground under a brush. `new_height` gets a texel's distance from the centre in metres, and its height
    /// in the node.
    pub fn sculpt(&mut self, brush: &Brush, new_height: impl Fn(f64, f64) -> f64 + Sync) -> Result<()> {
        let size = self.mipmap.size().as_dvec2();
        let periodic = self.mipmap.periodic;
        let radius = brush.radius;
        let texel_metres = brush.node_size / size;
        let centre = brush.centre.xz() * size - if self.mipmap.mode == TerrainMode::Columns { 0.5 } else { 0.0 };
        let offset = |axis: usize, index: i32| {
            let texels = f64::from(index) - centre[axis];
            texel_metres[axis] * if periodic { texels - (texels / size[axis]).round() * size[axis] } else { texels }
        };
        let area: [Vec<_>; 2] =
            [0, 1].map(|axis| (0..size[axis] as i32).filter(|&index| offset(axis, index).abs() <= radius).collect());
        let nearest =
            |axis: usize| area[axis].iter().map(|&index| offset(axis, index).abs()).fold(f64::INFINITY, f64::min);
        if nearest(0).hypot(nearest(1)) > radius {
            return Err(Error::new(format!("no texel of the height map lies within {radius} m of that position")));
        }
        self.mipmap.set_heights(area, |texel, old| match offset(0, texel.x).hypot(offset(1, texel.y)) {
            distance if distance <= radius => quantize(new_height(distance, f64::from(old) / MAX_HEIGHT)),
            _ => old,
        });
        Ok(())
    }

    /// Returns the scale that takes points from the node to map space, and normals back.
    pub fn map_from_node(&self) -> DVec3 {
        self.mipmap.size().as_dvec2().extend(1.0).xzy()
    }

    /// The ray is in the node's space.
    fn intersect(&self, ray: &Ray) -> Result<Option<HeightfieldHit>, TooManySteps> {
        let scale = self.map_from_node();
        raycast::intersect(&self.mipmap, &Ray { origin: ray.origin * scale, direction: ray.direction * scale, ..*ray })
    }

    /// `normal` is in map space.
    fn ray_hit(&self, hit: &HeightfieldHit, normal: DVec3) -> RayHit {
        let color = self.colors.as_ref().map_or(Vec3::ONE, |texture| self.sample_color(texture, hit));
        RayHit { color: color.extend(1.0).into(), ..RayHit::new(hit.t, normal * self.map_from_node()) }
    }

    /// Filters bilinearly on smooth terrain, and takes the nearest texel on columns.
    fn sample_color(&self, texture: &Texture, hit: &HeightfieldHit) -> Vec3 {
        let size = texture.size().as_ivec2();
        let color_at = texture.texel_reader(0, 0);
        let point = hit.texel.as_dvec2() + hit.fraction.clamp(DVec2::splat(1e-6), DVec2::splat(1.0 - 1e-6));
        let point = point * size.as_dvec2() / self.mipmap.size().as_dvec2();
        let [a, b, c, d] = CORNERS.map(|corner| {
            let texel = self.mipmap.wrap(point.as_ivec2() + corner, size).as_usizevec2();
            color_at(texel.x, texel.y).truncate()
        });
        let fraction = point.fract().as_vec2() * f32::from(self.mipmap.mode == TerrainMode::Smooth);
        a.lerp(b, fraction.x).lerp(c.lerp(d, fraction.x), fraction.y)
    }

    /// Returns the normal of the heights' quadratic B-spline, which has none of the creases between bilinear patches.
    fn shading_normal(&self, hit: &HeightfieldHit) -> DVec3 {
        let nearest_texel = hit.texel + hit.fraction.round().as_ivec2();
        let u = hit.fraction - hit.fraction.round();
        let weights = [(u - 0.5) * (u - 0.5) / 2.0, 0.75 - u * u, (u + 0.5) * (u + 0.5) / 2.0];
        let derivatives = [u - 0.5, -2.0 * u, u + 0.5];
        let mut gradient = DVec2::ZERO;
        for z in 0..3 {
            for x in 0..3 {
                let height = self.height(nearest_texel + IVec2::new(x as i32, z as i32) - 1);
                gradient += height * DVec2::new(derivatives[x].x * weights[z].y, weights[x].x * derivatives[z].y);
            }
        }
        (-gradient).extend(1.0).xzy()
    }
}

impl NodeState for Heightfield {
    fn ray(&mut self, ray: &Ray, _: AlphaThreshold) -> Result<Option<RayHit>> {
        let hit = self.intersect(ray).map_err(|TooManySteps| {
            Error::new(format!("the ray skims more than {MAX_STEPS} cells of endless land; give it a distance"))
                .with_kind(ErrorKind::LimitExceeded)
        })?;
        Ok(hit.map(|hit| RayHit {
            details: Some(HitDetails::Terrain { texel: hit.texel.into() }),
            ..self.ray_hit(&hit, hit.normal)
        }))
    }

    fn ray_bounds(&self) -> Aabb {
        if self.mipmap.periodic { Aabb::EVERYWHERE } else { UNIT_CUBE }
    }

    fn solid(&mut self) -> Option<&mut dyn Solid> {
        Some(&mut self.mipmap)
    }

    fn trace(&self, ray: &Ray, _eye: DVec3) -> Option<RayHit> {
        // Ground that is too many steps away covers no measurable part of a pixel.
        let hit = self.intersect(ray).ok()??;
        let is_flat = hit.is_wall || self.mipmap.mode == TerrainMode::Columns;
        Some(self.ray_hit(&hit, if is_flat { hit.normal } else { self.shading_normal(&hit) }))
    }

    fn bounds(&self, world_from_node: &DAffine3) -> Aabb {
        UNIT_CUBE.transformed(world_from_node)
    }

    fn snapshot(&mut self) -> Result<NodeStateSnapshot> {
        self.edits.snapshot(&self.mipmap)
    }

    fn restore(&mut self, snapshot: &NodeStateSnapshot) -> Result<()> {
        self.edits.restore(&mut self.mipmap, snapshot)
    }

    fn fork(&self) -> Box<dyn NodeState> {
        Box::new(self.clone())
    }
}
