//! Encoding scenes and frames into the pipeline's outputs.

use super::options::Pipeline;
use super::output_spec::OutputSpec;
use super::pack_output::{encode_palette_strip, is_pack_directory, split_pack};
use super::unused_options::warn_of_unused;
use super::video;
use crate::format::{EncodedOutput, Feature, Format, WriteOptions};
use crate::warning::UnusedOption;
use crate::{Frames, Result, Scene, Warning};
use std::path::PathBuf;

/// One file for the caller to write.
#[derive(Clone, Debug)]
pub struct OutputFile {
    /// The path.
    pub path: PathBuf,
    /// The contents.
    pub bytes: Vec<u8>,
    /// For a sidecar file, which the user did not name, the path of the output that it belongs to.
    pub sidecar_of: Option<PathBuf>,
}

impl OutputFile {
    /// A file that the user named.
    pub fn new(path: PathBuf, bytes: Vec<u8>) -> Self {
        Self {
            path,
            bytes,
            sidecar_of: None,
        }
    }
}

/// The files of all outputs.
#[derive(Clone, Debug, Default)]
pub struct EncodedFiles {
    /// Each output's main file, followed by its sidecar files.
    pub files: Vec<OutputFile>,
    /// What the formats changed or left out.
    pub warnings: Vec<Warning>,
}

impl Pipeline {
    /// Encodes `scene` into every output.
    pub fn encode(&self, scene: &Scene) -> Result<EncodedFiles> {
        let mut encoded = EncodedFiles::default();
        for spec in &self.outputs {
            self.encode_scene_output(spec, spec.format, scene, &mut encoded)?;
        }
        Ok(encoded)
    }

    /// Appends `scene` in `format` to `encoded`: as one output, or for a pack as a directory.
    pub(super) fn encode_scene_output(
        &self,
        spec: &OutputSpec,
        format: &'static Format,
        scene: &Scene,
        encoded: &mut EncodedFiles,
    ) -> Result<()> {
        if !is_pack_directory(spec, scene) {
            return self.encode_output(spec, encoded, |options| {
                self.write_scene(format, scene, options)
            });
        }
        let parts = crate::parallel::try_map(split_pack(spec, scene)?, |(spec, scene)| {
            let mut part = EncodedFiles::default();
            self.encode_output(&spec, &mut part, |options| {
                self.write_scene(format, &scene, options)
            })?;
            Ok(part)
        })?;
        for part in parts {
            encoded.files.extend(part.files);
            for warning in part.warnings {
                // The assets share their palette, and so most of their warnings.
                let warning = warning.without_path().clone().with_path(&spec.path);
                if !encoded.warnings.contains(&warning) {
                    encoded.warnings.push(warning);
                }
            }
        }
        encoded.files.extend(
            encode_palette_strip(spec, scene)?.map(|(path, bytes)| OutputFile::new(path, bytes)),
        );
        Ok(())
    }

    /// Appends the files and warnings that `write` produces for `spec` to `encoded`.
    pub(super) fn encode_output(
        &self,
        spec: &OutputSpec,
        encoded: &mut EncodedFiles,
        write: impl FnOnce(&WriteOptions) -> Result<EncodedOutput>,
    ) -> Result<()> {
        let OutputSpec { path, tables, .. } = spec;
        let options = WriteOptions {
            name: spec.stem(),
            tables: tables.clone(),
            progress: self.solver.progress.subrange(1.0, 1.0),
            ..self.write.clone()
        };
        if encoded.files.is_empty() {
            encoded.warnings.extend(self.find_unused_write_options());
        }
        let output = write(&options).map_err(|error| error.with_path(path))?;
        encoded.warnings.extend(
            output
                .warnings
                .into_iter()
                .map(|warning| warning.with_path(path)),
        );
        encoded
            .files
            .push(OutputFile::new(path.clone(), output.bytes));
        encoded.files.extend(
            output
                .sidecar_files
                .into_iter()
                .map(|(suffix, bytes)| OutputFile {
                    path: path.with_file_name(format!("{}{suffix}", options.name)),
                    bytes,
                    sidecar_of: Some(path.clone()),
                }),
        );
        Ok(())
    }

    fn find_unused_write_options(&self) -> impl Iterator<Item = Warning> {
        let is_used = |feature| {
            (self.outputs.iter()).any(|output| output.format.capabilities.supports(feature))
        };
        warn_of_unused([
            (
                UnusedOption::Scale,
                self.write.scale > 1 && !is_used(Feature::Scale),
            ),
            (
                UnusedOption::WritesPerFrame,
                self.write.writes_per_frame.is_some() && !is_used(Feature::WritesPerFrame),
            ),
        ])
    }

    pub(super) fn write_scene(
        &self,
        format: &'static Format,
        scene: &Scene,
        options: &WriteOptions,
    ) -> Result<EncodedOutput> {
        if format.is_video {
            let mut output =
                video::encode_scene(self.video_encoder.as_deref(), format, scene, options)?;
            output.warnings.extend(format.find_losses(scene));
            return Ok(output);
        }
        format.write(scene, options)
    }

    pub(super) fn write_frames(
        &self,
        format: &'static Format,
        frames: &Frames,
        options: &WriteOptions,
    ) -> Result<EncodedOutput> {
        if format.is_video {
            let mut output =
                video::encode_frames(self.video_encoder.as_deref(), format, frames, options)?;
            output.warnings.extend(format.find_frame_losses(frames));
            return Ok(output);
        }
        format.write_frames(frames, options)
    }
}
