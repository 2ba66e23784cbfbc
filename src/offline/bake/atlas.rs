//! Gives every piece its rectangle of the light map.

use super::{
    finish::Finish,
    inputs::Piece,
    unwrap::{self, NO_CHART, Unwrapped},
};
use crate::model::{bounds::Aabb, content::Content};
use glam::{Affine3A, DAffine3, DVec3, Mat3A, UVec2, Vec3, Vec3A};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{Error, Result, WarningKind, Warnings, bake::MAX_SIDE};

const MAX_TRIANGLES: usize = 20_000_000;
/// In metres. Rays are cast in single precision.
const MAX_EXTENT: f64 = 1e5;
/// Unless the user sets their size, texels are this wide, in metres, or as wide as it takes to have so many.
const USUAL_TEXEL: f64 = 0.05;
const USUAL_COUNT: f64 = 400_000.0;

/// A piece in the bake's space, whose origin is the middle of the scene.
pub struct Surface<'a> {
    pub piece: &'a Piece<'a>,
    pub finish: Arc<Finish>,
    pub transform: Affine3A,
    /// Takes normals along.
    pub normals: Mat3A,
    /// An index into the layouts.
    pub layout: usize,
    /// Its first texel.
    pub at: UVec2,
    /// The width of its texels.
    pub texel: f32,
}

impl Surface<'_> {
    pub fn corners(&self, triangle: usize) -> [Vec3A; 3] {
        let positions = &self.piece.geometry.positions;
        self.piece.triangles[triangle].map(|vertex| self.transform.transform_point3a(positions[vertex as usize].into()))
    }

    /// 2 if its back is drawn too.
    pub fn sides(&self) -> u32 {
        1 + u32::from(self.piece.stated.is_two_sided)
    }
}

pub struct Atlas<'a> {
    pub surfaces: Vec<Surface<'a>>,
    pub layouts: Vec<Unwrapped>,
    pub size: UVec2,
    /// The width of a texel, in metres.
    pub texel: f64,
    pub origin: DVec3,
    /// Around all but a vast ground.
    pub bounds: Aabb,
}

/// A piece's area, and the box around it.
pub fn measure(piece: &Piece) -> (f64, Aabb) {
    let point =
        |vertex: u32| piece.node.world().transform_point3(Vec3::from(piece.geometry.positions[vertex as usize]).into());
    piece.triangles.iter().map(|it| it.map(point)).fold((0.0, Aabb::EMPTY), |(area, bounds), [a, b, c]| {
        (area + (b - a).cross(c - a).length() / 2.0, bounds.union([a, b, c].into_iter().collect()))
    })
}

fn too_many(texel: f64, count: f64) -> Error {
    Error::new(format!(
        "with texels of {texel} m the light map needs about {count:.3e} of them, past the limit of {MAX_SIDE} by {MAX_SIDE}; \
         choose a larger texel, or leave detailed objects out as moving ones"
    ))
}

