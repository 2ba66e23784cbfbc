//! Radiosity, baked into light maps.

/// What the library exports of it.
pub mod public {}
