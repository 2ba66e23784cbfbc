//! A `.shader` file is read, or refused with its line.

#![no_main]

use vizir_formats::{SourceLocation, shader::Shader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(error) = Shader::read(&SourceLocation::file("f"), bytes) {
        assert!(error.line().is_some(), "{error}");
    }
});
