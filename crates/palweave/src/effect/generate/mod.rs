//! Procedural colour-cycling scenes: starfields, tunnels, scrolling tiles, propellers and sprites.
//!
//! ```
//! use palweave::effect::generate::{GeneratorOptions, Tunnel};
//! use palweave::{Size, Target, solve::Options};
//!
//! let options = Options { target: Target::ST, ..Options::default() };
//! let output = Tunnel::default().generate(&GeneratorOptions::new(Size::new(320, 200)?, options))?;
//! assert_eq!(output.scene.cycle_ranges.len(), 1);
//! # Ok::<(), palweave::Error>(())
//! ```

mod color;
mod options;
mod propeller;
mod ranges;
mod scroll;
mod sprite;
mod starfield;
#[cfg(test)]
mod tests;
mod tunnel;

pub use options::GeneratorOptions;
pub use propeller::Propeller;
pub use scroll::Scroll;
pub use sprite::Sprite;
pub use starfield::Starfield;
pub use tunnel::{Pattern, Tunnel};
