//! Makes a batch's levels: quick ones with meshoptimizer, and fitted ones.

use super::{borders, deviation::Gauge, fit::Model, nearby::Nearby, signs, surface::Surface, thinner::Thinner};
use glam::{DAffine3, Vec2};
use meshopt::{SimplifyOptions, VertexDataAdapter};
use rayon::prelude::*;
use std::ops::Range;
use vizir_formats::{
    geometry::{Geometry, Level},
    scene::{Kind, Mesh, Node, Topology},
};

/// Below this, a batch costs less to draw than to choose a level for.
const FEWEST_TRIANGLES: usize = 16;

/// A shape that stands in the scene this often gets close, well-fitted levels from `FITTED_TRIANGLES` down. Those take
/// far longer to make than quick ones, and halve the triangles drawn in a plant.
const MANY_INSTANCES: usize = 8;
const FITTED_TRIANGLES: usize = 4096;

/// The share of its triangles that a quick level keeps of the one before, and the most that a fitted one does.
const QUICK_STEP: f32 = 0.2;
const FITTED_STEP: f32 = 0.9;

/// The first fitted level strays by this share of the batch's radius, and each further step by so many times more.
const FIRST_TOLERANCE: f32 = 0.01;
const GROWTH: f32 = 1.2;
const STEPS: i32 = 22;
/// The first steps take the longest, so plain materials share them with textured ones.
const SHARED_STEPS: i32 = 4;

/// A mesh with fewer vertices than this is also held to the middles of its edges.
const SAMPLES: usize = 300;

/// A simplified surface, and how far it strays: without textures, and with them.
type Rung = (Surface, Vec2);

/// A mesh to give levels to.
pub struct Batch {
    /// It has its range of vertices to itself.
    pub mesh: Mesh,
    /// Whether its shape has other batches.
    pub has_neighbours: bool,
}

/// `batches` are in the order of their indices. The scene knows the geometry by the name `resource`.
pub fn add_levels(geometry: &mut Geometry, batches: &[Batch], (scene, resource): (&Node, &str)) {
    let is_solid = |Batch { mesh, .. }: &&Batch| mesh.topology == Topology::TriangleList && mesh.batch_count > 0;
    let batches: Vec<&Batch> = batches.iter().filter(is_solid).collect();
    let placed = place(&batches, scene, resource);
    let is_worth = |index: usize| batches[index].mesh.batch_count as usize > 3 * FEWEST_TRIANGLES;
    let is_fitted = |index: usize| is_worth(index) && placed[index].1.len() >= MANY_INSTANCES;
    let bearers = signs::bearers(geometry, &placed, is_fitted);
    let make = |index: usize| {
        let Batch { mesh, has_neighbours } = batches[index];
        let rungs = ladder(Surface::read(geometry, mesh), *has_neighbours, is_fitted(index), bearers[index]);
        ([mesh.batch_start, mesh.batch_count], rungs)
    };
    let worthy = (0..batches.len()).into_par_iter().filter(|&index| is_worth(index));
    for (batch, rungs) in worthy.map(make).collect::<Vec<_>>() {
        for (surface, errors) in rungs {
            let (start, count) = (geometry.coarse_indices.len() as u32, surface.indices.len() as u32);
            geometry.levels.push(Level { batch, start, count, errors: errors.into() });
            surface.write(geometry);
        }
    }
}

/// Each batch's mesh, with its world transform wherever it stands.
fn place<'a>(batches: &[&'a Batch], scene: &Node, resource: &str) -> Vec<(&'a Mesh, Vec<DAffine3>)> {
    let mut placed: Vec<_> = batches.iter().map(|batch| (&batch.mesh, Vec::new())).collect();
    let mut pending = vec![(std::slice::from_ref(scene), DAffine3::IDENTITY, false)];
    while let Some((nodes, above, is_ours)) = pending.pop() {
        for node in nodes {
            let world = above * node.transform.to_affine();
            let is_ours = if let Kind::Model(model) = &node.kind { model.geometry == resource } else { is_ours };
            if let Kind::Mesh(mesh) = &node.kind
                && let Ok(index) = placed.binary_search_by_key(&mesh.batch_start, |it| it.0.batch_start)
            {
                placed[index].1.extend(is_ours.then_some(world));
            }
            pending.extend((!node.children.is_empty()).then_some((&node.children[..], world, is_ours)));
        }
    }
    placed
}

