//! Where the sun, the moon and the stars are, for a time and a site.

use glam::{DMat3, DVec3};
use solar_positioning::{Location, SolarPositions, delta_t, time::JulianDate};

const SECONDS_PER_DAY: f64 = 86_400.0;
/// The Julian dates of the Unix epoch and of J2000.0.
const UNIX_EPOCH: f64 = 2_440_587.5;
const J2000: f64 = 2_451_545.0;
/// The days from J2000.0 to the starts of the years 1 and 3000, at which the sky stops.
const DAYS: [f64; 2] = [-730_120.0, 365_240.0];
const EARTH_RADIUS_KM: f64 = 6371.0;

/// A time and a site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observer {
    /// The Unix time in seconds.
    pub time: f64,
    /// In degrees.
    pub latitude: f64,
    pub longitude: f64,
}

/// Unit vectors have +X east, +Y up and -Z north, and include refraction.
#[derive(Clone, Copy, Debug)]
pub struct Ephemeris {
    pub sun: DVec3,
    pub moon: DVec3,
    /// The sine of the sun's elevation with no refraction, which is about how the upper air sees it.
    pub true_sun_up: f64,
    /// From equatorial coordinates, in which the stars stand still.
    pub site_from_stars: DMat3,
}

impl Ephemeris {
    /// Returns it for a site that is turned about +Y by so many radians.
    pub fn turned(self, yaw: f64) -> Self {
        let turn = DMat3::from_rotation_y(yaw);
        Self { sun: turn * self.sun, moon: turn * self.moon, site_from_stars: turn * self.site_from_stars, ..self }
    }

    pub fn new(Observer { time, latitude, longitude }: Observer) -> Self {
        let days = (UNIX_EPOCH - J2000 + time / SECONDS_PER_DAY).clamp(DAYS[0], DAYS[1]);
        let sun = || {
            let date = JulianDate::new(J2000 + days, delta_t::estimate(2000.0 + days / 365.25)?)?;
            let position = SolarPositions::new().at_from_julian(date, Location { latitude, longitude }, 0.0, None)?;
            Ok::<_, solar_positioning::Error>((position, date.julian_ephemeris_century()))
        };
        let (sun, centuries) = sun().expect("the date and the site are within the ranges of NREL's algorithm");
        let site_from_stars = site_from_equatorial(days, latitude, longitude);
        let moon = (site_from_stars * geocentric_moon(centuries) - EARTH_RADIUS_KM * DVec3::Y).normalize();
        Self {
            sun: direction(sun.azimuth(), refracted(sun.elevation_angle())),
            moon: direction(azimuth(moon), refracted(elevation(moon))),
            true_sun_up: sun.elevation_angle().to_radians().sin(),
            site_from_stars,
        }
    }

    /// Returns the angle at the moon between the sun and the eye, in degrees: 0 when it is full, and 180 when it is new.
    pub fn moon_phase_angle(&self) -> f64 {
        180.0 - self.sun.angle_between(self.moon).to_degrees()
    }
}

fn direction(azimuth: f64, elevation: f64) -> DVec3 {
    let (east, north) = azimuth.to_radians().sin_cos();
    let (up, level) = elevation.to_radians().sin_cos();
    DVec3::new(east * level, up, -north * level)
}

/// Returns the degrees clockwise from north.
pub fn azimuth(direction: DVec3) -> f64 {
    direction.x.atan2(-direction.z).to_degrees().rem_euclid(360.0)
}

/// Returns the degrees above the horizon.
pub fn elevation(direction: DVec3) -> f64 {
    direction.y.clamp(-1.0, 1.0).asin().to_degrees()
}

/// Returns the apparent elevation, by Sæmundsson's formula for 1010 hPa and 10 °C. Below the horizon that is faded out, where
/// NREL's algorithm cuts it off, so that twilight has no step.
fn refracted(elevation: f64) -> f64 {
    let limited = elevation.max(-1.0);
    let arc_minutes = 1.02 / (limited + 10.3 / (limited + 5.11)).to_radians().tan();
    elevation + arc_minutes.max(0.0) / 60.0 * (1.0 + (elevation - limited) / 2.0).max(0.0)
}

