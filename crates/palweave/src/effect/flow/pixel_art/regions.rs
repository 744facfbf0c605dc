//! Building the graph of all regions, at the art's own resolution.

#![expect(
    clippy::float_cmp,
    reason = "a zero or uniform vector is stored exactly"
)]

use super::boundaries::{MIN_BOUNDARY_EXTENT, cut_at_boundaries};
use super::graph::Graph;
use super::streamlines::{NO_LINK, trace_streamlines};
use crate::effect::flow::direction::Direction;
use crate::effect::flow::region::FlowRegion;
use crate::geometry::Rect;
use crate::picture::BlockGrid;
use crate::{Bitmap, Grid, Picture, Result, Rgba, Size};
use rustc_hash::FxHashMap;

/// A picture with one pixel for each block, and at most 255 colours.
pub(super) struct Drawing {
    pub blocks: BlockGrid,
    /// The distinct colours, in the order of their first use.
    pub colors: Vec<Rgba>,
    picture: Picture,
    /// The index in `colors` of each pixel.
    color_indices: Bitmap,
}

impl Drawing {
    pub fn new(picture: &Picture) -> Self {
        let blocks = BlockGrid::detect([picture]);
        let picture = blocks.shrink(picture);
        let (mut colors, mut indices) = (Vec::new(), FxHashMap::default());
        let color_indices = picture.map(|color| {
            *indices.entry(color).or_insert_with(|| {
                colors.push(color);
                (colors.len() - 1) as u8
            })
        });
        Self {
            blocks,
            colors,
            picture,
            color_indices,
        }
    }

    pub fn size(&self) -> Size {
        self.picture.size()
    }

    /// The graph of `regions`, and for each the mean length of a step in the picture's pixels.
    pub fn build_graph(&self, regions: &[FlowRegion]) -> Result<(Graph, Vec<f64>)> {
        let masks = regions
            .iter()
            .map(|region| self.shrink_mask(&region.mask))
            .collect::<Vec<_>>();
        let (mut graph, mut step_lengths) = (Graph::default(), Vec::new());
        for (region_index, region) in regions.iter().enumerate() {
            let direction = self.shrink_direction(&region.direction, region.mask.size())?;
            let field = direction.compute_field(&self.picture, &masks[region_index])?;
            let mut mask = masks[region_index].clone();
            for (offset, value) in mask.pixels_mut().iter_mut().enumerate() {
                let mut later_masks = masks[region_index + 1..].iter();
                if self.picture.pixels()[offset].a == 0
                    || later_masks.any(|later| later.pixels()[offset] > 0)
                {
                    *value = 0;
                }
            }
            step_lengths.push(measure_step_length(&field, &mask) * self.blocks.block_size as f64);
            if let Some(bounds) = find_padded_bounds(&mask) {
                self.add_region(&mut graph, region_index, bounds, &mask, &field);
            }
        }
        Ok((graph, step_lengths))
    }

    fn add_region(
        &self,
        graph: &mut Graph,
        region_index: usize,
        bounds: Rect,
        mask: &Bitmap,
        field: &Grid<[f32; 2]>,
    ) {
        let (left, top) = (bounds.left as isize, bounds.top as isize);
        let colors = self.color_indices.crop(left, top, bounds.size, 0);
        let mask = mask.crop(left, top, bounds.size, 0);
        let field = field.crop(left, top, bounds.size, [0.0; 2]);
        let mut links = trace_streamlines(&field);
        cut_at_boundaries(&mut links, &colors, &field);
        // Few formats and machines can cycle opacity, so a range has only one.
        let get_opacity = |offset: usize| {
            let is_masked = *mask.pixels().get(offset)? > 0;
            is_masked.then(|| self.colors[colors.pixels()[offset] as usize].a)
        };
        for (offset, pair) in links.pixels_mut().iter_mut().enumerate() {
            for link in pair {
                if get_opacity(*link as usize) != get_opacity(offset) {
                    *link = NO_LINK;
                }
            }
        }
        let width = bounds.size.width();
        graph.add_region(region_index, (&colors, &mask, &links), |offset| {
            (bounds.top + offset / width) * self.size().width() + bounds.left + offset % width
        });
    }

    /// The minimum of `mask` in each block, so that no pixel outside it changes.
    fn shrink_mask(&self, mask: &Bitmap) -> Bitmap {
        let BlockGrid { block_size, offset } = self.blocks;
        if block_size == 1 {
            return mask.clone();
        }
        let mut minima = Bitmap::filled(self.size(), u8::MAX);
        for (y, row) in mask.rows().enumerate() {
            let minima = minima.row_mut((y + offset[1]) / block_size);
            for (x, &value) in row.iter().enumerate() {
                let minimum = &mut minima[(x + offset[0]) / block_size];
                *minimum = value.min(*minimum);
            }
        }
        minima
    }

    /// `direction`, which is for a picture of `size`, in the coordinates of blocks.
    fn shrink_direction(&self, direction: &Direction, size: Size) -> Result<Direction> {
        direction.validate(size)?;
        let BlockGrid { block_size, offset } = self.blocks;
        Ok(match direction {
            Direction::Map(map) => Direction::Map(self.blocks.shrink(map)),
            Direction::Radial(degrees, Some(center)) => {
                let center =
                    [0, 1].map(|i| (center[i] + offset[i] as f32 + 0.5) / block_size as f32 - 0.5);
                Direction::Radial(*degrees, Some(center))
            }
            direction => direction.clone(),
        })
    }
}

/// The mean length of a step along `field` within `mask`: 1 along an axis, and more otherwise.
fn measure_step_length(field: &Grid<[f32; 2]>, mask: &Bitmap) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    for (&[x, y], &value) in field.pixels().iter().zip(mask.pixels()) {
        if value > 0 && [x, y] != [0.0; 2] {
            sum += f64::from(x.abs().max(y.abs())).recip();
            count += 1.0;
        }
    }
    if count > 0.0 { sum / count } else { 1.0 }
}

/// The bounding box of `mask`, with a margin in which to follow a boundary that leaves it.
fn find_padded_bounds(mask: &Bitmap) -> Option<Rect> {
    let bounds = mask.find_changed_rect(&Bitmap::filled(mask.size(), 0))?;
    let add_margin = |range: std::ops::Range<usize>, limit: usize| {
        range.start.saturating_sub(MIN_BOUNDARY_EXTENT)..limit.min(range.end + MIN_BOUNDARY_EXTENT)
    };
    Rect::from_ranges(
        add_margin(bounds.columns(), mask.width()),
        add_margin(bounds.rows(), mask.height()),
    )
}
