//! Choosing the words: a lazy greedy search among the colour sequences of the drawing.

use super::cost::{DataCost, STALL_COST, compute_link_cost};
use super::graph::{Graph, Line, NO_COLOR};
use super::labeling::{Assignment, Label, LabelTable, LabelingPass, Word};
use super::track::{STEP_COUNT, Track, advance_track, count_changes};
use crate::{Grid, Progress, Result, parallel};
use fearless_simd::dispatch;
use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The lengths of words. Each divides [`STEP_COUNT`].
const WORD_LENGTHS: [usize; 4] = [3, 4, 6, 12];
/// The number of entries that is added to each word's length when words are compared. Short
/// words would otherwise cut wide shapes into stripes.
const MIN_WORD_OVERHEAD: usize = 2;
/// The number of candidates of each length, for each level of effort.
const CANDIDATES_PER_EFFORT: usize = 20;
/// The number of nodes in each region's training sample, for each level of effort.
const SAMPLED_NODES_PER_EFFORT: usize = 1000;
/// The maximum number of nodes in one segment of the training sample.
const MAX_SEGMENT_LENGTH: usize = 160;
/// The number of candidates that are evaluated in parallel before the best is looked for again.
const EVALUATION_BATCH_SIZE: usize = 8;

/// The parameters of [`solve_words`].
pub(super) struct WordSearch<'a> {
    pub color_count: usize,
    /// For each region, the index of its group. The regions of a group share words.
    pub groups: Vec<usize>,
    /// The lengths of the runs of consecutive free entries.
    pub run_lengths: Vec<usize>,
    pub max_entry_count: usize,
    pub max_word_count: usize,
    /// The fraction of a region's cost without motion that each entry must save.
    pub min_gain: f32,
    /// As for [`DataCost::new`].
    pub motion: f32,
    /// The importance of each pixel.
    pub weights: Grid<f32>,
    /// From 1 to 9.
    pub effort: usize,
    pub progress: &'a Progress,
}

/// The index of the shortest of `free_runs` that holds `length` entries.
fn find_best_fit(free_runs: &[usize], length: usize) -> Option<usize> {
    let fitting = (0..free_runs.len()).filter(|&index| free_runs[index] >= length);
    fitting.min_by_key(|&index| free_runs[index])
}

/// The words, and the assignment of each node of `graph`.
pub(super) fn solve_words(
    graph: &Graph,
    search: &WordSearch,
) -> Result<(Vec<Word>, Vec<Assignment>)> {
    let mut trainer = Trainer::new(graph, search);
    trainer.add_words()?;
    // The first pass has no tear cost, which would hold each line to its still neighbours.
    let pass_count = 2 + search.effort.div_ceil(3);
    for pass in 0..pass_count {
        search
            .progress
            .report(0.7 + 0.3 * pass as f32 / pass_count as f32)?;
        trainer.relabel(&graph.lines, pass > 0);
    }
    Ok((trainer.words, trainer.assignments))
}

/// A pair of consecutive nodes with different colours in the training sample.
struct Edge {
    /// The colours of the downstream and the upstream node.
    colors: [u8; 2],
    /// The index of the downstream node.
    node_index: usize,
    segment_index: usize,
    /// The factor that makes a gain a fraction of the region's cost without motion.
    weight: f32,
}

struct Candidate {
    word: Word,
    /// The gain when it was last evaluated.
    gain: f32,
    /// Whether `gain` is for the current words.
    is_current: bool,
}

struct Trainer<'a> {
    graph: &'a Graph,
    search: &'a WordSearch<'a>,
    data_cost: DataCost,
    /// The training sample.
    segments: Vec<Line>,
    /// Sorted by colours.
    edges: Vec<Edge>,
    words: Vec<Word>,
    /// The table of each group.
    tables: Vec<LabelTable>,
    assignments: Vec<Assignment>,
    /// For each node of the sample, the current data cost and the cost of its upstream link.
    costs: Vec<[u16; 2]>,
}

