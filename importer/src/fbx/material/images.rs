//! The images that textures show: files, or bytes within the FBX file.

use crate::{
    fbx::names::{escaped, restored},
    input::{FileFinder, path_parts},
    source::{ImageData, SourceImage},
};
use rustc_hash::FxHashMap;
use ufbx::Texture;
use vizir_formats::SourceLocation;

pub struct Images<'a> {
    pub images: Vec<SourceImage>,
    finder: &'a mut FileFinder,
    indices: FxHashMap<ImageKey, usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum ImageKey {
    /// The address of the bytes, which ufbx shares among the textures that show them.
    Embedded(usize),
    /// The file that names it, and its paths.
    File(Option<String>, [String; 2]),
}

impl<'a> Images<'a> {
    pub fn new(finder: &'a mut FileFinder) -> Self {
        Self { images: Vec::new(), finder, indices: FxHashMap::default() }
    }

    /// Returns the index of the image that a texture shows. Its path counts from the file of `named_at`.
    pub fn index(&mut self, texture: &Texture, named_at: &SourceLocation) -> usize {
        let paths = paths(texture);
        let content = content(texture);
        let key = match content {
            [] => ImageKey::File(named_at.file_name().map(Into::into), paths.clone()),
            _ => ImageKey::Embedded(content.as_ptr().addr()),
        };
        *self.indices.entry(key).or_insert_with(|| {
            let [relative, absolute] = paths;
            // A relative path is stale once the file has been moved, and an absolute one on any other machine.
            let mut exists = |path: &str| self.finder.locate(path, named_at).is_ok();
            let is_stale = relative.is_empty()
                || content.is_empty() && !absolute.is_empty() && !exists(&relative) && exists(&absolute);
            let path = if is_stale { absolute } else { relative };
            let file_name = path_parts(&path).pop().unwrap_or(&texture.element.name);
            let (name, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
            let (name, extension) = (name.into(), extension.into());
            let data = match content {
                [] => ImageData::File(path),
                _ => ImageData::Embedded { extension, bytes: content.into() },
            };
            self.images.push(SourceImage { place: named_at.clone(), name, id: None, data });
            self.images.len() - 1
        })
    }
}

/// Whether a texture shows an image, and does not combine other textures or compute its own texels.
pub fn has_image(texture: &Texture) -> bool {
    !content(texture).is_empty() || paths(texture).iter().any(|path| !path.is_empty())
}

/// Returns the relative and the absolute path, either of which may be empty.
fn paths(texture: &Texture) -> [String; 2] {
    let own = [&texture.raw_relative_filename, &texture.raw_absolute_filename];
    let of_video = texture.video.as_ref().map(|video| [&video.raw_relative_filename, &video.raw_absolute_filename]);
    let mut paths =
        of_video.filter(|_| own.iter().all(|path| path.is_empty())).unwrap_or(own).map(|it| restored(&escaped(it)));
    // Of 3ds Max's OSL maps, ufbx knows the file of only the commonest.
    if paths.iter().all(String::is_empty)
        && let Some(input) = texture.shader.as_ref().and_then(|it| ufbx::find_shader_texture_input(it, "Filename"))
    {
        paths[1] = input.value_str.to_string();
    }
    paths
}

/// A file embeds an image once, however many textures show it.
fn content(texture: &Texture) -> &[u8] {
    let shared = texture.element.scene.texture_files.get(texture.file_index as usize).map(|file| &file.content);
    shared.filter(|_| texture.content.is_empty()).unwrap_or(&texture.content)
}
