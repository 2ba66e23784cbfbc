//! Decodes the buffer views of `EXT_meshopt_compression` and `KHR_meshopt_compression`, by meshoptimizer.

use crate::gltf::json::{Meshopt, MeshoptFilter as Filter, MeshoptMode as Mode};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use vizir_formats::{Result, SourceLocation};

pub fn decode(view: &Meshopt, compressed: &[u8], place: &SourceLocation) -> Result<Vec<u8>> {
    let (count, stride) = (view.count.get(), view.byte_stride.get());
    // meshoptimizer only asserts these conditions.
    let fits_mode = match view.mode {
        Mode::Attributes => stride.is_multiple_of(4) && (4..=256).contains(&stride),
        Mode::Triangles => matches!(stride, 2 | 4) && count.is_multiple_of(3),
        Mode::Indices => matches!(stride, 2 | 4),
    };
    let fits_filter = matches!(
        (view.mode, view.filter, stride),
        (_, Filter::None, _)
            | (Mode::Attributes, Filter::Exponential, _)
            | (Mode::Attributes, Filter::Octahedral | Filter::Color, 4 | 8)
            | (Mode::Attributes, Filter::Quaternion, 8)
    );
    if !fits_mode || !fits_filter {
        return Err(place.error(format!("its meshopt mode and filter do not allow {count} elements of {stride} bytes")));
    }
    let decoded = match (view.mode, stride) {
        (Mode::Attributes, _) => decode_attributes(compressed, count, stride, view.filter).map(into_bytes),
        (Mode::Triangles, 2) => meshopt::decode_index_buffer::<u16>(compressed, count).map(into_bytes),
        (Mode::Triangles, _) => meshopt::decode_index_buffer::<u32>(compressed, count).map(into_bytes),
        (Mode::Indices, 2) => meshopt::decode_index_sequence::<u16>(compressed, count).map(into_bytes),
        (Mode::Indices, _) => meshopt::decode_index_sequence::<u32>(compressed, count).map(into_bytes),
    };
    decoded.map_err(|_| place.error("its meshopt-compressed data is damaged"))
}

fn into_bytes<T: Pod>(values: Vec<T>) -> Vec<u8> {
    cast_slice(&values).to_vec()
}

fn decode_attributes(compressed: &[u8], count: usize, stride: usize, filter: Filter) -> meshopt::Result<Vec<u32>> {
    // The crate's safe decoder takes the stride from a type.
    macro_rules! decoders {
        ($($words:literal)*) => { [$(decode_words::<$words>),*] };
    }
    let decoders = decoders!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    let mut words = decoders[stride / 4 - 1](compressed, count)?;
    match (filter, stride) {
        (Filter::None, _) => {}
        (Filter::Octahedral, 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        (Filter::Octahedral, _) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        (Filter::Quaternion, _) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
        (Filter::Exponential, _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        (Filter::Color, 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
        (Filter::Color, _) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
    }
    Ok(words)
}

#[derive(Clone)]
struct Words<const N: usize>([u32; N]);

impl<const N: usize> Default for Words<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

fn decode_words<const N: usize>(compressed: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
    let elements = meshopt::decode_vertex_buffer::<Words<N>>(compressed, count)?;
    Ok(elements.into_iter().map(|words| words.0).collect::<Vec<_>>().into_flattened())
}
