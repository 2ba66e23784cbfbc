//! The bridge crane, its glazed cab, and the lift that it makes.

use super::{
    building::RAIL,
    cameras,
    collada::{Document, SECONDS, node, translate},
    mesh::Mesh,
    plant,
};

/// Half the distance between the girders.
const GAUGE: f64 = 1.0;

pub fn add(document: &mut Document) -> String {
    // The hook's height below the trolley, which is also the rope's length.
    let drops = [[0.0, 5.2], [2.5, 3.6], [6.5, 3.6], [SECONDS, 5.3]];
    document.eased("node-Bridge/translation.Y", &[[0.0, 3.0], [8.0, -3.0]]);
    document.eased("node-Trolley/translation.X", &[[1.0, 0.5], [7.5, -2.0]]);
    document.eased("node-Hook/translation.Z", &drops.map(|[time, drop]| [time, -drop]));
    document.eased("node-Ropes/scale.Z", &drops);

    let load = node("Load", &(translate([0.0, 0.0, -1.85]) + &document.mesh("Load", &plant::coil())));
    let hook = node("Hook", &(translate([0.0, 0.0, -drops[0][1]]) + &document.mesh("Hook", &hook()) + &load));
    let ropes = node(
        "Ropes",
        &format!("<scale sid=\"scale\">1 1 {}</scale>\n{}", drops[0][1], document.mesh("Ropes", &ropes())),
    );
    let trolley =
        node("Trolley", &(translate([0.5, 0.0, 0.0]) + &document.mesh("Trolley", &trolley()) + &ropes + &hook));
    let glazing = node("Glazing", &document.mesh("Glazing", &glazing()));
    let cab = translate([6.2, 0.0, -2.75]) + &document.mesh("Cab", &cab()) + &glazing + &cameras::operator(document);
    node(
        "Bridge",
        &(translate([0.0, 3.0, RAIL[0]]) + &document.mesh("Bridge", &bridge()) + &node("Cab", &cab) + &trolley),
    )
}

fn bridge() -> Mesh {
    let (mut mesh, span) = (Mesh::default(), RAIL[1]);
    for side in [-1.0, 1.0] {
        let (x, y) = (side * span, side * GAUGE);
        mesh.beam("Yellow", [-span, y, 0.3], [span, y, 0.3], [0.4, 1.0]);
        [-0.22, 0.82]
            .into_iter()
            .for_each(|z| _ = mesh.beam("Yellow", [-span + 0.3, y, z], [span - 0.3, y, z], [0.56, 0.05]));
        (-6..=6)
            .map(|rib| f64::from(rib) * 1.5)
            .for_each(|x| _ = mesh.beam("Yellow", [x, y, -0.2], [x, y, 0.8], [0.05, 0.52]));
        mesh.beam("Hazard", [x, -2.1, 0.4], [x, 2.1, 0.4], [0.44, 0.5]);
        [-1.7, 1.7].into_iter().for_each(|y| _ = mesh.pipe("Dark", [x - 0.1, y, 0.28], [x + 0.1, y, 0.28], 0.28));
    }
    // A handrail along the far girder.
    [1.35, 1.85].into_iter().for_each(|z| _ = mesh.pipe("Yellow", [-span, 1.25, z], [span, 1.25, z], 0.025));
    (-5..=5)
        .map(|post| f64::from(post) * 2.0)
        .for_each(|x| _ = mesh.beam("Yellow", [x, 1.25, 0.8], [x, 1.25, 1.85], [0.04; 2]));
    mesh
}

fn trolley() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Red", [-1.0, -1.15, 0.9], [1.0, 1.15, 1.15]).pipe("Dark", [-0.7, 0.0, 1.45], [0.5, 0.0, 1.45], 0.38);
    mesh.block("Red", [0.5, -0.5, 1.15], [0.9, 0.5, 1.9]).pipe("Blue", [-0.4, -0.8, 1.4], [0.5, -0.8, 1.4], 0.24);
    mesh.block("Dark", [-0.4, -0.3, -0.05], [0.4, 0.3, 0.9]);
    mesh
}

