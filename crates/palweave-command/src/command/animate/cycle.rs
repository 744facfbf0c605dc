//! `palweave cycle`.

use super::ranges::{RangeArgs, summarize_ranges};
use crate::arguments::{InputArgs, ResultArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use anyhow::Result;
use palweave::pipeline::CycleRequest;
use std::path::PathBuf;

/// The flags of `cycle`.
#[derive(Debug, clap::Args)]
pub struct CycleArgs {
    /// One loop: an animation, a video, a directory, or its frames in order
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Use the stretch that loops best, and close its seam
    #[arg(long)]
    find_loop: bool,

    #[command(flatten)]
    ranges: RangeArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    result: ResultArgs,
}

impl EffectCommand for CycleArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let inputs = job.load_sequence(&self.inputs, &self.input.to_scene_load_options())?;
        let request = CycleRequest {
            max_ranges: self.ranges.ranges.map(usize::from),
            motion: self.ranges.motion,
            find_loop: self.find_loop,
        };
        let contents = job.pipeline.resolve_contents(&inputs);
        let output = job.pipeline.cycle(inputs, &request)?;
        let (frame_range, quality) = (&output.stats.frame_range, &output.stats.quality);
        let mut summary = summarize_ranges(&output.scene);
        summary.add_fact("loop", [frame_range.start, frame_range.end]);
        summary.add_content(&contents);
        if !quality.is_exact && quality.psnr.iter().all(|decibels| decibels.is_infinite()) {
            summary.add_line("every frame is whole, but not its duration");
            summary.add_fact("exact", false);
            summary.add_fact("psnr", &quality.psnr);
        } else {
            summary.add_quality(&quality.psnr, quality.is_exact);
        }
        if quality.is_recording {
            summary.add_line("a recording of a cycling picture: its ranges step between frames");
        }
        summary.add_fact("recording", quality.is_recording);
        let hint = if quality.motion < 0.7 && request.motion.is_none() {
            "; --motion 1 spends more on it"
        } else {
            ""
        };
        summary.add_line(format!(
            "{:.0}% of the motion survives{hint}",
            quality.motion * 100.0
        ));
        summary.add_fact("motion", (quality.motion * 1000.0).round() / 1000.0);
        job.encode_scene(output, summary)
    }
}
