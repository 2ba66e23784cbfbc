//! The meshes, textures and materials that an application has defined from memory.
//!
//! Each is mounted in the [`Content`] as a document, so that it is read as a file's would be. Its resource name is the
//! hash of its definition. No cache can thus serve old data for a name that was freed and defined again, and a snapshot
//! says exactly which data each node shows.

mod documents;

use crate::{
    command::{Add, Command, DefineMaterial, DefineMesh, DefineTexture},
    model::content::Content,
};
use documents::{AlphaRange, MapSource};
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, sync::Arc};
use vizir_formats::{
    Error, ErrorKind, Result,
    blob::{Blob, ContentHash},
    document::{Document, Documents},
    scene::{self, Kind, SceneFile},
};

/// The prefix of a definition's resource name.
const PREFIX: &str = "memory:";

const MAX_NAME_BYTES: usize = 255;
const MAX_DEFINITIONS: usize = 65_536;

/// The most bytes of all definitions together, as JSON. A follower that joins is sent them all.
const MAX_TOTAL_BYTES: usize = 512 << 20;

/// Whether a resource name is that of a definition.
pub fn is_defined_resource(resource: &str) -> bool {
    resource.starts_with(PREFIX)
}

enum DefinitionKind {
    Mesh {
        indices: u32,
        vertices: u32,
    },
    Texture {
        alpha_range: AlphaRange,
    },
    Material {
        /// The resource names of its maps.
        textures: Vec<String>,
    },
}

struct Definition {
    kind: DefinitionKind,
    /// The resource name by which nodes and materials refer to it.
    resource: String,
    /// The command that defined it, as JSON.
    command: Blob,
    /// The length of `command`.
    bytes: usize,
    /// Keeps its document mounted in the [`Content`].
    _mount: Arc<Documents>,
}

impl DefinitionKind {
    fn textures(&self) -> &[String] {
        if let Self::Material { textures } = self { textures } else { &[] }
    }

    fn is_material(&self) -> bool {
        matches!(self, Self::Material { .. })
    }
}

/// For each defined resource that is in use, how many uses it has.
#[derive(Default)]
pub struct UseCounts(FxHashMap<String, usize>);

impl UseCounts {
    /// Counts one use of each of `resources` that is a definition.
    pub fn add(&mut self, resources: &[String]) {
        for resource in resources.iter().filter(|resource| is_defined_resource(resource)) {
            *self.0.entry(resource.clone()).or_default() += 1;
        }
    }

    pub fn remove(&mut self, resources: &[String]) {
        for resource in resources {
            match self.0.get_mut(resource) {
                Some(1) => drop(self.0.remove(resource)),
                Some(count) => *count -= 1,
                None => {}
            }
        }
    }
}

/// A scene's definitions, by the application's names for them.
#[derive(Default)]
pub struct Definitions {
    by_name: BTreeMap<String, Arc<Definition>>,
    total_bytes: usize,
    /// The uses of the textures by the materials.
    texture_uses: UseCounts,
}

fn not_defined(what: &str, name: &str) -> Error {
    Error::new(format!("no {what} is defined as \"{name}\"")).with_kind(ErrorKind::NotFound)
}

impl Definitions {
    pub fn count(&self) -> usize {
        self.by_name.len()
    }

    pub fn define_mesh(&mut self, content: &Content, mesh: &DefineMesh) -> Result<()> {
        self.define(content, &mesh.name, mesh.clone().into(), |_| {
            let geometry = documents::geometry(mesh)?;
            let kind =
                DefinitionKind::Mesh { indices: geometry.indices.len() as u32, vertices: mesh.positions.len() as u32 };
            Ok((kind, Document::Geometry(geometry.into())))
        })
    }

    pub fn define_texture(&mut self, content: &Content, texture: &DefineTexture) -> Result<()> {
        self.define(content, &texture.name, texture.clone().into(), |_| {
            let image = Document::Bytes(documents::image(texture)?.into());
            Ok((DefinitionKind::Texture { alpha_range: AlphaRange::of(texture) }, image))
        })
    }

    pub fn define_material(&mut self, content: &Content, material: &DefineMaterial) -> Result<()> {
        self.define(content, &material.name, material.clone().into(), |definitions| {
            let document = documents::material(material, |name| definitions.texture(name))?;
            let textures = document.samplers.iter().map(|sampler| sampler.map.clone()).collect();
            Ok((DefinitionKind::Material { textures }, Document::Material(document.into())))
        })
    }

