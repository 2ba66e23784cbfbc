//! The native part of the Python package.

/// Vizir's engine and command line.
#[pyo3::pymodule]
mod _vizir {
    use pyo3::prelude::*;
    use std::ffi::OsString;

    /// Runs the `vizir` command, and returns its exit status.
    #[pyfunction]
    fn main(python: Python<'_>, arguments: Vec<OsString>) -> u8 {
        python.detach(|| vizir::cli::main(arguments))
    }
}
