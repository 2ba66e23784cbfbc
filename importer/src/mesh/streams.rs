//! A primitive's inputs, converted once for each mesh to what the geometry file stores.

use super::normals;
use crate::{
    asset::Exporter,
    read::{document::Element, numbers::NO_INDEX},
};
use glam::{DMat3, DVec3};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vizir_formats::{Result, WarningKind, Warnings, texture::srgb_from_linear};

/// An input: its converted values, and which of a corner's indices picks one.
pub struct Stream<'a, T> {
    input: Element<'a>,
    values: Rc<[T]>,
    pub offset: usize,
}

impl<T: Copy + Default> Stream<'_, T> {
    /// The value of an index, unless that is out of range.
    #[inline]
    pub fn find(&self, index: u32) -> Option<T> {
        self.values.get(index as usize).copied().or_else(|| (index == NO_INDEX).then(T::default))
    }

    #[inline]
    pub fn get(&self, index: u32) -> Result<T> {
        self.find(index).ok_or_else(|| self.input.error(out_of_range(self.input, index, self.values.len())))
    }

    /// Warns of an index that is out of range.
    pub fn report(&self, index: u32, warnings: &mut Warnings) {
        let cause = out_of_range(self.input, index, self.values.len());
        self.input.warn(warnings, WarningKind::Geometry, format!("{cause}; 0 is used"));
    }
}

#[cold]
pub fn out_of_range(input: Element, index: u32, count: usize) -> String {
    let semantic = input.get("semantic").unwrap_or_default();
    format!("index {} is outside the {count} values of this {semantic} input", index as i32)
}

pub struct Streams<'a> {
    pub normals: Option<Stream<'a, [i16; 3]>>,
    /// At most two, each with its set's number.
    pub uvs: Vec<(usize, Stream<'a, [f32; 2]>)>,
    pub colors: Option<Stream<'a, [u8; 4]>>,
}

/// Converted sources by URL, since the primitives of a mesh share them.
type Cache<'a, T> = FxHashMap<Option<&'a str>, Rc<[T]>>;

#[derive(Default)]
struct Caches<'a> {
    normals: Cache<'a, [i16; 3]>,
    uvs: Cache<'a, [f32; 2]>,
    colors: Cache<'a, [u8; 4]>,
}

pub struct Converter<'a> {
    normal_matrix: DMat3,
    exporter: Exporter,
    caches: Caches<'a>,
}

impl<'a> Converter<'a> {
    pub fn new(normal_matrix: DMat3, exporter: Exporter) -> Self {
        Self { normal_matrix, exporter, caches: Caches::default() }
    }

    /// The inputs of `primitive` and `vertices`. Where there are more than two UV sets, `wanted` ones are preferred.
    pub fn streams(
        &mut self,
        [primitive, vertices]: [Element<'a>; 2],
        wanted: &[usize],
        warnings: &mut Warnings,
    ) -> Result<Streams<'a>> {
        let vertex = primitive.input("VERTEX").map(|it| it.count("offset")).transpose()?.flatten().unwrap_or(0);
        let (mut normals, mut uvs, mut colors) = (Vec::new(), Vec::new(), Vec::new());
        for input in primitive.all("input").chain(vertices.all("input")) {
            let offset = if input.parent() == vertices { vertex } else { input.count("offset")?.unwrap_or(0) };
            match input.get("semantic").unwrap_or_default() {
                "NORMAL" => normals.push((input, offset)),
                "TEXCOORD" | "UV" => uvs.push((set(input, "set").unwrap_or(uvs.len()), (input, offset))),
                "COLOR" => colors.push((input, offset)),
                // Tangents are worked out from the UVs while drawing.
                "VERTEX" | "POSITION" | "TANGENT" | "BINORMAL" | "TEXTANGENT" | "TEXBINORMAL" => {}
                other => input.warn(warnings, WarningKind::Geometry, format!("{other} inputs are left out")),
            }
        }
        uvs.sort_by_key(|(set, _)| (!wanted.contains(set), *set));
        for (_, (input, _)) in uvs.drain(uvs.len().min(2)..) {
            input.warn(warnings, WarningKind::Geometry, "a mesh keeps two UV sets; this one is left out");
        }
        uvs.sort_by_key(|(set, _)| *set);
        if let Some((input, _)) = colors.get(1) {
            input.warn(warnings, WarningKind::Geometry, "a mesh keeps one set of colours; this one is left out");
        }

        let Self { normal_matrix, exporter, caches } = self;
        let normal = |row: &[f64]| normals::pack(*normal_matrix * DVec3::from_array(padded(row, 0.0)));
        let uv = |row: &[f64]| padded(row, 0.0).map(|value| value as f32);
        let color = |row: &[f64]| {
            let [red, green, blue, alpha] = padded(row, 1.0);
            let [red, green, blue] = exporter.linear([red, green, blue]).map(srgb_from_linear);
            [red, green, blue, alpha].map(|value| (value * 255.0).round() as u8)
        };
        let uvs = uvs.into_iter().map(|(set, it)| Ok((set, stream(it, &mut caches.uvs, uv, warnings)?)));
        let uvs = uvs.collect::<Result<_>>()?;
        let normals = normals.first().map(|&it| stream(it, &mut caches.normals, normal, warnings)).transpose()?;
        let colors = colors.first().map(|&it| stream(it, &mut caches.colors, color, warnings)).transpose()?;
        // All white changes nothing, and all black is a channel that was never painted.
        let painted = |colors: &Stream<[u8; 4]>| {
            colors.values.iter().any(|it| *it != [255; 4]) && colors.values.iter().any(|it| it[..3] != [0; 3])
        };
        Ok(Streams { normals, uvs, colors: colors.filter(painted) })
    }
}

/// The number of a UV set in an attribute.
pub fn set(element: Element, key: &str) -> Option<usize> {
    element.get(key)?.trim().parse().ok()
}

/// The first values of a row, with `rest` for those that it lacks.
pub fn padded<const N: usize>(row: &[f64], rest: f64) -> [f64; N] {
    std::array::from_fn(|index| row.get(index).copied().unwrap_or(rest))
}

fn stream<'a, T>(
    (input, offset): (Element<'a>, usize),
    cache: &mut Cache<'a, T>,
    convert: impl Fn(&[f64]) -> T,
    warnings: &mut Warnings,
) -> Result<Stream<'a, T>> {
    let values = match cache.get(&input.get("source")) {
        Some(values) => values.clone(),
        None => input.source_repaired(warnings)?.rows().map(convert).collect(),
    };
    cache.insert(input.get("source"), values.clone());
    Ok(Stream { input, values, offset })
}
