//! Sets of pixels that have one track, and the lengths of the borders between them.

use super::metric::{FLICKER_COST, STATIC_FLICKER_FACTOR};
use crate::solve::options::Weights;
use crate::{Grid, Picture, Rgba};
use rustc_hash::FxHashMap;

/// A partition of the pixels into nodes.
pub(super) struct Partition {
    /// Each pixel's node.
    pub labels: Grid<u32>,
    /// The offset of one pixel of each node.
    pub offsets: Vec<usize>,
}

impl Partition {
    /// One node for each distinct track of `pictures`.
    pub fn from_tracks(pictures: &[&Picture]) -> Self {
        let mut labels = Grid::filled(pictures[0].size(), 0u32);
        let mut offsets = vec![0];
        let mut splits = FxHashMap::default();
        for picture in pictures {
            let pixels = picture.pixels();
            let node_colors: Vec<Rgba> = offsets.iter().map(|&offset| pixels[offset]).collect();
            let mut last_split = None;
            splits.clear();
            for (offset, (label, &color)) in labels.pixels_mut().iter_mut().zip(pixels).enumerate()
            {
                if color == node_colors[*label as usize] {
                    continue;
                }
                let key = (*label, bytemuck::cast::<_, u32>(color));
                *label = match last_split {
                    Some((last_key, last_label)) if last_key == key => last_label,
                    _ => *splits.entry(key).or_insert_with(|| {
                        offsets.push(offset);
                        offsets.len() as u32 - 1
                    }),
                };
                last_split = Some((key, *label));
            }
        }
        Self { labels, offsets }
    }

    /// One node for each 4-connected region of the nodes that are `is_split`, and one for each
    /// other node.
    pub fn split_regions(&self, is_split: &[bool]) -> Self {
        let (width, old_labels) = (self.labels.width(), self.labels.pixels());
        let mut labels = self.labels.clone();
        let mut offsets = self.offsets.clone();
        let (new_labels, node_count) = (labels.pixels_mut(), offsets.len());
        let (mut is_visited, mut stack) = (vec![false; old_labels.len()], Vec::new());
        let mut is_label_reused = vec![false; node_count];
        for (start, &old_label) in old_labels.iter().enumerate() {
            if !is_split[old_label as usize] || is_visited[start] {
                continue;
            }
            let label = if std::mem::replace(&mut is_label_reused[old_label as usize], true) {
                offsets.push(start);
                offsets.len() as u32 - 1
            } else {
                offsets[old_label as usize] = start;
                old_label
            };
            stack.push(start);
            while let Some(offset) = stack.pop() {
                if old_labels.get(offset) != Some(&old_label) || is_visited[offset] {
                    continue;
                }
                (is_visited[offset], new_labels[offset]) = (true, label);
                let x = offset % width;
                stack.extend([offset.wrapping_sub(width), offset + width]);
                stack.extend((x > 0).then(|| offset - 1));
                stack.extend((x + 1 < width).then_some(offset + 1));
            }
        }
        Self { labels, offsets }
    }
}

/// The border between a node and one neighbour.
#[derive(Clone, Copy, Default)]
pub(super) struct Border {
    pub neighbor: u32,
    /// The number of adjacent pixel pairs.
    pub length: f32,
}

/// The adjacency graph of a [`Partition`].
pub(super) struct Graph {
    pub picture_count: usize,
    /// The pixel count of each node.
    pub areas: Vec<f32>,
    /// For each node, whether it has one colour index in all pictures.
    pub is_static: Vec<bool>,
    /// For each node, its colour index in each picture.
    tracks: Vec<u32>,
    /// For each node, its mean importance in each picture; empty without weight masks.
    importances: Vec<f32>,
    /// For each node, its first index in `borders`, followed by the length of `borders`.
    border_starts: Vec<usize>,
    borders: Vec<Border>,
}

