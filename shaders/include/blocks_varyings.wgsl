// What VS_GENERAL of blocks.shader hands to a pixel shader.
struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    // In sixths of the lattice, from the corner of the slab.
    @location(1) lattice: vec3f,
    // The distances to the edges of the face, in a tooth's edges.
    @location(2) edges: vec4f,
    @location(3) @interpolate(flat) normal: vec3f,
    // In linear light: with the opacity, and with the share that is covered.
    @location(4) @interpolate(flat) color: vec4f,
    @location(5) @interpolate(flat) coat: vec4f,
    // Gloss, grain, and 1 if the block is glued.
    @location(6) @interpolate(flat) finish: vec3f,
}
