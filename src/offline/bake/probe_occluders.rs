//! Finds the occluders of a cell of the probe grid: the walls that reach into it without closing it, as beside a door.
//!
//! They give each probe a visibility term, as the depth moments of DDGI do (Majercik et al. 2019). A plane with a mask of its
//! openings needs no bias, and is exact for a wall of any thickness.

use super::{
    geometry::StaticGeometry,
    partition::{Corner, PLANE_TOLERANCE},
    probe_cells::ProbeCells,
};
use glam::{DVec3, IVec3, Vec3, Vec3A};
use std::cmp::Reverse;
use vizir_formats::bake::cells::{CellOccluder, CellPlane, DividedCell, MASK_SIDE, MAX_OCCLUDERS, corner_offset};

/// How far before and behind a face the visibility is checked, in cells.
const WITNESS_OFFSET: f32 = 0.04;
/// A face this near to an occluder's plane closes its mask, in cells. So the plane can stand for a wall that is curved.
const SLAB_DEPTH: f32 = 0.15;
/// The most planes that are tried. A finely curved surface offers one for each line.
const MAX_CANDIDATES: usize = 12;
/// An occluder must give at least this much weight to the right probes, summed over the witnesses.
const MIN_GAIN: f32 = 0.1;

/// The plane of a face that stands between two corners of the cell.
struct Candidate {
    normal: Vec3A,
    point: Vec3A,
    /// The lines that it cuts.
    lines: usize,
}

/// A point beside such a face, by which occluders are judged.
struct Witness {
    fraction: Vec3,
    /// In the order of [`DividedCell::probes_at`], the weights that rays give.
    weights: Vec<f32>,
}

pub struct OccluderSearch<'a> {
    pub geometry: &'a StaticGeometry<'a>,
    pub cells: ProbeCells<'a>,
    pub cell: &'a DividedCell,
    pub corners: &'a [Corner],
}

impl OccluderSearch<'_> {
    /// Chooses them greedily, each for the most weight that it takes from hidden probes.
    pub fn occluders(&self) -> Vec<CellOccluder> {
        let (mut planes, witnesses) = self.cut_lines();
        let error = |occluders: &[CellOccluder]| -> f32 {
            let at = |witness: &Witness| {
                let weights = self.cell.probes_at(witness.fraction, occluders).zip(&witness.weights);
                weights.map(|((_, weight), wanted)| (weight - wanted).max(0.0)).sum::<f32>()
            };
            witnesses.iter().map(at).sum()
        };
        if error(&[]) <= MIN_GAIN {
            return Vec::new();
        }
        planes.sort_by_key(|plane| Reverse(plane.lines));
        let candidates: Vec<CellOccluder> = planes.iter().take(MAX_CANDIDATES).map(|it| self.occluder(it)).collect();
        let mut chosen = Vec::new();
        while chosen.len() < MAX_OCCLUDERS {
            let tried = candidates.iter().map(|&candidate| (candidate, error(&[&chosen[..], &[candidate]].concat())));
            match tried.min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((best, left)) if left + MIN_GAIN < error(&chosen) => chosen.push(best),
                _ => break,
            }
        }
        chosen
    }

    fn first(&self) -> IVec3 {
        self.cells.cell(self.cell.index as usize)
    }

    fn step(&self) -> Vec3A {
        DVec3::from(self.cells.0.step).as_vec3a()
    }

    /// Casts a ray between each two corners.
    fn cut_lines(&self) -> (Vec<Candidate>, Vec<Witness>) {
        let mut planes: Vec<Candidate> = Vec::new();
        let mut witnesses = Vec::new();
        let tolerance = PLANE_TOLERANCE * self.step().max_element();
        let pairs = (0..self.corners.len()).flat_map(|to| (0..to).map(move |from| [from, to]));
        for pair in pairs {
            let [from, to] = pair.map(|corner| self.corners[corner].position);
            let [start, end] = pair.map(|corner| corner_offset(corner).as_vec3());
            let (direction, length) = (to - from).normalize_and_length();
            for hit in self.geometry.solid_hits(from, direction, length, |_| true) {
                let normal = self.geometry.faces[hit.face].area_normal().normalize();
                let point = from + direction * hit.distance;
                let is_same = |plane: &&mut Candidate| {
                    plane.normal.dot(normal).abs() > 0.999 && plane.normal.dot(point - plane.point).abs() < tolerance
                };
                match planes.iter_mut().find(is_same) {
                    Some(plane) => plane.lines += 1,
                    None => planes.push(Candidate { normal, point, lines: 1 }),
                }
                let beside = [-WITNESS_OFFSET, WITNESS_OFFSET].map(|offset| hit.distance / length + offset);
                witnesses
                    .extend(beside.iter().filter_map(|along| self.witness(start.lerp(end, along.clamp(0.0, 1.0)))));
            }
        }
        (planes, witnesses)
    }

    fn position(&self, fraction: Vec3) -> Vec3A {
        self.cells.measured_between(self.first().as_dvec3() + fraction.as_dvec3(), self.geometry.atlas)
    }

    /// Returns `None` if the point sees no probe, as inside a solid.
    fn witness(&self, fraction: Vec3) -> Option<Witness> {
        let point = self.position(fraction);
        let seen = |(offset, weight): (IVec3, f32)| {
            weight * f32::from(self.geometry.is_visible(point, self.position(offset.as_vec3()), |_| true))
        };
        let weights: Vec<f32> = self.cell.probes_at(fraction, &[]).map(seen).collect();
        let total: f32 = weights.iter().sum();
        (total > 0.0).then(|| Witness { fraction, weights: weights.iter().map(|weight| weight / total).collect() })
    }

    fn occluder(&self, &Candidate { normal, point, .. }: &Candidate) -> CellOccluder {
        let width = self.step().max_element();
        let is_above = |corner: &Corner| normal.dot(corner.position - point) > 0.0;
        let brightest = |above: bool| {
            let side = self.corners.iter().filter(|corner| is_above(corner) == above);
            side.filter_map(|corner| corner.brightness).fold(0.0, f32::max)
        };
        // The plane is moved to the brighter side, so that rounding lets no light through.
        let shift = PLANE_TOLERANCE * width * (brightest(true) - brightest(false)).signum();
        let centre = self.cells.position(self.first().as_dvec3() + 0.5, self.geometry.atlas);
        let axis = (normal * self.step()).abs().max_position();

        let is_open = |column: usize, row: usize| {
            let mut fraction = Vec3::ZERO;
            fraction[(axis + 1) % 3] = column as f32 / (MASK_SIDE - 1) as f32;
            fraction[(axis + 2) % 3] = row as f32 / (MASK_SIDE - 1) as f32;
            let mut on_plane = self.position(fraction);
            on_plane[axis] += normal.dot(point - on_plane) / normal[axis];
            let depth = SLAB_DEPTH * width * normal;
            self.geometry.is_visible(on_plane - depth, on_plane + depth, |_| true)
        };
        let mask_row = |row| (0..MASK_SIDE).map(|column| u16::from(is_open(column, row)) << column).sum();
        CellOccluder {
            index: self.cell.index,
            plane: CellPlane::new((normal * self.step()).into(), normal.dot(point - centre) + shift),
            corners_above: (0..).zip(self.corners).map(|(bit, corner)| u16::from(is_above(corner)) << bit).sum(),
            axis: axis as u16,
            mask: std::array::from_fn(mask_row),
        }
    }
}
