//! Manual edits to a scene: colours, ramps, ranges and cycling strokes.
//!
//! ```
//! use palweave::effect::retouch::{Ramp, RangeEdit, RetouchOptions, RangeSelector, Stroke, retouch};
//! use palweave::{Bitmap, Rgba, Scene, Size, Target, scene::SceneData};
//!
//! let bitmap = Bitmap::filled(Size::new(8, 1)?, 0);
//! let still = Scene::new(SceneData::still(Target::RGB24, bitmap, vec![Rgba::BLACK]))?;
//! let selector = RangeSelector::Entries(1, 4);
//! let options = RetouchOptions {
//!     ramps: vec![Ramp { entry_bounds: (1, 4), colors: vec![Rgba::rgb(0, 0, 99), Rgba::WHITE] }],
//!     ranges: vec![RangeEdit { selector, rate: Some(8.0), motion: None, blend: None }],
//!     strokes: vec![Stroke { selector, width: 1, path: "1,0:6,0".parse()? }],
//!     ..RetouchOptions::default()
//! };
//! assert_eq!(retouch(still, &options)?.scene.bitmap.pixels(), [0, 1, 2, 3, 4, 1, 2, 0]);
//! # Ok::<(), palweave::Error>(())
//! ```

use super::path::Path;
use super::relight::relight_color;
use crate::color::{Levels, fade};
use crate::effect::Output;
use crate::error::{EffectError, ensure};
use crate::scene::{CycleRange, Mode, Motion, SceneData};
use crate::{Bitmap, Result, Rgba, Scene};
use std::collections::HashMap;

/// The rate of a new range, in steps a second.
const DEFAULT_RATE: f64 = 12.0;
/// The maximum stroke width, in pixels.
const MAX_STROKE_WIDTH: usize = 64;

/// Identifies a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeSelector {
    /// The index of one of the scene's ranges.
    Index(usize),
    /// The lowest and highest entry, inclusive.
    Entries(u8, u8),
}

/// A new colour for an entry.
#[derive(Clone, Copy, Debug)]
pub struct Recolor {
    /// The palette index; `None` changes every palette.
    pub palette: Option<usize>,
    /// The entry to change.
    pub entry: u8,
    /// The new colour.
    pub color: Rgba,
}

/// A gradient written to consecutive entries. Pixels that used them are remapped to the nearest
/// static entry.
#[derive(Clone, Debug)]
pub struct Ramp {
    /// The lowest and highest entry. The palette grows to hold them.
    pub entry_bounds: (u8, u8),
    /// The gradient stops, evenly spaced from the lowest entry to the highest.
    pub colors: Vec<Rgba>,
}

/// A range to change, or to add if the scene has none with these entries.
#[derive(Clone, Copy, Debug)]
pub struct RangeEdit {
    /// The range to change or add.
    pub selector: RangeSelector,
    /// The new rate, in steps a second.
    pub rate: Option<f64>,
    /// The new direction of rotation.
    pub motion: Option<Motion>,
    /// Whether colours are interpolated between steps.
    pub blend: Option<bool>,
}

/// A polyline painted with a range's entries in sequence. A forward range moves from its first
/// point to its last.
#[derive(Clone, Debug)]
pub struct Stroke {
    /// The range whose entries are painted.
    pub selector: RangeSelector,
    /// The width in pixels, from 1 to 64.
    pub width: usize,
    /// The polyline. Its closing segment is not painted.
    pub path: Path,
}

/// The edits, which are applied in field order.
#[derive(Clone, Debug, Default)]
pub struct RetouchOptions {
    /// Gradients to write to the palette.
    pub ramps: Vec<Ramp>,
    /// Entries to recolour.
    pub colors: Vec<Recolor>,
    /// Ranges to change or add.
    pub ranges: Vec<RangeEdit>,
    /// Strokes to paint; later ones cover earlier ones.
    pub strokes: Vec<Stroke>,
}

