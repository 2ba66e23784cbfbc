//! The shapes of blocks, and which touch which. `docs/blocks.md` has their numbers.
//!
//! Coordinates are (a, b, h), which is right-handed. Corners count in sixths from their knot's point, so all are whole.

use glam::{DMat3, DVec3, IVec2, IVec3, ivec2, ivec3};
use std::sync::LazyLock;

/// The blocks of a knot: two teeth, then three chisels.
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

/// Takes (a, b, h) to x, y and z.
pub fn space_from_lattice(edge: f64) -> DMat3 {
    DMat3::from_cols(DVec3::X, DVec3::new(0.5, 0.0, -0.75f64.sqrt()), DVec3::Y * (2.0f64 / 3.0).sqrt()) * edge
}

/// The place of one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// Its lattice point.
    pub knot: IVec3,
    /// Below [`KINDS`].
    pub kind: u8,
}

impl Cell {
    /// The same kind so many knots away.
    #[must_use]
    pub fn moved(self, by: IVec3) -> Self {
        Self { knot: self.knot + by, ..self }
    }

    /// The corners of one of its shape's polygons, in the lattice's coordinates.
    pub fn corners(self, polygon: &[IVec3]) -> impl Iterator<Item = DVec3> {
        polygon.iter().map(move |corner| self.knot.as_dvec3() + corner.as_dvec3() / 6.0)
    }

    /// As commands give it.
    pub fn numbers(self) -> [i32; 4] {
        self.knot.extend(self.kind.into()).into()
    }

    /// That of its kind.
    pub fn shape(self) -> &'static Shape {
        &SHAPES[usize::from(self.kind)]
    }
}

/// The block that holds a point, and its fragment.
pub fn locate(point: DVec3) -> (Cell, u8) {
    locate_near(point.floor().as_ivec3(), point - point.floor())
}

/// The same, for a point that is from 0 to 1 along each axis from `knot`.
#[inline]
pub fn locate_near(knot: IVec3, DVec3 { x: a, y: b, z: h }: DVec3) -> (Cell, u8) {
    let tooth = usize::from(a + b > 1.0);
    let weights = [[1.0 - a - b, a, b], [1.0 - b, a + b - 1.0, 1.0 - a]][tooth];
    let farthest = DVec3::from(weights).min_position();
    let (start, end) = ((farthest + 1) % 3, (farthest + 2) % 3);
    if h < 3.0 * weights[farthest] {
        return (Cell { knot, kind: tooth as u8 }, start as u8);
    }
    let (step, kind, fragments) = CHISELS[tooth][start];
    (Cell { knot: knot + step.extend(0), kind }, fragments[usize::from(weights[end] > weights[start])])
}

/// One kind of block, at the knot (0, 0, 0). All polygons run counter-clockwise, seen from outside.
pub struct Shape {
    /// By their numbers.
    pub faces: Vec<Vec<IVec3>>,
    /// The sides of each fragment.
    pub fragments: Vec<Vec<Side>>,
    /// At most 8.
    pub joints: Vec<Joint>,
}

/// A flat side of a fragment.
pub struct Side {
    /// Its outline.
    pub corners: Vec<IVec3>,
    /// Its dot product with a point grows outwards. No part is larger than 3.
    pub normal: IVec3,
    /// The block's face that it is a part of; `None` inside the block.
    pub face: Option<u8>,
    /// Its one or two parts.
    pub facets: Vec<Facet>,
}

/// Where two fragments touch.
pub struct Facet {
    /// Its outline.
    pub corners: Vec<IVec3>,
    /// The other block and fragment.
    pub across: (Cell, u8),
}

/// Where two blocks touch, and can be glued.
#[derive(Clone, Copy, PartialEq)]
pub struct Joint {
    /// The own block's.
    pub face: u8,
    /// The other block.
    pub other: Cell,
    /// The same joint's index among the other's.
    pub back: usize,
}

/// By kind.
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

type Outline = (Vec<IVec3>, Option<u8>);

