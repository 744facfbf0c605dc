//! The solver's input: validated pictures, with alpha reduced to what the target supports.

use super::options::{Options, Weights};
use crate::Warning;
use crate::error::{SolveError, ensure};
use crate::warning::SolveWarning;
use crate::{Bitmap, Grid, Picture, Result, Rgba, Size, parallel};
use std::borrow::Cow;

/// The colour of one pixel or entry in each picture.
pub(super) type Track = Vec<Rgba>;

/// A bitmap and the track of each of its indices.
pub(super) struct IndexedTracks {
    pub bitmap: Bitmap,
    pub tracks: Vec<Track>,
    /// Whether colours changed only by rounding to the target's levels.
    pub is_exact: bool,
}

/// Validated pictures in which all fully transparent pixels are equal.
pub(crate) struct Source<'a> {
    pub pictures: Vec<Cow<'a, Picture>>,
    pub weights: &'a [Weights],
    /// Whether any pixel has alpha below 255.
    pub has_alpha: bool,
    pub warnings: Vec<Warning>,
}

impl<'a> Source<'a> {
    pub fn new(pictures: &[&'a Picture], options: &'a Options) -> Result<Self> {
        ensure!(!pictures.is_empty(), SolveError::NoPictures);
        let (expected, picture_count) = (pictures[0].size(), pictures.len());
        for (picture, picture_number) in pictures.iter().zip(1..) {
            let size = picture.size();
            ensure!(
                size == expected,
                SolveError::PictureSizeMismatch {
                    picture_number,
                    size,
                    expected
                }
            );
        }
        for Weights { picture, mask } in &options.weights {
            let size = mask.size();
            ensure!(
                size == expected,
                SolveError::WeightSizeMismatch { size, expected }
            );
            let picture_number = picture.map_or(1, |index| index + 1);
            ensure!(
                picture_number <= picture_count,
                SolveError::WeightPictureOutOfRange {
                    picture_number,
                    picture_count
                }
            );
        }
        let has_alpha = parallel::map(pictures, |picture| !picture.is_opaque()).contains(&true);
        let mut warnings = Vec::new();
        let pictures = if !has_alpha {
            pictures
                .iter()
                .map(|&picture| Cow::Borrowed(picture))
                .collect()
        } else if options.target.has_alpha {
            parallel::map(pictures, |&picture| clear_hidden_colors(picture))
        } else {
            threshold_alpha(pictures, options.target.name, &mut warnings)
        };
        Ok(Self {
            pictures,
            weights: &options.weights,
            has_alpha,
            warnings,
        })
    }

    pub fn size(&self) -> Size {
        self.pictures[0].size()
    }

    /// The colours of the pixel at `offset`, one from each picture.
    pub fn get_track(&self, offset: usize) -> impl Iterator<Item = Rgba> {
        self.pictures
            .iter()
            .map(move |picture| picture.pixels()[offset])
    }

    /// The mask of pixels that are equal in all pictures and must stay so, if there are any.
    pub fn find_static_pixels(&self) -> Option<Grid<bool>> {
        let (first, others) = self
            .pictures
            .split_first()
            .filter(|(_, others)| !others.is_empty())?;
        let mut is_static = Grid::filled(self.size(), true);
        parallel::map(
            is_static.pixels_mut().chunks_mut(1 << 14).enumerate(),
            |(chunk, is_static)| {
                let start = chunk << 14;
                for other in others {
                    let pairs = first.pixels()[start..].iter().zip(&other.pixels()[start..]);
                    for (is_static, (&a, &b)) in is_static.iter_mut().zip(pairs) {
                        *is_static &= bytemuck::cast::<_, u32>(a) == bytemuck::cast::<_, u32>(b);
                    }
                    if !is_static.contains(&true) {
                        break;
                    }
                }
            },
        );
        if is_static
            .pixels()
            .iter()
            .filter(|&&is_static| is_static)
            .count()
            * 10
            > self.size().area()
        {
            return Some(is_static);
        }
        // Unrelated pictures match at isolated pixels by chance, so keep only 2x2 blocks.
        let mut block_mask = None;
        for y in 1..is_static.height() {
            for (x, (above, row)) in is_static
                .row(y - 1)
                .windows(2)
                .zip(is_static.row(y).windows(2))
                .enumerate()
            {
                if row[0] && row[1] && above[0] && above[1] {
                    let block_mask =
                        block_mask.get_or_insert_with(|| Grid::filled(self.size(), false));
                    block_mask.row_mut(y - 1)[x..x + 2].fill(true);
                    block_mask.row_mut(y)[x..x + 2].fill(true);
                }
            }
        }
        block_mask
    }
}

/// A stratified random sample of at most `count` offsets below `area`.
pub(crate) fn sample_offsets(area: usize, count: usize, seed: u64) -> Vec<usize> {
    let step = area.div_ceil(count);
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..area)
        .step_by(step)
        .map(|start| rng.usize(start..(start + step).min(area)))
        .collect()
}

/// Replaces every colour of alpha 0 by one value. Paint programs leave old colours under erased
/// pixels, which would waste entries.
pub(super) fn clear_hidden_colors(picture: &Picture) -> Cow<'_, Picture> {
    if picture
        .pixels()
        .iter()
        .any(|&p| p.a == 0 && p != Rgba::TRANSPARENT)
    {
        Cow::Owned(picture.map(|p| if p.a == 0 { Rgba::TRANSPARENT } else { p }))
    } else {
        Cow::Borrowed(picture)
    }
}

/// Reduces alpha for a target on which a pixel is opaque, or transparent under every palette.
fn threshold_alpha<'a>(
    pictures: &[&Picture],
    target: &'static str,
    warnings: &mut Vec<Warning>,
) -> Vec<Cow<'a, Picture>> {
    let mut is_transparent = Grid::filled(pictures[0].size(), true);
    for picture in pictures {
        for (is_transparent, pixel) in is_transparent.pixels_mut().iter_mut().zip(picture.pixels())
        {
            *is_transparent &= pixel.a < 128;
        }
    }
    let pixels = || {
        pictures
            .iter()
            .flat_map(|picture| picture.pixels().iter().zip(is_transparent.pixels()))
    };
    if pixels().any(|(pixel, _)| (1..255).contains(&pixel.a)) {
        warnings.push(SolveWarning::AlphaThresholded { target }.into());
    }
    if pixels().any(|(pixel, is_transparent)| pixel.a < 128 && !is_transparent) {
        warnings.push(SolveWarning::VaryingTransparency { target }.into());
    }
    parallel::map(pictures, |picture| {
        Cow::Owned(Picture::from_fn(picture.size(), |x, y| {
            match picture[(x, y)] {
                _ if is_transparent[(x, y)] => Rgba::TRANSPARENT,
                pixel if pixel.a < 128 => Rgba::BLACK,
                pixel => Rgba { a: 255, ..pixel },
            }
        }))
    })
}
