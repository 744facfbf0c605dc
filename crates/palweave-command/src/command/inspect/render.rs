//! `palweave render`.

use super::subject::SubjectArgs;
use crate::arguments::values::parse_time;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use palweave::pipeline::OutputSpec;

/// The flags of `render`.
#[derive(Debug, clap::Args)]
pub struct RenderArgs {
    /// The moment, in seconds or as 12:30:00
    #[arg(long, default_value = "0", value_name = "TIME", value_parser = parse_time)]
    at: f64,

    /// The PNG to write
    #[arg(short, long, value_name = "FILE")]
    pub output: OutputSpec,

    /// Enlarge it this many times
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    scale: u8,

    #[command(flatten)]
    subject: SubjectArgs,
}

impl RenderArgs {
    /// Encodes the picture at `--at`.
    pub fn run(&self, mut job: Job) -> Result<CommandOutput> {
        let input = self.subject.load_input(&mut job)?;
        job.pipeline.outputs = vec![self.output.clone()];
        job.pipeline.write.scale = self.scale.into();
        Ok(job.finish(job.pipeline.render(&input, self.at)?, Summary::default()))
    }
}
