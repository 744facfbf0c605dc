//! Writing output files: all of them, or none.

use crate::sidecar_manifest::plan_sidecar_changes;
use anyhow::{Context, Result, ensure};
use palweave::pipeline::OutputFile;
use palweave_command::UsageError;
use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

fn get_parent_directory(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Refuses a `path` that cannot be written, before any work is done.
pub fn check_output_path(path: &Path) -> Result<()> {
    let directory = get_parent_directory(path);
    ensure!(
        !path.is_dir(),
        "{}: this is a directory; name a file inside it",
        path.display()
    );
    ensure!(
        directory.is_dir(),
        "{}: the directory {} does not exist; create it first",
        path.display(),
        directory.display()
    );
    Ok(())
}

/// Writes `files` to temporary files, and renames those only when all have been written.
pub fn write_files(files: &[OutputFile], input_paths: &[PathBuf]) -> Result<()> {
    let mut destinations = HashSet::new();
    let (mut staged_files, mut devices) = (Vec::new(), Vec::new());
    let is_input = |path: &Path| {
        path.exists()
            && input_paths
                .iter()
                .any(|input| same_file::is_same_file(input, path).unwrap_or(false))
    };
    let sidecar_changes = plan_sidecar_changes(files)?;
    for OutputFile { path, bytes, .. } in files.iter().chain(&sidecar_changes.manifests) {
        check_output_path(path)?;
        ensure!(
            !is_input(path),
            UsageError(format!(
                "{}: this is also an input; choose another name for the output",
                path.display()
            ))
        );
        let destination = resolve_destination(path).with_context(|| describe_failure(path))?;
        ensure!(
            destinations.insert(destination.clone()),
            UsageError(format!(
                "{}: two outputs would be written here; rename one",
                path.display()
            ))
        );
        if destination.exists() && !destination.is_file() {
            devices.push((path, bytes));
        } else {
            let temporary =
                stage_file(&destination, bytes).with_context(|| describe_failure(path))?;
            staged_files.push((temporary, destination));
        }
    }
    // A device or a pipe cannot be replaced or restored, so it goes before any file changes.
    for (path, bytes) in devices {
        fs::write(path, bytes).with_context(|| describe_failure(path))?;
    }
    let stale_paths = sidecar_changes
        .stale_paths
        .into_iter()
        .filter(|path| !is_input(path));
    let replacements = staged_files
        .into_iter()
        .map(|(temporary, destination)| (Some(temporary), destination));
    commit_changes(replacements.chain(stale_paths.map(|path| (None, path))))
}

/// Replaces each path with its temporary file, or removes it if it has none. If one change fails,
/// the earlier ones are undone.
fn commit_changes(changes: impl Iterator<Item = (Option<TempPath>, PathBuf)>) -> Result<()> {
    let mut undo_log: Vec<(Option<TempPath>, PathBuf)> = Vec::new();
    for (replacement, path) in changes {
        let backup = path.exists().then(|| create_backup(&path)).transpose();
        match backup.and_then(|backup| replace_file(replacement, &path).map(|()| backup)) {
            Ok(backup) => undo_log.push((backup, path)),
            Err(cause) => {
                for (backup, path) in undo_log {
                    // The first failure is the one to report.
                    let _ = replace_file(backup, &path);
                }
                return Err(cause).with_context(|| describe_failure(&path));
            }
        }
    }
    Ok(())
}

fn replace_file(replacement: Option<TempPath>, path: &Path) -> io::Result<()> {
    match replacement {
        Some(temporary) => temporary.persist(path).map_err(|failure| failure.error),
        None => fs::remove_file(path),
    }
}

/// A second name for the file at `path`, or a copy where the file system has no hard links.
fn create_backup(path: &Path) -> io::Result<TempPath> {
    let link = tempfile::Builder::new()
        .prefix(".palweave")
        .make_in(get_parent_directory(path), |backup| {
            fs::hard_link(path, backup)
        });
    link.map(tempfile::NamedTempFile::into_temp_path)
        .or_else(|_| stage_file(path, &fs::read(path)?))
}

fn describe_failure(path: &Path) -> String {
    format!("{}: cannot write", path.display())
}

/// The absolute path to replace. For a symbolic link, that is the link's target.
fn resolve_destination(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        Ok(get_parent_directory(path)
            .canonicalize()?
            .join(path.file_name().unwrap_or_default()))
    })
}

/// Writes `bytes` to a temporary file beside `destination`, with the permissions of that.
fn stage_file(destination: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    // `create_new` applies the user's umask, where the crate's default would make the file private.
    let mut file = tempfile::Builder::new()
        .prefix(".palweave")
        .make_in(get_parent_directory(destination), |path| {
            fs::File::create_new(path)
        })?;
    file.write_all(bytes)?;
    if let Ok(metadata) = fs::metadata(destination) {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    Ok(file.into_temp_path())
}
