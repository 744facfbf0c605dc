//! Bringing pictures to one size that the target can show.

use super::{BlockGrid, Frame, Frames, Grid, Picture};
use crate::Warning;
use crate::color::{linear_to_srgb, srgb_to_linear};
use crate::error::{PictureError, ensure};
use crate::warning::PictureWarning;
use crate::{Error, Result, Rgba, Size, Target, limits, parallel};
use fast_image_resize::Resizer;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U16x4;
use std::sync::LazyLock;

/// How a picture fills a size of another shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fit {
    /// Scale until it is covered, and cut off what sticks out.
    #[default]
    Cover,
    /// Scale until all of the picture shows, and add a border.
    Contain,
    /// Scale each side on its own.
    Stretch,
    /// Keep the pixels as they are: cut or add a border around the middle.
    Crop,
}

/// The size that pictures are brought to.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResizeOptions {
    /// The size; by default the first picture's, scaled down if the screen is smaller.
    pub size: Option<Size>,
    /// How pictures fill it. Without a size, setting this fills the target's screen.
    pub fit: Option<Fit>,
    /// The width of a source pixel over its height; 1 by default.
    pub source_pixel_aspect: Option<f64>,
    /// The blocks of the first picture, if it is pixel art. Pixel art is scaled by nearest
    /// neighbour, and by a whole factor where there is a choice.
    pub pixel_art: Option<BlockGrid>,
}

impl ResizeOptions {
    /// The size that these options prescribe on `target`, whatever the input.
    pub fn get_requested_size(self, target: &Target) -> Option<Size> {
        self.size.or(self.fit.and(target.screens.first().copied()))
    }

    /// The output size for a first picture of size `source`, and the factor by which the output's
    /// pixels are wider than the source's.
    pub fn compute_output_size(self, source: Size, target: &Target) -> (Size, f64) {
        let screen = target.screens.first().copied();
        // Where any size will do, so will any pixel shape, and the source's is passed on.
        let pixel_aspect = screen.map_or(1.0, |_| {
            target.pixel_aspect / self.source_pixel_aspect.unwrap_or(1.0)
        });
        match (self.get_requested_size(target), screen) {
            (Some(size), _) if self.is_whole_multiple(source, size) => (size, 1.0),
            (Some(size), _) => (size, pixel_aspect),
            (None, Some(screen)) if !target.fits_screen(source) => {
                match self.find_whole_reduction(source, screen) {
                    Some(size) => (size, 1.0),
                    None => (fit_inside(source, screen, pixel_aspect), pixel_aspect),
                }
            }
            _ => (source, 1.0),
        }
    }

    /// Whether `size` is a whole multiple of `source`, or of the blocks of pixel art.
    fn is_whole_multiple(self, source: Size, size: Size) -> bool {
        let block_counts = self.pixel_art.map(|blocks| blocks.count_blocks(source));
        let mut sizes = block_counts.into_iter().chain([source]);
        sizes.any(|source| find_whole_factor(source, size).is_some())
    }

    /// For pixel art, the largest size inside `bounds` that keeps every block whole, or else
    /// `source` divided by the smallest whole number that fits, if that leaves no remainder.
    fn find_whole_reduction(self, source: Size, bounds: Size) -> Option<Size> {
        let block_counts = self.pixel_art?.count_blocks(source);
        enlarge_inside(block_counts, bounds).or_else(|| {
            let (width, height) = (block_counts.width(), block_counts.height());
            let divisor = (width.div_ceil(bounds.width())).max(height.div_ceil(bounds.height()));
            (width.is_multiple_of(divisor) && height.is_multiple_of(divisor))
                .then(|| Size::new_unchecked(width / divisor, height / divisor))
        })
    }

    /// How a first picture of size `source` is resized.
    pub(crate) fn plan_resize(self, source: Size, target: &Target) -> ResizePlan {
        let (size, pixel_aspect) = self.compute_output_size(source, target);
        let fit = self.fit.unwrap_or_default();
        ResizePlan::new(source, size, fit, pixel_aspect, self.pixel_art)
    }

