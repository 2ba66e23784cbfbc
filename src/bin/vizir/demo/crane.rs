//! The bridge crane, its glazed cab, and the lift that it makes.

use super::{
    building::{RAIL_HEIGHT, RAIL_OFFSET},
    cameras,
    collada::{ColladaWriter, SECONDS, node, translate},
    mesh::Mesh,
    plant,
};

/// Half the distance between the girders.
const GAUGE: f64 = 1.0;

pub fn add(collada: &mut ColladaWriter) -> String {
    // Keys of the hook's distance below the trolley, which is also the ropes' length.
    let first_drop = 5.2;
    let drops = [[0.0, first_drop], [2.5, 3.6], [6.5, 3.6], [SECONDS, 5.3]];
    collada.animate_bezier("node-Bridge/translation.Y", &[[0.0, 3.0], [8.0, -3.0]]);
    collada.animate_bezier("node-Trolley/translation.X", &[[1.0, 0.5], [7.5, -2.0]]);
    collada.animate_bezier("node-Hook/translation.Z", &drops.map(|[time, drop]| [time, -drop]));
    collada.animate_bezier("node-Ropes/scale.Z", &drops);

    let load = node("Load", &(translate([0.0, 0.0, -1.85]) + &collada.mesh("Load", &plant::coil())));
    let hook = node("Hook", &(translate([0.0, 0.0, -first_drop]) + &collada.mesh("Hook", &hook()) + &load));
    let ropes =
        node("Ropes", &format!("<scale sid=\"scale\">1 1 {}</scale>\n{}", first_drop, collada.mesh("Ropes", &ropes())));
    let trolley =
        node("Trolley", &(translate([0.5, 0.0, 0.0]) + &collada.mesh("Trolley", &trolley()) + &ropes + &hook));
    let glazing = node("Glazing", &collada.mesh("Glazing", &glazing()));
    let cab = translate([6.2, 0.0, -2.75]) + &collada.mesh("Cab", &cab()) + &glazing + &cameras::operator(collada);
    node(
        "Bridge",
        &(translate([0.0, 3.0, RAIL_HEIGHT]) + &collada.mesh("Bridge", &bridge()) + &node("Cab", &cab) + &trolley),
    )
}

fn bridge() -> Mesh {
    let mut mesh = Mesh::default();
    let span = RAIL_OFFSET;
    for side in [-1.0, 1.0] {
        let x = side * span;
        let y = side * GAUGE;
        mesh.beam("Yellow", [-span, y, 0.3], [span, y, 0.3], [0.4, 1.0]);
        for z in [-0.22, 0.82] {
            mesh.beam("Yellow", [-span + 0.3, y, z], [span - 0.3, y, z], [0.56, 0.05]);
        }
        for x in (-6..=6).map(|rib| f64::from(rib) * 1.5) {
            mesh.beam("Yellow", [x, y, -0.2], [x, y, 0.8], [0.05, 0.52]);
        }
        mesh.beam("Hazard", [x, -2.1, 0.4], [x, 2.1, 0.4], [0.44, 0.5]);
        for y in [-1.7, 1.7] {
            mesh.cylinder("Dark", [x - 0.1, y, 0.28], [x + 0.1, y, 0.28], 0.28);
        }
    }
    // A handrail along the far girder.
    for z in [1.35, 1.85] {
        mesh.cylinder("Yellow", [-span, 1.25, z], [span, 1.25, z], 0.025);
    }
    for x in (-5..=5).map(|post| f64::from(post) * 2.0) {
        mesh.beam("Yellow", [x, 1.25, 0.8], [x, 1.25, 1.85], [0.04; 2]);
    }
    mesh
}

fn trolley() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid("Red", [-1.0, -1.15, 0.9], [1.0, 1.15, 1.15]);
    mesh.cylinder("Dark", [-0.7, 0.0, 1.45], [0.5, 0.0, 1.45], 0.38);
    mesh.cuboid("Red", [0.5, -0.5, 1.15], [0.9, 0.5, 1.9]);
    mesh.cylinder("Blue", [-0.4, -0.8, 1.4], [0.5, -0.8, 1.4], 0.24);
    mesh.cuboid("Dark", [-0.4, -0.3, -0.05], [0.4, 0.3, 0.9]);
    mesh
}

