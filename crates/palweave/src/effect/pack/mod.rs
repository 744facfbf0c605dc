//! Packs: any number of assets on one palette, as one scene with named rectangles.

mod layout;
mod loops;

use super::Output;
use crate::error::{GradeError, PictureError, ensure};
use crate::picture::{Asset, AssetFrame, SheetLayout, Tag};
use crate::scene::{Cell, CycleRange, Mode, Palette, SceneData};
use crate::solve::{self, Options, PaletteConstraints};
use crate::warning::GradeWarning;
use crate::{
    Bitmap, Document, Frames, Grid, Picture, Result, Rgba, Scene, Size, Target, Warning, limits,
};
use loops::{PackPixel, RangePool, normalize_color};
use rustc_hash::{FxHashMap, FxHashSet};

/// One input of a pack.
#[derive(Clone, Debug)]
pub struct PackSource {
    /// The asset's name.
    pub name: String,
    /// A picture, a cycling picture, a loop, or a sprite's frames with tags.
    pub document: Document,
    /// The grid of a picture that is a sprite sheet, and the duration of each of its frames.
    pub sheet: Option<(SheetLayout, f64)>,
}

/// The statistics of [`pack`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PackStats {
    /// Whether every pixel keeps its colour, on the target's levels.
    pub is_exact: bool,
}

/// An asset's pixels, with its rectangles relative to its own corner.
struct PackedAsset {
    pixels: Grid<PackPixel>,
    frames: Vec<AssetFrame>,
    tags: Vec<Tag>,
}

/// Puts `sources` into one atlas with one palette and one transparent entry.
///
/// The palette starts with the allowed colours of `options`, in their order, or else with the
/// palette that the indexed sources share. Loops become ranges while at most `max_ranges` fit. The
/// scene is for [`Target::RGB24`], with its colours on the levels of `options.target`; locks and
/// reservations limit its entry count, but are not yet placed.
pub fn pack(
    sources: &[PackSource],
    max_ranges: Option<usize>,
    options: &Options,
) -> Result<Output<PackStats>> {
    ensure!(!sources.is_empty(), PictureError::NoPictures);
    let mut names = FxHashSet::default();
    for PackSource { name, .. } in sources {
        ensure!(
            names.insert(name.to_lowercase()),
            GradeError::DuplicateAssetName { name: name.clone() }
        );
    }
    let max_entries = PaletteConstraints::new(options)?.free_count();
    let shared_palette = find_shared_palette(sources, options);
    let mut warnings = Vec::new();
    let (assets, pool) = convert_sources(
        sources,
        shared_palette.as_ref(),
        max_entries,
        max_ranges,
        options,
        &mut warnings,
    )?;

    let sizes: Vec<Size> = assets.iter().map(|asset| asset.pixels.size()).collect();
    let (size, positions) = layout::place_rectangles(&sizes)?;
    limits::check_frames(size.area(), 1)?;
    let mut atlas = Grid::filled(size, PackPixel::Color(Rgba::TRANSPARENT));
    for (asset, &[left, top]) in assets.iter().zip(&positions) {
        for (row, y) in asset.pixels.rows().zip(top..) {
            atlas.row_mut(y)[left..][..row.len()].copy_from_slice(row);
        }
    }
    let still_budget = max_entries.saturating_sub(pool.colors.len()).max(1);
    let (mut data, is_exact) = index_atlas(
        atlas,
        shared_palette,
        pool,
        still_budget,
        options,
        &mut warnings,
    )?;
    let placed = sources.iter().zip(assets).zip(positions);
    data.metadata.assets = placed
        .map(|((source, mut asset), [left, top])| {
            for frame in &mut asset.frames {
                (frame.rect[0], frame.rect[1]) = (frame.rect[0] + left, frame.rect[1] + top);
            }
            let rect = [left, top, asset.pixels.width(), asset.pixels.height()];
            Asset {
                name: source.name.clone(),
                rect,
                frames: asset.frames,
                tags: asset.tags,
            }
        })
        .collect();
    Ok(Output {
        scene: Scene::new(data)?,
        stats: PackStats { is_exact },
        warnings,
    })
}

/// The scene of `source`, if it is indexed and has one palette.
fn get_indexed_scene(source: &PackSource) -> Option<&Scene> {
    source
        .document
        .as_scene()
        .filter(|scene| scene.mode == Mode::Indexed && scene.palettes.len() == 1)
}

