//! What crosses between C and Rust: pointers, strings and failures.

use std::{
    cell::{Cell, RefCell},
    ffi::{CStr, CString, c_char},
    mem::MaybeUninit,
    panic::{AssertUnwindSafe, catch_unwind},
};
use vizir::{
    Error, ErrorKind, Result,
    command::{MAX_JSON_BYTES, PackedArray},
};

/// The outcome of a call. Unless it is `VIZIR_OK`, `vizir_error` and `vizir_error_kind` say why.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VizirStatus {
    /// It was done.
    VizirOk = 0,
    /// It was refused, and nothing has changed.
    VizirError = 1,
    /// The engine was closed, the node was removed, or the value never was a handle.
    VizirStale = 2,
    /// A fault of Vizir's own. All that can still be done with the engine is to close it.
    VizirPanic = 3,
}

/// The class of a failure. Each but `NONE` and `INTERNAL` is the `code` of that name in JSON, and more may be added.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VizirErrorKind {
    /// The call did not fail.
    VizirErrorNone = 0,
    /// An argument or a command is malformed, out of range, or does not apply to its node.
    VizirErrorInvalidInput = 1,
    /// A file or a resource is malformed.
    VizirErrorInvalidContent = 2,
    /// No node, camera, clip, resource or file has that name or handle.
    VizirErrorNotFound = 3,
    /// The input is past a stated limit.
    VizirErrorLimitExceeded = 4,
    /// The input is valid, but Vizir or the adapter cannot do it.
    VizirErrorUnsupported = 5,
    /// The process may not do that.
    VizirErrorPermissionDenied = 6,
    /// A recording has other content than the scene.
    VizirErrorContentMismatch = 7,
    /// The disk is full.
    VizirErrorStorageFull = 8,
    /// Any other failure of a file.
    VizirErrorIo = 9,
    /// There is no graphics adapter that can draw.
    VizirErrorNoAdapter = 10,
    /// The graphics device was lost, and no other could take its place.
    VizirErrorDeviceLost = 11,
    /// A fault of Vizir's own.
    VizirErrorInternal = 12,
}

impl From<ErrorKind> for VizirErrorKind {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::InvalidInput => Self::VizirErrorInvalidInput,
            ErrorKind::InvalidContent => Self::VizirErrorInvalidContent,
            ErrorKind::NotFound => Self::VizirErrorNotFound,
            ErrorKind::LimitExceeded => Self::VizirErrorLimitExceeded,
            ErrorKind::Unsupported => Self::VizirErrorUnsupported,
            ErrorKind::PermissionDenied => Self::VizirErrorPermissionDenied,
            ErrorKind::ContentMismatch => Self::VizirErrorContentMismatch,
            ErrorKind::StorageFull => Self::VizirErrorStorageFull,
            ErrorKind::Io => Self::VizirErrorIo,
            ErrorKind::NoAdapter => Self::VizirErrorNoAdapter,
            ErrorKind::DeviceLost => Self::VizirErrorDeviceLost,
            _ => Self::VizirErrorInternal,
        }
    }
}

/// The status, kind and message of a failed call.
pub struct Failure {
    status: VizirStatus,
    kind: VizirErrorKind,
    message: String,
}

impl Failure {
    /// `what` is what the handle should have stood for.
    pub fn stale(what: &str, handle: u64) -> Self {
        let message = format!("{handle} is not, or is no longer, the handle of {what}");
        Self { status: VizirStatus::VizirStale, kind: VizirErrorKind::VizirErrorNotFound, message }
    }

    pub fn panic(message: String) -> Self {
        Self { status: VizirStatus::VizirPanic, kind: VizirErrorKind::VizirErrorInternal, message }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { status: VizirStatus::VizirError, kind: error.kind().into(), message: error.to_string() }
    }
}

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
    static ERROR_KIND: Cell<VizirErrorKind> = const { Cell::new(VizirErrorKind::VizirErrorNone) };
    static REPLY: RefCell<CString> = RefCell::default();
}

/// Keeps a string for C to read. While a thread ends there is nowhere to keep it, and C gets "".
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

pub fn last_error_kind() -> VizirErrorKind {
    ERROR_KIND.get()
}

/// Keeps a value's JSON for C to read, until this thread's next one.
pub fn keep_json(value: &impl serde::Serialize) -> Result<*const c_char> {
    Ok(keep(&REPLY, &serde_json::to_string(value).map_err(Error::new)?))
}

/// Runs a call's work, catches any panic, and stores the error for `vizir_error`.
pub fn guarded(work: impl FnOnce() -> Result<(), Failure>) -> VizirStatus {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::panic(format!("a fault in Vizir: {}", text.unwrap_or("unknown"))))
    });
    let failure = outcome.err();
    keep(&ERROR, failure.as_ref().map_or("", |failure| &failure.message));
    ERROR_KIND.set(failure.as_ref().map_or(VizirErrorKind::VizirErrorNone, |failure| failure.kind));
    failure.map_or(VizirStatus::VizirOk, |failure| failure.status)
}

/// `None` for a null pointer.
///
/// # Safety
/// The pointer is null, or to `count` items that outlive the call.
pub unsafe fn array<'a, T>(pointer: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: as the caller promises.
    (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) })
}

/// Copies an array for a command, and returns `None` for a null pointer. One that no command could hold is refused unread.
///
/// # Safety
/// As for [`array()`].
pub unsafe fn packed_array<T: Clone>(pointer: *const T, count: usize, name: &str) -> Result<Option<PackedArray<T>>> {
    if !pointer.is_null() && count > MAX_JSON_BYTES / size_of::<T>() {
        let cause = format!("{name}: {count} items are past the limit of {MAX_JSON_BYTES} bytes for a command");
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    // SAFETY: as the caller promises.
    Ok(unsafe { array(pointer, count) }.map(PackedArray::from))
}

/// # Safety
/// The pointer is null, or to a NUL-terminated string that outlives the call.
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

pub fn null(name: &str) -> Error {
    Error::new(format!("{name} is NULL"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_text() {
        assert_eq!(guarded(|| panic!("part {} broke", 7)), VizirStatus::VizirPanic);
        assert_eq!(unsafe { text(last_error(), "") }, Ok("a fault in Vizir: part 7 broke"));
        assert_eq!(last_error_kind(), VizirErrorKind::VizirErrorInternal);
    }
}
