//! Weaving: several pictures in one bitmap.

use super::context::Context;
use super::input::{Input, prepare_sequence};
use super::options::Pipeline;
use super::timing::TimingOverride;
use super::unused_options::find_unused_timing;
use crate::effect::Output;
use crate::effect::weave::{self, Timing};
use crate::scene::{Mode, SceneData};
use crate::{Frames, Result, Rgba, Scene, solve};

/// The measurements of [`Pipeline::weave`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WeaveReport {
    /// Whether every picture is as close as the target's levels allow.
    pub is_exact: bool,
    /// The PSNR of each picture in decibels; infinite where it is identical.
    pub psnr: Vec<f64>,
    /// The size of the bitplanes and the palettes.
    pub byte_count: usize,
    /// The size with one bitmap for each picture.
    pub separate_byte_count: usize,
}

impl Pipeline {
    /// Puts the pictures of `inputs` into one bitmap, with a palette for each. Indexed inputs that
    /// share a bitmap already keep it, with their palettes and ranges.
    pub fn weave(
        &self,
        mut inputs: Vec<Input>,
        timing_override: TimingOverride,
    ) -> Result<Output<WeaveReport>> {
        let mut context = Context::new(self, &inputs);
        let timing = context.resolve_timing(timing_override, &inputs);
        let stems: Vec<String> = inputs.iter().map(Input::get_stem).collect();
        if let Some(joined) = join_scenes(&inputs, timing, timing_override)?
            && let Some(scene) = context.edit_scene(&joined)?
        {
            context
                .warnings
                .extend(find_unused_timing(&scene, timing_override));
            let report = measure_edit(&joined, &scene);
            return Ok(context.finish(Output::from(scene).map_stats(|()| report)));
        }
        prepare_sequence(&mut inputs)?;
        let mut context = Context {
            metadata: context.metadata,
            ..Context::new(self, &inputs)
        };
        let source = inputs
            .first()
            .and_then(|input| input.document.as_scene().cloned());
        let frames = context.fit_inputs(inputs)?;
        let mut output = weave::weave(
            &frames,
            timing,
            &context.build_solver_options(frames.size())?,
        )?;
        output.scene = context.restore_order(output.scene, source.as_ref())?;
        context
            .warnings
            .extend(find_unused_timing(&output.scene, timing_override));
        if stems.len() > 1 && stems.len() == output.scene.palettes.len() {
            let mut data = output.scene.into_data();
            stems
                .iter()
                .enumerate()
                .for_each(|(index, stem)| data.name_palette(index, stem));
            output.scene = Scene::new(data)?;
        }
        let psnr = measure_psnr(&frames, &output.scene);
        let report = WeaveReport::new(&output.scene, psnr, output.stats.is_exact);
        Ok(context.finish(output).map_stats(|_| report))
    }
}

