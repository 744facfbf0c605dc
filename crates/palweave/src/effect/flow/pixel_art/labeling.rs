//! Choosing a track for each pixel of a line, by the Viterbi algorithm.

use super::cost::{DataCost, TearCost, compute_link_cost};
use super::graph::{Graph, Line, Node};
use super::streamlines::{DOWNSTREAM, UPSTREAM};
use super::track::{ColorSet, STEP_COUNT, Track, advance_track, count_changes};
use crate::parallel;
use fearless_simd::dispatch;
use std::ops::Range;

/// The number of nodes that one thread labels at a time.
const BATCH_NODE_COUNT: usize = 2048;
/// The number of costs that the inner loop compares at once.
const LANES: usize = 16;
/// The cost of a label that a pixel may not have. Sums of a few do not overflow.
const FORBIDDEN: u16 = 1 << 13;

/// The colours of one range, in the order in which a pixel shows them.
#[derive(Clone)]
pub(super) struct Word {
    /// The colours, repeated to fill the loop.
    pub track: Track,
    pub length: usize,
    /// The index of the group of regions, all of one rate, that may use it.
    pub group: usize,
    /// The index of the run of free entries that holds it.
    pub run_index: usize,
}

/// What one palette entry shows.
#[derive(Clone, Copy)]
pub(super) struct Label {
    pub track: Track,
    /// `track`, one step later.
    pub next: Track,
    pub colors: ColorSet,
    pub change_count: u8,
    /// The index of the word and the position in it; `None` for a still colour.
    pub source: Option<(u8, u8)>,
}

impl Label {
    pub fn new(track: Track, source: Option<(u8, u8)>) -> Self {
        Self {
            track,
            next: advance_track(&track, 1),
            colors: ColorSet::from_colors(&track),
            change_count: count_changes(&track),
            source,
        }
    }
}

/// The labels of one group of regions, and the cost of each pair of them.
pub(super) struct LabelTable {
    /// Sorted by the colour at step 0; the still label of each colour is its first.
    pub labels: Vec<Label>,
    /// The labels that show each colour at step 0.
    pub by_color: Vec<Range<usize>>,
    /// One row for each upstream label, with `LANES` of padding.
    link_costs: Vec<u16>,
}

impl LabelTable {
    /// The still labels of `color_count` colours, and the phases of the `words` of `group`.
    pub fn new(color_count: usize, words: &[Word], group: usize) -> Self {
        let still = (0..color_count).map(|color| Label::new([color as u8; STEP_COUNT], None));
        let words = words
            .iter()
            .zip(0..)
            .filter(|(word, _)| word.group == group);
        let moving = words.flat_map(|(word, word_index)| {
            (0..word.length).map(move |phase| {
                Label::new(
                    advance_track(&word.track, phase),
                    Some((word_index, phase as u8)),
                )
            })
        });
        let mut labels: Vec<Label> = still.chain(moving).collect();
        labels.sort_by_key(|label| label.track[0]);
        let find_start = |color| labels.partition_point(|label| (label.track[0] as usize) < color);
        let by_color = (0..color_count)
            .map(|color| find_start(color)..find_start(color + 1))
            .collect();
        let mut link_costs = Vec::with_capacity(labels.len() * (labels.len() + LANES));
        dispatch!(crate::simd::get_level(), _ => for upstream in &labels {
            for label in &labels {
                link_costs.push(compute_link_cost(&upstream.track, &label.track, &label.next));
            }
            link_costs.extend([0; LANES]);
        });
        Self {
            labels,
            by_color,
            link_costs,
        }
    }

    #[inline(always)]
    fn get_link_costs(&self, upstream: usize) -> &[u16] {
        let stride = self.labels.len() + LANES;
        &self.link_costs[upstream * stride..][..stride]
    }
}

/// The label of one node.
#[derive(Clone, Copy)]
pub(super) struct Assignment {
    pub track: Track,
    /// As [`Label::source`].
    pub source: Option<(u8, u8)>,
}

impl Assignment {
    pub fn new_still(node: &Node) -> Self {
        Self {
            track: [node.color(); STEP_COUNT],
            source: None,
        }
    }
}

/// One pass of block coordinate descent, whose blocks are lines.
pub(super) struct LabelingPass<'a> {
    pub graph: &'a Graph,
    /// The table of each region.
    pub tables: Vec<&'a LabelTable>,
    pub data_cost: &'a DataCost,
    /// Whether the energy includes [`TearCost`].
    pub has_tear_cost: bool,
}

