//! The named parts of a scene: variants of its palette, and the assets of a pack.

use super::tag::Tag;
use crate::{Rect, Size};
use serde::{Deserialize, Serialize};

/// A named palette of a scene, such as `night` or `red-team`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    /// The name.
    pub name: String,
    /// The index of the palette.
    pub palette: usize,
}

/// One input of a pack: a named rectangle of the scene's bitmap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asset {
    /// The stem of the input's file name.
    pub name: String,
    /// The rectangle's left, top, width and height.
    pub rect: [usize; 4],
    /// The frames of a sprite sheet; empty for a single picture.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<AssetFrame>,
    /// The named runs of `frames`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tag>,
}

/// One frame of a sprite sheet in a pack.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AssetFrame {
    /// The left, top, width and height in the scene's bitmap.
    pub rect: [usize; 4],
    /// Seconds on screen.
    pub duration: f64,
}

/// The rectangle of `[left, top, width, height]`; `None` unless it is inside `bounds`.
fn to_rect([left, top, width, height]: [usize; 4], bounds: Size) -> Option<Rect> {
    let is_inside =
        left.checked_add(width)? <= bounds.width() && top.checked_add(height)? <= bounds.height();
    Rect::from_ranges(left..left + width, top..top + height).filter(|_| is_inside)
}

impl Asset {
    /// Whether the rectangles lie in a bitmap of `size`, and the durations and tags are valid.
    pub(crate) fn is_valid(&self, size: Size) -> bool {
        let is_valid_frame =
            |frame: &AssetFrame| to_rect(frame.rect, size).is_some() && frame.duration > 0.0;
        to_rect(self.rect, size).is_some()
            && self.frames.iter().all(is_valid_frame)
            && self
                .tags
                .iter()
                .all(|tag| tag.from <= tag.to && tag.to < self.frames.len())
    }
}
