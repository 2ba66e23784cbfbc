//! `<sampler>`: keys, and the value between them.

use crate::collada::{
    transform::from_rows,
    xml::{Element, Table},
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
    values: Table<f64>,
    /// For each key one kind, or one for each component.
    kinds: Table<Interpolation>,
    tangents: Option<Tangents>,
    pre_behavior: Behavior,
    post_behavior: Behavior,
}

/// For each key and component a value, or a time and a value.
struct Tangents {
    incoming: Table<f64>,
    outgoing: Table<f64>,
}

impl Curve {
    /// Returns `None` for a sampler with no keys.
    pub fn read(sampler: Element, warnings: &mut Warnings) -> Result<Option<Self>> {
        let input = |name| sampler.input(name).ok_or_else(|| sampler.error(format!("the <sampler> has no {name}")));
        let mut times: Vec<f64> = input("INPUT")?.finite_table(warnings)?.rows().map(|row| row[0]).collect();
        let mut values = input("OUTPUT")?.finite_table(warnings)?;
        if times.is_empty() || values.values.is_empty() {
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
        let kinds = read_kinds(sampler, times.len(), values.width, tangents.is_some(), warnings)?;
        let [pre_behavior, post_behavior] = ["pre_behavior", "post_behavior"].map(|key| match sampler.attribute(key) {
            Some("GRADIENT") => Behavior::Gradient,
            Some("CYCLE") => Behavior::Cycle,
            Some("CYCLE_RELATIVE") => Behavior::CycleRelative,
            Some("OSCILLATE") => Behavior::Oscillate,
            _ => Behavior::Constant,
        });
        Ok(Some(Self { times, values, kinds, tangents, pre_behavior, post_behavior }))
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

    fn kind(&self, key: usize, component: usize) -> Interpolation {
        self.kinds.values[key * self.kinds.width + component % self.kinds.width]
    }

    /// Whether any segment is curved.
    pub fn has_handles(&self) -> bool {
        self.kinds.values.iter().any(|kind| !matches!(kind, Interpolation::Step | Interpolation::Linear))
    }

    /// Returns where the value jumps, if it ever does.
    pub fn jumps(&self) -> Option<Jumps<'_>> {
        let jumps = |&key: &usize| {
            let sudden =
                |part| self.kind(key - 1, part) == Interpolation::Step || self.times[key - 1] == self.times[key];
            (0..self.width()).any(|part| sudden(part) && self.key(key - 1)[part] != self.key(key)[part])
        };
        let times: Vec<f64> = (1..self.times.len()).filter(jumps).map(|key| self.times[key]).collect();
        let is_open = [self.pre_behavior, self.post_behavior].contains(&Behavior::Cycle)
            && self.key(0) != self.key(self.times.len() - 1);
        (is_open || !times.is_empty()).then_some(Jumps { curve: self, times, is_open })
    }

    /// Which repetition of the keys `time` falls in, and the time within the keys that stands for it.
    fn cycle(&self, time: f64) -> Cycle {
        let [start, end] = self.span();
        let behavior = if start == end || (start..=end).contains(&time) {
            Behavior::Constant
        } else if time > end {
            self.post_behavior
        } else {
            self.pre_behavior
        };
        if matches!(behavior, Behavior::Constant | Behavior::Gradient) {
            return Cycle { behavior, number: 0.0, time, is_reversed: false };
        }
        // A frame on the seam belongs to the new cycle, however the division rounds.
        let number = ((time - start) / (end - start) + 1e-9).floor();
        let within = (time - start - number * (end - start)).clamp(0.0, end - start);
        let is_reversed = behavior == Behavior::Oscillate && number % 2.0 != 0.0;
        Cycle { behavior, number, time: if is_reversed { end - within } else { start + within }, is_reversed }
    }

    /// Writes the first components of the value at `time` to `out`.
    pub fn evaluate(&self, time: f64, out: &mut [f64]) {
        let [start, end] = self.span();
        let last = self.times.len() - 1;
        let cycle = self.cycle(time);
        // The value within the keys, and how many times the rise between two keys is added to it.
        let (inner, rises, [from, to]) = match cycle.behavior {
            Behavior::Gradient => {
                let (edge, keys) = if time > end { (end, [last - 1, last]) } else { (start, [0, 1]) };
                let length = self.times[keys[1]] - self.times[keys[0]];
                (edge, if length > 0.0 { (time - edge) / length } else { 0.0 }, keys)
            }
            Behavior::CycleRelative => (cycle.time, cycle.number, [0, last]),
            _ => return self.interpolate(cycle.time, out),
        };
        self.interpolate(inner, out);
        for (component, value) in out.iter_mut().enumerate() {
            *value += rises * (self.key(to)[component] - self.key(from)[component]);
        }
    }

    fn interpolate(&self, time: f64, out: &mut [f64]) {
        let next = self.times.partition_point(|&key| key <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.times[key] == time {
            return out.copy_from_slice(&self.key(key)[..out.len()]);
        }
        let fraction = (time - self.times[key]) / (self.times[next] - self.times[key]);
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
        let point = |key: usize| DVec2::new(self.times[key], self.key(key)[component]);
        let [from, to] = [key, key + 1].map(point);
        let length = to.x - from.x;
        let kind = self.kind(key, component);
        // The handle of the key `at`: `sign` is 1 for the one that leaves it, and -1 for the one that enters it.
        let handle = |at: usize, sign: f64, tangents: Option<&Table<f64>>| {
            let Some(tangents) = tangents.filter(|_| kind != Interpolation::CatmullRom) else {
                let chord = point((at + 1).min(self.times.len() - 1)) - point(at.saturating_sub(1));
                return point(at) + chord * (sign * length / chord.x / 3.0);
            };
            let size = tangents.width / self.width();
            let tangent = &tangents.values[at * tangents.width + component * size..][..size];
            match (kind, tangent) {
                (Interpolation::Hermite, &[x, y]) => point(at) + DVec2::new(x, y) * sign / 3.0,
                (Interpolation::Hermite, _) => point(at) + DVec2::new(length, tangent[0]) * sign / 3.0,
                (_, &[x, y]) => DVec2::new(x, y),
                _ => DVec2::new(self.times[at] + sign * length / 3.0, tangent[0]),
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

/// A time, mapped into the keys of a repeating curve.
struct Cycle {
    behavior: Behavior,
    /// 0 for the keys themselves.
    number: f64,
    time: f64,
    is_reversed: bool,
}

/// Where a curve's value jumps: where a step ends, where two keys share a time, and where a cycle starts again.
pub struct Jumps<'a> {
    curve: &'a Curve,
    /// The times of the jumps within the keys.
    times: Vec<f64>,
    /// Whether the curve cycles, and ends on another value than it starts with.
    is_open: bool,
}

impl Jumps<'_> {
    /// Returns whether there is a jump after the time `from`, up to and including `to`.
    pub fn between(&self, from: f64, to: f64) -> bool {
        let passed = |time: f64| self.times.partition_point(|&jump| jump <= time);
        let [start, end] = self.curve.span();
        let [from, to] = [from, to].map(|time| self.curve.cycle(time));
        if from.number == to.number {
            return passed(from.time) != passed(to.time);
        }
        let leaves = if from.is_reversed { start } else { end };
        let enters = if to.is_reversed { end } else { start };
        self.is_open && [from.behavior, to.behavior].contains(&Behavior::Cycle)
            || passed(from.time) != passed(leaves)
            || passed(enters) != passed(to.time)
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

fn read_tangents(sampler: Element, keys: usize, width: usize, warnings: &mut Warnings) -> Result<Option<Tangents>> {
    let mut read = |semantic| -> Result<_> {
        let Some(input) = sampler.input(semantic) else { return Ok(None) };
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
    let names = sampler.input("INTERPOLATION").map(|input| input.names(warnings)).transpose()?.unwrap_or_default();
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
