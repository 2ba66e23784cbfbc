//! The file of one region of a `<Blocks>` store.
