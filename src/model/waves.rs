//! Waves on deep water, as a sum of sinusoids. `shaders/include/waves.wgsl` sums the same ones.
//!
//! A body of water has a fixed set of wave vectors, each with the frequency that the dispersion relation gives it. The wind
//! sets only their amplitudes, so a change of wind shifts no crest. Points are the x and z of the water's own space.

use glam::DVec2;
use std::f64::consts::TAU;
use vizir_formats::scene::Water;

const GRAVITY: f64 = 9.81;
/// Surface tension over density, in m³/s².
const CAPILLARITY: f64 = 7.4e-5;

const WAVE_COUNT: u32 = 80;
const SHORTEST: f64 = 0.05;
/// The set reaches to so many times the peak wavelength of the swell, and of a wind of `STORM` m/s.
const LONGEST_PER_PEAK: f64 = 1.8;
const STORM: f64 = 30.0;
/// Waves shorter than this are ripples, which gusts raise and lay.
const RIPPLE_LENGTH: f64 = 0.6;
/// The metres by which a long wave's unit of slope shifts the shading of ripples, which would else form a lattice.
const RIPPLE_SHIFT: f64 = 0.6;
/// A wave of less slope than this is left out.
const MIN_STEEPNESS: f64 = 2e-4;

/// Phillips's constant for waves far shorter than the peak's.
const TAIL_CONSTANT: f64 = 0.012;

/// The peak wavelength of a swell over its significant height.
const SWELL_LENGTH_PER_HEIGHT: f64 = 150.0;

/// The wavelengths of the pattern of gusts, in metres.
const GUST_LENGTHS: [f64; 6] = [310.0, 173.0, 97.0, 53.0, 29.0, 17.0];
const GUST_AMPLITUDE: f64 = 0.17;
/// What the deepest lull leaves of the ripples.
const MIN_GUST_GAIN: f64 = 0.2;

/// The slope variance that spreads a point of light as wide as the sun's disc, and that which the heaviest rain adds.
const MIN_VARIANCE: f64 = 2e-5;
const RAIN_VARIANCE: f64 = 0.02;

/// What moves the water.
#[derive(Clone, Copy)]
pub struct Forcing {
    /// In seconds.
    pub time: f64,
    /// In m/s.
    pub wind: DVec2,
    /// The metres that the air has moved.
    pub drift: DVec2,
    /// From 0 to 1.
    pub rain: f64,
}

/// The height `amplitude * cos(vector · point + phase)`.
#[derive(Clone, Copy)]
pub struct Wave {
    pub vector: DVec2,
    pub amplitude: f64,
    pub phase: f64,
}

impl Wave {
    pub fn length(&self) -> f64 {
        TAU / self.vector.length()
    }

    pub fn phase_at(&self, point: DVec2) -> f64 {
        self.vector.dot(point) + self.phase
    }

    pub fn slope_variance(&self) -> f64 {
        self.amplitude * self.amplitude * self.vector.length_squared() / 2.0
    }

    /// Returns what a Gaussian filter of a pixel leaves of it.
    fn resolved_share(&self, footprint: [DVec2; 2]) -> f64 {
        (-0.25 * DVec2::from(footprint.map(|axis| self.vector.dot(axis))).length_squared()).exp()
    }
}

/// The surface within a pixel.
#[derive(Clone, Copy, Default)]
pub struct Facet {
    /// The mean gradient of the height.
    pub slope: DVec2,
    /// The variance of the slope about that, over both axes.
    pub variance: f64,
}

/// The surface at one time. Each list starts with its longest wave.
pub struct Waves {
    pub long: Vec<Wave>,
    pub ripples: Vec<Wave>,
    /// Their sum, plus 1, multiplies the ripples' slopes.
    pub gusts: [Wave; GUST_LENGTHS.len()],
    /// The slope variance of what is finer than any wave.
    pub roughness: f64,
}

