//! Conversions to and from the `image` crate's buffers.

use super::grid::Picture;
use crate::{Error, Result, Size};
use image::{DynamicImage, RgbaImage};

impl TryFrom<&RgbaImage> for Picture {
    type Error = Error;

    /// Fails if the image is empty or over the size limit.
    fn try_from(image: &RgbaImage) -> Result<Self> {
        let size = Size::new(image.width() as usize, image.height() as usize)?;
        Self::new(
            size,
            bytemuck::cast_slice(&image.as_raw()[..4 * size.area()]).to_vec(),
        )
    }
}

impl TryFrom<DynamicImage> for Picture {
    type Error = Error;

    fn try_from(image: DynamicImage) -> Result<Self> {
        Self::try_from(&image.into_rgba8())
    }
}

impl From<&Picture> for RgbaImage {
    fn from(picture: &Picture) -> Self {
        let mut image = Self::new(picture.width() as u32, picture.height() as u32);
        image.copy_from_slice(bytemuck::cast_slice(picture.pixels()));
        image
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rgba;

    #[test]
    fn conversions_keep_every_pixel() {
        let picture = Picture::from_fn(Size::new(3, 2).unwrap(), |x, y| {
            Rgba::new(x as u8, y as u8, 7, 9)
        });
        let image = RgbaImage::from(&picture);
        assert_eq!(image.get_pixel(2, 1).0, [2, 1, 7, 9]);
        assert_eq!(
            Picture::try_from(DynamicImage::from(image)).unwrap(),
            picture
        );
        assert!(Picture::try_from(&RgbaImage::new(0, 4)).is_err());
    }
}
