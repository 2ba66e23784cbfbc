//! An OBJ file is refused, or gives files that all read back with no warning.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| vizir_fuzz::check_import(bytes));
