#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| palweave_fuzz::read(
    &["pcx", "bmp", "tga", "raw"],
    bytes
));
