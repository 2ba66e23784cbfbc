// The ground that a pixel sees. Its colour and its slope are means over all that the pixel covers, so neither shimmers.

#include "builtin:shaders/terrain/walk.wgsl"

struct Ground {
    position: vec3f,
    depth: f32,
    normal: vec3f,
    albedo: vec3f,
}

struct Shaded {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

// The slopes of the quadratic B-spline of a level's heights, which has none of the creases between cells.
fn rounded_slopes(size: vec2i, level: u32, at: vec2f) -> vec2f {
    let texel = clamp(vec2i(at), vec2i(0), size - 1);
    let ends = extent(size, level, texel);
    var within = saturate((at - vec2f(ends.xy)) / vec2f(ends.zw - ends.xy));
#ifdef _F01_Columns
    within -= 0.5;
#endif
    let nearest = clamp(round(within), vec2f(0.0), vec2f(1.0));
    let u = within - nearest;
    let b = wrapped(size, level, (texel >> vec2u(level)) + vec2i(nearest));
    let a = wrapped(size, level, b - 1);
    let c = wrapped(size, level, b + 1);
    let heights = mat3x3f(
        stored(size, level, a).x, stored(size, level, vec2i(b.x, a.y)).x, stored(size, level, vec2i(c.x, a.y)).x,
        stored(size, level, vec2i(a.x, b.y)).x, stored(size, level, b).x, stored(size, level, vec2i(c.x, b.y)).x,
        stored(size, level, vec2i(a.x, c.y)).x, stored(size, level, vec2i(b.x, c.y)).x, stored(size, level, c).x,
    );
    let weights = transpose(mat3x2f(0.5 * (u - 0.5) * (u - 0.5), 0.75 - u * u, 0.5 * (u + 0.5) * (u + 0.5)));
    let rates = transpose(mat3x2f(u - 0.5, -2.0 * u, u + 0.5));
    return vec2f(dot(rates[0], heights * weights[1]), dot(weights[0], heights * rates[1])) / f32(1u << level);
}

// Takes a normal from map space, as a unit vector.
fn world_normal(in: Rays, normal: vec3f) -> vec3f {
    return normalize((map_from_world(in) * normal).xyz);
}

fn ground(in: Rays) -> Ground {
    let hit = first_hit(in, 0.0);
    let size = vec2f(in.texels.zw);
    var at = hit.at;
#ifdef _F02_Periodic
    at -= floor(at / size) * size;
#endif

    // The texels from here to what the next pixels see, taking the ground for a plane seen at no less than 5 degrees.
    let plane = world_normal(in, vec3f(-hit.slopes.x, 1.0, -hit.slopes.y));
    let slant = in.direction / min(dot(plane, in.direction), -0.09 * length(in.direction));
    let grown = select(hit.t, 1.0, in.depth.w == 0.0);
    let right = (vec4f(in.right.xyz - slant * dot(plane, in.right.xyz), 0.0) * map_from_world(in)).xz * grown;
    let up = (vec4f(in.up.xyz - slant * dot(plane, in.up.xyz), 0.0) * map_from_world(in)).xz * grown;
    let narrow = pixel_metres(in, hit.t) * in.eye.w;

    let level = level_for(in, sqrt(narrow * max(length(right), length(up))));
    var slopes = rounded_slopes(in.texels.zw, level.whole, at);
    if level.fade > 0.0 {
        slopes = mix(slopes, rounded_slopes(in.texels.zw, level.whole + 1u, at), level.fade);
    }
    var normal = world_normal(in, vec3f(-slopes.x, 1.0, -slopes.y));
    let is_wall = any(hit.wall != NO_WALL);
    var face = world_normal(in, select(vec3f(0.0, 1.0, 0.0), hit.wall, is_wall));
    face = select(face, -face, is_wall && dot(face, in.direction) > 0.0);

    let colors = vec2f(textureDimensions(colorMap));
    var uv = at / size;
#ifdef _F01_Columns
    // As columns shrink to two pixels, their faces give way to the slope and the colour of the hill that they make.
    let blur = smoothstep(0.12, 0.5, narrow);
    normal = normalize(mix(face, normal, blur) + 1e-4 * face);
    uv = mix((floor(uv * colors) + 0.5) / colors, uv, blur);
    let scale = blur / size;
#else
    normal = select(normal, face, is_wall);
    uv += 0.5 / colors;
    let scale = 1.0 / size;
#endif
    var albedo = material.matDiffuseCol.rgb * textureSampleGrad(colorMap, colorMap_sampler, uv, right * scale, up * scale).rgb;
#ifdef _F03_DetailMap
    let repeats = material.detailRepeats / size;
    albedo *= textureSampleGrad(detailMap, detailMap_sampler, at * repeats, right * repeats, up * repeats).rgb;
#endif
    return Ground(in.eye.xyz + in.origin + hit.t * in.direction, depth_at(in, hit.t), normal, albedo);
}
