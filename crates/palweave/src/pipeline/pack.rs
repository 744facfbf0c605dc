//! Packing assets on one palette.

use super::conform::{EntryRequest, conform_entries};
use super::context::Context;
use super::cut::DEFAULT_FPS;
use super::grade::GradeRequest;
use super::input::Input;
use super::options::Pipeline;
use crate::effect::Output;
use crate::effect::pack::{self, PackSource, PackStats};
use crate::error::{GradeError, ensure};
use crate::picture::{Metadata, SheetLayout};
use crate::solve::PaletteConstraints;
use crate::{Result, Scene};

/// The name of a pack's own palette.
const BASE_VARIANT_NAME: &str = "base";

impl Pipeline {
    /// Puts `inputs` on one palette, as one scene with a named rectangle for each, and adds the
    /// variants of `request`. An input with a layout is a sprite sheet.
    pub fn pack(
        &self,
        inputs: Vec<(Input, Option<SheetLayout>)>,
        request: &GradeRequest,
    ) -> Result<Output<PackStats>> {
        let (inputs, sheets): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let mut context = Context::new(self, &inputs);
        let frame_duration = 1.0 / self.write.fps.unwrap_or(DEFAULT_FPS);
        let sources = inputs
            .into_iter()
            .zip(sheets)
            .map(|(input, sheet)| PackSource {
                name: input.get_stem(),
                document: input.document,
                sheet: sheet.map(|layout| (layout, frame_duration)),
            });
        let output = pack::pack(
            &sources.collect::<Vec<_>>(),
            self.find_range_limit(),
            &context.solver,
        )?;
        ensure!(
            self.resize.size.is_none() && self.resize.fit.is_none(),
            GradeError::PackResized {
                size: self.resize.size.unwrap_or(output.scene.size())
            }
        );
        context.warnings.extend(output.warnings);
        let mut data = output.scene.into_data();
        let entry_request = EntryRequest {
            target: context.target,
            constraints: &PaletteConstraints::new(&context.solver)?,
            locks: &self.solver.locks,
            keeps_ranges_consecutive: true,
            keeps_colors_distinct: false,
        };
        conform_entries(&mut data, &entry_request, &mut context.warnings)?;
        data.name_palette(0, BASE_VARIANT_NAME);
        context.metadata = Metadata {
            assets: data.metadata.assets.clone(),
            ..Metadata::default()
        };
        let scene = Scene::new(data)?;
        let graded = context.grade_scene(scene.clone(), &scene.into(), request)?;
        Ok(context.finish(graded).map_stats(|()| output.stats))
    }
}
