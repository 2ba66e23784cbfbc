//! A DDS, KTX, KTX2 or PSD file is refused, or gives as many texels as it says.

#![no_main]

use vizir_formats::{
    material::AlphaSource,
    texture::{Preparation, Texture},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The other formats go straight to the image crate, which has fuzz targets of its own.
    if ![&b"DDS "[..], b"\xABKTX", b"8BPS"].iter().any(|signature| bytes.starts_with(signature)) {
        return;
    }
    let Ok(mut texture) = Texture::read("f", bytes) else { return };
    let color = Preparation { alpha: AlphaSource::Stored, premultiplies: true, is_srgb: true, has_mipmaps: true };
    texture.clone().prepare(color, 4);
    texture.decompress();
    for (level, texels) in texture.levels.iter().enumerate() {
        let count: u32 = texture.level_size(level).iter().product();
        assert_eq!(texels.len(), count as usize * texture.channel.texel_size());
    }
    assert!(!texture.into_image().is_empty());
});
