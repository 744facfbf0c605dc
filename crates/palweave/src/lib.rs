//! Animation that costs only a palette: one bitmap of indices stays on screen and its colours
//! change.
//!
//! [`pipeline`] runs each command of the `palweave` program in a few calls; start there.
//!
//! Beneath it, readers turn bytes into a [`Document`]. The functions in [`effect`] turn [`Frames`] into a
//! [`Scene`], and writers turn a scene into bytes. Nothing here opens a path or prints.
//!
//! ```
//! use palweave::effect::weave::{Timing, weave};
//! use palweave::format::{Reading, WriteOptions};
//! use palweave::{Frames, Picture, Rgba, Size, limits::Budget, solve::Options};
//!
//! let size = Size::new(64, 40)?;
//! let day = Picture::from_fn(size, |_, y| Rgba::rgb(90, 150 + 2 * y as u8, 255));
//! let dusk = Picture::from_fn(size, |x, _| Rgba::rgb(255 - 3 * x as u8, 60, 90));
//! let scene = weave(&Frames::stills([day, dusk])?, Timing::default(), &Options::default())?.scene;
//!
//! let gif = palweave::format_named("gif").unwrap().write(&scene, &WriteOptions::default())?;
//! let (document, _) = palweave::read(&gif.bytes, &mut Reading::new(&Budget::default()))?;
//! assert_eq!(document.into_frames()?[0].picture, scene.render(0.0));
//! # Ok::<(), palweave::Error>(())
//! ```

pub mod animation;
mod catalog;
pub mod color;
pub mod effect;
pub mod error;
pub mod export;
pub mod format;
mod geometry;
pub mod limits;
mod parallel;
pub mod picture;
pub mod pipeline;
mod progress;
pub mod scene;
mod simd;
pub mod solve;
mod target;
pub mod warning;

pub use animation::Document;
pub use catalog::{format_for_extension, format_named, formats, read};
pub use color::Rgba;
pub use error::{Error, Result};
pub use geometry::{Rect, Size};
pub use picture::{Bitmap, Frame, Frames, Grid, Picture};
pub use progress::Progress;
pub use scene::Scene;
pub use target::Target;
pub use warning::Warning;
