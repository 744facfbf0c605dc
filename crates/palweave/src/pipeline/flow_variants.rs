//! Flow in a scene with several palettes: it is solved under one, and relit for the others.

use super::context::Context;
use super::flow::{FlowRequest, RegionRequest};
use super::input::Input;
use super::mask::MaskSources;
use super::options::Pipeline;
use super::timing::TimingOverride;
use crate::effect::Output;
use crate::effect::flow::FlowStats;
use crate::effect::relight::relight_color;
use crate::picture::ResizeOptions;
use crate::scene::{Mode, Palette, SceneData, Timeline};
use crate::solve::{Content, Options};
use crate::warning::GradeWarning;
use crate::{Bitmap, Result, Rgba, Scene, Target};

/// The fraction of the entries that the still picture may take before the flow is added.
const MAX_STILL_FRACTION: f64 = 0.625;

impl Pipeline {
    /// Makes regions flow in one picture, or under every variant of several pictures of one view
    /// or of a scene with several palettes.
    pub fn flow_variants(
        &self,
        mut inputs: Vec<Input>,
        request: &FlowRequest,
    ) -> Result<Output<FlowStats>> {
        let has_variants = |input: &Input| {
            (input.document.as_scene())
                .is_some_and(|scene| scene.palettes.len() > 1 && !scene.blit_sequence.is_animated())
        };
        if inputs.len() == 1 && !has_variants(&inputs[0]) {
            return self.flow(inputs.swap_remove(0), request);
        }
        crate::error::ensure!(!inputs.is_empty(), crate::error::PictureError::NoPictures);
        let mut context = Context::new(self, &inputs);
        let masks = request.regions.iter().map(|region| &region.mask);
        let mask_sources = MaskSources::new(masks, [&inputs[0].document], 1);
        let source = self.weave_for_flow(inputs, request, &mut context)?;
        let size = source.size();
        let masks = request.regions.iter().map(|region| {
            mask_sources.resolve_mask(&region.mask, |mask| context.fit_overlay(mask, size))
        });
        let masks = masks.collect::<Result<Vec<_>>>()?;
        let regions = request
            .regions
            .iter()
            .zip(&masks)
            .map(|(region, mask)| RegionRequest {
                mask: mask.map(|value| Rgba::rgb(value, value, value)).into(),
                ..region.clone()
            });
        let request = FlowRequest {
            regions: regions.collect(),
            new_palette: false,
            ..request.clone()
        };

        // Pixel art flows by its colours, so entries that differ only in other variants need
        // distinct ones, which only a target with every level has room for.
        let is_pixel_art = context.solver.content == Content::PixelArt;
        let base_index = source.list_variants()[0].palette;
        let mut proxy = SceneData {
            palettes: vec![source.palettes[base_index].clone()],
            timeline: Timeline::default(),
            ..SceneData::clone(&source)
        };
        proxy.metadata.variants.clear();
        if is_pixel_art {
            proxy.target = Target::RGB24;
            separate_duplicates(&mut proxy.palettes[0], &source.palettes);
        }
        let locks = (self.solver.locks.iter()).map(|&(entry, color)| {
            (
                entry,
                proxy.palettes[0]
                    .get(entry as usize)
                    .copied()
                    .unwrap_or(color),
            )
        });
        let pipeline = Self {
            target: Some(proxy.target),
            resize: ResizeOptions {
                size: Some(size),
                ..self.resize
            },
            solver: Options {
                max_entries: self.solver.max_entries.or(Some(context.target.entry_count)),
                locks: locks.collect(),
                allowed_colors: self.solver.allowed_colors.clone().filter(|_| !is_pixel_art),
                ..context.solver.clone()
            },
            outputs: self.outputs.clone(),
            ..Self::default()
        };
        let proxy = Scene::new(proxy)?;
        let output = pipeline.flow(Input::new("", proxy.clone()), &request)?;
        let is_masked = Bitmap::from_fn(size, |x, y| {
            masks.iter().any(|mask| mask[(x, y)] > 0).into()
        });
        let data = relight_flow(
            output.scene.into_data(),
            &source,
            &proxy.palettes[0],
            &is_masked,
            is_pixel_art,
        );
        Ok(context.finish(Output {
            scene: Scene::new(data)?,
            ..output
        }))
    }

