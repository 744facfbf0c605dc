//! GIF, with GrafX2's ranges.

mod blocks;
mod incremental;
mod patch;
mod read;
mod write;

pub(super) use read::{read, sniff};
pub(super) use write::{write, write_frames};
