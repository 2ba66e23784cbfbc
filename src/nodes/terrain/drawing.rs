//! Draws `<Terrain>`: one triangle over the whole picture, whose pixels cast rays at a texture of the maximum mipmap.

use super::{
    heightfield::{Heightfield, UNIT_CUBE},
    material::material,
    max_mipmap::{MAX_HEIGHT, MaxMipmap},
    probe_view::{self, ProbeMipmap},
    tiled_grid::{TILE, Texel},
};
use crate::{
    model::bounds::Aabb,
    render::{
        device::gpu::{Gpu, texture_2d},
        gpu_scene::{
            instance::RenderInstance,
            provider::{DrawProvider, ProviderContext, ViewContext},
        },
        passes::shadow_maps::cascades,
        resources::{submeshes::Submesh, vertex_layout::Vertex},
        shader::interface::{Row, row},
    },
    scene::{delta::SceneDelta, graph::NodeId, world::World},
};
use glam::{DAffine3, DMat3, DVec2, DVec3, IVec2, Vec3Swizzles};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    ErrorKind, Result,
    scene::{Kind, LightKind, terrain::Terrain},
};
use wgpu::{TextureFormat, TextureUsages};

/// Shadow maps are fitted to the scene's bounds, so periodic terrain has bounds of only this many metres round the eye,
/// or as many as the sun's shadows reach. It is drawn to the horizon all the same.
const MIN_PERIODIC_EXTENT: f64 = 1000.0;

struct DrawnTerrain {
    instance: usize,
    texture: wgpu::Texture,
    /// What the texture holds.
    uploaded: Option<MaxMipmap>,
    /// What reflection probes have been told of.
    synced: MaxMipmap,
    for_probe: Option<ProbeMipmap>,
    /// What the instance was last given.
    placement: Option<Placement>,
}

#[derive(Clone, Copy, PartialEq)]
struct Placement {
    /// `None` while it is hidden or flattened.
    world_from_node: Option<DAffine3>,
    bounds: Aabb,
}

#[derive(Default)]
pub struct TerrainProvider {
    terrains: FxHashMap<NodeId, DrawnTerrain>,
}

/// What a terrain's material calls the texture of its maximum mipmap.
fn texture_name(id: NodeId) -> String {
    format!("terrain:{id:?}")
}

/// Where a level starts in the texture: the coarser ones lie in a row below the first. `walk.wgsl` has the same sum.
fn level_origin(size: IVec2, level: usize) -> IVec2 {
    if level == 0 { IVec2::ZERO } else { IVec2::new(size.x - ((2 * size.x) >> level) + level as i32, size.y) }
}

impl DrawnTerrain {
    fn new(id: NodeId, terrain: &Terrain, mipmap: &MaxMipmap, context: &mut ProviderContext) -> Result<Self> {
        let ProviderContext { world, resources, instances, .. } = context;
        let node = &world.graph[id];
        let gpu = &resources.gpu().clone();
        let name = texture_name(id);
        let size = (mipmap.size() + IVec2::new(mipmap.levels.len() as i32, (mipmap.size().y + 1) / 2)).as_uvec2();
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let descriptor = texture_2d(&name, size.into(), TextureFormat::Rgba8Unorm, usage);
        let texture = gpu.checked(|| gpu.device.create_texture(&descriptor)).map_err(|cause| {
            let error = node.place.error(format!("the adapter cannot hold \"{}\": {cause}", terrain.heightmap));
            error.with_kind(ErrorKind::Unsupported)
        })?;
        let material = material(terrain, &node.place, &name, resources)?;
        resources.textures.generated.insert(name, texture.create_view(&Default::default()));

        let positions = [[-1.0, -1.0, 0.0], [3.0, -1.0, 0.0], [-1.0, 3.0, 0.0]];
        let vertices = positions.map(|position| Vertex { position, normal: [0; 4], uv: [0.0; 2] });
        let mesh = resources.meshes.add_vertices(gpu, "terrain", &vertices, &[0, 1, 2]);
        let instance =
            instances.add(RenderInstance::new(node, resources.add_batch(material, Submesh::new(mesh, 0..3))));
        Ok(Self { instance, texture, uploaded: None, synced: mipmap.clone(), for_probe: None, placement: None })
    }

    /// Copies the tiles that have changed, whether by an edit or by a replay's going back.
    fn upload(&mut self, gpu: &Gpu, mipmap: &MaxMipmap) {
        if self.uploaded.as_ref().is_some_and(|old| Arc::ptr_eq(&old.levels, &mipmap.levels)) {
            return;
        }
        self.placement = None;
        let old = self.uploaded.replace(mipmap.clone());
        let bytes_per_row = Some(TILE as u32 * size_of::<Texel>() as u32);
        for (level, grid) in mipmap.levels.iter().enumerate() {
            for (first, tile) in grid.changed_tiles(old.as_ref().map(|old| &old.levels[level])) {
                let start = (level_origin(mipmap.size(), level) + first).as_uvec2();
                let size = (grid.size - first).min(IVec2::splat(TILE)).as_uvec2();
                let origin = wgpu::Origin3d { x: start.x, y: start.y, z: 0 };
                gpu.queue.write_texture(
                    wgpu::TexelCopyTextureInfo { origin, ..self.texture.as_image_copy() },
                    bytemuck::cast_slice(tile),
                    wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: None },
                    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                );
            }
        }
    }
}

