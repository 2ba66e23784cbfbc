//! Ground as a tree of boxes over triangles, which is made as a search for contact descends it.

use crate::model::bounds::Aabb;
use glam::{DAffine3, DVec3, I64Vec3};

/// A cell of a solid's quadtree or octree. Each level has cells of twice the side of the one below.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub level: i32,
    pub cell: I64Vec3,
}

/// What a patch holds.
pub enum Piece {
    /// A patch, with a box around its triangles.
    Patch(Patch, Aabb),
    Triangle([DVec3; 3]),
}

/// Where a search looks.
pub struct SearchArea {
    /// The box of the body that is being tested.
    pub body: Aabb,
    /// That box, grown by the distance that matters.
    pub reach: Aabb,
}

/// Space is the solid's own grid. Its triangles cover its surface, and may also lie inside it.
pub trait Solid {
    fn node_from_grid(&self) -> DAffine3;

    /// Gives pieces that hold the nearest triangle to each point of the body, where that is within reach.
    fn roots(&mut self, area: &SearchArea, add: &mut dyn FnMut(Piece));

    /// Gives what a patch holds now. The patch may be from before an edit.
    fn split(&mut self, patch: Patch, add: &mut dyn FnMut(Piece));

    fn contains(&mut self, point: DVec3) -> bool;
}

/// Gives a convex polygon as a triangle fan.
pub fn add_polygon(corners: impl IntoIterator<Item = DVec3>, add: &mut dyn FnMut(Piece)) {
    let mut corners = corners.into_iter();
    let (Some(first), Some(mut previous)) = (corners.next(), corners.next()) else { return };
    for corner in corners {
        add(Piece::Triangle([first, std::mem::replace(&mut previous, corner), corner]));
    }
}
