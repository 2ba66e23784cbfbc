//! A node's materials, and how they look.

use crate::model::content::Content;
use std::{hash::BuildHasher, sync::Arc};
use vizir_formats::{
    Error, Result, SourceLocation, Warnings, listing,
    region::{Block, COATINGS, Coat, lattice::Cell},
    scene::blocks::{Blocks, Material},
    texture::{linear_from_srgb, srgb_from_linear},
};

const BUILTIN: &str = "builtin:materials/blocks.xml";

/// For each of the [`COATINGS`]: its usual colour, and how much of a face it covers, of 255.
const COATS: [([f64; 3], u8); 5] =
    [([0.0; 3], 0), ([0.68, 0.64, 0.56], 160), ([0.012; 3], 220), ([0.33, 0.07, 0.015], 190), ([0.8; 3], 255)];

/// A face as the shader gets it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Look {
    /// In sRGB: with the opacity, and with the share that is covered.
    pub color: [u8; 4],
    pub coat: [u8; 4],
    /// Of 127.
    pub gloss: u8,
    pub grain: u8,
}

impl Look {
    /// Its mean colour in linear light, and its opacity.
    pub fn mean(&self) -> [f32; 4] {
        let [own, cover] = [self.color[3], self.coat[3]].map(|byte| f64::from(byte) / 255.0);
        let opacity = own + (1.0 - own) * cover;
        let light = |at: usize| {
            let [own, coat] = [self.color, self.coat].map(|color| linear(color[at]));
            own + (coat - own) * cover / opacity.max(1e-4)
        };
        [light(0), light(1), light(2), opacity].map(|it| it as f32)
    }
}

pub fn linear(byte: u8) -> f64 {
    linear_from_srgb(f64::from(byte) / 255.0)
}

fn byte(light: f64) -> u8 {
    (srgb_from_linear(light) * 255.0).round() as u8
}

/// The coat of a name, in a colour or in its usual one.
pub fn coat(name: &str, color: Option<[f64; 3]>) -> Result<Coat> {
    let unknown = || Error::new(format!("no coating \"{name}\"; there are: {}", listing(COATINGS)));
    let kind = COATINGS.iter().position(|known| *known == name).ok_or_else(unknown)?;
    if color.is_some_and(|color| color.iter().any(|light| !(0.0..=1.0).contains(light))) {
        return Err(Error::new("a coating's colour is three numbers from 0 to 1"));
    }
    Ok(Coat { kind: kind as u8, color: color.filter(|_| kind != 0).unwrap_or(COATS[kind].0).map(byte) })
}

/// Blocks number them from 1.
pub struct Materials {
    pub names: Arc<[String]>,
    /// From number 0 on.
    looks: Vec<Look>,
}

impl Materials {
    pub fn read(
        stated: &Blocks,
        referenced_at: &SourceLocation,
        content: &Content,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut all = Vec::new();
        for name in [BUILTIN].into_iter().chain(stated.materials.as_deref()) {
            let resource = content.read(name, referenced_at)?;
            Material::read(&resource.place, &resource.bytes, &mut all, warnings)?;
        }
        let look = |it: &Material| {
            let ([red, green, blue], [gloss, grain]) = (it.color.map(byte), [it.gloss, it.grain].map(|it| it * 127.0));
            let color = [red, green, blue, (it.opacity * 255.0).round() as u8];
            Look { color, coat: [0; 4], gloss: gloss as u8, grain: grain as u8 }
        };
        let looks = [Look::default()].into_iter().chain(all.iter().map(look)).collect();
        Ok(Self { names: all.into_iter().map(|it| it.name).collect(), looks })
    }

    pub fn number(&self, name: &str) -> Result<u8> {
        let unknown = || Error::new(format!("no material \"{name}\"; there are: {}", listing(self.names.iter())));
        self.names.iter().position(|known| known == name).map(|index| index as u8 + 1).ok_or_else(unknown)
    }

    pub fn name(&self, number: u8) -> Option<&str> {
        Some(&self.names[usize::from(number).checked_sub(1)?])
    }

    #[inline]
    pub fn is_opaque(&self, number: u8) -> bool {
        self.looks[usize::from(number)].color[3] == 255
    }

    pub fn opacity(&self, number: u8) -> f32 {
        f32::from(self.looks[usize::from(number)].color[3]) / 255.0
    }

    /// That of a side of a fragment.
    #[inline]
    pub fn look(&self, cell: Cell, block: &Block, fragment: u8, face: Option<u8>) -> Look {
        let own = &block.fragments[usize::from(fragment)];
        let (mut look, Coat { kind, color: [red, green, blue] }) =
            (self.looks[usize::from(own.material)], own.coat(face));
        look.coat = [red, green, blue, COATS[usize::from(kind)].1];
        // Each block has a shade of its own, which must not change with each layer that it falls.
        let knot = if block.falling == 0 { cell.knot } else { cell.knot.with_z(0) };
        let hash = rustc_hash::FxBuildHasher.hash_one((knot, cell.kind));
        let chance = ((hash ^ hash >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as i32 - 128;
        let factor = 1024 + chance * i32::from(look.grain) / 100;
        look.color[..3].iter_mut().for_each(|it| *it = (i32::from(*it) * factor / 1024).min(255) as u8);
        look
    }
}
