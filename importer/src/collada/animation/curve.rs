//! `<sampler>`: keys, and the value between them.

use super::infinity;
use crate::{
    collada::{
        transform::from_rows,
        xml::{Element, Table},
    },
    sampling::{Extrapolation, Keys},
};
use glam::{DMat4, DVec2};
use vizir_formats::{Result, WarningKind, Warnings, transform::Transform};

/// How a curve runs from a key to the next.
#[derive(Clone, Copy, PartialEq)]
enum Interpolation {
    Step,
    Linear,
    Bezier,
    Hermite,
    /// Stands in for the kinds that have no tangents of their own.
    CatmullRom,
}

impl Interpolation {
    fn is_curved(self) -> bool {
        !matches!(self, Self::Step | Self::Linear)
    }
}

/// A curve of one or more components. It has at least one key, and its times never decrease.
pub struct Curve {
    pub keys: Keys,
    values: Table<f64>,
    /// For each key one kind, or one for each component.
    kinds: Table<Interpolation>,
    tangents: Option<Tangents>,
    /// See [`Infinity::follows_tangent`](infinity::Infinity::follows_tangent).
    follows_tangents: [bool; 2],
}

/// For each key and component a value, or a time and a value.
struct Tangents {
    incoming: Table<f64>,
    outgoing: Table<f64>,
}

impl Curve {
    /// Returns `None` for a sampler whose keys are missing, after a warning. `leave_out` gives one for a cause.
    pub fn read(
        sampler: Element,
        warnings: &mut Warnings,
        leave_out: impl Fn(&mut Warnings, &str),
    ) -> Result<Option<Self>> {
        let [Some(input), Some(output)] = ["INPUT", "OUTPUT"].map(|semantic| sampler.input(semantic)) else {
            leave_out(warnings, "its <sampler> lacks an INPUT or an OUTPUT");
            return Ok(None);
        };
        if !has_array(input, warnings) || !has_array(output, warnings) {
            return Ok(None);
        }
        let mut times: Vec<f64> = input.finite_table(warnings)?.rows().map(|row| row[0]).collect();
        let is_switch = output.require_link("source", "source")?.array().is_some_and(|it| it.name() == "bool_array");
        let mut values = if is_switch { switch_table(output, warnings) } else { output.finite_table(warnings) }?;
        if times.is_empty() || values.values.is_empty() {
            leave_out(warnings, "it has no keys");
            return Ok(None);
        }
        for key in 1..times.len() {
            // Two keys at one time can come out of single precision a hair out of order.
            if times[key - 1] - times[key] > 1e-6 * times[key].abs().max(1.0) {
                return Err(sampler.error(format!(
                    "the keys' times go backwards, from {} s to {} s",
                    times[key - 1],
                    times[key]
                )));
            }
            times[key] = times[key].max(times[key - 1]);
        }
        if values.rows().len() != times.len() {
            // Some exporters describe a list of matrices as a list of single numbers.
            if values.width > 1 || !values.values.len().is_multiple_of(times.len()) {
                let cause = format!("the <sampler> has {} times and {} values", times.len(), values.rows().len());
                return Err(sampler.error(cause));
            }
            values.width = values.values.len() / times.len();
        }
        let tangents = read_tangents(sampler, times.len(), values.width, warnings)?;
        let mut kinds = read_kinds(sampler, times.len(), values.width, tangents.is_some(), warnings)?;
        if is_switch {
            kinds.values.fill(Interpolation::Step);
        }
        let infinity = infinity::read(sampler, input.require_link("source", "source")?, warnings);
        let extrapolation = infinity.map(|end| end.extrapolation);
        let keys = Keys { place: sampler.place(), times, extrapolation, ..Keys::default() };
        let mut curve =
            Self { keys, values, kinds, tangents, follows_tangents: infinity.map(|end| end.follows_tangent) };
        curve.describe_keys();
        Ok(Some(curve))
    }

    pub fn width(&self) -> usize {
        self.values.width
    }

    pub fn is_zero(&self) -> bool {
        self.values.values.iter().all(|&value| value == 0.0)
    }

    pub fn is_flat(&self) -> bool {
        self.values.rows().all(|key| key == self.key(0))
    }

    fn key(&self, index: usize) -> &[f64] {
        &self.values.values[index * self.width()..][..self.width()]
    }

    fn kind(&self, key: usize, component: usize) -> Interpolation {
        self.kinds.values[key * self.kinds.width + component % self.kinds.width]
    }

