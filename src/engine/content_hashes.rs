//! Hashes of the files that a scene is made from, by which a replay or a follower finds that its content differs.

use super::defined::is_defined_resource;
use crate::{
    model::content::{Content, Location},
    scene::world::World,
};
use rustc_hash::FxHashMap;
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::SystemTime,
};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation, blob::ContentHash, document::Document, listing, recording::ContentHashes,
    scene,
};

/// The files whose line ends and byte-order mark mean nothing.
const TEXT_EXTENSIONS: [&str; 8] = ["xml", "dae", "gltf", "obj", "mtl", "shader", "glsl", "wgsl"];

/// The most files that an error names.
const MAX_NAMED: usize = 5;

/// A file's time and size, for which its hash is remembered.
#[derive(PartialEq)]
struct FileStamp {
    modified: SystemTime,
    length: u64,
}

struct HashedFile {
    stamp: FileStamp,
    hash: ContentHash,
}

/// Clones share what they have hashed, so the thousandth truck of a kind reads no texture again.
#[derive(Clone, Default)]
pub struct ContentHasher(Arc<Mutex<FxHashMap<PathBuf, HashedFile>>>);

impl ContentHasher {
    /// Returns the hashes of some of a world's resources, and of all that the materials among them are made from. Built-in
    /// and missing ones have none.
    pub fn hash_all(&self, world: &World, names: &[String]) -> ContentHashes {
        let mut all: BTreeSet<String> = names.iter().cloned().collect();
        let mut shaders_seen = BTreeSet::new();
        // A material's file may have any name. Whoever draws with a faulty one reports it.
        let may_be_material = |name: &&String| has_extension(name, &["xml"]) && !name.ends_with(scene::SUFFIX);
        for material in names
            .iter()
            .filter(may_be_material)
            .filter_map(|name| world.material(name, &SourceLocation::default()).ok())
        {
            all.extend(material.resources().map(String::from));
            if material.shader_name().is_some_and(|name| shaders_seen.insert(name.to_owned())) {
                all.extend(material.shader_includes(&world.content));
            }
        }
        all.into_iter().filter_map(|name| self.hash(&world.content, &name).map(|hash| (name, hash))).collect()
    }

    /// A document of an import in memory has none, unless it is an image or an input: those and the model file stand for
    /// it. Nor has a definition, whose resource name is its hash.
    pub fn hash(&self, content: &Content, name: &str) -> Option<ContentHash> {
        let path = match content.find(name).filter(|_| !is_defined_resource(name))? {
            Location::File(path) => path,
            Location::Memory(Document::Bytes(bytes)) => return Some(ContentHash::of(&bytes)),
            Location::Memory(_) => return None,
        };
        let metadata = path.metadata().ok()?;
        let stamp = FileStamp { modified: metadata.modified().ok()?, length: metadata.len() };
        if let Some(known) = self.0.lock().ok()?.get(&path).filter(|known| known.stamp == stamp) {
            return Some(known.hash);
        }
        let bytes = std::fs::read(&path).ok()?;
        let hash =
            if has_extension(name, &TEXT_EXTENSIONS) { ContentHash::of_text(&bytes) } else { ContentHash::of(&bytes) };
        self.0.lock().ok()?.insert(path, HashedFile { stamp, hash });
        Some(hash)
    }
}

fn has_extension(name: &str, extensions: &[&str]) -> bool {
    Path::new(name).extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// Fails with the names of the files in which the content here differs from that of `other`, such as "the leader".
pub fn compare(own: &ContentHashes, expected: &ContentHashes, other: &str) -> Result<()> {
    let differing = expected.iter().filter_map(|(name, hash)| match own.get(name) {
        Some(own) => (own != hash).then(|| format!("\"{name}\" differs")),
        None => Some(format!("\"{name}\" is missing")),
    });
    let extra = own.keys().filter(|name| !expected.contains_key(*name)).map(|name| format!("\"{name}\" is extra"));
    let mut differences: Vec<String> = differing.chain(extra).collect();
    // A file that differs is the likely cause of those that are missing or extra.
    differences.sort_by_key(|difference| !difference.ends_with("differs"));
    if differences.is_empty() {
        return Ok(());
    } else if differences.len() > MAX_NAMED {
        let more = differences.len() - MAX_NAMED;
        differences.splice(MAX_NAMED.., [format!("and {more} more")]);
    }
    let cause = format!("the content is not that of {other}: {}", listing(differences));
    Err(Error::new(cause).with_kind(ErrorKind::ContentMismatch))
}
