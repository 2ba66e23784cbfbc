//! Where rays strike a site.

use super::{
    hexagon::{Cut, Hexagon},
    site::Site,
    walk::{Line, Passage},
};
use crate::command::{BlockHit, HitDetails};
use crate::scene::ray::{AlphaThreshold, Ray, RayHit};
use glam::DVec3;
use std::sync::LazyLock;
use vizir_formats::{
    Result,
    region::{
        COATINGS, Region,
        lattice::{self, Side},
    },
};

/// Two stretches of a line that are no farther apart than this, in edges, have no air between them.
const GAP: f64 = 1e-6;

/// Lines are moved aside by this, in edges. One that came straight down on a buried tooth's apex would take the ground
/// for a slope.
const NUDGE: DVec3 = DVec3::new(1.3e-8, 0.7e-8, 0.0);

/// Where a line goes into a fragment or comes out of it.
struct Crossing {
    line: Line,
    passage: Passage,
    is_exit: bool,
}

impl Crossing {
    fn t(&self) -> f64 {
        if self.is_exit { self.passage.span.end } else { self.passage.span.start }
    }

    /// Of the sides that it crosses in that direction, the one that it is nearest. On an edge, an outer one wins.
    fn side(&self) -> &'static Side {
        let (&Passage { cell, fragment, .. }, sign) = (&self.passage, if self.is_exit { 1.0 } else { -1.0 });
        let (point, sides) =
            (self.line.at(self.t()) - cell.knot.as_dvec3(), &cell.shape().fragments[usize::from(fragment)]);
        let depth = |side: &&Side| match side.normal.as_dvec3() {
            normal if sign * normal.dot(self.line.direction) <= 0.0 => f64::INFINITY,
            normal => normal.dot(side.corners[0].as_dvec3() / 6.0 - point) + side.face.map_or(GAP, |_| 0.0),
        };
        sides.iter().min_by(|a, b| depth(a).total_cmp(&depth(b))).unwrap_or(&sides[0])
    }
}

impl Passage {
    fn is_falling(&self) -> bool {
        self.block.falling >> self.fragment & 1 != 0
    }

    fn material(&self) -> u8 {
        self.block.fragments[usize::from(self.fragment)].material
    }
}

impl Site {
    /// The lattice's units for each of the ray's, and its line among the blocks at rest and among any that fall.
    fn lines(&self, ray: &Ray) -> (f64, impl Iterator<Item = (Line, bool)> + use<>) {
        let (origin, step) = (self.lattice_from_space * ray.origin + NUDGE, self.lattice_from_space * ray.direction);
        let line = step.try_normalize().filter(|_| origin.is_finite()).map(|direction| Line { origin, direction });
        let lowered =
            line.filter(|_| self.falling > 0).map(|it| Line { origin: origin - DVec3::Z * self.lift(), ..it });
        (step.length(), [line, lowered].into_iter().zip([false, true]).filter_map(|(line, falls)| Some((line?, falls))))
    }

    fn strike(&self, crossing: &Crossing, scale: f64) -> RayHit {
        let (Passage { cell, fragment, block, .. }, side) = (&crossing.passage, crossing.side());
        let normal = self.lattice_from_space.transpose() * side.normal.as_dvec3();
        let color = self.materials.look(*cell, block, *fragment, side.face).mean();
        RayHit { color, ..RayHit::new(crossing.t().max(0.0) / scale, normal) }
    }

