//! The commands that define meshes, textures and materials from memory, and free them.

use super::{PackedArray, macros::command_structs};
use vizir_formats::texture::MAX_SIDE;

command_structs! {
    /// Defines a triangle mesh, which [`Add::mesh`](super::Add::mesh) can then put into the scene any number of times.
    ///
    /// A triangle's front is the side from which its vertices run anticlockwise.
    pub struct DefineMesh {
        /// A name that no defined mesh, texture or material has, of 1 to 255 bytes.
        #[schemars(length(min = 1, max = 255))]
        name: String,
        /// One for each vertex, in metres.
        positions: PackedArray<[f32; 3]>,
    }
    optional {
        /// Three vertices for each triangle. By default every three vertices are one.
        indices: PackedArray<u32>,
        /// One for each vertex, of any length above 0. By default, the area-weighted mean of its triangles' normals.
        normals: PackedArray<[f32; 3]>,
        /// One for each vertex. (0, 0) is a texture's bottom left corner, and (1, 1) its top right.
        uvs: PackedArray<[f32; 2]>,
        /// One for each vertex: sRGB with straight alpha. A material with `vertex_colors` shows them.
        colors: PackedArray<[u8; 4]>,
    }

    /// Defines a texture, for the maps of a [`DefineMaterial`].
    pub struct DefineTexture {
        /// A name that no defined mesh, texture or material has.
        #[schemars(length(min = 1, max = 255))]
        name: String,
        /// Its width and height, each from 1 to 16,384.
        #[schemars(inner(range(min = 1, max = MAX_SIDE)))]
        size: [u32; 2],
        /// Red, green, blue and straight alpha for each pixel, row by row from the top. Colours are sRGB.
        pixels: PackedArray<u8>,
    }

    /// Defines a material of the built-in Blinn-Phong shader. Its maps are the names of defined textures.
    pub struct DefineMaterial {
        /// A name that no defined mesh, texture or material has.
        #[schemars(length(min = 1, max = 255))]
        name: String,
    }
    optional {
        /// The diffuse colour; white by default.
        #[schemars(inner(range(min = 0)), extend("default" = [1, 1, 1]))]
        color: [f32; 3],
        /// From 0 to 1; 1 by default.
        #[schemars(range(min = 0, max = 1), extend("default" = 1))]
        opacity: f32,
        /// The specular colour; black by default.
        #[schemars(inner(range(min = 0)), extend("default" = [0, 0, 0]))]
        specular: [f32; 3],
        /// The specular exponent, from 1 up; 20 by default.
        #[schemars(range(min = 1), extend("default" = 20))]
        shininess: f32,
        /// The emitted light; black by default, or white with an `emissive_map`.
        #[schemars(inner(range(min = 0)))]
        emission: [f32; 3],
        /// A texture that multiplies the colour. Its alpha multiplies the opacity.
        color_map: String,
        /// A texture of tangent-space normals, with x along u and y along v.
        normal_map: String,
        /// A texture that multiplies the emission.
        emissive_map: String,
        /// Whether the mesh's colours multiply the colour and the opacity. It is blended only if `opacity` or the
        /// `color_map` is under 1.
        #[schemars(extend("default" = false))]
        vertex_colors: bool,
        /// Whether the colour is shown as it is, with no lighting.
        #[schemars(extend("default" = false))]
        unlit: bool,
        /// Whether the back of a triangle is drawn too.
        #[schemars(extend("default" = false))]
        double_sided: bool,
    }

    /// Frees a defined mesh, texture or material, which no node or material may be using. Its name is then free too.
    pub struct Free {
        /// The name that it was defined with.
        name: String,
    }
}
