//! Culling and LOD selection on the CPU. Occlusion culling on the device is a [pass](super::passes::hi_z).
//!
//! Culling only leaves out what cannot show. The order in which it gives instances never reaches the picture.

pub mod culler;
pub mod lod;
mod portals;
pub mod rooms;
mod software_hi_z;
