//! How a point of a [physical material](super::pbr) scatters light: its value, its sampling and the density of that.
//!
//! Values here are the BSDF times the cosine, with no factor π left out. Vectors are of unit length, and point away from the
//! surface.
//!
//! Shading normals and rough glass can send a direction to the wrong side of the triangle. It is then mirrored in the
//! triangle's plane, in values and densities alike, so no light is lost.

use super::{
    microfacet::{self, MIN_ROUGHNESS, MIN_SHEEN_ROUGHNESS},
    pbr::{GgxLobe, Lobes, PbrMaterial},
};
use glam::{Mat3A, Vec2, Vec3, Vec3A};
use std::{
    f32::consts::{FRAC_1_PI, PI, TAU},
    ops::Add,
};

/// A normal that is turned farther from the eye is bent back to this cosine.
const MIN_VIEW_COSINE: f32 = 0.01;
/// An index of refraction that is nearer to 1 bends no ray.
const MIN_IOR_STEP: f32 = 1e-3;

/// How a point faces the ray that has hit it. The normals are on the ray's side.
#[derive(Clone, Copy)]
pub struct Orientation {
    pub to_eye: Vec3A,
    pub normal: Vec3A,
    pub clearcoat_normal: Vec3A,
    pub geometric_normal: Vec3A,
    /// The ray comes from outside the volume, if there is one.
    pub is_front: bool,
}

/// Whether glass blurs and bends the light that passes through it.
#[derive(Clone, Copy, PartialEq)]
pub enum Glass {
    Scatters,
    /// All that it transmits goes straight on.
    Straight,
}

/// The share of a direction's radiance that goes to the eye, for each steradian, and the density of sampling it.
#[derive(Clone, Copy, Default)]
pub struct Scattering {
    pub value: Vec3A,
    pub pdf: f32,
}

impl Add for Scattering {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, pdf: self.pdf + other.pdf }
    }
}

pub struct BsdfSample {
    pub direction: Vec3A,
    /// The value over the density.
    pub weight: Vec3A,
    pub pdf: f32,
    /// That of the lobe which was sampled; 1 for the diffuse lobe and the sheen.
    pub roughness: f32,
}

/// GGX's microfacets as one direction sees them.
#[derive(Clone, Copy)]
struct Microfacets {
    normal: Vec3A,
    to_eye: Vec3A,
    cos_view: f32,
    alpha: f32,
}

impl Microfacets {
    fn new(normal: Vec3A, to_eye: Vec3A, roughness: f32) -> Self {
        let shortfall = MIN_VIEW_COSINE - normal.dot(to_eye);
        let normal = if shortfall > 0.0 { (normal + shortfall * to_eye).normalize_or(to_eye) } else { normal };
        Self { normal, to_eye, cos_view: normal.dot(to_eye).min(1.0), alpha: roughness.max(MIN_ROUGHNESS).powi(2) }
    }

    fn sample_visible(&self, random: Vec2) -> Vec3A {
        let frame = frame_around(self.normal);
        frame * microfacet::sample_visible_normal(frame.transpose() * self.to_eye, self.alpha, random)
    }

    /// Returns the density of a visible normal, over its cosine to the eye.
    fn visible_density(&self, half: Vec3A) -> f32 {
        microfacet::ggx(self.normal, half, self.alpha) * microfacet::smith_masking(self.cos_view, self.alpha)
            / self.cos_view
    }

    /// `chance` is the probability of sampling the lobe.
    fn reflection(&self, lobe: &GgxLobe, chance: f32, to_light: Vec3A, half: Vec3A) -> Scattering {
        let cos_light = self.normal.dot(to_light);
        if chance == 0.0 || cos_light <= 0.0 {
            return Scattering::default();
        }
        let distribution = microfacet::ggx(self.normal, half, self.alpha);
        let visibility = microfacet::smith_visibility(self.cos_view, cos_light, self.alpha);
        let fresnel = lobe.f0.lerp(lobe.f90, microfacet::schlick_weight(self.to_eye.dot(half)));
        Scattering {
            value: fresnel * (distribution * visibility * cos_light),
            pdf: chance * distribution * microfacet::smith_masking(self.cos_view, self.alpha) / (4.0 * self.cos_view),
        }
    }
}

