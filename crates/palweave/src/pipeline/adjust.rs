//! The effects that adjust an indexed picture or scene: fade, smooth and retouch.

use super::context::Context;
use super::input::Input;
use super::options::Pipeline;
use crate::effect::Output;
use crate::effect::fade::{self, FadeEndpoint, FadeOptions};
use crate::effect::retouch::{self, RetouchOptions};
use crate::effect::smooth::{self, SmoothOptions, SmoothStats};
use crate::error::{PipelineError, ensure};
use crate::solve::Dither;
use crate::warning::PipelineWarning;
use crate::{Result, Scene};

impl Input {
    /// This file as an end of a fade of `faded`. A palette's order means nothing to another
    /// picture of the same size, or to a photograph, so those are matched by their pixels.
    pub fn into_fade_endpoint(self, faded: &Input) -> Result<FadeEndpoint> {
        let scenes = self.document.as_scene().zip(faded.document.as_scene());
        let has_same_indices = scenes.is_some_and(|(own, other)| own.bitmap == other.bitmap);
        let is_same_view =
            self.document.size().is_some() && self.document.size() == faded.document.size();
        match self.to_palette() {
            Ok(colors)
                if has_same_indices
                    || self.document.size().is_none()
                    || !is_same_view && colors.len() <= 256 =>
            {
                Ok(FadeEndpoint::Palette(colors))
            }
            _ => self.into_picture().map(FadeEndpoint::Picture),
        }
    }
}

impl Pipeline {
    /// Fades `input` in or out. Locked and reserved entries fade only if `options` lists them.
    pub fn fade(&self, input: &Input, mut options: FadeOptions) -> Result<Output> {
        let mut context = Context::new(self, std::slice::from_ref(input));
        let scene = context.build_input_scene(input)?;
        for endpoint in options.from.iter_mut().chain(&mut options.to) {
            if let FadeEndpoint::Picture(picture) = endpoint {
                *picture = context.fit_reference(picture, input.document.size(), scene.size())?;
            }
        }
        for endpoint in options.from.iter().chain(&options.to) {
            if let FadeEndpoint::Palette(colors) = endpoint
                && colors.len() < scene.entry_count()
            {
                context.add_warning(PipelineWarning::ShortFadePalette {
                    color_count: colors.len(),
                });
            }
        }
        let is_free = |entry: &u8| {
            !self.solver.reserved.contains(entry)
                && self.solver.locks.iter().all(|lock| lock.0 != *entry)
        };
        let free_entries = (0..=255).take(scene.entry_count()).filter(is_free);
        options
            .entries
            .get_or_insert_with(|| free_entries.collect());
        let output = fade::fade(scene, &options).map_err(|error| input.locate_error(error))?;
        Ok(context.finish(output))
    }

    /// Anti-aliases `input`. Up to `max_new_entries` free entries get in-between colours.
    pub fn smooth(
        &self,
        input: &Input,
        max_new_entries: Option<usize>,
    ) -> Result<Output<SmoothStats>> {
        ensure!(
            max_new_entries.is_none() || self.solver.allowed_colors.is_none(),
            PipelineError::FillWithAllowedColors
        );
        let mut context = Context::new(self, std::slice::from_ref(input));
        // Dither would break up the edges that are to be smoothed.
        if context.solver.dither == Dither::Auto {
            context.solver.dither = Dither::None;
        }
        let mut data = context.build_input_scene(input)?.into_data();
        // Allowed colours are available as in-between colours even if no pixel has them yet.
        let max_entries = self.solver.max_entries.unwrap_or(data.target.entry_count);
        for &color in self.solver.allowed_colors.iter().flatten() {
            let color = data.target.levels.snap(color);
            if data.palettes[0].len() < max_entries && !data.palettes[0].contains(&color) {
                data.palettes
                    .iter_mut()
                    .for_each(|palette| palette.push(color));
            }
        }
        let options = SmoothOptions {
            max_filled_entries: max_new_entries.unwrap_or(0),
            max_entries: self.solver.max_entries,
            reserved: self.solver.reserved.clone(),
        };
        let output = smooth::smooth(Scene::new(data)?, &options)
            .map_err(|error| input.locate_error(error))?;
        let stats = &output.stats;
        if max_new_entries.is_none() && 4 * stats.changed_pixel_count < stats.stair_pixel_count {
            context.add_warning(PipelineWarning::FewInBetweenColors);
        }
        Ok(context.finish(output))
    }

    /// Recolours entries, changes ranges and paints strokes in an indexed `input`.
    pub fn retouch(&self, input: &Input, options: &RetouchOptions) -> Result<Output> {
        let context = Context::new(self, std::slice::from_ref(input));
        let scene = input
            .document
            .as_scene()
            .ok_or_else(|| input.locate_error(PipelineError::NotIndexed))?;
        let output =
            retouch::retouch(scene.clone(), options).map_err(|error| input.locate_error(error))?;
        Ok(context.finish(output))
    }
}
