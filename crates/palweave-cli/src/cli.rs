//! The whole command line.

use crate::editor::EditArgs;
use crate::manual::ManualCommand;
use crate::play::PlayArgs;
use crate::terminal::TerminalArgs;
use palweave_command::command::SceneCommand;
use palweave_command::command::inspect::{RenderArgs, SubjectArgs};

/// Animation that costs only a palette: one bitmap of indices, and colours that change.
#[derive(Debug, clap::Parser)]
#[command(name = "palweave", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    #[command(flatten)]
    pub terminal: TerminalArgs,
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Scene(SceneCommand),
    /// Save what the screen shows at one moment, in true colour
    Render(RenderArgs),
    /// Describe a file, and draw its palette and ranges
    Info(SubjectArgs),
    /// Show a file moving in the terminal
    Play(PlayArgs),
    /// List the formats that are read and written
    Formats,
    /// Look, paint and export in the browser
    Edit(EditArgs),
    #[command(flatten)]
    Manual(ManualCommand),
}
