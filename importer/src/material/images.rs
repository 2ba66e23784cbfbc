//! Finds each image, checks that it decodes, and notes what its texels say about how to draw it.

use crate::{
    bundle::Bundle,
    names::Unique,
    parallel,
    read::{
        document::Element,
        input::{self, Found, Surroundings},
    },
};
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result, WarningKind, Warnings,
    material::AlphaSource,
    texture::{self, RgbaImage},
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
    fn new(resource: String, image: &RgbaImage) -> Self {
        let (mut alpha, mut luminance, mut flat) = ([u8::MAX, 0], [u8::MAX, 0], 0usize);
        let widen = |range: &mut [u8; 2], value: u8| *range = [range[0].min(value), range[1].max(value)];
        for &texel in image.as_chunks().0 {
            widen(&mut alpha, texel[3]);
            widen(&mut luminance, texture::alpha(texel, AlphaSource::Luminance));
            flat += usize::from(texel[2] > 200 && texel[0].abs_diff(128) < 64 && texel[1].abs_diff(128) < 64);
        }
        Self { resource, is_placeholder: false, alpha, luminance, looks_like_normals: 2 * flat > image.len() / 4 }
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

/// Adds each image to `bundle` under `folder`, as its original bytes. Equal files are stored once.
pub fn load<'a>(
    images: &[Option<Element<'a>>],
    surroundings: &mut Surroundings,
    (bundle, folder): (&mut Bundle, &str),
    warnings: &mut Warnings,
) -> Result<Textures<'a>> {
    let (mut files, mut by_hash, mut chosen) = (Vec::<(String, Found)>::new(), FxHashMap::default(), Vec::new());
    let mut names = Unique::default();
    let placeholder = format!("{folder}/{}.png", names.file_stem("placeholder"));
    for &image in images {
        let found = image.map(|image| find(image, surroundings, warnings)).transpose()?.flatten();
        chosen.push(found.map(|(name, extension, found)| {
            *by_hash.entry(xxhash_rust::xxh3::xxh3_128(&found.bytes)).or_insert_with(|| {
                let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
                files.push((format!("{folder}/{}.{extension}", names.file_stem(stem)), found));
                files.len() - 1
            })
        }));
    }
    let textures = parallel::map(&files, warnings, |(resource, found), _| {
        let image =
            texture::Texture::decode(resource, &found.bytes).map_err(|cause| found.place.error(cause))?.into_image();
        Ok(Texture::new(resource.clone(), &image))
    })?;
    files.into_iter().for_each(|(resource, found)| bundle.add(resource, found.bytes));

    let checker = RgbaImage::from_fn(64, 64, |x, y| {
        if (x / 8 + y / 8) % 2 == 0 { [200, 200, 200, 255] } else { [200, 120, 190, 255] }.into()
    });
    if chosen.contains(&None) {
        bundle.add(placeholder.clone(), texture::encode_png(64, 64, &checker));
    }
    let placeholder = Texture { is_placeholder: true, ..Texture::new(placeholder, &checker) };
    let texture = |file: Option<usize>| file.map_or(&placeholder, |file| &textures[file]).clone();
    Ok(images.iter().copied().zip(chosen.into_iter().map(texture)).collect())
}

/// The image's file name, its proper extension and its bytes.
fn find(
    image: Element,
    surroundings: &mut Surroundings,
    warnings: &mut Warnings,
) -> Result<Option<(String, &'static str, Found)>> {
    let (name, found) = if let Some(data) = image.find("data").or_else(|| image.find("hex")) {
        let digits: String = data.text().split_ascii_whitespace().collect();
        let bytes =
            hex::decode(digits).map_err(|error| data.error(format!("the embedded image is not hex: {error}")))?;
        let format = data.get("format").or(image.get("format")).unwrap_or_default();
        (format!("{}.{format}", image.label().unwrap_or("image")), Found { place: data.place(), bytes })
    } else {
        let uri = image.find("ref").or_else(|| image.find("init_from")).map_or("", Element::text);
        let Some(found) = surroundings.find(uri)? else {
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
    Ok(extension.map(|extension| (name, extension, found)))
}
