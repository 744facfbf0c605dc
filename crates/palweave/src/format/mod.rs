//! Readers and writers of picture, animation, palette and scene files.

mod animation_builder;
mod animation_source;
mod aseprite;
mod assemble;
mod atari;
mod bmp;
mod bytes;
mod canvas;
mod canvas_cycle;
mod capabilities;
mod color_indexer;
mod color_space;
mod crng;
mod delta;
mod descriptor;
mod flic;
mod gif;
mod iff;
mod lossless;
mod metadata;
mod options;
mod output;
mod palette;
mod pcx;
mod pixel_aspect;
pub(crate) mod planar;
mod png;
mod ranges;
mod raw;
pub(crate) mod scene_file;
mod table;
mod tga;
mod true_color;

pub use self::png::encode_picture;
pub use capabilities::{Capabilities, Feature};
pub use descriptor::Format;
pub use options::{Reading, WriteOptions};
pub use output::EncodedOutput;
pub(crate) use table::TABLE;

#[cfg(test)]
mod tests;
