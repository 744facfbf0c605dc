//! The record of which sidecar files an output has, so that a later run replaces only those.
//!
//! The user names `boat.raw` but not `boat.pal`, which may be a file of their own. The manifest
//! `.boat.raw.palweave-sidecars` lists the name and checksum of each sidecar file that was written.

use anyhow::{Result, ensure};
use palweave::pipeline::OutputFile;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The CRC-32 of each sidecar file, by file name.
type Manifest = BTreeMap<String, u32>;

/// What a run must do on disk besides writing its outputs.
#[derive(Default)]
pub struct SidecarChanges {
    /// The new manifests.
    pub manifests: Vec<OutputFile>,
    /// The unchanged sidecar files of an earlier run that this run does not write, and their
    /// manifest if none remains.
    pub stale_paths: Vec<PathBuf>,
}

fn get_file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// Checks that no sidecar file among `files` would replace a file that palweave did not write.
pub fn plan_sidecar_changes(files: &[OutputFile]) -> Result<SidecarChanges> {
    let mut changes = SidecarChanges::default();
    for output in files.iter().filter(|file| file.sidecar_of.is_none()) {
        let manifest_path = output.path.with_file_name(format!(
            ".{}.palweave-sidecars",
            get_file_name(&output.path)
        ));
        let previous: Manifest = (fs::read(&manifest_path).ok())
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        let is_recorded =
            |name: &str, bytes: &[u8]| previous.get(name) == Some(&crc32fast::hash(bytes));
        let mut manifest = Manifest::new();
        for sidecar in files
            .iter()
            .filter(|file| file.sidecar_of.as_ref() == Some(&output.path))
        {
            let name = get_file_name(&sidecar.path);
            let is_replaceable = !sidecar.path.exists()
                || fs::read(&sidecar.path)
                    .is_ok_and(|bytes| bytes == sidecar.bytes || is_recorded(&name, &bytes));
            ensure!(
                is_replaceable,
                "{}: {} needs this name for a file beside it, and palweave did not write the file \
                 that is there; move or delete it, or choose another name for the output",
                sidecar.path.display(),
                output.path.display()
            );
            manifest.insert(name, crc32fast::hash(&sidecar.bytes));
        }
        for name in previous
            .keys()
            .filter(|name| get_file_name(Path::new(name)) == **name)
        {
            let path = output.path.with_file_name(name);
            let is_written = files.iter().any(|file| file.path == path);
            if !is_written && fs::read(&path).is_ok_and(|bytes| is_recorded(name, &bytes)) {
                changes.stale_paths.push(path);
            }
        }
        if !manifest.is_empty() {
            changes.manifests.push(OutputFile::new(
                manifest_path,
                serde_json::to_vec(&manifest)?,
            ));
        } else if !previous.is_empty() {
            changes.stale_paths.push(manifest_path);
        }
    }
    Ok(changes)
}
