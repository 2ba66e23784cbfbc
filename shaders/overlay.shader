// Images and text over the picture.

[[FX]]
version 1;

sampler2D albedoMap = sampler_state { Texels = Color; Address = Clamp; Filter = Bilinear; };

context OVERLAY
{
    VertexShader = compile WGSL VS_OVERLAY;
    PixelShader = compile WGSL FS_OVERLAY;
    ZEnable = false;
    BlendMode = {One, OneMinusSrcAlpha};
    CullMode = None;
}

[[VS_OVERLAY]]
struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) tint: vec4f,
}

@vertex
fn main(@builtin(instance_index) instance: u32, @location(0) position: vec2f, @location(5) uv: vec2f) -> Varyings {
    let clip = clip_from_gl(frame.gl_clip_from_view * vec4f(position, 1.0, 1.0));
    return Varyings(clip, vec2f(uv.x, 1.0 - uv.y), rows[instances[instance].first_row]);
}

[[FS_OVERLAY]]
@fragment
fn main(@location(0) uv: vec2f, @location(1) tint: vec4f) -> @location(0) vec4f {
    return textureSample(albedoMap, albedoMap_sampler, uv) * vec4f(tint.rgb, 1.0) * tint.a;
}
