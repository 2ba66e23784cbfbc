//! What a view's shaders are told of the environment: its light, the sky, the weather, interiors and fog.

use crate::{
    model::{bounds::Frustum, fog::Fog, sky::Sky, weather::shelter::Shelter},
    render::{
        cull::lod::LodSelector,
        draw::lighting,
        gpu_scene::{GpuScene, probe_layers, reflection_probes::Capture},
        passes::shelter,
        shader::interface::{self, FrameUniforms, Row},
    },
    scene::world::World,
};
use glam::DVec3;

/// The environment of one view.
pub struct ViewAtmosphere<'a> {
    pub world: &'a World,
    /// For a reflection, the eye that looks into the mirror or the water.
    pub eye: DVec3,
    /// What shaders see as 0, 0, 0.
    pub origin: DVec3,
    /// For a reflection, where its camera is: behind the mirror or under the water.
    pub mirrored_eye: Option<DVec3>,
    pub is_in_water: bool,
    /// Present while a reflection probe is drawn. That is dry and free of fog, so that the weather costs no capture.
    pub capture: Option<Capture<'a>>,
}

impl ViewAtmosphere<'_> {
    /// Returns the sky if rain or snow falls or lies.
    fn precipitating_sky(&self) -> Option<&Sky> {
        self.world.sky().filter(|sky| self.capture.is_none() && sky.conditions.has_precipitation())
    }

    /// Returns where the shelter map lies, if the view reads it.
    pub fn shelter(&self) -> Option<Shelter> {
        self.precipitating_sky().map(|sky| Shelter::new(sky, self.eye))
    }

    /// Returns whether surfaces may be wet or white.
    pub fn is_weathered(&self) -> bool {
        self.precipitating_sky().is_some_and(|sky| sky.conditions.covers_surfaces())
    }

    pub fn write_uniforms(&self, scene: &GpuScene, lod: &LodSelector, uniforms: &mut FrameUniforms) {
        let Self { world, origin, capture, .. } = *self;
        scene.environment_light.write_uniforms(world, origin, uniforms);
        if let Some(mirrored_eye) = self.mirrored_eye.filter(|_| self.is_in_water) {
            // Water shows the sun and the moon as the highlight of their light.
            [uniforms.sky.sun_disc, uniforms.sky.moon_disc] = [[0.0; 3]; 2];
            uniforms.water_above_eye = (self.eye.y - mirrored_eye.y) as f32 / 2.0;
        }
        probe_layers::write_uniforms(world, capture.and_then(|capture| capture.layer), uniforms);
        lighting::pack_fog(&if capture.is_some() { Fog::default() } else { world.fog() }, uniforms);
        if let Some((sky, shelter)) = self.precipitating_sky().zip(self.shelter()) {
            uniforms.weather = shelter::uniforms(sky, &shelter, origin, lod);
        }
    }

    /// Lists the interiors that the view looks through. `interiors.wgsl` has the layout.
    pub fn write_interiors(&self, frustum: &Frustum, uniforms: &mut FrameUniforms, rows: &mut Vec<Row>) {
        let Some(sky) = self.world.sky().filter(|_| self.capture.is_none()) else { return };
        let first_row = rows.len() as u32;
        let interiors = sky.interiors.largest_from(self.eye);
        // A reflection's rays reach the mirror through the image of the air around the eye.
        let around_eye = interiors.iter().filter(|interior| interior.contains(self.eye));
        let images = around_eye.filter_map(|interior| interior.mirrored(self.eye, self.mirrored_eye?));
        for interior in interiors.iter().copied().chain(images).filter(|it| frustum.touches(&it.bounds)) {
            rows.extend(interface::affine_rows(&interior.cube_from(self.origin)));
        }
        uniforms.interior_rows = [first_row, rows.len() as u32];
    }
}
