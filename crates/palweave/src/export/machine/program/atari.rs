//! Programs for the Atari ST, STE and Falcon.

use super::context::ProgramContext;
use super::m68k::link_program;
use super::strips::{append_pixel_track, encode_screen};
use super::timing::finish_stream;
use crate::error::{ExportError, ensure};
use crate::format::{EncodedOutput, WriteOptions};
use crate::target::{ByteOrder, Platform};
use crate::warning::ExportWarning;
use crate::{Result, Scene, Target};

const PLAYER_CODE: &[u8] = include_bytes!("../../../../players/stubs/atari.bin");
const STARFIELD_CODE: &[u8] = include_bytes!("../../../../players/stubs/stars.bin");
const _: () = assert!(STARFIELD_CODE.len() <= 126);

/// The Videl register values of one of the Falcon's 256-colour modes, as TOS sets them.
struct VideoMode {
    horizontal: [u32; 6],
    vertical: [u32; 6],
    control: [u32; 2],
}

const RGB_MODE: VideoMode = VideoMode {
    horizontal: [0xfe, 0xcb, 0x27, 0x1c, 0x7d, 0xd8],
    vertical: [0x271, 0x265, 0x2f, 0x7f, 0x20f, 0x26b],
    control: [0x181, 0],
};
const OVERSCAN_MODE: VideoMode = VideoMode {
    horizontal: [0xfe, 0xcb, 0x27, 0x2fc, 0x9d, 0xd8],
    vertical: [0x271, 0x265, 0x2f, 0x57, 0x237, 0x26b],
    ..RGB_MODE
};
const VGA_MODE: VideoMode = VideoMode {
    horizontal: [0xc6, 0x8d, 0x15, 0x29a, 0x7b, 0x96],
    vertical: [0x419, 0x3af, 0x8f, 0x8f, 0x3af, 0x415],
    control: [0x186, 5],
};

impl VideoMode {
    /// Encodes (register, value) pairs, terminated by 0, for rows of `row_size` bytes.
    fn encode_registers(&self, row_size: usize) -> Vec<u8> {
        let list_registers = |first: u32| (first..).step_by(2);
        let mode = [(0x820a, 0x200), (0x820e, 0), (0x8266, 0), (0x8266, 0x10)];
        let pairs = (list_registers(0x8282).zip(self.horizontal))
            .chain(list_registers(0x82a2).zip(self.vertical))
            .chain(mode)
            .chain(list_registers(0x82c0).zip(self.control))
            .chain([(0x8210, row_size as u32 / 2)]);
        ByteOrder::Big.encode_values(pairs.flat_map(<[u32; 2]>::from).chain([0]), 2)
    }
}

pub fn write_atari_program(scene: &Scene, _: &WriteOptions) -> Result<EncodedOutput> {
    let mut context = ProgramContext::new(scene, Platform::Atari)?;
    let target = context.scene.target;
    let mut stream = context.start_stream(target.entry_count)?;
    append_pixel_track(&context, &mut stream, 2)?;
    let (stream, _) = finish_stream(&mut context, stream);
    let screen = encode_screen(&context, &context.scene.bitmap_at(0.0));
    let row_size = screen.len() / context.screen.height();
    // The parameters are P_ROW_SIZE, P_IS_FALCON, P_RGB_MODE and P_VGA_MODE.
    let (code, memory_size) = link_program(&context, PLAYER_CODE, [&stream, &screen], |offset| {
        if target != Target::FALCON {
            ([row_size, 0, 0, 0], Vec::new())
        } else if row_size > 320 {
            (
                [row_size, 1, offset, 0],
                OVERSCAN_MODE.encode_registers(row_size),
            )
        } else {
            let [rgb, vga] = [RGB_MODE, VGA_MODE].map(|mode| mode.encode_registers(row_size));
            (
                [row_size, 1, offset, offset + rgb.len()],
                [rgb, vga].concat(),
            )
        }
    })?;
    Ok(context.into_output(build_prg_file(&code, memory_size)))
}

/// Writes the fixed starfield program, which generates its own bitmap.
pub fn write_tiny_starfield(scene: &Scene, _: &WriteOptions) -> Result<EncodedOutput> {
    ensure!(
        scene.target == Target::FALCON,
        ExportError::StarfieldNeedsFalcon {
            target: scene.target.name
        }
    );
    Ok(EncodedOutput {
        warnings: vec![ExportWarning::StarfieldIgnoresScene.into()],
        ..build_prg_file(STARFIELD_CODE, STARFIELD_CODE.len()).into()
    })
}

/// Wraps position-independent `code` in a GEMDOS executable with an empty relocation table.
fn build_prg_file(code: &[u8], memory_size: usize) -> Vec<u8> {
    const FAST_LOAD: usize = 1;
    let header = [code.len(), 0, memory_size - code.len(), 0, 0, FAST_LOAD];
    let header = ByteOrder::Big.encode_values(header.map(|field| field as u32), 4);
    [&[0x60, 0x1a], &header[..], &[0; 2], code, &[0; 4]].concat()
}
