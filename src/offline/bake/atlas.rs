//! The light map's atlas: chooses the size of a texel, and gives every mesh its rectangle.

use super::{
    inputs::StaticMesh,
    material::{BakeTextures, TexturedMaterial},
    unwrap::{self, NO_CHART, Unwrapped},
};
use crate::model::{bounds::Aabb, content::Content};
use glam::{Affine3A, DAffine3, DVec3, Mat3A, UVec2, Vec2, Vec3A};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::{collections::hash_map::Entry, sync::Arc};
use vizir_formats::{Error, ErrorKind, Result, WarningKind, Warnings, bake::MAX_SIDE};

const MAX_TRIANGLES: usize = 20_000_000;
/// The widest scene in metres, since rays are cast in single precision.
const MAX_EXTENT: f64 = 1e5;
/// Unless the user sets their size, texels are this wide, in metres, or as wide as it takes to have so many.
const DEFAULT_TEXEL: f64 = 0.05;
const DEFAULT_TEXEL_COUNT: f64 = 400_000.0;

/// A mesh in the bake's space, whose origin is the middle of the scene, and in the atlas.
pub struct AtlasInstance<'a> {
    pub input: &'a StaticMesh<'a>,
    pub material: Arc<TexturedMaterial>,
    pub bake_from_mesh: Affine3A,
    pub normal_matrix: Mat3A,
    /// An index into the atlas's layouts.
    pub layout: usize,
    pub first_texel: UVec2,
    /// The width of its texels, in metres.
    pub texel: f32,
}

impl AtlasInstance<'_> {
    /// Returns the positions of a triangle's vertices.
    pub fn positions(&self, triangle: usize) -> [Vec3A; 3] {
        self.input.mesh.positions(triangle).map(|position| self.bake_from_mesh.transform_point3a(position))
    }

    pub fn is_double_sided(&self) -> bool {
        self.input.material.surface.is_double_sided
    }

    /// For each side that is drawn, and so has texels, whether it is the back.
    pub fn sides(&self) -> &'static [bool] {
        if self.is_double_sided() { &[false, true] } else { &[false] }
    }
}

pub struct Atlas<'a> {
    /// An instance for each input mesh.
    pub instances: Vec<AtlasInstance<'a>>,
    pub layouts: Vec<Unwrapped>,
    pub size: UVec2,
    /// The width of a texel, in metres.
    pub texel: f64,
    /// The origin of the bake's space, in the world.
    pub origin: DVec3,
    /// The box around all meshes but a vast ground.
    pub bounds: Aabb,
}

/// The area of some triangles, and the box around them, in the world.
#[derive(Clone, Copy)]
pub struct Extent {
    pub area: f64,
    bounds: Aabb,
}

impl Extent {
    pub fn of(input: &StaticMesh) -> Self {
        let of_triangle = |triangle| {
            let [a, b, c] =
                input.mesh.positions(triangle).map(|own| input.world_from_mesh.transform_point3(own.as_dvec3()));
            Self { area: (b - a).cross(c - a).length() / 2.0, bounds: [a, b, c].into_iter().collect() }
        };
        Self::sum((0..input.mesh.triangles().len()).map(of_triangle))
    }

    fn sum(parts: impl Iterator<Item = Self>) -> Self {
        let empty = Self { area: 0.0, bounds: Aabb::EMPTY };
        parts.fold(empty, |sum, part| Self { area: sum.area + part.area, bounds: sum.bounds.union(part.bounds) })
    }
}

fn too_many_texels(texel: f64, count: f64) -> Error {
    let cause = format!(
        "with texels of {texel} m the light map needs about {count:.3e} of them, past the limit of {MAX_SIDE} by {MAX_SIDE}; \
         choose a larger texel, or leave detailed objects out as moving ones"
    );
    Error::new(cause).with_kind(ErrorKind::LimitExceeded)
}

