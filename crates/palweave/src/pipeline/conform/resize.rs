//! Scaling, cropping and padding a scene's indices.

use crate::picture::ResizePlan;
use crate::scene::{CycleRange, SceneData};
use crate::{Result, Rgba};

/// Resizes the bitmap of the indexed `data` at every time, by nearest neighbour.
pub(in crate::pipeline) fn resize_scene(data: &mut SceneData, plan: ResizePlan) -> Result<()> {
    let border = if plan.has_border() {
        select_border_entry(data)
    } else {
        0
    };
    data.transform_bitmaps(|bitmap| plan.resize_nearest(bitmap, border))
}

/// The transparent entry if there is one, or else the background entry 0. A border must not cycle,
/// so an entry 0 that does gives way to the darkest still entry, or to a new black one.
fn select_border_entry(data: &mut SceneData) -> u8 {
    let entry_count = data.palettes[0].len();
    let is_still = |entry: &u8| {
        let animated = data.cycle_ranges.iter().filter(|range| range.is_animated());
        animated
            .flat_map(CycleRange::entries)
            .all(|other| other != *entry)
    };
    let still_entries = || (0..=u8::MAX).take(entry_count).filter(is_still);
    let is_transparent = |entry: &u8| {
        data.palettes
            .iter()
            .all(|palette| palette[*entry as usize].a == 0)
    };
    let darkest = still_entries().min_by(|&a, &b| {
        data.palettes[0][a as usize]
            .luma()
            .total_cmp(&data.palettes[0][b as usize].luma())
    });
    let border = still_entries()
        .find(is_transparent)
        .or(Some(0).filter(is_still))
        .or(darkest);
    border.unwrap_or_else(|| match u8::try_from(entry_count) {
        Ok(entry) => {
            data.palettes
                .iter_mut()
                .for_each(|palette| palette.push(Rgba::BLACK));
            entry
        }
        Err(_) => 0,
    })
}
