//! One run of a command: its pipeline, and the input files that it reads.

use crate::file_system::{FileSystem, has_video_extension};
use crate::message::describe_warning;
use crate::summary::Summary;
use anyhow::{Context, Result};
use palweave::effect::Output;
use palweave::pipeline::{EncodedFiles, Input, LoadOptions, OutputFile, Pipeline};
use palweave::scene::{Palette, VariantSelector};
use palweave::{Error, Picture, Progress, Warning, limits};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a command produced.
#[derive(Debug, Default)]
pub struct CommandOutput {
    /// The files to write.
    pub files: Vec<OutputFile>,
    /// The report.
    pub summary: Summary,
    /// The messages of the warnings.
    pub warnings: Vec<String>,
    /// Every file and directory that was read, sorted.
    pub input_paths: Vec<PathBuf>,
}

/// A pipeline connected to a file system.
pub struct Job<'a> {
    /// The settings, which the command's flags fill in.
    pub pipeline: Pipeline,
    /// The variant that each scene among the main inputs is pinned to.
    pub variant: Option<VariantSelector>,
    file_system: &'a dyn FileSystem,
    input_paths: Mutex<BTreeSet<PathBuf>>,
    /// The warnings from masks, palettes and other files whose input the pipeline never sees.
    warnings: Mutex<Vec<Warning>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Job<'a> {
    /// A job with default settings.
    pub fn new(file_system: &'a dyn FileSystem, progress: Progress) -> Self {
        let mut pipeline = Pipeline::default();
        pipeline.solver.progress = progress;
        pipeline.video_encoder = file_system.get_video_encoder();
        Self {
            pipeline,
            variant: None,
            file_system,
            input_paths: Mutex::default(),
            warnings: Mutex::default(),
        }
    }

    /// Records an input, so that no output replaces it and the depfile lists it.
    pub fn record_input(&self, path: &Path) {
        lock(&self.input_paths).insert(path.into());
    }

    /// Loads a file or a directory of frames.
    pub fn load_input(&self, path: &Path, options: &LoadOptions) -> Result<Input> {
        self.load_path(path, options, false)
    }

    /// As [`load_input`](Self::load_input), but a video is fitted to the screen frame by frame.
    pub fn load_main_input(&self, path: &Path, options: &LoadOptions) -> Result<Input> {
        self.load_path(path, options, true)
    }

    /// Loads `paths` in parallel.
    pub fn load_inputs(&self, paths: &[PathBuf], options: &LoadOptions) -> Result<Vec<Input>> {
        let inputs: Vec<_> = paths
            .par_iter()
            .map(|path| self.load_input(path, options))
            .collect();
        inputs.into_iter().collect()
    }

    /// Loads `paths` that show one after another on the screen.
    pub fn load_sequence(&self, paths: &[PathBuf], options: &LoadOptions) -> Result<Vec<Input>> {
        match paths {
            [path] => Ok(vec![self.load_main_input(path, options)?]),
            _ => self.load_inputs(paths, options),
        }
    }

    /// The first picture of a file.
    pub fn load_picture(&self, path: &Path) -> Result<Picture> {
        Ok(self.load_auxiliary_file(path)?.into_picture()?)
    }

    /// The colours of a file.
    pub fn load_palette(&self, path: &Path) -> Result<Palette> {
        Ok(self.load_auxiliary_file(path)?.to_palette()?)
    }

    /// Keeps the warnings of an input that no effect will pass on.
    pub fn adopt_warnings(&self, input: &Input) {
        lock(&self.warnings).extend(input.warnings.iter().cloned());
    }

    /// Encodes the scene of `output` into the pipeline's outputs.
    pub fn encode_scene<Stats>(
        &self,
        output: Output<Stats>,
        summary: Summary,
    ) -> Result<CommandOutput> {
        let mut encoded = self.pipeline.encode(&output.scene)?;
        encoded.warnings.splice(0..0, output.warnings);
        Ok(self.finish(encoded, summary))
    }

    /// Combines `encoded` and `summary` with the inputs and warnings that the job recorded.
    pub fn finish(&self, encoded: EncodedFiles, summary: Summary) -> CommandOutput {
        CommandOutput {
            files: encoded.files,
            summary,
            warnings: lock(&self.warnings)
                .iter()
                .chain(&encoded.warnings)
                .map(describe_warning)
                .collect(),
            input_paths: lock(&self.input_paths).iter().cloned().collect(),
        }
    }

    /// Loads a mask, a palette or another file that is not a main input.
    pub fn load_auxiliary_file(&self, path: &Path) -> Result<Input> {
        let input = self.load_file(path, &LoadOptions::default(), false)?;
        self.adopt_warnings(&input);
        Ok(input)
    }

    fn load_path(
        &self,
        path: &Path,
        options: &LoadOptions,
        should_fit_video: bool,
    ) -> Result<Input> {
        let options = &LoadOptions {
            variant: self.variant.clone(),
            ..options.clone()
        };
        let Some(frame_paths) = self.file_system.list_frame_files(path)? else {
            return self.load_file(path, options, should_fit_video);
        };
        self.record_input(path);
        limits::check_frames(1, frame_paths.len()).map_err(|error| error.with_path(path))?;
        let files = self.load_inputs(&frame_paths, &options.without_time_range())?;
        Ok(self.pipeline.join_frame_files(path, files, options)?)
    }

    fn load_file(
        &self,
        path: &Path,
        options: &LoadOptions,
        should_fit_video: bool,
    ) -> Result<Input> {
        self.record_input(path);
        let decoder = self.file_system.get_video_decoder(path);
        let decoder = match decoder {
            Some(decoder) if has_video_extension(path) => decoder,
            _ => {
                let bytes = self.file_system.read_file(path)?;
                let options = LoadOptions {
                    raw_palettes: self.load_raw_palettes(path)?,
                    ..options.clone()
                };
                match (
                    self.pipeline.load_with_options(path, &bytes, &options),
                    decoder,
                ) {
                    (Err(error), Some(decoder))
                        if matches!(error.without_path(), Error::UnknownFormat)
                            && decoder.is_video(path) =>
                    {
                        decoder
                    }
                    (result, _) => return Ok(result?),
                }
            }
        };
        let input = decoder.decode_video(&self.pipeline, path, options, should_fit_video);
        input.with_context(|| path.display().to_string())
    }

    /// The palettes of `x.raw`, which are `x.pal`, `x-2.pal` and so on; none for any other file.
    fn load_raw_palettes(&self, path: &Path) -> Result<Vec<Palette>> {
        if !path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("raw"))
        {
            return Ok(Vec::new());
        }
        let stem = path.file_stem().unwrap_or_default().display();
        let palette_paths = (1..=limits::MAX_FRAMES).map_while(|number| {
            let suffix = if number > 1 {
                format!("-{number}")
            } else {
                String::new()
            };
            let candidates = ["pal", "PAL"]
                .map(|extension| path.with_file_name(format!("{stem}{suffix}.{extension}")));
            candidates
                .into_iter()
                .find(|candidate| self.file_system.read_file(candidate).is_ok())
        });
        palette_paths
            .map(|palette_path| self.load_palette(&palette_path))
            .collect()
    }
}
