//! The flags of `palweave edit`.

use super::server;
use crate::disk::Disk;
use anyhow::Result;
use palweave_command::editor::{Editor, FileStore};
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub struct EditArgs {
    /// Pictures, loops, directories of frames or saved work; they are read again when they change
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The port to listen on, at 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Print the address, and do not open the browser
    #[arg(long)]
    no_open: bool,
}

impl EditArgs {
    pub fn run(&self) -> Result<()> {
        let editor = Editor::new(FileStore::new(Box::new(Disk), &self.files)?);
        let server = server::Server::bind(self.port.unwrap_or(0))?;
        let address = server.format_address();
        println!("{address}");
        eprintln!("The editor is at that address until you press Ctrl-C.");
        if !self.no_open && open::that_detached(&address).is_err() {
            eprintln!("note: no browser could be started; open the address in one");
        }
        server.serve(&editor);
        Ok(())
    }
}
