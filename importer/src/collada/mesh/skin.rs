//! `<skin>`: its joints, and their influences on each position.

use super::primitive::offset;
use crate::{
    collada::{transform::from_rows, xml::Element},
    source::{AxisConversion, Influence, Joint, NO_INDEX, Skin},
};
use glam::DAffine3;
use vizir_formats::{Result, WarningKind, Warnings};

/// The transform of the mesh before skinning, in the skin's own unit and axes.
pub fn bind_shape(skin: Element) -> Result<DAffine3> {
    let Some(element) = skin.child("bind_shape_matrix") else { return Ok(DAffine3::IDENTITY) };
    match element.finite_floats()? {
        values if values.len() == 16 => Ok(from_rows(&values)),
        values => Err(element.error(format!("<bind_shape_matrix> holds {} numbers, and needs 16", values.len()))),
    }
}

pub fn read(skin: Element, position_count: usize, axes: AxisConversion, warnings: &mut Warnings) -> Result<Skin> {
    let input = |parent: &'static str, semantic| {
        let input = skin.child(parent).and_then(|parent| parent.input(semantic));
        input.ok_or_else(|| skin.error(format!("the <skin> has no {semantic} input in <{parent}>")))
    };
    let names = input("joints", "JOINT")?.names(warnings)?;
    let inverse_binds = input("joints", "INV_BIND_MATRIX")?.finite_table(warnings)?.values;
    if inverse_binds.len() < 16 * names.len() {
        return Err(skin.error(format!("the <skin> has {} joints and fewer inverse bind matrices", names.len())));
    }
    let joints = names.iter().zip(inverse_binds.as_chunks::<16>().0);
    let joints =
        joints.map(|(&name, rows)| Joint { name: name.into(), inverse_bind: axes.transform(&from_rows(rows)) });

    let joint_input = input("vertex_weights", "JOINT")?;
    let mut influences = read_influences(joint_input, input("vertex_weights", "WEIGHT")?, names.len(), warnings)?;
    if influences.len() < position_count {
        skin.warn(warnings, WarningKind::Deformer, "some vertices have no weights, and stay where they are");
        influences.resize(position_count, Vec::new());
    }
    Ok(Skin {
        place: skin.place(),
        joints: joints.collect(),
        influences,
        influences_place: joint_input.parent().place(),
    })
}

/// Reads the `<vertex_weights>` that holds these two inputs.
fn read_influences(
    joint_input: Element,
    weight_input: Element,
    joint_count: usize,
    warnings: &mut Warnings,
) -> Result<Vec<Vec<Influence>>> {
    let table = joint_input.parent();
    table.count("count")?;
    let list = |name| table.child(name).map(Element::indices).transpose().map(Option::unwrap_or_default);
    let counts = list("vcount")?;
    let indices = list("v")?;
    let weights = weight_input.finite_table(warnings)?.values;
    let joint_offset = offset(joint_input)?;
    let weight_offset = offset(weight_input)?;
    let mut rows = indices.chunks_exact(joint_offset.max(weight_offset) + 1);
    let mut next_influence = || {
        let row = rows.next().ok_or_else(|| table.error("<v> holds less than <vcount> adds up to"))?;
        let joint = row[joint_offset];
        let weight =
            weights.get(row[weight_offset] as usize).filter(|_| joint == NO_INDEX || (joint as usize) < joint_count);
        Ok(Influence {
            joint,
            weight: *weight.ok_or_else(|| table.error("<v> names a joint or a weight that is not there"))?,
        })
    };
    counts.into_iter().map(|count| (0..count).map(|_| next_influence()).collect()).collect()
}
