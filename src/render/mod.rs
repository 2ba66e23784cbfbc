//! The rasteriser, which draws a scene on a wgpu device by the commands of a pipeline file.
//!
//! Each module uses only those before it:
//!
//! | Module | Holds |
//! |---|---|
//! | [`device`] | The adapter, the device, windows, and the tuning for software adapters |
//! | [`shader`] | The shader compiler, and the engine's interface to shaders |
//! | [`resources`] | Meshes, materials, textures, programs and render pipelines, each loaded once |
//! | [`gpu_scene`] | The instances that node types offer, and their tables on the device, kept up by deltas |
//! | [`cull`] | Frustum culling, portal culling and LOD selection, in compute shaders and on the CPU |
//! | [`draw`] | What passes share: targets, material binding, sorting, instancing and encoding |
//! | [`passes`] | One pass for each kind of pipeline command |
//! | [`horde3d`] | Horde3D's GLSL, light loops and conventions |
//! | [`views`] | The viewports of the picture and of cameras that render to textures |
//!
//! All targets have OpenGL's row order, bottom row first, so that Horde3D's shaders run unchanged. The final blit flips
//! the picture.

pub mod cull;
pub mod device;
pub mod draw;
pub mod gpu_scene;
pub mod horde3d;
#[cfg(test)]
mod layout_tests;
pub mod passes;
pub mod preload;
pub mod rasterizer;
pub mod resources;
pub mod settings;
pub mod shader;
pub mod statistics;
pub mod views;
