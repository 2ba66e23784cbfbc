//! The packets of CIGI 3.3, as an image generator reads and writes them. What they do is in `docs/cigi.md`.
//!
//! Body axes are +X forward, +Y right and +Z down. Angles are degrees, and lengths metres.

mod collision;
mod environment;
mod packet;
mod read;
mod response;

pub use collision::{CollisionDefinition, CollisionDetail, CollisionNotification, CollisionShape};
pub use environment::{Air, ConditionsRequest, EnvironmentControl, WeatherLayer};
pub use packet::{
    AnimationState, Axes, Coordinates, EntityControl, EntityState, GroundClamp, HeightKind, IgControl, LineOfSightEnd,
    MissionFunction, MissionRequest, Object, Packet, Point, PositionRequest, ViewDefinition,
};
pub use read::HostMessage;
pub use response::{IgMessage, LineOfSightResult, PositionResponse, Response, StartOfFrame};
