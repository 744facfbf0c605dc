//! Grading: new variants of a scene's palette, such as a night, a flash or a team's colours.
//!
//! ```
//! use palweave::effect::grade::{Grade, Preset, grade};
//! use palweave::scene::SceneData;
//! use palweave::solve::Options;
//! use palweave::{Bitmap, Rgba, Scene, Size, Target};
//!
//! let bitmap = Bitmap::filled(Size::new(8, 8)?, 0);
//! let day = Scene::new(SceneData::still(Target::RGB24, bitmap, vec![Rgba::WHITE]))?;
//! let additions = [("night".to_owned(), Grade::Preset(Preset::Night))];
//! let moonlight = grade(day, &additions, None, &Options::default())?.scene.palettes[1][0];
//! assert!(moonlight.b > moonlight.r);
//! # Ok::<(), palweave::Error>(())
//! ```

mod glow;
mod preset;
mod reference;
mod snap;
mod swap;

pub use preset::Preset;

use super::Output;
use super::relight::relight_color;
use super::weave::Timing;
use crate::color::{Levels, Oklab, fade};
use crate::error::{GradeError, ensure};
use crate::scene::{Keyframe, Mode, Palette, SceneData};
use crate::solve::{Options, PaletteConstraints};
use crate::{Bitmap, Picture, Result, Rgba, Scene};
use reference::{EntryColors, LightStatistics};

/// How a variant's colours follow from the scene's first palette.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Grade {
    /// A named kind of light.
    Preset(Preset),
    /// Every colour moves this fraction of the way, from 0 to 1, towards one colour.
    Tint(Rgba, f32),
    /// The first colour of each pair becomes the second, and its shades follow it.
    Swap(Vec<(Rgba, Rgba)>),
    /// The light of a reference picture. If it shows the same view, it gives each entry's colour.
    Like(Picture),
    /// A repainted copy of the scene, or of one asset of a pack. Only the entries in it change.
    Repaint(Picture),
}

/// Adds a named variant to `scene` for each of `additions`, or replaces the one of that name.
///
/// Pixels in the `glow` mask keep their colours under presets, tints and references. Locked and
/// reserved entries never change.
pub fn grade(
    scene: Scene,
    additions: &[(String, Grade)],
    glow: Option<&Bitmap>,
    options: &Options,
) -> Result<Output> {
    let mut data = scene.into_data();
    ensure!(data.mode == Mode::Indexed, GradeError::NotIndexed);
    let constraints = PaletteConstraints::new(options)?;
    let mut warnings = Vec::new();
    super::range_colors::assign_entries_to_range_colors(&mut data)?;
    let size = data.bitmap.size();
    let is_glowing = match glow {
        Some(mask) if mask.size() != size => {
            return Err(GradeError::MaskSizeMismatch {
                mask_size: mask.size(),
                size,
            }
            .into());
        }
        Some(mask) => glow::split_glowing_entries(&mut data, mask, &constraints, &mut warnings)?,
        None => [false; 256],
    };
    data.metadata.variants = data.list_variants();
    let base = data.palettes[data.metadata.variants[0].palette].clone();
    for (name, grade) in additions {
        let mut palette = grade_palette(&data, &base, grade)?;
        let is_lighting = !matches!(grade, Grade::Swap(_) | Grade::Repaint(_));
        for (entry, color) in palette.iter_mut().enumerate() {
            let is_fixed = constraints
                .slots()
                .get(entry)
                .is_some_and(|slot| slot.fixed_color().is_some());
            let is_kept = is_fixed || base[entry].a == 0 || is_lighting && is_glowing[entry];
            *color = if is_kept {
                base[entry]
            } else {
                constraints.find_nearest_color(*color)
            };
        }
        add_variant(&mut data, name, palette);
    }
    Ok(Output {
        scene: Scene::new(data)?,
        stats: (),
        warnings,
    })
}

fn add_variant(data: &mut SceneData, name: &str, palette: Palette) {
    if let Some(variant) = data
        .metadata
        .variants
        .iter()
        .find(|variant| variant.name == name)
    {
        data.palettes[variant.palette] = palette;
        return;
    }
    let index = data.palettes.len();
    let default_key = Timing::default().build_timeline([None]).keys[0];
    if index == 1 {
        data.timeline.keys = vec![default_key];
    }
    // A day has a time for each of its variants, and a new one has none yet.
    if !data.has_times_of_day() {
        data.timeline.keys.push(Keyframe {
            palette: index,
            ..default_key
        });
    }
    data.palettes.push(palette);
    data.name_palette(index, name);
}

