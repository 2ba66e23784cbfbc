//! Decodes a primitive's positions, normals, tangents, UVs and colours.

use super::{
    layout::{PrimitiveLayout, Stream},
    vertices::Vertices,
};
use crate::{
    gltf::{
        binary::{Accessor, BinaryData},
        json::ElementType::{self, Vec2, Vec3, Vec4},
    },
    source::{Attribute, CornerIndices, MeshShape, Primitive, is_usable_position, pack_normal, pack_tangent},
};
use glam::DVec3;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{Result, WarningKind, Warnings, scene::Topology, texture::srgb_from_linear};

/// Adds a primitive and its positions. Unless `is_rigid`, each vertex gets a position of its own, in order.
pub fn add_primitive(
    shape: &mut MeshShape,
    data: &BinaryData,
    layout: &PrimitiveLayout,
    vertices: &Vertices,
    is_rigid: bool,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut decoder = Decoder { data, vertices, warnings };
    let positions = decoder.positions(&layout.positions, &mut shape.positions, is_rigid)?;
    let normals = match &layout.normals {
        Some(normals) => Some(decoder.attribute(normals, &[Vec3], |normal| pack_normal(normal.into()))?),
        None if vertices.topology == Topology::TriangleList => Some(flat_normals(&positions, &shape.positions)),
        None => None,
    };
    let tangent = |[x, y, z, handedness]: [f64; 4]| pack_tangent(DVec3::new(x, y, z), handedness);
    let tangents = layout.tangents.as_ref().map(|it| decoder.attribute(it, &[Vec4], tangent)).transpose()?;
    // glTF's V runs from the top of the image down.
    let uv = |[u, v]: [f64; 2]| [u as f32, (1.0 - v) as f32];
    let uv_sets = layout.uv_sets.iter().map(|it| decoder.attribute(it, &[Vec2], uv)).collect::<Result<_>>()?;
    let colors = layout.colors.as_ref().map(|colors| decoder.colors(colors)).transpose()?;
    shape.primitives.push(Primitive { topology: vertices.topology, positions, normals, tangents, uv_sets, colors });
    Ok(())
}

pub fn face_normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}

fn flat_normals(corners: &CornerIndices, positions: &[DVec3]) -> Attribute<[i16; 3]> {
    let triangles = corners.indices.as_chunks().0.iter();
    let normals = triangles.map(|triangle| pack_normal(face_normal(triangle.map(|index| positions[index as usize]))));
    let indices = (0..corners.indices.len() as u32).map(|corner| corner / 3).collect();
    let corners = CornerIndices { place: corners.place.clone(), semantic: "NORMAL".into(), indices };
    Attribute { values: normals.collect(), corners }
}

struct Decoder<'a> {
    data: &'a BinaryData<'a>,
    vertices: &'a Vertices,
    warnings: &'a mut Warnings,
}

impl Decoder<'_> {
    /// Appends to `positions`, and returns each corner's index into them.
    fn positions(&self, stream: &Stream, positions: &mut Vec<DVec3>, is_rigid: bool) -> Result<CornerIndices> {
        let Vertices { elements, corners, .. } = self.vertices;
        let accessor = stream.open(self.data, &[Vec3])?;
        let first = positions.len() as u32;
        // A welded surface has half as many vertices as triangles. One with more than it has triangles was written face
        // by face, and its corners can be welded only if equal positions are one.
        let indices = if is_rigid && 3 * elements.len() > corners.len() {
            let mut known = FxHashMap::default();
            let mut merged = Vec::with_capacity(elements.len());
            for &element in elements {
                let position = position(&accessor, element)?;
                merged.push(*known.entry(position.as_vec3().to_array().map(f32::to_bits)).or_insert_with(|| {
                    positions.push(position);
                    positions.len() as u32 - 1
                }));
            }
            corners.iter().map(|&vertex| merged[vertex as usize]).collect()
        } else {
            positions.reserve(elements.len());
            for &element in elements {
                positions.push(position(&accessor, element)?);
            }
            if first == 0 { corners.clone() } else { corners.iter().map(|vertex| first + vertex).collect() }
        };
        Ok(corner_indices(stream, indices))
    }

    /// glTF's colours are linear, and opaque if they have no alpha.
    fn colors(&mut self, stream: &Stream) -> Result<Attribute<[u8; 4]>> {
        let has_alpha = stream.open(self.data, &[Vec3, Vec4])?.components == 4;
        self.attribute(stream, &[Vec3, Vec4], |color: [f64; 4]| {
            let [red, green, blue, alpha] = color.map(|channel| channel.clamp(0.0, 1.0));
            let [red, green, blue] = [red, green, blue].map(srgb_from_linear);
            [red, green, blue, if has_alpha { alpha } else { 1.0 }].map(|channel| (255.0 * channel).round() as u8)
        })
    }

    fn attribute<const N: usize, T>(
        &mut self,
        stream: &Stream,
        types: &[ElementType],
        pack: impl Fn([f64; N]) -> T,
    ) -> Result<Attribute<T>> {
        let accessor = stream.open(self.data, types)?;
        let mut has_junk = false;
        let values = self.vertices.elements.iter().map(|&element| {
            let value: [f32; N] = accessor.get(element as usize);
            let is_finite = value.iter().all(|component| component.is_finite());
            has_junk |= !is_finite;
            pack(if is_finite { value.map(f64::from) } else { [0.0; N] })
        });
        let values = values.collect();
        if has_junk {
            let cause = format!("a {} is not a number; 0 is used", stream.semantic);
            self.warnings.add(WarningKind::Geometry, &accessor.place, cause);
        }
        Ok(Attribute { values, corners: corner_indices(stream, self.vertices.corners.clone()) })
    }
}

#[inline]
fn position(accessor: &Accessor, element: u32) -> Result<DVec3> {
    let position = DVec3::from(accessor.get(element as usize).map(f64::from));
    match is_usable_position(position) {
        true => Ok(position),
        false => Err(accessor.place.error(format!("position {element} is not a number, or is too large"))),
    }
}

fn corner_indices(stream: &Stream, indices: Arc<[u32]>) -> CornerIndices {
    CornerIndices { place: stream.place.clone(), semantic: stream.semantic.to_string(), indices }
}
