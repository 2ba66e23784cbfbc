//! The `vizir` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    quiet_wayland();
    vizir::cli::main(std::env::args_os()).into()
}

/// Mesa's Vulkan layer looks for a Wayland display even when none is wanted. Where there is no desktop session, it
/// then prints "error: XDG_RUNTIME_DIR is invalid", though nothing is wrong. With any folder named, it looks in silence.
#[expect(unsafe_code, reason = "the C library's environment is the only way to tell the driver")]
fn quiet_wayland() {
    if cfg!(unix) && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: this is the first thing that `main` does, so no other thread can be reading the environment.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", "/nonexistent") };
    }
}