impl<'a> Trainer<'a> {
    fn new(graph: &'a Graph, search: &'a WordSearch<'a>) -> Self {
        let segments = sample_segments(graph, search);
        let mut edges = Vec::new();
        let mut total_weights = vec![0.0_f32; search.groups.len()];
        for (segment_index, segment) in segments.iter().enumerate() {
            for node_index in segment.nodes.clone().skip(1) {
                let colors = [node_index, node_index - 1].map(|index| graph.nodes[index].color());
                if colors[0] != colors[1] {
                    let weight = search.weights.pixels()[graph.nodes[node_index].offset as usize];
                    total_weights[segment.region_index] += weight;
                    edges.push(Edge {
                        colors,
                        node_index,
                        segment_index,
                        weight,
                    });
                }
            }
        }
        edges.sort_by_key(|edge| edge.colors);
        for edge in &mut edges {
            let total_weight = total_weights[segments[edge.segment_index].region_index];
            edge.weight /= total_weight * f32::from(STALL_COST) * STEP_COUNT as f32;
        }
        let group_count = search.groups.iter().max().map_or(0, |last| last + 1);
        let mut trainer = Self {
            graph,
            search,
            data_cost: DataCost::new(search.motion),
            segments,
            edges,
            words: Vec::new(),
            tables: (0..group_count)
                .map(|group| LabelTable::new(search.color_count, &[], group))
                .collect(),
            assignments: graph.nodes.iter().map(Assignment::new_still).collect(),
            costs: vec![[0; 2]; graph.nodes.len()],
        };
        trainer.update_costs();
        trainer
    }

    fn add_words(&mut self) -> Result<()> {
        let search = self.search;
        let mut run_lengths = search.run_lengths.clone();
        let entry_budget = search.max_entry_count.min(run_lengths.iter().sum());
        // Where ranges are scarcer than entries, the gain of a whole word matters more.
        let overhead = MIN_WORD_OVERHEAD.max(entry_budget / search.max_word_count.max(1));
        let (mut candidates, mut entry_count) = (self.list_candidates(), 0);
        let segments = self.segments.clone();
        while self.words.len() < search.max_word_count {
            (search.progress).report(0.7 * entry_count as f32 / entry_budget.max(1) as f32)?;
            candidates.retain_mut(|Candidate { word, .. }| {
                let run_index = find_best_fit(&run_lengths, word.length);
                word.run_index = run_index.unwrap_or(0);
                run_index.is_some() && entry_count + word.length <= entry_budget
            });
            let Some(word) = self.take_best_candidate(&mut candidates, overhead) else {
                break;
            };
            run_lengths[word.run_index] -= word.length;
            entry_count += word.length;
            let group = word.group;
            self.words.push(word);
            self.tables[group] = LabelTable::new(search.color_count, &self.words, group);
            self.relabel(&segments, false);
            self.update_costs();
        }
        Ok(())
    }

    /// Removes and returns the word with the highest gain for its length plus `overhead`.
    fn take_best_candidate(
        &self,
        candidates: &mut Vec<Candidate>,
        overhead: usize,
    ) -> Option<Word> {
        for candidate in candidates.iter_mut() {
            candidate.is_current = false;
        }
        let get_priority =
            |candidate: &Candidate| candidate.gain / (candidate.word.length + overhead) as f32;
        // Gains seldom rise as words are added, so an outdated gain serves as an upper bound.
        loop {
            candidates.retain(|Candidate { word, gain, .. }| {
                *gain >= self.search.min_gain * (word.length + MIN_WORD_OVERHEAD) as f32
            });
            candidates.sort_by(|a, b| get_priority(b).total_cmp(&get_priority(a)));
            let best = candidates.first()?;
            if best.is_current {
                return Some(candidates.remove(0).word);
            }
            let batch_size = if best.gain.is_finite() {
                EVALUATION_BATCH_SIZE
            } else {
                usize::MAX
            };
            let outdated = (candidates.iter_mut()).filter(|candidate| !candidate.is_current);
            parallel::map(outdated.take(batch_size), |candidate| {
                let word = &candidate.word;
                candidate.gain = dispatch!(crate::simd::get_level(), _ => self.estimate_gain(word));
                candidate.is_current = true;
            });
        }
    }

