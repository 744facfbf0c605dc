//! The cost of giving a group of nodes one colour, while all other nodes keep theirs.

use super::colors::ColorTable;
use super::graph::{Border, Graph};
use super::metric::{Centroid, FALSE_EDGE_COST, compute_lost_edge_cost};

/// The entry of a node that has none yet.
pub(super) const UNASSIGNED: u32 = u32::MAX;

/// The terms of a group's cost in one picture. They omit a constant.
pub(super) struct GroupCost<'a> {
    graph: &'a Graph,
    table: &'a ColorTable,
    nodes: Vec<u32>,
    /// Each border that leaves the group, with its node and the neighbour's entry.
    borders: Vec<(u32, Border, u32)>,
    /// For each colour index, its position in `rewards`, if that holds the colour.
    reward_indices: Vec<usize>,
    /// The group's source colours.
    pub centroid: Centroid,
    /// The colours of the neighbours, each with the cost that is saved by matching it: positive
    /// where that avoids false edges, and negative where it loses true ones.
    pub rewards: Vec<(u32, f32)>,
    /// The cost of a colour that differs from the one in the previous picture.
    pub flicker_cost: f32,
}

impl<'a> GroupCost<'a> {
    pub fn new(graph: &'a Graph, table: &'a ColorTable) -> Self {
        Self {
            graph,
            table,
            nodes: Vec::new(),
            borders: Vec::new(),
            reward_indices: vec![0; table.colors.len()],
            centroid: Centroid::default(),
            rewards: Vec::new(),
            flicker_cost: 0.0,
        }
    }

    /// Makes `nodes` the group. `is_inside` tells from a neighbour's entry that it is one of them.
    pub fn select_nodes(
        &mut self,
        nodes: &[u32],
        node_entries: &[u32],
        is_inside: impl Fn(usize) -> bool,
    ) {
        nodes.clone_into(&mut self.nodes);
        self.borders.clear();
        for &node in nodes {
            for &border in self.graph.get_borders(node as usize) {
                let entry = node_entries[border.neighbor as usize];
                if entry != UNASSIGNED && !is_inside(entry as usize) {
                    self.borders.push((node, border, entry));
                }
            }
        }
    }

    /// Computes the terms for `picture`, whose entries have the colours `palette`.
    pub fn select_picture(&mut self, picture: usize, palette: &[u32]) {
        let (graph, table) = (self.graph, self.table);
        self.centroid = Centroid::default();
        for &node in &self.nodes {
            let node = node as usize;
            let weight = graph.areas[node] * graph.get_importance(node, picture);
            self.centroid
                .add_point(table.get_point(graph.get_color(node, picture)), weight);
        }
        self.flicker_cost = self.compute_flicker_cost(picture);
        self.rewards.clear();
        for index in 0..self.borders.len() {
            let (node, border, entry) = self.borders[index];
            let color = graph.get_color(node as usize, picture);
            let other = graph.get_color(border.neighbor as usize, picture);
            let reward = if color == other {
                FALSE_EDGE_COST
            } else {
                -compute_lost_edge_cost(table.get_point(color), table.get_point(other))
            };
            let weight = graph.get_border_weight(node as usize, border, picture);
            self.add_reward(palette[entry as usize], weight * reward);
        }
    }

    /// The cost of a change of colour from the picture before `picture`, if there is one.
    pub fn compute_flicker_cost(&self, picture: usize) -> f32 {
        if self.table.is_continuation.get(picture) != Some(&true) {
            return 0.0;
        }
        let graph = self.graph;
        let nodes = self.nodes.iter().map(|&node| node as usize);
        let static_nodes = nodes
            .filter(|&node| graph.get_color(node, picture) == graph.get_color(node, picture - 1));
        static_nodes
            .map(|node| graph.get_flicker_cost(node, picture))
            .sum()
    }

    #[inline]
    pub fn add_reward(&mut self, color: u32, reward: f32) {
        match self.rewards.get_mut(self.reward_indices[color as usize]) {
            Some((listed_color, sum)) if *listed_color == color => *sum += reward,
            _ => {
                self.reward_indices[color as usize] = self.rewards.len();
                self.rewards.push((color, reward));
            }
        }
    }

    /// The cost of `color`, without the flicker cost.
    #[inline]
    pub fn compute_cost(&self, color: u32) -> f32 {
        let reward = match self.rewards.get(self.reward_indices[color as usize]) {
            Some(&(listed_color, reward)) if listed_color == color => reward,
            _ => 0.0,
        };
        self.centroid.compute_error(self.table.get_point(color)) - reward
    }

    /// The cheapest of `current_color` and `candidates`, and the cost that it saves.
    pub fn find_best_color(
        &self,
        current_color: u32,
        candidates: impl Iterator<Item = u32>,
    ) -> (u32, f32) {
        let current_cost = self.compute_cost(current_color);
        let savings = candidates.map(|color| (color, current_cost - self.compute_cost(color)));
        savings.fold((current_color, 0.0), |best, next| {
            if next.1 > best.1 { next } else { best }
        })
    }
}