impl<'a> Atlas<'a> {
    pub fn new(pieces: &'a [Piece], content: &Content, wanted: Option<f64>, warnings: &mut Warnings) -> Result<Self> {
        let triangles: usize = pieces.iter().map(|piece| piece.triangles.len()).sum();
        if triangles > MAX_TRIANGLES {
            return Err(Error::new(format!(
                "{triangles} triangles stand still, past a bake's limit of {MAX_TRIANGLES}"
            )));
        }
        let measures: Vec<_> = pieces.par_iter().map(measure).collect();
        let around = |skipped: Option<usize>| {
            let kept = measures.iter().enumerate().filter(|(index, _)| Some(*index) != skipped);
            kept.fold((0.0, Aabb::EMPTY), |(sum, all), (_, (area, bounds))| (sum + area, all.union(*bounds)))
        };
        let (area, all) = around(None);
        if area <= 0.0 {
            return Err(Error::new("no mesh that stands still has an area"));
        } else if !(all.max - all.min).cmple(DVec3::splat(MAX_EXTENT)).all() {
            let reach = |bounds: &Aabb| bounds.min.abs().max(bounds.max.abs()).max_element();
            let farthest = pieces.iter().zip(&measures).max_by(|a, b| reach(&a.1.1).total_cmp(&reach(&b.1.1)));
            let place = farthest.map(|(piece, _)| piece.node.place.clone()).unwrap_or_default();
            return Err(
                place.error(format!("a bake's meshes must lie within {MAX_EXTENT} m, and this is the farthest"))
            );
        }
        // A ground that dwarfs all else gets coarser texels of its own.
        let vast = measures.iter().position(|&(own, _)| own > 0.8 * area && own < area);
        let vast = vast.filter(|_| wanted.is_none() && area / USUAL_TEXEL.powi(2) > USUAL_COUNT);
        let (area, bounds) = around(vast);
        let finest = USUAL_TEXEL.min(bounds.min.distance(bounds.max) / 100.0);
        let texel = wanted.unwrap_or((area / USUAL_COUNT).sqrt().max(finest).max(1e-4));
        if area / (texel * texel) > f64::from(MAX_SIDE * MAX_SIDE) {
            return Err(too_many(texel, area / (texel * texel)));
        }

        let (origin, mut finishes, mut shapes) = (bounds.centre(), FxHashMap::default(), FxHashMap::default());
        let (mut surfaces, mut firsts) = (Vec::new(), Vec::new());
        for (index, piece) in pieces.iter().enumerate() {
            let key = Arc::as_ptr(&piece.stated);
            if let std::collections::hash_map::Entry::Vacant(place) = finishes.entry(key) {
                place.insert(Arc::new(Finish::new(piece.stated.clone(), content)?));
            }
            let own =
                if Some(index) == vast { (2.0 * measures[index].0 / USUAL_COUNT).sqrt().max(texel) } else { texel };
            let transform = (DAffine3::from_translation(-origin) * *piece.node.world()).as_affine3a();
            // Instances whose sizes differ by a few per cent share a layout.
            let scale = [0, 1, 2]
                .map(|axis| ((transform.matrix3.col(axis).length() / own as f32).log2() * 16.0).round() as i32);
            let layout = *shapes.entry((piece.shape(), scale)).or_insert_with(|| {
                firsts.push((piece, transform.matrix3 * own.recip() as f32));
                firsts.len() - 1
            });
            let (finish, normals) = (finishes[&key].clone(), transform.matrix3.inverse().transpose());
            surfaces.push(Surface { piece, finish, transform, normals, layout, at: UVec2::ZERO, texel: own as f32 });
        }
        let layouts: Vec<_> =
            firsts.par_iter().map(|(it, scale)| unwrap::unwrap(it.geometry, it.triangles, *scale)).collect();
        for ((piece, _), unwrapped) in firsts.iter().zip(&layouts) {
            let count = unwrapped.charts.iter().filter(|&&chart| chart == NO_CHART).count();
            if count > 0 {
                let cause = format!("{count} of the mesh's triangles have no area, and are left out of the bake");
                warnings.add(WarningKind::Geometry, &piece.node.place, cause);
            }
        }

        let size_of = |it: &Surface| UVec2::from(layouts[it.layout].layout.size) * UVec2::new(1, it.sides());
        let (size, places) = unwrap::pack(&surfaces.iter().map(size_of).collect::<Vec<_>>());
        if size.max_element() > MAX_SIDE {
            return Err(too_many(texel, f64::from(size.max_element()).powi(2)));
        }
        surfaces.iter_mut().zip(places).for_each(|(surface, at)| surface.at = at);
        Ok(Self { surfaces, layouts, size, texel, origin, bounds })
    }

    /// Where a triangle's corners lie in the light map.
    pub fn places(&self, surface: &Surface, triangle: usize, is_back: bool) -> [glam::Vec2; 3] {
        let layout = &self.layouts[surface.layout].layout;
        let first = surface.at + UVec2::Y * layout.size[1] * u32::from(is_back);
        [0, 1, 2]
            .map(|at| first.as_vec2() + glam::Vec2::from(layout.corners[layout.indices[3 * triangle + at] as usize].at))
    }
}
