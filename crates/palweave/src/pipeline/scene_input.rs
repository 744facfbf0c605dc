//! Turning a document of any kind into a scene on the target.

use super::conform::{EntryRequest, conform_entries, resize_scene, restore_entry_order};
use super::context::Context;
use super::input::Input;
use super::metadata::resize_metadata;
use crate::effect::ham::ham;
use crate::effect::weave::{Timing, weave};
use crate::error::TargetError;
use crate::scene::{Mode, SceneData};
use crate::solve::{Content, PaletteConstraints};
use crate::warning::{PictureWarning, PipelineWarning};
use crate::{Document, Frames, Picture, Result, Scene};

/// A still picture that must lose more than this fraction of its entries looks better solved
/// again, with dither, than with entries merged.
const MAX_MERGED_FRACTION: f64 = 0.25;

/// What the consumer of a scene requires of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "the requirements are independent"
)]
pub(super) struct SceneRequirements {
    /// Pixels must be palette entries, not hold-and-modify codes.
    pub is_indexed: bool,
    /// Only one picture shows, so entries spent on other frames would be wasted.
    pub is_single_picture: bool,
    /// Fades pass between palettes, so every picture must be in one bitmap.
    pub is_single_bitmap: bool,
    /// The format is made for a machine, whose screen the picture must fit.
    pub must_fit_screen: bool,
}

