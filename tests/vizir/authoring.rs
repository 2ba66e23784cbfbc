use crate::support::*;

#[test]
fn a_wgsl_error_names_the_authors_line() {
    let set = Set::new();
    let builtin_shader = vizir::builtin("shaders/model.shader").unwrap();
    set.material("own", "", "own.shader", "");
    for (old, new, cause) in [
        ("var position = in.position;", "var position = instanses[0];", "instanses"),
        ("var out: Varyings;", "var out: Varyings", "expected"),
        ("ZWriteEnable = false;", "ZWriteEnable = maybe;", "maybe"),
    ] {
        set.write("own.shader", builtin_shader.replacen(old, &format!("{new} let next = 1;"), 1));
        let line = builtin_shader.lines().position(|line| line.contains(old)).unwrap() + 1;
        mentions(&set.refusal(&wall("own", 1.0)), &[&format!("own.shader:{line}:"), cause]);
    }
}

#[test]
fn check_lists_every_problem_at_once() {
    let set = Set::new();
    set.paint(
        "unmapped",
        "",
        (WHITE, 1.0),
        r#"<Sampler name="albedoMap" map="lost.png"/><Uniform name="matDifuse" a="1"/>"#,
    );
    set.write(
        "bad.shader",
        "[[FX]]\ncontext OPAQUE { VertexShader = compile WGSL A; PixelShader = compile WGSL A; }\n[[A]]\nfn (",
    );
    set.material("bad", "", "bad.shader", "");
    // The last node is behind the camera, and its material must be checked all the same.
    let nodes =
        [r#"<Model geometry="lost.geo"/>"#, &wall("absent", 1.0), &wall("unmapped", 1.0), &square("bad", r#"tz="9""#)];
    set.scene_file(&nodes.join("\n"));
    let [_, errors] = ended(&mut set.command("check set.scene.xml"), 1);
    mentions(
        &errors,
        &["set.scene.xml:2: \"lost.geo", "set.scene.xml:3: \"absent", "lost.png", "bad.shader:4:", "matDifuse"],
    );
    mentions(&errors, &["errors: 4, warnings: 1"]);
}

#[test]
fn a_built_in_can_be_copied_out() {
    let set = Set::new();
    mentions(&set.vizir("builtin")[0], &["builtin:shaders/model.shader", "builtin:pipelines/hdr.pipeline.xml"]);
    set.write(
        "own.xml",
        set.vizir("builtin pipelines/forward.pipeline.xml")[0].replace("col_R=\"0.04\"", "col_R=\"1\""),
    );
    set.scene_file("");
    set.vizir("render set.scene.xml --pipeline own.xml --size 64x64 -o a.png");
    assert_eq!(saved_pixel(&set.path("a.png"), MIDDLE)[0], 255);
}

#[test]
fn the_shader_code_for_gpus_and_for_software_adapters_draws_the_same() {
    let pictures = ["#ifdef SOFTWARE", "#ifndef SOFTWARE"].map(|condition| {
        let set = Set::new();
        for name in vizir::builtin_names().iter().filter_map(|name| name.strip_prefix("builtin:")).filter(|it| it.starts_with("shaders/")) {
            set.write(name, vizir::builtin(name).unwrap().replace("builtin:", "").replace("#ifdef SOFTWARE", condition));
        }
        let body = r#"<Uniform name="matDiffuseCol" a="0.7" b="0.01" c="0.3" d="0.6"/><Uniform name="matEmissiveCol" b="0.1"/>
            <Uniform name="matSpecParams" a="0.2" b="0.9" c="0.4" d="9"/>"#;
        set.material("own", r#"class="Translucent""#, "shaders/model.shader", body);
        let panes = [20, -20].map(|turn| square("own", &format!(r#"tz="-2" ry="{turn}""#)));
        set.picture(&(panes.concat() + r#"<Light type="directional" ry="30" rx="-10" col_R="0.5" col_B="0.8"/>"#))
    });
    assert!(pixel(&pictures[0], MIDDLE)[1] > 150);
    alike(&pictures[0], &pictures[1], 1, 0);
}
