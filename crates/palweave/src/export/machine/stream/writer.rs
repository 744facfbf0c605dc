//! Writing a command stream: shared data, tracks and the header.

use super::operation::{Opcode, Operation, TICKS_PER_BLANK};
use crate::target::ByteOrder;
use rustc_hash::FxHashMap;

/// The longest delay in one operation, in ticks; a player's clock is a signed long.
const MAX_DELAY: u64 = 1 << 30;
const HEADER_BYTE_COUNT: usize = 16;

/// Operations that run together, and the delay in ticks that follows them.
pub type Event = (Vec<Operation>, u64);

/// A command stream under construction.
pub struct CommandStream {
    pub byte_order: ByteOrder,
    /// The number of blanks until every track has played once.
    pub blank_count: u64,
    bytes: Vec<u8>,
    data_offsets: FxHashMap<Vec<u8>, usize>,
    track_offsets: Vec<usize>,
    dictionary_offset: usize,
    entry_count: usize,
}

impl CommandStream {
    pub(super) fn new(byte_order: ByteOrder, entry_count: usize) -> Self {
        Self {
            byte_order,
            blank_count: 0,
            bytes: vec![0; HEADER_BYTE_COUNT],
            data_offsets: FxHashMap::default(),
            track_offsets: Vec::new(),
            dictionary_offset: 0,
            entry_count,
        }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Returns the offset of `data`, appending it if it is new. Words and longs are aligned.
    pub fn store_data(&mut self, data: Vec<u8>) -> usize {
        *self.data_offsets.entry(data).or_insert_with_key(|data| {
            let alignment = 1 << data.len().trailing_zeros().min(2);
            let offset = self.bytes.len().next_multiple_of(alignment);
            self.bytes.resize(offset, 0);
            self.bytes.extend(data);
            offset
        })
    }

    /// The offset of exactly `data`, if it has been stored.
    pub fn find_data(&self, data: &[u8]) -> Option<usize> {
        self.data_offsets.get(data).copied()
    }

    /// The bytes written so far.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn store_longs(&mut self, longs: impl IntoIterator<Item = u32>) -> usize {
        self.store_data(self.byte_order.encode_values(longs, 4))
    }

    /// Appends the dictionary of deltas, on a paragraph boundary: DOS addresses it by segment.
    pub(super) fn store_dictionary(&mut self, longs: impl IntoIterator<Item = u32>) {
        self.dictionary_offset = self.align_to(16);
        self.bytes.extend(self.byte_order.encode_values(longs, 4));
    }

    /// Stores `values`, and returns the operation that copies them to the state from `slot` on.
    pub(super) fn build_copy(&mut self, slot: usize, values: &[u32]) -> Operation {
        Operation {
            opcode: Opcode::Copy,
            source: self.store_longs(values.iter().copied()),
            destination: 4 * slot,
            count: values.len(),
        }
    }

    fn align_to(&mut self, alignment: usize) -> usize {
        self.bytes.resize(self.len().next_multiple_of(alignment), 0);
        self.len()
    }

    fn append_operation(&mut self, operation: Operation, delay: u64) {
        let fields = [
            (delay as usize, 4),
            (operation.source, 4),
            (operation.destination, 2),
            ((operation.opcode as usize) << 13 | operation.count, 2),
        ];
        for (value, byte_count) in fields {
            (self.byte_order).append_value(&mut self.bytes, value as u32, byte_count);
        }
    }

    /// Appends a track that plays `events` and then jumps to the event at index `loop_start`,
    /// or idles if that is `None`.
    pub fn append_track(&mut self, mut events: Vec<Event>, loop_start: Option<usize>) {
        let tick_count: u64 = events.iter().map(|(_, delay)| delay).sum();
        self.blank_count = self.blank_count.max(tick_count / TICKS_PER_BLANK + 2);
        let loop_start = loop_start.unwrap_or_else(|| {
            events.push((Vec::new(), MAX_DELAY));
            events.len() - 1
        });
        let track_offset = self.align_to(4);
        self.track_offsets.push(track_offset);
        let mut loop_offset = track_offset;
        let mut events = events.into_iter().enumerate().peekable();
        while let Some((index, (mut operations, mut delay))) = events.next() {
            // An event without operations only extends the previous delay.
            while let Some((_, (_, idle_delay))) =
                events.next_if(|(index, event)| *index != loop_start && event.0.is_empty())
            {
                delay += idle_delay;
            }
            if index == loop_start {
                loop_offset = self.len();
            }
            let mut last = operations.pop().unwrap_or_default();
            for operation in operations {
                self.append_operation(operation, 0);
            }
            while delay > MAX_DELAY {
                self.append_operation(std::mem::take(&mut last), MAX_DELAY);
                delay -= MAX_DELAY;
            }
            self.append_operation(last, delay);
        }
        let jump = Operation {
            opcode: Opcode::Jump,
            source: loop_offset,
            ..Operation::default()
        };
        self.append_operation(jump, 0);
    }

    /// Writes the header and returns the stream, whose length is a multiple of 16.
    pub fn into_bytes(mut self) -> Vec<u8> {
        let track_offsets = std::mem::take(&mut self.track_offsets);
        let table_offset = self.store_longs(track_offsets.iter().map(|&offset| offset as u32));
        self.align_to(16);
        let header = [
            self.entry_count,
            track_offsets.len(),
            table_offset,
            self.dictionary_offset,
        ];
        let header = self.byte_order.encode_values(header.map(|v| v as u32), 4);
        self.bytes[..HEADER_BYTE_COUNT].copy_from_slice(&header);
        self.bytes
    }
}
