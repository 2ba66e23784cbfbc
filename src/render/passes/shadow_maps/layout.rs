//! Shares the atlas out among the lights. The atlas is an array of square pages, each of which a quadtree cuts into tiles.
//!
//! The layout follows from the lights and from where the cameras stand, and not from where they look or from an earlier
//! picture. So all the screens of a camera have the same, on one machine or several.

use crate::{
    model::{
        camera::Camera,
        light::{Light, shadow_map_count},
    },
    render::{
        draw::{call::Tile, lighting::ShadowPages},
        gpu_scene::lights::ShadowDemand,
    },
    scene::{graph::NodeId, lights::LightNode, view::View},
};
use arrayvec::ArrayVec;
use glam::DVec3;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::{hash::BuildHasher, ops::Range};
use vizir_formats::scene::LightKind;

const MAX_CASCADE_PAGES: u32 = 16;
const MAX_LAMP_PAGES: u32 = 8;
/// How often a page can be quartered, and the least texels along the side of a tile that comes of that.
const MAX_LEVEL: u32 = 6;
const MIN_TILE_SIDE: u32 = 32;
/// A lamp's shadows matter as far as it gives this irradiance.
const BRIGHT: f64 = 0.05;

/// Returns the pages that a scene's lights need.
pub fn pages(demand: ShadowDemand) -> ShadowPages {
    let cascades = demand.cascades.div_ceil(tiles_in_page(cascade_level(demand.cascades, MAX_LEVEL)));
    ShadowPages { cascades: cascades.min(MAX_CASCADE_PAGES), lamps: demand.faces.min(MAX_LAMP_PAGES) }
}

fn tiles_in_page(level: u32) -> u32 {
    1 << (2 * level)
}

/// All cascades have one size, which is the greatest that fits.
fn cascade_level(cascades: u32, deepest: u32) -> u32 {
    (0..deepest).find(|&level| cascades <= MAX_CASCADE_PAGES * tiles_in_page(level)).unwrap_or(deepest)
}

/// A node of a page's quadtree.
#[derive(Clone, Copy, PartialEq)]
pub struct AtlasTile {
    /// 0 for a whole page.
    pub level: u32,
    /// Counts the tiles of its level, page by page and in Morton order.
    slot: u32,
}

impl AtlasTile {
    pub fn page(self) -> u32 {
        self.slot / tiles_in_page(self.level)
    }

    /// Returns its texels in a page of a side.
    pub fn rect(self, page_side: u32) -> Tile {
        let coordinate = |axis: u32| (0..self.level).map(|bit| (self.slot >> (2 * bit + axis) & 1) << bit).sum::<u32>();
        let [x, y] = [0, 1].map(|axis| (coordinate(axis) * page_side) >> self.level);
        Tile { x, y, side: page_side >> self.level }
    }

    /// Returns the slots that it covers of the deepest level. Two tiles overlap if these do.
    pub fn leaves(self) -> Range<u32> {
        let count = tiles_in_page(MAX_LEVEL - self.level);
        self.slot * count..(self.slot + 1) * count
    }
}

/// Where a picture is taken from, as far as that sets the size of things in it.
#[derive(Clone, Copy, PartialEq)]
pub enum Viewpoint {
    Perspective { position: DVec3 },
    Orthographic { position: DVec3, forward: DVec3, half_height: f64 },
}

impl Viewpoint {
    /// Takes the camera's own place, and not that of one screen's eye.
    pub fn of(view: &View, size: [u32; 2]) -> Self {
        let camera @ Camera { half, orthographic, .. } = view.camera(size);
        match orthographic {
            true => Self::Orthographic { position: view.position, forward: camera.forward(), half_height: half.y },
            false => Self::Perspective { position: view.position },
        }
    }

    fn distance(&self, point: DVec3) -> f64 {
        match *self {
            Self::Perspective { position } => position.distance(point),
            Self::Orthographic { position, forward, half_height } => {
                (point - position).reject_from_normalized(forward).length().max(half_height)
            }
        }
    }
}

/// Returns the base-2 logarithm of the side that a lamp's tiles deserve, but for a term that all lamps share. That side
/// grows with the angle that its pool of light takes up from the nearest viewpoint, its brightness, and its cone.
fn importance(light: &Light, viewpoints: &[Viewpoint]) -> f64 {
    let pool = light.reach(BRIGHT).max(0.1 * light.influence_radius()).clamp(1e-3, 1e6);
    let distances = viewpoints.iter().map(|viewpoint| viewpoint.distance(light.position));
    let angle = pool / (0.25 * pool + distances.fold(1e9, f64::min));
    let is_cube = shadow_map_count(light.desc) > 1;
    let width = if is_cube { 1.0 } else { (light.desc.fov.to_radians() / 2.0).tan().clamp(0.25, 2.0) };
    (angle * width).log2() + 0.25 * light.brightness().clamp(1e-4, 1.0).log2()
}

