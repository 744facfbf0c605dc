//! The settings that every step of a job shares.

use super::mask::WeightMask;
use super::output_spec::OutputSpec;
use super::video::VideoEncoder;
use crate::format::WriteOptions;
use crate::limits::Budget;
use crate::picture::ResizeOptions;
use crate::{Result, Target, solve};
use std::sync::Arc;

/// The settings of one job. Its methods load inputs, run the effects and encode the results.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Pipeline {
    /// The target machine. If `None`, it is [inferred](Self::infer_target).
    pub target: Option<&'static Target>,
    /// The size of the result, and how inputs are fitted to it.
    pub resize: ResizeOptions,
    /// The palette constraints, dither, effort and progress callback. The pipeline fills in their
    /// `target` and `weights`.
    pub solver: solve::Options,
    /// Masks of the areas that matter most.
    pub weights: Vec<WeightMask>,
    /// The files to encode. They also set the default target and the default range limit.
    pub outputs: Vec<OutputSpec>,
    /// The scale, frame rate and other settings of the writers. `fps` is also the frame rate of
    /// inputs that have no timing.
    pub write: WriteOptions,
    /// The encoder for MP4 and WebM outputs, which the library does not contain.
    pub video_encoder: Option<Arc<dyn VideoEncoder>>,
    /// The memory that all inputs together may use.
    pub budget: Budget,
}

impl Pipeline {
    /// A pipeline with default settings and these outputs, each written as for [`OutputSpec`].
    pub fn for_outputs<'a>(outputs: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self {
            outputs: outputs.into_iter().map(str::parse).collect::<Result<_>>()?,
            ..Self::default()
        })
    }
}

impl Pipeline {
    /// Whether an output stores a range as only its first and last entry.
    pub(super) fn needs_consecutive_ranges(&self) -> bool {
        (self.outputs.iter()).any(|output| output.format.capabilities.needs_consecutive_ranges())
    }

    /// Whether the options prescribe the colours or the use of particular entries.
    pub(super) fn constrains_entries(&self) -> bool {
        !self.solver.locks.is_empty()
            || !self.solver.reserved.is_empty()
            || self.solver.allowed_colors.is_some()
    }
}
