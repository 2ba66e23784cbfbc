//! Packs a view's lights and fog for the built-in shaders, which shade with all lights in one pass.
//!
//! This is tiled forward shading (Olsson and Assarsson, "Tiled Shading", 2011): the picture is cut into tiles, and each
//! gets a list of the lights that may reach it.

use super::frame_data::FrameData;
use crate::{
    model::{
        bounds::Aabb,
        camera::Camera,
        fog::Fog,
        light::{AmbientLight, Light, LightingFeatures},
    },
    render::{
        gpu_scene::baked_light::BakeKinds,
        shader::{
            interface::{self, FrameUniforms, GpuLight},
            program::{HAS_ENVIRONMENT, PHYSICAL, SceneDefines},
        },
    },
    scene::{bakes::EVERY_BAKE, graph::Node},
};
use glam::{DQuat, DVec2, DVec3, Vec4Swizzles};
use std::ops::Range;
use vizir_formats::{pipeline::Lighting, scene::LightKind};

/// The define under which shaders read the shadow maps.
pub const HAS_SHADOWS: &str = "HAS_SHADOWS";

/// The tiles along each side of the picture. `engine.wgsl` has the same number.
const TILES: usize = 16;

/// A light node, as one view has it.
pub struct ViewLight<'a> {
    pub light: Light<'a>,
    pub node: &'a Node,
    /// Its layers of the shadow maps.
    pub shadow_layers: Range<u32>,
    /// The number of the inner baked scene that already has its light, or 0.
    pub baked_in: i32,
}

/// What shaders are compiled for, and shadow maps sized for. Hidden nodes count, so that switching a light on compiles
/// nothing.
#[derive(Clone, Copy, PartialEq)]
pub struct SceneFeatures {
    pub lighting: LightingFeatures,
    pub bakes: BakeKinds,
    /// The layers that the lights need of the shadow maps. It is 0 while shadows are off.
    pub shadow_layers: u32,
}

impl SceneFeatures {
    /// Baked light leaves no need for the headlight.
    fn has_headlight(&self) -> bool {
        self.lighting.needs_headlight && !self.bakes.opened_scene
    }

    /// `engine.wgsl` explains the names.
    pub fn defines(&self, lighting: Lighting) -> SceneDefines {
        let LightingFeatures { needs_headlight, has_sun, has_further_lights, has_environment, has_fog, has_linear_fog } =
            self.lighting;
        let defines = [
            ("HAS_SUN", has_sun && !needs_headlight || self.has_headlight()),
            ("HAS_LAMPS", has_further_lights),
            (HAS_SHADOWS, self.shadow_layers > 0),
            (HAS_ENVIRONMENT, has_environment),
            ("HAS_FOG", has_fog),
            ("HAS_LINEAR_FOG", has_linear_fog),
            ("HAS_INNER_BAKE", self.bakes.inner_scenes),
            ("HAS_BAKE", self.bakes.opened_scene),
            (PHYSICAL, lighting == Lighting::Physical),
        ];
        defines.into_iter().filter_map(|(name, is_defined)| is_defined.then_some(name)).collect()
    }
}

pub fn pack_fog(fog: &Fog, uniforms: &mut FrameUniforms) {
    uniforms.fog_color = fog.color.into();
    uniforms.fog_density = fog.density;
    uniforms.fog_start = fog.start;
    uniforms.fog_slope = fog.slope;
}

pub struct LightPacker<'a> {
    pub features: SceneFeatures,
    pub camera: &'a Camera,
    /// The rotation that the headlight turns with, which all the screens of a camera share.
    pub head_rotation: DQuat,
    /// What shaders see as 0, 0, 0.
    pub origin: DVec3,
}

impl LightPacker<'_> {
    /// The first directional light goes into the uniforms, and the others into the tiles' lists.
    pub fn pack(&self, lights: &[ViewLight], uniforms: &mut FrameUniforms, data: &mut FrameData) {
        let has_headlight = self.features.has_headlight();
        let ambient = AmbientLight::new(
            lights.iter().map(|light| light.light),
            has_headlight,
            self.features.lighting.has_environment,
        );
        uniforms.ambient_up = interface::row(ambient.up, 0.0);
        uniforms.ambient_down = interface::row(ambient.down, 0.0);

        let mut sun = None;
        if has_headlight {
            sun = self.to_gpu(&Light::headlight(self.head_rotation), &(0..0), EVERY_BAKE);
        }
        let frustum = self.camera.frustum();
        let mut light_tiles = Vec::new();
        for ViewLight { light, shadow_layers, baked_in, .. } in lights {
            let Some(packed) = self.to_gpu(light, shadow_layers, *baked_in) else { continue };
            let bounds = light.bounds(light.influence_radius());
            if light.desc.kind == LightKind::Directional && sun.is_none() {
                sun = Some(packed);
            } else if frustum.touches(&bounds) {
                data.lights.push(packed);
                light_tiles.push(TileRect::covering(&bounds, self.camera));
            }
        }
        uniforms.sun = sun.unwrap_or(uniforms.sun);
        uniforms.light_count = data.lights.len() as u32;
        if self.features.lighting.has_further_lights {
            write_light_lists(&light_tiles, &mut data.light_tiles);
        }
    }

    /// Returns `None` for an ambient light, and for a black one.
    fn to_gpu(&self, light: &Light, shadow_layers: &Range<u32>, baked_in: i32) -> Option<GpuLight> {
        let punctual = light.punctual(self.origin)?;
        Some(GpuLight {
            position: punctual.position.into(),
            radius: punctual.range,
            direction: punctual.direction.into(),
            kind: f32::from(punctual.kind as u8),
            color: punctual.color.into(),
            exponent: punctual.exponent,
            attenuation: punctual.attenuation.extend(baked_in as f32).into(),
            cone: [punctual.cos_outer, punctual.cos_inner],
            first_shadow: shadow_layers.start,
            shadows: shadow_layers.len() as u32,
            fade_start: punctual.fade_start,
            padding: [0.0; 3],
        })
    }
}

struct TileRect {
    columns: Range<usize>,
    rows: Range<usize>,
}

impl TileRect {
    /// Returns the tiles that a box may cover.
    fn covering(bounds: &Aabb, camera: &Camera) -> Self {
        let clip_from_world = camera.clip_from_world(DVec3::ZERO);
        let mut low = DVec2::MAX;
        let mut high = DVec2::MIN;
        for corner in bounds.corners() {
            let clip = clip_from_world * corner.extend(1.0);
            if clip.w <= 0.0 {
                return Self { columns: 0..TILES, rows: 0..TILES };
            }
            low = low.min(clip.xy() / clip.w);
            high = high.max(clip.xy() / clip.w);
        }
        let tile = |ndc: f64| ((ndc + 1.0) / 2.0 * TILES as f64).clamp(0.0, TILES as f64);
        let [columns, rows] = [0, 1].map(|axis| tile(low[axis]) as usize..tile(high[axis]).ceil() as usize);
        Self { columns, rows }
    }
}

/// Writes where each tile's list starts and ends, and then the lists.
fn write_light_lists(lights: &[TileRect], lists: &mut Vec<u32>) {
    lists.resize(2 * TILES * TILES, 0);
    for tile in 0..TILES * TILES {
        let covers_tile =
            |rect: &TileRect| rect.columns.contains(&(tile % TILES)) && rect.rows.contains(&(tile / TILES));
        lists[2 * tile] = lists.len() as u32;
        lists.extend((0..lights.len() as u32).filter(|&index| covers_tile(&lights[index as usize])));
        lists[2 * tile + 1] = lists.len() as u32;
    }
}