/// Applies the edits in `options` and preserves the rest of `scene`.
pub fn retouch(scene: Scene, options: &RetouchOptions) -> Result<Output> {
    let mut data = scene.into_data();
    let changes_bitmap = !options.ramps.is_empty() || !options.strokes.is_empty();
    let is_editable = data.mode == Mode::Indexed && !data.blit_sequence.is_animated();
    ensure!(
        is_editable || !changes_bitmap,
        EffectError::BitmapNotEditable
    );
    apply_ramps(&mut data, &options.ramps)?;
    for change in &options.colors {
        apply_recolor(&mut data, change)?;
    }
    for edit in &options.ranges {
        let range_index =
            find_range_index(&data, edit.selector)?.unwrap_or(data.cycle_ranges.len());
        if let RangeSelector::Entries(low, high) = edit.selector
            && range_index == data.cycle_ranges.len()
        {
            data.cycle_ranges
                .push(CycleRange::from_bounds(low, high, DEFAULT_RATE));
        }
        let range = &mut data.cycle_ranges[range_index];
        range.rate = edit.rate.unwrap_or(range.rate);
        range.motion = edit.motion.unwrap_or(range.motion);
        range.blend = edit.blend.unwrap_or(range.blend);
    }
    for stroke in &options.strokes {
        let entries: Vec<u8> = match (find_range_index(&data, stroke.selector)?, stroke.selector) {
            (None, RangeSelector::Entries(low, high)) => (low..=high).collect(),
            (range_index, _) => (range_index
                .iter()
                .flat_map(|&n| data.cycle_ranges[n].entries()))
            .collect(),
        };
        paint_stroke(&mut data.bitmap, stroke, &entries)?;
    }
    Scene::new(data).map(Output::from)
}

fn check_entry(data: &SceneData, entry: u8) -> Result<()> {
    let entry_count = data.palettes[0].len();
    ensure!(
        usize::from(entry) < entry_count,
        EffectError::NoSuchEntry { entry, entry_count }
    );
    Ok(())
}

/// The index of the range that `selector` identifies, or `None` if its entries are not yet a range.
fn find_range_index(data: &SceneData, selector: RangeSelector) -> Result<Option<usize>> {
    match selector {
        RangeSelector::Index(range_index) => {
            let range_count = data.cycle_ranges.len();
            ensure!(
                range_index < range_count,
                EffectError::NoSuchRange {
                    range_index,
                    range_count
                }
            );
            Ok(Some(range_index))
        }
        RangeSelector::Entries(low, high) => {
            ensure!(low < high, EffectError::InvalidEntryBounds { low, high });
            check_entry(data, high)?;
            let has_bounds = |range: &CycleRange| range.contiguous_span() == Some((low, high));
            Ok(data.cycle_ranges.iter().position(has_bounds))
        }
    }
}

fn apply_recolor(data: &mut SceneData, change: &Recolor) -> Result<()> {
    check_entry(data, change.entry)?;
    let palette_count = data.palettes.len();
    let palette_indices = change
        .palette
        .map_or(0..=palette_count - 1, |index| index..=index);
    let palette_index = *palette_indices.end();
    ensure!(
        palette_index < palette_count,
        EffectError::NoSuchPalette {
            palette_index,
            palette_count
        }
    );
    for palette in &mut data.palettes[palette_indices] {
        palette[usize::from(change.entry)] = change.color;
    }
    Ok(())
}