/// What `terrain.shader` reads; `None` if the node is flattened. The eye is given as a whole texel and a remainder, so
/// that the ground near it keeps its precision however far it has flown.
fn shader_rows(mipmap: &MaxMipmap, world_from_node: &DAffine3, view: &ViewContext) -> Option<[Row; 6]> {
    let size = mipmap.size().as_dvec2();
    let map_from_world = DMat3::from_diagonal(size.extend(1.0).xzy()) * world_from_node.matrix3.inverse();
    let eye = map_from_world * (view.eye - world_from_node.translation);
    let eye_on_map = if mipmap.periodic { eye.xz().rem_euclid(size) } else { eye.xz() };
    let eye_texel = eye_on_map.floor().clamp(DVec2::ZERO, size);
    let remainder = (eye_on_map - eye_texel).extend(eye.y).xzy();
    let metres = DVec2::new(world_from_node.x_axis.length(), world_from_node.z_axis.length());
    let [x, y, z] = [0, 1, 2].map(|index| row(map_from_world.row(index), remainder[index]));
    let root = mipmap.root();
    let heights = DVec3::new(root.max_height.into(), root.height.into(), 0.0) / MAX_HEIGHT;
    eye.is_finite().then_some([
        x,
        y,
        z,
        row(view.eye - view.origin, (metres / size).max_element().recip()),
        row(eye_texel.extend(size.x), size.y),
        row(heights, (mipmap.levels.len() - 1) as f64),
    ])
}

/// How far the bounds of periodic terrain reach from the eye.
fn periodic_extent(world: &World) -> f64 {
    let shadow_distance = |id| match &world.graph[id].kind {
        Kind::Light(light) if light.kind == LightKind::Directional && light.shadow_maps > 0 => {
            cascades::max_distance(light)
        }
        _ => 0.0,
    };
    world.graph.of_type("Light").map(shadow_distance).fold(MIN_PERIODIC_EXTENT, f64::max)
}

impl DrawProvider for TerrainProvider {
    fn add(&mut self, id: NodeId, context: &mut ProviderContext) {
        let Kind::Terrain(terrain) = &context.world.graph[id].kind else { return };
        let Some(heightfield) = context.world.node_state::<Heightfield>(id) else { return };
        let drawn = DrawnTerrain::new(id, terrain, &heightfield.mipmap, context);
        if let Some(drawn) = context.resources.loader.report(drawn) {
            self.terrains.insert(id, drawn);
        }
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        if let Some(drawn) = self.terrains.remove(&id) {
            context.instances.remove(drawn.instance);
            context.resources.textures.generated.remove(&texture_name(id));
        }
    }

    fn sync(&mut self, _: &SceneDelta, ProviderContext { world, instances, .. }: &mut ProviderContext) {
        for (&id, drawn) in &mut self.terrains {
            let Some(Heightfield { mipmap, .. }) = world.node_state::<Heightfield>(id) else { continue };
            if !Arc::ptr_eq(&drawn.synced.levels, &mipmap.levels) {
                let old = std::mem::replace(&mut drawn.synced, mipmap.clone());
                for bounds in probe_view::edited_bounds(&old, mipmap, world.graph.world(id)) {
                    instances.note_reshaped(drawn.instance, bounds);
                }
            }
        }
    }

    fn prepare_view(&mut self, view: &mut ViewContext, context: &mut ProviderContext) {
        for (&id, drawn) in &mut self.terrains {
            let Some(heightfield) = context.world.node_state::<Heightfield>(id) else { continue };
            let node = &context.world.graph[id];
            let mipmap = match view.is_probe {
                true => ProbeMipmap::get(&mut drawn.for_probe, heightfield, context.world.graph.world(id), &view.reach),
                false => heightfield.mipmap.clone(),
            };
            drawn.upload(context.resources.gpu(), &mipmap);
            let rows = shader_rows(&mipmap, context.world.graph.world_of(node), view);
            let bounds = match heightfield.mipmap.periodic {
                true => Aabb::around(view.eye, periodic_extent(context.world)),
                false => UNIT_CUBE.transformed(context.world.graph.world_of(node)),
            };
            let world_from_node = rows.filter(|_| node.is_shown()).map(|_| *context.world.graph.world_of(node));
            let placement = Placement { world_from_node, bounds };
            context.instances.set_first_row(drawn.instance, view.rows.len() as u32);
            view.rows.extend(rows.unwrap_or_default());
            // An edit has the shadows of the land drawn again. Their cache itself knows that they depend on the eye.
            if drawn.placement.replace(placement) != Some(placement) {
                let instance = context.instances.edit(drawn.instance);
                instance.set_visible(world_from_node.is_some());
                instance.bounds = bounds;
            }
        }
    }
}