fn frame_around(normal: Vec3A) -> Mat3A {
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    Mat3A::from_cols(tangent, bitangent, normal)
}

/// Returns the direction at a cosine to a normal. `turn` is from 0 to 1.
fn direction_around(normal: Vec3A, cosine: f32, turn: f32) -> Vec3A {
    frame_around(normal) * Vec3A::from((Vec2::from_angle(TAU * turn) * (1.0 - cosine * cosine).sqrt(), cosine))
}

/// Light that is blurred or bent on its way through the surface. Its lobe is the density of its sampling, and so loses nothing.
#[derive(Clone, Copy)]
struct Transmission {
    microfacets: Microfacets,
    color: Vec3A,
    boundary: Boundary,
}

#[derive(Clone, Copy)]
enum Boundary {
    /// The lobe is that of reflection, mirrored to the far side.
    ThinWall,
    /// Microfacets refract (Walter et al. 2007). `eta` is the index on the eye's side over that on the other.
    IntoDenser { eta: f32 },
    /// Here the specular lobe cannot stand for reflection, which becomes total. Each microfacet reflects by Schlick's term
    /// from `f0` to `f90`, at the angle outside. `share` is the part of the surface that is glass.
    OutOfDenser { eta: f32, f0: f32, f90: f32, share: f32 },
}

impl Transmission {
    /// Returns the share that a microfacet reflects, of the light that the other lobes have left.
    fn reflectance(&self, cos_half: f32) -> f32 {
        let Boundary::OutOfDenser { eta, f0, f90, .. } = self.boundary else { return 0.0 };
        let cos_squared = 1.0 - eta * eta * (1.0 - cos_half * cos_half);
        if cos_squared <= 0.0 { 1.0 } else { f0 + (f90 - f0) * microfacet::schlick_weight(cos_squared.sqrt()) }
    }

    fn reflected(&self, chance: f32, half: Vec3A) -> Scattering {
        let Boundary::OutOfDenser { share, .. } = self.boundary else { return Scattering::default() };
        let microfacets = &self.microfacets;
        let density = self.reflectance(microfacets.to_eye.dot(half)) * microfacets.visible_density(half) / 4.0;
        Scattering { value: Vec3A::splat(share * density), pdf: chance * density }
    }

    fn transmitted(&self, chance: f32, to_light: Vec3A) -> Scattering {
        let microfacets @ Microfacets { normal, to_eye, .. } = self.microfacets;
        let density = match self.boundary {
            Boundary::ThinWall => {
                microfacets.visible_density((to_eye + to_light.reflect(normal)).normalize_or_zero()) / 4.0
            }
            Boundary::IntoDenser { eta } | Boundary::OutOfDenser { eta, .. } => {
                let (half, length) = (eta * to_eye + to_light).normalize_and_length();
                let half = half * half.dot(normal).signum();
                let [cos_eye, cos_light] = [to_eye.dot(half), -to_light.dot(half)];
                if cos_eye <= 0.0 || cos_light <= 0.0 {
                    return Scattering::default();
                }
                let jacobian = cos_light / (length * length);
                (1.0 - self.reflectance(cos_eye)) * microfacets.visible_density(half) * cos_eye * jacobian
            }
        };
        Scattering { value: self.color * density, pdf: chance * density }
    }

    /// Returns a direction, and 1 if it is reflected or -1 if it is transmitted.
    fn sample(&self, random: Vec2, choice: f32) -> (Vec3A, f32) {
        let Microfacets { normal, to_eye, .. } = self.microfacets;
        let half = self.microfacets.sample_visible(random);
        match self.boundary {
            Boundary::ThinWall => ((-to_eye).reflect(half).reflect(normal), -1.0),
            _ if choice < self.reflectance(to_eye.dot(half)) => ((-to_eye).reflect(half), 1.0),
            Boundary::IntoDenser { eta } | Boundary::OutOfDenser { eta, .. } => ((-to_eye).refract(half, eta), -1.0),
        }
    }
}

#[derive(Clone, Copy)]
enum Lobe {
    Diffuse,
    Specular,
    Sheen,
    Clearcoat,
    Transmission,
}

