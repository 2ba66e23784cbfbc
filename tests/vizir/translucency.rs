use crate::support::*;

#[test]
fn panes_blend_from_the_farthest_however_they_are_listed() {
    for pipeline in ["forward", "deferred"] {
        let fixture = Fixture::with_pipeline(pipeline);
        let layers = [(RED, 0.5), (GREEN, 0.4), (BLUE, 0.7)];
        layers.iter().enumerate().for_each(|(at, &(color, opacity))| fixture.glass(&format!("g{at}"), color, opacity));
        for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
            let panes = order.map(|at| wall(&format!("g{at}"), f64::from(9 - 3 * at))).concat();
            let picture = fixture.picture(&(panes + &wall("white", 12.0) + &square("green", r#"tx="-2.5" tz="-4""#)));
            assert_pixel(&picture, RIGHT, over(WHITE, &layers));
            assert_pixel(&picture, LEFT, over(GREEN, &layers[2..]));
        }
    }
}

#[test]
fn glass_is_lit() {
    let fixture = Fixture::new();
    fixture.model_material("glass", r#"class="Translucent""#, WHITE, 0.5, "");
    let lights = r#"<Light type="ambient" col_R="0.2" col_G="0" col_B="0"/><Light type="directional" ry="60"/>"#;
    let picture = fixture.picture(&[lights, &wall("glass", 2.0), &wall("blue", 4.0)].concat());
    assert_pixel(&picture, MIDDLE, over(BLUE, &[([0.7, 0.5, 0.5], 0.5)]));
}

#[test]
fn the_translucent_contexts_states_come_from_the_shader_file() {
    let fixture = Fixture::new();
    let builtin_shader = vizir::builtin("builtin:shaders/model.shader").unwrap();
    let body = format!(r#"{UNLIT}<Uniform name="matDiffuseCol" a="1" d="0.5"/>"#);
    fixture.material("own", r#"class="Translucent""#, "own.shader", &body);
    let picture = |old: &str, new: &str, nodes: &str| {
        assert!(builtin_shader.contains(old));
        fixture.write("own.shader", builtin_shader.replace(old, new));
        fixture.picture(nodes)
    };
    let pane = wall("own", 2.0) + &wall("blue", 9.0);
    assert_pixel(&picture("BlendMode = Blend;", "BlendMode = Blend;", &pane), MIDDLE, [0.5, 0.0, 0.5]);
    assert_pixel(&picture("BlendMode = Blend;", "BlendMode = AddBlended;", &pane), MIDDLE, [0.5, 0.0, 1.0]);
    assert_pixel(&picture("BlendMode = Blend;", "BlendMode = Replace;", &pane), MIDDLE, RED);

    // Where the pane that is drawn first lies in front, its depth hides the other.
    let crossing =
        [r#"tz="-4" ry="30" sx="9" sy="9""#, r#"tz="-4" ry="-30" sx="9" sy="9""#].map(|it| square("own", it));
    let crossing = crossing.concat() + &wall("blue", 30.0);
    let reds = |new| [LEFT, RIGHT].map(|at| pixel(&picture("ZWriteEnable = false;", new, &crossing), at)[0] > 205);
    assert_eq!(reds("ZWriteEnable = false;"), [true, true]);
    assert!(reds("ZWriteEnable = true;").contains(&false));
}
