//! Adding variants to a picture or scene.

use super::context::Context;
use super::input::Input;
use super::mask::{Mask, MaskSources};
use super::options::Pipeline;
use crate::effect::Output;
use crate::effect::grade::{self, Grade};
use crate::scene::VariantSelector;
use crate::{Document, Picture, Result, Scene, Size};

/// The variants to add to a scene.
#[derive(Clone, Debug, Default)]
pub struct GradeRequest {
    /// Each variant's name, and how its colours follow from the scene's first variant.
    pub additions: Vec<(String, Grade)>,
    /// The pixels that stay lit, such as lamps and lava.
    pub glow: Option<Mask>,
    /// Variants, and the seconds from midnight at which they show. They replace the timeline.
    pub times_of_day: Vec<(VariantSelector, f64)>,
}

impl Pipeline {
    /// Adds variants to `input`. Its indices stay, except where the glow mask splits an entry.
    pub fn grade(&self, input: &Input, request: &GradeRequest) -> Result<Output> {
        let mut context = Context::new(self, std::slice::from_ref(input));
        // A picture that is indexed here leaves some entries for its glowing pixels.
        let max_entries = self
            .solver
            .max_entries
            .unwrap_or(context.target.entry_count);
        if request.glow.is_some()
            && input.document.as_scene().is_none()
            && !self.constrains_entries()
        {
            context.solver.max_entries = Some(max_entries - max_entries / 8);
        }
        let mut data = context.build_input_scene(input)?.into_data();
        context.solver.max_entries = self.solver.max_entries;
        if data.palettes.len() == 1 && data.metadata.variants.is_empty() {
            data.name_palette(0, &input.get_stem());
        }
        let output = context.grade_scene(Scene::new(data)?, &input.document, request);
        Ok(context.finish(output.map_err(|error| input.locate_error(error))?))
    }
}

impl Context<'_> {
    /// Applies `request` to `scene`, which was fitted from the input `source`.
    pub fn grade_scene(
        &self,
        scene: Scene,
        source: &Document,
        request: &GradeRequest,
    ) -> Result<Output> {
        let size = scene.size();
        let mut additions = request.additions.clone();
        for (_, grade) in &mut additions {
            if let Grade::Like(picture) | Grade::Repaint(picture) = grade {
                *picture = self.fit_reference(picture, source.size(), size)?;
            }
        }
        let mask_sources = MaskSources::new(request.glow.iter(), [source], 1);
        let glow = request
            .glow
            .as_ref()
            .map(|mask| mask_sources.resolve_mask(mask, |mask| self.fit_overlay(mask, size)))
            .transpose()?;
        let output = grade::grade(scene, &additions, glow.as_ref(), &self.solver)?;
        let mut data = output.scene.into_data();
        data.set_times_of_day(&request.times_of_day)?;
        Ok(Output {
            scene: Scene::new(data)?,
            ..output
        })
    }

    /// `reference`, fitted to `size` as the input was if it has the input's `source_size`.
    pub fn fit_reference(
        &self,
        reference: &Picture,
        source_size: Option<Size>,
        size: Size,
    ) -> Result<Picture> {
        if Some(reference.size()) == source_size {
            self.fit_overlay(reference.clone(), size)
        } else {
            Ok(reference.clone())
        }
    }
}
