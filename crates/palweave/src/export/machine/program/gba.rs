//! Game Boy Advance ROMs for mode 4.

use super::context::ProgramContext;
use super::strips::append_pixel_track;
use super::timing::finish_stream;
use crate::export::machine::identifier::to_identifier;
use crate::format::{EncodedOutput, WriteOptions};
use crate::target::{ByteOrder, Platform};
use crate::warning::ExportWarning;
use crate::{Result, Scene};

const PLAYER_CODE: &[u8] = include_bytes!("../../../../players/stubs/gba.bin");
/// The address of the cartridge in the CPU's memory map.
const ROM_ADDRESS: usize = 0x0800_0000;

pub fn write_gba_rom(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let mut context = ProgramContext::new(scene, Platform::Gba)?;
    let mut stream = context.start_stream(256)?;
    append_pixel_track(&context, &mut stream, 2)?;
    let (stream, _) = finish_stream(&mut context, stream);

    let mut rom = PLAYER_CODE.to_vec();
    let stream_address = ROM_ADDRESS + PLAYER_CODE.len() + 8;
    let parameters = [stream_address, stream_address + stream.len()];
    rom.extend(ByteOrder::Little.encode_values(parameters.map(|v| v as u32), 4));
    rom.extend(stream);
    rom.extend(context.build_initial_screen().pixels());
    context.check_memory(rom.len())?;

    // The logo field before the title stays zero, because the logo belongs to Nintendo.
    context.warnings.push(ExportWarning::GbaLogoMissing.into());
    let title = to_identifier(&options.name).to_ascii_uppercase();
    for (byte, letter) in rom[0xa0..0xac].iter_mut().zip(title.bytes()) {
        *byte = letter;
    }
    rom[0xac..0xb3].copy_from_slice(b"ZPWE00\x96");
    rom[0xbd] = (rom[0xa0..0xbd].iter()).fold(0xe7, |sum: u8, &byte| sum.wrapping_sub(byte));
    Ok(context.into_output(rom))
}
