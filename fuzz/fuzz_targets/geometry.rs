//! A `.geo` file is refused, or survives being written and read again.

#![no_main]

use vizir_formats::{Place, geometry::Geometry};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(geometry) = Geometry::read(&Place::default(), bytes) else { return };
    let written = geometry.write();
    assert!(Geometry::read(&Place::default(), &written).unwrap().write() == written);
});