fn ladder(mut original: Surface, has_neighbours: bool, is_fitted: bool, is_pinned: bool) -> Vec<Rung> {
    original.locks = borders::locks(&original, has_neighbours);
    let gauge = Gauge { radius: original.radius(), sets: original.sets() };

    let (mut rungs, least) =
        (vec![(original, Vec2::ZERO)], if is_fitted { FITTED_TRIANGLES } else { FEWEST_TRIANGLES });
    let coarser = |finer: &Rung| quick(finer, gauge, QUICK_STEP, 0.5);
    while let Some(next) = rungs.last().filter(|it| it.0.triangles().len() > least).and_then(coarser) {
        rungs.push(next);
    }
    let base = rungs.last().filter(|it| is_fitted && it.0.triangles().len() <= FITTED_TRIANGLES);
    let further = |base: &Rung| {
        let mut own = fitted(base, gauge, is_pinned);
        // Fitting gets nowhere with edges that have over two faces, as in a sheet that is modelled from both sides.
        if own.iter().all(|it| 2 * it.0.indices.len() > base.0.indices.len()) {
            own.extend(std::iter::successors(coarser(base), coarser));
        }
        // What is flat loses triangles at no cost, however near it is.
        own.into_iter().chain(quick(base, gauge, 0.0, 1e-4)).collect::<Vec<_>>()
    };
    rungs.extend(base.map(further).unwrap_or_default());
    rungs.sort_by_key(|(surface, _)| std::cmp::Reverse(surface.indices.len()));

    // A level is of use only if it strays less than all coarser ones. It gets their error where that is the lesser,
    // since they are then chosen in its place.
    let (mut useful, mut least) = (Vec::new(), Vec2::INFINITY);
    for (surface, errors) in rungs.into_iter().skip(1).rev() {
        if errors.is_finite() && errors.cmplt(least).any() {
            least = least.min(errors);
            useful.push((surface, least));
        }
    }
    useful.reverse();
    useful
}

/// A level from some of the vertices of a finer one. It aims to keep a `share` of the triangles, with a mean error
/// under `most` of the radius.
fn quick((finer, errors): &Rung, gauge: Gauge, share: f32, most: f32) -> Option<Rung> {
    let positions = VertexDataAdapter::new(bytemuck::cast_slice(&finer.positions), 12, 0).ok()?;
    let (wanted, mut estimate) = (3 * (finer.triangles().len() as f32 * share) as usize, 0.0);
    let indices = meshopt::simplify_with_locks(
        &finer.indices,
        &positions,
        &finer.locks,
        wanted,
        most * gauge.radius,
        SimplifyOptions::ErrorAbsolute,
        Some(&mut estimate),
    );
    let coarse =
        finer.with_triangles(Some(&indices).filter(|it| (1..finer.indices.len() * 2 / 3).contains(&it.len()))?);
    // meshoptimizer's own figure is a mean, in which a thin spike counts for nothing. It only starts the search.
    let own = gauge.measure(finer, &Nearby::new(&coarse), Vec2::splat(2.0 * estimate));
    Some((coarse, errors + own))
}

/// All further levels, each fitted to the same base.
fn fitted((base, errors): &Rung, gauge: Gauge, is_pinned: bool) -> Vec<Rung> {
    let (nearby, samples, mut rungs) = (Nearby::new(base), base.samples(SAMPLES), Vec::new());
    let mut climb = |thinner: &mut Thinner, steps: Range<i32>, is_textured: bool| {
        let mut triangles = thinner.web.count();
        for tolerance in steps.map(|step| FIRST_TOLERANCE * GROWTH.powi(step) * gauge.radius) {
            if triangles <= FEWEST_TRIANGLES {
                break;
            }
            thinner.thin(tolerance);
            if thinner.web.count() as f32 <= triangles as f32 * FITTED_STEP {
                triangles = thinner.web.count();
                let own = Vec2::new(tolerance, if is_textured { tolerance } else { f32::MAX });
                rungs.push((thinner.web.surface(), errors + own));
            }
        }
    };
    let mut thinner = Thinner::new(base, Model { gauge, surface: &nearby, samples: &samples, is_pinned });
    climb(&mut thinner, 0..SHARED_STEPS, true);
    // Keeping a texture in place takes triangles that a plain material can do without.
    if gauge.sets > 0 {
        climb(&mut thinner.untextured(), SHARED_STEPS..STEPS, false);
    }
    climb(&mut thinner, SHARED_STEPS..STEPS, true);
    rungs
}
