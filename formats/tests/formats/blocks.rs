use crate::support::*;
use glam::{DVec3, IVec2, IVec3};
use proptest::{prelude::*, test_runner::RngSeed};
use std::collections::HashMap;
use vizir_formats::{
    Warnings,
    region::{
        self, Block, Coat, Region, RegionHeader,
        lattice::{self, Cell, KINDS},
    },
    scene::{SceneFile, blocks::BlockMaterialDesc},
};

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

fn cell(a: i32, b: i32, h: i32, kind: u8) -> Cell {
    Cell { knot: IVec3::new(a, b, h), kind }
}

fn points(cell: Cell, polygon: &[IVec3]) -> Vec<DVec3> {
    cell.corners(polygon).map(|corner| lattice::space_from_lattice(1.0) * corner).collect()
}

/// Returns the polygon's normal, scaled to twice its area.
fn area(polygon: &[DVec3]) -> DVec3 {
    polygon[1..].windows(2).map(|pair| (pair[0] - polygon[0]).cross(pair[1] - polygon[0])).sum()
}

/// Returns a polyhedron's volume, and asserts that it is closed. Its polygons must face outwards.
fn volume(polygons: impl Iterator<Item = Vec<DVec3>> + Clone) -> f64 {
    assert!(polygons.clone().map(|it| area(&it)).sum::<DVec3>().length() < 1e-9);
    polygons.map(|it| (it[0] - DVec3::ONE).dot(area(&it)) / 6.0).sum()
}

fn contains(mut polygons: impl Iterator<Item = Vec<DVec3>>, point: DVec3) -> bool {
    polygons.all(|it| area(&it).dot(point - it[0]) < 0.0)
}

#[test]
fn the_shapes_have_the_stated_corners_and_a_tooth_is_regular() {
    // In thirds: the bottom, then the top.
    type Corners = &'static [[i32; 2]];
    let stated: [(Corners, Corners); 5] = [
        (&[[0, 0], [3, 0], [0, 3]], &[[1, 1]]),
        (&[[3, 0], [3, 3], [0, 3]], &[[2, 2]]),
        (&[[0, 0], [3, 0]], &[[0, 0], [2, -1], [3, 0], [1, 1]]),
        (&[[0, 0], [0, 3]], &[[0, 0], [1, 1], [0, 3], [-1, 2]]),
        (&[[3, 0], [0, 3]], &[[3, 0], [2, 2], [0, 3], [1, 1]]),
    ];
    for (kind, (bottom, top)) in (0..).zip(stated) {
        let this = cell(0, 0, 0, kind);
        let shape = cell(0, 0, 0, kind).shape();
        let wanted = bottom.iter().map(|&[a, b]| [2 * a, 2 * b, 0]).chain(top.iter().map(|&[a, b]| [2 * a, 2 * b, 6]));
        let got: std::collections::BTreeSet<_> = shape.faces.concat().iter().map(IVec3::to_array).collect();
        assert_eq!(got, wanted.collect());
        assert_eq!([shape.faces.len(), shape.fragments.len()], if kind < 2 { [4, 3] } else { [7, 4] });
        for face in shape.faces.iter().map(|face| points(this, face)).filter(|_| kind < 2) {
            assert!((0..3).all(|at| (face[at].distance(face[(at + 1) % 3]) - 1.0).abs() < 1e-12));
        }
    }
    let point = lattice::space_from_lattice(2.0) * DVec3::new(1.0, 2.0, 3.0);
    assert!(point.abs_diff_eq(2.0 * DVec3::new(2.0, 3.0 * (2.0f64 / 3.0).sqrt(), -3.0f64.sqrt()), 1e-12));
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn all_fragments_have_one_volume_and_a_knot_has_that_of_its_rhombus(a in -50..50, b in -50..50, h in 0..50) {
let each = 2.0f64.sqrt() / 12.0 / 3.0;
let mut sum = 0.0;
        for this in (0..KINDS).map(|kind| cell(a, b, h, kind)) {
            for sides in &this.shape().fragments {
                prop_assert!((volume(sides.iter().map(|side| points(this, &side.corners))) - each).abs() < 1e-9);
            }
            let whole = volume(this.shape().faces.iter().map(|face| points(this, face)));
            prop_assert!((whole - each * this.shape().fragments.len() as f64).abs() < 1e-9);
            sum += whole;
        }
        prop_assert!((sum - 0.75f64.sqrt() * (2.0f64 / 3.0).sqrt()).abs() < 1e-9);
    }

    #[test]
    fn every_point_lies_in_exactly_one_block_and_one_fragment(lattice_point in prop::array::uniform3(-40.0..40.0)) {
let lattice_point = DVec3::from(lattice_point);
let mut blocks = Vec::new();
let mut fragments = Vec::new();
        let point = lattice::space_from_lattice(1.0) * lattice_point;
        for step in (0..135).map(|at| cell(at % 3 - 1, at / 3 % 3 - 1, at / 9 % 3 - 1, (at / 27) as u8)) {
            let near = step.moved(lattice_point.floor().as_ivec3());
            blocks.extend(contains(near.shape().faces.iter().map(|face| points(near, face)), point).then_some(near));
            for (index, sides) in (0..).zip(&near.shape().fragments) {
                let is_inside = contains(sides.iter().map(|side| points(near, &side.corners)), point);
                fragments.extend(is_inside.then_some((near, index)));
            }
        }
        prop_assert_eq!((blocks, fragments), (vec![lattice::locate(lattice_point).0], vec![lattice::locate(lattice_point)]));
    }
}

