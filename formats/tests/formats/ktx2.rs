use crate::support::*;
use std::io::Write;
use vizir_formats::{
    material::AlphaSource,
    texture::{BlockFormat, ChannelType, DecodeError, Preparation, Texture, Transfer},
};

/// Values of `VkFormat`.
const R8: u32 = 9;
const RG8: u32 = 16;
const RGB8: u32 = 23;
const RGBA8: u32 = 37;
const RGBA8_SRGB: u32 = 43;
const BGRA8: u32 = 44;
const RGBA16: u32 = 91;
const RGBA32_FLOAT: u32 = 109;
const BC1_RGB: u32 = 131;
const BC1_RGBA: u32 = 133;
const BC1_RGBA_SRGB: u32 = 134;
const BC4: u32 = 139;
const BC5: u32 = 141;
const ETC2_RGB: u32 = 147;

const ZSTD: u32 = 2;
const ZLIB: u32 = 3;

const RED_BLOCK: [u8; 8] = [0, 0xF8, 0, 0, 0, 0, 0, 0];
/// Every texel has the index that is clear black in BC1.
const CLEAR_BLOCK: [u8; 8] = [0, 0, 0, 0xF8, 255, 255, 255, 255];

/// A KTX 2 file, laid out here from the specification.
#[derive(Clone)]
struct File {
    format: u32,
    size: [u32; 3],
    layers: u32,
    faces: u32,
    supercompression: u32,
    color_model: u8,
    is_premultiplied: bool,
    metadata: Vec<&'static str>,
    levels: Vec<Vec<u8>>,
}

fn file(format: u32, [width, height]: [u32; 2], levels: &[&[u8]]) -> File {
    File {
        format,
        size: [width, height, 0],
        layers: 0,
        faces: 1,
        supercompression: 0,
        color_model: 1,
        is_premultiplied: false,
        metadata: Vec::new(),
        levels: levels.iter().map(|level| level.to_vec()).collect(),
    }
}

