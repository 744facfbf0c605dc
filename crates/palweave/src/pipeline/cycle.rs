//! Cycling: a loop of frames as ranges of rotating colours.

use super::input::Input;
use super::options::Pipeline;
use crate::effect::Output;
use crate::effect::cycle::{self, CycleOptions, CycleStats};
use crate::warning::PipelineWarning;
use crate::{Frame, Frames, Result};
use std::ops::Range;

/// The parameters of [`Pipeline::cycle`].
#[derive(Clone, Debug, Default)]
pub struct CycleRequest {
    /// The maximum number of ranges; by default what the outputs can play.
    pub max_ranges: Option<usize>,
    /// From 0, the least error, to 1, the most motion; 0 by default.
    pub motion: Option<f32>,
    /// Whether to use the part of the clip that loops best.
    pub find_loop: bool,
}

/// The measurements of [`Pipeline::cycle`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CycleReport {
    /// The indices of the input frames that were used.
    pub frame_range: Range<usize>,
    /// How closely the ranges show them.
    pub quality: CycleStats,
}

impl Pipeline {
    /// Turns the loop that `inputs` form into ranges of rotating colours.
    pub fn cycle(&self, inputs: Vec<Input>, request: &CycleRequest) -> Result<Output<CycleReport>> {
        let source = inputs
            .first()
            .and_then(|input| input.document.as_scene().cloned());
        let (mut context, frames) = self.begin_sequence(inputs)?;
        let default_duration = self.write.fps.map(f64::recip);
        let timed = (frames.into_vec().into_iter()).map(|frame| Frame {
            duration: frame.duration.or(default_duration),
            ..frame
        });
        let mut frames = Frames::new(timed.collect())?;
        let frame_count = frames.len();
        let mut frame_range = 0..frame_count;
        if request.find_loop {
            (frames, frame_range) = cycle::find_loop(&frames, context.solver.content)?;
            context.add_warning(PipelineWarning::LoopSelected {
                frames: frame_range.clone(),
                frame_count,
            });
        } else if cycle::has_seam(&frames) {
            context.add_warning(PipelineWarning::LoopHasSeam);
        }
        let cycle_options = CycleOptions {
            max_ranges: request.max_ranges.or(self.find_range_limit()),
            motion: request.motion.unwrap_or(0.0),
        };
        // The formats that limit ranges store each rate as an integer, and so does Canvas Cycle.
        let has_rounded_rates = (self.outputs.iter().map(|output| output.format))
            .any(|format| format.max_ranges.is_some() || format.name == "canvas-cycle");
        let mut output = cycle::cycle_for_player(
            &frames,
            cycle_options,
            has_rounded_rates,
            &context.build_solver_options(frames.size())?,
        )?;
        output.scene = context.restore_order(output.scene, source.as_ref())?;
        Ok(context.finish(output).map_stats(|quality| CycleReport {
            frame_range,
            quality,
        }))
    }
}
