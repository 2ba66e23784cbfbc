// Gouraud shading: lights the vertices of model.shader.

#include "builtin:shaders/include/lighting.wgsl"

// The diffuse and the specular light: that of all lights but the sun, with the share of the sun's in w.
fn vertex_light(position: vec3f, normal: vec3f) -> mat2x4f {
    let around = surroundings();
#ifdef _F30_MetallicRoughness
    let shininess = lobe_of_roughness(material.matRoughness.x).shininess;
#else
    let shininess = material.matSpecParams.w;
#endif
    let surface = Surface(position, unit(normal), vec3f(), 1.0, vec3f(), shininess, vec3f());
    let to_eye = direction_to_eye(around, position);
    let sun_share = unbaked_share(frame.sun, Room());
    var sum = vertex_terms(incidence_of(sun_of(around), surface), vec4f(0.0, 0.0, 0.0, sun_share), surface, to_eye);
    for (var index = 0u; index < frame.light_count; index++) {
        sum += vertex_terms(incidence_of(lights[index], surface), vec4f(without_baked_share(lights[index], Room()).color, 0.0), surface, to_eye);
    }
    return sum;
}

fn vertex_terms(incidence: Incidence, color: vec4f, surface: Surface, to_eye: vec3f) -> mat2x4f {
    return mat2x4f(color, color * blinn_phong_specular(surface, incidence.to_light, to_eye)) * incidence.strength;
}

fn with_light(own: Varyings) -> Varyings {
    var out = own;
    let front = vertex_light(own.position_u.xyz, own.normal_v.xyz);
    let back = vertex_light(own.position_u.xyz, -own.normal_v.xyz);
    out.front_diffuse = front[0];
    out.front_specular = front[1];
    out.back_diffuse = back[0];
    out.back_specular = back[1];
    return out;
}
