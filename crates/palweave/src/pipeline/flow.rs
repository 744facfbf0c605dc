//! Flow: motion in regions of a still picture.

use super::context::Context;
use super::input::Input;
use super::mask::{Mask, MaskSources};
use super::options::Pipeline;
use crate::Result;
use crate::effect::Output;
use crate::effect::cycle::CycleOptions;
use crate::effect::flow::{self, Direction, FlowRegion, FlowStats};
use crate::scene::Mode;
use crate::warning::PipelineWarning;

/// One flowing region of a [`FlowRequest`].
#[derive(Clone, Debug)]
pub struct RegionRequest {
    /// The pixels that flow.
    pub mask: Mask,
    /// The direction. A map is fitted as the input is.
    pub direction: Direction,
    /// Pixels a second; by default a speed that suits the region's texture.
    pub speed: Option<f64>,
}

impl RegionRequest {
    /// A region that flows down at its default speed.
    pub fn new(mask: impl Into<Mask>) -> Self {
        Self {
            mask: mask.into(),
            direction: Direction::Angle(90.0),
            speed: None,
        }
    }
}

/// The parameters of [`Pipeline::flow`].
#[derive(Clone, Debug, Default)]
pub struct FlowRequest {
    /// The regions that flow.
    pub regions: Vec<RegionRequest>,
    /// The maximum number of ranges; by default what the outputs can play.
    pub max_ranges: Option<usize>,
    /// From 0, the least error, to 1, the most motion; [`Self::DEFAULT_MOTION`] by default.
    pub motion: Option<f32>,
    /// Whether to solve an indexed input's palette again, rather than keep its indices.
    pub new_palette: bool,
}

impl FlowRequest {
    /// The default of [`motion`](Self::motion).
    pub const DEFAULT_MOTION: f32 = 0.3;
}

impl Pipeline {
    /// Makes regions of a still picture flow.
    pub fn flow(&self, input: Input, request: &FlowRequest) -> Result<Output<FlowStats>> {
        let mut context = Context::new(self, std::slice::from_ref(&input));
        let path = input.path.clone();
        let masks = request.regions.iter().map(|region| &region.mask);
        let mask_sources = MaskSources::new(masks, [&input.document], 1);
        let source = input
            .document
            .as_scene()
            .filter(|scene| !request.new_palette && scene.mode == Mode::Indexed);
        let scene = source
            .map(|scene| context.edit_scene(scene))
            .transpose()?
            .flatten();
        if scene.is_none() && input.document.is_animated() {
            context.add_warning(PipelineWarning::OnlyFirstFrameFlows);
        }
        let picture = match &scene {
            Some(scene) => scene.render(0.0),
            None => context.fit_picture(input.into_picture()?)?,
        };
        let size = picture.size();
        let regions = request.regions.iter().map(|region| {
            let direction = match &region.direction {
                Direction::Map(map) => Direction::Map(context.fit_overlay(map.clone(), size)?),
                direction => direction.clone(),
            };
            Ok(FlowRegion {
                mask: mask_sources
                    .resolve_mask(&region.mask, |mask| context.fit_overlay(mask, size))?,
                direction,
                speed: region.speed,
            })
        });
        let regions = regions.collect::<Result<Vec<_>>>()?;
        let motion = request.motion.unwrap_or(FlowRequest::DEFAULT_MOTION);
        let cycle_options = CycleOptions {
            max_ranges: request.max_ranges.or(self.find_range_limit()),
            motion,
        };
        let options = context.build_solver_options(size)?;
        let output = match scene {
            Some(scene) => flow::flow_scene(&scene, &regions, cycle_options, &options)
                .map_err(|error| error.with_path(&path))?,
            None => flow::flow(&picture, &regions, cycle_options, &options)?,
        };
        Ok(context.finish(output))
    }
}
