//! `palweave ham`.

use crate::arguments::ResultArgs;
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use palweave::Scene;
use palweave::pipeline::LoadOptions;
use std::path::PathBuf;

/// The flags of `ham`.
#[derive(Debug, clap::Args)]
pub struct HamArgs {
    /// The picture
    #[arg(value_name = "PICTURE")]
    picture: PathBuf,
    #[command(flatten)]
    result: ResultArgs,
}

impl EffectCommand for HamArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let output = job
            .pipeline
            .ham(job.load_input(&self.picture, &LoadOptions::default())?)?;
        let summary = summarize_ham(&output.scene, output.stats.psnr);
        job.encode_scene(output, summary)
    }
}

/// A summary with the mode of `scene` and the `psnr` of its picture.
pub(super) fn summarize_ham(scene: &Scene, psnr: f64) -> Summary {
    let mut summary = Summary::from_scene(scene);
    summary.add_line(format!("{:?}", scene.mode).to_uppercase());
    summary.add_fact("mode", scene.mode);
    summary.add_quality(&[psnr], false);
    summary
}
