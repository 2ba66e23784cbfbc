//! Finds the Collada file within a `.zae` archive.

use crate::{
    input::{Archive, InputFile, path_parts},
    limits,
};
use percent_encoding::percent_decode_str;
use vizir_formats::{Result, text};

/// How far the manifest may pass [`limits::UNPACK_RATIO`].
const SPARE_MANIFEST_BYTES: u64 = 1 << 20;

/// Reads the entry that the manifest names, else the `.dae` file nearest the top. Paths then count from its folder.
pub fn root_file(archive: &mut Archive) -> Result<InputFile> {
    let root = named_by_manifest(archive)?.or_else(|| nearest_the_top(archive));
    let root = root
        .ok_or_else(|| archive.place.error("the archive holds no .dae file; unpack it, and name the model within"))?;
    archive.set_base(root);
    archive.read(root, limits::SPARE_TEXT_BYTES)
}

fn named_by_manifest(archive: &mut Archive) -> Result<Option<usize>> {
    let Some(manifest) = archive.paths.iter().position(|path| *path == ["manifest.xml"]) else { return Ok(None) };
    let InputFile { place, bytes } = archive.read(manifest, SPARE_MANIFEST_BYTES)?;
    let (text, _) = text::decode(&place, &bytes)?;
    let document = roxmltree::Document::parse(&text).map_err(|error| place.error(format!("not XML: {error}")))?;
    let root = document.descendants().find(|node| node.has_tag_name("dae_root")).and_then(|node| node.text());
    let Some(uri) = root.and_then(|uri| uri.trim().split('#').next()).filter(|uri| !uri.is_empty()) else {
        return Ok(None);
    };
    let locate = |path: &str| archive.locate(&path_parts(path));
    let found = locate(&percent_decode_str(uri).decode_utf8_lossy()).or_else(|| locate(uri));
    found.map(Some).ok_or_else(|| place.error(format!("it names \"{uri}\", which is not in the archive")))
}

fn nearest_the_top(archive: &Archive) -> Option<usize> {
    // macOS adds a "._" file beside each real one.
    let is_collada = |name: &String| name.ends_with(".dae") && !name.starts_with("._");
    let candidates = archive.paths.iter().enumerate().filter(|(_, path)| path.last().is_some_and(is_collada));
    candidates.min_by_key(|(_, path)| path.len()).map(|(index, _)| index)
}
