// Keeps ropes and lines unbroken when they are thinner than a pixel (after Persson, "Phone-wire AA", 2012). The vertex shader
// widens a tube, and the pixel shader finds the share of each pixel that the true tube covers.
//
// The engine defines TUBE for these meshes, TUBE_SHADOW while it draws a shadow map, and TUBE_SOLID if their material is opaque.

#ifdef TUBE_SHADOW
// A shadow map holds no coverage, so there a tube is at least a texel wide.
const TUBE_MIN_RADIUS = 0.55;
#else
// The pixels added on each side: half for the filter, and the rest for the samples of MSAA.
const TUBE_MARGIN = 1.25;
#endif

struct WidenedTube {
    position: vec3f,
    // The signed distance from the axis, across the line of sight, and the true radius. Both are in metres.
    section: vec2f,
}

// `position` is in the world, and the other vectors are in the mesh's space.
fn widened_tube(world: mat3x4f, position: vec3f, normal: vec3f, tangent: vec3f, radius: f32) -> WidenedTube {
    let outwards = normal - tangent * dot(normal, tangent);
    // The middle of a flat end has no outside.
    let radial = select(vec3f(0.0), normalize(outwards), dot(outwards, outwards) > 1e-5);
    let sight = select(position - frame.eye, frame.forward, frame.orthographic > 0.5);
    let across = cross(vec4f(tangent, 0.0) * world, sight);
    let side = across * inverseSqrt(max(dot(across, across), 1e-30));
    let scale = max(length((world * side).xyz), 1e-20);
    let share = dot(vec4f(radial, 0.0) * world, side) / scale;
    // This is linear along a straight piece, also behind the eye, so that one needs no more than its two rings.
    let depth = (frame.clip_from_world * vec4f(position, 1.0)).w;
    let pixel = 2.0 * depth / (frame.size.y * abs(frame.gl_clip_from_view[1][1]));
#ifdef TUBE_SHADOW
    let margin = max(TUBE_MIN_RADIUS * pixel - radius * scale, min(pixel, 0.0));
#else
    let margin = TUBE_MARGIN * pixel;
#endif
    return WidenedTube(position + side * share * margin, vec2f(share * (radius * scale + margin), radius * scale));
}

// The share of a pixel that a tube covers. The box filter spans a row or a column, so a line's sum is the same in each.
fn tube_coverage(section: vec2f) -> f32 {
    let pixel = max(max(abs(dpdx(section.x)), abs(dpdy(section.x))), 1e-20);
#ifdef TUBE_SHADOW
    // What is far thinner than a texel would cast far too much shadow.
    return step(pixel, 32.0 * section.y);
#else
    let ends = clamp(section.x + vec2f(-0.5, 0.5) * pixel, vec2f(-abs(section.y)), vec2f(abs(section.y)));
    // Where a tube is many pixels wide, its own triangles give the outline.
    return select((ends.y - ends.x) / pixel, 1.0, section.y > 16.0 * pixel);
#endif
}
