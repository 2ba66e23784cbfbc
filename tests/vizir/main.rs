//! The library and the command, tested as their users call them. Picture tests fail without a graphics adapter.

mod animation;
mod authoring;
mod bake;
mod blocks;
mod commands;
mod drawing;
mod glsl;
mod layers;
mod lighting;
mod overlays;
mod pipelines;
mod playback;
mod portals;
mod savings;
mod scenes;
mod serve;
mod shading;
mod support;
mod terrain;
mod textures;
mod tracer;
mod translucency;
mod window;
