//! `<sampler>`: keys, and the value between them.

use crate::read::{document::Element, source::Source};
use glam::{DAffine3, DMat4, DVec2};
use vizir_formats::{Result, WarningKind, Warnings, transform::Transform};

/// How a curve runs from a key to the next.
#[derive(Clone, Copy, PartialEq)]
enum Interpolation {
    Step,
    Linear,
    Bezier,
    Hermite,
    /// A Catmull-Rom spline, which stands in for the kinds that have no tangents of their own.
    Smooth,
}

/// What a curve does outside its keys.
#[derive(Clone, Copy, PartialEq)]
enum Behavior {
    Constant,
    Gradient,
    Cycle,
    CycleRelative,
    Oscillate,
}

/// A curve of one or more components. It has at least one key, and its times never decrease.
pub struct Curve {
    pub times: Vec<f64>,
    values: Source<f64>,
    kinds: Vec<Interpolation>,
    /// In and out tangents: for each key and component a value, or a time and a value.
    tangents: Option<[Source<f64>; 2]>,
    /// Before and after the keys.
    behaviors: [Behavior; 2],
}

impl Curve {
    /// Gives `None` for a sampler with no keys.
    pub fn read(sampler: Element, warnings: &mut Warnings) -> Result<Option<Self>> {
        let input = |name| sampler.input(name).ok_or_else(|| sampler.error(format!("the <sampler> has no {name}")));
        let times: Vec<f64> = input("INPUT")?.source_finite(warnings)?.rows().map(|row| row[0]).collect();
        let mut values = input("OUTPUT")?.source_finite(warnings)?;
        if times.is_empty() || values.values.is_empty() {
            return Ok(None);
        }
        if !times.is_sorted() {
            return Err(sampler.error("the keys' times go backwards"));
        }
        if values.rows().len() != times.len() {
            // Some exporters describe a list of matrices as a list of single numbers.
            if values.width > 1 || !values.values.len().is_multiple_of(times.len()) {
                let (times, values) = (times.len(), values.rows().len());
                return Err(sampler.error(format!("the <sampler> has {times} times and {values} values")));
            }
            values.width = values.values.len() / times.len();
        }
        let tangents = read_tangents(sampler, times.len(), values.width, warnings)?;
        let kinds = read_kinds(sampler, times.len(), tangents.is_some(), warnings)?;
        let behaviors = ["pre_behavior", "post_behavior"].map(|key| match sampler.get(key) {
            Some("GRADIENT") => Behavior::Gradient,
            Some("CYCLE") => Behavior::Cycle,
            Some("CYCLE_RELATIVE") => Behavior::CycleRelative,
            Some("OSCILLATE") => Behavior::Oscillate,
            _ => Behavior::Constant,
        });
        Ok(Some(Self { times, values, kinds, tangents, behaviors }))
    }

    pub fn width(&self) -> usize {
        self.values.width
    }

    /// The times of the first and last key.
    pub fn span(&self) -> [f64; 2] {
        [self.times[0], self.times[self.times.len() - 1]]
    }

    pub fn is_zero(&self) -> bool {
        self.values.values.iter().all(|&value| value == 0.0)
    }

    fn key(&self, index: usize) -> &[f64] {
        &self.values.values[index * self.width()..][..self.width()]
    }

    /// The times at which the value jumps: where a step ends, or where two keys share a time.
    pub fn jumps(&self) -> impl Iterator<Item = f64> {
        let sudden = |key: usize| self.kinds[key - 1] == Interpolation::Step || self.times[key - 1] == self.times[key];
        let jumps = (1..self.times.len()).filter(move |&key| sudden(key) && self.key(key - 1) != self.key(key));
        jumps.map(|key| self.times[key])
    }

    /// Writes the first components of the value at `time` to `out`.
    pub fn evaluate(&self, time: f64, out: &mut [f64]) {
        let ([start, end], last) = (self.span(), self.times.len() - 1);
        let behavior = self.behaviors[usize::from(time > end)];
        if behavior == Behavior::Constant || start == end || (start..=end).contains(&time) {
            return self.interpolate(time, out);
        }
        let (laps, within) = ((time - start).div_euclid(end - start), (time - start).rem_euclid(end - start));
        // The value within the keys, and how many times the rise between two keys is added to it.
        let (inner, rises, [from, to]) = match behavior {
            Behavior::Gradient => {
                let (edge, keys) = if time > end { (end, [last - 1, last]) } else { (start, [0, 1]) };
                let length = self.times[keys[1]] - self.times[keys[0]];
                (edge, if length > 0.0 { (time - edge) / length } else { 0.0 }, keys)
            }
            Behavior::Oscillate if laps % 2.0 != 0.0 => (end - within, 0.0, [0, 0]),
            Behavior::CycleRelative => (start + within, laps, [0, last]),
            _ => (start + within, 0.0, [0, 0]),
        };
        self.interpolate(inner, out);
        for (component, value) in out.iter_mut().enumerate() {
            *value += rises * (self.key(to)[component] - self.key(from)[component]);
        }
    }

