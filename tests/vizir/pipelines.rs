use crate::support::*;

const SHOW: &str = r#"[[FX]]
sampler2D source;
float4 gain = {1, 1, 1, 1};
context SHOW { VertexShader = compile WGSL VS; PixelShader = compile WGSL FS; ZEnable = false; }
[[VS]]
#include "builtin:shaders/include/quad.wgsl"
[[FS]]
@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    return textureSample(source, source_sampler, uv) * material.gain;
}"#;
const OPAQUE: &str = r#"<ClearTarget depthBuf="true" colBuf0="true"/><DrawGeometry context="OPAQUE"/>"#;

/// Returns a fixture whose pipeline has these stages, which start on line 2.
fn with_stages(stages: &str) -> Fixture {
    let fixture = Fixture::with_pipeline("own.pipeline.xml");
    let setup =
        r#"<Setup><RenderTarget id="HALF" depthBuf="true" numColBufs="1" format="RGBA16F" scale="0.5"/></Setup>"#;
    fixture.write(
        "own.pipeline.xml",
        format!("<Pipeline conventions=\"Vizir\">{setup}<CommandQueue>\n{stages}</CommandQueue></Pipeline>"),
    );
    fixture.write("show.shader", SHOW);
    fixture.material("show", "", "show.shader", r#"<Uniform name="gain" a="1" b="1" c="1" d="1"/>"#);
    fixture
}

#[test]
fn a_target_is_drawn_bound_and_shown_with_a_uniform_set() {
    let shown = |buffer| {
        let stages = format!(
            r#"<Stage><SwitchTarget target="HALF"/>{OPAQUE}<SwitchTarget target=""/>
            <BindBuffer sampler="source" sourceRT="HALF" bufIndex="{buffer}"/>
            <SetUniform material="show.material.xml" uniform="gain" a="0.5" b="0.25" d="1"/>
            <DrawQuad material="show.material.xml" context="SHOW"/></Stage>
            <Stage enabled="false"><ClearTarget colBuf0="true"/></Stage>"#
        );
        with_stages(&stages).picture(&square("white", r#"ty="1" tz="-1""#))
    };
    assert_pixel(&shown(0), TOP, [0.5, 0.25, 0.0]);
    assert_pixel(&shown(0), BOTTOM, BLACK);
    // Reversed depth is the near plane's distance over the point's.
    assert_pixel(&shown(32), TOP, [0.05, 0.0, 0.0]);
}

#[test]
fn classes_choose_what_a_stage_draws_and_links_override_values() {
    let fixture = with_stages(
        r#"<Stage link="stage.material.xml"><ClearTarget depthBuf="true" colBuf0="true"/>
        <DrawGeometry context="OPAQUE" class="Plant"/></Stage>"#,
    );
    for (name, channel) in [("stage", "b"), ("link", "c")] {
        fixture.write(
            &format!("{name}.material.xml"),
            format!(r#"<Material><Uniform name="matDiffuseCol" {channel}="1"/></Material>"#),
        );
    }
    fixture.model_material("pipe", r#"class="Plant.Pipe""#, RED, 1.0, UNLIT);
    fixture.model_material("linked", r#"class="Plant" link="link.material.xml""#, RED, 1.0, UNLIT);
    fixture.model_material("other", r#"class="Planter""#, RED, 1.0, UNLIT);
    let nodes =
        [square("pipe", r#"tx="-2" tz="-3""#), square("linked", r#"tx="2" tz="-3""#), square("other", r#"tz="-3""#)];
    let picture = fixture.picture(&nodes.concat());
    for (at, color) in [(LEFT, GREEN), (RIGHT, BLUE), (MIDDLE, BLACK)] {
        assert_pixel(&picture, at, color);
    }
    let (_, renderer) = fixture.open(&nodes.concat()).unwrap();
    assert_mentions(&renderer.warnings()[0].to_string(), &["other.material.xml", "no stage"]);
}

#[test]
fn compute_contexts_fill_a_buffer_that_a_node_draws() {
    let glsl = "layout(local_size_x = 3) in; layout(std430, binding = 0) buffer Corners { vec4 corners[]; };
        void main() { corners[gl_GlobalInvocationID.x].x -= 2.0; }";
    let wgsl = "@group(1) @binding(Corners_binding) var<storage, read_write> corners: array<vec4f>;
        @compute @workgroup_size(3) fn main(@builtin(global_invocation_id) id: vec3u) { corners[id.x].x -= 2.0; }";
    for (language, code) in [("GLSL", glsl), ("WGSL", wgsl)] {
        let fixture =
            with_stages(&format!(r#"<Stage><DoCompute material="move.material.xml" context="MOVE"/>{OPAQUE}</Stage>"#));
        fixture.write(
            "move.shader",
            format!(
                "[[FX]]\nbuffer Corners; context MOVE {{ ComputeShader = compile {language} CS; }}\n[[CS]]\n{code}"
            ),
        );
        fixture.material("move", "", "move.shader", r#"<DataBuffer name="Corners" source="corners.compute.xml"/>"#);
        fixture.write(
            "corners.compute.xml",
            r#"<ComputeBuffer dataSize="48" drawable="true"><Bindings name="vertPos" offset="0" size="4" attribNumber="0"/>
            <Data>1;-1;-3;1; 3;-1;-3;1; 2;1;-3;1;</Data></ComputeBuffer>"#,
        );
        let mut engine = fixture.engine(
            r#"<Compute computeBuffer="corners.compute.xml" material="red.material.xml" drawType="triangles"
            elementsCount="3" aabbMinX="-9" aabbMinY="-9" aabbMinZ="-9" aabbMaxX="9" aabbMaxY="9" aabbMaxZ="9"/>"#,
        );
        assert_pixel(&engine.picture().unwrap(), MIDDLE, RED);
        assert_pixel(&engine.picture().unwrap(), LEFT, RED);
    }
}

#[test]
fn a_compute_context_writes_a_texture() {
    let fixture = with_stages(
        r#"<Stage><DoCompute material="fill.material.xml" context="FILL" groupsX="2" groupsY="2"/>
        <DrawQuad material="show.material.xml" context="SHOW"/></Stage>"#,
    );
    fixture.write(
        "fill.shader",
        "[[FX]]\nsampler2D source = sampler_state { Usage = ComputeImageWO; };
        context FILL { ComputeShader = compile GLSL CS; }\n[[CS]]
        layout(local_size_x = 1) in; layout(rgba8, binding = 0) uniform writeonly image2D source;
        void main() { imageStore(source, ivec2(gl_GlobalInvocationID.xy), vec4(0, 1, 0, 1)); }",
    );
    fixture.png("a.png", [2, 2], |_, _| [255; 4]);
    for name in ["fill", "show"] {
        fixture.material(
            name,
            "",
            &format!("{name}.shader"),
            r#"<Sampler name="source" map="a.png" mipmaps="false"/>"#,
        );
    }
    assert_pixel(&fixture.picture(""), MIDDLE, GREEN);
}

#[test]
fn faults_in_a_pipeline_name_its_line() {
    assert_mentions(
        &with_stages(r#"<Stage><SwitchTarget target="GBUF"/></Stage>"#).open_error(""),
        &["own.pipeline.xml:2:", "GBUF", "HALF"],
    );
    let feedback = r#"<Stage><SwitchTarget target="HALF"/><BindBuffer sampler="source" sourceRT="HALF" bufIndex="0"/>
        <DrawQuad material="show.material.xml" context="SHOW"/></Stage>"#;
    assert_mentions(&with_stages(feedback).open_error(""), &["own.pipeline.xml:3:", "being drawn into"]);
    assert_mentions(&Fixture::with_pipeline("fastest").open_error(""), &["fastest", "forward, deferred or hdr"]);
}
