//! A rope's path over its sheaves: an arc round each, and spans that leave the arcs along their tangents.

use super::{
    catenary::{self, Catenary, Span},
    path::PathPoint,
};
use glam::{DQuat, DVec3};
use std::f64::consts::TAU;

/// How often the arcs and the spans are fitted to each other. A taut rope's error is squared each time.
const ITERATIONS: usize = 8;

/// The straight pieces of an arc. Their number is fixed, so that a moving rope keeps its triangles.
const ARC_SEGMENTS: u32 = 16;

/// A rope that would have to wrap more than this has lifted off its sheave instead.
const MAX_WRAP: f64 = 0.875 * TAU;

/// A sheave or, with no radius, an end or an eye.
#[derive(Clone, Copy, PartialEq)]
pub struct Sheave {
    pub centre: DVec3,
    pub radius: f64,
    /// The unit vector about which the rope runs anticlockwise. With none, the sheave turns into the rope's plane.
    pub axis: Option<DVec3>,
}

impl Sheave {
    /// Returns the axis by which a rope between two points pulls against it.
    fn axis_between(&self, before: DVec3, after: DVec3) -> DVec3 {
        let [incoming, outgoing] = [self.centre - before, after - self.centre].map(DVec3::normalize_or_zero);
        let bend = Some(incoming.cross(outgoing)).filter(|bend| bend.length() > 1e-6);
        // A rope that runs straight on lies on top.
        self.axis.or(bend).unwrap_or(DVec3::Y.cross(incoming)).normalize_or(DVec3::Z)
    }
}

/// The part of a rope that lies on a sheave.
#[derive(Clone, Copy)]
struct Wrap {
    centre: DVec3,
    radius: f64,
    axis: DVec3,
    /// The unit vector from the centre to where the rope arrives.
    entry: DVec3,
    /// In radians.
    angle: f64,
}

impl Wrap {
    fn point(&self, share: f64) -> PathPoint {
        let radial = DQuat::from_axis_angle(self.axis, share * self.angle) * self.entry;
        PathPoint { position: self.centre + self.radius * radial, tangent: self.axis.cross(radial) }
    }

    /// Turns the arc's ends to the tangents from two points, as those are seen along the axis.
    fn aim(&mut self, before: DVec3, after: DVec3) {
        let (x, y) = self.axis.any_orthonormal_pair();
        let tangent_angle = |point: DVec3, side: f64| {
            let [x, y] = [x, y].map(|axis| (point - self.centre).dot(axis));
            y.atan2(x) + side * (self.radius / x.hypot(y)).min(1.0).acos()
        };
        let mut entry = tangent_angle(before, 1.0);
        let mut angle = (tangent_angle(after, -1.0) - entry).rem_euclid(TAU);
        if angle > MAX_WRAP {
            entry += (angle - TAU) / 2.0;
            angle = 0.0;
        }
        self.entry = x * entry.cos() + y * entry.sin();
        self.angle = angle;
    }
}

/// The spans between the wraps, and how they hang.
struct Spans {
    list: Vec<Span>,
    catenary: Option<Catenary>,
}

impl Spans {
    fn new(list: Vec<Span>, length: f64) -> Self {
        Self { catenary: Catenary::fit(&list, length), list }
    }

    fn between(wraps: &[Wrap], length: f64) -> Self {
        let span = |[a, b]: &[Wrap; 2]| Span { start: a.point(1.0).position, end: b.point(0.0).position };
        let wrapped: f64 = wraps.iter().map(|wrap| wrap.radius * wrap.angle).sum();
        Self::new(wraps.array_windows().map(span).collect(), length - wrapped)
    }

    /// Returns a point that a span comes from, and one that the next goes to, on their tangents at the sheave between them.
    fn around(&self, index: usize) -> [DVec3; 2] {
        let [before, after] = [self.list[index - 1], self.list[index]];
        let Some(curve) = self.catenary else { return [before.start, after.end] };
        let chord = |span: Span| span.start.distance(span.end);
        [
            before.end - chord(before) * curve.point(before, 1.0).tangent,
            after.start + chord(after) * curve.point(after, 0.0).tangent,
        ]
    }
}

/// Returns the path of a rope of `length` from the first of two or more sheaves to the last, which have no radius.
pub fn reeve(sheaves: &[Sheave], length: f64) -> Vec<PathPoint> {
    let unwrapped =
        |sheave: &Sheave| Wrap { centre: sheave.centre, radius: 0.0, axis: DVec3::Z, entry: DVec3::X, angle: 0.0 };
    let mut wraps: Vec<Wrap> = sheaves.iter().map(unwrapped).collect();
    let mut spans = Spans::between(&wraps, length);
    let with_radius: Vec<usize> = (1..sheaves.len() - 1).filter(|&index| sheaves[index].radius > 0.0).collect();
    for &index in &with_radius {
        let [before, after] = spans.around(index);
        wraps[index].radius = sheaves[index].radius;
        wraps[index].axis = sheaves[index].axis_between(before, after);
    }
    for _ in (0..ITERATIONS).filter(|_| !with_radius.is_empty()) {
        for &index in &with_radius {
            let [before, after] = spans.around(index);
            wraps[index].aim(before, after);
        }
        spans = Spans::between(&wraps, length);
    }

    let mut points = Vec::new();
    for (wrap, &span) in wraps.iter().zip(&spans.list) {
        if wrap.angle > 0.0 {
            points.extend((1..ARC_SEGMENTS).map(|at| wrap.point(f64::from(at) / f64::from(ARC_SEGMENTS))));
        }
        catenary::add_span(&mut points, span, spans.catenary);
    }
    points
}
