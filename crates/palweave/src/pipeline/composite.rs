//! The effects that put pictures into separate bitplanes: layers and slideshow.

use super::context::Context;
use super::input::Input;
use super::options::Pipeline;
use super::timing::TimingOverride;
use crate::effect::Output;
use crate::effect::layers::{self, Blend, BlendMode, Layer, LayersStats, Placement};
use crate::effect::slideshow::{self, SlideshowStats};
use crate::error::{AnimationError, PictureError, ensure};
use crate::picture::ResizeOptions;
use crate::warning::PipelineWarning;
use crate::{Result, Rgba, Size};

/// One layer for [`Pipeline::layers`].
#[derive(Clone, Debug)]
pub struct LayerRequest {
    /// The picture or animation.
    pub input: Input,
    /// The number of bitplanes; by default a share by need.
    pub bit_count: Option<u8>,
    /// How the layer combines with those behind it. Several blends fade from each to the next.
    pub blends: Vec<Blend>,
    /// The colour that is transparent.
    pub color_key: Option<Rgba>,
    /// The position and motion.
    pub placement: Placement,
}

impl LayerRequest {
    /// A centred layer that covers those behind it.
    pub fn new(input: Input) -> Self {
        Self {
            input,
            bit_count: None,
            blends: vec![BlendMode::Over.into()],
            color_key: None,
            placement: Placement::Centered,
        }
    }

    fn get_size(&self) -> Result<Size> {
        self.input.document.size().ok_or_else(|| {
            self.input
                .locate_error(AnimationError::PaletteWithoutPicture)
        })
    }

    /// Resizes the layer as `resize` asks, and returns its new size.
    fn fit(&mut self, resize: ResizeOptions, context: &mut Context) -> Result<Size> {
        let source_size = self.get_size()?;
        let (size, _) = resize.compute_output_size(source_size, context.target);
        if size != source_size {
            let mut frames = self.input.clone().into_frames()?;
            // Scaling would blur the key colour.
            if let Some(key) = self.color_key.take() {
                for frame in &mut frames {
                    frame.picture.apply_color_key(key);
                }
            }
            self.input.document = resize.resize_frames(frames, context.target)?.0.into();
            context.add_warning(PipelineWarning::LayerResized { source_size, size });
        }
        Ok(size)
    }
}

impl Pipeline {
    /// Puts `requests`, from back to front, into separate bitplanes that the palette combines.
    pub fn layers(
        &self,
        mut requests: Vec<LayerRequest>,
        timing: TimingOverride,
    ) -> Result<Output<LayersStats>> {
        ensure!(!requests.is_empty(), PictureError::NoPictures);
        let inputs: Vec<_> = requests
            .iter()
            .map(|request| request.input.clone())
            .collect();
        let mut context = Context::new(self, &inputs);
        let timing = context.resolve_timing(timing, &inputs);
        let background_size = requests[0].get_size()?;
        let canvas = if requests[0].placement == Placement::Centered {
            requests[0].fit(context.resize, &mut context)?
        } else {
            let screen = context.target.screens.first().copied();
            self.resize.size.or(screen).unwrap_or(background_size)
        };
        let analyses = context.contents.clone();
        context.solver.picture_contents =
            analyses.iter().map(|analysis| analysis.content).collect();
        for (request, analysis) in requests.iter_mut().zip(analyses).skip(1) {
            // A layer drawn over the background is fitted as that was; a sprite keeps its pixels.
            let size = request.get_size()?;
            let is_full_size = size == background_size || !canvas.contains(size);
            if is_full_size && request.placement == Placement::Centered {
                request.fit(
                    ResizeOptions {
                        size: Some(canvas),
                        pixel_art: analysis.get_pixel_art_blocks(),
                        ..context.resize
                    },
                    &mut context,
                )?;
            }
        }
        let layers = requests.into_iter().map(|request| Layer {
            source: request.input.document,
            bit_count: request.bit_count,
            blends: request.blends,
            color_key: request.color_key,
            placement: request.placement,
        });
        let output = layers::layers(
            layers.collect(),
            canvas,
            timing,
            &context.build_solver_options(canvas)?,
        )?;
        Ok(context.finish(output))
    }

    /// Chains any number of pictures in cross-fades. Its statistics start with the picture count.
    pub fn slideshow(
        &self,
        inputs: Vec<Input>,
        timing: TimingOverride,
    ) -> Result<Output<(usize, SlideshowStats)>> {
        let timing = timing.resolve(&inputs);
        let (context, frames) = self.begin_sequence(inputs)?;
        let mut output = slideshow::slideshow(
            &frames,
            timing,
            &context.build_solver_options(frames.size())?,
        )?;
        if frames.len() == 2 {
            output
                .warnings
                .push(PipelineWarning::TwoPictureSlideshow.into());
        }
        Ok(context
            .finish(output)
            .map_stats(|stats| (frames.len(), stats)))
    }
}
