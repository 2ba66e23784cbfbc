//! Ctrl-C, SIGTERM and the closing of the terminal, for work that has to tidy up before it ends.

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

/// Closing the console, and Ctrl-Break, are events for which the C runtime raises neither SIGINT nor SIGTERM.
#[cfg(windows)]
#[expect(unsafe_code, reason = "a console's events come only to a callback")]
fn listen_to_terminal() -> io::Result<()> {
    use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

    extern "system" fn handle(event: u32) -> i32 {
        if event == CTRL_C_EVENT {
            // The C runtime's handler comes next, and raises SIGINT.
            return 0;
        }
        request();
        if event == CTRL_BREAK_EVENT {
            return 1;
        }
        // Windows ends the process when this returns. It runs on a thread of its own, which ends with `main`.
        loop {
            std::thread::park();
        }
    }

    // SAFETY: the handler has the signature that Windows calls, and lasts as long as the process.
    match unsafe { SetConsoleCtrlHandler(Some(handle), 1) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
