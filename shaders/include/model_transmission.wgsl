// Rough and refracting transmission of model.shader, from a picture of the opaque scene. docs/physical.md has its limits.

// The standard deviation of the backdrop's blur at a level, in that level's texels.
const BACKDROP_BLUR = 0.65;

// The standard deviation, in alphas, of a Gaussian that is as wide as a GGX lobe at half its height.
const LOBE_SPREAD = 1.1;

// What lies behind a point, as it is seen through that point.
struct Backdrop {
    radiance: vec3f,
    // From 0, where it is as good as the target's own pixel, to 1.
    share: f32,
}

fn backdrop_uv(position: vec3f) -> vec2f {
    let clip = frame.clip_from_world * vec4f(position, 1.0);
    return 0.5 + vec2f(0.5, -0.5) * clip.xy / max(clip.w, 1e-6);
}

// `blur` is a standard deviation in pixels. Four taps of a finer level hide the grid of its texels.
fn blurred_backdrop(uv: vec2f, blur: f32) -> vec4f {
    let each = blur * sqrt(0.5);
    let level = log2(max(each / BACKDROP_BLUR, 1.0));
    var sum = vec4f(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let offset = each * (2.0 * vec2f(vec2u(tap & 1u, tap >> 1u)) - 1.0);
        sum += textureSampleLevel(backdropMap, backdropMap_sampler, uv + offset / frame.size, level);
    }
    return sum / 4.0;
}

// The ray bends where it enters, and leaves after the volume's thickness, as KHR_materials_volume has it for rasterisers.
fn refracted_backdrop(in: Varyings, surface: Surface) -> Backdrop {
    let ior = max(material.matIor, 1.0);
    let to_eye = direction_to_eye(constants(in).around, surface.position);
    let exit = surface.position + thickness(in) * refract(-to_eye, surface.normal, 1.0 / ior);
    let uv = backdrop_uv(exit);

    // The lobe is as wide as that of reflection for glass, and closes as the index nears that of air. It opens like a cone, so
    // what stands close behind a pane stays sharp.
    let roughness = saturate(roughness(in)) * saturate(2.0 * (ior - 1.0));
    let spread = LOBE_SPREAD * roughness * roughness;
    let pixels_per_unit = 0.5 * frame.size.y * frame.gl_clip_from_view[1].y;
    let depth = dot(surface.position - frame.eye, frame.forward);
    let is_orthographic = frame.orthographic > 0.0;
    let widest = select(spread * pixels_per_unit, 0.25 * frame.size.y, is_orthographic);
    let nearness = textureSampleLevel(backdropMap, backdropMap_sampler, uv, log2(max(0.25 * widest, 1.0))).a;
    // How far the backdrop is behind the point: in metres, or under perspective as a share of its distance.
    let gap = select(1.0 - depth * nearness, 1.0 / max(nearness, 1e-6) - depth, is_orthographic);
    let blur = clamp(spread * pixels_per_unit * gap, 0.0, widest);

    let shift = length(uv * frame.size - in.clip.xy);
    // A pipeline that makes no backdrop leaves the sampler a texture of one texel.
    let is_given = any(textureDimensions(backdropMap) > vec2u(1u));
    return Backdrop(blurred_backdrop(uv, blur).rgb, f32(is_given) * smoothstep(0.5, 1.5, max(shift, blur)));
}