    /// The `inputs` as one scene that leaves entries free for the flow.
    fn weave_for_flow(
        &self,
        inputs: Vec<Input>,
        request: &FlowRequest,
        context: &mut Context,
    ) -> Result<Scene> {
        let max_entries = self
            .solver
            .max_entries
            .unwrap_or(context.target.entry_count);
        let still_budget = (max_entries as f64 * MAX_STILL_FRACTION) as usize;
        let is_scene = inputs
            .iter()
            .all(|input| input.document.as_scene().is_some());
        let mut output = self.weave(inputs.clone(), TimingOverride::default())?;
        let used_count = output
            .scene
            .find_used_entries()
            .iter()
            .filter(|&&is_used| is_used)
            .count();
        // The artist's indices stay unless they leave next to nothing, or a new palette is asked for.
        let max_used_count = if is_scene && !request.new_palette {
            max_entries - max_entries / 8
        } else {
            still_budget
        };
        if used_count > max_used_count {
            let last_fixed = self
                .solver
                .locks
                .iter()
                .map(|lock| usize::from(lock.0) + 1)
                .max()
                .unwrap_or(0);
            let mut solver = Options {
                max_entries: Some(still_budget.max(last_fixed)),
                ..self.solver.clone()
            };
            solver.content = context.solver.content;
            let pipeline = Self {
                target: Some(context.target),
                resize: self.resize,
                solver,
                weights: self.weights.clone(),
                ..Self::default()
            };
            output = pipeline.weave(inputs, TimingOverride::default())?;
            output.warnings.extend(is_scene.then(|| {
                GradeWarning::EntriesFreedForFlow {
                    entry_count: still_budget,
                }
                .into()
            }));
        }
        (context.warnings, context.metadata) = (output.warnings, output.scene.metadata.clone());
        Ok(output.scene)
    }
}

/// Changes the low bits of the entries of `palette` that equal an earlier one there but not in
/// all of `palettes`.
fn separate_duplicates(palette: &mut Palette, palettes: &[Palette]) {
    for entry in 0..palette.len() {
        let is_confusable = |color: Rgba| {
            (0..entry).any(|other| {
                palette[other] == color
                    && palettes
                        .iter()
                        .any(|variant| variant[other] != variant[entry])
            })
        };
        let Rgba { r, g, b, a } = palette[entry];
        let mut candidates = (0..512u16).map(|bits| {
            let get_bits = |shift: u16| {
                (bits >> shift & 1 | bits >> (shift + 2) & 2 | bits >> (shift + 4) & 4) as u8
            };
            Rgba::new(r ^ get_bits(1), g ^ get_bits(2), b ^ get_bits(0), a)
        });
        palette[entry] = candidates
            .find(|&color| a == 0 || !is_confusable(color))
            .unwrap_or(palette[entry]);
    }
}

