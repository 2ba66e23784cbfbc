//! The seven kinds of primitive, each as a list of triangles or of lines.

use super::polygon::Triangulator;
use crate::read::document::Element;
use glam::DVec3;
use vizir_formats::{Result, WarningKind, Warnings, scene::Topology};

/// What a child of `<mesh>` draws, if it is a primitive.
pub fn topology(element: Element) -> Option<Topology> {
    match element.name() {
        "triangles" | "polylist" | "polygons" | "tristrips" | "trifans" => Some(Topology::TriangleList),
        "lines" | "linestrips" => Some(Topology::LineList),
        _ => None,
    }
}

pub struct Primitive {
    /// `stride` indices for each corner, as the file lists them.
    indices: Vec<u32>,
    stride: usize,
    /// The corners in drawing order.
    pub order: Vec<u32>,
}

impl Primitive {
    pub fn read(element: Element, positions: &[DVec3], warnings: &mut Warnings) -> Result<Self> {
        let declared = element.count("count")?;
        let offset = |input: Element| Ok(input.count("offset")?.unwrap_or(0));
        let stride = element.all("input").map(offset).try_fold(1, |most, it: Result<usize>| Ok(most.max(it? + 1)))?;
        let vertex = element.input("VERTEX").map_or(Ok(0), offset)?;
        let mut primitive = Self { indices: Vec::new(), stride, order: Vec::new() };
        let (mut triangulator, mut dropped) = (Triangulator::default(), false);
        let mut polygon = |primitive: &mut Self, corners: std::ops::Range<u32>, holes: &[u32]| {
            let Self { indices, order, .. } = primitive;
            // An index that is out of range, or a position that is no number, is reported when the vertices are gathered.
            let point = |corner| positions.get(indices[corner as usize * stride + vertex] as usize).copied();
            match holes.first().map_or(corners.len(), |&hole| hole as usize) {
                0..3 => dropped |= !corners.is_empty(),
                3 if holes.is_empty() => order.extend(corners),
                _ => triangulator.run(
                    corners,
                    holes,
                    |corner| point(corner).filter(|it| it.is_finite()).unwrap_or_default().into(),
                    order,
                ),
            }
        };

        if element.name() == "polygons" {
            for face in element.children().filter(|child| matches!(child.name(), "p" | "ph")) {
                let first = primitive.corners();
                primitive.append(face.child("p").unwrap_or(face))?;
                let mut holes = Vec::new();
                for hole in face.all("h").filter(|hole| !hole.text().is_empty()) {
                    holes.push(primitive.append(hole)?.start - first);
                }
                let corners = first..primitive.corners();
                polygon(&mut primitive, corners, &holes);
            }
        } else {
            for list in element.all("p") {
                let corners = primitive.append(list)?;
                let (first, order) = (corners.start, &mut primitive.order);
                match element.name() {
                    "linestrips" => order.extend(corners.skip(1).flat_map(|it| [it - 1, it])),
                    "trifans" => order.extend(corners.skip(2).flat_map(|it| [first, it - 1, it])),
                    "tristrips" => order.extend(corners.skip(2).flat_map(|it| {
                        if (it - first) % 2 == 0 { [it - 2, it - 1, it] } else { [it - 1, it - 2, it] }
                    })),
                    "polylist" => {}
                    _ => order.extend(corners),
                }
            }
        }
        let mut present = element.children().filter(|child| matches!(child.name(), "p" | "ph")).count();
        if element.name() == "polylist" {
            let sizes = element.child("vcount").map(Element::indices).transpose()?.unwrap_or_default();
            let (needed, corners) = (sizes.iter().map(|&size| u64::from(size)).sum::<u64>(), primitive.corners());
            present = sizes.len();
            if needed != u64::from(corners) {
                return Err(element.error(format!("<vcount> adds up to {needed} corners, and <p> holds {corners}")));
            }
            sizes.into_iter().fold(0, |first, size| {
                polygon(&mut primitive, first..first + size, &[]);
                first + size
            });
        }
        let (corners, size) =
            (primitive.order.len(), if topology(element) == Some(Topology::LineList) { 2 } else { 3 });
        if corners % size != 0 {
            return Err(element.error(format!("<{}> has {corners} corners, not {size} for each", element.name())));
        }
        if matches!(element.name(), "triangles" | "lines") {
            present = corners / size;
        }
        if let Some(declared) = declared.filter(|&declared| declared != present) {
            let cause = format!("<{}> counts {declared} and holds {present}, which are used", element.name());
            element.warn(warnings, WarningKind::Geometry, cause);
        }
        if dropped {
            element.warn(warnings, WarningKind::Geometry, "polygons with fewer than three corners are left out");
        }
        Ok(primitive)
    }

    fn corners(&self) -> u32 {
        (self.indices.len() / self.stride) as u32
    }

    /// Reads a `<p>` or `<h>` and gives its corners.
    fn append(&mut self, list: Element) -> Result<std::ops::Range<u32>> {
        let (first, indices) = (self.corners(), list.indices()?);
        if indices.len() % self.stride != 0 {
            let (name, count) = (list.name(), indices.len());
            return Err(list.error(format!("<{name}> holds {count} indices, not {} for each corner", self.stride)));
        }
        if self.indices.is_empty() {
            self.indices = indices
        } else {
            self.indices.extend(indices)
        }
        Ok(first..self.corners())
    }

    /// The index that a corner has for the inputs of an offset.
    pub fn index(&self, corner: u32, offset: usize) -> u32 {
        self.indices[corner as usize * self.stride + offset]
    }
}
