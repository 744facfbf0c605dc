//! The `palweave` program: the disk, the terminal, ffmpeg and the editor's HTTP server.

mod cli;
mod disk;
mod editor;
mod ffmpeg;
mod interrupt;
mod manual;
mod output_writer;
mod play;
mod sidecar_manifest;
mod terminal;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use cli::{Cli, Command};
use disk::Disk;
use palweave::Progress;
use palweave::pipeline::EncodedFiles;
use palweave_command::command::inspect;
use palweave_command::flag_file::ExpandedArguments;
use palweave_command::{Job, describe_error, is_usage_error};
use std::io::{ErrorKind, IsTerminal};
use std::process::ExitCode;

fn run_command_line() -> Result<()> {
    let arguments = ExpandedArguments::new(std::env::args_os(), &Disk)?;
    let Cli { command, terminal } = Cli::parse_from(arguments.words);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(terminal.threads.map_or(0, usize::from));
    match command {
        // The main thread joins the pool, which saves waking another thread for each short step.
        Command::Scene(_) => pool.use_current_thread().build_global()?,
        _ if terminal.threads.is_some() => pool.build_global()?,
        _ => {}
    }
    let mut job = Job::new(&Disk, Progress::default());
    arguments
        .flag_file_paths
        .iter()
        .for_each(|path| job.record_input(path));
    match command {
        Command::Scene(command) => terminal.run_invocation(command.to_invocation(), job),
        Command::Render(args) => {
            output_writer::check_output_path(&args.output.path)?;
            terminal.write_and_report(args.run(job)?)
        }
        Command::Info(subject) => {
            let input = subject.load_input(&mut job)?;
            job.adopt_warnings(&input);
            let use_color =
                std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
            let summary = inspect::describe_input(&input, use_color)?;
            terminal.write_and_report(job.finish(EncodedFiles::default(), summary))
        }
        Command::Play(args) => args.run(job),
        Command::Formats => {
            terminal.write_and_report(job.finish(EncodedFiles::default(), inspect::list_formats()))
        }
        Command::Edit(args) => args.run(),
        Command::Manual(command) => command.run(Cli::command()),
    }
}

fn main() -> ExitCode {
    let Err(error) = run_command_line() else {
        return ExitCode::SUCCESS;
    };
    // A closed pipe means that the reader needs no more output.
    let io_error = error.downcast_ref::<std::io::Error>();
    if io_error.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("palweave: {}", describe_error(&error));
    ExitCode::from(if is_usage_error(&error) { 2 } else { 1 })
}
