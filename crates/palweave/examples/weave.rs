//! Cross-fades two pictures in one bitmap.
//!
//! `cargo run --release --example weave -- FIRST SECOND OUTPUT`

use palweave::pipeline::{Pipeline, TimingOverride};
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = env::args().skip(1).collect();
    let [first, second, output] = &paths[..] else {
        return Err("usage: weave FIRST SECOND OUTPUT".into());
    };
    let pipeline = Pipeline::for_outputs([output.as_str()])?;
    let inputs = vec![
        pipeline.load(first, &fs::read(first)?)?,
        pipeline.load(second, &fs::read(second)?)?,
    ];
    let woven = pipeline.weave(inputs, TimingOverride::default())?;
    println!("PSNR in dB: {:.1?}", woven.stats.psnr);
    for file in pipeline.encode(&woven.scene)?.files {
        fs::write(file.path, file.bytes)?;
    }
    Ok(())
}
