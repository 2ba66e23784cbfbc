//! What every store of resources loads with, and where it reports to.

use crate::{
    model::{content::Content, material::MaterialCache},
    render::device::gpu::Gpu,
};
use vizir_formats::{Error, Result, Warnings};

#[derive(Clone)]
pub struct Loader {
    pub gpu: Gpu,
    pub content: Content,
    /// The world's own, which rays and the ray tracer read too.
    pub material_cache: MaterialCache,
    pub warnings: Warnings,
    /// Whatever is at fault is left out and loading goes on, so that one pass finds every error.
    pub errors: Vec<Error>,
}

impl Loader {
    /// Returns the value, or `None` with the error added to `errors`.
    pub fn report<T>(&mut self, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            Err(error) if self.errors.contains(&error) => {}
            Err(error) => self.errors.push(error),
        }
        None
    }

    /// Empties `errors`, and fails with the first.
    pub fn take_first_error(&mut self) -> Result<()> {
        self.errors.drain(..).next().map_or(Ok(()), Err)
    }
}
