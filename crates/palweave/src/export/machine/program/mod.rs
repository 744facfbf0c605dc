//! Programs that play a scene: an assembled player, followed by its parameters, the command stream
//! and the initial screen.

mod adf;
mod amiga;
mod atari;
mod blitter;
mod context;
mod dos;
mod gba;
mod m68k;
mod strips;
#[cfg(test)]
mod tests;
mod timing;

pub(super) use amiga::{write_amiga_disk, write_amiga_program};
pub(super) use atari::{write_atari_program, write_tiny_starfield};
pub(super) use dos::write_dos_program;
pub(super) use gba::write_gba_rom;

use crate::error::ExportError;
use crate::format::{EncodedOutput, WriteOptions};
use crate::target::Platform;
use crate::{Result, Scene};

/// Writes a DOS or an Amiga program, according to the scene's target.
pub(super) fn write_executable(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    match scene.target.player.map(|player| player.platform) {
        Some(Platform::Amiga) => write_amiga_program(scene, options),
        Some(Platform::Dos) => write_dos_program(scene, options),
        _ => Err(ExportError::AmbiguousExecutable {
            target: scene.target.name,
        }
        .into()),
    }
}
