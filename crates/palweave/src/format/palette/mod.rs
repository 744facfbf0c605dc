//! Files that hold only colours.

pub(super) mod binary;
pub(super) mod list;
#[cfg(test)]
mod tests;
pub(super) mod text;

use crate::scene::Palette;
use crate::{Document, Error, Result, limits};

/// The maximum number of colours in a palette file: twice the number of 15-bit colours.
const MAX_COLORS: usize = 65_536;

fn build_document(format: &'static str, colors: Palette) -> Result<Document> {
    limits::check_limit("colours", colors.len(), MAX_COLORS)?;
    if colors.is_empty() {
        return Err(Error::damaged(format, "it lists no colour"));
    }
    Ok(Document::Palette(colors))
}
