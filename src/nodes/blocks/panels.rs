//! The polygons that the mesher chooses from, worked out once from the shapes.

use glam::{DVec3, IVec3};
use std::sync::LazyLock;
use vizir_formats::region::lattice::{self, Cell, SHAPES, Side};

/// Corners in sixths from the knot, each with its distances to the edges of its panel, of 255 for a tooth's edge.
pub type Polygon = Vec<(IVec3, [u8; 4])>;

/// A face of a block or a side of a fragment. The shader draws a seam around it.
pub struct Panel {
    pub outline: Polygon,
    pub normal: IVec3,
    pub face: Option<u8>,
    pub tiles: Vec<Tile>,
}

/// A part of a panel that one fragment has and one other can hide.
pub struct Tile {
    pub outline: Polygon,
    pub fragment: u8,
    pub across: (Cell, u8),
}

/// Those of one kind of block.
pub struct Panels {
    pub faces: Vec<Panel>,
    /// The sides between its fragments, which show through a composite's glass.
    pub inner: Vec<Panel>,
    /// The outer sides of its fragments, once it is split.
    pub outer: Vec<Panel>,
}

pub static PANELS: LazyLock<[Panels; 5]> = LazyLock::new(|| {
    SHAPES.each_ref().map(|shape| {
        let sides = || (0..).zip(&shape.fragments).flat_map(|(index, sides)| sides.iter().map(move |it| (index, it)));
        let face = |(face, corners): (u8, &Vec<IVec3>)| {
            panel(corners, Some(face), sides().filter(|it| it.1.face == Some(face)))
        };
        let each = sides().map(|(index, side)| panel(&side.corners, side.face, [(index, side)].into_iter()));
        let (outer, inner) = each.partition(|panel| panel.face.is_some());
        Panels { faces: (0..).zip(&shape.faces).map(face).collect(), inner, outer }
    })
});

fn panel<'a>(corners: &[IVec3], face: Option<u8>, sides: impl Iterator<Item = (u8, &'a Side)>) -> Panel {
    let point = |corner: &IVec3| lattice::space_from_lattice(1.0 / 6.0) * corner.as_dvec3();
    let distance = |from: DVec3, edge: usize| {
        let (start, end) = (point(corners.get(edge)?), point(&corners[(edge + 1) % corners.len()]));
        Some((255.0 * (from - start).cross((end - start).normalize()).length()).round() as u8)
    };
    let polygon = |own: &[IVec3]| -> Polygon {
        own.iter().map(|it| (*it, [0, 1, 2, 3].map(|edge| distance(point(it), edge).unwrap_or(255)))).collect()
    };
    let facets = sides.flat_map(|(fragment, side)| side.facets.iter().map(move |facet| (fragment, facet)));
    let tiles =
        facets.map(|(fragment, facet)| Tile { outline: polygon(&facet.corners), fragment, across: facet.across });
    Panel { outline: polygon(corners), normal: lattice::normal(corners), face, tiles: tiles.collect() }
}
