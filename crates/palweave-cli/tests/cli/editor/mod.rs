//! The editor's server and page.

mod page;
mod server;

use crate::support::{Sandbox, get_repository_path};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

pub fn create_sandbox_with_samples(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        let sample = get_repository_path(&format!("crates/palweave-cli/samples/{name}"));
        sandbox.copy(&sample, name);
    }
    sandbox
}

/// A running `palweave edit`, which is killed on drop.
struct Editor {
    process: Child,
    address: String,
}

impl Editor {
    fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut command = sandbox.create_command(env!("CARGO_BIN_EXE_palweave"));
        command.args(["edit", "--no-open"]).args(arguments);
        let mut process = (command.stdout(Stdio::piped()).stderr(Stdio::null()))
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let address = lines.next().unwrap().unwrap();
        Self { process, address }
    }

    /// `127.0.0.1:PORT`.
    fn get_host(&self) -> &str {
        self.address.split('/').nth(2).unwrap()
    }

    fn get_token(&self) -> &str {
        self.address.split('/').nth(3).unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
