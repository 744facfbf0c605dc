//! A temporary directory to run the command in.

use palweave::format::Reading;
use palweave::limits::Budget;
use palweave::{Document, Picture, Rgba, Scene, Size};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub fn create_picture(
    width: usize,
    height: usize,
    pixel: impl FnMut(usize, usize) -> Rgba,
) -> Picture {
    Picture::from_fn(Size::new(width, height).unwrap(), pixel)
}

/// A path from the root of the repository.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// A file or directory of the corpus of other people's files, for ignored tests only.
pub fn get_corpus_path(path: &str) -> PathBuf {
    let root = std::env::var_os("PALWEAVE_CORPUS")
        .map_or_else(|| get_repository_path("../shared/corpus"), PathBuf::from);
    assert!(root.is_dir(), "set PALWEAVE_CORPUS to the corpus directory");
    root.join(path)
}

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn copy(&self, from: &Path, name: &str) {
        std::fs::copy(from, self.path(name)).unwrap();
    }

    /// Saves a true-colour PNG.
    pub fn save_picture(&self, name: &str, picture: &Picture) {
        self.write(name, palweave::format::encode_picture(picture).unwrap());
    }

    pub fn save_scene(&self, name: &str, scene: &Scene) {
        let format = palweave::format_named("scene").unwrap();
        self.write(
            name,
            format
                .write(scene, &palweave::format::WriteOptions::default())
                .unwrap()
                .bytes,
        );
    }

    pub fn read_document(&self, name: &str) -> Document {
        let budget = Budget::default();
        let extension = name.rsplit('.').next().unwrap();
        let mut reading = Reading {
            extension,
            ..Reading::new(&budget)
        };
        palweave::read(&self.read(name), &mut reading).unwrap().0
    }

    pub fn read_scene(&self, name: &str) -> Scene {
        match self.read_document(name) {
            Document::Scene(scene) => scene,
            _ => panic!("{name} is not a scene"),
        }
    }

    pub fn read_picture(&self, name: &str) -> Picture {
        self.read_document(name).into_frames().unwrap()[0]
            .picture
            .clone()
    }

    /// Another program, to run in this directory.
    pub fn create_command(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.0.path());
        command
    }

    /// Runs palweave with arguments that are split as a shell would.
    pub fn run(&self, arguments: &str) -> Output {
        let mut command = self.create_command(env!("CARGO_BIN_EXE_palweave"));
        command
            .args(shlex::split(arguments).unwrap())
            .output()
            .unwrap()
    }

    /// What a run that must succeed prints.
    pub fn run_successfully(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The summary of a run that must succeed.
    pub fn run_json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.run_successfully(&format!("{arguments} --json"))).unwrap()
    }

    /// The error of a run that must end with `status`.
    pub fn run_expecting_failure(&self, arguments: &str, status: i32) -> String {
        let output = self.run(arguments);
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {error}");
        error
    }
}
