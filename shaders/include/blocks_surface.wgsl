// The surface that blocks.shader gives a fragment.

#include "builtin:shaders/include/blocks_varyings.wgsl"
#include "builtin:shaders/include/lighting.wgsl"

const GLUE = vec3f(0.9, 0.45, 0.02);

fn scrambled(seeds: vec4u) -> vec4f {
    let mixed = (seeds ^ (seeds >> vec4u(15u))) * 0x2c1b3c6du;
    return vec4f(vec4i(mixed >> vec4u(16u))) / 65535.0 - 0.5;
}

// Smooth, and from -0.5 to 0.5. Its period goes into a slab's sides, so it shows no seam between two.
fn noise(point: vec3f) -> f32 {
    let low = vec3u(point);
    let share = smoothstep(vec3f(0.0), vec3f(1.0), fract(point));
    let a = ((low.x + vec4u(0u, 1u, 0u, 1u)) & vec4u(63u)) * 0x9e3779b1u;
    let b = ((low.y + vec4u(0u, 0u, 1u, 1u)) & vec4u(63u)) * 0x7feb352du;
    let h = ((low.z + vec2u(0u, 1u)) & vec2u(15u)) * 0x846ca68bu;
    let square = mix(scrambled(a + b + h.x), scrambled(a + b + h.y), share.z);
    let line = mix(square.xy, square.zw, share.y);
    return mix(line.x, line.y, share.x);
}

// 1 on the edges of a face, and 0 from a pixel away.
fn outline(in: Varyings) -> f32 {
    let pixels = in.edges / max(fwidth(in.edges), vec4f(1e-9));
    return saturate(1.1 - min(min(pixels.x, pixels.y), min(pixels.z, pixels.w)));
}

fn surface(in: Varyings) -> Surface {
    // A pixel's size in edges. Patterns fade out before they are too fine for it.
    let pixel = max(length(fwidth(in.lattice)) / 12.0, 1e-5);
    let speckle = noise(in.lattice) * saturate(1.5 - 10.0 * pixel);
    let cover = saturate(in.coat.a + 4.0 * speckle * in.coat.a * (1.0 - in.coat.a));
    let opacity = mix(in.color.a, 1.0, cover);
    let own = in.color.rgb * (1.0 + 0.8 * in.finish.y * speckle);
    let color = mix(own, in.coat.rgb, cover / max(opacity, 1e-4));

    let nearest = min(min(in.edges.x, in.edges.y), min(in.edges.z, in.edges.w));
    let width = mix(0.012, 0.035, in.finish.z);
    let seam = saturate((width - nearest) / pixel + 0.5) * saturate(2.0 * width / pixel) * saturate(2.0 - 12.0 * pixel);

    let gloss = in.finish.x * (1.0 - cover);
    var out: Surface;
    out.position = in.position;
    out.normal = in.normal;
    out.albedo = mix(color, mix(0.55 * color, GLUE, in.finish.z), seam);
    out.opacity = mix(opacity, 1.0, 0.5 * seam);
    out.specular = vec3f(0.6 * gloss);
    out.shininess = 10.0 + 110.0 * gloss;
#ifdef _F17_HiddenLine
    out.normal = vec3f(0.0);
    out.albedo = mix(material.matFillCol.rgb, material.matLineCol.rgb, outline(in));
#endif
    return weathered(out, out.normal);
}
