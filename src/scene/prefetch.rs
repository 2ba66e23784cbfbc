//! Brings data into the processor's cache before it is worked on.

/// How many things to fetch at a time. Their data then still lies in the nearest cache when their turn comes.
pub const BATCH: usize = 32;

/// Reads values and does nothing with them. The processor then waits for many cache lines at once, where a loop that
/// works on each value would wait for one after the other.
#[inline]
pub fn prefetch<T: Copy>(values: impl Iterator<Item = T>) {
    for value in values {
        std::hint::black_box(value);
    }
}
