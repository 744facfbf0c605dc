//! Lossless conversion of true-colour frames to a scene.

use super::Reading;
use super::animation_builder::AnimationBuilder;
use super::animation_source::DEFAULT_FRAME_DURATION;
use super::canvas::normalize_transparent;
use super::color_indexer::ColorIndexer;
use crate::Document;
use crate::limits::Budget;
use crate::scene::Repeat;
use crate::{Bitmap, Frames, Scene, solve};

impl Frames {
    /// Returns a scene that shows exactly these frames with at most `max_entries` entries, if one
    /// exists.
    ///
    /// The scene is one bitmap with changing palettes if possible, and otherwise has a blit
    /// sequence.
    pub fn to_exact_scene(&self, max_entries: usize) -> Option<Scene> {
        let budget = Budget::default();
        let reading = Reading {
            keep_indices: true,
            ..Reading::new(&budget)
        };
        let mut builder = AnimationBuilder::new(&reading);
        builder.metadata = self.metadata().clone();
        let durations = self
            .iter()
            .map(|frame| frame.duration.unwrap_or(DEFAULT_FRAME_DURATION));
        if let Some((bitmap, palettes)) = solve::index_tracks(&self.pictures(), max_entries) {
            for (palette, duration) in palettes.iter().zip(durations) {
                builder.push(&bitmap, true, palette, duration).ok()?;
            }
        } else {
            // Consecutive frames share a palette until it overflows.
            let (mut indexer, mut pending_frames) = (ColorIndexer::default(), Vec::new());
            let mut flush = |pending_frames: &mut Vec<(Bitmap, f64)>, palette: &[_]| {
                let mut frames = pending_frames.drain(..);
                frames
                    .try_for_each(|(bitmap, duration)| {
                        builder.push(&bitmap, false, palette, duration)
                    })
                    .ok()
            };
            for (frame, duration) in self.iter().zip(durations) {
                let (picture, previous_entry_count) = (
                    frame.picture.map(normalize_transparent),
                    indexer.palette.len(),
                );
                let try_index = |indexer: &mut ColorIndexer| {
                    indexer
                        .index_picture(&picture)
                        .filter(|_| indexer.palette.len() <= max_entries)
                };
                let bitmap = try_index(&mut indexer).or_else(|| {
                    flush(
                        &mut pending_frames,
                        &std::mem::take(&mut indexer).palette[..previous_entry_count],
                    )?;
                    try_index(&mut indexer)
                })?;
                pending_frames.push((bitmap, duration));
            }
            flush(&mut pending_frames, &indexer.palette)?;
        }
        match builder.finish(Repeat::Loop, Vec::new(), &[]) {
            Ok(Document::Scene(scene)) => Some(scene),
            _ => None,
        }
    }
}
