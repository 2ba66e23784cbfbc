//! Facts about the program and the machine, for the log and for `doctor`.

use std::env::consts::{ARCH, OS};
use vizir::{Gpu, wgpu};

pub fn program() -> String {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    format!("Vizir {} on {OS} {ARCH} with {threads} CPU threads", env!("CARGO_PKG_VERSION"))
}

pub fn adapter(gpu: &Gpu) -> String {
    let wgpu::AdapterInfo { name, backend, device_type, driver, driver_info, .. } = gpu.adapter().get_info();
    format!("{name} ({device_type:?}, {backend}), driver {driver} {driver_info}")
}
