//! Turns the fragments along a ray into its nearest hit, for queries and for the ray tracer.

use super::{
    block_world::BlockWorld,
    dda::{FragmentSpan, LatticeRay},
    hexagon::{Cut, Hexagon},
    materials::Materials,
};
use crate::{
    command::{BlockHit, HitDetails},
    scene::ray::{AlphaThreshold, Ray, RayHit},
};
use glam::DVec3;
use std::{ops::ControlFlow, sync::LazyLock};
use vizir_formats::{
    Result,
    region::{
        COATINGS, Region,
        lattice::{self, Side},
    },
};

/// Two spans of a ray that are no farther apart than this, in edges, have no air between them.
const EPSILON: f64 = 1e-6;

/// Rays are moved aside by this, in edges. One that came straight down on a buried tooth's apex would take the ground
/// for a slope.
const PERTURBATION: DVec3 = DVec3::new(1.3e-8, 0.7e-8, 0.0);

/// Where a ray enters a fragment or leaves it.
struct Crossing {
    ray: LatticeRay,
    span: FragmentSpan,
    is_exit: bool,
}

impl Crossing {
    fn t(&self) -> f64 {
        if self.is_exit { self.span.t.end } else { self.span.t.start }
    }

    fn is_on_floor(&self) -> bool {
        self.ray.at(self.t()).z < EPSILON
    }

    /// Returns the nearest of the sides that the ray crosses in this direction. On an edge, an outer one wins.
    fn side(&self) -> &'static Side {
        let FragmentSpan { cell, fragment, .. } = self.span;
        let sign = if self.is_exit { 1.0 } else { -1.0 };
        let point = self.ray.at(self.t()) - cell.knot.as_dvec3();
        let sides = &cell.shape().fragments[usize::from(fragment)];
        let depth = |side: &&Side| match side.normal.as_dvec3() {
            normal if sign * normal.dot(self.ray.direction) <= 0.0 => f64::INFINITY,
            normal => normal.dot(side.corners[0].as_dvec3() / 6.0 - point) + side.face.map_or(EPSILON, |_| 0.0),
        };
        sides.iter().min_by(|a, b| depth(a).total_cmp(&depth(b))).unwrap_or(&sides[0])
    }

    /// Returns the mean colour and the opacity of a side of the fragment.
    fn color(&self, side: &Side, materials: &Materials) -> [f32; 4] {
        materials.appearance(self.span.cell, &self.span.block, self.span.fragment, side.face).mean_color()
    }

    /// `scale` is the lattice's units for each of the original ray's.
    fn ray_hit(&self, blocks: &BlockWorld, scale: f64) -> RayHit {
        let side = self.side();
        let normal = blocks.lattice_from_node.transpose() * side.normal.as_dvec3();
        RayHit { color: self.color(side, &blocks.materials), ..RayHit::new(self.t().max(0.0) / scale, normal) }
    }

    fn details(&self, materials: &Materials) -> BlockHit {
        let FragmentSpan { cell, fragment, block, .. } = self.span;
        let side = self.side();
        // Half way to the side's middle, the point is on no edge.
        let middle = cell.corners(&side.corners).sum::<DVec3>() / side.corners.len() as f64;
        let outside = self.ray.at(self.t()).midpoint(middle) + 1e-4 * side.normal.as_dvec3();
        let (beside, beside_fragment) = lattice::locate(outside);
        let coat = block.fragments[usize::from(fragment)].coat(side.face);
        BlockHit {
            block: cell.into(),
            fragment,
            face: side.face,
            material: materials.name(self.span.material()).unwrap_or_default().into(),
            coating: COATINGS[usize::from(coat.kind)].into(),
            beside: beside.into(),
            beside_fragment,
        }
    }
}

/// One traversal: of the fragments at rest, or of the falling ones, which are shown above their cells.
struct Traversal {
    ray: LatticeRay,
    is_falling: bool,
}

/// Returns the lattice's units for each of a ray's, and the traversals that the ray needs.
fn traversals(blocks: &BlockWorld, ray: &Ray) -> (f64, impl Iterator<Item = Traversal> + use<>) {
    let origin = blocks.lattice_from_node * ray.origin + PERTURBATION;
    let step = blocks.lattice_from_node * ray.direction;
    let direction = step.try_normalize().filter(|_| origin.is_finite());
    let at_rest = direction.map(|direction| Traversal { ray: LatticeRay { origin, direction }, is_falling: false });
    let falling = direction.filter(|_| blocks.falling > 0).map(|direction| Traversal {
        ray: LatticeRay { origin: origin - DVec3::Z * blocks.fall_offset(), direction },
        is_falling: true,
    });
    (step.length(), at_rest.into_iter().chain(falling))
}

