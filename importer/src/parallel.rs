//! Work on every core whose errors and warnings come out as if it had run in order.

use rayon::prelude::*;
use vizir_formats::{Result, Warnings};

pub fn map<T: Sync, U: Send>(
    items: &[T],
    warnings: &mut Warnings,
    work: impl Fn(&T, &mut Warnings) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let run = |item| {
        let mut own = Warnings::default();
        (work(item, &mut own), own)
    };
    let done: Vec<_> = items.par_iter().map(run).collect();
    let collect = |(result, own)| {
        warnings.append(own);
        result
    };
    done.into_iter().map(collect).collect()
}