/// The palette whose entry numbers the pack keeps.
fn find_shared_palette(sources: &[PackSource], options: &Options) -> Option<Palette> {
    let mut palettes = sources
        .iter()
        .filter_map(get_indexed_scene)
        .map(|scene| &scene.palettes[0]);
    let first = palettes
        .next()
        .filter(|&first| palettes.all(|palette| palette == first));
    let is_complete = sources
        .iter()
        .all(|source| get_indexed_scene(source).is_some());
    // A padded palette would leave no room for the colours of the other sources.
    let leaves_room =
        |palette: &&Palette| is_complete || palette.len() <= options.target.entry_count / 2;
    options
        .allowed_colors
        .clone()
        .or(first.filter(leaves_room).cloned())
}

fn convert_sources(
    sources: &[PackSource],
    shared_palette: Option<&Palette>,
    max_entries: usize,
    max_ranges: Option<usize>,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<(Vec<PackedAsset>, RangePool)> {
    // Every source starts as a picture or a strip of frames, which counts the colours to spare.
    let assets = crate::parallel::try_map(sources, |source| {
        lay_out_frames(source, shared_palette, options.target)
    });
    let mut assets = assets?;
    let colors: FxHashSet<Rgba> = assets
        .iter()
        .flat_map(|asset| list_colors(&asset.pixels))
        .collect();
    let missing_count = colors
        .iter()
        .filter(|color| shared_palette.is_none_or(|palette| !palette.contains(color)))
        .count();
    let has_transparent = colors.contains(&Rgba::TRANSPARENT)
        || shared_palette.is_some_and(|palette| palette.iter().any(|color| color.a == 0));
    let new_count = if options.allowed_colors.is_some() {
        1
    } else {
        missing_count + usize::from(!has_transparent)
    };
    let still_count = shared_palette.map_or(0, Vec::len) + new_count;
    // Colours that cannot all fit anyway still leave a quarter of the entries to the ranges.
    let range_budget = max_entries
        .checked_sub(still_count)
        .unwrap_or(max_entries / 4);

    let mut pool = RangePool::default();
    for (source, asset) in sources.iter().zip(&mut assets) {
        let cycling = get_indexed_scene(source)
            .filter(|scene| scene.cycle_ranges.iter().any(CycleRange::is_animated));
        if let Some(scene) = cycling {
            let palette = scene.palettes[0]
                .iter()
                .map(|&color| options.target.levels.snap(color))
                .collect();
            let Some(indices) = pool.insert_ranges(
                &scene.cycle_ranges,
                &palette,
                range_budget.max(max_entries * 3 / 4),
            ) else {
                warnings.push(
                    Warning::from(crate::warning::PipelineWarning::RangesIgnored)
                        .with_path(&source.name),
                );
                continue;
            };
            for (pixel, &entry) in asset
                .pixels
                .pixels_mut()
                .iter_mut()
                .zip(scene.bitmap.pixels())
            {
                *pixel = indices[entry as usize].map_or(*pixel, PackPixel::Cycling);
            }
        } else if asset.frames.len() > 1
            && asset.tags.is_empty()
            && source.sheet.is_none()
            && !source.document.plays_once()
        {
            let mut frames = source.document.clone().into_frames()?.into_vec();
            for frame in &mut frames {
                frame.picture = frame.picture.map(|color| snap_color(color, options.target));
            }
            match pool.insert_loop(
                &Frames::new(frames)?,
                range_budget,
                max_ranges.unwrap_or(usize::MAX),
            ) {
                Some(pixels) => (asset.pixels, asset.frames) = (pixels, Vec::new()),
                None => warnings.push(
                    GradeWarning::LoopPackedAsSheet {
                        name: source.name.clone(),
                    }
                    .into(),
                ),
            }
        }
    }
    Ok((assets, pool))
}

fn snap_color(color: Rgba, target: &Target) -> Rgba {
    let color = if target.has_alpha {
        color
    } else {
        color.to_binary_alpha(color.a < 128)
    };
    normalize_color(target.levels.snap(color))
}

/// The distinct still colours of `pixels`, in order of appearance.
fn list_colors(pixels: &Grid<PackPixel>) -> Vec<Rgba> {
    let mut seen = FxHashSet::default();
    let runs = pixels.pixels().chunk_by(PackPixel::eq);
    runs.filter_map(|run| match run[0] {
        PackPixel::Color(color) => seen.insert(color).then_some(color),
        _ => None,
    })
    .collect()
}

/// The pixels and the duration of each frame of `source`.
fn list_frames(
    source: &PackSource,
    shared_palette: Option<&Palette>,
    target: &Target,
) -> Result<Vec<(Grid<PackPixel>, f64)>> {
    let to_pixel = |color: Rgba| PackPixel::Color(snap_color(color, target));
    let indexed = get_indexed_scene(source);
    let own_palette = indexed.map(|scene| &scene.palettes[0]);
    let to_indexed_pixel = |entry: u8| {
        let color = own_palette.map_or(Rgba::BLACK, |palette| palette[entry as usize]);
        let is_shared = color.a > 0
            && shared_palette.is_some_and(|palette| palette.get(entry as usize) == Some(&color));
        if is_shared {
            PackPixel::Entry(entry)
        } else {
            to_pixel(color)
        }
    };
    let has_tags = source
        .document
        .metadata()
        .is_some_and(|metadata| !metadata.tags.is_empty());
    let frames: Vec<(Grid<PackPixel>, f64)> = match indexed
        .map(|scene| (scene, scene.list_discrete_frames()))
    {
        Some((scene, Some(frames))) if scene.blit_sequence.is_animated() || has_tags => {
            let mut playhead = scene.playhead();
            frames
                .iter()
                .map(|(time, segment)| (playhead.seek(*time).map(to_indexed_pixel), segment.hold))
                .collect()
        }
        Some((scene, _)) if !scene.blit_sequence.is_animated() => {
            vec![(scene.bitmap.map(to_indexed_pixel), 1.0)]
        }
        _ => {
            let frames = source.document.clone().into_frames()?;
            frames
                .iter()
                .map(|frame| (frame.picture.map(to_pixel), frame.duration.unwrap_or(1.0)))
                .collect()
        }
    };
    Ok(frames)
}

/// `source` as one picture: an animation's frames go side by side, in rows if they are many.
fn lay_out_frames(
    source: &PackSource,
    shared_palette: Option<&Palette>,
    target: &Target,
) -> Result<PackedAsset> {
    const MAX_STRIP_WIDTH: usize = 2048;
    let tags = source
        .document
        .metadata()
        .map(|metadata| metadata.tags.clone())
        .unwrap_or_default();
    let frames = list_frames(source, shared_palette, target)?;
    let cell = frames[0].0.size();
    let is_sheet = frames.len() == 1 && source.sheet.is_some();
    let rects = match source.sheet.filter(|_| is_sheet) {
        Some((layout, duration)) => {
            let is_visible = |pixel| pixel != PackPixel::Color(Rgba::TRANSPARENT);
            let (cell_count, cells) = (
                layout.cut_cells(&frames[0].0, is_visible)?.len(),
                layout.list_cells(cell)?,
            );
            cells
                .into_iter()
                .take(cell_count)
                .map(|rect| {
                    (
                        [rect.left, rect.top, rect.size.width(), rect.size.height()],
                        duration,
                    )
                })
                .collect()
        }
        None if frames.len() == 1 => Vec::new(),
        None => {
            let column_count = (MAX_STRIP_WIDTH / cell.width()).clamp(1, frames.len());
            let get_rect = |index: usize| {
                [
                    index % column_count * cell.width(),
                    index / column_count * cell.height(),
                    cell.width(),
                    cell.height(),
                ]
            };
            frames
                .iter()
                .enumerate()
                .map(|(index, frame)| (get_rect(index), frame.1))
                .collect()
        }
    };
    let pixels = if frames.len() == 1 {
        frames[0].0.clone()
    } else {
        let get_extent = |axis: usize| {
            rects
                .iter()
                .map(|(rect, _)| rect[axis] + rect[axis + 2])
                .max()
                .unwrap_or(1)
        };
        let column_count = get_extent(0) / cell.width();
        Grid::from_fn(Size::new(get_extent(0), get_extent(1))?, |x, y| {
            let frame = frames.get(y / cell.height() * column_count + x / cell.width());
            frame.map_or(PackPixel::Color(Rgba::TRANSPARENT), |frame| {
                frame.0[(x % cell.width(), y % cell.height())]
            })
        })
    };
    let tags = tags
        .into_iter()
        .filter(|tag| tag.to < rects.len())
        .collect();
    Ok(PackedAsset {
        pixels,
        frames: rects
            .into_iter()
            .map(|(rect, duration)| AssetFrame { rect, duration })
            .collect(),
        tags,
    })
}

/// Numbers the colours of `atlas`: the shared palette, then new colours, then the ranges. Also
/// returns whether no colour changed.
fn index_atlas(
    mut atlas: Grid<PackPixel>,
    shared_palette: Option<Palette>,
    pool: RangePool,
    still_budget: usize,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<(SceneData, bool)> {
    let snap = |color: Rgba| Rgba {
        a: snap_color(color, options.target).a,
        ..options.target.levels.snap(color)
    };
    let mut palette: Palette = shared_palette
        .unwrap_or_default()
        .into_iter()
        .map(snap)
        .collect();
    let mut colors = list_colors(&atlas);
    if !palette.iter().any(|color| color.a == 0) {
        match palette.len() {
            // A full palette has its transparent colour first, as consoles and editors assume.
            length if length >= still_budget && colors.contains(&Rgba::TRANSPARENT) => {
                palette[0].a = 0;
            }
            length if length >= still_budget => {}
            _ => palette.push(Rgba::TRANSPARENT),
        }
    }
    colors.retain(|color| color.a > 0 && !palette.contains(color));
    let is_fixed = options.allowed_colors.is_some();
    let is_exact =
        colors.is_empty() && is_fixed || !is_fixed && palette.len() + colors.len() <= still_budget;
    if !is_exact {
        let picture = atlas.map(|pixel| match pixel {
            PackPixel::Color(color) => color,
            PackPixel::Entry(entry) => normalize_color(palette[entry as usize]),
            PackPixel::Cycling(_) => Rgba::TRANSPARENT,
        });
        let allowed_colors = is_fixed.then(|| {
            palette
                .iter()
                .copied()
                .filter(|color| color.a > 0)
                .collect()
        });
        let reduced = reduce_colors(
            &picture,
            if is_fixed { 256 } else { still_budget },
            allowed_colors,
            options,
        )?;
        for (pixel, &color) in atlas.pixels_mut().iter_mut().zip(reduced.pixels()) {
            match *pixel {
                PackPixel::Cycling(_) => {}
                PackPixel::Entry(_) if is_fixed => {}
                PackPixel::Color(own) if is_fixed && palette.contains(&own) => {}
                _ => *pixel = PackPixel::Color(normalize_color(color)),
            }
        }
        warnings.push(Warning::from(if is_fixed {
            GradeWarning::ColorsOutsidePalette {
                color_count: colors.len(),
            }
        } else {
            GradeWarning::PackColorsReduced {
                color_count: palette.len() + colors.len(),
                entry_count: still_budget,
            }
        }));
        if !is_fixed {
            palette = vec![Rgba::TRANSPARENT];
        }
        colors = list_colors(&atlas);
        colors.retain(|color| color.a > 0 && !palette.contains(color));
    }
    palette.extend(colors);
    let mut entries: FxHashMap<Rgba, u8> = FxHashMap::default();
    for (&color, entry) in palette.iter().zip(0..=u8::MAX) {
        entries.entry(normalize_color(color)).or_insert(entry);
    }
    let first_cycling = palette.len();
    limits::check_limit("palette entries", first_cycling + pool.colors.len(), 256)?;
    palette.extend(pool.colors);
    let bitmap: Bitmap = atlas.map(|pixel| match pixel {
        PackPixel::Color(color) => entries.get(&color).copied().unwrap_or(0),
        PackPixel::Entry(entry) => entry,
        PackPixel::Cycling(index) => first_cycling as u8 + index,
    });
    let mut cycle_ranges = pool.ranges;
    for cell in cycle_ranges.iter_mut().flat_map(|range| &mut range.cells) {
        if let Cell::Entry(entry) = cell {
            *entry += first_cycling as u8;
        }
    }
    Ok((
        SceneData {
            cycle_ranges,
            ..SceneData::still(Target::RGB24, bitmap, palette)
        },
        is_exact,
    ))
}

/// `picture` in at most `max_entries` colours, one of which is transparent.
fn reduce_colors(
    picture: &Picture,
    max_entries: usize,
    allowed_colors: Option<Palette>,
    options: &Options,
) -> Result<Picture> {
    let options = Options {
        max_entries: Some(max_entries.min(options.target.entry_count)),
        locks: vec![(0, Rgba::TRANSPARENT)],
        reserved: Vec::new(),
        allowed_colors,
        ..options.clone()
    };
    let solution = solve::solve(&[picture], &options)?;
    Ok(Mode::Indexed.render_bitmap(&solution.bitmap, &solution.palettes[0]))
}
