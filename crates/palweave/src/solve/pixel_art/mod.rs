//! The solver for pixel art, which uses only the artist's colours and never dithers.
//!
//! It works on a `graph` of the distinct tracks and their borders, not on pixels. The `metric`
//! charges for wrong colours, for *false edges* between neighbours that are equal in the source,
//! for lost edges and for flicker. The `search` starts from several numbers of colours given up in
//! `merge` order, and improves an `assignment` of nodes to entries by local moves. A last pass lets
//! each connected region of a track choose its own entry.

mod assignment;
mod colors;
mod cost;
mod entries;
mod graph;
mod merge;
mod metric;
mod queue;
mod rounding;
mod search;

pub(crate) use rounding::round_distinctly;

use super::constraints::PaletteConstraints;
use super::options::{Dither, Options, Weights};
use super::source::{IndexedTracks, Source, Track};
use crate::color::Levels;
use crate::picture::BlockGrid;
use crate::{Bitmap, Picture, Result, Rgba, parallel};
use assignment::{Assignment, Problem};
use colors::ColorTable;
use graph::{Graph, Partition};
use rustc_hash::FxHashMap;
use search::{SearchEffort, adopt_clusters, search_assignment};

/// The passes over the regions. In the second, a region follows neighbours that moved in the first.
const REGION_PASS_COUNT: usize = 2;

/// Indexes `pictures`, which a [`Source`] has validated along with
/// `weights`, within `constraints`.
pub(super) fn quantize_pixel_art(
    pictures: &[&Picture],
    weights: &[Weights],
    constraints: &PaletteConstraints,
    options: &Options,
) -> Result<IndexedTracks> {
    // Edges and areas scale differently, so enlarged art is solved at its own resolution.
    let blocks = BlockGrid::detect(pictures.iter().copied());
    if blocks == BlockGrid::UNIT {
        return quantize_blocks(pictures, weights, constraints, options);
    }
    let shrunk = parallel::map(pictures, |picture| blocks.shrink(picture));
    let weights = weights
        .iter()
        .map(|weights| Weights {
            picture: weights.picture,
            mask: blocks.shrink(&weights.mask),
        })
        .collect::<Vec<_>>();
    let result = quantize_blocks(&Vec::from_iter(&shrunk), &weights, constraints, options)?;
    Ok(IndexedTracks {
        bitmap: blocks.expand(&result.bitmap, pictures[0].size()),
        ..result
    })
}

fn quantize_blocks(
    pictures: &[&Picture],
    weights: &[Weights],
    constraints: &PaletteConstraints,
    options: &Options,
) -> Result<IndexedTracks> {
    let levels = options.target.levels;
    let recolored = restrict_colors(pictures, constraints, levels);
    let is_recolored = recolored
        .as_ref()
        .is_some_and(|(_, is_changed)| *is_changed);
    let pictures = match &recolored {
        Some((pictures, _)) => Vec::from_iter(pictures),
        None => pictures.to_vec(),
    };
    let partition = Partition::from_tracks(&pictures);
    let (mut table, tracks) = ColorTable::new(&pictures, &partition);
    let locked_tracks = (constraints.locked_entries())
        .map(|(_, color)| table.add_locked_track(color, |color| levels.snap(color)))
        .collect::<Vec<_>>();
    let graph = Graph::new(&partition, tracks, weights);
    let problem = Problem {
        graph: &graph,
        table: &table,
        locked_tracks: &locked_tracks,
        max_entries: constraints.free_count() + locked_tracks.len(),
        can_vary_alpha: options.target.has_alpha,
    };
    let exact_assignment = assign_exactly(problem);
    let is_exact = exact_assignment.is_some() && !is_recolored;
    let effort = SearchEffort::new(problem, options.effort, pictures[0].size().area());
    let assignment = match (exact_assignment, effort) {
        (Some(assignment), _) => assignment,
        (None, Some(effort)) => search_assignment(problem, effort, &options.progress)?,
        (None, None) => {
            let clusters = cluster_pixels(&pictures, weights, constraints, options)?;
            adopt_clusters(
                problem,
                partition
                    .offsets
                    .iter()
                    .map(|&offset| clusters.pixels()[offset]),
            )
        }
    };
    // One picture has no false edges.
    let bitmap = if pictures.len() > 1 && effort.is_some() {
        assign_regions(&assignment, &partition, weights)
    } else {
        assignment.to_bitmap(&partition)
    };
    let tracks = round_tracks(&assignment, &bitmap, levels);
    Ok(IndexedTracks {
        bitmap,
        tracks,
        is_exact,
    })
}

