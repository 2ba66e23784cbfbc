//! Any datagram is read or refused, and no number that is read is unusable.

#![no_main]

use vizir_formats::cigi::HostMessage;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(message) = HostMessage::read(bytes) {
        let text = format!("{:?}", message.packets);
        assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
    }
});
