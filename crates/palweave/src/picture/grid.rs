//! A rectangle of pixels.

use crate::error::{PictureError, ensure};
use crate::{Rect, Result, Rgba, Size};
use std::fmt;
use std::ops::{Index, IndexMut};

/// Pixels in rows, top row first. Index it by `(x, y)`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Grid<T> {
    size: Size,
    pixels: Vec<T>,
}

/// A true-colour picture.
pub type Picture = Grid<Rgba>;
/// Palette indices, or the grey values of a mask.
pub type Bitmap = Grid<u8>;

impl<T: Copy> Grid<T> {
    /// Wraps exactly `size.area()` pixels.
    pub fn new(size: Size, pixels: Vec<T>) -> Result<Self> {
        ensure!(
            pixels.len() == size.area(),
            PictureError::PixelCountMismatch {
                size,
                pixel_count: pixels.len()
            }
        );
        Ok(Self { size, pixels })
    }

    /// One value everywhere.
    pub fn filled(size: Size, value: T) -> Self {
        Self {
            size,
            pixels: vec![value; size.area()],
        }
    }

    /// `pixel(x, y)` everywhere.
    pub fn from_fn(size: Size, mut pixel: impl FnMut(usize, usize) -> T) -> Self {
        let mut pixels = Vec::with_capacity(size.area());
        for y in 0..size.height() {
            pixels.extend((0..size.width()).map(|x| pixel(x, y)));
        }
        Self { size, pixels }
    }

    /// Width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.size.width()
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.size.height()
    }

    /// All pixels.
    pub fn pixels(&self) -> &[T] {
        &self.pixels
    }

    /// All pixels, mutably.
    pub fn pixels_mut(&mut self) -> &mut [T] {
        &mut self.pixels
    }

    /// Unwraps the pixels.
    pub fn into_pixels(self) -> Vec<T> {
        self.pixels
    }

    /// Row `y`.
    pub fn row(&self, y: usize) -> &[T] {
        &self.pixels[y * self.size.width()..][..self.size.width()]
    }

    /// Row `y`, mutably.
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.pixels[y * self.size.width()..][..self.size.width()]
    }

    /// The rows, from the top.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.pixels.chunks_exact(self.size.width())
    }

    /// The rows, mutably.
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, T> {
        self.pixels.chunks_exact_mut(self.size.width())
    }

    /// The pixel at a position that may be outside.
    pub fn get(&self, x: isize, y: isize) -> Option<T> {
        let (x, y) = (x as usize, y as usize);
        (x < self.size.width() && y < self.size.height()).then(|| self[(x, y)])
    }

    /// Applies `transform` to every pixel.
    pub fn map<U>(&self, transform: impl FnMut(T) -> U) -> Grid<U> {
        Grid {
            size: self.size,
            pixels: self.pixels.iter().copied().map(transform).collect(),
        }
    }

    /// The rectangle of `size` whose corner is at `(left, top)`, with `outside` past the edges.
    #[must_use]
    pub fn crop(&self, left: isize, top: isize, size: Size, outside: T) -> Self {
        Self::from_fn(size, |x, y| {
            self.get(left + x as isize, top + y as isize)
                .unwrap_or(outside)
        })
    }

    /// The centred rectangle of `size`, with `outside` past the edges.
    #[must_use]
    pub fn crop_centered(&self, size: Size, outside: T) -> Self {
        let get_offset =
            |side: usize, cropped_side: usize| (side as isize - cropped_side as isize) / 2;
        self.crop(
            get_offset(self.width(), size.width()),
            get_offset(self.height(), size.height()),
            size,
            outside,
        )
    }

    /// The rows of `rect`, which must lie inside the grid.
    pub fn rows_in(&self, rect: Rect) -> impl Iterator<Item = &[T]> {
        rect.rows().map(move |y| &self.row(y)[rect.columns()])
    }

    /// A copy of `rect`, which must lie inside the grid.
    #[must_use]
    pub fn copy_rect(&self, rect: Rect) -> Self {
        let mut pixels = Vec::with_capacity(rect.size.area());
        self.rows_in(rect)
            .for_each(|row| pixels.extend_from_slice(row));
        Self {
            size: rect.size,
            pixels,
        }
    }

    /// Every pixel as a square of `factor` by `factor`.
    pub fn enlarge(&self, factor: usize) -> Result<Self> {
        let size = Size::new(
            self.width().saturating_mul(factor),
            self.height().saturating_mul(factor),
        )?;
        let mut pixels = Vec::with_capacity(size.area());
        for row in self.rows() {
            let start = pixels.len();
            pixels.extend(row.iter().flat_map(|&p| std::iter::repeat_n(p, factor)));
            for _ in 1..factor {
                pixels.extend_from_within(start..start + size.width());
            }
        }
        Ok(Self { size, pixels })
    }
}

impl<T: bytemuck::Pod + PartialEq> Grid<T> {
    /// The bounding box of the pixels that differ from `other`, which has the same size.
    pub fn find_changed_rect(&self, other: &Self) -> Option<Rect> {
        let (mut left, mut right, mut rows) = (usize::MAX, 0, None);
        for (y, (old, new)) in self.rows().zip(other.rows()).enumerate() {
            if bytemuck::cast_slice::<T, u8>(old) != bytemuck::cast_slice::<T, u8>(new) {
                let pairs = || old.iter().zip(new);
                left = left.min(pairs().position(|(a, b)| a != b)?);
                right = right.max(pairs().rposition(|(a, b)| a != b)?);
                rows.get_or_insert((y, y)).1 = y;
            }
        }
        let (top, bottom) = rows?;
        Rect::from_ranges(left..right + 1, top..bottom + 1)
    }
}

impl Bitmap {
    /// For each index, whether a pixel has it.
    pub fn find_used_indices(&self) -> [bool; 256] {
        let mut is_used = [false; 256];
        for &index in &self.pixels {
            is_used[index as usize] = true;
        }
        is_used
    }
}

impl Picture {
    /// Whether every pixel has alpha 255.
    pub fn is_opaque(&self) -> bool {
        self.pixels.iter().fold(255, |all, p| all & p.a) == 255
    }

    /// Makes every pixel of the colour `key` transparent.
    pub fn apply_color_key(&mut self, key: Rgba) {
        for pixel in self.pixels.iter_mut().filter(|pixel| **pixel == key) {
            *pixel = Rgba::TRANSPARENT;
        }
    }

    /// Reads the picture as a mask: 255 where it is painted, 0 where not.
    ///
    /// Paint on a transparent layer counts by its opacity, whatever its colour. In an opaque
    /// picture the brightest channel counts, so that red on black is as good as white.
    pub fn to_mask(&self) -> Bitmap {
        if self.is_opaque() {
            self.map(|p| p.r.max(p.g).max(p.b))
        } else {
            self.map(|p| p.a)
        }
    }
}

impl<T> Index<(usize, usize)> for Grid<T> {
    type Output = T;

    fn index(&self, (x, y): (usize, usize)) -> &T {
        debug_assert!(x < self.size.width());
        &self.pixels[y * self.size.width() + x]
    }
}

impl<T> IndexMut<(usize, usize)> for Grid<T> {
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut T {
        debug_assert!(x < self.size.width());
        &mut self.pixels[y * self.size.width() + x]
    }
}

/// Small grids print whole, so that a failed test shows them.
impl<T: fmt::Debug> fmt::Debug for Grid<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Grid {} {:?}",
            self.size,
            &self.pixels[..self.pixels.len().min(64)]
        )
    }
}
