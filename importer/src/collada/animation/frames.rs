//! The frame grid k / fps, and the rounding in files' times that hides it.

/// Evenly spaced keys slower or faster than this were set by hand, not baked.
const BAKED_RATES: std::ops::RangeInclusive<f64> = 9.99..=1000.0;

/// A few evenly spaced keys are as likely set by hand as baked.
const BAKED_KEYS: usize = 10;

/// Keys with handles are set by hand, unless there are this many: Blender and Maya bake to them too.
const BAKED_KEYS_WITH_HANDLES: usize = 30;

/// How far, in frames, a time may be off the grid through rounding alone. Exporters write about six digits.
fn rounding_tolerance(frame: f64) -> f64 {
    (1e-5 * frame.abs()).clamp(0.02, 0.45)
}

/// Returns the rate at which `times` were baked, if they were.
pub fn baked_rate(times: &[f64], has_handles: bool) -> Option<f64> {
    let [first, .., last] = times else { return None };
    if times.len() < if has_handles { BAKED_KEYS_WITH_HANDLES } else { BAKED_KEYS } {
        return None;
    }
    let measured = (times.len() - 1) as f64 / (last - first);
    let fits = |rate: f64| {
        let on_grid = |(index, time): (usize, &f64)| {
            ((time - first) * rate - index as f64).abs() <= rounding_tolerance(time * rate)
        };
        BAKED_RATES.contains(&rate) && times.iter().enumerate().all(on_grid)
    };
    // Television's rates are whole numbers slowed by a thousandth.
    let rates = [measured.round(), (measured * 1.001).round() / 1.001, measured];
    let close = |rate: f64| (rate / measured - 1.0).abs() < 2e-4;
    let likeliest = rates[..2].iter().copied().find(|&rate| close(rate) && fits(rate));
    likeliest.or_else(|| rates.into_iter().find(|&rate| fits(rate)))
}

/// Moves each time that is a rounded grid point onto it, so that a baked key is sampled exactly.
pub fn snap(times: &mut [f64], fps: f64) {
    let original = times.to_vec();
    for (index, time) in times.iter_mut().enumerate() {
        let frame = (*time * fps).round();
        let point = frame / fps;
        let off = (*time - point).abs();
        let neighbours = &original[index.saturating_sub(1)..(index + 2).min(original.len())];
        let nearer = |other: &f64| {
            (other - point).abs() < off || (other - point) * (*time - point) < 0.0 && (other - point).abs() == off
        };
        if off * fps <= rounding_tolerance(frame) && !neighbours.iter().any(nearer) {
            *time = point;
        }
    }
    times.sort_by(f64::total_cmp);
}

/// A run of frames on the grid.
#[derive(Clone, Copy)]
pub struct FrameRange {
    /// The number of the first frame, which may be negative.
    pub first: f64,
    pub count: usize,
    pub fps: f64,
}

impl FrameRange {
    pub fn time(&self, frame: usize) -> f64 {
        (self.first + frame as f64) / self.fps
    }
}
