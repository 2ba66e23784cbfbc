use crate::support::*;
use vizir::Picture;

const VERTEX: &str = "[[VS_GENERAL]]
uniform mat4 viewProjMat, worldMat;
uniform mat3 worldNormalMat;
attribute vec3 vertPos, normal;
attribute vec2 texCoords0;
varying vec2 uv;
varying mat3 basis;
void main() {
    uv = texCoords0;
    basis = mat3(vec3(1, 0, 0), vec3(0, 1, 0), worldNormalMat * normal);
    gl_Position = viewProjMat * worldMat * vec4(vertPos, 1.0);
}";

const PIPELINE: &str = r#"<Pipeline><CommandQueue>
<Stage><ClearTarget depthBuf="true" colBuf0="true"/><DrawGeometry context="AMBIENT" class="~Translucent"/></Stage>
<Stage><DoForwardLightLoop/></Stage>
<Stage><DrawGeometry context="TRANSLUCENT" class="Translucent" order="BACK_TO_FRONT"/></Stage>
</CommandQueue></Pipeline>"#;

fn context(name: &str, section: &str, states: &str) -> String {
    format!(
        "context {name} {{ VertexShader = compile GLSL VS_GENERAL; PixelShader = compile GLSL {section}; {states} }}"
    )
}

/// Returns Horde3D-style content whose material "own" runs `code`, which starts on line 5 of `own.shader`.
fn glsl_fixture(fx: &str, code: &str) -> Fixture {
    let fixture = Fixture::with_pipeline("own.pipeline.xml");
    fixture.write("own.pipeline.xml", PIPELINE);
    let ambient = context("AMBIENT", "FS", "");
    let uniforms = "float4 tint = {0.2, 0.4, 0.6, 1}; float one = 1;";
    fixture.write("own.shader", format!("[[FX]]\n{uniforms} {fx}\n{ambient}\n[[FS]]\n{code}\n{VERTEX}"));
    fixture.material("own", "", "own.shader", "");
    fixture
}

