//! The world's bakes on the device: all light maps in one atlas, and all probe grids in another. If any has sky layers, each
//! atlas is repeated downwards for each of those.

use super::{baked_walls, instance::node_number};
use crate::{
    render::{
        device::gpu::{Gpu, texture_2d},
        resources::loader::Loader,
        shader::interface::{self, FrameUniforms, Row},
    },
    scene::{
        bakes::{BakedScene, InnerScenes},
        delta::SceneDelta,
        graph::NodeId,
        world::World,
    },
};
use glam::{DVec3, UVec2, UVec3};
use std::sync::Arc;
use vizir_formats::{
    Error, ErrorKind, SourceLocation, WarningKind,
    bake::{Bake, BakeVersion},
};
use wgpu::{TextureDimension, TextureFormat, TextureUsages, TextureView};

/// Without a bake each atlas has one texel, which nothing reads.
#[derive(Clone, PartialEq)]
pub struct BakeAtlases {
    pub light_maps: TextureView,
    pub probes: TextureView,
}

/// The first column and row of a bake in the atlases.
#[derive(Clone, Copy)]
struct AtlasPlace {
    light_map: UVec2,
    /// In the atlas of light maps.
    patches: UVec2,
    probes: UVec2,
    /// In the atlas of probes. The opened scene has no sky visibility, and repeats `probes`.
    sky_visibility: UVec2,
}

#[derive(Clone)]
struct PackedBake {
    bake: Arc<Bake>,
    /// `None` if the atlases are full.
    place: Option<AtlasPlace>,
}

/// Light-mapped nodes of one baked scene, with no other scene's between them in the order of node numbers.
#[derive(Clone)]
struct LightMapRun {
    first_node: u32,
    scene: Arc<BakedScene>,
}

/// Which kinds of bake a world has. Shaders are compiled for that.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct BakeKinds {
    pub opened_scene: bool,
    pub inner_scenes: bool,
}

#[derive(Clone)]
pub struct BakedLight {
    pub atlases: BakeAtlases,
    pub kinds: BakeKinds,
    /// While preloading, the kinds of the world that the nodes will join.
    host_kinds: BakeKinds,
    scenes: Arc<[Arc<BakedScene>]>,
    /// Each distinct bake of `scenes`.
    bakes: Vec<PackedBake>,
    /// The layers of each atlas.
    layer_count: u32,
    runs: Vec<LightMapRun>,
}

impl BakedLight {
    pub fn new(gpu: &Gpu) -> Self {
        let empty = |dimension| create_atlas(gpu, dimension, UVec3::ONE).create_view(&Default::default());
        Self {
            atlases: BakeAtlases { light_maps: empty(TextureDimension::D2), probes: empty(TextureDimension::D3) },
            kinds: BakeKinds::default(),
            host_kinds: BakeKinds::default(),
            scenes: Arc::default(),
            bakes: Vec::new(),
            layer_count: 1,
            runs: Vec::new(),
        }
    }

    /// Returns a copy for preloading nodes that will join this world.
    pub fn fork(&self) -> Self {
        Self { host_kinds: self.kinds, ..self.clone() }
    }

    pub(super) fn sync(&mut self, world: &World, delta: &SceneDelta, loader: &mut Loader) {
        let has_new_scenes = !Arc::ptr_eq(&self.scenes, world.bakes.scenes());
        if has_new_scenes {
            self.scenes = world.bakes.scenes().clone();
            self.kinds = BakeKinds {
                opened_scene: self.host_kinds.opened_scene || world.bakes.has_opened(),
                inner_scenes: self.host_kinds.inner_scenes || self.scenes.iter().any(|scene| scene.is_inner()),
            };
            self.pack(loader);
        }
        if has_new_scenes || delta.added.iter().any(|&id| world.bakes.light_map(id).is_some()) {
            self.runs = if self.kinds.inner_scenes { light_map_runs(world) } else { Vec::new() };
        }
    }

