//! A `<node>`'s visibility, and 3ds Max's object properties, from its extras.

use super::xml::Element;
use crate::source::NodeFlags;
use vizir_formats::{WarningKind, Warnings};

/// Returns a node's flags, given those of its parent.
pub fn flags(node: Element, parent: NodeFlags, warnings: &mut Warnings) -> NodeFlags {
    // 3ds Max puts a mesh whose pivot is off centre into a nameless child, and its properties on the parent.
    let is_pivot = node.label().is_none() && node.parent().name() == "node";
    let mut flags = if is_pivot { NodeFlags { visible: true, ..parent } } else { NodeFlags::default() };
    let mut unreflected = None;
    for extra in node.extras() {
        let flag = match extra.name() {
            "visibility" => &mut flags.visible,
            "cast_shadows" => &mut flags.meshes.casts_shadows,
            "receive_shadows" => &mut flags.meshes.receives_shadows,
            "primary_visibility" => &mut flags.meshes.seen_by_cameras,
            "secondary_visibility" => {
                unreflected = Some(extra).filter(|extra| extra.switch() == Some(false));
                continue;
            }
            _ => continue,
        };
        *flag = extra.switch().unwrap_or(*flag);
    }
    if let Some(extra) = unreflected.filter(|_| flags.meshes.seen_by_cameras) {
        extra.warn(warnings, WarningKind::Unsupported, "an object that reflections should not show is shown in them");
    }
    flags
}
