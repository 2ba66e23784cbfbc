//! Which exporter wrote a file.

use super::xml::Element;
use crate::source::linear_from_picked;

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

/// The version of OpenCOLLADA for 3ds Max, or of Blender.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

/// The first OpenCOLLADA that multiplies a light's multiplier and a material's specular level into their colours.
pub const OPENCOLLADA_1_6: Version = Version { major: 1, minor: 6 };

impl Exporter {
    /// Returns the exporter that the `<asset>` of `owner` names, with its version if that is of use.
    pub fn named_by(owner: Element) -> Option<(Self, Option<Version>)> {
        let assets = owner.all("asset").flat_map(Element::descendants);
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
        let (_, exporter) = signatures.into_iter().find(|(signature, _)| tools.contains(signature))?;
        let version = match exporter {
            Self::Max => version_after(&tools, "version:"),
            Self::Blender => version_after(&tools, "blender"),
            _ => None,
        };
        Some((exporter, version))
    }

    /// Returns the exporter that alone writes a `<technique>`'s profile. It tells a file that has lost its signature.
    pub fn of_profile(profile: &str) -> Option<Self> {
        match profile {
            "OpenCOLLADA3dsMax" | "3dsMaxNextGen" => Some(Self::Max),
            "OpenCOLLADAMaya" => Some(Self::Maya),
            "blender" => Some(Self::Blender),
            _ => None,
        }
    }

    /// Converts a colour to linear light. Blender writes that; the others write what the artist saw, which is sRGB.
    pub fn linear(self, color: [f64; 3]) -> [f64; 3] {
        if self == Self::Blender { color } else { linear_from_picked(color) }
    }

    /// Whether it writes clip planes that the artist's view did not use, and that would cut the scene. 3ds Max writes
    /// them even when clipping is off, and SketchUp writes 1 to 1000 inches whatever the view.
    pub fn has_idle_clip_planes(self) -> bool {
        matches!(self, Self::Max | Self::SketchUp)
    }
}

/// Parses a version such as `1.6` or `2.79.0` that follows a word.
fn version_after(text: &str, word: &str) -> Option<Version> {
    text.split(word).skip(1).find_map(|rest| {
        let (major, rest) = rest.trim_start().split_once('.')?;
        let minor = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
        Some(Version { major: major.parse().ok()?, minor: minor.parse().ok()? })
    })
}
