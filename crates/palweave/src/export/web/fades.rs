//! The `fades` key: precomputed paths of a scene's hue-preserving fades, which save a player the
//! search for them.

use crate::color::Levels;
use crate::export::fade_paths::{collect_pairs, list_fade_colors, list_timeline_segments};
use crate::{Rgba, Scene, parallel};

/// Encodes one record per pair of colours. The component plans the pairs that are past the limit.
pub(super) fn encode_fade_paths(scene: &Scene) -> Vec<u8> {
    let levels = scene.target.levels;
    let (pairs, _) = collect_pairs(scene, &list_timeline_segments(scene));
    parallel::map(pairs, |(from, to)| encode_record(levels, from, to)).concat()
}

/// The two colours, a 16-bit change count, and (position, channel, value) for each change.
fn encode_record(levels: &Levels, from: Rgba, to: Rgba) -> Vec<u8> {
    let [mut current, end]: [[u8; 4]; 2] = bytemuck::cast([from, to]);
    let mut record = [&current[..], &end, &[0, 0]].concat();
    for (position, color) in list_fade_colors(levels, from, to).enumerate() {
        let next: [u8; 4] = bytemuck::cast(color);
        for channel in (0..4).filter(|&channel| next[channel] != current[channel]) {
            record.extend([position as u8, channel as u8, next[channel]]);
        }
        current = next;
    }
    let change_count = (record.len() - 10) as u16 / 3;
    record[8..10].copy_from_slice(&change_count.to_le_bytes());
    record
}
