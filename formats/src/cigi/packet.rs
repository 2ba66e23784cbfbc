//! The packets that a host sends.

use super::collision::CollisionDefinition;
use super::environment::{ConditionsRequest, EnvironmentControl};

/// X, Y, Z, roll, pitch and yaw; each is `None` where it keeps its old value.
pub type Axes = [Option<f64>; 6];

/// IG Control, which opens each message.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct IgControl {
    /// The minor version. Before 3.2 it was not stated, and is 0.
    pub minor: u8,
    /// The database to load, if it is 1 or more.
    pub database: i8,
    /// 0 to reset and stand by, 1 to operate, 2 to debug.
    pub mode: u8,
    /// Whether entities may be smoothed.
    pub smooth: bool,
    /// The host's frame number.
    pub frame: u32,
    /// The host's time in tens of microseconds, if it says that this is valid.
    pub ticks: Option<u32>,
    /// The last frame number that the host has received from the image generator, or 0.
    pub ig_frame: u32,
}

impl IgControl {
    /// Whether the host speaks 3.0 or 3.1, some of whose packets differ.
    pub fn is_before_3_2(&self) -> bool {
        self.minor < 2
    }
}

/// A point in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Point {
    /// Latitude, longitude and altitude.
    Geodetic([f64; 3]),
    /// An offset along an entity's body axes.
    Entity(u16, [f64; 3]),
}

impl Point {
    /// The entity that it is relative to.
    pub fn entity(self) -> Option<u16> {
        if let Self::Entity(id, _) = self { Some(id) } else { None }
    }
}

/// An entity's state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EntityState {
    /// Hidden, with its children.
    Inactive,
    /// Shown.
    Active,
    /// Removed, with its children.
    Destroyed,
}

/// An entity's ground clamp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GroundClamp {
    /// No clamp: the altitude is above sea level.
    Free,
    /// Non-conformal: the altitude is above the ground.
    Upright,
    /// Conformal: the altitude, the pitch and the roll are relative to the ground.
    Conformal,
}

/// The state of an entity's animation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AnimationState {
    /// The clip rewinds and waits.
    Stop,
    /// The clip holds its frame.
    Pause,
    /// The clip plays: from its start, unless it was paused.
    Play,
    /// The clip plays on from its current frame.
    Continue,
}

/// Entity Control.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EntityControl {
    /// The entity's id.
    pub id: u16,
    /// The entity type. Type 0 has no model.
    pub kind: u16,
    /// The entity state.
    pub entity_state: EntityState,
    /// The position. An offset from an entity attaches this one to it as a child.
    pub point: Point,
    /// Roll, pitch and yaw.
    pub attitude: [f64; 3],
    /// Whether its collision segments and volumes are tested.
    pub detects_collisions: bool,
    /// The ground clamp.
    pub clamp: GroundClamp,
    /// The opacity, from 0 to 255.
    pub alpha: u8,
    /// Whether the parent's alpha multiplies it.
    pub inherits_alpha: bool,
    /// The animation state.
    pub animation: AnimationState,
    /// Whether the animation plays backwards.
    pub is_backward: bool,
    /// Whether the animation loops.
    pub is_looped: bool,
    /// Whether its motion may be smoothed.
    pub smooth: bool,
}

/// View Definition. A `None` keeps its old value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewDefinition {
    /// The view's id.
    pub view: u16,
    /// The view group, or 0 for none.
    pub group: u8,
    /// The near and far distance, then the left, right, top and bottom angle.
    pub frustum: [Option<f64>; 6],
    /// Whether left and right are swapped, and top and bottom.
    pub mirror: [bool; 2],
    /// Whether the projection is orthographic.
    pub is_orthographic: bool,
}

/// Which height is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeightKind {
    /// HAT: the point's height above terrain.
    AboveTerrain,
    /// HOT: the height of terrain.
    OfTerrain,
    /// Both heights, and the terrain's normal.
    Extended,
}

/// Where a line of sight ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineOfSightEnd {
    /// At a point.
    Point(Point),
    /// Along a direction, between two ranges.
    Vector {
        /// The direction's azimuth and elevation.
        direction: [f64; 2],
        /// The minimum and the maximum range.
        ranges: [f64; 2],
    },
}