    /// Fills in what the keys' timing says of their values.
    fn describe_keys(&mut self) {
        let times = &self.keys.times;
        let jumps = |&key: &usize| {
            let sudden = |part| self.kind(key - 1, part) == Interpolation::Step || times[key - 1] == times[key];
            (0..self.width()).any(|part| sudden(part) && self.key(key - 1)[part] != self.key(key)[part])
        };
        let jumps = (1..times.len()).filter(jumps).collect();
        self.keys.is_open = self.key(0) != self.key(times.len() - 1);
        self.keys.is_curved = self.kinds.values.iter().any(|kind| kind.is_curved());
        self.keys.jumps = jumps;
    }

    /// Writes the first components of the value at `time` to `out`.
    pub fn evaluate(&self, time: f64, out: &mut [f64]) {
        let cycle = self.keys.cycle(time);
        self.interpolate(cycle.time, out);
        let last = self.keys.times.len() - 1;
        for (component, value) in out.iter_mut().enumerate() {
            match cycle.extrapolation {
                Extrapolation::Linear => {
                    let side = usize::from(time > self.keys.times[last]);
                    *value += (time - self.keys.span()[side]) * self.end_slope(side, component);
                }
                Extrapolation::CycleRelative => {
                    *value += cycle.number * (self.key(last)[component] - self.key(0)[component]);
                }
                _ => {}
            }
        }
    }

    /// Returns the slope at which the curve goes on before its keys, on side 0, or after them, on side 1.
    fn end_slope(&self, side: usize, component: usize) -> f64 {
        let key = side * (self.keys.times.len() - 2);
        let [from, leaving, arriving, to] = self.controls(key, component);
        let slope = |run: DVec2| (run.x > 0.0).then(|| run.y / run.x);
        let has_tangent = self.follows_tangents[side] && self.kind(key, component).is_curved();
        let tangent = slope([leaving - from, to - arriving][side]).filter(|_| has_tangent);
        tangent.or(slope(to - from)).unwrap_or(0.0)
    }

