//! How drops, flakes and smoke scatter a light towards the eye, as in `shaders/include/airborne.wgsl`.

use crate::model::sky::atmosphere::henyey_greenstein;

/// An isotropic term with a Henyey-Greenstein lobe. 1 is the radiance of a white surface that faces the light.
#[derive(Clone, Copy)]
pub struct Phase {
    isotropic: f32,
    lobe: f32,
    asymmetry: f32,
}

impl Phase {
    /// A drop is a lens, so rain shows most against a light.
    pub const RAIN: Self = Self { isotropic: 0.3, lobe: 0.5, asymmetry: 0.6 };
    /// Of snowflakes and smoke.
    pub const DIFFUSE: Self = Self { isotropic: 0.5, lobe: 0.25, asymmetry: 0.5 };

    /// `cosine` is that of the angle by which the light is turned.
    pub fn evaluate(self, cosine: f32) -> f32 {
        self.isotropic + self.lobe * henyey_greenstein(cosine, self.asymmetry)
    }
}
