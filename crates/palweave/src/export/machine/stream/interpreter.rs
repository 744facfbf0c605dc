//! Interpreting a finished command stream, to measure the work in each blank.

use super::operation::{MAP_START, MIN_LONG_CODE, Opcode, Operation, TICKS_PER_BLANK};
use crate::target::ByteOrder;

/// Byte offsets of the header's fields.
const ENTRY_COUNT_FIELD: usize = 0;
const TRACK_COUNT_FIELD: usize = 4;
const TRACK_TABLE_FIELD: usize = 8;
const DICTIONARY_FIELD: usize = 12;

/// The work done in one blank.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub operation_count: usize,
    pub copied_long_count: usize,
    pub code_count: usize,
    /// The pixel operations, which the interpreter does not execute.
    pub pixel_operations: Vec<Operation>,
}

/// A player of colour tracks.
pub struct Interpreter<'a> {
    stream: &'a [u8],
    byte_order: ByteOrder,
    state: [u32; 2 * MAP_START],
    /// For each track, the ticks until its next operation, and that operation's offset.
    tracks: Vec<(i64, usize)>,
}

impl<'a> Interpreter<'a> {
    pub fn new(stream: &'a [u8], byte_order: ByteOrder) -> Self {
        let mut interpreter = Self {
            stream,
            byte_order,
            state: [0; 2 * MAP_START],
            tracks: Vec::new(),
        };
        let table_offset = interpreter.read_value(TRACK_TABLE_FIELD, 4);
        interpreter.tracks = (0..interpreter.read_value(TRACK_COUNT_FIELD, 4))
            .map(|track| (0, interpreter.read_value(table_offset + 4 * track, 4)))
            .collect();
        interpreter
    }

    fn read_value(&self, offset: usize, byte_count: usize) -> usize {
        self.byte_order
            .decode_value(&self.stream[offset..][..byte_count]) as usize
    }

    pub fn track_count(&self) -> usize {
        self.tracks.len()
    }

    /// The current colour word of each entry.
    pub fn get_colors(&self) -> Vec<u32> {
        let map = &self.state[MAP_START..][..self.read_value(ENTRY_COUNT_FIELD, 4)];
        map.iter()
            .map(|&offset| self.state[offset as usize / 4])
            .collect()
    }

    /// Skips the blanks in which no operation is due, and returns their count.
    pub fn skip_idle_blanks(&mut self) -> u64 {
        let min_delay = self
            .tracks
            .iter()
            .map(|&(delay, _)| delay)
            .min()
            .unwrap_or(0);
        let blank_count = (min_delay.max(0) as u64).div_ceil(TICKS_PER_BLANK);
        for (delay, _) in &mut self.tracks {
            *delay -= (blank_count * TICKS_PER_BLANK) as i64;
        }
        blank_count
    }

    /// Executes the operations that are due in the next blank.
    pub fn run_blank(&mut self) -> Workload {
        use Opcode::{Add, Copy, Draw, Flip, Jump, XorHigh, XorLow};
        let mut workload = Workload::default();
        for track in 0..self.tracks.len() {
            let (mut delay, mut offset) = self.tracks[track];
            while delay <= 0 {
                let control = self.read_value(offset + 10, 2);
                let operation = Operation {
                    opcode: [Copy, Add, Jump, Flip, Draw, XorLow, XorHigh][control >> 13],
                    source: self.read_value(offset + 4, 4),
                    destination: self.read_value(offset + 8, 2),
                    count: control & Operation::MAX_COUNT,
                };
                delay += self.read_value(offset, 4) as i64;
                offset += Operation::BYTE_COUNT;
                workload.operation_count += 1;
                match operation.opcode {
                    Copy => {
                        for i in 0..operation.count {
                            let value = self.read_value(operation.source + 4 * i, 4);
                            self.state[operation.destination / 4 + i] = value as u32;
                        }
                        workload.copied_long_count += operation.count;
                    }
                    Add => workload.code_count += self.add_deltas(operation),
                    Jump => offset = operation.source,
                    Flip | Draw | XorLow | XorHigh => workload.pixel_operations.push(operation),
                }
            }
            self.tracks[track] = (delay - TICKS_PER_BLANK as i64, offset);
        }
        workload
    }

    /// Executes an [`Opcode::Add`], and returns its number of codes.
    fn add_deltas(&mut self, operation: Operation) -> usize {
        let mut bytes = self.stream[operation.source..]
            .iter()
            .map(|&byte| byte as usize);
        let (mut destination, mut code_count) = (operation.destination, 0);
        while let Some(mut code @ 1..) = bytes.next() {
            if code >= MIN_LONG_CODE {
                code = (code - MIN_LONG_CODE) << 8 | bytes.next().unwrap_or(0);
            }
            let entry_offset = self.read_value(DICTIONARY_FIELD, 4) + 8 * code;
            let delta = self.read_value(entry_offset, 4) as u32;
            self.state[destination / 4] = self.state[destination / 4].wrapping_add(delta);
            destination += self.read_value(entry_offset + 4, 4);
            code_count += 1;
        }
        code_count
    }
}
