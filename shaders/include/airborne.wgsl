// Lights what floats or falls in the air: smoke, raindrops and snowflakes. `src/model/weather/phase.rs` has the same phases.
// Use it under HAS_SKY only.

#include "builtin:shaders/include/lighting.wgsl"
#include "builtin:shaders/include/sky.wgsl"

// An isotropic term with a Henyey-Greenstein lobe. 1 is the radiance of a white surface that faces the light.
struct AirbornePhase {
    isotropic: f32,
    lobe: f32,
    asymmetry: f32,
}

const RAIN_PHASE = AirbornePhase(0.3, 0.5, 0.6);
const DIFFUSE_PHASE = AirbornePhase(0.5, 0.25, 0.5);

fn airborne_radiance(light: Light, position: vec3f, to_eye: vec3f, phase: AirbornePhase) -> vec3f {
    var speck: Surface;
    speck.position = position;
    speck.normal = select(unit(light.position - position), -light.direction, light.kind == DIRECTIONAL);
    let incidence = incidence_of(light, speck);
    var strength = incidence.strength;
#ifdef HAS_SHADOWS
    if incidence.strength > 0.0 && light.shadows > 0u {
        if light.kind == DIRECTIONAL {
            let receiver = ShadowReceiver(position, speck.normal, speck.normal, 1.0, 1.0, false);
            strength *= plain_shadow(receiver, light.first_shadow, light.first_shadow + light.shadows - 1u);
        } else {
            strength *= shadow_in_air(light, position, speck.normal);
        }
    }
#endif
    return light.color * strength * (phase.isotropic + phase.lobe * henyey_greenstein(-dot(incidence.to_light, to_eye), phase.asymmetry));
}

// What a white speck scatters of all suns and lamps towards the eye. `pixel` is its position in the target, and `room`
// has the lights that a bake gives it already.
fn airborne_light(position: vec3f, pixel: vec2f, phase: AirbornePhase, room: Room) -> vec3f {
    let around = surroundings();
    let to_eye = direction_to_eye(around, position);
    var light = airborne_radiance(without_baked_share(sun_of(around), room), position, to_eye, phase) * cloud_shadow(position);
#ifdef HAS_LAMPS
    let cluster = cluster_at(position, pixel);
    for (var entry = cluster.first; entry < cluster.end; entry++) {
        light += airborne_radiance(without_baked_share(lights[tiles[entry]], room), position, to_eye, phase);
    }
#endif
    return light;
}
