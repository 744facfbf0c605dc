//! `palweave slideshow`.

use crate::arguments::{InputArgs, ResultArgs, TimingArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use std::path::PathBuf;

/// The flags of `slideshow`.
#[derive(Debug, clap::Args)]
pub struct SlideshowArgs {
    /// Pictures or directories of them, in order
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    timing: TimingArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    result: ResultArgs,
}

impl EffectCommand for SlideshowArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let inputs = job.load_sequence(&self.inputs, &self.input.to_load_options())?;
        let contents = job.pipeline.resolve_contents(&inputs);
        let output = job.pipeline.slideshow(inputs, self.timing.to_override())?;
        let (picture_count, stats) = &output.stats;
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_content(&contents);
        summary.add_line(match stats.bit_counts.map(|bits| 1 << bits) {
            [low, high] if low == high => format!("{picture_count} pictures of {low} colours each"),
            [low, high] => format!("{picture_count} pictures of {low} and {high} colours in turn"),
        });
        summary.add_fact("pictures", picture_count);
        summary.add_fact("bits", stats.bit_counts);
        job.encode_scene(output, summary)
    }
}
