use crate::support::*;
use glam::{IVec3, Vec2, Vec3};
use vizir_formats::bake::{
    Bake, BakeMode, BakeVersion,
    cells::{CellPlane, DividedCell},
    checkpoint::Checkpoint,
    pack_rgb9e5, unpack_rgb9e5,
};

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

const V3: &[u8] = include_bytes!("../samples/v3/wall.bake");

/// The sample is of the same wall under an environment, with a sheet standing out from it at x = 0.25, and a lamp.
#[test]
fn the_sample_of_version_3_has_each_side_of_its_sheet_apart() {
    let bake = Bake::read(&file(), V3).unwrap();
    assert_eq!((bake.version, bake.has_environment), (BakeVersion::V3, true));
    assert_eq!(bake.mode, BakeMode { is_physical: true, has_live_lamps: true, has_sky: false });
    let patch = bake.patch(bake.patches[0].index).unwrap();
    let [dark, bright] = [0.2, 0.3].map(|x| patch.irradiance(Vec2::new(x, 0.5), Vec3::ZERO).x);
    assert!(bright > 1.2 * dark, "{dark} and {bright}");
    assert!(!bake.divided_cells.is_empty() && bake.write() == V3);

    let changes: [fn(&mut Bake); 6] = [
        |it| it.patches.last_mut().unwrap().index = u32::MAX,
        |it| it.patches.push(it.patches[0]),
        |it| it.patches[0].regions[0] = 16,
        |it| it.divided_cells.last_mut().unwrap().index = u32::MAX,
        |it| it.divided_cells[0].regions[0] = 0,
        |it| it.divided_cells[0].planes[0].0[0] = 512,
    ];
    for change in changes {
        let mut bake = bake.clone();
        change(&mut bake);
        refused(Bake::read(&file(), &bake.write()), &["do not fit together"]);
    }
}

#[test]
fn a_stored_plane_is_within_a_hundredth_of_a_cell_whichever_way_it_faces() {
    for number in 0..7 * 7 * 7 {
        let along = IVec3::new(number % 7, number / 7 % 7, number / 49).as_vec3() - 3.0;
        let Some(normal) = along.try_normalize() else { continue };
        let point = Vec3::new(0.45, -0.4, 0.35);
        let planes = [CellPlane::new(normal, normal.dot(point)), CellPlane::NONE, CellPlane::NONE];
        let regions = [1, DividedCell::substitute(IVec3::new(2, -1, 0)), 2, 2, 2, 2, 2, 2];
        let cell = DividedCell { index: 0, planes, regions, padding: 0 };
        let probes = |distance: f32| Vec::from_iter(cell.probes_at(point + 0.5 + distance * normal, &[]));
        assert_eq!([probes(-0.008), probes(0.008)], [[(IVec3::ZERO, 1.0)], [(IVec3::new(2, -1, 0), 1.0)]], "{normal}");
    }
}

#[test]
fn version_4_has_the_layers_of_a_sky() {
    let bytes = include_bytes!("../samples/v4/wall.bake");
    let mut bake = Bake::read(&file(), bytes).unwrap();
    assert_eq!((bake.version, bake.mode.has_sky, bake.layers().count()), (BakeVersion::V4, true, 3));
    assert!(bake.write() == bytes);
    bake.sky_layers.as_mut().unwrap().bounced.probes.pop();
    refused(Bake::read(&file(), &bake.write()), &["do not fit together"]);
}

/// The sample is of the same wall under a lamp. A sheet stands out from its upper half, and so ends within cells.
#[test]
fn version_5_hides_the_probes_behind_a_sheet_and_not_those_beyond_its_edge() {
    let bytes = include_bytes!("../samples/v5/wall.bake");
    let bake = Bake::read(&file(), bytes).unwrap();
    assert!(bake.version == BakeVersion::V5 && bake.write() == bytes);
    // In this cell the sheet stands at x = 0.7, above y = 0.44.
    let cell = bake.divided_cell(13).unwrap();
    let from_the_left = |y: f32| -> f32 {
        let probes = cell.probes_at(Vec3::new(0.75, y, 0.5), bake.occluders_of(13));
        probes.filter(|(offset, _)| offset.x == 0).map(|(_, weight)| weight).sum()
    };
    assert!(from_the_left(0.7) < 1e-6 && (from_the_left(0.2) - 0.25).abs() < 1e-6);

    let changes: [fn(&mut Bake); 5] = [
        |it| it.occluders.last_mut().unwrap().index = u32::MAX,
        |it| it.occluders.reverse(),
        |it| it.occluders = vec![it.occluders[0]; 4],
        |it| it.occluders[0].axis = 3,
        |it| it.occluders[0].mask[8] = 512,
    ];
    for change in changes {
        let mut bake = bake.clone();
        change(&mut bake);
        refused(Bake::read(&file(), &bake.write()), &["do not fit together"]);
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
    refused(Bake::read(&file(), &[b"VZBK", &words(&[6])[..], &whole[8..]].concat()), &["version 6"]);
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
