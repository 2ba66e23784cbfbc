//! Builds meshes from quads, boxes, beams and surfaces of revolution. UVs are in metres, unless a caller gives them.

mod bevelled;
mod tubes;

pub use bevelled::Axis;

use glam::{DAffine3, DQuat, DVec2, DVec3};
use std::{collections::BTreeMap, f64::consts::TAU};

pub type Point = [f64; 3];

/// The signs of the two halves of a symmetrical part.
pub const SIDES: [f64; 2] = [-1.0, 1.0];

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: DVec3,
    pub normal: DVec3,
    pub uv: DVec2,
}

/// A list of quads for each material's name. Quads wind counter-clockwise, seen from the front.
#[derive(Default)]
pub struct Mesh {
    pub quads: BTreeMap<&'static str, Vec<[Vertex; 4]>>,
    /// The grey vertex colour at a position, if the mesh has vertex colours.
    pub brightness: Option<fn(DVec3) -> f64>,
    /// The joints that move a position, if the mesh is skinned.
    pub influence: Option<fn(DVec3) -> Influence>,
}

/// Two joints of a skin, by their places in its list.
pub struct Influence {
    pub joints: [u8; 2],
    /// The weight of the second.
    pub blend: f64,
}

/// A mesh, and where it stands.
pub struct Part {
    pub name: &'static str,
    pub mesh: Mesh,
    pub poses: Vec<DAffine3>,
}

impl Part {
    pub fn single(name: &'static str, mesh: Mesh, pose: DAffine3) -> Self {
        Self::copies(name, mesh, [pose])
    }

    pub fn copies(name: &'static str, mesh: Mesh, poses: impl IntoIterator<Item = DAffine3>) -> Self {
        Self { name, mesh, poses: Vec::from_iter(poses) }
    }
}

/// Returns the triangles of quads, as indices of their vertices. A quad with two equal corners is one triangle.
pub fn triangle_indices(quads: &[[Vertex; 4]]) -> impl Iterator<Item = usize> {
    quads.iter().enumerate().flat_map(|(number, quad)| {
        let has_area =
            |&[a, b, c]: &[usize; 3]| quad[b].position != quad[a].position && quad[b].position != quad[c].position;
        [[0, 1, 2], [2, 3, 0]].into_iter().filter(has_area).flatten().map(move |corner| 4 * number + corner)
    })
}

/// Returns the transform that turns a part about Z, and then moves it to `position`.
pub fn pose(position: Point, degrees: f64) -> DAffine3 {
    DAffine3::from_rotation_translation(DQuat::from_rotation_z(degrees.to_radians()), position.into())
}

/// Returns the transform that puts a camera or a lamp at `eye`, upright, with its Y toward `target`.
pub fn aimed(eye: DVec3, target: DVec3) -> DAffine3 {
    let forward = (target - eye).normalize();
    let [right, up] = section_axes(forward);
    DAffine3::from_cols(right, forward, up, eye)
}

/// Returns `count` evenly spaced values, of which the first is `from` and the last is `to`.
pub fn spaced(from: f64, to: f64, count: u32) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |index| from + (to - from) * f64::from(index) / f64::from(count - 1))
}

/// Returns the directions of the width and the height of a beam's section. The width is level, and along X in a post.
pub fn section_axes(along: DVec3) -> [DVec3; 2] {
    let side = along.cross(DVec3::Z).normalize_or(DVec3::X);
    [side, side.cross(along).normalize()]
}

/// Returns how many sides keep a round part within about 3 mm of its circle.
fn side_count(radius: f64) -> usize {
    (44.0 * radius.sqrt()).clamp(6.0, 48.0) as usize
}

impl Mesh {
    /// Adds a copy of another mesh. `pose` must not mirror it.
    pub fn add(&mut self, part: &Mesh, pose: DAffine3) {
        let normal_matrix = pose.matrix3.inverse().transpose();
        let moved = |Vertex { position, normal, uv }| Vertex {
            position: pose.transform_point3(position),
            normal: (normal_matrix * normal).normalize(),
            uv,
        };
        for (material, quads) in &part.quads {
            self.quads.entry(material).or_default().extend(quads.iter().map(|quad| quad.map(moved)));
        }
    }

