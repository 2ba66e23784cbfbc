//! Ten by ten rooms, with a doorway in every inner wall and a window in every outer one.

use glam::{DQuat, DVec3, Vec3};
use std::{f32::consts::PI, fs, io, path::Path};
use vizir_formats::geometry::Geometry;

const ROOMS: u32 = 10;
/// A room's side, between the centre lines of its walls, in metres.
const SIDE: f64 = 6.0;
const HEIGHT: f64 = 3.0;
const WALL_THICKNESS: f64 = 0.2;
/// The row of rooms that the camera walks along.
const WALK_ROW: u32 = 4;
pub const FRAMES_PER_ROOM: u32 = 30;

#[derive(Clone, Copy)]
struct IndexRange {
    start: usize,
    count: usize,
}

/// The meshes that all things are scaled from, each one metre across.
#[derive(Clone, Copy)]
struct Primitives {
    cube: IndexRange,
    ball: IndexRange,
}

/// Returns the distance of the doorway along the wall that runs from a grid corner along x (`axis` 0) or z (1).
fn opening(corner: [u32; 2], axis: usize) -> f64 {
    1.2 + 3.6 * fastrand::Rng::with_seed(u64::from(corner[0] * 64 + corner[1] * 2) + axis as u64).f64()
}

/// Adds a grid of `quads` by `quads`. `corner` returns the position and normal at u and v, each from 0 to 1.
fn add_grid(geometry: &mut Geometry, quads: u32, corner: impl Fn(f32, f32) -> [Vec3; 2]) {
    let first = geometry.positions.len() as u32;
    let row = quads + 1;
    for index in 0..row * row {
        let [position, normal] = corner((index % row) as f32 / quads as f32, (index / row) as f32 / quads as f32);
        geometry.positions.push(position.into());
        geometry.normals.push((normal * 32767.0).as_i16vec3().into());
    }
    let corners = (0..quads * quads).map(|quad| first + quad / quads * row + quad % quads);
    geometry.indices.extend(corners.flat_map(|at| [at, at + 1, at + row + 1, at + row + 1, at + row, at]));
}

fn add_primitives(geometry: &mut Geometry) -> Primitives {
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let [normal, across, up] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
        add_grid(geometry, 1, |u, v| [sign * (normal / 2.0 + (u - 0.5) * across) + (v - 0.5) * up, sign * normal]);
    }
    let cube = IndexRange { start: 0, count: geometry.indices.len() };
    add_grid(geometry, 14, |u, v| {
        let ring = (PI * v).sin();
        let turn = 2.0 * PI * u;
        let normal = Vec3::new(ring * turn.sin(), -(PI * v).cos(), ring * turn.cos());
        [normal / 2.0, normal]
    });
    Primitives { cube, ball: IndexRange { start: cube.count, count: geometry.indices.len() - cube.count } }
}

fn mesh(
    IndexRange { start, count }: IndexRange,
    material: &str,
    [x, y, z]: [f64; 3],
    [sx, sy, sz]: [f64; 3],
) -> String {
    format!(
        r#"<Mesh material="{material}.material.xml" batchStart="{start}" batchCount="{count}" tx="{x}" ty="{y}" tz="{z}" sx="{sx}" sy="{sy}" sz="{sz}"/>"#
    )
}

/// A desk with a screen, a lamp and a chair.
fn workplace(Primitives { cube, ball }: Primitives) -> String {
    let legs = [[-0.6, -0.3], [0.6, -0.3], [-0.6, 0.3], [0.6, 0.3]];
    let parts = [
        mesh(cube, "wood", [0.0, 0.74, 0.0], [1.4, 0.04, 0.7]),
        mesh(cube, "steel", [0.0, 1.05, -0.2], [0.6, 0.36, 0.03]),
        mesh(ball, "steel", [0.0, 0.8, -0.2], [0.2, 0.16, 0.12]),
        mesh(ball, "plaster", [0.55, 0.86, -0.15], [0.2; 3]),
        mesh(ball, "cloth", [0.0, 0.45, 0.5], [0.5, 0.12, 0.5]),
        mesh(ball, "cloth", [0.0, 0.8, 0.75], [0.45, 0.55, 0.1]),
        mesh(ball, "steel", [0.0, 0.21, 0.5], [0.08, 0.42, 0.08]),
    ];
    parts.concat() + &legs.map(|[x, z]| mesh(cube, "steel", [x, 0.36, z], [0.05, 0.72, 0.05])).concat()
}

