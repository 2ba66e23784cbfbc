// Reads a bake's light map. model_modes.wgsl includes this, after lighting.wgsl. `formats/src/bake/cells.rs` explains the patches.
//
// The left half of `baked_light_map` has the light maps and their patches. The right half has, for each texel of the left,
// the place of the patch whose cell starts there, or zero. A patch is two rows of four texels: in each, two corners, a plane,
// and two regions. After the first row's regions come its open sides, and after the second's the corners that it uses.

// A pixel in the light map, in texels.
struct LightMapFootprint {
    // The steps to the next pixel along x and y.
    steps: mat2x2f,
    // Points towards the eye, with any length.
    to_eye: vec2f,
}

fn light_map_footprint(at: vec2f, position: vec3f) -> LightMapFootprint {
    let steps = mat2x2f(dpdx(at), dpdy(at));
    let along_x = dpdx(position);
    let along_y = dpdy(position);
    let normal = cross(along_x, along_y);
    let to_eye = vector_to_eye(surroundings(), position);
    return LightMapFootprint(steps, steps * vec2f(dot(cross(to_eye, along_y), normal), dot(cross(along_x, to_eye), normal)));
}

// A pixel that a wall's foot crosses is on the eye's side. Under MSAA, its centre may lie behind a thin wall.
fn side_of_wall(texel: vec3f, from_centre: vec2f, footprint: LightMapFootprint) -> u32 {
    let plane = cell_plane(texel);
    let reach = dot(abs(plane.xy * footprint.steps), vec2f(0.5));
    return u32(dot(plane.xy, from_centre) + reach * sign(dot(plane.xy, footprint.to_eye)) > plane.w);
}

// The light at a place in the first layer of `baked_light_map`, with that of the other layers.
fn light_map_sample(uv: vec2f) -> vec3f {
    var light = textureSampleLevel(baked_light_map, baked_sampler, uv, 0.0).rgb;
    for (var layer = 1u; layer < baked_layer_count(); layer++) {
        let below = vec2f(0.0, f32(layer) / f32(baked_layer_count()));
        light += baked_layer_gain(layer) * textureSampleLevel(baked_light_map, baked_sampler, uv + below, 0.0).rgb;
    }
    return light;
}

// Likewise for one texel.
fn light_map_texel(texel: vec2u) -> vec3f {
    var light = textureLoad(baked_light_map, texel, 0).rgb;
    for (var layer = 1u; layer < baked_layer_count(); layer++) {
        let below = vec2u(0u, layer * textureDimensions(baked_light_map).y / baked_layer_count());
        light += baked_layer_gain(layer) * textureLoad(baked_light_map, texel + below, 0).rgb;
    }
    return light;
}

// `light_map_irradiance_facing`, with the colour that a sky has on level ground.
fn light_map_irradiance(uv: vec2f, position: vec3f) -> vec3f {
    return light_map_irradiance_facing(uv, position, vec3f(0.0, 1.0, 0.0));
}

// The baked irradiance at a light map's u and v, which a position has. Each side of a wall has its own, up to the wall's foot.
fn light_map_irradiance_facing(uv: vec2f, position: vec3f, normal: vec3f) -> vec3f {
    turn_to_sky(normal);
    let size = textureDimensions(baked_light_map);
    let at = uv * vec2f(size) - 0.5;
    let footprint = light_map_footprint(at, position);
    let address = vec3u(textureLoad(baked_light_map, vec2u(at) + vec2u(size.x / 2u, 0u), 0).rgb);
    var light = light_map_sample(uv);
    if any(address != vec3u(0u)) {
        let first = address.xy | (vec2u(address.z & 15u, address.z >> 4u) << vec2u(9u));
        let from_centre = vec3f(fract(at) - 0.5, 0.0);
        let column = side_of_wall(textureLoad(baked_light_map, first + vec2u(2u, 0u), 0).rgb, from_centre.xy, footprint);
        let row = side_of_wall(textureLoad(baked_light_map, first + vec2u(2u, 1u), 0).rgb, from_centre.xy, footprint);
        let numbers = array(textureLoad(baked_light_map, first + vec2u(3u, 0u), 0), textureLoad(baked_light_map, first + vec2u(3u, 1u), 0));
        let own_corners = u32(numbers[row][column]);
        var own = vec4f(0.0);
        var merged = vec4f(light, 1.0) * f32(numbers[1].z == 0.0);
        for (var mask = u32(numbers[1].z); mask != 0u; mask &= mask - 1u) {
            let number = firstTrailingBit(mask);
            let corner = corner_offset(number);
            let share = corner_weight(corner, from_centre) * vec4f(light_map_texel(first + corner.xy), 1.0);
            own += share * f32((own_corners >> number) & 1u);
            merged += share;
        }
        own = select(own, vec4f(light, 1.0), own_corners == 0u);
        let is_open = vec4f((vec4u(u32(numbers[0].z)) >> vec4u(0u, 1u, 2u, 3u)) & vec4u(1u));
        let nearness = is_open * (0.5 + vec4f(-from_centre.xy, from_centre.xy));
        light = mix(own.rgb / own.w, merged.rgb / merged.w, max(max(nearness.x, nearness.y), max(nearness.z, nearness.w)));
    }
    return light;
}

// What a light map's irradiance is multiplied by where a normal map has turned the `smooth_normal` into `normal`. To first
// order, irradiance changes by the tilt times the light vector (Gershun 1936), which is the difference between the opposite
// faces of the probes before the surface.
fn bump_gain(position: vec3f, smooth_normal: vec3f, normal: vec3f) -> f32 {
    let grid = select(grid_of(baked_scene), frame.opened_grid, baked_scene == 0u);
    if grid == 0u || all(normal == vec3f(0.0)) {
        return 1.0;
    }
    let up = grid_normal(grid, smooth_normal);
    let turned = grid_normal(grid, normal);
    let cell = grid_cell(grid, position) + 0.5 * up;
    let positive = vec3f(1.0) * visible_faces(grid, cell, vec3(false));
    let negative = vec3f(1.0) * visible_faces(grid, cell, vec3(true));
    let irradiance = dot(select(positive, negative, up < vec3f(0.0)), up * up);
    return clamp(1.0 + dot(positive - negative, turned - up * dot(turned, up)) / max(irradiance, 1e-12), 0.0, 2.0);
}
