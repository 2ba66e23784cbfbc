//! Finds the walls that divide a cell of the light map or of the probe grid, so that interpolation need not cross them.
//!
//! The lines between the cell's corners are cut where they meet solid faces. The pieces tell which corners are joined
//! within the cell. Then the planes of a few of those faces are chosen, greedily, to keep apart what is not joined. Unlike
//! depth moments, a plane is exact for a flat wall, however thin or oblique.

use super::geometry::{Face, StaticGeometry};
use glam::Vec3A;

/// How far a line goes on past each corner, as a share of its length. Light is measured a little beside the true corners.
const MARGIN: f32 = 0.02;
/// Faces that are nearer to each other along a line than this share of it count as one.
const COINCIDENT: f32 = 1e-3;
/// The most by which a stored plane is off, in cells.
pub const PLANE_TOLERANCE: f32 = 0.008;
/// If planes run out, a region takes the darkest of the sources that have this share of its points.
const MIN_SHARE: f32 = 0.2;

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3A,
    /// `None` if its light is of no use, as inside a solid.
    pub brightness: Option<f32>,
}

/// Where a part of a cell takes its light from.
#[derive(Clone, Copy, PartialEq)]
pub struct Source {
    /// A bit for each corner, or whatever number the caller has given a substitute.
    pub entry: u16,
    pub brightness: f32,
}

/// The points p with `normal` · (p - `point`) = `shift`.
#[derive(Clone, Copy)]
pub struct Plane {
    pub normal: Vec3A,
    /// A point of the face that it stands for.
    point: Vec3A,
    /// Moves it into a thick wall, and to the brighter side of a thin one, so that rounding lets no light through.
    shift: f32,
}

impl Plane {
    /// Returns how far it lies from a point, along its normal.
    pub fn offset_from(&self, origin: Vec3A) -> f32 {
        self.normal.dot(self.point - origin) + self.shift
    }

    fn has_in_front(&self, point: Vec3A) -> bool {
        self.normal.dot(point - self.point) > 0.0
    }
}

pub struct Partition {
    pub planes: Vec<Plane>,
    /// The entry of each region's [`Source`]. A region's number has bit i set in front of plane i.
    regions: Vec<u16>,
}

impl Partition {
    /// Returns the regions' entries for a cell that has room for more planes.
    pub fn entries<const COUNT: usize>(&self) -> [u16; COUNT] {
        std::array::from_fn(|region| self.regions[region % self.regions.len()])
    }
}

/// One end of a piece of a line.
#[derive(Clone, Copy)]
struct End {
    point: Vec3A,
    /// The normal of the face that ends the piece, turned towards it.
    normal: Option<Vec3A>,
    /// Whether that side of the face is not drawn.
    is_culled: bool,
}

/// A piece of a line that meets no solid face.
struct Span {
    ends: [End; 2],
    /// A bit for each usable corner that it sees.
    seen: u16,
    /// `None` inside a solid, and where it is sealed in.
    source: Option<Source>,
}

impl Span {
    fn at(&self, along: f32) -> Vec3A {
        self.ends[0].point.lerp(self.ends[1].point, along)
    }
}

/// A point of a span, by which planes are judged.
#[derive(Clone, Copy)]
struct Witness {
    point: Vec3A,
    /// An index into the sources.
    source: usize,
    region: usize,
}

pub struct Cell<'a> {
    pub geometry: &'a StaticGeometry<'a>,
    pub corners: &'a [Corner],
    /// Says which faces can divide it.
    pub occludes: &'a dyn Fn(&Face) -> bool,
    /// Its longest side, in metres.
    pub width: f32,
}

