#ifndef SURROUNDINGS
#define SURROUNDINGS

// What shading needs of the frame at every pixel.
struct Surroundings {
    ambient_up: vec3f,
    ambient_down: vec3f,
    sun_direction: vec3f,
    sun_color: vec3f,
    // The eye, with w = 1; or, for a parallel view, the direction to it, with w = 0.
    viewpoint: vec4f,
}

fn surroundings() -> Surroundings {
    let viewpoint = select(vec4f(frame.eye, 1.0), vec4f(-frame.forward, 0.0), frame.orthographic > 0.0);
    return Surroundings(frame.ambient_up.rgb, frame.ambient_down.rgb, frame.sun.direction, frame.sun.color, viewpoint);
}

#endif
