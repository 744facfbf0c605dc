//! The state of one effect's run: its resolved target and the warnings so far.

use super::input::{Input, prepare_sequence};
use super::mask::{Mask, MaskSources};
use super::metadata::{find_pixel_aspect, inherit_metadata, resize_metadata};
use super::options::Pipeline;
use super::timing::TimingOverride;
use crate::effect::Output;
use crate::effect::weave::Timing;
use crate::picture::{BlockGrid, Metadata, ResizeOptions, ResizePlan};
use crate::solve::{Content, ContentAnalysis, Options, Weights};
use crate::{Bitmap, Frame, Frames, Picture, Result, Scene, Size, Target, Warning};

pub(super) struct Context<'a> {
    pub pipeline: &'a Pipeline,
    pub target: &'static Target,
    /// The pipeline's solver options, for `target` and without weights. Their content is pixel
    /// art if every input is, and otherwise photo.
    pub solver: Options,
    /// The pipeline's resize options, with the first input's pixel aspect and blocks.
    pub resize: ResizeOptions,
    /// The content of each input, before it is resized.
    pub contents: Vec<ContentAnalysis>,
    /// What the pipeline's weight masks select from.
    pub mask_sources: MaskSources,
    /// The metadata for the result.
    pub metadata: Metadata,
    /// Whether an output is made for a machine, so that the result must fit its screen.
    pub must_fit_screen: bool,
    pub warnings: Vec<Warning>,
}

impl<'a> Context<'a> {
    /// Starts a run on the target that `inputs` imply, and takes over their warnings.
    pub fn new(pipeline: &'a Pipeline, inputs: &[Input]) -> Self {
        let mut context = Self::for_target(pipeline, pipeline.infer_target(inputs), inputs);
        for input in inputs {
            context.adopt_warnings(input);
        }
        context
    }

    pub fn for_target(pipeline: &'a Pipeline, target: &'static Target, inputs: &[Input]) -> Self {
        let source_pixel_aspect = pipeline
            .resize
            .source_pixel_aspect
            .or(inputs.first().and_then(find_pixel_aspect));
        let contents = inputs
            .iter()
            .map(|input| pipeline.analyze_input(input))
            .collect::<Vec<_>>();
        let is_pixel_art = match contents[..] {
            [] => pipeline.solver.content == Content::PixelArt,
            _ => contents.iter().all(|analysis| analysis.is_pixel_art()),
        };
        Self {
            pipeline,
            target,
            solver: Options {
                target,
                content: if is_pixel_art {
                    Content::PixelArt
                } else {
                    Content::Photo
                },
                ..pipeline.solver.clone()
            },
            resize: ResizeOptions {
                source_pixel_aspect,
                pixel_art: contents
                    .first()
                    .and_then(|analysis| analysis.get_pixel_art_blocks()),
                ..pipeline.resize
            },
            contents,
            mask_sources: MaskSources::new(
                pipeline.weights.iter().map(|weight| &weight.mask),
                inputs.iter().map(|input| &input.document),
                usize::MAX,
            ),
            metadata: inherit_metadata(inputs),
            must_fit_screen: pipeline
                .outputs
                .iter()
                .any(|output| !output.format.targets.is_empty()),
            warnings: Vec::new(),
        }
    }

    /// Keeps the content that the run's one input had before an earlier run resized it.
    pub fn adopt_content(&mut self, original: ContentAnalysis) {
        if self.solver.content != original.content {
            self.contents = vec![ContentAnalysis {
                blocks: BlockGrid::UNIT,
                ..original
            }];
            self.solver.content = original.content;
            self.resize.pixel_art = self.contents[0].get_pixel_art_blocks();
        }
    }

    pub fn adopt_warnings(&mut self, input: &Input) {
        self.warnings.extend(input.warnings.iter().cloned());
    }

    pub fn add_warning(&mut self, warning: impl Into<Warning>) {
        self.warnings.push(warning.into());
    }

    /// Resizes `frames` to one size on the target.
    pub fn fit_frames(&mut self, frames: Vec<Frame>) -> Result<Frames> {
        let blocks = self.resize.pixel_art;
        self.fit_mixed_frames(frames, |_| blocks)
    }

    /// The frames of the run's `inputs`, in order, each resized as its input's content requires.
    pub fn fit_inputs(&mut self, inputs: Vec<Input>) -> Result<Frames> {
        let (mut frames, mut analyses) = (Vec::new(), Vec::new());
        for (input, &analysis) in inputs.into_iter().zip(&self.contents) {
            frames.extend(input.into_frames()?);
            analyses.resize(frames.len(), analysis);
        }
        if analyses
            .windows(2)
            .any(|pair| pair[0].content != pair[1].content)
        {
            self.solver.picture_contents =
                analyses.iter().map(|analysis| analysis.content).collect();
        }
        self.fit_mixed_frames(frames, |index| analyses[index].get_pixel_art_blocks())
    }