    /// Checks the name and the limits, and only then has `convert` make the document.
    fn define(
        &mut self,
        content: &Content,
        name: &str,
        command: Command,
        convert: impl FnOnce(&Self) -> Result<(DefinitionKind, Document)>,
    ) -> Result<()> {
        command.check()?;
        if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(Error::new(format!("a name has 1 to {MAX_NAME_BYTES} bytes")));
        } else if self.by_name.contains_key(name) {
            return Err(Error::new(format!("\"{name}\" is defined already; free it first")));
        }
        let json = serde_json::to_vec(&command).map_err(Error::new)?;
        let bytes = json.len();
        if self.by_name.len() == MAX_DEFINITIONS || self.total_bytes + bytes > MAX_TOTAL_BYTES {
            let limits = format!("{MAX_DEFINITIONS} definitions, or of {MAX_TOTAL_BYTES} bytes in all");
            let cause = format!("\"{name}\" is past the limit of {limits}");
            return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
        }
        let (kind, document) = convert(self).map_err(|error| error.context(name))?;
        let command = Blob::new(json);
        // A material's command does not say which data its textures have, and their resource names do.
        let identity = command.hash().to_string() + &kind.textures().concat();
        let folder = format!("{PREFIX}{}", ContentHash::of(identity.as_bytes()));
        let file = match &kind {
            DefinitionKind::Mesh { .. } => "defined.geo",
            DefinitionKind::Texture { .. } => "defined.png",
            DefinitionKind::Material { .. } => "defined.material.xml",
        };
        let _mount = content.mount(&folder, || Ok([(file.into(), document)].into()))?;
        self.insert(name, Definition { kind, resource: format!("{folder}/{file}"), command, bytes, _mount }.into());
        Ok(())
    }

    fn insert(&mut self, name: &str, definition: Arc<Definition>) {
        self.total_bytes += definition.bytes;
        self.texture_uses.add(definition.kind.textures());
        self.by_name.insert(name.into(), definition);
    }

    /// Removes a definition, and returns its resource name. `nodes` counts the uses by the scene's nodes.
    pub fn free(&mut self, name: &str, nodes: &UseCounts) -> Result<String> {
        let definition = self.by_name.get(name).ok_or_else(|| not_defined("mesh, texture or material", name))?;
        for (user, uses) in [("node", nodes), ("material", &self.texture_uses)] {
            if uses.0.contains_key(&definition.resource) {
                return Err(Error::new(format!("a {user} still uses \"{name}\"")));
            }
        }
        self.texture_uses.remove(definition.kind.textures());
        self.total_bytes -= definition.bytes;
        let resource = definition.resource.clone();
        self.by_name.remove(name);
        Ok(resource)
    }

    fn get(&self, name: &str) -> Option<&Definition> {
        self.by_name.get(name).map(Arc::as_ref)
    }

    fn texture(&self, name: &str) -> Result<MapSource<'_>> {
        match self.get(name) {
            Some(Definition { kind: DefinitionKind::Texture { alpha_range }, resource, .. }) => {
                Ok(MapSource { resource, alpha_range: *alpha_range })
            }
            _ => Err(not_defined("texture", name)),
        }
    }

    /// Returns the command with its `mesh` and `material` replaced by the `xml` of a model that names their resources.
    pub fn resolve(&self, add: &Add) -> Result<Add> {
        let (mesh, material) = match add {
            Add { mesh: None, material: None, .. } => return Ok(add.clone()),
            Add { mesh: Some(mesh), material: Some(material), scene: None, xml: None, .. } => (mesh, material),
            _ => return Err(Error::new("mesh and material go together, and with neither scene nor xml")),
        };
        let file = SceneFile { root: self.model(mesh, material)?, ..SceneFile::default() };
        let xml = String::from_utf8(file.write()).map_err(Error::new)?;
        let name = add.name.clone().unwrap_or_else(|| mesh.clone());
        Ok(Add { mesh: None, material: None, ..add.clone().xml(xml).name(name) })
    }

    fn model(&self, mesh: &str, material: &str) -> Result<scene::Node> {
        let Some(Definition { kind: DefinitionKind::Mesh { indices, vertices }, resource: geometry, .. }) =
            self.get(mesh)
        else {
            return Err(not_defined("mesh", mesh));
        };
        let is_material = |definition: &&Definition| definition.kind.is_material();
        let material = self.get(material).filter(is_material).ok_or_else(|| not_defined("material", material))?;
        let batch = scene::Mesh {
            material: material.resource.clone(),
            batch_start: 0,
            batch_count: *indices,
            vertices: [0, vertices - 1],
            ..Default::default()
        };
        Ok(scene::Node {
            kind: Kind::Model(scene::Model { geometry: geometry.clone(), ..Default::default() }),
            children: vec![scene::Node { kind: Kind::Mesh(batch), ..Default::default() }],
            ..Default::default()
        })
    }

    /// Returns the defining commands, with the materials after the textures that they need.
    pub fn snapshot(&self) -> Vec<Blob> {
        let mut definitions: Vec<_> = self.by_name.values().collect();
        definitions.sort_by_key(|definition| definition.kind.is_material());
        definitions.into_iter().map(|definition| definition.command.clone()).collect()
    }

    /// Returns the definitions of a [snapshot](Self::snapshot). Meshes and textures that `self` has too are shared, and
    /// not converted again.
    pub fn restored(&self, content: &Content, commands: &[Blob]) -> Result<Self> {
        let shareable = self.by_name.iter().filter(|(_, definition)| !definition.kind.is_material());
        let known: FxHashMap<_, _> =
            shareable.map(|(name, definition)| (definition.command.hash(), (name, definition))).collect();
        let mut restored = Self::default();
        for command in commands {
            if let Some(&(name, definition)) = known.get(&command.hash()) {
                restored.insert(name, definition.clone());
                continue;
            }
            match serde_json::from_slice(&command.bytes()?).map_err(|error| command.location().error(error))? {
                Command::DefineMesh(mesh) => restored.define_mesh(content, &mesh)?,
                Command::DefineTexture(texture) => restored.define_texture(content, &texture)?,
                Command::DefineMaterial(material) => restored.define_material(content, &material)?,
                _ => return Err(command.location().error("this defines no mesh, texture or material")),
            }
        }
        Ok(restored)
    }
}
