//! An `.anim` file is refused, or can be sampled anywhere and survives being written and read again.

#![no_main]

use vizir_formats::{SourceLocation, animation::Clip};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(clip) = Clip::read(&SourceLocation::default(), bytes) else { return };
    for track in &clip.tracks {
        assert!([-1.0, 0.5, 1.5, 1e9].iter().all(|&frame| track.at(frame).to_affine().is_finite()));
    }
    let written = clip.write();
    assert!(Clip::read(&SourceLocation::default(), &written).unwrap().write() == written);
});
