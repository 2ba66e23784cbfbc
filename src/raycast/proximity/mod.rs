//! The distance between two surfaces, and the time at which moving ones first come within a distance. Both descend the
//! two surfaces' trees together, down to pairs of triangles.

mod body;
mod budget;
mod part;
mod search;
mod triangles;

pub use body::{Body, Shape};
pub use budget::Budget;
pub use search::{Approach, Limits, first_approach, nearest};
pub use triangles::Triangle;
