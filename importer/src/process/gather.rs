//! Reorders the streams of a mesh's vertices.

/// Returns the values at `indices`. A stream that a mesh lacks is empty, and stays so.
pub fn gather<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
    if values.is_empty() { Vec::new() } else { indices.iter().map(|&index| values[index as usize]).collect() }
}
