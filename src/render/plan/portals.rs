//! Finds the items that an eye may see through chains of portals.

use crate::{
    render::{assets::parts::Parts, crowd::Crowd, eye::Eye, item::Item},
    scene::{
        bounds::{Aabb, Frustum},
        rooms::{Layout, Link, REACH, Space, TOUCH, Volume},
    },
};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Vec3Swizzles, Vec4Swizzles};
use std::collections::VecDeque;

/// The pixels or texels by which a portal is widened, for samples and filters at its edge.
const MARGIN: f64 = 3.0;

/// A part of a picture that runs from -1 to 1. Its z spans the same.
type Window = Aabb;

/// What an eye sees of each cell.
pub struct Outlook<'a> {
    layout: &'a Layout,
    clip_from_world: DMat4,
    /// For each cell, around all the parts of the picture in which it shows.
    windows: Vec<Window>,
    /// For each cell, those from which it is seen into.
    sources: Vec<Vec<usize>>,
}

/// A place whose items are wanted.
struct Zone<'a> {
    /// `None` for the outside.
    space: Option<&'a Space>,
    /// How far from it an item may be that is not indoors.
    reach: f64,
    frustum: Frustum,
    /// If not, only walls and the like are wanted.
    is_furnished: bool,
}

impl<'a> Outlook<'a> {
    /// A cell is looked out of again only if its window has grown. Windows take their edges from the portals, which
    /// have only so many, so cycles end.
    pub fn new(layout: &'a Layout, eye: &Eye, size: [u32; 2]) -> Self {
        let (cells, margin) = (layout.exits.len(), 2.0 * MARGIN / DVec2::from(size.map(f64::from)));
        let (mut windows, mut sources) = (vec![Window::EMPTY; cells], vec![Vec::new(); cells]);
        let mut pending = VecDeque::from(layout.cells_around(&near_plane(eye)));
        pending.iter().for_each(|&cell| windows[cell] = Window::around(DVec3::ZERO, 1.0));
        let clip_from_offset = eye.clip_from_world(eye.position);
        while let Some(from) = pending.pop_front() {
            for link in layout.exits[from].iter().map(|&index| &layout.links[index]).filter(|link| link.is_open) {
                let plane = &link.doorway.volume;
                let ahead = if eye.orthographic { eye.forward() } else { plane.translation - eye.position };
                let to = link.cells[usize::from(ahead.dot(plane.z_axis) > 0.0)];
                let Some(opening) = (to != from).then(|| opening(link, eye.position, &clip_from_offset)) else {
                    continue;
                };
                let min = windows[from].min.max((opening.min.xy() - margin).extend(-1.0));
                let max = windows[from].max.min((opening.max.xy() + margin).extend(1.0));
                if min.cmplt(max).all() {
                    sources[to].push(from);
                    let grown = windows[to].union(Window { min, max });
                    if std::mem::replace(&mut windows[to], grown) != grown && !pending.contains(&to) {
                        pending.push_back(to);
                    }
                }
            }
        }
        Self { layout, clip_from_world: eye.clip_from_world(DVec3::ZERO), windows, sources }
    }

    /// For each cell, whether any of it is seen.
    pub fn seen(&self) -> Vec<bool> {
        self.windows.iter().map(|window| !window.is_empty()).collect()
    }