#[test]
fn every_side_is_covered_exactly_by_those_of_its_neighbours() {
    let sorted = |corners: &[IVec3], knot: IVec3| {
        corners.iter().map(|corner| (corner + 6 * knot).to_array()).collect::<std::collections::BTreeSet<_>>()
    };
    for this in (0..KINDS).map(|kind| cell(0, 0, 0, kind)) {
        for (index, side) in (0..).zip(&this.shape().fragments).flat_map(|(at, it)| it.iter().map(move |it| (at, it))) {
            let covered: DVec3 = side.facets.iter().map(|facet| area(&points(this, &facet.corners))).sum();
            assert!(covered.abs_diff_eq(area(&points(this, &side.corners)), 1e-12));
            for facet in &side.facets {
                let (other, fragment) = facet.across;
                let mut theirs = other.shape().fragments[usize::from(fragment)].iter().flat_map(|side| &side.facets);
                let back = theirs.find(|it| sorted(&it.corners, other.knot) == sorted(&facet.corners, this.knot));
                assert_eq!(back.map(|it| it.across), Some((this.moved(-other.knot), index)));
                assert_eq!(side.face.is_none(), other == this);
            }
        }
        assert_eq!(this.shape().joints.len(), if this.kind < 2 { 6 } else { 8 });
    }
}

fn names(list: &str) -> Vec<String> {
    list.split(' ').map(String::from).collect()
}

/// Returns one of 65,535 different blocks, or for 0 the empty one.
fn numbered_block(number: u16) -> Block {
    let mut block = Block::of([1 + (number % 2) as u8; 4]);
    block.fragments[0].coats[0] = Coat { kind: 4, color: [number as u8, (number >> 8) as u8, 0] };
    if number == 0 { Block::EMPTY } else { block }
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn a_region_keeps_what_is_set_tells_what_changed_and_survives_its_file(
        variety in prop::sample::select(vec![2u16, 4, 20, 60000]),
        edits in prop::collection::vec((-32..-26, 32..38, 0..12, 0..KINDS, any::<u16>()), 1..900),
    ) {
let mut region = Region::default();
let mut model = HashMap::new();
let key = IVec2::new(-1, 1);
        for edits in edits.chunks(150) {
let old = region.clone();
let before = model.clone();
            for &(a, b, h, kind, number) in edits {
                region.set(cell(a, b, h, kind), &numbered_block(number % variety));
                model.insert(cell(a, b, h, kind), number % variety);
            }
            let changed = model.iter().filter(|(cell, new)| before.get(cell).unwrap_or(&0) != *new).map(|it| *it.0);
            let reported: std::collections::HashSet<_> = region.differences(&old, key).flatten().collect();
            prop_assert_eq!(reported, changed.collect());
        }
        region.compact();
        let read = Region::read(&file(), &region.write(&names("a b")), &names("a b")).unwrap();
        prop_assert_eq!(read.differences(&region, key).count(), 0);
        for (&cell, &number) in &model {
            let used = model.iter().filter(|(it, number)| it.knot.truncate() == cell.knot.truncate() && **number > 0);
            let height = used.map(|(it, _)| it.knot.z + 1).max().unwrap_or(0);
            prop_assert_eq!((read.get(cell), [region.height(cell.knot), read.height(cell.knot)]), (&numbered_block(number), [height; 2]));
        }
    }
}

