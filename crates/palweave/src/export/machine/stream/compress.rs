//! Choosing the smallest encoding of each colour change.
//!
//! A rotation is a copy from an offset in a buffer that holds the range's values twice. A fade step
//! adds a few recurring deltas to many colours, so deltas get dictionary codes. Any other change is
//! a plain copy.

use super::operation::{MIN_LONG_CODE, Opcode, Operation};
use super::tracks::Track;
use super::writer::CommandStream;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::ops::Range;

/// The value to add to a long, and the byte distance to the next long that changes.
type Delta = (u32, u32);

/// The previous state and the current state.
type Transition<'a> = [&'a [u32]; 2];

/// One encoding of a [`Transition`].
enum Change<'a> {
    /// The new state, and the runs of it to copy.
    Copy(&'a [u32], Vec<Range<usize>>),
    /// The first slot that changes, and the deltas from there on.
    Add(usize, Vec<Delta>),
    /// A stored state, and the offset by which the new state is a rotation of it.
    Rotate(&'a [u32], usize),
}

fn list_transitions<'a>(
    track: &'a Track,
    initial: &'a [u32],
) -> impl Iterator<Item = Transition<'a>> {
    let states = (track.schedule.samples.iter()).map(|&(index, _)| &track.states[index][..]);
    states.scan(initial, |previous, current| {
        Some([std::mem::replace(previous, current), current])
    })
}

fn list_changed_indices([previous, current]: Transition) -> impl Iterator<Item = usize> {
    (0..current.len()).filter(move |&i| previous[i] != current[i])
}

fn compute_deltas(slots: &[usize], transition: Transition) -> Vec<Delta> {
    let [previous, current] = transition;
    let indices: Vec<usize> = list_changed_indices(transition).collect();
    let compute_delta = |(n, &i): (usize, &usize)| {
        let gap = indices.get(n + 1).map_or(1, |&next| slots[next] - slots[i]);
        (current[i].wrapping_sub(previous[i]), 4 * gap as u32)
    };
    indices.iter().enumerate().map(compute_delta).collect()
}

/// Runs of consecutive slots that cover `indices`. A gap that is smaller than an operation is
/// included in the run.
fn find_runs(slots: &[usize], indices: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    const MAX_GAP: usize = Operation::BYTE_COUNT / 4;
    let mut runs: Vec<Range<usize>> = Vec::new();
    for i in indices {
        match runs.last_mut() {
            Some(run) if i - run.end <= MAX_GAP && slots[i] - slots[run.start] == i - run.start => {
                run.end = i + 1;
            }
            _ => runs.push(i..i + 1),
        }
    }
    runs
}

/// The distinct `deltas` with their counts, most frequent first.
fn rank_deltas(deltas: impl Iterator<Item = Delta>) -> Vec<(Delta, usize)> {
    let mut counts = FxHashMap::default();
    deltas.for_each(|delta| *counts.entry(delta).or_insert(0) += 1);
    let mut ranked = Vec::from_iter(counts);
    ranked.sort_unstable_by_key(|&(delta, count)| (Reverse(count), delta));
    ranked
}

/// Encodes each transition as copies or deltas, whichever is smaller. Also returns the total bytes.
fn encode_differences<'a>(
    track: &'a Track,
    initial: &'a [u32],
    delta_costs: &FxHashMap<Delta, f32>,
) -> (Vec<Change<'a>>, f32) {
    let mut total_cost = 0.0;
    let changes = list_transitions(track, initial).map(|transition| {
        let runs = find_runs(&track.slots, list_changed_indices(transition));
        let run_costs = runs.iter().map(|run| Operation::BYTE_COUNT + 4 * run.len());
        let copy_cost = run_costs.sum::<usize>() as f32;
        let deltas = compute_deltas(&track.slots, transition);
        let code_cost: Option<f32> = deltas.iter().map(|delta| delta_costs.get(delta)).sum();
        let add_cost = code_cost.map_or(f32::MAX, |cost| cost + (Operation::BYTE_COUNT + 1) as f32);
        total_cost += copy_cost.min(add_cost);
        if add_cost < copy_cost {
            Change::Add(track.slots[runs[0].start], deltas)
        } else {
            Change::Copy(transition[1], runs)
        }
    });
    (changes.collect(), total_cost)
}

