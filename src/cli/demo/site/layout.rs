//! The site's main dimensions, in metres.

/// The Y of the quay's south edge, and the X of its west end.
pub const QUAY_EDGE: f64 = -18.0;
pub const QUAY_END: f64 = -70.0;
/// The Y up to which the quay is paved.
pub const APRON_EDGE: f64 = -6.0;
/// The Y of the middle of the marked walkway, which every load from the barge has to cross.
pub const WALKWAY: f64 = -9.5;
pub const WATER_LEVEL: f64 = -1.9;
/// The Y of the shore that runs on to the west, with the town behind it.
pub const NORTH_SHORE: f64 = 75.0;