    /// The most frequent cyclic words of each length in each region's sample.
    fn list_candidates(&self) -> Vec<Candidate> {
        let regions = self
            .segments
            .chunk_by(|a, b| a.region_index == b.region_index);
        let jobs = regions.flat_map(|segments| WORD_LENGTHS.map(|length| (segments, length)));
        let lists = parallel::map(jobs, |(segments, length)| {
            let nodes = (segments.iter()).flat_map(|line| &self.graph.nodes[line.nodes.clone()]);
            let mut counts = BTreeMap::new();
            for track in nodes.filter_map(|node| to_canonical_word(&node.forward, length)) {
                *counts.entry(track).or_insert(0_usize) += 1;
            }
            let mut counts = Vec::from_iter(counts);
            counts.sort_by_key(|&(_, count)| Reverse(count));
            counts.truncate(CANDIDATES_PER_EFFORT * self.search.effort);
            let group = self.search.groups[segments[0].region_index];
            counts
                .into_iter()
                .map(|(track, _)| (group, length, track))
                .collect::<Vec<_>>()
        });
        let distinct = lists.into_iter().flatten().collect::<BTreeSet<_>>();
        distinct
            .into_iter()
            .map(|(group, length, track)| Candidate {
                word: Word {
                    track,
                    length,
                    group,
                    run_index: 0,
                },
                gain: f32::INFINITY,
                is_current: false,
            })
            .collect::<Vec<_>>()
    }

    /// The cost that `word` saves if it replaces the current labels around each edge that it has.
    #[inline(always)]
    fn estimate_gain(&self, word: &Word) -> f32 {
        let labels: [Label; STEP_COUNT] =
            from_fn(|phase| Label::new(advance_track(&word.track, phase), None));
        let mut runs = Vec::new();
        for phase in 0..word.length {
            let colors = [labels[phase].track[0], labels[phase].track[1]];
            let start = self.edges.partition_point(|edge| edge.colors < colors);
            for edge in self.edges[start..]
                .iter()
                .take_while(|edge| edge.colors == colors)
            {
                let segment = &self.segments[edge.segment_index];
                if self.search.groups[segment.region_index] == word.group
                    && let Some((first, last, gain)) = self.find_best_run(edge, &labels, phase)
                {
                    runs.push((last, first, gain as f32 * edge.weight));
                }
            }
        }
        runs.sort_unstable_by_key(|&(last, first, gain)| (last, first, gain.to_bits()));
        // Weighted interval scheduling, since a node can be in only one run.
        let mut totals = vec![0.0_f32];
        for (index, &(_, first, gain)) in runs.iter().enumerate() {
            let disjoint_count = runs[..index].partition_point(|run| run.0 < first);
            totals.push(totals[index].max(totals[disjoint_count] + gain));
        }
        totals[runs.len()]
    }

    /// The first and last node and the gain of the best run of `labels` that has `phase` at `edge`.
    #[inline(always)]
    fn find_best_run(
        &self,
        edge: &Edge,
        labels: &[Label; STEP_COUNT],
        phase: usize,
    ) -> Option<(usize, usize, i32)> {
        let bounds = &self.segments[edge.segment_index].nodes;
        let get_data_gain = |index: usize, label: &Label| {
            let node = &self.graph.nodes[index];
            if node.color() != label.track[0] || !label.colors.is_subset(&node.nearby_colors) {
                return None;
            }
            let cost = self
                .data_cost
                .evaluate(node, &label.track, label.change_count);
            Some(i32::from(self.costs[index][0]) - i32::from(cost))
        };
        let get_link_cost = |index: usize| i32::from(self.costs[index][1]);
        let (mut sum, mut upstream_best) = (0, None);
        for index in (bounds.start..edge.node_index).rev() {
            let label = &labels[(phase + edge.node_index - index) % STEP_COUNT];
            let Some(gain) = get_data_gain(index, label) else {
                break;
            };
            sum += gain + get_link_cost(index + 1);
            let mut total = sum;
            if index > bounds.start {
                let upstream = &self.assignments[index - 1].track;
                total += get_link_cost(index)
                    - i32::from(compute_link_cost(upstream, &label.track, &label.next));
            }
            upstream_best = upstream_best.max(Some((total, index)));
        }
        let (upstream_gain, first) = upstream_best?;
        let (mut sum, mut downstream_best) = (0, None);
        for index in edge.node_index..bounds.end {
            let distance = (index - edge.node_index) % STEP_COUNT;
            let label = &labels[(phase + STEP_COUNT - distance) % STEP_COUNT];
            let Some(gain) = get_data_gain(index, label) else {
                break;
            };
            sum += gain;
            let mut total = sum;
            if index + 1 < bounds.end {
                let track = &self.assignments[index + 1].track;
                let cost = compute_link_cost(&label.track, track, &advance_track(track, 1));
                total += get_link_cost(index + 1) - i32::from(cost);
                sum += get_link_cost(index + 1);
            }
            downstream_best = downstream_best.max(Some((total, index)));
        }
        let (downstream_gain, last) = downstream_best?;
        let gain = upstream_gain + downstream_gain;
        (gain > 0).then_some((first, last, gain))
    }

