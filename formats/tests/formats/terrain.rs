//! The files of `<Terrain>` nodes.
