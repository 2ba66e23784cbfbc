//! The files of `<Blocks>` nodes.