impl File {
    fn packed(&self, level: &[u8]) -> Vec<u8> {
        match self.supercompression {
            ZSTD => ruzstd::encoding::compress_to_vec(level, ruzstd::encoding::CompressionLevel::Fastest),
            ZLIB => {
                let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
                encoder.write_all(level).and_then(|()| encoder.finish()).unwrap()
            }
            _ => level.to_vec(),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let model_and_flags = u32::from_le_bytes([self.color_model, 1, 1, self.is_premultiplied.into()]);
        let descriptor = words(&[28, 0, 24 << 16 | 2, model_and_flags, 0, 0, 0]);
        let mut metadata = Vec::new();
        for entry in &self.metadata {
            metadata.extend([&words(&[entry.len() as u32 + 1]), entry.replace('=', "\0").as_bytes(), &[0]].concat());
            metadata.resize(metadata.len().next_multiple_of(4), 0);
        }
        let count = self.levels.len() as u32;
        let descriptor_at = 80 + 24 * count;
        let mut index = Vec::new();
        let mut data = Vec::new();
        for level in self.levels.iter().rev() {
            let packed = self.packed(level);
            let offset = descriptor_at + (descriptor.len() + metadata.len() + data.len()) as u32;
            index.splice(..0, words(&[offset, 0, packed.len() as u32, 0, level.len() as u32, 0]));
            data.extend(packed);
        }
        let [width, height, depth] = self.size;
        let header = [self.format, 1, width, height, depth, self.layers, self.faces, count, self.supercompression];
        let parts = [descriptor_at, 28, descriptor_at + 28, metadata.len() as u32, 0, 0, 0, 0];
        [b"\xABKTX 20\xBB\r\n\x1A\n".to_vec(), words(&header), words(&parts), index, descriptor, metadata, data]
            .concat()
    }

    fn read(&self) -> Texture {
        Texture::read("a", &self.bytes()).unwrap()
    }

    fn fault(&self) -> DecodeError {
        Texture::read("a", &self.bytes()).unwrap_err()
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn first_texel(&self) -> [u8; 4] {
        self.read().into_image().get_pixel(0, 0).0
    }
}

#[test]
fn a_missing_channel_is_0_and_a_missing_alpha_is_1() {
    let one_channel_block = [200, 200, 0, 0, 0, 0, 0, 0];
    for (format, data, wanted) in [
        (R8, &[7][..], [7, 0, 0, 255]),
        (RG8, &[7, 8], [7, 8, 0, 255]),
        (RGB8, &[7, 8, 9], [7, 8, 9, 255]),
        (BGRA8, &[7, 8, 9, 10], [9, 8, 7, 10]),
        (BC1_RGBA, &RED_BLOCK, [255, 0, 0, 255]),
        (BC1_RGBA, &CLEAR_BLOCK, [0; 4]),
        (BC1_RGB, &CLEAR_BLOCK, [0, 0, 0, 255]),
        (BC4, &one_channel_block, [200, 0, 0, 255]),
        (BC5, &one_channel_block.repeat(2), [200, 200, 0, 255]),
        (ETC2_RGB, &[0x88, 0x44, 0, 0, 0, 0, 0, 0], [138, 70, 2, 255]),
    ] {
        assert_eq!(file(format, [1, 1], &[data]).first_texel(), wanted, "format {format}");
    }
}

#[test]
fn wide_formats_keep_their_precision_and_range() {
    let integers = file(RGBA16, [1, 1], &[&[1, 2, 3, 4, 5, 6, 7, 8]]).read();
    assert_eq!((integers.channel, &*integers.levels[0]), (ChannelType::Unorm16, &[1, 2, 3, 4, 5, 6, 7, 8][..]));
    // Floats are decoded in strips, so this has rows for several.
    let rows: Vec<_> = (0..40).flat_map(|row| [row as f32, 2.0, 0.5, 1.0].map(f32::to_bits)).collect();
    let floats = file(RGBA32_FLOAT, [1, 40], &[&words(&rows)]).read();
    for (row, texel) in floats.levels[0].chunks(8).enumerate() {
        assert_eq!(floats.channel.read(texel), [row as f32, 2.0, 0.5, 1.0]);
    }
}

#[test]
fn levels_faces_and_slices_are_read_plain_or_supercompressed() {
    let top: Vec<u8> = (0..96).collect();
    for supercompression in [0, ZSTD, ZLIB] {
        let cube = File { faces: 6, supercompression, ..file(RGBA8, [2, 2], &[&top, &top[..24]]) }.read();
        assert_eq!((cube.is_cube, cube.size), (true, [2, 2, 6]));
        assert_eq!(cube.levels, [&top[..], &top[..24]]);
        let volume = File { size: [2; 3], supercompression, ..file(RGBA8, [2, 2], &[&top[..32], &top[..4]]) }.read();
        assert_eq!((volume.is_cube, volume.size), (false, [2; 3]));
        assert_eq!(volume.levels, [&top[..32], &top[..4]]);
    }
}

#[test]
fn blocks_stay_compressed_and_may_overhang_the_picture() {
    let top = [RED_BLOCK, CLEAR_BLOCK].concat();
    let mut texture = file(BC1_RGBA_SRGB, [5, 3], &[&top, &RED_BLOCK]).read();
    assert_eq!((texture.compression, texture.transfer), (Some(BlockFormat::Bc1), Transfer::Srgb));
    assert_eq!(texture.levels, [&top[..], &RED_BLOCK]);
    texture.decompress();
    let red = [255, 0, 0, 255];
    assert_eq!(texture.levels, [[red, red, red, red, [0; 4]].concat().repeat(3), red.repeat(2)]);
}

#[test]
fn swizzle_and_orientation_are_applied() {
    let with = |file: File, entry| File { metadata: vec!["KTXwriter=test", entry], ..file };
    assert_eq!(with(file(RG8, [1, 1], &[&[7, 8]]), "KTXswizzle=rrrg").first_texel(), [7, 7, 7, 8]);
    assert_eq!(with(file(RG8, [1, 1], &[&[7, 8]]), "KTXswizzle=ab1g").first_texel(), [255, 0, 255, 8]);
    assert_eq!(with(file(BC1_RGBA, [1, 1], &[&RED_BLOCK]), "KTXswizzle=bgra").first_texel(), [0, 0, 255, 255]);
    assert!(with(file(BC5, [4, 4], &[&[0; 16]]), "KTXswizzle=rg01").read().compression.is_some());
    for (entry, top) in [("KTXorientation=rd", 1), ("KTXorientation=ru", 3)] {
        assert_eq!(with(file(R8, [1, 3], &[&[1, 2, 3]]), entry).first_texel()[0], top);
    }
}

#[test]
fn what_is_not_read_is_refused_by_name() {
    let plain = || file(RGBA8, [1, 1], &[&[0; 4]]);
    for (file, name) in [
        (File { format: 0, color_model: 163, supercompression: 1, ..plain() }, "Basis Universal's ETC1S"),
        (File { format: 0, color_model: 166, ..plain() }, "Basis Universal's UASTC"),
        (File { format: 157, ..plain() }, "ASTC_4x4_UNORM_BLOCK"),
        (File { format: 41, ..plain() }, "R8G8B8A8_UINT"),
        (File { supercompression: 0x1_0000, ..plain() }, "supercompression"),
        (File { layers: 3, ..plain() }, "array of 3"),
        (File { metadata: vec!["KTXorientation=ld"], ..plain() }, "right to left"),
    ] {
        let DecodeError::Unsupported(cause) = file.fault() else { panic!("{name} counts as damage") };
        mentions(&cause, &[name]);
    }
}

#[test]
fn damage_and_excess_are_named() {
    let plain = || file(RGBA8, [2, 1], &[&[0; 8]]);
    for (file, cause) in [
        (File { size: [16_385, 1, 0], ..plain() }, "limit of 16384"),
        (File { size: [16_384, 16_384, 16], supercompression: ZSTD, ..plain() }, "past the limit of 2147483648"),
        (File { size: [1, 1, u32::MAX], ..plain() }, "impossible size"),
        (File { size: [16_384, 16_384, 0], ..plain() }, "level 0 has 8 bytes"),
        (File { faces: 5, ..plain() }, "5 faces"),
        (File { faces: 6, ..plain() }, "impossible size"),
        (plain().with(|file| file.levels.push(vec![0; 8])), "level 1 has 8 bytes"),
        (File { metadata: vec!["KTXswizzle=rgbx"], ..plain() }, "KTXswizzle"),
    ] {
        mentions(&file.fault().to_string(), &["damaged", cause]);
    }
}

#[test]
fn every_cut_is_refused_and_no_changed_byte_panics() {
    for supercompression in [0, ZSTD, ZLIB] {
        let levels: [&[u8]; 2] = [&RED_BLOCK.repeat(4), &CLEAR_BLOCK];
        let bytes =
            File { supercompression, metadata: vec!["KTXswizzle=rgba"], ..file(BC1_RGBA, [8, 8], &levels) }.bytes();
        assert_eq!((0..=bytes.len()).find(|&length| Texture::read("a", &bytes[..length]).is_ok()), Some(bytes.len()));
        for (at, value) in (0..bytes.len()).flat_map(|at| [0, 1, 6, 128, 255].map(|value| (at, value))) {
            let mut changed = bytes.clone();
            changed[at] = value;
            if let Ok(mut texture) = Texture::read("a", &changed) {
                texture.decompress();
                assert_eq!(texture.levels[0].len(), texture.level_bytes(0));
            }
        }
    }
}

#[test]
fn what_is_written_reads_back() {
    let blocks: [&[u8]; 3] = [&RED_BLOCK.repeat(6), &CLEAR_BLOCK.repeat(6), &RED_BLOCK.repeat(6)];
    for file in [
        File { faces: 6, is_premultiplied: true, ..file(BC1_RGBA_SRGB, [4, 4], &blocks) },
        File { size: [1, 1, 2], ..file(RGBA16, [1, 1], &[&[9; 16]]) },
        file(BC5, [3, 3], &[&[5; 16]]),
    ] {
        let texture = file.read();
        let bytes = texture.write_ktx2();
        assert_eq!(Texture::read("a", &bytes).unwrap(), texture);
        let other_reader = ktx2::Reader::new(&bytes).unwrap();
        assert_eq!(
            (other_reader.header().format.unwrap().value(), other_reader.writer()),
            (file.format, Some("Vizir\0"))
        );
        assert!(other_reader.levels().map(|level| level.data).eq(&file.levels));
    }
}

const COLOR: Preparation =
    Preparation { alpha: AlphaSource::Stored, premultiplies: true, is_srgb: true, has_mipmaps: true };

fn prepared(file: &File, preparation: Preparation) -> Texture {
    let mut texture = file.read();
    texture.prepare(preparation, u32::MAX);
    texture
}

#[test]
fn colours_are_premultiplied_once_and_in_the_coding_that_is_sampled() {
    // White at an alpha of 0.2 is 124 in sRGB.
    let straight = file(RGBA8_SRGB, [1, 1], &[&[255, 255, 255, 51]]);
    let premultiplied = File { is_premultiplied: true, ..file(RGBA8_SRGB, [1, 1], &[&[124, 124, 124, 51]]) };
    for file in [&straight, &premultiplied] {
        assert_eq!(prepared(file, COLOR).levels, [[124, 124, 124, 51]]);
        assert_eq!(prepared(file, Preparation { is_srgb: false, ..COLOR }).levels, [[51; 4]]);
        assert_eq!(prepared(file, Preparation { alpha: AlphaSource::None, ..COLOR }).levels, [[255; 4]]);
        assert_eq!(file.first_texel(), [255, 255, 255, 51]);
    }
    let linear = prepared(&File { format: RGBA8, ..straight }, COLOR);
    assert_eq!((linear.transfer, &*linear.levels[0]), (Transfer::Linear, &[51; 4][..]));
    let floats = prepared(&file(RGBA32_FLOAT, [1, 1], &[&words(&[4.0, 2.0, 1.0, 0.5].map(f32::to_bits))]), COLOR);
    assert_eq!(floats.channel.read(&floats.levels[0]), [2.0, 1.0, 0.5, 0.5]);
}

#[test]
fn blocks_are_decompressed_only_if_they_are_not_what_the_sampler_needs() {
    let opaque = file(BC1_RGBA_SRGB, [4, 4], &[&RED_BLOCK, &RED_BLOCK]);
    let clear = file(BC1_RGBA_SRGB, [8, 8], &[&[RED_BLOCK, RED_BLOCK, RED_BLOCK, CLEAR_BLOCK].concat(), &RED_BLOCK]);
    let one_level = file(BC1_RGBA_SRGB, [4, 4], &[&RED_BLOCK]);
    let data = Preparation { premultiplies: false, is_srgb: false, ..COLOR };
    for (index, (file, preparation, stays)) in [
        (&opaque, COLOR, true),
        (&opaque, Preparation { alpha: AlphaSource::None, ..COLOR }, true),
        (&opaque, Preparation { alpha: AlphaSource::Luminance, ..data }, false),
        (&clear, data, true),
        (&clear, COLOR, false),
        (&File { is_premultiplied: true, ..clear.clone() }, COLOR, true),
        (&one_level, COLOR, false),
        (&one_level, Preparation { has_mipmaps: false, ..COLOR }, true),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(prepared(file, preparation).compression.is_some(), stays, "case {index}");
    }
    // A file's levels serve to scale it down, and where they run out more are made.
    for (max_side, compression) in [(4, Some(BlockFormat::Bc1)), (1, None)] {
        let mut texture = clear.read();
        texture.prepare(Preparation { has_mipmaps: false, ..data }, max_side);
        assert_eq!((texture.size[0], texture.compression), (max_side, compression));
    }
}
