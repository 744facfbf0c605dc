//! A scene's blit sequence as jobs for the Amiga's blitter.
//!
//! The back buffer is two frames old, so each frame first repeats those blits of the previous
//! frame that are still needed.

use super::context::ProgramContext;
use crate::export::machine::pixels::to_amiga_pixel;
use crate::export::machine::stream::{CommandStream, Opcode, Operation, Schedule};
use crate::format::planar::{Layout, get_row_byte_count, to_planes};
use crate::scene::{Blit, BlitSequence};
use crate::target::ByteOrder;
use crate::{Bitmap, Result, Size};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::Range;

/// The maximum blit width in pixels. After shifting, a wider blit could end a row on the first word
/// of the next row, which the blitter reads before it has written it.
const MAX_BLIT_WIDTH: usize = 288;
/// Use all four channels: the cel (B) where the mask (A) is set, and the screen (C) elsewhere.
const COOKIE_CUT: usize = 0x0fca;

/// Appends the pixel track to `stream`.
pub(super) fn append_pixel_track(
    context: &ProgramContext,
    stream: &mut CommandStream,
) -> Result<()> {
    let scene = &context.scene;
    if !scene.blit_sequence.is_animated() {
        stream.append_track(Vec::new(), None);
        return Ok(());
    }
    let schedule = Schedule::from_blits(&scene.blit_sequence, scene.target.refresh_rate)?;
    let unrolled = schedule.unroll(2);
    // Each frame needs at least a flip operation.
    context.check_memory(Operation::BYTE_COUNT * unrolled.samples.len())?;
    let mut blit_sequence = scene.blit_sequence.clone();
    let mut playhead = scene.playhead();
    let mut buffers = VecDeque::from(vec![playhead.seek(0.0).clone(); 2]);
    let (mut applied_count, mut previous_blits) = (blit_sequence.blit_count_at(0.0), Vec::new());
    let mut frames = Vec::new();
    for &(sample_index, _) in &unrolled.samples[1..] {
        let due_count = blit_sequence.blit_count_at(schedule.times[sample_index]);
        let expected = playhead.seek(schedule.times[sample_index]);
        let new_blits = &scene.blit_sequence.blits
            [if sample_index == 0 { 0 } else { applied_count }..due_count];
        let mut back_buffer = buffers.pop_front().unwrap_or_else(|| expected.clone());
        let mut blits = apply_needed_blits(
            &blit_sequence,
            &[&previous_blits[..], new_blits].concat(),
            &mut back_buffer,
            expected,
        );
        let patches = build_patches(&mut blit_sequence, &back_buffer, expected);
        (applied_count, previous_blits) = (due_count, [new_blits, &patches].concat());
        blits.extend(patches);
        frames.push(blits);
        buffers.push_back(expected.clone());
    }

    let mut cels = CelStore::new(context, &blit_sequence, &frames.concat());
    let mut events = vec![(Vec::new(), unrolled.samples[0].1)];
    for (blits, &(_, delay)) in frames.iter().zip(&unrolled.samples[1..]) {
        let mut operations = Vec::new();
        for blit in blits {
            let [columns, rows] = clip_blit(blit, scene.size());
            for left in columns.clone().step_by(MAX_BLIT_WIDTH) {
                let columns = left..columns.end.min(left + MAX_BLIT_WIDTH);
                operations.extend(cels.build_operation(stream, blit, [columns, rows.clone()])?);
            }
        }
        operations.push(Operation::FLIP);
        events.push((operations, delay));
    }
    stream.append_track(events, unrolled.loop_start);
    Ok(())
}

/// The columns and rows that `blit` covers in a bitmap of `size`.
fn clip_blit(blit: &Blit, size: Size) -> [Range<usize>; 2] {
    [(0, size.width()), (1, size.height())].map(|(axis, side)| {
        let start = blit.to[axis] as i64;
        let clip = |v: i64| v.clamp(0, side as i64) as usize;
        clip(start)..clip(start + blit.size[axis] as i64)
    })
}

/// Applies and returns those `blits` that correct at least one bit of `screen` towards `expected`.
fn apply_needed_blits(
    blit_sequence: &BlitSequence,
    blits: &[Blit],
    screen: &mut Bitmap,
    expected: &Bitmap,
) -> Vec<Blit> {
    let mut kept = Vec::new();
    for (index, blit) in blits.iter().enumerate() {
        let [columns, rows] = clip_blit(blit, expected.size());
        let is_overwritten_by = |later: &Blit| {
            let contains =
                |a: &Range<usize>, b: &Range<usize>| a.start <= b.start && b.end <= a.end;
            let [later_columns, later_rows] = clip_blit(later, expected.size());
            let is_opaque = later.mask.is_none() && blit.planes & !later.planes == 0;
            is_opaque && contains(&later_columns, &columns) && contains(&later_rows, &rows)
        };
        if blits[index + 1..].iter().any(is_overwritten_by) {
            continue;
        }
        let copy_row = |y: usize| screen.row(y)[columns.clone()].to_vec();
        let before: Vec<_> = rows.clone().map(copy_row).collect();
        blit_sequence.apply(blit, screen);
        let is_needed = rows.clone().zip(&before).any(|(y, before)| {
            let current = screen
                .row(y)
                .iter()
                .zip(expected.row(y))
                .skip(columns.start);
            (current.zip(before))
                .any(|((current, expected), before)| (before ^ current) & (before ^ expected) != 0)
        });
        if is_needed {
            kept.push(*blit);
        } else {
            for (y, before) in rows.zip(before) {
                screen.row_mut(y)[columns.clone()].copy_from_slice(&before);
            }
        }
    }
    kept
}