    /// Loads what it needs. As with a mesh, a ray that starts inside strikes where it comes out.
    pub(super) fn cast(&mut self, ray: &Ray, threshold: AlphaThreshold) -> Result<Option<RayHit>> {
        let (atlas, (scale, lines)) = (self.grid.store.atlas.clone(), self.lines(ray));
        let Some(bounds) = atlas.bounds else { return Ok(None) };
        let (mut nearest, mut reach) = (None, ray.t_max * scale);
        for (line, falls) in lines {
            let mut found: Option<Crossing> = None;
            // It starts a little early, to tell a point on the surface from one inside.
            let visit = |passage: Passage| {
                let is_inside = passage.span.start < found.as_ref().map_or(-2.0 * GAP, |it| it.t()) + GAP;
                if passage.is_falling() != falls {
                    return false;
                } else if !threshold.is_met_by(self.materials.opacity(passage.material())) {
                    // The fragment counts as air, but for its coated faces.
                    let stops = |crossing: &Crossing| {
                        let look =
                            self.materials.look(passage.cell, &passage.block, passage.fragment, crossing.side().face);
                        crossing.t() > -GAP && threshold.is_met_by(look.mean()[3])
                    };
                    let crossings = [false, true].map(|is_exit| Crossing { line, passage: passage.clone(), is_exit });
                    found = found.take().or_else(|| crossings.into_iter().find(stops));
                    return found.is_some();
                } else if is_inside || found.is_none() {
                    found = Some(Crossing { line, passage, is_exit: is_inside });
                }
                !is_inside
            };
            line.walk(-2.0 * GAP..reach + GAP, (&atlas, bounds), |key| self.grid.region(key), visit)?;
            if let Some(found) = found.filter(|it| it.t() <= reach && !(it.is_exit && line.at(it.t()).z < GAP)) {
                (reach, nearest) = (found.t(), Some(found));
            }
        }
        Ok(nearest.map(|crossing| {
            let (Passage { cell, fragment, block, .. }, side) = (&crossing.passage, crossing.side());
            // Half way to the side's middle, the point is on no edge.
            let middle = cell.corners(&side.corners).sum::<DVec3>() / side.corners.len() as f64;
            let outside = crossing.line.at(crossing.t()).midpoint(middle) + 1e-4 * side.normal.as_dvec3();
            let (beside, coat) = (lattice::locate(outside), block.fragments[usize::from(*fragment)].coat(side.face));
            let details = BlockHit {
                block: (*cell).into(),
                fragment: *fragment,
                face: side.face,
                material: self.materials.name(crossing.passage.material()).unwrap_or_default().into(),
                coating: COATINGS[usize::from(coat.kind)].into(),
                beside: beside.0.into(),
                beside_fragment: beside.1,
            };
            RayHit { details: Some(HitDetails::Block(details.into())), ..self.strike(&crossing, scale) }
        }))
    }

    /// The nearest face that a view of the hexagon `sight` shows.
    pub(super) fn look_along(&self, ray: &Ray, sight: Hexagon) -> Option<RayHit> {
        static EMPTY: LazyLock<Region> = LazyLock::new(Region::default);
        let (scale, lines) = self.lines(ray);
        let ([low, high], mut nearest, mut reach) = (sight.bounds(), None, ray.t_max * scale);
        for (line, falls) in lines {
            // The end and the material of the stretch before.
            let mut last = (0.0, None);
            let visit = |passage: Passage| {
                let own = passage.material();
                if passage.is_falling() != falls || !sight.holds(Cut::of(passage.cell)) {
                    return false;
                }
                let hides = |other: u8| other == own || self.materials.is_opaque(other);
                let is_hidden = passage.span.start < last.0 + GAP && last.1.is_none_or(hides);
                last = (passage.span.end, Some(own));
                if is_hidden || (line.direction.z > 0.0 && !falls && line.at(passage.span.start).z < GAP) {
                    return false;
                }
                nearest = Some(Crossing { line, passage, is_exit: false });
                true
            };
            let load = |key| Ok(self.grid.peek(key).map_or(&*EMPTY, |region| region));
            line.walk(0.0..reach, (&self.grid.store.atlas, [low - 1, high]), load, visit).ok()?;
            reach = nearest.as_ref().map_or(reach, Crossing::t);
        }
        nearest.map(|crossing| self.strike(&crossing, scale))
    }
}