    fn fit_mixed_frames(
        &mut self,
        frames: Vec<Frame>,
        get_blocks: impl Fn(usize) -> Option<BlockGrid> + Sync,
    ) -> Result<Frames> {
        if let Some(frame) = frames.first() {
            resize_metadata(
                &mut self.metadata,
                self.resize.plan_resize(frame.picture.size(), self.target),
                self.target,
            );
        }
        let (frames, warnings) =
            self.resize
                .resize_mixed_frames(frames, self.target, get_blocks)?;
        self.warnings.extend(warnings);
        Ok(frames)
    }

    pub fn fit_picture(&mut self, picture: Picture) -> Result<Picture> {
        Ok(self
            .fit_frames(vec![picture.into()])?
            .into_vec()
            .swap_remove(0)
            .picture)
    }

    /// Resizes a picture that lies over an input to `size`, in the way that the input was resized.
    pub fn fit_overlay(&self, picture: Picture, size: Size) -> Result<Picture> {
        let ResizeOptions {
            size: requested_size,
            fit,
            ..
        } = self.resize;
        let is_scaled =
            requested_size.is_some() || fit.is_some() || !self.target.fits_screen(picture.size());
        let (_, pixel_aspect) = ResizeOptions {
            size: Some(size),
            ..self.resize
        }
        .compute_output_size(picture.size(), self.target);
        let pixel_aspect = if is_scaled { pixel_aspect } else { 1.0 };
        let (fit, blocks) = (fit.unwrap_or_default(), self.resize.pixel_art);
        ResizePlan::new(picture.size(), size, fit, pixel_aspect, blocks).resize_picture(picture)
    }

    /// The values of `mask` for a result of `size`.
    pub fn resolve_mask(&self, mask: &Mask, size: Size) -> Result<Bitmap> {
        self.mask_sources
            .resolve_mask(mask, |picture| self.fit_overlay(picture, size))
    }

    /// The solver options for pictures of `size`.
    pub fn build_solver_options(&self, size: Size) -> Result<Options> {
        crate::limits::check_limit(
            "pixels in the result",
            size.area(),
            crate::limits::MAX_SOLVED_PIXELS,
        )?;
        let weights = self.pipeline.weights.iter().map(|weight| {
            Ok(Weights {
                picture: weight.picture_index,
                mask: self.resolve_mask(&weight.mask, size)?,
            })
        });
        Ok(Options {
            weights: weights.collect::<Result<_>>()?,
            ..self.solver.clone()
        })
    }

    /// `scene` with this run's metadata.
    pub fn attach_metadata(&self, scene: Scene) -> Scene {
        let mut data = scene.into_data();
        // Variants index the palettes, so only the scene itself knows whether they still hold.
        let variants = std::mem::take(&mut data.metadata.variants);
        data.metadata = self.metadata.clone();
        data.metadata.variants = variants;
        data.metadata
            .assets
            .retain(|asset| asset.is_valid(data.bitmap.size()));
        Scene::new_unchecked(data)
    }

    /// `output` with this run's metadata, and with this run's warnings before its own.
    pub fn finish<Stats>(mut self, output: Output<Stats>) -> Output<Stats> {
        self.warnings.extend(output.warnings);
        Output {
            scene: self.attach_metadata(output.scene),
            stats: output.stats,
            warnings: self.warnings,
        }
    }

    /// Drops the input's play count if `timing` says how to repeat, and resolves `timing`.
    pub fn resolve_timing(&mut self, timing: TimingOverride, inputs: &[Input]) -> Timing {
        self.metadata.play_count = self.metadata.play_count.filter(|_| timing.repeat.is_none());
        timing.resolve(inputs)
    }
}

impl<Stats> Output<Stats> {
    pub(super) fn map_stats<T>(self, convert: impl FnOnce(Stats) -> T) -> Output<T> {
        Output {
            scene: self.scene,
            stats: convert(self.stats),
            warnings: self.warnings,
        }
    }
}

impl Pipeline {
    /// The frames of `inputs`, one after another, fitted as the effects fit them.
    pub fn fit_frames(&self, inputs: Vec<Input>) -> Result<(Frames, Vec<Warning>)> {
        let (context, frames) = self.begin_sequence(inputs)?;
        Ok((frames, context.warnings))
    }

    /// Starts a run on `inputs` that show one after another.
    pub(super) fn begin_sequence(&self, mut inputs: Vec<Input>) -> Result<(Context<'_>, Frames)> {
        prepare_sequence(&mut inputs)?;
        let mut context = Context::new(self, &inputs);
        let frames = context.fit_inputs(inputs)?;
        Ok((context, frames))
    }

    /// The lowest limit on ranges among the outputs' formats.
    pub(super) fn find_range_limit(&self) -> Option<usize> {
        self.outputs
            .iter()
            .filter_map(|output| output.format.max_ranges)
            .min()
    }
}
