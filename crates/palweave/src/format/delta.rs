//! Differences between consecutive frames.

use crate::{Picture, Rect, Rgba, Size};

/// The rectangle to store for an unchanged frame, since a frame cannot be empty.
pub(super) const MIN_RECT: Rect = Rect::from_size(Size::new_unchecked(1, 1));

/// Copies `rect` of `current`, with the pixels that equal those of `previous` made transparent.
pub(super) fn copy_changed_pixels(rect: Rect, previous: &Picture, current: &Picture) -> Picture {
    let mut copy = current.copy_rect(rect);
    for (row, previous_row) in copy.rows_mut().zip(previous.rows_in(rect)) {
        for (new, old) in row.iter_mut().zip(previous_row) {
            *new = if new == old { Rgba::TRANSPARENT } else { *new };
        }
    }
    copy
}