    fn relabel(&mut self, lines: &[Line], has_tear_cost: bool) {
        let pass = LabelingPass {
            graph: self.graph,
            tables: (self.search.groups.iter())
                .map(|&group| &self.tables[group])
                .collect(),
            data_cost: &self.data_cost,
            has_tear_cost,
        };
        pass.run(lines, &mut self.assignments);
    }

    fn update_costs(&mut self) {
        for index in self
            .segments
            .iter()
            .flat_map(|segment| segment.nodes.clone())
        {
            let track = &self.assignments[index].track;
            let upstream = &self.assignments[index.saturating_sub(1)].track;
            self.costs[index] = [
                (self.data_cost).evaluate(&self.graph.nodes[index], track, count_changes(track)),
                compute_link_cost(upstream, track, &advance_track(track, 1)),
            ];
        }
    }
}

/// Evenly spaced segments of each region's lines, among those that have an edge.
fn sample_segments(graph: &Graph, search: &WordSearch) -> Vec<Line> {
    let mut segments = Vec::new();
    for lines in graph
        .lines
        .chunk_by(|a, b| a.region_index == b.region_index)
    {
        let mut textured = Vec::new();
        for line in lines {
            for start in line.nodes.clone().step_by(MAX_SEGMENT_LENGTH) {
                let nodes = start..line.nodes.end.min(start + MAX_SEGMENT_LENGTH);
                let color = graph.nodes[start].color();
                if (graph.nodes[nodes.clone()].iter()).any(|node| node.color() != color) {
                    textured.push(Line { nodes, ..*line });
                }
            }
        }
        let node_count: usize = textured.iter().map(|line| line.nodes.len()).sum();
        let max_node_count = (SAMPLED_NODES_PER_EFFORT * search.effort).max(node_count / 16);
        let mut credit = node_count.saturating_sub(1);
        segments.extend(textured.into_iter().filter(|_| {
            credit += max_node_count.min(node_count);
            let is_sampled = credit >= node_count;
            credit -= node_count * usize::from(is_sampled);
            is_sampled
        }));
    }
    segments
}

/// The lowest rotation of the first `length` colours of `window`, repeated to fill the loop.
/// `None` if they are too few, or if a shorter word has the same track.
fn to_canonical_word(window: &Track, length: usize) -> Option<Track> {
    let known_count = window
        .iter()
        .take_while(|&&color| color != NO_COLOR)
        .count();
    if 2 * known_count < length {
        return None;
    }
    let track: Track = from_fn(|step| window[(step % length).min(known_count - 1)]);
    let mut shorter_lengths = WORD_LENGTHS.iter().filter(|&&shorter| shorter < length);
    // A word with a period of 2 flickers and has no direction.
    if advance_track(&track, 2) == track
        || shorter_lengths.any(|&shorter| advance_track(&track, shorter) == track)
    {
        return None;
    }
    (0..length).map(|phase| advance_track(&track, phase)).min()
}
