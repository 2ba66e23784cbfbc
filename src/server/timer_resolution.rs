//! Windows ends a timed wait only at a tick of its timer, by default every 15.6 ms, which is too coarse to pace frames.

use windows_sys::Win32::Media::{timeBeginPeriod, timeEndPeriod};

const MILLISECONDS: u32 = 1;

/// Makes the timer tick each millisecond, until it is dropped.
pub struct FineTimer(());

#[expect(unsafe_code, reason = "the standard library has no call for the timer's resolution")]
impl FineTimer {
    pub fn start() -> Self {
        // SAFETY: the call takes no pointer. If it is refused, the timer stays as it is.
        unsafe { timeBeginPeriod(MILLISECONDS) };
        Self(())
    }
}

#[expect(unsafe_code, reason = "the standard library has no call for the timer's resolution")]
impl Drop for FineTimer {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer.
        unsafe { timeEndPeriod(MILLISECONDS) };
    }
}
