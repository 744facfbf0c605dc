//! Aseprite's own files.

mod color_profile;
mod constants;
mod encode;
mod entries;
mod fingerprint;
mod parse;
mod patch;
mod read;
mod reconcile;
mod schedule;
#[cfg(test)]
mod tests;
mod write;

pub(super) use read::{read, sniff};
pub(super) use write::{write, write_frames};
