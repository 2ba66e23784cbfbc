//! A terrain's state: its heights, which can change, and its colours.

use super::{
    cast::{Landing, MAX_STEPS, TooLong, cast},
    edits::Edits,
    levels::{CORNERS, FULL, Levels},
};
use crate::{
    model::{bounds::Aabb, content::Content},
    scene::{
        node_state::{NodeState, NodeStateSnapshot},
        ray::{AlphaThreshold, Ray, RayHit},
    },
};
use glam::{DAffine3, DVec2, DVec3, IVec2, Vec3, Vec3Swizzles};
use std::sync::{Arc, LazyLock};
use vizir_formats::{
    Error, Result, SourceLocation,
    scene::terrain::{Mode, Terrain},
    texture::{Heights, RgbaImage, Texture, linear_from_srgb},
};

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|value| linear_from_srgb(value as f64 / 255.0) as f32));

#[derive(Clone)]
pub struct Land {
    pub(super) levels: Levels,
    edits: Edits,
    colors: Option<Arc<RgbaImage>>,
}

/// The nearest stored value to a height in the node.
fn stored(height: f64) -> u16 {
    (height * FULL).round() as u16
}

impl Land {
    pub(super) fn read(stated: &Terrain, content: &Content, referenced_at: &SourceLocation) -> Result<Self> {
        let heights = || {
            let file = content.read(&stated.heightmap, referenced_at)?;
            // Horde3D's nodes have a material and no colour map.
            let is_packed = stated.material.is_some() && stated.colormap.is_none();
            let heights = Heights::read(&file.place, &stated.heightmap, &file.bytes, is_packed)?;
            Ok(Levels::new(&heights, stated.mode, stated.periodic))
        };
        let colors = |name: &String| {
            let file = content.read(name, referenced_at)?;
            let texture = Texture::read(name, &file.bytes).map_err(|fault| file.place.error(fault))?;
            Ok(Arc::new(texture.into_image()))
        };
        let (levels, colors): (Result<_>, Result<_>) =
            rayon::join(heights, || stated.colormap.as_ref().map(colors).transpose());
        let levels = levels?;
        Ok(Self { edits: Edits::new(&levels), levels, colors: colors? })
    }