fn apply_ramps(data: &mut SceneData, ramps: &[Ramp]) -> Result<()> {
    let mut is_in_ramp = [false; 256];
    for Ramp {
        entry_bounds,
        colors,
    } in ramps
    {
        let ((low, high), target) = (*entry_bounds, data.target);
        ensure!(low < high, EffectError::InvalidEntryBounds { low, high });
        ensure!(!colors.is_empty(), EffectError::EmptyRamp { low, high });
        ensure!(
            usize::from(high) < target.entry_count,
            EffectError::RampExceedsTarget {
                entry: high,
                target: target.name,
                entry_count: target.entry_count
            }
        );
        is_in_ramp[usize::from(low)..=usize::from(high)].fill(true);
    }
    move_ramp_pixels_to_new_entries(data, &is_in_ramp);
    remap_ramp_pixels(data, &is_in_ramp)?;
    // A ramp has its given colours in the first variant, and takes the light of each other one.
    let original_palettes = data.palettes.clone();
    let base = &original_palettes[data.list_variants()[0].palette];
    let palettes: Vec<_> = [base].into_iter().chain(&original_palettes).collect();
    let weights = data.bitmap.find_used_indices().map(f32::from);
    for Ramp {
        entry_bounds,
        colors,
    } in ramps
    {
        let (low, high) = (usize::from(entry_bounds.0), usize::from(entry_bounds.1));
        let end = fade::END_POSITION as usize;
        let gradient = (0..=high - low).map(|step| {
            let position = step * (colors.len() - 1) * end / (high - low);
            let (from, to) = (colors[position / end], colors[position.div_ceil(end)]);
            fade::interpolate(&Levels::BITS_8, from, to, (position % end) as u32)
        });
        let tracks: Vec<_> = gradient
            .map(|color| relight_color(color, &palettes, &weights))
            .collect();
        for (index, palette) in data.palettes.iter_mut().enumerate() {
            palette.resize(palette.len().max(high + 1), Rgba::BLACK);
            palette.splice(low..=high, tracks.iter().map(|track| track[index + 1]));
        }
    }
    Ok(())
}

/// Copies the used entries of a ramp past the end of the palette, as far as the target has room,
/// so that their pixels keep their colours.
fn move_ramp_pixels_to_new_entries(data: &mut SceneData, is_in_ramp: &[bool; 256]) {
    let is_used = data.bitmap.find_used_indices();
    let displaced = (0..256).filter(|&entry| is_in_ramp[entry] && is_used[entry]);
    let spare =
        (data.palettes[0].len()..data.target.entry_count).filter(|&entry| !is_in_ramp[entry]);
    let mut new_entries: [u8; 256] = std::array::from_fn(|entry| entry as u8);
    for (entry, new_entry) in displaced.zip(spare) {
        for palette in &mut data.palettes {
            palette.resize(new_entry, Rgba::BLACK);
            palette.push(palette[entry]);
        }
        new_entries[entry] = new_entry as u8;
    }
    data.bitmap = data.bitmap.map(|entry| new_entries[usize::from(entry)]);
}

/// Remaps each pixel of a ramp's entries to the static entry that is nearest over all palettes.
fn remap_ramp_pixels(data: &mut SceneData, is_in_ramp: &[bool; 256]) -> Result<()> {
    let mut is_excluded = *is_in_ramp;
    let animated_ranges = data.cycle_ranges.iter().filter(|range| range.is_animated());
    for entry in animated_ranges.flat_map(CycleRange::entries) {
        is_excluded[usize::from(entry)] = true;
    }
    let is_used = data.bitmap.find_used_indices();
    let distance = |a: usize, b: usize| -> u64 {
        let squared_difference = |x: u8, y: u8| u64::from(x.abs_diff(y)).pow(2);
        let pairs = data.palettes.iter().map(|p| (p[a], p[b]));
        pairs
            .map(|(a, b)| {
                3 * squared_difference(a.r, b.r)
                    + 6 * squared_difference(a.g, b.g)
                    + squared_difference(a.b, b.b)
                    + 20 * squared_difference(a.a, b.a)
            })
            .sum()
    };
    let mut new_entries: [u8; 256] = std::array::from_fn(|entry| entry as u8);
    for entry in (0..256).filter(|&entry| is_in_ramp[entry] && is_used[entry]) {
        // An unused entry may be reserved by the user's program, so it is not a candidate.
        let nearest = (0..256)
            .filter(|&other| is_used[other] && !is_excluded[other])
            .min_by_key(|&other| distance(entry, other));
        new_entries[entry] =
            nearest.ok_or(EffectError::NoStaticEntry { entry: entry as u8 })? as u8;
    }
    for index in data.bitmap.pixels_mut() {
        *index = new_entries[usize::from(*index)];
    }
    Ok(())
}

