//! What holds for a whole file: its place, its axes and unit, and the program that wrote it.

use crate::{
    names,
    source::{AxisConversion, linear_from_picked},
};
use glam::{DMat3, DVec3};
use ufbx::CoordinateAxis;
use vizir_formats::{Result, SourceLocation};

/// The exporters whose habits the reader allows for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exporter {
    Max,
    Maya,
    Blender,
    SketchUp,
    Assimp,
    ZBrush,
    Other,
}

impl Exporter {
    /// Tells the exporter by what a file says of its origin. The first one named counts, since the name of the artist's file
    /// may follow.
    pub fn named_in(text: &str) -> Self {
        let signatures = [
            ("3ds max", Self::Max),
            ("maya", Self::Maya),
            // Maya does not name itself in an OBJ file, but always writes this.
            ("units for non-parametric coordinates", Self::Maya),
            ("blender", Self::Blender),
            ("sketchup", Self::SketchUp),
            ("assimp", Self::Assimp),
            ("zbrush", Self::ZBrush),
        ];
        let text = text.to_lowercase();
        let named = signatures.into_iter().filter_map(|(signature, exporter)| Some((text.find(signature)?, exporter)));
        named.min_by_key(|&(at, _)| at).map_or(Self::Other, |(_, exporter)| exporter)
    }

    /// Converts the colour of a light or a Blinn-Phong material to linear light, which only Blender writes.
    pub fn linear(self, color: DVec3) -> DVec3 {
        if self == Self::Blender { color } else { linear_from_picked(color.into()).into() }
    }
}

pub struct Context {
    pub file: SourceLocation,
    pub axes: AxisConversion,
    pub exporter: Exporter,
}

impl Context {
    pub fn of_fbx(scene: &ufbx::Scene, file: SourceLocation) -> Result<Self> {
        let ufbx::Scene { metadata, settings, .. } = scene;
        if !AxisConversion::UNITS.contains(&settings.unit_meters) {
            let cause = format!("the unit of {} metres is not a length above 0", settings.unit_meters);
            return Err(file.within("GlobalSettings").error(cause));
        }
        let rotation = match ufbx::coordinate_axes_valid(settings.axes) {
            true => {
                let [right, up, front] = [settings.axes.right, settings.axes.up, settings.axes.front].map(direction);
                DMat3::from_cols(right, up, front).transpose()
            }
            false => DMat3::IDENTITY,
        };
        let origin = format!("{} {}", metadata.latest_application.name, metadata.creator);
        let axes = AxisConversion { rotation, metres_per_unit: settings.unit_meters };
        Ok(Self { file, axes, exporter: Exporter::named_in(&origin) })
    }

    /// Returns the place of an object, which prints as `plant.fbx: camera "Cab"`.
    pub fn place(&self, kind: &str, name: &str) -> SourceLocation {
        self.file.within(&format!("{kind} \"{}\"", names::abridged(name)))
    }

    /// Whether the file's space is left-handed, so that converting it turns faces over.
    pub fn is_mirrored(&self) -> bool {
        self.axes.rotation.determinant() < 0.0
    }

    /// The direction that is up in the file's space.
    pub fn up(&self) -> DVec3 {
        self.axes.rotation.row(1)
    }
}

fn direction(axis: CoordinateAxis) -> DVec3 {
    match axis {
        CoordinateAxis::PositiveX => DVec3::X,
        CoordinateAxis::NegativeX => DVec3::NEG_X,
        CoordinateAxis::PositiveY => DVec3::Y,
        CoordinateAxis::NegativeY => DVec3::NEG_Y,
        CoordinateAxis::PositiveZ => DVec3::Z,
        CoordinateAxis::NegativeZ => DVec3::NEG_Z,
        CoordinateAxis::Unknown => DVec3::ZERO,
    }
}
