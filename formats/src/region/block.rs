//! The contents of one cell of the lattice.

use bytemuck::{Pod, Zeroable};

/// The names of the coatings, by [`Coat::kind`].
pub const COATINGS: [&str; 5] = ["none", "dust", "soot", "rust", "paint"];

/// How many blocks one joint holds, by its grade of glue.
pub const GLUE_STRENGTHS: [u32; 5] = [0, 2, 8, 32, 128];

/// The coating of a face.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Coat {
    /// An index into [`COATINGS`].
    pub kind: u8,
    /// In sRGB.
    pub color: [u8; 3],
}

/// A third of a tooth, or a quarter of a chisel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Fragment {
    /// The material's number, counted from 1. With 0 the fragment is missing.
    pub material: u8,
    /// The coats on the fragment's part of face 0, of one of the faces 1 to 4, and of face 5 or 6.
    pub coats: [Coat; 3],
}

impl Fragment {
    /// Returns the index into `coats` for a face that the fragment has a part of.
    pub fn slot(face: u8) -> usize {
        usize::from(face).div_ceil(4)
    }

    /// Returns the coat of one of the fragment's sides. An inner side has no face and no coat.
    #[inline]
    pub fn coat(&self, face: Option<u8>) -> Coat {
        face.map_or(Coat::default(), |face| self.coats[Self::slot(face)])
    }
}

/// A rigid block, loose fragments, or nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    /// A tooth does not use the fourth. A rigid tooth sets it anyway, so that it can share a palette entry with a
    /// chisel.
    pub fragments: [Fragment; 4],
    /// The glue grade of each of the shape's joints. A joint has the lower grade of its two blocks.
    pub glue: [u8; 8],
    /// 1 if it is one rigid piece, and then no fragment is missing. Only such a block has glue.
    pub whole: u8,
    /// A bit for each fragment that is on its way here from the layer above. A file's reader clears it.
    pub falling: u8,
}

impl Block {
    /// No block.
    pub const EMPTY: Self = {
        let nothing = Fragment { material: 0, coats: [Coat { kind: 0, color: [0; 3] }; 3] };
        Self { fragments: [nothing; 4], glue: [0; 8], whole: 0, falling: 0 }
    };

    /// A rigid block with these materials in its fragments.
    pub fn of(materials: [u8; 4]) -> Self {
        Self {
            fragments: materials.map(|material| Fragment { material, ..Fragment::default() }),
            whole: 1,
            ..Self::EMPTY
        }
    }

    /// Whether it is one rigid piece.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.whole != 0
    }

    /// Whether any joint has glue.
    #[inline]
    pub fn is_glued(&self) -> bool {
        self.glue != [0; 8]
    }

    /// A bit for each fragment whose material passes a test.
    #[inline]
    pub fn mask(&self, test: impl Fn(u8) -> bool) -> u8 {
        (0..4).map(|index| u8::from(test(self.fragments[index].material)) << index).sum()
    }

    /// A bit for each fragment that is there.
    #[inline]
    pub fn present(&self) -> u8 {
        self.mask(|material| material != 0)
    }

    /// Whether the block is valid in a file that has `material_count` materials.
    pub(super) fn is_valid(&self, material_count: usize) -> bool {
        let is_known = |it: &Fragment| {
            usize::from(it.material) <= material_count
                && it.coats.iter().all(|coat| usize::from(coat.kind) < COATINGS.len())
        };
        let is_consistent = if self.is_whole() { self.present() == 15 } else { !self.is_glued() };
        is_consistent
            && self.fragments.iter().all(is_known)
            && self.glue.iter().all(|&grade| usize::from(grade) < GLUE_STRENGTHS.len())
    }
}