    /// Brings all frames to one size. The warnings say what was scaled.
    pub fn resize_frames(
        self,
        frames: Vec<Frame>,
        target: &Target,
    ) -> Result<(Frames, Vec<Warning>)> {
        self.resize_mixed_frames(frames, target, |_| self.pixel_art)
    }

    /// As [`resize_frames`](Self::resize_frames). `get_blocks` gives the blocks of the frame at an
    /// index, if it is pixel art.
    pub(crate) fn resize_mixed_frames(
        self,
        frames: Vec<Frame>,
        target: &Target,
        get_blocks: impl Fn(usize) -> Option<BlockGrid> + Sync,
    ) -> Result<(Frames, Vec<Warning>)> {
        ensure!(!frames.is_empty(), PictureError::NoPictures);
        let (size, aspect) = self.compute_output_size(frames[0].picture.size(), target);
        limits::check_frames(size.area(), frames.len())?;
        let fit = self.fit.unwrap_or_default();
        let mut warnings = Vec::new();
        let mut start = 0;
        for run in frames.chunk_by(|a, b| a.picture.size() == b.picture.size()) {
            let (source_size, indices) = (run[0].picture.size(), start..start + run.len());
            start = indices.end;
            if source_size != size {
                warnings.push(
                    PictureWarning::Resized {
                        indices,
                        source_size,
                        size,
                    }
                    .into(),
                );
            }
        }
        let fitted = parallel::try_map(frames.into_iter().enumerate(), |(index, frame)| {
            let plan = ResizePlan::new(frame.picture.size(), size, fit, aspect, get_blocks(index));
            Ok(Frame {
                picture: plan.resize_picture(frame.picture)?,
                ..frame
            })
        })?;
        Ok((Frames::new(fitted)?, warnings))
    }
}

/// The largest size inside `bounds` that shows `source` in its true shape.
fn fit_inside(source: Size, bounds: Size, pixel_aspect: f64) -> Size {
    let aspect_ratio = source.width() as f64 / source.height() as f64 / pixel_aspect;
    let clamp_side =
        |length: f64, max_length: usize| (length.round() as usize).clamp(1, max_length);
    Size::new_unchecked(
        clamp_side(bounds.height() as f64 * aspect_ratio, bounds.width()),
        clamp_side(bounds.width() as f64 / aspect_ratio, bounds.height()),
    )
}

/// The largest whole multiple of `source` inside `bounds`.
fn enlarge_inside(source: Size, bounds: Size) -> Option<Size> {
    let factor = (bounds.width() / source.width()).min(bounds.height() / source.height());
    (factor > 0).then(|| Size::new_unchecked(source.width() * factor, source.height() * factor))
}

/// Brings one picture to `size`, for pixels that are `pixel_aspect` times as wide as tall.
pub fn resize_picture(
    picture: Picture,
    size: Size,
    fit: Fit,
    pixel_aspect: f64,
) -> Result<Picture> {
    ResizePlan::new(picture.size(), size, fit, pixel_aspect, None).resize_picture(picture)
}

/// The factor that enlarges `source` to exactly `size`, if it is a whole number.
fn find_whole_factor(source: Size, size: Size) -> Option<usize> {
    let factor = size.width() / source.width();
    ((source.width() * factor, source.height() * factor) == (size.width(), size.height()))
        .then_some(factor)
}

/// The geometry of a resize: crop the middle, scale it, and centre the result in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ResizePlan {
    pub source_size: Size,
    pub crop_size: Size,
    pub scaled_size: Size,
    pub size: Size,
    /// Whether the picture is scaled by nearest neighbour, not filtered.
    pub is_pixel_art: bool,
}