/// A light's part of the atlas.
#[derive(Clone)]
pub struct Allotment {
    /// One for each cascade or face.
    pub tiles: ArrayVec<AtlasTile, 8>,
    /// What the filter's width is multiplied by. It rises from 1 to 2 before the tiles are halved, so that a shadow's
    /// edge is as soft just before that as just after.
    pub blur: f32,
}

/// A lamp that asks for tiles.
struct Request {
    id: NodeId,
    serial: u64,
    faces: u32,
    importance: f64,
}

#[derive(Default)]
pub struct AtlasLayout {
    pub allotments: FxHashMap<NodeId, Allotment>,
    /// The lights for which not even the smallest tiles are left.
    pub left_out: Vec<NodeId>,
}

impl AtlasLayout {
    /// `lights` are those that cast shadows, by serial number. Hidden ones count, so that switching one moves no tile.
    pub fn new<'a>(
        lights: impl Iterator<Item = LightNode<'a>>,
        viewpoints: &[Viewpoint],
        pages: ShadowPages,
        page_side: u32,
    ) -> Self {
        let deepest = (page_side / MIN_TILE_SIDE).max(1).ilog2().min(MAX_LEVEL);
        let (suns, lamps): (Vec<_>, Vec<_>) = lights.partition(|node| node.light.desc.kind == LightKind::Directional);
        let request = |LightNode { id, node, light }: &LightNode| Request {
            id: *id,
            serial: node.serial,
            faces: shadow_map_count(light.desc),
            importance: importance(light, viewpoints),
        };
        let mut layout = Self::default();
        layout.add_cascades(&suns, pages.cascades, deepest);
        layout.add_lamps(lamps.iter().map(request).collect(), pages, deepest);
        layout
    }

    fn add_cascades(&mut self, suns: &[LightNode], pages: u32, deepest: u32) {
        let level = cascade_level(suns.iter().map(|sun| shadow_map_count(sun.light.desc)).sum(), deepest);
        let mut slots = 0..pages * tiles_in_page(level);
        for sun in suns {
            let count = shadow_map_count(sun.light.desc) as usize;
            if count > slots.len() {
                self.left_out.push(sun.id);
                continue;
            }
            let tiles = slots.by_ref().take(count).map(|slot| AtlasTile { level, slot }).collect();
            self.allotments.insert(sun.id, Allotment { tiles, blur: 1.0 });
        }
    }

    fn add_lamps(&mut self, mut requests: Vec<Request>, pages: ShadowPages, deepest: u32) {
        let capacity = pages.lamps * tiles_in_page(deepest);
        let mut faces: u32 = requests.iter().map(|request| request.faces).sum();
        if faces > capacity {
            requests.sort_by(|a, b| b.importance.total_cmp(&a.importance));
            while let Some(least) = requests.pop_if(|_| faces > capacity) {
                faces -= least.faces;
                self.left_out.push(least.id);
            }
            requests.sort_unstable_by_key(|request| request.serial);
        }
        let bar = lowest_bar(&requests, capacity, deepest);
        let mut is_taken = vec![false; pages.lamps as usize];
        let last_level = requests.iter().map(|request| request.level(bar, deepest)).max().unwrap_or(0);
        for level in 0..=last_level {
            if level > 0 {
                is_taken = is_taken.iter().flat_map(|&is_taken| [is_taken; 4]).collect();
            }
            for request in requests.iter().filter(|request| request.level(bar, deepest) == level) {
                let first_slot = pages.cascades * tiles_in_page(level);
                let take =
                    |face| AtlasTile { level, slot: first_slot + take_slot(&mut is_taken, request.serial, face) };
                // The smallest tiles are never halved, and so keep the narrow filter.
                let shortfall = (bar - request.importance).min(f64::from(deepest) - 0.5) - f64::from(level);
                let blur = (2.0 * shortfall + 1.0).clamp(0.0, 1.0).exp2() as f32;
                self.allotments.insert(request.id, Allotment { tiles: (0..request.faces).map(take).collect(), blur });
            }
        }
    }
}

