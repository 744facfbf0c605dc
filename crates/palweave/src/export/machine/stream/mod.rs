//! The command stream: a scene's changes, in the one format that every player reads. Users know
//! it as the `reel` table.
//!
//! Each track of a stream has its own clock, so ranges of different speeds need no common loop.
//! Every value comes from [`Scene::palette_at`] or the scene's playhead; players only copy and add.
//! `docs/data.md` specifies the encoding.

mod compress;
mod interpreter;
mod operation;
mod schedule;
#[cfg(test)]
pub(super) mod tests;
mod tracks;
mod writer;

pub(super) use interpreter::Interpreter;
pub(super) use operation::{Opcode, Operation};
pub(super) use schedule::Schedule;
pub(super) use writer::CommandStream;

use crate::{Result, Scene, Warning};

/// Starts a stream with the colour tracks of `scene`, padded with black to `entry_count`.
/// The caller must append the pixel track.
pub(super) fn start_stream(
    scene: &Scene,
    entry_count: usize,
    warnings: &mut Vec<Warning>,
) -> Result<CommandStream> {
    let mut stream = CommandStream::new(scene.target.byte_order, entry_count);
    let (initial_state, tracks) = tracks::split_tracks(scene, warnings)?;
    let setup = [0, operation::MAP_START]
        .map(|slot| stream.build_copy(slot, &initial_state[slot..][..entry_count]));
    stream.append_track(vec![(setup.to_vec(), 0)], None);
    compress::append_tracks(&mut stream, &initial_state, &tracks);
    Ok(stream)
}

/// Encodes a stream with an empty pixel track, for the C player.
pub(super) fn encode_color_stream(scene: &Scene, warnings: &mut Vec<Warning>) -> Result<Vec<u8>> {
    let mut stream = start_stream(scene, scene.entry_count(), warnings)?;
    stream.append_track(Vec::new(), None);
    Ok(stream.into_bytes())
}
