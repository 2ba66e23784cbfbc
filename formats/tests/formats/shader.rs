use crate::support::*;
use vizir_formats::{Result, shader::*};

const PROGRAMS: &str = "VertexShader = compile GLSL A; PixelShader = compile GLSL A;";

/// `text` starts on line 2.
fn fx(text: &str) -> Result<Effect> {
    Shader::read(&file(), format!("[[FX]]\n{text}\n[[A]]").as_bytes()).map(|shader| shader.effect)
}

fn context(entries: &str) -> Context {
    fx(&format!("context C {{ {PROGRAMS} {entries} }}")).unwrap().contexts.remove(0)
}

fn sampler(entries: &str) -> SamplerDeclaration {
    fx(&format!("sampler2D s = sampler_state {{ {entries} }};")).unwrap().samplers.remove(0)
}

#[test]
fn the_sample_declares_its_inputs_contexts_and_code() {
    let text = sample_text("glass.shader");
    for form in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r")] {
        let shader = Shader::read(&file(), form.as_bytes()).unwrap();
        let effect = &shader.effect;
        let uniforms: Vec<_> = effect.uniforms.iter().map(|it| (&*it.name, it.is_vector, it.default)).collect();
        assert_eq!(uniforms, [("gain", false, [1.5, 0.0, 0.0, 0.0]), ("tint", true, [1.0, -0.5, 20.0, 0.0])]);
        assert_eq!(effect.buffers, ["dust"]);
        let states = |it: &SamplerDeclaration| (it.kind, it.address, it.filter, it.max_anisotropy, it.usage, it.texels);
        let [albedo, sky] = &effect.samplers[..] else { panic!() };
        assert_eq!((albedo.texture.as_deref(), &albedo.place, &sky.texture), (Some("white.png"), &file().at(8), &None));
        assert_eq!(
            states(albedo),
            (SamplerKind::Sampler2D, Address::Clamp, Filter::Bilinear, 4, TextureUsage::ComputeImageRO, Texels::Color)
        );
        assert_eq!(
            states(sky),
            (SamplerKind::SamplerCube, Address::Wrap, Filter::Trilinear, 8, TextureUsage::Texture, Texels::Data)
        );
        let glass = effect.context("GLASS").unwrap();
        assert!(
            !glass.states.depth_write && glass.states.blend.is_some() && glass.programs[1].language == Language::Wgsl
        );
        let code = shader.section(&glass.programs[1]).unwrap();
        assert_eq!((&*code.code, code.first_line), ("\npixel code\n", 35));
        let compute = &effect.context("MOVE").unwrap().programs[0];
        assert_eq!((compute.stage, compute.language), (ProgramStage::ComputeShader, Language::Glsl));
    }
}

#[test]
fn a_context_has_horde3d_s_defaults_and_takes_every_state() {
    let default = RenderStates {
        depth_test: true,
        depth_write: true,
        depth_function: DepthFunction::LessEqual,
        cull: CullMode::Back,
        blend: None,
        alpha_to_coverage: false,
        fill: FillMode::Solid,
        depth_bias: 0,
    };
    assert_eq!(context("").states, default);
    assert_eq!(context("zenable = FALSE;").states, RenderStates { depth_test: false, ..default });
    assert_eq!(context("AlphaToCoverage = 1;").states, RenderStates { alpha_to_coverage: true, ..default });
    for word in ["Always", "Equal", "Less", "LessEqual", "Greater", "GreaterEqual"] {
        assert_eq!(format!("{:?}", context(&format!("ZFunc = {word};")).states.depth_function), word);
    }
    for word in ["Back", "Front", "None"] {
        assert_eq!(format!("{:?}", context(&format!("CullMode = {word};")).states.cull), word);
    }
    assert_eq!(["0", "16"].map(|count| context(&format!("TessPatchVertices = {count};")).patch_vertices), [1, 16]);
    let more = context(
        "GeometryShader = compile GLSL A; TessControlShader = compile GLSL A; TessEvalShader = compile GLSL A;",
    );
    let stages: Vec<_> = more.programs[2..].iter().map(|program| program.stage).collect();
    assert_eq!(stages, [ProgramStage::GeometryShader, ProgramStage::TessControlShader, ProgramStage::TessEvalShader]);
}