    /// The height map's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.levels.size().as_uvec2().into()
    }

    /// The texel that the rectangle at `at` of `size` starts with.
    fn corner(&self, at: [i64; 2], size: [usize; 2]) -> Result<IVec2> {
        let [width, height] = self.size().map(i64::from);
        let first = if self.levels.periodic { [0; 2] } else { at };
        let fits =
            |axis: usize, side| first[axis] >= 0 && size[axis] as u64 <= u64::try_from(side - first[axis]).unwrap_or(0);
        if !(fits(0, width) && fits(1, height)) {
            let ([i, j], [columns, rows]) = (at, size);
            let cause = format!("{columns} by {rows} texels at {i}, {j} do not fit the map of {width} by {height}");
            return Err(Error::new(cause));
        }
        Ok(IVec2::new(at[0].rem_euclid(width) as i32, at[1].rem_euclid(height) as i32))
    }

    /// The rows of a rectangle of heights, each from 0 to 1.
    pub fn heights(&self, at: [i64; 2], size: [usize; 2]) -> Result<Vec<Vec<f64>>> {
        let corner = self.corner(at, size)?;
        let height = |x, z| f64::from(self.levels.height(0, corner + IVec2::new(x as i32, z as i32))) / FULL;
        Ok((0..size[1]).map(|z| (0..size[0]).map(|x| height(x, z)).collect()).collect())
    }

    /// Replaces a rectangle of heights.
    pub fn set_heights(&mut self, at: [i64; 2], rows: &[Vec<f64>]) -> Result<()> {
        let (size, map) = ([rows.first().map_or(0, Vec::len), rows.len()], self.levels.size());
        if size[0] == 0 || rows.iter().any(|row| row.len() != size[0]) {
            return Err(Error::new("heights must be rows of one length, such as [[0.5, 0.6], [0.5, 0.7]]"));
        } else if let Some(height) = rows.iter().flatten().find(|height| !(0.0..=1.0).contains(*height)) {
            return Err(Error::new(format!("{height} is not a height from 0 to 1, as a share of the node's sy")));
        }
        let corner = self.corner(at, size)?;
        let area = [0, 1].map(|axis| (0..size[axis] as i32).map(|it| (corner[axis] + it) % map[axis]).collect());
        self.levels.change(area, |texel, _| {
            let within = (texel - corner).rem_euclid(map).as_usizevec2();
            stored(rows[within.y][within.x])
        });
        Ok(())
    }

    /// Reshapes the ground within `radius` metres of a point in the node. `height` gets a texel's distance from there
    /// in metres and its height in the node, and gives the new one. Gives false if no ground is that near.
    pub fn shape(
        &mut self,
        (world, centre): (&DAffine3, DVec3),
        radius: f64,
        height: impl Fn(f64, f64) -> f64 + Sync,
    ) -> bool {
        let (size, periodic) = (self.levels.size().as_dvec2(), self.levels.periodic);
        let metres = DVec2::new(world.x_axis.length(), world.z_axis.length()) / size;
        let centre = centre.xz() * size - if self.levels.mode == Mode::Columns { 0.5 } else { 0.0 };
        let offset = |axis: usize, index: i32| {
            let texels = f64::from(index) - centre[axis];
            metres[axis] * if periodic { texels - (texels / size[axis]).round() * size[axis] } else { texels }
        };
        let area: [Vec<_>; 2] =
            [0, 1].map(|axis| (0..size[axis] as i32).filter(|&index| offset(axis, index).abs() <= radius).collect());
        let nearest = |axis: usize| area[axis].iter().map(|&it| offset(axis, it).abs()).fold(f64::INFINITY, f64::min);
        let is_touched = nearest(0).hypot(nearest(1)) <= radius;
        self.levels.change(area, |texel, old| match offset(0, texel.x).hypot(offset(1, texel.y)) {
            distance if distance <= radius => stored(height(distance, f64::from(old) / FULL)),
            _ => old,
        });
        is_touched
    }

    /// Casts a ray of the node's space.
    fn land(&self, ray: &Ray) -> Result<Option<Landing>, TooLong> {
        cast(&self.levels, &Ray { origin: ray.origin * self.scale(), direction: ray.direction * self.scale(), ..*ray })
    }

    /// What takes points from the node to map space, and normals back.
    pub(super) fn scale(&self) -> DVec3 {
        self.levels.size().as_dvec2().extend(1.0).xzy()
    }

    fn strike(&self, landing: &Landing, normal: DVec3) -> RayHit {
        let color = self.colors.as_ref().map_or(Vec3::ONE, |image| {
            let size = IVec2::new(image.width() as i32, image.height() as i32);
            let point = landing.texel.as_dvec2() + landing.within.clamp(DVec2::splat(1e-6), DVec2::splat(1.0 - 1e-6));
            let point = point * size.as_dvec2() / self.levels.size().as_dvec2();
            let [a, b, c, d] = CORNERS.map(|corner| {
                let at = self.levels.wrap(point.as_ivec2() + corner, size).as_uvec2();
                Vec3::from([0, 1, 2].map(|channel| LINEAR[usize::from(image[(at.x, at.y)][channel])]))
            });
            let within = point.fract().as_vec2() * f32::from(self.levels.mode == Mode::Smooth);
            a.lerp(b, within.x).lerp(c.lerp(d, within.x), within.y)
        });
        RayHit { color: color.extend(1.0).into(), ..RayHit::new(landing.t, normal * self.scale()) }
    }

    /// The normal of the quadratic B-spline of the heights, which has none of the creases between cells.
    fn rounded(&self, &Landing { texel, within, .. }: &Landing) -> DVec3 {
        let (middle, u) = (texel + within.round().as_ivec2(), within - within.round());
        let weights = [(u - 0.5) * (u - 0.5) / 2.0, 0.75 - u * u, (u + 0.5) * (u + 0.5) / 2.0];
        let (rates, mut slopes) = ([u - 0.5, -2.0 * u, u + 0.5], DVec2::ZERO);
        for (x, z) in (0..9).map(|index| (index % 3, index / 3)) {
            let height = f64::from(self.levels.height(0, middle + IVec2::new(x as i32, z as i32) - 1)) / FULL;
            slopes += height * DVec2::new(rates[x].x * weights[z].y, weights[x].x * rates[z].y);
        }
        (-slopes).extend(1.0).xzy()
    }
}

impl NodeState for Land {
    fn ray(&mut self, ray: &Ray, _: AlphaThreshold) -> Result<Option<RayHit>> {
        let landing = self.land(ray).map_err(|TooLong| {
            Error::new(format!("the ray skims more than {MAX_STEPS} cells of endless land; give it a distance"))
        })?;
        Ok(landing.map(|landing| {
            let mut strike = self.strike(&landing, landing.normal);
            strike.details = Some(crate::command::HitDetails::Terrain { texel: landing.texel.into() });
            strike
        }))
    }

    fn ray_bounds(&self) -> Aabb {
        if self.levels.periodic { Aabb::EVERYWHERE } else { Aabb { min: DVec3::ZERO, max: DVec3::ONE } }
    }

    fn trace(&self, ray: &Ray, _eye: DVec3) -> Option<RayHit> {
        // Ground that far away covers no measurable part of a pixel.
        let landing = self.land(ray).ok()??;
        let is_flat = landing.is_wall || self.levels.mode == Mode::Columns;
        Some(self.strike(&landing, if is_flat { landing.normal } else { self.rounded(&landing) }))
    }

    fn snapshot(&mut self) -> Result<NodeStateSnapshot> {
        self.edits.snapshot(&self.levels)
    }

    fn restore(&mut self, snapshot: &NodeStateSnapshot) -> Result<()> {
        self.edits.restore(&mut self.levels, snapshot)
    }

    fn fork(&self) -> Box<dyn NodeState> {
        Box::new(self.clone())
    }
}
