//! Decoding files, directories of frames and video into inputs.

use super::cut::{DEFAULT_FPS, LoadOptions, cut_document, join_documents};
use super::input::Input;
use super::options::Pipeline;
use super::unused_options::find_unused_load_options;
use crate::Warning;
use crate::error::{PipelineError, ensure};
use crate::format::{Feature, Reading};
use crate::warning::FormatWarning;
use crate::{Frame, Frames, Picture, Result, catalog, limits};
use std::path::{Path, PathBuf};

fn get_extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// The pictures among a directory's files, in natural order.
pub fn select_frame_files(files: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    // Exporters write these beside their frames.
    const METADATA_EXTENSIONS: [&str; 7] = ["json", "txt", "pal", "gpl", "act", "hex", "raw"];
    let is_frame = |file: &PathBuf| {
        let extension = get_extension(file);
        let is_hidden = file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .starts_with('.');
        let is_readable = catalog::formats()
            .any(|format| format.can_read() && format.extensions.contains(&&*extension));
        is_readable && !is_hidden && !METADATA_EXTENSIONS.contains(&&*extension)
    };
    let mut files: Vec<_> = files.into_iter().filter(is_frame).collect();
    let get_stem = |file: &Path| {
        file.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
    };
    files.sort_by(|a, b| alphanumeric_sort::compare_str(get_stem(a), get_stem(b)).then(a.cmp(b)));
    files
}

impl Pipeline {
    /// Decodes a file of any format. `path` supplies its extension and its name in messages.
    pub fn load(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<Input> {
        self.load_with_options(path.as_ref(), bytes, &LoadOptions::default())
    }

    /// As [`load`](Self::load), for a part of the file.
    pub fn load_with_options(
        &self,
        path: &Path,
        bytes: &[u8],
        options: &LoadOptions,
    ) -> Result<Input> {
        let decode = || {
            self.solver.progress.report(0.0)?;
            ensure!(!bytes.is_empty(), PipelineError::EmptyFile);
            let extension = get_extension(path);
            let mut reading = Reading {
                extension: &extension,
                keep_indices: options.keep_indices,
                tag: options.tag.as_deref(),
                width: options.raw_width,
                palettes: &options.raw_palettes,
                ..Reading::new(&self.budget)
            };
            let (document, format) = catalog::read(bytes, &mut reading)?;
            // Using every frame is no surprise when the outputs keep the tags.
            let keeps_tags = !self.outputs.is_empty()
                && self
                    .outputs
                    .iter()
                    .all(|output| output.format.capabilities.supports(Feature::Tags));
            reading.warnings.retain(|warning| {
                !(keeps_tags
                    && matches!(
                        warning,
                        Warning::Format(FormatWarning::NoTagSelected { .. })
                    ))
            });
            reading
                .warnings
                .extend(find_unused_load_options(&document, format, options));
            let mut input = Input::new(
                path,
                cut_document(document, options, self.get_default_duration())?,
            );
            input.format = format.name;
            reading
                .warnings
                .into_iter()
                .for_each(|warning| input.add_warning(warning));
            Ok(input)
        };
        decode().map_err(|error: crate::Error| error.with_path(path))
    }

    /// Joins the files of the directory `path` into one animation.
    pub fn join_frame_files(
        &self,
        path: &Path,
        mut files: Vec<Input>,
        options: &LoadOptions,
    ) -> Result<Input> {
        files.iter_mut().try_for_each(Input::remove_lone_ranges)?;
        let mut warnings: Vec<_> = files
            .iter()
            .flat_map(|file| file.warnings.clone())
            .collect();
        let document = join_documents(files, options, self.get_default_duration(), &mut warnings);
        let frames = document.map_err(|error| error.with_path(path))?;
        Ok(Input {
            format: "folder",
            warnings,
            ..Input::new(path, frames)
        })
    }

    /// Collects the `pictures` of a video that the caller decodes, `fps` to the second.
    ///
    /// With `should_fit`, each is fitted on arrival, since the whole video might not fit in
    /// memory. `expected_count` lets a video that is too long fail at its first frame.
    pub fn load_video(
        &self,
        path: &Path,
        pictures: impl Iterator<Item = Result<Picture>>,
        (fps, expected_count): (f64, usize),
        should_fit: bool,
        options: &LoadOptions,
    ) -> Result<Input> {
        let target = self.infer_target(&[]);
        let (mut frames, mut warnings) = (Vec::new(), Vec::new());
        for picture in pictures {
            self.solver.progress.report(0.0)?;
            let mut frame = Frame {
                picture: picture?,
                duration: Some(1.0 / fps),
            };
            if should_fit {
                let (fitted, resize_warnings) = self.resize.resize_frames(vec![frame], target)?;
                (frame, warnings) = (fitted.into_vec().swap_remove(0), resize_warnings);
            }
            let area = frame.picture.size().area();
            limits::check_frames(area, expected_count)?;
            self.budget.reserve_frames(area, 1)?;
            frames.push(frame);
        }
        match &mut frames[..] {
            [] => return Err(PipelineError::EmptyVideoRange.into()),
            [still] => still.duration = None,
            _ => {}
        }
        let document = cut_document(
            Frames::new(frames)?.into(),
            &options.without_time_range(),
            self.get_default_duration(),
        )?;
        let mut input = Input {
            format: "video",
            ..Input::new(path, document)
        };
        for warning in warnings {
            input.add_warning(warning);
        }
        Ok(input)
    }

    /// The duration of a frame that has no timing.
    fn get_default_duration(&self) -> f64 {
        1.0 / self.write.fps.unwrap_or(DEFAULT_FPS)
    }
}
