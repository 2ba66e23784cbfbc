// Mixes the layers of a reflection probe into its cube. It follows prefilter.wgsl, and `gpu_scene/probe_layers.rs` explains it.

struct Mix {
    // For the directions +X, -X, +Y, -Y, +Z and -Z.
    direct_gains: array<vec4f, 6>,
    bounce_gain: vec3f,
    photometric_gain: f32,
    // The layers of the lamps that are on: without the photometric ones, and with them.
    lamps: vec2u,
}

// The first four layers.
const UNBOUNCED = 0u;
const STEADY = 1u;
const SKY_SEEN = 2u;
const SKY_SHINING = 3u;

@group(0) @binding(0) var layers: texture_2d_array<f32>;
@group(0) @binding(1) var<uniform> gains: Mix;

fn layer_at(texel: vec3u, layer: u32) -> vec3f {
    return textureLoad(layers, texel.xy, 6u * layer + texel.z, 0).rgb;
}

@compute @workgroup_size(8, 8)
fn mix_layers(@builtin(global_invocation_id) texel: vec3u) {
    let direction = direction_of(texel, vec2f(0.5));
    let faces = vec3u(0u, 2u, 4u) + vec3u(direction < vec3f(0.0));
    let by_axis = mat3x3f(gains.direct_gains[faces.x].rgb, gains.direct_gains[faces.y].rgb, gains.direct_gains[faces.z].rgb);
    let lamps = mix(layer_at(texel, gains.lamps.x), layer_at(texel, gains.lamps.y), gains.photometric_gain);
    let direct = max(layer_at(texel, SKY_SEEN) - layer_at(texel, UNBOUNCED), vec3f(0.0));
    let bounced = max(layer_at(texel, SKY_SHINING) - layer_at(texel, STEADY) - direct, vec3f(0.0));
    store(texel, min(lamps + by_axis * (direction * direction) * direct + gains.bounce_gain * bounced, vec3f(6e4)));
}
