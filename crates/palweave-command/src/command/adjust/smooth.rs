//! `palweave smooth`.

use crate::arguments::InputArgs;
use crate::arguments::ResultArgs;
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use std::path::PathBuf;

/// The flags of `smooth`.
#[derive(Debug, clap::Args)]
pub struct SmoothArgs {
    /// A picture or scene
    input: PathBuf,

    /// Give new in-between colours to free entries: all of them, or at most N
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "256")]
    fill: Option<usize>,

    #[command(flatten)]
    result: ResultArgs,
}

impl EffectCommand for SmoothArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let input =
            job.load_main_input(&self.input, &InputArgs::default().to_scene_load_options())?;
        let contents = job.pipeline.resolve_contents(std::slice::from_ref(&input));
        let output = job.pipeline.smooth(&input, self.fill)?;
        let stats = &output.stats;
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_content(&contents);
        summary.add_line(format!(
            "{} of {} pixels on stair steps changed, {} entries filled",
            stats.changed_pixel_count,
            stats.stair_pixel_count,
            stats.filled_entries.len()
        ));
        summary.add_fact("changed", stats.changed_pixel_count);
        summary.add_fact("filled", &stats.filled_entries);
        job.encode_scene(output, summary)
    }
}
