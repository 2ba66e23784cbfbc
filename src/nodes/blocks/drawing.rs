//! The items of all sites: one for each list of faces of each patch.

use super::{
    hexagon::Hexagon,
    mesher::{CLEAR, FALLING, Faces, OFFSET, Vertex},
    patches::{Patch, Patches},
    site::Site,
};
use crate::{
    model::bounds::Aabb,
    render::{
        assets::{
            Assets,
            materials::MaterialId,
            meshes::{self, Attribute, attribute},
            parts::{Form, PartId},
        },
        crowd::Crowd,
        item::Item,
        source::{Source, Update},
    },
    scene::{
        graph::{Graph, NodeId},
        world::World,
    },
};
use bytemuck::Zeroable;
use glam::{DAffine3, DVec3, U8Vec4};
use rustc_hash::FxHashMap;
use std::any::Any;
use vizir_formats::{
    region::{SIDE, SLAB_LAYERS},
    scene::Kind,
};
use wgpu::VertexFormat::{Sint8x4, Uint8x4, Unorm8x4};

/// For opaque faces and for see-through ones.
const MATERIALS: [&str; 2] = ["builtin:materials/blocks.material.xml", "builtin:materials/blocks-glass.material.xml"];

const ATTRIBUTES: [Attribute; 5] = [
    attribute("", 0, Uint8x4, 0),
    attribute("", 1, Sint8x4, 4),
    attribute("", 2, Unorm8x4, 8),
    attribute("", 5, Unorm8x4, 12),
    attribute("", 6, Unorm8x4, 16),
];

/// Freeing goes through the whole scene's parts, so this many meshes are left to gather.
const MAX_UNUSED: usize = 32;

#[derive(Default)]
pub struct Drawing {
    items: Crowd,
    sites: Vec<Drawn>,
    unused: usize,
}

struct Drawn {
    node: NodeId,
    /// Each with a hidden item, which has its shaders compiled at load and keeps it loaded.
    materials: [(MaterialId, usize); 2],
    patches: Patches,
    /// By patch and list.
    items: FxHashMap<(Patch, usize), usize>,
    /// The node's transform, and whether it is shown, when all items were last placed.
    placed: Option<(DAffine3, bool)>,
    /// The hexagon whose items are shown, if the items are those of several.
    view: Option<Hexagon>,
}

fn upload(faces: &Faces, material: MaterialId, assets: &mut Assets) -> PartId {
    let stream = meshes::stream(&assets.gpu, "blocks", &faces.vertices, &ATTRIBUTES);
    let indices = assets.gpu.buffer("blocks", bytemuck::cast_slice(&faces.indices), wgpu::BufferUsages::INDEX);
    let corners = faces.vertices.iter().map(|vertex| U8Vec4::from(vertex.position));
    let ends = corners.fold([U8Vec4::MAX, U8Vec4::MIN], |[low, high], it| [low.min(it), high.max(it)]);
    let [min, max] = ends.map(|end| end.truncate().as_dvec3());
    let form = Form::new(assets.meshes.add(vec![stream], Some(indices)), 0..faces.indices.len() as u32);
    assets.parts.add(material, Form { bounds: Some(Aabb { min, max }), ..form })
}

impl Source for Drawing {
    fn add(&mut self, node: NodeId, world: &World, assets: &mut Assets) {
        let own = &world.graph[node];
        let Kind::Blocks(_) = own.kind else { return };
        let [Some(opaque), Some(clear)] = MATERIALS.map(|name| assets.material(name, &own.place)) else { return };
        let materials = [opaque, clear].map(|material| {
            let nothing = Faces { vertices: vec![Vertex::zeroed()], indices: vec![0; 3] };
            let mut item = Item::new(node, upload(&nothing, material, assets));
            item.place(own.world());
            item.show(false);
            item.bounds = Aabb::around(own.world().translation, 0.0);
            (material, self.items.add(item))
        });
        self.sites.push(Drawn {
            node,
            materials,
            patches: Patches::default(),
            items: Default::default(),
            placed: None,
            view: None,
        });
    }

    fn forget(&mut self, graph: &Graph, _: &mut Assets) {
        for site in self.sites.extract_if(.., |site| !graph.has(site.node)) {
            site.items.into_values().chain(site.materials.map(|(_, item)| item)).for_each(|it| self.items.remove(it));
        }
    }

    fn update(&mut self, Update { world, assets, eye, .. }: &mut Update) {
        for Drawn { node, materials, patches, items, placed, view } in &mut self.sites {
            let Some(site) = world.node_states.get(*node).and_then(|it| (&**it as &dyn Any).downcast_ref::<Site>())
            else {
                continue;
            };
            let mut drop = |crowd: &mut Crowd, item: usize| {
                crowd.remove(item);
                self.unused += 1;
            };
            if patches.sight != site.grid.sight {
                let is_gone = |((cut, _), _): &(Patch, usize), _: &mut _| !site.grid.sight.holds(*cut);
                items.extract_if(is_gone).for_each(|(_, item)| drop(&mut self.items, item));
            }
            let mut new = Vec::new();
            patches.update(site, |patch, lists| {
                for (list, faces) in lists.iter().enumerate() {
                    items.remove(&(patch, list)).into_iter().for_each(|item| drop(&mut self.items, item));
                    if !faces.indices.is_empty() {
                        let part = upload(faces, materials[list & CLEAR].0, assets);
                        items.insert((patch, list), self.items.add(Item::new(*node, part)));
                        new.push((patch, list));
                    }
                }
            });

            let (node, sixths) = (&world.graph[*node], site.lattice_from_space.inverse() * (1.0 / 6.0));
            let has_moved = placed.replace((*node.world(), node.is_shown())) != *placed;
            let has_several = site.grid.sight.hexagons().len() > 1;
            let own_view = has_several.then(|| site.hexagon(node.world().inverse().transform_point3(*eye)));
            let is_other_view = std::mem::replace(view, own_view) != own_view;
            new.extend(items.keys().filter(|(_, list)| has_moved || is_other_view || list & FALLING != 0));
            for (((cut, slab), list), &index) in new.into_iter().filter_map(|key| Some((key, items.get(&key)?))) {
                let lift = if list & FALLING != 0 { site.lift() } else { 0.0 };
                let corner = (cut.key * SIDE).extend(slab * SLAB_LAYERS).as_dvec3() + DVec3::Z * lift;
                let own = DAffine3::from_mat3_translation(sixths, sixths * (6.0 * corner - OFFSET.as_dvec3()));
                let (item, transform) = (self.items.edit(index), *node.world() * own);
                item.place(&transform);
                item.show(node.is_shown() && own_view.is_none_or(|hexagon| hexagon.holds(cut)));
                item.bounds = assets.parts.form(item.part).bounds.unwrap_or(Aabb::EMPTY).transformed(&transform);
            }
        }
        if self.unused > MAX_UNUSED {
            (assets.has_surplus, self.unused) = (true, 0);
        }
        self.items.settle();
    }

    fn items(&self) -> &Crowd {
        &self.items
    }
}
