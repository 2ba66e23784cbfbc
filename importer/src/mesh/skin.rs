//! `<skin>`: each vertex's joints and weights.

use super::surface::Surface;
use crate::{
    animation::stack::{affine, checked},
    asset::Space,
    read::{document::Element, numbers::NO_INDEX},
};
use glam::{DAffine3, DMat4};
use vizir_formats::{Result, WarningKind, Warnings};

/// Joint indices are bytes, and joint 0 stands for the model itself.
const MAX_JOINTS: usize = 255;

/// The transform of the mesh before skinning, in the file's space.
pub fn bind_shape(skin: Element) -> Result<DAffine3> {
    let Some(element) = skin.child("bind_shape_matrix") else { return Ok(DAffine3::IDENTITY) };
    match element.finite()? {
        values if values.len() == 16 => Ok(affine(&values)),
        values => Err(element.error(format!("<bind_shape_matrix> holds {} numbers, and needs 16", values.len()))),
    }
}

/// Gives the surface its joint table and weights. The result names the joints from index 1 on.
pub fn bind<'a>(
    skin: Element<'a>,
    surface: &mut Surface,
    space: Space,
    warnings: &mut Warnings,
) -> Result<Vec<&'a str>> {
    let input = |parent: &'static str, semantic| {
        let input = skin.child(parent).and_then(|parent| parent.input(semantic));
        input.ok_or_else(|| skin.error(format!("the <skin> has no {semantic} input in <{parent}>")))
    };
    let names = input("joints", "JOINT")?.source_names(warnings)?;
    let inverse_binds = input("joints", "INV_BIND_MATRIX")?.source_finite(warnings)?.values;
    if inverse_binds.len() < 16 * names.len() {
        return Err(skin.error(format!("the <skin> has {} joints and fewer inverse bind matrices", names.len())));
    }
    let inputs = [input("vertex_weights", "JOINT")?, input("vertex_weights", "WEIGHT")?];
    let mut influences = influences(inputs, names.len(), warnings)?;
    if influences.len() < surface.positions.len() {
        skin.warn(warnings, WarningKind::Deformer, "some vertices have no weights, and stay where they are");
        influences.resize(surface.positions.len(), Vec::new());
    }

    // Joints that move no vertex take no place in the table.
    let (mut used, mut slots) = (Vec::new(), vec![0u8; names.len()]);
    for &(joint, _) in influences.iter().flatten().filter(|(joint, _)| *joint != NO_INDEX) {
        if slots[joint as usize] == 0 && used.len() < MAX_JOINTS {
            used.push(joint as usize);
            slots[joint as usize] = used.len() as u8;
        } else if slots[joint as usize] == 0 {
            skin.warn(warnings, WarningKind::Deformer, format!("joints past the first {MAX_JOINTS} move nothing"));
            break;
        }
    }
    let geometry = &mut surface.geometry;
    geometry.joints.push(glam::Mat4::IDENTITY.to_cols_array());
    for &joint in &used {
        let matrix = checked(skin, space.transform(&affine(&inverse_binds[16 * joint..][..16])))?;
        geometry.joints.push(DMat4::from(matrix).as_mat4().to_cols_array());
    }
    for &position in &surface.position_of {
        let influences = &influences[position as usize];
        let slot = |rank: usize| influences.get(rank).and_then(|&(joint, _)| slots.get(joint as usize));
        geometry.joint_indices.push(std::array::from_fn(|rank| slot(rank).copied().unwrap_or(0)));
        geometry.weights.push(quantise(influences));
    }
    Ok(used.into_iter().map(|joint| names[joint]).collect())
}

/// For each position, its four heaviest joints and their weights, heaviest first.
fn influences([joints, weights]: [Element; 2], count: usize, warnings: &mut Warnings) -> Result<Vec<Vec<(u32, f64)>>> {
    let table = joints.parent();
    table.count("count")?;
    let list = |name| table.child(name).map(Element::indices).transpose().map(Option::unwrap_or_default);
    let (sizes, indices, values) = (list("vcount")?, list("v")?, weights.source_finite(warnings)?.values);
    let offsets = [joints.count("offset")?.unwrap_or(0), weights.count("offset")?.unwrap_or(0)];
    let mut pairs = indices.chunks_exact(offsets[0].max(offsets[1]) + 1).map(|pair| offsets.map(|offset| pair[offset]));
    let (mut all, mut trimmed) = (Vec::new(), false);
    for size in sizes {
        let mut own = Vec::new();
        for _ in 0..size {
            let [joint, weight] = pairs.next().ok_or_else(|| table.error("<v> holds less than <vcount> adds up to"))?;
            let weight = values.get(weight as usize).filter(|_| joint == NO_INDEX || (joint as usize) < count);
            own.push((joint, *weight.ok_or_else(|| table.error("<v> names a joint or a weight that is not there"))?));
        }
        own.retain(|&(_, weight)| weight > 0.0);
        own.sort_by(|a, b| b.1.total_cmp(&a.1));
        trimmed |= own.len() > 4;
        own.truncate(4);
        all.push(own);
    }
    if trimmed {
        table.warn(warnings, WarningKind::Deformer, "a vertex keeps its four heaviest joints; the rest are left out");
    }
    Ok(all)
}

/// Bytes that add up to exactly 255.
fn quantise(influences: &[(u32, f64)]) -> [u8; 4] {
    let total: f64 = influences.iter().map(|(_, weight)| weight).sum();
    let byte = |rank: usize| influences.get(rank).map_or(0, |(_, weight)| (255.0 * weight / total).round() as u8);
    let [b, c, d] = [1, 2, 3].map(byte);
    [255 - b - c - d, b, c, d]
}
