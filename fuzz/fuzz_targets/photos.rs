#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| palweave_fuzz::read_as_formats(
    &["jpeg", "webp"],
    bytes
));
