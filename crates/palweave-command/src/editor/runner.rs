//! Runs the page's command lines, with their outputs kept in memory.

use super::file_store::FileStore;
use crate::command::SceneCommand;
use crate::file_system::{FileSystem, VideoDecoder};
use crate::job::{CommandOutput, Job};
use anyhow::{Result, anyhow, bail};
use clap::error::ErrorKind;
use palweave::Progress;
use palweave::pipeline::{OutputFile, VideoEncoder};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The arguments after `palweave`.
pub type Arguments = Vec<String>;

/// The limits of the cache of results, which makes retouching and undo immediate.
const MAX_CACHE_BYTES: usize = 128 << 20;
const MAX_CACHE_ENTRY_COUNT: usize = 32;

#[derive(clap::Parser)]
#[command(name = "palweave")]
struct CommandLine {
    #[command(subcommand)]
    command: SceneCommand,
}

/// A command's output, which is valid while its inputs have `input_versions`.
struct CacheEntry {
    args: Arguments,
    input_versions: Vec<(PathBuf, u64)>,
    output: Arc<CommandOutput>,
}

/// Runs commands, and caches their outputs with the most recent first.
#[derive(Default)]
pub struct Runner(Mutex<VecDeque<CacheEntry>>);

/// Parses `args` as the terminal does, except that `@file` is not expanded.
pub fn parse_arguments<T: clap::Parser>(args: &[String]) -> Result<T> {
    let command_line = ["palweave"]
        .into_iter()
        .chain(args.iter().map(String::as_str));
    T::try_parse_from(command_line).map_err(|error| {
        if error.kind() == ErrorKind::InvalidSubcommand {
            return anyhow!(
                "{}: the editor runs only the commands that make a scene",
                args.join(" ")
            );
        }
        // The first paragraph is the cause; the usage text that follows is for a terminal.
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        anyhow!("{}", cause.trim_start_matches("error: ").trim())
    })
}

/// The command line of `args`, quoted for a POSIX shell.
pub fn format_command(args: &[String]) -> Result<String> {
    let quoted = shlex::try_join(args.iter().map(String::as_str))?;
    Ok(format!("palweave {quoted}"))
}

/// Resolves a path in the outputs of earlier commands, then in the store.
struct OverlayFileSystem<'a> {
    store: &'a FileStore,
    earlier_outputs: &'a [Arc<CommandOutput>],
    /// Recorded before each access, so that a change during the run invalidates the cache entry.
    input_versions: Mutex<Vec<(PathBuf, u64)>>,
}

impl OverlayFileSystem<'_> {
    fn record_version(&self, path: &Path) {
        let version = (path.into(), self.store.get_version(path));
        (self
            .input_versions
            .lock()
            .unwrap_or_else(PoisonError::into_inner))
        .push(version);
    }

    fn find_earlier_file(&self, path: &Path) -> Option<&OutputFile> {
        let outputs = self.earlier_outputs.iter().rev();
        (outputs.flat_map(|output| &output.files)).find(|file| file.path == path)
    }
}

impl FileSystem for OverlayFileSystem<'_> {
    fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        if let Some(file) = self.find_earlier_file(path) {
            return Ok(file.bytes.clone());
        }
        self.record_version(path);
        self.store.read_file(path)
    }

    fn list_frame_files(&self, path: &Path) -> Result<Option<Vec<PathBuf>>> {
        self.record_version(path);
        self.store.list_frame_files(path)
    }

    fn get_version(&self, path: &Path) -> u64 {
        self.store.get_version(path)
    }

    fn get_video_decoder(&self, path: &Path) -> Option<&dyn VideoDecoder> {
        self.record_version(path);
        (self.store.get_video_decoder(path)).filter(|_| self.find_earlier_file(path).is_none())
    }

    fn get_video_encoder(&self) -> Option<Arc<dyn VideoEncoder>> {
        self.store.get_video_encoder()
    }
}

impl Runner {
    /// Runs `commands` in order; each can read the files of those before it.
    pub fn run_commands(
        &self,
        commands: &[Arguments],
        store: &FileStore,
        progress: &Progress,
    ) -> Result<Vec<Arc<CommandOutput>>> {
        let mut outputs = Vec::new();
        for args in commands {
            // Only the first command's output depends on its arguments and the store alone.
            let is_cacheable = outputs.is_empty();
            if is_cacheable && let Some(output) = self.find_cached_output(args, store) {
                outputs.push(output);
                continue;
            }
            let overlay = OverlayFileSystem {
                store,
                earlier_outputs: &outputs,
                input_versions: Mutex::default(),
            };
            let output = Arc::new(run_command(args, &overlay, progress)?);
            let input_versions = overlay.input_versions.into_inner();
            if is_cacheable {
                self.insert_cache_entry(CacheEntry {
                    args: args.clone(),
                    input_versions: input_versions.unwrap_or_else(PoisonError::into_inner),
                    output: output.clone(),
                });
            }
            outputs.push(output);
        }
        Ok(outputs)
    }

    fn lock_cache(&self) -> MutexGuard<'_, VecDeque<CacheEntry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find_cached_output(
        &self,
        args: &Arguments,
        store: &FileStore,
    ) -> Option<Arc<CommandOutput>> {
        let is_current = |(path, version): &(PathBuf, u64)| store.get_version(path) == *version;
        (self.lock_cache().iter())
            .find(|entry| entry.args == *args && entry.input_versions.iter().all(is_current))
            .map(|entry| entry.output.clone())
    }

    /// Inserts `entry`, and evicts the oldest entries that exceed the limits.
    fn insert_cache_entry(&self, entry: CacheEntry) {
        let mut cache = self.lock_cache();
        cache.push_front(entry);
        let mut byte_count = 0;
        let retained = cache
            .iter()
            .take(MAX_CACHE_ENTRY_COUNT)
            .take_while(|entry| {
                let files = entry.output.files.iter();
                byte_count += files.map(|file| file.bytes.len()).sum::<usize>();
                byte_count <= MAX_CACHE_BYTES
            });
        let retained_count = retained.count().max(1);
        cache.truncate(retained_count);
    }
}

fn run_command(
    args: &Arguments,
    file_system: &dyn FileSystem,
    progress: &Progress,
) -> Result<CommandOutput> {
    let command = parse_arguments::<CommandLine>(args)?.command;
    let output = command
        .to_invocation()
        .run(Job::new(file_system, progress.clone()))?;
    // The terminal refuses to overwrite an input, so the displayed command line would fail.
    if let Some(file) = output
        .files
        .iter()
        .find(|file| output.input_paths.contains(&file.path))
    {
        bail!(
            "{}: this is also an input; choose another name for the output",
            file.path.display()
        );
    }
    Ok(output)
}
