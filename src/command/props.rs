//! The commands for ropes, panels, labels and shapes.

use super::{limits::Limited, macros::command_structs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
pub use vizir_formats::scene::{panel::PanelValue, shape::ShapeType};
use vizir_formats::{
    Result,
    scene::{
        label::{MAX_TEXT_BYTES, check_text},
        shape::MAX_POINTS,
    },
};

/// The values of a [`SetPanel`], by name. Make them from an array or an iterator of pairs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PanelValues(pub BTreeMap<String, PanelValue>);

impl<K: Into<String>, V: Into<PanelValue>> FromIterator<(K, V)> for PanelValues {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl<K: Into<String>, V: Into<PanelValue>, const N: usize> From<[(K, V); N]> for PanelValues {
    fn from(pairs: [(K, V); N]) -> Self {
        pairs.into_iter().collect()
    }
}

impl Limited for PanelValues {
    fn check_limits(&self) -> Result<usize> {
        self.0.iter().try_fold("{}".len(), |bytes, (name, value)| {
            let own = match value {
                PanelValue::Text(text) => check_text(text).and_then(|()| text.check_limits()),
                _ => value.number().check_limits(),
            };
            Ok(bytes + name.check_limits()? + ":,".len() + own.map_err(|error| error.context(name))?)
        })
    }
}

impl Limited for ShapeType {
    fn check_limits(&self) -> Result<usize> {
        "cylinder".check_limits()
    }
}

command_structs! {
    /// Pays a rope out or in, or ties an end to another node.
    pub struct SetRope {
        /// The rope.
        node: String,
    }
    optional {
        /// In metres. It is taut unless this exceeds the shortest way along its sheaves, and so always at 0.
        #[schemars(range(min = 0, max = 1e6))]
        length: f64,
        /// The node at which it starts.
        from: String,
        /// The node at which it ends.
        to: String,
    }

    /// Sets the named values that panels show.
    ///
    /// ```
    /// let command = vizir::command::SetPanel::new([("load", 3.2), ("radius", 18.0)]).node("Crane2");
    /// ```
    pub struct SetPanel {
        /// Each goes to the panels that show its name, of which there must be one.
        values: PanelValues,
    }
    optional {
        /// A panel, or a node above those that are meant; the root by default.
        node: String,
    }

    /// Adds a text that faces the eye, or replaces the parent's label of that name. A field that is left out has its default.
    pub struct SetLabel {
        /// The name of its node.
        name: String,
        /// Up to 1,000 bytes.
        #[schemars(length(max = MAX_TEXT_BYTES))]
        text: String,
    }
    optional {
        /// The metres of a line; 0.2 by default.
        #[schemars(range(min = 1e-4, max = 1e4), extend("default" = 0.2))]
        height: f64,
        /// The least height of a line from far away, in degrees; 1.2 by default.
        #[schemars(range(min = 0, max = 45), extend("default" = 1.2))]
        min_angle: f64,
        /// White by default.
        #[schemars(inner(range(min = 0, max = 1)), extend("default" = [1, 1, 1]))]
        color: [f64; 3],
        /// The opacity of a black plate behind the letters; 0.8 by default.
        #[schemars(range(min = 0, max = 1), extend("default" = 0.8))]
        plate: f64,
        /// Whether it shows through what is in front of it; false by default.
        #[schemars(extend("default" = false))]
        on_top: bool,
        /// The node to go below; the root by default.
        parent: String,
        /// The middle of its lower edge, relative to its parent.
        #[schemars(extend("default" = [0, 0, 0]))]
        position: [f64; 3],
        /// Whether it is shown to the observer alone.
        #[schemars(extend("default" = false))]
        observer: bool,
    }

    /// Adds a box, cylinder, sphere, line or arrow, or replaces the parent's shape of that name. A field that is left out has its
    /// default.
    pub struct SetShape {
        /// The name of its node.
        name: String,
    }
    optional {
        /// A box by default.
        #[serde(rename = "type")]
        #[schemars(extend("default" = "box"))]
        shape_type: ShapeType,
        /// A box's size along x, y and z; 1 m each by default.
        #[schemars(inner(range(min = 1e-4, max = 1e6)))]
        size: [f64; 3],
        /// The radius of a cylinder or a sphere; 0.5 m by default.
        #[schemars(range(min = 1e-4, max = 1e6))]
        radius: f64,
        /// A cylinder's size along y; 1 m by default.
        #[schemars(range(min = 1e-4, max = 1e6))]
        height: f64,
        /// The 2 to 4,096 points of a line or an arrow, in the node's space.
        #[schemars(length(min = 2, max = MAX_POINTS), inner(inner(range(min = -1e8, max = 1e8))))]
        points: Vec<[f64; 3]>,
        /// The diameter of a line, or of an arrow's shaft; 0.05 m by default.
        #[schemars(range(min = 1e-4, max = 1e6))]
        thickness: f64,
        /// Amber by default.
        #[schemars(inner(range(min = 0, max = 1)), extend("default" = [1.0, 0.55, 0.0]))]
        color: [f64; 3],
        /// From 0 to 1, the default.
        #[schemars(range(min = 0, max = 1), extend("default" = 1))]
        opacity: f64,
        /// False by default.
        #[schemars(extend("default" = false))]
        casts_shadows: bool,
        /// Whether it is shown to the observer alone.
        #[schemars(extend("default" = false))]
        observer: bool,
        /// The node to go below; the root by default.
        parent: String,
        /// Its position relative to its parent.
        #[schemars(extend("default" = [0, 0, 0]))]
        position: [f64; 3],
        /// Its rotation relative to its parent.
        #[schemars(extend("default" = [0, 0, 0, 1]))]
        rotation: [f64; 4],
    }
}
