//! Makes a batch's levels: quick ones with meshoptimizer, and fitted ones.

use super::{
    body::Body,
    borders,
    bound::{Bound, Comparison, Rung},
    deviation::Gauge,
    fit::Model,
    quick,
    surface::Surface,
    target::Target,
    thinner::Thinner,
    widths::{self, Widths},
};
use glam::Vec2;
use rayon::prelude::*;
use std::ops::Range;
use vizir_formats::{
    geometry::{Geometry, Level},
    scene::{Mesh, Topology},
};

/// Below this, a batch costs less to draw than to choose a level for.
const FEWEST_TRIANGLES: usize = 16;

/// A shape that stands in the scene this often gets close, well-fitted levels from `FITTED_TRIANGLES` down. Those take
/// far longer to make than quick ones, and need far fewer triangles.
const MANY_INSTANCES: usize = 8;
const FITTED_TRIANGLES: usize = 4096;

/// The share of its triangles that a quick level keeps of the one before, and the most that a fitted one does.
const QUICK_STEP: f32 = 0.2;
const FITTED_STEP: f32 = 0.9;

/// The first fitted level strays by this share of the batch's radius, and each further step by so many times more.
const FIRST_TOLERANCE: f32 = 0.013;
const GROWTH: f32 = 1.3;
const STEPS: i32 = 12;
/// The first steps take the longest, so plain materials share them with textured ones.
const SHARED_STEPS: i32 = 2;

/// A mesh with fewer vertices than this is also held to the middles of its edges.
const SAMPLES: usize = 300;

/// The share of its tolerance by which the base may be farther from a fitted level. Only its samples were held to that.
const BETWEEN_SAMPLES: f32 = 0.25;

/// A simplified surface that is ready to be written.
struct Finished {
    surface: Surface,
    /// As in [`Rung`].
    errors: Vec2,
    distance: f32,
}

impl From<Rung> for Finished {
    fn from(rung: Rung) -> Self {
        Self { surface: rung.target.surface, errors: rung.errors, distance: rung.distance }
    }
}

/// A range of a geometry that has its vertices to itself, and how often the scene draws it.
pub struct InstancedBatch {
    pub range: Mesh,
    pub instances: usize,
}

/// `batches` are in the order of their indices.
pub fn add_lods(geometry: &mut Geometry, batches: &[InstancedBatch]) {
    let needs_lods = |batch: &&InstancedBatch| {
        batch.range.topology == Topology::TriangleList && batch.range.batch_count as usize > 3 * FEWEST_TRIANGLES
    };
    let make =
        |batch: &InstancedBatch| ladder(Surface::read(geometry, &batch.range), batch.instances >= MANY_INSTANCES);
    let ladders: Vec<_> =
        batches.par_iter().filter(needs_lods).map(|batch| (batch.range.clone(), make(batch))).collect();
    for (mesh, ladder) in ladders {
        for Finished { surface, errors, distance } in ladder {
            geometry.levels.push(Level {
                batch: [mesh.batch_start, mesh.batch_count],
                start: geometry.coarse_indices.len() as u32,
                count: surface.indices.len() as u32,
                errors: errors.into(),
                distance,
            });
            surface.write(geometry);
        }
    }
}

