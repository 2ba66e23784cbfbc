use crate::support::*;

#[test]
fn a_wgsl_error_names_the_authors_line() {
    let fixture = Fixture::new();
    let builtin_shader = vizir::builtin("shaders/model.shader").unwrap();
    fixture.material("own", "", "own.shader", "");
    for (old, new, cause) in [
        ("var position = in.position;", "var position = instanses[0];", "instanses"),
        ("var out: Varyings;", "var out: Varyings", "expected"),
        ("ZWriteEnable = false;", "ZWriteEnable = maybe;", "maybe"),
    ] {
        fixture.write("own.shader", builtin_shader.replacen(old, &format!("{new} let next = 1;"), 1));
        let line = builtin_shader.lines().position(|line| line.contains(old)).unwrap() + 1;
        assert_mentions(&fixture.open_error(&wall("own", 1.0)), &[&format!("own.shader:{line}:"), cause]);
    }
}

#[test]
fn check_lists_every_problem_at_once() {
    let fixture = Fixture::new();
    fixture.model_material(
        "unmapped",
        "",
        WHITE,
        1.0,
        r#"<Sampler name="albedoMap" map="lost.png"/><Uniform name="matDifuse" a="1"/>"#,
    );
    fixture.write(
        "bad.shader",
        "[[FX]]\ncontext OPAQUE { VertexShader = compile WGSL A; PixelShader = compile WGSL A; }\n[[A]]\nfn (",
    );
    fixture.material("bad", "", "bad.shader", "");
    // The last node is behind the camera, and its material must be checked all the same.
    let nodes =
        [r#"<Model geometry="lost.geo"/>"#, &wall("absent", 1.0), &wall("unmapped", 1.0), &square("bad", r#"tz="9""#)];
    fixture.scene_file(&nodes.join("\n"));
    let [_, errors] = expect_exit(&mut fixture.command("check set.scene.xml"), 1);
    assert_mentions(
        &errors,
        &["set.scene.xml:2: \"lost.geo", "set.scene.xml:3: \"absent", "lost.png", "bad.shader:4:", "matDifuse"],
    );
    assert_mentions(&errors, &["errors: 4, warnings: 1"]);
}

#[test]
fn a_built_in_can_be_copied_out() {
    let fixture = Fixture::new();
    assert_mentions(
        &fixture.vizir("builtin")[0],
        &["builtin:shaders/model.shader", "builtin:pipelines/hdr.pipeline.xml"],
    );
    fixture.write(
        "own.xml",
        fixture.vizir("builtin pipelines/forward.pipeline.xml")[0].replace("col_R=\"0.04\"", "col_R=\"1\""),
    );
    fixture.scene_file("");
    fixture.vizir("render set.scene.xml --pipeline own.xml --size 64x64 -o a.png");
    assert_eq!(saved_pixel(&fixture.path("a.png"), MIDDLE)[0], 255);
}

/// Two crossing panes of a material of `shader`, under a sun.
fn write_panes(fixture: &Fixture, shader: &str) {
    let body = r#"<Uniform name="matDiffuseCol" a="0.7" b="0.01" c="0.3" d="0.6"/><Uniform name="matEmissiveCol" b="0.1"/>
        <Uniform name="matSpecParams" a="0.2" b="0.9" c="0.4" d="9"/>"#;
    fixture.material("pane", r#"class="Translucent""#, shader, body);
    let panes = [20, -20].map(|turn| square("pane", &format!(r#"tz="-2" ry="{turn}""#)));
    fixture.scene_file(&(panes.concat() + r#"<Light type="directional" ry="30" rx="-10" col_R="0.5" col_B="0.8"/>"#));
}

/// Renders the set's scene with the tuning for software adapters on ("1") or off ("0").
fn render_with_tuning(fixture: &Fixture, tuning: &str) -> image::RgbImage {
    expect_exit(
        fixture.command("render set.scene.xml --size 64x64 --msaa 1 -o a.png").env("VIZIR_SOFTWARE_TUNING", tuning),
        0,
    );
    image::open(fixture.path("a.png")).unwrap().to_rgb8()
}

#[test]
fn the_code_for_gpus_and_for_software_adapters_draws_the_same_and_an_authors_shader_needs_neither() {
    let fixture = Fixture::new();
    write_panes(&fixture, "builtin:shaders/model.shader");
    let for_gpus = render_with_tuning(&fixture, "0");
    assert!(for_gpus.get_pixel(32, 32)[1] > 150);
    let for_software = render_with_tuning(&fixture, "1");

    let builtin_shader = vizir::builtin("shaders/model.shader").unwrap();
    let packing = "#ifdef PACKED_CONSTANTS\n    out = pack_constants(out);\n#endif\n";
    assert!(builtin_shader.contains(packing));
    fixture.write("own.shader", builtin_shader.replace(packing, ""));
    write_panes(&fixture, "own.shader");
    for picture in [for_software, render_with_tuning(&fixture, "1")] {
        assert!(picture.iter().zip(for_gpus.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
    }
}

#[test]
fn the_variable_decides_which_code_is_compiled() {
    let fixture = Fixture::new();
    let builtin_shader = vizir::builtin("shaders/model.shader").unwrap();
    let lit = "    let surface = styled(in, is_front);\n";
    fixture.write("own.shader", builtin_shader.replace(lit, &format!("#ifdef SOFTWARE\ndiscard;\n#endif\n{lit}")));
    write_panes(&fixture, "own.shader");
    assert_eq!(["0", "1"].map(|tuning| render_with_tuning(&fixture, tuning).get_pixel(32, 32)[1] > 150), [true, false]);
}

#[test]
fn the_log_has_wgpus_messages_and_the_renderers_spans() {
    let fixture = Fixture::new();
    fixture.scene_file(&wall("red", 2.0));
    let [_, log] = fixture.vizir("render set.scene.xml --size 8x8 -o a.png --log wgpu=debug,vizir=debug");
    assert_mentions(&log, &["wgpu: ", "module=\"wgpu_", "compile_shader", "frame"]);
}
