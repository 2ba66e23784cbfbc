//! The attributes of `<Terrain>`. See `docs/terrain.md`.

use super::transform::SCALE;
use crate::{
    Result,
    keyword::keywords,
    xml::{Element, Writer},
};

/// The attributes of a `<Terrain>` node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terrain {
    /// The resource name of the image of heights.
    pub heightmap: String,
    /// The resource name of the image of colours. Without one the ground is white.
    pub colormap: Option<String>,
    /// The resource name of a material that takes the place of the built-in one.
    pub material: Option<String>,
    /// How the heights are interpolated.
    pub mode: TerrainMode,
    /// Whether the maps repeat without end.
    pub periodic: bool,
}

keywords! {
    /// How a height map is interpolated between its texels.
    TerrainMode {
        /// Heights and colours are bilinear.
        Smooth,
        /// Each texel is a flat-topped column that reaches to the next.
        Columns,
    }
}

impl Terrain {
    pub(super) fn read(element: &Element) -> Result<Self> {
        // These control the mesh of Horde3D's terrain extension, and have no effect here.
        element.allow(&["blockSize", "meshQuality", "skirtHeight"]);
        if let Some((key, _)) = SCALE.iter().zip(element.numbers(SCALE, [1.0; 3])?).find(|&(_, size)| size == 0.0) {
            return Err(element.error(format!("{key} is 0, and a <Terrain> needs a size along each axis")));
        }
        Ok(Self {
            heightmap: element.required_string("heightmap")?,
            colormap: element.string("colormap"),
            material: element.string("material"),
            mode: element.keyword("mode")?.unwrap_or_default(),
            periodic: element.keyword("periodic")?.unwrap_or(false),
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.text("heightmap", &self.heightmap).optional("colormap", self.colormap.as_deref());
        out.optional("material", self.material.as_deref()).keyword("mode", self.mode, TerrainMode::Smooth);
        out.keyword("periodic", self.periodic, false);
    }

    pub(super) fn resources(&mut self) -> Vec<&mut String> {
        [&mut self.heightmap].into_iter().chain(&mut self.colormap).chain(&mut self.material).collect()
    }
}
