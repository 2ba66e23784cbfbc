//! Resolves an instance through its `<controller>`s to its `<geometry>`.

use crate::{collada::xml::Element, limits};
use vizir_formats::{WarningKind, Warnings};

/// A geometry and its deformers. Instances with equal chains share a mesh.
///
/// Morphs apply before a skin, wherever they stand in the chain. For a morph above a skin that changes nothing in the
/// bind pose, and in any other pose the morph's offsets turn with the joints.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ControllerChain<'a> {
    pub geometry: Element<'a>,
    /// The outermost comes first, as it does in `skins`.
    pub morphs: Vec<Element<'a>>,
    pub skins: Vec<Element<'a>>,
}

impl<'a> ControllerChain<'a> {
    /// Returns the chain of an `<instance_geometry>` or an `<instance_controller>`.
    pub fn of_instance(instance: Element<'a>, warnings: &mut Warnings) -> Option<Self> {
        let kind = if instance.name() == "instance_geometry" { "geometry" } else { "controller" };
        Self::of(instance.link_or_warn("url", kind, warnings)?, warnings)
    }

    /// Returns the geometry and its deformers.
    pub fn elements(&self) -> impl Iterator<Item = Element<'a>> {
        self.morphs.iter().chain(&self.skins).copied().chain([self.geometry])
    }

    /// Returns the chain of a `<geometry>` or a `<controller>`.
    pub fn of(first: Element<'a>, warnings: &mut Warnings) -> Option<Self> {
        let mut chain = Self { geometry: first, morphs: Vec::new(), skins: Vec::new() };
        while chain.geometry.name() == "controller" {
            let deformer = chain.geometry.children().find(|child| matches!(child.name(), "skin" | "morph"));
            let Some(deformer) = deformer else {
                chain.geometry.warn(warnings, WarningKind::Deformer, "a controller with no skin or morph is left out");
                return None;
            };
            if chain.morphs.len() + chain.skins.len() == limits::COLLADA_CONTROLLERS {
                let cause = format!("controllers loop, or are chained more than {} deep", limits::COLLADA_CONTROLLERS);
                first.warn(warnings, WarningKind::Deformer, format!("{cause}; their mesh is left out"));
                return None;
            }
            if deformer.name() == "skin" { &mut chain.skins } else { &mut chain.morphs }.push(deformer);
            let geometry = deformer.link("source", "geometry");
            chain.geometry = geometry.or_else(|| deformer.link_or_warn("source", "controller", warnings))?;
        }
        Some(chain)
    }
}