/// The palette that `grade` makes of `base`, which is a palette of `data`.
pub(crate) fn grade_palette(data: &SceneData, base: &Palette, grade: &Grade) -> Result<Palette> {
    let levels = data.target.levels;
    let transform_colors = |transform: &dyn Fn(Rgba) -> Option<Oklab>| -> Palette {
        let visible = base.iter().filter(|color| color.a > 0);
        let ideal_colors = visible
            .filter_map(|&color| Some((color, transform(color)?)))
            .collect();
        let snapped = snap::snap_distinct_colors(&ideal_colors, levels);
        base.iter()
            .map(|color| *snapped.get(color).unwrap_or(color))
            .collect()
    };
    Ok(match grade {
        Grade::Preset(preset) => transform_colors(&|color| Some(preset.apply(color.into()))),
        Grade::Tint(tint, amount) => {
            ensure!(
                (0.0..=1.0).contains(amount),
                GradeError::TintOutOfRange { amount: *amount }
            );
            let position = (amount * fade::END_POSITION as f32).round() as u32;
            let apply_tint = |&color: &Rgba| {
                fade::interpolate(
                    &Levels::BITS_8,
                    color,
                    Rgba {
                        a: color.a,
                        ..*tint
                    },
                    position,
                )
            };
            base.iter().map(apply_tint).collect()
        }
        Grade::Swap(pairs) => {
            let pairs: Vec<_> = pairs
                .iter()
                .map(|&(from, to)| (levels.snap(from), to))
                .collect();
            for pair in &pairs {
                let has_shade = base
                    .iter()
                    .any(|&color| color.a > 0 && swap::swap_shade(color, &[*pair]).is_some());
                ensure!(has_shade, GradeError::NoShadeToSwap { color: pair.0 });
            }
            let mut palette = transform_colors(&|color| swap::swap_shade(color, &pairs));
            for (color, source) in palette.iter_mut().zip(base) {
                if let Some(pair) = pairs
                    .iter()
                    .find(|pair| pair.0.channels() == source.channels())
                {
                    *color = Rgba {
                        a: source.a,
                        ..pair.1
                    };
                }
            }
            palette
        }
        Grade::Like(reference) => {
            let aligned = match_reference(data, reference).filter(EntryColors::is_aligned);
            if let Some(aligned) = aligned {
                return Ok(extend_entry_colors(base, &aligned.colors));
            }
            let own = LightStatistics::new(&Mode::Indexed.render_bitmap(&data.bitmap, base));
            let (own, reference) = own
                .zip(LightStatistics::new(reference))
                .ok_or(GradeError::TransparentReference)?;
            transform_colors(&|color| Some(own.transfer_color(color.into(), &reference)))
        }
        Grade::Repaint(copy) => {
            let colors = match_reference(data, copy)
                .ok_or(GradeError::RepaintSizeMismatch { size: copy.size() })?
                .colors;
            base.iter()
                .zip(colors)
                .map(|(&own, color)| Rgba {
                    a: own.a,
                    ..color.unwrap_or(own)
                })
                .collect()
        }
    })
}

/// The colours of `reference` for each entry, over the whole bitmap or over the asset of its size
/// that it matches best. `None` if nothing has its size.
fn match_reference(data: &SceneData, reference: &Picture) -> Option<EntryColors> {
    let size = reference.size();
    let whole = [0, 0, data.bitmap.width(), data.bitmap.height()];
    let assets = data.metadata.assets.iter();
    let rects = assets.flat_map(|asset| {
        [asset.rect]
            .into_iter()
            .chain(asset.frames.first().map(|frame| frame.rect))
    });
    let candidates = rects
        .chain([whole])
        .filter(|rect| rect[2..] == [size.width(), size.height()])
        .map(|[left, top, ..]| {
            let bitmap = data.bitmap.crop(left as isize, top as isize, size, 0);
            let pixels = bitmap.pixels().iter().zip(reference.pixels());
            let outline_error = pixels
                .filter(|&(&entry, color)| {
                    (data.palettes[0][entry as usize].a == 0) != (color.a == 0)
                })
                .count();
            (outline_error, EntryColors::new(&bitmap, reference))
        });
    let best = candidates.min_by(|a, b| {
        a.0.cmp(&b.0)
            .then(b.1.explained_fraction.total_cmp(&a.1.explained_fraction))
    });
    best.map(|best| best.1)
}

/// The known `colors` of entries, with each other entry of `base` changed as its neighbours are.
fn extend_entry_colors(base: &Palette, colors: &[Option<Rgba>]) -> Palette {
    let known: Palette = base
        .iter()
        .zip(colors)
        .map(|(&own, color)| Rgba {
            a: own.a,
            ..color.unwrap_or(own)
        })
        .collect();
    let weights: Vec<f32> = colors
        .iter()
        .map(|color| f32::from(color.is_some()))
        .collect();
    let extend = |entry: usize| {
        if colors[entry].is_some() {
            known[entry]
        } else {
            relight_color(base[entry], &[base, &known], &weights)[1]
        }
    };
    (0..base.len()).map(extend).collect()
}
