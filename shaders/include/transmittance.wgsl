// The transmittance map: what glass and smoke let through from each depth of a pixel, for a <DrawGeometry among="...">.
//
// That command draws twice. First it draws what lies behind all the layers of a pixel, which then blend over it, and blur it if
// they are rough. After those it draws the rest, with HAS_LAYERS_BEHIND defined, and that must dim itself.
//
// The layers before a pixel's farthest are split into two slabs, halfway from the nearest to the farthest in octaves of depth.
// A slab has its first and last depth, its absorbance, and the first moment of that. It is read as a layer at either end, with
// the shares that give the same moment. So a slab of one or two layers has exact depths and strengths.

#include "builtin:shaders/include/layer_depths.wgsl"

// The nearness of the nearest layer, and the farness of the farthest.
@group(2) @binding(2) var outer_layers: texture_2d<f32>;
// The farness of the front slab's last layer, the nearness of the back slab's first, and the farness of its last.
@group(2) @binding(3) var inner_layers: texture_2d<f32>;
// Absorbances to the base 2. In alpha is their mean, weighted by the octaves behind the nearest layer.
@group(2) @binding(4) var front_slab: texture_2d<f32>;
@group(2) @binding(5) var back_slab: texture_2d<f32>;

fn nearness_of(depth: f32) -> f32 {
    return vzx_nearness(select(1.0 - depth, depth, frame.depth_sign < 0.0));
}

fn depths_of(nearnesses: vec4f) -> vec4f {
    let reversed = saturate(nearnesses / vzx_nearness(1.0));
    return select(1.0 - reversed, reversed, frame.depth_sign < 0.0);
}

// The nearness of a pixel's farthest layer. With no layer, all is behind it. A picture with none has a map of one texel.
fn farthest_layer(pixel: vec2f) -> f32 {
    return VZX_ROUNDING * vzx_flipped(textureLoad(outer_layers, min(vec2u(pixel), textureDimensions(outer_layers) - 1u), 0).y);
}

// The layers before a pixel's farthest, from the nearest.
struct NearerLayers {
    nearnesses: vec4f,
    // What each changes the transmittance by, which is 1 before the first.
    changes: mat4x3f,
}

// The share of a slab's absorbance that is at its last depth. `ends` are in octaves behind the nearest layer.
fn share_at_end(slab: vec4f, ends: vec2f) -> f32 {
    let mean = slab.a / max(dot(slab.rgb, vec3f(1.0 / 3.0)), 1e-6);
    return saturate((mean - ends.x) / max(ends.y - ends.x, 1e-6));
}

// Only under HAS_LAYERS_BEHIND.
fn nearer_layers(pixel: vec2f) -> NearerLayers {
    let nearest = textureLoad(outer_layers, vec2u(pixel), 0).x;
    let inner = textureLoad(inner_layers, vec2u(pixel), 0);
    let front = textureLoad(front_slab, vec2u(pixel), 0);
    let back = textureLoad(back_slab, vec2u(pixel), 0);
    // An empty slab changes nothing, wherever it is put.
    let nearnesses = clamp(vec4f(nearest, vzx_flipped(inner.x), inner.y, vzx_flipped(inner.z)), vec4f(1e-9), vec4f(max(nearest, 1e-9)));
    let octaves = log2(nearnesses.x / nearnesses);
    let first = exp2(-front.rgb * (1.0 - share_at_end(front, octaves.xy)));
    let second = exp2(-front.rgb);
    let third = second * exp2(-back.rgb * (1.0 - share_at_end(back, octaves.zw)));
    let fourth = second * exp2(-back.rgb);
    return NearerLayers(VZX_ROUNDING * nearnesses, mat4x3f(first - 1.0, second - first, third - second, fourth - third));
}

// What this drawing must multiply light by that comes from a stored depth. It is 0 if the other drawing has that depth.
fn drawn_share(pixel: vec2f, depth: f32) -> vec3f {
    let nearness = nearness_of(depth);
    let is_behind_all = nearness < farthest_layer(pixel);
#ifdef HAS_LAYERS_BEHIND
    let layers = nearer_layers(pixel);
    return f32(!is_behind_all) * saturate(1.0 + layers.changes * vec4f(vec4f(nearness) < layers.nearnesses));
#else
    return vec3f(f32(is_behind_all));
#endif
}
