//! The ramps from 0 to 1 that shaders have built in.

pub fn saturate(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

pub fn smoothstep(low: f32, high: f32, value: f32) -> f32 {
    let t = saturate((value - low) / (high - low));
    t * t * (3.0 - 2.0 * t)
}
