//! `<Terrain>` nodes.
