//! `<morph>`: other shapes of a mesh, and their weights.

use super::geometry::GeometryReader;
use crate::{
    collada::xml::Element,
    source::{MorphOffset, MorphShape, MorphTarget},
};
use glam::Vec3;
use vizir_formats::{Result, WarningKind, Warnings};

pub struct Morph<'a> {
    pub targets: Vec<MorphTarget>,
    /// The `<source>` of the weights, which channels animate.
    pub weights: Element<'a>,
}

/// Reads the targets with the `reader` of the base mesh, which has `position_count` positions.
pub fn read<'a>(
    morph: Element<'a>,
    position_count: usize,
    reader: &GeometryReader,
    warnings: &mut Warnings,
) -> Result<Morph<'a>> {
    let input = |semantic| {
        let input = morph.child("targets").and_then(|targets| targets.input(semantic));
        input.ok_or_else(|| morph.error(format!("the <morph> has no {semantic} input in <targets>")))
    };
    let ids = input("MORPH_TARGET")?.names(warnings)?;
    let weights_input = input("MORPH_WEIGHT")?;
    let mut weights = weights_input.finite_table(warnings)?.values;
    weights.resize(ids.len(), 0.0);
    let is_relative = morph.attribute("method") == Some("RELATIVE");
    let mut targets = Vec::with_capacity(ids.len());
    for (id, weight) in ids.into_iter().zip(weights) {
        let geometry = morph.resolve(id, "geometry");
        let shape = geometry.map(|geometry| reader.read(geometry, warnings)).transpose()?.map(|(shape, _)| shape);
        let shape = shape.filter(|shape| shape.positions.len() == position_count).unwrap_or_else(|| {
            let cause = format!("the morph target \"{id}\" is missing or has other vertices, and moves nothing");
            morph.warn(warnings, WarningKind::Deformer, cause);
            Default::default()
        });
        let shape = if is_relative {
            // Offsets are directions, so the translation that was applied to them as positions is taken out again.
            let offsets = shape.positions.iter().map(|offset| (offset - reader.transform.translation).as_vec3());
            let offsets =
                (0..).zip(offsets).map(|(position, offset)| MorphOffset { position, offset, normal: Vec3::ZERO });
            MorphShape::Offsets { offsets: offsets.collect(), place: shape.positions_place }
        } else {
            MorphShape::Whole(shape)
        };
        let name = geometry.and_then(Element::label).unwrap_or(id).into();
        targets.push(MorphTarget { name, weight, shape });
    }
    Ok(Morph { targets, weights: weights_input.require_link("source", "source")? })
}
