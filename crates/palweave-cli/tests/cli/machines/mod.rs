//! Programs in emulators, data in compilers, and the flags for Make.

mod amiga;
mod atari;
mod data;
mod dos;
mod gba;
mod make;
mod scenes;
mod screen;

use crate::support::{Sandbox, get_repository_path};
use std::process::Command;

/// Runs `command`, asserts that it succeeds, and returns its standard output.
fn run_command(command: &mut Command) -> Vec<u8> {
    let output = (command.output()).unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {stderr}");
    output.stdout
}

/// Runs the command `line` in the sandbox, like [`run_command`].
fn run_tool(sandbox: &Sandbox, line: &str) -> Vec<u8> {
    let words = shlex::split(line).unwrap();
    let mut command = sandbox.create_command(&words[0]);
    run_command(command.args(&words[1..]).env("HOME", sandbox.path("")))
}

/// Copies `harness/NAME` into the sandbox.
fn copy_harness_file(sandbox: &Sandbox, name: &str) {
    let directory = get_repository_path("crates/palweave-cli/tests/cli/machines/harness");
    sandbox.copy(&directory.join(name), name);
}
