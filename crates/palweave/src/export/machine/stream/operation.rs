//! The operations of a command stream, and the constants of its encoding.

/// Clock ticks in one vertical blank.
pub(super) const TICKS_PER_BLANK: u64 = 1 << 20;
/// The index of the entry map in a player's state, in longs. The colours precede it.
pub(super) const MAP_START: usize = 256;
/// The lowest first byte of a two-byte dictionary code.
pub(super) const MIN_LONG_CODE: usize = 224;

/// The effect of an [`Operation`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Opcode {
    /// Copies longs into the state.
    #[default]
    Copy,
    /// Adds deltas to longs of the state; the source is a string of dictionary codes.
    Add,
    /// Continues the track at the source offset.
    Jump,
    /// Swaps the back buffer with the front buffer.
    Flip,
    /// Writes pixels; the operands depend on the machine.
    Draw,
    /// XORs the low nibbles of a run of pixels.
    XorLow,
    /// XORs the high nibbles of a run of pixels.
    XorHigh,
}

/// One operation. The default copies nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Operation {
    pub opcode: Opcode,
    /// A byte offset in the stream.
    pub source: usize,
    /// A byte offset in the state, a word offset on the screen, or the Amiga's `BLTSIZE`.
    pub destination: usize,
    pub count: usize,
}

impl Operation {
    /// The encoded size, including the delay that follows the operation.
    pub const BYTE_COUNT: usize = 12;
    /// The largest `count`, which is a 13-bit field.
    pub const MAX_COUNT: usize = (1 << 13) - 1;
    pub const FLIP: Self = Self {
        opcode: Opcode::Flip,
        source: 0,
        destination: 0,
        count: 0,
    };
}
