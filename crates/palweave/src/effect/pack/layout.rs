//! Placing rectangles in one atlas.

use crate::{Result, Size};

/// The size of a roughly square atlas, and the left and top of each of `sizes` in it. Rectangles
/// are placed in rows, tallest first, and keep their order among equals.
pub(super) fn place_rectangles(sizes: &[Size]) -> Result<(Size, Vec<[usize; 2]>)> {
    let max_width = sizes.iter().map(|size| size.width()).max().unwrap_or(1);
    let width = max_width.max(sizes.iter().map(|size| size.area()).sum::<usize>().isqrt());
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(sizes[index].height()));
    let mut positions = vec![[0; 2]; sizes.len()];
    let (mut left, mut top, mut used_width, mut bottom) = (0, 0, 0, 0);
    for index in order {
        if left >= width || left > 0 && left + sizes[index].width() > width + width / 4 {
            (left, top) = (0, bottom);
        }
        positions[index] = [left, top];
        left += sizes[index].width();
        (used_width, bottom) = (
            used_width.max(left),
            bottom.max(top + sizes[index].height()),
        );
    }
    Ok((Size::new(used_width, bottom)?, positions))
}