impl Cell<'_> {
    /// `substitute` gives the source of a point that sees no usable corner, if there is any. Returns `None` if no part of
    /// the cell has a source.
    pub fn partition(
        &self,
        max_planes: usize,
        mut substitute: impl FnMut(Vec3A) -> Option<Source>,
    ) -> Option<Partition> {
        let pairs = (0..self.corners.len()).flat_map(|to| (0..to).map(move |from| [from, to]));
        let mut lines: Vec<Vec<Span>> = pairs.map(|pair| self.spans(pair)).collect();
        let groups = joined_corners(lines.iter().flatten());
        for span in lines.iter_mut().flatten() {
            span.source = match groups.iter().find(|&&group| group & span.seen != 0) {
                Some(&group) => Some(self.source_of(group)),
                None if span.ends.iter().any(|end| end.is_culled) => None,
                None => substitute(span.at(0.5)),
            };
        }

        let mut sources: Vec<Source> = Vec::new();
        let mut witnesses = Vec::new();
        for span in lines.iter().flatten() {
            let Some(own) = span.source else { continue };
            let source = sources.iter().position(|known| known.entry == own.entry).unwrap_or_else(|| {
                sources.push(own);
                sources.len() - 1
            });
            witnesses.extend([0.05, 0.95].map(|along| Witness { point: span.at(along), source, region: 0 }));
        }
        let candidates: Vec<Plane> = lines.iter().flat_map(|line| self.candidates(line)).collect();
        let planes = choose_planes(&candidates, max_planes, &mut witnesses, sources.len());
        let regions = assign_regions(&count(&witnesses, 1 << planes.len(), sources.len()), &sources)?;
        Some(Partition { planes, regions })
    }

    fn source_of(&self, group: u16) -> Source {
        let members = self.corners.iter().enumerate().filter(|(index, _)| group >> index & 1 != 0);
        let sum: f32 = members.filter_map(|(_, corner)| corner.brightness).sum();
        Source { entry: group, brightness: sum / group.count_ones() as f32 }
    }

    /// Cuts the line through two corners into its pieces.
    fn spans(&self, pair: [usize; 2]) -> Vec<Span> {
        let [from, to] = pair.map(|corner| self.corners[corner].position);
        let Some(direction) = (to - from).try_normalize() else { return Vec::new() };
        let [start, end] = [-MARGIN, 1.0 + MARGIN].map(|along| from.lerp(to, along));
        let open_end = |point| End { point, normal: None, is_culled: false };
        let mut ends = vec![open_end(start)];
        let mut last_distance = f32::NEG_INFINITY;
        for hit in self.geometry.solid_hits(start, direction, start.distance(end), self.occludes) {
            let face = &self.geometry.faces[hit.face];
            let [before, after] = [direction, -direction].map(|towards| End {
                point: start + direction * hit.distance,
                normal: Some(face.area_normal().normalize() * if face.is_back_to(towards) { -1.0 } else { 1.0 }),
                is_culled: self.geometry.is_culled(face, towards),
            });
            match &mut ends[..] {
                [.., first, second] if hit.distance - last_distance < COINCIDENT * from.distance(to) => {
                    first.is_culled &= before.is_culled;
                    *second = End { is_culled: second.is_culled && after.is_culled, ..after };
                }
                _ => ends.extend([before, after]),
            }
            last_distance = hit.distance;
        }
        ends.push(open_end(end));

        let is_usable = |corner: &usize| self.corners[*corner].brightness.is_some();
        let span = |&ends: &[End; 2]| {
            let mut span = Span { ends, seen: 0, source: None };
            let ahead = |corner: usize, end: End| (self.corners[corner].position - end.point).dot(direction);
            let holds = |&corner: &usize| ahead(corner, ends[0]) >= 0.0 && ahead(corner, ends[1]) < 0.0;
            span.seen = pair.into_iter().filter(is_usable).filter(holds).map(|corner| 1 << corner).sum();
            if span.seen == 0 {
                let middle = span.at(0.5);
                let sees =
                    |&corner: &usize| self.geometry.is_visible(middle, self.corners[corner].position, self.occludes);
                span.seen = (0..self.corners.len()).filter(is_usable).filter(sees).map(|corner| 1 << corner).sum();
            }
            span
        };
        // A point of a shorter piece could lie on either side of the face that ends it.
        let is_long = |ends: &&[End; 2]| ends[0].point.distance(ends[1].point) >= COINCIDENT * from.distance(to);
        ends.as_chunks::<2>().0.iter().filter(is_long).map(span).collect()
    }

    /// Returns the planes of the faces at which the source changes along a line.
    fn candidates(&self, line: &[Span]) -> Vec<Plane> {
        let tolerance = PLANE_TOLERANCE * self.width;
        let lit: Vec<(&Span, Source)> = line.iter().filter_map(|span| Some((span, span.source?))).collect();
        let at_end = |index: usize, side: usize| {
            let (span, own) = lit[index];
            let End { point, normal, .. } = span.ends[side];
            let normal = normal?;
            let shift = match lit.get((index + 2 * side).wrapping_sub(1)) {
                Some((_, other)) if other.entry == own.entry => return None,
                Some((beyond, other)) if normal.dot(point - beyond.ends[1 - side].point) < 2.0 * tolerance => {
                    (own.brightness >= other.brightness).then_some(tolerance)?
                }
                _ => -tolerance,
            };
            Some(Plane { normal, point, shift })
        };
        (0..lit.len()).flat_map(|index| [at_end(index, 0), at_end(index, 1)]).flatten().collect()
    }
}

