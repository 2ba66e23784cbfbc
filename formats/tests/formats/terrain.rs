//! The files of `<Terrain>` nodes.

use crate::support::*;
use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, LumaA, Rgb};
use vizir_formats::{
    Result, Warnings,
    scene::{
        Kind, SceneFile,
        terrain::{Terrain, TerrainMode},
    },
    texture::HeightMap,
};

fn saved(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn read(image: impl Into<DynamicImage>, packed: bool) -> Result<Vec<u16>> {
    HeightMap::read(&file(), "map.png", &saved(image, ImageFormat::Png), packed).map(|heights| heights.values)
}

#[test]
fn a_terrain_keeps_its_attributes_and_lists_its_resources() {
    let scene = clean(SceneFile::read, sample("land.scene.xml"));
    for mut scene in [clean(SceneFile::read, scene.write()), scene] {
        let [land, hill] = &mut scene.root.children[..] else { panic!() };
        assert_eq!(land.kind.resources(), ["height.png", "color.png", "land.material.xml"]);
        assert!(matches!(&land.kind, Kind::Terrain(it) if it.mode == TerrainMode::Columns && it.periodic));
        assert_eq!(hill.kind, Kind::Terrain(Terrain { heightmap: "hill.png".into(), ..Terrain::default() }.into()));
    }
}

#[test]
fn bad_attributes_are_refused_with_their_line() {
    for (attributes, words) in [
        ("", "needs the attribute heightmap"),
        (r#"heightmap="h.png" mode="voxels""#, "\"voxels\" is not one of Smooth, Columns"),
        (r#"heightmap="h.png" periodic="yes""#, "periodic of <Terrain>"),
        (r#"heightmap="h.png" sy="0""#, "sy is 0"),
    ] {
        let text = format!("<Group>\n<Terrain {attributes}/></Group>");
        refused(SceneFile::read(&file(), text.as_bytes(), &mut Warnings::default()), &["f:2", words]);
    }
}

#[test]
fn heights_count_from_the_formats_maximum_however_the_grey_is_saved() {
    let byte = |x: u32| [0, 51, 255u8][x as usize];
    let wanted = [0, 13_107, 65_535];
    assert_eq!(read(ImageBuffer::from_fn(3, 1, |x, _| Luma([byte(x)])), false).unwrap(), wanted);
    assert_eq!(read(ImageBuffer::from_fn(3, 1, |x, _| LumaA([byte(x), 7])), false).unwrap(), wanted);
    for packed in [false, true] {
        assert_eq!(read(ImageBuffer::from_fn(3, 1, |x, _| Rgb([byte(x); 3])), packed).unwrap(), wanted);
        assert_eq!(read(ImageBuffer::from_pixel(1, 1, Rgb([12_345u16; 3])), packed).unwrap(), [12_345]);
    }
    let fine = HeightMap { size: [2, 2], values: vec![1, 258, 40_001, 65_534] };
    assert_eq!(HeightMap::read(&file(), "map.png", &fine.write(), false).unwrap(), fine);
    assert_eq!(read(ImageBuffer::from_pixel(1, 1, Rgb([1u8, 2, 99])), true).unwrap(), [258]);
}

#[test]
fn what_is_no_height_map_is_refused() {
    refused(read(ImageBuffer::from_fn(3, 1, |x, _| Rgb([0, 0, x as u8 / 2])), false), &["f: ", "grey", "pixel 2, 0"]);
    refused(read(ImageBuffer::from_pixel(8193, 1, Luma([0u8])), false), &["8193 by 1", "8192"]);
    let floats = saved(ImageBuffer::from_pixel(1, 1, Rgb([900f32; 3])), ImageFormat::Hdr);
    refused(HeightMap::read(&file(), "map.hdr", &floats, false), &["16-bit"]);
    let whole = HeightMap { size: [64; 2], values: (0..4096).collect() }.write();
    refused(HeightMap::read(&file(), "map.png", &whole[..whole.len() / 2], false), &["damaged"]);
    refused(HeightMap::read(&file(), "map.raw", &[1; 32], false), &["grey PNG"]);
}
