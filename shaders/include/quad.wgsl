// The vertex shader of a DrawQuad. A pixel shader takes `@location(0) uv: vec2f`, which runs over any bound buffer.

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn corner(@location(0) position: vec3f) -> Corner {
    return Corner(clip_from_gl(frame.gl_clip_from_view * vec4f(position, 1.0)), position.xy);
}
