//! The floodlight masts.

use crate::cli::demo::{
    gltf::GltfWriter,
    kit::fittings::UP,
    mesh::{Mesh, aimed},
};
use glam::{DAffine3, DVec2, DVec3};

const HEIGHT: f64 = 13.0;
/// A 400 W LED floodlight with a wide beam.
const CANDELA: f64 = 22_000.0;
const RANGE: f64 = 60.0;
const CONES: [f64; 2] = [30.0, 96.0];

/// Where a mast stands, and the points of the ground at which its two lamps aim.
struct Mast {
    foot: [f64; 2],
    targets: [[f64; 2]; 2],
}

const MASTS: [Mast; 4] = [
    Mast { foot: [52.0, -3.0], targets: [[40.0, -14.0], [34.0, 2.0]] },
    Mast { foot: [21.0, -2.0], targets: [[28.0, -14.0], [9.0, -14.0]] },
    Mast { foot: [-13.0, -16.6], targets: [[-3.0, 2.0], [-2.0, -24.0]] },
    Mast { foot: [-40.0, -4.0], targets: [[-26.0, -1.0], [-28.0, -15.0]] },
];

pub fn add(gltf: &mut GltfWriter) {
    let mut mesh = Mesh::default();
    let mut lamps = Vec::new();
    for Mast { foot: [x, y], targets } in MASTS {
        mesh.block("Concrete", [x - 0.5, y - 0.5, 0.0], [x + 0.5, y + 0.5, 0.6]);
        mesh.lathe("Galvanised", [x, y, 0.6], UP, &[[0.15, 0.0], [0.07, HEIGHT - 0.4], [0.0, HEIGHT - 0.4]]);
        let top = DVec3::new(x, y, HEIGHT);
        for target in targets.map(DVec2::from) {
            let head = top + (target - top.truncate()).normalize().extend(0.0) * 0.8;
            let lamp = aimed(head, target.extend(0.0));
            mesh.beam("Galvanised", top.into(), lamp.transform_point3(DVec3::NEG_Y * 0.2).into(), [0.07; 2]);
            mesh.add(&housing(), lamp);
            lamps.push(lamp);
        }
    }
    gltf.object("LightMasts", &mesh, DAffine3::IDENTITY);
    for (number, lamp) in (1..).zip(lamps) {
        let node = gltf.node(&format!("Dusk_Floodlight{number}"), None, lamp);
        gltf.spot_light(node, CANDELA, RANGE, CONES);
        gltf.node("GlareFittings", None, lamp);
    }
}

/// A floodlight that shines along Y. All of it is behind the origin, so that it casts no shadow in its own light.
fn housing() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Dark", [-0.36, -0.24, -0.26], [0.36, -0.06, 0.26]);
    mesh.quad("Dusk_Lamp", [0.31, -0.055, -0.21], [[-0.62, 0.0, 0.0], [0.0, 0.0, 0.42]], [1.0; 2]);
    mesh
}
