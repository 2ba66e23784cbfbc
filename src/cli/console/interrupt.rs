//! Ctrl-C, SIGTERM, the closing of the terminal and logging off, for work that has to tidy up before it ends.

#[cfg(unix)]
use signal_hook::{consts::TERM_SIGNALS, flag};
use std::{
    io,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
};
use vizir::{Error, Result};

static IS_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Asks the work to end, as a signal does.
pub fn request() {
    IS_REQUESTED.store(true, Ordering::Relaxed);
}

pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::Relaxed)
}

/// From now on an interruption does not end the process, and the caller must ask [`is_requested`].
pub fn watch() -> Result<()> {
    listen()
        .map_err(|error| Error::new(format!("cannot watch for interruptions: {error}")).with_kind(error.kind().into()))
}

#[cfg(unix)]
fn listen() -> io::Result<()> {
    for &signal in TERM_SIGNALS {
        // A second signal ends the process at once.
        flag::register_conditional_shutdown(signal, 1, IS_REQUESTED.clone())?;
        flag::register(signal, IS_REQUESTED.clone())?;
    }
    listen_to_terminal()
}

/// A terminal that closes can send SIGHUP twice, by the kernel and by the shell, so a second one changes nothing.
#[cfg(unix)]
#[expect(unsafe_code, reason = "only sigaction tells whether a signal is ignored")]
fn listen_to_terminal() -> io::Result<()> {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only writes the present one there.
    let handler = unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut present);
        present.sa_sigaction
    };
    // Under nohup the work is meant to outlive its terminal.
    if handler != libc::SIG_IGN {
        flag::register(libc::SIGHUP, IS_REQUESTED.clone())?;
    }
    Ok(())
}

/// Takes the console's events directly. The C runtime raises no signal when the console closes, and signal-hook's handler
/// crashes on a runtime whose `signal` lacks `SIG_GET`, as Wine's does.
#[cfg(windows)]
#[expect(unsafe_code, reason = "a console's events come only to a callback")]
fn listen() -> io::Result<()> {
    use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

    extern "system" fn handle(event: u32) -> i32 {
        let is_second = IS_REQUESTED.swap(true, Ordering::Relaxed);
        if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
            if is_second {
                std::process::exit(1);
            }
            return 1;
        }
        await_exit()
    }

    std::thread::Builder::new().name("session".into()).spawn(listen_to_session)?;
    // SAFETY: the handler has the signature that Windows calls, and lasts as long as the process.
    match unsafe { SetConsoleCtrlHandler(Some(handle), 1) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Windows ends the process when a handler returns. Each runs on a thread of its own, which ends with `main`.
#[cfg(windows)]
fn await_exit() -> ! {
    loop {
        std::thread::park();
    }
}

/// A process that has loaded user32.dll gets no console event for logging off or shutting down, but only its windows a
/// message. winit passes that by, and a headless display has no window, so this keeps a hidden one.
#[cfg(windows)]
#[expect(unsafe_code, reason = "the end of a session is told only to a window's callback")]
fn listen_to_session() {
    use std::ptr::{null, null_mut};
    use windows_sys::{
        Win32::{
            Foundation::{HWND, LPARAM, LRESULT, WPARAM},
            UI::WindowsAndMessaging::{
                CreateWindowExW, DefWindowProcW, DispatchMessageW, GWLP_WNDPROC, GetMessageW, MSG, SetWindowLongPtrW,
                WM_CLOSE, WM_ENDSESSION,
            },
        },
        w,
    };

    extern "system" fn handle(window: HWND, message: u32, is_ending: WPARAM, details: LPARAM) -> LRESULT {
        match message {
            WM_ENDSESSION if is_ending != 0 => {
                request();
                await_exit()
            }
            // This is what `taskkill` sends, unless it is told to use force.
            WM_CLOSE => {
                request();
                0
            }
            // SAFETY: the arguments are those that Windows gave.
            _ => unsafe { DefWindowProcW(window, message, is_ending, details) },
        }
    }

    // SAFETY: the class is the system's, the strings are static, the handler has the signature that Windows calls, and all
    // zeros are a valid `MSG`.
    unsafe {
        let window = CreateWindowExW(
            0,
            w!("STATIC"),
            w!("Vizir session"),
            0,
            0,
            0,
            0,
            0,
            null_mut(),
            null_mut(),
            null_mut(),
            null(),
        );
        if window.is_null() {
            let cause = io::Error::last_os_error();
            return tracing::warn!("logging off will end the process at once: {cause}");
        }
        SetWindowLongPtrW(window, GWLP_WNDPROC, handle as *const () as _);
        let mut message: MSG = std::mem::zeroed();
        while GetMessageW(&mut message, null_mut(), 0, 0) > 0 {
            DispatchMessageW(&message);
        }
    }
}
