//! Separating the entries of glowing pixels from those of ordinary ones.

use crate::scene::{Cell, CycleRange, SceneData};
use crate::solve::PaletteConstraints;
use crate::warning::GradeWarning;
use crate::{Bitmap, Result, Rgba, Warning};

/// For each entry, whether it glows. An entry that has pixels both inside and outside `mask` is
/// split, and so is the whole range of such an entry; the glowing pixels get the copy.
pub(super) fn split_glowing_entries(
    data: &mut SceneData,
    mask: &Bitmap,
    constraints: &PaletteConstraints,
    warnings: &mut Vec<Warning>,
) -> Result<[bool; 256]> {
    // The pixels of each entry, outside and inside the mask.
    let mut counts = [[0usize; 2]; 256];
    let mut count_bitmap = |bitmap: &Bitmap| {
        for (&entry, &value) in bitmap.pixels().iter().zip(mask.pixels()) {
            counts[entry as usize][usize::from(value >= 128)] += 1;
        }
    };
    count_bitmap(&data.bitmap);
    data.visit_blitted_bitmaps(|_, bitmap| count_bitmap(bitmap));
    let (is_used, entry_count) = (data.find_used_entries(), data.palettes[0].len());
    let (unused, appended): (Vec<u8>, Vec<u8>) = (constraints.free_entries())
        .filter(|&entry| !is_used[entry as usize] && counts[entry as usize] == [0, 0])
        .partition(|&entry| usize::from(entry) < entry_count);
    let mut spare_entries = [appended, unused].concat().into_iter();

    let sum_counts = |group: &[u8], side: usize| {
        group
            .iter()
            .map(|&entry| counts[entry as usize][side])
            .sum::<usize>()
    };
    let mut groups = group_entries(data);
    groups.retain(|group| {
        sum_counts(group, 1) > 0 && data.palettes[0][group[0] as usize].a > 0
            || group.len() > 1 && sum_counts(group, 1) > 0
    });
    groups.sort_by_key(|group| std::cmp::Reverse(sum_counts(group, 0).min(sum_counts(group, 1))));
    let mut is_glowing = [false; 256];
    let mut copies: [u8; 256] = std::array::from_fn(|entry| entry as u8);
    let mut unsplit_count = 0;
    for group in groups {
        let (outside, inside) = (sum_counts(&group, 0), sum_counts(&group, 1));
        if outside == 0 || spare_entries.len() < group.len() {
            unsplit_count += usize::from(outside > 0) * group.len();
            for &entry in &group {
                is_glowing[entry as usize] = inside > outside;
            }
            continue;
        }
        for (&entry, copy) in group.iter().zip(&mut spare_entries) {
            (copies[entry as usize], is_glowing[copy as usize]) = (copy, true);
            for palette in &mut data.palettes {
                palette.resize(palette.len().max(usize::from(copy) + 1), Rgba::BLACK);
                palette[copy as usize] = palette[entry as usize];
            }
        }
        let ranges = data.cycle_ranges.iter().filter(|range| {
            range.is_animated() && range.entries().any(|entry| group.contains(&entry))
        });
        let copy_cell = |&cell: &Cell| match cell {
            Cell::Entry(entry) => Cell::Entry(copies[entry as usize]),
            color @ Cell::Color(_) => color,
        };
        let range_duplicates: Vec<_> = ranges
            .map(|range| CycleRange {
                cells: range.cells.iter().map(copy_cell).collect(),
                ..*range
            })
            .collect();
        data.cycle_ranges.extend(range_duplicates);
    }
    if unsplit_count > 0 {
        warnings.push(
            GradeWarning::GlowEntriesShared {
                entry_count: unsplit_count,
            }
            .into(),
        );
    }
    data.transform_bitmaps(|bitmap| {
        Bitmap::from_fn(bitmap.size(), |x, y| {
            if mask[(x, y)] >= 128 {
                copies[bitmap[(x, y)] as usize]
            } else {
                bitmap[(x, y)]
            }
        })
    })?;
    Ok(is_glowing)
}

/// The entries in ascending groups that exchange colours: one for each set of overlapping ranges,
/// and one for each still entry.
fn group_entries(data: &SceneData) -> Vec<Vec<u8>> {
    let mut groups: Vec<Vec<u8>> = (0..=u8::MAX)
        .take(data.palettes[0].len())
        .map(|entry| vec![entry])
        .collect();
    for range in data.cycle_ranges.iter().filter(|range| range.is_animated()) {
        let joined = groups.extract_if(.., |group| {
            range.entries().any(|entry| group.contains(&entry))
        });
        let mut joined: Vec<u8> = joined.flatten().collect();
        joined.sort_unstable();
        groups.extend(Some(joined).filter(|group| !group.is_empty()));
    }
    groups
}
