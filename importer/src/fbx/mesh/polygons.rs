//! A polygon mesh's faces and vertex attributes.

use super::{
    Request, Shape,
    smoothing::{self, Smoothing},
};
use crate::{
    fbx::{context::Context, properties::vector},
    source::{Attribute, CornerIndices, MAX_UV_SETS, MeshShape, Primitive, Triangulator, pack_normal, pack_tangent},
};
use glam::DVec3;
use rustc_hash::FxHashMap;
use std::{borrow::Cow, sync::Arc};
use ufbx::{Mesh, SubdivisionDisplayMode};
use vizir_formats::{Result, WarningKind, Warnings, scene::Topology};

/// An attribute's values, and an index into them for each of the mesh's corners.
struct Layer<'a, Values> {
    values: Values,
    indices: Cow<'a, [u32]>,
}

/// The corners of one material's triangles and lines.
#[derive(Clone, Default)]
struct Corners {
    triangles: Vec<u32>,
    lines: Vec<u32>,
}

pub fn read(mesh: &Mesh, smoothing: Option<Smoothing>, request: &Request, context: &Context) -> Result<Shape> {
    let place = &request.place;
    let mut warnings = Warnings::default();
    if mesh.vertex_indices.iter().any(|&index| index as usize >= mesh.vertices.len()) {
        return Err(place.error("a face uses a vertex that is not there"));
    }
    let is_subdivided =
        mesh.subdivision_render_levels > 0 && mesh.subdivision_display_mode != SubdivisionDisplayMode::Disabled;
    let omissions = [
        (mesh.num_point_faces > 0, "points are left out"),
        (mesh.color_sets.len() > 1, "only the first set of vertex colours is kept"),
        (mesh.uv_sets.len() > MAX_UV_SETS, "only two UV sets are kept, those with textures first"),
        (is_subdivided, "the subdivision surface is left out, and its cage is used; apply it before exporting"),
    ];
    for (_, cause) in omissions.into_iter().filter(|&(applies, _)| applies) {
        warnings.add(WarningKind::Geometry, place, cause);
    }

    let positions = positions(mesh, request.is_deformed);
    let pack = |normal: &ufbx::Vec3| pack_normal(context.axes.rotation * vector(normal));
    let stated = &mesh.vertex_normal;
    let made = if stated.exists { None } else { smoothing::normals(mesh, smoothing) };
    let normals = match &made {
        Some(made) => Some(layer(&made.values, &made.indices, &positions, [0; 3], pack)),
        None => stated.exists.then(|| layer(&stated.values, &stated.indices, &positions, [0; 3], pack)),
    };
    let tangents = request.normal_map_uv_name.as_ref().and_then(|name| tangents(mesh, name, &positions, context));
    let uv_sets = chosen_uv_sets(mesh, &request.uv_names);
    let second_uv_name = uv_sets.get(1).filter(|set| !set.name.is_empty() && *set.name != *uv_sets[0].name);
    let uvs = uv_sets.iter().map(|set| &set.vertex_uv);
    let convert_uv = |uv: &ufbx::Vec2| [uv.x, uv.y].map(finite_f32);
    let uv_layers = Vec::from_iter(uvs.map(|uvs| layer(&uvs.values, &uvs.indices, &positions, [0.0; 2], convert_uv)));
    let colors = mesh.vertex_color.exists.then(|| {
        let ufbx::VertexVec4 { values, indices, .. } = &mesh.vertex_color;
        layer(values, indices, &positions, [u8::MAX; 4], |color| {
            [color.x, color.y, color.z, color.w].map(|channel| (255.0 * channel).round() as u8)
        })
    });

    let mut primitives = Vec::new();
    let mut slots = Vec::new();
    for (slot, Corners { triangles, lines }) in corners(mesh, request.slot_count, context).into_iter().enumerate() {
        for (topology, corners) in [(Topology::TriangleList, triangles), (Topology::LineList, lines)] {
            if corners.is_empty() {
                continue;
            }
            let mut lists = IndexLists { corners: &corners, request, made: Vec::new() };
            slots.push(slot);
            primitives.push(Primitive {
                topology,
                positions: lists.gather(&positions.indices, "position"),
                normals: normals.as_ref().map(|layer| lists.attribute(layer, "normal")),
                tangents: tangents.as_ref().map(|layer| lists.attribute(layer, "tangent")),
                uv_sets: uv_layers.iter().map(|layer| lists.attribute(layer, "UV")).collect(),
                colors: colors.as_ref().map(|layer| lists.attribute(layer, "colour")),
            });
        }
    }
    let (mut positions, points) = (positions.values, context.axes.points());
    positions.iter_mut().for_each(|position| *position = points.transform_point3(*position));
    Ok(Shape {
        shape: MeshShape { positions, positions_place: place.clone(), primitives },
        slots,
        second_uv_name: second_uv_name.map(|set| set.name.to_string()),
        warnings,
    })
}

