//! The solver, which finds one bitmap and a palette for each picture.
//!
//! A pixel's colours across all pictures are its *track*, and a palette entry is a track too. If
//! the distinct tracks fit the palette, each gets an entry (`exact`). Otherwise they become points
//! in a metric `space`, `split` clusters them into an initial palette, and `refine` alternates two
//! steps: a `sweep` assigns each pixel the entry that minimises the low-pass filtered error, and a
//! gradient step updates the `tied_palette`.
//!
//! That is the solver for photographs. Pictures whose `content` is drawn go to `pixel_art`, and
//! both kinds together to `mixed`.

mod aligned;
mod assignment;
mod constraints;
mod content;
pub(crate) mod cycle_ranges;
mod effort;
mod exact;
mod filter;
mod gamut;
pub mod ham;
mod layout;
mod mixed;
mod options;
mod ordered_dither;
mod pixel_art;
mod refine;
mod search;
mod source;
mod space;
mod split;
mod subspace;
mod sweep;
#[cfg(test)]
mod tests;
mod tied_palette;
mod tile;
mod visibility;

pub use constraints::{EntryConstraint, PaletteConstraints};
pub use content::{Content, ContentAnalysis, analyze_content};
pub(crate) use cycle_ranges::RangeGrouper;
pub(crate) use exact::index_tracks;
pub(crate) use gamut::Gamut;
pub use options::{Dither, Options, Weights};
pub(crate) use ordered_dither::get_bayer_rank;
pub(crate) use pixel_art::round_distinctly;
pub(crate) use source::sample_offsets;
pub(crate) use subspace::dot;

use crate::Warning;
use crate::scene::Palette;
use crate::{Bitmap, Picture, Result, Rgba, parallel};
use bytemuck::cast_slice;
use fearless_simd::dispatch;
use source::{IndexedTracks, Source};
use std::borrow::Cow;

/// One bitmap that shows each picture under its own palette.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The shared indices.
    pub bitmap: Bitmap,
    /// A palette for each picture, on the target's levels, no longer than it needs to be.
    pub palettes: Vec<Palette>,
    /// Whether every pixel has the target's nearest colour to its own, in every picture.
    pub is_exact: bool,
    /// What the target could not represent.
    pub warnings: Vec<Warning>,
}

/// Finds the bitmap and palettes that best show `pictures`, which are all of one size.
pub fn solve(pictures: &[&Picture], options: &Options) -> Result<Solution> {
    let mut constraints = PaletteConstraints::new(options)?;
    let source = Source::new(pictures, options)?;
    layout::lock_allowed_colors(&mut constraints, &source, options);
    layout::reserve_translucent_locks(&mut constraints, &source)?;
    let IndexedTracks {
        bitmap,
        tracks,
        is_exact,
    } = index_source(&source, &constraints, options)?;
    let (bitmap, palettes) = layout::assign_entries(&bitmap, &tracks, &constraints);
    Ok(Solution {
        bitmap,
        palettes,
        is_exact,
        warnings: source.warnings,
    })
}

/// Indexes `source` with the solver for its content.
fn index_source(
    source: &Source,
    constraints: &PaletteConstraints,
    options: &Options,
) -> Result<IndexedTracks> {
    let pictures = source
        .pictures
        .iter()
        .map(|picture| &**picture)
        .collect::<Vec<_>>();
    // A request for a dither pattern overrides the content.
    let is_pixel_art = match options.dither {
        Dither::Ordered => vec![false; pictures.len()],
        _ => options.classify_pictures(&pictures),
    };
    if !is_pixel_art.contains(&false) {
        return pixel_art::quantize_pixel_art(&pictures, source.weights, constraints, options);
    }
    if let Some((bitmap, tracks)) = exact::solve_exactly(source, constraints, options.target.levels)
    {
        return Ok(IndexedTracks {
            bitmap,
            tracks,
            is_exact: true,
        });
    }
    if is_pixel_art.contains(&true) && constraints.free_count() > 0 {
        return mixed::quantize_mixed(source, &is_pixel_art, constraints, options);
    }
    let (bitmap, tracks) = refine::quantize_tracks(source, constraints, options)?;
    Ok(IndexedTracks {
        bitmap,
        tracks,
        is_exact: false,
    })
}

/// The peak signal-to-noise ratio of each picture as rendered over black, in decibels; infinite for
/// an exact match.
pub fn compute_psnr(pictures: &[&Picture], bitmap: &Bitmap, palettes: &[Palette]) -> Vec<f64> {
    parallel::map(pictures.iter().zip(palettes), |(picture, palette)| {
        let is_opaque = picture.is_opaque();
        let rendered_colors: [Rgba; 256] =
            std::array::from_fn(|i| palette.get(i).map_or(Rgba::BLACK, |c| c.over_black()));
        let mut row = Vec::new();
        let rows = picture
            .rows()
            .zip(bitmap.rows())
            .map(|(expected, indices)| {
                row.clear();
                row.extend(indices.iter().map(|&index| rendered_colors[index as usize]));
                let expected: Cow<[Rgba]> = if is_opaque {
                    expected.into()
                } else {
                    expected.iter().map(|color| color.over_black()).collect()
                };
                f64::from(sum_squared_differences(&expected, &row))
            });
        10.0 * (3.0 * 255.0 * 255.0 * bitmap.size().area() as f64 / rows.sum::<f64>()).log10()
    })
}

/// The sum of squared differences over all channels of two rows.
fn sum_squared_differences(a: &[Rgba], b: &[Rgba]) -> u32 {
    let pairs = cast_slice::<_, u8>(a).iter().zip(cast_slice::<_, u8>(b));
    dispatch!(crate::simd::get_level(), _ => pairs.map(|(&a, &b)| (a as i32 - b as i32).pow(2) as u32).sum())
}
