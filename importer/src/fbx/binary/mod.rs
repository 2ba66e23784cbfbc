//! Hands a binary FBX file to ufbx in pieces.
//!
//! ufbx holds all that it loads: every array as doubles, and 3 KiB for each model. So it gets the file without its meshes'
//! arrays and its [parts](outline), and then each mesh, and each batch of parts, as a small file of its own. Those are
//! converted and freed in turn, and the file is never in memory as a whole.

mod outline;
mod records;

pub use outline::Links;
pub use records::Document;

use super::{load, smoothing_layers};
use crate::{input::OpenFile, limits};
use outline::{Counts, Outline};
use records::{Cursor, FIRST_RECORD, Record, Records, SIGNATURE, Value, Version};
use vizir_formats::{Result, SourceLocation};

/// From this version on, a mesh's record holds no morph targets, and can be loaded alone.
const FIRST_SPLIT_VERSION: Version = Version(7200);
/// The least number of parts that are loaded at once.
const BATCH_PARTS: usize = 500;
/// The least size of a part's record.
const PART_BYTES: u64 = 100;

pub struct BinaryFile<'a> {
    file: &'a OpenFile,
    version: Version,
    /// The start of each record at the top level.
    sections: Vec<u64>,
    /// It is empty if the file is loaded whole.
    outline: Outline,
    is_split: bool,
    /// The default values of properties.
    definitions: Option<Record>,
    pub active_take: Option<String>,
}

pub struct MeshDocument {
    pub document: Document,
    pub uv_set_count: usize,
}

impl<'a> BinaryFile<'a> {
    /// Checks the file's structure. Returns `None` unless it is little-endian binary FBX.
    pub fn open(file: &'a OpenFile) -> Result<Option<Self>> {
        let mut head = [0; FIRST_RECORD as usize];
        file.read_at(0, &mut head[..file.size().min(FIRST_RECORD) as usize])?;
        let Some(&[a, b, c, d]) = head.strip_prefix(SIGNATURE) else { return Ok(None) };
        let version = Version(u32::from_le_bytes([a, b, c, d]));
        let cursor = &mut Cursor::new(file, version);
        let sections = check_sections(cursor, file)?;
        let mut find = |name| -> Result<Option<Record>> {
            let mut records = sections.iter().map(|&start| cursor.record_at(start));
            records.find(|record| record.as_ref().is_ok_and(|record| record.is(name))).transpose()
        };
        let [objects, connections] = [find("Objects")?, find("Connections")?];
        let [definitions, documents, takes] = [find("Definitions")?, find("Documents")?, find("Takes")?];
        let outline = match objects.zip(connections).filter(|_| version >= FIRST_SPLIT_VERSION) {
            Some((objects, connections)) => Some(Outline::read(cursor, &objects, &connections)?),
            None => None,
        };
        let active_take = active_take(cursor, documents, takes)?;
        let is_split = outline.is_some();
        Ok(Some(Self {
            file,
            version,
            sections,
            outline: outline.unwrap_or_default(),
            is_split,
            definitions,
            active_take,
        }))
    }

    /// Whether the scene's meshes are empty, and must be loaded from their [documents](Self::mesh_document).
    pub fn is_split(&self) -> bool {
        self.is_split
    }

    /// Loads all but the meshes' arrays and the parts.
    pub fn load_scene(&mut self) -> Result<ufbx::SceneRoot> {
        let part_connections = std::mem::take(&mut self.outline.part_connections);
        let Outline { meshes, parts, counts, .. } = &self.outline;
        let is_left_out = |start: &u64| {
            parts.binary_search_by_key(start, |part| part.start).is_ok()
                || part_connections.binary_search(start).is_ok()
        };
        let (cursor, mut document) = (&mut self.cursor(), Document::new(self.version));
        for &start in &self.sections {
            let section = cursor.record_at(start)?;
            document.open_copy(cursor, &section, None)?;
            let mut children = section.children();
            while let Some(child) = cursor.next(&mut children)? {
                if meshes.binary_search(&child.start).is_ok() {
                    document.open_copy(cursor, &child, None)?;
                    copy_children(cursor, &child, &mut document, |it| it.is("Properties70"))?;
                    document.close();
                } else if !is_left_out(&child.start) {
                    copy(cursor, &child, &mut document)?;
                }
            }
            document.close();
        }
        let scene = self.load(&document.finish())?;
        let loaded = Counts {
            models: models(&scene).len() as u32,
            meshes: scene.meshes.len() as u32,
            materials: scene.materials.len() as u32,
            display_layers: scene.display_layers.len() as u32,
        };
        if self.is_split && loaded != *counts {
            return Err(self.damaged_objects());
        }
        Ok(scene)
    }

