//! Turns morph targets into sparse differences from a mesh's welded vertices.

use super::{
    validate,
    weld::{WeldedMesh, weld},
};
use crate::{
    names::UniqueNames,
    source::{MeshShape, MorphTarget, is_usable_position},
};
use glam::{DVec3, I16Vec3, Vec3};
use vizir_formats::{Result, Warnings, geometry::Morph};

/// Returns each target's differences from `welded`, which was made of `base`.
pub fn differences(
    targets: &[MorphTarget],
    base: &MeshShape,
    welded: &WeldedMesh,
    warnings: &mut Warnings,
) -> Result<Vec<Morph>> {
    let mut names = UniqueNames::default();
    let mut morphs = Vec::with_capacity(targets.len());
    for MorphTarget { name, shape, is_relative, .. } in targets {
        validate::shape(shape, warnings)?;
        let name = names.binary_name(name);
        morphs.push(if *is_relative {
            sparse(name, welded, &shape.positions, &[])
        } else {
            let offsets = Vec::from_iter(shape.positions.iter().zip(&base.positions).map(|(to, from)| to - from));
            sparse(name, welded, &offsets, &normal_offsets(welded, &weld(shape)))
        });
    }
    Ok(morphs)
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

/// `position_offsets` go by position and `normal_offsets` by vertex. Either may be empty.
fn sparse(name: String, base: &WeldedMesh, position_offsets: &[DVec3], normal_offsets: &[Vec3]) -> Morph {
    let mut morph = Morph { name, ..Morph::default() };
    let [positions, normals, ..] = &mut morph.differences;
    for (vertex, &position) in base.position_indices.iter().enumerate() {
        let offset = position_offsets.get(position as usize).copied().unwrap_or_default();
        let normal_offset = normal_offsets.get(vertex).copied().unwrap_or_default();
        if is_usable_position(offset) && (offset != DVec3::ZERO || normal_offset != Vec3::ZERO) {
            morph.vertices.push(vertex as u32);
            positions.push(offset.as_vec3().into());
            normals.push(normal_offset.into());
        }
    }
    morph
}
