//! The texture files: each image byte for byte, and a placeholder for those that are missing.

use crate::{
    names::{StableStems, UniqueNames},
    process::{TextureFile, Textures},
    source::SourceImage,
};
use vizir_formats::{
    document::{Document, Documents},
    texture::{self, RgbaImage},
};

const PLACEHOLDER_STEM: &str = "placeholder";
const PLACEHOLDER_SIZE: u32 = 64;

/// The textures' resource names.
pub struct TextureNames {
    /// One for each of [`Textures::files`] that is readable.
    files: Vec<Option<String>>,
    placeholder: String,
}

impl TextureNames {
    /// `scene_stem` names their folder.
    pub fn new(textures: &Textures, images: &[SourceImage], scene_stem: &str) -> Self {
        let stems = StableStems::new(textures.files.iter().map(|file| file.stem.as_str()).chain([PLACEHOLDER_STEM]));
        let mut unique = UniqueNames::default();
        let mut resource =
            |stem: &str, extension| format!("textures/{scene_stem}/{}.{extension}", unique.file_stem(stem));
        let placeholder = resource(PLACEHOLDER_STEM, "png");
        let name = |(index, file): (usize, &TextureFile)| {
            let stem = stems.stem(&file.stem, images[file.image].id.as_deref());
            textures.is_readable(index).then(|| resource(&stem, file.extension))
        };
        Self { files: textures.files.iter().enumerate().map(name).collect(), placeholder }
    }

    /// Returns a file's resource name, or with `None` the placeholder's.
    pub fn get(&self, file: Option<usize>) -> &str {
        file.and_then(|file| self.files[file].as_ref()).unwrap_or(&self.placeholder)
    }

    /// Returns a link to each image that is a file on disk, by its resource name.
    pub fn links(&self, textures: &Textures) -> Documents {
        let files = self.files.iter().zip(&textures.files);
        files.filter_map(|(name, file)| Some((name.clone()?, Document::Link(file.path.clone()?)))).collect()
    }

    pub fn add(self, textures: Textures, documents: &mut Documents) {
        for (name, texture) in self.files.into_iter().zip(textures.files) {
            documents.extend(name.map(|name| (name, Document::Bytes(texture.file.bytes.into()))));
        }
        if textures.needs_placeholder {
            documents.insert(self.placeholder, Document::Bytes(placeholder_png().into()));
        }
    }
}

/// Returns an opaque, grey and pink checkerboard.
fn placeholder_png() -> Vec<u8> {
    let texel = |x, y| if (x / 8 + y / 8) % 2 == 0 { [200, 200, 200, 255] } else { [200, 120, 190, 255] }.into();
    texture::encode_png(
        PLACEHOLDER_SIZE,
        PLACEHOLDER_SIZE,
        &RgbaImage::from_fn(PLACEHOLDER_SIZE, PLACEHOLDER_SIZE, texel),
    )
}
