// Exponential and linear fog, and a sky's aerial perspective. All light passes through here on its way to the target, and so
// is pre-exposed here.

#ifdef HAS_SKY
#include "builtin:shaders/include/sky.wgsl"
#endif

fn pre_exposure() -> f32 {
#ifdef PHYSICAL
    return frame.pre_exposure;
#else
    return 1.0;
#endif
}

// That of a <Fog> node.
fn fog_transmittance(position: vec3f) -> f32 {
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

// Returns the transmittance between a point and the eye, pre-exposed. Authors' copies of particle.shader call it by this name.
fn clearness(position: vec3f) -> f32 {
#ifdef HAS_SKY
    return pre_exposure() * fog_transmittance(position) * air_transmittance(position).g;
#else
    return pre_exposure() * fog_transmittance(position);
#endif
}

// The extinction per metre that the air has at every height. For linear fog, it is that at its start.
fn even_extinction() -> f32 {
    return frame.sky.extinction + frame.fog_density + frame.fog_slope;
}

// The extinction per metre at a point.
fn extinction_at(position: vec3f) -> f32 {
    var extinction = select(0.0, frame.fog_density + frame.fog_slope, distance(position, frame.eye) >= frame.fog_start);
#ifdef HAS_SKY
    extinction += f32(!is_indoors(position)) * (frame.sky.extinction + frame.sky.fog_extinction * ground_fog_density(position.y));
#endif
    return extinction;
}

fn fogged(color: vec3f, position: vec3f) -> vec3f {
    var seen = color;
#ifdef HAS_SKY
    seen = with_aerial_perspective(seen, position);
#endif
#ifdef HAS_FOG
    seen = mix(frame.fog_color, seen, fog_transmittance(position));
#endif
    return pre_exposure() * seen;
}