/// Returns a mask for each group of corners that spans join.
fn joined_corners<'a>(spans: impl Iterator<Item = &'a Span>) -> Vec<u16> {
    let mut groups: Vec<u16> = Vec::new();
    for span in spans.filter(|span| span.seen != 0) {
        let joined = groups.extract_if(.., |group| *group & span.seen != 0).fold(span.seen, |all, group| all | group);
        groups.push(joined);
    }
    groups
}

/// Returns, for each region, the number of its witnesses of each source.
fn count(witnesses: &[Witness], regions: usize, sources: usize) -> Vec<Vec<usize>> {
    let mut counts = vec![vec![0; sources]; regions];
    witnesses.iter().for_each(|witness| counts[witness.region][witness.source] += 1);
    counts
}

/// Each plane is the one that leaves the fewest pairs of witnesses with different sources in one region.
fn choose_planes(candidates: &[Plane], max_planes: usize, witnesses: &mut Vec<Witness>, sources: usize) -> Vec<Plane> {
    let conflicts = |witnesses: &[Witness]| -> usize {
        let in_region = |counts: &Vec<usize>| {
            counts.iter().sum::<usize>().pow(2) - counts.iter().map(|count| count * count).sum::<usize>()
        };
        count(witnesses, 1 << max_planes, sources).iter().map(in_region).sum()
    };
    let mut planes = Vec::new();
    while planes.len() < max_planes && sources > 1 {
        let split = |plane: &Plane| -> Vec<Witness> {
            let bit = |witness: &Witness| usize::from(plane.has_in_front(witness.point)) << planes.len();
            witnesses.iter().map(|witness| Witness { region: witness.region | bit(witness), ..*witness }).collect()
        };
        let before = conflicts(witnesses);
        let best = candidates.iter().filter(|_| before > 0).min_by_key(|plane| conflicts(&split(plane)));
        let Some(&plane) = best.filter(|plane| conflicts(&split(plane)) < before) else { break };
        *witnesses = split(&plane);
        planes.push(plane);
    }
    planes
}

/// Returns each region's entry, or `None` if there is no source.
fn assign_regions(counts: &[Vec<usize>], sources: &[Source]) -> Option<Vec<u16>> {
    let darker = |a: &usize, b: &usize| sources[*a].brightness.total_cmp(&sources[*b].brightness);
    let source_of = |counts: &Vec<usize>| {
        let least = (MIN_SHARE * counts.iter().sum::<usize>() as f32).max(1.0);
        (0..sources.len()).filter(|&source| counts[source] as f32 >= least).min_by(darker)
    };
    let found: Vec<Option<usize>> = counts.iter().map(source_of).collect();
    // A region that no line has crossed lies around a room's corner, where the source has other regions too.
    let regions_of = |source: &usize| found.iter().filter(|&&other| other == Some(*source)).count();
    let widest = (0..sources.len()).max_by(|a, b| regions_of(a).cmp(&regions_of(b)).then(darker(b, a)))?;
    Some(found.iter().map(|source| sources[source.unwrap_or(widest)].entry).collect())
}
