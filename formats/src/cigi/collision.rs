//! The packets of collision detection, in both directions.

/// Collision Detection Segment Definition or Volume Definition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CollisionDefinition {
    /// The entity that carries it.
    pub entity: u16,
    /// Its id among that entity's segments, or among its volumes.
    pub id: u8,
    /// Whether it is tested.
    pub is_enabled: bool,
    /// Its shape, along the entity's body axes.
    pub shape: CollisionShape,
}

/// A collision segment or volume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CollisionShape {
    /// A segment from its first point to its second.
    Segment([[f64; 3]; 2]),
    /// A sphere.
    Sphere {
        /// Its centre.
        centre: [f64; 3],
        /// Its radius.
        radius: f64,
    },
    /// A cuboid.
    Cuboid {
        /// Its centre.
        centre: [f64; 3],
        /// Its depth, width and height, which lie along its own X, Y and Z.
        size: [f64; 3],
        /// Its roll, pitch and yaw.
        attitude: [f64; 3],
    },
}

impl CollisionShape {
    /// Whether it is a segment. Segments and volumes count their ids apart.
    pub fn is_segment(&self) -> bool {
        matches!(self, Self::Segment(_))
    }
}

/// Collision Detection Segment Notification or Volume Notification.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CollisionNotification {
    /// The entity that carries the segment or volume.
    pub entity: u16,
    /// The id of the segment or volume.
    pub id: u8,
    /// The entity that it has hit, or `None` for anything else.
    pub contacted_entity: Option<u16>,
    /// What depends on the kind of packet.
    pub detail: CollisionDetail,
}

/// What only one of the two notifications has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CollisionDetail {
    /// A segment has hit a surface.
    Segment {
        /// How far along it that was, from its first point.
        distance: f64,
    },
    /// A volume has hit another, or a surface.
    Volume {
        /// The id of the contacted entity's volume, or 0.
        contacted_volume: u8,
    },
}
