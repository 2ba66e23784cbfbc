//! `<image>`: the file that it names, or the bytes that it embeds.

use crate::{
    collada::xml::Element,
    source::{ImageData, SourceImage},
};
use rustc_hash::FxHashMap;
use vizir_formats::Result;

/// Reads each image when a material first uses it.
#[derive(Default)]
pub struct ImageLibrary<'a> {
    pub images: Vec<SourceImage>,
    indices: FxHashMap<Element<'a>, usize>,
}

impl<'a> ImageLibrary<'a> {
    pub fn index_of(&mut self, image: Element<'a>) -> Result<usize> {
        if !self.indices.contains_key(&image) {
            self.images.push(read(image)?);
            self.indices.insert(image, self.images.len() - 1);
        }
        Ok(self.indices[&image])
    }
}

/// Returns the path or URL that an `<image>` names, which is empty if it has none.
pub fn uri(image: Element<'_>) -> &str {
    image.find("ref").or_else(|| image.find("init_from")).map_or("", Element::text)
}

fn read(image: Element) -> Result<SourceImage> {
    let uri = uri(image);
    let data = if let Some(hex) = image.find("data").or_else(|| image.find("hex")) {
        let digits: String = hex.text().split_ascii_whitespace().collect();
        let bytes =
            hex::decode(digits).map_err(|error| hex.error(format!("the embedded image is not hex: {error}")))?;
        let extension = hex.attribute("format").or(image.attribute("format")).unwrap_or_default();
        ImageData::Embedded { extension: extension.into(), bytes }
    } else {
        ImageData::from_uri(uri, &image.place())?
    };
    let name = image.label().unwrap_or("image").into();
    Ok(SourceImage { place: image.place(), name, id: image.unique_id(), data })
}
