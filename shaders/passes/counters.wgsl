// What the engine's own passes count during a picture, for the statistics.
struct Counters {
    hidden_triangles: atomic<u32>,
    subpixel_triangles: atomic<u32>,
    overflowed_pixels: atomic<u32>,
    triangles: atomic<u32>,
    prepass_triangles: atomic<u32>,
    coverage: atomic<u32>,
    hi_z_tests: atomic<u32>,
}

const COVERAGE_UNITS = 16384.0;
