// The boxes that haze and ground fog stay out of. Each has three of `rows`: the transform to the cube from -1 to 1.
// `src/model/sky/interiors.rs` chooses them, and has the same formulas.
#ifndef INTERIORS
#define INTERIORS

// No interior is longer than this, in metres.
const INDOOR_REACH = 1000.0;

fn interior_cube(row: u32) -> mat3x4f {
    return mat3x4f(rows[row], rows[row + 1u], rows[row + 2u]);
}

fn is_indoors(position: vec3f) -> bool {
    var is_inside = false;
    for (var row = frame.interior_rows.x; row < frame.interior_rows.y; row += 3u) {
        is_inside |= all(abs(vec4f(position, 1.0) * interior_cube(row)) <= vec3f(1.0));
    }
    return is_inside;
}

// Where the line from the eye along `offset` is next indoors, as shares of its length from `reached` on. It is empty if nowhere.
fn next_indoor_span(offset: vec3f, reached: f32) -> vec2f {
    var next = vec2f(1.0);
    for (var row = frame.interior_rows.x; row < frame.interior_rows.y; row += 3u) {
        let cube = interior_cube(row);
        let step = vec4f(offset, 0.0) * cube;
        let per_step = 1.0 / select(step, vec3f(1e-12), abs(step) < vec3f(1e-12));
        let middle = -(vec4f(frame.eye, 1.0) * cube) * per_step;
        let entries = middle - abs(per_step);
        let exits = middle + abs(per_step);
        let span = vec2f(max(max(entries.x, entries.y), max(entries.z, reached)), min(min(exits.x, exits.y), min(exits.z, 1.0)));
        next = select(next, span, span.x < min(span.y, next.x));
    }
    return next;
}
#endif
