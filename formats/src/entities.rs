//! `.entities.xml`: the scenes that a CIGI host's entity types and databases stand for. See `docs/cigi.md`.

use crate::{
    Result, SourceLocation, Warnings,
    track::DEFAULT_FPS,
    xml::{self, Element},
};
use std::{collections::BTreeMap, ops::RangeInclusive};

/// The content that a host's entity types and database numbers refer to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entities {
    /// The model of each entity type.
    pub types: BTreeMap<u32, EntityType>,
    /// The scene of each database number. `None` stands for the display's own scene.
    pub databases: BTreeMap<u32, Option<String>>,
}

/// A model that a host can make entities of.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EntityType {
    /// A scene file, a folder that holds one, or a model file, in the content. With none, the parts and components
    /// are nodes of the display's own scene.
    pub scene: Option<String>,
    /// The `.anim` resource that the host's animation bits play, and its frames a second.
    pub clip: Option<(String, f64)>,
    /// The node of each articulated part.
    pub parts: BTreeMap<u32, String>,
    /// The node that each component shows and hides.
    pub components: BTreeMap<u32, String>,
}

impl Entities {
    /// Reads a file.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("Entities"), warnings, |root| {
            let mut entities = Self::default();
            for child in root.children() {
                match child.name() {
                    "Entity" => insert_numbered(&mut entities.types, &child, "type", 1..=65535, read_type(&child)?)?,
                    "Database" => {
                        insert_numbered(&mut entities.databases, &child, "number", 1..=127, child.string("scene"))?
                    }
                    _ => child.skip(),
                }
            }
            Ok(entities)
        })
    }
}

fn read_type(element: &Element) -> Result<EntityType> {
    let fps = element.positive("fps")?.unwrap_or(DEFAULT_FPS);
    let scene = element.string("scene");
    let clip = element.string("clip").map(|clip| (clip, fps));
    if scene.is_none() && clip.is_some() {
        return Err(element.error("a clip needs a scene to play on"));
    }
    let mut entity_type = EntityType { scene, clip, ..EntityType::default() };
    for child in element.children() {
        match child.name() {
            "Part" => insert_numbered(&mut entity_type.parts, &child, "id", 0..=255, child.required_string("node")?)?,
            "Component" => {
                insert_numbered(&mut entity_type.components, &child, "id", 0..=65535, child.required_string("node")?)?
            }
            _ => child.skip(),
        }
    }
    Ok(entity_type)
}

/// Inserts `value` under the number in the attribute `key`, which must be in `range` and not yet taken.
fn insert_numbered<T>(
    map: &mut BTreeMap<u32, T>,
    element: &Element,
    key: &str,
    range: RangeInclusive<u32>,
    value: T,
) -> Result<()> {
    let number = element.required_count(key)?;
    if !range.contains(&number) {
        return Err(element.error(format!("{key} is {number}, and must be {} to {}", range.start(), range.end())));
    }
    map.insert(number, value).map_or(Ok(()), |_| Err(element.error(format!("{key} {number} is given twice"))))
}
