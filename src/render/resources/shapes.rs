//! The meshes that pipeline commands draw by themselves: the full-screen triangle and the light volumes.

use super::{
    meshes::Meshes,
    submeshes::{Submesh, SubmeshId, Submeshes},
    vertex_layout::Vertex,
};
use crate::render::device::gpu::Gpu;
use std::f32::consts::{PI, TAU};

/// The sides of a light volume.
const SIDES: u32 = 24;

#[derive(Clone, Copy)]
pub struct Shapes {
    /// A triangle that covers the square from 0 to 1, as Horde3D's does.
    pub full_screen: SubmeshId,
    /// A spot light's volume, from the origin to a circle of radius 1 at z = -1.
    pub cone: SubmeshId,
    /// A point light's volume, of radius 1.
    pub sphere: SubmeshId,
}

impl Shapes {
    /// Uploads the shapes, which are never freed.
    pub(super) fn new(gpu: &Gpu, meshes: &mut Meshes, submeshes: &mut Submeshes) -> Self {
        let mut upload = |label: &str, Triangles { positions, indices }| {
            let vertex = |position: [f32; 3]| Vertex { position, normal: [0; 4], uv: [position[0], position[1]] };
            let vertices: Vec<_> = positions.into_iter().map(vertex).collect();
            let mesh = meshes.add_vertices(gpu, label, &vertices, &indices);
            let id = submeshes.add(meshes, Submesh::new(mesh, 0..indices.len() as u32));
            submeshes.users.hold(id);
            id
        };
        let sphere_rings = (0..=SIDES / 2).map(|step| {
            let (sine, cosine) = (step as f32 * TAU / SIDES as f32).sin_cos();
            [1.01 * sine, 1.01 * cosine]
        });
        let positions = vec![[0.0, 0.0, 1.0], [2.0, 0.0, 1.0], [0.0, 2.0, 1.0]];
        Self {
            full_screen: upload("full-screen triangle", Triangles { positions, indices: vec![0, 1, 2] }),
            cone: upload("light cone", lathe([[0.0, 0.0], [1.0, -1.0], [0.0, -1.0]])),
            sphere: upload("light sphere", lathe(sphere_rings)),
        }
    }

    pub fn all(&self) -> [SubmeshId; 3] {
        [self.full_screen, self.cone, self.sphere]
    }
}

struct Triangles {
    positions: Vec<[f32; 3]>,
    indices: Vec<u32>,
}

/// Returns a closed surface of revolution about the Z axis, through rings of a radius and a z, from the top down. Its
/// faces lie outside the rings' circles.
fn lathe(rings: impl IntoIterator<Item = [f32; 2]>) -> Triangles {
    let outside = 1.0 / (PI / SIDES as f32).cos();
    let point = |[radius, z]: [f32; 2], side: u32| {
        let (sine, cosine) = (side as f32 * TAU / SIDES as f32).sin_cos();
        [radius * outside * cosine, radius * outside * sine, z]
    };
    let positions: Vec<_> = rings.into_iter().flat_map(|ring| (0..SIDES).map(move |side| point(ring, side))).collect();
    let quad = |vertex: u32| {
        let next = vertex - vertex % SIDES + (vertex + 1) % SIDES;
        [vertex, vertex + SIDES, next, next, vertex + SIDES, next + SIDES]
    };
    Triangles { indices: (0..positions.len() as u32 - SIDES).flat_map(quad).collect(), positions }
}
