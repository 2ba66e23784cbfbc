use super::*;

/// Returns the distance at which a ray enters a convex body, and the index of the side that it enters by.
fn ray_entry(sides: impl Iterator<Item = (DVec3, DVec3)>, origin: DVec3, direction: DVec3) -> Option<(f64, usize)> {
    let mut entry = (f64::MIN, 0);
    let mut exit = f64::MAX;
    for (index, (on, normal)) in sides.enumerate() {
        let t = normal.dot(on - origin) / normal.dot(direction);
        if normal.dot(direction) > 0.0 {
            exit = exit.min(t);
        } else if t > entry.0 {
            entry = (t, index);
        }
    }
    (0.0 < entry.0 && entry.0 < exit).then_some(entry)
}

#[test]
fn a_ray_names_the_block_fragment_and_face_that_a_search_of_all_finds() {
    // Four regions meet here.
    let fixture = Fixture::new();
    let low = [-2, -2, 6];
    let high = [1, 1, 8];
    let mut chance = fastrand::Rng::with_seed(3);
    let mut hits = 0;
    let mut site = Site::open(&fixture);
    site.scatter(1, [low, high], &["stone", "glass"]);
    let mut fragments = Vec::new();
    for cell in cells(low, high) {
        let materials = site.get(cell.numbers())["materials"].as_array().cloned().unwrap_or_default();
        fragments.extend((0..).zip(materials).filter(|(_, it)| !it.is_null()).map(|(index, it)| (cell, index, it)));
    }
    for _ in 0..300 {
        let mut any = || DVec3::new(chance.f64(), chance.f64(), chance.f64()) - 0.5;
        let origin = point(0.0, 0.0, 7.5) + 6.0 * any().normalize();
        let direction = (point(0.0, 0.0, 7.5) + 4.0 * any() - origin).normalize();
        let plane = |cell: Cell, side: &lattice::Side| {
            let corners: Vec<_> = cell.corners(&side.corners).map(|it| point(it.x, it.y, it.z)).collect();
            (corners[0], (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize())
        };
        let met = fragments.iter().filter_map(|own: &(Cell, usize, Value)| {
            let sides = &own.0.shape().fragments[own.1];
            ray_entry(sides.iter().map(|side| plane(own.0, side)), origin, direction)
                .map(|(t, at)| (t, own, &sides[at]))
        });
        let wanted = met.min_by(|a, b| a.0.total_cmp(&b.0));
        let hit = site.ray(origin, direction);
        assert_eq!(hit.is_null(), wanted.is_none());
        let Some((t, (cell, fragment, material), side)) = wanted else { continue };
        assert_near(vector(&hit["position"]), (origin + t * direction).into());
        assert_near(vector(&hit["normal"]), plane(*cell, side).1.into());
        let named = ["block", "fragment", "face", "material"].map(|key| hit[key].clone());
        assert_eq!(named, [json!(cell.numbers()), json!(fragment), json!(side.face), material.clone()]);
        let before = lattice::space_from_lattice(1.0).inverse() * (origin + (t - 1e-7) * direction);
        let (beside, fragment) = lattice::locate(before);
        assert_eq!([&hit["beside"], &hit["beside_fragment"]], [&json!(beside.numbers()), &json!(fragment)]);
        hits += 1;
    }
    assert!((200..300).contains(&hits), "{hits} hits");
}

#[test]
fn rays_along_edges_from_inside_and_from_afar_are_answered() {
    let fixture = Fixture::new();
    let mut site = Site::open(&fixture);
    assert!(site.down(0.3, 0.3).is_null());
    site.fill([-2, -2, 0], [2, 2, 1], "stone");
    for (a, b) in (-6..=6).flat_map(|a| (-6..=6).map(move |b| (f64::from(a) / 6.0, f64::from(b) / 6.0))) {
        let hit = site.down(a, b);
        assert_near(vector(&hit["position"]), point(a, b, 2.0).into());
        assert_near(vector(&hit["normal"]), [0.0, 1.0, 0.0]);
    }
    assert_near(vector(&site.ray(point(0.2, 0.1, 0.5), DVec3::Y)["position"]), point(0.2, 0.1, 2.0).into());
    assert!(site.ray(point(0.2, 0.1, 0.5), DVec3::NEG_Y).is_null(), "the floor was hit");
    assert!(site.ray(point(0.2, 0.1, 2.0), DVec3::NEG_Y)["distance"].as_f64().unwrap() < 1e-9);
    let short = r#"{"cmd": "ray", "origin": [0, 5, 0], "direction": [0, -1, 0], "distance": 3}"#;
    assert!(json!(run(&mut site.0, short))["hit"].is_null());

    // A chisel that reaches into a region with no blocks, a billion knots from the others.
    site.put([999_999_968, 0, 0, 3], "clay");
    assert_eq!(site.down(999_999_967.9, 0.5)["block"], json!([999_999_968, 0, 0, 3]));
    assert_eq!(site.ray(point(10.0, 0.5, 0.9), DVec3::X)["block"], json!([999_999_968, 0, 0, 3]));
    assert!(site.ray(DVec3::new(1e15, 0.5, 1e15), DVec3::new(-1.0, 0.0, -0.7)).is_null());
}

#[test]
fn the_edge_and_the_nodes_transform_place_the_lattice() {
    let fixture = Fixture::new();
    let node = r#"<Blocks name="Site" store="site" edge="0.5" tx="10" ty="2" sy="3"/>"#;
    let mut site = Site(Engine::new(Scene::open(fixture.scene_file(node)).unwrap(), None));
    site.put([2, 4, 0, 1], "sand");
    let apex = 0.5 * point(2.0 + 2.0 / 3.0, 4.0 + 2.0 / 3.0, 3.0) + DVec3::new(10.0, 2.0, 0.0);
    assert_near(vector(&site.ray(apex + DVec3::Y, DVec3::NEG_Y)["position"]), apex.into());
}

#[test]
fn a_block_is_split_changed_joined_and_coated() {
    let fixture = Fixture::new();
    let at = [0, 0, 0, 0];
    let mut site = Site::open(&fixture);
    site.put(at, "stone");
    assert_mentions(
        &site.attempt("remove", json!({"at": at, "fragment": 0})).unwrap_err(),
        &["[0, 0, 0, 0]", "split it"],
    );
    site.run("coat", json!({"at": at, "coating": "rust", "face": 2}));
    site.run("split", json!({"at": at}));
    site.run("remove", json!({"at": at, "fragment": 0}));
    assert_eq!(site.get(at)["materials"], json!([null, "stone", "stone"]));
    assert!(site.down(0.4, 0.1).is_null());
    let inner = site.ray(point(0.45, -1.0, 0.1), point(0.0, 1.0, 0.0));
    assert_eq!([&inner["fragment"], &inner["face"], &inner["beside"]], [&json!(1), &Value::Null, &json!(at)]);
    assert_mentions(&site.attempt("join", json!({"at": at})).unwrap_err(), &["missing"]);
    assert_mentions(&site.attempt("glue", json!({"at": at, "grade": 1})).unwrap_err(), &["join them"]);
    site.run("set", json!({"at": at, "fragment": 0, "material": "glass"}));
    site.run("join", json!({"at": at}));
    site.run("coat", json!({"at": at, "coating": "paint", "color": [0, 0, 1], "face": 1}));
    let coatings = json!([
        {"fragment": 0, "face": 1, "coating": "paint", "color": [0.0, 0.0, 1.0]},
        {"fragment": 1, "face": 2, "coating": "rust", "color": [0.3278, 0.0704, 0.0152]},
    ]);
    let wanted = json!({"materials": ["glass", "stone", "stone"], "split": false, "falling": false, "coatings": coatings, "glue": []});
    assert_eq!(site.get(at), wanted);
    assert_eq!(
        [(0.4, 0.1), (0.45, 0.45), (0.1, 0.4)].map(|(a, b)| site.down(a, b)["coating"].take()),
        ["paint", "rust", "none"]
    );
    assert_eq!(site.run("coat", json!({"at": [0, 0, 0], "to": [3, 3, 3], "coating": "none"}))["blocks"], 1);
    assert_eq!(site.get(at)["coatings"], json!([]));
    assert_eq!([1, 0].map(|_| site.run("remove", json!({"at": at}))["blocks"].take()), [1, 0]);
}

#[test]
fn bad_commands_say_what_is_wrong_and_change_nothing() {
    let fixture = Fixture::new();
    let at = [0, 0, 0, 0];
    let mut site = Site::open(&fixture);
    site.put(at, "stone");
    let before = site.get(at);
    for (name, fields, words) in [
        ("set", json!({"at": [0, 0, 0, 5], "material": "sand"}), "kind is 5, and must be a whole number from 0 to 4"),
        ("set", json!({"at": [0, 0, -1, 0], "material": "sand"}), "h is -1"),
        ("set", json!({"at": [0, 0, 4096, 0], "material": "sand"}), "0 to 4095"),
        ("set", json!({"at": [0.5, 0, 0, 0], "material": "sand"}), "a is 0.5"),
        ("set", json!({"at": [0, 3e9, 0, 0], "material": "sand"}), "b is 3000000000"),
        ("set", json!({"at": [0, 0], "material": "sand"}), "[a, b, h, kind]"),
        ("set", json!({"at": at, "material": "gold"}), "\"gold\"; there are: stone, sand, clay, glass"),
        ("set", json!({"at": at, "material": ["sand", "clay"]}), "3 fragments"),
        ("set", json!({"at": at, "material": 1}), "a name"),
        ("set", json!({"at": at, "material": "sand", "glue": 5}), "0 to 4"),
        ("set", json!({"at": [0, 0, 0], "to": [999, 999, 9], "material": "sand"}), "limit"),
        ("remove", json!({"at": [-1e9, -1e9, 0], "to": [1e9, 1e9, 4095]}), "limit"),
        ("remove", json!({"at": at, "to": [1, 1, 1, 2]}), "the kind is that of at"),
        ("remove", json!({"at": at, "fragment": 3}), "0 to 2"),
        ("coat", json!({"at": at, "coating": "mud"}), "dust, soot, rust, paint"),
        ("coat", json!({"at": at, "coating": "paint", "color": [255, 0, 0]}), "0 to 1"),
        ("coat", json!({"at": at, "coating": "dust", "face": 4}), "0 to 3"),
        ("coat", json!({"at": [0, 0, 0], "coating": "dust", "face": 1}), "needs a kind"),
        ("glue", json!({"at": at, "grade": 1}), "no whole block touches"),
        ("split", json!({"at": [5, 5, 5, 0]}), "no block"),
        ("dig", json!({"at": at}), "block_remove"),
    ] {
        assert_mentions(&site.attempt(name, fields).unwrap_err(), &[words]);
    }
    assert_eq!(site.get(at), before);
    let other = site.0.run(&r#"{"cmd": "block_stats", "node": "Eye"}"#.parse().unwrap());
    assert_mentions(&other.unwrap_err().to_string(), &["\"Eye\" is not a <Blocks> node"]);
    assert_mentions(
        &fixture.open_error(r#"<Blocks store="square.geo"/>"#),
        &["set.scene.xml:2", "cannot make the store"],
    );
    assert_mentions(
        &fixture.open_error(r#"<Blocks store="a" materials="lost.xml"/>"#),
        &["set.scene.xml:2", "lost.xml"],
    );
}
