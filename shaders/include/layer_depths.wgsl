// How the transmittance map keeps depths in half floats. Its names keep clear of an author's.

// Rounding leaves at least this share of a value.
const VZX_ROUNDING = 0.999;

// A reversed depth, scaled to use all the exponents of a half float. It is never 0, which stands for no layer.
fn vzx_nearness(reversed_depth: f32) -> f32 {
    return clamp(reversed_depth * 32768.0, 1.0 / 16384.0, 32768.0);
}

// Turns a nearness into a farness, and back. Blending keeps the greatest of either, and so both ends of a range.
fn vzx_flipped(value: f32) -> f32 {
    return 2.0 / max(value, 1e-20);
}
