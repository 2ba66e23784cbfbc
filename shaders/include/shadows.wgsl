// Reads the shadow atlas with percentage-closer filtering (PCF; Reeves, Salesin and Cook 1987). lighting.wgsl includes this.

// The normal of the triangle that is being shaded, on the side of the eye. While it is zero, the surface's own normal is
// taken for that of its plane.
var<private> shadow_plane_normal: vec3f;

// The greatest radius of a filter, in texels.
const FILTER_RADIUS = 3.0;

// A light's first layer or, for a cube, that of the face through which it shines on a point.
fn first_layer(light: Light, to_light: vec3f) -> u32 {
    var first = light.first_shadow;
    if light.kind != DIRECTIONAL && light.shadows == 6u {
        let size = abs(to_light);
        let axis = select(select(2u, 1u, size.y > size.z), 0u, size.x > max(size.y, size.z));
        first += 2u * axis + u32(to_light[axis] > 0.0);
    }
    return first;
}

// The share of a lamp's light that reaches a point of the air, by one tap.
fn shadow_in_air(light: Light, position: vec3f, to_light: vec3f) -> f32 {
    let layer = first_layer(light, to_light);
    let point = shadow_coordinates(layer, ShadowReceiver(position, to_light, to_light, 0.0, 1.0, true), vec3f(0.0));
    return textureSampleCompareLevel(shadow_maps, shadow_sampler, page_uv(layer, point.xy), shadow_layers[layer].page, point.z);
}

// The share of each colour of a light that reaches a surface. `distance` is 1 for a directional light.
fn shadow_transmittance(light: Light, surface: Surface, to_light: vec3f, distance: f32) -> vec3f {
    let first = first_layer(light, to_light);
    let last = select(first, first + light.shadows - 1u, light.kind == DIRECTIONAL);
    var receiver = ShadowReceiver(surface.position, surface.normal, to_light, distance, 1.0, light.kind != DIRECTIONAL);
    if receiver.is_of_lamp {
        receiver.blur = shadow_layers[first].blur;
        // A lamp's casters may have finer LODs than the view's, and so stand above the surface by a LOD's error. A step
        // towards the lamp clears them, and moves no shadow.
        let error = dot(shadow_layers[first].lod_error, vec2f(1.0, dot(surface.position - frame.eye, frame.forward)));
        receiver.position += to_light * min(error / max(dot(surface.normal, to_light), 0.33), 0.5 * distance);
    }
#ifdef PHYSICAL
    return soft_shadow(receiver, first, last);
#else
    return vec3f(plain_shadow(receiver, first, last));
#endif
}

// The same as one number.
fn shadow_visibility(light: Light, surface: Surface, to_light: vec3f, distance: f32) -> f32 {
    let share = shadow_transmittance(light, surface, to_light, distance);
    return (share.r + share.g + share.b) / 3.0;
}

struct ShadowReceiver {
    position: vec3f,
    normal: vec3f,
    to_light: vec3f,
    distance: f32,
    blur: f32,
    is_of_lamp: bool,
}

// The u, v and depth in a layer of a point that is lifted by so many texels. Such a normal offset prevents shadow acne,
// without pulling shadows away from the feet of their casters.
fn shadow_coordinates(layer: u32, receiver: ShadowReceiver, lift: vec3f) -> vec3f {
    let lifted = receiver.position + lift * shadow_layers[layer].texel_metres * receiver.distance;
    let point = shadow_layers[layer].texture_from_world * vec4f(lifted, 1.0);
    var coordinates = point.xyz / point.w;
    if receiver.is_of_lamp {
        // The lift may take a point out of a small tile, and no other tile has it.
        let margin = (FILTER_RADIUS + 1.0) * shadow_layers[layer].texel_uv;
        coordinates = vec3f(clamp(coordinates.xy, vec2f(margin), vec2f(1.0 - margin)), coordinates.z);
    }
    return coordinates;
}

// Takes a layer's u and v to those of its page.
fn page_uv(layer: u32, uv: vec2f) -> vec2f {
    return shadow_layers[layer].corner + shadow_layers[layer].side * uv;
}

