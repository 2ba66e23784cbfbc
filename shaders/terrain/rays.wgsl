// What the vertex shader of terrain.shader hands to each pixel. To a software adapter, inputs are cheaper than uniforms.
//
// "Map space" has x and z in texels of the height map, counted from the texel under the camera, and y from 0 to 1.
struct Rays {
    @builtin(position) clip: vec4f,
    // The pixel's ray, from the camera. t counts metres along the view's axis.
#ifdef _F04_EverySample
    @location(0) @interpolate(perspective, sample) origin: vec3f,
    @location(1) @interpolate(perspective, sample) direction: vec3f,
#else
    @location(0) origin: vec3f,
    @location(1) direction: vec3f,
#endif
    // The steps to the next pixels at t = 1; and in w the depth buffer's values at the near and the far plane.
    @location(2) @interpolate(flat) right: vec4f,
    @location(3) @interpolate(flat) up: vec4f,
    // The clip z and w at t = 0, and what each metre adds.
    @location(4) @interpolate(flat) depth: vec4f,
    // The rows of the transform to map space.
    @location(5) @interpolate(flat) map_x: vec4f,
    @location(6) @interpolate(flat) map_y: vec4f,
    @location(7) @interpolate(flat) map_z: vec4f,
    // The camera, also in a shadow map; and the texels in a metre.
    @location(8) @interpolate(flat) eye: vec4f,
    // The texel under the camera, and the map's size.
    @location(9) @interpolate(flat) texels: vec4i,
    // The greatest height and the mean; the texels that a cell should span at a distance of 1; and the last level.
    @location(10) @interpolate(flat) heights: vec4f,
    // What a reflection's oblique near plane adds to the clip z: for each metre or, if the view is orthographic, at t = 0.
    @location(11) depth_tilt: f32,
}

fn map_from_world(in: Rays) -> mat3x4f {
    return mat3x4f(in.map_x, in.map_y, in.map_z);
}

// `depth` for the pixel's own ray.
fn ray_depth(in: Rays) -> vec4f {
    return in.depth + select(vec4f(0.0, 0.0, in.depth_tilt, 0.0), vec4f(in.depth_tilt, 0.0, 0.0, 0.0), in.depth.w == 0.0);
}

// The t of the near and of the far plane. One that the ray does not reach is as good as at infinity.
fn clip_range(in: Rays) -> vec2f {
    let depth = ray_depth(in);
    let planes = vec2f(in.right.w, in.up.w);
    let away = planes.y - planes.x;
    return away * (planes * depth.y - depth.x) / max(away * (depth.z - planes * depth.w), vec2f(1e-15));
}

fn depth_at(in: Rays, t: f32) -> f32 {
    let depth = ray_depth(in);
    let clip = depth.xy + t * depth.zw;
    return saturate(clip.x / clip.y);
}

// How much a pixel has grown at t. It goes by the distance, so that turning the camera changes nothing.
fn spread(in: Rays, t: f32) -> f32 {
    return select(t * length(in.direction), 1.0, in.depth.w == 0.0);
}

fn pixel_metres(in: Rays, t: f32) -> f32 {
    return length(in.up.xyz) * spread(in, t);
}
