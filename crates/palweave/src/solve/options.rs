//! The options that all solvers share.

use super::content::{Content, analyze_content};
use crate::{Bitmap, Picture, Progress, Rgba, Target};

/// How colours between palette entries are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dither {
    /// Mix entries wherever that lowers the low-pass filtered error.
    #[default]
    Auto,
    /// Give each pixel its nearest entry.
    None,
    /// Mix entries in a regular pattern.
    Ordered,
}

/// A mask of the relative importance of each pixel's error.
#[derive(Clone, Debug)]
pub struct Weights {
    /// The index of the picture that the mask applies to; all pictures if `None`.
    pub picture: Option<usize>,
    /// Of the pictures' size. 255 is the highest weight and 0 the lowest.
    pub mask: Bitmap,
}

impl Weights {
    /// The factor on the squared error of a pixel whose mask is `value`, from 1/16 to 1. It is
    /// never 0, because such a pixel could take any colour.
    pub fn to_factor(value: u8) -> f32 {
        (1.0 + value as f32 * (15.0 / 255.0)) / 16.0
    }
}

/// The options that all solvers share.
#[derive(Clone, Debug)]
pub struct Options {
    /// The target machine.
    pub target: &'static Target,
    /// The maximum palette length, including locked and reserved entries; by default the target's
    /// entry count.
    pub max_entries: Option<usize>,
    /// Entries with a fixed colour, which pixels may use.
    pub locks: Vec<(u8, Rgba)>,
    /// Entries that no pixel may use.
    pub reserved: Vec<u8>,
    /// The only colours that entries may have.
    pub allowed_colors: Option<Vec<Rgba>>,
    /// Importance masks. Their factors are multiplied.
    pub weights: Vec<Weights>,
    /// The error model.
    pub content: Content,
    /// The content of each picture, where they differ. It overrides `content` unless it is empty.
    pub picture_contents: Vec<Content>,
    /// How to mix entries.
    pub dither: Dither,
    /// From 1 (fastest) to 9 (lowest error).
    pub effort: u8,
    /// The callback for progress reports and cancellation.
    pub progress: Progress,
}

impl Options {
    /// The content of the picture at `index`.
    pub(crate) fn get_content(&self, index: usize) -> Content {
        self.picture_contents
            .get(index)
            .copied()
            .unwrap_or(self.content)
    }

    /// For each of `pictures`, whether it is pixel art.
    pub(super) fn classify_pictures(&self, pictures: &[&Picture]) -> Vec<bool> {
        /// More pictures than this are taken for the frames of one animation.
        const MAX_STILL_COUNT: usize = 8;
        let is_listed = self.picture_contents.len() == pictures.len();
        let group_length = if is_listed || pictures.len() <= MAX_STILL_COUNT {
            1
        } else {
            pictures.len()
        };
        let groups = pictures.chunks(group_length).enumerate();
        let flags = groups.flat_map(|(index, frames)| {
            let content = match if is_listed {
                self.get_content(index)
            } else {
                self.content
            } {
                Content::Auto => analyze_content(frames).content,
                content => content,
            };
            std::iter::repeat_n(content == Content::PixelArt, frames.len())
        });
        flags.collect()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::RGB24,
            max_entries: None,
            locks: Vec::new(),
            reserved: Vec::new(),
            allowed_colors: None,
            weights: Vec::new(),
            content: Content::Auto,
            picture_contents: Vec::new(),
            dither: Dither::Auto,
            effort: 5,
            progress: Progress::default(),
        }
    }
}
