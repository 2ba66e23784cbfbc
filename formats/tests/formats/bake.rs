use crate::support::*;
use vizir_formats::bake::{Bake, BakeVersion, checkpoint::Checkpoint, pack_rgb9e5, unpack_rgb9e5};

/// The samples are of a square named Wall, 2 m wide, under an ambient light of 0.5, with a moving node named Cart.
#[test]
fn the_sample_of_each_version_is_read_and_written_back() {
    let v2 = include_bytes!("../samples/v2/wall.bake").to_vec();
    for (bytes, version) in [(sample("wall.bake"), BakeVersion::V1), (v2, BakeVersion::V2)] {
        let bake = Bake::read(&file(), &bytes).unwrap();
        assert_eq!(bake.version, version);
        assert_eq!((&*bake.moving[0], &*bake.inputs[0].name, bake.inputs[0].world[11]), ("Cart", "Wall", -1.0));
        assert_eq!((bake.size, bake.layouts[0].corners.len(), bake.placements.len()), ([3, 3], 4, 1));
        assert_eq!([bake.texels[4], bake.grid.light[0]].map(unpack_rgb9e5), [[0.5; 3]; 2]);
        assert!(bake.write() == bytes);
    }
}

#[test]
fn a_checkpoint_gives_back_its_whole_batches_to_the_same_bake_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wall.bake.unfinished");
    let next_batch = |checkpoint: &mut Checkpoint| {
        let mut batch = [0; 9];
        checkpoint.read_batch(&mut batch).unwrap().then_some(batch)
    };
    // 0xcbf43926 is the check value of CRC-32. The second batch is cut off.
    let stored = [b"VZBJ", &words(&[1, 7])[..], b" --rays 16\n123456789", &words(&[0xcbf4_3926])].concat();
    std::fs::write(&path, [&stored[..], b"1234"].concat()).unwrap();

    let mut checkpoint = Checkpoint::open(&path, 7, " --rays 16").unwrap();
    assert_eq!([(); 2].map(|()| next_batch(&mut checkpoint)), [Some(*b"123456789"), None]);
    checkpoint.write_batch(b"123456789").unwrap();
    let refusal = |options| Checkpoint::open(&path, 7, options).err().unwrap().to_string();
    assert!(refusal(" --rays 16").contains("another bake"));
    drop(checkpoint);
    assert!(std::fs::read(&path).unwrap() == [&stored[..], &stored[stored.len() - 13..]].concat());
    assert!(refusal(" --rays 32").contains("with --rays 16"));
    assert_eq!(next_batch(&mut Checkpoint::open(&path, 8, " --rays 16").unwrap()), None);
}

#[test]
fn a_damaged_newer_or_inconsistent_bake_is_refused() {
    let whole = sample("wall.bake");
    refused(Bake::read(&file(), &whole[..whole.len() - 1]), &["damaged or cut off"]);
    refused(Bake::read(&file(), &[b"VZBK", &words(&[3])[..], &whole[8..]].concat()), &["version 3"]);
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
        let [red, green, blue] = unpack_rgb9e5(pack_rgb9e5([light, light / 2.0, -1.0]));
        assert!((red / light - 1.0).abs() < 0.002 && (green / light - 0.5).abs() < 0.002 && blue == 0.0, "{light}");
    }
    assert_eq!(unpack_rgb9e5(pack_rgb9e5([f32::INFINITY, f32::NAN, 0.0])), [65_024.0, 0.0, 0.0]);
}