    fn interpolate(&self, time: f64, out: &mut [f64]) {
        let next = self.keys.times.partition_point(|&key| key <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.keys.times.len() || self.keys.times[key] == time {
            return out.copy_from_slice(&self.key(key)[..out.len()]);
        }
        let fraction = (time - self.keys.times[key]) / (self.keys.times[next] - self.keys.times[key]);
        let is_linear = || (0..self.kinds.width).all(|component| self.kind(key, component) == Interpolation::Linear);
        if out.len() == 16 && is_linear() && blend_matrices(self.key(key), self.key(next), fraction, out) {
            return;
        }
        for (component, value) in out.iter_mut().enumerate() {
            let [from, to] = [key, next].map(|key| self.key(key)[component]);
            *value = match self.kind(key, component) {
                Interpolation::Step => from,
                Interpolation::Linear => from + (to - from) * fraction,
                _ => bezier_at_time(self.controls(key, component), time),
            };
        }
    }

    /// The segment after `key` as a cubic Bézier curve in time and value.
    fn controls(&self, key: usize, component: usize) -> [DVec2; 4] {
        let point = |key: usize| DVec2::new(self.keys.times[key], self.key(key)[component]);
        let [from, to] = [key, key + 1].map(point);
        let length = to.x - from.x;
        let kind = self.kind(key, component);
        // The handle of the key `at`: `sign` is 1 for the one that leaves it, and -1 for the one that enters it.
        let handle = |at: usize, sign: f64, tangents: Option<&Table<f64>>| {
            let Some(tangents) = tangents.filter(|_| kind != Interpolation::CatmullRom) else {
                let chord = point((at + 1).min(self.keys.times.len() - 1)) - point(at.saturating_sub(1));
                return point(at) + chord * (sign * length / chord.x / 3.0);
            };
            let size = tangents.width / self.width();
            let tangent = &tangents.values[at * tangents.width + component * size..][..size];
            match (kind, tangent) {
                (Interpolation::Hermite, &[x, y]) => point(at) + DVec2::new(x, y) * sign / 3.0,
                (Interpolation::Hermite, _) => point(at) + DVec2::new(length, tangent[0]) * sign / 3.0,
                (_, &[x, y]) => DVec2::new(x, y),
                _ => DVec2::new(self.keys.times[at] + sign * length / 3.0, tangent[0]),
            }
        };
        // A handle outside the segment would make time run backwards.
        let usable = |handle: DVec2, key: DVec2| {
            if handle.is_finite() { handle.with_x(handle.x.clamp(from.x, to.x)) } else { key }
        };
        let outgoing = handle(key, 1.0, self.tangents.as_ref().map(|tangents| &tangents.outgoing));
        let incoming = handle(key + 1, -1.0, self.tangents.as_ref().map(|tangents| &tangents.incoming));
        [from, usable(outgoing, from), usable(incoming, to), to]
    }
}

/// The value of a Bézier curve where it passes `time`, found by bisection, which flat handles cannot upset.
fn bezier_at_time(controls: [DVec2; 4], time: f64) -> f64 {
    let [a, b, c, d] = controls;
    let at = |s: f64| a + (3.0 * (b - a) + (3.0 * (a - 2.0 * b + c) + (d - a + 3.0 * (b - c)) * s) * s) * s;
    let mut s = 0.5;
    let mut step = 0.25;
    for _ in 0..40 {
        s += if at(s).x < time { step } else { -step };
        step /= 2.0;
    }
    at(s).y
}

/// Blends as a rigid motion, since blending numbers would shrink a turning object. Fails if only one is mirrored.
fn blend_matrices(from: &[f64], to: &[f64], fraction: f64, out: &mut [f64]) -> bool {
    let [from, to] = [from, to].map(from_rows);
    let alike = from.matrix3.determinant() * to.matrix3.determinant() > 0.0;
    if alike {
        let blended = Transform::from_affine(&from).blend(&Transform::from_affine(&to), fraction);
        DMat4::from(blended.to_affine()).transpose().write_cols_to_slice(out);
    }
    alike
}

/// Returns whether an `<input>` leads to an array, and warns if it does not.
fn has_array(input: Element, warnings: &mut Warnings) -> bool {
    let Some(source) = input.link_or_warn("source", "source", warnings) else { return false };
    let has_array = source.array().is_some();
    if !has_array {
        source.warn(warnings, WarningKind::BrokenLink, "the <source> has no array; it is left out");
    }
    has_array
}

/// Reads the values of a switch, such as visibility, from a `<bool_array>`.
fn switch_table(output: Element, warnings: &mut Warnings) -> Result<Table<f64>> {
    let number = |word: &str| f64::from(word == "1" || word.eq_ignore_ascii_case("true"));
    Ok(Table { values: output.names(warnings)?.into_iter().map(number).collect(), width: 1 })
}

fn read_tangents(sampler: Element, keys: usize, width: usize, warnings: &mut Warnings) -> Result<Option<Tangents>> {
    let mut read = |semantic| -> Result<_> {
        let Some(input) = sampler.input(semantic).filter(|&input| has_array(input, warnings)) else { return Ok(None) };
        // The outer tangents of the first and last key are often junk, so they need not be finite.
        let values = input.float_table(warnings)?.values;
        let size = [1, 2].into_iter().find(|size| values.len() == keys * width * size);
        Ok(size.map(|size| Table { values, width: width * size }))
    };
    Ok(read("IN_TANGENT")?.zip(read("OUT_TANGENT")?).map(|(incoming, outgoing)| Tangents { incoming, outgoing }))
}

fn read_kinds(
    sampler: Element,
    keys: usize,
    width: usize,
    tangents: bool,
    warnings: &mut Warnings,
) -> Result<Table<Interpolation>> {
    let input = sampler.input("INTERPOLATION").filter(|&input| has_array(input, warnings));
    let names = input.map(|input| input.names(warnings)).transpose()?.unwrap_or_default();
    // Old exporters name a kind for each component of each key.
    let width = if names.len() == keys * width { width } else { 1 };
    let names = names.iter().step_by((names.len() / (keys * width)).max(1));
    let mut approximation = None;
    let kind = |name: &&str| match *name {
        "STEP" => Interpolation::Step,
        "LINEAR" => Interpolation::Linear,
        "BEZIER" if tangents => Interpolation::Bezier,
        "HERMITE" if tangents => Interpolation::Hermite,
        "BEZIER" | "HERMITE" => {
            approximation.get_or_insert_with(|| format!("{name} keys lack tangents; straight lines join them"));
            Interpolation::Linear
        }
        _ => {
            approximation.get_or_insert_with(|| format!("{name} keys are joined by a plain smooth curve"));
            Interpolation::CatmullRom
        }
    };
    let mut kinds: Vec<_> = names.take(keys * width).map(kind).collect();
    kinds.resize(keys * width, kinds.last().copied().unwrap_or(Interpolation::Linear));
    if let Some(approximation) = approximation {
        sampler.warn(warnings, WarningKind::Curve, approximation);
    }
    Ok(Table { values: kinds, width })
}
