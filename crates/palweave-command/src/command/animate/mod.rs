//! The commands that turn pictures into palette animation.

pub(super) mod cycle;
pub(super) mod flow;
mod ranges;
pub(super) mod weave;