// Four bilinear taps, `reach` from a point along each axis of its page. At half a texel they weigh three by three texels.
fn four_taps(page: u32, uv: vec2f, depth: f32, reach: f32) -> f32 {
    var sum = textureSampleCompareLevel(shadow_maps, shadow_sampler, uv + vec2f(reach, reach), page, depth);
    sum += textureSampleCompareLevel(shadow_maps, shadow_sampler, uv + vec2f(-reach, reach), page, depth);
    sum += textureSampleCompareLevel(shadow_maps, shadow_sampler, uv + vec2f(reach, -reach), page, depth);
    sum += textureSampleCompareLevel(shadow_maps, shadow_sampler, uv - vec2f(reach, reach), page, depth);
    return sum / 4.0;
}

// Of cascaded shadow maps, the nearest that holds the point is the sharpest.
fn plain_shadow(receiver: ShadowReceiver, first: u32, last: u32) -> f32 {
    let lift = (1.5 * receiver.normal + receiver.to_light) * receiver.blur;
    var layer = first;
    var point: vec3f;
    loop {
        point = shadow_coordinates(layer, receiver, lift);
        if all(abs(point - 0.5) < vec3f(vec2f(0.5 - 2.0 * shadow_layers[layer].texel_uv), 0.5)) {
            break;
        }
        if layer == last {
            return 1.0;
        }
        layer++;
    }
    let reach = 0.5 * receiver.blur * shadow_layers[layer].texel_uv * shadow_layers[layer].side;
    return four_taps(shadow_layers[layer].page, page_uv(layer, point.xy), point.z, reach);
}

// What a pixel shader that DrawShadowTints runs is to return for glass of a transmittance, at a fragment's position. The
// colours are multiplied, and of the alphas the greatest is kept, which is that of the glass nearest to the light.
fn shadow_tint(transmittance: vec3f, fragment: vec4f) -> vec4f {
    let page = shadow_layers[frame.sun.first_shadow].page;
    let texel = 1.0 / f32(textureDimensions(shadow_maps).x);
    // Glass behind an opaque caster must not tint that caster. It counts in the caster's penumbra, though.
    let is_reached = four_taps(page, 2.0 * fragment.xy * texel, fragment.z, 2.0 * texel) > 0.0;
    if !is_reached || all(transmittance > vec3f(0.998)) {
        discard;
    }
    return vec4f(transmittance, 1.0 - fragment.z);
}

#ifdef PHYSICAL
// The share of a cascade's side in which it blends into the next, along each of its edges.
const CASCADE_BLEND = 0.08;
// A plane that the light grazes more closely is taken to have this cosine.
const MIN_PLANE_COSINE = 0.03;

// How the depth of a plane through a point grows with a layer's u and v (Isidoro, "Shadow Mapping: GPU-based Tips and
// Techniques", 2006).
fn depth_slopes(layer: u32, point: vec3f, normal: vec3f) -> vec2f {
    let tangent = unit(cross(normal, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(normal.x) > 0.7)));
    let texture_from_world = shadow_layers[layer].texture_from_world;
    let a = texture_from_world * vec4f(tangent, 0.0);
    let b = texture_from_world * vec4f(cross(normal, tangent), 0.0);
    let plane = cross(a.xyz - point * a.w, b.xyz - point * b.w);
    return -plane.xy / plane.z;
}

// Three bilinear taps along an axis, which together weigh six texels by a smooth bell.
struct FilterTaps {
    // In texels from the point.
    offsets: vec3f,
    weights: vec3f,
}

fn filter_taps(texels: f32, radius: f32) -> FilterTaps {
    let even = vec3f(-2.0, 0.0, 2.0) - fract(texels - 0.5);
    let low = saturate(1.0 - even * even / (radius * radius));
    let high = saturate(1.0 - (even + 1.0) * (even + 1.0) / (radius * radius));
    let weights = low * low + high * high;
    return FilterTaps(even + high * high / max(weights, vec3f(1e-9)), weights / dot(weights, vec3f(1.0)));
}

