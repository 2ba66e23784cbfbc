//! What a view is told of the reflections that its mirrors and water show.

use crate::{
    model::camera::Camera,
    render::shader::interface::{FrameUniforms, Row},
};
use glam::{DMat4, DVec3, DVec4};

/// The sampler through which a reflector's shader reads its picture.
pub const SAMPLER: &str = "reflectionMap";

/// How far a reflected ray is followed where it meets nothing, in metres. An orthographic picture has no room for a
/// ray that leaves it for good.
const PERSPECTIVE_REACH: f32 = 1e5;
const ORTHOGRAPHIC_REACH: f32 = 10.0;

/// All but a flat mirror look their pictures up at another scale, and so need mip levels.
#[derive(Clone, Copy, PartialEq)]
pub enum ReflectorKind {
    FlatMirror,
    ConvexMirror,
    Water,
}

/// The picture that one mirror or water shows to one view.
pub struct Reflection {
    /// The reflector's [number](crate::render::gpu_scene::instance::node_number).
    pub node: u32,
    pub camera: Camera,
    /// Linear light, with the reciprocal of the depth in alpha.
    pub map: wgpu::TextureView,
}

/// Lists reflections in a view's rows. `reflection.wgsl` has the layout.
pub fn write_rows(reflections: &[Reflection], origin: DVec3, uniforms: &mut FrameUniforms, rows: &mut Vec<Row>) {
    let first_row = rows.len() as u32;
    for Reflection { node, camera, .. } in reflections {
        let clip_from_world = camera.clip_from_world(origin);
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_world.row(row));
        let depth: DVec4 = -camera.view_from_world(origin).row(2);
        let map_from_world = DMat4::from_cols((x + w) / 2.0, (y + w) / 2.0, depth, w);
        rows.extend(map_from_world.as_mat4().to_cols_array_2d());
        let reach = if camera.orthographic { ORTHOGRAPHIC_REACH } else { PERSPECTIVE_REACH };
        rows.push([(node >> 16) as f32, (node & 0xffff) as f32, reach, 0.0]);
    }
    uniforms.reflection_rows = [first_row, rows.len() as u32];
}
