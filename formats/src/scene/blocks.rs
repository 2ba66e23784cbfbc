//! The attributes of `<Blocks>`, and the file of its materials. See `docs/blocks.md`.

use super::COLOR;
use crate::{
    Result, SourceLocation, Warnings,
    xml::{self, Element, Writer},
};
use std::ops::RangeInclusive;

/// In metres.
const EDGES: RangeInclusive<f64> = 1e-3..=1e3;

/// View distances, in edges.
const USUAL_VIEW: f64 = 144.0;
const MAX_VIEW: f64 = 1024.0;

/// A block names its material by one byte, and 0 is none.
const MAX_MATERIALS: usize = 255;

/// The attributes of a `<Blocks>` node.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    /// A tooth's, in metres.
    pub edge: f64,
    /// The folder of its regions.
    pub store: String,
    /// The resource that adds to the built-in materials.
    pub materials: Option<String>,
    /// How far from the camera blocks are drawn at the least, along the floor and in metres.
    pub view_distance: f64,
}

impl Blocks {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let edge = within(element, "edge", EDGES)?.unwrap_or(1.0);
        let view_distance = within(element, "viewDistance", 0.0..=MAX_VIEW * edge)?.unwrap_or(USUAL_VIEW * edge);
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

fn within(element: &Element, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
    match element.number(key)? {
        Some(value) if !range.contains(&value) => {
            Err(element.error(format!("{key} is {value}, and must be from {} to {}", range.start(), range.end())))
        }
        value => Ok(value),
    }
}

/// What blocks can be made of. All numbers are from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// What commands and regions call it.
    pub name: String,
    /// In linear light.
    pub color: [f64; 3],
    /// Below 1 it is see-through.
    pub opacity: f64,
    /// The strength and sharpness of its highlight.
    pub gloss: f64,
    /// How much its shade varies, between blocks and within one.
    pub grain: f64,
}

impl Material {
    /// Reads a file's materials into `all`, where each replaces one of its name from an earlier file.
    pub fn read(file: &SourceLocation, bytes: &[u8], all: &mut Vec<Self>, warnings: &mut Warnings) -> Result<()> {
        xml::read(file, bytes, Some("BlockMaterials"), warnings, |root| {
            let mut names = Vec::new();
            for element in root.only("Material") {
                let share = |key, usual| within(&element, key, 0.0..=1.0).map(|it| it.unwrap_or(usual));
                let name = element.required_string("name")?;
                if names.contains(&name) {
                    return Err(element.error(format!("there are two materials \"{name}\"")));
                }
                names.push(name.clone());
                all.retain(|earlier| earlier.name != name);
                let color = [share(COLOR[0], 0.5)?, share(COLOR[1], 0.5)?, share(COLOR[2], 0.5)?];
                let (opacity, gloss, grain) = (share("opacity", 1.0)?, share("gloss", 0.0)?, share("grain", 0.0)?);
                all.push(Self { name, color, opacity, gloss, grain });
                if all.len() > MAX_MATERIALS {
                    return Err(element.error(format!("this is past the limit of {MAX_MATERIALS} materials")));
                }
            }
            Ok(())
        })
    }
}
