//! The world's baked light, read as `model_modes.wgsl` and `probes.wgsl` read it.

use crate::{
    raycast::TriangleHit,
    render::plan::lighting::EVERY_BAKE,
    scene::{
        bakes::{BakedScene, InnerScenes, LightMap},
        graph::NodeId,
        world::World,
    },
};
use glam::{Affine3A, DVec3, FloatExt, Mat3A, UVec3, Vec2, Vec3, Vec3A};
use std::sync::Arc;
use vizir_formats::bake::{Bake, unpack};

/// How far a scene's box reaches past its first and last inner probes, in steps.
const PROBE_INSET: f32 = 0.3;
const INDOORS_GAIN: f32 = 8.0;

/// The grids of probes of the baked scenes that are shown.
pub struct Probes {
    opened: Option<Grid>,
    pub scenes: InnerScenes,
    /// One for each of `scenes`.
    inner: Vec<Grid>,
}

/// The light that a surface gets in place of live lights.
pub struct Indirect {
    pub light: Vec3A,
    /// The number of the inner scene whose light map it has, or 0.
    scene: u32,
    room: Room,
}

/// The inner scene, other than a surface's own, in whose rooms the surface is.
#[derive(Clone, Copy, Default)]
struct Room {
    scene: u32,
    /// From 0 to 1.
    indoors: f32,
}

struct Sky {
    /// Of the outer ambient light.
    share: f32,
    /// The weight of the probes that are indoors.
    indoors: f32,
}

struct Grid {
    scene: Arc<BakedScene>,
    /// The ambient light that its bake lacks.
    outer_ambient: Vec3A,
    /// From positions that are taken from the eye.
    grid_from_world: Affine3A,
    /// The same for directions, with no change of length.
    rotation: Mat3A,
}

/// Blends the texels around a point of a block of a size, in which x runs fastest.
fn blend(texels: &[u32], size: UVec3, at: Vec3) -> Vec3A {
    let (at, last) = (at.max(Vec3::ZERO), size - 1);
    let corner = |bits: u32| {
        let step = UVec3::new(bits & 1, bits >> 1 & 1, bits >> 2);
        let (cell, weights) = ((at.as_uvec3().min(last) + step).min(last), 1.0 - (step.as_vec3() - at.fract()).abs());
        let texel = texels[((cell.z * size.y + cell.y) * size.x + cell.x) as usize];
        Vec3A::from(unpack(texel)) * weights.element_product()
    };
    (0..8).map(corner).sum()
}

pub struct Mapped<'a> {
    light: Vec3A,
    scene: &'a Arc<BakedScene>,
}

/// A light map's light where a ray has hit its mesh.
pub fn mapped(LightMap { scene, placement }: &LightMap, hit: TriangleHit) -> Mapped<'_> {
    let Bake { layouts, size, texels, .. } = &*scene.bake;
    let layout = &layouts[placement.layout as usize];
    let corners = layout.indices[3 * hit.triangle as usize..].iter().map(|&it| layout.corners[it as usize].at);
    let within: Vec2 = corners.zip(hit.barycentrics).map(|(at, weight)| Vec2::from(at) * weight).sum();
    let side = if hit.is_front { 0.0 } else { layout.size[1] as f32 };
    let at = Vec2::from(placement.at.map(f32::from)) + within + side * Vec2::Y;
    Mapped { light: blend(texels, UVec3::new(size[0], size[1], 1), at.extend(0.0)), scene }
}

impl Grid {
    fn new(scene: &Arc<BakedScene>, world: &World, lights: &[NodeId], eye: DVec3) -> Option<Self> {
        let grid_from_world = scene.grid_from_world(&world.graph, eye)?.as_affine3a();
        let [x, y, z] = [0, 1, 2].map(|row| grid_from_world.matrix3.row(row).normalize());
        Some(Self {
            scene: scene.clone(),
            outer_ambient: world.bakes.outer_ambient(scene, &world.graph, lights).as_vec3().into(),
            grid_from_world,
            rotation: Mat3A::from_cols(x, y, z).transpose(),
        })
    }

    fn size(&self) -> UVec3 {
        self.scene.bake.grid.size.into()
    }

    fn cell(&self, position: Vec3A) -> Vec3 {
        self.grid_from_world.transform_point3a(position).into()
    }

    fn normal(&self, world_normal: Vec3A) -> Vec3 {
        (self.rotation * world_normal).normalize().into()
    }

    fn sample(&self, texels: &[u32], cell: Vec3, normal: Vec3) -> Vec3A {
        let along = |axis: usize| {
            let first = (2 * axis + usize::from(normal[axis] < 0.0)) * self.size().element_product() as usize;
            blend(&texels[first..], self.size(), cell) * normal[axis].powi(2)
        };
        (0..3).map(along).sum()
    }

    fn sample_exposure(&self, cell: Vec3, normal: Vec3) -> Vec3A {
        self.scene.exposure.as_ref().map_or(Vec3A::ZERO, |texels| self.sample(texels, cell, normal))
    }

