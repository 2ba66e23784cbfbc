//! The attributes of `<Blocks>`, and the file of its materials. See `docs/blocks.md`.

use super::COLOR;
use crate::{
    Result, SourceLocation, Warnings,
    xml::{self, Element, Writer},
};
use std::ops::RangeInclusive;

/// The allowed edge lengths, in metres.
const EDGE_RANGE: RangeInclusive<f64> = 1e-3..=1e3;

/// View distances, in edges.
const DEFAULT_VIEW_DISTANCE: f64 = 144.0;
const MAX_VIEW_DISTANCE: f64 = 1024.0;

/// A block names its material by one byte, and 0 is none.
const MAX_MATERIALS: usize = 255;

/// The attributes of a `<Blocks>` node.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    /// The length of a tooth's edge, in metres.
    pub edge: f64,
    /// The folder of its regions.
    pub store: String,
    /// The resource that adds to the built-in materials.
    pub materials: Option<String>,
    /// The horizontal distance from the camera, in metres, within which all blocks are drawn.
    pub view_distance: f64,
}

impl Blocks {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let edge = number_in_range(element, "edge", EDGE_RANGE)?.unwrap_or(1.0);
        let view_distance = number_in_range(element, "viewDistance", 0.0..=MAX_VIEW_DISTANCE * edge)?
            .unwrap_or(DEFAULT_VIEW_DISTANCE * edge);
        Ok(Self {
            edge,
            store: element.required_string("store")?,
            materials: element.string("materials"),
            view_distance,
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.value("edge", self.edge).text("store", &self.store).optional("materials", self.materials.as_deref());
        out.value("viewDistance", self.view_distance);
    }

    pub(super) fn resources(&mut self) -> Vec<&mut String> {
        [&mut self.store].into_iter().chain(&mut self.materials).collect()
    }
}

fn number_in_range(element: &Element, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
    match element.number(key)? {
        Some(value) if !range.contains(&value) => {
            Err(element.error(format!("{key} is {value}, and must be from {} to {}", range.start(), range.end())))
        }
        value => Ok(value),
    }
}

/// A material of blocks. All its numbers are from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockMaterialDesc {
    /// The name by which commands and region files refer to it.
    pub name: String,
    /// In linear light.
    pub color: [f64; 3],
    /// Below 1 the material is translucent.
    pub opacity: f64,
    /// The strength and sharpness of its highlight.
    pub gloss: f64,
    /// How much its shade varies, between blocks and within one.
    pub grain: f64,
}

impl BlockMaterialDesc {
    /// Reads a file's materials into `materials`, where each replaces one of its name from an earlier file.
    pub fn read(file: &SourceLocation, bytes: &[u8], materials: &mut Vec<Self>, warnings: &mut Warnings) -> Result<()> {
        xml::read(file, bytes, Some("BlockMaterials"), warnings, |root| {
            let mut names = Vec::new();
            for element in root.only("Material") {
                let unit_number =
                    |key, default| number_in_range(&element, key, 0.0..=1.0).map(|it| it.unwrap_or(default));
                let name = element.required_string("name")?;
                if names.contains(&name) {
                    return Err(element.error(format!("there are two materials \"{name}\"")));
                }
                names.push(name.clone());
                materials.retain(|earlier| earlier.name != name);
                let color = [unit_number(COLOR[0], 0.5)?, unit_number(COLOR[1], 0.5)?, unit_number(COLOR[2], 0.5)?];
                let opacity = unit_number("opacity", 1.0)?;
                let gloss = unit_number("gloss", 0.0)?;
                let grain = unit_number("grain", 0.0)?;
                materials.push(Self { name, color, opacity, gloss, grain });
                if materials.len() > MAX_MATERIALS {
                    return Err(element
                        .place()
                        .limit_error(format!("this is past the limit of {MAX_MATERIALS} materials")));
                }
            }
            Ok(())
        })
    }
}
