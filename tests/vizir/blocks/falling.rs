use super::*;

/// Returns the layers at which a column has a block.
fn occupied_layers(site: &mut Site, [a, b, kind]: [i32; 3]) -> Vec<i32> {
    (0..12).filter(|&h| !site.get([a, b, h, kind]).is_null()).collect()
}

#[test]
fn a_block_falls_smoothly_at_ten_layers_a_second_until_something_is_in_its_way() {
    let fixture = Fixture::new();
    let mut site = Site::open(&fixture);
    site.put([0, 0, 9, 0], "sand");
    for (seconds, layer) in [(0.05, 9.0), (0.05, 9.0), (0.025, 8.75), (0.4, 4.75), (1000.0, 0.0)] {
        site.step(seconds);
        assert_near(
            vector(&site.down(1.0 / 3.0, 0.3)["position"]),
            [1.0 / 3.0 + 0.15, (layer + 0.9) * LAYER, point(0.0, 0.3, 0.0).z],
        );
    }
    // A tooth stops on an apex, a chisel on a slope, and a tooth on that chisel's top.
    for at in [[0, 0, 5, 0], [0, 0, 7, 2], [0, -1, 11, 1], [3, 3, 4, 4]] {
        site.put(at, "clay");
    }
    site.step(2.0);
    let columns = [[0, 0, 0], [0, 0, 2], [0, -1, 1], [3, 3, 4]].map(|column| occupied_layers(&mut site, column));
    assert_eq!(columns, [vec![0, 1], vec![1], vec![2], vec![0]]);
    site.run("remove", json!({"at": [0, 0, 0, 0]}));
    site.step(2.0);
    assert_eq!([[0, 0, 0], [0, 0, 2], [0, -1, 1]].map(|column| occupied_layers(&mut site, column)), [[0], [0], [1]]);
}

#[test]
fn a_rigid_block_stays_where_its_loose_fragments_fall() {
    let fixture = Fixture::new();
    let at = [0, 0, 1, 0];
    let mut site = Site::open(&fixture);
    site.put([0, 0, 0, 2], "stone");
    site.run("set", json!({"at": at, "material": ["sand", "clay", "glass"]}));
    site.run("coat", json!({"at": at, "coating": "soot", "face": 2}));
    site.step(1.0);
    assert_eq!(site.get(at)["materials"], json!(["sand", "clay", "glass"]));
    site.run("split", json!({"at": at}));
    site.step(1.0);
    assert_eq!(site.get(at)["materials"], json!(["sand", null, null]));
    assert_eq!(site.get([0, 0, 0, 0])["materials"], json!([null, "clay", "glass"]));
    assert_eq!(site.down(0.45, 0.45)["coating"], "soot");
}

/// A post at a = 31, beside a region's border, and a row of chisels that hangs from its top by one joint.
fn overhang(site: &mut Site, b: i32, grade: u32, count: i32) -> Vec<[i32; 4]> {
    site.run("set", json!({"at": [31, b, 0, 4], "to": [31, b, 5], "material": "stone"}));
    let row: Vec<_> = (0..count).map(|index| [32 + index / 2, b, 5, 3 + index % 2]).collect();
    for (index, at) in row.iter().enumerate() {
        site.run("set", json!({"at": at, "material": "clay", "glue": if index == 0 { grade } else { 4 }}));
    }
    row
}

#[test]
fn each_grade_of_glue_holds_its_number_of_blocks_and_not_one_more() {
    let fixture = Fixture::new();
    let mut site = Site::open(&fixture);
    for (b, (grade, holds)) in (0..).step_by(8).zip([(0, 0), (1, 2), (2, 8), (3, 32), (4, 128)]) {
        let [held, heavy] = [0, 1].map(|more| overhang(&mut site, b + 4 * more, grade, holds + more));
        site.step(1.0);
        assert!(held.iter().all(|&at| !site.get(at).is_null()), "grade {grade} gave way");
        assert!(
            heavy.iter().all(|&[a, b, _, kind]| occupied_layers(&mut site, [a, b, kind]) == [0]),
            "grade {grade} held"
        );
        // Only the joint that was overloaded is broken.
        assert_eq!(site.get([31, b + 4, 5, 4])["glue"], json!([]));
        assert_eq!(site.get([32, b + 4, 0, 3])["glue"].as_array().unwrap().len(), usize::from(holds > 0));
    }
}

#[test]
fn joints_add_up_and_what_lies_on_an_overhang_weighs_on_it() {
    let fixture = Fixture::new();
    let mut site = Site::open(&fixture);
    // A bridge of 4 hangs from two joints that hold 2 each.
    let row = overhang(&mut site, 0, 1, 4);
    site.run("set", json!({"at": [34, 0, 0, 3], "to": [34, 0, 4], "material": "stone"}));
    site.run("set", json!({"at": [34, 0, 5, 3], "material": "stone", "glue": 1}));
    let full = overhang(&mut site, 4, 1, 2);
    let unglued = overhang(&mut site, 8, 4, 2);
    site.step(1.0);
    assert!([&row[..], &full, &unglued].concat().into_iter().all(|at| !site.get(at).is_null()));
    site.run("remove", json!({"at": [34, 0, 5, 3]}));
    site.run("set", json!({"at": [32, 4, 9, 4], "material": "sand", "fragment": 0}));
    site.run("glue", json!({"at": [31, 8, 5, 4], "grade": 0}));
    site.step(2.0);
    assert_eq!([0, 4, 8].map(|b| occupied_layers(&mut site, [32, b, 3])), [[0]; 3]);
}

#[test]
fn a_collapse_loses_nothing_and_does_not_depend_on_the_steps() {
    let low = [-2, -2, 2];
    let high = [1, 1, 9];
    let all = |site: &mut Site| cells([-2, -2, 0], high).map(|cell| site.get(cell.numbers())).collect::<Vec<_>>();
    let fragments = |all: &[Value]| {
        all.iter().filter_map(|it| it["materials"].as_array()).flatten().filter(|it| !it.is_null()).count()
    };
    let [coarse, fine] = [1u32, 50].map(|steps| {
        let fixture = Fixture::new();
        let mut site = Site::open(&fixture);
        site.scatter(5, [low, high], &["stone", "sand"]);
        site.run("glue", json!({"at": [-2, -2, 5], "to": [1, 1, 9], "grade": 1}));
        let start = all(&mut site);
        let [midway, end] = [350, 5000].map(|milliseconds| {
            (0..steps).for_each(|_| site.0.advance(std::time::Duration::from_millis(milliseconds) / steps));
            all(&mut site)
        });
        assert!(start != midway && midway != end && fragments(&start) == fragments(&end));
        // A check of every block finds no unsupported one that was overlooked.
        site.run("glue", json!({"at": [-2, -2, 0], "to": [1, 1, 9], "grade": 0}));
        site.step(5.0);
        let unglued = all(&mut site);
        site.run("split", json!({"at": [-2, -2, 0], "to": [1, 1, 9]}));
        site.run("join", json!({"at": [-2, -2, 0], "to": [1, 1, 9]}));
        site.step(0.1);
        assert_eq!(site.run("stats", json!({}))["falling"], 0);
        [midway, end, unglued]
    });
    assert!(coarse == fine);
}
