//! The model in the middle: which indices, and which palette, at time t.
//!
//! Every preview, writer and player table comes from [`Scene::bitmap_at`] and
//! [`Scene::palette_at`], so they cannot disagree.

mod blit;
mod data;
mod duration;
mod entries;
mod indexed_frames;
mod mode;
mod range;
mod target_check;
mod timeline;
mod variant;

pub use blit::{Blit, BlitSequence, Playhead};
pub use data::{Palette, Scene, SceneData};
pub use mode::Mode;
pub use range::{Cell, CycleRange, Motion};
pub use timeline::{Keyframe, Repeat, Timeline, TimelineSegment};
pub use variant::{SECONDS_PER_DAY, VariantSelector, parse_time_of_day};
