//! Gives the meshes that have a normal map their tangents: the file's own, or else those of MikkTSpace (Mikkelsen 2008),
//! which glTF asks for and bakers of normal maps assume.
//!
//! Only an image's texels may tell that it is a normal map, so this runs after welding. It splits the vertices whose
//! corners get different tangents, as at the seam of a mirrored UV layout.

use super::{gather::gather, mesh::ProcessedMesh, morph_tangents, textures::Textures, weld::Submesh};
use crate::source::{MeshInstance, SourceScene, pack_normal, pack_tangent};
use glam::{I16Vec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use vizir_formats::{
    geometry::{FurtherInfluence, Geometry},
    scene::Topology,
};

/// See [`pack_tangent`]. Zero stands for none, with which the shader works a tangent out at each pixel.
type Tangent = [i16; 4];

/// For each of a submesh's UV sets, whether some instance lays a normal map on it.
type MappedSets = [bool; 2];

pub fn add(scene: &SourceScene, drawn: &[&MeshInstance], textures: &Textures, meshes: &mut [ProcessedMesh]) {
    let mut wanted: FxHashMap<usize, Vec<MappedSets>> = FxHashMap::default();
    for instance in drawn {
        for (submesh, binding) in instance.materials.iter().enumerate() {
            let material = &scene.materials[binding.material];
            if let Some(map) = textures.normal_map(material).filter(|_| !material.unlit) {
                let sets = wanted.entry(instance.mesh).or_insert_with(|| vec![[false; 2]; instance.materials.len()]);
                sets[submesh][binding.uv_set_of(map)] = true;
            }
        }
    }
    meshes.par_iter_mut().enumerate().for_each(|(index, mesh)| {
        let own = std::mem::take(&mut mesh.own_tangents);
        let Some(sets) = wanted.get(&index) else { return };
        let corners = mesh.submeshes.par_iter().zip(own).zip(sets).map(|((submesh, own), sets)| {
            let count = submesh.range.batch_count as usize;
            match (own, sets.iter().position(|&is_mapped| is_mapped)) {
                // One tangent cannot serve two UV sets.
                _ if submesh.range.topology != Topology::TriangleList || *sets == [true; 2] => vec![[0; 4]; count],
                (_, None) => vec![[0; 4]; count],
                (Some(own), Some(_)) => (0..count).map(|corner| own.at(corner)).collect(),
                (None, Some(set)) => MikkTSpace::tangents(&mesh.geometry, submesh, set),
            }
        });
        let corners: Vec<_> = corners.collect();
        split_vertices(mesh, &corners);
    });
}

/// A submesh, as the library sees it.
struct MikkTSpace<'a> {
    geometry: &'a Geometry,
    triangles: &'a [[u32; 3]],
    uvs: &'a [[f32; 2]],
    corners: Vec<Tangent>,
}

impl<'a> MikkTSpace<'a> {
    /// Returns a tangent for each corner.
    fn tangents(geometry: &'a Geometry, submesh: &Submesh, uv_set: usize) -> Vec<Tangent> {
        let indices = &geometry.indices[submesh.range.batch_start as usize..][..submesh.range.batch_count as usize];
        let uvs = &geometry.uvs[uv_set];
        let mut mesh = Self { geometry, triangles: indices.as_chunks().0, uvs, corners: vec![[0; 4]; indices.len()] };
        if !uvs.is_empty() {
            bevy_mikktspace::generate_tangents(&mut mesh).expect("its error type has no values");
        }
        mesh.corners
    }
}

impl bevy_mikktspace::Geometry for MikkTSpace<'_> {
    fn num_faces(&self) -> usize {
        self.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.geometry.positions[self.triangles[face][corner] as usize]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        direction(self.geometry.normals[self.triangles[face][corner] as usize]).into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.uvs[self.triangles[face][corner] as usize].map(|value| if value.is_finite() { value } else { 0.0 })
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        if let Some([x, y, z, handedness]) = space.map(|space| space.tangent_encoded().map(f64::from)) {
            self.corners[3 * face + corner] = pack_tangent([x, y, z].into(), handedness);
        }
    }
}

fn direction(packed: [i16; 3]) -> Vec3 {
    I16Vec3::from(packed).as_vec3().normalize_or_zero()
}

/// Gives a mesh a vertex for each tangent that the corners of an old vertex have. `corners` go by submesh.
fn split_vertices(mesh: &mut ProcessedMesh, corners: &[Vec<Tangent>]) {
    let geometry = &mut mesh.geometry;
    // The old vertex and the tangent of each new one.
    let mut sources = Vec::with_capacity(geometry.positions.len());
    let mut tangents = Vec::with_capacity(geometry.positions.len());
    let mut first_copies = vec![None; geometry.positions.len()];
    let mut further_copies = FxHashMap::default();
    for (Submesh { range, .. }, corners) in mesh.submeshes.iter_mut().zip(corners) {
        let first_vertex = sources.len() as u32;
        for (index, &tangent) in geometry.indices[range.batch_start as usize..].iter_mut().zip(corners) {
            let next = sources.len() as u32;
            let mut copy = *first_copies[*index as usize].get_or_insert(next);
            if copy != next && tangents[copy as usize] != tangent {
                copy = *further_copies.entry((*index, tangent)).or_insert(next);
            }
            if copy == next {
                sources.push(*index);
                tangents.push(tangent);
            }
            *index = copy;
        }
        range.vertices = [first_vertex, sources.len() as u32 - 1];
    }

    let further = (0..).zip(&sources).flat_map(|(vertex, &source)| {
        geometry
            .further_influences_of(source as usize)
            .iter()
            .map(move |&further| FurtherInfluence { vertex, ..further })
    });
    geometry.further_influences = further.collect();
    geometry.positions = gather(&geometry.positions, &sources);
    geometry.normals = gather(&geometry.normals, &sources);
    geometry.joint_indices = gather(&geometry.joint_indices, &sources);
    geometry.weights = gather(&geometry.weights, &sources);
    geometry.colors = gather(&geometry.colors, &sources);
    geometry.uvs.iter_mut().for_each(|uvs| *uvs = gather(uvs, &sources));
    geometry.tangents = tangents.iter().map(|&[x, y, z, _]| [x, y, z]).collect();
    let bitangent = |(&normal, &[x, y, z, handedness]): (_, &Tangent)| {
        pack_normal((direction(normal).cross(direction([x, y, z])) * f32::from(handedness)).as_dvec3())
    };
    geometry.bitangents = geometry.normals.iter().zip(&tangents).map(bitangent).collect();
    morph_tangents::add(geometry, &mesh.submeshes, &sources);
}
