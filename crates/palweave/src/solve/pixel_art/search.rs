//! The search for a cheap [`Assignment`].

use super::assignment::{Assignment, Problem};
use super::merge::MergeOrder;
use super::metric::compute_lost_edge_cost;
use super::queue::to_sort_key;
use crate::{Progress, Result, parallel};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A start has twice the allowed entries and this many more, before the cheapest are removed.
const EXTRA_SEED_COUNT: usize = 32;
/// The visibility of one pixel, on the scale of the cost of a lost edge.
const AREA_VISIBILITY: f32 = 100.0;
/// The work allowed for each pixel of each picture at the default effort, in units of one entry
/// compared with one node. It is about the time that the solver for photographs takes.
const WORK_PER_PIXEL: u64 = 1000;
/// The work of following one border in one picture.
const WORK_PER_BORDER: u64 = 64;
/// The fewest passes with which the search beats [`adopt_clusters`].
const MIN_PASS_COUNT: u64 = 3;

/// The numbers of starting points and of improvement rounds.
#[derive(Clone, Copy)]
pub(super) struct SearchEffort {
    start_count: usize,
    round_count: usize,
}

impl SearchEffort {
    /// The effort for `level`, from 1 to 9, on pictures of `area` pixels. `None` if the problem is
    /// too large to search, as a long animation with thousands of tracks is.
    pub fn new(problem: Problem, level: u8, area: usize) -> Option<Self> {
        let Problem {
            graph, max_entries, ..
        } = problem;
        let [picture_count, node_count, border_count, entry_count] = [
            graph.picture_count,
            graph.node_count(),
            graph.border_count(),
            max_entries,
        ]
        .map(|count| count as u64);
        let seed_count = node_count.min(2 * entry_count);
        let pass_work = picture_count
            * ((node_count + 2 * seed_count) * seed_count / 2 + WORK_PER_BORDER * border_count);
        // The solver for photographs samples large pictures and compresses long tracks.
        let pixel_count = area.clamp(1 << 13, 1 << 18) as u64 * picture_count.min(8);
        let affordable_count =
            ((WORK_PER_PIXEL * pixel_count) << level.saturating_sub(5)) / pass_work.max(1);
        let max_pass_count = [2, 3, 4, 5, 7, 10, 14, 20, 28][usize::from(level - 1)];
        let pass_count = affordable_count.min(max_pass_count) as usize;
        let start_count = (pass_count / 2 + 1).min(12);
        (affordable_count >= MIN_PASS_COUNT).then(|| Self {
            start_count,
            round_count: pass_count - start_count,
        })
    }
}

/// An assignment with the entries of `clusters`, which has an index for each node and numbers the
/// locked entries first. The free entries get the artist's colours.
pub(super) fn adopt_clusters(
    problem: Problem<'_>,
    clusters: impl Iterator<Item = u8>,
) -> Assignment<'_> {
    let (graph, mut assignment) = (problem.graph, Assignment::new(problem));
    let clusters = clusters.map(usize::from).collect::<Vec<_>>();
    let mut nodes = (0..graph.node_count()).collect::<Vec<_>>();
    nodes.sort_by_key(|&node| Reverse((graph.is_static[node], graph.areas[node].to_bits())));
    let mut cluster_entries: [_; 256] =
        std::array::from_fn(|entry| (entry < problem.locked_tracks.len()).then_some(entry));
    for node in nodes {
        let entry = cluster_entries[clusters[node]].get_or_insert_with(|| {
            assignment
                .entries
                .push(graph.get_track(node).iter().copied())
        });
        assignment.node_entries[node] = *entry as u32;
    }
    assignment.update_colors();
    assignment
}

/// Starts from several numbers of merged colours, and improves the cheapest start.
pub(super) fn search_assignment<'a>(
    problem: Problem<'a>,
    effort: SearchEffort,
    progress: &Progress,
) -> Result<Assignment<'a>> {
    let order = MergeOrder::new(problem.graph, problem.table);
    let merge_counts = list_merge_counts(problem, &order, effort.start_count);
    let start_count = merge_counts.len() as f32;
    let starts = parallel::try_map(
        merge_counts.into_iter().enumerate(),
        |(index, merge_count)| {
            progress.report(0.5 * index as f32 / start_count)?;
            let assignment = build_start(problem, &order.build_color_map(merge_count));
            Ok((assignment.compute_total_cost(), assignment))
        },
    )?;
    let cheapest = starts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    let (mut best_cost, mut best) = cheapest.expect("there is at least one start");
    let mut assignment = best.clone();
    for round in 0..effort.round_count {
        progress.report(0.5 + 0.5 * round as f32 / effort.round_count as f32)?;
        // Varying the number of new entries varies the local minimum that the round ends in.
        assignment.add_entries(problem.max_entries.div_ceil([2, 4, 1][round % 3]));
        assignment.assign_nodes(Assignment::has_error);
        assignment.remove_excess_entries();
        assignment.update_shared_colors();
        assignment.update_colors();
        assignment.assign_nodes(Assignment::has_error);
        let cost = assignment.compute_total_cost();
        if cost < best_cost {
            (best_cost, best) = (cost, assignment.clone());
        }
    }
    Ok(best)
}

