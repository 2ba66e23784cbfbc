//! The world's bakes on the device: all light maps in one atlas, and all grids of probes in another.

use crate::{
    render::{
        frame::{self, Uniforms},
        gpu::{Gpu, flat_texture},
    },
    scene::{
        bakes::{BakedScene, InnerScenes},
        graph::NodeId,
        world::World,
    },
};
use glam::{DVec3, UVec2, UVec3};
use slotmap::Key;
use std::sync::Arc;
use vizir_formats::{SourceLocation, WarningKind, Warnings, bake::Bake};
use wgpu::{TextureDimension, TextureFormat, TextureUsages};

/// An instance has 16 bits for the column of its first texel, and 16 for the row.
const MAX_LIGHT_MAP_SIDE: u32 = 1 << 16;

#[derive(Clone)]
pub struct BakedLight {
    /// The light maps, and the probes. Without a bake they have one texel, which nothing reads.
    pub textures: [wgpu::TextureView; 2],
    /// Raised when `textures` are replaced.
    pub generation: u32,
    /// Whether the opened scene has a bake, and whether any other has. Shaders are compiled for that.
    pub has_opened: bool,
    pub has_inner: bool,
    /// Set for a trial of nodes that will join another world, whose bakes count for those two.
    is_lent: bool,
    /// The scenes that it was last brought up to date with.
    scenes: Arc<[Arc<BakedScene>]>,
    /// Each of their bakes once, with its place unless the atlases are full.
    bakes: Vec<(Arc<Bake>, Option<Slot>)>,
}

/// The first column and row of a bake in each atlas.
#[derive(Clone, Copy)]
struct Slot {
    light_map: UVec2,
    probes: UVec2,
    /// In the atlas of probes. The opened scene has none, and repeats `probes`.
    exposure: UVec2,
}

/// Packs blocks from left to right in rows ("shelves"). All start at depth 0.
#[derive(Clone, Copy)]
struct Shelves {
    max_side: u32,
    next: UVec2,
    /// Of all blocks so far.
    extent: UVec3,
}

impl Shelves {
    fn new(max_side: u32) -> Self {
        Self { max_side, next: UVec2::ZERO, extent: UVec3::ONE }
    }

    fn place(&mut self, size: UVec3) -> Option<UVec2> {
        let at = if self.next.x + size.x > self.max_side { UVec2::new(0, self.extent.y) } else { self.next };
        let end = at.extend(0) + size;
        (end.max_element() <= self.max_side).then(|| {
            self.next = at.with_x(end.x);
            self.extent = self.extent.max(end);
            at
        })
    }
}

fn light_map_size(bake: &Bake) -> UVec3 {
    UVec2::from(bake.size).extend(1)
}

/// The six facings lie one behind the other.
fn probes_size(bake: &Bake) -> UVec3 {
    UVec3::from(bake.grid.size) * UVec3::new(1, 1, 6)
}

fn extent(size: UVec3) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z }
}

fn atlas(gpu: &Gpu, dimension: TextureDimension, size: UVec3) -> wgpu::Texture {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let flat = flat_texture("baked light", [1; 2], TextureFormat::Rgb9e5Ufloat, usage);
    gpu.device.create_texture(&wgpu::TextureDescriptor { dimension, size: extent(size), ..flat })
}

fn upload(gpu: &Gpu, atlas: &wgpu::Texture, at: UVec2, size: UVec3, texels: &[u32]) {
    let to = wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x: at.x, y: at.y, z: 0 }, ..atlas.as_image_copy() };
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * size.x), rows_per_image: Some(size.y) };
    gpu.queue.write_texture(to, bytemuck::cast_slice(texels), layout, extent(size));
}

impl BakedLight {
    pub fn new(gpu: &Gpu) -> Self {
        let textures = [TextureDimension::D2, TextureDimension::D3]
            .map(|dimension| atlas(gpu, dimension, UVec3::ONE).create_view(&Default::default()));
        Self {
            textures,
            generation: 0,
            has_opened: false,
            has_inner: false,
            is_lent: false,
            scenes: Arc::default(),
            bakes: Vec::new(),
        }
    }

    /// A copy for a trial.
    pub fn lend(&self) -> Self {
        Self { is_lent: true, ..self.clone() }
    }