    /// Loads the parts, a batch at a time, and returns what `convert` makes of each.
    pub fn load_parts<T>(&mut self, mut convert: impl FnMut(&ufbx::Node, Links) -> T) -> Result<Vec<T>> {
        let mut parts = std::mem::take(&mut self.outline.parts);
        let mut converted = Vec::with_capacity(parts.len());
        let cursor = &mut self.cursor();
        // Each batch needs the definitions, so it is never much smaller than they are.
        let definition_bytes = self.definitions.as_ref().map_or(0, |record| record.end - record.start);
        for batch in parts.chunks_mut(BATCH_PARTS.max((definition_bytes / PART_BYTES) as usize)) {
            let mut document = Document::new(self.version);
            write_preamble(&mut document);
            match &self.definitions {
                Some(definitions) => copy(cursor, definitions, &mut document)?,
                None => write_record(&mut document, "Definitions", &[]),
            }
            document.open("Objects", &[]);
            for part in &*batch {
                let record = cursor.record_at(part.start)?;
                copy(cursor, &record, &mut document)?;
            }
            document.close();
            let scene = self.load(&document.finish())?;
            let nodes = models(&scene);
            if nodes.len() != batch.len() {
                return Err(self.damaged_objects());
            }
            let links = batch.iter_mut().map(|part| std::mem::take(&mut part.links));
            converted.extend(nodes.into_iter().zip(links).map(|(node, links)| convert(node, links)));
        }
        Ok(converted)
    }

    /// Returns a file that holds one of the scene's meshes, and nothing that tells it from an equal one.
    pub fn mesh_document(&self, mesh: usize, material_count: usize) -> Result<MeshDocument> {
        let [mesh_id, model_id, material_id] = [1, 2, 3].map(Value::Integer);
        let [nameless, mesh_class] = [&b""[..], b"Mesh"].map(Value::Text);
        let (cursor, mut document) = (&mut self.cursor(), Document::new(self.version));
        let record = cursor.record_at(self.outline.meshes[mesh])?;
        write_preamble(&mut document);
        write_record(&mut document, "Definitions", &[]);
        document.open("Objects", &[]);
        document.open("Geometry", &[mesh_id, nameless, mesh_class]);
        let mut uv_set_count = 0;
        copy_children(cursor, &record, &mut document, |child| {
            uv_set_count += usize::from(child.is("LayerElementUV"));
            !child.is("Properties70")
        })?;
        document.close();
        // ufbx keeps a face's material index only if a model shows the mesh with that many materials.
        write_record(&mut document, "Model", &[model_id, nameless, mesh_class]);
        write_record(&mut document, "Material", &[material_id, nameless, nameless]);
        document.close();
        document.open("Connections", &[]);
        for source in std::iter::repeat_n(material_id, material_count).chain([mesh_id]) {
            write_record(&mut document, "C", &[Value::Text(b"OO"), source, model_id]);
        }
        document.close();
        Ok(MeshDocument { document: document.finish(), uv_set_count })
    }

    pub fn load(&self, document: &Document) -> Result<ufbx::SceneRoot> {
        let input = load::Input { file: &self.file.place, file_bytes: self.file.size(), bytes: document.bytes() };
        input.load_fbx(|offset| self.cursor().place(document.origin(offset)))
    }

    pub fn place(&self) -> &SourceLocation {
        &self.file.place
    }

    fn cursor(&self) -> Cursor<'a> {
        Cursor::new(self.file, self.version)
    }

    fn damaged_objects(&self) -> vizir_formats::Error {
        self.place().within("Objects").error("the file is damaged: an object's id, name or class cannot be read")
    }
}

