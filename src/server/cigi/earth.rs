//! Where the scene lies on the WGS 84 ellipsoid.

use crate::scene::pose::Pose;
use glam::{DMat3, DQuat, DVec3};
use map_3d::Ellipsoid::WGS84;

/// At the scene's origin +X is east, +Y up and -Z north. Points are latitude, longitude and altitude.
#[derive(Clone, Copy)]
pub struct Earth {
    /// The scene's origin and axes in earth-centred, earth-fixed (ECEF) coordinates.
    origin: DVec3,
    axes: DQuat,
}

fn ecef([latitude, longitude, altitude]: [f64; 3]) -> DVec3 {
    map_3d::geodetic2ecef(latitude.to_radians(), longitude.to_radians(), altitude, WGS84).into()
}

/// The axes of the local tangent plane at a point, in ECEF: east, up and south.
fn local_tangent_axes([latitude, longitude, _]: [f64; 3]) -> DQuat {
    let (sin_latitude, cos_latitude) = latitude.to_radians().sin_cos();
    let (sin_longitude, cos_longitude) = longitude.to_radians().sin_cos();
    let east = DVec3::new(-sin_longitude, cos_longitude, 0.0);
    let up = DVec3::new(cos_latitude * cos_longitude, cos_latitude * sin_longitude, sin_latitude);
    DQuat::from_mat3(&DMat3::from_cols(east, up, east.cross(up)))
}

impl Earth {
    pub fn new(origin: [f64; 3]) -> Self {
        Self { origin: ecef(origin), axes: local_tangent_axes(origin) }
    }

    /// A point's position in the scene, and the rotation of something there that is level and heads north.
    pub fn local_frame(&self, point: [f64; 3]) -> Pose {
        let scene_from_ecef = self.axes.inverse();
        Pose {
            position: scene_from_ecef * (ecef(point) - self.origin),
            rotation: scene_from_ecef * local_tangent_axes(point),
        }
    }

    pub fn geodetic(&self, position: DVec3) -> [f64; 3] {
        let [x, y, z] = (self.origin + self.axes * position).to_array();
        let (latitude, longitude, altitude) = map_3d::ecef2geodetic(x, y, z, WGS84);
        [latitude.to_degrees(), longitude.to_degrees(), altitude]
    }
}