fn finite_f32(value: f64) -> f32 {
    Some(value as f32).filter(|value| value.is_finite()).unwrap_or(0.0)
}

/// Returns the positions in the file's space.
///
/// Some exporters write one for each corner, and the meshes of an OBJ file may all share one list. Only those that are used
/// are then kept. Equal ones are merged too, unless deformers or the normals that are yet to be made tell them apart.
fn positions(mesh: &Mesh, is_deformed: bool) -> Layer<'_, Vec<DVec3>> {
    if is_deformed || mesh.vertices.len() < mesh.vertex_indices.len() {
        return Layer {
            values: mesh.vertices.iter().map(vector).collect(),
            indices: Cow::Borrowed(&mesh.vertex_indices),
        };
    }
    let mut values = Vec::new();
    let mut kept = FxHashMap::with_capacity_and_hasher(mesh.vertex_indices.len() / 4, Default::default());
    let index_of = |&index: &u32| {
        let position = vector(&mesh.vertices[index as usize]);
        let key = if mesh.vertex_normal.exists { position.to_array().map(f64::to_bits) } else { [index.into(), 0, 0] };
        *kept.entry(key).or_insert_with(|| {
            values.push(position);
            values.len() as u32 - 1
        })
    };
    let indices = mesh.vertex_indices.iter().map(index_of).collect();
    values.shrink_to_fit();
    Layer { values, indices }
}

/// Converts an attribute. A corner that lacks it gets `missing`.
fn layer<'a, Stated, T: Copy + PartialEq>(
    stated: &[Stated],
    indices: &'a [u32],
    positions: &Layer<Vec<DVec3>>,
    missing: T,
    convert: impl Fn(&Stated) -> T,
) -> Layer<'a, Arc<[T]>> {
    let corner_count = positions.indices.len();
    if stated.len() < corner_count
        && indices.len() == corner_count
        && indices.iter().all(|&it| (it as usize) < stated.len())
    {
        return Layer { values: stated.iter().map(convert).collect(), indices: indices.into() };
    }
    // Most files have a normal for each corner, which is mostly that of the last corner at the same position.
    let mut values = Vec::with_capacity(positions.values.len());
    let mut last_at_position = vec![u32::MAX; positions.values.len()];
    let index_of = |(corner, &position): (usize, &u32)| {
        let value = indices.get(corner).and_then(|&index| stated.get(index as usize)).map_or(missing, &convert);
        let last = &mut last_at_position[position as usize];
        if values.get(*last as usize) != Some(&value) {
            *last = values.len() as u32;
            values.push(value);
        }
        *last
    };
    let indices = positions.indices.iter().enumerate().map(index_of).collect();
    Layer { values: values.into(), indices }
}

