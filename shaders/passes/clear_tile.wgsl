// Clears a tile of the shadow atlas: its depths to the far plane, or its tints to white with no glass.

@vertex
fn far_triangle(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0, 1.0, 1.0);
}

@fragment
fn no_tint() -> @location(0) vec4f {
    return vec4f(1.0, 1.0, 1.0, 0.0);
}