impl ResizePlan {
    /// `pixel_art` is the source's blocks, if it is pixel art.
    pub fn new(
        source_size: Size,
        size: Size,
        fit: Fit,
        pixel_aspect: f64,
        pixel_art: Option<BlockGrid>,
    ) -> Self {
        let (crop_size, scaled_size) = match fit {
            _ if source_size == size => (size, size),
            Fit::Crop => (source_size, source_size),
            Fit::Stretch => (source_size, size),
            Fit::Contain => {
                let enlarged = pixel_art
                    .and_then(|blocks| enlarge_inside(blocks.count_blocks(source_size), size));
                (
                    source_size,
                    enlarged.unwrap_or(fit_inside(source_size, size, pixel_aspect)),
                )
            }
            Fit::Cover => (fit_inside(size, source_size, 1.0 / pixel_aspect), size),
        };
        Self {
            source_size,
            crop_size,
            scaled_size,
            size,
            is_pixel_art: pixel_art.is_some(),
        }
    }

    /// Resizes `picture`, which has the plan's source size.
    pub fn resize_picture(self, picture: Picture) -> Result<Picture> {
        if self.is_identity() {
            return Ok(picture);
        }
        let border = if picture.is_opaque() {
            Rgba::BLACK
        } else {
            Rgba::TRANSPARENT
        };
        if self.is_pixel_art {
            return Ok(self.resize_nearest(&picture, border));
        }
        let scaled = resample(&picture, self.crop_size, self.scaled_size)?;
        Ok(if self.scaled_size == self.size {
            scaled
        } else {
            scaled.crop_centered(self.size, border)
        })
    }

    pub fn is_identity(self) -> bool {
        self.source_size == self.size
    }

    /// Whether the output has pixels outside the scaled picture.
    pub fn has_border(self) -> bool {
        !self.scaled_size.contains(self.size)
    }

    /// Whether both sides are scaled by the same factor, up to rounding.
    pub fn keeps_proportions(self) -> bool {
        let Self {
            crop_size: from,
            scaled_size: to,
            ..
        } = self;
        (to.width() * from.height()).abs_diff(to.height() * from.width())
            <= from.width().max(from.height())
    }

    /// Whether scaling `grid` by nearest neighbour loses nothing: each side is enlarged by a whole
    /// factor, or `grid` is itself such an enlargement of the result.
    pub fn is_lossless<T: Copy + PartialEq>(self, grid: &Grid<T>) -> bool {
        let is_multiple = |large: Size, small: Size| {
            large.width().is_multiple_of(small.width())
                && large.height().is_multiple_of(small.height())
        };
        is_multiple(self.scaled_size, self.crop_size)
            || is_multiple(self.crop_size, self.scaled_size) && {
                let cropped = grid.crop_centered(self.crop_size, grid[(0, 0)]);
                scale_nearest(&scale_nearest(&cropped, self.scaled_size), self.crop_size) == cropped
            }
    }

    /// Resizes `grid` by nearest neighbour, with `border` outside the scaled picture.
    pub fn resize_nearest<T: Copy>(self, grid: &Grid<T>, border: T) -> Grid<T> {
        scale_nearest(
            &grid.crop_centered(self.crop_size, border),
            self.scaled_size,
        )
        .crop_centered(self.size, border)
    }
}

fn scale_nearest<T: Copy>(grid: &Grid<T>, size: Size) -> Grid<T> {
    let map_centers = |side: usize, source_side: usize| {
        (0..side)
            .map(|index| (2 * index + 1) * source_side / (2 * side))
            .collect::<Vec<_>>()
    };
    let (columns, rows) = (
        map_centers(size.width(), grid.width()),
        map_centers(size.height(), grid.height()),
    );
    Grid::from_fn(size, |x, y| grid[(columns[x], rows[y])])
}

