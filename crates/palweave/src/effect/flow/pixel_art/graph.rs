//! The flowing pixels, ordered along their streamlines.

use super::streamlines::{DOWNSTREAM, Links, NO_LINK, UPSTREAM, follow_links};
use super::track::{ColorSet, STEP_COUNT, Track};
use crate::Bitmap;
use std::ops::Range;

/// The colour index of a position past the end of a streamline. No pixel has it.
pub(super) const NO_COLOR: u8 = u8::MAX;

/// One flowing pixel.
#[derive(Clone)]
pub(super) struct Node {
    /// The pixel's offset in the picture.
    pub offset: u32,
    /// The pixel's track if the drawing were translated downstream from step 0.
    pub forward: Track,
    /// Its track if the drawing were translated so that it arrives at the end of the loop.
    pub backward: Track,
    /// The colours of both tracks, which are the only ones that the pixel may show.
    pub nearby_colors: ColorSet,
    /// The indices of the upstream and the downstream node.
    pub links: [u32; 2],
    /// The indices of the adjacent nodes on other streamlines.
    pub neighbors: [u32; 4],
    /// The number of edges that pass the pixel in one loop if the drawing is translated.
    pub edge_count: u8,
    /// The mask's value, from 1 to 255.
    pub strength: u8,
}

impl Node {
    /// The colour index in the drawing.
    #[inline(always)]
    pub fn color(&self) -> u8 {
        self.forward[0]
    }
}

/// A run of nodes, each of which is directly downstream of the one before it.
#[derive(Clone)]
pub(super) struct Line {
    pub nodes: Range<usize>,
    /// The index of the region that it belongs to.
    pub region_index: usize,
}

/// The flowing pixels of all regions.
#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub lines: Vec<Line>,
}

impl Graph {
    /// Adds the pixels where `mask` is above 0. `links` must not connect them to other pixels.
    /// `get_offset` converts an offset in these grids to one in the picture.
    pub fn add_region(
        &mut self,
        region_index: usize,
        (colors, mask, links): (&Bitmap, &Bitmap, &Links),
        get_offset: impl Fn(usize) -> usize,
    ) {
        let mut node_indices = mask.map(|_| NO_LINK);
        let mut offsets = Vec::new();
        let get_mutual_link = |offset: usize, side: usize| {
            let next = links.pixels()[offset][side] as usize;
            let is_mutual = links.pixels().get(next)?[1 - side] as usize == offset;
            is_mutual.then_some(next)
        };
        let masked = (0..mask.size().area()).filter(|&offset| mask.pixels()[offset] > 0);
        let heads = (masked.clone()).filter(|&offset| get_mutual_link(offset, UPSTREAM).is_none());
        // A closed streamline has no head, and starts at its first pixel.
        for head in heads.chain(masked) {
            let start = self.nodes.len() + offsets.len();
            let mut next = Some(head);
            while let Some(offset) = next.filter(|&next| node_indices.pixels()[next] == NO_LINK) {
                node_indices.pixels_mut()[offset] = (self.nodes.len() + offsets.len()) as u32;
                offsets.push(offset);
                next = get_mutual_link(offset, DOWNSTREAM);
            }
            let nodes = start..self.nodes.len() + offsets.len();
            if !nodes.is_empty() {
                self.lines.push(Line {
                    nodes,
                    region_index,
                });
            }
        }
        self.nodes.extend(offsets.into_iter().map(|offset| {
            let [forward, mut backward] = [UPSTREAM, DOWNSTREAM].map(|side| {
                let mut track = [NO_COLOR; STEP_COUNT];
                track[0] = colors.pixels()[offset];
                for (color, next) in track[1..].iter_mut().zip(follow_links(links, offset, side)) {
                    *color = colors.pixels()[next];
                }
                track
            });
            let edge_count = estimate_edge_count(&forward, &backward);
            backward[1..].reverse();
            let node_links = links.pixels()[offset]
                .map(|link| *node_indices.pixels().get(link as usize).unwrap_or(&NO_LINK));
            let [x, y] = [offset % mask.width(), offset / mask.width()].map(|value| value as isize);
            let neighbors = [(-1, 0), (1, 0), (0, -1), (0, 1)].map(|(dx, dy)| {
                let neighbor = node_indices.get(x + dx, y + dy);
                (neighbor.filter(|index| !node_links.contains(index))).unwrap_or(NO_LINK)
            });
            Node {
                offset: get_offset(offset) as u32,
                forward,
                backward,
                nearby_colors: ColorSet::from_colors(forward.iter().chain(&backward)),
                links: node_links,
                neighbors,
                edge_count,
                strength: mask.pixels()[offset],
            }
        }));
    }
}

/// The number of edges in `STEP_COUNT` pixels, from the colours on both sides of a pixel.
fn estimate_edge_count(upstream: &Track, downstream: &Track) -> u8 {
    let pairs =
        (upstream.windows(2).chain(downstream.windows(2))).filter(|pair| pair[1] != NO_COLOR);
    let edge_count = pairs.clone().filter(|pair| pair[0] != pair[1]).count();
    let pair_count = pairs.count().max(1);
    ((edge_count * STEP_COUNT + pair_count * 3 / 4) / pair_count) as u8
}
