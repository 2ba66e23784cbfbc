//! Workers in hard hats: one skinned figure that faces along Y, and the cycles that move it.

use crate::cli::demo::{
    File,
    gltf::GltfWriter,
    kit::{fittings::UP, materials::opaque, surfaces::PLAIN},
    mesh::{Axis, Influence, Mesh, Point, SIDES, pose},
    noise::smoothstep,
};
use glam::{DAffine3, DQuat, DVec3};
use std::f64::consts::TAU;

/// A model file with one figure and one clip.
pub struct Person {
    pub name: &'static str,
    clip: &'static str,
    /// The linear colours of the jacket and of the hard hat.
    jacket: [f64; 3],
    helmet: [f64; 3],
    /// A joint's motion from its rest, at a phase of the cycle in radians.
    motion: fn(Joint, f64) -> DAffine3,
}

/// Covers 1.3 m in a cycle, so the feet do not slide at 1.3 m/s.
pub const WALKER: Person =
    Person { name: "walker", clip: "Walk", jacket: [0.75, 0.85, 0.02], helmet: [0.85; 3], motion: walking };
/// Gives the signal to hoist: the right forearm is upright, and the hand circles.
pub const SLINGER: Person =
    Person { name: "slinger", clip: "Signal", jacket: [0.95, 0.2, 0.01], helmet: [0.9, 0.3, 0.02], motion: signalling };

const CYCLE_SECONDS: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Joint {
    Hips,
    Chest,
    Thigh(Side),
    Shin(Side),
    Arm(Side),
    Forearm(Side),
}

const JOINTS: [Joint; 10] = {
    use {Joint::*, Side::*};
    [
        Hips,
        Chest,
        Thigh(Left),
        Thigh(Right),
        Shin(Left),
        Shin(Right),
        Arm(Left),
        Arm(Right),
        Forearm(Left),
        Forearm(Right),
    ]
};

impl Side {
    fn sign(self) -> f64 {
        SIDES[self as usize]
    }
}

impl Joint {
    fn parent(self) -> Option<Self> {
        match self {
            Self::Hips => None,
            Self::Chest | Self::Thigh(_) => Some(Self::Hips),
            Self::Shin(side) => Some(Self::Thigh(side)),
            Self::Arm(_) => Some(Self::Chest),
            Self::Forearm(side) => Some(Self::Arm(side)),
        }
    }

    /// Its place in the figure at rest.
    fn origin(self) -> DVec3 {
        match self {
            Self::Hips => DVec3::new(0.0, 0.0, 0.96),
            Self::Chest => DVec3::new(0.0, 0.0, 1.15),
            Self::Thigh(side) => DVec3::new(0.095 * side.sign(), 0.0, 0.92),
            Self::Shin(side) => DVec3::new(0.1 * side.sign(), 0.0, 0.5),
            Self::Arm(side) => DVec3::new(0.21 * side.sign(), 0.0, 1.43),
            Self::Forearm(side) => DVec3::new(0.275 * side.sign(), 0.0, 1.14),
        }
    }

    fn index(self) -> usize {
        JOINTS.iter().position(|&joint| joint == self).expect("every joint is listed")
    }
}

impl Person {
    /// Returns the glTF file, its buffer and its images.
    pub fn export(&self) -> Vec<File> {
        let mut gltf = GltfWriter::default();
        gltf.maps(PLAIN.maps());
        for (name, color, roughness) in [
            ("Jacket", self.jacket, 0.8),
            ("Helmet", self.helmet, 0.3),
            ("Reflective", [0.7; 3], 0.35),
            ("Trousers", [0.02, 0.03, 0.07], 0.9),
            ("Leather", [0.03, 0.022, 0.016], 0.6),
            ("Skin", [0.52, 0.3, 0.2], 0.6),
        ] {
            gltf.material(opaque(name, PLAIN.name, color, roughness));
        }
        let name = |joint: Joint| format!("{joint:?}").replace(['(', ')'], "");
        let nodes = JOINTS.map(|joint| gltf.node(&name(joint), None, DAffine3::IDENTITY));
        for (joint, node) in JOINTS.into_iter().zip(nodes) {
            let rest = DAffine3::from_translation(joint.origin() - joint.parent().map_or(DVec3::ZERO, Joint::origin));
            gltf.animate(node, CYCLE_SECONDS, |time| rest * (self.motion)(joint, TAU * time / CYCLE_SECONDS));
            let children = JOINTS.iter().filter(|child| child.parent() == Some(joint));
            let children = Vec::from_iter(children.map(|child| nodes[child.index()]));
            if !children.is_empty() {
                gltf.set_children(node, &children);
            }
        }
        let body = gltf.object("Body", &figure(), DAffine3::IDENTITY);
        gltf.skin(body, &nodes, &JOINTS.map(Joint::origin));
        gltf.finish(self.name, self.clip)
    }
}

/// Swings a hanging limb forward.
fn swing(degrees: f64) -> DAffine3 {
    DAffine3::from_rotation_x(degrees.to_radians())
}

fn walking(joint: Joint, phase: f64) -> DAffine3 {
    // The cycle starts in mid-stride, so that a figure at rest does not stand to attention.
    let phase = phase + 1.2;
    let stride = |side: Side| side.sign() * phase.sin();
    match joint {
        Joint::Hips => pose([0.0, 0.0, -0.055 * phase.sin().powi(2)], 5.0 * phase.sin()),
        Joint::Chest => pose([0.0; 3], -10.0 * phase.sin()) * swing(-4.0),
        Joint::Thigh(side) => swing(5.0 + 23.0 * stride(side)),
        Joint::Shin(side) => swing(-8.0 - 52.0 * (side.sign() * (phase + 0.5).cos()).max(0.0).powi(2)),
        Joint::Arm(side) => swing(-20.0 * stride(side)),
        Joint::Forearm(side) => swing(24.0 - 12.0 * stride(side)),
    }
}

