//! Makes the levels with meshoptimizer.

use super::{
    borders,
    deviation::{self, SHADING},
    nearby::Nearby,
    surface::{self, Attributes, Surface, UVS},
};
use glam::Vec2;
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};
use rayon::prelude::*;
use vizir_formats::{
    geometry::{Geometry, Level},
    scene::{Mesh, Topology},
};

/// Below this, a batch costs less to draw than to choose a level for.
const FEWEST_TRIANGLES: usize = 16;

/// A shape that stands in the scene this often gets close, well-fitted levels from `FITTED_TRIANGLES` down. Those take
/// far longer to make than quick ones, and halve the triangles drawn in a plant.
const MANY_INSTANCES: usize = 8;
const FITTED_TRIANGLES: usize = 4096;

/// The share of its triangles that each level keeps of the one before.
const QUICK_STEP: f32 = 0.2;
const FITTED_STEP: f32 = 0.8;

/// What a texture's slide counts for beside a change of shape. On lathed parts this gave the fewest triangles.
const UV_WEIGHT: f32 = 2.0;

/// A simplified surface, and how far it strays: without textures, and with them.
type Rung = (Surface, Vec2);

/// A mesh to give levels to.
pub struct Batch {
    /// It has its range of vertices to itself.
    pub mesh: Mesh,
    /// Whether its shape has other batches.
    pub has_neighbours: bool,
    /// How often it stands in the scene.
    pub instances: usize,
}

/// `batches` are in the order of their indices.
pub fn add_levels(geometry: &mut Geometry, batches: &[Batch]) {
    let is_worth = |Batch { mesh, .. }: &&Batch| {
        mesh.topology == Topology::TriangleList && mesh.batch_count as usize > 3 * FEWEST_TRIANGLES
    };
    let make = |Batch { mesh, has_neighbours, instances }: &Batch| {
        let rungs = ladder(Surface::read(geometry, mesh), *has_neighbours, *instances >= MANY_INSTANCES);
        ([mesh.batch_start, mesh.batch_count], rungs)
    };
    for (batch, rungs) in batches.par_iter().filter(is_worth).map(make).collect::<Vec<_>>() {
        for (surface, errors) in rungs {
            let (start, count) = (geometry.coarse_indices.len() as u32, surface.indices.len() as u32);
            geometry.levels.push(Level { batch, start, count, errors: errors.into() });
            surface.write(geometry);
        }
    }
}

fn ladder(mut original: Surface, has_neighbours: bool, is_fitted: bool) -> Vec<Rung> {
    original.locks = borders::locks(&original, has_neighbours);
    let simplifier = Simplifier { radius: original.radius() };

    let (mut rungs, least) =
        (vec![(original, Vec2::ZERO)], if is_fitted { FITTED_TRIANGLES } else { FEWEST_TRIANGLES });
    while let Some(next) = rungs.last().filter(|it| it.0.triangles().len() > least).and_then(|it| simplifier.quick(it))
    {
        rungs.push(next);
    }
    let base = rungs.last().filter(|it| is_fitted && it.0.triangles().len() <= FITTED_TRIANGLES);
    // Keeping a texture in place takes triangles that a plain material can do without.
    let both = |base: &Rung| {
        let mut weights = vec![simplifier.weights(&base.0, 0.0), simplifier.weights(&base.0, UV_WEIGHT)];
        weights.dedup();
        weights.iter().flat_map(|weights| simplifier.fitted(base, weights)).collect::<Vec<_>>()
    };
    rungs.extend(base.map(both).unwrap_or_default());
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

struct Simplifier {
    radius: f32,
}

impl Simplifier {
    /// The next level, from some of the vertices of the one before.
    fn quick(&self, (finer, errors): &Rung) -> Option<Rung> {
        let positions = VertexDataAdapter::new(bytemuck::cast_slice(&finer.positions), 12, 0).ok()?;
        let (wanted, mut estimate) = (3 * (finer.triangles().len() as f32 * QUICK_STEP) as usize, 0.0);
        let indices = meshopt::simplify_with_locks(
            &finer.indices,
            &positions,
            &finer.locks,
            wanted,
            self.radius / 2.0,
            SimplifyOptions::ErrorAbsolute,
            Some(&mut estimate),
        );
        let coarse =
            finer.with_triangles(Some(&indices).filter(|it| (1..finer.indices.len() * 2 / 3).contains(&it.len()))?);
        // meshoptimizer's own figure is a mean, in which a thin spike counts for nothing. It only starts the search.
        let own = deviation::measure(finer, &Nearby::new(&coarse), self.radius, Vec2::splat(2.0 * estimate));
        Some((coarse, errors + own))
    }

    /// All further levels, each made from the same base, with its vertices moved to where they fit best.
    fn fitted(&self, (base, errors): &Rung, weights: &Attributes) -> Vec<Rung> {
        let (nearby, mut rungs) = (Nearby::new(base), Vec::<Rung>::new());
        let locks: Vec<_> =
            base.locks.iter().map(|&it| if it { SimplifyVertex::Lock } else { SimplifyVertex::None }).collect();
        let mut triangles = base.triangles().len();
        while triangles > FEWEST_TRIANGLES {
            let (mut moved, wanted) = (base.clone(), (triangles as f32 * FITTED_STEP) as usize);
            let Surface { positions, attributes, indices, .. } = &mut moved;
            let (attributes, stride, limit) =
                (attributes.as_flattened_mut(), size_of::<Attributes>(), self.radius / 2.0);
            let count = meshopt::simplify_with_update(
                indices,
                positions,
                attributes,
                weights,
                stride,
                Some(&locks),
                3 * wanted,
                limit,
                SimplifyOptions::ErrorAbsolute,
                None,
            );
            if count == 0 || count / 3 > wanted.midpoint(triangles) {
                break;
            }
            let coarse = moved.with_triangles(&moved.indices[..count]);
            let inward = deviation::measure(base, &Nearby::new(&coarse), self.radius, Vec2::ZERO);
            let both = deviation::measure(&coarse.probes(), &nearby, self.radius, inward);
            triangles = count / 3;
            rungs.push((coarse, errors + both));
        }
        rungs
    }

    /// What a change of each attribute counts for, as a share of the surface's width.
    fn weights(&self, surface: &Surface, uv_weight: f32) -> Attributes {
        let mut weights = [SHADING / 2.0; _];
        for (set, first) in UVS.into_iter().enumerate() {
            let areas = surface.triangles().iter().map(|triangle| {
                let [a, b, c] = triangle.map(|index| surface.position(index));
                let [d, e, f] = triangle.map(|index| surface::uv(&surface.attributes[index as usize], set));
                Vec2::new((b - a).cross(c - a).length(), (e - d).perp_dot(f - d).abs())
            });
            let areas: Vec2 = areas.sum();
            weights[first..first + 2].fill(
                Some(uv_weight * (areas.x / areas.y).sqrt() / (2.0 * self.radius))
                    .filter(|it| it.is_finite())
                    .unwrap_or(0.0),
            );
        }
        weights
    }
}
