//! Gives freed memory back to the system, where the C library does not.
//!
//! glibc shrinks each of its arenas only from the top, and a new thread may get any of them. So each arena in turn would
//! keep the memory of the largest scene that was ever loaded in it. The allocators of Windows, macOS and musl release
//! free pages wherever they lie. Another allocator for Rust would not reach the driver's memory.

use std::time::Duration;

const TRIM_INTERVAL: Duration = Duration::from_secs(5);

/// Trims on a thread of its own, since releasing 200 MB takes longer than a frame. It locks one arena at a time.
#[expect(unsafe_code, reason = "only the C library can trim its heap")]
pub fn keep_trimmed() {
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(TRIM_INTERVAL);
            // SAFETY: it takes the allocator's own locks, and releases only pages that are free.
            unsafe { libc::malloc_trim(0) };
        }
    });
}
