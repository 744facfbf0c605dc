//! Makes the masked part of a picture flow downwards.
//!
//! `cargo run --release --example flow -- PICTURE MASK OUTPUT`

use palweave::pipeline::{FlowRequest, Pipeline, RegionRequest};
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = env::args().skip(1).collect();
    let [picture, mask, output] = &paths[..] else {
        return Err("usage: flow PICTURE MASK OUTPUT".into());
    };
    let pipeline = Pipeline::for_outputs([output.as_str()])?;
    let picture = pipeline.load(picture, &fs::read(picture)?)?;
    let mask = pipeline.load(mask, &fs::read(mask)?)?.into_picture()?;
    let request = FlowRequest {
        regions: vec![RegionRequest::new(mask)],
        ..FlowRequest::default()
    };
    let scene = pipeline.flow(picture, &request)?.scene;
    for file in pipeline.encode(&scene)?.files {
        fs::write(file.path, file.bytes)?;
    }
    Ok(())
}
