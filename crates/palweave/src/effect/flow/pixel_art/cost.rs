//! The terms of the energy that the labelling minimises. Each is a sum over the steps of the loop.

use super::graph::Node;
use super::track::{STEP_COUNT, Track};
use std::array::from_fn;

/// The cost of a step in which an edge does not move.
pub(super) const STALL_COST: u8 = 32;
/// The cost of a step in which a pixel changes to a colour that did not come from upstream.
/// Without it, whole shapes blink, since an absent edge cannot stall.
const POP_COST: u8 = 12;
/// The cost of an edge between streamlines, for each translated drawing that lacks it.
const FALSE_EDGE_COST: u8 = 6;
/// The cost of no edge between streamlines, for each translated drawing that has one.
const LOST_EDGE_COST: u8 = 4;

/// The sum of `costs[0]` over the steps at which the tracks differ, and `costs[1]` over the others.
#[inline(always)]
fn sum_step_costs(a: &Track, b: &Track, costs: [&[u8; STEP_COUNT]; 2]) -> u16 {
    let mut sum = 0;
    for step in 0..STEP_COUNT {
        let (mismatch_cost, match_cost) = (costs[0][step], costs[1][step]);
        sum += u16::from(if a[step] == b[step] {
            match_cost
        } else {
            mismatch_cost
        });
    }
    sum
}

/// The cost of a pixel with `track` directly downstream of one with `upstream`. `next` is `track`
/// one step later, which equals `upstream` in a perfect flow.
#[inline(always)]
pub(super) fn compute_link_cost(upstream: &Track, track: &Track, next: &Track) -> u16 {
    let mut costs = [POP_COST; STEP_COUNT];
    for step in 0..STEP_COUNT {
        if next[step] == track[step] {
            costs[step] = STALL_COST;
        }
    }
    sum_step_costs(next, upstream, [&costs, &[0; STEP_COUNT]])
}

/// The cost of a pixel's difference from the translated drawing.
pub(super) struct DataCost {
    /// The weights of [`Node::forward`] and [`Node::backward`], which cross-fade over the loop.
    weights: [[u8; STEP_COUNT]; 2],
    /// The cost of each edge that should pass the pixel and does not. Without it, the texture
    /// fades in the middle of the loop.
    missing_change_cost: u16,
}

impl DataCost {
    /// `motion` is from 0, which favours the drawn shapes, to 1, which favours moving edges.
    pub fn new(motion: f32) -> Self {
        let total = (8.0 - 6.0 * motion).round();
        let backward = from_fn(|step| {
            let fraction = 1.5 * (step as f32 / STEP_COUNT as f32 - 0.5) + 0.5;
            (fraction.clamp(0.0, 1.0) * total).round() as u8
        });
        Self {
            weights: [backward.map(|weight| total as u8 - weight), backward],
            missing_change_cost: (6.0 + 12.0 * motion).round() as u16,
        }
    }

    /// The cost at `node` of `track`, whose colour changes `change_count` times in the loop.
    #[inline(always)]
    pub fn evaluate(&self, node: &Node, track: &Track, change_count: u8) -> u16 {
        let zeros = &[0; STEP_COUNT];
        sum_step_costs(track, &node.forward, [&self.weights[0], zeros])
            + sum_step_costs(track, &node.backward, [&self.weights[1], zeros])
            + u16::from(node.edge_count.saturating_sub(change_count)) * self.missing_change_cost
            + u16::from(change_count) * u16::from(u8::MAX - node.strength) / 12
    }
}

/// The cost of a pixel's track beside that of a neighbour on another streamline. It keeps shapes
/// from tearing between streamlines.
#[derive(Clone, Copy, Default)]
pub(super) struct TearCost {
    neighbor_track: Track,
    /// For each step, the cost of a different colour and of an equal colour.
    costs: [[u8; STEP_COUNT]; 2],
}

impl TearCost {
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "the step indexes six arrays")]
    pub fn new(node: &Node, neighbor: &Node, neighbor_track: Track) -> Self {
        let mut costs = [[0; STEP_COUNT]; 2];
        for step in 0..STEP_COUNT {
            let equal_count = u8::from(node.forward[step] == neighbor.forward[step])
                + u8::from(node.backward[step] == neighbor.backward[step]);
            costs[0][step] = equal_count * FALSE_EDGE_COST;
            costs[1][step] = (2 - equal_count) * LOST_EDGE_COST;
        }
        Self {
            neighbor_track,
            costs,
        }
    }

    #[inline(always)]
    pub fn evaluate(&self, track: &Track) -> u16 {
        sum_step_costs(
            track,
            &self.neighbor_track,
            [&self.costs[0], &self.costs[1]],
        )
    }
}
