//! Portal traversal (Luebke and Georges 1995): the cells that an eye sees through chains of portals.

use super::software_hi_z::beyond_near_plane;
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        camera::Camera,
    },
    scene::rooms::{CellGraph, PortalLink, TOUCH_DISTANCE, Volume},
};
use glam::{DMat3, DMat4, DVec2, DVec3, Vec3Swizzles, Vec4Swizzles};
use std::collections::VecDeque;

/// By how much a portal is widened in a picture that runs from -1 to 1, so that the walls at its edge count as seen.
const MARGIN: f64 = 0.02;

/// A part of a picture that runs from -1 to 1. Its z spans the same.
type ClipRect = Aabb;

/// A room, or the outside, as far as it is seen.
pub struct VisibleCell {
    /// The box around a room and its walls; `None` for the outside.
    pub bounds: Option<Aabb>,
    /// The frustum around all the parts of the picture in which the cell shows.
    pub frustum: Frustum,
}

impl VisibleCell {
    pub fn touches(&self, bounds: &Aabb) -> bool {
        self.bounds.is_none_or(|own| own.touches(bounds)) && self.frustum.touches(bounds)
    }
}

/// Returns the cells that a camera sees. A cell is visited again only if its screen rectangle has grown. Rectangles
/// take their edges from the portals, of which there are finitely many, so cycles end.
pub fn visible_cells(layout: &CellGraph, eye: &Camera) -> Vec<VisibleCell> {
    let mut rects = vec![ClipRect::EMPTY; layout.exits.len()];
    let mut pending = VecDeque::from(layout.cells_around(&near_plane(eye)));
    pending.iter().for_each(|&cell| rects[cell] = ClipRect::around(DVec3::ZERO, 1.0));
    let clip_from_offset = eye.clip_from_world(eye.position);
    let margin = DVec2::splat(MARGIN);
    while let Some(from) = pending.pop_front() {
        for link in layout.exits[from].iter().map(|&index| &layout.links[index]).filter(|link| link.is_open) {
            let plane = &link.doorway.volume;
            let ahead = if eye.orthographic { eye.forward() } else { plane.translation - eye.position };
            let to = link.cells[usize::from(ahead.dot(plane.z_axis) > 0.0)];
            if to == from {
                continue;
            }
            let opening = opening(link, eye.position, &clip_from_offset);
            let min = rects[from].min.max((opening.min.xy() - margin).extend(-1.0));
            let max = rects[from].max.min((opening.max.xy() + margin).extend(1.0));
            if min.cmplt(max).all() {
                let grown = rects[to].union(ClipRect { min, max });
                if std::mem::replace(&mut rects[to], grown) != grown && !pending.contains(&to) {
                    pending.push_back(to);
                }
            }
        }
    }
    let clip_from_world = eye.clip_from_world(DVec3::ZERO);
    let visible = |(cell, rect): (usize, ClipRect)| {
        let crop = DMat4::from_scale(2.0 / (rect.max - rect.min)) * DMat4::from_translation(-rect.centre());
        VisibleCell {
            bounds: layout.rooms.get(cell).map(|room| room.bounds),
            frustum: Frustum::new(crop * clip_from_world),
        }
    };
    rects.into_iter().enumerate().filter(|(_, rect)| !rect.is_empty()).map(visible).collect()
}

/// Returns the rectangle from which an eye's rays start.
fn near_plane(eye: &Camera) -> Volume {
    let [a, b, c, _] = eye.corners(eye.near).map(|corner| eye.rotation * corner);
    let edges = DMat3::from_cols((b - a) / 2.0, (c - b) / 2.0, DVec3::ZERO);
    Volume::from_mat3_translation(edges, eye.position + a.midpoint(c))
}

/// Returns the box around the part of a portal that lies beyond the near plane, in clip space.
fn opening(link: &PortalLink, eye: DVec3, clip_from_offset: &DMat4) -> Aabb {
    let plane = &link.doorway.volume;
    let [across, up] = [plane.x_axis, plane.y_axis].map(|half| half + TOUCH_DISTANCE * half.normalize());
    let corners = [across + up, up - across, -across - up, across - up];
    let corners = corners.map(|corner| *clip_from_offset * (plane.translation - eye + corner).extend(1.0));
    beyond_near_plane(&corners).into_iter().map(|clip| clip.xyz() / clip.w).collect()
}
