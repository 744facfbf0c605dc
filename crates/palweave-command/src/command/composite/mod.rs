//! The commands that combine pictures on one palette.

pub(super) mod layers;
pub(super) mod pack;
pub(super) mod slideshow;
