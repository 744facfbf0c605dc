//! The man pages and shell completions, generated from the help text.

use anyhow::{Context, Result};
use std::io::Write;
use std::path::PathBuf;

#[derive(Debug, clap::Subcommand)]
pub enum ManualCommand {
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page, or write one for every command into a directory
    Man {
        /// A directory that exists, such as ~/.local/share/man/man1
        directory: Option<PathBuf>,
    },
}

impl ManualCommand {
    /// Documents the command line `root`.
    pub fn run(&self, mut root: clap::Command) -> Result<()> {
        let mut text = Vec::new();
        match self {
            Self::Completions { shell } => {
                clap_complete::generate(*shell, &mut root, "palweave", &mut text);
            }
            Self::Man { directory: None } => clap_mangen::Man::new(root).render(&mut text)?,
            Self::Man {
                directory: Some(directory),
            } => clap_mangen::generate_to(root, directory).with_context(|| {
                format!(
                    "{}: cannot write here; name a directory that exists",
                    directory.display()
                )
            })?,
        }
        Ok(std::io::stdout().write_all(&text)?)
    }
}
