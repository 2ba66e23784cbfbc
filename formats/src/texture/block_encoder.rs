//! Compresses texels into BC blocks.

use super::BlockFormat;
use dds::{ColorFormat, CompressionQuality, EncodeOptions, ImageView, Size};

const SIDE: usize = BlockFormat::SIDE as usize;
const TEXELS: usize = SIDE * SIDE;

/// The sum of squared errors above which a BC7 block is worth a thorough search: 2 steps in each colour of each texel.
/// The quick search takes a third of the time, and leaves few of a photograph's blocks above this.
const MAX_QUICK_ERROR: u32 = 2 * 2 * 3 * TEXELS as u32;

/// RGBA8 texels, row by row.
type Block = [[u8; 4]; TEXELS];

impl BlockFormat {
    /// Encodes up to four rows of `width` RGBA8 texels into a row of blocks.
    ///
    /// # Panics
    /// For BC6H, or if `blocks` does not fit the width.
    pub fn encode_row(self, texels: &[u8], width: usize, blocks: &mut [u8]) {
        let quality = if self == Self::Bc7 { CompressionQuality::Fast } else { CompressionQuality::Normal };
        self.encode(texels, width, quality, blocks);
        let improve = match self {
            Self::Bc3 => keep_clear_and_solid,
            Self::Bc7 => search_further,
            _ => return,
        };
        for (column, bits) in blocks.as_chunks_mut().0.iter_mut().enumerate() {
            improve(bits, &block_at(texels.as_chunks().0, width, column));
        }
    }

    fn encode(self, texels: &[u8], width: usize, quality: CompressionQuality, mut blocks: &mut [u8]) {
        let size = Size::new(width as u32, (texels.len() / 4 / width) as u32);
        let image = ImageView::new(texels, size, ColorFormat::RGBA_U8).expect("callers pass whole rows");
        let mut options = EncodeOptions::default();
        options.quality = quality;
        dds::encode(&mut blocks, image, self.dxgi(), None, &options).expect("callers pass room for the blocks");
    }

    fn decoded(self, bits: &[u8]) -> Block {
        let mut block = [[0; 4]; _];
        self.decode(bits, [Self::SIDE; 2], block.as_flattened_mut());
        block
    }

    fn squared_error(self, bits: &[u8], wanted: &Block) -> u32 {
        let decoded = self.decoded(bits);
        decoded.as_flattened().iter().zip(wanted.as_flattened()).map(|(a, b)| u32::from(a.abs_diff(*b)).pow(2)).sum()
    }
}

/// Encodes a BC7 block again with more modes, if the quick search has left it poor.
fn search_further(bits: &mut [u8; 16], block: &Block) {
    let format = BlockFormat::Bc7;
    let quick_error = format.squared_error(bits, block);
    if quick_error > MAX_QUICK_ERROR {
        let mut thorough = [0; 16];
        format.encode(block.as_flattened(), SIDE, CompressionQuality::Normal, &mut thorough);
        if format.squared_error(&thorough, block) < quick_error {
            *bits = thorough;
        }
    }
}

/// Mends a BC3 block in which a least-squares fit has moved an alpha of 0 or 1. That would show as a haze around
/// a mask's edges, and stop picks.
fn keep_clear_and_solid(bits: &mut [u8; 16], block: &Block) {
    let alphas = block.map(|texel| texel[3]);
    let is_extreme = |alpha: &u8| matches!(*alpha, 0 | u8::MAX);
    let decoded = BlockFormat::Bc3.decoded(bits);
    if alphas.iter().zip(decoded).all(|(alpha, texel)| !is_extreme(alpha) || *alpha == texel[3]) {
        return;
    }
    let range = |alphas: &mut dyn Iterator<Item = u8>| {
        alphas.fold([u8::MAX, 0], |[low, high], alpha| [low.min(alpha), high.max(alpha)])
    };
    let [low, high] = range(&mut alphas.into_iter());
    // Falling ends give eight values from one to the other. Rising ends give six, and 0 and 1.
    let candidates = [[high, low], range(&mut alphas.into_iter().filter(|alpha| !is_extreme(alpha)))];
    let [first, second] = candidates.map(|ends| with_alpha_ends(*bits, ends, alphas));
    *bits = std::cmp::min_by_key(first, second, |bits| BlockFormat::Bc3.squared_error(bits, block));
}

/// Returns a BC3 block whose alpha has these ends, and for each texel the index of the nearest value.
fn with_alpha_ends(mut bits: [u8; 16], ends: [u8; 2], alphas: [u8; TEXELS]) -> [u8; 16] {
    const INDEX_BITS: usize = 3;
    let mut set_indices = |indices: [usize; TEXELS]| {
        let packed = indices.iter().rfold(0, |packed, &index| packed << INDEX_BITS | index as u64);
        bits[..2].copy_from_slice(&ends);
        bits[2..8].copy_from_slice(&packed.to_le_bytes()[..6]);
        bits
    };
    let palette = BlockFormat::Bc3.decoded(&set_indices(std::array::from_fn(|texel| texel % (1 << INDEX_BITS))));
    let nearest = |alpha: u8| (0..1 << INDEX_BITS).min_by_key(|&index| palette[index][3].abs_diff(alpha));
    set_indices(alphas.map(|alpha| nearest(alpha).unwrap_or_default()))
}

/// Returns one block of up to four rows. Where it overhangs them, their last column and row are repeated.
fn block_at(texels: &[[u8; 4]], width: usize, column: usize) -> Block {
    let last_row = texels.len() / width - 1;
    std::array::from_fn(|at| texels[(at / SIDE).min(last_row) * width + (SIDE * column + at % SIDE).min(width - 1)])
}
