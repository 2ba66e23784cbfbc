//! The nearest points of two triangles, at rest and in motion. A triangle may be degenerate: a segment, or a point.

use glam::DVec3;

pub type Triangle = [DVec3; 3];

/// A triangle at times 0 and 1, between which its vertices move straight and evenly.
pub type MovingTriangle = [Triangle; 2];

/// A triangle with a smaller sine of its angle has no face to speak of, and its edges stand for it.
const MIN_SINE: f64 = 1e-10;

/// How far within the wanted distance an advance aims, in metres, so that a finite number of them gets there.
const OVERSHOOT: f64 = 1e-6;

/// The most advances. Only a triangle that turns while it all but touches the other needs over a few.
const MAX_ADVANCES: usize = 1000;

/// Returns the nearest point of each. Most pairs end at the edges' test of Larsen and others' PQP library (1999).
pub fn nearest_points(a: &Triangle, b: &Triangle) -> [DVec3; 2] {
    let mut nearest = [a[0], b[0]];
    let mut least = f64::INFINITY;
    for [a_start, a_end, a_third] in rotations(a) {
        for [b_start, b_end, b_third] in rotations(b) {
            let [on_a, on_b] = nearest_on_segments([a_start, a_end], [b_start, b_end]);
            let across = on_b - on_a;
            if across.length_squared() <= least {
                (nearest, least) = ([on_a, on_b], across.length_squared());
                // The slab between the two points then separates the triangles.
                if (a_third - on_a).dot(across) <= 0.0 && (b_third - on_b).dot(across) >= 0.0 {
                    return nearest;
                }
            }
        }
    }
    let with_faces = [nearest_to_face(a, b), nearest_to_face(b, a).map(|[on_b, on_a]| [on_a, on_b])];
    let squared_gap = |[on_a, on_b]: [DVec3; 2]| on_a.distance_squared(on_b);
    with_faces
        .into_iter()
        .flatten()
        .fold(nearest, |best, it| if squared_gap(it) < squared_gap(best) { it } else { best })
}

#[inline]
fn rotations(&[a, b, c]: &Triangle) -> [Triangle; 3] {
    [[a, b, c], [b, c, a], [c, a, b]]
}

/// After Ericson's "Real-Time Collision Detection", 5.1.9.
#[inline]
fn nearest_on_segments([a_start, a_end]: [DVec3; 2], [b_start, b_end]: [DVec3; 2]) -> [DVec3; 2] {
    let (along_a, along_b, offset) = (a_end - a_start, b_end - b_start, b_start - a_start);
    let share = |part: f64, whole: f64| if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 };
    let normal = along_a.cross(along_b);
    let guess = share(offset.cross(along_b).dot(normal), normal.length_squared());
    let on_b = share((along_a * guess - offset).dot(along_b), along_b.length_squared());
    let on_a = share((along_b * on_b + offset).dot(along_a), along_a.length_squared());
    [a_start + along_a * on_a, b_start + along_b * on_b]
}

/// Returns the points on `face` and on `other` where an edge of that one pierces it or, failing that, where the nearest
/// of the vertices that are straight over or under it is.
fn nearest_to_face(face @ &[a, b, c]: &Triangle, other: &Triangle) -> Option<[DVec3; 2]> {
    let normal = (b - a).cross(c - a);
    if normal.length_squared() <= MIN_SINE * MIN_SINE * a.distance_squared(b) * a.distance_squared(c) {
        return None;
    }
    let inwards = rotations(face).map(|[start, end, _]| normal.cross(end - start));
    let is_over = |point: DVec3| (0..3).all(|edge| (point - face[edge]).dot(inwards[edge]) >= 0.0);
    let heights = other.map(|vertex| (vertex - a).dot(normal));
    for [start, end] in [[0, 1], [1, 2], [2, 0]] {
        if heights[start] * heights[end] < 0.0 {
            let crossing = other[start].lerp(other[end], heights[start] / (heights[start] - heights[end]));
            if is_over(crossing) {
                return Some([crossing; 2]);
            }
        }
    }
    let over = (0..3).filter(|&vertex| is_over(other[vertex]));
    let vertex = over.min_by(|&one, &another| heights[one].abs().total_cmp(&heights[another].abs()))?;
    Some([other[vertex] - normal * (heights[vertex] / normal.length_squared()), other[vertex]])
}

/// When two moving triangles come within a distance, and their nearest points then.
pub struct Impact {
    pub time: f64,
    pub points: [DVec3; 2],
}

/// Finds the first time from `earliest` to `latest` at which they are within `reach`, by conservative advancement
/// (Mirtich 1996): each step is as long as the slab between the nearest points is sure to stay wide enough.
pub fn first_impact(triangles: [&MovingTriangle; 2], reach: f64, [earliest, latest]: [f64; 2]) -> Option<Impact> {
    let velocities = triangles.map(|[start, end]| [0, 1, 2].map(|vertex| end[vertex] - start[vertex]));
    let mut time = earliest;
    for advance in 1..=MAX_ADVANCES {
        let at_time = |[a, b, c]: Triangle, [u, v, w]: [DVec3; 3]| [a + u * time, b + v * time, c + w * time];
        let (a, b) = (at_time(triangles[0][0], velocities[0]), at_time(triangles[1][0], velocities[1]));
        let points @ [on_a, on_b] = nearest_points(&a, &b);
        let distance = on_a.distance(on_b);
        if distance <= reach {
            return Some(Impact { time, points });
        }
        let across = (on_b - on_a) / distance;
        let mut step = f64::INFINITY;
        for (vertex_a, velocity_a) in a.into_iter().zip(velocities[0]) {
            for (vertex_b, velocity_b) in b.into_iter().zip(velocities[1]) {
                let closing_speed = (velocity_a - velocity_b).dot(across);
                if closing_speed > 0.0 {
                    let gap = (vertex_b - vertex_a).dot(across).max(distance);
                    step = step.min((gap - reach + OVERSHOOT) / closing_speed);
                }
            }
        }
        if time + step > latest {
            return None;
        }
        time = if advance + 1 < MAX_ADVANCES { time + step } else { latest };
    }
    None
}
