//! Amiga copper lists: pairs of a register and its value.

use crate::picture::ScreenMode;
use crate::scene::Mode;
use crate::{Rgba, Target};

const BPLCON3: u16 = 0x106;
const COLOR00: u16 = 0x180;
/// The system's default value of `BPLCON3`.
const BPLCON3_DEFAULT: u16 = 0x0c00;
/// The `BPLCON3` bit that directs colour writes to the low nibbles.
const LOCT: u16 = 0x0200;

/// The wait instruction that ends a copper list.
pub(super) const END_OF_LIST: [u16; 2] = [0xffff, 0xfffe];

/// The moves that load `palette`. AGA has banks of 32 entries, each written as high nibbles and
/// then low nibbles.
pub(super) fn build_color_moves(target: &Target, palette: &[Rgba]) -> Vec<[u16; 2]> {
    let build_nibble_moves = |colors: &[Rgba], shift: u8| {
        let append_nibble = |word, value: &u8| word << 4 | u16::from(value >> shift & 15);
        let words = colors
            .iter()
            .map(|c| c.channels().iter().fold(0, append_nibble));
        words
            .zip(0..)
            .map(|(word, n)| [COLOR00 + 2 * n, word])
            .collect::<Vec<_>>()
    };
    if target != Target::AMIGA_AGA {
        return build_nibble_moves(palette, 4);
    }
    let mut moves = Vec::new();
    for (colors, bank) in palette.chunks(32).zip(0..) {
        for (nibble_select, shift) in [(0, 4), (LOCT, 0)] {
            moves.push([BPLCON3, bank << 13 | BPLCON3_DEFAULT | nibble_select]);
            moves.extend(build_nibble_moves(colors, shift));
        }
    }
    moves.push([BPLCON3, BPLCON3_DEFAULT]);
    moves
}

/// The value of `BPLCON0`, which selects the depth and the display mode.
pub(super) fn compute_bplcon0(mode: Mode, screen_mode: ScreenMode, plane_count: usize) -> u16 {
    let ham_bit = if mode == Mode::Indexed { 0 } else { 0x0800 };
    let depth_bits = if plane_count == 8 {
        0x10
    } else {
        plane_count << 12
    };
    let screen_bits = u16::from(screen_mode.hires) << 15 | u16::from(screen_mode.interlace) << 2;
    depth_bits as u16 | ham_bit | screen_bits | 0x0200
}

/// The moves that set up a whole PAL screen, starting with zeroed bitplane pointers.
pub(super) fn build_display_moves(
    target: &Target,
    mode: Mode,
    screen_mode: ScreenMode,
    plane_count: usize,
) -> Vec<[u16; 2]> {
    // AGA's 64-bit fetch mode leaves most bus cycles to the CPU and the blitter.
    let is_aga = target == Target::AMIGA_AGA;
    let (fetch_mode, kill_half_brite) = if is_aga { (3, 0x0200) } else { (0, 0) };
    let (fetch_start, fetch_stop) = match (is_aga, screen_mode.hires) {
        (false, false) => (0x38, 0xd0),
        (false, true) => (0x3c, 0xd4),
        (true, false) => (0x38, 0xb8),
        (true, true) => (0x38, 0xc8),
    };
    // Each field of an interlaced screen skips the rows of the other.
    let modulo = u16::from(screen_mode.interlace) * (40 << u16::from(screen_mode.hires));
    let pointers = (0..2 * plane_count as u16).map(|word| [0xe0 + 2 * word, 0]);
    let setup = [
        [0x1dc, 0x0020],     // BEAMCON0
        [0x1fc, fetch_mode], // FMODE
        [0x100, compute_bplcon0(mode, screen_mode, plane_count)],
        [0x102, 0],               // BPLCON1
        [0x104, kill_half_brite], // BPLCON2
        [BPLCON3, BPLCON3_DEFAULT],
        [0x10c, 0x0011],      // BPLCON4
        [0x108, modulo],      // BPL1MOD
        [0x10a, modulo],      // BPL2MOD
        [0x08e, 0x2c81],      // DIWSTRT
        [0x090, 0x2cc1],      // DIWSTOP
        [0x092, fetch_start], // DDFSTRT
        [0x094, fetch_stop],  // DDFSTOP
    ];
    pointers.chain(setup).collect()
}
