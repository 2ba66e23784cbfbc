//! Lights in their places, with their falloff and cones as in `lighting.wgsl`, and the light of a scene that has none.

use super::{bounds::Aabb, camera::Camera, exposure::LightUnit, ramps::smoothstep, sky::Sky};
use glam::{DAffine3, DQuat, DVec3, Vec3A};
use std::sync::LazyLock;
use vizir_formats::{
    scene::{Kind, Light as LightDesc, LightKind},
    transform::look_rotation,
};

/// A light that gives less irradiance than this is left out. It is under half a step of the darkest sRGB.
pub const MIN_IRRADIANCE: f32 = 1.5e-4;

/// The cascades that a directional light with no radius has beyond its own.
pub const FAR_CASCADES: u32 = 4;

/// A wider spot light needs a cube of shadow maps.
const MAX_SINGLE_MAP_FOV: f64 = 140.0;

/// Returns a light's cascades, or the faces that it has around it. That is 0 if it casts no shadows.
pub fn shadow_map_count(light: &LightDesc) -> u32 {
    match light.kind {
        _ if light.shadow_maps == 0 => 0,
        LightKind::Ambient => 0,
        LightKind::Directional => light.shadow_maps + if light.radius.is_none() { FAR_CASCADES } else { 0 },
        LightKind::Spot if light.fov <= MAX_SINGLE_MAP_FOV => 1,
        LightKind::Spot | LightKind::Point => 6,
    }
}

/// How a scene is shaded unless a pipeline is named. What is loaded later does not change it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Look {
    /// Blinn-Phong, with no tone mapping.
    #[default]
    Forward,
    /// Physically based: the scene has opened with an environment, a reflection probe or a metallic-roughness material.
    Physical,
}

/// A light in its place in the world. It shines along its -Z.
#[derive(Clone, Copy)]
pub struct Light<'a> {
    pub desc: &'a LightDesc,
    pub position: DVec3,
    pub rotation: DQuat,
    /// Its colour in its own unit, and what brings that into the scene's.
    own_color: DVec3,
    scale: f64,
}

impl<'a> Light<'a> {
    pub fn new(desc: &'a LightDesc, world_from_node: &DAffine3) -> Self {
        let rotation = look_rotation(world_from_node);
        Self { desc, position: world_from_node.translation, rotation, own_color: desc.color.into(), scale: 1.0 }
    }

    /// Returns a sky's key light: its sun or its moon. That of a sky which is not shown is black.
    pub fn of_sky(sky: Option<&Sky>) -> Self {
        static DESC: LazyLock<LightDesc> =
            LazyLock::new(|| LightDesc { shadow_maps: 4, split_lambda: 0.8, ..LightDesc::new(LightKind::Directional) });
        let lighting = sky.map(Sky::lighting);
        let to_light = lighting.map_or(DVec3::Y, |lighting| lighting.key_direction.as_dvec3());
        Self {
            desc: &DESC,
            position: DVec3::ZERO,
            rotation: look_rotation(&DAffine3::from_cols(DVec3::ZERO, DVec3::Y, to_light, DVec3::ZERO)),
            own_color: lighting.map_or(DVec3::ZERO, |lighting| lighting.key_color.as_dvec3()),
            scale: 1.0,
        }
    }

    /// Returns it with its true strength in a unit, if it is photometric.
    pub fn in_unit(self, unit: LightUnit) -> Self {
        Self { scale: unit.scale_of(self.desc), ..self }
    }

    pub fn color(&self) -> DVec3 {
        self.own_color * self.scale
    }

    /// Returns the light of a scene that has none. It shines from above the camera's left shoulder, so every side that
    /// comes into view is lit.
    pub fn headlight(camera_rotation: DQuat) -> Self {
        static DESC: LazyLock<LightDesc> =
            LazyLock::new(|| LightDesc { color: [0.7; 3], ..LightDesc::new(LightKind::Directional) });
        let aside = DQuat::from_rotation_arc(DVec3::NEG_Z, DVec3::new(0.3, -0.5, -0.8).normalize());
        Self { rotation: camera_rotation * aside, ..Self::new(&DESC, &DAffine3::IDENTITY) }
    }

    pub fn direction(&self) -> DVec3 {
        self.rotation * DVec3::NEG_Z
    }

    /// Returns whether it is a point or a spot light.
    pub fn is_lamp(&self) -> bool {
        matches!(self.desc.kind, LightKind::Spot | LightKind::Point)
    }

