//! The commands for ropes and shapes.

use super::{limits::Limited, macros::command_structs};
use vizir_formats::Result;
pub use vizir_formats::scene::shape::ShapeType;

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
        length: f64,
        /// The node at which it starts.
        from: String,
        /// The node at which it ends.
        to: String,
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
        shape_type: ShapeType,
        /// A box's size along x, y and z; 1 m each by default.
        size: [f64; 3],
        /// The radius of a cylinder or a sphere; 0.5 m by default.
        radius: f64,
        /// A cylinder's size along y; 1 m by default.
        height: f64,
        /// The 2 to 4,096 points of a line or an arrow, in the node's space.
        points: Vec<[f64; 3]>,
        /// The diameter of a line, or of an arrow's shaft; 0.05 m by default.
        thickness: f64,
        /// Amber by default.
        color: [f64; 3],
        /// From 0 to 1, the default.
        opacity: f64,
        /// False by default.
        casts_shadows: bool,
        /// Whether it is shown to the observer alone.
        observer: bool,
        /// The node to go below; the root by default.
        parent: String,
        /// Its position relative to its parent.
        position: [f64; 3],
        /// Its rotation relative to its parent.
        rotation: [f64; 4],
    }
}
