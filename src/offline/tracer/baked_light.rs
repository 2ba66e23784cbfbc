//! Reads light maps and irradiance probes, as `light_map.wgsl` and `probes.wgsl` do.

use crate::{
    model::ramps::saturate,
    raycast::TriangleHit,
    scene::{
        bakes::{BakedScene, EVERY_BAKE, InnerScenes, LightMap},
        graph::NodeId,
        world::World,
    },
};
use glam::{Affine3A, DVec3, FloatExt, IVec3, Mat3A, UVec2, UVec3, Vec2, Vec3, Vec3A};
use std::sync::Arc;
use vizir_formats::bake::{Bake, BakeVersion, unpack_rgb9e5};

/// How far a scene's box extends past its first and last inner probes, in steps.
const PROBE_INSET: f32 = 0.3;
/// How far before a surface the probes are read, in steps, with and without divided cells.
const LIFT: f32 = 0.03;
const LIFT_WITHOUT_WALLS: f32 = 0.3;
/// A point counts as wholly indoors once an eighth of its probes' weight is.
const INDOORS_GAIN: f32 = 8.0;

/// Interpolates the texels around a point of a volume, in which x runs fastest.
fn trilinear(texels: &[u32], size: UVec3, point: Vec3) -> Vec3A {
    let point = point.max(Vec3::ZERO);
    let last = size - 1;
    let corner = |bits: u32| {
        let step = UVec3::new(bits & 1, bits >> 1 & 1, bits >> 2);
        let cell = (point.as_uvec3().min(last) + step).min(last);
        let weights = 1.0 - (step.as_vec3() - point.fract()).abs();
        let texel = texels[((cell.z * size.y + cell.y) * size.x + cell.x) as usize];
        Vec3A::from(unpack_rgb9e5(texel)) * weights.element_product()
    };
    (0..8).map(corner).sum()
}

/// A light map's value where a ray has hit its mesh.
pub struct LightMapSample<'a> {
    irradiance: Vec3A,
    scene: &'a Arc<BakedScene>,
}

impl<'a> LightMapSample<'a> {
    pub fn new(light_map: &'a LightMap, hit: TriangleHit) -> Self {
        let LightMap { scene, placement } = light_map;
        let Bake { layouts, size, texels, .. } = &*scene.bake;
        let layout = &layouts[placement.layout as usize];
        let vertices =
            layout.indices[3 * hit.triangle as usize..].iter().map(|&index| layout.corners[index as usize].at);
        let in_layout: Vec2 = vertices.zip(hit.barycentrics).map(|(vertex, weight)| Vec2::from(vertex) * weight).sum();
        let side_offset = if hit.is_front { 0.0 } else { layout.size[1] as f32 };
        let texel = Vec2::from(placement.at.map(f32::from)) + in_layout + side_offset * Vec2::Y;
        let first = texel.as_uvec2().min(UVec2::from(*size) - 1);
        let filtered = trilinear(texels, UVec3::new(size[0], size[1], 1), texel.extend(0.0));
        let patch = scene.bake.patch(first.y * size[0] + first.x);
        let irradiance = patch.map_or(filtered, |patch| patch.irradiance(texel.fract(), filtered.into()).into());
        Self { irradiance, scene }
    }
}

/// The probes of one baked scene. Its cells are positions in which probes stand at whole numbers.
struct ProbeGrid {
    scene: Arc<BakedScene>,
    /// The ambient light that its bake lacks.
    outer_ambient: Vec3A,
    /// Takes eye-relative positions to cells.
    grid_from_world: Affine3A,
    /// Takes directions to the grid's axes, with no change of length.
    rotation: Mat3A,
}

/// The sky visibility at a point among the probes.
struct SkySample {
    /// The share of the outer ambient light that arrives.
    visibility: f32,
    /// The weight of the probes that are indoors.
    indoors: f32,
}

