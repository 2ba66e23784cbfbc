//! The materials of a `<Blocks>` node, and the appearance that they and coatings give a face.

use crate::model::content::Content;
use std::{hash::BuildHasher, sync::Arc};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation, Warnings, listing,
    region::{Block, COATINGS, Coat, lattice::Cell},
    scene::blocks::{BlockMaterialDesc, Blocks},
    texture::{linear_from_srgb, srgb_from_linear},
};

const BUILTIN: &str = "builtin:materials/blocks.xml";

struct CoatingStyle {
    /// In linear light.
    default_color: [f64; 3],
    /// The share of a face that it covers, of 255.
    coverage: u8,
}

/// For each of the [`COATINGS`].
const COATING_STYLES: [CoatingStyle; 5] = [
    CoatingStyle { default_color: [0.0; 3], coverage: 0 },
    CoatingStyle { default_color: [0.68, 0.64, 0.56], coverage: 160 },
    CoatingStyle { default_color: [0.012; 3], coverage: 220 },
    CoatingStyle { default_color: [0.33, 0.07, 0.015], coverage: 190 },
    CoatingStyle { default_color: [0.8; 3], coverage: 255 },
];

/// A face as the shader gets it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Appearance {
    /// In sRGB, with the opacity.
    pub color: [u8; 4],
    /// In sRGB, with the coverage.
    pub coat: [u8; 4],
    /// This and the grain are from 0 to 127.
    pub gloss: u8,
    pub grain: u8,
}

impl Appearance {
    /// Returns its mean colour in linear light, and its opacity.
    pub fn mean_color(&self) -> [f32; 4] {
        let [bare_opacity, coverage] = [self.color[3], self.coat[3]].map(|byte| f64::from(byte) / 255.0);
        let opacity = bare_opacity + (1.0 - bare_opacity) * coverage;
        let channel = |index: usize| {
            let [bare, coat] = [self.color, self.coat].map(|color| decode_srgb(color[index]));
            bare + (coat - bare) * coverage / opacity.max(1e-4)
        };
        [channel(0), channel(1), channel(2), opacity].map(|value| value as f32)
    }
}

pub fn decode_srgb(byte: u8) -> f64 {
    linear_from_srgb(f64::from(byte) / 255.0)
}

fn encode_srgb(linear: f64) -> u8 {
    (srgb_from_linear(linear) * 255.0).round() as u8
}

/// Returns the coat of a name, in a colour or in its default one.
pub fn coat(name: &str, color: Option<[f64; 3]>) -> Result<Coat> {
    let unknown = || {
        Error::new(format!("no coating \"{name}\"; there are: {}", listing(COATINGS))).with_kind(ErrorKind::NotFound)
    };
    let kind = COATINGS.iter().position(|known| *known == name).ok_or_else(unknown)?;
    if color.is_some_and(|color| color.iter().any(|channel| !(0.0..=1.0).contains(channel))) {
        return Err(Error::new("a coating's colour is three numbers from 0 to 1"));
    }
    Ok(Coat {
        kind: kind as u8,
        color: color.filter(|_| kind != 0).unwrap_or(COATING_STYLES[kind].default_color).map(encode_srgb),
    })
}

/// A node's materials. Blocks number them from 1, and 0 is none.
pub struct Materials {
    pub names: Arc<[String]>,
    /// By number.
    appearances: Vec<Appearance>,
}

impl Materials {
    pub fn read(
        blocks: &Blocks,
        referenced_at: &SourceLocation,
        content: &Content,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut all = Vec::new();
        for name in [BUILTIN].into_iter().chain(blocks.materials.as_deref()) {
            let resource = content.read(name, referenced_at)?;
            BlockMaterialDesc::read(&resource.place, &resource.bytes, &mut all, warnings)?;
        }
        let appearance = |material: &BlockMaterialDesc| {
            let [red, green, blue] = material.color.map(encode_srgb);
            let [gloss, grain] = [material.gloss, material.grain].map(|share| (share * 127.0) as u8);
            let color = [red, green, blue, (material.opacity * 255.0).round() as u8];
            Appearance { color, coat: [0; 4], gloss, grain }
        };
        let appearances = [Appearance::default()].into_iter().chain(all.iter().map(appearance)).collect();
        Ok(Self { names: all.into_iter().map(|material| material.name).collect(), appearances })
    }

    pub fn number(&self, name: &str) -> Result<u8> {
        let unknown = || {
            Error::new(format!("no material \"{name}\"; there are: {}", listing(self.names.iter())))
                .with_kind(ErrorKind::NotFound)
        };
        self.names.iter().position(|known| known == name).map(|index| index as u8 + 1).ok_or_else(unknown)
    }

    pub fn name(&self, number: u8) -> Option<&str> {
        Some(&self.names[usize::from(number).checked_sub(1)?])
    }

    #[inline]
    pub fn is_opaque(&self, number: u8) -> bool {
        self.appearances[usize::from(number)].color[3] == 255
    }

    pub fn opacity(&self, number: u8) -> f32 {
        f32::from(self.appearances[usize::from(number)].color[3]) / 255.0
    }

    /// Returns the appearance of a side of a fragment.
    #[inline]
    pub fn appearance(&self, cell: Cell, block: &Block, fragment: u8, face: Option<u8>) -> Appearance {
        let fragment = &block.fragments[usize::from(fragment)];
        let mut appearance = self.appearances[usize::from(fragment.material)];
        let Coat { kind, color: [red, green, blue] } = fragment.coat(face);
        appearance.coat = [red, green, blue, COATING_STYLES[usize::from(kind)].coverage];
        // Each block has a shade of its own, which must not change with each layer that it falls.
        let knot = if block.falling == 0 { cell.knot } else { cell.knot.with_z(0) };
        let hash = rustc_hash::FxBuildHasher.hash_one((knot, cell.kind));
        let noise = ((hash ^ hash >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as i32 - 128;
        let factor = 1024 + noise * i32::from(appearance.grain) / 100;
        for channel in &mut appearance.color[..3] {
            *channel = (i32::from(*channel) * factor / 1024).min(255) as u8;
        }
        appearance
    }
}
