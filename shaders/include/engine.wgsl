// What the engine gives every WGSL section. It is added by itself; do not include it.
//
// In a pipeline with conventions="Vizir", "world" has the scene's axes and the eye at its origin.
//
// For #ifdef, these say what the scene has, shown or not: HAS_SUN, a directional light or the headlight; HAS_LAMPS,
// any further light but ambient ones; HAS_SHADOWS; HAS_ENVIRONMENT, which is HAS_ENVIRONMENT_MAP, HAS_SKY or both;
// HAS_REFLECTION_PROBES, only under PHYSICAL; HAS_FOG;
// HAS_LINEAR_FOG; HAS_BAKE, a bake of the opened
// scene, whose lights then count for none of these; and HAS_INNER_BAKE, that of a scene which is referred to or loaded.
// PHYSICAL says that the pipeline has lighting="Physical".
// SOFTWARE says that the adapter draws on the CPU. No shader needs to test it.

struct Frame {
    // The current light of a light loop, as Horde3D's uniforms give it.
    shadow_from_world: array<mat4x4f, 4>,
    shadow_splits: vec4f,
    light_position: vec4f,
    light_direction: vec4f,
    light_color: vec3f,
    shadow_map_size: f32,
    shadow_bias: f32,

    view_from_world: mat4x4f,
    world_from_view: mat4x4f,
    // In OpenGL's clip space. For a quad it maps 0..1 to the target, and for overlays the picture. See clip_from_gl.
    gl_clip_from_view: mat4x4f,
    gl_clip_from_world: mat4x4f,
    world_from_gl_clip: mat4x4f,
    eye: vec3f,
    // The scene's clock, in seconds.
    time: f32,
    // The target's width and height in pixels.
    size: vec2f,
    // 1 where depth grows with distance, and -1 where it is reversed.
    depth_sign: f32,
    // 1 for an orthographic view, else 0.
    orthographic: f32,
    clip_from_world: mat4x4f,
    world_from_clip: mat4x4f,
    forward: vec3f,
    // How many of `lights` may reach the picture.
    light_count: u32,
    // The ambient light on surfaces that face up and down.
    ambient_up: vec4f,
    ambient_down: vec4f,
    fog_color: vec3f,
    fog_density: f32,
    fog_start: f32,
    // The share that linear fog hides with each metre.
    fog_slope: f32,
    // Where the inner scenes' grids of baked probes start and end in `rows`. probes.wgsl explains the grids and the runs.
    probe_rows: vec2u,
    // The first directional light, which is in no tile's list. It is black if there is none. While DrawShadowTints draws,
    // its `first_shadow` is the layer being drawn.
    sun: Light,
    // Where the runs of light-mapped nodes start and end in `rows`.
    light_map_runs: vec2u,
    // Where the opened scene's grid starts, or 0.
    opened_grid: u32,
    // What multiplies the environment's light, the quaternion that turns a direction into its map, and its place in
    // `environment_cubes`.
    environment_intensity: f32,
    environment_from_world: vec4f,
    environment_cube: u32,
    // 1 while a reflection probe is captured, else 0.
    is_probe: u32,
    // Where the reflection probes start and end in `rows`. ibl.wgsl explains them.
    reflection_probe_rows: vec2u,
    sky: FrameSky,
    // Where the pictures of mirrors and water start and end in `rows`. reflection.wgsl explains them.
    reflection_rows: vec2u,
    // In water's reflection, the metres from the eye up to the water. Else 0.
    water_above_eye: f32,
    // What light is multiplied by before it is written, so that half floats hold it. `fogged` and `clearness` do that.
    pre_exposure: f32,
    weather: FrameWeather,
    relighting: FrameRelighting,
    // Where the interiors start and end in `rows`. interiors.wgsl explains them.
    interior_rows: vec2u,
}

