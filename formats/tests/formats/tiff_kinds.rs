use vizir_formats::texture::{DecodeError, Texture};

const BITS: u16 = 258;
const PHOTOMETRIC: u16 = 262;
const BANDS: u16 = 277;
const PLANAR: u16 = 284;
const PALETTE: u16 = 320;
const EXTRA: u16 = 338;
const FORMAT: u16 = 339;
const SUBSAMPLING: u16 = 530;

type Tags<'a> = &'a [(u16, &'a [u16])];
type Planes<'a> = &'a [&'a [u8]];

/// An uncompressed file of two texels, one above the other, with a strip for each plane.
fn tiff(is_big_endian: bool, tags: Tags, planes: Planes) -> Vec<u8> {
    let short = |value: u16| if is_big_endian { value.to_be_bytes() } else { value.to_le_bytes() };
    let long = |value: usize| if is_big_endian { (value as u32).to_be_bytes() } else { (value as u32).to_le_bytes() };
    let mut data = planes.concat();
    let lengths = vec![planes[0].len() as u16; planes.len()];
    let offsets: Vec<u16> = (0..planes.len() as u16).map(|plane| 8 + plane * lengths[0]).collect();
    let mut tags = [tags, &[(256, &[1]), (257, &[2]), (273, &offsets), (279, &lengths)]].concat();
    tags.sort();
    let mut directory = short(tags.len() as u16).to_vec();
    for (tag, values) in tags {
        let mut bytes: Vec<u8> = values.iter().copied().flat_map(short).collect();
        if bytes.len() > 4 {
            let offset = long(8 + data.len());
            data.append(&mut bytes);
            bytes.extend(offset);
        }
        bytes.resize(4, 0);
        directory.extend([&short(tag)[..], &short(3), &long(values.len()), &bytes].concat());
    }
    let order = if is_big_endian { b"MM" } else { b"II" };
    [&order[..], &short(42), &long(8 + data.len()), &data, &directory, &[0; 4]].concat()
}

fn texels(file: &[u8]) -> Result<Vec<u8>, DecodeError> {
    Ok(Texture::read("a.tif", file)?.into_image().to_vec())
}

#[test]
fn each_kind_of_colour_and_depth_gives_its_texels() {
    let palette = [0, 0xFFFF, 0, 0, 0, 0, 0x8080, 0, 0, 0, 0, 0x4040];
    let half = 0x38;
    let cases: [(Tags, Planes, _); 13] = [
        (&[(PHOTOMETRIC, &[1])], &[&[0x80, 0]], [[255; 4], [0, 0, 0, 255]]),
        (&[(PHOTOMETRIC, &[0])], &[&[0x80, 0]], [[0, 0, 0, 255], [255; 4]]),
        (&[(PHOTOMETRIC, &[1]), (BITS, &[4])], &[&[0x30, 0xC0]], [[51, 51, 51, 255], [204, 204, 204, 255]]),
        (
            &[(PHOTOMETRIC, &[3]), (BITS, &[2]), (PALETTE, &palette)],
            &[&[0x40, 0xC0]],
            [[255, 0, 0, 255], [0, 0, 64, 255]],
        ),
        (
            &[(PHOTOMETRIC, &[1]), (BITS, &[8]), (BANDS, &[2]), (EXTRA, &[2])],
            &[&[9, 99, 200, 0]],
            [[9, 9, 9, 99], [200, 200, 200, 0]],
        ),
        (
            &[(PHOTOMETRIC, &[0]), (BITS, &[16]), (BANDS, &[2]), (EXTRA, &[2])],
            &[&[5, 5, 7, 7, 0, 0, 255, 255]],
            [[250, 250, 250, 7], [255; 4]],
        ),
        (
            &[(PHOTOMETRIC, &[2]), (BITS, &[8]), (BANDS, &[4]), (EXTRA, &[1])],
            &[&[10, 20, 51, 51, 0, 0, 0, 0]],
            [[50, 100, 255, 51], [0; 4]],
        ),
        (
            &[(PHOTOMETRIC, &[2]), (BITS, &[8]), (BANDS, &[5]), (EXTRA, &[0, 0])],
            &[&[1, 2, 3, 4, 5, 6, 7, 8, 9, 9]],
            [[1, 2, 3, 255], [6, 7, 8, 255]],
        ),
        (
            &[(PHOTOMETRIC, &[2]), (BITS, &[8]), (BANDS, &[3]), (PLANAR, &[2])],
            &[&[1, 2], &[3, 4], &[5, 6]],
            [[1, 3, 5, 255], [2, 4, 6, 255]],
        ),
        (
            &[(PHOTOMETRIC, &[5]), (BITS, &[8]), (BANDS, &[5]), (EXTRA, &[2])],
            &[&[255, 0, 0, 51, 77, 0, 51, 0, 0, 255]],
            [[0, 204, 204, 77], [255, 204, 255, 255]],
        ),
        (
            &[(PHOTOMETRIC, &[6]), (BITS, &[8]), (BANDS, &[3]), (SUBSAMPLING, &[1, 1])],
            &[&[76, 85, 255, 90, 128, 128]],
            [[254, 0, 0, 255], [90, 90, 90, 255]],
        ),
        (
            &[(PHOTOMETRIC, &[1]), (BITS, &[16]), (FORMAT, &[3])],
            &[&[half, half, 0, 0]],
            [[134, 134, 134, 255], [0, 0, 0, 255]],
        ),
        (&[(PHOTOMETRIC, &[1]), (BITS, &[32])], &[&[9, 9, 9, 9, 255, 255, 255, 255]], [[9, 9, 9, 255], [255; 4]]),
    ];
    for (tags, planes, wanted) in cases {
        for is_big_endian in [false, true] {
            assert_eq!(texels(&tiff(is_big_endian, tags, planes)), Ok(wanted.concat()), "{tags:?}");
        }
    }
}

#[test]
fn a_damaged_file_is_told_from_one_of_a_kind_that_is_not_read() {
    let is_damaged = |file: &[u8]| matches!(texels(file).unwrap_err(), DecodeError::Damaged(_));
    assert!(!is_damaged(&tiff(false, &[(PHOTOMETRIC, &[8]), (BITS, &[8]), (BANDS, &[3])], &[&[0; 6]])));
    assert!(!is_damaged(&tiff(false, &[(PHOTOMETRIC, &[1]), (BITS, &[12])], &[&[0; 4]])));
    assert!(is_damaged(&tiff(false, &[(PHOTOMETRIC, &[2]), (BITS, &[8])], &[&[0; 2]])));
    assert!(is_damaged(&tiff(false, &[(PHOTOMETRIC, &[3]), (BITS, &[8]), (PALETTE, &[0; 6])], &[&[0; 2]])));
    let whole = tiff(false, &[(PHOTOMETRIC, &[3]), (PALETTE, &[0; 6])], &[&[0; 2]]);
    assert!((0..whole.len()).all(|length| is_damaged(&whole[..length])));
}
