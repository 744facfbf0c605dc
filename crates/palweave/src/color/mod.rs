//! Colours, the levels that hardware gives them, and fades between them.

pub mod fade;
mod levels;
mod light;
mod rgba;

pub use levels::Levels;
pub use light::{Oklab, linear_to_srgb, srgb_to_linear};
pub use rgba::{LUMA_WEIGHTS, ParseColorError, Rgba, compute_luma};