/// Up to `count` numbers of merges, from the fewest with which each sequence's colours could fit
/// towards the fewest with which all tracks fit.
fn list_merge_counts(problem: Problem, order: &MergeOrder, count: usize) -> Vec<usize> {
    let free_count = problem.max_entries - problem.locked_tracks.len();
    let candidates = (0..order.merge_count()).collect::<Vec<_>>();
    let max_merge_count = candidates.partition_point(|&merge_count| {
        group_nodes(problem, &order.build_color_map(merge_count), free_count).is_none()
    });
    let sequences = problem.table.sequences.iter();
    let color_count: usize = sequences
        .clone()
        .map(|sequence| sequence.colors.len())
        .sum();
    let max_color_count: usize = sequences
        .map(|sequence| sequence.colors.len().min(problem.max_entries))
        .sum();
    let min_color_count = (color_count - max_merge_count).min(max_color_count);
    // Even steps in the square root of the colour count are finer where each colour matters more.
    let [min_root, max_root] =
        [min_color_count, max_color_count].map(|count| (count as f64).sqrt());
    let mut merge_counts = (0..count)
        .map(|index| {
            let root = max_root + (min_root - max_root) * index as f64 / (count as f64 - 0.5);
            (color_count - (root * root).round() as usize).min(max_merge_count)
        })
        .collect::<Vec<_>>();
    merge_counts.dedup();
    merge_counts
}

/// The sets of nodes whose tracks are equal under `color_map`, if there are at most `max_count`.
fn group_nodes(problem: Problem, color_map: &[u32], max_count: usize) -> Option<Vec<Vec<u32>>> {
    let mut index_by_track: FxHashMap<Vec<u32>, usize> = FxHashMap::default();
    let (mut groups, mut track) = (Vec::<Vec<u32>>::new(), Vec::new());
    for node in 0..problem.graph.node_count() {
        track.clear();
        track.extend(
            problem
                .graph
                .get_track(node)
                .iter()
                .map(|&color| color_map[color as usize]),
        );
        match index_by_track.get(&track) {
            Some(&index) => groups[index].push(node as u32),
            None if groups.len() == max_count => return None,
            None => {
                index_by_track.insert(track.clone(), groups.len());
                groups.push(vec![node as u32]);
            }
        }
    }
    Some(groups)
}

/// An assignment whose entries are the most visible tracks under `color_map`.
fn build_start<'a>(problem: Problem<'a>, color_map: &[u32]) -> Assignment<'a> {
    let mut groups = group_nodes(problem, color_map, usize::MAX).unwrap_or_default();
    let seed_count = groups.len().min(2 * problem.max_entries + EXTRA_SEED_COUNT);
    if seed_count < groups.len() {
        groups.sort_by_cached_key(|nodes| {
            -to_sort_key(estimate_visibility(problem, nodes, color_map))
        });
    }
    let mut assignment = Assignment::new(problem);
    for nodes in &groups[..seed_count] {
        let track = problem.graph.get_track(nodes[0] as usize).iter();
        let entry = assignment
            .entries
            .push(track.map(|&color| color_map[color as usize]));
        for &node in nodes {
            assignment.node_entries[node as usize] = entry as u32;
        }
    }
    assignment.assign_groups(groups[seed_count..].iter().map(Vec::as_slice));
    assignment.remove_excess_entries();
    assignment.update_shared_colors();
    assignment.update_colors();
    assignment
}

/// The cost of losing all edges that `nodes` have under `color_map`, plus a cost for their area.
fn estimate_visibility(problem: Problem, nodes: &[u32], color_map: &[u32]) -> f32 {
    let Problem { graph, table, .. } = problem;
    let mut visibility = 0.0;
    for node in nodes.iter().map(|&node| node as usize) {
        for (picture, &color) in graph.get_track(node).iter().enumerate() {
            let color = color_map[color as usize];
            visibility += AREA_VISIBILITY * graph.areas[node] * graph.get_importance(node, picture);
            for &border in graph.get_borders(node) {
                let other = color_map[graph.get_color(border.neighbor as usize, picture) as usize];
                if other != color {
                    let cost =
                        compute_lost_edge_cost(table.get_point(color), table.get_point(other));
                    visibility += cost * graph.get_border_weight(node, border, picture);
                }
            }
        }
    }
    visibility
}