impl Shape {
    fn new(corners: &[[i32; 2]]) -> Self {
        let (count, is_tooth) = (corners.len(), corners.len() == 3);
        let at = |index: usize, height: i32| IVec2::from(corners[index % count]).extend(height);
        let middle = |height: i32| (0..count).map(|index| at(index, height)).sum::<IVec3>() / count as i32;
        let mut faces = vec![(0..count).map(|index| at(index, if is_tooth { 0 } else { 6 })).collect::<Vec<_>>()];
        let mut fragments = Vec::new();
        for index in 0..count {
            let own = Some(index as u8 + 1);
            let outlines: Vec<Outline> = if is_tooth {
                let (start, end, foot, apex) = (at(index, 0), at(index + 1, 0), middle(0), middle(6));
                let outer = [(vec![start, end, foot], Some(0)), (vec![start, end, apex], own)];
                outer.into_iter().chain([start, end].map(|corner| (vec![corner, foot, apex], None))).collect()
            } else {
                let (end, tip) = (index.next_multiple_of(2), at(index | 1, 6));
                vec![
                    (vec![at(end, 6), middle(6), tip], Some(0)),
                    (vec![at(end, 0), at(end, 6), tip], own),
                    (vec![at(end, 0), middle(0), tip], Some(5 + index as u8 / 2)),
                    (vec![middle(0), middle(6), tip], None),
                    (vec![at(end, 0), middle(0), middle(6), at(end, 6)], None),
                ]
            };
            faces.push(outlines[1].0.clone());
            let inside = centre(outlines.iter().flat_map(|(corners, _)| corners));
            fragments.push(outlines.into_iter().map(|it| Side::new(it, inside, is_tooth)).collect::<Vec<_>>());
        }
        faces.extend([1, 3].into_iter().filter(|_| !is_tooth).map(|tip| vec![at(0, 0), at(2, 0), at(tip, 6)]));
        let (inside, mut joints) = (centre(faces.iter().flatten()), Vec::new());
        for side in fragments.iter().flatten() {
            for (face, facet) in side.facets.iter().filter_map(|facet| Some((side.face?, facet))) {
                let joint = Joint { face, other: facet.across.0, back: 0 };
                joints.extend((!joints.contains(&joint)).then_some(joint));
            }
        }
        joints.sort_by_key(|it| (it.face, it.other.kind));
        Self { faces: faces.into_iter().map(|face| outwards(face, inside)).collect(), fragments, joints }
    }

    /// A bit for each of its fragments.
    #[inline]
    pub fn all(&self) -> u8 {
        (1 << self.fragments.len()) - 1
    }
}

impl Side {
    fn new((corners, face): Outline, inside: DVec3, is_tooth: bool) -> Self {
        // Each outer side of a tooth's fragment meets two of a chisel's, which part in the middle of its first edge.
        let halves = (is_tooth && face.is_some())
            .then(|| [0, 1].map(|end| vec![corners[end], (corners[0] + corners[1]) / 2, corners[2]]).to_vec());
        let (corners, parts) = (outwards(corners.clone(), inside), halves.unwrap_or(vec![corners]));
        let normal = normal(&corners);
        let facet = |part: Vec<IVec3>| Facet {
            across: locate(centre(part.iter()) / 6.0 + 1e-3 * normal.as_dvec3()),
            corners: outwards(part, inside),
        };
        Self { facets: parts.into_iter().map(facet).collect(), corners, normal, face }
    }
}

fn centre<'a>(corners: impl Iterator<Item = &'a IVec3>) -> DVec3 {
    let sum = corners.map(|corner| corner.extend(1)).sum::<glam::IVec4>().as_dvec4();
    sum.truncate() / sum.w
}

/// That of a polygon of a shape, in the smallest whole numbers.
pub fn normal(corners: &[IVec3]) -> IVec3 {
    let long = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
    long / (1..=36).rev().find(|divisor| long % divisor == ivec3(0, 0, 0)).unwrap_or(1)
}

fn outwards(mut corners: Vec<IVec3>, inside: DVec3) -> Vec<IVec3> {
    if normal(&corners).as_dvec3().dot(corners[0].as_dvec3() - inside) < 0.0 {
        corners.reverse();
    }
    corners
}
