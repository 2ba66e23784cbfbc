use crate::support::*;
use image::{DynamicImage, ImageFormat, RgbImage};
use std::io::Cursor;
use vizir_formats::texture::{self, ChannelType, DecodeError, Texture};

/// Flags, FourCC, bits a texel, and the masks of red, green, blue and alpha.
type PixelFormat = [u32; 7];
const RGBA: PixelFormat = [0x41, 0, 32, 0xFF, 0xFF00, 0xFF_0000, 0xFF00_0000];
const CUBE: u32 = 0xFE00;
const VOLUME: u32 = 0x20_0000;

fn four_cc(code: &[u8; 4]) -> PixelFormat {
    [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0]
}

fn dds([width, height, depth]: [u32; 3], levels: u32, shape: u32, format: PixelFormat, data: &[u8]) -> Vec<u8> {
    let flags = 0x2_1007 | if shape == VOLUME { 0x80_0000 } else { 0 };
    let header =
        [&[124, flags, height, width, 0, depth, levels][..], &[0; 11], &[32], &format, &[0x1000, shape, 0, 0, 0]];
    [b"DDS ", &words(&header.concat())[..], data].concat()
}

/// The format is OpenGL's type, format and internal format.
fn ktx([width, height]: [u32; 2], faces: u32, [kind, layout, format]: [u32; 3], data: &[u8]) -> Vec<u8> {
    let header = [0x0403_0201, kind, 1, layout, format, 0, width, height, 0, 0, faces, 1, 0, data.len() as u32 / faces];
    [b"\xABKTX 11\xBB\r\n\x1A\n", &words(&header)[..], data].concat()
}

