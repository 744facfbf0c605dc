//! `palweave convert`.

use crate::arguments::values::parse_seconds;
use crate::arguments::{InputArgs, ResultArgs, TimingArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use palweave::Document;
use palweave::pipeline::ConvertOptions;
use std::path::PathBuf;

/// The flags of `convert`.
#[derive(Debug, clap::Args)]
pub struct ConvertArgs {
    /// A scene, picture, animation, video, palette or directory of numbered frames
    #[arg(value_name = "INPUT")]
    path: PathBuf,

    /// Fade the ranges from step to step
    #[arg(long)]
    blend: bool,

    /// Multiply the ranges' speeds by this; 0 stops them
    #[arg(long, value_name = "FACTOR", value_parser = parse_seconds)]
    speed: Option<f64>,

    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    result: ResultArgs,
    #[command(flatten)]
    timing: TimingArgs,
}

impl EffectCommand for ConvertArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let input = job.load_main_input(&self.path, &self.input.to_scene_load_options())?;
        let options = ConvertOptions {
            blend: self.blend,
            speed: self.speed,
            timing: self.timing.to_override(),
        };
        let contents = (input.document.size())
            .map(|_| job.pipeline.resolve_contents(std::slice::from_ref(&input)));
        let conversion = job.pipeline.convert(input, &options)?;
        let mut summary = summarize_document(&conversion.document);
        if let Some(contents) = contents {
            summary.add_content(&contents);
        }
        Ok(job.finish(conversion.encoded, summary))
    }
}

fn summarize_document(document: &Document) -> Summary {
    let mut summary = Summary::default();
    match document {
        Document::Scene(scene) => return Summary::from_scene(scene),
        Document::Palette(colors) => {
            summary.add_line(format!("{} colours", colors.len()));
            summary.add_fact("entries", colors.len());
        }
        Document::Frames(frames) => {
            summary.add_line(format!("{} in true colour", frames.size()));
            summary.add_fact("width", frames.size().width());
            summary.add_fact("height", frames.size().height());
        }
    }
    summary
}
