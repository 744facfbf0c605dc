//! A changing bitmap as copies of the words that differ, for machines that draw with the CPU.
//!
//! On an Atari's screen, a strip is a vertical run of one word of one plane. A layer that moves
//! horizontally then needs only its sixteen shifts stored, and one that moves vertically reuses
//! the strips of earlier frames.

use super::context::ProgramContext;
use crate::export::machine::pixels::get_planar_layout;
use crate::export::machine::stream::{CommandStream, Opcode, Operation, Schedule};
use crate::format::planar::to_planes;
use crate::{Bitmap, Result};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::Range;

/// The longest run of unchanged words that is cheaper to copy than to skip.
const MAX_GAP: usize = 8;
/// The number of words in a key of the [`StripCache`].
const KEY_LENGTH: usize = 8;

type Word = [u8; 2];

/// The contents of screen memory for one of the scene's bitmaps.
pub(super) fn encode_screen(context: &ProgramContext, bitmap: &Bitmap) -> Vec<u8> {
    let target = context.scene.target;
    let padded = context.pad_to_screen(bitmap);
    match get_planar_layout(target) {
        Some(layout) => to_planes(&padded, target.plane_count().into(), layout),
        None => padded.into_pixels(),
    }
}

/// Appends the pixel track for a machine with `buffer_count` screen buffers, 1 or 2.
pub(super) fn append_pixel_track(
    context: &ProgramContext,
    stream: &mut CommandStream,
    buffer_count: usize,
) -> Result<()> {
    let scene = &context.scene;
    if !scene.blit_sequence.is_animated() {
        stream.append_track(Vec::new(), None);
        return Ok(());
    }
    let schedule = Schedule::from_blits(&scene.blit_sequence, scene.target.refresh_rate)?;
    let unrolled = schedule.unroll(buffer_count);
    let mut playhead = scene.playhead();
    let initial_screen = encode_screen(context, playhead.seek(0.0));
    let stride = match get_planar_layout(scene.target) {
        Some(_) => initial_screen.len() / 2 / context.screen.height(),
        None => 1,
    };
    let mut cache = StripCache::default();
    let mut buffers = VecDeque::from(vec![initial_screen; buffer_count]);
    let mut events = vec![(Vec::new(), unrolled.samples[0].1)];
    let mut operation_count = 0;
    for &(index, delay) in &unrolled.samples[1..] {
        let new = encode_screen(context, playhead.seek(schedule.times[index]));
        let old = buffers.pop_front().unwrap_or_default();
        let mut operations = Vec::new();
        for column in 0..stride {
            let [old, new] = [&old, &new].map(|bytes| {
                let words = bytes.as_chunks::<2>().0[column..].iter().step_by(stride);
                words.copied().collect::<Vec<Word>>()
            });
            for run in find_changed_runs(&old, &new) {
                let (start, old, new) = (run.start, &old[run.clone()], &new[run]);
                let xor = (buffer_count == 1)
                    .then(|| build_nibble_xor(stream, old, new))
                    .flatten();
                let run_operations =
                    xor.map_or_else(|| cache.build_copies(stream, new), |xor| vec![xor]);
                operations.extend(run_operations.into_iter().map(|operation| Operation {
                    destination: column + (start + operation.destination) * stride,
                    ..operation
                }));
            }
        }
        operations.extend((buffer_count == 2).then_some(Operation::FLIP));
        operation_count += operations.len();
        context.check_memory(stream.len() + Operation::BYTE_COUNT * operation_count)?;
        events.push((operations, delay));
        buffers.push_back(new);
    }
    stream.append_track(events, unrolled.loop_start);
    Ok(())
}

fn find_changed_runs(old: &[Word], new: &[Word]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for i in (0..new.len()).filter(|&i| old[i] != new[i]) {
        match runs.last_mut() {
            Some(run) if i - run.end <= MAX_GAP && i - run.start < Operation::MAX_COUNT => {
                run.end = i + 1;
            }
            _ => runs.push(i..i + 1),
        }
    }
    runs
}

/// An XOR of half the size of a copy, if only one nibble of each pixel changes, as in a slideshow.
fn build_nibble_xor(stream: &mut CommandStream, old: &[Word], new: &[Word]) -> Option<Operation> {
    let differences = (old.iter().zip(new)).map(|(old, new)| [old[0] ^ new[0], old[1] ^ new[1]]);
    let (opcode, shift) = match differences
        .clone()
        .flatten()
        .fold(0, |all, bits| all | bits)
    {
        0..16 => (Opcode::XorLow, 0),
        bits if bits.trailing_zeros() >= 4 => (Opcode::XorHigh, 4),
        _ => return None,
    };
    let packed = differences.map(|[left, right]| left >> shift << 4 | right >> shift);
    Some(Operation {
        opcode,
        source: stream.store_data(packed.collect()),
        destination: 0,
        count: new.len(),
    })
}

/// For each sequence of [`KEY_LENGTH`] words: its latest offset in the stream, and the byte range
/// of the strip that contains it.
#[derive(Default)]
struct StripCache(FxHashMap<[Word; KEY_LENGTH], (usize, Range<usize>)>);

impl StripCache {
    /// The copies that write `words`, with destinations relative to the first word.
    fn build_copies(&mut self, stream: &mut CommandStream, words: &[Word]) -> Vec<Operation> {
        let build_copy = |source, range: Range<usize>| Operation {
            opcode: Opcode::Draw,
            source,
            destination: range.start,
            count: range.len(),
        };
        if let Some(source) = stream.find_data(words.as_flattened()) {
            return vec![build_copy(source, 0..words.len())];
        }
        let Some((source, matched)) = self.find_partial_match(stream, words) else {
            let source = stream.store_data(words.concat());
            for (i, key) in words.array_windows().enumerate() {
                let strip = source..source + 2 * words.len();
                self.0.insert(*key, (source + 2 * i, strip));
            }
            return vec![build_copy(source, 0..words.len())];
        };
        let ends = [0..matched.start, matched.end..words.len()];
        let ends = (ends.into_iter().filter(|end| !end.is_empty()))
            .map(|end| build_copy(stream.store_data(words[end.clone()].concat()), end));
        ends.chain([build_copy(source, matched)]).collect()
    }

    /// The stream offset of a stored run of at least seven eighths of `words`, and its range there.
    fn find_partial_match(
        &self,
        stream: &CommandStream,
        words: &[Word],
    ) -> Option<(usize, Range<usize>)> {
        let max_anchor = words.len().checked_sub(KEY_LENGTH)?;
        let matches = (0..=4).filter_map(|quarter| {
            let anchor = max_anchor * quarter / 4;
            let (offset, strip) = self.0.get(words[anchor..].first_chunk::<KEY_LENGTH>()?)?;
            let stored = stream.as_bytes()[strip.clone()].as_chunks::<2>().0;
            let (before, after) = stored.split_at((offset - strip.start) / 2);
            let is_equal = |(a, b): &(&Word, &Word)| a == b;
            let preceding = before.iter().rev().zip(words[..anchor].iter().rev());
            let before_count = preceding.take_while(is_equal).count();
            let after_count = after
                .iter()
                .zip(&words[anchor..])
                .take_while(is_equal)
                .count();
            Some((
                offset - 2 * before_count,
                anchor - before_count..anchor + after_count,
            ))
        });
        let longest = matches.max_by_key(|(_, range)| range.len())?;
        (8 * longest.1.len() >= 7 * words.len()).then_some(longest)
    }
}
