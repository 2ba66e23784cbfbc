use crate::support::*;

#[test]
fn an_image_is_blended_upright_over_the_scene_and_turns_about_its_pivot() {
    for pipeline in ["forward", "deferred"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.png("needle.png", [8, 64], |_, y| if y < 32 { [255, 0, 0, 128] } else { [0; 4] });
        let overlay =
            r#"<Overlay name="Needle" image="needle.png" x="0.5" y="0.5" pivotX="0.5" pivotY="0.5" height="1"/>"#;
        let engine = &mut fixture.engine(&(wall("blue", 0.2) + overlay));
        let blend = over(BLUE, &[(RED, 0.5)]);
        assert_pixel(&engine.picture().unwrap(), TOP, blend);
        assert_pixel(&engine.picture().unwrap(), BOTTOM, BLUE);
        run(engine, r#"{"cmd": "set", "node": "Needle", "rotation": [0, 0, 1, 1]}"#);
        assert_pixel(&engine.picture().unwrap(), LEFT, blend);
        assert_pixel(&engine.picture().unwrap(), TOP, BLUE);
    }
}

#[test]
fn cyrillic_text_is_drawn_with_its_own_letters_and_can_be_changed() {
    let engine = &mut Fixture::new().engine(r#"<Overlay name="Sign" text="" height="0.9"/>"#);
    let mut letter = |text| {
        run(engine, &format!(r#"{{"cmd": "text", "node": "Sign", "text": "{text}"}}"#));
        engine.picture().unwrap()
    };
    // A missing letter would be the same box each time, and the Cyrillic Н has the shape of the Latin H.
    let [none, zhe, ya, en, latin] = ["", "Ж", "Я", "Н", "H"].map(&mut letter);
    assert!(count_differing(&none, &zhe, 100) > 100 && count_differing(&zhe, &ya, 100) > 100);
    assert_similar(&en, &latin, 100, 10);
}

#[test]
fn a_font_that_is_none_is_named() {
    assert_mentions(
        &Fixture::new().open_error(r#"<Overlay text="a" font="square.geo"/>"#),
        &["square.geo", "not a TrueType"],
    );
}
