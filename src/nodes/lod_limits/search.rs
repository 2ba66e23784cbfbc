//! The search for one instance's limit. It only reads, so that many run at once, and lists what it finds.

use super::{
    clearance::Growth,
    gap::PlacedShape,
    tracked::{Neighbourhood, OptionalIndex, Status},
};
use crate::render::gpu_scene::instance_set::InstanceSet;

/// An instance's coarsest LOD, and the neighbour that sets it.
#[derive(Clone, Copy)]
pub struct Limit {
    pub instance: u32,
    pub max_lod: u8,
    pub limiter: OptionalIndex,
}

#[derive(Default)]
pub struct Findings {
    /// The limits of unsettled instances.
    pub limits: Vec<Limit>,
    /// The limits that changed instances put on neighbours that do not look for them.
    pub imposed: Vec<Limit>,
    /// The room of each new clearance, by its instance.
    pub growths: Vec<(u32, Growth)>,
    /// Instances with clearances, each with a neighbour to watch.
    pub watches: Vec<(u32, u32)>,
    /// The instances that a staged one will limit once it is shown.
    pub awaiting_staged: Vec<u32>,
}

/// A placed shape with its index.
struct Member<'a> {
    index: u32,
    placed: PlacedShape<'a>,
}

impl Neighbourhood {
    /// Finds an unsettled instance's own limit and, if it has changed, those that it puts on others. `has_settled` is
    /// whether any instance is settled.
    pub fn search(&self, instances: &InstanceSet, index: u32, has_settled: bool, findings: &mut Findings) {
        let member = |index| Some(Member { index, placed: self.placed(instances, index)? });
        let Some(own) = member(index) else { return };
        let status = self.tracked[index as usize].status;
        let clearance = self.clearance(index);
        let has_new_envelope = status >= Status::Moved && !self.clearances.is_empty();
        let mut growth = clearance.filter(|_| has_new_envelope).map(|clearance| clearance.free_growth());

        let shape = own.placed.shape;
        let max_lod = if self.has_ground { shape.coarsest_lod_on_ground() } else { shape.coarsest_lod() };
        let mut limit = Limit { instance: index, max_lod, limiter: OptionalIndex::NONE };
        let limits_others = has_new_envelope || status >= Status::Shifted && has_settled;
        let mut visit = |neighbour: u32| {
            let Some(other) = member(neighbour).filter(|_| neighbour != index) else { return true };
            if has_new_envelope && self.stay_apart(&own, &other, growth.as_mut(), findings) {
                return true;
            }
            limit = self.lowered(&own, &other, limit.max_lod, findings).unwrap_or(limit);
            let their_limit = match self.tracked[neighbour as usize].status {
                Status::Settled if limits_others => other.placed.instance.max_lod,
                // It looks only at those that it watches so far.
                Status::Released | Status::Shifted if has_new_envelope => other.placed.shape.coarsest_lod(),
                _ => 0,
            };
            let imposed = self.lowered(&other, &own, their_limit, findings);
            findings.imposed.extend(imposed);
            limit.max_lod > 0 || limits_others
        };
        match clearance {
            _ if max_lod == 0 && !limits_others => {}
            Some(clearance) if !has_new_envelope => _ = clearance.watched.iter().all(|&watched| visit(watched)),
            _ => self.bvh.visit_touching(&self.reach(index, &own.placed), |neighbour| visit(neighbour as u32)),
        }
        findings.limits.push(limit);
        findings.growths.extend(growth.map(|growth| (index, growth)));
    }

    /// Returns the limit that `other` puts on `own`, if that is below `max_lod`.
    #[inline]
    fn lowered(&self, own: &Member, other: &Member, max_lod: u8, findings: &mut Findings) -> Option<Limit> {
        let lowered = Some(self.gaps.max_lod(&own.placed, &other.placed, max_lod)).filter(|&lod| lod < max_lod)?;
        if self.tracked[other.index as usize].is_staged && !self.tracked[own.index as usize].is_staged {
            findings.awaiting_staged.push(own.index);
            return None;
        }
        Some(Limit { instance: own.index, max_lod: lowered, limiter: Some(other.index).into() })
    }

    /// Returns whether neither of two neighbours can limit the other within their clearances, and restricts the growth
    /// of the first's so that this stays true. If they can, each that has a clearance is to watch the other.
    fn stay_apart(&self, own: &Member, other: &Member, growth: Option<&mut Growth>, findings: &mut Findings) -> bool {
        let pair = [own, other];
        if pair.iter().all(|member| member.placed.shape.coarsest_lod() == 0) {
            return true;
        } else if pair.iter().all(|member| self.clearance(member.index).is_none()) {
            return false;
        }
        if pair.iter().all(|member| member.placed.shape.has_rigid_triangles) {
            let [first, second] = pair.map(|member| self.envelope(member.index, &member.placed));
            if let Some(separation) = first.separation(&second, own.index < other.index) {
                let is_shared =
                    self.clearance(other.index).is_some() && self.tracked[other.index as usize].status >= Status::Moved;
                growth.into_iter().for_each(|growth| growth.restrict(&separation, is_shared));
                return true;
            }
        }
        let watches = [(own.index, other.index), (other.index, own.index)];
        findings.watches.extend(watches.into_iter().filter(|&(watcher, _)| self.clearance(watcher).is_some()));
        false
    }
}
