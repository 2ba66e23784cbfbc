//! A `<node>`'s visibility, and 3ds Max's object properties, from its extras.

use super::xml::Element;
use crate::source::NodeFlags;

/// Returns a node's flags, given those of its parent.
pub fn flags(node: Element, parent: NodeFlags) -> NodeFlags {
    // 3ds Max puts a mesh whose pivot is off centre into a nameless child, and its properties on the parent.
    let is_pivot = node.label().is_none() && node.parent().name() == "node";
    let mut flags = if is_pivot { NodeFlags { visible: true, ..parent } } else { NodeFlags::default() };
    for extra in node.extras() {
        let flag = match extra.name() {
            "visibility" => &mut flags.visible,
            "cast_shadows" => &mut flags.meshes.casts_shadows,
            "receive_shadows" => &mut flags.meshes.receives_shadows,
            "primary_visibility" => &mut flags.meshes.seen_by_cameras,
            _ => continue,
        };
        *flag = extra.switch().unwrap_or(*flag);
    }
    flags
}
