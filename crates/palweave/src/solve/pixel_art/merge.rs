//! The order in which colours are given up. Replacing a colour everywhere makes no false edge.

use super::colors::{ColorTable, Sequence};
use super::graph::Graph;
use super::metric::{Centroid, compute_lost_edge_cost};
use super::queue::LazyQueue;
use crate::parallel;

/// Replacements of one colour by another, from the least to the most visible.
pub(super) struct MergeOrder {
    /// The replaced colour index and its replacement.
    merges: Vec<(u32, u32)>,
    color_count: usize,
}

impl MergeOrder {
    pub fn new(graph: &Graph, table: &ColorTable) -> Self {
        let lists = parallel::map(&table.sequences, |sequence| {
            list_merges(graph, table, sequence)
        });
        let mut merges = lists.concat();
        merges.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            merges: merges.into_iter().map(|(_, from, to)| (from, to)).collect(),
            color_count: table.colors.len(),
        }
    }

    pub fn merge_count(&self) -> usize {
        self.merges.len()
    }

    /// The replacement of each colour index after the first `merge_count` merges.
    pub fn build_color_map(&self, merge_count: usize) -> Vec<u32> {
        let mut map = (0..self.color_count as u32).collect::<Vec<_>>();
        for &(from, to) in self.merges[..merge_count].iter().rev() {
            map[from as usize] = map[to as usize];
        }
        map
    }
}

/// The merges within `sequence`, as ascending priority, replaced colour and replacement.
fn list_merges(graph: &Graph, table: &ColorTable, sequence: &Sequence) -> Vec<(f32, u32, u32)> {
    let (start, color_count) = (sequence.colors.start, sequence.colors.len());
    let points = &table.points[sequence.colors.clone()];
    let mut centroids = points
        .iter()
        .map(|&mean| Centroid { weight: 0.0, mean })
        .collect::<Vec<_>>();
    let mut edge_costs = vec![0.0; color_count * color_count];
    let mut node_counts = vec![0.0f32; color_count];
    for node in 0..graph.node_count() {
        for picture in sequence.pictures.clone() {
            let color = graph.get_color(node, picture) as usize - start;
            centroids[color].weight += graph.areas[node] * graph.get_importance(node, picture);
            node_counts[color] += 1.0;
            for &border in graph.get_borders(node) {
                let other = graph.get_color(border.neighbor as usize, picture) as usize - start;
                edge_costs[color * color_count + other] +=
                    graph.get_border_weight(node, border, picture);
            }
        }
    }
    for (row, &point) in edge_costs.chunks_mut(color_count).zip(points) {
        for (cost, &other) in row.iter_mut().zip(points).filter(|(cost, _)| **cost > 0.0) {
            *cost *= compute_lost_edge_cost(point, other);
        }
    }
    // A replacement must be drawn in every picture in which the replaced colour is.
    let mut picture_sets = vec![vec![0u64; sequence.pictures.len().div_ceil(64)]; color_count];
    for (index, colors) in table.picture_colors[sequence.pictures.clone()]
        .iter()
        .enumerate()
    {
        for &color in colors {
            picture_sets[color as usize - start][index / 64] |= 1 << (index % 64);
        }
    }
    let can_replace = |from: usize, to: usize| {
        let mut words = picture_sets[from].iter().zip(&picture_sets[to]);
        from != to && words.all(|(from, to)| from & !to == 0)
    };

    let mut remaining = (0..color_count).collect::<Vec<_>>();
    let mut queue = LazyQueue::new(0..color_count);
    let (mut merges, mut priority) = (Vec::new(), f32::MIN);
    while let Some((from, cost, to)) = queue.pop_cheapest(|from| {
        let (centroid, mut best) = (centroids[from], None);
        for &to in &remaining {
            let cost = centroid.compute_error(points[to]) + edge_costs[from * color_count + to];
            if best.is_none_or(|(best_cost, _)| cost < best_cost) && can_replace(from, to) {
                best = Some((cost, to));
            }
        }
        // A colour that is part of many tracks frees more entries.
        let scale = node_counts[from].sqrt().recip();
        best.map(|(cost, to)| ((cost - centroid.compute_error(points[from])) * scale, to))
    }) {
        priority = priority.max(cost);
        merges.push((priority, (start + from) as u32, (start + to) as u32));
        remaining.retain(|&color| color != from);
        let Centroid { weight, mean } = centroids[from];
        centroids[to].add_point(mean, weight);
        node_counts[to] = node_counts[to].max(node_counts[from]);
        for &other in &remaining {
            edge_costs[to * color_count + other] += edge_costs[from * color_count + other];
            edge_costs[other * color_count + to] = edge_costs[to * color_count + other];
        }
    }
    merges
}
