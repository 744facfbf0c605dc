//! The generators, with their size, target and range limit inferred.

use super::context::Context;
use super::input::{Input, concatenate_frames};
use super::options::Pipeline;
use crate::effect::Output;
use crate::effect::generate::{GeneratorOptions, Propeller, Scroll, Sprite, Starfield, Tunnel};
use crate::picture::{Fit, ResizeOptions};
use crate::{Frames, Picture, Result, Rgba, Size, Target};

/// The size of a generated scene on a target without a screen.
const DEFAULT_SIZE: Size = Size::new_unchecked(320, 200);

/// One of the generators, with its own parameters.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's type documents it")]
pub enum Generator {
    Starfield(Starfield),
    Tunnel(Tunnel),
    Scroll(Scroll),
    Propeller(Propeller),
    Sprite(Sprite),
}

/// The parameters that all generators share.
#[derive(Clone, Debug, Default)]
pub struct GeneratorRequest {
    /// Steps a second; by default a rate that suits the generator.
    pub rate: Option<f64>,
    /// The maximum number of ranges; by default what the outputs can play.
    pub max_ranges: Option<usize>,
    /// The seed of the random choices.
    pub seed: u64,
    /// The background colour; black by default.
    pub background: Option<Rgba>,
    /// The colours to draw with; by default the generator's own.
    pub inks: Vec<Rgba>,
}

impl Pipeline {
    /// Runs `generator`. A foreground or backdrop picture is fitted, and sets the size.
    pub fn generate(&self, mut generator: Generator, request: GeneratorRequest) -> Result<Output> {
        let mut context = Context::new(self, &[]);
        let mut size = self.resize.size.or(context.target.screens.first().copied());
        if let Generator::Scroll(Scroll {
            foreground: Some(picture),
            ..
        })
        | Generator::Sprite(Sprite {
            backdrop: Some(picture),
            ..
        }) = &mut generator
        {
            *picture = context.fit_picture(picture.clone())?;
            size = Some(picture.size());
        }
        let size = size.unwrap_or(DEFAULT_SIZE);
        let needs_ranges = self
            .outputs
            .iter()
            .any(|output| output.format.capabilities.animates_by_ranges());
        let options = GeneratorOptions {
            max_ranges: request
                .max_ranges
                .or(self.find_range_limit())
                .or(needs_ranges.then_some(256)),
            seed: request.seed,
            rate: request.rate,
            background: request.background.unwrap_or(Rgba::BLACK),
            foreground_colors: request.inks,
            ..GeneratorOptions::new(size, context.build_solver_options(size)?)
        };
        let output = match generator {
            Generator::Starfield(starfield) => starfield.generate(&options),
            Generator::Tunnel(tunnel) => tunnel.generate(&options),
            Generator::Scroll(scroll) => scroll.generate(&options),
            Generator::Propeller(propeller) => propeller.generate(&options),
            Generator::Sprite(sprite) => sprite.generate(&options),
        };
        Ok(context.finish(output?))
    }

    /// The frames of `inputs` as a sprite's poses: padded to one size, and never scaled.
    pub fn collect_poses(inputs: Vec<Input>) -> Result<Frames> {
        let poses = concatenate_frames(inputs)?;
        let find_max = |get_side: fn(&Picture) -> usize| {
            poses
                .iter()
                .map(|pose| get_side(&pose.picture))
                .max()
                .unwrap_or(1)
        };
        let resize = ResizeOptions {
            size: Some(Size::new(
                find_max(Picture::width),
                find_max(Picture::height),
            )?),
            fit: Some(Fit::Crop),
            ..ResizeOptions::default()
        };
        Ok(resize.resize_frames(poses, Target::RGB24)?.0)
    }
}
