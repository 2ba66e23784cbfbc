//! The library and the command, tested as their users call them. Picture tests fail without a graphics adapter.

mod animation;
mod api;
mod authoring;
mod bake;
mod blocks;
mod cigi;
mod cli;
mod coplanar;
mod debrief;
mod desktop;
mod devices;
mod distance;
mod drawing;
#[cfg(target_os = "linux")]
#[path = "../driver/mod.rs"]
mod driver;
mod engine_commands;
mod examples;
mod fading;
mod from_memory;
mod glsl;
mod layers;
mod lighting;
mod lod;
mod lod_and_occlusion;
mod monitors;
mod network;
mod overlays;
mod paths;
mod pipelines;
mod playback;
mod portals;
mod scenes;
mod screens;
mod serve;
mod shading;
mod shapes;
mod support;
mod terrain;
mod textures;
mod tracer;
mod translucency;
mod unloading;
mod window;
mod wire;
