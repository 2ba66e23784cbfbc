//! The application's own window.

use std::{
    ffi::c_void,
    num::NonZeroIsize,
    ptr::{self, NonNull},
};
use vizir::{
    Canvas, Error, Result,
    wgpu::{self, rwh},
};

/// A window that the application has opened.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct VizirWindow {
    /// Xlib's `Display *` or, on Windows, the `HINSTANCE`.
    pub display: *mut c_void,
    /// Xlib's `Window` or, on Windows, the `HWND`.
    pub window: usize,
}

impl VizirWindow {
    /// # Safety
    /// The window and its display outlive the canvas.
    pub(crate) unsafe fn canvas(self) -> Result<Canvas> {
        let display = self.display.expose_provenance();
        let window = NonZeroIsize::new(self.window as isize);
        let window = window.filter(|_| display != 0).ok_or_else(|| Error::new("the window or its display is 0"))?;
        let create_surface = move |instance: &wgpu::Instance| {
            let (raw_display_handle, raw_window_handle) = if cfg!(windows) {
                let mut handle = rwh::Win32WindowHandle::new(window);
                handle.hinstance = NonZeroIsize::new(display as isize);
                (Some(rwh::WindowsDisplayHandle::new().into()), handle.into())
            } else {
                let display = rwh::XlibDisplayHandle::new(NonNull::new(ptr::with_exposed_provenance_mut(display)), 0);
                (Some(display.into()), rwh::XlibWindowHandle::new(window.get() as _).into())
            };
            // SAFETY: the caller promises that both are open.
            unsafe {
                instance.create_surface_unsafe(wgpu::SurfaceTargetUnsafe::RawHandle {
                    raw_display_handle,
                    raw_window_handle,
                })
            }
            .map_err(Error::new)
        };
        Ok(Canvas::new(&Canvas::instance(wgpu::InstanceDescriptor::new_without_display_handle()), create_surface))
    }
}
