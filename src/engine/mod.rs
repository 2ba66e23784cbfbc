//! The public API, put together from the parts below it.

mod check;
mod import;
mod info;
mod monitors;
mod picture;
mod renderer;
mod scene;
mod settings;

pub use check::{Report, check};
pub use import::{ImportOptions, Imported, import};
pub use info::{Info, MaterialInfo};
pub use picture::Picture;
pub use renderer::{Renderer, Statistics};
pub use scene::{Handle, Scene};
pub use settings::{Settings, builtin, builtin_names};
