//! Finds each image, checks that it decodes, and notes what its texels say about how to draw it.

use super::map;
use crate::{
    names::{Namesakes, Unique},
    parallel,
    read::{
        document::Element,
        input::{self, Found, Surroundings},
    },
};
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result, WarningKind, Warnings,
    document::{Document, Documents},
    material::AlphaSource,
    texture::{self, Fault, RgbaImage},
};

/// An image in the output.
#[derive(Clone)]
pub struct Texture {
    pub resource: String,
    pub is_placeholder: bool,
    /// The lowest and highest alpha.
    alpha: [u8; 2],
    /// The lowest and highest brightness.
    luminance: [u8; 2],
    /// It is mostly the blue that stands for "straight out" in a normal map.
    pub looks_like_normals: bool,
}

impl Texture {
    /// It has no resource name yet.
    fn new(image: &RgbaImage) -> Self {
        let (mut alpha, mut luminance, mut flat) = ([u8::MAX, 0], [u8::MAX, 0], 0usize);
        let widen = |range: &mut [u8; 2], value: u8| *range = [range[0].min(value), range[1].max(value)];
        for &texel in image.as_chunks().0 {
            widen(&mut alpha, texel[3]);
            widen(&mut luminance, texture::alpha(texel, AlphaSource::Luminance));
            flat += usize::from(texel[2] > 200 && texel[0].abs_diff(128) < 64 && texel[1].abs_diff(128) < 64);
        }
        let looks_like_normals = 2 * flat > image.len() / 4;
        Self { resource: String::new(), is_placeholder: false, alpha, luminance, looks_like_normals }
    }

    /// The lowest and highest alpha that `source` gives.
    pub fn range(&self, source: AlphaSource) -> [u8; 2] {
        let inverse = |[low, high]: [u8; 2]| [u8::MAX - high, u8::MAX - low];
        match source {
            AlphaSource::Stored => self.alpha,
            AlphaSource::Inverse => inverse(self.alpha),
            AlphaSource::None => [u8::MAX; 2],
            AlphaSource::Luminance => self.luminance,
            AlphaSource::InverseLuminance => inverse(self.luminance),
        }
    }

    pub fn has_alpha(&self) -> bool {
        self.alpha[0] < u8::MAX
    }
}

/// The textures by `<image>`; `None` stands for a broken link.
pub type Textures<'a> = FxHashMap<Option<Element<'a>>, Texture>;

/// An image's bytes, and what its copy is named by.
struct File<'a> {
    image: Element<'a>,
    stem: String,
    extension: &'static str,
    found: Found,
}

const PLACEHOLDER: &str = "placeholder";

/// Adds each image to `bundle` under `folder`, as its original bytes. Equal files are stored once.
pub fn load<'a>(
    images: &[Option<Element<'a>>],
    surroundings: &mut Surroundings,
    (bundle, folder): (&mut Documents, &str),
    warnings: &mut Warnings,
) -> Result<Textures<'a>> {
    let (mut files, mut by_hash, mut chosen) = (Vec::new(), FxHashMap::default(), Vec::new());
    for &image in images {
        let file = image.map(|image| find(image, surroundings, warnings)).transpose()?.flatten();
        chosen.push(file.map(|file| {
            *by_hash.entry(xxhash_rust::xxh3::xxh3_128(&file.found.bytes)).or_insert_with(|| {
                files.push(file);
                files.len() - 1
            })
        }));
    }
    let mut textures = parallel::map(&files, warnings, inspect)?;
    let namesakes = Namesakes::among(files.iter().map(|file| file.stem.as_str()).chain([PLACEHOLDER]));
    let mut names = Unique::default();
    let resource = format!("{folder}/{}.png", names.file_stem(PLACEHOLDER));
    for (file, texture) in files.into_iter().zip(&mut textures) {
        let Some(texture) = texture else { continue };
        let stem = names.file_stem(&namesakes.stem(&file.stem, file.image.get("id")));
        texture.resource = format!("{folder}/{stem}.{}", file.extension);
        bundle.insert(texture.resource.clone(), Document::Bytes(file.found.bytes.into()));
    }

    let checker = RgbaImage::from_fn(64, 64, |x, y| {
        if (x / 8 + y / 8) % 2 == 0 { [200, 200, 200, 255] } else { [200, 120, 190, 255] }.into()
    });
    let placeholder = Texture { resource, is_placeholder: true, ..Texture::new(&checker) };
    let texture = |file: Option<usize>| file.and_then(|file| textures[file].as_ref()).unwrap_or(&placeholder).clone();
    let textures: Textures = images.iter().copied().zip(chosen.into_iter().map(texture)).collect();
    if textures.values().any(|texture| texture.is_placeholder) {
        bundle.insert(placeholder.resource, Document::Bytes(texture::encode_png(64, 64, &checker).into()));
    }
    Ok(textures)
}

/// Decodes a file. A damaged one is an error, and a sound one that we cannot read is a warning.
fn inspect(file: &File, warnings: &mut Warnings) -> Result<Option<Texture>> {
    let name = format!("{}.{}", file.stem, file.extension);
    match texture::Texture::read(&name, &file.found.bytes) {
        Ok(texture) => Ok(Some(Texture::new(&texture.into_image()))),
        Err(fault @ Fault::Unsupported(_)) => {
            file.image.warn(
                warnings,
                WarningKind::TextureFormat,
                format!("\"{name}\": {fault}; a placeholder stands in"),
            );
            Ok(None)
        }
        Err(fault) => Err(file.found.place.error(fault)),
    }
}

fn find<'a>(image: Element<'a>, surroundings: &mut Surroundings, warnings: &mut Warnings) -> Result<Option<File<'a>>> {
    let (uri, label) = (map::uri(image), image.label().unwrap_or("image"));
    let (name, found) = if let Some(data) = image.find("data").or_else(|| image.find("hex")) {
        let digits: String = data.text().split_ascii_whitespace().collect();
        let bytes =
            hex::decode(digits).map_err(|error| data.error(format!("the embedded image is not hex: {error}")))?;
        let format = data.get("format").or(image.get("format")).unwrap_or_default();
        (format!("{label}.{format}"), Found { place: data.place(), bytes })
    } else if let Ok(url) = data_url::DataUrl::process(uri) {
        let (bytes, _) = url.decode_to_vec().map_err(|_| image.error("the embedded image is not valid base64"))?;
        let format = url.mime_type().subtype.trim_start_matches("x-");
        (format!("{label}.{format}"), Found { place: image.place(), bytes })
    } else if uri.is_empty() {
        let cause = format!("the image \"{label}\" names no file; a placeholder stands in");
        image.warn(warnings, WarningKind::MissingTexture, cause);
        return Ok(None);
    } else {
        let Some(found) = surroundings.find(uri)? else {
            let uri = input::shortened(uri);
            let cause = format!("the image \"{uri}\" is not beside the Collada file; a placeholder stands in");
            image.warn(warnings, WarningKind::MissingTexture, cause);
            return Ok(None);
        };
        (input::parts(&found.place.to_string()).pop().unwrap_or_default().to_owned(), found)
    };
    let extension = texture::extension(&name, &found.bytes);
    if extension.is_none() {
        let cause = format!("\"{name}\" is not {}; a placeholder stands in", texture::FORMATS);
        image.warn(warnings, WarningKind::TextureFormat, cause);
    }
    let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem).to_owned();
    Ok(extension.map(|extension| File { image, stem, extension, found }))
}
