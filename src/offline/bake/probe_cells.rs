//! Where the probes of a grid stand.

use super::atlas::Atlas;
use glam::{DVec3, IVec3, UVec3, Vec3A};
use vizir_formats::bake::ProbeVolume;

/// In steps. A wall in the middle of a scene may stand right in a layer of probes, and this puts them on one side of it.
const JITTER: DVec3 = DVec3::new(0.0041, 0.0029, 0.0053);

/// The cells of a grid of probes, with x running fastest.
#[derive(Clone, Copy)]
pub struct ProbeCells<'a>(pub &'a ProbeVolume);

impl ProbeCells<'_> {
    fn size(&self) -> IVec3 {
        UVec3::from(self.0.size).as_ivec3()
    }

    pub fn count(&self) -> usize {
        self.size().element_product() as usize
    }

    pub fn cell(&self, index: usize) -> IVec3 {
        let size = self.size();
        let index = index as i32;
        IVec3::new(index % size.x, index / size.x % size.y, index / size.x / size.y)
    }

    /// Returns the index of a cell, unless it is beyond the grid.
    pub fn index(&self, cell: IVec3) -> Option<usize> {
        let size = self.size();
        let is_within = cell.cmpge(IVec3::ZERO).all() && cell.cmplt(size).all();
        is_within.then(|| ((cell.z * size.y + cell.y) * size.x + cell.x) as usize)
    }

    /// Returns the index of a cell, unless it is in the outer layer or beyond.
    pub fn inner_index(&self, cell: IVec3) -> Option<usize> {
        self.index(cell).filter(|_| cell.cmpge(IVec3::new(1, 0, 1)).all() && cell.cmplt(self.size() - 1).all())
    }

    /// Takes a place that is counted in probes to the bake's space.
    pub fn position(&self, cell: DVec3, atlas: &Atlas) -> Vec3A {
        (DVec3::from(self.0.origin) + DVec3::from(self.0.step) * cell - atlas.origin).as_vec3a()
    }

    /// Returns the position at which a probe's light is measured.
    pub fn measured_at(&self, cell: IVec3, atlas: &Atlas) -> Vec3A {
        self.measured_between(cell.as_dvec3(), atlas)
    }

    /// Returns a position among those, for a place that is counted in probes.
    pub fn measured_between(&self, cell: DVec3, atlas: &Atlas) -> Vec3A {
        self.position(cell + JITTER, atlas)
    }
}
