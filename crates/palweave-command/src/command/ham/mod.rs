//! The commands that use the Amiga's hold-and-modify modes.

pub(super) mod bob;
pub(super) mod picture;