/// A batch's levels, from the finest.
fn ladder(original: Surface, is_fitted: bool) -> Vec<Finished> {
    let gauge = Gauge { radius: original.radius(), sets: original.sets() };
    // Outside this range, the products of lengths that the simplifier works with do not fit in an f32.
    if original.triangles().len() <= FEWEST_TRIANGLES || !(1e-6..1e8).contains(&gauge.radius) {
        return Vec::new();
    }
    let mut target = Target::new(original);
    // Open edges meet something else, as a floor's tiles and a tunnel's rings do, or outline a hole or a strip.
    let borders = borders::find(&target);
    let outlines = borders::outlines(&target, &borders, gauge.radius);
    let Widths { tolerances, is_solid } = widths::measure(&target, &outlines, gauge.noise());
    target.surface.tolerances = tolerances;
    target.surface.lock(&borders.iter().flat_map(|it| it.vertices).collect::<Vec<_>>());

    let original = Rung { target, errors: Vec2::ZERO, distance: 0.0 };
    let mut all = Vec::new();
    let mut needs_quick = true;
    if is_fitted {
        let leading = quick_levels(&original, gauge, FITTED_TRIANGLES);
        let base = leading.last().unwrap_or(&original);
        if base.triangles() <= FITTED_TRIANGLES {
            all = match is_solid.then(|| Body::find(&original.target, gauge)).flatten() {
                Some(body) => fitted(&body.loosen(base), gauge, |level| body.is_kept_by(level)),
                None => fitted(base, gauge, |_| true),
            };
            // Fitting gets nowhere with edges that have over two faces, as in a sheet that is modelled from both sides.
            needs_quick = all.iter().all(|it| 2 * it.surface.triangles().len() > base.triangles());
            // What is flat loses triangles at no cost, however near it is.
            all.extend(quick::simplify(base, gauge, 0.0, 2e-4 * gauge.radius).map(Finished::from));
        }
        all.extend(leading.into_iter().map(Finished::from));
    }
    if needs_quick {
        all.extend(quick_levels(&original, gauge, FEWEST_TRIANGLES).into_iter().map(Finished::from));
    }
    all.sort_by_key(|it| it.surface.indices.len());

    // A level is of use only if it strays less than all coarser ones.
    let mut least = Vec2::INFINITY;
    all.retain(|it| {
        let is_useful = it.errors.x.is_finite() && it.errors.cmplt(least).any();
        least = least.min(it.errors);
        is_useful
    });
    all.reverse();
    all
}

/// Quick levels, each made of the one before, down to `least` triangles. The last goes little below that, since it
/// would spend tolerance that fitting makes better use of.
fn quick_levels(original: &Rung, gauge: Gauge, least: usize) -> Vec<Rung> {
    let coarser = |finer: &Rung| {
        let share = (least as f32 / finer.triangles() as f32).clamp(QUICK_STEP, 0.7);
        (finer.triangles() > least).then(|| quick::simplify(finer, gauge, share, gauge.radius))?
    };
    std::iter::successors(coarser(original), coarser).collect()
}

/// All further levels, each fitted to the same base. They end before the first that is not acceptable.
fn fitted(base: &Rung, gauge: Gauge, is_acceptable: impl Fn(&Target) -> bool) -> Vec<Finished> {
    let samples = base.target.surface.samples(SAMPLES);
    let mut levels = Vec::new();
    let mut climb = |thinner: &mut Thinner, steps: Range<i32>, is_textured: bool| {
        let mut triangles = thinner.web.count();
        let mut last_sound = thinner.clone();
        for limit in steps.map(|step| FIRST_TOLERANCE * GROWTH.powi(step) * gauge.radius) {
            if triangles <= FEWEST_TRIANGLES {
                break;
            }
            thinner.thin(limit);
            if thinner.web.count() as f32 > triangles as f32 * FITTED_STEP {
                continue;
            }
            let level = Target::new(thinner.web.surface());
            if !is_acceptable(&level) {
                *thinner = last_sound;
                break;
            }
            // The thinner has bounded the way from the level to the base. This is the way back.
            let mut back = Bound::default();
            let comparison = Comparison { finer: &base.target, level: &level, gauge };
            comparison.to_level(0..base.triangles() as u32, limit, 1.0 + BETWEEN_SAMPLES, &mut back, |_, _| {});
            if back.strays.is_empty() {
                triangles = thinner.web.count();
                let error = back.error.max(limit) + gauge.noise();
                let own = Vec2::new(error, if is_textured { error } else { f32::INFINITY });
                let distance = base.distance + back.distance.max(thinner.distance) + gauge.noise();
                levels.push(Finished { surface: level.surface, errors: base.errors + own, distance });
                last_sound = thinner.clone();
            } else {
                back.strays.iter().for_each(|&face| last_sound.freeze(face));
                *thinner = last_sound.clone();
            }
        }
    };
    let mut thinner = Thinner::new(Model { gauge, target: &base.target, samples: &samples });
    climb(&mut thinner, 0..SHARED_STEPS, true);
    // Keeping a texture in place takes triangles that a plain material can do without.
    if gauge.sets > 0 {
        climb(&mut thinner.untextured(), SHARED_STEPS..STEPS, false);
    }
    climb(&mut thinner, SHARED_STEPS..STEPS, true);
    levels
}
