//! Loads the Collada files that a model links to, such as 3ds Max's XRefs and Maya's references.
//!
//! Each file is read once, however many links lead to it, so files that name each other make no loop.

use super::xml::{Element, LinkedFile, XmlDocument, split_url};
use crate::{
    input::{FileFinder, FoundFile},
    limits, names,
};
use rustc_hash::{FxHashMap, FxHashSet};
use typed_arena::Arena;
use vizir_formats::{Result, SourceLocation, Warnings, text};

/// The first use of a path in a file's URLs.
struct NamedPath {
    path: String,
    place: SourceLocation,
}

/// Adds to `document` every file that its files name, and those that they name. `texts` keeps what they hold.
pub fn load<'a>(
    document: &mut XmlDocument<'a>,
    texts: &'a Arena<String>,
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut numbers: FxHashMap<FoundFile, usize> = finder.model().map(|model| (model.clone(), 0)).into_iter().collect();
    let mut link_count = 0;
    let mut file = 0;
    while file < document.file_count() {
        for NamedPath { path, place } in named_paths(document.root(file), &mut link_count)? {
            let target = match locate(&path, &place, finder) {
                Ok(found) if let Some(&number) = numbers.get(&found) => LinkedFile::Found(number),
                Ok(found) => {
                    let linked = finder.read(&found)?;
                    let (text, is_damaged) = text::decode(&linked.place, &linked.bytes)?;
                    let text = texts.alloc(text.into_owned());
                    let number = document.add_file(&linked.place, text, is_damaged, warnings)?;
                    numbers.insert(found, number);
                    LinkedFile::Found(number)
                }
                Err(cause) => LinkedFile::Missing(cause),
            };
            document.add_link(file, path, target);
        }
        file += 1;
    }
    Ok(())
}

fn locate(path: &str, place: &SourceLocation, finder: &mut FileFinder) -> Result<FoundFile, String> {
    if !is_collada(path) {
        return Err(format!("\"{}\" is no .dae file", names::abridged(path)));
    }
    finder.locate(path, place).map_err(|cause| cause.to_string())
}

fn is_collada(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("dae"))
}

/// Returns each path that a file's URLs hold, once. `link_count` counts those of all files against the limit.
fn named_paths(root: Element, link_count: &mut usize) -> Result<Vec<NamedPath>> {
    let mut seen = FxHashSet::default();
    let mut paths = Vec::new();
    for element in root.descendants() {
        for url in url_attributes(element.name()).iter().filter_map(|key| element.attribute(key)) {
            let url = split_url(url);
            // Exporters also write a bare id, with no `#`.
            let is_path = !url.path.is_empty() && (!url.fragment.is_empty() || is_collada(url.path));
            if is_path && seen.insert(url.path) {
                *link_count += 1;
                if *link_count > limits::COLLADA_XREFS {
                    let cause = format!("the files name other files past the limit of {}", limits::COLLADA_XREFS);
                    return Err(element.limit_error(cause));
                }
                paths.push(NamedPath { path: url.path.into(), place: element.place() });
            }
        }
    }
    Ok(paths)
}

/// The attributes of an element that may lead to another file, for the things that are imported.
fn url_attributes(name: &str) -> &'static [&'static str] {
    match name {
        "instance_node" => &["url", "proxy"],
        "instance_geometry"
        | "instance_controller"
        | "instance_camera"
        | "instance_light"
        | "instance_effect"
        | "instance_image"
        | "instance_animation"
        | "instance_visual_scene" => &["url"],
        "instance_material" => &["target"],
        "skin" | "morph" | "input" | "channel" => &["source"],
        _ => &[],
    }
}