/// Blits of new cels for the pixels that still differ from `expected`, as when the loop restarts.
fn build_patches(
    blit_sequence: &mut BlitSequence,
    screen: &Bitmap,
    expected: &Bitmap,
) -> Vec<Blit> {
    let rows: Vec<usize> = (0..expected.height())
        .filter(|&y| screen.row(y) != expected.row(y))
        .collect();
    let build_patch = |rows: &[usize]| {
        let (mut left, mut right, mut planes) = (usize::MAX, 0, 0);
        for (x, y) in (rows.iter()).flat_map(|&y| (0..expected.width()).map(move |x| (x, y))) {
            if let bits @ 1.. = screen[(x, y)] ^ expected[(x, y)] {
                (left, right, planes) = (left.min(x), right.max(x + 1), planes | bits);
            }
        }
        let size = Size::new_unchecked(right - left, rows.len());
        (blit_sequence.cels).push(expected.crop(left as isize, rows[0] as isize, size, 0));
        Blit {
            at: 0.0,
            cel: blit_sequence.cels.len() - 1,
            from: [0, 0],
            size: [size.width() as u16, size.height() as u16],
            to: [left as i32, rows[0] as i32],
            planes,
            mask: None,
        }
    };
    rows.chunk_by(|a, b| a + 1 == *b).map(build_patch).collect()
}

/// Crops a rectangle from `cel`, tiled in both directions.
fn crop_tiled(cel: &Bitmap, [left, top]: [usize; 2], size: Size) -> Bitmap {
    Bitmap::from_fn(size, |x, y| {
        cel[((left + x) % cel.width(), (top + y) % cel.height())]
    })
}

/// Converts a bitmap position to a position relative to the destination of `blit`.
fn to_blit_position(blit: &Blit, [x, y]: [usize; 2]) -> [usize; 2] {
    [x as i64 - blit.to[0] as i64, y as i64 - blit.to[1] as i64].map(|v| v as usize)
}

/// The position in its cel that `blit` reads for the bitmap position `position`.
fn find_source_position(
    blit_sequence: &BlitSequence,
    blit: &Blit,
    position: [usize; 2],
) -> [usize; 2] {
    let (cel, relative) = (
        &blit_sequence.cels[blit.cel],
        to_blit_position(blit, position),
    );
    [(0, cel.width()), (1, cel.height())].map(|(axis, side)| {
        (blit.from[axis] as i64 + relative[axis] as i64).rem_euclid(side as i64) as usize
    })
}

/// A mask's cel, its top left corner in that cel, and its size.
type MaskKey = (Option<usize>, [usize; 2], Size);

/// Stores cels and masks in the stream on first use.
struct CelStore<'a> {
    context: &'a ProgramContext,
    blit_sequence: &'a BlitSequence,
    /// For each cel, the width and height that are read, including tiling, and the planes written.
    extents: Vec<([usize; 2], u8)>,
    /// For each stored cel, the offset that its plane 0 would have.
    cel_offsets: FxHashMap<usize, usize>,
    /// For each stored mask, its offset and its stride in bytes.
    masks: FxHashMap<MaskKey, (usize, usize)>,
}

impl<'a> CelStore<'a> {
    fn new(context: &'a ProgramContext, blit_sequence: &'a BlitSequence, blits: &[Blit]) -> Self {
        let mut extents = vec![([1, 1], 0); blit_sequence.cels.len()];
        for blit in blits {
            let [columns, rows] = clip_blit(blit, context.scene.size());
            let ([right, bottom], planes) = &mut extents[blit.cel];
            for left in columns.clone().step_by(MAX_BLIT_WIDTH) {
                let [x, y] = find_source_position(blit_sequence, blit, [left, rows.start]);
                *right = (x + MAX_BLIT_WIDTH.min(columns.end - left)).max(*right);
                *bottom = (y + rows.len()).max(*bottom);
            }
            *planes |= blit.planes;
        }
        Self {
            context,
            blit_sequence,
            extents,
            cel_offsets: FxHashMap::default(),
            masks: FxHashMap::default(),
        }
    }

