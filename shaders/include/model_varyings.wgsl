// What VS_GENERAL of model.shader hands to a pixel shader.
struct Varyings {
    // Contexts that draw a surface twice need the same depth both times.
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    // Both sets, with v running down the image.
    @location(2) uvs: vec4f,
#ifdef _F09_VertexColors
    // In linear light.
    @location(3) color: vec4f,
#endif
}
