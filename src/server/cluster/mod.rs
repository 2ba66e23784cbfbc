//! A cluster of displays that show one scene. The leader sends each follower a snapshot and then its commands, and a swap
//! barrier has all present each frame together.

mod follower;
mod leader;
mod protocol;

pub use follower::Follower;
pub use leader::Leader;
pub use protocol::BARRIER_TIMEOUT;
