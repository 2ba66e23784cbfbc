//! Quick levels: meshoptimizer picks some of a finer level's vertices, and the result is checked.

use super::{
    bound::{Bound, Comparison, Rung},
    deviation::Gauge,
    goal::Metric,
    surface::Surface,
    target::Target,
    trace::{Pairs, Traced, Tracing},
};
use glam::Vec2;
use meshopt::{SimplifyOptions, VertexDataAdapter};

/// meshoptimizer takes one error for the whole mesh, so the parts that tolerate less are locked. These shares of the
/// vertices are given up in turn, until the others make a level that is worth having.
const GIVEN_UP: [f32; 3] = [0.1, 0.5, 0.85];

/// meshoptimizer's error is a mean. The worst is often within so many times that, and seldom beyond the second figure.
const WORST_TO_MEAN: f32 = 2.2;
const CAUTIOUS_WORST_TO_MEAN: f32 = 3.0;

/// How often a level is tried, each time with the parts that strayed locked and with a lower error.
const TRIES: usize = 3;

/// A level that aims to keep a `share` of the triangles, and to stray by under `most`.
pub fn simplify(finer: &Rung, gauge: Gauge, share: f32, most: f32) -> Option<Rung> {
    let mut tolerances = finer.target.surface.tolerances.clone();
    let mut distances = GIVEN_UP
        .map(|given_up| {
            let rank = (given_up * tolerances.len() as f32) as usize;
            // The margin keeps a part of nearly even width from being locked in patches.
            (0.7 * *tolerances.select_nth_unstable_by(rank, f32::total_cmp).1).min(most)
        })
        .to_vec();
    // Where a surface may move no further than it already has, nearly all that could go is gone.
    distances.retain(|&distance| distance >= finer.distance);
    distances.dedup_by(|next, kept| *next <= 1.5 * *kept);
    distances.into_iter().find_map(|distance| within(finer, gauge, share, distance))
}

/// The same, for one `distance` by which the parts that tolerate it may move.
fn within(finer: &Rung, gauge: Gauge, share: f32, distance: f32) -> Option<Rung> {
    let Surface { positions, indices, locks, tolerances, .. } = &finer.target.surface;
    let positions = VertexDataAdapter::new(bytemuck::cast_slice(positions), 12, 0).ok()?;
    let wanted = 3 * (finer.triangles() as f32 * share) as usize;
    let mut locks: Vec<bool> = locks.iter().zip(tolerances).map(|(&lock, &own)| lock || own < distance).collect();
    let pick = |locks: &[bool], limit: f32| {
        let mut mean = 0.0;
        let options = SimplifyOptions::ErrorAbsolute;
        (meshopt::simplify_with_locks(indices, &positions, locks, wanted, limit, options, Some(&mut mean)), mean)
    };
    // Each try costs as much as the first, so a cautious one is taken if it halves the triangles.
    let mut limit = distance / CAUTIOUS_WORST_TO_MEAN;
    let mut cautious = Some(pick(&locks, limit)).filter(|(kept, _)| kept.len() <= wanted.max(indices.len() / 2));
    if cautious.is_none() {
        limit = distance / WORST_TO_MEAN;
    }
    for _ in 0..TRIES {
        let (kept, mean) = cautious.take().unwrap_or_else(|| pick(&locks, limit));
        if !(1..indices.len() * 3 / 4).contains(&kept.len()) {
            return None;
        }
        match check(finer, &kept, gauge, WORST_TO_MEAN * mean) {
            Ok(level) => return Some(level),
            Err(strays) => {
                let vertices = strays.iter().flat_map(|&face| finer.target.surface.triangles()[face as usize]);
                vertices.for_each(|vertex| locks[vertex as usize] = true);
                limit *= 0.8;
            }
        }
    }
    None
}

/// Measures the level of these indices. The error is the finer faces whose tolerance it does not keep.
fn check(before: &Rung, kept: &[u32], gauge: Gauge, expected: f32) -> Result<Rung, Vec<u32>> {
    let finer = &before.target;
    let kept: Vec<u32> = kept.as_chunks().0.iter().flat_map(|&face| finer.surface.turned(face)).collect();
    let mut level = Target::new(finer.surface.with_triangles(&kept));
    let tracing = Tracing::new(finer, &level, &kept, gauge);
    let comparison = Comparison { finer, level: &level, gauge };

    // Tracing settles most faces, and the overlay the rest.
    let shape = tracing.trace(Metric::Shape);
    let mut bound = Bound::default();
    include(&mut bound, &shape);
    let mut hints: Vec<u32> = kept.iter().step_by(3).map(|&vertex| finer.edges.spokes(vertex)[0].edge / 3).collect();
    let uncovered = (0..).zip(&shape.is_covered).filter_map(|(face, is_covered)| (!is_covered).then_some(face));
    comparison.to_level(uncovered, expected, 1.0, &mut bound, |face, under| hints[face as usize] = under);
    if !bound.strays.is_empty() {
        return Err(bound.strays);
    }
    let mut least: Vec<f32> = shape.faces.iter().map(|pairs| pairs.unwrap_or(Pairs::NONE).tolerance).collect();
    comparison.to_finer(open_faces(&shape), &hints, Metric::Shape, &mut bound, |face, under| {
        least[face as usize] = least[face as usize].min(finer.surface.tolerance(under));
    });
    if !bound.strays.is_empty() {
        return Err(bound.strays);
    }
    let Bound { distance, error: plain, .. } = bound;
    for metric in (0..gauge.sets).map(Metric::Texture) {
        let texture = tracing.trace(metric);
        include(&mut bound, &texture);
        comparison.to_finer(open_faces(&texture), &hints, metric, &mut bound, |_, _| {});
    }

    let Surface { indices, tolerances, .. } = &mut level.surface;
    for (corners, least) in indices.as_chunks::<3>().0.iter().zip(least) {
        corners.iter().for_each(|&vertex| tolerances[vertex as usize] = tolerances[vertex as usize].min(least));
    }
    tolerances.iter_mut().for_each(|tolerance| *tolerance = (*tolerance - distance).max(0.0));
    Ok(Rung {
        target: level,
        errors: before.errors + Vec2::new(plain, bound.error) + gauge.noise(),
        distance: before.distance + distance + gauge.noise(),
    })
}

/// Widens a bound to hold for the faces that tracing has settled.
fn include(bound: &mut Bound, traced: &Traced) {
    let all = traced.faces.iter().flatten().copied().fold(Pairs::NONE, Pairs::and);
    bound.distance = bound.distance.max(all.distance.sqrt());
    bound.error = bound.error.max(all.error.sqrt());
}

fn open_faces(traced: &Traced) -> impl Iterator<Item = u32> {
    (0..).zip(&traced.faces).filter_map(|(face, pairs)| pairs.is_none().then_some(face))
}