/// If `constraints` list the allowed colours, `pictures` in the nearest of those, and whether any
/// colour changed by more than rounding to `levels`.
fn restrict_colors(
    pictures: &[&Picture],
    constraints: &PaletteConstraints,
    levels: &Levels,
) -> Option<(Vec<Picture>, bool)> {
    constraints.gamut().allowed_colors()?;
    let results = parallel::map(pictures, |picture| {
        let (mut replacements, mut last) = (FxHashMap::default(), None);
        let recolored = picture.map(|color| {
            let replacement = match last {
                Some((last_color, replacement)) if last_color == color => replacement,
                _ => *replacements.entry(color).or_insert_with(|| {
                    let rounded = levels.snap(color);
                    let is_available = constraints.gamut().contains(rounded)
                        || constraints.find_locked_entry(rounded).is_some();
                    if is_available {
                        rounded
                    } else {
                        constraints.find_nearest_color(color)
                    }
                }),
            };
            last = Some((color, replacement));
            replacement
        });
        let is_changed = replacements
            .iter()
            .any(|(&color, &replacement)| levels.snap(color) != replacement);
        (recolored, is_changed)
    });
    let is_changed = results.iter().any(|(_, is_changed)| *is_changed);
    Some((
        results.into_iter().map(|(picture, _)| picture).collect(),
        is_changed,
    ))
}

/// The undithered bitmap from the solver for photographs, whose time does not grow with the number
/// of tracks.
fn cluster_pixels(
    pictures: &[&Picture],
    weights: &[Weights],
    constraints: &PaletteConstraints,
    options: &Options,
) -> Result<Bitmap> {
    let options = Options {
        weights: weights.to_vec(),
        dither: Dither::None,
        effort: options.effort.div_ceil(3),
        ..options.clone()
    };
    let source = Source::new(pictures, &options)?;
    Ok(super::refine::quantize_tracks(&source, constraints, &options)?.0)
}

/// An entry for each node, if they fit.
fn assign_exactly(problem: Problem) -> Option<Assignment> {
    let mut assignment = Assignment::new(problem);
    for node in 0..problem.graph.node_count() {
        let track = problem.graph.get_track(node);
        let locked_entry = problem
            .locked_tracks
            .iter()
            .position(|locked| locked == track);
        let entry = locked_entry.unwrap_or_else(|| assignment.entries.push(track.iter().copied()));
        if entry >= problem.max_entries {
            return None;
        }
        assignment.node_entries[node] = entry as u32;
    }
    Some(assignment)
}

/// The bitmap of `assignment`, after each connected region that has a false edge has moved to the
/// entry that suits its own neighbours.
fn assign_regions(assignment: &Assignment, partition: &Partition, weights: &[Weights]) -> Bitmap {
    let graph = assignment.problem.graph;
    let is_split = (0..graph.node_count())
        .map(|node| assignment.has_false_edge(node) && assignment.has_error(node))
        .collect::<Vec<_>>();
    if !is_split.contains(&true) {
        return assignment.to_bitmap(partition);
    }
    let regions = partition.split_regions(&is_split);
    let nodes = (regions.offsets.iter()).map(|&offset| partition.labels.pixels()[offset] as usize);
    let tracks = nodes
        .clone()
        .flat_map(|node| graph.get_track(node))
        .copied()
        .collect();
    let region_graph = Graph::new(&regions, tracks, weights);
    let mut refined = Assignment {
        problem: Problem {
            graph: &region_graph,
            ..assignment.problem
        },
        entries: assignment.entries.clone(),
        node_entries: nodes.map(|node| assignment.node_entries[node]).collect(),
    };
    for _ in 0..REGION_PASS_COUNT {
        refined.assign_nodes(|refined, region| {
            refined.has_error(region) && refined.has_false_edge(region)
        });
    }
    refined.to_bitmap(&regions)
}

/// The colours of each entry on `levels`. Those that `bitmap` shows together stay distinct.
fn round_tracks(assignment: &Assignment, bitmap: &Bitmap, levels: &Levels) -> Vec<Track> {
    let (table, entries) = (assignment.problem.table, &assignment.entries);
    let (is_used, locked_count) = (
        bitmap.find_used_indices(),
        assignment.problem.locked_tracks.len(),
    );
    let mut tracks = vec![Vec::new(); entries.len()];
    for sequence in &table.sequences {
        let mut positions = vec![None; table.colors.len()];
        let (mut colors, mut fixed_count): (Vec<Rgba>, _) = (Vec::new(), 0);
        for entry in (0..entries.len()).filter(|&entry| is_used[entry]) {
            for picture in sequence.pictures.clone() {
                let color = entries.get_palette(picture)[entry] as usize;
                positions[color].get_or_insert_with(|| {
                    colors.push(table.colors[color]);
                    colors.len() - 1
                });
            }
            if entry < locked_count {
                fixed_count = colors.len();
            }
        }
        let rounded = round_distinctly(&colors, fixed_count, levels);
        for picture in sequence.pictures.clone() {
            for (track, &color) in tracks.iter_mut().zip(entries.get_palette(picture)) {
                track.push(
                    positions[color as usize].map_or(Rgba::BLACK, |position| rounded[position]),
                );
            }
        }
    }
    tracks
}
