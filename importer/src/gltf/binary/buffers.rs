//! Loads buffers: from a GLB's binary chunk, from data URLs and from files.

use crate::{
    gltf::{
        container::Container,
        json::{Index, Root},
    },
    input::{FileFinder, FoundFile},
    names,
};
use data_url::DataUrl;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::hash_map::Entry, rc::Rc};
use vizir_formats::{Error, ErrorKind, Result, SourceLocation};

pub struct Buffers<'a> {
    /// Those that views read. One that is missing is an error only if the model needs it.
    loaded: FxHashMap<Index, Buffer<'a>>,
    /// The size of the files that were read.
    pub linked_bytes: usize,
}

enum Buffer<'a> {
    Chunk(&'a [u8]),
    Owned(Rc<Vec<u8>>),
    Missing(Error),
}

impl Buffers<'_> {
    /// The buffer must be one that a view reads.
    pub fn get(&self, index: Index) -> Result<&[u8]> {
        self.loaded[&index].bytes()
    }
}

impl Buffer<'_> {
    fn bytes(&self) -> Result<&[u8]> {
        match self {
            Self::Chunk(bytes) => Ok(bytes),
            Self::Owned(bytes) => Ok(bytes),
            Self::Missing(error) => Err(error.clone()),
        }
    }
}

/// Takes the buffers' URIs out of `root`, so that a data URL is freed once it is decoded.
pub fn load_buffers<'a>(root: &mut Root, container: &Container<'a>, finder: &mut FileFinder) -> Result<Buffers<'a>> {
    // A compressed view's own buffer is a fallback, which often does not exist.
    let views = root.buffer_views.items.iter();
    let used: FxHashSet<Index> = views.map(|view| view.meshopt().map_or(view.buffer, |it| it.buffer)).collect();
    let mut files = FxHashMap::default();
    let mut loaded = FxHashMap::default();
    for index in (0..root.buffers.items.len()).map(Index::new).filter(|index| used.contains(index)) {
        let place = root.buffers.place(index);
        let uri = root.buffers.items[index.get()].uri.take();
        let buffer = match (&uri, container.binary) {
            (Some(uri), _) => load(uri, &place, &mut files, finder)?,
            (None, Some(chunk)) if index.get() == 0 => Buffer::Chunk(chunk),
            (None, _) => Buffer::Missing(place.error("the buffer has no uri, and is not a GLB's binary chunk")),
        };
        let stated = root.buffers[index].byte_length.get();
        if let Some(size) = buffer.bytes().ok().map(<[u8]>::len).filter(|&size| size < stated) {
            let file = uri.filter(|uri| DataUrl::process(uri).is_err());
            let name = file.map_or("the buffer".into(), |uri| format!("\"{}\"", names::abridged(&uri)));
            return Err(place.error(format!("{name} is cut off at byte {size} of {stated}")));
        }
        loaded.insert(index, buffer);
    }
    Ok(Buffers { loaded, linked_bytes: files.values().map(|bytes| bytes.len()).sum() })
}

/// `files` are those that have been read, since several buffers may name one.
fn load(
    uri: &str,
    place: &SourceLocation,
    files: &mut FxHashMap<FoundFile, Rc<Vec<u8>>>,
    finder: &mut FileFinder,
) -> Result<Buffer<'static>> {
    if let Ok(url) = DataUrl::process(uri) {
        let (bytes, _) = url.decode_to_vec().map_err(|_| place.error("the buffer's data URL is not valid base64"))?;
        return Ok(Buffer::Owned(bytes.into()));
    }
    match finder.locate(uri, place).map(|found| files.entry(found)) {
        Ok(Entry::Occupied(entry)) => Ok(Buffer::Owned(entry.get().clone())),
        Ok(Entry::Vacant(entry)) => {
            let file = finder.read(entry.key())?;
            Ok(Buffer::Owned(entry.insert(file.bytes.into()).clone()))
        }
        Err(cause) => Ok(Buffer::Missing(place.error(format!("the buffer {cause}")).with_kind(ErrorKind::NotFound))),
    }
}
