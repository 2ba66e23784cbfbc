//! A `.shader` file is read, or refused with its line.

#![no_main]

use vizir_formats::{Place, shader::Shader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(error) = Shader::read(&Place::file("f"), bytes) {
        assert!(error.line().is_some(), "{error}");
    }
});
