#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| palweave_fuzz::read_as_formats(
    &[
        "jasc", "gpl", "hex", "riff-pal", "swatches", "act", "raw-pal"
    ],
    bytes
));