impl Graph {
    /// `tracks` holds the colour index of each node of `partition` in each picture.
    pub fn new(partition: &Partition, tracks: Vec<u32>, weights: &[Weights]) -> Self {
        let (labels, node_count) = (&partition.labels, partition.offsets.len());
        let mut areas = vec![0u32; node_count];
        let mut lengths: FxHashMap<(u32, u32), u32> = FxHashMap::default();
        let mut add_border = |a: u32, b: u32, length: usize| {
            if a != b {
                *lengths.entry((a.min(b), a.max(b))).or_default() += length as u32;
            }
        };
        for (y, row) in labels.rows().enumerate() {
            let (above, mut start) = (labels.row(y.saturating_sub(1)), 0);
            for x in 1..=row.len() {
                if x < row.len() && (row[x], above[x]) == (row[start], above[start]) {
                    continue;
                }
                areas[row[start] as usize] += (x - start) as u32;
                add_border(row[start], above[start], x - start);
                add_border(row[start], row[x.min(row.len() - 1)], 1);
                start = x;
            }
        }
        // Hash order differs between word sizes, and sums of floats depend on the order.
        let mut lengths = Vec::from_iter(lengths);
        lengths.sort_unstable_by_key(|&((a, b), _)| u64::from(a) << 32 | u64::from(b));
        let mut border_starts = vec![0; node_count + 1];
        for &((a, b), _) in &lengths {
            border_starts[a as usize + 1] += 1;
            border_starts[b as usize + 1] += 1;
        }
        for node in 0..node_count {
            border_starts[node + 1] += border_starts[node];
        }
        let (mut borders, mut ends) = (
            vec![Border::default(); 2 * lengths.len()],
            border_starts.clone(),
        );
        for ((a, b), length) in lengths {
            for (node, neighbor) in [(a as usize, b), (b as usize, a)] {
                borders[ends[node]] = Border {
                    neighbor,
                    length: length as f32,
                };
                ends[node] += 1;
            }
        }
        let picture_count = tracks.len() / node_count;
        let areas = areas
            .into_iter()
            .map(|area| area as f32)
            .collect::<Vec<_>>();
        Self {
            picture_count,
            importances: average_weights(labels, &areas, picture_count, weights),
            areas,
            is_static: tracks
                .chunks(picture_count)
                .map(|track| track.iter().all(|&color| color == track[0]))
                .collect(),
            tracks,
            border_starts,
            borders,
        }
    }

    pub fn node_count(&self) -> usize {
        self.areas.len()
    }

    /// The colour index of `node` in each picture.
    #[inline]
    pub fn get_track(&self, node: usize) -> &[u32] {
        &self.tracks[node * self.picture_count..][..self.picture_count]
    }

    #[inline]
    pub fn get_color(&self, node: usize, picture: usize) -> u32 {
        self.tracks[node * self.picture_count + picture]
    }

    /// The factor from the weight masks on the costs of `node` in `picture`.
    #[inline]
    pub fn get_importance(&self, node: usize, picture: usize) -> f32 {
        let importance = self.importances.get(node * self.picture_count + picture);
        importance.copied().unwrap_or(1.0)
    }

    /// The cost if `node` changes colour at `picture`, where the source does not.
    #[inline]
    pub fn get_flicker_cost(&self, node: usize, picture: usize) -> f32 {
        let factor = if self.is_static[node] {
            STATIC_FLICKER_FACTOR
        } else {
            1.0
        };
        FLICKER_COST * factor * self.areas[node] * self.get_importance(node, picture)
    }

    /// The factor on the costs of a `border` of `node` in `picture`.
    #[inline]
    pub fn get_border_weight(&self, node: usize, border: Border, picture: usize) -> f32 {
        if self.importances.is_empty() {
            return border.length;
        }
        let neighbor_importance = self.get_importance(border.neighbor as usize, picture);
        border.length * self.get_importance(node, picture).max(neighbor_importance)
    }

    #[inline]
    pub fn get_borders(&self, node: usize) -> &[Border] {
        &self.borders[self.border_starts[node]..self.border_starts[node + 1]]
    }

    /// The number of borders, counted from both sides.
    pub fn border_count(&self) -> usize {
        self.borders.len()
    }
}

/// For each node and picture, the product of the masks' mean factors over the node.
fn average_weights(
    labels: &Grid<u32>,
    areas: &[f32],
    picture_count: usize,
    weights: &[Weights],
) -> Vec<f32> {
    if weights.is_empty() {
        return Vec::new();
    }
    let mut importances = vec![1.0; areas.len() * picture_count];
    for Weights { picture, mask } in weights {
        let mut sums = vec![0.0; areas.len()];
        for (&label, &value) in labels.pixels().iter().zip(mask.pixels()) {
            sums[label as usize] += f64::from(Weights::to_factor(value));
        }
        let pictures = picture.map_or(0..picture_count, |index| index..index + 1);
        for ((row, sum), area) in importances.chunks_mut(picture_count).zip(sums).zip(areas) {
            for importance in &mut row[pictures.clone()] {
                *importance *= sum as f32 / area;
            }
        }
    }
    importances
}
