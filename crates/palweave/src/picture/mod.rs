//! Pictures, bitmaps and animations as plain pixels.

mod asset;
mod blocks;
mod frames;
mod grid;
#[cfg(any(feature = "image", test))]
mod image_buffer;
mod layers;
mod metadata;
mod resize;
mod sheet;
mod tag;

pub use asset::{Asset, AssetFrame, Variant};
pub use blocks::BlockGrid;
pub(crate) use frames::FrameRuns;
pub use frames::{Frame, Frames, TIME_EPSILON};
pub use grid::{Bitmap, Grid, Picture};
pub use layers::{
    ColorMode, Layer, LayerBlendMode, LayerCel, LayerFrame, LayerImage, LayerKind, LayerStack,
    Slice, SliceKey, Tileset,
};
pub(crate) use layers::{MAX_LAYER_PIXELS, TILE_FLIP_MASKS, TILE_INDEX_MASK};
pub use metadata::{Metadata, ScreenMode};
pub(crate) use resize::ResizePlan;
pub use resize::{Fit, ResizeOptions, resize_picture};
pub use sheet::SheetLayout;
pub use tag::{OpaqueBytes, Tag, TagDirection};
