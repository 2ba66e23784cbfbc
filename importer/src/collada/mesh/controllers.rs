//! Resolves an instance through its `<controller>`s to its `<geometry>`.

use crate::collada::xml::Element;
use vizir_formats::{WarningKind, Warnings};

/// A geometry, perhaps morphed, and then perhaps skinned. Instances with equal chains share a mesh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ControllerChain<'a> {
    pub geometry: Element<'a>,
    pub morph: Option<Element<'a>>,
    pub skin: Option<Element<'a>>,
}

impl<'a> ControllerChain<'a> {
    pub fn of(instance: Element<'a>, warnings: &mut Warnings) -> Option<Self> {
        let mut referrer = instance;
        let mut morph = None;
        let mut skin = None;
        loop {
            let attribute = if referrer == instance { "url" } else { "source" };
            if referrer.name() != "instance_controller"
                && let Some(geometry) = referrer.link(attribute, "geometry")
            {
                return Some(Self { geometry, morph, skin });
            }
            let kind = if referrer.name() == "instance_geometry" { "geometry" } else { "controller" };
            let controller = referrer.link_or_warn(attribute, kind, warnings)?;
            referrer = match (controller.child("skin"), controller.child("morph")) {
                (Some(next), _) if skin.is_none() && morph.is_none() => *skin.insert(next),
                (_, Some(next)) if morph.is_none() => *morph.insert(next),
                _ => {
                    let cause = "a chain of controllers other than a skin over a morph is left out, with its mesh";
                    controller.warn(warnings, WarningKind::Deformer, cause);
                    return None;
                }
            };
        }
    }
}