/// The wall from a corner along an axis, with its portal.
fn wall(cube: IndexRange, corner: [u32; 2], axis: usize) -> String {
    let is_outer = corner[1 - axis].is_multiple_of(ROOMS);
    let (at, width, [sill, top]) =
        if is_outer { (SIDE / 2.0, 2.0, [1.0, 2.3]) } else { (opening(corner, axis), 1.0, [0.0, 2.1]) };
    let left = at - width / 2.0;
    let right = at + width / 2.0;
    let slabs =
        [[0.0, left, 0.0, HEIGHT], [right, SIDE, 0.0, HEIGHT], [left, right, top, HEIGHT], [left, right, 0.0, sill]];
    let slab = |[from, to, low, high]: [f64; 4]| {
        mesh(cube, "plaster", [from.midpoint(to), low.midpoint(high), 0.0], [to - from, high - low, WALL_THICKNESS])
    };
    let slabs: String = slabs.into_iter().filter(|[.., low, high]| low < high).map(slab).collect();
    let [column, row] = corner;
    let [x, z] = corner.map(|index| f64::from(index) * SIDE);
    let turn = [0, -90][axis];
    let name = ["north", "west"][axis];
    let middle = sill.midpoint(top);
    let height = top - sill;
    format!(
        r#"<Group tx="{x}" tz="{z}" ry="{turn}">{slabs}
<Portal name="Portal_{column}_{row}_{name}" tx="{at}" ty="{middle}" width="{width}" height="{height}"/></Group>
"#
    )
}

fn room(primitives: Primitives, [column, row]: [u32; 2]) -> String {
    let [x, z] = [column, row].map(|index| (f64::from(index) + 0.5) * SIDE);
    let middle = HEIGHT / 2.0;
    let slabs = [("cloth", -0.1), ("plaster", HEIGHT + 0.1)]
        .map(|(it, y)| mesh(primitives.cube, it, [0.0, y, 0.0], [SIDE, 0.2, SIDE]));
    let desk = workplace(primitives);
    let desks =
        [0, 90, 180, 270].map(|turn| format!(r#"<Group ry="{turn}"><Group tx="0.8" tz="1.4">{desk}</Group></Group>"#));
    format!(
        r#"<Group tx="{x}" tz="{z}">{}{}
<Room name="Room_{column}_{row}" ty="{middle}" width="{SIDE}" height="{HEIGHT}" depth="{SIDE}"/></Group>
"#,
        slabs.concat(),
        desks.concat()
    )
}

/// Returns the camera track: from doorway to doorway along a row, looking from side to side. Every `FRAMES_PER_ROOM`th
/// frame lies in the plane of a portal.
fn walk() -> String {
    let doorway = |column: u32| {
        DVec3::new(f64::from(column) * SIDE, 1.6, f64::from(WALK_ROW) * SIDE + opening([column, WALK_ROW], 1))
    };
    let frame = |index: u32| {
        let column = 1 + index / FRAMES_PER_ROOM;
        let fraction = f64::from(index % FRAMES_PER_ROOM) / f64::from(FRAMES_PER_ROOM);
        let [x, y, z] = doorway(column).lerp(doorway(column + 1), fraction).to_array();
        let [_, qy, _, qw] = DQuat::from_rotation_y((f64::from(index) / 25.0).sin() - 90f64.to_radians()).to_array();
        format!(r#"<Frame tx="{x}" ty="{y}" tz="{z}" qx="0" qy="{qy}" qz="0" qw="{qw}" xfov="75"/>"#) + "\n"
    };
    let count = (ROOMS - 2) * FRAMES_PER_ROOM + 1;
    let camera = format!(r#"<Camera name="Walk" firstFrame="0" frameCount="{count}" start="0"/>"#);
    let frames: String = (0..count).map(frame).collect();
    format!(
        r#"<CameraAnimation version="1" fps="30"><Cameras>{camera}</Cameras><Frames>{frames}</Frames></CameraAnimation>"#
    )
}

pub fn write(folder: &Path) -> io::Result<()> {
    let mut geometry = Geometry::default();
    let mut nodes = String::new();
    let primitives = add_primitives(&mut geometry);
    for corner in (0..=ROOMS).flat_map(|row| (0..=ROOMS).map(move |column| [column, row])) {
        nodes.extend((0..2).filter(|&axis| corner[axis] < ROOMS).map(|axis| wall(primitives.cube, corner, axis)));
        nodes.extend((corner[0].max(corner[1]) < ROOMS).then(|| room(primitives, corner)));
    }
    let colors =
        [("plaster", [0.8, 0.78, 0.7]), ("wood", [0.5, 0.3, 0.12]), ("steel", [0.1; 3]), ("cloth", [0.1, 0.2, 0.35])];
    for (name, [a, b, c]) in colors {
        let body = format!(
            r#"<ShaderFlag name="_F12_NoAlbedoMap"/><Uniform name="matDiffuseCol" a="{a}" b="{b}" c="{c}" d="1"/>"#
        );
        let text = format!(r#"<Material><Shader source="builtin:shaders/model.shader"/>{body}</Material>"#);
        fs::write(folder.join(format!("{name}.material.xml")), text)?;
    }
    let lights = r#"<Light name="Sun" type="Directional" rx="-35" ry="60" radius="40" shadowMapCount="2"/>
<Light name="Fill" type="Directional" rx="-50" ry="-60" colMult="0.5"/><Light type="Ambient" colMult="0.25"/>"#;
    fs::write(folder.join("offices.geo"), geometry.write())?;
    fs::write(folder.join("offices.camera.xml"), walk())?;
    fs::write(
        folder.join("offices.scene.xml"),
        format!("<Model geometry=\"offices.geo\">\n{lights}\n{nodes}</Model>\n"),
    )
}
