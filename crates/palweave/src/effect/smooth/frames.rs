//! Converts a blit sequence to and from full bitmaps, which are smoothed one by one.

use crate::error::{EffectError, ensure};
use crate::scene::{Blit, Mode, SceneData};
use crate::{Bitmap, Result, limits};

/// The initial bitmap, then the bitmap after each group of simultaneous blits.
pub(super) fn render_bitmaps(data: &SceneData) -> Result<Vec<Bitmap>> {
    let blit_sequence = &data.blit_sequence;
    let writes_all_planes = blit_sequence
        .blits
        .iter()
        .all(|blit| blit.planes == u8::MAX);
    ensure!(
        data.mode == Mode::Indexed && writes_all_planes,
        EffectError::CannotSmooth
    );
    limits::check_frames(
        data.bitmap.size().area(),
        group_by_time(&blit_sequence.blits).count(),
    )?;
    let mut bitmaps = vec![data.bitmap.clone()];
    for blits in group_by_time(&blit_sequence.blits) {
        let mut next = bitmaps[bitmaps.len() - 1].clone();
        for blit in blits {
            blit_sequence.apply(blit, &mut next);
        }
        bitmaps.push(next);
    }
    Ok(bitmaps)
}

/// The inverse of [`render_bitmaps`]: stores `bitmaps` as full-frame blits at the original times.
pub(super) fn replace_bitmaps(data: &mut SceneData, mut bitmaps: Vec<Bitmap>) {
    data.bitmap = bitmaps.remove(0);
    let size = [data.bitmap.width() as u16, data.bitmap.height() as u16];
    let full_frame_blits =
        group_by_time(&data.blit_sequence.blits)
            .enumerate()
            .map(|(cel, blits)| Blit {
                cel,
                from: [0, 0],
                size,
                to: [0, 0],
                mask: None,
                ..blits[0]
            });
    data.blit_sequence.blits = full_frame_blits.collect();
    data.blit_sequence.cels = bitmaps;
}

fn group_by_time(blits: &[Blit]) -> impl Iterator<Item = &[Blit]> {
    blits.chunk_by(|a, b| a.at >= b.at)
}