    /// The mask of screen planes that hold `bits` of a pixel value.
    fn to_plane_mask(&self, bits: u8) -> u8 {
        to_amiga_pixel(self.context.scene.mode, bits) & (0xff >> (8 - self.context.plane_count))
    }

    /// Returns the offset of a cel's plane 0, and its size. Planes that are never read are omitted.
    fn store_cel(&mut self, stream: &mut CommandStream, index: usize) -> Result<(usize, Size)> {
        let ([width, height], bits) = self.extents[index];
        let (size, planes) = (Size::new(width, height)?, self.to_plane_mask(bits));
        if let Some(&offset) = self.cel_offsets.get(&index) {
            return Ok((offset, size));
        }
        let (skipped_plane_count, plane_size) = (
            planes.trailing_zeros() as usize,
            get_row_byte_count(width) * height,
        );
        let plane_count = planes.ilog2() as usize + 1 - skipped_plane_count;
        self.context
            .check_memory(stream.len() + plane_count * plane_size)?;
        let cel = crop_tiled(&self.blit_sequence.cels[index], [0, 0], size)
            .map(|pixel| to_amiga_pixel(self.context.scene.mode, pixel) >> skipped_plane_count);
        let offset = stream.store_data(to_planes(&cel, plane_count, Layout::Separate));
        let offset = offset.wrapping_sub(skipped_plane_count * plane_size);
        self.cel_offsets.insert(index, offset);
        Ok((offset, size))
    }

    /// Returns the offset and stride of a mask, which is padded with one word on each side for
    /// shifts. If all rows are equal, one is stored and the stride is 0.
    fn store_mask(&mut self, stream: &mut CommandStream, key: MaskKey) -> (usize, usize) {
        *self.masks.entry(key).or_insert_with(|| {
            let (cel, corner, size) = key;
            let mask = match cel {
                Some(cel) => {
                    crop_tiled(&self.blit_sequence.cels[cel], corner, size).map(|v| v.min(1))
                }
                None => Bitmap::filled(size, 1),
            };
            let has_distinct_rows = mask.rows().any(|row| row != mask.row(0));
            let padded = Size::new_unchecked(
                size.width() + 32,
                if has_distinct_rows { size.height() } else { 1 },
            );
            let words = to_planes(&mask.crop(-16, 0, padded, 0), 1, Layout::Separate);
            let stride = usize::from(has_distinct_rows) * get_row_byte_count(padded.width());
            (stream.store_data(words), stride)
        })
    }

    /// The operation that draws the part of `blit` within the columns and rows of `region`.
    fn build_operation(
        &mut self,
        stream: &mut CommandStream,
        blit: &Blit,
        region: [Range<usize>; 2],
    ) -> Result<Option<Operation>> {
        let planes = self.to_plane_mask(blit.planes);
        if planes == 0 {
            return Ok(None);
        }
        let [columns, rows] = region;
        let (corner, size) = (
            [columns.start, rows.start],
            Size::new_unchecked(columns.len(), rows.len()),
        );
        let mask_corner = blit.mask.map_or([0, 0], |_| to_blit_position(blit, corner));
        let (mask, mask_stride) = self.store_mask(stream, (blit.mask, mask_corner, size));
        let (cel, cel_size) = self.store_cel(stream, blit.cel)?;
        let cel_stride = get_row_byte_count(cel_size.width());
        let [from_x, from_y] = find_source_position(self.blit_sequence, blit, corner);
        let [x, y] = [0, 1].map(|axis| corner[axis] + self.context.get_origin()[axis]);

        // The blitter shifts only to the right, so a left shift starts one word earlier.
        let lead_word_count = usize::from(from_x % 16 > x % 16);
        let row_size = 2 * lead_word_count + get_row_byte_count(x % 16 + size.width());
        let controls = [
            (x % 16) << 12 | COOKIE_CUT,
            (x.wrapping_sub(from_x) % 16) << 12,
        ];
        let screen_stride = get_row_byte_count(self.context.screen.width());
        let modulos = [screen_stride, cel_stride, mask_stride, screen_stride]
            .map(|stride| stride.wrapping_sub(row_size));
        let offsets = [
            mask + 2 - 2 * lead_word_count,
            cel.wrapping_add(from_y * cel_stride + from_x / 16 * 2),
            (y * screen_stride + x / 16 * 2).wrapping_sub(2 * lead_word_count),
            cel_stride * cel_size.height(),
        ];
        let mut job =
            ByteOrder::Big.encode_values(controls.iter().chain(&modulos).map(|&v| v as u32), 2);
        job.extend(ByteOrder::Big.encode_values(offsets.map(|v| v as u32), 4));
        self.context.check_memory(stream.len())?;
        Ok(Some(Operation {
            opcode: Opcode::Draw,
            source: stream.store_data(job),
            destination: size.height() << 6 | (row_size / 2),
            count: planes.into(),
        }))
    }
}
