//! The light-mapped meshes of one bake as one geometry, with vertices split along the seams of the light map's charts.

use crate::scene::world::World;
use std::{ops::Range, sync::Arc};
use vizir_formats::{
    bake::{Bake, UvLayout},
    geometry::Geometry,
};

pub struct LightMapGeometry {
    pub geometry: Arc<Geometry>,
    /// Each vertex's column and row within its mesh's rectangle of the light map, and the row of its back side.
    pub texels: Vec<[f32; 3]>,
    /// The indices of each of the bake's layouts. They are empty if no node has the layout.
    pub ranges: Vec<Range<u32>>,
}

impl LightMapGeometry {
    pub fn new(world: &World, bake: &Arc<Bake>) -> Self {
        let mut merged = Geometry::default();
        let mut texels = Vec::new();
        let mut ranges = vec![0..0; bake.layouts.len()];
        for (id, light_map) in world.bakes.light_maps() {
            let index = light_map.placement.layout as usize;
            if !Arc::ptr_eq(&light_map.scene.bake, bake) || !ranges[index].is_empty() {
                continue;
            }
            let Some(geometry) = world.model_of(id).map(|model| model.geometry) else { continue };
            let layout = &bake.layouts[index];
            let first_index = merged.indices.len() as u32;
            append_layout(&mut merged, geometry, layout);
            ranges[index] = first_index..merged.indices.len() as u32;
            let back_offset = layout.size[1] as f32;
            texels.extend(layout.corners.iter().map(|corner| [corner.at[0], corner.at[1], corner.at[1] + back_offset]));
        }
        Self { geometry: Arc::new(merged), texels, ranges }
    }
}

fn append_layout(merged: &mut Geometry, source: &Geometry, layout: &UvLayout) {
    let first = merged.positions.len();
    append_attribute(&mut merged.positions, first, &source.positions, [0.0; 3], layout);
    append_attribute(&mut merged.normals, first, &source.normals, [0; 3], layout);
    append_attribute(&mut merged.tangents, first, &source.tangents, [0; 3], layout);
    append_attribute(&mut merged.bitangents, first, &source.bitangents, [0; 3], layout);
    append_attribute(&mut merged.colors, first, &source.colors, [255; 4], layout);
    for (merged, source) in merged.uvs.iter_mut().zip(&source.uvs) {
        append_attribute(merged, first, source, [0.0; 2], layout);
    }
    merged.indices.extend(layout.indices.iter().map(|index| first as u32 + index));
}

/// Appends an attribute of a layout's vertices, from index `first` on. It stays empty until some mesh has it.
fn append_attribute<T: Copy>(merged: &mut Vec<T>, first: usize, source: &[T], default: T, layout: &UvLayout) {
    if !source.is_empty() || !merged.is_empty() {
        merged.resize(first, default);
        merged.extend(layout.corners.iter().map(|corner| *source.get(corner.vertex as usize).unwrap_or(&default)));
    }
}
