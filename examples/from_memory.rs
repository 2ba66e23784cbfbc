//! Makes a scene with no files, and draws it: `cargo run --example from_memory -- out.png`

use std::f32::consts::TAU;
use vizir::{
    Error, Picture, Placement, Projection, Renderer, Result, Scene, Settings, View,
    command::{Add, DefineMaterial, DefineMesh, DefineTexture},
};

const LIGHTS: &str = r#"<Group name="Lights">
  <Light type="Directional" rx="-50" ry="-35" col_R="1" col_G="0.95" col_B="0.85" shadowMapCount="2" radius="30"/>
  <Light type="Ambient" col_R="0.2" col_G="0.23" col_B="0.3"/>
</Group>"#;

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).ok_or_else(|| Error::new("usage: from_memory OUT.png"))?;
    draw(&Settings::default())?.save(path)
}

/// Rings of red paint and of blue glass, in a circle on a chequered floor.
pub fn draw(settings: &Settings) -> Result<Picture> {
    let mut scene = Scene::empty();
    scene.define_texture(&chequer())?;
    scene.define_material(&DefineMaterial::new("tiles").color_map("chequer"))?;
    scene.define_material(&DefineMaterial::new("paint").color([0.7, 0.05, 0.03]).specular([0.6; 3]).shininess(60.0))?;
    scene.define_material(&DefineMaterial::new("glass").color([0.1, 0.4, 0.9]).opacity(0.5))?;
    scene.define_mesh(&floor())?;
    scene.define_mesh(&torus(0.6, 0.2))?;

    scene.add(&Add::new().xml(LIGHTS))?;
    scene.add(&Add::new().mesh("floor").material("tiles"))?;
    let mut placements = Vec::new();
    for (index, material) in ["paint", "glass"].repeat(4).into_iter().enumerate() {
        let node = scene.add(&Add::new().name(format!("Ring {index}")).mesh("torus").material(material))?;
        let angle = std::f64::consts::TAU * index as f64 / 8.0;
        let position = [2.5 * angle.sin(), 0.8, 2.5 * angle.cos()];
        placements.push(Placement { node, position, rotation: [0.0, (angle / 2.0).sin(), 0.0, (angle / 2.0).cos()] });
    }
    scene.place_many(&placements)?;

    let view =
        View::look_at([1.5, 4.0, 7.0], [0.0, 0.3, 0.0]).with_projection(Projection::HorizontalFov { degrees: 60.0 })?;
    Renderer::open(&scene, settings)?.picture(&mut scene, &view)
}

/// Eight by eight squares of two greys, in 256 by 256 pixels.
fn chequer() -> DefineTexture {
    let pixel = |index: u32| {
        let grey = if (index % 256 / 32 + index / 256 / 32).is_multiple_of(2) { 220 } else { 140 };
        [grey, grey, grey, 255]
    };
    DefineTexture::new("chequer", [256, 256], (0..256 * 256).flat_map(pixel).collect::<Vec<u8>>())
}

/// A square of 8 m, facing up.
fn floor() -> DefineMesh {
    DefineMesh::new("floor", [[-4.0, 0.0, 4.0], [4.0, 0.0, 4.0], [4.0, 0.0, -4.0], [-4.0, 0.0, -4.0]])
        .uvs([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
        .indices([0, 1, 2, 2, 3, 0])
}

/// A ring around the Z axis. Vizir works out its normals.
fn torus(radius: f32, tube_radius: f32) -> DefineMesh {
    const SEGMENTS: u32 = 48;
    const SIDES: u32 = 24;
    let vertex = |segment: u32, side: u32| segment % SEGMENTS * SIDES + side % SIDES;
    let mut positions = Vec::new();
    let mut indices = Vec::new();
    for segment in 0..SEGMENTS {
        for side in 0..SIDES {
            let around_ring = TAU * segment as f32 / SEGMENTS as f32;
            let around_tube = TAU * side as f32 / SIDES as f32;
            let distance = radius + tube_radius * around_tube.cos();
            positions.push([
                distance * around_ring.cos(),
                distance * around_ring.sin(),
                tube_radius * around_tube.sin(),
            ]);
            indices.extend([vertex(segment, side), vertex(segment + 1, side), vertex(segment + 1, side + 1)]);
            indices.extend([vertex(segment + 1, side + 1), vertex(segment, side + 1), vertex(segment, side)]);
        }
    }
    DefineMesh::new("torus", positions).indices(indices)
}
