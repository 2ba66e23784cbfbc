// The alpha that a pixel shader writes beside the light that `shade` of lighting.wgsl has given it.

// Where alpha is not needed for blending, it tells <ToneMap> how much luminance ambient occlusion may take away. That is
// negative, so that the alpha of any other shader means none.
fn output_alpha(opacity: f32) -> f32 {
#ifdef BEFORE_TONE_MAP
#ifdef PHYSICAL
    return -occludable_luminance;
#else
    return opacity;
#endif
#else
    return opacity;
#endif
}
