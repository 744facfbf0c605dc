//! `palweave weave`.

use crate::arguments::{InputArgs, ResultArgs, TimingArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use std::path::PathBuf;

/// The flags of `weave`.
#[derive(Debug, clap::Args)]
pub struct WeaveArgs {
    /// Pictures, animations or directories of numbered frames
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    result: ResultArgs,
    #[command(flatten)]
    timing: TimingArgs,
}

impl EffectCommand for WeaveArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let inputs = job.load_sequence(&self.inputs, &self.input.to_scene_load_options())?;
        let contents = job.pipeline.resolve_contents(&inputs);
        let output = job.pipeline.weave(inputs, self.timing.to_override())?;
        let (report, picture_count) = (&output.stats, output.stats.psnr.len());
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_content(&contents);
        summary.add_quality(&report.psnr, report.is_exact);
        if picture_count > 1 {
            summary.add_line(format!("{} bytes of bitmap and palettes, against {} for the {picture_count} pictures apart", report.byte_count, report.separate_byte_count));
        }
        summary.add_fact("pictures", picture_count);
        summary.add_fact("bytes", report.byte_count);
        summary.add_fact("bytes_apart", report.separate_byte_count);
        job.encode_scene(output, summary)
    }
}