    /// Adds the shown items that may be seen to `found`.
    pub fn gather<'b>(&self, scene: (&[&'b Crowd], &Parts), found: &mut Vec<&'b Item>) {
        let zones: Vec<_> =
            (0..self.windows.len()).flat_map(|cell| self.zones(cell, self.windows[cell], true)).collect();
        self.collect(&zones, scene, found);
    }

    /// For a light's eye, adds the items that may shade the cells that the camera sees: the walls that the light
    /// meets, and the furniture on its way to those cells. Their own items always count, so a room needs no ceiling.
    pub fn gather_casters<'b>(&self, seen: &[bool], scene: (&[&'b Crowd], &Parts), found: &mut Vec<&'b Item>) {
        let (mut is_on_way, cells) = (seen.to_vec(), 0..seen.len());
        let mut pending: Vec<usize> = cells.clone().filter(|&cell| seen[cell]).collect();
        while let Some(cell) = pending.pop() {
            pending.extend(self.sources[cell].iter().filter(|&&from| !std::mem::replace(&mut is_on_way[from], true)));
        }
        let window = |cell: usize| if seen[cell] { Window::around(DVec3::ZERO, 1.0) } else { self.windows[cell] };
        let zones: Vec<_> = cells.flat_map(|cell| self.zones(cell, window(cell), is_on_way[cell])).collect();
        self.collect(&zones, scene, found);
    }

    /// A cell's own zone and its doorways, in which a door's leaf may hang on either side of the portal.
    fn zones(&self, cell: usize, window: Window, is_furnished: bool) -> Vec<Zone<'a>> {
        if window.is_empty() {
            return Vec::new();
        }
        let crop = DMat4::from_scale(2.0 / (window.max - window.min)) * DMat4::from_translation(-window.centre());
        let (layout, frustum) = (self.layout, Frustum::new(crop * self.clip_from_world));
        let doorways = layout.exits[cell].iter().map(|&index| (Some(&layout.links[index].doorway), TOUCH));
        let spaces = doorways.chain([(layout.rooms.get(cell), REACH)]);
        let in_view = spaces.filter(|(space, _)| space.is_none_or(|space| frustum.touches(&space.bounds)));
        in_view.map(|(space, reach)| Zone { space, reach, frustum, is_furnished }).collect()
    }

    fn collect<'b>(&self, zones: &[Zone], (crowds, parts): (&[&'b Crowd], &Parts), found: &mut Vec<&'b Item>) {
        let (frustum, mut near) = (Frustum::new(self.clip_from_world), Vec::new());
        for (bounds, items) in crowds.iter().flat_map(|crowd| crowd.clusters()).filter(|it| frustum.touches(it.0)) {
            near.clear();
            near.extend(zones.iter().filter(|zone| zone.touches(bounds)));
            if !near.is_empty() {
                found.extend(items.filter(|item| self.is_wanted(&near, item, parts)));
            }
        }
    }

    fn is_wanted(&self, zones: &[&Zone], item: &Item, parts: &Parts) -> bool {
        let volume = std::cell::LazyCell::new(|| volume(item, parts));
        let is_indoors = std::cell::LazyCell::new(|| self.layout.is_indoors(&volume));
        zones.iter().filter(|zone| zone.touches(&item.bounds)).any(|zone| {
            let gap = zone.space.map_or(zone.reach, |space| space.gap(&volume));
            gap <= TOUCH && zone.is_furnished || gap <= zone.reach && !*is_indoors
        })
    }
}

impl Zone<'_> {
    fn touches(&self, bounds: &Aabb) -> bool {
        self.space.is_none_or(|space| space.bounds.touches(bounds)) && self.frustum.touches(bounds)
    }
}

/// The rectangle from which an eye's rays start.
fn near_plane(eye: &Eye) -> Volume {
    let [a, b, c, _] = eye.corners(eye.near).map(|corner| eye.rotation * corner);
    let edges = DMat3::from_cols((b - a) / 2.0, (c - b) / 2.0, DVec3::ZERO);
    Volume::from_mat3_translation(edges, eye.position + a.midpoint(c))
}

/// Around the part of a portal that lies beyond the near plane, in clip space.
fn opening(link: &Link, eye: DVec3, clip_from_offset: &DMat4) -> Aabb {
    let plane = &link.doorway.volume;
    let [across, up] = [plane.x_axis, plane.y_axis].map(|half| half + TOUCH * half.normalize());
    let corners = [across + up, up - across, -across - up, across - up];
    let corners = corners.map(|corner| *clip_from_offset * (plane.translation - eye + corner).extend(1.0));
    let depth = |clip: DVec4| clip.z + clip.w;
    let ends = |index: usize| {
        let (a, b) = (corners[index], corners[(index + 1) % 4]);
        let cut = (depth(a) * depth(b) < 0.0).then(|| a.lerp(b, depth(a) / (depth(a) - depth(b))));
        (depth(a) >= 0.0).then_some(a).into_iter().chain(cut)
    };
    (0..4).flat_map(ends).map(|clip| clip.xyz() / clip.w).collect()
}

/// An item's own box where its bounds come from that, since the bounds of a turned mesh reach into the walls.
fn volume(item: &Item, parts: &Parts) -> Volume {
    let of = |it: Aabb| Volume::from_mat3_translation(DMat3::from_diagonal((it.max - it.min) / 2.0), it.centre());
    let world = item.world(DVec3::ZERO);
    let is_source = |own: &Aabb| {
        let Aabb { min, max } = own.transformed(&world);
        min.abs_diff_eq(item.bounds.min, 1e-3) && max.abs_diff_eq(item.bounds.max, 1e-3)
    };
    parts.form(item.part).bounds.filter(is_source).map_or_else(|| of(item.bounds), |own| world * of(own))
}