/// One texel, with no layers and no compression. Mode 3 is RGB.
fn psd(mode: u8, channels: &[u8]) -> Vec<u8> {
    let header = [0, 1, 0, 0, 0, 0, 0, 0, 0, channels.len() as u8, 0, 0, 0, 1, 0, 0, 0, 1, 0, 8, 0, mode];
    [b"8BPS", &header[..], &[0; 14], channels].concat()
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn first_texel(name: &str, bytes: &[u8]) -> [u8; 4] {
    Texture::read(name, bytes).unwrap().into_image().get_pixel(0, 0).0
}

#[test]
fn plain_images_come_top_row_first_whatever_their_name() {
    let image = RgbImage::from_fn(16, 32, |_, y| if y < 16 { [200, 0, 0] } else { [0, 0, 200] }.into());
    for format in [
        ImageFormat::Png,
        ImageFormat::Jpeg,
        ImageFormat::Bmp,
        ImageFormat::Tga,
        ImageFormat::Tiff,
        ImageFormat::Gif,
        ImageFormat::WebP,
    ] {
        let bytes = encoded(image.clone(), format);
        let wanted = format.extensions_str()[0];
        let [red, _, blue, alpha] = first_texel("a.TGA", &bytes);
        assert!(red.abs_diff(200) < 4 && blue < 4 && alpha == 255, "{format:?}");
        assert_eq!(texture::extension("a.TGA", &bytes), Some(wanted));
    }
}

#[test]
fn psd_files_are_read_plain_or_packed_and_lose_their_white_matte() {
    assert_eq!(first_texel("a", &psd(3, &[1, 2, 3])), [1, 2, 3, 255]);
    assert_eq!(first_texel("a", &psd(3, &[204, 255, 224, 51, 9])), [0, 255, 100, 51]);
    assert_eq!(first_texel("a", &psd(1, &[70])), [70, 70, 70, 255]);
    // Two grey texels of 16 bits, in one row: a literal run of one byte, and a byte three times.
    let mut packed = psd(1, &[0]);
    packed[21] = 2;
    packed[23] = 16;
    packed[39] = 1;
    packed.extend([4, 0, 70, 254, 9]);
    assert_eq!(
        Texture::read("a", &packed).unwrap().levels,
        [[9, 70, 9, 70, 9, 70, 255, 255, 9, 9, 9, 9, 9, 9, 255, 255]]
    );
    packed[44] = 255;
    mentions(&Texture::read("a", &packed).unwrap_err().to_string(), &["damaged", "wrong length"]);
}

#[test]
fn an_alpha_of_all_zeros_is_opaque_only_in_tga_and_bmp() {
    let image = texture::RgbaImage::from_pixel(1, 1, [1, 2, 3, 0].into());
    let alphas = [ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::Png]
        .map(|it| first_texel("a.tga", &encoded(image.clone(), it))[3]);
    assert_eq!(alphas, [255, 255, 0]);
}

#[test]
fn png_files_that_we_write_read_back() {
    assert_eq!(first_texel("a", &texture::encode_png(1, 1, &[1, 2, 3, 4])), [1, 2, 3, 4]);
    assert_eq!(first_texel("a", &texture::encode_png(1, 1, &[1, 2, 3])), [1, 2, 3, 255]);
}

#[test]
fn hdr_and_float_dds_keep_values_above_white() {
    let hdr = encoded(image::Rgb32FImage::from_pixel(1, 1, [4.0, 2.0, 0.5].into()), ImageFormat::Hdr);
    let floats = dds([1; 3], 1, 0, four_cc(&[116, 0, 0, 0]), &words(&[4.0, 2.0, 0.5, 1.0].map(f32::to_bits)));
    for bytes in [hdr, floats] {
        let texture = Texture::read("a", &bytes).unwrap();
        assert_eq!(
            (texture.channel, &*texture.levels[0]),
            (ChannelType::Float16, &[0, 0x44, 0, 0x40, 0, 0x38, 0, 0x3C][..])
        );
    }
}

#[test]
fn a_dds_cube_and_volume_are_sorted_into_levels() {
    // Face f has four texels of f, and then a smaller level of 10 + f.
    let faces: Vec<u8> = (0..6).flat_map(|face| [vec![face; 16], vec![10 + face; 4]].concat()).collect();
    let cube = Texture::read("a", &dds([2, 2, 0], 2, CUBE, RGBA, &faces)).unwrap();
    assert_eq!((cube.is_cube, cube.size, cube.levels[0][16 * 5], cube.levels[1][4 * 5]), (true, [2, 2, 6], 5, 15));
    let volume =
        Texture::read("a", &dds([2; 3], 2, VOLUME, RGBA, &[vec![1; 16], vec![2; 16], vec![3; 4]].concat())).unwrap();
    assert_eq!(
        (volume.is_cube, volume.size, volume.levels[0][16], &*volume.levels[1]),
        (false, [2; 3], 2, &[3; 4][..])
    );
}

#[test]
fn grey_dds_files_are_grey_whatever_their_masks() {
    for mask in [0xFF, 0xFF00_0000] {
        assert_eq!(
            first_texel("a", &dds([1; 3], 1, 0, [0x2_0000, 0, 8, mask, mask, mask, 0], &[70])),
            [70, 70, 70, 255]
        );
    }
    assert_eq!(first_texel("a", &dds([1; 3], 1, 0, [0x2_0001, 0, 16, 0xFF, 0, 0, 0xFF00], &[70, 9])), [70, 70, 70, 9]);
}

#[test]
fn compressed_blocks_are_unpacked() {
    let red = [0, 0xF8, 0, 0, 0, 0, 0, 0];
    assert_eq!(first_texel("a", &dds([4, 4, 0], 1, 0, four_cc(b"DXT1"), &red)), [255, 0, 0, 255]);
    assert_eq!(first_texel("a", &ktx([4, 4], 1, [0, 0, 0x83F0], &red)), [255, 0, 0, 255]);
    // ETC: a base colour of 8, 4 and 0 fifteenths, to which the first modifier adds 2.
    assert_eq!(first_texel("a", &ktx([4, 4], 1, [0, 0, 0x9274], &[0x88, 0x44, 0, 0, 0, 0, 0, 0])), [138, 70, 2, 255]);
}

#[test]
fn a_dds_cube_keeps_its_blocks_but_one_channel_becomes_grey() {
    // Face f has four blocks of f, and then a smaller level of 10 + f.
    let faces: Vec<u8> = (0..6).flat_map(|face| [vec![face; 32], vec![10 + face; 8]].concat()).collect();
    let cube = Texture::read("a", &dds([8, 8, 0], 2, CUBE, four_cc(b"DXT1"), &faces)).unwrap();
    assert_eq!(cube.compression, Some(texture::BlockFormat::Bc1));
    let level = |first: u8, length| (first..first + 6).flat_map(|face| vec![face; length]).collect::<Vec<_>>();
    assert_eq!(cube.levels, [level(0, 32), level(10, 8)]);
    let one_channel = dds([4, 4, 0], 1, 0, four_cc(b"ATI1"), &[70, 70, 0, 0, 0, 0, 0, 0]);
    assert_eq!(first_texel("a", &one_channel), [70, 70, 70, 255]);
}

#[test]
fn ktx_rows_are_padded_and_a_cube_has_six_faces() {
    let rows = Texture::read("a", &ktx([1, 2], 1, [0x1401, 0x1907, 0], &[1, 2, 3, 0, 4, 5, 6, 0])).unwrap();
    assert_eq!(rows.levels, [[1, 2, 3, 255, 4, 5, 6, 255]]);
    let faces: Vec<u8> = (0..24).collect();
    let cube = Texture::read("a", &ktx([1, 1], 6, [0x1401, 0x1908, 0], &faces)).unwrap();
    assert_eq!((cube.is_cube, &*cube.levels[0]), (true, &faces[..]));
}

#[test]
fn an_unsupported_image_is_told_from_a_damaged_one() {
    for bytes in [
        b"text".into(),
        dds([4, 4, 0], 1, 0, four_cc(b"ABCD"), &[0; 8]),
        ktx([1, 1], 1, [0, 0, 7], &[0; 8]),
        psd(4, &[0; 4]),
    ] {
        assert!(matches!(Texture::read("a", &bytes), Err(DecodeError::Unsupported(_))), "{bytes:?}");
    }
    for (size, cause) in [([16_385, 1, 0], "limit of 16384"), ([16_384, 16_384, 0], "cut off")] {
        let fault = Texture::read("a", &dds(size, 1, 0, RGBA, &[0; 4])).unwrap_err();
        mentions(&fault.to_string(), &["damaged", cause]);
    }
}

#[test]
fn a_container_cut_at_any_byte_is_refused() {
    for bytes in
        [dds([2, 2, 0], 2, CUBE, RGBA, &[0; 120]), ktx([1, 1], 6, [0x1401, 0x1908, 0], &[0; 24]), psd(3, &[1, 2, 3])]
    {
        assert!(Texture::read("a", &bytes).is_ok());
        assert_eq!((0..bytes.len()).find(|&length| Texture::read("a", &bytes[..length]).is_ok()), None);
    }
}

#[test]
fn sixteen_bits_are_kept() {
    let grey = image::ImageBuffer::<image::Luma<u16>, _>::from_pixel(1, 1, [0x1234].into());
    let color = image::ImageBuffer::<image::Rgba<u16>, _>::from_pixel(1, 1, [0x1234, 1, 2, 0xFFFE].into());
    let as_grey = [0x34, 0x12, 0x34, 0x12, 0x34, 0x12, 0xFF, 0xFF];
    let as_color = [0x34, 0x12, 1, 0, 2, 0, 0xFE, 0xFF];
    for (bytes, wanted) in [
        (encoded(grey.clone(), ImageFormat::Png), as_grey),
        (encoded(grey, ImageFormat::Tiff), as_grey),
        (encoded(color.clone(), ImageFormat::Png), as_color),
        (encoded(color, ImageFormat::Tiff), as_color),
        (dds([1; 3], 1, 0, four_cc(&[36, 0, 0, 0]), &as_color), as_color),
    ] {
        let texture = Texture::read("a", &bytes).unwrap();
        assert_eq!((texture.channel, &*texture.levels[0]), (ChannelType::Unorm16, &wanted[..]));
    }
}
