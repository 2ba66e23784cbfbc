//! The errors of Vulkan's validation layers, which wgpu passes to the `log` crate and to nothing else.

use std::cell::RefCell;

/// Errors in what wgpu 30 makes of valid WebGPU, each by the phrases that its message has.
const WGPU_FAULTS: [&[&str]; 4] = [
    // naga declares `sample_mask` as an integer, not as an array of one (gfx-rs/wgpu#7311). Exact translucency has no
    // other way to learn a fragment's samples.
    &["VUID-SampleMask-SampleMask-04359"],
    // wgpu ends a pass by storing even a read-only depth buffer, which exact translucency samples. No value changes.
    &[
        "SYNC-HAZARD-WRITE-AFTER-READ",
        "depth aspect during store",
        "prior_usage: SYNC_FRAGMENT_SHADER_SHADER_SAMPLED_READ",
    ],
    // Debugging information names WGSL as a shader's language, which Debian 12's layers do not know yet.
    &["Invalid source language operand: 10"],
    // Another process can resize a window between wgpu's query of the surface and its creation of the swapchain. wgpu-hal
    // drops this as a false positive (`vulkan/instance.rs`), but only under the name that newer layers give it.
    &["VUID-VkSwapchainCreateInfoKHR-imageExtent-01274"],
];

/// The loader reports on the same channel, as of a driver that it cannot load. A message starts with its type.
fn is_our_fault(message: &str) -> bool {
    let is_wgpus = WGPU_FAULTS.iter().any(|phrases| phrases.iter().all(|phrase| message.contains(phrase)));
    message.starts_with("VALIDATION") && !is_wgpus
}

thread_local! {
    /// The layers report from within the call at fault, so this is the first error that this thread has caused.
    static FIRST_ERROR: RefCell<Option<String>> = const { RefCell::new(None) };
}

struct Listener;

impl log::Log for Listener {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() == log::Level::Error && metadata.target().starts_with("wgpu_hal::vulkan")
    }

    fn log(&self, record: &log::Record) {
        let message = self.enabled(record.metadata()).then(|| record.args().to_string());
        if let Some(message) = message.filter(|message| is_our_fault(message)) {
            _ = FIRST_ERROR.try_with(|first| _ = first.borrow_mut().get_or_insert(message));
        }
    }

    fn flush(&self) {}
}

/// Starts to collect the errors, unless the application has a logger of its own, which then gets them.
pub fn listen() {
    if log::set_logger(&Listener).is_ok() {
        log::set_max_level(log::LevelFilter::Error);
    }
}

/// Takes the first error that this thread has caused since the last call.
pub fn take_error() -> Option<String> {
    FIRST_ERROR.try_with(RefCell::take).ok().flatten()
}
