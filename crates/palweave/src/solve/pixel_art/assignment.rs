//! An entry for each node and a colour for each entry, and the moves that lower their cost.

use super::colors::ColorTable;
use super::cost::{GroupCost, UNASSIGNED};
use super::entries::{Entries, find_cheapest_entry};
use super::graph::{Graph, Partition};
use super::metric::{FALSE_EDGE_COST, compute_error, compute_lost_edge_cost};
use super::queue::LazyQueue;
use crate::Bitmap;

/// What every candidate solution shares.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub graph: &'a Graph,
    pub table: &'a ColorTable,
    /// The tracks of the first entries, which never change.
    pub locked_tracks: &'a [Vec<u32>],
    /// The number of entries, the locked ones included.
    pub max_entries: usize,
    /// Whether an entry may be transparent in only some pictures.
    pub can_vary_alpha: bool,
}

/// A candidate solution.
#[derive(Clone)]
pub(super) struct Assignment<'a> {
    pub problem: Problem<'a>,
    pub entries: Entries<'a>,
    /// The entry of each node.
    pub node_entries: Vec<u32>,
}

impl<'a> Assignment<'a> {
    /// Only the locked entries, and no node assigned.
    pub fn new(problem: Problem<'a>) -> Self {
        let mut entries = Entries::new(problem.table);
        for track in problem.locked_tracks {
            entries.push(track.iter().copied());
        }
        Self {
            problem,
            entries,
            node_entries: vec![UNASSIGNED; problem.graph.node_count()],
        }
    }

    /// The entry of each pixel of `partition`, from which the problem's graph was built.
    pub fn to_bitmap(&self, partition: &Partition) -> Bitmap {
        partition
            .labels
            .map(|node| self.node_entries[node as usize] as u8)
    }