/// Scales the middle `crop_size` of the picture to `size`, in linear light.
fn resample(picture: &Picture, crop_size: Size, size: Size) -> Result<Picture> {
    const MAX_PARALLEL_PIXELS: usize = 1 << 24;
    static HUGE_RESIZE_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
    static TO_SRGB: LazyLock<Vec<u8>> = LazyLock::new(|| {
        (0..=u16::MAX)
            .map(|v| linear_to_srgb(v as f32 / 65535.0))
            .collect()
    });
    let (left, top) = (
        (picture.width() - crop_size.width()) / 2,
        (picture.height() - crop_size.height()) / 2,
    );
    // A whole multiple is pixel art being enlarged: a filter would only blur it.
    if let Some(factor) = find_whole_factor(crop_size, size) {
        return picture
            .crop(left as isize, top as isize, crop_size, Rgba::TRANSPARENT)
            .enlarge(factor);
    }
    // The 16-bit buffers of several huge pictures would not fit in memory together.
    let _guard =
        (crop_size.area() + size.area() > MAX_PARALLEL_PIXELS).then(|| HUGE_RESIZE_LOCK.lock());
    let to_linear: [u16; 256] =
        std::array::from_fn(|v| (srgb_to_linear(v as u8) * 65535.0 + 0.5) as u16);
    let mut linear = Vec::with_capacity(crop_size.area());
    for row in picture.rows().skip(top).take(crop_size.height()) {
        linear.extend(row[left..][..crop_size.width()].iter().map(|p| {
            U16x4::new([
                to_linear[p.r as usize],
                to_linear[p.g as usize],
                to_linear[p.b as usize],
                p.a as u16 * 257,
            ])
        }));
    }
    let from = TypedImageRef::new(crop_size.width() as u32, crop_size.height() as u32, &linear)
        .map_err(|error| Error::External(error.into()))?;
    let mut to = TypedImage::<U16x4>::new(size.width() as u32, size.height() as u32);
    let options = fast_image_resize::ResizeOptions::new().use_alpha(!picture.is_opaque());
    Resizer::new()
        .resize_typed(&from, &mut to, &options)
        .map_err(|error| Error::External(error.into()))?;
    let table = &*TO_SRGB;
    let pixels = to.pixels().iter().map(|p| {
        let [r, g, b, a] = p.0.map(usize::from);
        Rgba::new(table[r], table[g], table[b], ((a + 128) / 257) as u8)
    });
    Picture::new(size, pixels.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_checkerboard(width: usize, height: usize) -> Picture {
        Picture::from_fn(Size::new_unchecked(width, height), |x, y| {
            [Rgba::BLACK, Rgba::WHITE][(x + y) % 2]
        })
    }

    fn resize_for_target(picture: Picture, target: &str) -> (Frames, Vec<Warning>) {
        ResizeOptions::default()
            .resize_frames(vec![picture.into()], Target::from_name(target).unwrap())
            .unwrap()
    }

    #[test]
    fn a_picture_that_fits_is_untouched() {
        let (frames, warnings) = resize_for_target(create_checkerboard(384, 240), "falcon");
        assert_eq!(frames[0].picture, create_checkerboard(384, 240));
        assert!(warnings.is_empty());
    }

    #[test]
    fn four_by_three_fills_a_vga_screen_in_linear_light() {
        let (frames, warnings) = resize_for_target(create_checkerboard(1280, 960), "vga");
        assert_eq!(frames.size(), Size::new_unchecked(320, 200));
        assert!(frames[0].picture[(100, 100)].g.abs_diff(188) <= 1);
        assert!(frames[0].picture.is_opaque());
        assert_eq!(
            warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
            ["picture 1 was fitted from 1280x960 to 320x200"]
        );
    }

    #[test]
    fn whole_multiples_keep_their_colours() {
        let large = resize_picture(
            create_checkerboard(4, 4),
            Size::new_unchecked(12, 12),
            Fit::Cover,
            1.0,
        )
        .unwrap();
        assert_eq!(large, create_checkerboard(4, 4).enlarge(3).unwrap());
    }

    #[test]
    fn contain_adds_a_border_and_cover_does_not() {
        let white = Picture::filled(Size::new_unchecked(40, 10), Rgba::WHITE);
        let corner = |fit| {
            resize_picture(white.clone(), Size::new_unchecked(16, 16), fit, 1.0).unwrap()[(0, 0)]
        };
        assert_eq!(
            [corner(Fit::Contain), corner(Fit::Cover)],
            [Rgba::BLACK, Rgba::WHITE]
        );
    }
}
