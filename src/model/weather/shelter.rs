//! Shelter from rain and snow. A point has it if anything lies between it and the sky, against the direction of fall.
//!
//! The rasteriser finds it in nested depth maps around the eye, which `shaders/include/shelter.wgsl` reads.
//!
//! Water and snow have no memory, and yet must not vanish under a load that passes over them. So out of doors, what
//! [moves](crate::scene::world::World::is_mover) shelters only the air and other movers, such as a cab's own floor.

use crate::model::{camera::Camera, sky::Sky};
use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};

/// The terminal velocity of a large raindrop, in metres a second.
pub const RAIN_SPEED: f64 = 8.0;
/// The tangent of the greatest angle from the vertical. In a gale, eddies still bring rain down behind a building.
const MAX_LEAN: f64 = 1.0;

pub const LEVELS: usize = 4;
/// The side of the finest level, in metres. Each level has [`GROWTH`] times the side of the one before.
const FINEST_SIDE: f64 = 32.0;
const GROWTH: f64 = 4.0;
/// A level follows the eye in steps of this share of its side, and is kept between them.
const STEP: f64 = 0.125;
/// How far the maps reach along the direction of fall, in metres, and the steps in which they follow the eye that way.
pub const DEPTH: f64 = 8192.0;
const DEPTH_STEP: f64 = 1024.0;

/// A floor lies on the face of its interior's box, and so is judged this many metres above itself.
pub const INDOOR_LIFT: f32 = 0.25;

/// What counts as shelter. The values are the layers of the depth maps.
#[derive(Clone, Copy, PartialEq)]
pub enum ShelterLayer {
    Whole = 0,
    /// All but the movers.
    Static = 1,
}

impl ShelterLayer {
    pub const ALL: [Self; 2] = [Self::Whole, Self::Static];

    pub fn has(self, is_mover: bool) -> bool {
        self == Self::Whole || !is_mover
    }
}

/// Returns the unit vector along which shelter is looked for. It is rain's for snow too, which would else lie only on walls
/// in a breeze.
pub fn fall_direction(sky: &Sky) -> DVec3 {
    let lean = (sky.conditions.wind.xz() / RAIN_SPEED).clamp_length_max(MAX_LEAN);
    DVec3::new(lean.x, -1.0, lean.y).normalize()
}

/// Where the depth maps of one eye lie.
#[derive(Clone, Copy)]
pub struct Shelter {
    /// Turns -Z into the direction of fall.
    pub rotation: DQuat,
    pub eye: DVec3,
}

impl Shelter {
    pub fn new(sky: &Sky, eye: DVec3) -> Self {
        Self { rotation: DQuat::from_rotation_arc(DVec3::NEG_Z, fall_direction(sky)), eye }
    }

    /// Returns the view from which a level is drawn. Its texels stay in their places as it follows the eye.
    pub fn camera(&self, level: usize) -> Camera {
        let side = FINEST_SIDE * GROWTH.powi(level as i32);
        let steps = DVec2::splat(STEP * side).extend(DEPTH_STEP);
        let centre = (self.rotation.inverse() * self.eye / steps).round() * steps;
        Camera {
            position: self.rotation * (centre + DVec3::Z * DEPTH / 2.0),
            rotation: self.rotation,
            half: DVec2::splat(side / 2.0),
            shift: DVec2::ZERO,
            orthographic: true,
            near: 0.0,
            far: DEPTH,
            clip_plane: None,
        }
    }
}
