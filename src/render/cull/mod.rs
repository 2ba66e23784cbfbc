//! Culling and LOD selection: in [compute] shaders for resident instances, and [on the CPU](culler) for the others. The
//! Hi-Z pyramid is built by a [pass](super::passes::hi_z).
//!
//! Culling only leaves out what cannot show. The order in which it gives instances never reaches the picture.

pub mod compute;
pub mod culler;
pub mod lod;
mod portals;
pub mod rooms;
mod software_hi_z;
