// The share of a surface's own light that gets through the fog to the eye.
fn clearness(position: vec3f) -> f32 {
    return exp(-frame.fog_density * max(distance(position, frame.eye) - frame.fog_start, 0.0));
}

fn fogged(color: vec3f, position: vec3f) -> vec3f {
    return mix(frame.fog_color, color, clearness(position));
}
