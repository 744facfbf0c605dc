//! Estimating whether a machine can play a command stream at full speed.

use super::context::ProgramContext;
use crate::export::machine::stream::{CommandStream, Interpreter, Opcode, Operation};
use crate::target::Platform;
use crate::warning::ExportWarning;

// CPU cycles of the code that all players share, counted in `players/m68k/stream.i`.
const CYCLES_PER_BLANK: usize = 3_000;
const CYCLES_PER_TRACK: usize = 100;
const CYCLES_PER_OPERATION: usize = 190;
const CYCLES_PER_LONG: usize = 32;
const CYCLES_PER_CODE: usize = 176;
/// CPU cycles to start the Amiga's blitter on one plane.
const CYCLES_PER_BLIT: usize = 200;

/// The maximum number of non-idle blanks to simulate.
const MAX_SIMULATED_BLANKS: usize = 1 << 14;
/// Ranges with different periods step in the same blank only after several passes.
const MIN_ELAPSED_BLANKS: u64 = 1000;

/// Returns the bytes of `stream`, and the maximum number of colours that change in one blank.
/// Adds a warning if some frame takes longer than one blank.
pub(super) fn finish_stream(
    context: &mut ProgramContext,
    stream: CommandStream,
) -> (Vec<u8>, usize) {
    let (byte_order, blank_count) = (stream.byte_order, stream.blank_count);
    let player = context.player;
    let bytes = stream.into_bytes();
    let mut interpreter = Interpreter::new(&bytes, byte_order);
    // A player prepares the first blank before the display starts.
    interpreter.run_blank();
    let mut previous_colors = interpreter.get_colors();
    let fixed_cycles = CYCLES_PER_BLANK
        + CYCLES_PER_TRACK * interpreter.track_count()
        + player.cycles_per_entry * previous_colors.len();
    let (mut max_cycles, mut max_change_count, mut elapsed_blanks) = (0, 0, 0);
    for _ in 0..MAX_SIMULATED_BLANKS {
        elapsed_blanks += interpreter.skip_idle_blanks() + 1;
        let workload = interpreter.run_blank();
        let pixel_cycles: usize = (workload.pixel_operations.iter())
            .map(|operation| estimate_pixel_cycles(context, operation))
            .sum();
        let color_cycles = CYCLES_PER_OPERATION * workload.operation_count
            + CYCLES_PER_LONG * workload.copied_long_count
            + CYCLES_PER_CODE * workload.code_count;
        max_cycles = max_cycles.max(fixed_cycles + color_cycles + pixel_cycles);
        let colors = interpreter.get_colors();
        let change_count = colors
            .iter()
            .zip(&previous_colors)
            .filter(|(a, b)| a != b)
            .count();
        max_change_count = max_change_count.max(change_count);
        previous_colors = colors;
        if elapsed_blanks > blank_count.max(MIN_ELAPSED_BLANKS) {
            break;
        }
    }
    let cycles_per_plane = player.cycles_per_plane << u8::from(context.screen_mode.hires);
    let available_cycles = player.cycles_per_frame - cycles_per_plane * context.plane_count;
    if max_cycles > available_cycles {
        let warning = ExportWarning::FrameOverrun {
            blank_count: max_cycles as f64 / available_cycles as f64,
            model: player.model,
        };
        context.warnings.push(warning.into());
    }
    (bytes, max_change_count)
}

fn estimate_pixel_cycles(context: &ProgramContext, operation: &Operation) -> usize {
    let cycles_per_word = context.player.cycles_per_word;
    match operation.opcode {
        Opcode::Draw if context.player.platform == Platform::Amiga => {
            // `destination` is BLTSIZE, and `count` is a mask of planes.
            let word_count = (operation.destination >> 6) * (operation.destination & 63);
            operation.count.count_ones() as usize * (CYCLES_PER_BLIT + cycles_per_word * word_count)
        }
        Opcode::Draw => cycles_per_word * operation.count,
        // An XOR both reads and writes the screen.
        _ => 2 * cycles_per_word * operation.count,
    }
}
