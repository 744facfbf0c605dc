//! The orientation, colour space and pixel aspect that a file declares.

use super::color_space::{ColorSpace, ColorTransform};
use super::pixel_aspect::{PixelAspect, remove_default_aspect};
use super::{Reading, assemble};
use crate::warning::FormatWarning;
use crate::{Document, Frames, Grid, Result, Rgba, Scene, Size, parallel};
use image::metadata::Orientation;

/// What a file says about the pixels that it stores.
#[derive(Debug, Default)]
pub(super) struct SourceMetadata {
    pub exif: Option<Vec<u8>>,
    /// `None` for sRGB.
    pub color_space: Option<ColorSpace>,
    pub pixel_aspect: Option<PixelAspect>,
}

/// The conversion of the first usable of `color_spaces`, unless that is equivalent to sRGB. Each
/// unusable one before it gets a warning.
pub(super) fn select_color_transform(
    color_spaces: impl IntoIterator<Item = ColorSpace>,
    reading: &mut Reading,
) -> Option<ColorTransform> {
    for color_space in color_spaces {
        match ColorTransform::new(&color_space) {
            Ok(transform) => return transform.is_significant().then_some(transform),
            Err(cause) => {
                let cause = cause.to_string();
                (reading.warnings).push(FormatWarning::UnusableColorProfile { cause }.into());
            }
        }
    }
    None
}

impl SourceMetadata {
    /// Applies the EXIF orientation and the pixel aspect to `document`, and converts it to sRGB.
    pub fn apply(mut self, document: Document, reading: &mut Reading) -> Result<Document> {
        let transform = select_color_transform(self.color_space.take(), reading);
        self.apply_with_transform(document, transform.as_ref())
    }

    /// As [`apply`](Self::apply), with `transform` in place of the colour space.
    pub fn apply_with_transform(
        self,
        document: Document,
        transform: Option<&ColorTransform>,
    ) -> Result<Document> {
        let exif = self.exif.as_deref().unwrap_or_default();
        let exif = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
        let orientation = Orientation::from_exif_chunk(exif).map_or(1, Orientation::to_exif);
        let mut metadata = document.metadata().cloned().unwrap_or_default();
        if let Some([width, height]) = self.pixel_aspect {
            let is_transposed = orientation > 4;
            metadata.pixel_aspect = Some(if is_transposed {
                [height, width]
            } else {
                [width, height]
            });
        }
        let convert_colors = |colors: &mut [Rgba]| transform.iter().for_each(|t| t.apply(colors));
        match document {
            Document::Scene(scene) => {
                let mut data = scene.into_data();
                data.palettes.iter_mut().for_each(|p| convert_colors(p));
                if orientation != 1 {
                    data.transform_bitmaps(|bitmap| {
                        apply_orientation(bitmap.clone(), orientation)
                    })?;
                }
                if self.pixel_aspect.is_some() {
                    remove_default_aspect(&mut metadata, data.target.pixel_aspect);
                }
                data.metadata = metadata;
                if transform.is_none() {
                    return Ok(Scene::new_unchecked(data).into());
                }
                Scene::new(data).map(Document::Scene)
            }
            Document::Frames(frames) if orientation == 1 && transform.is_none() => {
                Ok(assemble::build_frames(frames, metadata))
            }
            Document::Frames(frames) => {
                let frames = parallel::map(frames.into_vec(), |mut frame| {
                    parallel::map(
                        frame.picture.pixels_mut().chunks_mut(1 << 16),
                        convert_colors,
                    );
                    frame.picture = apply_orientation(frame.picture, orientation);
                    frame
                });
                Ok(assemble::build_frames(Frames::new(frames)?, metadata))
            }
            Document::Palette(mut colors) => {
                convert_colors(&mut colors);
                Ok(Document::Palette(colors))
            }
        }
    }
}

/// Returns `grid` transformed by the EXIF `orientation`, from 1 to 8.
fn apply_orientation<T: Copy>(grid: Grid<T>, orientation: u8) -> Grid<T> {
    if orientation == 1 {
        return grid;
    }
    let (width, height, is_transposed) = (grid.width(), grid.height(), orientation > 4);
    let (is_flipped_horizontally, is_flipped_vertically) = (
        matches!(orientation, 2 | 3 | 7 | 8),
        matches!(orientation, 3 | 4 | 6 | 7),
    );
    let size = if is_transposed {
        Size::new_unchecked(height, width)
    } else {
        grid.size()
    };
    Grid::from_fn(size, |x, y| {
        let (x, y) = if is_transposed { (y, x) } else { (x, y) };
        let x = if is_flipped_horizontally {
            width - 1 - x
        } else {
            x
        };
        grid[(
            x,
            if is_flipped_vertically {
                height - 1 - y
            } else {
                y
            },
        )]
    })
}
