//! Clearances spare a mesh that turns or creeps the search for its neighbours, as the certificates of a kinetic data
//! structure do (Basch, Guibas and Hershberger 1997).
//!
//! A clearance bounds the mesh's [slabs](super::slabs), so that they stay separated from those of all neighbours but a
//! few, which are *watched*. Within its clearance the mesh is compared with the watched ones alone. That gives the
//! limits that a search would, so clearances, which do depend on history, change only the time that is taken.

use super::{
    gap::PlacedShape,
    slabs::{Faces, NeededGaps, Slabs, Slack},
};
use crate::model::bounds::Aabb;
use glam::DVec3;

/// The share of its longest side by which a mesh may move where it has no neighbours. The box of a cube that turns about
/// an axis grows by 0.21.
const MARGIN: f64 = 0.25;

/// The share of the slack between two meshes that they take, which leaves some for rounding.
const SHARE_OF_SLACK: f64 = 0.98;

/// The share by which a mesh's scale may vary, as it does by rounding while it turns.
const SCALE_TOLERANCE: f64 = 0.01;

/// Bounds on the poses of a mesh with rigid triangles.
#[derive(Clone, Copy)]
pub struct Envelope {
    slabs: Slabs,
    needed: NeededGaps,
}

/// The plane between two envelopes that leaves them the most room.
pub struct Separation {
    /// The index into the slabs of the envelope that was asked.
    side: usize,
    axis: usize,
    /// How far that envelope's faces can move out.
    room: Faces,
}

impl Envelope {
    /// Returns the envelope of a mesh's present pose alone.
    pub fn of(placed: &PlacedShape) -> Self {
        let gap = placed.widest_gap();
        let needed =
            if placed.shape.coarsest_lod() > 0 { NeededGaps { least: gap, most: gap } } else { NeededGaps::NONE };
        Self { slabs: *placed.slabs(), needed }
    }

    /// Two envelopes find the same plane if just one of them `is_first`.
    pub fn separation(&self, other: &Self, is_first: bool) -> Option<Separation> {
        let [first, second] = if is_first { [self, other] } else { [other, self] };
        let needed = self.needed.union(other.needed);
        let slacks = [0, 1].map(|side| Slack::new([&first.slabs[side], &second.slabs[1 - side]], needed));
        let least = slacks.each_ref().map(|slack| DVec3::select(slack.passes(), slack.least(), DVec3::NEG_ONE));
        let side = usize::from(least[1].max_element() > least[0].max_element());
        let axis = least[side].max_position();
        let own = usize::from(!is_first);
        (least[side][axis] >= 0.0).then(|| Separation { side: side ^ own, axis, room: slacks[side].room_of(own) })
    }
}

/// How far each face of an envelope can move out, given the neighbours so far.
#[derive(Clone, Copy)]
pub struct Growth(Slabs);

impl Growth {
    /// `is_shared` says that the neighbour grows at the same time.
    pub fn restrict(&mut self, &Separation { side, axis, room }: &Separation, is_shared: bool) {
        let share = if is_shared { SHARE_OF_SLACK / 2.0 } else { SHARE_OF_SLACK };
        let Faces { front, back } = &mut self.0[side];
        front[axis] = front[axis].min(share * room.front[axis]);
        back[axis] = back[axis].min(share * room.back[axis]);
    }
}

/// The fields that every move reads come first.
#[repr(C)]
pub struct Clearance {
    pub envelope: Envelope,
    /// Holds the mesh's search bounds, and stands for them in the BVH.
    pub reach: Aabb,
    /// The neighbours that may limit the mesh, or be limited by it. Some may have gone since.
    pub watched: Vec<u32>,
    /// The number of the update in which the mesh last moved.
    pub last_move: u32,
    pub instance: u32,
    /// Holds the poses in which the mesh has left its envelope, for as long as it stays within its reach.
    seen: Box<Slabs>,
}

/// Returns a box with the margin of a mesh whose search bounds are `size`.
fn with_margin(bounds: &Aabb, size: &Aabb) -> Aabb {
    let margin = MARGIN * (size.max - size.min).max_element();
    Aabb { min: bounds.min - margin, max: bounds.max + margin }
}

/// Returns whether a mesh has moved so little from its box in the BVH that a clearance would last.
pub fn is_slow(placed: &PlacedShape, before: &Aabb) -> bool {
    let bounds = placed.search_bounds();
    with_margin(before, &bounds).contains(&bounds)
}

impl Clearance {
    /// Returns a clearance with no room to spare yet. `earlier` is the one that the mesh has left.
    pub fn new(instance: u32, placed: &PlacedShape, earlier: Option<&Self>, update: u32) -> Self {
        let bounds = placed.search_bounds();
        let Envelope { mut slabs, needed } = Envelope::of(placed);
        let mut reach = with_margin(&bounds, &bounds);
        // A mesh that turns in one place comes back to its earlier poses, and so ends up with room for all of them.
        if let Some(earlier) = earlier.filter(|earlier| earlier.reach.contains(&bounds)) {
            slabs = [0, 1].map(|side| slabs[side].union(earlier.seen[side]));
            reach = earlier.reach;
        }
        let needed =
            NeededGaps { least: needed.least * (1.0 - SCALE_TOLERANCE), most: needed.most * (1.0 + SCALE_TOLERANCE) };
        Self {
            envelope: Envelope { slabs, needed },
            reach,
            watched: Vec::new(),
            last_move: update,
            instance,
            seen: slabs.into(),
        }
    }

    /// Returns the growth where there are no neighbours, which passes its reach.
    pub fn free_growth(&self) -> Growth {
        let size = DVec3::splat((self.reach.max - self.reach.min).max_element());
        Growth([Faces { front: size, back: size }; 2])
    }

    pub fn grow(&mut self, growth: &Growth) {
        for (faces, growth) in self.envelope.slabs.iter_mut().zip(&growth.0) {
            faces.front += growth.front;
            faces.back += growth.back;
        }
    }

    #[inline]
    pub fn holds(&self, placed: &PlacedShape) -> bool {
        let Envelope { slabs: [high, low], needed } = &self.envelope;
        let gap = placed.widest_gap();
        let slabs = placed.compute_slabs();
        high.contains(&slabs[0])
            & low.contains(&slabs[1])
            & self.reach.contains(&placed.search_bounds())
            & (placed.shape.coarsest_lod() == 0 || (needed.least..=needed.most).contains(&gap))
    }

    /// Returns a value from each cache line that [`Clearance::holds`] reads, to prefetch.
    #[inline]
    pub fn sample(&self) -> impl Copy + use<> {
        (self.envelope.slabs[0].front.x, self.envelope.slabs[1].back.x, self.reach.min.z, self.last_move)
    }
}
