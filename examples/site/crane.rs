//! The physics of the site's tower crane: three drives, and a load that swings. It knows nothing of the display.

use glam::{DQuat, DVec3};

/// The height of the trolley's sheaves.
const TROLLEY_HEIGHT: f64 = 25.4;
/// From the hook block's axle down to the load's underside.
const RIGGING: f64 = 4.0;
const LOAD_TONNES: f64 = 2.4;
const GRAVITY: f64 = 9.81;
/// The share of the load's speed that is lost in a second.
const DAMPING: f64 = 0.6;
/// The load's acceleration in a wind of 1 m/s, which grows with the square of the wind.
const DRAG: f64 = 0.001;

/// The drives are the slew, in degrees anticlockwise from north; the trolley's radius; and the height of the load's
/// underside. These are their top speeds, and the seconds that they take to get there.
const TOP_SPEEDS: DVec3 = DVec3::new(4.5, 1.0, 1.2);
const RAMP_SECONDS: f64 = 1.2;
const LOWER_LIMITS: DVec3 = DVec3::new(f64::MIN, 4.0, -1.5);
const UPPER_LIMITS: DVec3 = DVec3::new(f64::MAX, 30.0, 19.5);

#[derive(Clone)]
pub struct Crane {
    /// The slew, the radius and the height.
    pub drives: DVec3,
    speeds: DVec3,
    /// The hook block's place and velocity.
    pub hook: DVec3,
    velocity: DVec3,
    /// What the rope carries.
    pub tonnes: f64,
}

impl Crane {
    pub fn new(drives: DVec3) -> Self {
        let mut crane =
            Self { drives, speeds: DVec3::ZERO, hook: DVec3::ZERO, velocity: DVec3::ZERO, tonnes: LOAD_TONNES };
        crane.hook = crane.trolley().with_y(drives.z + RIGGING);
        crane
    }

    pub fn slew(&self) -> DQuat {
        DQuat::from_rotation_y(self.drives.x.to_radians())
    }

    pub fn trolley(&self) -> DVec3 {
        self.slew() * DVec3::new(0.0, TROLLEY_HEIGHT, -self.drives.y)
    }

    /// The hook block hangs along its ropes.
    pub fn hook_rotation(&self) -> DQuat {
        DQuat::from_rotation_arc(DVec3::Y, (self.trolley() - self.hook).normalize()) * self.slew()
    }

    /// `levers` are from -1 to 1, and `floor` is the height of what lies under the load.
    pub fn advance(&mut self, levers: DVec3, wind: DVec3, floor: f64, seconds: f64) {
        let acceleration = (levers * TOP_SPEEDS - self.speeds) / RAMP_SECONDS;
        self.speeds += acceleration * seconds;
        let wanted = self.drives + self.speeds * seconds;
        self.drives = wanted.clamp(LOWER_LIMITS.with_z(floor.clamp(LOWER_LIMITS.z, self.drives.z)), UPPER_LIMITS);
        self.speeds = DVec3::select(self.drives.cmpeq(wanted), self.speeds, DVec3::ZERO);

        let is_landed = self.drives.z <= floor;
        self.tonnes = if is_landed { 0.0 } else { LOAD_TONNES * (1.0 + acceleration.z / GRAVITY) };
        // A pendulum at small angles.
        let offset = self.trolley() - self.hook;
        let pull = GRAVITY * offset / offset.y + DRAG * wind * wind.length() - DAMPING * self.velocity;
        self.velocity = if is_landed { DVec3::ZERO } else { self.velocity + pull.with_y(0.0) * seconds };
        self.hook = (self.hook + self.velocity * seconds).with_y(self.drives.z + RIGGING);
    }

    /// A blow stops the drives, and throws the load back.
    pub fn strike(&mut self) {
        self.speeds = DVec3::ZERO;
        self.velocity *= -0.5;
    }
}