/// Equatorial coordinates have +X at the vernal equinox and +Z at the north pole.
fn site_from_equatorial(days: f64, latitude: f64, longitude: f64) -> DMat3 {
    let sidereal_angle = 280.460_618_37 + 360.985_647_366_29 * days + longitude;
    let (sine, cosine) = latitude.to_radians().sin_cos();
    let meridian = DVec3::new(0.0, cosine, sine);
    let pole = DVec3::new(0.0, sine, -cosine);
    DMat3::from_cols(meridian, DVec3::X, pole) * DMat3::from_rotation_z(-sidereal_angle.to_radians())
}

/// A periodic term: the multiples of the elongation, the sun's anomaly, the moon's anomaly and the argument of latitude, and
/// the amplitude.
type Term = ([i8; 4], f64);

#[rustfmt::skip]
const LONGITUDE_DEGREES: &[Term] = &[
    ([0, 0, 1, 0], 6.2888), ([2, 0, -1, 0], 1.2740), ([2, 0, 0, 0], 0.6583), ([0, 0, 2, 0], 0.2136), ([0, 1, 0, 0], -0.1851),
    ([0, 0, 0, 2], -0.1143), ([2, 0, -2, 0], 0.0588), ([2, -1, -1, 0], 0.0571), ([2, 0, 1, 0], 0.0533), ([2, -1, 0, 0], 0.0458),
    ([0, 1, -1, 0], -0.0409), ([1, 0, 0, 0], -0.0347), ([0, 1, 1, 0], -0.0304),
];
#[rustfmt::skip]
const LATITUDE_DEGREES: &[Term] = &[
    ([0, 0, 0, 1], 5.1281), ([0, 0, 1, 1], 0.2806), ([0, 0, 1, -1], 0.2777), ([2, 0, 0, -1], 0.1732), ([2, 0, -1, 1], 0.0554),
    ([2, 0, -1, -1], 0.0463), ([2, 0, 0, 1], 0.0326),
];
const DISTANCE_KM: &[Term] = &[([0, 0, 1, 0], -20_905.0), ([2, 0, -1, 0], -3699.0), ([2, 0, 0, 0], -2956.0)];

/// Returns the moon's equatorial position in kilometres, to about 0.1°, by the largest terms of the ELP-2000/82 theory (Meeus,
/// "Astronomical Algorithms", chapter 47).
fn geocentric_moon(centuries: f64) -> DVec3 {
    let angle = |at_epoch: f64, rate: f64| (at_epoch + rate * centuries).to_radians();
    let arguments = [
        angle(297.850_192, 445_267.111_403),
        angle(357.529_109, 35_999.050_291),
        angle(134.963_396, 477_198.867_506),
        angle(93.272_095, 483_202.017_523),
    ];
    let series = |terms: &[Term], wave: fn(f64) -> f64| -> f64 {
        let phase = |multiples: &[i8; 4]| multiples.iter().zip(arguments).map(|(&n, angle)| f64::from(n) * angle).sum();
        terms.iter().map(|(multiples, amplitude)| amplitude * wave(phase(multiples))).sum()
    };
    let longitude = angle(218.316_448, 481_267.881_234) + series(LONGITUDE_DEGREES, f64::sin).to_radians();
    let latitude = series(LATITUDE_DEGREES, f64::sin).to_radians();
    let ecliptic = DVec3::new(longitude.cos() * latitude.cos(), longitude.sin() * latitude.cos(), latitude.sin());
    let obliquity = angle(23.439_29, -0.013);
    DMat3::from_rotation_x(obliquity) * ecliptic * (385_001.0 + series(DISTANCE_KM, f64::cos))
}
