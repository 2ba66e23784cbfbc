//! Where the scene lies on the WGS 84 ellipsoid.

use glam::{DMat3, DQuat, DVec3};
use map_3d::Ellipsoid::WGS84;

/// At the scene's origin +X is east, +Y up and -Z north. Points are latitude, longitude and altitude.
#[derive(Clone, Copy)]
pub struct Earth {
    /// The scene's origin and axes, from the earth's centre.
    origin: DVec3,
    axes: DQuat,
}

fn centred([latitude, longitude, altitude]: [f64; 3]) -> DVec3 {
    map_3d::geodetic2ecef(latitude.to_radians(), longitude.to_radians(), altitude, WGS84).into()
}

fn axes([latitude, longitude, _]: [f64; 3]) -> DQuat {
    let [(rise, run), (sin, cos)] = [latitude, longitude].map(|degrees| degrees.to_radians().sin_cos());
    let (east, up) = (DVec3::new(-sin, cos, 0.0), DVec3::new(run * cos, run * sin, rise));
    DQuat::from_mat3(&DMat3::from_cols(east, up, east.cross(up)))
}

impl Earth {
    pub fn new(origin: [f64; 3]) -> Self {
        Self { origin: centred(origin), axes: axes(origin) }
    }

    /// A point's position in the scene, and the rotation of something there that is level and heads north.
    pub fn place(&self, point: [f64; 3]) -> (DVec3, DQuat) {
        (self.axes.inverse() * (centred(point) - self.origin), self.axes.inverse() * axes(point))
    }

    pub fn geodetic(&self, position: DVec3) -> [f64; 3] {
        let [x, y, z] = (self.origin + self.axes * position).to_array();
        let (latitude, longitude, altitude) = map_3d::ecef2geodetic(x, y, z, WGS84);
        [latitude.to_degrees(), longitude.to_degrees(), altitude]
    }
}
