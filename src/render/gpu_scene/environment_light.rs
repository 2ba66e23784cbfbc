//! The light of the scene's environments on the device: a [prefiltered](crate::render::device::prefilter) cube for each map
//! and each reflection probe, and the DFG table.

use super::sky::{self, SkyTextures};
use crate::{
    model::{dfg, environment},
    render::{
        device::{
            gpu::{Gpu, Variant, texture_2d},
            prefilter::{self, Prefilter},
        },
        resources::loader::Loader,
        shader::{interface::FrameUniforms, internal},
    },
    scene::world::World,
};
use glam::{DVec3, Vec3};
use half::f16;
use std::{ops::Range, sync::Arc};
use vizir_formats::{Result, SourceLocation};
use wgpu::{TextureView, util::DeviceExt};

/// The most reflection probes of a scene, hidden ones too. Each takes 4 MiB, as a map does.
const MAX_PROBES: usize = 24;

/// A map is reduced to this size first, which has about the texels of a cube.
const MAP_SIZE: [u32; 2] = [4 * prefilter::SIDE, 2 * prefilter::SIDE];

/// A map is scaled so that its brightest texel is this, which half floats hold with the most range below it.
const PEAK: f32 = 32768.0;

#[derive(Clone)]
struct LoadedMap {
    name: String,
    /// What its texels are to be multiplied by.
    scale: f32,
}

#[derive(Clone)]
pub struct EnvironmentLight {
    /// An array with a cube for each of `maps`, and then one for each probe. It is replaced when those change.
    pub cubes: TextureView,
    pub sky: SkyTextures,
    maps: Vec<LoadedMap>,
    probe_count: usize,
}

impl EnvironmentLight {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            cubes: array_view(&prefilter::placeholder(gpu)),
            sky: SkyTextures::new(gpu),
            maps: Vec::new(),
            probe_count: 0,
        }
    }

    /// Loads the maps of hidden environments too, so that showing one takes no time.
    pub fn sync(&mut self, world: &World, loader: &mut Loader) {
        let mut wanted: Vec<(&String, &SourceLocation)> = Vec::new();
        for environment in world.environments() {
            let place = &world.graph[environment.id].place;
            if wanted.iter().any(|&(name, _)| *name == environment.desc.map) {
                continue;
            } else if wanted.len() == environment::MAX_MAPS {
                loader.report::<()>(Err(environment::too_many_maps(place)));
                break;
            }
            wanted.push((&environment.desc.map, place));
        }
        if let Some(probe) = world.reflection_probes().nth(MAX_PROBES) {
            let cause = format!("the scene is past the limit of {MAX_PROBES} reflection probes");
            loader.report::<()>(Err(world.graph[probe.id].place.limit_error(cause)));
        }
        let probe_count = world.reflection_probes().take(MAX_PROBES).count();
        let has_same_maps = wanted.iter().map(|&(name, _)| name).eq(self.maps.iter().map(|map| &map.name));
        if has_same_maps && probe_count == self.probe_count {
            return;
        } else if wanted.is_empty() && probe_count == 0 {
            return *self = Self { sky: self.sky.clone(), ..Self::new(&loader.gpu) };
        }
        let array = prefilter::cube_array(&loader.gpu, (wanted.len() + probe_count) as u32);
        let load = |(cube, (name, place)): (u32, (&String, _))| {
            // A map's file may have changed or gone since it was loaded.
            if let Some(kept) = self.maps.iter().position(|map| map.name == *name) {
                prefilter::copy_cube(&loader.gpu, self.cubes.texture(), kept as u32, &array, cube);
                return self.maps[kept].clone();
            }
            let scale = load_map(loader, name, place, &array, cube);
            LoadedMap { name: name.clone(), scale: loader.report(scale).unwrap_or(0.0) }
        };
        self.maps = (0..).zip(wanted).map(load).collect();
        self.probe_count = probe_count;
        self.cubes = array_view(&array);
    }

    /// Returns the places in the array that are for reflection probes.
    pub fn probe_cubes(&self) -> Range<u32> {
        self.maps.len() as u32..(self.maps.len() + self.probe_count) as u32
    }

    /// Says which cube lights the scene, how it is turned and how bright it is. With none it stays black. Shaders see `origin` as 0.
    pub fn write_uniforms(&self, world: &World, origin: DVec3, uniforms: &mut FrameUniforms) {
        uniforms.sky = world.sky().map_or(uniforms.sky, |sky| sky::uniforms(sky, origin));
        uniforms.environment_from_world = glam::Quat::IDENTITY.into();
        let Some(environment) = world.environment() else { return };
        let Some(cube) = self.maps.iter().position(|map| map.name == environment.desc.map) else { return };
        uniforms.environment_cube = cube as u32;
        uniforms.environment_intensity = self.maps[cube].scale * environment.desc.intensity as f32;
        uniforms.environment_from_world = environment.rotation.inverse().as_quat().into();
    }
}

fn array_view(cubes: &wgpu::Texture) -> TextureView {
    let dimension = Some(wgpu::TextureViewDimension::CubeArray);
    cubes.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() })
}

/// Prefilters a map into one cube of an array, and returns [its scale](LoadedMap::scale).
fn load_map(loader: &Loader, name: &str, place: &SourceLocation, array: &wgpu::Texture, cube: u32) -> Result<f32> {
    let gpu = &loader.gpu;
    let map = environment::reduced(environment::read_map(&loader.content, name, place)?, MAP_SIZE);
    let scale = map.texels.iter().fold(1e-20f32, |most, texel| most.max(texel.max_element())) / PEAK;
    let equirectangular = half_float_texture(gpu, name, map.size, map.texels.iter().map(|&texel| texel / scale));

    let radiance = prefilter::source_cube(gpu);
    let prefilter = prefilter_of(gpu);
    prefilter.project(gpu, &equirectangular, &radiance);
    prefilter.convolve(gpu, &radiance, array, cube);
    Ok(scale)
}

/// Returns the device's one prefilter, which is compiled when it is first needed.
pub fn prefilter_of(gpu: &Gpu) -> Arc<Prefilter> {
    let compile = || internal::compile(gpu, "prefilter", &internal::source(&["passes/prefilter"], 1));
    gpu.cached(Variant::default(), || Prefilter::new(gpu, &compile()))
}

fn half_float_texture(gpu: &Gpu, label: &str, size: [u32; 2], texels: impl Iterator<Item = Vec3>) -> TextureView {
    let halves = texels.flat_map(|texel| texel.extend(1.0).to_array());
    let bytes: Vec<u8> = halves.flat_map(|value| f16::from_f32(value).to_le_bytes()).collect();
    let descriptor = texture_2d(label, size, prefilter::FORMAT, wgpu::TextureUsages::TEXTURE_BINDING);
    let texture = gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &bytes);
    texture.create_view(&Default::default())
}

/// Returns the [DFG table](dfg) if it is needed, and else a texture that nothing reads.
pub fn dfg_table(gpu: &Gpu, is_needed: bool) -> TextureView {
    match is_needed {
        true => half_float_texture(gpu, "DFG table", [dfg::SIDE as u32; 2], dfg::TABLE.iter().copied()),
        false => half_float_texture(gpu, "no DFG table", [1; 2], [Vec3::ZERO].into_iter()),
    }
}