fn break_if(is_done: bool) -> ControlFlow<()> {
    if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Returns the nearest hit, and loads the regions that this takes. As with a mesh, a ray that starts inside hits where it
/// comes out.
pub fn intersect(blocks: &mut BlockWorld, ray: &Ray, threshold: AlphaThreshold) -> Result<Option<RayHit>> {
    let (scale, traversals) = traversals(blocks, ray);
    let BlockWorld { cache, materials, .. } = blocks;
    let index = cache.store.index.clone();
    let Some(bounds) = index.bounds else { return Ok(None) };
    let mut nearest = None;
    let mut t_max = ray.t_max * scale;
    // Starting a little early tells a point on the surface from one inside.
    let t_min = -2.0 * EPSILON;
    for Traversal { ray, is_falling } in traversals {
        let mut found: Option<Crossing> = None;
        let visit = |span: FragmentSpan| {
            if span.is_falling() != is_falling {
                return ControlFlow::Continue(());
            }
            if !threshold.is_met_by(materials.opacity(span.material())) {
                // The fragment counts as air, but for its coated faces.
                let stops = |crossing: &Crossing| {
                    crossing.t() > -EPSILON && threshold.is_met_by(crossing.color(crossing.side(), materials)[3])
                };
                let crossings = [false, true].map(|is_exit| Crossing { ray, span: span.clone(), is_exit });
                found = found.take().or_else(|| crossings.into_iter().find(stops));
                return break_if(found.is_some());
            }
            let is_inside = span.t.start < found.as_ref().map_or(t_min, Crossing::t) + EPSILON;
            if is_inside || found.is_none() {
                found = Some(Crossing { ray, span, is_exit: is_inside });
            }
            break_if(!is_inside)
        };
        ray.traverse(t_min..t_max + EPSILON, &index, bounds, |key| cache.region(key), visit)?;
        if let Some(found) = found.filter(|found| found.t() <= t_max && !(found.is_exit && found.is_on_floor())) {
            t_max = found.t();
            nearest = Some(found);
        }
    }
    Ok(nearest.map(|crossing| RayHit {
        details: Some(HitDetails::Block(crossing.details(&blocks.materials).into())),
        ..crossing.ray_hit(blocks, scale)
    }))
}

/// Returns the nearest of the faces that the mesher would give a hexagon. It loads nothing.
pub fn intersect_visible(blocks: &BlockWorld, ray: &Ray, hexagon: Hexagon) -> Option<RayHit> {
    static EMPTY: LazyLock<Region> = LazyLock::new(Region::default);
    let (scale, traversals) = traversals(blocks, ray);
    let [low, high] = hexagon.bounds();
    let mut nearest = None;
    let mut t_max = ray.t_max * scale;
    for Traversal { ray, is_falling } in traversals {
        let mut previous_end = 0.0;
        let mut previous_material = None;
        let visit = |span: FragmentSpan| {
            if span.is_falling() != is_falling || !hexagon.contains(Cut::of(span.cell)) {
                return ControlFlow::Continue(());
            }
            let material = span.material();
            let hides = |other: u8| other == material || blocks.materials.is_opaque(other);
            let is_hidden = span.t.start < previous_end + EPSILON && previous_material.is_none_or(hides);
            previous_end = span.t.end;
            previous_material = Some(material);
            let entry = Crossing { ray, span, is_exit: false };
            if is_hidden || (ray.direction.z > 0.0 && !is_falling && entry.is_on_floor()) {
                return ControlFlow::Continue(());
            }
            nearest = Some(entry);
            ControlFlow::Break(())
        };
        let load = |key| Ok(blocks.cache.peek(key).map_or(&*EMPTY, |region| region));
        ray.traverse(0.0..t_max, &blocks.cache.store.index, [low - 1, high], load, visit).ok()?;
        t_max = nearest.as_ref().map_or(t_max, Crossing::t);
    }
    nearest.map(|crossing| crossing.ray_hit(blocks, scale))
}
