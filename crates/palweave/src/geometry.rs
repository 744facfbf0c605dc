//! Sizes and rectangles.

use std::ops::Range;
use std::{fmt, str::FromStr};

/// The maximum width or height of a picture.
pub const MAX_SIDE: usize = 16_384;

/// An invalid [`Size`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum SizeError {
    #[error("size {width}x{height} has no pixels; make both sides at least 1")]
    Empty { width: usize, height: usize },
    #[error(
        "size {width}x{height} is over the limit of {MAX_SIDE} pixels a side; use a smaller size"
    )]
    TooLarge { width: usize, height: usize },
    #[error("{0:?} is not a size; write it as 320x200")]
    Syntax(String),
}

/// A width and height, each from 1 to [`MAX_SIDE`](crate::limits::MAX_SIDE).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    width: usize,
    height: usize,
}

impl Size {
    /// Checks both sides.
    pub fn new(width: usize, height: usize) -> Result<Self, SizeError> {
        if width == 0 || height == 0 {
            Err(SizeError::Empty { width, height })
        } else if width.max(height) > MAX_SIDE {
            Err(SizeError::TooLarge { width, height })
        } else {
            Ok(Self { width, height })
        }
    }

    /// For sides that are known to be in range.
    pub(crate) const fn new_unchecked(width: usize, height: usize) -> Self {
        debug_assert!(width > 0 && height > 0);
        Self { width, height }
    }

    /// Pixels in a row.
    pub fn width(self) -> usize {
        self.width
    }

    /// Rows.
    pub fn height(self) -> usize {
        self.height
    }

    /// Pixels in all.
    pub fn area(self) -> usize {
        self.width * self.height
    }

    /// Whether `other` is no wider and no taller.
    pub fn contains(self, other: Self) -> bool {
        other.width <= self.width && other.height <= self.height
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = SizeError;

    fn from_str(text: &str) -> Result<Self, SizeError> {
        let sides = text.split_once(['x', 'X', '×']);
        match sides.map(|(w, h)| (w.trim().parse(), h.trim().parse())) {
            Some((Ok(width), Ok(height))) => Self::new(width, height),
            _ => Err(SizeError::Syntax(text.into())),
        }
    }
}

/// A non-empty rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rect {
    /// The first column.
    pub left: usize,
    /// The first row.
    pub top: usize,
    /// The width and height.
    pub size: Size,
}

impl Rect {
    /// The rectangle of `size` at the origin.
    pub const fn from_size(size: Size) -> Self {
        Self {
            left: 0,
            top: 0,
            size,
        }
    }

    /// The rectangle of these columns and rows; `None` if either range is empty.
    pub fn from_ranges(columns: Range<usize>, rows: Range<usize>) -> Option<Self> {
        Some(Self {
            left: columns.start,
            top: rows.start,
            size: Size::new(columns.len(), rows.len()).ok()?,
        })
    }

    /// The x coordinates.
    pub fn columns(self) -> Range<usize> {
        self.left..self.left + self.size.width
    }

    /// The y coordinates.
    pub fn rows(self) -> Range<usize> {
        self.top..self.top + self.size.height
    }
}
