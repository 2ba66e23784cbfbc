//! The meshes that pipeline commands draw by themselves.

use crate::render::assets::{
    Assets, Part, PartId,
    materials::MaterialId,
    meshes::{MeshId, Vertex},
};
use std::f32::consts::{PI, TAU};
use vizir_formats::scene::Topology;

const SIDES: u32 = 24;

/// A mesh and its number of indices.
#[derive(Clone, Copy)]
pub struct Shape(MeshId, u32);

impl Shape {
    /// Covers the square from 0 to 1, as Horde3D's does.
    pub fn screen(assets: &mut Assets) -> Self {
        Self::new(assets, "screen", &[[0.0, 0.0, 1.0], [2.0, 0.0, 1.0], [0.0, 2.0, 1.0]], &[0, 1, 2])
    }

    fn new(assets: &mut Assets, label: &str, positions: &[[f32; 3]], indices: &[u32]) -> Self {
        let vertex = |&position: &[f32; 3]| Vertex { position, normal: [0; 4], uv: [position[0], position[1]] };
        let vertices: Vec<_> = positions.iter().map(vertex).collect();
        Self(assets.meshes.add_vertices(&assets.gpu, label, &vertices, indices), indices.len() as u32)
    }

    /// A closed surface about the Z axis through rings of a radius and a z, from the top down. Its faces lie outside
    /// the rings' circles.
    fn lathe(assets: &mut Assets, label: &str, rings: &[[f32; 2]]) -> Self {
        let outside = 1.0 / (PI / SIDES as f32).cos();
        let point = |&[radius, z]: &[f32; 2], side: u32| {
            let (sine, cosine) = (side as f32 * TAU / SIDES as f32).sin_cos();
            [radius * outside * cosine, radius * outside * sine, z]
        };
        let positions: Vec<_> = rings.iter().flat_map(|ring| (0..SIDES).map(move |side| point(ring, side))).collect();
        let quad = |corner: u32| {
            let next = corner - corner % SIDES + (corner + 1) % SIDES;
            [corner, corner + SIDES, next, next, corner + SIDES, next + SIDES]
        };
        Self::new(assets, label, &positions, &(0..positions.len() as u32 - SIDES).flat_map(quad).collect::<Vec<_>>())
    }

    pub fn wearing(self, assets: &mut Assets, material: MaterialId) -> PartId {
        assets.part(Part { material, mesh: self.0, range: 0..self.1, topology: Topology::TriangleList })
    }
}

pub struct Shapes {
    pub screen: Shape,
    /// From the origin to a circle of radius 1 at z = -1.
    pub cone: Shape,
    /// Of radius 1.
    pub sphere: Shape,
}

impl Shapes {
    pub fn new(assets: &mut Assets) -> Self {
        let ring = |step: u32| (step as f32 * TAU / SIDES as f32).sin_cos();
        let rings: Vec<[f32; 2]> =
            (0..=SIDES / 2).map(ring).map(|(sine, cosine)| [1.01 * sine, 1.01 * cosine]).collect();
        Self {
            screen: Shape::screen(assets),
            cone: Shape::lathe(assets, "light cone", &[[0.0, 0.0], [1.0, -1.0], [0.0, -1.0]]),
            sphere: Shape::lathe(assets, "light sphere", &rings),
        }
    }
}