fn signalling(joint: Joint, phase: f64) -> DAffine3 {
    let outward = |degrees: f64| DAffine3::from_quat(DQuat::from_rotation_y(-degrees.to_radians()));
    match joint {
        Joint::Hips => pose([0.0, 0.0, -0.01], 0.0),
        Joint::Chest => swing(5.0),
        Joint::Thigh(side) => outward(6.0 * side.sign()),
        Joint::Shin(_) => DAffine3::IDENTITY,
        Joint::Arm(Side::Right) => outward(85.0),
        Joint::Forearm(Side::Right) => outward(75.0 + 12.0 * phase.sin()) * swing(12.0 * phase.cos()),
        Joint::Arm(Side::Left) => swing(12.0),
        Joint::Forearm(Side::Left) => swing(95.0),
    }
}

/// The arms hang clear of the trunk and the legs of each other, so a position tells which limb it belongs to.
fn influence(at: DVec3) -> Influence {
    let side = if at.x < 0.0 { Side::Left } else { Side::Right };
    let is_arm = at.z > 0.7 && at.x.abs() > 0.2;
    let (joint, blend) = match at.z {
        z if is_arm && z < 1.25 => (Joint::Forearm(side), smoothstep(1.2, 1.08, z)),
        _ if is_arm => (Joint::Arm(side), 1.0),
        z if z < 0.65 => (Joint::Shin(side), smoothstep(0.58, 0.42, z)),
        z if z < 0.95 => (Joint::Thigh(side), smoothstep(0.95, 0.8, z)),
        z => (Joint::Chest, smoothstep(1.0, 1.3, z)),
    };
    Influence { joints: [joint.parent().unwrap_or(joint), joint].map(|joint| joint.index() as u8), blend }
}

fn figure() -> Mesh {
    let mut mesh = Mesh { influence: Some(influence), ..Mesh::default() };
    let mut trunk = Mesh::default();
    let mut band = |material, profile: &[[f64; 2]]| trunk.lathe(material, [0.0; 3], UP, profile);
    band("Trousers", &[[0.0, 0.84], [0.16, 0.87], [0.18, 0.96]]);
    band("Jacket", &[[0.17, 0.9], [0.195, 0.9], [0.188, 1.0], [0.182, 1.06]]);
    band("Reflective", &[[0.182, 1.06], [0.182, 1.11]]);
    band("Jacket", &[[0.182, 1.11], [0.188, 1.21]]);
    band("Reflective", &[[0.188, 1.21], [0.192, 1.26]]);
    band("Jacket", &[[0.192, 1.26], [0.198, 1.38], [0.19, 1.45], [0.14, 1.5], [0.085, 1.53], [0.08, 1.56]]);
    mesh.add(&trunk, DAffine3::from_scale(DVec3::new(1.0, 0.7, 1.0)));

    let mut head = Mesh::default();
    let face = [[0.045, 1.52], [0.046, 1.58], [0.064, 1.6], [0.078, 1.65], [0.08, 1.72]];
    head.lathe("Skin", [0.0, 0.01, 0.0], UP, &face);
    let hat = [[0.0, 1.71], [0.112, 1.71], [0.098, 1.725], [0.094, 1.77], [0.07, 1.815], [0.035, 1.835], [0.0, 1.84]];
    head.lathe("Helmet", [0.0, 0.014, 0.0], UP, &hat);
    head.block("Helmet", [-0.065, 0.08, 1.708], [0.065, 0.145, 1.722]);
    head.block("Leather", [-0.066, 0.04, 1.668], [0.066, 0.094, 1.698]);
    mesh.add(&head, DAffine3::from_scale(DVec3::new(1.0, 1.15, 1.0)));

    for side in SIDES {
        let mut limb = |material, path: &[Point], radii: [f64; 2]| {
            let path = Vec::from_iter(path.iter().map(|&[x, y, z]| DVec3::new(side * x, y, z)));
            mesh.tube(material, &path, |share| radii[0] + (radii[1] - radii[0]) * share);
        };
        let leg = [0.94, 0.82, 0.68, 0.56, 0.5, 0.44, 0.3, 0.12].map(|z| [0.1, 0.0, z]);
        limb("Trousers", &leg, [0.092, 0.056]);
        let arm = [
            [0.15, 0.0, 1.43],
            [0.22, 0.0, 1.43],
            [0.262, 0.0, 1.36],
            [0.272, 0.0, 1.2],
            [0.275, 0.0, 1.14],
            [0.277, 0.0, 1.08],
            [0.28, 0.0, 0.9],
        ];
        limb("Jacket", &arm, [0.064, 0.043]);
        limb("Reflective", &[[0.278, 0.0, 1.02], [0.279, 0.0, 0.97]], [0.05; 2]);
        let glove = [[0.0, 0.76], [0.028, 0.775], [0.042, 0.83], [0.035, 0.89], [0.043, 0.9]];
        mesh.lathe("Leather", [side * 0.28, 0.0, 0.0], UP, &glove);
        let boot = [[-0.08, 0.0], [0.19, 0.0], [0.18, 0.06], [0.05, 0.15], [-0.07, 0.15]];
        mesh.prism("Leather", Axis::X, [side * 0.05, side * 0.15], &boot);
    }
    mesh
}
