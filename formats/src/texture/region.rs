//! Rectangles of texels.

use glam::UVec2;

/// The texels from `start` up to `end`, which is not among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// The top left texel.
    pub start: UVec2,
    /// One past the bottom right texel.
    pub end: UVec2,
}

impl Region {
    /// How many texels it has.
    pub fn area(self) -> usize {
        self.end.saturating_sub(self.start).element_product() as usize
    }

    /// The smallest region that holds both.
    pub fn union(self, other: Self) -> Self {
        match (self.area(), other.area()) {
            (0, _) => other,
            (_, 0) => self,
            _ => Self { start: self.start.min(other.start), end: self.end.max(other.end) },
        }
    }

    /// The texels that both have.
    pub fn intersection(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// Its texels, row by row.
    #[inline]
    pub fn texels(self) -> impl Iterator<Item = UVec2> {
        (self.start.y..self.end.y).flat_map(move |y| (self.start.x..self.end.x).map(move |x| UVec2::new(x, y)))
    }

    /// The place of one of its texels among [`Region::texels`].
    #[inline]
    pub fn index_of(self, texel: UVec2) -> usize {
        ((texel.y - self.start.y) * (self.end.x - self.start.x) + texel.x - self.start.x) as usize
    }
}
