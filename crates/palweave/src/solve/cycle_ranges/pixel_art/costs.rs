//! The cost of each colour at each pixel and frame, in blocks of SIMD lanes.
//!
//! The cost is linear in colour distance, so a range takes the median of its pixels' colours and
//! not their mean, which would be a ghost. A wrong colour that a neighbour has in the drawing only
//! moves an edge by one pixel. Any other wrong colour is a speck, and costs more.

use super::colors::{IndexedLoop, compute_distance};
use crate::solve::cycle_ranges::shape::RangeShape;
use fearless_simd::{dispatch, prelude::*, u16x32};

pub(super) const LANE_COUNT: usize = 32;
/// The summed cost of a range that a pixel may not use.
pub(super) const MAX_COST: u16 = u16::MAX;
/// The maximum number of frames, at which summed costs, up to 675 a frame, stay below [`MAX_COST`].
pub(super) const MAX_FRAME_COUNT: usize = 96;
/// The cost of a speck relative to that of a moved edge.
const SPECK_FACTOR: f32 = 2.5;
/// The cost of a neighbour that is equal in the drawing and differs in the result.
const FALSE_EDGE_COST: u16 = 6;
/// The weight of a frame in which a pixel has its most frequent colour.
const WEIGHT_UNIT: u16 = 16;
/// The distance from that colour at which a frame has its largest weight, at most 3 units.
const FULL_DEPARTURE: f32 = 64.0;

/// A range of colour indices. A static entry is a range of length 1.
#[derive(Clone, PartialEq)]
pub(super) struct IndexedRange<'a> {
    pub shape: &'a RangeShape,
    pub cells: Vec<u8>,
}

impl IndexedRange<'_> {
    pub fn is_animated(&self) -> bool {
        self.cells.len() > 1
    }

    /// The colour index of `entry` in each frame.
    pub fn get_track(&self, entry: usize) -> impl Iterator<Item = u8> {
        self.shape.get_cells(entry).map(|cell| self.cells[cell])
    }

    /// For each entry and frame, the row of a [`CostBlock`] that holds its cost.
    pub fn list_rows(&self, color_count: usize) -> Vec<u16> {
        let tracks = (0..self.cells.len()).flat_map(|entry| self.get_track(entry).enumerate());
        (tracks.map(|(frame, color)| (frame * color_count + color as usize) as u16)).collect()
    }
}

/// The costs of showing one of a loop's colours in place of another.
pub(super) struct CostModel<'a> {
    pub source: &'a IndexedLoop,
    /// By drawn colour, then shown colour.
    edge_costs: Vec<u16>,
    speck_costs: Vec<u16>,
    /// By drawn colour, then the pixel's most frequent colour. A median alone would drop whatever
    /// passes a pixel briefly, so those frames weigh more.
    departure_weights: Vec<u16>,
}

impl<'a> CostModel<'a> {
    /// `motion`, from 0 to 1, raises the weight of the frames in which a pixel changes.
    pub fn new(source: &'a IndexedLoop, motion: f32) -> Self {
        let pairs = (source.colors.iter())
            .flat_map(|&drawn| source.colors.iter().map(move |&shown| (drawn, shown)));
        let distances = pairs
            .map(|(a, b)| compute_distance(a, b).min(255.0))
            .collect::<Vec<_>>();
        let build_costs = |factor: f32| {
            let get_cost = |distance: f32| (factor * (2.0 + distance / 3.0)) as u16;
            distances
                .iter()
                .map(|&d| u16::from(d > 0.0) * get_cost(d))
                .collect::<Vec<_>>()
        };
        let get_weight = |distance: &f32| {
            let factor = 1.0 + (0.5 + 1.5 * motion) * (distance / FULL_DEPARTURE).min(1.0);
            (factor * f32::from(WEIGHT_UNIT)) as u16
        };
        Self {
            source,
            edge_costs: build_costs(1.0),
            speck_costs: build_costs(SPECK_FACTOR),
            departure_weights: distances.iter().map(get_weight).collect(),
        }
    }

    /// The costs of up to [`LANE_COUNT`] pixels.
    pub fn build_block(&self, offsets: &[usize]) -> CostBlock {
        let (source, color_count) = (self.source, self.source.colors.len());
        let mut block = CostBlock {
            rows: vec![[0; LANE_COUNT]; source.frame_count * color_count],
            frame_count: source.frame_count,
            static_penalties: [0; LANE_COUNT],
        };
        for (lane, &offset) in (0..LANE_COUNT).zip(offsets) {
            let track = source.get_track(offset);
            let neighbors = source.get_neighbors(offset).map(|n| source.get_track(n));
            let mode = find_mode(track);
            let frames = block.rows.chunks_exact_mut(color_count).zip(track);
            for (frame, (rows, &drawn)) in frames.enumerate() {
                let start = drawn as usize * color_count;
                let weight = self.departure_weights[start + mode];
                for (row, &cost) in rows.iter_mut().zip(&self.speck_costs[start..]) {
                    row[lane] = cost * weight / WEIGHT_UNIT;
                }
                for neighbor in &neighbors {
                    let color = neighbor[frame] as usize;
                    rows[color][lane] = self.edge_costs[start + color] * weight / WEIGHT_UNIT;
                }
            }
            if source.is_static(offset) {
                block.static_penalties[lane] = MAX_COST;
            }
        }
        block
    }

