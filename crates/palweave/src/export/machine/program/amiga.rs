//! Amiga executables and bootable disks.

use super::context::ProgramContext;
use super::m68k::link_program;
use super::timing::finish_stream;
use super::{adf, blitter};
use crate::export::machine::copper;
use crate::export::machine::identifier::to_identifier;
use crate::export::machine::pixels::to_amiga_pixel;
use crate::format::planar::{Layout, get_row_byte_count, to_planes};
use crate::format::{EncodedOutput, WriteOptions};
use crate::target::{ByteOrder, Platform};
use crate::{Result, Rgba, Scene, Target};

const PLAYER_CODE: &[u8] = include_bytes!("../../../../players/stubs/amiga.bin");

const HUNK_HEADER: u32 = 0x3f3;
const HUNK_CODE: u32 = 0x3e9;
const HUNK_END: u32 = 0x3f2;
const HUNKF_CHIP: u32 = 1 << 30;

pub fn write_amiga_program(scene: &Scene, _: &WriteOptions) -> Result<EncodedOutput> {
    let mut context = ProgramContext::new(scene, Platform::Amiga)?;
    let (target, mode, plane_count) = (
        context.scene.target,
        context.scene.mode,
        context.plane_count,
    );
    let is_aga = target == Target::AMIGA_AGA;
    let entry_count = 1_usize << mode.ham_bits().map_or(plane_count, usize::from);
    // On AGA the player writes whole banks of 32 entries.
    let entry_count = entry_count.next_multiple_of(if is_aga { 32 } else { 1 });
    let mut stream = context.start_stream(entry_count)?;
    blitter::append_pixel_track(&context, &mut stream)?;
    let (stream, _) = finish_stream(&mut context, stream);

    let mut moves = copper::build_display_moves(target, mode, context.screen_mode, plane_count);
    let color_offset = 4 * (moves.len() + usize::from(is_aga)) + 2;
    moves.extend(copper::build_color_moves(
        target,
        &vec![Rgba::BLACK; entry_count],
    ));
    moves.push(copper::END_OF_LIST);
    let copper_list = ByteOrder::Big.encode_values(moves.concat().into_iter().map(u32::from), 2);
    let screen = context
        .build_initial_screen()
        .map(|pixel| to_amiga_pixel(mode, pixel));
    let screen = to_planes(&screen, plane_count, Layout::Separate);
    let row_size = get_row_byte_count(context.screen.width());
    let (code, memory_size) = link_program(&context, PLAYER_CODE, [&stream, &screen], |offset| {
        let parameters = [
            offset,
            copper_list.len(),
            color_offset,
            plane_count,
            is_aga.into(),
            row_size * context.screen.height(),
            row_size * usize::from(context.screen_mode.interlace),
        ];
        (parameters, copper_list.repeat(2))
    })?;

    let [code_long_count, memory_long_count] =
        [code.len(), memory_size].map(|size| (size / 4) as u32);
    let header = [HUNK_HEADER, 0, 1, 0, 0, memory_long_count | HUNKF_CHIP];
    let mut file =
        ByteOrder::Big.encode_values(header.into_iter().chain([HUNK_CODE, code_long_count]), 4);
    file.extend(code);
    file.extend(HUNK_END.to_be_bytes());
    Ok(context.into_output(file))
}

pub fn write_amiga_disk(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let program = write_amiga_program(scene, options)?;
    Ok(EncodedOutput {
        bytes: adf::build_bootable_disk(&to_identifier(&options.name), &program.bytes)?,
        ..program
    })
}
