//! Finds the cells of the probe grid that walls divide, so that no probe shines through one.

use super::{
    geometry::StaticGeometry,
    partition::{Cell, Corner, Plane, Source},
    probe_cells::ProbeCells,
    probe_occluders::OccluderSearch,
};
use glam::{DVec3, IVec3, Vec3A};
use rayon::prelude::*;
use vizir_formats::bake::cells::{CellOccluder, CellPlane, DividedCell, corner_offset};

const ALL_CORNERS: u16 = 0xff;

/// A cell that must not blend all its probes everywhere.
pub struct WalledCell {
    pub cell: DividedCell,
    pub occluders: Vec<CellOccluder>,
}

pub struct ProbeWalls<'a> {
    pub geometry: &'a StaticGeometry<'a>,
    pub cells: ProbeCells<'a>,
    /// For each probe, or `None` if it is inside a solid.
    pub brightness: &'a [Option<f32>],
}

impl ProbeWalls<'_> {
    /// Returns the cells in the order of their probes.
    pub fn walled_cells(&self) -> Vec<WalledCell> {
        (0..self.cells.count()).into_par_iter().filter_map(|index| self.divide(index)).collect()
    }

    fn corner(&self, cell: IVec3) -> Option<Corner> {
        let brightness = self.brightness[self.cells.index(cell)?];
        Some(Corner { position: self.cells.measured_at(cell, self.geometry.atlas), brightness })
    }

    fn divide(&self, index: usize) -> Option<WalledCell> {
        let first = self.cells.cell(index);
        let corners = (0..8).map(|corner| self.corner(first + corner_offset(corner).as_ivec3()));
        let corners: Vec<Corner> = corners.collect::<Option<_>>()?;
        let step = DVec3::from(self.cells.0.step).as_vec3a();
        let cell = Cell { geometry: self.geometry, corners: &corners, occludes: &|_| true, width: step.max_element() };
        let mut substitutes = Vec::new();
        let partition = cell.partition(3, |point| self.substitute(first, point, &mut substitutes))?;
        let regions = partition.entries();

        let centre = self.cells.position(first.as_dvec3() + 0.5, self.geometry.atlas);
        let in_cell = |plane: &Plane| CellPlane::new((plane.normal * step).into(), plane.offset_from(centre));
        let planes = std::array::from_fn(|index| partition.planes.get(index).map_or(CellPlane::NONE, in_cell));
        let cell = DividedCell { index: index as u32, planes, regions, padding: 0 };
        let occluders =
            OccluderSearch { geometry: self.geometry, cells: self.cells, cell: &cell, corners: &corners }.occluders();
        (regions != [ALL_CORNERS; 8] || !occluders.is_empty()).then_some(WalledCell { cell, occluders })
    }

    /// Returns the nearest probe around a cell that a point sees, as where a room's corner reaches into the cell between
    /// its probes. Those that have been `chosen` before come first, so that one room needs one region.
    fn substitute(&self, first: IVec3, point: Vec3A, chosen: &mut Vec<IVec3>) -> Option<Source> {
        let offsets = (0..64).map(|index| IVec3::new(index & 3, index >> 2 & 3, index >> 4) - 1);
        let mut around: Vec<_> = offsets.filter_map(|offset| Some((offset, self.corner(first + offset)?))).collect();
        around.retain(|(_, probe)| probe.brightness.is_some());
        around.sort_by_key(|(offset, probe)| (!chosen.contains(offset), probe.position.distance(point).to_bits()));
        let (offset, probe) =
            around.into_iter().find(|(_, probe)| self.geometry.is_visible(point, probe.position, |_| true))?;
        chosen.push(offset);
        Some(Source { entry: DividedCell::substitute(offset), brightness: probe.brightness? })
    }
}
