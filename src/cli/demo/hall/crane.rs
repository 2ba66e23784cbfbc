//! The double-girder bridge crane, and the nodes by which it moves. A simulator drives `Bridge`, `Trolley`, `Hook`,
//! `Ropes` and `Festoon`. The bridge's origin is level with the rails.

use super::{
    cameras,
    hoist::{self, GIRDER_OFFSET, GIRDER_TOP},
    layout::{RAIL_HEIGHT, RAIL_OFFSET},
    motion::{SECONDS, bridge_y, hook_drop, trolley_x},
    signs, stores,
};
use crate::cli::demo::{
    gltf::GltfWriter,
    kit::{
        cab,
        fittings::{bolt, cabinet, motor, railing},
        hook::hook_block,
        signs::MAKER,
    },
    mesh::{Axis, Mesh, SIDES, pose, spaced},
};
use glam::{DAffine3, DVec3};
use std::f64::consts::FRAC_PI_2;

const GIRDER_BOTTOM: f64 = -0.3;
const HALF_GIRDER_WIDTH: f64 = 0.22;
/// The X at which the girders start to taper toward their ends.
const HAUNCH: f64 = 8.2;
/// Where the festoon's fixed end hangs from its track.
const FESTOON_START: [f64; 3] = [-9.4, -GIRDER_OFFSET - 0.62, GIRDER_TOP - 0.05];
/// The length at which the festoon is modelled.
const FESTOON_LENGTH: f64 = 8.0;
/// The angle of the load's axis from Y, in degrees.
const LOAD_HEADING: f64 = -38.0;

pub fn add(gltf: &mut GltfWriter) {
    let still = DAffine3::IDENTITY;
    let moved = |x, y, z| pose([x, y, z], 0.0);
    let stretched = |x, z| DAffine3::from_scale(DVec3::new(x, 1.0, z));

    let load = gltf.object("Load", &stores::coil(), pose([0.0, 0.0, -hoist::LOAD_DROP], LOAD_HEADING));
    let c_hook = gltf.object("CHook", &hoist::c_hook(), pose([0.0; 3], LOAD_HEADING));
    let hook = gltf.object("Hook", &hook_block(), still);
    gltf.set_children(hook, &[c_hook, load]);
    gltf.animate(hook, SECONDS, |time| moved(0.0, 0.0, -hook_drop(time)));
    let ropes = gltf.object("Ropes", &hoist::ropes(), still);
    gltf.animate(ropes, SECONDS, |time| stretched(1.0, hook_drop(time)));

    let trolley = gltf.object("Trolley", &hoist::trolley(), still);
    let downward = DAffine3::from_rotation_x(-FRAC_PI_2);
    let floodlight = gltf.node("Floodlight", None, pose(hoist::FLOODLIGHT, 0.0) * downward);
    gltf.spot_light(floodlight, 300.0, 20.0, [25.0, 58.0]);
    gltf.set_children(trolley, &[ropes, hook, floodlight]);
    gltf.animate(trolley, SECONDS, |time| moved(trolley_x(time), 0.0, 0.0));
    let festoon = gltf.object("Festoon", &festoon(), still);
    gltf.animate(festoon, SECONDS, |time| {
        pose(FESTOON_START, 0.0) * stretched((trolley_x(time) - FESTOON_START[0]) / FESTOON_LENGTH, 1.0)
    });

    let cab = gltf.object("Cab", &cab_with_monitor(), moved(6.2, 0.0, GIRDER_BOTTOM - cab::HEIGHT));
    let operator = cameras::operator(gltf);
    gltf.set_children(cab, &[operator]);

    let bridge = gltf.object("Bridge", &bridge(), still);
    gltf.set_children(bridge, &[cab, trolley, festoon]);
    gltf.animate(bridge, SECONDS, |time| moved(0.0, bridge_y(time), RAIL_HEIGHT));
}

fn bridge() -> Mesh {
    let mut mesh = Mesh::default();
    for degrees in [0.0, 180.0] {
        mesh.add(&girder(), pose([0.0; 3], degrees));
        mesh.add(&end_carriage(), pose([0.0; 3], degrees));
    }
    mesh.add(&walkway(), DAffine3::IDENTITY);
    // The festoon's track, on arms from the south girder.
    let [start, y, z] = FESTOON_START;
    mesh.beam("Galvanised", [start - 0.2, y, z + 0.03], [0.2 - start, y, z + 0.03], [0.05; 2]);
    for x in spaced(start, -start, 11) {
        mesh.beam("Galvanised", [x, y - 0.05, z + 0.07], [x, -GIRDER_OFFSET, z + 0.07], [0.04; 2]);
    }
    mesh
}