#[test]
fn blending_takes_presets_and_any_two_factors() {
    let blend = |mode: &str| context(&format!("BlendMode = {mode};")).states.blend.map(|it| format!("{it:?}"));
    for (preset, factors) in [
        ("Blend", "[SrcAlpha, OneMinusSrcAlpha]"),
        ("Add", "[One, One]"),
        ("AddBlended", "[SrcAlpha, One]"),
        ("Mult", "[DestColor, Zero]"),
    ] {
        assert_eq!(blend(preset).unwrap(), factors);
    }
    for factor in ["SrcAlpha", "DestAlpha", "SrcColor", "DestColor"] {
        assert_eq!(blend(&format!("{{{factor},OneMinus{factor}}}")).unwrap(), format!("[{factor}, OneMinus{factor}]"));
    }
    assert_eq!([blend("Replace"), blend("{ Zero, Zero }")], [None, None]);
}

#[test]
fn a_sampler_takes_every_state() {
    for (key, values) in [
        ("Address", "Wrap Clamp Border Mirror"),
        ("Filter", "None Bilinear Trilinear"),
        ("Usage", "Texture ComputeImageRO ComputeImageWO ComputeImageRW"),
        ("Texels", "Data Color"),
    ] {
        for value in values.split(' ') {
            mentions(
                &format!("{:?}", sampler(&format!("{key} = {value};"))),
                &[&format!("{}: {value}", key.to_lowercase())],
            );
        }
    }
    assert_eq!([0, 1, 5, 99].map(|it| sampler(&format!("MaxAnisotropy = {it};")).max_anisotropy), [1, 1, 8, 16]);
    assert_eq!(fx("SAMPLER3D noise <>;").unwrap().samplers[0].kind, SamplerKind::Sampler3D);
}

#[test]
fn the_opengl_4_block_hides_the_top_level_and_the_es_block_is_not_drawn() {
    let declare = |name| format!("context {name} <int order = 1;> {{ {PROGRAMS} }}");
    let effect =
        fx(&format!("{0}{1} OpenGL4 {{ {0} }} OpenGLES3 {{ {1}{2} }}", declare("X"), declare("Y"), declare("Z")))
            .unwrap();
    assert_eq!(
        ["X", "Y", "Z"].map(|name| effect.context(name).map(|it| it.backend)),
        [Some(Some(Backend::OpenGL4)), Some(None), None]
    );
}

#[test]
fn only_a_flag_s_number_counts() {
    assert_eq!(["_F01_", "_F05_Any", "_F32_Last"].map(flag_bit), [Some(1), Some(16), Some(1 << 31)]);
    assert_eq!(["_F00_A", "_F33_A", "_F5_A", "_F05"].map(flag_bit), [None; 4]);
}

#[test]
fn a_fault_names_its_line_and_cause() {
    for (text, cause) in [
        ("version 2;", "version 2; this Vizir reads version 1"),
        ("sampler s;", "found \"sampler\""),
        ("float a = 1.0f;", "expected a number"),
        ("float4 a = {1, 2, 3, 4, 5};", "expected \"}\""),
        ("float a; buffer a;", "a is declared twice"),
        ("float a", "the FX section ends"),
        ("float a <", "expected \">\""),
        ("/* open", "comment is never closed"),
        ("sampler2D s = sampler_state { Texture = \"a; };", "string is never closed"),
        ("sampler2D s = sampler_state { Size = 1; };", "unknown key \"Size\""),
        ("context C { ZFunc = Near; }", "not one of LessEqual"),
        ("context C { BlendMode = { One }; }", "expected \",\""),
        ("context C { VertexShader = compile GLSL A; }", "needs a VertexShader and a PixelShader"),
        (&format!("context C {{ {PROGRAMS} ComputeShader = compile GLSL A; }}"), "ComputeShader alone"),
        (&format!("context C {{ {PROGRAMS} }} context C {{}}"), "context C is declared twice"),
        ("context C { ComputeShader = compile HLSL A; }", "not one of Wgsl, Glsl"),
        ("context C { ComputeShader = compile GLSL B; }", "no section [[B]]; the sections are: A"),
    ] {
        refused(fx(&format!("/*\n*/ {text}")), &["f:3: ", cause]);
    }
    refused(fx("[[FX]]"), &["f:2: ", "a second section"]);
    refused(fx("[[B"), &["f:2: ", "lacks its ]]"]);
    refused(Shader::read(&file(), b"[[A]]"), &["f:1: ", "no [[FX]]"]);
}
