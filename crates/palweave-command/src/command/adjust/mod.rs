//! The commands that adjust an indexed picture or scene.

pub(super) mod fade;
pub(super) mod grade;
pub(super) mod retouch;
pub(super) mod smooth;