/// The south box girder, with its rail, stiffeners, splices, signs and floodlights.
fn girder() -> Mesh {
    let mut mesh = Mesh::default();
    let y = -GIRDER_OFFSET;
    let [front, back] = [y - HALF_GIRDER_WIDTH, y + HALF_GIRDER_WIDTH];
    let end = RAIL_OFFSET - 0.15;
    let underside = [[-end, 0.3], [-HAUNCH, GIRDER_BOTTOM], [HAUNCH, GIRDER_BOTTOM], [end, 0.3]];
    mesh.prism("Yellow", Axis::Y, [front, back], &[&underside[..], &[[end, GIRDER_TOP], [-end, GIRDER_TOP]]].concat());
    let flange = [2.0 * HALF_GIRDER_WIDTH + 0.14, 0.035];
    for &[[x0, z0], [x1, z1]] in underside.array_windows().chain([&[[-end, GIRDER_TOP], [end, GIRDER_TOP]]]) {
        mesh.bar("Yellow", [x0, y, z0], [x1, y, z1], flange);
    }
    mesh.bar("Steel", [0.3 - end, y, GIRDER_TOP + 0.05], [end - 0.3, y, GIRDER_TOP + 0.05], [0.06, 0.07]);
    for side in SIDES {
        for x in [0.4, 3.5, 6.6, HAUNCH].map(|x| side * x) {
            mesh.block("Yellow", [x - 0.012, front - 0.055, GIRDER_BOTTOM], [x + 0.012, back + 0.055, GIRDER_TOP]);
        }
        let splice = side * 7.4;
        mesh.block(
            "Yellow",
            [splice - 0.26, front - 0.018, GIRDER_BOTTOM + 0.08],
            [splice + 0.26, back + 0.018, GIRDER_TOP - 0.08],
        );
        for x in [-0.19, -0.08, 0.08, 0.19] {
            for z in spaced(GIRDER_BOTTOM + 0.17, GIRDER_TOP - 0.17, 7) {
                bolt(&mut mesh, [splice + x, front - 0.018, z], [0.0, -1.0, 0.0]);
            }
        }
        mesh.block("Red", [side * 9.3, y - 0.1, GIRDER_TOP], [side * 9.5, y + 0.1, GIRDER_TOP + 0.35]);
        let floodlight = side * 3.9;
        mesh.block(
            "Dark",
            [floodlight - 0.2, y - 0.15, GIRDER_BOTTOM - 0.14],
            [floodlight + 0.2, y + 0.15, GIRDER_BOTTOM],
        );
        mesh.cuboid(
            "Panel",
            [floodlight - 0.16, y - 0.11, GIRDER_BOTTOM - 0.145],
            [floodlight + 0.16, y + 0.11, GIRDER_BOTTOM - 0.1],
        );
    }
    signs::CAPACITY.hang(&mut mesh, [2.0, front, 0.3], 0.0, 2.7);
    MAKER.hang(&mut mesh, [5.05, front, 0.3], 0.0, 2.0);
    mesh
}

/// The east end carriage, with its wheels, buffers and drive.
fn end_carriage() -> Mesh {
    let mut mesh = Mesh::default();
    let x = RAIL_OFFSET;
    mesh.block("Yellow", [x - 0.2, -2.0, 0.14], [x + 0.2, 2.0, 0.7]);
    for side in SIDES {
        let axle = side * 1.75;
        mesh.block("Hazard", [x - 0.21, side * 2.0, 0.1], [x + 0.21, side * 2.3, 0.71]);
        mesh.disc("Rubber", [x, side * 2.3, 0.42], [x, side * 2.52, 0.42], 0.12);
        mesh.disc("Steel", [x - 0.09, axle, 0.28], [x + 0.09, axle, 0.28], 0.28);
        mesh.block("Blue", [x - 0.45, axle - 0.17, 0.12], [x - 0.2, axle + 0.17, 0.6]);
        motor(&mut mesh, "Blue", [x - 0.45, axle, 0.42], [x - 1.0, axle, 0.42], 0.15);
    }
    mesh
}

/// The maintenance walkway along the north girder, with the switchgear.
fn walkway() -> Mesh {
    let mut mesh = Mesh::default();
    let [inner, outer] = [GIRDER_OFFSET + HALF_GIRDER_WIDTH, GIRDER_OFFSET + 1.2];
    let [end, deck] = [8.9, GIRDER_TOP - 0.1];
    mesh.block("Galvanised", [-end, inner, deck - 0.04], [end, outer, deck]);
    for x in spaced(-HAUNCH, HAUNCH, 11) {
        mesh.beam("Yellow", [x, inner, deck - 0.08], [x, outer, deck - 0.08], [0.06, 0.08]);
        mesh.beam("Yellow", [x, inner, deck - 0.8], [x, outer - 0.1, deck - 0.1], [0.05; 2]);
    }
    railing(&mut mesh, &[[-end, inner, deck], [-end, outer, deck], [end, outer, deck], [end, inner, deck]]);
    for x in [5.2, 6.02, 6.84] {
        mesh.add(&cabinet(1.5), pose([x, outer - 0.3, deck], 0.0));
    }
    mesh
}

/// The loops of cable that feed the trolley. Their node's scale draws them out along X.
fn festoon() -> Mesh {
    let mut mesh = Mesh::default();
    let carriers = Vec::from_iter(spaced(0.0, FESTOON_LENGTH, 9));
    for &x in &carriers {
        mesh.block("Galvanised", [x - 0.07, -0.06, -0.14], [x + 0.07, 0.06, 0.0]);
    }
    for &[from, to] in carriers.array_windows() {
        for (y, sag) in [(-0.035, 0.78), (0.0, 0.82), (0.035, 0.75)] {
            mesh.cable("Rubber", [from, y, -0.12], [to, y, -0.12], sag, 0.016);
        }
    }
    mesh
}

fn cab_with_monitor() -> Mesh {
    let mut mesh = cab::cab();
    mesh.pipe("Dark", &[[-0.95, 0.8, cab::SILL], [-0.95, 0.58, 0.75], [-0.95, 0.58, 1.0]], 0.015);
    mesh.block("Dark", [-0.94, 0.38, 0.86], [-0.9, 0.78, 1.17]);
    mesh.quad("Screen", [-0.897, 0.4, 0.88], [[0.0, 0.36, 0.0], [0.0, 0.0, 0.27]], [1.0; 2]);
    mesh
}