/// Returns the wavenumber at the peak of a wind sea's spectrum. It is JONSWAP's (Hasselmann et al. 1973), until the sea is
/// fully developed (Pierson and Moskowitz 1964).
fn peak_wavenumber(speed: f64, fetch: f64) -> f64 {
    let frequency = (22.0 * (GRAVITY * GRAVITY / (speed * fetch)).cbrt()).max(0.877 * GRAVITY / speed);
    frequency * frequency / GRAVITY
}

/// Returns the slope variance for each unit of ln k, as a share of what the shortest waves have.
fn pierson_moskowitz(wavenumber: f64, peak: f64) -> f64 {
    (-1.25 * (peak / wavenumber).powi(2)).exp()
}

/// Returns a wind sea's slope variance for each unit of ln k, by the JONSWAP spectrum.
fn wind_sea(wavenumber: f64, speed: f64, fetch: f64) -> f64 {
    if speed < 1e-3 {
        return 0.0;
    }
    let peak = peak_wavenumber(speed, fetch);
    // A young sea is steeper near its peak, and its short waves are as any sea's.
    let young = (0.076 * (GRAVITY * fetch / (speed * speed)).powf(-0.22)).clamp(0.0081, 0.03);
    let phillips_constant = TAIL_CONSTANT + (young - TAIL_CONSTANT) * (-wavenumber / (6.0 * peak)).exp();
    let enhancement = 3.3f64.powf((-((wavenumber / peak).sqrt() - 1.0).powi(2) / (2.0 * 0.08 * 0.08)).exp());
    // Viscosity damps what light airs raise.
    let onset = speed * speed / (speed * speed + 9.0);
    onset * phillips_constant / 2.0 * enhancement * pierson_moskowitz(wavenumber, peak)
}

/// Returns a swell's slope variance for each unit of ln k.
fn swell(wavenumber: f64, significant_height: f64) -> f64 {
    if significant_height == 0.0 {
        return 0.0;
    }
    let peak = TAU / (SWELL_LENGTH_PER_HEIGHT * significant_height);
    // The spectrum's integral is 1 / (2.5 peak²), and the significant height is four standard deviations.
    let level = 2.5 * (significant_height * peak / 4.0).powi(2);
    level * pierson_moskowitz(wavenumber, peak) / (1.0 + (wavenumber / (8.0 * peak)).powi(2))
}

/// Returns the share of a wind sea's energy at a cosine to the wind, with a mean of 1 over all directions. It is the
/// cos-2s spreading of Longuet-Higgins, Cartwright and Smith (1963), with s = 2.
fn spreading(cosine: f64) -> f64 {
    (1.0 + cosine).powi(2) * 2.0 / 3.0
}

/// Returns a number from 0 to 1 that looks random.
fn scrambled(index: u32, stream: u32) -> f64 {
    (f64::from((index + 7) * (index + 3 * stream + 11)) * f64::from(stream + 2).cbrt()).fract()
}

/// Returns a unit vector. Those of consecutive indices cover the circle evenly.
fn axis(index: u32) -> DVec2 {
    DVec2::from_angle(TAU * (f64::from(index) * (5f64.sqrt() - 1.0) / 2.0).fract())
}

/// One wave's variance of height, before it is spread over the directions.
struct Component {
    of_wind: f64,
    of_swell: f64,
    spreading: f64,
}

