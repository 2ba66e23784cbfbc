//! How a point of a surface reflects light.

use glam::Vec3A;

/// Lambertian diffuse reflection with a Blinn-Phong highlight (Blinn 1977), as in `lighting.wgsl`.
#[derive(Clone, Copy)]
pub struct Brdf {
    /// The share of the irradiance that is reflected diffusely.
    pub albedo: Vec3A,
    pub(super) specular: Vec3A,
    pub(super) shininess: f32,
}

impl Brdf {
    pub fn blinn_phong(albedo: Vec3A, specular: Vec3A, shininess: f32) -> Self {
        Self { albedo, specular, shininess }
    }

    pub fn lambertian(albedo: Vec3A) -> Self {
        Self::blinn_phong(albedo, Vec3A::ZERO, 0.0)
    }

    /// Returns the radiance towards the eye for a unit of irradiance from the light. All three are unit vectors.
    #[inline]
    pub fn evaluate(&self, normal: Vec3A, to_light: Vec3A, to_eye: Vec3A) -> Vec3A {
        if self.specular == Vec3A::ZERO {
            return self.albedo;
        }
        let half_vector = (to_light + to_eye).normalize_or_zero();
        self.albedo + self.specular * normal.dot(half_vector).max(1e-6).powf(self.shininess)
    }
}

/// Returns the Fresnel reflectance of a dielectric for unpolarised light. `eta` is the index of refraction on the
/// incident side over that on the other. Under total internal reflection, `cos_transmitted` is 0.
pub fn fresnel(cos_incident: f32, cos_transmitted: f32, eta: f32) -> f32 {
    let reflectance = |a: f32, b: f32| ((a - b) / (a + b).max(1e-20)).powi(2);
    let perpendicular = reflectance(eta * cos_incident, cos_transmitted);
    let parallel = reflectance(cos_incident, eta * cos_transmitted);
    perpendicular.midpoint(parallel)
}
