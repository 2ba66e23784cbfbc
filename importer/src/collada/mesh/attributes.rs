//! A primitive's `<input>`s as vertex attributes. Each `<source>` is converted once for its mesh.

use super::primitive::{IndexTable, offset};
use crate::{
    collada::{exporter::Exporter, xml::Element},
    source::{Attribute, CornerIndices, MAX_UV_SETS, Primitive, pack_normal},
};
use glam::{DMat3, DVec3};
use rustc_hash::FxHashMap;
use std::{collections::hash_map::Entry, sync::Arc};
use vizir_formats::{Result, WarningKind, Warnings, scene::Topology, texture::srgb_from_linear};

/// An `<input>`, and which of a corner's indices is its own.
#[derive(Clone, Copy)]
struct Input<'a> {
    element: Element<'a>,
    offset: usize,
}

/// The inputs of a primitive that are kept.
#[derive(Default)]
struct Inputs<'a> {
    normals: Option<Input<'a>>,
    /// Each with the number of its set.
    uv_sets: Vec<(usize, Input<'a>)>,
    colors: Option<Input<'a>>,
}

/// Converted sources by URL, since the primitives of a mesh share them.
#[derive(Default)]
struct SourceCache<'a, T>(FxHashMap<Option<&'a str>, Arc<[T]>>);

impl<'a, T> SourceCache<'a, T> {
    fn values(
        &mut self,
        input: Element<'a>,
        convert: impl Fn(&[f64]) -> T,
        warnings: &mut Warnings,
    ) -> Result<Arc<[T]>> {
        let values = match self.0.entry(input.attribute("source")) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(input.repaired_table(warnings)?.rows().map(convert).collect()),
        };
        Ok(values.clone())
    }
}

pub struct AttributeReader<'a, 'b> {
    /// The mesh's `<vertices>`, whose inputs every primitive has too.
    vertices: Element<'a>,
    normal_matrix: DMat3,
    exporter: Exporter,
    preferred_uv_sets: &'b [usize],
    normals: SourceCache<'a, [i16; 3]>,
    uvs: SourceCache<'a, [f32; 2]>,
    colors: SourceCache<'a, [u8; 4]>,
}

impl<'a, 'b> AttributeReader<'a, 'b> {
    pub fn new(
        vertices: Element<'a>,
        normal_matrix: DMat3,
        exporter: Exporter,
        preferred_uv_sets: &'b [usize],
    ) -> Self {
        Self {
            vertices,
            normal_matrix,
            exporter,
            preferred_uv_sets,
            normals: SourceCache::default(),
            uvs: SourceCache::default(),
            colors: SourceCache::default(),
        }
    }

    /// Returns the primitive, and the file's number for its second UV set.
    pub fn read(
        &mut self,
        element: Element<'a>,
        topology: Topology,
        table: &IndexTable,
        warnings: &mut Warnings,
    ) -> Result<(Primitive, Option<usize>)> {
        let vertex = element.input("VERTEX").ok_or_else(|| element.error("the primitive has no VERTEX input"))?;
        let vertex = Input { element: vertex, offset: offset(vertex)? };
        let inputs = self.choose_inputs(element, vertex.offset, warnings)?;

        let mut columns = FxHashMap::default();
        let mut corners = |input: Input| CornerIndices {
            place: input.element.place(),
            semantic: input.element.attribute("semantic").unwrap_or_default().into(),
            indices: Arc::clone(columns.entry(input.offset).or_insert_with(|| table.column(input.offset))),
        };
        let mut primitive = Primitive {
            topology,
            positions: corners(vertex),
            normals: None,
            tangents: None,
            uv_sets: Vec::new(),
            colors: None,
        };
        for &(_, input) in &inputs.uv_sets {
            let values = self.uvs.values(input.element, |row| padded(row, 0.0).map(|value| value as f32), warnings)?;
            primitive.uv_sets.push(Attribute { values, corners: corners(input) });
        }
        if let Some(input) = inputs.normals {
            let convert = |row: &[f64]| pack_normal(self.normal_matrix * DVec3::from_array(padded(row, 0.0)));
            let values = self.normals.values(input.element, convert, warnings)?;
            primitive.normals = Some(Attribute { values, corners: corners(input) });
        }
        if let Some(input) = inputs.colors {
            let values = self.colors.values(input.element, |row| srgb_bytes(row, self.exporter), warnings)?;
            primitive.colors = is_painted(&values).then(|| Attribute { values, corners: corners(input) });
        }
        Ok((primitive, inputs.uv_sets.get(1).map(|&(set, _)| set)))
    }

    fn choose_inputs(
        &self,
        primitive: Element<'a>,
        vertex_offset: usize,
        warnings: &mut Warnings,
    ) -> Result<Inputs<'a>> {
        let mut inputs = Inputs::default();
        let mut colors = Vec::new();
        for element in primitive.all("input").chain(self.vertices.all("input")) {
            let input = Input {
                element,
                offset: if element.parent() == self.vertices { vertex_offset } else { offset(element)? },
            };
            match element.attribute("semantic").unwrap_or_default() {
                "NORMAL" => inputs.normals = inputs.normals.or(Some(input)),
                "TEXCOORD" | "UV" => {
                    inputs.uv_sets.push((element.set_number("set").unwrap_or(inputs.uv_sets.len()), input))
                }
                "COLOR" => colors.push(input),
                // The shader derives tangents from the UVs.
                "VERTEX" | "POSITION" | "TANGENT" | "BINORMAL" | "TEXTANGENT" | "TEXBINORMAL" => {}
                other => element.warn(warnings, WarningKind::Geometry, format!("{other} inputs are left out")),
            }
        }
        inputs.uv_sets.sort_by_key(|(set, _)| (!self.preferred_uv_sets.contains(set), *set));
        for (_, input) in inputs.uv_sets.drain(inputs.uv_sets.len().min(MAX_UV_SETS)..) {
            input.element.warn(warnings, WarningKind::Geometry, "a mesh keeps two UV sets; this one is left out");
        }
        inputs.uv_sets.sort_by_key(|&(set, _)| set);
        if let Some(input) = colors.get(1) {
            input.element.warn(
                warnings,
                WarningKind::Geometry,
                "a mesh keeps one set of colours; this one is left out",
            );
        }
        Ok(Inputs { colors: colors.first().copied(), ..inputs })
    }
}

fn srgb_bytes(row: &[f64], exporter: Exporter) -> [u8; 4] {
    let [red, green, blue, alpha] = padded(row, 1.0);
    let [red, green, blue] = exporter.linear([red, green, blue]).map(srgb_from_linear);
    [red, green, blue, alpha].map(|value| (value * 255.0).round() as u8)
}

/// All white changes nothing, and all black is a channel that was never painted.
fn is_painted(colors: &[[u8; 4]]) -> bool {
    colors.iter().any(|color| *color != [255; 4]) && colors.iter().any(|color| color[..3] != [0; 3])
}

/// The first values of a row, with `padding` for those that it lacks.
pub fn padded<const N: usize>(row: &[f64], padding: f64) -> [f64; N] {
    std::array::from_fn(|index| row.get(index).copied().unwrap_or(padding))
}
