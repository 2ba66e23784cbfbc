//! Runs a bake's work on all cores, in batches that a checkpoint keeps, and reports its progress.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;
use std::io;
use vizir_formats::bake::checkpoint::Checkpoint;

const RAYS_PER_BATCH: u32 = 1 << 19;
/// The fewest batches of a step, so that progress shows in a small bake too.
const MIN_BATCHES: usize = 8;

/// Why work ended early.
pub enum Interruption {
    Cancelled,
    Failed(io::Error),
}

impl From<io::Error> for Interruption {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

pub struct BatchRunner<'a> {
    checkpoint: Checkpoint,
    total_rays: f64,
    done_rays: f64,
    /// The done rays whose results were read from the checkpoint.
    resumed_rays: f64,
    progress: &'a mut dyn FnMut(f64) -> bool,
}

impl<'a> BatchRunner<'a> {
    pub fn new(checkpoint: Checkpoint, total_rays: f64, progress: &'a mut dyn FnMut(f64) -> bool) -> Self {
        Self { checkpoint, total_rays, done_rays: 0.0, resumed_rays: 0.0, progress }
    }

    /// Returns the share of the work that an earlier run had done.
    pub fn resumed_share(&self) -> f64 {
        self.resumed_rays / self.total_rays
    }

    /// Reporting is also how the caller gets to cancel.
    pub fn report_progress(&mut self) -> Result<(), Interruption> {
        if (self.progress)(self.done_rays / self.total_rays) { Ok(()) } else { Err(Interruption::Cancelled) }
    }

    /// Returns the results of `work` for 0 up to `count`, each of which takes about so many `rays`.
    pub fn map<T: Pod + Send>(
        &mut self,
        count: usize,
        rays: u32,
        work: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>, Interruption> {
        let mut results = vec![T::zeroed(); count];
        let length = ((RAYS_PER_BATCH / rays) as usize).min(count / MIN_BATCHES).max(16);
        for (first, batch) in (0..).step_by(length).zip(results.chunks_mut(length)) {
            let batch_rays = batch.len() as f64 * f64::from(rays);
            if self.checkpoint.read_batch(cast_slice_mut(batch))? {
                self.resumed_rays += batch_rays;
            } else {
                batch.par_iter_mut().enumerate().for_each(|(index, result)| *result = work(first + index));
                self.checkpoint.write_batch(cast_slice(batch))?;
            }
            self.done_rays += batch_rays;
            self.report_progress()?;
        }
        Ok(results)
    }
}
