//! `<morph>`: other shapes of a mesh, and their weights.

use super::{controllers::ControllerChain, geometry::GeometryReader};
use crate::{
    collada::{
        animatable::{Animate, still},
        xml::Element,
    },
    source::{MorphOffset, MorphShape, MorphTarget},
};
use glam::Vec3;
use vizir_formats::{Result, WarningKind, Warnings};

/// The weights of all of a mesh's targets, which may belong to several morphs, one above another.
pub struct MorphWeights<'a> {
    /// The innermost comes first.
    morphs: Vec<Morph<'a>>,
}

pub struct Morph<'a> {
    /// The `<source>` of the weights, which channels animate.
    pub source: Element<'a>,
    /// The index of its first target among the mesh's.
    pub first_target: usize,
    weights: Vec<f64>,
    is_relative: bool,
}

impl<'a> Morph<'a> {
    pub fn target_count(&self) -> usize {
        self.weights.len()
    }

    fn first_weights(&self, count: usize, animate: Animate<'_, 'a>) -> Vec<f64> {
        let mut weights = self.weights[..count].to_vec();
        animate(self.source, &mut weights);
        weights
    }
}

impl<'a> MorphWeights<'a> {
    pub fn morphs(&self) -> &[Morph<'a>] {
        &self.morphs
    }

    /// Returns the `<source>`s that channels may animate.
    pub fn elements(&self) -> impl Iterator<Item = Element<'a>> {
        self.morphs.iter().map(|morph| morph.source)
    }

    /// Returns the `<source>`s of other morphs on which a morph's weights depend.
    pub fn elements_above(&self, morph: &Morph) -> impl Iterator<Item = Element<'a>> {
        self.normalised_above(morph).map(|above| above.source)
    }

    fn normalised_above(&self, morph: &Morph) -> impl Iterator<Item = &Morph<'a>> {
        let end = morph.first_target + morph.target_count();
        self.morphs.iter().filter(move |other| other.first_target >= end && !other.is_relative)
    }

    /// Returns the weight of one of a morph's targets, with the values that `animate` gives.
    pub fn at(&self, morph: &Morph<'a>, number: usize, animate: Animate<'_, 'a>) -> f64 {
        morph.first_weights(number + 1, animate)[number] * self.share_of(morph, animate)
    }

    /// A normalised morph gives what is under it the share that its own targets leave over.
    fn share_of(&self, morph: &Morph, animate: Animate<'_, 'a>) -> f64 {
        let rest = |above: &Morph<'a>| 1.0 - above.first_weights(above.target_count(), animate).iter().sum::<f64>();
        self.normalised_above(morph).map(rest).product()
    }
}

/// Reads a chain's `morphs` with the `reader` of the base mesh, which has `position_count` positions.
pub fn read<'a>(
    morphs: &[Element<'a>],
    position_count: usize,
    reader: &GeometryReader<'a, '_>,
    warnings: &mut Warnings,
) -> Result<Option<(Vec<MorphTarget>, MorphWeights<'a>)>> {
    let mut targets = Vec::new();
    let mut weights = MorphWeights { morphs: Vec::new() };
    for &morph in morphs.iter().rev() {
        let input = |semantic| {
            let input = morph.child("targets").and_then(|targets| targets.input(semantic));
            input.ok_or_else(|| morph.error(format!("the <morph> has no {semantic} input in <targets>")))
        };
        let ids = input("MORPH_TARGET")?.names(warnings)?;
        let weights_input = input("MORPH_WEIGHT")?;
        let mut values = weights_input.finite_table(warnings)?.values;
        values.resize(ids.len(), 0.0);
        let source = weights_input.require_link("source", "source")?;
        weights.morphs.push(Morph {
            source,
            first_target: targets.len(),
            weights: values,
            is_relative: is_relative(morph),
        });
        for id in ids {
            targets.push(read_target(morph, id, position_count, reader, warnings)?);
        }
    }
    for morph in weights.morphs() {
        let share = weights.share_of(morph, &still);
        for (target, weight) in targets[morph.first_target..].iter_mut().zip(&morph.weights) {
            target.weight = weight * share;
        }
    }
    Ok((!morphs.is_empty()).then_some((targets, weights)))
}

fn is_relative(morph: Element) -> bool {
    morph.attribute("method") == Some("RELATIVE")
}

/// Reads a target without its weight.
fn read_target<'a>(
    morph: Element<'a>,
    id: &str,
    position_count: usize,
    reader: &GeometryReader<'a, '_>,
    warnings: &mut Warnings,
) -> Result<MorphTarget> {
    let geometry = morph.resolve(id, "geometry").or_else(|| {
        let controller = morph.resolve(id, "controller")?;
        controller.warn(warnings, WarningKind::Deformer, "a morph target's own skin or morph is left out");
        Some(ControllerChain::of(controller, warnings)?.geometry)
    });
    let shape = geometry.map(|geometry| reader.read(geometry, warnings)).transpose()?.map(|(shape, _)| shape);
    let shape = shape.filter(|shape| shape.positions.len() == position_count).unwrap_or_else(|| {
        let cause = format!("the morph target \"{id}\" is missing or has other vertices, and moves nothing");
        morph.warn(warnings, WarningKind::Deformer, cause);
        Default::default()
    });
    let shape = if is_relative(morph) {
        // Offsets are directions, so the translation that was applied to them as positions is taken out again.
        let offsets = shape.positions.iter().map(|offset| (offset - reader.bind_shape.translation).as_vec3());
        let offsets = (0..).zip(offsets).map(|(position, offset)| MorphOffset { position, offset, normal: Vec3::ZERO });
        MorphShape::Offsets { offsets: offsets.collect(), place: shape.positions_place }
    } else {
        MorphShape::Whole(shape)
    };
    let name = geometry.and_then(Element::label).unwrap_or(id).into();
    Ok(MorphTarget { name, weight: 0.0, shape })
}
