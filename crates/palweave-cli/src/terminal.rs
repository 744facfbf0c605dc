//! Running a job in a terminal: the progress bar, the files and the summary.

use crate::{interrupt, output_writer};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use palweave::Progress;
use palweave_command::command::Invocation;
use palweave_command::{CommandOutput, Job};
use std::io::Write;
use std::time::{Duration, Instant};

/// Jobs shorter than this show no progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

/// Flags that every command takes.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "General")]
pub struct TerminalArgs {
    /// Threads to use; the result is the same with any number [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,

    /// Print the summary as JSON
    #[arg(long, global = true)]
    pub json: bool,

    /// Print only errors, and notes on what was changed or left out
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

#[derive(serde::Serialize)]
struct FileFacts {
    path: String,
    bytes: usize,
}

impl TerminalArgs {
    /// Runs a command that makes a scene, and writes its outputs.
    pub fn run_invocation(&self, invocation: Invocation, mut job: Job) -> Result<()> {
        let specs = &invocation.output.output;
        for spec in specs.iter().filter(|spec| !spec.is_directory()) {
            output_writer::check_output_path(&spec.path)?;
        }
        interrupt::install_handler()?;
        let progress_bar = self.create_progress_bar()?;
        job.pipeline.solver.progress = track_progress(progress_bar.clone());
        let result = invocation.run(job);
        progress_bar.finish_and_clear();
        // Ctrl-C also kills ffmpeg, whose failure is then not the cause.
        anyhow::ensure!(!interrupt::is_interrupted(), palweave::Error::Cancelled);
        let mut output = result?;
        if output.files.is_empty() {
            output
                .warnings
                .push("nothing was written; add -o FILE, such as -o out.gif".into());
        }
        // A pack's directory is created, and removed again if nothing could be written.
        let mut new_directories = Vec::new();
        for spec in specs.iter().filter(|spec| !spec.path.exists()) {
            if output
                .files
                .iter()
                .any(|file| file.path.parent() == Some(&spec.path))
            {
                std::fs::create_dir_all(&spec.path).with_context(|| {
                    format!("{}: cannot create the directory", spec.path.display())
                })?;
                new_directories.push(&spec.path);
            }
        }
        self.write_and_report(output).inspect_err(|_| {
            for directory in new_directories {
                // This fails, as it should, if the directory is not empty.
                let _ = std::fs::remove_dir(directory);
            }
        })
    }

    /// Writes the files of `output`, and prints its summary and warnings.
    pub fn write_and_report(&self, output: CommandOutput) -> Result<()> {
        let CommandOutput {
            files,
            mut summary,
            warnings,
            input_paths,
        } = output;
        output_writer::write_files(&files, &input_paths)?;
        let files = files.iter().map(|file| FileFacts {
            path: file.path.display().to_string(),
            bytes: file.bytes.len(),
        });
        let files: Vec<_> = files.collect();
        for FileFacts { path, bytes } in &files {
            summary.add_line(format!("wrote {path}, {bytes} bytes"));
        }
        summary.add_fact("outputs", files);
        summary.add_warnings(&warnings);
        let mut stdout = std::io::stdout().lock();
        if self.json {
            writeln!(stdout, "{}", serde_json::Value::Object(summary.facts))?;
        } else if self.quiet {
            print_warnings(&warnings);
        } else {
            writeln!(stdout, "{}", summary.lines.join("\n"))?;
        }
        Ok(())
    }

    fn create_progress_bar(&self) -> Result<ProgressBar> {
        let target = if self.quiet {
            ProgressDrawTarget::hidden()
        } else {
            ProgressDrawTarget::stderr()
        };
        let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed}")?;
        Ok(ProgressBar::with_draw_target(Some(1000), target).with_style(style))
    }
}

/// Prints `warnings` to standard error.
pub fn print_warnings(warnings: &[String]) {
    for warning in warnings {
        eprintln!("note: {warning}");
    }
}

/// A callback that advances `progress_bar`, and cancels the job after Ctrl-C.
fn track_progress(progress_bar: ProgressBar) -> Progress {
    let start = Instant::now();
    Progress::new(move |fraction| {
        if start.elapsed() > PROGRESS_DELAY {
            progress_bar.set_position(progress_bar.position().max((fraction * 1000.0) as u64));
        }
        !interrupt::is_interrupted()
    })
}
