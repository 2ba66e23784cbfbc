//! The lift that the crane makes.

use crate::cli::demo::noise::smoothstep;

pub const SECONDS: f64 = 10.0;

/// Returns the value at a time between keys of `[time, value]`. It comes to rest at each key.
pub fn eased(keys: &[[f64; 2]], time: f64) -> f64 {
    let step = |&[[start, from], [end, to]]: &[[f64; 2]; 2]| (to - from) * smoothstep(start, end, time);
    keys[0][1] + keys.array_windows().map(step).sum::<f64>()
}

pub fn bridge_y(time: f64) -> f64 {
    eased(&[[0.0, 3.0], [8.0, -3.0]], time)
}

pub fn trolley_x(time: f64) -> f64 {
    eased(&[[1.0, 0.5], [7.5, -2.0]], time)
}

/// Returns the hook's distance below the rails, which is also the length of its ropes.
pub fn hook_drop(time: f64) -> f64 {
    eased(&[[0.0, 4.9], [2.5, 3.0], [6.5, 3.0], [SECONDS, 5.0]], time)
}
