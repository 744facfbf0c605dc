//! `palweave fade`.

use crate::arguments::InputArgs;
use crate::arguments::values::{EntryList, build_choice_parser};
use crate::arguments::{ResultArgs, TimingArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Context;
use anyhow::Result;
use palweave::Rgba;
use palweave::effect::fade::{Easing, FadeEndpoint, FadeOptions};
use palweave::pipeline::Input;
use std::path::Path;
use std::path::PathBuf;

/// The flags of `fade`.
#[derive(Debug, clap::Args)]
pub struct FadeArgs {
    /// A picture, scene or palette
    input: PathBuf,

    /// Fade out to a colour, or to the palette of a file [default: black, unless --from is given]
    #[arg(long, value_name = "COLOR|FILE")]
    to: Option<PathBuf>,

    /// Fade in from a colour, or from the palette of a file
    #[arg(long, value_name = "COLOR|FILE")]
    from: Option<PathBuf>,

    /// Steps in a fade, which give one more palette [default: one for each frame]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,

    /// How the pace changes
    #[arg(long, alias = "ease", default_value = "even", value_parser = build_choice_parser([
        ("even", "It does not", Easing::Linear),
        ("in", "Slow at first", Easing::In),
        ("out", "Slow at last", Easing::Out),
        ("in-out", "Slow at both ends", Easing::InOut),
    ]))]
    easing: Easing,

    /// Change the light evenly, as a dimmer does, rather than the sRGB values
    #[arg(long)]
    linear: bool,

    /// Fade only these entries, such as 1-7,12
    #[arg(long, value_name = "ENTRIES")]
    entries: Option<EntryList>,

    /// Alternate neighbouring levels on every frame, for steps between them
    #[arg(long)]
    flicker: bool,

    /// Change no more than this many entries in one step
    #[arg(long, value_name = "N", conflicts_with = "flicker")]
    writes_per_step: Option<usize>,

    #[command(flatten)]
    timing: TimingArgs,
    #[command(flatten)]
    result: ResultArgs,
}

/// The colour that `argument` spells, or else the colours of the file that it names.
fn load_endpoint(job: &Job, input: &Input, argument: &Path) -> Result<FadeEndpoint> {
    let text = argument.to_string_lossy();
    match text.parse::<Rgba>() {
        Ok(color) => Ok(FadeEndpoint::Color(color)),
        Err(error) if text.starts_with('#') => Err(palweave::Error::from(error).into()),
        Err(_) => {
            let file = job
                .load_auxiliary_file(argument)
                .context("the end of a fade is a colour such as #rrggbb, or a file")?;
            Ok(file.into_fade_endpoint(input)?)
        }
    }
}

impl EffectCommand for FadeArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let input =
            job.load_main_input(&self.input, &InputArgs::default().to_scene_load_options())?;
        let options = FadeOptions {
            from: self
                .from
                .as_deref()
                .map(|from| load_endpoint(job, &input, from))
                .transpose()?,
            to: self
                .to
                .as_deref()
                .map(|to| load_endpoint(job, &input, to))
                .transpose()?,
            step_count: self.steps,
            seconds: self.timing.fade,
            hold: self.timing.hold,
            repeat: self.timing.repeat,
            easing: self.easing,
            is_linear_light: self.linear,
            entries: self.entries.clone().map(|list| list.0),
            flicker: self.flicker,
            max_writes_per_step: self.writes_per_step,
        };
        let contents = job.pipeline.resolve_contents(std::slice::from_ref(&input));
        let output = job.pipeline.fade(&input, options)?;
        let (palette_count, seconds) = (
            output.scene.palettes.len(),
            output.scene.timeline.duration(),
        );
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_content(&contents);
        summary.add_line(format!("{palette_count} palettes over {seconds:.2} s"));
        summary.add_fact("palettes", palette_count);
        summary.add_fact("seconds", seconds);
        job.encode_scene(output, summary)
    }
}
