//! Splitting a palette into groups of entries that each have an independent clock.
//!
//! A range without blending permutes the *entry map*, which selects the colour that each entry
//! shows. The timeline fades the colours themselves, so the two need no common period.

use super::operation::MAP_START;
use super::schedule::{Schedule, UnrolledSchedule};
use crate::error::{ExportError, ensure};
use crate::export::machine::pixels::build_entry_bitmap;
use crate::scene::{Cell, CycleRange, SceneData};
use crate::{Result, Rgba, Scene, Target, Warning, parallel};

/// The maximum number of values in one track, which take 64 MB.
const MAX_VALUE_COUNT: usize = 1 << 24;
/// The number of blanks that all blended ranges together may use to end their loops on a blank.
const MAX_ALIGNMENT_BLANKS: f64 = 4096.0;

/// A subset of a player's state over time.
pub(super) struct Track {
    /// The indices of its longs in the state, ascending.
    pub slots: Vec<usize>,
    /// The values of `slots` at each sample time.
    pub states: Vec<Vec<u32>>,
    pub schedule: UnrolledSchedule,
    /// Whether `states` are likely to be rotations of one another.
    pub is_rotating: bool,
}

/// Entries, and the ranges that connect them, in the order in which those apply.
#[derive(Default)]
struct EntryGroup {
    entries: Vec<u8>,
    ranges: Vec<CycleRange>,
}

impl EntryGroup {
    /// Whether the ranges only permute entries, with no blending and no extra colours.
    fn is_permutation(&self) -> bool {
        let is_entry = |cell: &Cell| matches!(cell, Cell::Entry(_));
        (self.ranges.iter()).all(|range| !range.blend && range.cells.iter().all(is_entry))
    }

    fn merge_group(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.entries.sort_unstable();
        self.entries.dedup();
        self.ranges.extend(other.ranges);
    }
}

fn group_overlapping_ranges(ranges: &[CycleRange]) -> Vec<EntryGroup> {
    let mut groups: Vec<EntryGroup> = Vec::new();
    for range in ranges {
        let entries: Vec<u8> = range.entries().collect();
        if !range.is_animated() || entries.is_empty() {
            continue;
        }
        let mut merged = EntryGroup::default();
        let overlaps = |group: &mut EntryGroup| entries.iter().any(|e| group.entries.contains(e));
        for group in groups.extract_if(.., overlaps) {
            merged.merge_group(group);
        }
        let ranges = vec![range.clone()];
        merged.merge_group(EntryGroup { entries, ranges });
        groups.push(merged);
    }
    groups
}

/// The values that a track records.
#[derive(Clone, Copy, PartialEq)]
enum TrackKind {
    /// The entry map, as ranges permute it.
    EntryMap,
    /// Colours that only ranges change.
    RangeColors,
    /// Colours that the timeline changes, and possibly ranges too.
    TimelineColors,
}

/// Returns a player's initial state and the tracks that change it.
pub(super) fn split_tracks(
    scene: &Scene,
    warnings: &mut Vec<Warning>,
) -> Result<(Vec<u32>, Vec<Track>)> {
    let keys = &scene.timeline.keys;
    let first_palette = &scene.palettes[keys[0].palette];
    let is_faded = |&entry: &u8| {
        let entry = entry as usize;
        (keys.iter()).any(|key| scene.palettes[key.palette][entry] != first_palette[entry])
    };

    let mut groups = Vec::new();
    // The timeline gets one track for entries that it changes alone, and one for those that a
    // blended range also changes.
    let (mut unblended, mut blended) = (EntryGroup::default(), EntryGroup::default());
    unblended.entries = (0..scene.entry_count()).map(|entry| entry as u8).collect();
    for group in group_overlapping_ranges(&scene.cycle_ranges) {
        if group.is_permutation() {
            groups.push((group, TrackKind::EntryMap));
            continue;
        }
        unblended
            .entries
            .retain(|entry| !group.entries.contains(entry));
        if group.entries.iter().any(is_faded) {
            blended.merge_group(group);
        } else {
            groups.push((group, TrackKind::RangeColors));
        }
    }
    let faded = ([unblended, blended].into_iter()).filter(|g| g.entries.iter().any(is_faded));
    groups.extend(faded.map(|group| (group, TrackKind::TimelineColors)));

    let max_blank_count = MAX_ALIGNMENT_BLANKS / groups.len().max(1) as f64;
    let results = parallel::try_map(groups, |(group, kind)| {
        let mut data = SceneData::still(
            scene.target,
            build_entry_bitmap(scene),
            first_palette.clone(),
        );
        match kind {
            // Rotating a palette of entry numbers gives the source entry of each colour.
            TrackKind::EntryMap => {
                data.target = Target::RGB24;
                data.palettes = vec![(0..=255).map(|n| Rgba::rgb(n, 0, 0)).collect()];
            }
            TrackKind::RangeColors => {}
            TrackKind::TimelineColors => {
                (data.palettes, data.timeline) = (scene.palettes.clone(), scene.timeline.clone());
            }
        }
        data.cycle_ranges = group.ranges;
        let mut warnings = Vec::new();
        let (schedule, group_scene) = Schedule::from_colors(
            Scene::new(data)?,
            scene.target.refresh_rate,
            max_blank_count,
            &mut warnings,
        )?;
        let track = record_track(&group_scene, &schedule, &group.entries, kind)?;
        Ok((track, warnings))
    })?;

    let words = first_palette
        .iter()
        .map(|&color| scene.target.encode_color(color));
    let mut initial_state: Vec<u32> = words.collect();
    initial_state.resize(MAP_START, 0);
    initial_state.extend((0..256).map(|entry| 4 * entry));
    let (tracks, track_warnings): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    warnings.extend(track_warnings.into_iter().flatten());
    Ok((initial_state, tracks))
}

fn record_track(
    scene: &Scene,
    schedule: &Schedule,
    entries: &[u8],
    kind: TrackKind,
) -> Result<Track> {
    ensure!(
        schedule.times.len() * entries.len() <= MAX_VALUE_COUNT,
        ExportError::TooManyChanges
    );
    let encode_value = |color: Rgba| match kind {
        TrackKind::EntryMap => 4 * color.r as u32,
        _ => scene.target.encode_color(color),
    };
    let sample_state = |&time: &f64| {
        let palette = scene.palette_at(time);
        (entries
            .iter()
            .map(|&entry| encode_value(palette[entry as usize])))
        .collect()
    };
    let first_slot = if kind == TrackKind::EntryMap {
        MAP_START
    } else {
        0
    };
    Ok(Track {
        slots: entries.iter().map(|&e| first_slot + e as usize).collect(),
        states: schedule.times.iter().map(sample_state).collect(),
        schedule: schedule.unroll(1),
        is_rotating: scene.cycle_ranges.len() == 1 && kind != TrackKind::TimelineColors,
    })
}
