//! Changes to the bitmap: moving planes, hidden rewrites and bobs are all blits.

use super::duration::check_seconds;
use crate::error::{SceneError, ensure};
use crate::picture::TIME_EPSILON;
use crate::{Bitmap, Result};
use serde::{Deserialize, Serialize};

/// At this time, write this cel at this position into these planes, through this mask.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blit {
    /// Seconds from the start of the sequence.
    pub at: f64,
    /// The cel to copy from. Its bits are already in the planes that they go to.
    pub cel: usize,
    /// The corner of the rectangle in the cel. Reading wraps round the cel's edges.
    #[serde(default)]
    pub from: [i32; 2],
    /// The rectangle's width and height.
    pub size: [u16; 2],
    /// Its corner in the bitmap. What falls outside is cut off.
    #[serde(default)]
    pub to: [i32; 2],
    /// The index bits that are written.
    pub planes: u8,
    /// A cel that lies on the rectangle's corner and repeats; only its non-zero pixels are written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mask: Option<usize>,
}

/// Blits in order of time. After `period` seconds the bitmap starts again as it was at first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlitSequence {
    /// Sources and masks.
    pub cels: Vec<Bitmap>,
    /// The changes.
    pub blits: Vec<Blit>,
    /// Seconds until it repeats; 0 plays it once.
    pub period: f64,
}

impl BlitSequence {
    /// Whether the bitmap is ever written.
    pub fn is_animated(&self) -> bool {
        !self.blits.is_empty()
    }

    pub(super) fn validate(&self) -> Result<()> {
        check_seconds("a script", self.period)?;
        let mut previous_time = 0.0;
        for (index, blit) in self.blits.iter().enumerate() {
            check_seconds("a blit's time", blit.at)?;
            ensure!(
                blit.at >= previous_time,
                SceneError::BlitOrder {
                    index,
                    seconds: blit.at,
                    previous_seconds: previous_time
                }
            );
            let max_cel = blit.cel.max(blit.mask.unwrap_or(0));
            ensure!(
                max_cel < self.cels.len(),
                SceneError::UnknownCel {
                    index,
                    cel: max_cel,
                    cel_count: self.cels.len()
                }
            );
            previous_time = blit.at;
        }
        Ok(())
    }

    /// Applies `blit` to `bitmap`.
    pub fn apply(&self, blit: &Blit, bitmap: &mut Bitmap) {
        let cel = &self.cels[blit.cel];
        let clip = |axis: usize, side: usize| {
            let start = blit.to[axis] as i64;
            let [first, end] =
                [start, start + blit.size[axis] as i64].map(|v| v.clamp(0, side as i64));
            (
                first as usize..end as usize,
                (first - start).max(0) as usize,
            )
        };
        let ((columns, skip_x), (rows, skip_y)) =
            (clip(0, bitmap.width()), clip(1, bitmap.height()));
        for (y, cel_y) in rows.zip(skip_y..) {
            let source = wrap_row(
                cel,
                blit.from[0] as i64 + skip_x as i64,
                blit.from[1] as i64 + cel_y as i64,
            );
            let pixels = bitmap.row_mut(y)[columns.clone()].iter_mut().zip(source);
            let write = |(old, new): (&mut u8, u8)| *old = *old & !blit.planes | new & blit.planes;
            match blit.mask {
                None => pixels.for_each(write),
                Some(mask) => pixels
                    .zip(wrap_row(&self.cels[mask], skip_x as i64, cel_y as i64))
                    .filter_map(|(pair, mask_value)| (mask_value != 0).then_some(pair))
                    .for_each(write),
            }
        }
    }
}

/// The pixels of `cel`, wrapping horizontally without end, from `(x, y)`.
fn wrap_row(cel: &Bitmap, x: i64, y: i64) -> impl Iterator<Item = u8> {
    let row = cel.row(y.rem_euclid(cel.height() as i64) as usize);
    row.iter()
        .copied()
        .cycle()
        .skip(x.rem_euclid(row.len() as i64) as usize)
}

/// A scene's bitmap at a time that can be moved; moving forward costs only the blits between.
#[derive(Clone, Debug)]
pub struct Playhead<'a> {
    first: &'a Bitmap,
    sequence: &'a BlitSequence,
    bitmap: Option<Bitmap>,
    applied_count: usize,
}

impl<'a> Playhead<'a> {
    pub(super) fn new(first: &'a Bitmap, sequence: &'a BlitSequence) -> Self {
        Self {
            first,
            sequence,
            bitmap: None,
            applied_count: 0,
        }
    }

    /// The indices at `seconds`.
    pub fn seek(&mut self, seconds: f64) -> &Bitmap {
        let due_count = self.sequence.blit_count_at(seconds);
        if due_count < self.applied_count {
            (self.bitmap, self.applied_count) = (None, 0);
        }
        for blit in &self.sequence.blits[self.applied_count..due_count] {
            self.sequence
                .apply(blit, self.bitmap.get_or_insert_with(|| self.first.clone()));
        }
        self.applied_count = due_count;
        self.bitmap.as_ref().unwrap_or(self.first)
    }
}

impl BlitSequence {
    /// How many blits have been applied at `seconds`; equal counts mean equal bitmaps.
    pub fn blit_count_at(&self, seconds: f64) -> usize {
        let mut now = seconds.max(0.0) + TIME_EPSILON;
        if self.period > 0.0 {
            now %= self.period;
        }
        self.blits.partition_point(|blit| blit.at <= now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Size;

    #[test]
    fn a_blit_wraps_clips_masks_and_keeps_other_planes() {
        let row = |pixels: &[u8]| {
            Bitmap::new(Size::new_unchecked(pixels.len(), 1), pixels.to_vec()).unwrap()
        };
        let blit = Blit {
            at: 1.0,
            cel: 0,
            from: [1, 0],
            size: [5, 9],
            to: [-1, 0],
            planes: 6,
            mask: Some(1),
        };
        let sequence = BlitSequence {
            cels: vec![row(&[2, 4, 7]), row(&[1, 1, 0])],
            blits: vec![blit],
            period: 2.0,
        };
        let first = row(&[1, 1, 1, 1, 1]);
        let mut playhead = Playhead::new(&first, &sequence);
        assert_eq!(playhead.seek(1.0), &row(&[7, 1, 5, 7, 1]));
        assert_eq!(playhead.seek(2.5), &first);
    }
}