/// Returns the tangents of the UV set that a normal map lies on, if the file has them.
fn tangents(
    mesh: &Mesh,
    uv_name: &str,
    positions: &Layer<Vec<DVec3>>,
    context: &Context,
) -> Option<Layer<'static, Arc<[[i16; 4]]>>> {
    let set = mesh.uv_sets.get(uv_set_named(mesh, uv_name))?;
    let frame = [&mesh.vertex_normal, &set.vertex_tangent, &set.vertex_bitangent];
    if !frame.iter().all(|attribute| attribute.exists) {
        return None;
    }
    let pack = |&corner: &u32| {
        let [normal, tangent, bitangent] = frame.map(|attribute| {
            let stated = attribute.indices.get(corner as usize).and_then(|&index| attribute.values.get(index as usize));
            context.axes.rotation * stated.map_or(DVec3::ZERO, vector)
        });
        pack_tangent(tangent, normal.cross(tangent).dot(bitangent))
    };
    let corners = Vec::from_iter(0..mesh.num_indices as u32);
    let Layer { values, indices } = layer(&corners, &corners, positions, [0; 4], pack);
    Some(Layer { values, indices: indices.into_owned().into() })
}

/// A texture that names no set of the mesh lies on its first.
fn uv_set_named(mesh: &Mesh, name: &str) -> usize {
    mesh.uv_sets.iter().position(|set| set.name == name).unwrap_or(0)
}

/// Returns the UV sets to keep, in the file's order.
fn chosen_uv_sets<'a>(mesh: &'a Mesh, names: &[String]) -> Vec<&'a ufbx::UvSet> {
    let mut chosen = Vec::new();
    for set in names.iter().map(|name| uv_set_named(mesh, name)).chain(0..mesh.uv_sets.len()) {
        if chosen.len() < MAX_UV_SETS && set < mesh.uv_sets.len() && !chosen.contains(&set) {
            chosen.push(set);
        }
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|set| &mesh.uv_sets[set]).collect()
}

/// Triangulates the faces, and sorts them by material slot.
fn corners(mesh: &Mesh, slot_count: usize, context: &Context) -> Vec<Corners> {
    let mut slots = vec![Corners::default(); slot_count.max(1)];
    let mut triangulator = Triangulator::default();
    let point = |corner: u32| vector(&mesh.vertices[mesh.vertex_indices[corner as usize] as usize]).into();
    for (index, face) in mesh.faces.iter().enumerate() {
        let slot = mesh.face_material.get(index).map(|&slot| slot as usize).filter(|&slot| slot < slot_count);
        let Corners { triangles, lines } = &mut slots[slot.unwrap_or(0)];
        let corners = face.index_begin..face.index_begin + face.num_indices;
        match face.num_indices {
            // Maya calls a face that is not drawn a hole.
            _ if mesh.face_hole.get(index) == Some(&true) => {}
            0 | 1 => {}
            2 => lines.extend(corners),
            3 => triangles.extend(corners),
            _ => triangulator.triangulate(corners, &[], point, triangles),
        }
    }
    if context.is_mirrored() {
        slots
            .iter_mut()
            .flat_map(|slot| slot.triangles.as_chunks_mut::<3>().0)
            .for_each(|triangle| triangle.swap(1, 2));
    }
    slots
}

/// Makes the index lists of one primitive, and shares those that are equal.
struct IndexLists<'a> {
    corners: &'a [u32],
    request: &'a Request,
    made: Vec<Arc<[u32]>>,
}

impl IndexLists<'_> {
    fn gather(&mut self, by_corner: &[u32], semantic: &str) -> CornerIndices {
        let gathered = || self.corners.iter().map(|&corner| by_corner[corner as usize]);
        let equal = self.made.iter().find(|list| gathered().eq(list.iter().copied()));
        let indices = equal.cloned().unwrap_or_else(|| gathered().collect());
        self.made.push(indices.clone());
        CornerIndices { place: self.request.place.clone(), semantic: semantic.into(), indices }
    }

    fn attribute<T>(&mut self, layer: &Layer<Arc<[T]>>, semantic: &str) -> Attribute<T> {
        Attribute { values: layer.values.clone(), corners: self.gather(&layer.indices, semantic) }
    }
}