    /// Makes the atlases anew if a bake has come or gone. The error is the device's.
    pub fn follow(&mut self, gpu: &Gpu, world: &World, warnings: &mut Warnings) -> Result<(), String> {
        if Arc::ptr_eq(&self.scenes, world.bakes.scenes()) {
            return Ok(());
        }
        self.scenes = world.bakes.scenes().clone();
        self.has_opened = (self.is_lent && self.has_opened) || world.bakes.has_opened();
        self.has_inner = (self.is_lent && self.has_inner) || self.scenes.iter().any(|scene| scene.is_inner());
        let mut distinct: Vec<&BakedScene> = Vec::new();
        for scene in world.bakes.scenes().iter() {
            if !distinct.iter().any(|known| Arc::ptr_eq(&known.bake, &scene.bake)) {
                distinct.push(scene);
            }
        }
        if distinct.iter().map(|it| Arc::as_ptr(&it.bake)).eq(self.bakes.iter().map(|(it, _)| Arc::as_ptr(it))) {
            return Ok(());
        }

        let limits = gpu.device.limits();
        let mut light_maps = Shelves::new(limits.max_texture_dimension_2d.min(MAX_LIGHT_MAP_SIDE));
        let mut probes = Shelves::new(limits.max_texture_dimension_3d);
        self.bakes.clear();
        for BakedScene { bake, file, exposure, .. } in &distinct {
            let mut place = || {
                let light_map = light_maps.place(light_map_size(bake))?;
                let light = probes.place(probes_size(bake))?;
                let exposure = if exposure.is_some() { probes.place(probes_size(bake))? } else { light };
                Some(Slot { light_map, probes: light, exposure })
            };
            let slot = place();
            if slot.is_none() {
                let cause = "the adapter's textures have no room for one more bake; its scene is drawn without it";
                warnings.add(WarningKind::Reduced, &SourceLocation::file(file), cause);
            }
            self.bakes.push((bake.clone(), slot));
        }
        self.generation += 1;
        self.textures = gpu.checked(|| {
            let light_maps = atlas(gpu, TextureDimension::D2, light_maps.extent);
            let probes = atlas(gpu, TextureDimension::D3, probes.extent);
            for (scene, (bake, slot)) in distinct.iter().zip(&self.bakes) {
                let Some(slot) = slot else { continue };
                if let Some(exposure) = &scene.exposure {
                    upload(gpu, &probes, slot.exposure, probes_size(bake), exposure);
                }
                upload(gpu, &light_maps, slot.light_map, light_map_size(bake), &bake.texels);
                upload(gpu, &probes, slot.probes, probes_size(bake), &bake.grid.light);
            }
            [light_maps, probes].map(|texture| texture.create_view(&Default::default()))
        })?;
        Ok(())
    }

    fn slot(&self, bake: &Arc<Bake>) -> Option<Slot> {
        self.bakes.iter().find(|(known, _)| Arc::ptr_eq(known, bake))?.1
    }

    /// Where a column and row of a bake's light map are in the atlas.
    pub fn light_map_texel(&self, bake: &Arc<Bake>, at: [u16; 2]) -> Option<[u16; 2]> {
        Some((self.slot(bake)?.light_map + UVec2::from(at.map(u32::from))).as_u16vec2().into())
    }

    /// Tells shaders, which see `origin` as 0, 0, 0, where the probes stand. `probes.wgsl` explains the rows.
    /// `atmosphere` has the live lights.
    pub fn locate(
        &self,
        world: &World,
        atmosphere: &[NodeId],
        origin: DVec3,
        uniforms: &mut Uniforms,
        rows: &mut Vec<[f32; 4]>,
    ) -> InnerScenes {
        let grid_rows = |scene: &Arc<BakedScene>| {
            let slot = self.slot(&scene.bake)?;
            let [x, y, z] = frame::rows(&scene.grid_from_world(&world.graph, origin)?);
            let count = frame::vector(UVec3::from(scene.bake.grid.size).into(), 0.0);
            let places = [slot.probes.x, slot.probes.y, slot.exposure.x, slot.exposure.y].map(|it| it as f32);
            let ambient = frame::vector(world.bakes.outer_ambient(scene, &world.graph, atmosphere), 0.0);
            Some([x, y, z, count, places, ambient])
        };
        if let Some(grid) = self.scenes.iter().find(|scene| !scene.is_inner()).and_then(grid_rows) {
            uniforms.opened_grid = rows.len() as u32;
            rows.extend(grid);
        }
        let mut inner = InnerScenes::default();
        uniforms.probe_rows[0] = rows.len() as u32;
        for scene in self.scenes.iter().filter(|scene| scene.is_inner()) {
            if let Some(grid) = grid_rows(scene) {
                rows.extend(grid);
                inner.0.push(scene.clone());
            }
        }
        uniforms.probe_rows[1] = rows.len() as u32;

        uniforms.light_map_runs[0] = rows.len() as u32;
        if self.has_inner {
            // Light maps come in the order of their nodes' numbers.
            let mut last = None;
            for (id, light_map) in world.bakes.light_maps() {
                if last.replace(Arc::as_ptr(&light_map.scene)) != Some(Arc::as_ptr(&light_map.scene)) {
                    rows.push([id.data().as_ffi() as u32 as f32, inner.number(&light_map.scene) as f32, 0.0, 0.0]);
                }
            }
        }
        uniforms.light_map_runs[1] = rows.len() as u32;
        inner
    }
}