/// Returns the nodes that stand for the file's models, in its order.
pub fn models(scene: &ufbx::Scene) -> Vec<&ufbx::Node> {
    let mut nodes = Vec::from_iter((&scene.nodes).into_iter().filter(|node| !node.is_root && !node.is_scale_helper));
    nodes.sort_by_key(|node| node.element.element_id);
    nodes
}

/// Checks every record, and the size of the arrays. Returns the start of each record at the top level.
fn check_sections(cursor: &mut Cursor, file: &OpenFile) -> Result<Vec<u64>> {
    let limit = limits::UNPACK_RATIO * file.size() + limits::FBX_SPARE_BYTES;
    let mut records = Records(FIRST_RECORD.min(file.size())..file.size());
    let mut sections = Vec::new();
    let mut unpacked = 0;
    while let Some(section) = cursor.next(&mut records)? {
        unpacked += cursor.check(&section, 0)?;
        if unpacked > limit {
            let cause = format!("the arrays unpack to {unpacked} bytes, past this file's limit of {limit}");
            return Err(cursor.place(section.start).limit_error(cause));
        }
        sections.push(section.start);
    }
    if records.0.is_empty() {
        return Err(cursor.place(file.size()).error("the file is cut off: it ends before its last record"));
    }
    Ok(sections)
}

/// Returns the name of the take that the file marks as the current one.
fn active_take(cursor: &mut Cursor, documents: Option<Record>, takes: Option<Record>) -> Result<Option<String>> {
    let text = |value: Option<Value>| match value {
        Some(Value::Text(name)) if !name.is_empty() => Some(String::from_utf8_lossy(name).into_owned()),
        _ => None,
    };
    if let Some(documents) = documents
        && let Some(document) = cursor.child(&documents, "Document")?
        && let Some(name) = text(cursor.property(&document, "ActiveAnimStackName")?)
    {
        return Ok(Some(name));
    }
    let Some(current) = takes.map(|takes| cursor.child(&takes, "Current")).transpose()?.flatten() else {
        return Ok(None);
    };
    let [name] = cursor.values(&current)?;
    Ok(text(name))
}

/// Writes the records that ufbx looks for first. Without them it would hold all the others while it searched.
fn write_preamble(document: &mut Document) {
    write_record(document, "FBXHeaderExtension", &[]);
    write_record(document, "Documents", &[]);
}

fn write_record(document: &mut Document, name: &str, values: &[Value]) {
    document.open(name, values);
    document.close();
}

/// Copies a record with all that it holds, and [renames](smoothing_layers) a mesh's layers.
fn copy(cursor: &mut Cursor, record: &Record, document: &mut Document) -> Result<()> {
    if document.depth() == limits::FBX_RECORD_DEPTH {
        return Err(cursor.place(record.start).error("the file changed while it was read"));
    }
    if record.is(smoothing_layers::GROUP_LAYER) {
        return Ok(());
    }
    if record.is(smoothing_layers::SMOOTHING_LAYER)
        && let Some(mapping) = cursor.child(record, "MappingInformationType")?
        && cursor.values(&mapping)? == [Some(Value::Text(smoothing_layers::BY_POLYGON.as_bytes()))]
        && let Some(masks) = cursor.child(record, smoothing_layers::SMOOTHING_ARRAY)?
    {
        document.open_copy(cursor, record, Some(smoothing_layers::GROUP_LAYER))?;
        copy(cursor, &mapping, document)?;
        document.open_copy(cursor, &masks, Some(smoothing_layers::GROUP_ARRAY))?;
        document.close();
    } else {
        document.open_copy(cursor, record, None)?;
        copy_children(cursor, record, document, |_| true)?;
    }
    document.close();
    Ok(())
}

fn copy_children(
    cursor: &mut Cursor,
    record: &Record,
    document: &mut Document,
    mut is_wanted: impl FnMut(&Record) -> bool,
) -> Result<()> {
    let mut children = record.children();
    while let Some(child) = cursor.next(&mut children)? {
        if is_wanted(&child) {
            copy(cursor, &child, document)?;
        }
    }
    Ok(())
}
