//! `<geometry>` into indexed vertices in our space, and `<controller>` into the joints and morphs that go with them.

pub mod morph;
mod normals;
mod polygon;
mod primitive;
pub mod shape;
pub mod skin;
mod streams;
mod surface;
mod weld;

pub use streams::set;
pub use surface::Batch;
