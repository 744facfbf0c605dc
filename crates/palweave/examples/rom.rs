//! Turns a picture into a Game Boy Advance ROM that fades it in.
//!
//! `cargo run --release --example rom -- PICTURE ROM.gba`

use palweave::Rgba;
use palweave::effect::fade::{FadeEndpoint, FadeOptions};
use palweave::pipeline::Pipeline;
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = env::args().skip(1).collect();
    let [picture, rom] = &paths[..] else {
        return Err("usage: rom PICTURE ROM.gba".into());
    };
    // The extension selects the target, and with it the screen size and the colour depth.
    let pipeline = Pipeline::for_outputs([rom.as_str()])?;
    let picture = pipeline.load(picture, &fs::read(picture)?)?;
    let options = FadeOptions {
        from: Some(FadeEndpoint::Color(Rgba::BLACK)),
        ..FadeOptions::default()
    };
    let scene = pipeline.fade(&picture, options)?.scene;
    for file in pipeline.encode(&scene)?.files {
        fs::write(file.path, file.bytes)?;
    }
    Ok(())
}
