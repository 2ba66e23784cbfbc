//! A `.geo` file is refused, or survives being written and read again.

#![no_main]

use vizir_formats::{SourceLocation, geometry::Geometry};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(geometry) = Geometry::read(&SourceLocation::default(), bytes) else { return };
    let written = geometry.write();
    assert!(Geometry::read(&SourceLocation::default(), &written).unwrap().write() == written);
});
