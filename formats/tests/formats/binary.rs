use crate::support::*;
use vizir_formats::{
    animation::Clip,
    geometry::{FurtherInfluence, Geometry, LodRange},
};

/// A sample with the four bytes at `offset` replaced.
fn patched(name: &str, offset: usize, value: u32) -> Vec<u8> {
    patch(sample(name), offset, value)
}

fn patch(mut bytes: Vec<u8>, offset: usize, value: u32) -> Vec<u8> {
    bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
    bytes
}

#[test]
fn geometry_is_read_and_written_back() {
    let geometry = Geometry::read(&file(), &sample("hall.geo")).unwrap();
    assert_eq!((geometry.joints.len(), geometry.joints[1][13]), (2, -2.0));
    assert_eq!(geometry.positions, [[0.0; 3], [1.5, 0.0, 0.0], [0.0, 2.0, 0.0]]);
    assert_eq!(
        [geometry.normals[2], geometry.tangents[2], geometry.bitangents[2]],
        [[0, 0, 32767], [32767, 0, 0], [0, -32767, 0]]
    );
    assert_eq!([geometry.joint_indices[2], geometry.weights[2]], [[1, 0, 0, 0], [200 * 257, 55 * 257, 0, 0]]);
    assert_eq!(geometry.colors[2], [255, 128, 0, 64]);
    assert_eq!(
        (geometry.uvs[0][2], geometry.uvs[1][2], &*geometry.indices),
        ([0.0, 1.0], [0.5, 0.25], &[0, 1, 2, 1, 2][..])
    );
    let morph = &geometry.morphs[0];
    assert_eq!((&*morph.name, &*morph.vertices), ("Bent", &[2][..]));
    assert_eq!(morph.differences, [vec![[0.0, 0.0, 0.5]], vec![[0.0, -0.25, 0.0]], vec![], vec![]]);
    assert!(geometry.write() == sample("hall.geo"));
}

#[test]
fn a_stream_of_an_unknown_id_is_skipped() {
    let geometry = Geometry::read(&file(), &patched("hall.geo", 192, 99)).unwrap();
    assert_eq!((geometry.normals.len(), geometry.tangents.len()), (0, 3));
}

#[test]
fn invalid_geometry_is_refused() {
    let first_index = sample("hall.geo").windows(24).position(|it| it == words(&[5, 0, 1, 2, 1, 2])).unwrap() + 4;
    for (offset, value, cause) in [
        (0, 0, "does not start with H3DG"),
        (4, 6, "version 6; this Vizir reads version 5"),
        (8, u32::MAX, "at byte 12: the file is cut off"),
        (148, 99, "no positions"),
        (152, 8, "8 bytes a vertex"),
        (156, f32::NAN.to_bits(), "not a finite number"),
        (first_index, 3, "index 3 is past the 3 vertices"),
    ] {
        refused(Geometry::read(&file(), &patched("hall.geo", offset, value)), &["f: ", cause]);
    }
}

#[test]
fn levels_of_detail_follow_what_horde3d_reads() {
    let bytes = include_bytes!("../samples/v2/levels.geo");
    let start = 108;
    let geometry = Geometry::read(&file(), bytes).unwrap();
    let level = LodRange { batch: [0, 6], start: 0, count: 3, errors: [0.5, 0.75], distance: 0.25 };
    assert_eq!(geometry.lods_of([0, 6]), [level]);
    assert_eq!((geometry.lods_of([0, 3]), &*geometry.lod_indices), (&[][..], &[0, 1, 2][..]));
    assert!(geometry.write() == bytes);
    assert_eq!(Geometry::read(&file(), &bytes[..start]).unwrap().indices, geometry.indices);
    assert!((start + 4..bytes.len()).all(|length| Geometry::read(&file(), &bytes[..length]).is_err()));
    for (offset, value, cause) in [
        (4, 3, "version 3"),
        (24, 4, "outside its indices"),
        (28, f32::NAN.to_bits(), "level"),
        (36, f32::NAN.to_bits(), "level"),
        (44, 4, "index 4"),
    ] {
        refused(Geometry::read(&file(), &patch(bytes.to_vec(), start + offset, value)), &[cause]);
    }
}

#[test]
fn geometry_with_levels_of_version_1_is_read_without_them() {
    let old = Geometry::read(&file(), &sample("levels.geo")).unwrap();
    let new = Geometry::read(&file(), include_bytes!("../samples/v2/levels.geo")).unwrap();
    assert_eq!(old, Geometry { lods: Vec::new(), lod_indices: Vec::new(), ..new });
}

