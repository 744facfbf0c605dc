//! `palweave bob`.

use super::picture::summarize_ham;
use crate::arguments::values::{build_choice_parser, parse_positive};
use crate::arguments::{InputArgs, PerLayer, ResultArgs, distribute_values};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::message::UsageError;
use anyhow::Result;
use palweave::Rgba;
use palweave::effect::bob::{BasePalette, BobOptions, FringeCorrection};
use palweave::effect::path::Path;
use palweave::pipeline::{LoadOptions, OutputSpec, SpriteRequest};
use std::path::PathBuf;

/// The flags of `bob`.
#[derive(Debug, clap::Args)]
pub struct BobArgs {
    /// The background
    #[arg(value_name = "BACKGROUND")]
    background: PathBuf,

    /// Pictures, animations or directories with transparency, from the back to the front
    #[arg(required = true, value_name = "SPRITE")]
    sprites: Vec<PathBuf>,

    /// Points for a sprite's top left corner to tour, such as 0,40:200,40 [default: to and fro]
    ///
    /// Here and below, N= names an input: the background is 1 and the first sprite 2. Without it
    /// a flag is for every sprite.
    #[arg(long, value_name = "[N=]X,Y:...", allow_hyphen_values = true)]
    path: Vec<PerLayer<Path>>,

    /// Pixels a second along paths
    #[arg(long, default_value_t = BobOptions::default().speed, value_parser = parse_positive)]
    speed: f64,

    /// A colour of a sprite that shows nothing
    #[arg(long, value_name = "[N=]COLOR")]
    transparent: Vec<PerLayer<Rgba>>,

    /// What to do about the fringe to the right of a sprite
    #[arg(long, default_value = "full", value_parser = build_choice_parser([
        ("full", "Repair it, and write every channel anew within 8 pixels", FringeCorrection::Full),
        ("classic", "Repair one pixel with the nearest base colour", FringeCorrection::Classic),
        ("none", "Nothing", FringeCorrection::None),
    ]))]
    cure: FringeCorrection,

    /// How to choose the base colours
    #[arg(long, default_value = "cover", value_parser = build_choice_parser([
        ("cover", "Leave no colour of the art far from one", BasePalette::Cover),
        ("cube", "A colour cube, which suits any art equally", BasePalette::Cube),
    ]))]
    base: BasePalette,

    /// Write the background, sprites, repairs and masks apart, as NAME-background.iff and so on
    #[arg(long, value_name = "NAME.iff")]
    parts: Vec<OutputSpec>,

    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    result: ResultArgs,
}

impl BobArgs {
    fn load_sprites(&self, job: &Job) -> Result<Vec<SpriteRequest>> {
        let input_count = 1 + self.sprites.len();
        let paths = distribute_values("--path", &self.path, input_count)?;
        let color_keys = distribute_values("--transparent", &self.transparent, input_count)?;
        anyhow::ensure!(
            paths[0].is_none() && color_keys[0].is_none(),
            UsageError("input 1 is the background; the first sprite is 2".into())
        );
        let inputs = job.load_inputs(&self.sprites, &self.input.to_load_options())?;
        let flags = paths.into_iter().zip(color_keys).skip(1);
        Ok((inputs.into_iter().zip(flags))
            .map(|(input, (path, color_key))| SpriteRequest {
                input,
                path,
                color_key,
            })
            .collect())
    }
}

impl EffectCommand for BobArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let background = job.load_input(&self.background, &LoadOptions::default())?;
        let options = BobOptions {
            fringe_correction: self.cure,
            base_palette: self.base,
            speed: self.speed,
        };
        let mut output = job
            .pipeline
            .bob(background, self.load_sprites(job)?, options)?;
        let parts = job.pipeline.encode_bob_parts(&output, &self.parts)?;
        output.warnings.extend(parts.warnings);
        let summary = summarize_ham(&output.scene, output.stats.psnr);
        let mut result = job.encode_scene(output, summary)?;
        result.files.extend(parts.files);
        Ok(result)
    }
}