/// Encodes each transition as a rotation, unless that takes more than `max_cost` bytes.
fn encode_rotations<'a>(
    track: &'a Track,
    initial: &'a [u32],
    max_cost: f32,
) -> Option<Vec<Change<'a>>> {
    let run_count = find_runs(&track.slots, 0..track.slots.len()).len();
    // The sum of a state's values does not change when it rotates.
    let mut states_by_sum: FxHashMap<u64, Vec<&[u32]>> = FxHashMap::default();
    let mut total_cost = 0;
    let changes = list_transitions(track, initial).map(|[previous, current]| {
        if previous == current {
            return Some(Change::Copy(current, Vec::new()));
        }
        let sum = current.iter().map(|&value| value as u64).sum();
        let candidates = states_by_sum.entry(sum).or_default();
        let found = candidates.iter().find_map(|&state| {
            let is_match =
                |&offset: &usize| state[offset..].iter().chain(&state[..offset]).eq(current);
            (0..state.len())
                .find(is_match)
                .map(|offset| (state, offset))
        });
        let (state, offset) = found.unwrap_or_else(|| {
            candidates.push(current);
            total_cost += 8 * current.len();
            (current, 0)
        });
        total_cost += Operation::BYTE_COUNT * run_count;
        (total_cost as f32 <= max_cost).then_some(Change::Rotate(state, offset))
    });
    changes.collect()
}

/// Appends the dictionary and all `tracks`, which start from `initial_state`, to `stream`.
pub(super) fn append_tracks(stream: &mut CommandStream, initial_state: &[u32], tracks: &[Track]) {
    let initial_values: Vec<Vec<u32>> = (tracks.iter())
        .map(|track| {
            track
                .slots
                .iter()
                .map(|&slot| initial_state[slot])
                .collect()
        })
        .collect();
    let list_tracks = || tracks.iter().zip(&initial_values);
    let all_deltas = list_tracks().flat_map(|(track, initial)| {
        list_transitions(track, initial)
            .flat_map(|transition| compute_deltas(&track.slots, transition))
    });
    // A delta costs its code, plus its share of the eight bytes of its dictionary entry.
    let compute_cost = |(rank, (delta, count)): (usize, (Delta, usize))| {
        let code_cost = if rank + 1 < MIN_LONG_CODE { 1.0 } else { 2.0 };
        (delta, code_cost + 8.0 / count as f32)
    };
    let candidates = rank_deltas(all_deltas)
        .into_iter()
        .take(Operation::MAX_COUNT);
    let delta_costs = candidates.enumerate().map(compute_cost).collect();
    let track_changes = crate::parallel::map(list_tracks(), |(track, initial)| {
        let (differences, cost) = encode_differences(track, initial, &delta_costs);
        let rotations = (track.is_rotating).then(|| encode_rotations(track, initial, cost));
        rotations.flatten().unwrap_or(differences)
    });

    let dictionary = rank_deltas(
        track_changes
            .iter()
            .flatten()
            .flat_map(|change| match change {
                Change::Add(_, deltas) => deltas.clone(),
                _ => Vec::new(),
            }),
    );
    // Code 0 terminates a string of codes, so dictionary entry 0 is unused.
    let longs = dictionary
        .iter()
        .flat_map(|&((value, gap), _)| [value, gap]);
    stream.store_dictionary([0, 0].into_iter().chain(longs));
    let codes: FxHashMap<Delta, usize> = dictionary
        .iter()
        .map(|&(delta, _)| delta)
        .zip(1..)
        .collect();

    for (track, changes) in tracks.iter().zip(track_changes) {
        let events = (changes.into_iter().zip(&track.schedule.samples))
            .map(|(change, &(_, delay))| {
                (
                    build_operations(stream, &track.slots, change, &codes),
                    delay,
                )
            })
            .collect();
        stream.append_track(events, track.schedule.loop_start);
    }
}

fn build_operations(
    stream: &mut CommandStream,
    slots: &[usize],
    change: Change,
    codes: &FxHashMap<Delta, usize>,
) -> Vec<Operation> {
    match change {
        Change::Copy(state, runs) => (runs.into_iter())
            .map(|run| stream.build_copy(slots[run.start], &state[run]))
            .collect(),
        Change::Add(slot, deltas) => {
            let mut code_bytes = Vec::new();
            for code in deltas.iter().map(|delta| codes[delta]) {
                if code >= MIN_LONG_CODE {
                    code_bytes.push((MIN_LONG_CODE + (code >> 8)) as u8);
                }
                code_bytes.push(code as u8);
            }
            code_bytes.push(0);
            vec![Operation {
                opcode: Opcode::Add,
                source: stream.store_data(code_bytes),
                destination: 4 * slot,
                count: 0,
            }]
        }
        Change::Rotate(state, offset) => {
            let buffer_offset = stream.store_longs(state.repeat(2));
            let copy_run = |run: Range<usize>| Operation {
                opcode: Opcode::Copy,
                source: buffer_offset + 4 * (offset + run.start),
                destination: 4 * slots[run.start],
                count: run.len(),
            };
            find_runs(slots, 0..slots.len())
                .into_iter()
                .map(copy_run)
                .collect()
        }
    }
}