    /// Returns the greatest of its red, green and blue.
    pub fn brightness(&self) -> f64 {
        self.color().abs().max_element()
    }

    /// Returns the distance beyond which it gives less than [`MIN_IRRADIANCE`].
    pub fn influence_radius(&self) -> f64 {
        self.reach(MIN_IRRADIANCE.into())
    }

    pub fn influence_bounds(&self) -> Aabb {
        self.bounds(self.influence_radius())
    }

    /// Returns the distance beyond which it gives less than an irradiance.
    pub fn reach(&self, irradiance: f64) -> f64 {
        let [constant, linear, quadratic] = self.desc.attenuation.map(|term| term.max(0.0));
        let rest = (self.brightness() / irradiance - constant).max(0.0);
        // The root of the quadratic, in the form that also holds when its leading term is 0.
        let root = 2.0 * rest / (linear + (linear * linear + 4.0 * quadratic * rest).sqrt());
        root.min(self.desc.range())
    }

    /// Returns a box around all that it lights within a radius.
    pub fn bounds(&self, radius: f64) -> Aabb {
        match self.desc.kind {
            LightKind::Directional | LightKind::Ambient => Aabb::EVERYWHERE,
            LightKind::Spot if self.desc.fov < 120.0 => {
                let base = Camera::square(self.position, self.rotation, self.desc.fov, [0.0, radius]).corners(radius);
                base.into_iter().chain([DVec3::ZERO]).map(|corner| self.position + self.rotation * corner).collect()
            }
            LightKind::Spot | LightKind::Point => Aabb::around(self.position, radius),
        }
    }

    /// Returns the light for shading points that are relative to `origin`, or `None` if it is ambient or black.
    pub fn punctual(&self, origin: DVec3) -> Option<PunctualLight> {
        let desc = self.desc;
        let cosine = |full_angle: f64| (full_angle.to_radians() / 2.0).cos() as f32;
        let cos_outer = cosine(desc.fov.min(360.0));
        (desc.kind != LightKind::Ambient && self.own_color != DVec3::ZERO).then(|| PunctualLight {
            kind: desc.kind,
            position: single(self.position - origin),
            direction: single(self.direction()),
            color: single(self.color()),
            range: desc.range() as f32,
            fade_start: desc.fade_start.clamp(0.0, 0.999 * desc.range()) as f32,
            influence_radius: self.influence_radius() as f32,
            attenuation: single(desc.attenuation.into()),
            cos_outer,
            cos_inner: cosine(desc.hotspot).max(cos_outer + 1e-4),
            exponent: desc.exponent as f32,
        })
    }
}

fn single(vector: DVec3) -> Vec3A {
    vector.as_vec3().into()
}

/// A point, spot or directional light as shading takes it, on the GPU and the CPU alike.
#[derive(Clone, Copy)]
pub struct PunctualLight {
    pub kind: LightKind,
    pub position: Vec3A,
    pub direction: Vec3A,
    pub color: Vec3A,
    /// The distance at which it has faded to nothing.
    pub range: f32,
    /// The distance, less than `range`, at which it starts to fade.
    pub fade_start: f32,
    /// The distance beyond which it gives less than [`MIN_IRRADIANCE`].
    pub influence_radius: f32,
    /// The constant, linear and quadratic terms.
    pub attenuation: Vec3A,
    /// The cosines of half the angle of its cone, and of its hotspot.
    pub cos_outer: f32,
    pub cos_inner: f32,
    /// A spot light is also dimmed by this power of the cosine to its axis.
    pub exponent: f32,
}

/// How a light falls on a point, before shadows and before the cosine at the surface.
pub struct Incidence {
    /// A unit vector.
    pub to_light: Vec3A,
    /// Infinite for a directional light.
    pub distance: f32,
    /// The share of the light's colour that arrives.
    pub falloff: f32,
}

impl PunctualLight {
    /// Returns the unit vector from a point towards it, and its distance.
    #[inline]
    pub fn seen_from(&self, point: Vec3A) -> (Vec3A, f32) {
        if self.kind == LightKind::Directional {
            return (-self.direction, f32::INFINITY);
        }
        let distance = self.position.distance(point).max(1e-6);
        ((self.position - point) / distance, distance)
    }

