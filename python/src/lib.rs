//! The native part of the Python package. `vizir/_vizir.pyi` has its types, and `vizir/_local.py` is its one caller.

mod engine;
mod errors;

/// Vizir's engine and command line.
#[pyo3::pymodule]
mod _vizir {
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use super::engine::{Engine, NodeList};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `vizir` command, and returns its exit status.
    #[pyfunction]
    fn main(python: Python<'_>, arguments: Vec<OsString>) -> u8 {
        python.detach(|| vizir::cli::main(arguments))
    }
}
