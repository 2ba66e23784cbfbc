//! The loss of a device, and the panics by which wgpu and egui report one.
//!
//! `Device::poll` panics when the driver fails a wait or a fence query, and no error scope catches that. egui's
//! painter panics when it gets no staging buffer.

use std::{
    any::Any,
    cell::RefCell,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Once, OnceLock},
};

/// How wgpu starts the message of a panic that is about the driver.
const POLL_FAILED: &str = "Error in Device::poll";

thread_local! {
    /// The device for which this thread is within [`Loss::catch`].
    static CATCHING: RefCell<Option<Loss>> = const { RefCell::new(None) };
}

/// Why a device was lost, once it is. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Loss(Arc<OnceLock<String>>);

impl Loss {
    pub fn cause(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }

    /// Records and logs the cause of the loss, unless an earlier one is known.
    pub fn record(&self, cause: &str) {
        if self.0.set(cause.into()).is_ok() {
            tracing::error!(cause, "the graphics device was lost");
        }
    }

    /// Returns whether both are of one device.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Runs `work`. Returns `None`, and prints nothing, if the loss of the device made it panic. Other panics go on.
    pub fn catch<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        static HOOK: Once = Once::new();
        // Where a panic aborts, its message is all that the user gets. A hook cannot be set while unwinding.
        if cfg!(panic = "unwind") && !std::thread::panicking() {
            HOOK.call_once(silence_caught_panics);
        }
        let outer = CATCHING.replace(Some(self.clone()));
        // All that `work` may leave half changed belongs to the lost device, and is discarded with it.
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        CATCHING.set(outer);
        match outcome {
            Ok(value) => Some(value),
            Err(payload) if self.explains(&*payload) => None,
            Err(payload) => panic::resume_unwind(payload),
        }
    }

    /// Returns whether a panic comes of the loss. For an application's own device, a failed poll is the first sign of
    /// that.
    fn explains(&self, payload: &(dyn Any + Send)) -> bool {
        if let Some(message) = payload.downcast_ref::<String>().filter(|message| message.starts_with(POLL_FAILED)) {
            self.record(message.trim_end().lines().last().unwrap_or_default().trim());
        }
        self.cause().is_some()
    }
}

/// Leaves every other panic to the hook that was there.
fn silence_caught_panics() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let catching = CATCHING.try_with(|loss| loss.borrow().clone()).ok().flatten();
        if !catching.is_some_and(|loss| loss.explains(info.payload())) {
            earlier(info);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_panics_of_a_lost_device_are_caught() {
        let loss = Loss::default();
        assert!(panic::catch_unwind(|| loss.catch(|| panic!("a fault of ours"))).is_err());
        assert_eq!(loss.cause(), None);
        let failed_poll = || panic!("{POLL_FAILED}: Validation Error\n\nCaused by:\n  Parent device is lost\n");
        assert_eq!(loss.catch(failed_poll), None::<()>);
        assert_eq!(loss.cause(), Some("Parent device is lost"));
    }
}
