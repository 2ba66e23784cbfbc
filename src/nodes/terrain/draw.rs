//! Offers each terrain as one triangle over the whole picture, whose pixels cast rays at a texture of the hierarchy.

use super::{
    grid::{TILE, Texel},
    land::Land,
    levels::{FULL, Levels},
    material::material,
};
use crate::{
    model::bounds::Aabb,
    render::{
        assets::{Assets, meshes::Vertex, parts::Form},
        crowd::Crowd,
        frame::vector,
        gpu::{Gpu, flat_texture},
        item::Item,
        plan::cascades,
        source::{Source, Update},
    },
    scene::{
        graph::{Graph, NodeId},
        world::World,
    },
};
use glam::{DAffine3, DMat3, DVec2, DVec3, IVec2, Vec3Swizzles};
use std::{any::Any, sync::Arc};
use vizir_formats::{
    Result,
    scene::{Kind, LightKind, terrain::Terrain},
};
use wgpu::{TextureFormat, TextureUsages};

/// Shadow maps are fitted to the scene's box, so endless land claims only this many metres round the eye, or as many
/// as the sun's shadows reach. It is drawn to the horizon all the same.
const CLAIM: f64 = 1000.0;

struct Sheet {
    node: NodeId,
    item: usize,
    /// What its material calls the texture.
    name: String,
    texture: wgpu::Texture,
    /// What the texture holds.
    uploaded: Option<Levels>,
}

#[derive(Default)]
pub struct Terrains {
    items: Crowd,
    sheets: Vec<Sheet>,
    /// The directional lights that cast shadows.
    suns: Vec<NodeId>,
}

fn land(world: &World, id: NodeId) -> Option<&Land> {
    (world.node_states.get(id)?.as_ref() as &dyn Any).downcast_ref()
}

/// Where a level starts in the texture: the coarser ones lie in a row below the first. `walk.wgsl` has the same sum.
fn corner(size: IVec2, level: usize) -> IVec2 {
    if level == 0 { IVec2::ZERO } else { IVec2::new(size.x - ((2 * size.x) >> level) + level as i32, size.y) }
}

impl Sheet {
    /// Copies the tiles that have changed, whether by an edit or by a replay's going back.
    fn upload(&mut self, gpu: &Gpu, levels: &Levels) {
        if self.uploaded.as_ref().is_some_and(|old| Arc::ptr_eq(&old.grids, &levels.grids)) {
            return;
        }
        let old = self.uploaded.replace(levels.clone());
        let bytes_per_row = Some(TILE as u32 * size_of::<Texel>() as u32);
        for (level, grid) in levels.grids.iter().enumerate() {
            for (first, tile) in grid.changes(old.as_ref().map(|old| &old.grids[level])) {
                let at = (corner(levels.size(), level) + first).as_uvec2();
                let size = (grid.size - first).min(IVec2::splat(TILE)).as_uvec2();
                let origin = wgpu::Origin3d { x: at.x, y: at.y, z: 0 };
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

impl Terrains {
    fn sheet(&mut self, (world, id): (&World, NodeId), stated: &Terrain, assets: &mut Assets) -> Result<()> {
        let Some(Land { levels, .. }) = land(world, id) else { return Ok(()) };
        let (gpu, place, name) = (assets.gpu.clone(), &world.graph[id].place, format!("terrain:{id:?}"));
        let size = (levels.size() + IVec2::new(levels.grids.len() as i32, (levels.size().y + 1) / 2)).as_uvec2();
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let descriptor = flat_texture(&name, size.into(), TextureFormat::Rgba8Unorm, usage);
        let texture = gpu.checked(|| gpu.device.create_texture(&descriptor));
        let texture = texture
            .map_err(|cause| place.error(format!("the adapter cannot hold \"{}\": {cause}", stated.heightmap)))?;
        let material = material((stated, place), &name, assets)?;
        assets.textures.drawn.insert(name.clone(), texture.create_view(&Default::default()));

        let corners = [[-1.0, -1.0, 0.0], [3.0, -1.0, 0.0], [-1.0, 3.0, 0.0]];
        let vertices = corners.map(|position| Vertex { position, normal: [0; 4], uv: [0.0; 2] });
        let mesh = assets.meshes.add_vertices(&gpu, "terrain", &vertices, &[0, 1, 2]);
        let item = self.items.add(Item::new(id, assets.parts.add(material, Form::new(mesh, 0..3))));
        self.sheets.push(Sheet { node: id, item, name, texture, uploaded: None });
        Ok(())
    }
}

/// What `terrain.shader` reads; `None` if the node is flattened. The eye is given as a whole texel and a remainder, so
/// that the ground near it keeps its precision however far it has flown.
fn rows(land: &Land, world: &DAffine3, update: &Update) -> Option<[[f32; 4]; 6]> {
    let (levels, size) = (&land.levels, land.levels.size().as_dvec2());
    let map_from_world = DMat3::from_diagonal(land.scale()) * world.matrix3.inverse();
    let eye = map_from_world * (update.eye - world.translation);
    let place = if levels.periodic { eye.xz().rem_euclid(size) } else { eye.xz() };
    let base = place.floor().clamp(DVec2::ZERO, size);
    let (rest, whole) = ((place - base).extend(eye.y).xzy(), levels.whole());
    let texel_metres = (DVec2::new(world.x_axis.length(), world.z_axis.length()) / size).max_element();
    let [x, y, z] = [0, 1, 2].map(|row| vector(map_from_world.row(row), rest[row]));
    let heights = DVec3::new(whole.top.into(), whole.height.into(), 0.0) / FULL;
    eye.is_finite().then_some([
        x,
        y,
        z,
        vector(update.eye - update.origin, texel_metres.recip()),
        vector(base.extend(size.x), size.y),
        vector(heights, (levels.grids.len() - 1) as f64),
    ])
}

impl Source for Terrains {
    fn add(&mut self, id: NodeId, world: &World, assets: &mut Assets) {
        match &world.graph[id].kind {
            Kind::Light(light) if light.kind == LightKind::Directional && light.shadow_maps > 0 => self.suns.push(id),
            Kind::Terrain(stated) => {
                let added = self.sheet((world, id), stated, assets);
                assets.note(added);
            }
            _ => {}
        }
    }

    fn forget(&mut self, graph: &Graph, assets: &mut Assets) {
        self.suns.retain(|&id| graph.has(id));
        for sheet in self.sheets.extract_if(.., |sheet| !graph.has(sheet.node)) {
            self.items.remove(sheet.item);
            assets.textures.drawn.remove(&sheet.name);
        }
    }

    fn update(&mut self, update: &mut Update) {
        let graph = &update.world.graph;
        let reach = |&id: &NodeId| if let Kind::Light(light) = &graph[id].kind { cascades::reach(light) } else { 0.0 };
        let claim = self.suns.iter().map(reach).fold(CLAIM, f64::max);
        for sheet in &mut self.sheets {
            let Some(land) = land(update.world, sheet.node) else { continue };
            sheet.upload(&update.assets.gpu, &land.levels);
            let (item, node) = (self.items.edit(sheet.item), &graph[sheet.node]);
            let rows = rows(land, node.world(), update);
            item.show(node.is_shown() && rows.is_some());
            item.rows = update.rows.len() as u32;
            update.rows.extend(rows.unwrap_or_default());
            item.bounds = match land.levels.periodic {
                true => Aabb::around(update.eye, claim),
                false => Aabb { min: DVec3::ZERO, max: DVec3::ONE }.transformed(node.world()),
            };
        }
        self.items.settle();
    }

    fn items(&self) -> &Crowd {
        &self.items
    }
}
