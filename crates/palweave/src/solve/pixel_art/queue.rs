//! A priority queue for greedy merging, in which costs change after each merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Items by ascending cost, and by index among equal costs. A stored cost may be out of date.
pub(super) struct LazyQueue(BinaryHeap<Reverse<(i32, usize)>>);

/// An integer with the order of `cost`.
pub(super) fn to_sort_key(cost: f32) -> i32 {
    let bits = cost.to_bits().cast_signed();
    bits ^ (bits >> 31 & i32::MAX)
}

impl LazyQueue {
    /// A queue of `items`, whose costs are not yet known.
    pub fn new(items: impl Iterator<Item = usize>) -> Self {
        Self(items.map(|item| Reverse((i32::MIN, item))).collect())
    }

    /// Removes the item whose current cost is below all stored costs, and returns it with that
    /// cost and its merge target. `evaluate` gives both, or `None` to drop the item.
    pub fn pop_cheapest(
        &mut self,
        mut evaluate: impl FnMut(usize) -> Option<(f32, usize)>,
    ) -> Option<(usize, f32, usize)> {
        loop {
            let Reverse((_, item)) = self.0.pop()?;
            let Some((cost, target)) = evaluate(item) else {
                continue;
            };
            let key = to_sort_key(cost);
            if self.0.peek().is_none_or(|next| key <= next.0.0) {
                return Some((item, cost, target));
            }
            self.0.push(Reverse((key, item)));
        }
    }
}