fn paint_stroke(bitmap: &mut Bitmap, stroke: &Stroke, entries: &[u8]) -> Result<()> {
    let width = stroke.width;
    EffectError::check_bounds("stroke width", width, 1..=MAX_STROKE_WIDTH)?;
    ensure!(!entries.is_empty(), EffectError::EmptyStrokeRange);
    // The centre of a brush of even width lies between pixels.
    let (radius, center_offset) = (
        width as i32 / 2,
        if width.is_multiple_of(2) { -0.5 } else { 0.0 },
    );
    let brush: Vec<([i32; 2], [f64; 2])> = (0..width * width)
        .map(|n| [(n % width) as i32 - radius, (n / width) as i32 - radius])
        .map(|offset| (offset, offset.map(|v| f64::from(v) - center_offset)))
        .filter(|(_, [x, y])| x.hypot(*y) <= width as f64 / 2.0 - 0.1)
        .collect();
    // Each pixel takes its phase from the nearest sample of the polyline.
    let mut min_distances: HashMap<(usize, usize), f64> = HashMap::new();
    for (position, direction, arc_length) in rasterize_polyline(stroke.path.points(), width == 1) {
        for (offset, [dx, dy]) in &brush {
            let (x, y) = (position[0] + offset[0], position[1] + offset[1]);
            if bitmap.get(x as isize, y as isize).is_none() {
                continue;
            }
            let pixel = (x as usize, y as usize);
            let distance = dx * dx + dy * dy;
            let min_distance = min_distances.entry(pixel).or_insert(f64::INFINITY);
            if distance < *min_distance {
                *min_distance = distance;
                let projection =
                    f64::from(offset[0]) * direction[0] + f64::from(offset[1]) * direction[1];
                let phase = (arc_length + projection)
                    .round()
                    .rem_euclid(entries.len() as f64);
                bitmap[pixel] = entries[phase as usize];
            }
        }
    }
    Ok(())
}