#[test]
fn version_1_of_a_region_is_read_with_its_materials_by_name() {
    let mut region = Region::read(&file(), &sample("0_0.region"), &names("glass unused clay stone")).unwrap();
    let materials = |cell| region.get(cell).fragments.map(|it| it.material);
    assert_eq!([materials(cell(0, 0, 0, 0)), materials(cell(31, 2, 0, 4))], [[4; 4], [4, 3, 1, 3]]);
    assert_eq!((materials(cell(5, 5, 9, 1)), region.get(cell(5, 5, 9, 1)).is_whole()), ([0, 3, 0, 0], false));
    assert_eq!(region.get(cell(0, 0, 0, 0)).fragments[1].coats[1], Coat { kind: 4, color: [255, 0, 0] });
    assert_eq!(region.get(cell(0, 0, 0, 0)).glue, [0, 0, 0, 3, 0, 0, 0, 0]);
    assert_eq!((region.top(), region.take_unsettled(IVec2::ZERO).collect()), (10, vec![cell(5, 5, 9, 1)]));
    refused(Region::read(&file(), &sample("0_0.region"), &names("glass stone")), &["f: ", "\"clay\"", "glass, stone"]);
}

#[test]
fn any_damage_to_a_region_is_found_and_a_forged_one_cannot_crash_the_reader() {
    let bytes = sample("0_0.region");
    let known = names("glass clay stone");
    for at in 0..bytes.len() {
        let mut bad = bytes.clone();
        bad[at] ^= 1 << (at % 8);
        assert!(
            RegionHeader::read(&file(), &bad, &known).is_err()
                && RegionHeader::read(&file(), &bytes[..at], &known).is_err()
        );
        let (rest, sum) = bad.split_last_chunk_mut().unwrap();
        *sum = crc32fast::hash(rest).to_le_bytes();
        if let Ok(region) = Region::read(&file(), &bad, &known) {
            assert!(Region::read(&file(), &region.write(&known), &known).is_ok());
        }
    }
    refused(Region::read(&file(), &[b"VZBR", &words(&[2])[..]].concat(), &known), &["version 2"]);
    let keys = ["-3_12.region", "03_1.region", "1_2.region.bak", "-2147483648_0.region"].map(region::key_of);
    assert_eq!(keys, [Some(IVec2::new(-3, 12)), None, None, None]);
}

#[test]
fn the_node_and_its_materials_are_read_and_checked() {
    let mut scene =
        clean(SceneFile::read, r#"<Blocks edge="0.25" store="pit" materials="soil.xml" viewDistance="30"/>"#);
    assert_eq!(clean(SceneFile::read, scene.write()).root.kind, scene.root.kind);
    assert_eq!(scene.root.kind.resources(), ["pit", "soil.xml"]);
    let scene = |text: &str| SceneFile::read(&file(), text.as_bytes(), &mut Warnings::default());
    refused(scene("<Blocks/>"), &["f:1", "store"]);
    refused(scene(r#"<Blocks store="a" edge="0"/>"#), &["f:1", "edge", "0.001 to 1000"]);
    refused(scene(r#"<Blocks store="a" edge="0.5" viewDistance="600"/>"#), &["viewDistance", "512"]);

    let mut all = Vec::new();
    let mut read = |bytes: &[u8]| {
        BlockMaterialDesc::read(&file(), bytes, &mut all, &mut Warnings::default()).map(|()| all.clone())
    };
    let ice = BlockMaterialDesc { name: "ice".into(), color: [0.8, 0.9, 1.0], opacity: 0.6, gloss: 0.9, grain: 0.1 };
    assert_eq!(read(&sample("soils.xml")).unwrap()[1], ice);
    let mut more = |body: &str| read(format!("<BlockMaterials>\n{body}</BlockMaterials>").as_bytes());
    assert_eq!(more(r#"<Material name="ice"/>"#).unwrap().iter().map(|it| it.opacity).collect::<Vec<_>>(), [1.0; 2]);
    refused(more(r#"<Material name="a" col_R="200"/>"#), &["f:2", "col_R", "0 to 1"]);
    refused(more(r#"<Material name="a"/><Material name="a"/>"#), &["f:2", "two"]);
    refused(more(&(0..255).map(|it| format!(r#"<Material name="{it}"/>"#)).collect::<String>()), &["255"]);
}