impl Context<'_> {
    /// `input` as a scene on the target, with its own indices if it has any.
    pub fn build_input_scene(&mut self, input: &Input) -> Result<Scene> {
        let scene = self.build_scene(&input.document, SceneRequirements::default());
        scene.map_err(|error| input.locate_error(error))
    }

    pub fn build_scene(
        &mut self,
        document: &Document,
        requirements: SceneRequirements,
    ) -> Result<Scene> {
        let is_first_only = requirements.is_single_picture && document.is_animated();
        let scene = match document {
            Document::Palette(colors) => {
                self.build_scene(&Document::from_swatches(colors)?, requirements)
            }
            Document::Frames(frames) if is_first_only => {
                self.index_first_frame(frames[0].picture.clone())
            }
            Document::Frames(frames) => self.index_frames(frames, requirements.is_single_bitmap),
            Document::Scene(scene) => {
                let is_usable = !requirements.is_indexed || scene.mode == Mode::Indexed;
                match is_usable
                    .then(|| self.edit_scene(scene))
                    .transpose()?
                    .flatten()
                {
                    Some(scene) => Ok(scene),
                    None if is_usable && self.can_encode_ham(scene) => self.encode_ham_again(scene),
                    None if is_first_only => self.index_first_frame(scene.render(0.0)),
                    None => self.solve_again(scene, requirements.is_single_bitmap),
                }
            }
        };
        Ok(self.attach_metadata(scene?))
    }

    /// `scene`, which was solved from the pictures of `source`, in the palette order of `source`.
    pub fn restore_order(&self, scene: Scene, source: Option<&Scene>) -> Result<Scene> {
        // A list of allowed colours brings its own order.
        match source.filter(|_| self.solver.allowed_colors.is_none()) {
            Some(source) => {
                restore_entry_order(scene, source, &PaletteConstraints::new(&self.solver)?)
            }
            None => Ok(scene),
        }
    }

    fn index_first_frame(&mut self, picture: Picture) -> Result<Scene> {
        self.add_warning(PipelineWarning::SinglePictureFormat);
        self.index_frames(&picture.into(), false)
    }

    /// `scene` edited to meet the target, the size and the palette constraints. `None` if only the
    /// solver can do that well, and the scene has no ranges that solving would lose.
    pub fn edit_scene(&mut self, scene: &Scene) -> Result<Option<Scene>> {
        let (target, mut data) = (self.target, SceneData::clone(scene));
        let mut resize = self.resize;
        let is_too_large = target
            .find_mismatches(scene)
            .any(|mismatch| matches!(mismatch, TargetError::ScreenTooSmall { .. }));
        // A scene that is too large for its own machine is meant to scroll, and only a program
        // has to fit it.
        let keeps_size = !is_too_large || target == scene.target && !self.must_fit_screen;
        if keeps_size && resize.get_requested_size(target).is_none() {
            resize.size = Some(scene.size());
        }
        let plan = resize.plan_resize(scene.size(), target);
        let constraints = match scene.mode.ham_bits() {
            None => PaletteConstraints::new(&self.solver)?,
            Some(_) => {
                return Ok(self
                    .retarget_ham_scene(scene)
                    .filter(|_| plan.is_identity()));
            }
        };
        let request = EntryRequest {
            target,
            constraints: &constraints,
            locks: &self.solver.locks,
            keeps_colors_distinct: self.solver.content == Content::PixelArt,
            keeps_ranges_consecutive: self.pipeline.needs_consecutive_ranges(),
        };
        if scene.cycle_ranges.is_empty() {
            let takes_palette_order = self.solver.allowed_colors.is_some() && !scene.is_animated();
            // The solver merges the colours of pixel art by their edges, and the artist's indices
            // are restored afterwards.
            let is_still_art = plan.is_pixel_art && !scene.is_animated();
            let max_merged_fraction = if is_still_art {
                0.0
            } else {
                MAX_MERGED_FRACTION
            };
            let max_merged_count = max_merged_fraction * constraints.entry_count() as f64;
            let loses_many_entries = !scene.blit_sequence.is_animated()
                && request.count_excess_entries(&data) as f64 > max_merged_count;
            if takes_palette_order
                || loses_many_entries
                || !(plan.is_pixel_art || plan.is_lossless(&scene.bitmap))
            {
                return Ok(None);
            }
        }
        if !plan.is_identity() {
            crate::limits::check_frames(plan.size.area(), 1)?;
            resize_scene(&mut data, plan)?;
            resize_metadata(&mut self.metadata, plan, target);
            self.warnings.push(
                PictureWarning::Resized {
                    indices: 0..1,
                    source_size: scene.size(),
                    size: plan.size,
                }
                .into(),
            );
        }
        conform_entries(&mut data, &request, &mut self.warnings)?;
        Scene::new(data).map(Some)
    }

    /// The HAM `scene` on the target, if that has its mode and no entry is constrained.
    fn retarget_ham_scene(&self, scene: &Scene) -> Option<Scene> {
        let is_too_long = self
            .solver
            .max_entries
            .is_some_and(|max_entries| max_entries < scene.entry_count());
        let data = SceneData {
            target: self.target,
            ..SceneData::clone(scene)
        };
        Scene::new(data)
            .ok()
            .filter(|_| !is_too_long && !self.pipeline.constrains_entries())
    }

    fn can_encode_ham(&self, scene: &Scene) -> bool {
        scene.mode != Mode::Indexed
            && !scene.is_animated()
            && self.target.ham_planes.is_some()
            && self.solver.max_entries.is_none()
    }

    fn encode_ham_again(&mut self, scene: &Scene) -> Result<Scene> {
        let picture = self.fit_picture(scene.render(0.0))?;
        self.add_warning(PipelineWarning::HamEncodedAgain);
        Ok(ham(&picture, &self.build_solver_options(picture.size())?)?.scene)
    }

    /// Gives `scene` new indices from its pictures. A timeline of palettes stays as it is.
    fn solve_again(&mut self, scene: &Scene, is_single_bitmap: bool) -> Result<Scene> {
        let has_ranges = scene
            .cycle_ranges
            .iter()
            .any(crate::scene::CycleRange::is_animated);
        if has_ranges {
            self.add_warning(PipelineWarning::RangesExpanded);
        }
        if has_ranges || scene.blit_sequence.is_animated() {
            let frames = Document::Scene(scene.clone()).into_frames()?;
            self.metadata.play_count = frames.metadata().play_count;
            return self.index_frames(&frames, is_single_bitmap);
        }
        let frames = scene
            .palettes
            .iter()
            .map(|palette| scene.mode.render_bitmap(&scene.bitmap, palette).into());
        let frames = self.fit_frames(frames.collect())?;
        let mut data = self.weave_frames(&frames)?.into_data();
        data.metadata.variants.clone_from(&scene.metadata.variants);
        self.restore_order(
            Scene::new(SceneData {
                timeline: scene.timeline.clone(),
                ..data
            })?,
            Some(scene),
        )
    }

    /// Indexes `frames`: exactly if that is possible, and otherwise with the solver.
    fn index_frames(&mut self, frames: &Frames, is_single_bitmap: bool) -> Result<Scene> {
        let (size, _) = self.resize.compute_output_size(frames.size(), self.target);
        let fitted = (size != frames.size())
            .then(|| self.fit_frames(frames.to_vec()))
            .transpose()?;
        let frames = fitted.as_ref().unwrap_or(frames);
        let constraints = PaletteConstraints::new(&self.solver)?;
        // Nobody chose these indices, so for one picture the solver may number the entries.
        let is_solved = frames.len() == 1 && !constraints.is_unconstrained();
        let exact = (!is_solved)
            .then(|| frames.to_exact_scene(constraints.free_count()))
            .flatten();
        let exact = exact.filter(|scene| !(is_single_bitmap && scene.blit_sequence.is_animated()));
        match exact
            .map(|scene| self.edit_scene(&scene))
            .transpose()?
            .flatten()
        {
            Some(scene) => Ok(scene),
            None => self.weave_frames(frames),
        }
    }

    fn weave_frames(&mut self, frames: &Frames) -> Result<Scene> {
        let output = weave(
            frames,
            Timing::default(),
            &self.build_solver_options(frames.size())?,
        )?;
        if !output.stats.is_exact {
            let entry_count = output.scene.entry_count();
            self.add_warning(match frames.len() {
                1 => PipelineWarning::ColorsReduced { entry_count },
                _ => PipelineWarning::FramesWoven { entry_count },
            });
        }
        self.warnings.extend(output.warnings);
        Ok(output.scene)
    }
}
