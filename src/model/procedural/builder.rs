//! Builds surfaces from rings of vertices.
//!
//! Each vertex of a tube has the tube's direction as its tangent, and the tube's radius as its second u. From those,
//! `shaders/include/tube.wgsl` and [`widened`] keep a thin tube unbroken.

use super::path::PathPoint;
use glam::{DQuat, DVec2, DVec3, I16Vec3, Vec3};
use std::f64::consts::TAU;
use vizir_formats::geometry::Geometry;

/// A tube gets further rings at a corner, so that it turns by at most this angle from one to the next.
const MAX_TURN: f64 = TAU / 10.0;

/// The normal on a flat end, outwards and along the axis. It leans a little, which tells where the rim's outside is.
const RIM_NORMAL: DVec2 = DVec2::new(0.01, 1.0);

/// A place on an axis, with the direction in which its rings start.
#[derive(Clone, Copy)]
pub struct RingFrame {
    pub centre: DVec3,
    pub axis: DVec3,
    /// A unit vector at right angles to `axis`.
    pub across: DVec3,
}

impl RingFrame {
    /// Returns the frame at a further point of a path, twisted as little as can be (parallel transport).
    pub fn moved_to(self, PathPoint { position, tangent }: PathPoint) -> Self {
        let across = (DQuat::from_rotation_arc(self.axis, tangent) * self.across).reject_from_normalized(tangent);
        Self { centre: position, axis: tangent, across: across.normalize_or(tangent.any_orthonormal_vector()) }
    }
}

/// A circle of vertices around a frame.
#[derive(Clone, Copy)]
pub struct Ring {
    pub frame: RingFrame,
    pub radius: f64,
    /// The normal's parts outwards and along the axis.
    pub normal: DVec2,
    /// The radius of the tube's outline here. On a flat end it is the rim's.
    pub outline: f64,
    pub u: f64,
}

impl Ring {
    /// Returns a ring on the side of a tube.
    pub fn side(frame: RingFrame, radius: f64) -> Self {
        Self { frame, radius, normal: DVec2::X, outline: radius, u: 0.0 }
    }
}

pub struct MeshBuilder {
    pub geometry: Geometry,
    /// The unit vector of each vertex of a ring. The first comes again, for the texture's seam.
    circle: Vec<DVec2>,
}

fn packed(direction: DVec3) -> [i16; 3] {
    (direction * f64::from(i16::MAX)).as_i16vec3().into()
}

impl MeshBuilder {
    /// Its rings have so many sides.
    pub fn new(sides: u32) -> Self {
        let corner = |side: u32| DVec2::from_angle(TAU * f64::from(side % sides) / f64::from(sides));
        Self { geometry: Geometry::default(), circle: (0..=sides).map(corner).collect() }
    }

    /// Adds a rectangle that faces `right` × `up`, which are half its sides. A texture lies upright on it.
    pub fn rectangle(&mut self, centre: DVec3, right: DVec3, up: DVec3) {
        let Geometry { positions, normals, uvs: [uvs, _], indices, .. } = &mut self.geometry;
        let first = positions.len() as u32;
        for uv in [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y] {
            positions.push((centre + (2.0 * uv.x - 1.0) * right + (2.0 * uv.y - 1.0) * up).as_vec3().into());
            normals.push(packed(right.cross(up).normalize_or_zero()));
            uvs.push(uv.as_vec2().into());
        }
        indices.extend([0, 1, 2, 2, 3, 0].map(|corner| first + corner));
    }

    /// Adds the surface from each ring to the next. It faces outwards where they follow one another along their axis.
    pub fn loft(&mut self, rings: impl IntoIterator<Item = Ring>) {
        let sides = self.circle.len() as u32 - 1;
        let mut last_radius = None;
        for ring in rings {
            let first = self.geometry.positions.len() as u32;
            self.add_vertices(ring);
            let Some(last_radius) = last_radius.replace(ring.radius) else { continue };
            for own in first..first + sides {
                let last = own - sides - 1;
                // A ring that is a point has one triangle for each side.
                if last_radius > 0.0 {
                    self.geometry.indices.extend([last, last + 1, own]);
                }
                if ring.radius > 0.0 {
                    self.geometry.indices.extend([last + 1, own + 1, own]);
                }
            }
        }
    }

    fn add_vertices(&mut self, Ring { frame, radius, normal, outline, u }: Ring) {
        let Geometry { positions, normals, tangents, uvs: [uvs, outlines], .. } = &mut self.geometry;
        let normal = normal.normalize();
        let beside = frame.axis.cross(frame.across);
        let sides = (self.circle.len() - 1) as f32;
        for (side, corner) in self.circle.iter().enumerate() {
            let radial = corner.x * frame.across + corner.y * beside;
            positions.push((frame.centre + radius * radial).as_vec3().into());
            normals.push(packed(normal.x * radial + normal.y * frame.axis));
            tangents.push(packed(frame.axis));
            uvs.push([u as f32, 1.0 - side as f32 / sides]);
            outlines.push([outline as f32, 0.0]);
        }
    }

    /// Closes a ring with a disc, which faces against its axis.
    pub fn start_cap(&mut self, rim: Ring) {
        let centre = Ring { radius: 0.0, normal: DVec2::NEG_Y, ..rim };
        self.loft([centre, Ring { normal: RIM_NORMAL.with_y(-1.0), ..rim }]);
    }

    /// Closes a ring with a disc, which faces along its axis.
    pub fn end_cap(&mut self, rim: Ring) {
        self.loft([Ring { normal: RIM_NORMAL, ..rim }, Ring { radius: 0.0, normal: DVec2::Y, ..rim }]);
    }

    /// Adds a closed tube along a path, whose u counts circumferences. `start` is turned to the path's first point.
    pub fn tube(&mut self, start: RingFrame, path: &[PathPoint], radius: f64) {
        let Some(&first) = path.first() else { return };
        let mut last = Ring::side(start.moved_to(first), radius);
        let mut rings = vec![last];
        for &PathPoint { position, tangent } in &path[1..] {
            let steps = (last.frame.axis.angle_between(tangent) / MAX_TURN).ceil().max(1.0);
            let turn = DQuat::IDENTITY.slerp(DQuat::from_rotation_arc(last.frame.axis, tangent), 1.0 / steps);
            for left in (0..steps as u32).rev() {
                let tangent = if left == 0 { tangent } else { (turn * last.frame.axis).normalize() };
                last.u += last.frame.centre.distance(position) / (TAU * radius);
                last.frame = last.frame.moved_to(PathPoint { position, tangent });
                rings.push(last);
            }
        }
        self.start_cap(rings[0]);
        self.loft(rings);
        self.end_cap(last);
    }
}

/// Returns a geometry of tubes with each of them so many times as thick.
pub fn widened(tubes: &Geometry, factor: f32) -> Geometry {
    let mut wide = tubes.clone();
    for (index, position) in wide.positions.iter_mut().enumerate() {
        let [normal, tangent] =
            [&tubes.normals, &tubes.tangents].map(|it| I16Vec3::from(it[index]).as_vec3().normalize());
        let radial = Some(normal.reject_from_normalized(tangent)).filter(|radial| radial.length() > 3e-3);
        let growth = radial.map_or(Vec3::ZERO, Vec3::normalize) * tubes.uvs[1][index][0] * (factor - 1.0);
        *position = (Vec3::from(*position) + growth).into();
    }
    wide
}
