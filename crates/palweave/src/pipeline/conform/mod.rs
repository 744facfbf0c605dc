//! Scene in, scene out: edits that make an indexed scene meet a request, and change nothing else.

mod allocate;
mod entries;
mod order;
mod reduce;
mod resize;

pub(super) use entries::{EntryRequest, conform_entries};
pub(super) use order::restore_entry_order;
pub(super) use resize::resize_scene;
