//! The built-in texture of a wire rope, which is computed.

use std::{f32::consts::PI, sync::LazyLock};
use vizir_formats::texture::encode_png;

/// Its resource name, without the built-ins' prefix.
pub const NAME: &str = "textures/strands.png";

const SIDE: u32 = 64;

/// Six strands round the rope, which make one turn in two circumferences. That is the usual lay of 6.3 diameters.
const STRANDS_ALONG_V: u32 = 6;
const STRANDS_ALONG_U: u32 = 3;

/// The height of the strands, which serves as their brightness too.
pub static PNG: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let texel = |index: u32| {
        let phase = STRANDS_ALONG_U * (index % SIDE) + STRANDS_ALONG_V * (SIDE - index / SIDE);
        [(64.0 + 191.0 * (PI * phase as f32 / SIDE as f32).sin().abs()) as u8; 3]
    };
    encode_png(SIDE, SIDE, &Vec::from_iter((0..SIDE * SIDE).flat_map(texel)))
});
