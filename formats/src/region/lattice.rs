//! The shapes of blocks, and which touch which. `docs/blocks.md` has their numbers.
//!
//! Coordinates are (a, b, h), which is right-handed. Corners count in sixths from their knot's point, so all are whole.

use glam::{DMat3, DVec3, IVec2, IVec3, ivec2, ivec3};
use std::sync::LazyLock;

/// The number of blocks in a knot: two teeth, then three chisels.
pub const KINDS: u8 = 5;

/// A tooth's bottom corners, or a chisel's top ones, of which the first and third lie over its edge.
const CORNERS: [&[[i32; 2]]; 5] = [
    &[[0, 0], [6, 0], [0, 6]],
    &[[6, 0], [6, 6], [0, 6]],
    &[[0, 0], [4, -2], [6, 0], [2, 2]],
    &[[0, 0], [2, 2], [0, 6], [-2, 4]],
    &[[6, 0], [4, 4], [0, 6], [2, 2]],
];

/// For each slope of each tooth, the chisel on it: its knot, its kind, and its fragments at the slope's start and end.
const CHISELS: [[(IVec2, u8, [u8; 2]); 3]; 2] = [
    [(ivec2(0, 0), 2, [3, 2]), (ivec2(0, 0), 4, [3, 2]), (ivec2(0, 0), 3, [1, 0])],
    [(ivec2(1, 0), 3, [3, 2]), (ivec2(0, 1), 2, [1, 0]), (ivec2(0, 0), 4, [1, 0])],
];

/// Returns the matrix that maps (a, b, h) to the node's x, y and z.
pub fn space_from_lattice(edge: f64) -> DMat3 {
    DMat3::from_cols(DVec3::X, DVec3::new(0.5, 0.0, -0.75f64.sqrt()), DVec3::Y * (2.0f64 / 3.0).sqrt()) * edge
}

/// The place of one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// The lattice point of its knot.
    pub knot: IVec3,
    /// Which of the knot's blocks it is; below [`KINDS`].
    pub kind: u8,
}

impl Cell {
    /// Returns the cell of the same kind, `by` knots away.
    #[must_use]
    pub fn moved(self, by: IVec3) -> Self {
        Self { knot: self.knot + by, ..self }
    }

    /// The corners of one of its shape's polygons, in the lattice's coordinates.
    pub fn corners(self, polygon: &[IVec3]) -> impl Iterator<Item = DVec3> {
        polygon.iter().map(move |corner| self.knot.as_dvec3() + corner.as_dvec3() / 6.0)
    }

    /// Returns `[a, b, h, kind]`, as commands spell a block.
    pub fn numbers(self) -> [i32; 4] {
        self.knot.extend(self.kind.into()).into()
    }

    /// The shape of the cell's kind.
    pub fn shape(self) -> &'static Shape {
        &SHAPES[usize::from(self.kind)]
    }
}

/// Returns the cell and the fragment that contain a point.
pub fn locate(point: DVec3) -> (Cell, u8) {
    locate_near(point.floor().as_ivec3(), point - point.floor())
}

/// Like [`locate`], for a point that is given as an offset of 0 to 1 along each axis from `knot`.
#[inline]
pub fn locate_near(knot: IVec3, DVec3 { x: a, y: b, z: h }: DVec3) -> (Cell, u8) {
    let tooth = usize::from(a + b > 1.0);
    let barycentrics = [[1.0 - a - b, a, b], [1.0 - b, a + b - 1.0, 1.0 - a]][tooth];
    let farthest = DVec3::from(barycentrics).min_position();
    let start = (farthest + 1) % 3;
    let end = (farthest + 2) % 3;
    if h < 3.0 * barycentrics[farthest] {
        return (Cell { knot, kind: tooth as u8 }, start as u8);
    }
    let (step, kind, fragments) = CHISELS[tooth][start];
    (Cell { knot: knot + step.extend(0), kind }, fragments[usize::from(barycentrics[end] > barycentrics[start])])
}

/// One kind of block, at the knot (0, 0, 0). All polygons run counter-clockwise, seen from outside.
pub struct Shape {
    /// The corners of each face, by face number.
    pub faces: Vec<Vec<IVec3>>,
    /// The sides of each fragment.
    pub fragments: Vec<Vec<Side>>,
    /// The joints with neighbouring blocks; at most 8.
    pub joints: Vec<Joint>,
}

/// A flat side of a fragment.
pub struct Side {
    /// The side's corners.
    pub corners: Vec<IVec3>,
    /// The outward normal as a covector: its dot product with a point grows outwards. No component is larger than 3.
    pub normal: IVec3,
    /// The block's face that it is a part of; `None` inside the block.
    pub face: Option<u8>,
    /// The one or two facets in which the side touches other fragments.
    pub facets: Vec<Facet>,
}

/// Where two fragments touch.
pub struct Facet {
    /// The facet's corners.
    pub corners: Vec<IVec3>,
    /// The other block and fragment.
    pub across: (Cell, u8),
}

/// Where two blocks touch, and can be glued.
#[derive(Clone, Copy, PartialEq)]
pub struct Joint {
    /// This block's face.
    pub face: u8,
    /// The other block.
    pub other: Cell,
    /// The index of the same joint among the other block's.
    pub back: usize,
}

