//! Recognising and reversing an enlargement by a whole number.

use super::grid::Grid;
use crate::Size;

/// The fewest rows and columns with an edge that show a block size. One or two rectangles fit
/// many block sizes by chance.
const MIN_EDGE_LINE_COUNT: usize = 5;

/// The square blocks of equal pixels that an enlargement by a whole number leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockGrid {
    /// The side of a block in pixels; 1 if the picture is not enlarged.
    pub block_size: usize,
    /// The columns and rows that a crop removed from the top left block, below `block_size`.
    pub offset: [usize; 2],
}

impl BlockGrid {
    /// The grid of a picture that is not enlarged.
    pub const UNIT: Self = Self {
        block_size: 1,
        offset: [0, 0],
    };

    /// The largest blocks that are uniform in all of `grids`, which have one size.
    pub fn detect<'a, T: Copy + PartialEq + 'a>(
        grids: impl IntoIterator<Item = &'a Grid<T>>,
    ) -> Self {
        let mut has_edge: [Vec<bool>; 2] = Default::default();
        for grid in grids {
            let [columns, rows] = &mut has_edge;
            columns.resize(grid.width(), false);
            rows.resize(grid.height(), false);
            for (y, row) in grid.rows().enumerate() {
                if y > 0 && row == grid.row(y - 1) {
                    continue;
                }
                rows[y] = y > 0;
                for (has_edge, pair) in columns[1..].iter_mut().zip(row.windows(2)) {
                    *has_edge |= pair[0] != pair[1];
                }
                if y > 0 && rows[y - 1] {
                    return Self::UNIT;
                }
            }
        }
        let lines =
            has_edge.map(|flags| (0..flags.len()).filter(|&i| flags[i]).collect::<Vec<_>>());
        let gaps = lines.iter().flat_map(|lines| lines.windows(2));
        let block_size = gaps.fold(0, |divisor, pair| compute_gcd(divisor, pair[1] - pair[0]));
        if lines[0].len() + lines[1].len() < MIN_EDGE_LINE_COUNT {
            return Self::UNIT;
        }
        let get_offset = |lines: Vec<usize>| {
            let first_line = lines.first().copied().unwrap_or(0);
            first_line.next_multiple_of(block_size) - first_line
        };
        Self {
            block_size,
            offset: lines.map(get_offset),
        }
    }

    /// The number of blocks across and down a picture of `size`, partial ones included.
    pub fn count_blocks(self, size: Size) -> Size {
        Size::new_unchecked(
            (size.width() + self.offset[0]).div_ceil(self.block_size),
            (size.height() + self.offset[1]).div_ceil(self.block_size),
        )
    }

    /// The top left pixel of each block of `grid`.
    pub fn shrink<T: Copy>(self, grid: &Grid<T>) -> Grid<T> {
        let get_start =
            |block: usize, axis: usize| (block * self.block_size).saturating_sub(self.offset[axis]);
        Grid::from_fn(self.count_blocks(grid.size()), |x, y| {
            grid[(get_start(x, 0), get_start(y, 1))]
        })
    }

    /// The inverse of [`shrink`](Self::shrink) for a picture of `size`.
    pub fn expand<T: Copy>(self, blocks: &Grid<T>, size: Size) -> Grid<T> {
        let get_block = |pixel: usize, axis: usize| (pixel + self.offset[axis]) / self.block_size;
        let columns = (0..size.width())
            .map(|x| get_block(x, 0))
            .collect::<Vec<_>>();
        let rows = (0..size.height())
            .map(|y| get_block(y, 1))
            .collect::<Vec<_>>();
        Grid::from_fn(size, |x, y| blocks[(columns[x], rows[y])])
    }
}

fn compute_gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { compute_gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Bitmap;

    fn create_noise() -> Bitmap {
        let mut random = fastrand::Rng::with_seed(1);
        Bitmap::from_fn(Size::new_unchecked(9, 7), |_, _| random.u8(..4))
    }

    #[test]
    fn a_cropped_enlargement_is_detected_and_reversed() {
        let (original, size) = (create_noise(), Size::new_unchecked(33, 24));
        let cropped = original.enlarge(4).unwrap().crop(1, 3, size, 0);
        let grid = BlockGrid::detect([&cropped]);
        assert_eq!((grid.block_size, grid.offset), (4, [1, 3]));
        assert_eq!(grid.shrink(&cropped), original);
        assert_eq!(grid.expand(&original, size), cropped);
    }

    #[test]
    fn blocks_must_be_uniform_in_every_frame() {
        let enlarged = create_noise().enlarge(2).unwrap();
        let shifted = enlarged.crop(0, 1, enlarged.size(), 0);
        assert_eq!(BlockGrid::detect([&enlarged, &shifted]), BlockGrid::UNIT);
    }

    #[test]
    fn one_square_is_not_an_enlargement() {
        let square = Bitmap::from_fn(Size::new_unchecked(24, 24), |x, y| {
            u8::from((x / 8, y / 8) == (1, 1))
        });
        assert_eq!(BlockGrid::detect([&square]), BlockGrid::UNIT);
    }
}