/// One scene with the palettes of all `inputs`, if they are indexed and share a bitmap that never
/// changes. Their ranges stay, unless two inputs have different ones.
fn join_scenes(
    inputs: &[Input],
    timing: Timing,
    timing_override: TimingOverride,
) -> Result<Option<Scene>> {
    let scenes: Option<Vec<&Scene>> = inputs
        .iter()
        .map(|input| input.document.as_scene())
        .collect();
    let Some(scenes @ [first, ..]) = scenes.as_deref() else {
        return Ok(None);
    };
    let is_joinable = |scene: &&Scene| {
        scene.mode == Mode::Indexed
            && !scene.blit_sequence.is_animated()
            && scene.bitmap == first.bitmap
    };
    let mut range_lists = scenes
        .iter()
        .map(|scene| &scene.cycle_ranges)
        .filter(|ranges| !ranges.is_empty());
    let cycle_ranges = range_lists.next().cloned().unwrap_or_default();
    if !scenes.iter().all(is_joinable) || range_lists.any(|ranges| *ranges != cycle_ranges) {
        return Ok(None);
    }
    let mut data = SceneData {
        cycle_ranges,
        palettes: Vec::new(),
        ..SceneData::clone(first)
    };
    (data.timeline.keys, data.timeline.repeat) = (Vec::new(), timing.repeat);
    if let [scene] = scenes {
        data.timeline.repeat = timing_override.repeat.unwrap_or(scene.timeline.repeat);
    }
    if scenes.len() > 1 {
        data.metadata.variants.clear();
    }
    for (scene, input) in scenes.iter().zip(inputs) {
        let first_index = data.palettes.len();
        if scenes.len() > 1 && scene.palettes.len() == 1 {
            data.name_palette(first_index, &input.get_stem());
        } else if scenes.len() > 1 {
            scene.metadata.variants.iter().for_each(|variant| {
                data.name_palette(first_index + variant.palette, &variant.name);
            });
        }
        for key in &scene.timeline.keys {
            let duration = scene.timeline.is_animated().then_some(key.hold + key.fade);
            let mut retimed = timing.build_timeline([duration]).keys[0];
            if duration.is_some() && timing.fade.is_none() {
                (retimed.hold, retimed.fade) = (timing.hold.unwrap_or(key.hold), key.fade);
            }
            retimed.palette = data.palettes.len() + key.palette;
            data.timeline.keys.push(retimed);
        }
        data.palettes.extend(scene.palettes.iter().cloned());
    }
    if scenes.len() == 1 && timing_override == TimingOverride::default() {
        data.timeline = first.timeline.clone();
    }
    let entry_count = scenes
        .iter()
        .map(|scene| scene.entry_count())
        .max()
        .unwrap_or(0);
    data.palettes
        .iter_mut()
        .for_each(|palette| palette.resize(entry_count, Rgba::BLACK));
    // The inputs may be for different machines, and the request's target is applied afterwards.
    if scenes.iter().any(|scene| scene.target != first.target) {
        data.target = crate::Target::RGB24;
    }
    Scene::new(data).map(Some)
}

fn measure_psnr(frames: &Frames, scene: &Scene) -> Vec<f64> {
    solve::compute_psnr(&frames.pictures(), &scene.bitmap, &scene.palettes)
}

/// How closely the edited `scene` shows each palette of `source`.
fn measure_edit(source: &Scene, scene: &Scene) -> WeaveReport {
    // A resized bitmap is compared at its new size, where only the colours can differ.
    let is_resized = source.size() != scene.size();
    let expected_bitmap = if is_resized {
        &scene.bitmap
    } else {
        &source.bitmap
    };
    let expected_palettes = if is_resized {
        &scene.palettes
    } else {
        &source.palettes
    };
    let mut is_exact = true;
    let psnr = (expected_palettes.iter().zip(&scene.palettes))
        .flat_map(|(expected_palette, palette)| {
            let expected = Mode::Indexed.render_bitmap(expected_bitmap, expected_palette);
            let pixels = expected.pixels().iter().zip(scene.bitmap.pixels());
            is_exact &= pixels
                .into_iter()
                .all(|(&color, &entry)| scene.target.levels.snap(color) == palette[entry as usize]);
            solve::compute_psnr(&[&expected], &scene.bitmap, std::slice::from_ref(palette))
        })
        .collect();
    WeaveReport::new(scene, psnr, is_exact)
}

impl WeaveReport {
    fn new(scene: &Scene, psnr: Vec<f64>, is_exact: bool) -> Self {
        let plane_count = scene.entry_count().next_power_of_two().ilog2().max(1) as usize;
        let bitmap_bytes = (scene.size().area() * plane_count).div_ceil(8);
        let palette_bytes = 3 * scene.entry_count() * psnr.len();
        Self {
            is_exact,
            byte_count: bitmap_bytes + palette_bytes,
            separate_byte_count: bitmap_bytes * psnr.len() + palette_bytes,
            psnr,
        }
    }
}
