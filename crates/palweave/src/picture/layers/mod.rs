//! The layers of a source file, and their compositing.

mod blend;
mod render;
mod resize;
mod stack;

pub use blend::LayerBlendMode;
pub use stack::{
    ColorMode, Layer, LayerCel, LayerFrame, LayerImage, LayerKind, LayerStack, Slice, SliceKey,
    Tileset,
};
pub(crate) use stack::{MAX_LAYER_PIXELS, TILE_FLIP_MASKS, TILE_INDEX_MASK};