/// The position, unit direction and arc length of each pixel on a polyline. With `is_thin`, arc
/// length counts pixels, so that a diagonal skips no entry.
fn rasterize_polyline(points: &[[i32; 2]], is_thin: bool) -> Vec<([i32; 2], [f64; 2], f64)> {
    let mut samples = vec![(points[0], [0.0; 2], 0.0)];
    let mut arc_length = 0.0;
    for pair in points.windows(2).filter(|pair| pair[0] != pair[1]) {
        let delta = [0, 1].map(|axis| f64::from(pair[1][axis] - pair[0][axis]));
        let (length, step_count) = (delta[0].hypot(delta[1]), delta[0].abs().max(delta[1].abs()));
        let direction = delta.map(|v| v / length);
        if samples.len() == 1 {
            samples[0].1 = direction;
        }
        for step in 1..=step_count as usize {
            let fraction = step as f64 / step_count;
            let position =
                [0, 1].map(|axis| pair[0][axis] + (delta[axis] * fraction).round() as i32);
            arc_length += if is_thin { 1.0 } else { length / step_count };
            samples.push((position, direction, arc_length));
        }
    }
    samples
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Size, Target};

    fn create_grey_scene(bitmap: Bitmap) -> Scene {
        let palette = (0..8).map(|v| Rgba::rgb(v * 30, v * 30, v * 30)).collect();
        Scene::new(SceneData::still(Target::RGB24, bitmap, palette)).unwrap()
    }

    fn create_rate_edit(selector: RangeSelector, rate: f64) -> RangeEdit {
        RangeEdit {
            selector,
            rate: Some(rate),
            motion: None,
            blend: None,
        }
    }

    #[test]
    fn stroke_cycles_along_its_path_with_equal_phase_across_its_width() {
        let selector = RangeSelector::Entries(4, 7);
        let options = RetouchOptions {
            ranges: vec![create_rate_edit(selector, 1.0)],
            strokes: vec![Stroke {
                selector,
                width: 3,
                path: "20,2:-5,2".parse().unwrap(),
            }],
            ..RetouchOptions::default()
        };
        let scene = retouch(
            create_grey_scene(Bitmap::filled(Size::new_unchecked(12, 5), 0)),
            &options,
        )
        .unwrap()
        .scene;
        let (before, after) = (scene.render(0.0), scene.render(1.0));
        assert_eq!(before.row(2)[1..], after.row(2)[..11]);
        assert_ne!(before.row(2), after.row(2));
        assert_eq!(scene.bitmap.row(1), scene.bitmap.row(3));
        assert_eq!(scene.bitmap.row(0), [0; 12]);
    }

    #[test]
    fn ramp_moves_pixels_to_new_entries_or_else_to_the_nearest() {
        let options = RetouchOptions {
            ramps: vec![Ramp {
                entry_bounds: (6, 8),
                colors: vec![Rgba::BLACK, Rgba::rgb(200, 0, 0)],
            }],
            ..RetouchOptions::default()
        };
        let bitmap = Bitmap::new(Size::new_unchecked(4, 1), vec![0, 4, 6, 7]).unwrap();
        // Paint programs save ranges with rate 0, whose entries count as static.
        let data = SceneData {
            cycle_ranges: vec![CycleRange::from_bounds(0, 4, 0.0)],
            ..create_grey_scene(bitmap).into_data()
        };
        let scene = retouch(Scene::new(data.clone()).unwrap(), &options)
            .unwrap()
            .scene;
        assert_eq!(scene.bitmap.pixels(), [0, 4, 9, 10]);
        let reds: Vec<_> = scene.palettes[0][5..].iter().map(|c| c.r).collect();
        assert_eq!(reds, [150, 0, 100, 200, 180, 210]);

        let mut full = data;
        full.palettes[0].resize(256, Rgba::WHITE);
        let scene = retouch(Scene::new(full).unwrap(), &options).unwrap().scene;
        assert_eq!(scene.bitmap.pixels(), [0, 4, 4, 4]);
    }

    #[test]
    fn range_edit_updates_matching_range_or_adds_one() {
        let apply_edits = |ranges| {
            let options = RetouchOptions {
                ranges,
                ..RetouchOptions::default()
            };
            retouch(
                create_grey_scene(Bitmap::filled(Size::new_unchecked(1, 1), 0)),
                &options,
            )
        };
        let scene = apply_edits(vec![
            create_rate_edit(RangeSelector::Entries(0, 3), 1.0),
            create_rate_edit(RangeSelector::Entries(4, 7), 2.0),
            create_rate_edit(RangeSelector::Entries(0, 3), 3.0),
            create_rate_edit(RangeSelector::Index(1), 4.0),
        ]);
        let expected = [
            CycleRange::from_bounds(0, 3, 3.0),
            CycleRange::from_bounds(4, 7, 4.0),
        ];
        assert_eq!(scene.unwrap().scene.cycle_ranges, expected);
        for (selector, expected) in [
            (
                RangeSelector::Index(0),
                EffectError::NoSuchRange {
                    range_index: 0,
                    range_count: 0,
                },
            ),
            (
                RangeSelector::Entries(4, 8),
                EffectError::NoSuchEntry {
                    entry: 8,
                    entry_count: 8,
                },
            ),
            (
                RangeSelector::Entries(2, 2),
                EffectError::InvalidEntryBounds { low: 2, high: 2 },
            ),
        ] {
            let actual = apply_edits(vec![create_rate_edit(selector, 1.0)]).unwrap_err();
            assert!(
                matches!(actual, crate::Error::Effect(error) if error == expected),
                "{selector:?}"
            );
        }
    }
}