    /// Makes the atlases anew if a bake has come or gone.
    fn pack(&mut self, loader: &mut Loader) {
        let mut distinct: Vec<&BakedScene> = Vec::new();
        for scene in self.scenes.iter() {
            if !distinct.iter().any(|known| Arc::ptr_eq(&known.bake, &scene.bake)) {
                distinct.push(scene);
            }
        }
        let packed_before = self.bakes.iter().map(|packed| Arc::as_ptr(&packed.bake));
        if distinct.iter().map(|scene| Arc::as_ptr(&scene.bake)).eq(packed_before) {
            return;
        }

        let limits = loader.gpu.device.limits();
        let layer_count = 1 + distinct.iter().map(|scene| scene.bake.layers().count() as u32).max().unwrap_or(0);
        // The right half of the atlas of light maps holds the addresses of their patches.
        let left_half = limits.max_texture_dimension_2d / UVec2::new(2, layer_count);
        let mut light_maps = ShelfPacker::new(left_half.min(baked_walls::ADDRESSABLE).extend(1));
        let mut probes = ShelfPacker::new(limits.max_texture_dimension_3d / UVec3::new(1, layer_count, 1));
        self.bakes.clear();
        for BakedScene { bake, file, sky_visibility, .. } in &distinct {
            let mut find_place = || {
                let light_map = light_maps.place(light_map_size(bake))?;
                let patches = light_maps.place(baked_walls::patches_size(bake).extend(1))?;
                let blocks = 1 + u32::from(knows_walls(bake)) + bake.most_occluders() as u32;
                let irradiance = probes.place(probes_size(bake) * UVec3::new(blocks, 1, 1))?;
                let sky_visibility =
                    if sky_visibility.is_some() { probes.place(probes_size(bake))? } else { irradiance };
                Some(AtlasPlace { light_map, patches, probes: irradiance, sky_visibility })
            };
            let place = find_place();
            if place.is_none() {
                let cause = "the adapter's textures have no room for one more bake; its scene is drawn without it";
                loader.warnings.add(WarningKind::Reduced, &SourceLocation::file(file), cause);
            }
            self.bakes.push(PackedBake { bake: bake.clone(), place });
        }

        let gpu = &loader.gpu;
        let atlases = gpu.checked(|| {
            let right_half = UVec2::new(light_maps.extent.x, 0);
            let [light_map_step, probes_step] = [light_maps, probes].map(|packer| UVec2::new(0, packer.extent.y));
            let light_maps = create_atlas(gpu, TextureDimension::D2, light_maps.extent * UVec3::new(2, layer_count, 1));
            let probes = create_atlas(gpu, TextureDimension::D3, probes.extent * UVec3::new(1, layer_count, 1));
            for (scene, PackedBake { bake, place }) in distinct.iter().zip(&self.bakes) {
                let Some(place) = place else { continue };
                if let Some(sky_visibility) = &scene.sky_visibility {
                    upload(gpu, &probes, place.sky_visibility, probes_size(bake), sky_visibility);
                }
                let upload_layer = |layer: u32, texels: &[u32], patches: Vec<u32>, probe_light: &[u32]| {
                    upload(gpu, &light_maps, place.light_map + layer * light_map_step, light_map_size(bake), texels);
                    upload(gpu, &probes, place.probes + layer * probes_step, probes_size(bake), probe_light);
                    let size = baked_walls::patches_size(bake).extend(1);
                    upload(gpu, &light_maps, place.patches + layer * light_map_step, size, &patches);
                };
                let patches = baked_walls::patch_texels(bake, bake.patches.iter().map(|patch| patch.texels));
                upload_layer(0, &bake.texels, patches, &bake.grid.light);
                for (index, layer) in (1..).zip(bake.layers()) {
                    let patches = baked_walls::patch_texels(bake, layer.patch_texels.iter().copied());
                    upload_layer(index, &layer.texels, patches, &layer.probes);
                }
                if !bake.patches.is_empty() {
                    let addresses = baked_walls::patch_addresses(bake, place.patches);
                    upload(gpu, &light_maps, place.light_map + right_half, light_map_size(bake), &addresses);
                }
                if !bake.divided_cells.is_empty() {
                    let beside = place.probes + UVec2::new(bake.grid.size[0], 0);
                    upload(gpu, &probes, beside, probes_size(bake), &baked_walls::cell_texels(bake));
                }
                for number in 0..bake.most_occluders() {
                    let beside = place.probes + UVec2::new((2 + number as u32) * bake.grid.size[0], 0);
                    upload(gpu, &probes, beside, probes_size(bake), &baked_walls::occluder_texels(bake, number));
                }
            }
            let [light_maps, probes] = [light_maps, probes].map(|atlas| atlas.create_view(&Default::default()));
            BakeAtlases { light_maps, probes }
        });
        let refusal =
            |cause| Error::new(format!("cannot load the baked light: {cause}")).with_kind(ErrorKind::Unsupported);
        if let Some(atlases) = loader.report(atlases.map_err(refusal)) {
            self.atlases = atlases;
            self.layer_count = layer_count;
        }
    }

    fn place_of(&self, bake: &Arc<Bake>) -> Option<AtlasPlace> {
        self.bakes.iter().find(|packed| Arc::ptr_eq(&packed.bake, bake))?.place
    }

    /// Returns where a column and row of a bake's light map are in the atlas.
    pub fn light_map_texel(&self, bake: &Arc<Bake>, texel: [u16; 2]) -> Option<[u16; 2]> {
        Some((self.place_of(bake)?.light_map + UVec2::from(texel.map(u32::from))).as_u16vec2().into())
    }

