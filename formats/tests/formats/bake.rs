use crate::support::*;
use vizir_formats::bake::{Bake, pack, unpack};

/// The sample is of a square named Wall, 2 m wide, under an ambient light of 0.5, with a moving node named Cart.
#[test]
fn the_sample_is_read_and_written_back() {
    let bake = Bake::read(&file(), &sample("wall.bake")).unwrap();
    assert_eq!((&*bake.moving[0], &*bake.inputs[0].name, bake.inputs[0].world[11]), ("Cart", "Wall", -1.0));
    assert_eq!((bake.size, bake.layouts[0].corners.len(), bake.placements.len()), ([3, 3], 4, 1));
    assert_eq!([bake.texels[4], bake.grid.light[0]].map(unpack), [[0.5; 3]; 2]);
    assert!(bake.write() == sample("wall.bake"));
}

#[test]
fn a_damaged_newer_or_unsound_bake_is_refused() {
    let whole = sample("wall.bake");
    refused(Bake::read(&file(), &whole[..whole.len() - 1]), &["damaged or cut off"]);
    refused(Bake::read(&file(), &[b"VZBK", &words(&[2])[..], &whole[8..]].concat()), &["version 2"]);
    let changes: [fn(&mut Bake); 4] = [
        |it| it.size[0] = u32::MAX,
        |it| it.grid.size[1] += 1,
        |it| it.placements[0].layout = 1,
        |it| it.layouts[0].indices[0] = 4,
    ];
    for change in changes {
        let mut bake = Bake::read(&file(), &whole).unwrap();
        change(&mut bake);
        refused(Bake::read(&file(), &bake.write()), &["do not fit together"]);
    }
}

#[test]
fn packed_light_keeps_nine_bits_of_its_brightest_channel() {
    for light in [1e-4, 0.3, 0.99902, 0.9999, 1.0, 511.9, 6e4] {
        let [red, green, blue] = unpack(pack([light, light / 2.0, -1.0]));
        assert!((red / light - 1.0).abs() < 0.002 && (green / light - 0.5).abs() < 0.002 && blue == 0.0, "{light}");
    }
    assert_eq!(unpack(pack([f32::INFINITY, f32::NAN, 0.0])), [65_024.0, 0.0, 0.0]);
}