    /// Adds the cost of false edges to the `block` of `offsets`. `get_shown_track` gives the
    /// colours that the pixel at an offset shows now.
    pub fn add_false_edge_costs<'t>(
        &self,
        block: &mut CostBlock,
        offsets: &[usize],
        get_shown_track: impl Fn(usize) -> &'t [u8],
    ) {
        // Only differences matter, so every colour pays in full and agreement is refunded.
        for cost in block.rows.as_flattened_mut() {
            *cost += 4 * FALSE_EDGE_COST;
        }
        let source = self.source;
        for (lane, &offset) in (0..LANE_COUNT).zip(offsets) {
            for neighbor in source.get_neighbors(offset) {
                if neighbor == offset {
                    continue;
                }
                let pairs = (source.get_track(offset).iter()).zip(source.get_track(neighbor));
                let frames = block.rows.chunks_exact_mut(source.colors.len());
                for ((rows, (a, b)), &shown) in frames.zip(pairs).zip(get_shown_track(neighbor)) {
                    rows[shown as usize][lane] -= u16::from(a == b) * FALSE_EDGE_COST;
                }
            }
        }
    }
}

/// The most frequent colour index of `track`.
fn find_mode(track: &[u8]) -> usize {
    let mut counts = [0u8; 256];
    for &color in track {
        counts[color as usize] += 1;
    }
    let mode = track.iter().max_by_key(|&&color| counts[color as usize]);
    mode.map_or(0, |&color| color as usize)
}

/// The costs of [`LANE_COUNT`] pixels.
pub(super) struct CostBlock {
    /// By frame, then colour.
    pub rows: Vec<[u16; LANE_COUNT]>,
    frame_count: usize,
    /// [`MAX_COST`] for a static pixel, which may use no animated range; otherwise 0.
    static_penalties: [u16; LANE_COUNT],
}

impl CostBlock {
    /// For each pixel, the lowest summed cost of an entry of one range, and that entry.
    /// `range_rows` is the range's [`IndexedRange::list_rows`].
    pub fn find_cheapest_entries(&self, range_rows: &[u16]) -> [[u16; LANE_COUNT]; 2] {
        dispatch!(crate::simd::get_level(), simd => self.compare_entries(simd, range_rows))
    }

    #[inline(always)]
    fn compare_entries<S: Simd>(&self, simd: S, range_rows: &[u16]) -> [[u16; LANE_COUNT]; 2] {
        let zeros = u16x32::splat(simd, 0);
        let (mut min_costs, mut entries) = (u16x32::splat(simd, MAX_COST), zeros);
        for (entry_rows, entry) in range_rows.chunks_exact(self.frame_count).zip(0u16..) {
            let mut sums = zeros;
            for &row in entry_rows {
                sums += u16x32::from_slice(simd, &self.rows[row as usize]);
            }
            entries = sums
                .simd_lt(min_costs)
                .select(u16x32::splat(simd, entry), entries);
            min_costs = min_costs.min(sums);
        }
        if range_rows.len() > self.frame_count {
            min_costs |= u16x32::from_slice(simd, &self.static_penalties);
        }
        let mut result = [[0; LANE_COUNT]; 2];
        min_costs.store_slice(&mut result[0]);
        entries.store_slice(&mut result[1]);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cheapest_entries_match_reference_at_every_simd_level() {
        let mut rng = fastrand::Rng::with_seed(1);
        let block = CostBlock {
            rows: (0..12)
                .map(|_| std::array::from_fn(|_| rng.u16(..600)))
                .collect::<Vec<_>>(),
            frame_count: 4,
            static_penalties: [0; LANE_COUNT],
        };
        let range_rows = (0..20).map(|_| rng.u16(..12)).collect::<Vec<_>>();
        for level in crate::solve::tests::get_simd_levels() {
            let [costs, entries] =
                dispatch!(level, simd => block.compare_entries(simd, &range_rows));
            for lane in 0..LANE_COUNT {
                let sums = (range_rows.chunks(4)).map(|rows| {
                    rows.iter()
                        .map(|&row| block.rows[row as usize][lane])
                        .sum::<u16>()
                });
                assert_eq!(Some((costs[lane], entries[lane])), sums.zip(0..).min());
            }
        }
    }
}