    fn interpolate(&self, time: f64, out: &mut [f64]) {
        let next = self.times.partition_point(|&key| key <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.times[key] == time || self.kinds[key] == Interpolation::Step {
            return out.copy_from_slice(&self.key(key)[..out.len()]);
        }
        let fraction = (time - self.times[key]) / (self.times[next] - self.times[key]);
        let linear = self.kinds[key] == Interpolation::Linear;
        if linear && out.len() == 16 && blend_matrices(self.key(key), self.key(next), fraction, out) {
            return;
        }
        for (component, value) in out.iter_mut().enumerate() {
            let (from, to) = (self.key(key)[component], self.key(next)[component]);
            *value = if linear { from + (to - from) * fraction } else { solve(self.controls(key, component), time) };
        }
    }

    /// The segment after `key` as a cubic Bézier curve in time and value.
    fn controls(&self, key: usize, component: usize) -> [DVec2; 4] {
        let point = |key: usize| DVec2::new(self.times[key], self.key(key)[component]);
        let (from, to) = (point(key), point(key + 1));
        let length = to.x - from.x;
        // `side` is 1 for the handle that leaves `key`, and 0 for the one that enters the next.
        let handle = |side: usize| {
            let (at, sign) = if side == 1 { (key, 1.0) } else { (key + 1, -1.0) };
            let Some(tangents) = self.tangents.as_ref().filter(|_| self.kinds[key] != Interpolation::Smooth) else {
                let chord = point((at + 1).min(self.times.len() - 1)) - point(at.saturating_sub(1));
                return point(at) + chord * (sign * length / chord.x / 3.0);
            };
            let size = tangents[side].width / self.width();
            let stated = &tangents[side].values[at * tangents[side].width + component * size..][..size];
            match (self.kinds[key], stated) {
                (Interpolation::Hermite, &[x, y]) => point(at) + DVec2::new(x, y) * sign / 3.0,
                (Interpolation::Hermite, _) => point(at) + DVec2::new(length, stated[0]) * sign / 3.0,
                (_, &[x, y]) => DVec2::new(x, y),
                _ => DVec2::new(self.times[at] + sign * length / 3.0, stated[0]),
            }
        };
        // A handle outside the segment would make time run backwards.
        let usable = |handle: DVec2, own: DVec2| {
            if handle.is_finite() { handle.with_x(handle.x.clamp(from.x, to.x)) } else { own }
        };
        [from, usable(handle(1), from), usable(handle(0), to), to]
    }
}

/// The value of a Bézier curve where it passes `time`, found by bisection, which flat handles cannot upset.
fn solve([a, b, c, d]: [DVec2; 4], time: f64) -> f64 {
    let at = |s: f64| a + (3.0 * (b - a) + (3.0 * (a - 2.0 * b + c) + (d - a + 3.0 * (b - c)) * s) * s) * s;
    let (mut s, mut step) = (0.5, 0.25);
    for _ in 0..40 {
        s += if at(s).x < time { step } else { -step };
        step /= 2.0;
    }
    at(s).y
}

/// The affine part of 16 numbers in Collada's order, row by row.
pub fn affine(rows: &[f64]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_slice(rows).transpose())
}

/// Blends as a rigid motion, since blending numbers would shrink a turning object. Fails if only one is mirrored.
fn blend_matrices(from: &[f64], to: &[f64], fraction: f64, out: &mut [f64]) -> bool {
    let (from, to) = (affine(from), affine(to));
    let alike = from.matrix3.determinant() * to.matrix3.determinant() > 0.0;
    if alike {
        let blended = Transform::from_affine(&from).blend(&Transform::from_affine(&to), fraction);
        DMat4::from(blended.to_affine()).transpose().write_cols_to_slice(out);
    }
    alike
}

fn read_tangents(
    sampler: Element,
    keys: usize,
    width: usize,
    warnings: &mut Warnings,
) -> Result<Option<[Source<f64>; 2]>> {
    let mut read = |semantic| -> Result<_> {
        let Some(input) = sampler.input(semantic) else { return Ok(None) };
        // The outer tangents of the first and last key are often junk, so they need not be finite.
        let values = input.source_floats(warnings)?.values;
        let size = [1, 2].into_iter().find(|size| values.len() == keys * width * size);
        Ok(size.map(|size| Source { values, width: width * size }))
    };
    Ok(read("IN_TANGENT")?.zip(read("OUT_TANGENT")?).map(Into::into))
}

fn read_kinds(sampler: Element, keys: usize, tangents: bool, warnings: &mut Warnings) -> Result<Vec<Interpolation>> {
    let names = sampler.input("INTERPOLATION").map(|it| it.source_names(warnings)).transpose()?.unwrap_or_default();
    // Old exporters name a kind for each component of each key.
    let names = names.iter().step_by((names.len() / keys).max(1));
    let mut doubt = None;
    let kind = |name: &&str| match *name {
        "STEP" => Interpolation::Step,
        "LINEAR" => Interpolation::Linear,
        "BEZIER" if tangents => Interpolation::Bezier,
        "HERMITE" if tangents => Interpolation::Hermite,
        "BEZIER" | "HERMITE" => {
            doubt.get_or_insert_with(|| format!("{name} keys lack tangents; straight lines join them"));
            Interpolation::Linear
        }
        _ => {
            doubt.get_or_insert_with(|| format!("{name} keys are joined by a plain smooth curve"));
            Interpolation::Smooth
        }
    };
    let mut kinds: Vec<_> = names.take(keys).map(kind).collect();
    kinds.resize(keys, kinds.last().copied().unwrap_or(Interpolation::Linear));
    if let Some(doubt) = doubt {
        sampler.warn(warnings, WarningKind::Curve, doubt);
    }
    Ok(kinds)
}