// Each tap is compared with the receiver's plane where that is nearer to the light, so a wide filter needs no more of a
// normal offset than a narrow one.
fn filtered_visibility(layer: u32, point: vec3f, slopes: vec2f, radius: f32) -> f32 {
    let texel = shadow_layers[layer].texel_uv;
    let page = shadow_layers[layer].page;
    let middle = page_uv(layer, point.xy);
    let step = texel * shadow_layers[layer].side;
    let across = filter_taps(point.x / texel, radius);
    let down = filter_taps(point.y / texel, radius);
    let u = middle.x + across.offsets * step;
    var sum = 0.0;
    for (var row = 0; row < 3; row++) {
        let v = middle.y + down.offsets[row] * step;
        let depths = point.z + min((across.offsets * slopes.x + down.offsets[row] * slopes.y) * texel, vec3f(0.0));
        let taps = vec3f(
            textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2f(u.x, v), page, depths.x),
            textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2f(u.y, v), page, depths.y),
            textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2f(u.z, v), page, depths.z),
        );
        sum += down.weights[row] * dot(across.weights, taps);
    }
    return sum;
}

// What the glass between the light and a point lets through.
fn glass_tint(layer: u32, point: vec3f, slopes: vec2f) -> vec3f {
    let page = shadow_layers[layer].page;
    let uv = page_uv(layer, point.xy);
    let glass = textureGather(3, shadow_tints, baked_sampler, uv, page);
    // Glass must not tint itself. The taps lie up to two texels of depths away, and half floats have 11 bits.
    let nearness = (1.0 - point.z) * 1.001 + 2.0 * shadow_layers[layer].texel_uv * (abs(slopes.x) + abs(slopes.y));
    return select(vec3f(1.0), textureSampleLevel(shadow_tints, baked_sampler, uv, page, 0.0).rgb, any(glass > vec4f(nearness)));
}

// How far a point is inside a layer, past the filter's reach; 0 or less if it is outside. For a cascade it is a share of
// the side.
fn shadow_inset(layer: u32, point: vec3f) -> f32 {
    let texel = shadow_layers[layer].texel_uv;
    let aside = 0.5 - (FILTER_RADIUS + 0.5) * texel - max(abs(point.x - 0.5), abs(point.y - 0.5));
    let transform = shadow_layers[layer].texture_from_world;
    let depth_of_side = length(vec3f(transform[0].z, transform[1].z, transform[2].z)) * shadow_layers[layer].texel_metres / texel;
    return select(0.0, min(aside, (1.0 - point.z) / depth_of_side), abs(point.z - 0.5) < 0.5);
}

// Each cascade that holds the point takes what the sharper ones have left, or less near its edge.
fn soft_shadow(receiver: ShadowReceiver, first: u32, last: u32) -> vec3f {
    var normal = select(receiver.normal, shadow_plane_normal, any(shadow_plane_normal != vec3f(0.0)));
    let cosine = dot(normal, receiver.to_light);
    // A bilinear tap reaches √2 texels, over which the plane rises by the sine.
    let lift = normal * (0.25 + 1.5 * sqrt(saturate(1.0 - cosine * cosine))) + 0.5 * receiver.to_light;
    normal = unit(normal + receiver.to_light * max(MIN_PLANE_COSINE - cosine, 0.0));
    var sum = vec3f(0.0);
    var weight = 0.0;
    var layer = first;
    while weight < 1.0 {
        // Looking for the layer in a loop of its own keeps a pixel from waiting on its neighbours' filters.
        var point: vec3f;
        var inside = 0.0;
        for (; layer <= last; layer++) {
            point = shadow_coordinates(layer, receiver, lift);
            inside = shadow_inset(layer, point);
            if inside > 0.0 {
                break;
            }
        }
        if layer > last {
            break;
        }
        let slopes = depth_slopes(layer, point, normal);
        let radius = select(1.0 + receiver.blur, FILTER_RADIUS, shadow_layers[layer].side == 1.0);
        var share = vec3f(filtered_visibility(layer, point, slopes, radius));
        if shadow_layers[layer].has_tint != 0u {
            share *= glass_tint(layer, point, slopes);
        }
        let is_whole = layer == last || inside >= CASCADE_BLEND;
        let own = (1.0 - weight) * select(smoothstep(0.0, CASCADE_BLEND, inside), 1.0, is_whole);
        sum += own * share;
        weight = select(weight + own, 1.0, is_whole);
        layer++;
    }
    return select(vec3f(1.0), sum / weight, weight > 0.0);
}
#endif
