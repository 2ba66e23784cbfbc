// Interleaved gradient noise (Jimenez 2014), from 0 to 1. Any three by three pixels cover that range about evenly.
fn gradient_noise(pixel: vec2f) -> f32 {
    return fract(52.9829189 * fract(dot(pixel, vec2f(0.06711056, 0.00583715))));
}
