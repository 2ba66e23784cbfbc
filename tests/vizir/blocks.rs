//! `<Blocks>` nodes.
