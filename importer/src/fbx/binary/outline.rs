//! Finds the meshes of a binary file, and its *parts*: the models that only show a rigid mesh at a fixed place.
//!
//! Most models of a large scene are parts. Nothing refers to one, so it can be loaded apart from the rest.

use super::records::{Cursor, Record, Value};
use crate::limits;
use rustc_hash::FxHashMap;
use vizir_formats::Result;

/// The id of the scene's root.
const ROOT_ID: i64 = 0;
/// The `InheritType` of a model whose transform is simply multiplied by its parent's.
const PLAIN_INHERITANCE: i64 = 1;

/// What a part is connected to. An index counts the objects of its kind in the file's order, without the parts.
#[derive(Default)]
pub struct Links {
    /// `None` for the root.
    pub parent: Option<u32>,
    pub mesh: u32,
    pub materials: Vec<u32>,
    pub display_layer: Option<u32>,
}

pub struct PartRecord {
    pub start: u64,
    pub links: Links,
}

/// How many objects there are of each kind that [`Links`] count.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Counts {
    pub models: u32,
    pub meshes: u32,
    pub materials: u32,
    pub display_layers: u32,
}

/// The start of each record, by what becomes of it.
#[derive(Default)]
pub struct Outline {
    pub meshes: Vec<u64>,
    pub parts: Vec<PartRecord>,
    /// The connections that involve a part.
    pub part_connections: Vec<u64>,
    pub counts: Counts,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// With its index among all models.
    Model(u32),
    Mesh(u32),
    Material(u32),
    DisplayLayer(u32),
    Other,
}

#[derive(Default)]
struct Model {
    start: u64,
    /// Whether nothing has been found that a part cannot have.
    is_plain: bool,
    /// Its children's order matters.
    is_lod_group: bool,
    parent_count: u32,
    mesh_count: u32,
    /// Its `parent` counts all models.
    links: Links,
}

struct Connection {
    start: u64,
    source: Kind,
    destination: Kind,
}

#[derive(Default)]
struct Survey {
    outline: Outline,
    kinds: FxHashMap<i64, Kind>,
    models: Vec<Model>,
    /// For each mesh, whether anything is connected to it, as a deformer is.
    is_mesh_driven: Vec<bool>,
    connections: Vec<Connection>,
    has_repeated_id: bool,
}

impl Outline {
    /// Reads the file's `Objects` and `Connections` records.
    pub fn read(cursor: &mut Cursor, objects: &Record, connections: &Record) -> Result<Self> {
        let mut survey = Survey::default();
        let mut records = objects.children();
        while let Some(record) = cursor.next(&mut records)? {
            survey.add_object(cursor, &record)?;
        }
        let mut records = connections.children();
        while let Some(record) = cursor.next(&mut records)? {
            survey.add_connection(cursor, &record)?;
        }
        Ok(survey.finish())
    }
}

impl Survey {
    fn add_object(&mut self, cursor: &mut Cursor, record: &Record) -> Result<()> {
        let [Some(Value::Integer(id)), Some(Value::Text(_)), Some(Value::Text(class))] = cursor.values(record)? else {
            return Ok(());
        };
        let counts = &mut self.outline.counts;
        let next = |count: &mut u32| std::mem::replace(count, *count + 1);
        let kind = if record.is("Model") {
            if self.models.len() as u64 == limits::NODES {
                let cause = format!("the scene is past the limit of {} nodes", limits::NODES);
                return Err(cursor.place(record.start).limit_error(cause));
            }
            let is_lod_group = class == b"LodGroup";
            let is_plain =
                class == b"Mesh" && cursor.property(record, "InheritType")? == Some(Value::Integer(PLAIN_INHERITANCE));
            self.models.push(Model { start: record.start, is_plain, is_lod_group, ..Model::default() });
            Kind::Model(self.models.len() as u32 - 1)
        } else if record.is("Geometry") && class == b"Mesh" {
            self.outline.meshes.push(record.start);
            self.is_mesh_driven.push(false);
            Kind::Mesh(next(&mut counts.meshes))
        } else if record.is("Material") {
            Kind::Material(next(&mut counts.materials))
        } else if record.is("CollectionExclusive") && class == b"DisplayLayer" {
            Kind::DisplayLayer(next(&mut counts.display_layers))
        } else {
            Kind::Other
        };
        self.has_repeated_id |= self.kinds.insert(id, kind).is_some() || id == ROOT_ID;
        Ok(())
    }

    fn add_connection(&mut self, cursor: &mut Cursor, record: &Record) -> Result<()> {
        let (source_id, destination_id, joins_objects) = match cursor.values(record)? {
            [style, Some(Value::Integer(source)), Some(Value::Integer(destination)), _] => {
                (source, destination, style == Some(Value::Text(b"OO")))
            }
            // The source's property stands between the two.
            [_, Some(Value::Integer(source)), _, Some(Value::Integer(destination))] => (source, destination, false),
            _ => return Ok(()),
        };
        let [source, destination] = [source_id, destination_id].map(|id| *self.kinds.get(&id).unwrap_or(&Kind::Other));
        self.connections.push(Connection { start: record.start, source, destination });
        if let Kind::Model(index) = source {
            let is_below_lod_group = matches!(destination, Kind::Model(it) if self.models[it as usize].is_lod_group);
            let model = &mut self.models[index as usize];
            model.is_plain &= joins_objects && !is_below_lod_group;
            match destination {
                Kind::Model(parent) => {
                    model.links.parent = Some(parent);
                    model.parent_count += 1;
                }
                Kind::DisplayLayer(layer) => model.links.display_layer = Some(layer),
                _ if destination_id == ROOT_ID => model.parent_count += 1,
                _ => model.is_plain = false,
            }
        }
        match destination {
            Kind::Mesh(index) => self.is_mesh_driven[index as usize] = true,
            Kind::Model(index) => {
                let model = &mut self.models[index as usize];
                match source {
                    Kind::Mesh(mesh) if joins_objects => {
                        model.links.mesh = mesh;
                        model.mesh_count += 1;
                    }
                    Kind::Material(material) if joins_objects => model.links.materials.push(material),
                    _ => model.is_plain = false,
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self) -> Outline {
        let Self { mut outline, models, is_mesh_driven, connections, has_repeated_id, .. } = self;
        // For each model that is no part, its index among those.
        let mut indices = Vec::with_capacity(models.len());
        for Model { start, is_plain, parent_count, mesh_count, links, .. } in models {
            let is_single = parent_count == 1 && mesh_count == 1 && !has_repeated_id;
            if is_plain && is_single && !is_mesh_driven[links.mesh as usize] {
                outline.parts.push(PartRecord { start, links });
                indices.push(None);
            } else {
                indices.push(Some(outline.counts.models));
                outline.counts.models += 1;
            }
        }
        for PartRecord { links, .. } in &mut outline.parts {
            links.parent = links.parent.and_then(|parent| indices[parent as usize]);
        }
        let is_part = |kind| matches!(kind, Kind::Model(index) if indices[index as usize].is_none());
        let of_parts = connections.iter().filter(|it| is_part(it.source) || is_part(it.destination));
        outline.part_connections = of_parts.map(|connection| connection.start).collect();
        outline
    }
}
