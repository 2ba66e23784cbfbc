//! `<asset>`: the file's axes and unit, and which exporter wrote it.

use super::xml::Element;
use glam::{DAffine3, DMat3, DVec3};
use vizir_formats::{Result, WarningKind, Warnings, text::number, texture::linear_from_srgb};

#[derive(Clone, Copy)]
pub struct Asset {
    pub axes: AxisConversion,
    pub exporter: Exporter,
}

impl Asset {
    pub fn read(root: Element, warnings: &mut Warnings) -> Result<Self> {
        let axes = AxisConversion { rotation: DMat3::IDENTITY, metres_per_unit: 1.0 }.overridden_by(root)?;
        for asset in root.descendants().filter(|element| element.name() == "asset") {
            if axes.overridden_by(asset.parent())? != axes {
                let cause = "a unit or up axis for part of the file is left out; the whole file's is used";
                asset.warn(warnings, WarningKind::Unsupported, cause);
            }
        }
        Ok(Self { axes, exporter: Exporter::read(root) })
    }
}

/// The change from the file's space to Y-up metres. Everything passes through it exactly once.
#[derive(Clone, Copy, PartialEq)]
pub struct AxisConversion {
    rotation: DMat3,
    pub metres_per_unit: f64,
}

impl AxisConversion {
    /// Applies the unit and up axis that the `<asset>` of `owner` states, if any.
    fn overridden_by(mut self, owner: Element) -> Result<Self> {
        let Some(asset) = owner.child("asset") else { return Ok(self) };
        if let Some((unit, word)) = asset.child("unit").and_then(|unit| Some((unit, unit.attribute("meter")?))) {
            let metres = number(word.trim()).filter(|metres| (1e-20..1e20).contains(metres));
            self.metres_per_unit =
                metres.ok_or_else(|| unit.error(format!("meter=\"{word}\" is not a length above 0")))?;
        }
        if let Some(axis) = asset.child("up_axis") {
            self.rotation = match axis.text().to_ascii_uppercase().as_str() {
                "X_UP" => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
                "Y_UP" | "" => DMat3::IDENTITY,
                "Z_UP" => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
                other => return Err(axis.error(format!("the up axis \"{other}\" is not X_UP, Y_UP or Z_UP"))),
            };
        }
        Ok(self)
    }

    /// The matrix that converts the file's points.
    pub fn points(&self) -> DAffine3 {
        DAffine3::from_mat3(self.rotation * self.metres_per_unit)
    }

    /// Converts a transform between two of the file's spaces to one between the converted spaces.
    pub fn transform(&self, affine: &DAffine3) -> DAffine3 {
        DAffine3::from_mat3_translation(
            self.rotation * affine.matrix3 * self.rotation.transpose(),
            self.rotation * affine.translation * self.metres_per_unit,
        )
    }

    /// Converting a node rotates its local axes too. This undoes that for a camera or light, which looks along -Z.
    pub fn node_from_eye(&self) -> DAffine3 {
        DAffine3::from_mat3(self.rotation)
    }
}

/// The exporters whose departures from the specification the reader allows for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exporter {
    /// OpenCOLLADA for 3ds Max, and ColladaMax before it.
    Max,
    /// Autodesk's, in 3ds Max and Maya, which is part of its FBX plug-in.
    Autodesk,
    /// OpenCOLLADA for Maya, and ColladaMaya before it.
    Maya,
    Blender,
    SketchUp,
    Other,
}

impl Exporter {
    fn read(root: Element) -> Self {
        let assets = root.all("asset").flat_map(Element::descendants);
        let tools = assets.filter(|element| element.name() == "authoring_tool").map(Element::text);
        let tools = tools.collect::<Vec<_>>().join(" ").to_lowercase();
        let signatures = [
            ("fbx", Self::Autodesk),
            ("3ds max", Self::Max),
            ("colladamax", Self::Max),
            ("maya", Self::Maya),
            ("opencollada20", Self::Maya),
            ("blender", Self::Blender),
            ("sketchup", Self::SketchUp),
        ];
        let found = signatures.into_iter().find(|(signature, _)| tools.contains(signature));
        found.map_or(Self::Other, |(_, exporter)| exporter)
    }

    /// Converts a colour to linear light. Blender writes that; the others write what the artist saw, which is sRGB.
    pub fn linear(self, color: [f64; 3]) -> [f64; 3] {
        let brightest = color.iter().fold(1.0, |most: f64, channel| most.max(channel.abs()));
        let decode = |channel: f64| linear_from_srgb(channel.abs() / brightest).copysign(channel);
        if self == Self::Blender { color } else { color.map(|channel| decode(channel) * brightest) }
    }
}