impl Lobe {
    const ALL: [Self; 5] = [Self::Diffuse, Self::Specular, Self::Sheen, Self::Clearcoat, Self::Transmission];
}

pub struct Bsdf {
    lobes: Lobes,
    normal: Vec3A,
    geometric_normal: Vec3A,
    base: Microfacets,
    clearcoat: Microfacets,
    sheen_alpha: f32,
    transmission: Option<Transmission>,
    /// The probability of sampling each [`Lobe`].
    chances: [f32; 5],
    /// The share of the light from behind that goes straight on to the eye. It is no part of the values or the samples.
    pub straight: Vec3A,
}

impl Bsdf {
    pub fn new(material: &PbrMaterial, orientation: &Orientation, glass: Glass) -> Self {
        let &Orientation { to_eye, normal, clearcoat_normal, geometric_normal, is_front } = orientation;
        let base = Microfacets::new(normal, to_eye, material.roughness);
        let clearcoat = Microfacets::new(clearcoat_normal, to_eye, material.clearcoat_roughness);
        let glass_share = material.transmission * (1.0 - material.metallic);
        let eta = if is_front { material.ior.recip() } else { material.ior };
        // A wall of the air's own index blurs nothing.
        let wall_roughness = material.roughness * (2.0 * material.ior - 2.0).clamp(0.0, 1.0);
        let boundary = match material.volume_absorption {
            _ if glass_share == 0.0 || glass == Glass::Straight => None,
            None => (wall_roughness > MIN_ROUGHNESS).then_some(Boundary::ThinWall),
            Some(_) if material.ior <= 0.0 || (eta - 1.0).abs() < MIN_IOR_STEP => None,
            Some(_) if eta < 1.0 => Some(Boundary::IntoDenser { eta }),
            Some(_) => Some(Boundary::OutOfDenser {
                eta,
                f0: material.f0.max_element(),
                f90: material.f90,
                share: glass_share,
            }),
        };
        let lobes = if let Some(Boundary::OutOfDenser { share, .. }) = boundary {
            let rest = PbrMaterial { transmission: 0.0, ..*material };
            let lobes = Lobes::weighted(&rest, base.cos_view, clearcoat.cos_view, 1.0 - share);
            Lobes { transmitted: share * material.transmitted_color, ..lobes }
        } else {
            Lobes::new(material, base.cos_view, clearcoat.cos_view)
        };
        let transmission = boundary.map(|boundary| {
            let is_thin = matches!(boundary, Boundary::ThinWall);
            let microfacets = if is_thin { Microfacets::new(normal, to_eye, wall_roughness) } else { base };
            Transmission { microfacets, color: lobes.transmitted, boundary }
        });

        let passing = match boundary {
            None => Vec3A::ZERO,
            Some(Boundary::OutOfDenser { share, .. }) => Vec3A::splat(share),
            Some(_) => lobes.transmitted,
        };
        // By the roots of the albedos, a dielectric's faint mirror image gets enough samples to be clean.
        let albedos = [lobes.diffuse, lobes.specular.albedo, lobes.sheen_albedo, lobes.clearcoat.albedo, passing];
        let weights = albedos.map(|albedo| albedo.max_element().max(0.0).sqrt());
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        Self {
            lobes,
            normal,
            geometric_normal,
            base,
            clearcoat,
            sheen_alpha: material.sheen_roughness.max(MIN_SHEEN_ROUGHNESS).powi(2),
            transmission,
            chances: weights.map(|weight| weight / total),
            straight: if boundary.is_none() { lobes.transmitted } else { Vec3A::ZERO },
        }
    }

    /// Returns what it scatters of light that is the same from all sides. From within a volume it is an estimate.
    pub fn albedo(&self) -> Vec3A {
        let passing = match self.transmission {
            Some(Transmission { boundary: Boundary::OutOfDenser { share, .. }, .. }) => Vec3A::splat(share),
            _ => self.lobes.transmitted - self.straight,
        };
        self.lobes.albedo() + passing
    }

    /// Returns the share of the surface's emission that gets out.
    pub fn emitted_share(&self) -> f32 {
        self.lobes.under_clearcoat
    }

