//! A geometry's skin: how its vertices follow joints, and the byte-sized streams that Horde3D reads of that.

use super::Geometry;
use crate::{Result, binary::Reader};
use bytemuck::{Pod, Zeroable};

/// The weight of a joint that alone moves a vertex.
pub const FULL_WEIGHT: u16 = u16::MAX;
/// The most entries of a joint table that vertices can name.
pub const MAX_JOINTS: usize = 1 << u16::BITS;

/// A byte's weight is this many steps of the 16-bit one.
const STEPS_PER_BYTE: u16 = FULL_WEIGHT / u8::MAX as u16;

/// A joint of a vertex beyond its first four.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct FurtherInfluence {
    /// An index into the streams.
    pub vertex: u32,
    /// An index into [`Geometry::joints`].
    pub joint: u16,
    /// Its share of the vertex, times [`FULL_WEIGHT`].
    pub weight: u16,
}

/// A joint that moves a vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Influence {
    /// An index into [`Geometry::joints`].
    pub joint: u16,
    /// Above 0. Those of a vertex need not add up to 1 in a file from elsewhere.
    pub weight: f64,
}

impl Geometry {
    /// Returns the joints that move a vertex of a skinned geometry.
    ///
    /// The first four share what the further ones leave. So their own weights add up to 1, and a shader that knows of
    /// only four still draws the vertex nearly in its place.
    pub fn influences(&self, vertex: usize) -> impl Iterator<Item = Influence> {
        let share = |weight: u16| f64::from(weight) / f64::from(FULL_WEIGHT);
        let further = self.further_influences_of(vertex).iter();
        let further = further.map(move |further| Influence { joint: further.joint, weight: share(further.weight) });
        let rest = 1.0 - further.clone().map(|further| further.weight).sum::<f64>();
        let weights = self.weights.get(vertex).unwrap_or(&[FULL_WEIGHT, 0, 0, 0]);
        let first = self.joint_indices[vertex].iter().zip(weights);
        let first = first.map(move |(&joint, &weight)| Influence { joint, weight: share(weight) * rest });
        first.chain(further).filter(|influence| influence.weight > 0.0)
    }

    /// Returns a vertex's part of [`Geometry::further_influences`].
    #[inline]
    pub fn further_influences_of(&self, vertex: usize) -> &[FurtherInfluence] {
        let all = &self.further_influences;
        let from = &all[all.partition_point(|further| (further.vertex as usize) < vertex)..];
        &from[..from.iter().take_while(|further| further.vertex as usize == vertex).count()]
    }

    /// Gives the first vertex that has no joints yet those of the vertex `original`.
    pub fn push_influences_of(&mut self, original: usize) {
        let vertex = self.joint_indices.len() as u32;
        self.joint_indices.push(self.joint_indices[original]);
        self.weights.push(self.weights[original]);
        let further = self.further_influences_of(original).to_vec();
        self.further_influences.extend(further.into_iter().map(|further| FurtherInfluence { vertex, ..further }));
    }

    pub(super) fn read_further_influences(&mut self, reader: &mut Reader) -> Result<()> {
        self.further_influences = reader.counted()?;
        let all = &self.further_influences;
        let is_within = all.last().is_none_or(|last| (last.vertex as usize) < self.joint_indices.len());
        if !(is_within && all.is_sorted_by_key(|further| further.vertex)) {
            return Err(reader.error("a further joint is out of order, or belongs to no skinned vertex"));
        }
        let total = |own: &[FurtherInfluence]| own.iter().map(|further| u64::from(further.weight)).sum::<u64>();
        if all.chunk_by(|a, b| a.vertex == b.vertex).any(|own| total(own) > FULL_WEIGHT.into()) {
            return Err(reader.error("the weights of a vertex's further joints add up to more than 1"));
        }
        Ok(())
    }
}

/// Streams 4 and 5. A file has the 16-bit streams as well only where these lose something.
#[derive(Default)]
pub(super) struct ByteStreams {
    pub joint_indices: Vec<[u8; 4]>,
    pub weights: Vec<[u8; 4]>,
}

impl ByteStreams {
    /// A joint past 255 becomes joint 0.
    pub fn of(geometry: &Geometry) -> Self {
        let narrow = |joints: &[u16; 4]| joints.map(|joint| u8::try_from(joint).unwrap_or(0));
        Self {
            joint_indices: geometry.joint_indices.iter().map(narrow).collect(),
            weights: geometry.weights.iter().map(round_to_bytes).collect(),
        }
    }

    pub fn wide_joint_indices(&self) -> Vec<[u16; 4]> {
        self.joint_indices.iter().map(|joints| joints.map(u16::from)).collect()
    }

    pub fn wide_weights(&self) -> Vec<[u16; 4]> {
        self.weights.iter().map(|weights| weights.map(|weight| u16::from(weight) * STEPS_PER_BYTE)).collect()
    }
}

/// Rounds the running sum, so that weights that add up to 1 still do.
fn round_to_bytes(weights: &[u16; 4]) -> [u8; 4] {
    let in_bytes = |sum: u32| (sum + u32::from(STEPS_PER_BYTE / 2)) / u32::from(STEPS_PER_BYTE);
    let mut sum = 0;
    weights.map(|weight| {
        let before = in_bytes(sum);
        sum += u32::from(weight);
        (in_bytes(sum) - before) as u8
    })
}