/// `flowing`, which was solved from `source` under `proxy_palette`, with every palette of `source`.
fn relight_flow(
    mut flowing: SceneData,
    source: &Scene,
    proxy_palette: &Palette,
    is_masked: &Bitmap,
    is_pixel_art: bool,
) -> SceneData {
    let solved = std::mem::take(&mut flowing.palettes).swap_remove(0);
    let new_ranges = flowing
        .cycle_ranges
        .iter()
        .filter(|range| !source.cycle_ranges.contains(range));
    let new_ranges: Vec<Vec<u8>> = new_ranges.map(|range| range.entries().collect()).collect();
    let is_kept = |entry: u8| {
        proxy_palette.get(entry as usize) == solved.get(entry as usize)
            && !new_ranges.iter().any(|entries| entries.contains(&entry))
    };
    // The source entries under the pixels of each new entry.
    let mut weights = vec![vec![0.0; proxy_palette.len()]; solved.len()];
    let pixels = flowing
        .bitmap
        .pixels_mut()
        .iter_mut()
        .zip(source.bitmap.pixels());
    for ((entry, &source_entry), &is_masked) in pixels.zip(is_masked.pixels()) {
        if is_masked > 0 && is_kept(*entry) && is_kept(source_entry) {
            // Another object's entry may match in the first variant alone.
            *entry = source_entry;
        } else if is_masked > 0 {
            weights[*entry as usize][source_entry as usize] += 1.0;
        }
    }
    let palettes: Vec<&Palette> = [proxy_palette]
        .into_iter()
        .chain(&source.palettes)
        .collect();
    let tracks = (0..=u8::MAX)
        .zip(&solved)
        .map(|(entry, &color)| -> Vec<Rgba> {
            let same_color = is_pixel_art
                .then(|| proxy_palette.iter().position(|&other| other == color))
                .flatten();
            if let Some(source_entry) = Some(usize::from(entry))
                .filter(|_| is_kept(entry))
                .or(same_color)
            {
                return source
                    .palettes
                    .iter()
                    .map(|palette| palette[source_entry])
                    .collect();
            }
            // A range's colours pass over all of its pixels.
            let group = new_ranges
                .iter()
                .find(|entries| entries.contains(&entry))
                .map_or(vec![entry], Clone::clone);
            let sum_weights = |source_entry: usize| {
                group
                    .iter()
                    .map(|&member| weights[member as usize][source_entry])
                    .sum::<f32>()
                    + 1e-6
            };
            relight_color(
                color,
                &palettes,
                &(0..proxy_palette.len())
                    .map(sum_weights)
                    .collect::<Vec<_>>(),
            )
            .split_off(1)
        });
    let tracks: Vec<_> = tracks.collect();
    if !is_pixel_art {
        replace_mismatched_pixels(&mut flowing, source, is_masked, &tracks);
    }
    SceneData {
        mode: Mode::Indexed,
        bitmap: flowing.bitmap,
        palettes: (0..source.palettes.len())
            .map(|index| tracks.iter().map(|track| track[index]).collect())
            .collect(),
        cycle_ranges: flowing.cycle_ranges,
        ..SceneData::clone(source)
    }
}

/// Moves each masked pixel whose entry suits only the first variant to the still entry that is
/// nearest in all of them. `tracks` has each entry's colour in every palette of `source`.
fn replace_mismatched_pixels(
    flowing: &mut SceneData,
    source: &Scene,
    is_masked: &Bitmap,
    tracks: &[Vec<Rgba>],
) {
    /// The luma by which a range may miss a pixel's own, beyond what it does in its best variant.
    const MAX_EXTRA_LUMA_ERROR: f32 = 20.0;
    let find_range = |entry: u8| {
        flowing
            .cycle_ranges
            .iter()
            .find(|range| range.is_animated() && range.entries().any(|other| other == entry))
    };
    let is_used = flowing.bitmap.find_used_indices();
    let still_entries: Vec<u8> = (0..=u8::MAX)
        .filter(|&entry| is_used[entry as usize] && find_range(entry).is_none())
        .collect();
    let select_entry = |entry: u8, source_entry: u8| {
        let expected = || {
            source
                .palettes
                .iter()
                .map(move |palette| palette[source_entry as usize])
        };
        if let Some(range) = find_range(entry) {
            let errors = expected().enumerate().map(|(index, color)| {
                let luma_sum: f32 = range
                    .entries()
                    .map(|member| tracks[member as usize][index].luma())
                    .sum();
                (luma_sum / range.entries().count() as f32 - color.luma()).abs()
            });
            let (min, max) = errors.fold((f32::MAX, 0.0f32), |(min, max), error| {
                (min.min(error), max.max(error))
            });
            if max - min <= MAX_EXTRA_LUMA_ERROR {
                return entry;
            }
        }
        let measure_error = |&&candidate: &&u8| -> u64 {
            let samples = expected()
                .zip(&tracks[candidate as usize])
                .flat_map(|(a, b)| {
                    [
                        a.r.abs_diff(b.r),
                        a.g.abs_diff(b.g),
                        a.b.abs_diff(b.b),
                        a.a.abs_diff(b.a),
                    ]
                });
            samples.map(|difference| u64::from(difference).pow(2)).sum()
        };
        still_entries
            .iter()
            .min_by_key(measure_error)
            .copied()
            .unwrap_or(entry)
    };
    let mut selected = rustc_hash::FxHashMap::default();
    let bitmap = Bitmap::from_fn(is_masked.size(), |x, y| {
        let pair = (flowing.bitmap[(x, y)], source.bitmap[(x, y)]);
        if is_masked[(x, y)] > 0 {
            *selected
                .entry(pair)
                .or_insert_with(|| select_entry(pair.0, pair.1))
        } else {
            pair.0
        }
    });
    flowing.bitmap = bitmap;
}
