//! Which `<visual_scene>` a file shows, and which node an `<instance_node>` stands for.

use super::{
    asset::Assets,
    exporter::Exporter,
    xml::{Element, split_url},
};
use vizir_formats::{Result, WarningKind, Warnings};

/// Returns every `<visual_scene>` of a file.
pub fn all(root: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    root.all("library_visual_scenes").flat_map(|library| library.all("visual_scene"))
}

/// Returns the scene that a model's file shows, which may lie in another file.
pub fn of_model<'a>(root: Element<'a>, warnings: &mut Warnings) -> Result<Element<'a>> {
    of_file(root, warnings).ok_or_else(|| match scene_instance(root) {
        Some(instance) => {
            let fault = instance.describe_broken_link("url", "visual_scene");
            instance.error(format!("{fault}; with no <visual_scene> there is nothing to show"))
        }
        None => root.error("the file holds no <visual_scene>, so there is nothing to show"),
    })
}

fn scene_instance(root: Element<'_>) -> Option<Element<'_>> {
    root.child("scene")?.child("instance_visual_scene")
}

fn of_file<'a>(root: Element<'a>, warnings: &mut Warnings) -> Option<Element<'a>> {
    let linked = scene_instance(root).and_then(|instance| instance.link_or_warn("url", "visual_scene", warnings));
    linked.or_else(|| all(root).next())
}

/// Returns the `<node>` or the whole `<visual_scene>` that an `<instance_node>` stands for.
pub fn instanced_by<'a>(instance: Element<'a>, assets: &Assets<'a>, warnings: &mut Warnings) -> Option<Element<'a>> {
    if let Some(target) = linked_node(instance, "url", assets, warnings) {
        return Some(target);
    }
    let proxy = linked_node(instance, "proxy", assets, warnings);
    let outcome = if proxy.is_some() { "its proxy stands in" } else { "it is left out" };
    instance.warn(
        warnings,
        WarningKind::BrokenLink,
        format!("{}; {outcome}", instance.describe_broken_link("url", "node")),
    );
    proxy
}

fn linked_node<'a>(
    instance: Element<'a>,
    key: &str,
    assets: &Assets<'a>,
    warnings: &mut Warnings,
) -> Option<Element<'a>> {
    instance.link(key, "node").or_else(|| instance.link(key, "visual_scene")).or_else(|| {
        let url = split_url(instance.attribute(key)?);
        let file = instance.linked_file(url.path).filter(|&file| file != instance.root())?;
        // For an XRef scene OpenCOLLADA names that scene's root node, which it does not write. The root's name depends on
        // the language of 3ds Max.
        let names_root = url.fragment.eq_ignore_ascii_case("node-Scene_Root")
            || assets.of(instance).exporter == Exporter::Max && is_xref_scene(file);
        of_file(file, warnings).filter(|_| url.fragment.is_empty() || names_root)
    })
}

/// Whether OpenCOLLADA has written a file.
fn is_xref_scene(root: Element) -> bool {
    all(root).any(|scene| scene.attribute("id") == Some("MaxScene"))
}
