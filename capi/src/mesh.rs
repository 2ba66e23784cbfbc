//! A mesh in the application's memory.

use crate::boundary::{null, packed_array};
use vizir::{Result, command::DefineMesh};

/// The arrays of a triangle mesh, as in the `define_mesh` command. All but `positions` may be NULL.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct VizirMesh {
    /// The number of vertices.
    pub vertex_count: usize,
    /// 3 numbers for each vertex, in metres.
    pub positions: *const f32,
    /// 3 numbers for each vertex. With NULL, they are computed from the triangles.
    pub normals: *const f32,
    /// 2 numbers for each vertex. (0, 0) is a texture's bottom left corner.
    pub uvs: *const f32,
    /// 4 bytes for each vertex: sRGB and straight alpha.
    pub colors: *const u8,
    /// The length of `indices`.
    pub index_count: usize,
    /// 3 for each triangle, anticlockwise from its front. With NULL and a count of 0, every 3 vertices are a triangle.
    pub indices: *const u32,
}

impl VizirMesh {
    /// # Safety
    /// Each array is null, or has the length that its field states.
    pub(crate) unsafe fn to_command(self, name: &str) -> Result<DefineMesh> {
        if self.indices.is_null() && self.index_count > 0 {
            return Err(null("indices"));
        }
        // SAFETY: as the caller promises. An array of numbers has the alignment of its items.
        unsafe {
            let positions = packed_array(self.positions.cast::<[f32; 3]>(), self.vertex_count, "positions")?;
            let mut mesh = DefineMesh::new(name, positions.ok_or_else(|| null("positions"))?);
            mesh.normals = packed_array(self.normals.cast(), self.vertex_count, "normals")?;
            mesh.uvs = packed_array(self.uvs.cast(), self.vertex_count, "uvs")?;
            mesh.colors = packed_array(self.colors.cast(), self.vertex_count, "colors")?;
            mesh.indices = packed_array(self.indices, self.index_count, "indices")?;
            Ok(mesh)
        }
    }
}
