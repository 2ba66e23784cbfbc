//! Culling by rooms and portals.
//!
//! The portals only say which walls an eye should see. Those walls are drawn into a software Hi-Z buffer, and an item
//! is left out only if they really hide it. So a gap, a window with no portal or a see-through wall costs time, and
//! never changes the picture.

use super::{
    portals::{self, SeenCell},
    software_hi_z::SoftwareHiZ,
};
use crate::{
    model::{bounds::Aabb, camera::Camera},
    render::{
        assets::{
            Assets,
            parts::{Overlap, Parts},
        },
        crowd::Crowd,
        item::Item,
        technique::Technique,
    },
    scene::rooms::Layout,
};
use std::cmp::Reverse;
use vizir_formats::{
    pipeline::Conventions,
    shader::{CullMode, DepthFunction},
};

/// The most triangles that one view offers as occluders, from the items that are largest on screen.
const MAX_TRIANGLES: usize = 10_000;
/// Smaller triangles, in square metres, are taken for furniture.
const MIN_AREA: f32 = 0.005;
/// An item that covers less of the picture than this is no occluder.
const MIN_COVERAGE: f32 = 1e-4;

/// What a material's surfaces have to do with walls, in one kind of view.
#[derive(Clone, Copy, Default)]
struct OcclusionTraits {
    /// If they hide what is behind them, the side on which they are not drawn.
    occludes: Option<CullMode>,
    /// They show even from behind a wall.
    shows_through: bool,
}

/// The traits of each material, by its id.
#[derive(Default)]
pub struct OcclusionTable {
    list: Vec<OcclusionTraits>,
    /// Horde3D draws a mirrored mesh inside out.
    keeps_mirrored_sides: bool,
}

impl OcclusionTable {
    pub fn new(conventions: Conventions) -> Self {
        Self { list: Vec::new(), keeps_mirrored_sides: conventions == Conventions::Vizir }
    }

    /// Takes in how a technique draws each material. `has_walls` says that its depth buffer is that of the walls.
    pub fn add(&mut self, technique: &mut Technique, has_walls: bool, assets: &mut Assets) {
        if technique.is_idle(assets) {
            return;
        }
        let own = assets.shapes.all();
        let mut materials: Vec<_> =
            assets.parts.all().filter(|it| !own.contains(&it.form)).map(|it| it.material).collect();
        materials.dedup();
        self.list.resize(assets.materials.list.len(), OcclusionTraits::default());
        for id in materials {
            let Some(wear) = technique.wear(assets, id) else { continue };
            let (states, traits) = (wear.program.states, &mut self.list[id.0 as usize]);
            let is_tested = states.keeps_nearer() || states.depth_test && states.depth_function == DepthFunction::Equal;
            traits.shows_through |= !(has_walls && is_tested);
            // Seen edge on, a depth bias pushes a face back by any distance.
            if has_walls && wear.program.is_occluder() && states.depth_bias == 0 {
                traits.occludes =
                    Some(if assets.materials[id].material.double_sided { CullMode::None } else { states.cull });
            }
        }
    }

    fn of(&self, item: &Item, parts: &Parts) -> OcclusionTraits {
        self.list.get(parts[item.part].material.0 as usize).copied().unwrap_or_default()
    }
}

/// What one view is culled with.
pub struct RoomCuller<'a> {
    pub layout: &'a Layout,
    pub parts: &'a Parts,
    pub occlusion: &'a OcclusionTable,
    pub eye: &'a Camera,
    /// The picture's, in pixels.
    pub size: [u32; 2],
}

impl RoomCuller<'_> {
    /// Adds the shown items that may be seen to `found`, in the order that [`Crowd::gather`] gives them.
    pub fn gather<'a>(&self, crowds: &[&'a Crowd], found: &mut Vec<&'a Item>) {
        let (hi_z, frustum) = (self.draw_walls(crowds), self.eye.frustum());
        let any_shows_through = self.occlusion.list.iter().any(|traits| traits.shows_through);
        let is_seen = |item: &&Item| {
            frustum.touches(&item.bounds)
                && (self.occlusion.of(item, self.parts).shows_through || !hi_z.hides(&item.volume(self.parts)))
        };
        for (bounds, items) in crowds.iter().flat_map(|crowd| crowd.clusters()) {
            if frustum.touches(bounds) && (any_shows_through || !hi_z.hides(&bounds.volume())) {
                found.extend(items.filter(is_seen));
            }
        }
    }

    fn draw_walls(&self, crowds: &[&Crowd]) -> SoftwareHiZ {
        let mut hi_z = SoftwareHiZ::new(self.eye, self.size);
        let mut budget = MAX_TRIANGLES;
        for item in self.walls(crowds) {
            let form = self.parts.form(item.part);
            let Some((occluder, cull)) = form.occluder.as_ref().zip(self.occlusion.of(item, self.parts).occludes)
            else {
                continue;
            };
            // The front of a convex mesh hides all that its back does.
            let cull = if cull == CullMode::None && form.overlap == Overlap::Convex { CullMode::Back } else { cull };
            let offset_from_mesh = item.world(self.eye.position);
            let large = occluder.triangles().iter().take_while(|it| it.area * item.stretch().powi(2) >= MIN_AREA);
            for triangle in large.take(budget) {
                let mut corners = triangle.corners.map(|corner| offset_from_mesh.transform_point3(corner.as_dvec3()));
                if item.is_mirrored() && self.occlusion.keeps_mirrored_sides {
                    corners.reverse();
                }
                hi_z.add(corners, cull);
                budget -= 1;
            }
        }
        hi_z.resolve();
        hi_z
    }

    /// The occluders in and around the cells that are seen, from the largest. Outside, only those by a room count.
    fn walls<'a>(&self, crowds: &[&'a Crowd]) -> Vec<&'a Item> {
        let cells = portals::seen_cells(self.layout, self.eye);
        let is_by_a_room = |bounds: &Aabb| self.layout.near(*bounds).next().is_some();
        let (mut walls, mut near) = (Vec::new(), Vec::<&SeenCell>::new());
        for (bounds, items) in crowds.iter().flat_map(|crowd| crowd.clusters()) {
            near.clear();
            near.extend(
                cells.iter().filter(|cell| cell.touches(bounds) && (cell.bounds.is_some() || is_by_a_room(bounds))),
            );
            if near.is_empty() {
                continue;
            }
            walls.extend(items.filter(|item| {
                self.eye.coverage(&item.bounds) >= MIN_COVERAGE
                    && self.occlusion.of(item, self.parts).occludes.is_some()
                    && near.iter().any(|cell| cell.touches(&item.bounds))
            }));
        }
        // The bits of a positive float sort as it does.
        walls.sort_by_cached_key(|item| Reverse(self.eye.coverage(&item.bounds).to_bits()));
        walls
    }
}