    /// Tells shaders, which see `origin` as 0, 0, 0, where the probes stand. `probes.wgsl` explains the rows. Returns
    /// the inner scenes by the numbers that shaders know them by.
    pub fn write_grids(
        &self,
        world: &World,
        live_lights: &[NodeId],
        origin: DVec3,
        uniforms: &mut FrameUniforms,
        rows: &mut Vec<Row>,
    ) -> InnerScenes {
        let grid_rows = |scene: &Arc<BakedScene>| {
            let place = self.place_of(&scene.bake)?;
            let [x, y, z] = interface::affine_rows(&scene.grid_from_world(&world.graph, origin)?);
            let probe_counts =
                interface::row(UVec3::from(scene.bake.grid.size).into(), knows_walls(&scene.bake).into());
            let corners =
                [place.probes.x, place.probes.y, place.sky_visibility.x, place.sky_visibility.y].map(|at| at as f32);
            let outer_ambient = world.bakes.outer_ambient(scene, &world.graph, live_lights);
            let ambient = interface::row(outer_ambient, (!scene.bake.has_environment).into());
            Some([x, y, z, probe_counts, corners, ambient])
        };
        if let Some(grid) = self.scenes.iter().find(|scene| !scene.is_inner()).and_then(grid_rows) {
            uniforms.opened_grid = rows.len() as u32;
            rows.extend(grid);
        }

        let mut inner = InnerScenes::default();
        let first_grid = rows.len() as u32;
        for scene in self.scenes.iter().filter(|scene| scene.is_inner()) {
            if let Some(grid) = grid_rows(scene) {
                rows.extend(grid);
                inner.0.push(scene.clone());
            }
        }
        let first_run = rows.len() as u32;
        // A float holds only 24 bits exactly, so the node's number is split.
        rows.extend(self.runs.iter().map(|run| {
            [run.first_node >> 16, run.first_node & 0xffff, inner.number(&run.scene), 0].map(|number| number as f32)
        }));
        uniforms.relighting.baked_layers = self.layer_count;
        uniforms.probe_rows = [first_grid, first_run];
        uniforms.light_map_runs = [first_run, rows.len() as u32];
        inner
    }
}

fn light_map_runs(world: &World) -> Vec<LightMapRun> {
    let mut runs: Vec<_> = world
        .bakes
        .light_maps()
        .map(|(id, light_map)| LightMapRun {
            first_node: node_number(&world.graph[id]),
            scene: light_map.scene.clone(),
        })
        .collect();
    runs.sort_unstable_by_key(|run| run.first_node);
    runs.dedup_by_key(|run| Arc::as_ptr(&run.scene));
    runs
}

/// Packs blocks from left to right in rows. All start at depth 0.
#[derive(Clone, Copy)]
struct ShelfPacker {
    max_size: UVec3,
    next: UVec2,
    /// The size that holds all blocks so far.
    extent: UVec3,
}

impl ShelfPacker {
    fn new(max_size: UVec3) -> Self {
        Self { max_size, next: UVec2::ZERO, extent: UVec3::ONE }
    }

    fn place(&mut self, size: UVec3) -> Option<UVec2> {
        let start = if self.next.x + size.x > self.max_size.x { UVec2::new(0, self.extent.y) } else { self.next };
        let end = start.extend(0) + size;
        end.cmple(self.max_size).all().then(|| {
            self.next = start.with_x(end.x);
            self.extent = self.extent.max(end);
            start
        })
    }
}

/// Returns whether its grid has a block of divided cells.
fn knows_walls(bake: &Bake) -> bool {
    bake.version >= BakeVersion::V3
}

fn light_map_size(bake: &Bake) -> UVec3 {
    UVec2::from(bake.size).extend(1)
}

/// The six faces of the probes' ambient cubes lie one behind the other.
fn probes_size(bake: &Bake) -> UVec3 {
    UVec3::from(bake.grid.size) * UVec3::new(1, 1, 6)
}

fn extent(size: UVec3) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z }
}

fn create_atlas(gpu: &Gpu, dimension: TextureDimension, size: UVec3) -> wgpu::Texture {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let descriptor = texture_2d("baked light", [1; 2], TextureFormat::Rgb9e5Ufloat, usage);
    gpu.device.create_texture(&wgpu::TextureDescriptor { dimension, size: extent(size), ..descriptor })
}

fn upload(gpu: &Gpu, atlas: &wgpu::Texture, corner: UVec2, size: UVec3, texels: &[u32]) {
    let origin = wgpu::Origin3d { x: corner.x, y: corner.y, z: 0 };
    let destination = wgpu::TexelCopyTextureInfo { origin, ..atlas.as_image_copy() };
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * size.x), rows_per_image: Some(size.y) };
    gpu.queue.write_texture(destination, bytemuck::cast_slice(texels), layout, extent(size));
}
