//! Scenes as sequences of frames: loop closing, sampling, and resampling to a fixed rate.

mod document;
mod looping;
mod resample;
mod sequence;

pub use document::Document;
pub use looping::{ClosedLoop, close_loop};
pub use resample::{ResampledFrame, count_ticks, resample_durations};
pub use sequence::{FrameSequence, SampledFrame};
