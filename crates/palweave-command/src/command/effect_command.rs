//! The interface of the commands that make a scene.

use crate::arguments::{OutputArgs, ResultArgs, VariantArgs};
use crate::depfile;
use crate::job::{CommandOutput, Job};
use anyhow::Result;
use palweave::pipeline::OutputFile;

/// An effect's own flags.
pub trait EffectCommand: Sync {
    /// The size, target and colour flags, if the command has them.
    fn result_args(&self) -> Option<&ResultArgs>;

    /// Loads the inputs, runs the effect and encodes the outputs.
    fn run_effect(&self, job: &Job) -> Result<CommandOutput>;
}

/// An effect's own flags, followed by the output flags.
#[derive(Debug, clap::Args)]
pub struct WithOutput<T: clap::Args> {
    #[command(flatten)]
    effect: T,
    #[command(flatten)]
    variant: VariantArgs,
    #[command(flatten)]
    output: OutputArgs,
}

/// A parsed command that makes a scene.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    effect: &'a dyn EffectCommand,
    variant: &'a VariantArgs,
    /// The output flags.
    pub output: &'a OutputArgs,
}

impl<T: clap::Args + EffectCommand> WithOutput<T> {
    pub(super) fn to_invocation(&self) -> Invocation<'_> {
        Invocation {
            effect: &self.effect,
            variant: &self.variant,
            output: &self.output,
        }
    }
}

impl Invocation<'_> {
    /// Runs the command, and returns every file that it writes.
    pub fn run(self, mut job: Job) -> Result<CommandOutput> {
        job.variant.clone_from(&self.variant.variant);
        self.output.configure_pipeline(&mut job.pipeline);
        if let Some(result_args) = self.effect.result_args() {
            result_args.configure_job(&mut job)?;
        }
        let mut result = self.effect.run_effect(&job)?;
        if let Some(path) = &self.output.depfile {
            let rule = depfile::format_rule(&result.files, &result.input_paths)?;
            result
                .files
                .push(OutputFile::new(path.clone(), rule.into_bytes()));
        }
        Ok(result)
    }
}
