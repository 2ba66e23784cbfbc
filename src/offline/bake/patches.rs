//! Patches for the light map's cells at walls, which give each side of a wall its own light up to the wall's foot.

use super::{
    gather::BakeScene,
    geometry::Face,
    leak_fix::Neighbourhood,
    partition::{Cell, Corner, Plane, Source},
    texel_samples::TexelSample,
    unwrap,
};
use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use vizir_formats::bake::{
    cells::{CellPlane, LightMapPatch},
    pack_rgb9e5,
};

/// The neighbours of a cell's first corner that are its other corners.
const OTHER_CORNERS: [usize; 3] = [4, 6, 7];
/// A cell needs no patch if the leak fix has taken less than this share of its light.
const MIN_LOSS: f32 = 0.04;
/// The source of a region that sees no corner.
const LIGHT_MAP_ITSELF: Source = Source { entry: 0, brightness: 0.0 };

/// A side of a cell.
struct Side {
    /// The corners that it joins.
    ends: [usize; 2],
    /// Which neighbour of the first end the second is.
    along: usize,
    /// Which neighbour of the cell's first corner starts the cell beyond.
    beyond: usize,
}

/// In the order of [`LightMapPatch::open_sides`].
const SIDES: [Side; 4] = [
    Side { ends: [0, 2], along: 6, beyond: 3 },
    Side { ends: [0, 1], along: 4, beyond: 1 },
    Side { ends: [1, 3], along: 6, beyond: 4 },
    Side { ends: [2, 3], along: 4, beyond: 6 },
];

/// These lists have an entry for each texel sample.
pub struct Patcher<'a> {
    pub scene: BakeScene<'a>,
    pub neighbourhoods: &'a [Neighbourhood],
    /// The irradiance as it was gathered.
    pub gathered: &'a [Vec3A],
    /// The irradiance after the leak fix, which the light map holds.
    pub darkened: &'a [Vec3A],
}

impl Patcher<'_> {
    /// Returns the patches in the order of their texels.
    pub fn patches(&self) -> Vec<LightMapPatch> {
        let found: Vec<(usize, LightMapPatch)> =
            (0..self.gathered.len()).into_par_iter().filter_map(|first| Some((first, self.patch(first)?))).collect();
        let has_planes = |patch: &LightMapPatch| patch.planes[0] != CellPlane::NONE;
        let divided: FxHashSet<usize> =
            found.iter().filter(|(_, patch)| has_planes(patch)).map(|&(first, _)| first).collect();
        let with_open_sides = |(first, patch): (usize, LightMapPatch)| {
            let is_open = |&side: &usize| has_planes(&patch) && self.is_open(first, &patch, &SIDES[side], &divided);
            LightMapPatch { open_sides: (0..SIDES.len()).filter(is_open).map(|side| 1 << side).sum(), ..patch }
        };
        found.into_iter().map(with_open_sides).collect()
    }

    /// Returns the samples at the corners of the cell that starts at a sample.
    fn corners(&self, first: usize) -> Option<[usize; 4]> {
        let samples = self.scene.samples;
        let [right, below, diagonal] =
            OTHER_CORNERS.map(|neighbour| samples.neighbour(&samples.list[first], neighbour));
        Some([first, right?, below?, diagonal?])
    }

    /// Returns whether a wall crosses a side of a patch, and the cell beyond blends across that wall. `divided` has the
    /// first samples of the cells with planes.
    fn is_open(&self, first: usize, patch: &LightMapPatch, side: &Side, divided: &FxHashSet<usize>) -> bool {
        let samples = self.scene.samples;
        let beyond = samples.neighbour(&samples.list[first], side.beyond).filter(|&it| self.corners(it).is_some());
        let Some((corners, beyond)) = self.corners(first).zip(beyond) else { return false };
        let ends = side.ends.map(|end| corners[end]);
        let is_crossed = samples.list[ends[0]].sight.occluded & 1 << side.along != 0;
        // Beside a thick wall, the cell beyond needs no plane, and yet keeps the wall's two sides apart.
        let are_blended = ends.iter().all(|&end| self.own_irradiance(end).is_some())
            || patch.regions.iter().all(|&mask| mask == 0 || mask == patch.used_corners());
        is_crossed && are_blended && !divided.contains(&beyond)
    }

    fn patch(&self, first: usize) -> Option<LightMapPatch> {
        let BakeScene { geometry, samples, .. } = self.scene;
        let sample = &samples.list[first];
        let indices = self.corners(first)?;
        let face = &geometry.faces[sample.face as usize];
        let instance = geometry.instance(face);
        if !instance.input.material.takes_light_map || !self.has_lost_light(indices) {
            return None;
        }
        let corners = indices.map(|index| Corner {
            position: samples.list[index].receiver.position,
            brightness: self.own_irradiance(index).map(Vec3A::element_sum),
        });
        let occludes = |other: &Face| geometry.chart(other) != sample.chart;
        let cell = Cell { geometry, corners: &corners, occludes: &occludes, width: instance.texel };
        let partition = cell.partition(2, |_| Some(LIGHT_MAP_ITSELF))?;
        let stored = |index| partition.planes.get(index).map_or(CellPlane::NONE, |plane| self.in_cell(plane, sample));
        Some(LightMapPatch {
            index: sample.texel.y * geometry.atlas.size.x + sample.texel.x,
            texels: indices.map(|index| pack_rgb9e5(self.gathered[index].into())),
            planes: std::array::from_fn(stored),
            regions: partition.entries(),
            open_sides: 0,
        })
    }

    fn own_irradiance(&self, sample: usize) -> Option<Vec3A> {
        (!self.neighbourhoods[sample].is_hidden()).then_some(self.gathered[sample])
    }

    /// A hidden corner is compared with the brightest of the others.
    fn has_lost_light(&self, corners: [usize; 4]) -> bool {
        let brightest = corners.iter().filter_map(|&corner| self.own_irradiance(corner)).fold(Vec3A::ZERO, Vec3A::max);
        corners.into_iter().any(|corner| {
            let wanted = self.own_irradiance(corner).unwrap_or(brightest);
            (wanted - self.darkened[corner]).max_element() > MIN_LOSS * wanted.max_element()
        })
    }

    /// Returns the line in which a plane cuts the cell that starts at a sample's texel.
    fn in_cell(&self, plane: &Plane, sample: &TexelSample) -> CellPlane {
        let geometry = self.scene.geometry;
        let face = &geometry.faces[sample.face as usize];
        let vertices = geometry.texel_coordinates(face, sample.is_back).map(|at| at - sample.texel.as_vec2() - 0.5);
        let weights = |from_centre: Vec2| unwrap::barycentrics(vertices, from_centre).yz();
        let rises = Vec2::from(face.edges.map(|edge| edge.dot(plane.normal)));
        let [along_u, along_v] = [Vec2::X, Vec2::Y].map(|step| (weights(step) - weights(Vec2::ZERO)).dot(rises));
        CellPlane::new(Vec3::new(along_u, along_v, 0.0), plane.offset_from(face.position(weights(Vec2::ZERO))))
    }
}
