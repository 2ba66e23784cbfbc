//! Polylines with a direction at each point, which tubes and chains follow.

use glam::DVec3;

#[derive(Clone, Copy)]
pub struct PathPoint {
    pub position: DVec3,
    /// The unit direction of travel. A corner is two points in one place.
    pub tangent: DVec3,
}

/// Returns the two ends of a straight line, unless it has no length.
pub fn straight(start: DVec3, end: DVec3) -> impl Iterator<Item = PathPoint> {
    let tangent = (end - start).try_normalize();
    tangent.into_iter().flat_map(move |tangent| [start, end].map(|position| PathPoint { position, tangent }))
}

pub fn length(path: &[PathPoint]) -> f64 {
    path.array_windows().map(|[a, b]| a.position.distance(b.position)).sum()
}

/// Returns the places at 0, 1, 2 and more times `step` along a path, without end. Past its last point it runs straight on.
pub fn at_intervals(path: &[PathPoint], step: f64) -> impl Iterator<Item = DVec3> {
    let mut rest = path;
    let mut passed = 0.0;
    (0..).map_while(move |index| {
        let distance = f64::from(index) * step;
        while let [start, end, ..] = rest {
            let side = start.position.distance(end.position);
            if distance < passed + side {
                return Some(start.position.lerp(end.position, (distance - passed) / side));
            }
            passed += side;
            rest = &rest[1..];
        }
        rest.first().map(|last| last.position + (distance - passed) * last.tangent)
    })
}
