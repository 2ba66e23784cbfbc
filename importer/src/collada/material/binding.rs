//! `<bind_material>`: which material an instance gives each primitive, and which UV sets its textures lie on.

use super::effect::Effect;
use crate::{collada::xml::Element, names};
use rustc_hash::FxHashMap;
use vizir_formats::{WarningKind, Warnings};

pub struct BoundMaterial<'a> {
    /// The `<material>`, unless there is none or its link is broken.
    pub material: Option<Element<'a>>,
    /// The `texcoord` names that are bound to the primitive's second UV set.
    pub second_uv_names: Vec<String>,
}

pub fn find<'a>(
    instance: Element<'a>,
    primitive: Element<'a>,
    second_uv_set: Option<usize>,
    warnings: &mut Warnings,
) -> BoundMaterial<'a> {
    let symbol = primitive.attribute("material");
    // Some exporters name the material itself in the primitive, or bind one material under another symbol.
    let direct = || primitive.link("material", "material");
    let sole = || bindings(instance).next().filter(|_| bindings(instance).count() == 1 && direct().is_none());
    let Some(binding) = bindings(instance).find(|binding| binding.attribute("symbol") == symbol).or_else(sole) else {
        let material = direct();
        if let Some(symbol) = symbol.filter(|_| material.is_none()) {
            let cause = format!("no material is bound to \"{}\"; plain grey is used", names::abridged(symbol));
            primitive.warn(warnings, WarningKind::Material, cause);
        }
        return BoundMaterial { material, second_uv_names: Vec::new() };
    };
    let on_second_set = uv_bindings(binding).filter(|&(_, set)| Some(set) == second_uv_set);
    BoundMaterial {
        material: binding.link_or_warn("target", "material", warnings),
        second_uv_names: on_second_set.map(|(name, _)| name.into()).collect(),
    }
}

/// The `<instance_material>`s of an `<instance_geometry>` or `<instance_controller>`.
fn bindings(instance: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    instance.all("bind_material").flat_map(Element::descendants).filter(|element| element.name() == "instance_material")
}

/// Each `texcoord` name that a binding ties to a UV set, with that set's number.
fn uv_bindings(binding: Element<'_>) -> impl Iterator<Item = (&str, usize)> {
    let inputs = binding.all("bind_vertex_input");
    inputs.filter_map(|input| Some((input.attribute("semantic")?, input.set_number("input_set")?)))
}

/// Tells which UV sets are drawn. Exporters bind every set of a mesh, whether or not a texture lies on it.
#[derive(Default)]
pub struct UsedUvSets<'a> {
    /// The `texcoord` names of each material's textures.
    names: FxHashMap<Element<'a>, Vec<&'a str>>,
}

impl<'a> UsedUvSets<'a> {
    /// Adds the sets that the textures of an instance's materials lie on to `sets`.
    pub fn collect(&mut self, instance: Element<'a>, sets: &mut Vec<usize>) {
        for binding in bindings(instance) {
            for (name, set) in uv_bindings(binding) {
                if !sets.contains(&set) && self.names_in(binding).contains(&name) {
                    sets.push(set);
                }
            }
        }
    }

    /// Faults in the material are reported when it is bound.
    fn names_in(&mut self, binding: Element<'a>) -> &[&'a str] {
        let Some(material) = binding.link("target", "material") else { return &[] };
        self.names.entry(material).or_insert_with(|| {
            let effect = Effect::read(material, &mut Warnings::default()).unwrap_or_default();
            effect.textures().map(|texture| texture.texcoord).collect()
        })
    }
}
