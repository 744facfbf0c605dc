//! Cutting sprite sheets into cells.

use super::grid::Grid;
use crate::error::{PictureError, SizeError};
use crate::{Error, Rect, Result, Size, limits};
use std::str::FromStr;

/// The grid of a sprite sheet. It parses from `WxH`, `WxH+MARGIN` or `WxH+MARGIN+SPACING`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SheetLayout {
    /// The size of one cell.
    pub cell: Size,
    /// The pixels between the sheet's edge and the cells.
    pub margin: u16,
    /// The pixels between neighbouring cells.
    pub spacing: u16,
}

impl From<Size> for SheetLayout {
    fn from(cell: Size) -> Self {
        Self {
            cell,
            margin: 0,
            spacing: 0,
        }
    }
}

impl FromStr for SheetLayout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.splitn(3, '+');
        let cell = parts.next().unwrap_or_default().parse()?;
        let mut parse_gap = || {
            parts
                .next()
                .map_or(Ok(0), str::parse)
                .map_err(|_| SizeError::Syntax(text.into()))
        };
        Ok(Self {
            cell,
            margin: parse_gap()?,
            spacing: parse_gap()?,
        })
    }
}

impl SheetLayout {
    /// The number of cells of `cell_side` along a sheet's `side`. Exporters differ in what they
    /// put after the last cell, so anything up to a margin and a spacing is accepted there.
    fn count_cells(self, side: usize, cell_side: usize) -> Option<usize> {
        let (margin, spacing) = (usize::from(self.margin), usize::from(self.spacing));
        let pitch = cell_side + spacing;
        let count = (side + spacing).checked_sub(2 * margin)? / pitch;
        let has_cell_without_margin = margin + (count + 1) * pitch - spacing == side;
        let count = count + usize::from(has_cell_without_margin);
        (count > 0 && side + spacing - margin - count * pitch <= margin + spacing).then_some(count)
    }

    /// The rectangles of all cells in a sheet of `size`, in reading order.
    pub fn list_cells(self, size: Size) -> Result<Vec<Rect>> {
        let cell = self.cell;
        let counts = self
            .count_cells(size.width(), cell.width())
            .zip(self.count_cells(size.height(), cell.height()));
        let (column_count, row_count) =
            counts.ok_or(PictureError::SheetCellMismatch { size, cell })?;
        limits::check_frames(cell.area(), column_count * row_count)?;
        let get_offset = |index: usize, side: usize| {
            usize::from(self.margin) + index * (side + usize::from(self.spacing))
        };
        let cells = (0..column_count * row_count).map(|index| Rect {
            left: get_offset(index % column_count, cell.width()),
            top: get_offset(index / column_count, cell.height()),
            size: cell,
        });
        Ok(cells.collect())
    }

    /// The cells of `sheet` in reading order, up to the last that has a pixel that `is_visible`.
    pub fn cut_cells<T: Copy>(
        self,
        sheet: &Grid<T>,
        is_visible: impl Fn(T) -> bool,
    ) -> Result<Vec<Grid<T>>> {
        let crop_cell = |rect: Rect| {
            sheet.crop(
                rect.left as isize,
                rect.top as isize,
                rect.size,
                sheet[(0, 0)],
            )
        };
        let mut cells: Vec<_> = self
            .list_cells(sheet.size())?
            .into_iter()
            .map(crop_cell)
            .collect();
        let last = cells
            .iter()
            .rposition(|cell| cell.pixels().iter().copied().any(&is_visible));
        cells.truncate(last.unwrap_or(0) + 1);
        Ok(cells)
    }
}
