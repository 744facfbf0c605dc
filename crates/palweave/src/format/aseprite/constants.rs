//! Constants of the Aseprite file format, shared by the reader and the writer.

use crate::picture::ColorMode;

pub(super) const MAGIC: usize = 0xa5e0;
pub(super) const HEADER_LENGTH: usize = 128;

pub(super) const CHUNK_FRAME: usize = 0xf1fa;
pub(super) const CHUNK_LAYER: usize = 0x2004;
pub(super) const CHUNK_CEL: usize = 0x2005;
pub(super) const CHUNK_PRECISE_BOUNDS: usize = 0x2006;
pub(super) const CHUNK_COLOR_PROFILE: usize = 0x2007;
pub(super) const CHUNK_EXTERNAL_FILES: usize = 0x2008;
pub(super) const CHUNK_TAGS: usize = 0x2018;
pub(super) const CHUNK_PALETTE: usize = 0x2019;
pub(super) const CHUNK_USER_DATA: usize = 0x2020;
pub(super) const CHUNK_SLICE: usize = 0x2022;
pub(super) const CHUNK_TILESET: usize = 0x2023;

pub(super) const HEADER_HAS_LAYER_OPACITY: u32 = 1;
pub(super) const HEADER_COMPOSITES_GROUPS: u32 = 2;
pub(super) const HEADER_HAS_LAYER_UUIDS: u32 = 4;

pub(super) const LAYER_IMAGE: usize = 0;
pub(super) const LAYER_GROUP: usize = 1;
pub(super) const LAYER_TILEMAP: usize = 2;

pub(super) const CEL_RAW: usize = 0;
pub(super) const CEL_LINKED: usize = 1;
pub(super) const CEL_COMPRESSED: usize = 2;
pub(super) const CEL_TILEMAP: usize = 3;

pub(super) const TILESET_IS_EXTERNAL: u32 = 1;
pub(super) const TILESET_IS_EMBEDDED: u32 = 2;

pub(super) const SLICE_HAS_CENTER: u32 = 1;
pub(super) const SLICE_HAS_PIVOT: u32 = 2;

/// The body of a user data chunk with no text, colour or property.
pub(super) const EMPTY_USER_DATA: [u8; 4] = [0; 4];

pub(super) fn count_bytes_per_pixel(color_mode: ColorMode) -> usize {
    match color_mode {
        ColorMode::Indexed => 1,
        ColorMode::Grayscale => 2,
        ColorMode::Rgba => 4,
    }
}
