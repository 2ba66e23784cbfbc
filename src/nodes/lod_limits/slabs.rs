//! The quick test that two meshes are no layers of each other: a plane lies between them, and neither has a triangle
//! that faces away from the other near that plane. Solids that stand beside or on each other pass it.
//!
//! The test is monotonic. If it passes for bounds on the meshes' faces, it passes for all poses within those bounds.

use glam::DVec3;

/// The share of the needed gap by which things that touch may overlap, by rounding and by the support table's
/// coarseness.
const OVERLAP: f64 = 0.25;

/// How far out a mesh reaches in each of three directions.
#[derive(Clone, Copy)]
pub struct Faces {
    /// No point is farther out than this.
    pub front: DVec3,
    /// No triangle that faces away from the direction is farther out than this.
    pub back: DVec3,
}

impl Faces {
    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        (other.front.cmple(self.front) & other.back.cmple(self.back)).all()
    }

    pub fn union(self, other: Self) -> Self {
        Self { front: self.front.max(other.front), back: self.back.max(other.back) }
    }
}

/// A mesh's faces along three directions, and then against them.
pub type Slabs = [Faces; 2];

/// The range of the gaps that meshes need. It is empty for a mesh with no LODs.
#[derive(Clone, Copy)]
pub struct NeededGaps {
    pub least: f64,
    pub most: f64,
}

impl NeededGaps {
    pub const NONE: Self = Self { least: f64::INFINITY, most: f64::NEG_INFINITY };

    pub fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }
}

/// By how much the faces of two meshes that look at each other pass the test, in each direction.
pub struct Slack {
    between_fronts: DVec3,
    /// Between each mesh's back and the other's front.
    behind: [DVec3; 2],
}

impl Slack {
    #[inline]
    pub fn new([first, second]: [&Faces; 2], needed: NeededGaps) -> Self {
        Self {
            between_fronts: OVERLAP * needed.least - (first.front + second.front),
            behind: [first.back + second.front, second.back + first.front].map(|overlap| -needed.most - overlap),
        }
    }

    #[inline]
    pub fn passes(&self) -> glam::BVec3 {
        let [first, second] = self.behind.map(|slack| slack.cmpge(DVec3::ZERO));
        self.between_fronts.cmpge(DVec3::ZERO) & first & second
    }

    pub fn least(&self) -> DVec3 {
        self.between_fronts.min(self.behind[0]).min(self.behind[1])
    }

    /// How far the faces of the first (0) or the second mesh (1) can move out, if the other's stay.
    pub fn room_of(&self, mesh: usize) -> Faces {
        Faces { front: self.between_fronts.min(self.behind[1 - mesh]), back: self.behind[mesh] }
    }
}

/// Returns whether the test passes in any direction, for a mesh that needs a gap and its neighbour.
#[inline]
pub fn are_separated(own: &Slabs, other: &Slabs, gap: f64) -> bool {
    let needed = NeededGaps { least: gap, most: gap };
    (0..2).any(|side| Slack::new([&own[side], &other[1 - side]], needed).passes().any())
}