/// The ropes are one metre long here. Their node's scale stretches them to the hook.
fn ropes() -> Mesh {
    let mut mesh = Mesh::default();
    for [x, y] in [[-0.22, -0.07], [0.22, -0.07], [-0.22, 0.07], [0.22, 0.07]] {
        mesh.cylinder("Dark", [x, y, -1.0], [x, y, 0.0], 0.016);
    }
    mesh
}

/// The hook block, and the tongs that hold a coil by its bore.
fn hook() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cylinder("Hazard", [0.0, -0.14, 0.0], [0.0, 0.14, 0.0], 0.32);
    mesh.cylinder("Steel", [0.0, 0.0, -0.7], [0.0, 0.0, -0.2], 0.07);
    mesh.beam("Red", [0.0, -0.85, -0.75], [0.0, 0.85, -0.75], [0.25, 0.25]);
    for side in [-1.0, 1.0] {
        mesh.beam("Red", [0.0, side * 0.75, -0.75], [0.0, side * 0.75, -1.72], [0.2, 0.12]);
        mesh.beam("Red", [0.0, side * 0.8, -1.64], [0.0, side * 0.3, -1.64], [0.18, 0.14]);
    }
    mesh
}

/// Half the cab's length and width. The operator faces -X.
const CAB_HALF_SIZE: [f64; 2] = [1.1, 0.95];
const CAB_SILL: f64 = 0.45;
const CAB_ROOF: f64 = 2.2;

fn cab() -> Mesh {
    let mut mesh = Mesh::default();
    let [x, y] = CAB_HALF_SIZE;
    mesh.cuboid("Yellow", [-x - 0.1, -y - 0.1, CAB_ROOF], [x + 0.1, y + 0.1, CAB_ROOF + 0.14]);
    mesh.cuboid("Yellow", [x - 0.05, -y, 0.0], [x, y, CAB_ROOF]);
    mesh.cuboid("Hazard", [-x - 0.04, -y - 0.04, -0.2], [x + 0.04, y + 0.04, -0.01]);
    mesh.cuboid("Dark", [-x, -y, -0.01], [x, y, 0.02]);
    for side in [-y, y] {
        mesh.cuboid("Yellow", [-x, side - 0.03, 0.0], [x, side + 0.03, CAB_SILL]);
        for post in [-x, 0.25, x] {
            mesh.beam("Dark", [post, side, 0.0], [post, side, CAB_ROOF], [0.07; 2]);
        }
        for x in [-0.7, 0.7] {
            mesh.beam("Yellow", [x, side, CAB_ROOF], [x, side, CAB_ROOF + 0.35], [0.16; 2]);
        }
        let desk = side * 0.5;
        mesh.cuboid("White", [-0.35, desk - 0.12, 0.0], [0.5, desk + 0.12, 0.72]);
        mesh.cylinder("Dark", [-0.22, desk, 0.72], [-0.27, desk, 0.9], 0.014);
        mesh.lathe(
            "Red",
            [-0.27, desk, 0.88],
            [0.0, 0.0, 1.0],
            &[[0.0, 0.0], [0.025, 0.012], [0.033, 0.04], [0.022, 0.068], [0.0, 0.075]],
        );
    }
    mesh.cuboid("Blue", [0.05, -0.27, 0.35], [0.6, 0.27, 0.5]);
    mesh.beam("Blue", [0.58, 0.0, 0.45], [0.7, 0.0, 1.25], [0.52, 0.12]);
    mesh.beam("Dark", [-0.84, 0.52, 0.0], [-0.84, 0.52, 0.9], [0.04; 2]);
    mesh.cuboid("Dark", [-0.84, 0.27, 0.86], [-0.8, 0.77, 1.25]);
    mesh.quad("Screen", [-0.795, 0.29, 0.88], [[0.0, 0.46, 0.0], [0.0, 0.0, 0.35]], [1.0; 2]);
    mesh
}

fn glazing() -> Mesh {
    let mut mesh = Mesh::default();
    let [x, y] = CAB_HALF_SIZE;
    mesh.quad("Glass", [-x, y, 0.0], [[0.0, -2.0 * y, 0.0], [0.0, 0.0, CAB_ROOF]], [1.0; 2]);
    for side in [-1.0, 1.0] {
        mesh.quad(
            "Glass",
            [side * x, side * y, CAB_SILL],
            [[-2.0 * side * x, 0.0, 0.0], [0.0, 0.0, CAB_ROOF - CAB_SILL]],
            [1.0; 2],
        );
    }
    mesh
}