impl Request {
    /// A lamp whose importance reaches the bar gets whole pages.
    fn level(&self, bar: f64, deepest: u32) -> u32 {
        ((bar - self.importance).ceil() as u32).min(deepest)
    }
}

/// Returns the lowest bar at which all lamps fit into so many tiles of the deepest level. It moves continuously with
/// their importances.
fn lowest_bar(requests: &[Request], capacity: u32, deepest: u32) -> f64 {
    let fits = |bar| {
        let area = |request: &Request| request.faces * tiles_in_page(deepest - request.level(bar, deepest));
        requests.iter().map(area).sum::<u32>() <= capacity
    };
    // No importance is outside this range.
    let [mut low, mut high] = [-64.0, 64.0];
    if fits(low) {
        return low;
    }
    for _ in 0..20 {
        let middle = f64::midpoint(low, high);
        *(if fits(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}

/// Takes a free slot by double hashing. So when one lamp's tiles change their size, nearly all others stay in place, and
/// in the cache.
fn take_slot(is_taken: &mut [bool], serial: u64, face: u32) -> u32 {
    let hash = FxBuildHasher.hash_one((serial, face));
    let count = is_taken.len() as u64;
    // An odd step reaches every slot if their number is a power of two.
    let step = if count.is_power_of_two() { hash >> 40 | 1 } else { 1 };
    let mut slots = (0..count).map(|probe| (((hash & 0xff_ffff) + probe * step) % count) as usize);
    let slot = slots.find(|&slot| !is_taken[slot]).expect("tiles that come from the largest leave no gaps");
    is_taken[slot] = true;
    slot as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use slotmap::KeyData;

    const PAGES: ShadowPages = ShadowPages { cascades: 3, lamps: MAX_LAMP_PAGES };

    fn id(serial: u64) -> NodeId {
        KeyData::from_ffi(serial).into()
    }

    /// Spot and point lights in a row, 3 m apart, seen from beside it.
    fn row_of_lamps(count: u64, eye: f64) -> AtlasLayout {
        let importance = |serial: u64| -(4.0 + (3.0 * serial as f64 - eye).abs()).log2();
        let faces = |serial: u64| if serial.is_multiple_of(3) { 6 } else { 1 };
        let request = |serial| Request { id: id(serial), serial, faces: faces(serial), importance: importance(serial) };
        let mut layout = AtlasLayout::default();
        layout.add_lamps((0..count).map(request).collect(), PAGES, MAX_LEVEL);
        layout
    }

    #[test]
    fn tiles_never_overlap_and_the_nearest_lamps_get_the_largest() {
        for count in [3, 4, 50, 700, 13_000] {
            let layout = row_of_lamps(count, 0.0);
            let tiles = layout.allotments.values().flat_map(|allotment| &allotment.tiles);
            let mut leaves: Vec<_> = tiles.clone().map(|tile| tile.leaves()).collect();
            leaves.sort_by_key(|leaves| leaves.start);
            assert!(leaves.array_windows().all(|[a, b]| a.end <= b.start));
            assert!(tiles.clone().all(|tile| (3..11).contains(&tile.page())));
            let used: usize = leaves.iter().map(ExactSizeIterator::len).sum();
            assert!(used > 8 * 4096 / 3, "{count} lamps use {used}");

            let kept = layout.allotments.len() as u64;
            assert_eq!(kept + layout.left_out.len() as u64, count);
            assert_eq!(kept == count, count < 13_000);
            assert!((0..kept).map(|serial| layout.allotments[&id(serial)].tiles[0].level).is_sorted());
        }
    }

    #[test]
    fn a_step_of_the_camera_moves_few_tiles_and_changes_no_softness_by_a_jump() {
        let width = |allotment: &Allotment| allotment.blur * (1 << allotment.tiles[0].level) as f32;
        let layouts: Vec<_> = (0..100).map(|step| row_of_lamps(200, 100.0 + 0.05 * f64::from(step))).collect();
        let [mut resized, mut moved] = [0; 2];
        for [before, after] in layouts.array_windows() {
            for (id, new) in &after.allotments {
                let old = &before.allotments[id];
                assert!((width(new) / width(old)).log2().abs() < 0.1);
                resized += usize::from(new.tiles[0].level != old.tiles[0].level);
                moved += usize::from(new.tiles != old.tiles);
            }
        }
        assert!(resized > 5 && moved < 99 * 200 / 8, "{resized} lamps were resized and {moved} moved");
    }
}
