//! The cuts that the views of one picture show: the camera's hexagon, and that of each monitor and mirror.

use super::hexagon::{Cut, Hexagon};
use rustc_hash::FxHashSet;
use vizir_formats::region::Key;

/// The set is empty before the first picture.
#[derive(Clone, Default, PartialEq)]
pub struct VisibleCuts(Vec<Hexagon>);

impl VisibleCuts {
    pub fn new(hexagons: impl Iterator<Item = Hexagon>) -> Self {
        let mut distinct = Vec::new();
        for hexagon in hexagons {
            if !distinct.contains(&hexagon) {
                distinct.push(hexagon);
            }
        }
        Self(distinct)
    }

    /// Returns each hexagon once, with the camera's first.
    pub fn hexagons(&self) -> &[Hexagon] {
        &self.0
    }

    pub fn contains(&self, cut: Cut) -> bool {
        self.0.iter().any(|hexagon| hexagon.contains(cut))
    }

    /// See [`Hexagon::is_near`].
    pub fn is_near(&self, key: Key, margin: i32) -> bool {
        self.0.iter().any(|hexagon| hexagon.is_near(key, margin))
    }

    /// Returns each cut once, hexagon by hexagon.
    pub fn cuts(&self) -> impl Iterator<Item = Cut> {
        let mut seen = FxHashSet::default();
        self.0.iter().flat_map(Hexagon::cuts).filter(move |&cut| seen.insert(cut))
    }
}
