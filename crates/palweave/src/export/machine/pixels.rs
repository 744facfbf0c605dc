//! Pixel values as the machines store them.

use crate::format::planar::Layout;
use crate::scene::Mode;
use crate::target::ScreenLayout;
use crate::{Bitmap, Scene, Size, Target};

/// The bitplane layout of the screen of `target`, or `None` for one byte per pixel.
pub(super) fn get_planar_layout(target: &Target) -> Option<Layout> {
    match target.screen_layout {
        ScreenLayout::Chunky => None,
        ScreenLayout::Planar => Some(Layout::Separate),
        ScreenLayout::WordInterleaved => Some(Layout::WordInterleaved),
    }
}

/// The number of bitplanes that hold every pixel value of `scene`.
pub(super) fn count_used_planes(scene: &Scene) -> usize {
    let collect_bits = |cel: &Bitmap| cel.pixels().iter().fold(0, |bits, &pixel| bits | pixel);
    let cel_bits: Vec<u8> = scene.blit_sequence.cels.iter().map(collect_bits).collect();
    let max_index = scene.mode.index_count(scene.entry_count()) - 1;
    let bits = (scene.blit_sequence.blits.iter()).fold(max_index as u8, |bits, blit| {
        bits | cel_bits[blit.cel] & blit.planes
    });
    bits.max(1).ilog2() as usize + 1
}

/// A bitmap that uses every entry, so that a `FrameSequence` stops no range as invisible.
pub(super) fn build_entry_bitmap(scene: &Scene) -> Bitmap {
    Bitmap::from_fn(Size::new_unchecked(scene.entry_count(), 1), |x, _| x as u8)
}

/// `pixel` in the Amiga's plane order: AGA has the HAM8 control bits in planes 0 and 1.
pub(super) fn to_amiga_pixel(mode: Mode, pixel: u8) -> u8 {
    pixel.rotate_left(if mode == Mode::Ham8 { 2 } else { 0 })
}
