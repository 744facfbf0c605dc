//! `palweave grade`.

use crate::arguments::{GradeArgs, InputArgs, ResultArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use std::path::PathBuf;

/// The flags of `grade`.
#[derive(Debug, clap::Args)]
pub struct GradeCommandArgs {
    /// A picture, scene or pack
    input: PathBuf,
    #[command(flatten)]
    grade: GradeArgs,
    #[command(flatten)]
    result: ResultArgs,
}

impl EffectCommand for GradeCommandArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let input =
            job.load_main_input(&self.input, &InputArgs::default().to_scene_load_options())?;
        let output = job.pipeline.grade(&input, &self.grade.load_request(job)?)?;
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_variants(&output.scene);
        job.encode_scene(output, summary)
    }
}
