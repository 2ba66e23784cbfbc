// Exponential and linear fog.

// Returns the fog's transmittance between a point and the eye. Authors' copies of particle.shader call it by this name.
fn clearness(position: vec3f) -> f32 {
#ifdef HAS_FOG
    let depth = max(distance(position, frame.eye) - frame.fog_start, 0.0);
    var transmittance = exp(-frame.fog_density * depth);
#ifdef HAS_LINEAR_FOG
    transmittance *= saturate(1.0 - frame.fog_slope * depth);
#endif
    return transmittance;
#else
    return 1.0;
#endif
}

fn fogged(color: vec3f, position: vec3f) -> vec3f {
#ifdef HAS_FOG
    return mix(frame.fog_color, color, clearness(position));
#else
    return color;
#endif
}
