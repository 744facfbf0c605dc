//! A decoded input file.

use crate::error::PipelineError;
use crate::scene::Palette;
use crate::warning::PipelineWarning;
use crate::{Document, Error, Frame, Picture, Result, Rgba, Scene, Warning};
use rustc_hash::FxHashSet;
use std::path::PathBuf;

/// The maximum number of colours in a picture that serves as a palette.
const MAX_SWATCH_COUNT: usize = 4096;

/// A document, with the name that errors and warnings about it carry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// The file's path, or any name.
    pub path: PathBuf,
    /// The contents.
    pub document: Document,
    /// The name of the file's format; empty if the document was made in memory.
    pub format: &'static str,
    /// The warnings from reading it. An effect passes them on in its output.
    pub warnings: Vec<Warning>,
}

impl Input {
    /// Wraps a picture, frames, a scene or a palette.
    pub fn new(path: impl Into<PathBuf>, document: impl Into<Document>) -> Self {
        Self {
            path: path.into(),
            document: document.into(),
            format: "",
            warnings: Vec::new(),
        }
    }

    /// The picture at time 0.
    pub fn into_picture(self) -> Result<Picture> {
        let path = self.path;
        self.document
            .into_first_picture()
            .map_err(|error| error.with_path(&path))
    }

    /// A palette file's colours, a scene's first palette, or the distinct colours of a picture.
    pub fn to_palette(&self) -> Result<Palette> {
        let frames = match &self.document {
            Document::Palette(colors) => return Ok(colors.clone()),
            Document::Scene(scene) => return Ok(scene.palettes[0].clone()),
            Document::Frames(frames) => frames,
        };
        let mut seen = FxHashSet::default();
        let runs = frames
            .iter()
            .flat_map(|frame| frame.picture.pixels().chunk_by(Rgba::eq));
        let distinct = runs.map(|run| run[0]).filter(|&color| seen.insert(color));
        let colors: Palette = distinct.take(MAX_SWATCH_COUNT + 1).collect();
        if colors.len() > MAX_SWATCH_COUNT {
            return Err(self.locate_error(PipelineError::TooManySwatches {
                max_count: MAX_SWATCH_COUNT,
            }));
        }
        Ok(colors)
    }

    /// The file name without its extension, which names a variant or an asset.
    pub(super) fn get_stem(&self) -> String {
        self.path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    /// `error` with this input's path.
    pub(super) fn locate_error(&self, error: impl Into<Error>) -> Error {
        error.into().with_path(&self.path)
    }

    pub(super) fn add_warning(&mut self, warning: impl Into<Warning>) {
        self.warnings.push(warning.into().with_path(&self.path));
    }

    pub(super) fn into_frames(self) -> Result<Vec<Frame>> {
        let path = self.path;
        Ok(self
            .document
            .into_frames()
            .map_err(|error| error.with_path(&path))?
            .into_vec())
    }

    /// Removes the ranges of a scene in which nothing else moves, so that it is one picture.
    pub(super) fn remove_lone_ranges(&mut self) -> Result<()> {
        if let Document::Scene(scene) = &self.document
            && scene.is_animated()
            && !scene.timeline.is_animated()
            && !scene.blit_sequence.is_animated()
        {
            let mut data = scene.clone().into_data();
            data.cycle_ranges.clear();
            self.document = Scene::new(data)?.into();
            self.add_warning(PipelineWarning::RangesIgnored);
        }
        Ok(())
    }
}

/// The frames of all `inputs`, in order.
pub(super) fn concatenate_frames(inputs: Vec<Input>) -> Result<Vec<Frame>> {
    let mut frames = Vec::new();
    for input in inputs {
        frames.extend(input.into_frames()?);
    }
    Ok(frames)
}

/// Among several inputs a picture with ranges counts as one still, since many old pictures have
/// ranges by accident.
pub(super) fn prepare_sequence(inputs: &mut [Input]) -> Result<()> {
    if inputs.len() > 1 {
        inputs.iter_mut().try_for_each(Input::remove_lone_ranges)?;
    }
    Ok(())
}