#[test]
fn a_wide_skin_follows_what_horde3d_reads() {
    let bytes = include_bytes!("../samples/v2/skin.geo");
    let geometry = Geometry::read(&file(), bytes).unwrap();
    assert_eq!([geometry.joint_indices[1], geometry.weights[1]], [[300, 1, 2, 3], [32769, 10922, 10922, 10922]]);
    assert_eq!(geometry.further_influences, [FurtherInfluence { vertex: 1, joint: 4, weight: 13107 }]);
    let influences: Vec<_> = geometry.influences(1).map(|it| (it.joint, (it.weight * 1000.0).round())).collect();
    assert_eq!(influences, [(300, 400.0), (1, 133.0), (2, 133.0), (3, 133.0), (4, 200.0)]);
    assert_eq!(geometry.influences(0).count(), 1);
    assert!(geometry.write() == bytes);

    let further = bytes.len() - 8;
    assert!((further - 4..bytes.len()).all(|length| Geometry::read(&file(), &bytes[..length]).is_err()));
    refused(Geometry::read(&file(), &patch(bytes.to_vec(), further, 2)), &["no skinned vertex"]);
    let heavy = FurtherInfluence { vertex: 1, joint: 4, weight: 40_000 };
    let overweight = Geometry { further_influences: vec![heavy; 2], ..geometry };
    refused(Geometry::read(&file(), &overweight.write()), &["more than 1"]);
}

#[test]
fn a_clip_is_read_and_written_back() {
    let clip = Clip::read(&file(), &sample("hall.anim")).unwrap();
    let shapes: Vec<_> = clip.tracks.iter().map(|it| (&*it.name, it.samples.len(), &*it.cuts)).collect();
    assert_eq!((clip.frames, shapes), (3, vec![("Hook", 3, &[2][..]), ("Bend", 1, &[])]));
    let second = clip.tracks[0].samples[1];
    assert_eq!(
        (second.rotation, second.translation, second.scale),
        ([0.0, 0.0, 0.0, 1.0], [2.0, 0.0, 0.0], [1.0, 1.0, 2.0])
    );
    assert!(clip.write() == sample("hall.anim"));
}

#[test]
fn a_track_blends_between_frames_and_holds_before_a_cut() {
    let clip = Clip::read(&file(), &sample("hall.anim")).unwrap();
    let xs = [-3.0, 0.25, 1.9, 2.0 - 1e-12, 9.0].map(|frame| clip.tracks[0].at(frame).translation.x);
    assert_eq!((xs, clip.tracks[1].at(1.5).translation.x), ([0.0, 0.5, 2.0, 10.0, 10.0], 0.25));
}

#[test]
fn a_clip_without_cuts_holds_no_addition() {
    let mut clip = Clip::read(&file(), &sample("hall.anim")).unwrap();
    clip.tracks[0].cuts.clear();
    assert!(clip.write() == patched("hall.anim", 8, 2)[..16 + 2 * 257 + 4 * 40]);
}

#[test]
fn a_track_repeats_by_its_periods() {
    let mut clip = Clip::read(&file(), &sample("hall.anim")).unwrap();
    clip.tracks[0].periods = [2, 1];
    let bytes = clip.write();
    assert_eq!(Clip::read(&file(), &bytes).unwrap(), clip);
    assert_eq!([-3.5, 0.5, 2.0, 7.25].map(|frame| (clip.tracks[0].wrapped(frame) * 4.0).round()), [2.0, 2.0, 8.0, 5.0]);
    assert!((0..bytes.len()).all(|length| Clip::read(&file(), &bytes[..length]).is_err()));
    clip.tracks[0].periods = [0, 3];
    refused(Clip::read(&file(), &clip.write()), &["period", "\"Hook\""]);
}

#[test]
fn a_clip_of_version_2_has_no_flags() {
    let new = sample("hall.anim");
    let old = [b"H3DA", &words(&[2, 1, 3])[..], &new[16..272], &new[273..393]].concat();
    assert_eq!(Clip::read(&file(), &old).unwrap().tracks[0].samples[2].translation, [10.0, 0.0, 0.0]);
}

#[test]
fn an_invalid_clip_is_refused() {
    for (offset, value, cause) in [
        (4, 4, "version 4; this Vizir reads version 2, 3"),
        (8, u32::MAX, "cut off"),
        (12, 0, "\"Hook\" is empty"),
        (273, f32::INFINITY.to_bits(), "not finite"),
        (sample("hall.anim").len() - 8, 3, "cuts of track \"Hook\""),
    ] {
        refused(Clip::read(&file(), &patched("hall.anim", offset, value)), &["f: ", cause]);
    }
}

#[test]
fn a_file_cut_at_any_byte_is_refused() {
    let geometry = sample("hall.geo");
    let clip = sample("hall.anim");
    assert!((0..geometry.len()).all(|length| Geometry::read(&file(), &geometry[..length]).is_err()));
    assert!((0..clip.len()).all(|length| Clip::read(&file(), &clip[..length]).is_err()));
}