    /// Returns how the light falls on a point, or `None` beyond its influence radius.
    #[inline]
    pub fn incidence(&self, point: Vec3A) -> Option<Incidence> {
        let is_local = self.kind != LightKind::Directional;
        if is_local && self.position.distance_squared(point) >= self.influence_radius * self.influence_radius {
            return None;
        }
        let (to_light, distance) = self.seen_from(point);
        let mut falloff = 1.0;
        if is_local {
            let faded = (distance - self.fade_start).max(0.0) / (self.range - self.fade_start);
            let window = (1.0 - faded * faded).max(0.0);
            falloff = window / self.attenuation.dot(Vec3A::new(1.0, distance, distance * distance)).max(1.0);
        }
        if self.kind == LightKind::Spot {
            let cosine = -self.direction.dot(to_light);
            falloff *= smoothstep(self.cos_outer, self.cos_inner, cosine) * cosine.max(1e-6).powf(self.exponent);
        }
        Some(Incidence { to_light, distance, falloff })
    }
}

/// Hemispheric ambient light: the irradiance on surfaces that face up, and on those that face down.
#[derive(Clone, Copy)]
pub struct AmbientLight {
    pub up: DVec3,
    pub down: DVec3,
}

impl AmbientLight {
    /// Returns the sum of the ambient ones among `lights`, or a dim default, without which shadows would be pure black.
    /// Under the [headlight](Light::headlight) it is brighter, and under an environment there is no default.
    pub fn new<'a>(lights: impl Iterator<Item = Light<'a>>, has_headlight: bool, has_environment: bool) -> Self {
        let ambient = lights.filter(|light| light.desc.kind == LightKind::Ambient);
        let sum = ambient.map(|light| light.color()).reduce(|a, b| a + b);
        let sum = sum.or(has_environment.then_some(DVec3::ZERO));
        let up = sum.unwrap_or(DVec3::splat(0.05));
        let down = sum.unwrap_or(DVec3::splat(0.03));
        match has_headlight {
            true => Self { up: up.max(DVec3::splat(0.3)), down: down.max(DVec3::splat(0.12)) },
            false => Self { up, down },
        }
    }

    #[inline]
    pub fn irradiance(&self, normal: Vec3A) -> Vec3A {
        single(self.down).lerp(single(self.up), 0.5 + 0.5 * normal.y)
    }

    /// Returns the radiance of a sky that gives this irradiance, which has two thirds of the sky's gradient.
    pub fn radiance(&self, direction: Vec3A) -> Vec3A {
        self.irradiance(1.5 * direction).max(Vec3A::ZERO)
    }
}

/// The kinds of light and fog that a scene has. Hidden nodes count, so that switching one on changes none of these.
#[derive(Clone, Copy, PartialEq)]
pub struct LightingFeatures {
    /// The scene has no light but ambient ones and no environment, and so gets the [headlight](Light::headlight).
    pub needs_headlight: bool,
    /// The scene has a directional light, or the headlight.
    pub has_sun: bool,
    /// The scene has a point or spot light, or a second directional one.
    pub has_further_lights: bool,
    /// The scene has an environment with a map, a sky, or either.
    pub has_map: bool,
    pub has_sky: bool,
    pub has_environment: bool,
    pub has_reflection_probes: bool,
    pub has_fog: bool,
    pub has_linear_fog: bool,
}

impl LightingFeatures {
    pub fn of<'a>(nodes: impl Iterator<Item = &'a Kind>) -> Self {
        let mut directional = 0;
        let mut local = 0;
        let mut has_map = false;
        let mut has_sky = false;
        let mut has_reflection_probes = false;
        let mut has_fog = false;
        let mut has_linear_fog = false;
        for node in nodes {
            match node {
                Kind::Light(light) if light.kind == LightKind::Directional => directional += 1,
                Kind::Light(light) if light.kind != LightKind::Ambient => local += 1,
                Kind::Environment(_) => has_map = true,
                Kind::Outdoors(_) => has_sky = true,
                Kind::ReflectionProbe(_) => has_reflection_probes = true,
                Kind::Fog(fog) => {
                    has_fog = true;
                    has_linear_fog |= fog.end.is_some();
                }
                _ => {}
            }
        }
        let has_environment = has_map || has_sky;
        let needs_headlight = directional + local == 0 && !has_environment;
        Self {
            needs_headlight,
            has_sun: directional > 0 || has_sky || needs_headlight,
            has_further_lights: local > 0 || directional > 1,
            has_map,
            has_sky,
            has_environment,
            has_reflection_probes,
            has_fog,
            has_linear_fog,
        }
    }
}
