//! `<morph>`: other shapes of a mesh, as differences from it.

use super::surface::Surface;
use crate::{animation::clip::Weights, names::Unique, read::document::Element};
use glam::{DVec3, I16Vec3};
use vizir_formats::{Result, WarningKind, Warnings, geometry::Morph};

/// Adds the targets to `base`. `read` reads a target's `<geometry>` as the base was read, and `origin` is where that
/// puts the point 0, 0, 0.
pub fn attach<'a>(
    morph: Element<'a>,
    (base, origin): (&mut Surface, DVec3),
    read: impl Fn(Element<'a>, &mut Warnings) -> Result<Surface<'a>>,
    warnings: &mut Warnings,
) -> Result<Weights<'a>> {
    let input = |semantic| {
        let input = morph.child("targets").and_then(|targets| targets.input(semantic));
        input.ok_or_else(|| morph.error(format!("the <morph> has no {semantic} input in <targets>")))
    };
    let (ids, weights) = (input("MORPH_TARGET")?.source_names(warnings)?, input("MORPH_WEIGHT")?);
    let mut stated = weights.source_finite(warnings)?.values;
    stated.resize(ids.len(), 0.0);
    let (relative, mut names) = (morph.get("method") == Some("RELATIVE"), Unique::default());
    for id in ids {
        let element = morph.resolve(id, "geometry");
        let name = element.and_then(Element::label).unwrap_or(id);
        let mut target = Morph { name: names.name(&name[..name.floor_char_boundary(240)]), ..Morph::default() };
        match element.map(|element| read(element, warnings)).transpose()? {
            Some(shape) if shape.positions.len() == base.positions.len() => {
                differences(base, &shape, relative.then_some(origin), &mut target);
            }
            _ => {
                let cause = format!("the morph target \"{id}\" is missing or has other vertices, and moves nothing");
                morph.warn(warnings, WarningKind::Deformer, cause);
            }
        }
        base.geometry.morphs.push(target);
    }
    let names = base.geometry.morphs.iter().map(|target| target.name.clone()).collect();
    Ok(Weights { source: weights.require("source", "source")?, stated, names })
}

/// A relative target holds differences already, from the point given.
fn differences(base: &Surface, shape: &Surface, relative: Option<DVec3>, target: &mut Morph) {
    // Normals belong to corners, so they can be compared only where both meshes have the same corner.
    let mut turns = vec![glam::Vec3::ZERO; base.position_of.len()];
    for (&ours, &theirs) in base.geometry.indices.iter().zip(&shape.geometry.indices).filter(|_| relative.is_none()) {
        let (ours, theirs) = (ours as usize, theirs as usize);
        if base.position_of[ours] == shape.position_of[theirs] {
            let normal = |packed| I16Vec3::from_array(packed).as_vec3() / 32767.0;
            turns[ours] = normal(shape.geometry.normals[theirs]) - normal(base.geometry.normals[ours]);
        }
    }
    for (vertex, (&position, turn)) in (0..).zip(base.position_of.iter().zip(turns)) {
        let shift = shape.positions[position as usize] - relative.unwrap_or(base.positions[position as usize]);
        if shift.is_finite() && (shift != DVec3::ZERO || turn != glam::Vec3::ZERO) {
            target.vertices.push(vertex);
            target.differences[0].push(shift.as_vec3().into());
            target.differences[1].push(turn.into());
        }
    }
}