    /// Returns whether it scatters light from behind the surface.
    pub fn transmits(&self) -> bool {
        self.transmission.is_some()
    }

    /// Returns the radiance that it reflects of a punctual light of colour 1, as the shaders have it.
    pub fn reflected_from_point(&self, to_light: Vec3A) -> Vec3A {
        PI * self.reflected(to_light).value
    }

    fn chance(&self, lobe: Lobe) -> f32 {
        self.chances[lobe as usize]
    }

    fn reflected(&self, to_light: Vec3A) -> Scattering {
        let cos_light = self.normal.dot(to_light).max(0.0);
        let mut sum = Scattering {
            value: self.lobes.diffuse * (cos_light * FRAC_1_PI),
            pdf: self.chance(Lobe::Diffuse) * cos_light * FRAC_1_PI,
        };
        let half = (self.base.to_eye + to_light).normalize_or_zero();
        sum = sum + self.base.reflection(&self.lobes.specular, self.chance(Lobe::Specular), to_light, half);
        sum = sum + self.clearcoat.reflection(&self.lobes.clearcoat, self.chance(Lobe::Clearcoat), to_light, half);
        let Microfacets { normal, cos_view, .. } = self.base;
        if self.chance(Lobe::Sheen) > 0.0 && normal.dot(to_light) > 0.0 {
            let sheen = microfacet::sheen(cos_view, normal.dot(to_light), normal.dot(half), self.sheen_alpha);
            sum.value += self.lobes.sheen * (sheen * normal.dot(to_light));
            sum.pdf += self.chance(Lobe::Sheen) / TAU;
        }
        match &self.transmission {
            Some(transmission) => sum + transmission.reflected(self.chance(Lobe::Transmission), half),
            None => sum,
        }
    }

    pub fn evaluate(&self, to_light: Vec3A) -> Scattering {
        let mirrored = to_light.reflect(self.geometric_normal);
        if to_light.dot(self.geometric_normal) >= 0.0 {
            let is_folded = self.transmits()
                || [self.normal, self.base.normal, self.clearcoat.normal].iter().any(|it| it.dot(mirrored) > 0.0);
            let own = self.reflected(to_light);
            return if is_folded { own + self.reflected(mirrored) } else { own };
        }
        let Some(transmission) = &self.transmission else { return Scattering::default() };
        let chance = self.chance(Lobe::Transmission);
        transmission.transmitted(chance, to_light) + transmission.transmitted(chance, mirrored)
    }

