//! The `<Camera>` node.

use crate::{
    Result,
    track::Lens,
    xml::{self, Element, Writer},
};
use std::ops::RangeInclusive;

/// The attributes of a `<Camera>` node. A track of the same name takes its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// The field of view. After reading a file both extents are set, since Horde3D's planes state both.
    pub lens: Lens,
    /// The lens shift: the centre of an off-axis frustum, one metre in front of the camera.
    pub shift: [f64; 2],
    /// The distance of the near clip plane.
    pub near: f64,
    /// The distance of the far clip plane, if there is one.
    pub far: Option<f64>,
    /// The resource name of the pipeline that draws its view.
    pub pipeline: Option<String>,
    /// The texture that the camera renders to in every frame.
    pub output: Option<CameraOutput>,
}

/// A camera's render target, for a monitor or a mirror.
#[derive(Clone, Debug, PartialEq)]
pub struct CameraOutput {
    /// The name that materials give as their sampler's `map`.
    pub name: String,
    /// In pixels.
    pub size: [u32; 2],
    /// Whether left and right are swapped.
    pub mirror: bool,
    /// How far it is turned to the right about the vertical, in degrees.
    pub pan: f64,
    /// How far it is turned up, in degrees.
    pub tilt: f64,
    /// How many times larger things are than under its own lens.
    pub zoom: f64,
}

impl CameraOutput {
    /// The values that `pan` and `tilt` may have.
    pub const ANGLES: RangeInclusive<f64> = -360.0..=360.0;
    /// The values that `zoom` may have.
    pub const ZOOMS: RangeInclusive<f64> = 0.1..=1000.0;
}

const PLANE_KEYS: [&str; 4] = ["leftPlane", "rightPlane", "bottomPlane", "topPlane"];
const DEFAULT_PLANES: [f64; 4] = [-0.055228457, 0.055228457, -0.041421354, 0.041421354];

impl Camera {
    /// Horde3D's near plane.
    pub const DEFAULT_NEAR: f64 = 0.1;

    pub(super) fn read(element: &Element) -> Result<Self> {
        element.allow(&["occlusionCulling", "outputBufferIndex"]);
        let frustum_extents @ [left, right, bottom, top] = element.numbers(PLANE_KEYS, DEFAULT_PLANES)?;
        let near = element.number("nearPlane")?.unwrap_or(Self::DEFAULT_NEAR);
        let far = element.number("farPlane")?;
        let orthographic = element.keyword("orthographic")?.unwrap_or(false);
        let (lens, shift) = lens_and_shift(frustum_extents, near, orthographic);
        if !lens.is_usable() || far.is_some_and(|far| near >= far) {
            return Err(element.error("the camera's planes enclose nothing"));
        }
        let output = |name| {
            let height = element.count("outputHeight")?.unwrap_or(256);
            let width = element
                .count("outputWidth")?
                .unwrap_or((f64::from(height) * (right - left) / (top - bottom)).round() as u32);
            Ok(CameraOutput {
                name,
                size: [width, height],
                mirror: element.keyword("mirror")?.unwrap_or(false),
                pan: element.within("pan", CameraOutput::ANGLES)?.unwrap_or(0.0),
                tilt: element.within("tilt", CameraOutput::ANGLES)?.unwrap_or(0.0),
                zoom: element.within("zoom", CameraOutput::ZOOMS)?.unwrap_or(1.0),
            })
        };
        let output = element.string("outputTex").map(output).transpose()?;
        Ok(Self { lens, shift, near, far, pipeline: element.string("pipeline"), output })
    }

    /// Returns the frustum's left, right, bottom and top on the near plane.
    fn frustum_extents(&self) -> [f64; 4] {
        let aspect = match self.lens {
            Lens { x: Some(_), y: Some(_), .. } => {
                Lens { y: None, ..self.lens }.half_extents(1.0)[0] / self.lens.half_extents(1.0)[1]
            }
            _ => 4.0 / 3.0,
        };
        let depth = if self.lens.orthographic { 1.0 } else { self.near };
        let [x, y] = self.lens.half_extents(aspect);
        let [across, up] = self.shift;
        [across - x, across + x, up - y, up + y].map(|edge| edge * depth)
    }

    pub(super) fn round_as_saved(&mut self) {
        let frustum_extents = self.frustum_extents().map(xml::round);
        self.near = xml::round(self.near);
        (self.lens, self.shift) = lens_and_shift(frustum_extents, self.near, self.lens.orthographic);
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.optional("pipeline", self.pipeline.as_deref()).numbers(PLANE_KEYS, self.frustum_extents(), DEFAULT_PLANES);
        out.numbers(["nearPlane"], [self.near], [Self::DEFAULT_NEAR]);
        if let Some(far) = self.far {
            out.value("farPlane", far);
        }
        out.keyword("orthographic", self.lens.orthographic, false);
        if let Some(CameraOutput { name, size: [width, height], mirror, pan, tilt, zoom }) = &self.output {
            out.text("outputTex", name).value("outputWidth", width).value("outputHeight", height);
            out.keyword("mirror", *mirror, false).numbers(
                ["pan", "tilt", "zoom"],
                [*pan, *tilt, *zoom],
                [0.0, 0.0, 1.0],
            );
        }
    }
}

/// The inverse of [`Camera::frustum_extents`].
fn lens_and_shift(frustum_extents: [f64; 4], near: f64, orthographic: bool) -> (Lens, [f64; 2]) {
    let [left, right, bottom, top] = frustum_extents;
    let half = |size: f64| size / 2.0 / if orthographic { 1.0 } else { near };
    let extent = |size| Some(if orthographic { half(size) } else { 2.0 * half(size).atan().to_degrees() });
    let lens = Lens { orthographic, x: extent(right - left), y: extent(top - bottom) };
    (lens, [half(left + right), half(bottom + top)])
}
