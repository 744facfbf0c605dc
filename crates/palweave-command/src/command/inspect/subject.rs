//! The one input that a command inspects.

use crate::arguments::values::parse_positive;
use crate::arguments::{InputArgs, VariantArgs};
use crate::job::Job;
use anyhow::Result;
use palweave::pipeline::Input;
use std::path::PathBuf;

/// The input and the flags that say how to read it.
#[derive(Debug, clap::Args)]
pub struct SubjectArgs {
    /// A scene, picture, animation, video, palette or directory of numbered frames
    #[arg(value_name = "INPUT")]
    path: PathBuf,

    /// Frames a second of a video, or of an input that has no timing
    #[arg(long, value_parser = parse_positive)]
    fps: Option<f64>,

    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    variant: VariantArgs,
}

impl SubjectArgs {
    /// Loads the input.
    pub fn load_input(&self, job: &mut Job) -> Result<Input> {
        job.variant.clone_from(&self.variant.variant);
        job.pipeline.write.fps = self.fps;
        job.load_input(&self.path, &self.input.to_load_options())
    }
}