    /// Adds a parallelogram with the edges `across` and `up`, over which the texture repeats `tiles` times.
    pub fn quad(&mut self, material: &'static str, corner: Point, [across, up]: [Point; 2], tiles: [f64; 2]) {
        let across = DVec3::from(across);
        let up = DVec3::from(up);
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[u, v]| Vertex {
            position: DVec3::from(corner) + across * u + up * v,
            normal: across.cross(up).normalize(),
            uv: DVec2::new(u, v) * DVec2::from(tiles),
        });
        self.quads.entry(material).or_default().push(corners);
    }

    /// Adds a surface over a grid of X and Y, whose height is a function of those.
    pub fn relief(&mut self, material: &'static str, [xs, ys]: [&[f64]; 2], height_at: impl Fn(DVec2) -> f64) {
        const STEP: f64 = 0.05;
        let vertex = |x: f64, y: f64| {
            let at = DVec2::new(x, y);
            let [fall_x, fall_y] = DVec2::AXES.map(|axis| height_at(at - axis * STEP) - height_at(at + axis * STEP));
            let normal = DVec3::new(fall_x, fall_y, 2.0 * STEP).normalize();
            Vertex { position: at.extend(height_at(at)), normal, uv: at }
        };
        let quads = self.quads.entry(material).or_default();
        for &[y0, y1] in ys.array_windows() {
            let cell = |&[x0, x1]: &[f64; 2]| [vertex(x0, y0), vertex(x1, y0), vertex(x1, y1), vertex(x0, y1)];
            quads.extend(xs.array_windows().map(cell));
        }
    }

    /// Adds an axis-aligned box between two opposite corners.
    pub fn cuboid(&mut self, material: &'static str, low: Point, high: Point) {
        let size = DVec3::from(high) - DVec3::from(low);
        self.oriented_box(material, DVec3::from(low) + size / 2.0, DVec3::AXES.map(|axis| axis * size.abs()))
    }

    /// Adds a bar of rectangular section between two points.
    pub fn beam(&mut self, material: &'static str, from: Point, to: Point, [width, height]: [f64; 2]) {
        let along = DVec3::from(to) - DVec3::from(from);
        let [side, up] = section_axes(along);
        self.oriented_box(material, DVec3::from(from) + along / 2.0, [side * width, along, up * height])
    }

    /// Adds a box whose three edge vectors form a right-handed set.
    fn oriented_box(&mut self, material: &'static str, centre: DVec3, [x, y, z]: [DVec3; 3]) {
        for [across, up, out] in [[y, z, x], [-y, z, -x], [-x, z, y], [x, z, -y], [x, y, z], [-x, y, -z]] {
            let corner = centre + (out - across - up) / 2.0;
            self.quad(material, corner.into(), [across.into(), up.into()], [across.length(), up.length()]);
        }
    }

    /// Adds a capped cylinder.
    pub fn cylinder(&mut self, material: &'static str, from: Point, to: Point, radius: f64) {
        let along = DVec3::from(to) - DVec3::from(from);
        self.lathe(
            material,
            from,
            along.into(),
            &[[0.0, 0.0], [radius, 0.0], [radius, along.length()], [0.0, along.length()]],
        )
    }

    /// Adds a surface of revolution. Each point of `profile` is a radius and a height along `axis` from `base`.
    pub fn lathe(&mut self, material: &'static str, base: Point, axis: Point, profile: &[[f64; 2]]) {
        let axis = DVec3::from(axis).normalize();
        let (x, y) = axis.any_orthonormal_pair();
        let outward = |pair: &[[f64; 2]]| -(DVec2::from(pair[1]) - DVec2::from(pair[0])).perp().normalize();
        let normals: Vec<DVec2> = profile.windows(2).map(outward).collect();
        let widest = profile.iter().map(|&[radius, _]| radius).fold(0.0, f64::max);
        let sides = side_count(widest);
        let mut arc_lengths = vec![0.0];
        for (band, &[from, to]) in profile.array_windows().enumerate() {
            arc_lengths.push(arc_lengths[band] + DVec2::from(from).distance(to.into()));
        }
        for (band, side) in (0..normals.len()).flat_map(|band| (0..sides).map(move |side| (band, side))) {
            let corners = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(step, end): (usize, usize)| {
                let [radius, height] = profile[band + end];
                let turn = (side + step) as f64 / sides as f64;
                let out = x * (turn * TAU).cos() + y * (turn * TAU).sin();
                // Bands that meet at a shallow angle share their normal, so that they shade as one smooth surface.
                let neighbour = normals.get((band + 2 * end).wrapping_sub(1)).filter(|it| it.dot(normals[band]) > 0.75);
                let normal = normals[band] + neighbour.unwrap_or(&DVec2::ZERO);
                let position = DVec3::from(base) + out * radius + axis * height;
                Vertex {
                    position,
                    normal: (out * normal.x + axis * normal.y).normalize(),
                    uv: DVec2::new(turn * TAU * widest, arc_lengths[band + end]),
                }
            });
            self.quads.entry(material).or_default().push(corners);
        }
    }
}
