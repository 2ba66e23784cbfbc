// What the engine's own passes count during a picture, for the statistics.
struct Counters {
    hidden_triangles: atomic<u32>,
    overflowed_pixels: atomic<u32>,
}
