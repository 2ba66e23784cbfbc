//! Collapses a surface's edges for as long as it stays within a tolerance of its model.
//!
//! A level is chosen by its worst error, so that is what each collapse is fitted for and judged by. This leaves about
//! half the triangles that meshoptimizer does, which goes by mean errors.

use super::{
    fit::{Fault, Fit, Model},
    patch::Patch,
    web::Web,
};
use rustc_hash::FxHashMap;

/// The most samples that a patch is fitted to. It is judged by all.
const FITTED_SAMPLES: usize = 20;

/// A collapse is judged if its squared error is expected to be under so many times the limit.
const PROMISING: f32 = 1.2;

/// What a collapse that failed is taken to cost, in limits.
const FAILED: f32 = 1.5;
/// The same if it moved a part too far for its width, which only a change of its neighbours can mend.
const TOO_FAR: f32 = 4.0;

#[derive(Clone)]
pub struct Thinner<'a> {
    pub web: Web,
    /// No point of the web is farther than this from the model.
    pub distance: f32,
    model: Model<'a>,
    /// For each face, the samples that it stands for.
    held: Vec<Vec<u32>>,
    /// For each sample, whether the face that stands for it must stay as it is.
    is_frozen: Vec<bool>,
    /// The squared error that collapsing an edge was last found to bring.
    costs: FxHashMap<[u32; 2], f32>,
    /// For each place, a triangle of the model near it.
    hints: Vec<u32>,
    patch: Patch,
    fit: Fit,
    /// The patch's samples, each with the face that is to stand for it.
    samples: Vec<(u32, u32)>,
}

impl<'a> Thinner<'a> {
    pub fn new(model: Model<'a>) -> Self {
        let surface = &model.target.surface;
        let web = Web::new(surface);
        let mut held = vec![Vec::new(); web.faces.len()];
        for (sample, &vertex) in (0..).zip(&model.samples.indices) {
            let error = |&face: &u32| {
                let triangle = surface.triangle(web.faces[face as usize]);
                (model.gauge.compare(model.samples.point(sample), triangle, f32::INFINITY).errors.y, face)
            };
            let best = web.around(web.places[vertex as usize]).iter().map(error).min_by(|a, b| a.0.total_cmp(&b.0));
            best.into_iter().for_each(|(_, face)| held[face as usize].push(sample));
        }
        let (hints, (costs, patch, fit, samples)) = (vec![0; web.places.len()], Default::default());
        let is_frozen = vec![false; model.samples.indices.len()];
        Self { web, distance: 0.0, model, held, is_frozen, costs, hints, patch, fit, samples }
    }

    /// A copy that goes on with no regard for textures.
    pub fn untextured(&self) -> Self {
        let mut copy = Self { costs: FxHashMap::default(), ..self.clone() };
        copy.model.gauge.sets = 0;
        copy
    }

    /// Keeps the web as it is over a face of the model.
    pub fn freeze(&mut self, face: u32) {
        // The first samples are the model's vertices.
        let corners = self.model.target.surface.triangles()[face as usize];
        corners.into_iter().for_each(|vertex| self.is_frozen[vertex as usize] = true);
    }

    /// Tries each edge once, from the shortest. The tolerance must be no less than any before it.
    pub fn thin(&mut self, tolerance: f32) {
        let (limit, vertices, mut edges) = (tolerance * tolerance, &self.web.vertices, self.web.edges());
        edges.retain(|edge| self.costs.get(edge).is_none_or(|&cost| cost <= PROMISING * limit));
        edges.sort_by_cached_key(|&[a, b]| vertices.position(a).distance_squared(vertices.position(b)).to_bits());
        for edge in edges {
            if self.web.joins(edge)
                && let Err(cost) = self.collapse(edge, limit)
            {
                self.costs.insert(edge, cost);
            }
        }
    }

    /// The error is what it would cost.
    fn collapse(&mut self, edge: [u32; 2], limit: f32) -> Result<(), f32> {
        let Self { web, model, held, hints, patch, fit, samples, .. } = self;
        let check = |holds: bool| holds.then_some(()).ok_or(FAILED * limit);
        let cost = |fault| limit * if let Fault::Tolerance = fault { TOO_FAR } else { FAILED };
        check(patch.collapse(web, edge).is_some())?;
        samples.clear();
        patch.touched().for_each(|face| samples.extend(held[face as usize].iter().map(|&sample| (sample, face))));
        if samples.iter().any(|&(sample, _)| self.is_frozen[sample as usize]) {
            return Err(f32::INFINITY);
        }

        fit.hint = hints[edge[0] as usize];
        let some = samples.iter().map(|it| it.0).step_by(samples.len().div_ceil(FITTED_SAMPLES).max(1));
        let expected = fit.adjust(patch, (web, *model), some);
        edge.iter().for_each(|&place| hints[place as usize] = fit.hint);
        if expected > PROMISING * limit {
            return Err(expected);
        }

        check(patch.settle(web))?;
        for (sample, holder) in samples.iter_mut() {
            let tolerance = model.tolerance(*sample);
            let (face, miss) = patch.best(web, model.gauge, model.samples.point(*sample), tolerance);
            Fault::find(miss.gap.length() <= tolerance, miss.errors.y <= limit).map_err(cost)?;
            *holder = face.id;
        }
        self.distance = fit.check(patch, web, *model, limit.sqrt(), self.distance).map_err(cost)?;
        patch.apply(web);
        patch.touched().for_each(|face| held[face as usize].clear());
        samples.iter().for_each(|&(sample, face)| held[face as usize].push(sample));
        Ok(())
    }
}
