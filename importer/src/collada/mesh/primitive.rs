//! The indices of the seven kinds of primitive, each as a list of triangles or of lines.

use crate::{
    collada::xml::Element,
    source::{Triangulator, is_usable_position},
};
use glam::DVec3;
use std::{ops::Range, sync::Arc};
use vizir_formats::{Result, WarningKind, Warnings, scene::Topology};

/// What a child of `<mesh>` draws, if it is a primitive.
pub fn topology(element: Element) -> Option<Topology> {
    match element.name() {
        "triangles" | "polylist" | "polygons" | "tristrips" | "trifans" => Some(Topology::TriangleList),
        "lines" | "linestrips" => Some(Topology::LineList),
        _ => None,
    }
}

/// Which of a corner's indices belongs to an `<input>`.
pub fn offset(input: Element) -> Result<usize> {
    Ok(input.count("offset")?.unwrap_or(0))
}

/// A primitive's indices: a row for each corner that the file lists, and a column for each offset.
pub struct IndexTable {
    indices: Vec<u32>,
    stride: usize,
    /// The rows in drawing order.
    order: Vec<u32>,
}

impl IndexTable {
    pub fn read(element: Element, positions: &[DVec3], warnings: &mut Warnings) -> Result<Self> {
        let name = element.name();
        let declared = element.count("count")?;
        let mut stride = 1;
        for input in element.all("input") {
            stride = stride.max(offset(input)? + 1);
        }
        let mut table = Self { indices: Vec::new(), stride, order: Vec::new() };
        let mut polygons = PolygonSplitter {
            positions,
            position_offset: element.input("VERTEX").map_or(Ok(0), offset)?,
            triangulator: Triangulator::default(),
            has_dropped: false,
        };
        let mut lists = element.children().filter(|child| matches!(child.name(), "p" | "ph"));
        let mut present = lists.clone().count();
        match name {
            "polygons" => lists.try_for_each(|polygon| table.read_polygon(polygon, &mut polygons))?,
            "polylist" => present = table.read_polylist(element, &mut polygons)?,
            _ => element.all("p").try_for_each(|list| table.read_list(name, list))?,
        }
        let corners = table.order.len();
        let size = if topology(element) == Some(Topology::LineList) { 2 } else { 3 };
        if !corners.is_multiple_of(size) {
            return Err(element.error(format!("<{name}> has {corners} corners, not {size} for each")));
        }
        if matches!(name, "triangles" | "lines") {
            present = corners / size;
        }
        if let Some(declared) = declared.filter(|&declared| declared != present) {
            let cause = format!("<{name}> counts {declared} and holds {present}, which are used");
            element.warn(warnings, WarningKind::Geometry, cause);
        }
        if polygons.has_dropped {
            element.warn(warnings, WarningKind::Geometry, "polygons with fewer than three corners are left out");
        }
        Ok(table)
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    /// The indices of one offset, in drawing order.
    pub fn column(&self, offset: usize) -> Arc<[u32]> {
        self.order.iter().map(|&row| self.indices[row as usize * self.stride + offset]).collect()
    }

    /// Reads one `<p>` of a primitive that needs no triangulation.
    fn read_list(&mut self, primitive: &str, list: Element) -> Result<()> {
        let rows = self.append(list)?;
        let first = rows.start;
        match primitive {
            "linestrips" => self.order.extend(rows.skip(1).flat_map(|row| [row - 1, row])),
            "trifans" => self.order.extend(rows.skip(2).flat_map(|row| [first, row - 1, row])),
            "tristrips" => self.order.extend(rows.skip(2).flat_map(|row| {
                if (row - first).is_multiple_of(2) { [row - 2, row - 1, row] } else { [row - 1, row - 2, row] }
            })),
            _ => self.order.extend(rows),
        }
        Ok(())
    }

    /// Reads a `<p>` of `<polygons>`, or a `<ph>` with its holes.
    fn read_polygon(&mut self, polygon: Element, polygons: &mut PolygonSplitter) -> Result<()> {
        let first = self.append(polygon.child("p").unwrap_or(polygon))?.start;
        let mut holes = Vec::new();
        for hole in polygon.all("h").filter(|hole| !hole.text().is_empty()) {
            holes.push(self.append(hole)?.start - first);
        }
        let rows = first..self.row_count();
        polygons.add(self, rows, &holes);
        Ok(())
    }

    /// Reads a `<polylist>`, and returns the number of its polygons.
    fn read_polylist(&mut self, polylist: Element, polygons: &mut PolygonSplitter) -> Result<usize> {
        for list in polylist.all("p") {
            self.append(list)?;
        }
        let sizes = polylist.child("vcount").map(Element::indices).transpose()?.unwrap_or_default();
        let needed: u64 = sizes.iter().map(|&size| u64::from(size)).sum();
        if needed != u64::from(self.row_count()) {
            let cause = format!("<vcount> adds up to {needed} corners, and <p> holds {}", self.row_count());
            return Err(polylist.error(cause));
        }
        let mut first = 0;
        for &size in &sizes {
            polygons.add(self, first..first + size, &[]);
            first += size;
        }
        Ok(sizes.len())
    }

    fn row_count(&self) -> u32 {
        (self.indices.len() / self.stride) as u32
    }

    /// Reads a `<p>` or `<h>`, and returns its rows.
    fn append(&mut self, list: Element) -> Result<Range<u32>> {
        let first = self.row_count();
        let indices = list.indices()?;
        if !indices.len().is_multiple_of(self.stride) {
            let cause =
                format!("<{}> holds {} indices, not {} for each corner", list.name(), indices.len(), self.stride);
            return Err(list.error(cause));
        }
        if self.indices.is_empty() {
            self.indices = indices;
        } else {
            self.indices.extend(indices);
        }
        Ok(first..self.row_count())
    }
}

/// Adds polygons to a table's drawing order, as triangles.
struct PolygonSplitter<'a> {
    positions: &'a [DVec3],
    position_offset: usize,
    triangulator: Triangulator,
    /// Whether a polygon had fewer than three corners.
    has_dropped: bool,
}

impl PolygonSplitter<'_> {
    /// `holes` are where each hole starts, counted from the first of `rows`.
    fn add(&mut self, table: &mut IndexTable, rows: Range<u32>, holes: &[u32]) {
        let IndexTable { indices, stride, order } = table;
        let position = |row: u32| {
            let index = indices[row as usize * *stride + self.position_offset];
            self.positions.get(index as usize).copied().filter(|&position| is_usable_position(position))
        };
        match holes.first().map_or(rows.len(), |&hole| hole as usize) {
            0..3 => self.has_dropped |= !rows.is_empty(),
            3 if holes.is_empty() => order.extend(rows),
            // Ear clipping may skip a corner. One that is missing or no number must reach validation, which refuses it.
            _ if let Some(bad) = rows.clone().find(|&row| position(row).is_none()) => order.extend([bad; 3]),
            _ => self.triangulator.triangulate(rows, holes, |row| position(row).unwrap_or_default().into(), order),
        }
    }
}
