//! Linking a 68000 player with its data. `players/m68k/stream.i` defines the parameters.

use super::context::ProgramContext;
use crate::Result;

/// The number of parameters that all 68000 players have.
const COMMON_PARAMETER_COUNT: usize = 5;
/// Space for the player's variables and stack.
const VARIABLE_BYTE_COUNT: usize = 8192;
/// Space to move the screen down to an address that is a multiple of 256.
const ALIGNMENT_BYTE_COUNT: usize = 256;

/// Returns the linked code, and the memory in bytes that it needs at run time.
///
/// `build_machine_data` receives the offset of the machine-specific data, and returns the
/// machine-specific parameters and that data.
pub(super) fn link_program<const N: usize>(
    context: &ProgramContext,
    player_code: &[u8],
    [stream, screen]: [&[u8]; 2],
    build_machine_data: impl FnOnce(usize) -> ([usize; N], Vec<u8>),
) -> Result<(Vec<u8>, usize)> {
    let data_offset = 4 * (COMMON_PARAMETER_COUNT + N);
    let (machine_parameters, data) = build_machine_data(data_offset);
    let stream_offset = (data_offset + data.len()).next_multiple_of(4);
    let screen_offset = stream_offset + stream.len() + ALIGNMENT_BYTE_COUNT;
    let back_buffer_size = usize::from(context.scene.blit_sequence.is_animated()) * screen.len();
    let variables_offset = screen_offset + screen.len() + back_buffer_size;
    let memory_size = player_code.len() + variables_offset + VARIABLE_BYTE_COUNT;
    context.check_memory(memory_size)?;

    let common_parameters: [usize; COMMON_PARAMETER_COUNT] = [
        stream_offset,
        screen_offset,
        screen.len(),
        back_buffer_size,
        variables_offset,
    ];
    let parameters = common_parameters.iter().chain(&machine_parameters);
    let mut code = player_code.to_vec();
    code.extend(parameters.flat_map(|&value| (value as u32).to_be_bytes()));
    code.extend(data);
    code.resize(player_code.len() + stream_offset, 0);
    code.extend(stream);
    code.resize(player_code.len() + screen_offset, 0);
    code.extend(screen);
    Ok((code, memory_size))
}
