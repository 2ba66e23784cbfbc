//! The `<Camera>` node.

use crate::{
    Result, WarningKind,
    track::Lens,
    xml::{Element, Writer},
};

/// A camera that stands in the scene. A track of the same name takes its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// Read back with both extents settled, as Horde3D's planes state them.
    pub lens: Lens,
    /// The distance of the near clip plane.
    pub near: f64,
    /// The distance of the far clip plane.
    pub far: f64,
    /// The pipeline that Horde3D would draw it with.
    pub pipeline: Option<String>,
}

const EDGES: [&str; 4] = ["leftPlane", "rightPlane", "bottomPlane", "topPlane"];
const DEFAULT_EDGES: [f64; 4] = [-0.055228457, 0.055228457, -0.041421354, 0.041421354];
const DEPTHS: [&str; 2] = ["nearPlane", "farPlane"];

impl Camera {
    /// Horde3D's near and far planes.
    pub const DEFAULT_DEPTHS: [f64; 2] = [0.1, 1000.0];

    pub(super) fn read(element: &Element) -> Result<Self> {
        element.allow(&["occlusionCulling", "outputBufferIndex"]);
        let [left, right, bottom, top] = element.numbers(EDGES, DEFAULT_EDGES)?;
        let [near, far] = element.numbers(DEPTHS, Self::DEFAULT_DEPTHS)?;
        let orthographic = element.keyword("orthographic")?.unwrap_or(false);
        let extent =
            |size: f64| Some(if orthographic { size / 2.0 } else { 2.0 * (size / 2.0).atan2(near).to_degrees() });
        let lens = Lens { orthographic, x: extent(right - left), y: extent(top - bottom) };
        if !lens.is_usable() || near >= far {
            return Err(element.error("the camera's planes enclose nothing"));
        }
        if left != -right || bottom != -top || element.text("outputTex").is_some() {
            element.warn(WarningKind::Unsupported, "an off-axis view or outputTex is left out; the camera is centred");
        }
        Ok(Self { lens, near, far, pipeline: element.string("pipeline") })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        let aspect = match self.lens {
            Lens { x: Some(_), y: Some(_), .. } => {
                Lens { y: None, ..self.lens }.half_extents(1.0)[0] / self.lens.half_extents(1.0)[1]
            }
            _ => 4.0 / 3.0,
        };
        let depth = if self.lens.orthographic { 1.0 } else { self.near };
        let [x, y] = self.lens.half_extents(aspect).map(|half| half * depth);
        out.optional("pipeline", self.pipeline.as_deref()).numbers(EDGES, [-x, x, -y, y], DEFAULT_EDGES);
        out.numbers(DEPTHS, [self.near, self.far], Self::DEFAULT_DEPTHS);
        out.keyword("orthographic", self.lens.orthographic, false);
    }
}