    fn light(&self, position: Vec3A, world_normal: Vec3A) -> Vec3A {
        let normal = self.normal(world_normal);
        let cell = self.cell(position) + 0.3 * normal;
        let [outer, near] = [Vec3::ZERO, cell].map(|cell| self.sample(&self.scene.bake.grid.light, cell, normal));
        outer.lerp(near, saturate(cell.y + 1.3))
    }

    fn inner_cell(&self, cell: Vec3) -> Vec3 {
        cell.max(Vec3::new(1.0, 0.0, 1.0)).min(self.size().as_vec3() - 2.0)
    }

    fn sky_at(&self, cell: Vec3, normal: Vec3) -> Sky {
        let inner = self.inner_cell(cell);
        let outward = (cell - inner).map(|it| it.signum() * saturate((it.abs() - PROBE_INSET) / (1.0 - PROBE_INSET)));
        let [share, indoors, share_indoors] = self.sample_exposure(inner + outward, normal).into();
        Sky { share: share.lerp(share_indoors / indoors.max(1e-4), saturate(INDOORS_GAIN * indoors)), indoors }
    }

    fn exposure(&self, position: Vec3A, world_normal: Vec3A) -> f32 {
        let normal = self.normal(world_normal);
        let cell = self.cell(position);
        let offset = normal * normal.abs().element_sum();
        let far = self.sky_at(cell + offset, normal);
        let near = self.sky_at(cell + 0.5 * offset, normal);
        let underside = saturate(-20.0 * (cell.y + PROBE_INSET) - normal.y);
        far.share.lerp(near.share, saturate(INDOORS_GAIN * (near.indoors - 0.55))).lerp(1.0, underside)
    }

    fn indoors(&self, position: Vec3A) -> f32 {
        let cell = self.cell(position);
        let inner = self.inner_cell(cell);
        let in_box = saturate(1.0 - 50.0 * ((cell - inner).abs().max_element() - PROBE_INSET))
            * saturate(200.0 * (cell.y + PROBE_INSET) - 0.5);
        if in_box > 0.0 { in_box * saturate(INDOORS_GAIN * self.sample_exposure(inner, Vec3::Y).y) } else { 0.0 }
    }
}

fn saturate(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

impl Indirect {
    /// The share of a live light that is not already in it.
    pub fn unbaked_share(&self, baked_in: i32) -> f32 {
        let is_in = |scene: u32| scene != 0 && (baked_in == scene as i32 || baked_in == EVERY_BAKE);
        if is_in(self.scene) { 0.0 } else { 1.0 - self.room.indoors * f32::from(is_in(self.room.scene)) }
    }
}

impl Probes {
    /// `lights` has the live lights.
    pub fn new(world: &World, lights: &[NodeId], eye: DVec3) -> Self {
        let grids = world.bakes.scenes().iter().filter_map(|scene| Grid::new(scene, world, lights, eye));
        let (inner, mut opened): (Vec<_>, Vec<_>) = grids.partition(|grid| grid.scene.is_inner());
        Self { opened: opened.pop(), scenes: InnerScenes(inner.iter().map(|grid| grid.scene.clone()).collect()), inner }
    }

    fn grid(&self, scene: u32) -> Option<&Grid> {
        self.inner.get(scene.checked_sub(1)? as usize)
    }

    fn room_at(&self, position: Vec3A, own_scene: u32) -> Room {
        let others = (1..).zip(&self.inner).filter(|&(scene, _)| scene != own_scene);
        let rooms = others.map(|(scene, grid)| Room { scene, indoors: grid.indoors(position) });
        rooms.filter(|room| room.indoors > 0.0).max_by(|a, b| a.indoors.total_cmp(&b.indoors)).unwrap_or_default()
    }

    /// `ambient` is that of the live lights.
    pub fn indirect(&self, position: Vec3A, normal: Vec3A, mapped: Option<Mapped>, ambient: Vec3A) -> Indirect {
        let scene = mapped.as_ref().map_or(0, |it| self.scenes.number(it.scene));
        let own = self.grid(scene);
        if let (Some(mapped), None) = (&mapped, own) {
            return Indirect { light: mapped.light, scene, room: Room::default() };
        }
        let opened = self.opened.as_ref().map(|grid| grid.light(position, normal));
        let mut light = opened.unwrap_or(own.map_or(ambient, |grid| grid.outer_ambient));
        let room = self.room_at(position, scene);
        if let Some(grid) = self.grid(room.scene) {
            let sky = grid.sky_at(grid.cell(position), grid.normal(normal)).share;
            let let_in = sky * opened.unwrap_or(grid.outer_ambient);
            light = light.lerp(grid.light(position, normal) + let_in, room.indoors);
        }
        if let Some((mapped, grid)) = mapped.zip(own) {
            light = mapped.light + grid.exposure(position, normal) * light;
        }
        Indirect { light, scene, room }
    }
}