/// The shape of each kind of block.
pub static SHAPES: LazyLock<[Shape; 5]> = LazyLock::new(|| {
    let mut shapes = CORNERS.map(Shape::new);
    for kind in 0..shapes.len() {
        for index in 0..shapes[kind].joints.len() {
            let other = shapes[kind].joints[index].other;
            let own = Cell { knot: -other.knot, kind: kind as u8 };
            let back = shapes[usize::from(other.kind)].joints.iter().position(|it| it.other == own);
            shapes[kind].joints[index].back = back.expect("touching is mutual");
        }
    }
    shapes
});

/// A side of a fragment, before its winding and its facets are known.
struct Outline {
    corners: Vec<IVec3>,
    face: Option<u8>,
}

impl Outline {
    fn on_face(face: u8, corners: Vec<IVec3>) -> Self {
        Self { corners, face: Some(face) }
    }

    fn inner(corners: Vec<IVec3>) -> Self {
        Self { corners, face: None }
    }
}

impl Shape {
    fn new(corners: &[[i32; 2]]) -> Self {
        let count = corners.len();
        let is_tooth = corners.len() == 3;
        let at = |index: usize, height: i32| IVec2::from(corners[index % count]).extend(height);
        let middle = |height: i32| (0..count).map(|index| at(index, height)).sum::<IVec3>() / count as i32;
        let mut faces = vec![(0..count).map(|index| at(index, if is_tooth { 0 } else { 6 })).collect::<Vec<_>>()];
        let mut fragments = Vec::new();
        for index in 0..count {
            let side_face = index as u8 + 1;
            let outlines = if is_tooth {
                let start = at(index, 0);
                let end = at(index + 1, 0);
                let foot = middle(0);
                let apex = middle(6);
                vec![
                    Outline::on_face(0, vec![start, end, foot]),
                    Outline::on_face(side_face, vec![start, end, apex]),
                    Outline::inner(vec![start, foot, apex]),
                    Outline::inner(vec![end, foot, apex]),
                ]
            } else {
                let end = index.next_multiple_of(2);
                let tip = at(index | 1, 6);
                vec![
                    Outline::on_face(0, vec![at(end, 6), middle(6), tip]),
                    Outline::on_face(side_face, vec![at(end, 0), at(end, 6), tip]),
                    Outline::on_face(5 + index as u8 / 2, vec![at(end, 0), middle(0), tip]),
                    Outline::inner(vec![middle(0), middle(6), tip]),
                    Outline::inner(vec![at(end, 0), middle(0), middle(6), at(end, 6)]),
                ]
            };
            faces.extend(outlines.iter().find(|it| it.face == Some(side_face)).map(|it| it.corners.clone()));
            let inside = centroid(outlines.iter().flat_map(|outline| &outline.corners));
            fragments.push(outlines.into_iter().map(|it| Side::new(it, inside, is_tooth)).collect::<Vec<_>>());
        }
        faces.extend([1, 3].into_iter().filter(|_| !is_tooth).map(|tip| vec![at(0, 0), at(2, 0), at(tip, 6)]));
        let inside = centroid(faces.iter().flatten());
        let mut joints = Vec::new();
        for side in fragments.iter().flatten() {
            for (face, facet) in side.facets.iter().filter_map(|facet| Some((side.face?, facet))) {
                let joint = Joint { face, other: facet.across.0, back: 0 };
                joints.extend((!joints.contains(&joint)).then_some(joint));
            }
        }
        joints.sort_by_key(|it| (it.face, it.other.kind));
        Self { faces: faces.into_iter().map(|face| wind_outwards(face, inside)).collect(), fragments, joints }
    }

    /// A bit for each of its fragments.
    #[inline]
    pub fn all(&self) -> u8 {
        (1 << self.fragments.len()) - 1
    }
}

impl Side {
    fn new(Outline { corners, face }: Outline, inside: DVec3, is_tooth: bool) -> Self {
        // Each outer side of a tooth's fragment meets two of a chisel's, which part in the middle of its first edge.
        let halves = (is_tooth && face.is_some())
            .then(|| [0, 1].map(|end| vec![corners[end], (corners[0] + corners[1]) / 2, corners[2]]).to_vec());
        let parts = halves.unwrap_or_else(|| vec![corners.clone()]);
        let corners = wind_outwards(corners, inside);
        let normal = normal(&corners);
        let facet = |part: Vec<IVec3>| Facet {
            across: locate(centroid(part.iter()) / 6.0 + 1e-3 * normal.as_dvec3()),
            corners: wind_outwards(part, inside),
        };
        Self { facets: parts.into_iter().map(facet).collect(), corners, normal, face }
    }
}

fn centroid<'a>(corners: impl Iterator<Item = &'a IVec3>) -> DVec3 {
    let sum = corners.map(|corner| corner.extend(1)).sum::<glam::IVec4>().as_dvec4();
    sum.truncate() / sum.w
}

/// Returns the normal of a shape's polygon, in the smallest whole numbers.
pub fn normal(corners: &[IVec3]) -> IVec3 {
    let long = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
    long / (1..=36).rev().find(|divisor| long % divisor == ivec3(0, 0, 0)).unwrap_or(1)
}

fn wind_outwards(mut corners: Vec<IVec3>, inside: DVec3) -> Vec<IVec3> {
    if normal(&corners).as_dvec3().dot(corners[0].as_dvec3() - inside) < 0.0 {
        corners.reverse();
    }
    corners
}
