//! What crosses between C and Rust: pointers, texts and failures.

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char},
    mem::MaybeUninit,
    panic::{AssertUnwindSafe, catch_unwind},
};
use vizir::{Error, Result};

/// How a call went. Unless it is `VIZIR_OK`, `vizir_error` says why.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VizirStatus {
    /// It was done.
    VizirOk = 0,
    /// It was refused, and nothing has changed.
    VizirError = 1,
    /// The engine was closed, the node was removed, or the number never was a handle.
    VizirStale = 2,
    /// A fault of Vizir's own. All that can still be done with the engine is to close it.
    VizirPanic = 3,
}

pub struct Failure(pub VizirStatus, pub String);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(VizirStatus::VizirError, error.to_string())
    }
}

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
    static REPLY: RefCell<CString> = RefCell::default();
}

/// Keeps a text for C to read. While a thread ends there is nowhere to keep it, and C gets "".
fn keep(place: &'static std::thread::LocalKey<RefCell<CString>>, text: &str) -> *const c_char {
    let keep = |kept: &RefCell<CString>| {
        kept.replace(CString::new(text.replace('\0', "\\0")).unwrap_or_default());
        kept.borrow().as_ptr()
    };
    place.try_with(keep).unwrap_or(c"".as_ptr())
}

pub fn last_error() -> *const c_char {
    ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub fn hand_out(json: &serde_json::Value) -> *const c_char {
    keep(&REPLY, &json.to_string())
}

/// Does a call's work. No panic leaves it.
pub fn guarded(work: impl FnOnce() -> Result<(), Failure>) -> VizirStatus {
    let Failure(status, cause) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome.err().unwrap_or(Failure(VizirStatus::VizirOk, String::new())),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Failure(VizirStatus::VizirPanic, format!("a fault in Vizir: {}", text.unwrap_or("unknown")))
        }
    };
    keep(&ERROR, &cause);
    status
}

/// # Safety
/// The pointer is null, or to a text that ends in a 0 and outlives the call.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: as the caller promises.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.ok_or_else(|| null(name))?.to_str().map_err(|_| Error::new(format!("{name} is not UTF-8")))
}

/// # Safety
/// The pointer is null, or can be written throughout the call.
pub unsafe fn pointee<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    // SAFETY: as the caller promises. What is there need not have been set.
    unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() }.ok_or_else(|| null(name))
}

fn null(name: &str) -> Error {
    Error::new(format!("{name} is NULL"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_text() {
        assert_eq!(guarded(|| panic!("part {} broke", 7)), VizirStatus::VizirPanic);
        assert_eq!(unsafe { text(last_error(), "") }, Ok("a fault in Vizir: part 7 broke"));
    }
}