/// The mission function that a request asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MissionFunction {
    /// HAT/HOT Request.
    Height(HeightKind),
    /// Line of Sight Segment Request and Vector Request.
    LineOfSight {
        /// Where the line ends.
        end: LineOfSightEnd,
        /// The alpha threshold: the line passes through surfaces with less alpha.
        threshold: u8,
        /// Whether the extended response is wanted, with the hit's position, colour and normal.
        is_extended: bool,
        /// Whether a hit on an entity is reported along that entity's axes.
        is_relative: bool,
    },
}

/// A HAT/HOT or line of sight request, which is answered in a later message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MissionRequest {
    /// The request's id, which the response repeats.
    pub id: u16,
    /// The update period in frames, or 0 for a single response.
    pub period: u8,
    /// The test point, or the start of the line of sight.
    pub point: Point,
    /// What is requested.
    pub function: MissionFunction,
}

/// The object of a Position Request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// An entity.
    Entity(u16),
    /// An entity's articulated part.
    Part(u16, u8),
    /// A view.
    View(u16),
    /// A view group.
    Group(u16),
    /// A motion tracker.
    Tracker(u16),
}

/// The coordinate system of a position. The values are those on the wire.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates {
    /// The ellipsoid, with angles from north and the horizon.
    Geodetic = 0,
    /// The entity that the object is attached to.
    Parent = 1,
    /// An articulated part's pose at rest.
    Submodel = 2,
}

/// Position Request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PositionRequest {
    /// The object whose position is requested.
    pub object: Object,
    /// The coordinate system of the response.
    pub coordinates: Coordinates,
    /// Whether it is answered in every frame.
    pub is_continuous: bool,
}

/// Any packet after IG Control.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packet {
    /// Entity Control.
    Entity(EntityControl),
    /// Conformal Clamped Entity Control.
    Conformal {
        /// The entity's id.
        entity: u16,
        /// The heading.
        yaw: f64,
        /// The latitude.
        latitude: f64,
        /// The longitude.
        longitude: f64,
    },
    /// Component Control, long or short.
    Component {
        /// The component class: 0 for an entity, 1 for a view, and so on.
        class: u8,
        /// The id of the instance within that class.
        instance: u16,
        /// The component's id.
        id: u16,
        /// The component's state.
        state: u8,
        /// The component data. A short packet leaves the last four words at 0.
        words: [u32; 6],
    },
    /// Articulated Part Control, or half of a short one.
    Part {
        /// The entity's id.
        entity: u16,
        /// The part's id.
        part: u8,
        /// Whether the part is shown.
        is_shown: bool,
        /// The part's pose, relative to its rest pose.
        axes: Axes,
    },
    /// Rate Control.
    Rate {
        /// The entity's id.
        entity: u16,
        /// The part's id, or `None` if the whole entity moves.
        part: Option<u8>,
        /// Whether the axes are the entity's own. A part's never are, and before 3.2 an entity's always are.
        is_local: bool,
        /// The change per second in X, Y, Z, roll, pitch and yaw.
        rates: [f64; 6],
    },
    /// A packet about the hour or the weather, or a part of one.
    Environment(EnvironmentControl),
    /// Environmental Conditions Request.
    Conditions(ConditionsRequest),
    /// The part of Atmosphere Control that a scene with no sky takes.
    Atmosphere {
        /// The visibility range.
        visibility: f64,
    },
    /// View Control.
    View {
        /// The view's id.
        view: u16,
        /// The view group. If it is not 0, the packet controls the group and not the view.
        group: u8,
        /// The entity that the view is attached to.
        entity: u16,
        /// The view's pose relative to that entity.
        axes: Axes,
    },
    /// View Definition.
    ViewDefinition(ViewDefinition),
    /// Collision Detection Segment Definition or Volume Definition.
    Collision(CollisionDefinition),
    /// A request for a height or a line of sight.
    Request(MissionRequest),
    /// Position Request.
    Position(PositionRequest),
}