/// Measures each mesh, and refuses a scene that is past a limit.
fn checked_extents(inputs: &[StaticMesh]) -> Result<Vec<Extent>> {
    let triangles: usize = inputs.iter().map(|input| input.mesh.triangles().len()).sum();
    if triangles > MAX_TRIANGLES {
        let cause = format!("{triangles} triangles stand still, past a bake's limit of {MAX_TRIANGLES}");
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    let extents: Vec<_> = inputs.par_iter().map(Extent::of).collect();
    let Extent { area, bounds } = Extent::sum(extents.iter().copied());
    if area <= 0.0 {
        return Err(Error::new("no mesh that stands still has an area").with_kind(ErrorKind::InvalidContent));
    }
    if !(bounds.max - bounds.min).cmple(DVec3::splat(MAX_EXTENT)).all() {
        let distance = |extent: &Extent| extent.bounds.min.abs().max(extent.bounds.max.abs()).max_element();
        let farthest = inputs.iter().zip(&extents).max_by(|(_, a), (_, b)| distance(a).total_cmp(&distance(b)));
        let place = farthest.map(|(input, _)| input.node.place.clone()).unwrap_or_default();
        let cause = format!("a bake's meshes must lie within {MAX_EXTENT} m, and this is the farthest");
        return Err(place.error(cause).with_kind(ErrorKind::LimitExceeded));
    }
    Ok(extents)
}

/// The widths of a bake's texels, in metres.
struct TexelWidths {
    usual: f64,
    by_mesh: Vec<f64>,
    /// The box around the meshes that have the usual width.
    bounds: Aabb,
}

impl TexelWidths {
    /// Unless the user has set a width, a ground that dwarfs all else gets coarser texels of its own.
    fn choose(extents: &[Extent], wanted: Option<f64>) -> Result<Self> {
        let total_area = Extent::sum(extents.iter().copied()).area;
        let ground = extents.iter().position(|extent| extent.area > 0.8 * total_area && extent.area < total_area);
        let ground = ground.filter(|_| wanted.is_none() && total_area / DEFAULT_TEXEL.powi(2) > DEFAULT_TEXEL_COUNT);
        let others = extents.iter().enumerate().filter(|(index, _)| Some(*index) != ground);
        let Extent { area, bounds } = Extent::sum(others.map(|(_, extent)| *extent));
        let finest = DEFAULT_TEXEL.min(bounds.min.distance(bounds.max) / 100.0);
        let usual = wanted.unwrap_or((area / DEFAULT_TEXEL_COUNT).sqrt().max(finest).max(1e-4));
        if area / (usual * usual) > f64::from(MAX_SIDE * MAX_SIDE) {
            return Err(too_many_texels(usual, area / (usual * usual)));
        }
        let mut by_mesh = vec![usual; extents.len()];
        if let Some(ground) = ground {
            by_mesh[ground] = (2.0 * extents[ground].area / DEFAULT_TEXEL_COUNT).sqrt().max(usual);
        }
        Ok(Self { usual, by_mesh, bounds })
    }
}

impl<'a> Atlas<'a> {
    pub fn new(
        inputs: &'a [StaticMesh],
        content: &Content,
        wanted_texel: Option<f64>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let widths = TexelWidths::choose(&checked_extents(inputs)?, wanted_texel)?;
        let origin = widths.bounds.centre();
        let mut materials = FxHashMap::default();
        let mut textures = BakeTextures::new(content);
        let mut layout_indices = FxHashMap::default();
        let mut to_unwrap = Vec::new();
        let mut instances = Vec::new();
        for (input, &texel) in inputs.iter().zip(&widths.by_mesh) {
            let material = match materials.entry(Arc::as_ptr(&input.material)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Arc::new(input.material.load_maps(&mut textures)?)),
            };
            let bake_from_mesh = (DAffine3::from_translation(-origin) * *input.world_from_mesh).as_affine3a();
            // Instances whose sizes differ by a few per cent share a layout.
            let size_class = |axis| ((bake_from_mesh.matrix3.col(axis).length() / texel as f32).log2() * 16.0).round();
            let key = (input.mesh.key(), [0, 1, 2].map(|axis| size_class(axis) as i32));
            let layout = *layout_indices.entry(key).or_insert_with(|| {
                to_unwrap.push((input, bake_from_mesh.matrix3 * texel.recip() as f32));
                to_unwrap.len() - 1
            });
            instances.push(AtlasInstance {
                input,
                material: material.clone(),
                bake_from_mesh,
                normal_matrix: bake_from_mesh.matrix3.inverse().transpose(),
                layout,
                first_texel: UVec2::ZERO,
                texel: texel as f32,
            });
        }

        let layouts: Vec<_> = to_unwrap
            .par_iter()
            .map(|(input, texels_from_mesh)| unwrap::unwrap(&input.mesh, *texels_from_mesh))
            .collect();
        for ((input, _), unwrapped) in to_unwrap.iter().zip(&layouts) {
            let count = unwrapped.charts.iter().filter(|&&chart| chart == NO_CHART).count();
            if count > 0 {
                let cause = format!("{count} of the mesh's triangles have no area, and are left out of the bake");
                warnings.add(WarningKind::Geometry, &input.node.place, cause);
            }
        }

        let rectangle = |instance: &AtlasInstance| {
            UVec2::from(layouts[instance.layout].layout.size) * UVec2::new(1, instance.sides().len() as u32)
        };
        let packing = unwrap::pack(&instances.iter().map(rectangle).collect::<Vec<_>>());
        if packing.size.max_element() > MAX_SIDE {
            return Err(too_many_texels(widths.usual, f64::from(packing.size.max_element()).powi(2)));
        }
        for (instance, offset) in instances.iter_mut().zip(packing.offsets) {
            instance.first_texel = offset;
        }
        Ok(Self { instances, layouts, size: packing.size, texel: widths.usual, origin, bounds: widths.bounds })
    }

    /// Returns where a triangle's vertices lie in the light map, in texels.
    pub fn texel_coordinates(&self, instance: &AtlasInstance, triangle: usize, is_back: bool) -> [Vec2; 3] {
        let layout = &self.layouts[instance.layout].layout;
        let first = instance.first_texel + UVec2::Y * layout.size[1] * u32::from(is_back);
        layout.indices.as_chunks().0[triangle]
            .map(|index| first.as_vec2() + Vec2::from(layout.corners[index as usize].at))
    }
}
