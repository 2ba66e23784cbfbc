//! Turns the engine's errors into the exceptions of `vizir/_errors.py`.

use pyo3::prelude::*;
use serde_json::json;

/// Runs `work` without the GIL, and raises its error as the exception of that kind.
pub fn without_gil<T: Send>(python: Python<'_>, work: impl FnOnce() -> vizir::Result<T> + Send) -> PyResult<T> {
    match python.detach(work) {
        Ok(value) => Ok(value),
        Err(error) => {
            let code = json!(error.kind());
            let errors = python.import("vizir._errors")?;
            Err(PyErr::from_value(errors.call_method1("from_code", (code.as_str(), error.to_string()))?))
        }
    }
}
