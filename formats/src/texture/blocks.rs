//! Block compression: the BC formats, which desktop GPUs sample as they are. A block is 4 by 4 texels.

use super::{ChannelType, TexelBuffer, Texture, surface::Layout};
use dds::Format;

/// A format of compressed blocks. A channel that it lacks is 0, or 1 for alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockFormat {
    /// RGB and one bit of alpha.
    Bc1,
    /// BC1's colours, and four bits of alpha.
    Bc2,
    /// BC1's colours, and BC4's channel as alpha.
    Bc3,
    /// Red.
    Bc4,
    /// Red and green, each as in BC4.
    Bc5,
    /// RGB as half floats that are not negative.
    Bc6h,
    /// RGBA.
    Bc7,
}

impl BlockFormat {
    /// The width and height of a block, in texels.
    pub const SIDE: u32 = 4;

    pub(super) fn of(layout: Layout) -> Option<Self> {
        let all = [Self::Bc1, Self::Bc2, Self::Bc3, Self::Bc4, Self::Bc5, Self::Bc6h, Self::Bc7];
        all.into_iter().find(|format| format.layout() == layout)
    }

    pub(super) fn layout(self) -> Layout {
        Layout::Dxgi(self.dxgi())
    }

    pub(super) fn dxgi(self) -> Format {
        match self {
            Self::Bc1 => Format::BC1_UNORM,
            Self::Bc2 => Format::BC2_UNORM,
            Self::Bc3 => Format::BC3_UNORM,
            Self::Bc4 => Format::BC4_UNORM,
            Self::Bc5 => Format::BC5_UNORM,
            Self::Bc6h => Format::BC6H_UF16,
            Self::Bc7 => Format::BC7_UNORM,
        }
    }

    /// The size of a block, in bytes.
    #[inline]
    pub fn block_size(self) -> usize {
        if matches!(self, Self::Bc1 | Self::Bc4) { 8 } else { 16 }
    }

    /// Whether it has alpha. The formats that have it are also those that a device can decode from sRGB.
    pub fn is_rgba(self) -> bool {
        !matches!(self, Self::Bc4 | Self::Bc5 | Self::Bc6h)
    }

    /// Decodes the blocks of a picture to RGBA: half floats for BC6H, else bytes.
    ///
    /// # Panics
    /// If `blocks` or `texels` does not fit `size`.
    pub fn decode(self, mut blocks: &[u8], size: [u32; 2], texels: &mut [u8]) {
        self.layout().decode(&mut blocks, size, texels).expect("any bits are a valid block");
        if self == Self::Bc4 {
            // The decoder makes it grey, where a device makes it red.
            texels.as_chunks_mut::<4>().0.iter_mut().for_each(|texel| texel[1..3].fill(0));
        }
    }
}

impl Texture {
    /// Turns its blocks, if it has any, into texels.
    pub fn decompress(&mut self) {
        let Some(format) = self.compression.take() else { return };
        for level in 0..self.levels.len() {
            let [width, height, layers] = self.level_size(level);
            let blocks = &self.levels[level];
            let mut texels = TexelBuffer::zeroed(self.level_bytes(level));
            let layer_bytes = texels.len() / layers as usize;
            for (blocks, texels) in blocks.chunks(blocks.len() / layers as usize).zip(texels.chunks_mut(layer_bytes)) {
                format.decode(blocks, [width, height], texels);
            }
            self.levels[level] = texels;
        }
    }

    /// Returns whether every texel of every level has an alpha of 1. Blocks are decoded a row at a time.
    pub(super) fn is_opaque(&self) -> bool {
        let all_opaque = |texels: &[u8]| match self.channel {
            ChannelType::Unorm8 => texels.as_chunks::<4>().0.iter().all(|texel| texel[3] == u8::MAX),
            wide => texels.as_chunks::<8>().0.iter().all(|texel| wide.read(texel)[3] == 1.0),
        };
        let Some(format) = self.compression else { return self.levels.iter().all(|level| all_opaque(level)) };
        let is_level_opaque = |level: usize| {
            let [width, height, _] = self.level_size(level);
            let mut strip = vec![0; (width * BlockFormat::SIDE) as usize * self.channel.texel_size()];
            let first_rows = (0..height).step_by(BlockFormat::SIDE as usize).cycle();
            self.levels[level].chunks(self.row_bytes(level)).zip(first_rows).all(|(blocks, first_row)| {
                let rows = (height - first_row).min(BlockFormat::SIDE);
                let texels = &mut strip[..(width * rows) as usize * self.channel.texel_size()];
                format.decode(blocks, [width, rows], texels);
                all_opaque(texels)
            })
        };
        // The small levels come first, since they are quick to show most alpha.
        !format.is_rgba() || (0..self.levels.len()).rev().all(is_level_opaque)
    }
}
