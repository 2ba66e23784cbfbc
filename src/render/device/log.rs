//! wgpu's log. It is passed on to `tracing`, and searched for the errors of Vulkan's validation layers, which wgpu
//! reports nowhere else.

use std::{cell::RefCell, sync::LazyLock};
use tracing::level_filters::LevelFilter;

/// Errors in what wgpu 30 makes of valid WebGPU, each by the phrases that its message has.
const WGPU_FAULTS: [&[&str]; 4] = [
    // naga declares `sample_mask` as an integer, not as an array of one (gfx-rs/wgpu#7311). OIT has no other
    // way to learn a fragment's samples.
    &["VUID-SampleMask-SampleMask-04359"],
    // wgpu ends a pass by storing even a read-only depth buffer, which OIT samples. No value changes.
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

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        ["wgpu", "naga"].iter().any(|name| metadata.target().starts_with(name))
    }

    fn log(&self, record: &log::Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let module = record.target();
        let text = record.args();
        match record.level() {
            log::Level::Error => tracing::error!(target: "wgpu", module, "{text}"),
            log::Level::Warn => tracing::warn!(target: "wgpu", module, "{text}"),
            log::Level::Info => tracing::info!(target: "wgpu", module, "{text}"),
            log::Level::Debug => tracing::debug!(target: "wgpu", module, "{text}"),
            log::Level::Trace => tracing::trace!(target: "wgpu", module, "{text}"),
        }
        let may_be_validation = record.level() == log::Level::Error && module.starts_with("wgpu_hal::vulkan");
        if let Some(message) = may_be_validation.then(|| text.to_string()).filter(|message| is_our_fault(message)) {
            // A thread that is ending has no one left to tell.
            _ = FIRST_ERROR.try_with(|first| first.replace_with(|first| first.take().or(Some(message))));
        }
    }

    fn flush(&self) {}
}

/// Becomes the process's logger, unless the application has one of its own, which then gets all of wgpu's log.
pub fn install() {
    static IS_INSTALLED: LazyLock<bool> = LazyLock::new(|| log::set_logger(&Logger).is_ok());
    if *IS_INSTALLED {
        // Errors always pass, since those of the validation layers are needed even with no subscriber.
        let subscribed = LevelFilter::current().to_string().parse().unwrap_or(log::LevelFilter::Trace);
        log::set_max_level(subscribed.max(log::LevelFilter::Error));
    }
}

/// Takes the first error of the validation layers that this thread has caused since the last call.
pub fn take_validation_error() -> Option<String> {
    FIRST_ERROR.try_with(RefCell::take).ok().flatten()
}
