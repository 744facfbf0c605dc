//! The parameters of readers and writers.

use crate::limits::Budget;
use crate::scene::Palette;
use crate::{Progress, Warning};

/// The parameters of a reader, and the warnings that it produces.
#[derive(Debug)]
pub struct Reading<'a> {
    /// The memory that the reader may allocate.
    pub budget: &'a Budget,
    /// The file's extension, for formats that have no signature.
    pub extension: &'a str,
    /// Whether an indexed animation whose bitmap changes is read as a scene with a blit sequence,
    /// which keeps its indices, instead of as true-colour frames.
    pub keep_indices: bool,
    /// The tag whose frames are read, in a file that has tags.
    pub tag: Option<&'a str>,
    /// The width of a `.raw` file, which stores only indices.
    pub width: Option<usize>,
    /// The palettes of a `.raw` file.
    pub palettes: &'a [Palette],
    /// The warnings that the reader produced.
    pub warnings: Vec<Warning>,
}

impl<'a> Reading<'a> {
    /// Creates default parameters, with no file extension.
    pub fn new(budget: &'a Budget) -> Self {
        Self {
            budget,
            extension: "",
            keep_indices: false,
            tag: None,
            width: None,
            palettes: &[],
            warnings: Vec::new(),
        }
    }
}

/// The parameters of writers. Each writer uses those that apply to it.
#[derive(Clone, Debug)]
pub struct WriteOptions {
    /// The file name without directory or extension, for titles, identifiers and sidecar files.
    pub name: String,
    /// The integer factor by which GIF, PNG and video output is enlarged.
    pub scale: usize,
    /// The maximum frame rate of formats that store every frame.
    pub fps: Option<f64>,
    /// The maximum number of palette entries that a player writes in one vertical blank.
    pub writes_per_frame: Option<usize>,
    /// The names of the tables to write to a data file. If empty, all that the scene needs.
    pub tables: Vec<String>,
    /// The callback for progress reports and cancellation.
    pub progress: Progress,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            name: "scene".into(),
            scale: 1,
            fps: None,
            writes_per_frame: None,
            tables: Vec::new(),
            progress: Progress::default(),
        }
    }
}
