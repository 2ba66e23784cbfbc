//! What `<asset>` says: the file's axes and unit, and which exporter wrote it.

use crate::read::document::Element;
use glam::{DAffine3, DMat3, DVec3};
use vizir_formats::{Result, WarningKind, Warnings, text::number};

/// The change from the file's space to ours: Y-up, in metres. Everything passes through it exactly once.
#[derive(Clone, Copy, PartialEq)]
pub struct Space {
    turn: DMat3,
    /// The length of the file's unit.
    pub metres: f64,
}

impl Space {
    pub fn read(root: Element, warnings: &mut Warnings) -> Result<Self> {
        let space = Self { turn: DMat3::IDENTITY, metres: 1.0 }.stated_in(root)?;
        for asset in root.descendants().filter(|element| element.name() == "asset") {
            if space.stated_in(asset.parent())? != space {
                let cause = "a unit or up axis for part of the file is left out; the whole file's is used";
                asset.warn(warnings, WarningKind::Unsupported, cause);
            }
        }
        Ok(space)
    }

    fn stated_in(mut self, owner: Element) -> Result<Self> {
        let Some(asset) = owner.child("asset") else { return Ok(self) };
        if let Some((unit, word)) = asset.child("unit").and_then(|unit| Some((unit, unit.get("meter")?))) {
            let metres = number(word.trim()).filter(|metres| (1e-20..1e20).contains(metres));
            self.metres = metres.ok_or_else(|| unit.error(format!("meter=\"{word}\" is not a length above 0")))?;
        }
        if let Some(axis) = asset.child("up_axis") {
            self.turn = match axis.text().to_ascii_uppercase().as_str() {
                "X_UP" => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
                "Y_UP" | "" => DMat3::IDENTITY,
                "Z_UP" => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
                other => return Err(axis.error(format!("the up axis \"{other}\" is not X_UP, Y_UP or Z_UP"))),
            };
        }
        Ok(self)
    }

    /// What takes the file's points to ours.
    pub fn points(&self) -> DAffine3 {
        DAffine3::from_mat3(self.turn * self.metres)
    }

    /// A transform between two of the file's spaces, as one between two of ours.
    pub fn transform(&self, affine: &DAffine3) -> DAffine3 {
        DAffine3::from_mat3_translation(
            self.turn * affine.matrix3 * self.turn.transpose(),
            self.turn * affine.translation * self.metres,
        )
    }

    /// Converting a node turns its local axes too. This turns them back for a camera or light, which looks along -Z.
    pub fn node_from_eye(&self) -> DAffine3 {
        DAffine3::from_mat3(self.turn)
    }
}

/// The exporters whose departures from the specification we allow for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exporter {
    /// OpenCOLLADA for 3ds Max, and ColladaMax before it.
    Max,
    /// Autodesk's, in 3ds Max and Maya.
    Fbx,
    /// OpenCOLLADA for Maya, and ColladaMaya before it.
    Maya,
    Blender,
    SketchUp,
    Other,
}

impl Exporter {
    pub fn read(root: Element) -> Self {
        let tools = root.all("asset").flat_map(Element::descendants).filter(|it| it.name() == "authoring_tool");
        let tools = tools.map(Element::text).collect::<Vec<_>>().join(" ").to_lowercase();
        let marks = [
            ("fbx", Self::Fbx),
            ("3ds max", Self::Max),
            ("colladamax", Self::Max),
            ("maya", Self::Maya),
            ("opencollada20", Self::Maya),
            ("blender", Self::Blender),
            ("sketchup", Self::SketchUp),
        ];
        marks.into_iter().find(|(mark, _)| tools.contains(mark)).map_or(Self::Other, |(_, exporter)| exporter)
    }

    /// A colour in linear light. Blender writes that; the others write what the artist saw, which is sRGB.
    pub fn linear(self, color: [f64; 3]) -> [f64; 3] {
        let brightest = color.iter().fold(1.0, |most: f64, channel| most.max(channel.abs()));
        let decode =
            |channel: f64| vizir_formats::texture::linear_from_srgb(channel.abs() / brightest).copysign(channel);
        if self == Self::Blender { color } else { color.map(|channel| decode(channel) * brightest) }
    }
}
