//! `palweave pack`.

use crate::arguments::{GradeArgs, InputArgs, ResultArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use palweave::picture::SheetLayout;
use std::path::{Path, PathBuf};

/// The flags of `pack`.
#[derive(Debug, clap::Args)]
pub struct PackArgs {
    /// Pictures, loops and Aseprite files; :WxH marks a sprite sheet and gives its frames' size
    #[arg(required = true, value_name = "INPUT[:WxH]")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    grade: GradeArgs,
    #[command(flatten)]
    result: ResultArgs,
}

/// Splits `hero.png:16x24` into a path and a sheet's layout.
fn split_sheet_suffix(argument: &Path) -> (PathBuf, Option<SheetLayout>) {
    let parts = argument.to_str().and_then(|text| text.rsplit_once(':'));
    let sheet = parts.and_then(|(path, layout)| Some((path.into(), Some(layout.parse().ok()?))));
    sheet.unwrap_or((argument.into(), None))
}

impl EffectCommand for PackArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let (paths, sheets): (Vec<_>, Vec<_>) = self
            .inputs
            .iter()
            .map(|argument| split_sheet_suffix(argument))
            .unzip();
        let inputs = job.load_inputs(&paths, &InputArgs::default().to_scene_load_options())?;
        let output = job.pipeline.pack(
            inputs.into_iter().zip(sheets).collect(),
            &self.grade.load_request(job)?,
        )?;
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_variants(&output.scene);
        summary.add_line(if output.stats.is_exact {
            "exact"
        } else {
            "not exact"
        });
        summary.add_fact("exact", output.stats.is_exact);
        summary.add_fact("ranges", output.scene.cycle_ranges.len());
        job.encode_scene(output, summary)
    }
}
