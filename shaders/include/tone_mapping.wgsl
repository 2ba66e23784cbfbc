// Tone mapping curves, from exposed light that is finite and not negative to the linear light of a screen.
// src/model/tone_mapping.rs has the same.

// Khronos PBR Neutral.
fn neutral_tone_mapping(light: vec3f) -> vec3f {
    const FRESNEL = 0.04;
    const KNEE = 0.8 - FRESNEL;
    const DESATURATION = 0.15;
    let least = min(min(light.r, light.g), min(light.b, 2.0 * FRESNEL));
    let color = light - (least - least * least / (4.0 * FRESNEL));
    // Up to the knee, the rest changes nothing.
    let peak = max(max(color.r, color.g), max(color.b, KNEE));
    let new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let saturation = 1.0 / (DESATURATION * (peak - new_peak) + 1.0);
    return new_peak * (1.0 - saturation + color * (saturation / peak));
}

// Stephen Hill's fit to the ACES reference rendering and sRGB output transforms.
fn aces_tone_mapping(light: vec3f) -> vec3f {
    const FROM_SRGB = mat3x3f(0.59719, 0.076, 0.0284, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777);
    const TO_SRGB = mat3x3f(1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602);
    let x = FROM_SRGB * light;
    return TO_SRGB * ((x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.432951) + 0.238081));
}

// Troy Sobotka's AgX, in Benjamin Wrensch's fit.
fn agx_tone_mapping(light: vec3f) -> vec3f {
    const INSET = mat3x3f(0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143);
    const OUTSET = mat3x3f(1.196879, -0.052897, -0.052972, -0.098021, 1.151903, -0.098043, -0.09903, -0.098961, 1.151074);
    // From 10 stops under middle grey to 6.5 over it.
    const LEAST_STOP = -12.47393;
    const STOPS = 16.5;
    let x = saturate((log2(max(INSET * light, vec3f(1e-10))) - LEAST_STOP) / STOPS);
    let encoded = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    return pow(max(OUTSET * encoded, vec3f(1e-10)), vec3f(2.2));
}