impl Waves {
    pub fn new(water: &Water, forcing: &Forcing) -> Self {
        let (downwind, speed) = forcing.wind.normalize_and_length();
        let peak_length = (TAU / peak_wavenumber(STORM, water.fetch)).max(SWELL_LENGTH_PER_HEIGHT * water.swell);
        let longest = (LONGEST_PER_PEAK * peak_length).max(RIPPLE_LENGTH);
        let band = (longest / SHORTEST).ln() / f64::from(WAVE_COUNT);
        let vector = |index: u32| TAU / longest * (band * (f64::from(index) + scrambled(index, 0))).exp() * axis(index);
        let components = (0..WAVE_COUNT).map(|index| {
            let (direction, wavenumber) = vector(index).normalize_and_length();
            // From the slope variance for each unit of ln k, to this wave's variance of height.
            let to_variance = band / (wavenumber * wavenumber);
            Component {
                of_wind: to_variance * wind_sea(wavenumber, speed, water.fetch),
                of_swell: to_variance * swell(wavenumber, water.swell),
                spreading: spreading(direction.dot(downwind)),
            }
        });
        let components: Vec<_> = components.collect();
        // A few waves make most of the height, which is not to depend on whether those happen to run downwind.
        let spread_variance: f64 = components.iter().map(|it| it.of_wind * it.spreading).sum();
        let wind_gain = components.iter().map(|it| it.of_wind).sum::<f64>() / spread_variance.max(f64::MIN_POSITIVE);
        let wave = |(index, Component { of_wind, of_swell, spreading }): (u32, Component)| {
            let wavenumber = vector(index).length();
            let frequency = (GRAVITY * wavenumber + CAPILLARITY * wavenumber.powi(3)).sqrt();
            Wave {
                vector: vector(index),
                amplitude: (2.0 * (wind_gain * of_wind * spreading + of_swell)).sqrt(),
                phase: (TAU * scrambled(index, 1) - frequency * forcing.time) % TAU,
            }
        };
        let counts = |wave: &Wave| wave.amplitude * wave.vector.length() > MIN_STEEPNESS;
        let (ripples, long) =
            (0..).zip(components).map(wave).filter(counts).partition(|wave| wave.length() < RIPPLE_LENGTH);
        let gust = |index: usize| {
            let vector = TAU / GUST_LENGTHS[index] * axis(index as u32);
            let phase = TAU * scrambled(index as u32, 3) - vector.dot(forcing.drift);
            Wave { vector, amplitude: GUST_AMPLITUDE, phase }
        };
        let roughness = MIN_VARIANCE + RAIN_VARIANCE * forcing.rain;
        Self { long, ripples, gusts: std::array::from_fn(gust), roughness }
    }

    pub fn all(&self) -> impl Iterator<Item = &Wave> {
        self.long.iter().chain(&self.ripples)
    }

    /// Returns a height that no crest or trough passes.
    pub fn reach(&self) -> f64 {
        self.all().map(|wave| wave.amplitude).sum()
    }

    /// Returns the standard deviation of the height.
    pub fn height_deviation(&self) -> f64 {
        (self.all().map(|wave| wave.amplitude * wave.amplitude).sum::<f64>() / 2.0).sqrt()
    }

    /// Returns the height of the waves that are longer than `finest`.
    pub fn height(&self, point: DVec2, finest: f64) -> f64 {
        let counted = self.all().take_while(|wave| wave.vector.length_squared() * finest * finest < TAU * TAU);
        counted.map(|wave| wave.amplitude * wave.phase_at(point).cos()).sum()
    }

    /// Returns the gradient of the height.
    pub fn slope(&self, point: DVec2) -> DVec2 {
        self.all().map(|wave| -wave.amplitude * wave.phase_at(point).sin() * wave.vector).sum()
    }

    /// Returns the surface within the two axes of a pixel's footprint. What is too fine for that becomes variance (Bruneton,
    /// Neyret and Holzschuch, "Real-time Realistic Ocean Lighting using Seamless Transitions from Geometry to BRDF", 2010).
    pub fn facet(&self, point: DVec2, footprint: [DVec2; 2]) -> Facet {
        let filtered = |waves: &[Wave], point: DVec2| {
            let mut sum = Facet::default();
            for wave in waves {
                let share = wave.resolved_share(footprint);
                sum.slope -= share * wave.amplitude * wave.phase_at(point).sin() * wave.vector;
                sum.variance += (1.0 - share * share) * wave.slope_variance();
            }
            sum
        };
        let gust = |wave: &Wave| wave.resolved_share(footprint) * wave.amplitude * wave.phase_at(point).cos();
        let gain = (1.0 + self.gusts.iter().map(gust).sum::<f64>()).max(MIN_GUST_GAIN);
        let long = filtered(&self.long, point);
        let ripples = filtered(&self.ripples, point + RIPPLE_SHIFT * long.slope);
        Facet {
            slope: long.slope + gain * ripples.slope,
            variance: long.variance + gain * gain * ripples.variance + self.roughness,
        }
    }
}
