// All the shader code that serves only a software adapter, such as Mesa's lavapipe. No author's shader needs any of it.
// `render/device/software.rs` says when SOFTWARE and PACKED_CONSTANTS are defined.

#ifndef SOFTWARE_POWER
#define SOFTWARE_POWER

// `pow`, for a base above 0 and at most 1.
fn power(base: f32, exponent: f32) -> f32 {
#ifdef SOFTWARE
    // Within 0.0005 of it, in half the steps of lavapipe's own. The base is split into a power of two and a factor near
    // 1, and the result's logarithm into a whole number and a fraction. Each small part gets a polynomial.
    const ROOT_HALF = 0x3f3504f3;
    let bits = bitcast<i32>(base) - ROOT_HALF;
    let m = bitcast<f32>((bits & 0x7fffff) + ROOT_HALF) - 1.0;
    let scaled = m * exponent;
    let small = scaled * (1.44227 - 0.72430 * m) + scaled * (m * m) * (0.51128 - 0.32778 * m);
    let logarithm = max(f32(bits >> 23u) * exponent + small, -60.0);
    let f = fract(logarithm);
    return bitcast<f32>((i32(floor(logarithm)) + 127) << 23u) * (1.0 + 0.69512 * f + f * f * (0.22764 + 0.07707 * f));
#else
    return pow(base, exponent);
#endif
}

#endif

// To lavapipe, one number of a uniform costs a pixel shader as much as 25 multiplications, and an input next to nothing.
// So the built-in model.shader passes the uniforms that every pixel needs as flat varyings. model_varyings.wgsl asks for
// this part.
#ifdef WANTS_PACKING
#ifndef SOFTWARE_PACKING
#define SOFTWARE_PACKING

// Numbers from 0 to 60,000 as floats of 16 bits: 5 of exponent and 11 of fraction. lavapipe's own half floats are slow.
fn to_16_bits(numbers: vec4f) -> vec4u {
    return (bitcast<vec4u>(clamp(numbers, vec4f(0.0), vec4f(6e4)) * 0x1p-112f) + 0x800u) >> vec4u(12u);
}

fn pack_halves(low: vec4u, high: vec4u) -> vec4u {
    return low | high << vec4u(16u);
}

fn low_halves(words: vec4u) -> vec4f {
    return high_halves(words << vec4u(16u));
}

fn high_halves(words: vec4u) -> vec4f {
    return bitcast<vec4f>((words >> vec4u(16u)) << vec4u(12u)) * 0x1p112f;
}

// Light is packed pre-exposed, to stay within that range.
fn packing_gain() -> f32 {
#ifdef PHYSICAL
    return frame.pre_exposure;
#else
    return 1.0;
#endif
}

fn pack_constants(varyings: Varyings) -> Varyings {
    var out = varyings;
    let uniforms = uniform_constants();
    let around = uniforms.around;
    let direction = bitcast<vec3u>(vec3i(round(around.sun_direction * 32767.0)));
    let gain = packing_gain();
    let up = gain * vec4f(around.ambient_up, around.sun_color.r);
    let down = gain * vec4f(around.ambient_down, around.sun_color.g);
    out.diffuse_specular = pack_halves(to_16_bits(uniforms.diffuse), to_16_bits(uniforms.specular));
    out.emission_sun = pack_halves(to_16_bits(vec4f(gain * uniforms.emission.rgb, uniforms.emission.w)), vec4u(direction, to_16_bits(gain * around.sun_color.bbbb).x));
    out.ambient = pack_halves(to_16_bits(up), to_16_bits(down));
    out.viewpoint = around.viewpoint;
    return out;
}

fn unpack_constants(in: Varyings) -> Constants {
    let direction = vec3f(bitcast<vec3i>(in.emission_sun.xyz) >> vec3u(16u)) * (1.0 / 32767.0);
    let gain = 1.0 / packing_gain();
    let up = gain * low_halves(in.ambient);
    let down = gain * high_halves(in.ambient);
    let around = Surroundings(up.rgb, down.rgb, direction, vec3f(up.w, down.w, gain * high_halves(in.emission_sun).w), in.viewpoint);
    return Constants(low_halves(in.diffuse_specular), high_halves(in.diffuse_specular), vec4f(vec3f(gain), 1.0) * low_halves(in.emission_sun), around);
}

#endif
#endif
