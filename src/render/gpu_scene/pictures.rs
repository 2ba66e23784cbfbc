//! The pictures of panels and labels on the device. Only the texels that have been painted again are uploaded.

use crate::{
    render::{
        device::gpu::{Gpu, texture_2d},
        resources::{Resources, materials::MaterialId, panel_textures::PanelTexture},
    },
    scene::{
        delta::SceneDelta,
        graph::{Node, NodeId},
        pictures::{PictureChange, Pictures, output_panels},
        world::World,
    },
};
use glam::{DVec2, UVec2};
use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::{
    scene::Kind,
    texture::{Region, RgbaImage, Texture as Image},
};
use wgpu::{TextureFormat, TextureUsages, TextureView};

/// Returns the name of a node's picture among the [generated](crate::render::resources::textures::Textures::generated) textures.
fn texture_name(id: NodeId) -> String {
    format!("picture:{id:?}")
}

/// Adds the material by which a panel or a label shows its own picture. Returns `None` with any error reported.
pub fn own_material(id: NodeId, node: &Node, resources: &mut Resources) -> Option<MaterialId> {
    let map = Some(texture_name(id)).filter(|name| resources.textures.generated.contains_key(name))?;
    let builtin = resources.material(node.kind.material()?, &node.place)?;
    let mut desc = resources.materials[builtin].source.desc.clone();
    desc.samplers.iter_mut().for_each(|sampler| sampler.map.clone_from(&map));
    let added = resources.materials.add(&mut resources.loader, desc);
    resources.loader.report(added)
}

/// Returns the width and height of a node's picture.
pub fn picture_size(id: NodeId, resources: &Resources) -> Option<DVec2> {
    let texture = resources.textures.generated.get(&texture_name(id))?.texture();
    Some(DVec2::new(texture.width().into(), texture.height().into()))
}

fn create_texture(gpu: &Gpu, size: [u32; 2]) -> TextureView {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let mut descriptor = texture_2d("panel", size, TextureFormat::Rgba8UnormSrgb, usage);
    descriptor.mip_level_count = descriptor.size.max_mips(wgpu::TextureDimension::D2);
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}

/// Copies a region of a mip level, and returns its bytes.
fn upload(gpu: &Gpu, texture: &wgpu::Texture, image: &Image, level: usize, region: Region) -> usize {
    let row_bytes = image.row_bytes(level);
    let size = region.end - region.start;
    let origin = wgpu::Origin3d { x: region.start.x, y: region.start.y, z: 0 };
    gpu.queue.write_texture(
        wgpu::TexelCopyTextureInfo { mip_level: level as u32, origin, ..texture.as_image_copy() },
        &image.levels[level][origin.y as usize * row_bytes + 4 * origin.x as usize..],
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes as u32), ..Default::default() },
        wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
    );
    4 * region.area()
}

#[derive(Default)]
pub struct GpuPictures {
    pictures: Pictures,
    /// The `outputTex` of each panel that has one.
    outputs: FxHashMap<NodeId, String>,
}

impl GpuPictures {
    /// It runs before the providers take up a delta, since a material must know that its map is a panel's.
    pub(super) fn sync(&mut self, world: &World, delta: &SceneDelta, resources: &mut Resources) {
        let graph = &world.graph;
        // The names of the outputs whose panels have come or gone.
        let mut relisted = FxHashSet::default();
        for &id in &delta.removed {
            if self.pictures.remove(id) {
                resources.textures.generated.remove(&texture_name(id));
                relisted.extend(self.outputs.remove(&id));
            }
        }
        for &id in delta.added.iter().filter(|&&id| graph[id].kind.has_picture()) {
            if resources.loader.report(self.pictures.add(id, &graph[id], &world.content)).is_some()
                && let Some(name) = graph[id].kind.panel_output()
            {
                self.outputs.insert(id, name.clone());
                relisted.insert(name.clone());
            }
        }
        // The maps whose materials must be bound again.
        let mut rebound = relisted.clone();
        for change in self.pictures.update(delta, graph, &mut resources.loader.warnings) {
            if self.upload(&change, resources) {
                rebound.insert(texture_name(change.id));
            }
            // Its alpha may shape a shadow, which is kept until the material changes.
            if matches!(&graph[change.id].kind, Kind::Panel(panel) if !panel.is_opaque()) {
                rebound.extend(self.outputs.get(&change.id).cloned());
            }
        }
        relisted.into_iter().for_each(|name| list_output(name, world, resources));
        if !rebound.is_empty() {
            resources.materials.invalidate_users_of(|map| rebound.contains(map));
        }
    }

    /// Returns whether the picture has needed a new texture.
    fn upload(&self, PictureChange { id, repainted }: &PictureChange, resources: &mut Resources) -> bool {
        let Some(image) = self.pictures.get(*id).map(|picture| &picture.texture().image) else { return false };
        let [width, height, _] = image.size;
        let is_new = picture_size(*id, resources) != Some(DVec2::new(width.into(), height.into()));
        let gpu = &resources.loader.gpu;
        if is_new {
            resources.textures.generated.insert(texture_name(*id), create_texture(gpu, [width, height]));
        }
        let texture = resources.textures.generated[&texture_name(*id)].texture();
        for (level, &region) in repainted.iter().flat_map(|regions| regions.iter().enumerate()) {
            resources.materials.uploaded_bytes += upload(gpu, texture, image, level, region);
        }
        is_new
    }
}

/// Tells the materials which panels have an `outputTex`. If the last has gone, they get a black texture.
fn list_output(name: String, world: &World, resources: &mut Resources) {
    let named = output_panels(&world.graph).filter(|panel| *panel.name == name);
    let mut textures = Vec::from_iter(named.filter_map(|panel| {
        let view = resources.textures.generated.get(&texture_name(panel.id))?.clone();
        Some(PanelTexture { scope: panel.node.scope.clone(), view })
    }));
    if textures.is_empty() {
        let view = create_texture(resources.gpu(), [1; 2]);
        let black = Image::from(RgbaImage::from_pixel(1, 1, [0, 0, 0, 255].into()));
        upload(resources.gpu(), view.texture(), &black, 0, Region { start: UVec2::ZERO, end: UVec2::ONE });
        textures.push(PanelTexture { scope: Default::default(), view });
    }
    resources.panel_textures.set(name, textures);
}