impl LabelingPass<'_> {
    /// Chooses the assignments of the nodes of `lines`, which are in ascending order.
    pub fn run(&self, lines: &[Line], assignments: &mut [Assignment]) {
        let mut node_count = 0;
        let batches = lines.split_inclusive(|line| {
            node_count += line.nodes.len();
            let is_full = node_count >= BATCH_NODE_COUNT;
            node_count *= usize::from(!is_full);
            is_full
        });
        // A batch sees its own changes but not those of other batches, whatever the thread count.
        let results = parallel::map(batches, |lines| {
            let span = lines[0].nodes.start..lines[lines.len() - 1].nodes.end;
            let mut batch = Batch {
                previous: assignments,
                start: span.start,
                current: assignments[span].to_vec(),
                costs: Vec::new(),
            };
            dispatch!(crate::simd::get_level(), _ => for line in lines {
                self.label_line(line, &mut batch);
            });
            (batch.start, batch.current)
        });
        for (start, batch) in results {
            assignments[start..][..batch.len()].copy_from_slice(&batch);
        }
    }

    #[inline(always)]
    fn label_line(&self, line: &Line, batch: &mut Batch) {
        let (table, nodes) = (self.tables[line.region_index], &self.graph.nodes);
        let get_labels = |index: usize| table.by_color[nodes[index].color() as usize].clone();
        batch.costs.clear();
        // For each node and each of its labels, the lowest cost of the line up to that node.
        let mut costs = [0; 256 + LANES];
        for index in line.nodes.clone() {
            let labels = get_labels(index);
            if index > line.nodes.start {
                let upstream_labels = get_labels(index - 1);
                let upstream_costs = &batch.costs[batch.costs.len() - upstream_labels.len()..];
                for first in (0..labels.len()).step_by(LANES) {
                    let mut minima = [FORBIDDEN; LANES];
                    for (upstream, &cost) in upstream_labels.clone().zip(upstream_costs) {
                        if cost < FORBIDDEN {
                            let row =
                                &table.get_link_costs(upstream)[labels.start + first..][..LANES];
                            for lane in 0..LANES {
                                minima[lane] = minima[lane].min(cost.wrapping_add(row[lane]));
                            }
                        }
                    }
                    costs[first..][..LANES].copy_from_slice(&minima);
                }
            }
            let costs = &mut costs[..labels.len()];
            self.add_node_costs(index, line, &table.labels[labels], batch, costs);
            let min_cost = costs.iter().copied().min().unwrap_or(0);
            batch.costs.extend(costs.iter().map(|cost| cost - min_cost));
        }
        let (mut end, mut downstream) = (batch.costs.len(), None);
        for index in line.nodes.clone().rev() {
            let labels = get_labels(index);
            end -= labels.len();
            let mut best = (u16::MAX, labels.start);
            for (label, &cost) in labels.zip(&batch.costs[end..]) {
                let link_cost =
                    downstream.map_or(0, |next: usize| table.get_link_costs(label)[next]);
                best = best.min((cost + link_cost, label));
            }
            let Label { track, source, .. } = table.labels[best.1];
            batch.current[index - batch.start] = Assignment { track, source };
            downstream = Some(best.1);
        }
    }

    /// Adds to `costs` the terms of each of `labels` that involve no other node of `line`.
    #[inline(always)]
    fn add_node_costs(
        &self,
        index: usize,
        line: &Line,
        labels: &[Label],
        batch: &Batch,
        costs: &mut [u16],
    ) {
        let node = &self.graph.nodes[index];
        let (mut tear_costs, mut neighbor_count) = ([TearCost::default(); 4], 0);
        for neighbor_index in node.neighbors {
            if self.has_tear_cost
                && let Some(neighbor) = self.graph.nodes.get(neighbor_index as usize)
            {
                let track = batch.get_track(neighbor_index as usize);
                tear_costs[neighbor_count] = TearCost::new(node, neighbor, track);
                neighbor_count += 1;
            }
        }
        // The ends of a line are linked to other lines where streamlines branch or merge.
        let get_linked_track = |side: usize, end: usize| {
            let neighbor_index = node.links[side] as usize;
            (index == end && neighbor_index < self.graph.nodes.len())
                .then(|| batch.get_track(neighbor_index))
        };
        let upstream = get_linked_track(UPSTREAM, line.nodes.start);
        let downstream = get_linked_track(DOWNSTREAM, line.nodes.end - 1);
        for (label, cost) in labels.iter().zip(costs) {
            if !label.colors.is_subset(&node.nearby_colors) {
                *cost = 2 * FORBIDDEN;
                continue;
            }
            *cost += (self.data_cost).evaluate(node, &label.track, label.change_count);
            for tear_cost in &tear_costs[..neighbor_count] {
                *cost += tear_cost.evaluate(&label.track);
            }
            if let Some(track) = &upstream {
                *cost += compute_link_cost(track, &label.track, &label.next);
            }
            if let Some(track) = &downstream {
                *cost += compute_link_cost(&label.track, track, &advance_track(track, 1));
            }
        }
    }
}

/// The state of one thread during a pass.
struct Batch<'a> {
    /// All assignments before the pass.
    previous: &'a [Assignment],
    /// The index of the first node of `current`.
    start: usize,
    current: Vec<Assignment>,
    /// The Viterbi costs of the line that is being labelled.
    costs: Vec<u16>,
}

impl Batch<'_> {
    #[inline(always)]
    fn get_track(&self, index: usize) -> Track {
        let current = self.current.get(index.wrapping_sub(self.start));
        current.unwrap_or(&self.previous[index]).track
    }
}