    fn create_group(&self) -> GroupCost<'a> {
        GroupCost::new(self.problem.graph, self.problem.table)
    }

    /// The nodes of each entry.
    fn list_members(&self) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.entries.len()];
        for (node, &entry) in (0..).zip(&self.node_entries) {
            members[entry as usize].push(node);
        }
        members
    }

    /// Adds to `costs` the cost of moving the nodes of `group` to each entry.
    fn add_entry_costs(&self, group: &mut GroupCost, costs: &mut [f32]) {
        for picture in 0..self.problem.graph.picture_count {
            group.select_picture(picture, self.entries.get_palette(picture));
            self.entries.add_costs(picture, group, costs);
        }
    }

    /// Moves each of `node_groups`, in turn and as a whole, to its cheapest entry.
    pub fn assign_groups<'b>(&mut self, node_groups: impl Iterator<Item = &'b [u32]>) {
        let (mut group, mut costs) = (self.create_group(), self.entries.create_costs());
        for nodes in node_groups {
            costs[..self.entries.len()].fill(0.0);
            group.select_nodes(nodes, &self.node_entries, |_| false);
            self.add_entry_costs(&mut group, &mut costs);
            let entry = find_cheapest_entry(&costs) as u32;
            for &node in nodes {
                self.node_entries[node as usize] = entry;
            }
        }
    }

    /// Moves each node that `is_selected` to its cheapest entry.
    pub fn assign_nodes(&mut self, is_selected: impl Fn(&Self, usize) -> bool) {
        let nodes = (0..self.node_entries.len()).filter(|&node| is_selected(self, node));
        let nodes = nodes.map(|node| node as u32).collect::<Vec<_>>();
        self.assign_groups(nodes.chunks(1));
    }

    /// Whether `node` has a colour other than its own in some picture.
    pub fn has_error(&self, node: usize) -> bool {
        let shown_colors = self.entries.get_track(self.node_entries[node] as usize);
        !shown_colors.eq(self.problem.graph.get_track(node).iter().copied())
    }

    /// Whether `node` differs from a neighbour that it equals in the source.
    pub fn has_false_edge(&self, node: usize) -> bool {
        let (graph, entry) = (self.problem.graph, self.node_entries[node] as usize);
        graph.get_borders(node).iter().any(|border| {
            let neighbor = border.neighbor as usize;
            let other_entry = self.node_entries[neighbor] as usize;
            other_entry != entry
                && (0..graph.picture_count).any(|picture| {
                    let palette = self.entries.get_palette(picture);
                    graph.get_color(node, picture) == graph.get_color(neighbor, picture)
                        && palette[entry] != palette[other_entry]
                })
        })
    }

    /// Drops the unused entries, and merges the cheapest into others until the rest fit.
    pub fn remove_excess_entries(&mut self) {
        let (mut members, mut group) = (self.list_members(), self.create_group());
        let (entry_count, locked_count) = (self.entries.len(), self.problem.locked_tracks.len());
        let mut is_kept = (0..entry_count)
            .map(|entry| entry < locked_count || !members[entry].is_empty())
            .collect::<Vec<_>>();
        let mut base_costs = self.entries.create_costs();
        for entry in (0..entry_count).filter(|&entry| !is_kept[entry]) {
            base_costs[entry] = f32::INFINITY;
        }
        let mut costs = base_costs.clone();
        let mut queue = LazyQueue::new((locked_count..entry_count).filter(|&entry| is_kept[entry]));
        for _ in self.problem.max_entries..is_kept.iter().filter(|&&is_kept| is_kept).count() {
            let Some((entry, _, target)) = queue.pop_cheapest(|entry| {
                costs.copy_from_slice(&base_costs);
                group.select_nodes(&members[entry], &self.node_entries, |other| other == entry);
                self.add_entry_costs(&mut group, &mut costs);
                let own_cost = std::mem::replace(&mut costs[entry], f32::INFINITY);
                let target = find_cheapest_entry(&costs);
                Some((costs[target] - own_cost, target))
            }) else {
                break;
            };
            (is_kept[entry], base_costs[entry]) = (false, f32::INFINITY);
            for node in std::mem::take(&mut members[entry]) {
                self.node_entries[node as usize] = target as u32;
                members[target].push(node);
            }
        }
        let mut entries = Entries::new(self.problem.table);
        for entry in (0..entry_count).filter(|&entry| is_kept[entry]) {
            let new_entry = entries.push(self.entries.get_track(entry)) as u32;
            for &node in &members[entry] {
                self.node_entries[node as usize] = new_entry;
            }
        }
        self.entries = entries;
    }

    /// Gives each of the `count` nodes that gain the most by it an entry of its own.
    pub fn add_entries(&mut self, count: usize) {
        let (graph, mut group) = (self.problem.graph, self.create_group());
        let mut proposals = Vec::new();
        for node in (0..graph.node_count()).filter(|&node| self.has_error(node)) {
            group.select_nodes(&[node as u32], &self.node_entries, |_| false);
            let (mut track, mut saving) = (Vec::with_capacity(graph.picture_count), 0.0);
            for (picture, current_color) in self
                .entries
                .get_track(self.node_entries[node] as usize)
                .enumerate()
            {
                group.select_picture(picture, self.entries.get_palette(picture));
                let neighbor_colors = group.rewards.iter().map(|&(color, _)| color);
                let candidates = neighbor_colors.chain([graph.get_color(node, picture)]);
                let candidates = candidates.filter(|&color| self.is_own_color(picture, color));
                let (color, picture_saving) = group.find_best_color(current_color, candidates);
                track.push(color);
                saving += picture_saving;
            }
            let flickers = graph.is_static[node] && track.iter().any(|&color| color != track[0]);
            if saving > 0.0 && !flickers && self.has_valid_alpha(&track) {
                proposals.push((saving, node, track));
            }
        }
        proposals.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, node, track) in proposals.into_iter().take(count) {
            self.node_entries[node] = self.entries.push(track) as u32;
        }
    }

    fn is_own_color(&self, picture: usize, color: u32) -> bool {
        self.problem.table.picture_colors[picture]
            .binary_search(&color)
            .is_ok()
    }

    /// Whether an entry may change from `color` to `other` in only some of the pictures.
    fn can_replace(&self, color: u32, other: u32) -> bool {
        let get_alpha = |color: u32| self.problem.table.colors[color as usize].a;
        self.problem.can_vary_alpha || get_alpha(color) == get_alpha(other)
    }

    fn has_valid_alpha(&self, track: &[u32]) -> bool {
        track.iter().all(|&color| self.can_replace(track[0], color))
    }

    /// Gives a cheapest common colour to the entries that show one source colour alike. Changing
    /// one of them alone would make false edges.
    pub fn update_shared_colors(&mut self) {
        let (graph, members, mut group) =
            (self.problem.graph, self.list_members(), self.create_group());
        let free_entries = self.problem.locked_tracks.len()..self.entries.len();
        let largest_nodes = free_entries.filter_map(|entry| {
            let nodes = members[entry].iter().map(|&node| node as usize);
            Some((
                entry,
                nodes.max_by(|&a, &b| graph.areas[a].total_cmp(&graph.areas[b]))?,
            ))
        });
        let largest_nodes = largest_nodes.collect::<Vec<_>>();
        let mut is_selected = vec![false; self.entries.len()];
        for picture in 0..graph.picture_count {
            let palette = self.entries.get_palette(picture);
            let mut keys = largest_nodes
                .iter()
                .map(|&(entry, node)| ((palette[entry], graph.get_color(node, picture)), entry))
                .collect::<Vec<_>>();
            keys.sort_unstable();
            for chunk in keys
                .chunk_by(|a, b| a.0 == b.0)
                .filter(|chunk| chunk.len() > 1)
            {
                let entries = chunk.iter().map(|&(_, entry)| entry).collect::<Vec<_>>();
                let nodes = entries
                    .iter()
                    .flat_map(|&entry| members[entry].iter().copied())
                    .collect::<Vec<_>>();
                for &entry in &entries {
                    is_selected[entry] = true;
                }
                group.select_nodes(&nodes, &self.node_entries, |entry| is_selected[entry]);
                is_selected.fill(false);
                self.update_color(&mut group, &entries, picture);
            }
        }
    }

    /// Gives each entry its cheapest colours.
    pub fn update_colors(&mut self) {
        let (graph, members, mut group) =
            (self.problem.graph, self.list_members(), self.create_group());
        let free_entries = self.problem.locked_tracks.len()..self.entries.len();
        for entry in free_entries.filter(|&entry| !members[entry].is_empty()) {
            group.select_nodes(&members[entry], &self.node_entries, |other| other == entry);
            for picture in 0..graph.picture_count {
                self.update_color(&mut group, &[entry], picture);
            }
        }
    }

    /// Gives `entries`, whose nodes are `group`, their cheapest common colour in `picture`.
    fn update_color(&mut self, group: &mut GroupCost, entries: &[usize], picture: usize) {
        group.select_picture(picture, self.entries.get_palette(picture));
        for (other_picture, flicker_cost) in [
            (picture.wrapping_sub(1), group.flicker_cost),
            (picture + 1, group.compute_flicker_cost(picture + 1)),
        ] {
            for &entry in entries.iter().filter(|_| flicker_cost > 0.0) {
                let color = self.entries.get_palette(other_picture)[entry];
                group.add_reward(color, flicker_cost / entries.len() as f32);
            }
        }
        let current_color = self.entries.get_palette(picture)[entries[0]];
        let own_colors = self.problem.table.picture_colors[picture].iter().copied();
        let (color, _) = group.find_best_color(
            current_color,
            own_colors.filter(|&color| self.can_replace(current_color, color)),
        );
        for &entry in entries {
            self.entries.set_color(entry, picture, color);
        }
    }

    /// The cost of wrong colours, false and lost edges, and flicker.
    pub fn compute_total_cost(&self) -> f64 {
        let Problem { graph, table, .. } = self.problem;
        let mut total = 0.0;
        for (node, &entry) in self.node_entries.iter().enumerate() {
            let (mut cost, mut previous) = (0.0, (0, 0));
            for (picture, &color) in graph.get_track(node).iter().enumerate() {
                let palette = self.entries.get_palette(picture);
                let (point, shown_color) = (table.get_point(color), palette[entry as usize]);
                let pixel_cost = compute_error(point, table.get_point(shown_color));
                if table.is_continuation[picture]
                    && previous.0 == color
                    && previous.1 != shown_color
                {
                    cost += graph.get_flicker_cost(node, picture);
                }
                previous = (color, shown_color);
                cost += pixel_cost * graph.areas[node] * graph.get_importance(node, picture);
                let borders = graph.get_borders(node).iter();
                for &border in borders.take_while(|border| (border.neighbor as usize) < node) {
                    let other = graph.get_color(border.neighbor as usize, picture);
                    let other_entry = self.node_entries[border.neighbor as usize];
                    let pair_cost =
                        match (color == other, shown_color == palette[other_entry as usize]) {
                            (true, false) => FALSE_EDGE_COST,
                            (false, true) => compute_lost_edge_cost(point, table.get_point(other)),
                            _ => continue,
                        };
                    cost += pair_cost * graph.get_border_weight(node, border, picture);
                }
            }
            total += f64::from(cost);
        }
        total
    }
}
