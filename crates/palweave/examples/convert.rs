//! Converts a file to the format of another extension, and prints what was lost.
//!
//! `cargo run --release --example convert -- INPUT OUTPUT`

use palweave::pipeline::{ConvertOptions, Pipeline};
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = env::args().skip(1).collect();
    let [input, output] = &paths[..] else {
        return Err("usage: convert INPUT OUTPUT".into());
    };
    let pipeline = Pipeline::for_outputs([output.as_str()])?;
    let input = pipeline.load(input, &fs::read(input)?)?;
    let encoded = pipeline.convert(input, &ConvertOptions::default())?.encoded;
    for warning in &encoded.warnings {
        eprintln!("note: {warning}");
    }
    for file in encoded.files {
        fs::write(file.path, file.bytes)?;
    }
    Ok(())
}