#[track_caller]
fn picture_of_code(code: &str) -> Picture {
    glsl_fixture("", code).picture(&square("own", r#"tz="-1""#))
}

#[track_caller]
fn assert_tint(code: &str) {
    assert_pixel_bytes(&picture_of_code(code), MIDDLE, [51, 102, 153]);
}

#[test]
fn a_translucent_context_in_glsl_1_20_shows_png_glass() {
    let glass = "[[FS_GLASS]]\n#version 120\nuniform sampler2D albedoMap; varying vec2 uv;
        void main() { gl_FragColor = texture2D(albedoMap, uv * vec2(1, -1)); }";
    let fx = "sampler2D albedoMap;".to_owned()
        + &context("TRANSLUCENT", "FS_GLASS", "ZWriteEnable = false; BlendMode = Blend;");
    let fixture = glsl_fixture(&fx, &format!("uniform vec4 tint; void main() {{ gl_FragColor = tint; }}\n{glass}"));
    fixture.png("glass.png", [32, 32], |_, y| if y < 16 { [255, 0, 0, 128] } else { [0; 4] });
    fixture.material("glass", r#"class="Translucent""#, "own.shader", r#"<Sampler name="albedoMap" map="glass.png"/>"#);
    let picture = fixture.picture(&(wall("glass", 1.0) + &wall("own", 3.0)));
    assert_pixel_bytes(&picture, TOP, [153, 51, 76]);
    assert_pixel_bytes(&picture, BOTTOM, [51, 102, 153]);
}

#[test]
fn a_global_that_is_set_from_a_uniform_keeps_its_value() {
    assert_tint("uniform vec4 tint; vec4 half_tint = tint * 0.5; void main() { gl_FragColor = half_tint * 2.0; }");
}

#[test]
fn and_and_or_leave_out_their_right_side() {
    assert_tint(
        "uniform float one; float calls = 0.2; bool count() { calls += 0.2; return true; }
        void main() {
            bool no = one < 0.0 && count();
            float first = calls;
            if (one > 0.0 && count() || count()) {}
            float second = calls;
            for (int i = 0; i < 1 && count(); i++) {}
            gl_FragColor = vec4(first, second, calls, 1.0);
        }",
    );
}

#[test]
fn valid_glsl_that_naga_rejects_runs() {
    for code in [
        "void main() { mat3 m = mat3(0.2); m[1].x = 0.4; m[2].yz = vec2(0.3); m[2][1] *= 2.0; gl_FragColor = vec4(m[0].x, m[1].x, m[2].y, 1); }",
        "struct P { float x; mat3 m; }; void main() { P p[1]; p[0].x = 0.2; if (true) p[0].m[1].yx = vec2(0.6, 0.4); else discard; gl_FragColor = vec4(p[0].x, p[0].m[1].xy, 1); }",
        "void main() { vec4 v = vec4(0.2); v.zyx.y = 0.4; v.xyz.z = 0.6; gl_FragColor = v; }",
        "const float all[] = float[](0.2, 0.4, 0.6); void main() { gl_FragColor = vec4(all[0], all[1], all[2], 1); }",
        "void main() { mat2 m = matrixCompMult(mat2(1, 2, 3, 4), mat2(vec4(0.2))); gl_FragColor = vec4(m[0], m[1]); }",
        "uniform bool one; uniform mat2 unset; uniform vec4 tint; void main() { gl_FragColor = one ? tint + unset[0].x : vec4(0); }",
        "uniform vec4 tint, customInstData[4]; void main() { gl_FragData[0] = tint + customInstData[3]; }",
        "varying mat3 basis; void main() { gl_FragColor.rgb = basis * vec3(0.2, 0.4, 0.6); }",
        "uniform vec4 tint; layout(location = 0) out vec4 color; void main() { float sample = 1.; color = tint * sample; }",
    ] {
        assert_tint(code);
    }
}

#[test]
fn samplers_pass_through_functions_and_their_names_can_be_shadowed() {
    let code = "uniform sampler2D map; vec4 read(const sampler2D from) { return texture2D(from, vec2(0.5)); }
        void main() { vec4 map = read(map); gl_FragColor = map; }";
    let fixture = glsl_fixture(r#"sampler2D map = sampler_state { Texture = "a.png"; };"#, code);
    fixture.png("a.png", [1, 1], |_, _| [9, 99, 199, 255]);
    assert_pixel_bytes(&fixture.picture(&wall("own", 1.0)), MIDDLE, [9, 99, 199]);
}

#[test]
fn fragment_coordinates_are_opengls() {
    let picture = picture_of_code(
        "uniform vec2 frameBufSize; void main() { gl_FragColor.rgb = gl_FragCoord.xyz / vec3(frameBufSize, 1); }",
    );
    assert_pixel_bytes(&picture, TOP, [129, 205, 230]);
}

#[test]
fn flags_and_includes_choose_the_code() {
    let fixture = glsl_fixture("", "#include \"lib/color.glsl\"\nvoid main() { gl_FragColor = color(); }");
    let library =
        b"// \xE4\xEE\nvec4 color() {\n#ifdef _F03_Red\nreturn vec4(1, 0, 0, 1);\n#endif\nreturn vec4(0, 0, 1, 1); }";
    fixture.write("lib/color.glsl", library);
    fixture.material("flagged", "", "own.shader", r#"<ShaderFlag name="_F03_AnyLabel"/>"#);
    let picture = fixture.picture(&(wall("own", 5.0) + &square("flagged", r#"tx="-2" tz="-3""#)));
    assert_pixel(&picture, LEFT, RED);
    assert_pixel(&picture, RIGHT, BLUE);
}

#[test]
fn an_opengl4_context_wins_over_the_legacy_one() {
    let fx =
        format!("OpenGLES3 {{ {} }} OpenGL4 {{ {} }}", context("AMBIENT", "FS", ""), context("AMBIENT", "FS_GL4", ""));
    let code = "void main() { gl_FragColor = vec4(1); }\n[[FS_GL4]]\nout vec4 c; void main() { c = vec4(0, 1, 0, 1); }";
    assert_pixel(&glsl_fixture(&fx, code).picture(&wall("own", 1.0)), MIDDLE, GREEN);
}

#[test]
fn a_light_loop_adds_each_light_with_its_shadow_map() {
    let fx =
        context("LIGHTING", "FS_LIGHT", "ZWriteEnable = false; BlendMode = Add;") + &context("SHADOWMAP", "FS", "");
    let code = "void main() { gl_FragColor = vec4(0); }\n[[FS_LIGHT]]
        uniform vec3 lightColor; uniform mat4 shadowMats[4], worldMat, viewMat; uniform vec4 shadowSplitDists;
        uniform float shadowMapSize, shadowBias; uniform sampler2DShadow shadowMap; varying vec2 uv;
        void main() {
            vec4 at = worldMat * vec4(uv * 2.0 - 1.0, 0, 1);
            int cascade = int(dot(vec3(1), step(shadowSplitDists.xyz, vec3(-(viewMat * at).z))));
            at = shadowMats[cascade] * at;
            at.xyz = vec3(at.xy / at.w, 0.5 + 0.5 * at.z / at.w - shadowBias);
            gl_FragColor.rgb = lightColor * (shadowMapSize > 4.0 ? shadow2D(shadowMap, at.xyz).r : 1.0);
        }";
    for cascades in [1, 2, 4] {
        let lights = format!(
            r#"<Light tx="4" ry="45" fov="120" shadowMapCount="{cascades}" col_G="0" col_B="0"/>
            <Light fov="360" col_R="0" col_G="0" col_B="0.4"/>"#
        );
        let caster = square("own", r#"tx="2.5" tz="-1.5" ry="45" sx="0.3" sy="0.3""#);
        let picture = glsl_fixture(&fx, code).picture(&(lights + &caster + &wall("own", 4.0)));
        assert_pixel_bytes(&picture, MIDDLE, [0, 0, 102]);
        assert_pixel_bytes(&picture, TOP, [255, 0, 102]);
    }
}

#[test]
fn errors_name_the_authors_own_file_and_line() {
    let open_error = |fx: &str, code| glsl_fixture(fx, code).open_error(&wall("own", 1.0));
    assert_mentions(&open_error("", "void main() {\n  gl_FragColor = missing;\n}"), &["own.shader:6:", "missing"]);
    assert_mentions(&open_error("", "void main() {\n  gl_FragColor = vec4(1;\n}"), &["own.shader:7:"]);
    assert_mentions(&open_error("", "\n#include \"nowhere.glsl\""), &["own.shader:6:", "nowhere.glsl"]);
    assert_mentions(
        &open_error("", "uniform sampler2D stray;\nvoid main() { gl_FragColor = texture2D(stray, vec2(0)); }"),
        &[":5:", "stray", "[[FX]]"],
    );
    for stage in ["GeometryShader", "TessEvalShader"] {
        let fx = format!("OpenGL4 {{ {} }}", context("AMBIENT", "FS", &format!("{stage} = compile GLSL FS;")));
        assert_mentions(
            &open_error(&fx, "void main() {}"),
            &["own.shader:2:", stage, "no geometry or tessellation stage"],
        );
    }

    let fixture = glsl_fixture("", "#include \"a.glsl\"");
    fixture.write("a.glsl", "\n\nvoid main() { oops(); }");
    assert_mentions(&fixture.open_error(&wall("own", 1.0)), &["a.glsl:3:", "oops"]);
    fixture.write("a.glsl", "#include \"b.glsl\"");
    fixture.write("b.glsl", "\n#include \"a.glsl\"");
    assert_mentions(&fixture.open_error(&wall("own", 1.0)), &["b.glsl:2:", "includes itself"]);
}
