//! Paints the pictures of panels and labels. That is done on the CPU, so the rasteriser and the ray tracers show the same texels.

mod canvas;
mod label;
mod picture;
mod stamp;
mod widgets;

pub use canvas::Repainted;
pub use label::world_from_label;
pub use picture::Picture;
