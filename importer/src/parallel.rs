//! A parallel map whose errors and warnings come out as if it had run in order.

use rayon::prelude::*;
use vizir_formats::{Result, Warnings};

pub fn map<T: Sync, U: Send>(
    items: &[T],
    warnings: &mut Warnings,
    work: impl Fn(&T, &mut Warnings) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let run = |item| {
        let mut item_warnings = Warnings::default();
        (work(item, &mut item_warnings), item_warnings)
    };
    let outcomes: Vec<_> = items.par_iter().map(run).collect();
    let mut results = Vec::with_capacity(outcomes.len());
    for (result, item_warnings) in outcomes {
        warnings.append(item_warnings);
        results.push(result?);
    }
    Ok(results)
}