/// One metre long, and scaled to reach the hook.
fn ropes() -> Mesh {
    let mut mesh = Mesh::default();
    for [x, y] in [[-0.22, -0.07], [0.22, -0.07], [-0.22, 0.07], [0.22, 0.07]] {
        mesh.pipe("Dark", [x, y, -1.0], [x, y, 0.0], 0.016);
    }
    mesh
}

/// The block, and the tongs that hold a coil by its bore.
fn hook() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.pipe("Hazard", [0.0, -0.14, 0.0], [0.0, 0.14, 0.0], 0.32).pipe(
        "Steel",
        [0.0, 0.0, -0.7],
        [0.0, 0.0, -0.2],
        0.07,
    );
    mesh.beam("Red", [0.0, -0.85, -0.75], [0.0, 0.85, -0.75], [0.25, 0.25]);
    for side in [-1.0, 1.0] {
        mesh.beam("Red", [0.0, side * 0.75, -0.75], [0.0, side * 0.75, -1.72], [0.2, 0.12]);
        mesh.beam("Red", [0.0, side * 0.8, -1.64], [0.0, side * 0.3, -1.64], [0.18, 0.14]);
    }
    mesh
}

/// Half the cab's length and width, the height of its sill and that of its roof. The operator faces -X.
const CAB: [f64; 4] = [1.1, 0.95, 0.45, 2.2];

fn cab() -> Mesh {
    let (mut mesh, [x, y, sill, roof]) = (Mesh::default(), CAB);
    mesh.block("Yellow", [-x - 0.1, -y - 0.1, roof], [x + 0.1, y + 0.1, roof + 0.14]).block(
        "Yellow",
        [x - 0.05, -y, 0.0],
        [x, y, roof],
    );
    mesh.block("Hazard", [-x - 0.04, -y - 0.04, -0.2], [x + 0.04, y + 0.04, -0.01]).block(
        "Dark",
        [-x, -y, -0.01],
        [x, y, 0.02],
    );
    for side in [-y, y] {
        mesh.block("Yellow", [-x, side - 0.03, 0.0], [x, side + 0.03, sill]);
        [-x, 0.25, x]
            .into_iter()
            .for_each(|post| _ = mesh.beam("Dark", [post, side, 0.0], [post, side, roof], [0.07; 2]));
        [-0.7, 0.7]
            .into_iter()
            .for_each(|x| _ = mesh.beam("Yellow", [x, side, roof], [x, side, roof + 0.35], [0.16; 2]));
        let desk = side * 0.5;
        mesh.block("White", [-0.35, desk - 0.12, 0.0], [0.5, desk + 0.12, 0.72]).pipe(
            "Dark",
            [-0.22, desk, 0.72],
            [-0.27, desk, 0.9],
            0.014,
        );
        mesh.turned(
            "Red",
            [-0.27, desk, 0.88],
            [0.0, 0.0, 1.0],
            &[[0.0, 0.0], [0.025, 0.012], [0.033, 0.04], [0.022, 0.068], [0.0, 0.075]],
        );
    }
    mesh.block("Blue", [0.05, -0.27, 0.35], [0.6, 0.27, 0.5]).beam(
        "Blue",
        [0.58, 0.0, 0.45],
        [0.7, 0.0, 1.25],
        [0.52, 0.12],
    );
    mesh.beam("Dark", [-0.84, 0.52, 0.0], [-0.84, 0.52, 0.9], [0.04; 2]).block(
        "Dark",
        [-0.84, 0.27, 0.86],
        [-0.8, 0.77, 1.25],
    );
    mesh.sheet("Screen", [-0.795, 0.29, 0.88], [[0.0, 0.46, 0.0], [0.0, 0.0, 0.35]], [1.0; 2]);
    mesh
}

fn glazing() -> Mesh {
    let (mut mesh, [x, y, sill, roof]) = (Mesh::default(), CAB);
    mesh.sheet("Glass", [-x, y, 0.0], [[0.0, -2.0 * y, 0.0], [0.0, 0.0, roof]], [1.0; 2]);
    for side in [-1.0, 1.0] {
        mesh.sheet(
            "Glass",
            [side * x, side * y, sill],
            [[-2.0 * side * x, 0.0, 0.0], [0.0, 0.0, roof - sill]],
            [1.0; 2],
        );
    }
    mesh
}