// How light that is worked out once follows a sky. `src/model/sky/relighting.rs` explains it.
struct FrameRelighting {
    // What multiplies a bake's layers of bounced sky light and of photometric lamps.
    bounce_gain: vec3f,
    photometric_gain: f32,
    // While a reflection probe is captured: 1 if it sees the even sky, and 1 if that lights surfaces. Else 0.
    even_sky_seen: f32,
    even_sky_light: f32,
    // How many layers lie one below the other in `baked_light_map` and `baked_probes`.
    baked_layers: u32,
}

// The hour and the weather. sky.wgsl shades with them.
struct FrameSky {
    // The quaternion that turns a direction to where the stars stand still.
    stars_from_world: vec4f,
    // Towards the sun, or at night the moon. That light is `frame.sun`.
    key_direction: vec3f,
    // 1, or 0 while the sky is hidden. All else is then 0 too.
    is_shown: f32,
    // The irradiance of level ground without the key light.
    ambient: vec3f,
    // The seconds that drive rain and waves. It goes back to 0 each hour.
    time: f32,
    wind: vec3f,
    // Per metre and outside the ground fog: the sum of the next two, for green.
    extinction: f32,
    clear_extinction: vec3f,
    haze_extinction: f32,
    // `SkyLighting` and `SkyShading` of src/model/sky/ explain the rest. Heights are in the world of shaders.
    haze_ambient: vec3f,
    haze_depth: f32,
    haze_glow: vec3f,
    fog_extinction: f32,
    cloud_shade: vec3f,
    cloud_threshold: f32,
    cloud_lit: vec3f,
    cloud_base: f32,
    ground: vec3f,
    fog_top: f32,
    sun_direction: vec3f,
    rain: f32,
    sun_disc: vec3f,
    snow: f32,
    moon_direction: vec3f,
    wetness: f32,
    moon_disc: vec3f,
    snow_cover: f32,
    sun_bearing: vec2f,
    cloud_offset: vec2f,
    star: f32,
    // The height of the origin above the ground.
    origin_height: f32,
    has_clouds: u32,
    // 1 from dusk to dawn.
    is_dark: u32,
}

// Where rain and snow fall. shelter.wgsl and weathering.wgsl read it. It is 0 while nothing falls or lies.
struct FrameWeather {
    // The axes of `shelter_map`, and the depth in it of the world's origin.
    right: vec3f,
    origin_depth: f32,
    up: vec3f,
    // Counts the lives of ripples.
    ripple_cycles: f32,
    fall: vec3f,
    // The u and v of the world's origin in the first two levels, and in the last two.
    near_origins: vec4f,
    far_origins: vec4f,
    // Its x and z in the patterns of puddles and snow.
    pattern_origin: vec2f,
    // As a ShadowLayer's.
    lod_error: vec2f,
    // The eye around which the levels lie. For a reflection, it is the one that looks into the mirror or water.
    centre: vec3f,
}

// A vertex shader can also take these as inputs: `world` at locations 8, 9 and 10, and the two numbers at 11.
struct Instance {
    // A row in each column, so a point is transformed by `vec4f(point, 1) * world`.
    world: mat3x4f,
    // Where the node's own numbers start in `rows`. With a light map, the column and row of its first texel instead.
    first_row: u32,
    // Counts the nodes from 1, in the order in which they were added.
    node: u32,
}

const SPOT = 0.0;
const POINT = 1.0;
const DIRECTIONAL = 2.0;

struct Light {
    position: vec3f,
    radius: f32,
    direction: vec3f,
    kind: f32,
    color: vec3f,
    // Of the cosine to a spot light's axis.
    exponent: f32,
    // Constant, linear and quadratic. In w is the number of the inner scene whose bake has this light, or 0.
    attenuation: vec4f,
    // The cosines to the axis at which a spot light starts, and is at its full strength.
    cone: vec2f,
    // Its part of `shadow_layers`.
    first_shadow: u32,
    shadows: u32,
    // The distance, less than `radius`, at which it starts to fade.
    fade_start: f32,
    // The distance, at most `radius`, beyond which it gives no light.
    reach: f32,
    // What its beam is multiplied by. It is 0 in clear air.
    beam: f32,
}

