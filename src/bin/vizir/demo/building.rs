//! The crane hall's floor, walls, roof and lights.

use super::{
    collada::{ColladaWriter, look_at_rows, matrix, node, rotate, translate},
    mesh::Mesh,
};
use glam::DVec3;

const HALF_WIDTH: f64 = 11.0;
const BAY: f64 = 6.0;
const BAYS: u32 = 7;
const HALF_LENGTH: f64 = BAY * BAYS as f64 / 2.0;
const EAVES: f64 = 11.0;
const RIDGE: f64 = 13.0;
pub const RAIL_HEIGHT: f64 = 8.0;
/// The distance of each crane rail from the hall's centre line.
pub const RAIL_OFFSET: f64 = 10.1;

pub fn add(collada: &mut ColladaWriter) -> String {
    let mut nodes =
        node("Floor", &collada.mesh("Floor", &floor())) + &node("Markings", &collada.mesh("Markings", &markings()));
    let [frame, side, window, end] = [("Frame", frame()), ("Side", side()), ("Window", window()), ("End", end())]
        .map(|(name, mesh)| collada.mesh(name, &mesh));
    // Each part is built for the east or north side, and turned round for the other.
    for (side_name, degrees) in [("A", 0.0), ("B", 180.0)] {
        let mut half = rotate("rotationZ", [0.0, 0.0, 1.0], degrees) + &node(&format!("End{side_name}"), &end);
        for bay in 0..=BAYS {
            let translation = translate([0.0, f64::from(bay) * BAY - HALF_LENGTH, 0.0]);
            // The last frame closes the hall, and has no bay after it.
            let parts = [("Frame", &frame), ("Side", &side), ("Window", &window)];
            for (name, instance) in if bay < BAYS { &parts[..] } else { &parts[..1] } {
                half += &node(&format!("{name}{side_name}{bay}"), &(translation.clone() + instance));
            }
        }
        nodes += &node(&format!("Half{side_name}"), &half);
    }
    nodes + &lights(collada)
}

fn lights(collada: &mut ColladaWriter) -> String {
    let shadows = "<shadow_attributes><light_affects_shadow>0</light_affects_shadow></shadow_attributes>";
    let sun = collada.light("Sun", "directional", [1.25, 1.17, 1.03], shadows);
    let mut nodes = format!("<node>{}</node>\n", collada.light("Ambient", "ambient", [0.43, 0.45, 0.5], ""));
    nodes += &node("Sun", &(matrix(look_at_rows(DVec3::new(30.0, -17.0, 31.0), DVec3::ZERO)) + &sun));
    let decay = |radius: f64| format!("<decay_type>2</decay_type><decay_radius>{radius}</decay_radius>");
    let cone = format!(
        "<max_light>{}<hotspot_beam>90</hotspot_beam><decay_falloff>130</decay_falloff></max_light>",
        decay(13.0)
    );
    let lamp = collada.light("HighBay", "spot", [0.78, 0.76, 0.72], &(cone + shadows));
    nodes +=
        &node("HighBay", &(matrix(look_at_rows(DVec3::new(-0.5, -6.0, 10.2), DVec3::new(0.0, -1.0, 0.0))) + &lamp));
    let fill = collada.light("Fill", "point", [0.6, 0.59, 0.57], &format!("<max_light>{}</max_light>", decay(11.0)));
    nodes += &node("Fill", &(translate([-1.0, -14.0, 5.0]) + &fill));
    nodes
}

fn floor() -> Mesh {
    // Vertex colours stand in for ambient occlusion along the walls.
    let brightness = |at: DVec3| 1.0 - 0.35 * (-(HALF_WIDTH - at.x.abs()).min(HALF_LENGTH - at.y.abs()) / 1.8).exp();
    let mut mesh = Mesh { brightness: Some(brightness), ..Mesh::default() };
    let [columns, rows] = [8, 2 * BAYS];
    let [width, length] = [2.0 * HALF_WIDTH / f64::from(columns), BAY / 2.0];
    for tile in 0..columns * rows {
        let corner =
            [f64::from(tile % columns) * width - HALF_WIDTH, f64::from(tile / columns) * length - HALF_LENGTH, 0.0];
        mesh.quad("Concrete", corner, [[width, 0.0, 0.0], [0.0, length, 0.0]], [1.0; 2]);
    }
    mesh
}

fn markings() -> Mesh {
    let mut mesh = Mesh::default();
    let mut strip = |material, [x, y]: [f64; 2], [width, length]: [f64; 2]| {
        mesh.quad(material, [x, y, 0.004], [[width, 0.0, 0.0], [0.0, length, 0.0]], [width, length]);
    };
    strip("Walkway", [2.62, -HALF_LENGTH], [1.38, 2.0 * HALF_LENGTH]);
    [2.5, 4.0, -5.6].into_iter().for_each(|x| strip("Line", [x, -HALF_LENGTH], [0.12, 2.0 * HALF_LENGTH]));
    // The place where the load is set down.
    [-3.6, -0.7].into_iter().for_each(|x| strip("Hazard", [x, -4.6], [0.3, 3.2]));
    [-4.6, -1.7].into_iter().for_each(|y| strip("Hazard", [-3.3, y], [2.6, 0.3]));
    mesh
}

