//! Turns morph targets into sparse differences from a mesh's welded vertices.

use super::{
    validate,
    weld::{WeldedMesh, weld},
};
use crate::{
    names::UniqueNames,
    source::{MeshShape, MorphOffset, MorphShape, MorphTarget, is_usable_position},
};
use glam::{DVec3, I16Vec3, Vec3};
use vizir_formats::{Result, SourceLocation, Warnings, geometry::Morph};

/// Returns each target's differences from `welded`, which was made of `base`.
pub fn differences(
    targets: &[MorphTarget],
    base: &MeshShape,
    welded: &WeldedMesh,
    warnings: &mut Warnings,
) -> Result<Vec<Morph>> {
    let mut names = UniqueNames::default();
    let mut morphs = Vec::with_capacity(targets.len());
    let mut by_position = Vec::from_iter(welded.position_indices.iter().copied().zip(0..));
    by_position.sort_unstable();
    for MorphTarget { name, shape, .. } in targets {
        let mut morph = Morph { name: names.binary_name(name), ..Morph::default() };
        match shape {
            MorphShape::Whole(shape) => {
                validate::shape(shape, warnings)?;
                add_whole(&mut morph, shape, base, welded);
            }
            MorphShape::Offsets { place, offsets } => add_offsets(&mut morph, place, offsets, &by_position)?,
        }
        morphs.push(morph);
    }
    Ok(morphs)
}

fn add_whole(morph: &mut Morph, shape: &MeshShape, base: &MeshShape, welded: &WeldedMesh) {
    let normal_offsets = normal_offsets(welded, &weld(shape));
    for ((vertex, &position), normal) in (0..).zip(&welded.position_indices).zip(normal_offsets) {
        let position = position as usize;
        let offset = shape.positions.get(position).map_or(DVec3::ZERO, |to| to - base.positions[position]);
        add(morph, vertex, offset, normal);
    }
}

/// `by_position` is each welded vertex after its position, sorted. The work follows the offsets and not the mesh, since
/// a face has hundreds of targets that each move a small part of it.
fn add_offsets(
    morph: &mut Morph,
    place: &SourceLocation,
    offsets: &[MorphOffset],
    by_position: &[(u32, u32)],
) -> Result<()> {
    let mut by_vertex = Vec::with_capacity(offsets.len());
    for offset in offsets {
        let from_first = &by_position[by_position.partition_point(|&(position, _)| position < offset.position)..];
        let vertices = from_first.iter().take_while(|&&(position, _)| position == offset.position);
        by_vertex.extend(vertices.map(|&(_, vertex)| (vertex, offset)));
    }
    by_vertex.sort_by_key(|&(vertex, _)| vertex);
    for (vertex, offset) in by_vertex {
        if !is_usable_position(offset.offset.as_dvec3()) {
            return Err(place.error(validate::unusable_position(offset.position)));
        }
        add(morph, vertex, offset.offset.as_dvec3(), offset.normal);
    }
    Ok(())
}

/// Returns the change of each of the base's normals. Normals belong to corners, so they can be compared only where both
/// meshes have the same corner.
fn normal_offsets(base: &WeldedMesh, target: &WeldedMesh) -> Vec<Vec3> {
    let position = |mesh: &WeldedMesh, vertex: u32| mesh.position_indices[vertex as usize];
    let normal =
        |mesh: &WeldedMesh, vertex: u32| I16Vec3::from(mesh.geometry.normals[vertex as usize]).as_vec3() / 32767.0;
    let mut offsets = vec![Vec3::ZERO; base.position_indices.len()];
    for (&from, &to) in base.geometry.indices.iter().zip(&target.geometry.indices) {
        if position(base, from) == position(target, to) {
            offsets[from as usize] = normal(target, to) - normal(base, from);
        }
    }
    offsets
}

fn add(morph: &mut Morph, vertex: u32, offset: DVec3, normal: Vec3) {
    if is_usable_position(offset) && normal.is_finite() && (offset != DVec3::ZERO || normal != Vec3::ZERO) {
        let [positions, normals, ..] = &mut morph.differences;
        morph.vertices.push(vertex);
        positions.push(offset.as_vec3().into());
        normals.push(normal.into());
    }
}
