//! `--fit`: a view of the whole scene in place of the camera's own.

use vizir::{Scene, View};

/// The camera still gives the frames and the clock, so that a segment shows the same motion from outside.
#[derive(Default)]
pub struct Framing(Option<View>);

impl Framing {
    /// Unless `fit` is set, it changes no view.
    pub fn new(fit: bool, scene: &Scene, size: [u32; 2]) -> Self {
        Self(fit.then(|| scene.framing_view(size)))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn apply(&self, view: View) -> View {
        let Some(framing) = self.0.clone().map(|framing| framing.with_time(view.time())) else { return view };
        if view.is_for_observer() { framing.for_observer() } else { framing }
    }
}
