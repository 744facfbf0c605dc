//! DOS programs for VGA mode 13h.

use super::context::ProgramContext;
use super::strips::append_pixel_track;
use super::timing::finish_stream;
use crate::error::{ExportError, ensure};
use crate::format::{EncodedOutput, WriteOptions};
use crate::target::{ByteOrder, Platform};
use crate::warning::ExportWarning;
use crate::{Result, Scene};

const PLAYER_CODE: &[u8] = include_bytes!("../../../../players/stubs/vga.bin");

/// The palette writes that a slow card accepts between the start of the retrace and the first line.
const DEFAULT_WRITE_COUNT: usize = 128;
/// Space for the player's variables and stack.
const VARIABLE_BYTE_COUNT: usize = 8192;
const MZ_HEADER_BYTE_COUNT: usize = 32;

pub fn write_dos_program(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let max_write_count = (options.writes_per_frame.unwrap_or(DEFAULT_WRITE_COUNT)).min(256);
    ensure!(max_write_count > 0, ExportError::ZeroPaletteWrites);
    let mut context = ProgramContext::new(scene, Platform::Dos)?;
    let mut stream = context.start_stream(256)?;
    append_pixel_track(&context, &mut stream, 1)?;
    let (stream, change_count) = finish_stream(&mut context, stream);
    if change_count > max_write_count {
        let warning = ExportWarning::PaletteWritesDelayed {
            change_count,
            max_write_count,
        };
        context.warnings.push(warning.into());
    }
    if has_visible_blits(&context.scene) {
        context
            .warnings
            .push(ExportWarning::SinglePageTearing.into());
    }

    let stream_paragraph = (PLAYER_CODE.len() + 6).div_ceil(16);
    let screen_paragraph = stream_paragraph + stream.len() / 16;
    let mut image = PLAYER_CODE.to_vec();
    image.extend(encode_words([
        stream_paragraph,
        screen_paragraph,
        max_write_count,
    ]));
    image.resize(16 * stream_paragraph, 0);
    image.extend(stream);
    image.extend(context.build_initial_screen().pixels());
    context.check_memory(image.len() + VARIABLE_BYTE_COUNT)?;
    Ok(context.into_output(build_mz_file(&image)))
}

fn encode_words<const N: usize>(words: [usize; N]) -> Vec<u8> {
    ByteOrder::Little.encode_values(words.map(|word| word as u32), 2)
}

fn build_mz_file(image: &[u8]) -> Vec<u8> {
    let file_size = MZ_HEADER_BYTE_COUNT + image.len();
    let mut file = b"MZ".to_vec();
    file.extend(encode_words([
        file_size % 512,           // bytes in the last page
        file_size.div_ceil(512),   // page count
        0,                         // relocation count
        MZ_HEADER_BYTE_COUNT / 16, // header paragraphs
        VARIABLE_BYTE_COUNT / 16,  // minimum extra paragraphs
        VARIABLE_BYTE_COUNT / 16,  // maximum extra paragraphs
        image.len() / 16,          // SS
        VARIABLE_BYTE_COUNT,       // SP
    ]));
    file.resize(MZ_HEADER_BYTE_COUNT, 0);
    // The offset of the empty relocation table.
    file[24] = 28;
    file.extend(image);
    file
}

/// Whether some blit writes a plane that affects the colours at its time. A slideshow's do not.
fn has_visible_blits(scene: &Scene) -> bool {
    scene.blit_sequence.blits.iter().any(|blit| {
        let palette = scene.palette_at(blit.at);
        let clear_planes = |index: usize| index & !usize::from(blit.planes);
        (0..palette.len()).any(|index| palette[index] != palette[clear_planes(index)])
    })
}