// One shadow map, which is a tile of the atlas.
struct ShadowLayer {
    // To the layer's u, v and depth.
    texture_from_world: mat4x4f,
    // A texel's width in metres: one metre from the light, unless that is directional.
    texel_metres: f32,
    texel_uv: f32,
    // From 1 to 2: what widens a lamp's filter, so that its edges are already as soft as with a tile of half the side.
    blur: f32,
    // 1 if `shadow_tints` holds glass for it, else 0.
    has_tint: u32,
    // Where it lies in a page of `shadow_maps` and `shadow_tints`, in the page's u and v.
    corner: vec2f,
    side: f32,
    page: u32,
    // How far a caster may be from the same surface in the view: in metres, and in metres for each metre of depth.
    lod_error: vec2f,
}

// Along each side of the picture.
const TILES = 32u;

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> instances: array<Instance>;
// Three for each joint or particle, and one for an overlay.
@group(0) @binding(2) var<storage> rows: array<vec4f>;
@group(0) @binding(3) var<storage> lights: array<Light>;
// `tiles` has where each tile's list starts and ends, then the lists of lights. Each
// list is followed by the tile's clusters: their number, and where the first one's list starts; for each from the nearest,
// the bits of the depth at which it ends, and where its list ends; and their lists. See `cluster_at` in lighting.wgsl.
@group(0) @binding(4) var<storage> tiles: array<u32>;
@group(0) @binding(5) var<storage> shadow_layers: array<ShadowLayer>;
@group(0) @binding(6) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(7) var loop_shadow_map: texture_depth_2d;
@group(0) @binding(8) var shadow_sampler: sampler_comparison;
// From `baked_probes` to `shadow_tints`, and `loop_shadow_map`, are for pixel shaders only.
// `baked_probes` has each grid six times, one behind the other: for surfaces that face +X, -X, +Y, -Y, +Z and -Z.
@group(0) @binding(9) var baked_light_map: texture_2d<f32>;
@group(0) @binding(10) var baked_probes: texture_3d<f32>;
@group(0) @binding(11) var baked_sampler: sampler;
// ibl.wgsl reads the cubes, and brdf.wgsl the table.
@group(0) @binding(12) var environment_cubes: texture_cube_array<f32>;
@group(0) @binding(13) var dfg_table: texture_2d<f32>;
@group(0) @binding(14) var ibl_sampler: sampler;
// What glass lets through, at half the size of `shadow_maps`. In alpha is 1 minus the depth of the first glass.
@group(0) @binding(15) var shadow_tints: texture_2d_array<f32>;
// Under HAS_SKY, and for vertex shaders too. sky.wgsl reads them. The sampler repeats.
@group(0) @binding(16) var sky_tables: texture_2d_array<f32>;
@group(0) @binding(17) var cloud_map: texture_2d<f32>;
@group(0) @binding(18) var sky_table_sampler: sampler;
@group(0) @binding(19) var shelter_map: texture_depth_2d_array;

// Targets have their bottom row first.
fn clip_from_gl(position: vec4f) -> vec4f {
    return vec4f(position.x, -position.y, (position.w + frame.depth_sign * position.z) / 2.0, position.w);
}

// The inverse transpose of a transform whose rows are given. It keeps the side of a normal, but not its length.
fn normal_matrix(transform: mat3x4f) -> mat3x3f {
    let x = cross(transform[1].xyz, transform[2].xyz);
    let y = cross(transform[2].xyz, transform[0].xyz);
    let z = cross(transform[0].xyz, transform[1].xyz);
    return transpose(mat3x3f(x, y, z)) * (1.0 / dot(transform[0].xyz, x));
}
