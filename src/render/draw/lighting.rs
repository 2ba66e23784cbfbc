//! Packs a view's lights and fog for the built-in shaders, which shade with all lights in one pass.

use super::{clusters::ClusterBuilder, frame_data::FrameData};
use crate::{
    model::{
        beams::BeamAir,
        camera::Camera,
        fog::Fog,
        light::{AmbientLight, Light, LightingFeatures},
    },
    render::{
        gpu_scene::baked_light::BakeKinds,
        shader::{
            interface::{self, FrameUniforms, GpuLight},
            program::{HAS_ENVIRONMENT, HAS_SKY, PHYSICAL, SceneDefines},
        },
    },
    scene::{
        bakes::EVERY_BAKE,
        graph::{Node, NodeId},
    },
};
use glam::{DQuat, DVec3};
use std::ops::Range;
use vizir_formats::{pipeline::Lighting, scene::LightKind};

/// The define under which shaders read the shadow maps.
pub const HAS_SHADOWS: &str = "HAS_SHADOWS";

/// A light node, as one view has it.
pub struct ViewLight<'a> {
    pub id: NodeId,
    pub light: Light<'a>,
    pub node: &'a Node,
    /// Its part of the frame's shadow layers.
    pub shadow_layers: Range<u32>,
    /// The number of the inner baked scene that already has its light, or 0.
    pub baked_in: i32,
}

/// The pages of the shadow atlas.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ShadowPages {
    pub cascades: u32,
    /// These follow those of the cascades.
    pub lamps: u32,
}

impl ShadowPages {
    pub fn count(self) -> u32 {
        self.cascades + self.lamps
    }
}

/// What shaders are compiled for, and shadow maps sized for. Hidden nodes count, so that switching a light on compiles
/// nothing.
#[derive(Clone, Copy, PartialEq)]
pub struct SceneFeatures {
    pub lighting: LightingFeatures,
    pub bakes: BakeKinds,
    /// There are none while shadows are off.
    pub shadow_pages: ShadowPages,
}

impl SceneFeatures {
    /// Baked light leaves no need for the headlight.
    fn has_headlight(&self) -> bool {
        self.lighting.needs_headlight && !self.bakes.opened_scene
    }

    /// `engine.wgsl` explains the names.
    pub fn defines(&self, lighting: Lighting) -> SceneDefines {
        let LightingFeatures {
            needs_headlight,
            has_sun,
            has_further_lights,
            has_map,
            has_sky,
            has_environment,
            has_reflection_probes,
            has_fog,
            has_linear_fog,
        } = self.lighting;
        let defines = [
            ("HAS_SUN", has_sun && !needs_headlight || self.has_headlight()),
            ("HAS_LAMPS", has_further_lights),
            (HAS_SHADOWS, self.shadow_pages.count() > 0),
            (HAS_ENVIRONMENT, has_environment),
            ("HAS_ENVIRONMENT_MAP", has_map),
            (HAS_SKY, has_sky),
            ("HAS_REFLECTION_PROBES", has_reflection_probes && lighting == Lighting::Physical),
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
    pub air: BeamAir<'a>,
}

impl LightPacker<'_> {
    /// The first directional light goes into the uniforms, and the others into the clusters' lists.
    pub fn pack(
        &self,
        lights: &[ViewLight],
        clusters: &mut ClusterBuilder,
        uniforms: &mut FrameUniforms,
        data: &mut FrameData,
    ) {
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
        for ViewLight { light, shadow_layers, baked_in, .. } in lights {
            let Some(packed) = self.to_gpu(light, shadow_layers, *baked_in) else { continue };
            if light.desc.kind == LightKind::Directional && sun.is_none() {
                sun = Some(packed);
            } else if frustum.touches(&light.influence_bounds()) {
                clusters.add(data.lights.len() as u32, light, self.camera);
                data.lights.push(packed);
            }
        }
        uniforms.sun = sun.unwrap_or(uniforms.sun);
        uniforms.light_count = data.lights.len() as u32;
        if self.features.lighting.has_further_lights {
            data.most_cluster_lights = clusters.finish(&mut data.light_tiles);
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
            reach: punctual.influence_radius,
            beam: self.air.strength_of(light),
            padding: 0.0,
        })
    }
}
