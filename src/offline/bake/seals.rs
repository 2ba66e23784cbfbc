//! Keeps light from leaking under walls.
//!
//! Filtering blends a texel with its neighbours, whatever stands between them. So a texel that is walled off from a
//! neighbour takes the darker light of the two, and one that nobody can see takes that of its darkest neighbour.

use super::sites::Sites;
use bytemuck::{Pod, Zeroable};
use glam::Vec3A;

/// What is round a site.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Surroundings {
    /// The share of its rays that strike a side which is not drawn.
    pub backs: f32,
    /// A bit for each way to a neighbour that is open.
    pub open: u16,
    /// A bit for each that something stands in.
    pub walled: u16,
}

impl Surroundings {
    /// Whether it is inside something.
    pub fn is_buried(self) -> bool {
        self.backs > if self.walled == 0 { 0.6 } else { 0.2 }
    }

    /// Whether it is that, or in a crack between two things.
    pub fn is_hidden(self) -> bool {
        self.is_buried() || [1, 3].into_iter().any(|way| self.walled >> way & self.walled >> (7 - way) & 1 != 0)
    }
}

/// For the sites that are seen and then for the others: each with the sites whose light it must not exceed.
pub struct Seals([Vec<(usize, Vec<usize>)>; 2]);

impl Seals {
    pub fn new(sites: &Sites, around: &[Surroundings], is_unseen: fn(Surroundings) -> bool) -> Self {
        let mut seals = [Vec::new(), Vec::new()];
        for (at, (site, &own)) in sites.list.iter().zip(around).enumerate() {
            let mask = if is_unseen(own) { own.open | own.walled } else { own.walled };
            let others = (0..8).filter(|way| mask & 1 << way != 0).filter_map(|way| sites.neighbour(site, way));
            let mut others: Vec<_> = others.filter(|&other| !is_unseen(around[other])).collect();
            if !others.is_empty() {
                others.extend((!is_unseen(own)).then_some(at));
                seals[usize::from(is_unseen(own))].push((at, others));
            }
        }
        Self(seals)
    }

    pub fn apply(&self, light: &mut [Vec3A]) {
        for seals in &self.0 {
            let darkest = |others: &[usize]| others.iter().map(|&other| light[other]).fold(Vec3A::MAX, Vec3A::min);
            let sealed: Vec<Vec3A> = seals.iter().map(|(_, others)| darkest(others)).collect();
            seals.iter().zip(sealed).for_each(|(&(at, _), value)| light[at] = value);
        }
    }
}
