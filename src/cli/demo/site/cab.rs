//! The tower crane's cab, with its camera and the housings of its instruments.

use crate::cli::demo::{
    gltf::{GltfWriter, Id},
    kit::cab::{SILL, cab},
    mesh::{Mesh, Point, aimed},
};
use glam::{DAffine3, DVec3};

/// The operator leans forward, and faces -X.
const EYE: DVec3 = DVec3::new(-0.35, 0.0, 1.4);
const GAZE: DVec3 = DVec3::new(-1.0, 0.0, -0.62);
const MONITOR: Point = [-1.0, 0.56, 0.74];
const GAUGE: Point = [-1.0, -0.56, 0.76];
/// Outside the windscreen, where it shows the ground to the right of the mast.
const MIRROR: Point = [-1.65, 0.86, 1.24];

/// Adds the cab and all in it, and returns its node.
pub fn add(gltf: &mut GltfWriter, pose: DAffine3) -> Id {
    // In so wide a view, instruments that were turned right at the eye would look tilted.
    let [monitor, gauge] = [MONITOR, GAUGE].map(DVec3::from).map(|at| aimed(at, at + GAZE.with_y(0.3 * at.y)));
    let mirror = aimed(MIRROR.into(), DVec3::from(MIRROR) + DVec3::new(-1.0, -0.05, 0.33));

    let mut mesh = cab();
    let mut screen = housing([0.36, 0.27]);
    screen.quad("Screen", [-0.18, 0.0, -0.135], [[0.36, 0.0, 0.0], [0.0, 0.0, 0.27]], [1.0; 2]);
    mesh.add(&screen, monitor);
    mesh.add(&housing([0.36, 0.225]), gauge);
    mesh.add(&housing([0.4, 0.3]), mirror);
    for [x, y, z] in [MONITOR, GAUGE] {
        mesh.pipe("Dark", &[[-1.13, y, SILL], [x - 0.05, 1.04 * y, z - 0.04]], 0.014);
    }
    let [x, y, z] = MIRROR;
    mesh.pipe("Dark", &[[-1.15, 0.88, 2.1], [x - 0.08, y, 2.1], [x - 0.08, y, z]], 0.012);

    let operator = gltf.node("Operator", None, aimed(EYE, EYE + GAZE));
    gltf.camera(operator, 1.0, |_| 76.0);
    let children = [operator, gltf.node("GaugeFittings", None, gauge), gltf.node("MirrorFittings", None, mirror)];
    let node = gltf.object("Cab", &mesh, pose);
    gltf.set_children(node, &children);
    node
}

/// The case behind a face of a size, which looks along -Y.
fn housing([width, height]: [f64; 2]) -> Mesh {
    let mut mesh = Mesh::default();
    let [x, z] = [width, height].map(|side| side / 2.0 + 0.014);
    mesh.block("Dark", [-x, 0.003, -z], [x, 0.045, z]);
    mesh
}