    /// Draws a direction. `random` is uniform from 0 to less than 1, and its z chooses the lobe. Light that microfacets
    /// shadow gives `None`.
    pub fn sample(&self, random: Vec3) -> Option<BsdfSample> {
        let mut choice = random.z;
        let lobe = Lobe::ALL.into_iter().find(|&lobe| {
            let is_chosen = choice < self.chance(lobe);
            choice = if is_chosen { choice / self.chance(lobe) } else { choice - self.chance(lobe) };
            is_chosen
        })?;
        let random = random.truncate();
        let reflect = |microfacets: &Microfacets| {
            let direction = (-microfacets.to_eye).reflect(microfacets.sample_visible(random));
            (direction.dot(microfacets.normal) > 0.0).then_some((direction, 1.0, microfacets.alpha))
        };
        let (direction, side, alpha) = match lobe {
            Lobe::Diffuse => (direction_around(self.normal, (1.0 - random.y).sqrt(), random.x), 1.0, 1.0),
            Lobe::Sheen => (direction_around(self.base.normal, 1.0 - random.y, random.x), 1.0, 1.0),
            Lobe::Specular => reflect(&self.base)?,
            Lobe::Clearcoat => reflect(&self.clearcoat)?,
            Lobe::Transmission => {
                let transmission = self.transmission.as_ref()?;
                let (direction, side) = transmission.sample(random, choice);
                (direction, side, transmission.microfacets.alpha)
            }
        };
        let is_wrong_side = side * direction.dot(self.geometric_normal) < 0.0;
        let direction = if is_wrong_side { direction.reflect(self.geometric_normal) } else { direction };
        let direction = direction.try_normalize()?;
        let Scattering { value, pdf } = self.evaluate(direction);
        (pdf > 0.0).then(|| BsdfSample { direction, weight: value / pdf, pdf, roughness: alpha.sqrt() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// White materials of each kind.
    fn materials(roughness: f32) -> [PbrMaterial; 6] {
        let plastic =
            PbrMaterial { f0: Vec3A::splat(0.04), f90: 1.0, roughness, ..PbrMaterial::lambertian(Vec3A::ONE) };
        let pane = PbrMaterial { transmission: 0.8, transmitted_color: Vec3A::ONE, ior: 1.5, ..plastic };
        [
            plastic,
            PbrMaterial { metallic: 1.0, metal_color: Vec3A::ONE, ..plastic },
            PbrMaterial { clearcoat: 1.0, clearcoat_roughness: roughness, roughness: 0.6, ..plastic },
            PbrMaterial { sheen_color: Vec3A::ONE, sheen_roughness: roughness, ..plastic },
            pane,
            PbrMaterial { volume_absorption: Some(Vec3A::ZERO), ..pane },
        ]
    }

    /// Views from steep to grazing and from both sides. The last two have normals that are tilted, one away from the eye.
    fn orientations() -> impl Iterator<Item = Orientation> {
        [(0.1, 0.0, true), (0.9, 0.0, false), (1.4, 0.0, true), (0.4, 0.5, false), (1.3, -0.4, true)].into_iter().map(
            |(view, tilt, is_front)| Orientation {
                to_eye: Vec3A::Z.rotate_y(view),
                normal: Vec3A::Z.rotate_y(tilt),
                clearcoat_normal: Vec3A::Z,
                geometric_normal: Vec3A::Z,
                is_front,
            },
        )
    }

    fn samples(bsdf: &Bsdf, count: u32) -> impl Iterator<Item = BsdfSample> {
        (0..count).filter_map(|index| bsdf.sample(Vec3::from_slice(&sobol_burley::sample_4d(index, 0, 1))))
    }

    #[test]
    fn a_white_material_scatters_all_light_at_every_roughness_and_angle() {
        for roughness in [0.0, 0.1, 0.25, 0.5, 0.75, 1.0] {
            for (kind, material) in materials(roughness).iter().enumerate() {
                for (view, orientation) in orientations().enumerate() {
                    let bsdf = Bsdf::new(material, &orientation, Glass::Scatters);
                    let scattered = samples(&bsdf, 8192).map(|sample| sample.weight.x).sum::<f32>() / 8192.0;
                    let total = scattered + bsdf.straight.x;
                    assert!((total - 1.0).abs() < 0.015, "{total} for kind {kind}, view {view}, roughness {roughness}");
                }
            }
        }
    }

    #[test]
    fn samples_fall_as_the_pdf_says() {
        const COUNT: u32 = 16_384;
        const SIDE: usize = 192;
        // Four bins around, and eight from pole to pole.
        let bin_of = |direction: Vec3A| {
            let around = (direction.y.atan2(direction.x) / TAU + 0.625).fract();
            4 * ((8.0 / PI * direction.z.clamp(-1.0, 1.0).acos()) as usize).min(7) + (4.0 * around) as usize
        };
        for (kind, material) in materials(0.7).iter().enumerate() {
            for (view, orientation) in orientations().enumerate() {
                let bsdf = Bsdf::new(material, &orientation, Glass::Scatters);
                let mut excess = [0.0; 32];
                samples(&bsdf, COUNT).for_each(|sample| excess[bin_of(sample.direction)] += 1.0 / COUNT as f32);
                for cell in 0..SIDE * SIDE {
                    let [turn, down] = [cell % SIDE, cell / SIDE].map(|at| (at as f32 + 0.5) / SIDE as f32);
                    let direction = direction_around(Vec3A::Z, (PI * down).cos(), turn);
                    let solid_angle = TAU * PI * (PI * down).sin() / (SIDE * SIDE) as f32;
                    excess[bin_of(direction)] -= bsdf.evaluate(direction).pdf * solid_angle;
                }
                assert!(excess.iter().all(|excess| excess.abs() < 0.004), "kind {kind}, view {view}: {excess:?}");
            }
        }
    }
}
