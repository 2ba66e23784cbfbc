// Copies the depths of a tile of the shadow atlas to a texture of the tile's size, and back, bit for bit.

@group(0) @binding(0) var source: texture_2d<f32>;

struct Varyings {
    @builtin(position) position: vec4f,
    // The tile's first texel in its page.
    @location(0) @interpolate(flat) corner: vec2u,
}

// The instance's index holds the corner, with its row in the high half.
@vertex
fn cover(@builtin(vertex_index) index: u32, @builtin(instance_index) corner: u32) -> Varyings {
    return Varyings(vec4f(4.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0, 0.0, 1.0), vec2u(corner & 0xffffu, corner >> 16u));
}

@fragment
fn save(in: Varyings) -> @builtin(frag_depth) f32 {
    return textureLoad(source, vec2u(in.position.xy) + in.corner, 0).r;
}

@fragment
fn restore(in: Varyings) -> @builtin(frag_depth) f32 {
    return textureLoad(source, vec2u(in.position.xy) - in.corner, 0).r;
}
