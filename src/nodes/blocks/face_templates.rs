//! The polygons that the mesher chooses from, computed once from the shapes of the five kinds of block.

use glam::{DVec3, IVec3};
use std::sync::LazyLock;
use vizir_formats::region::lattice::{self, Cell, SHAPES, Side};

#[derive(Clone, Copy)]
pub struct Corner {
    /// In sixths of the lattice's steps, from the knot.
    pub position: IVec3,
    /// The distance to each edge of its face, in 255ths of a tooth's edge. The shader draws seams by them.
    pub edge_distances: [u8; 4],
}

/// A face of a block, or a side of a fragment.
pub struct FaceTemplate {
    pub outline: Vec<Corner>,
    pub normal: IVec3,
    /// The number of the block's face that it lies in, or `None` between two fragments.
    pub face: Option<u8>,
    pub facets: Vec<FacetTemplate>,
}

/// A part of a face that belongs to one fragment and that one other fragment can hide.
pub struct FacetTemplate {
    pub outline: Vec<Corner>,
    pub fragment: u8,
    /// The cell of that other fragment, from the facet's own knot.
    pub neighbour: Cell,
    pub neighbour_fragment: u8,
}

/// The templates of one kind of block.
pub struct BlockTemplate {
    pub faces: Vec<FaceTemplate>,
    /// The sides between its fragments, which show through a composite's glass.
    pub inner_sides: Vec<FaceTemplate>,
    /// The other sides of its fragments, which take the place of the faces once it is split.
    pub outer_sides: Vec<FaceTemplate>,
}

/// By kind.
pub static TEMPLATES: LazyLock<[BlockTemplate; 5]> = LazyLock::new(|| {
    SHAPES.each_ref().map(|shape| {
        let fragments = || (0..).zip(&shape.fragments);
        let sides = || fragments().flat_map(|(fragment, sides)| sides.iter().map(move |side| (fragment, side)));
        let faces = (0..).zip(&shape.faces).map(|(face, corners)| {
            face_template(corners, Some(face), sides().filter(|(_, side)| side.face == Some(face)))
        });
        let (outer_sides, inner_sides) = sides()
            .map(|(fragment, side)| face_template(&side.corners, side.face, std::iter::once((fragment, side))))
            .partition(|template| template.face.is_some());
        BlockTemplate { faces: faces.collect(), inner_sides, outer_sides }
    })
});

/// `sides` are those that make the polygon up, each with the number of its fragment.
fn face_template<'a>(corners: &[IVec3], face: Option<u8>, sides: impl Iterator<Item = (u8, &'a Side)>) -> FaceTemplate {
    let point = |corner: &IVec3| lattice::space_from_lattice(1.0 / 6.0) * corner.as_dvec3();
    let distance = |from: DVec3, edge: usize| {
        let start = point(corners.get(edge)?);
        let end = point(&corners[(edge + 1) % corners.len()]);
        Some((255.0 * (from - start).cross((end - start).normalize()).length()).round() as u8)
    };
    let corner = |position: &IVec3| Corner {
        position: *position,
        edge_distances: [0, 1, 2, 3].map(|edge| distance(point(position), edge).unwrap_or(255)),
    };
    let mut facets = Vec::new();
    for (fragment, side) in sides {
        for facet in &side.facets {
            let (neighbour, neighbour_fragment) = facet.across;
            let outline = facet.corners.iter().map(corner).collect();
            facets.push(FacetTemplate { outline, fragment, neighbour, neighbour_fragment });
        }
    }
    FaceTemplate { outline: corners.iter().map(corner).collect(), normal: lattice::normal(corners), face, facets }
}