impl ProbeGrid {
    fn new(scene: &Arc<BakedScene>, world: &World, lights: &[NodeId], eye: DVec3) -> Option<Self> {
        let grid_from_world = scene.grid_from_world(&world.graph, eye)?.as_affine3a();
        let [x, y, z] = [0, 1, 2].map(|row| grid_from_world.matrix3.row(row).normalize());
        Some(Self {
            scene: scene.clone(),
            outer_ambient: world.bakes.outer_ambient(scene, &world.graph, lights).as_vec3a(),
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

    /// Weighs the three faces that a normal is turned to by the squares of its components.
    fn sample_ambient_cubes(&self, texels: &[u32], cell: Vec3, normal: Vec3) -> Vec3A {
        let along = |axis: usize| {
            let first = (2 * axis + usize::from(normal[axis] < 0.0)) * self.size().element_product() as usize;
            trilinear(&texels[first..], self.size(), cell) * normal[axis].powi(2)
        };
        (0..3).map(along).sum()
    }

    /// Returns the three channels that `bake::sky_visibility` writes.
    fn sample_sky_visibility(&self, cell: Vec3, normal: Vec3) -> Vec3A {
        self.scene.sky_visibility.as_ref().map_or(Vec3A::ZERO, |texels| self.sample_ambient_cubes(texels, cell, normal))
    }

    /// Returns the irradiance a little way before a surface. Below the grid it fades to that of the outer layer.
    fn irradiance(&self, position: Vec3A, world_normal: Vec3A) -> Vec3A {
        let normal = self.normal(world_normal);
        let bake = &self.scene.bake;
        let cell =
            self.cell(position) + normal * if bake.version >= BakeVersion::V3 { LIFT } else { LIFT_WITHOUT_WALLS };
        let outside = self.sample_ambient_cubes(&bake.grid.light, Vec3::ZERO, normal);
        outside.lerp(self.visible_light(cell, normal), saturate(cell.y + 1.3))
    }

    /// Blends the light of the probes that are on a cell's side of the walls.
    fn visible_light(&self, cell: Vec3, normal: Vec3) -> Vec3A {
        let bake = &self.scene.bake;
        let sample = |cell| self.sample_ambient_cubes(&bake.grid.light, cell, normal);
        let size = self.size().as_ivec3();
        let inside = cell.min((size - 1).as_vec3()).max(Vec3::ZERO);
        let first = inside.as_ivec3().min(size - 2).max(IVec3::ZERO);
        let Some(divided) = bake.divided_cell(((first.z * size.y + first.y) * size.x + first.x) as u32) else {
            return sample(cell);
        };
        let probes = divided.probes_at(inside - first.as_vec3(), bake.occluders_of(divided.index));
        probes.map(|(offset, weight)| sample((first + offset).as_vec3()) * weight).sum()
    }

    /// Returns the nearest cell that the outer layer of probes has no part in.
    fn inner_cell(&self, cell: Vec3) -> Vec3 {
        cell.max(Vec3::new(1.0, 0.0, 1.0)).min(self.size().as_vec3() - 2.0)
    }

    /// Returns the sky visibility at a cell. Where probes indoors have any weight, they alone count.
    fn sky_at(&self, cell: Vec3, normal: Vec3) -> SkySample {
        let inner = self.inner_cell(cell);
        let past_box = |steps: f32| steps.signum() * saturate((steps.abs() - PROBE_INSET) / (1.0 - PROBE_INSET));
        let [visibility, indoors, product] =
            self.sample_sky_visibility(inner + (cell - inner).map(past_box), normal).into();
        let indoor_visibility = product / indoors.max(1e-4);
        SkySample { visibility: visibility.lerp(indoor_visibility, saturate(INDOORS_GAIN * indoors)), indoors }
    }

    /// Returns the sky visibility of the scene's own surface. It is read a step away, clear of the probes behind that,
    /// or half a step away if that is indoors.
    fn surface_sky_visibility(&self, position: Vec3A, world_normal: Vec3A) -> f32 {
        let normal = self.normal(world_normal);
        let cell = self.cell(position);
        let offset = normal * normal.abs().element_sum();
        let far = self.sky_at(cell + offset, normal);
        let near = self.sky_at(cell + 0.5 * offset, normal);
        let underside = saturate(-20.0 * (cell.y + PROBE_INSET) - normal.y);
        far.visibility.lerp(near.visibility, saturate(INDOORS_GAIN * (near.indoors - 0.55))).lerp(1.0, underside)
    }

    /// Returns how far a position is indoors, from 0 outside the scene's rooms to 1 inside.
    fn indoors(&self, position: Vec3A) -> f32 {
        let cell = self.cell(position);
        let inner = self.inner_cell(cell);
        let in_box = saturate(1.0 - 50.0 * ((cell - inner).abs().max_element() - PROBE_INSET))
            * saturate(200.0 * (cell.y + PROBE_INSET) - 0.5);
        if in_box > 0.0 { in_box * saturate(INDOORS_GAIN * self.sample_sky_visibility(inner, Vec3::Y).y) } else { 0.0 }
    }
}

/// The inner scene, other than a surface's own, in whose rooms the surface is.
#[derive(Clone, Copy, Default)]
struct EnclosingScene {
    /// 0 if there is none.
    number: u32,
    /// How far the surface is indoors, from 0 to 1.
    indoors: f32,
}

/// The light that a surface gets from bakes and ambient lights.
pub struct IndirectLight {
    pub irradiance: Vec3A,
    /// The number of the inner scene whose light map it has, or 0.
    own_scene: u32,
    enclosing: EnclosingScene,
}

impl IndirectLight {
    /// Returns the share of a live light that is not already in it.
    pub fn unbaked_share(&self, baked_in: i32) -> f32 {
        let is_in = |scene: u32| scene != 0 && (baked_in == scene as i32 || baked_in == EVERY_BAKE);
        if is_in(self.own_scene) { 0.0 } else { 1.0 - self.enclosing.indoors * f32::from(is_in(self.enclosing.number)) }
    }
}

/// The probes of the baked scenes that are shown.
pub struct Probes {
    opened: Option<ProbeGrid>,
    pub inner_scenes: InnerScenes,
    /// A grid for each of the inner scenes.
    inner: Vec<ProbeGrid>,
}

impl Probes {
    /// `lights` has the live lights.
    pub fn new(world: &World, lights: &[NodeId], eye: DVec3) -> Self {
        let grids = world.bakes.scenes().iter().filter_map(|scene| ProbeGrid::new(scene, world, lights, eye));
        let (inner, mut opened): (Vec<_>, Vec<_>) = grids.partition(|grid| grid.scene.is_inner());
        let inner_scenes = InnerScenes(inner.iter().map(|grid| grid.scene.clone()).collect());
        Self { opened: opened.pop(), inner_scenes, inner }
    }

    fn inner_grid(&self, number: u32) -> Option<&ProbeGrid> {
        self.inner.get(number.checked_sub(1)? as usize)
    }

    fn enclosing_scene(&self, position: Vec3A, own_scene: u32) -> EnclosingScene {
        let others = (1..).zip(&self.inner).filter(|&(number, _)| number != own_scene);
        let scenes = others.map(|(number, grid)| EnclosingScene { number, indoors: grid.indoors(position) });
        scenes.filter(|scene| scene.indoors > 0.0).max_by(|a, b| a.indoors.total_cmp(&b.indoors)).unwrap_or_default()
    }

    /// `ambient` is the irradiance from the live ambient lights.
    pub fn indirect(
        &self,
        position: Vec3A,
        normal: Vec3A,
        light_map: Option<LightMapSample>,
        ambient: Vec3A,
    ) -> IndirectLight {
        let own_scene = light_map.as_ref().map_or(0, |sample| self.inner_scenes.number(sample.scene));
        let own_grid = self.inner_grid(own_scene);
        let left_out = self.opened.as_ref().map_or(Vec3A::ZERO, |grid| grid.outer_ambient);
        if let (Some(sample), None) = (&light_map, own_grid) {
            // The opened scene's light map holds all other indirect light.
            return IndirectLight {
                irradiance: sample.irradiance + left_out,
                own_scene,
                enclosing: EnclosingScene::default(),
            };
        }
        let opened = self.opened.as_ref().map(|grid| grid.irradiance(position, normal) + left_out);
        let mut irradiance = opened.unwrap_or(own_grid.map_or(ambient, |grid| grid.outer_ambient));
        let enclosing = self.enclosing_scene(position, own_scene);
        if let Some(grid) = self.inner_grid(enclosing.number) {
            let visibility = grid.sky_at(grid.cell(position), grid.normal(normal)).visibility;
            let from_outside = visibility * opened.unwrap_or(grid.outer_ambient);
            irradiance = irradiance.lerp(grid.irradiance(position, normal) + from_outside, enclosing.indoors);
        }
        if let Some((sample, grid)) = light_map.zip(own_grid) {
            irradiance = sample.irradiance + grid.surface_sky_visibility(position, normal) * irradiance;
        }
        IndirectLight { irradiance, own_scene, enclosing }
    }
}