/// A column and half a truss.
fn frame() -> Mesh {
    let mut mesh = Mesh::default();
    let x = HALF_WIDTH - 0.1;
    mesh.cuboid("Frame", [x - 0.6, -0.03, 0.0], [x, 0.03, EAVES]);
    mesh.cuboid("Hazard", [x - 0.7, -0.25, 0.0], [x + 0.05, 0.25, 1.2]);
    for flange in [x - 0.62, x - 0.02] {
        mesh.cuboid("Frame", [flange, -0.18, 0.0], [flange + 0.04, 0.18, EAVES]);
    }
    mesh.beam("Frame", [x - 0.5, 0.0, RAIL_HEIGHT - 1.4], [RAIL_OFFSET - 0.2, 0.0, RAIL_HEIGHT - 0.7], [0.3, 0.2]);
    let top = |x: f64| [x, 0.0, RIDGE - 0.2 - (RIDGE - EAVES) * x / HALF_WIDTH];
    let bottom = |x: f64| [x, 0.0, EAVES - 0.6];
    mesh.beam("Frame", top(0.0), top(x), [0.16, 0.2]);
    mesh.beam("Frame", bottom(0.0), bottom(x), [0.16, 0.16]);
    for panel_x in (0..5).map(|panel| f64::from(panel) * x / 5.0) {
        mesh.beam("Frame", bottom(panel_x), top(panel_x + x / 10.0), [0.08; 2]);
        mesh.beam("Frame", top(panel_x + x / 10.0), bottom(panel_x + x / 5.0), [0.08; 2]);
    }
    let [lamp_x, _, lamp_z] = bottom(5.0);
    mesh.lathe(
        "Steel",
        [lamp_x, 0.0, lamp_z - 0.5],
        [0.0, 0.0, 1.0],
        &[[0.36, 0.0], [0.3, 0.16], [0.1, 0.3], [0.05, 0.5]],
    );
    mesh.lathe("Lamp", [lamp_x, 0.0, lamp_z - 0.56], [0.0, 0.0, 1.0], &[[0.0, 0.0], [0.34, 0.06]]);
    mesh
}

/// The heights between which the long walls are glazed.
const WINDOWS: [[f64; 2]; 2] = [[2.6, 6.2], [8.7, 10.2]];

/// One bay of wall, rail and roof.
fn side() -> Mesh {
    let mut mesh = Mesh::default();
    let x = HALF_WIDTH;
    let [[lower_sill, lower_top], [upper_sill, upper_top]] = WINDOWS;
    for [low, high] in [[0.0, lower_sill], [lower_top, upper_sill], [upper_top, EAVES + 0.1]] {
        mesh.cuboid("Cladding", [x, 0.0, low], [x + 0.15, BAY, high]);
    }
    mesh.cuboid("Frame", [x - 0.04, 0.0, 0.0], [x, BAY, 1.0]);
    for [low, high] in WINDOWS {
        for y in (0..4).map(|bar| f64::from(bar) * BAY / 4.0) {
            mesh.beam("White", [x, y, low], [x, y, high], [0.12, 0.08]);
        }
        for z in [low, f64::midpoint(low, high), high] {
            mesh.beam("White", [x, 0.0, z], [x, BAY, z], [0.14, 0.08]);
        }
    }
    let height = RAIL_HEIGHT;
    let rail = RAIL_OFFSET;
    for (size, z) in [([0.06, 0.6], height - 0.4), ([0.4, 0.06], height - 0.7), ([0.4, 0.06], height - 0.1)] {
        mesh.beam("Frame", [rail, 0.0, z], [rail, BAY, z], size);
    }
    mesh.beam("Steel", [rail, 0.0, height - 0.04], [rail, BAY, height - 0.04], [0.08, 0.08]);
    mesh.cylinder("Red", [x - 0.85, 0.0, 6.5], [x - 0.85, BAY, 6.5], 0.06);
    mesh.cylinder("Steel", [x - 0.9, 0.0, 2.3], [x - 0.9, BAY, 2.3], 0.1);
    // The roof is open between its two strips, as a skylight.
    let roof = |x: f64, y: f64| [x, y, RIDGE - (RIDGE - EAVES) * x / HALF_WIDTH];
    for [from, to] in [[0.0, 2.6], [6.2, x + 0.3]] {
        mesh.beam("Cladding", roof(from, BAY / 2.0), roof(to, BAY / 2.0), [BAY, 0.1]);
    }
    for x in [2.6, 4.4, 6.2, 8.6] {
        mesh.beam("Frame", roof(x, 0.0), roof(x, BAY), [0.1, 0.3]);
    }
    mesh
}

fn window() -> Mesh {
    let mut mesh = Mesh::default();
    for [low, high] in WINDOWS {
        mesh.quad("Glass", [HALF_WIDTH + 0.02, BAY, low], [[0.0, -BAY, 0.0], [0.0, 0.0, high - low]], [4.0, 2.0]);
    }
    mesh
}

/// A gable wall with an open door.
fn end() -> Mesh {
    let mut mesh = Mesh::default();
    let y = HALF_LENGTH + 0.2;
    let [door_x, door_z] = [3.0, 5.5];
    mesh.cuboid("Cladding", [-door_x, y, door_z], [door_x, y + 0.2, RIDGE]);
    for side in [-1.0, 1.0] {
        mesh.cuboid("Cladding", [side * door_x, y, 0.0], [side * (HALF_WIDTH + 0.15), y + 0.2, RIDGE]);
        mesh.cuboid("Frame", [side * door_x, y - 0.04, 0.0], [side * HALF_WIDTH, y, 1.0]);
        mesh.cuboid("Hazard", [side * (door_x - 0.1), y - 0.15, 0.0], [side * (door_x + 0.3), y + 0.3, door_z]);
    }
    mesh.cylinder("Frame", [-door_x - 0.4, y - 0.3, door_z + 0.3], [door_x + 0.4, y - 0.3, door_z + 0.3], 0.4);
    mesh.quad("Concrete", [-60.0, HALF_LENGTH, 0.0], [[120.0, 0.0, 0.0], [0.0, 90.0, 0.0]], [30.0, 22.0]);
    mesh
}
