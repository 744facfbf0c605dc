//! Decodes the chunks of an Aseprite file into layers and tags.

use super::constants::{
    CEL_COMPRESSED, CEL_LINKED, CEL_RAW, CEL_TILEMAP, CHUNK_CEL, CHUNK_COLOR_PROFILE,
    CHUNK_EXTERNAL_FILES, CHUNK_FRAME, CHUNK_LAYER, CHUNK_PALETTE, CHUNK_PRECISE_BOUNDS,
    CHUNK_SLICE, CHUNK_TAGS, CHUNK_TILESET, CHUNK_USER_DATA, EMPTY_USER_DATA,
    HEADER_COMPOSITES_GROUPS, HEADER_HAS_LAYER_OPACITY, HEADER_HAS_LAYER_UUIDS, HEADER_LENGTH,
    LAYER_GROUP, LAYER_TILEMAP, SLICE_HAS_CENTER, SLICE_HAS_PIVOT, TILESET_IS_EMBEDDED,
    TILESET_IS_EXTERNAL, count_bytes_per_pixel,
};
use crate::format::Reading;
use crate::format::assemble::reserve_picture;
use crate::format::bytes::ByteReader;
use crate::format::flic::{self, CHUNK_COLORS_8_BIT};
use crate::limits::{self, Budget};
use crate::picture::{
    ColorMode, Layer, LayerBlendMode, LayerCel, LayerFrame, LayerImage, LayerKind, LayerStack,
    Metadata, OpaqueBytes, Slice, SliceKey, TILE_FLIP_MASKS, TILE_INDEX_MASK, Tag, TagDirection,
    Tileset,
};
use crate::scene::Palette;
use crate::{Error, Result, Rgba, Size};
use std::io::Read;
use std::num::NonZeroU16;

const CHUNK_COLORS_6_BIT: usize = 0x11;
/// The memory in bytes that an image takes besides its pixels.
const IMAGE_OVERHEAD: usize = 64;

/// The object that the next user data chunk belongs to.
#[derive(Clone, Copy)]
enum UserDataOwner {
    Nothing,
    Sprite,
    LastLayer,
    LastCel,
    LastSlice,
    LastTileset,
    Tag(usize),
}

struct Parser<'a> {
    budget: &'a Budget,
    header_flags: u32,
    stack: LayerStack,
    tags: Vec<Tag>,
    /// The latest group at each depth of nesting.
    open_groups: Vec<usize>,
    user_data_owner: UserDataOwner,
    /// The palette and the cels of the frame being read.
    palette: Palette,
    cels: Vec<LayerCel>,
}

/// Returns the layers of the file, and its other metadata.
pub(super) fn parse_file(bytes: &[u8], reading: &Reading) -> Result<(LayerStack, Metadata)> {
    let mut file = ByteReader::little_endian("Aseprite", bytes);
    let mut header = file
        .take_section("the header", HEADER_LENGTH)?
        .at_offset(6)?;
    let [frame_count, width, height, bits_per_pixel] = read_u16s(&mut header)?;
    let size = reserve_picture(reading, width, height)?;
    let color_mode = match bits_per_pixel {
        8 => ColorMode::Indexed,
        16 => ColorMode::Grayscale,
        32 => ColorMode::Rgba,
        _ => {
            return Err(header.make_error(format!(
                "declares {bits_per_pixel} bits a pixel, not 8, 16 or 32"
            )));
        }
    };
    if frame_count == 0 {
        return Err(header.make_error("declares 0 frames"));
    }
    limits::check_limit("frames", frame_count, limits::MAX_FRAMES)?;
    let (header_flags, default_milliseconds) = (header.read_u32()?, header.read_u16_as_usize()?);
    header.take(8)?;
    let [transparent_index, .., pixel_width, pixel_height] = header.read_array::<8>()?;
    let stack = LayerStack {
        transparent_index: transparent_index.into(),
        composites_groups: header_flags & HEADER_COMPOSITES_GROUPS != 0,
        grid: read_u16s(&mut header)?.map(|value| value as i16),
        ..LayerStack::new(size, color_mode)
    };
    let mut parser = Parser {
        budget: reading.budget,
        header_flags,
        stack,
        tags: Vec::new(),
        open_groups: Vec::new(),
        user_data_owner: UserDataOwner::Nothing,
        palette: Vec::new(),
        cels: Vec::new(),
    };
    let mut frame_durations = Vec::new();
    for frame_index in 0..frame_count {
        file = file.with_label(format!("frame {}", frame_index + 1));
        let milliseconds = match parser.read_frame(&mut file, frame_index)? {
            0 => default_milliseconds.max(1),
            milliseconds => milliseconds,
        };
        frame_durations.push(milliseconds as f64 / 1000.0);
    }
    if let Some(cause) = parser.stack.find_inconsistency() {
        return Err(Error::damaged("Aseprite", cause));
    }
    parser.tags.retain_mut(|tag| {
        tag.to = tag.to.min(frame_count - 1);
        tag.from <= tag.to
    });
    let pixel_aspect =
        NonZeroU16::new(pixel_width.into()).zip(NonZeroU16::new(pixel_height.into()));
    let metadata = Metadata {
        pixel_aspect: pixel_aspect
            .filter(|_| pixel_width != pixel_height)
            .map(Into::into),
        frame_durations,
        tags: parser.tags,
        ..Metadata::default()
    };
    Ok((parser.stack, metadata))
}

impl Parser<'_> {
    /// Reads one frame, and returns its duration in milliseconds.
    fn read_frame(&mut self, file: &mut ByteReader, frame_index: usize) -> Result<usize> {
        let (chunk_type, mut frame) = flic::read_chunk(file, frame_index)?;
        if chunk_type != CHUNK_FRAME {
            return Err(file.make_error("has no signature"));
        }
        let [legacy_chunk_count, milliseconds, _] = read_u16s(&mut frame)?;
        let chunk_count = match frame.read_u32_as_usize()? {
            0 => legacy_chunk_count,
            chunk_count => chunk_count,
        };
        let mut has_palette_chunk = false;
        for _ in 0..chunk_count {
            let (chunk_type, data) = flic::read_chunk(&mut frame, frame_index)?;
            let copy_body = || OpaqueBytes(data.remaining.to_vec());
            match chunk_type {
                CHUNK_COLORS_8_BIT | CHUNK_COLORS_6_BIT | CHUNK_PALETTE => {
                    if chunk_type == CHUNK_PALETTE {
                        self.read_palette(data)?;
                        has_palette_chunk = true;
                    } else if !has_palette_chunk {
                        flic::read_colors(
                            data,
                            &mut self.palette,
                            chunk_type == CHUNK_COLORS_6_BIT,
                        )?;
                    }
                    self.user_data_owner = UserDataOwner::Sprite;
                }
                CHUNK_LAYER => self.read_layer(data)?,
                CHUNK_CEL => self.read_cel(data)?,
                CHUNK_TAGS => self.read_tags(data)?,
                CHUNK_TILESET => self.read_tileset(data)?,
                CHUNK_SLICE => self.read_slice(data)?,
                CHUNK_USER_DATA => self.attach_user_data(data.remaining),
                CHUNK_COLOR_PROFILE => self.stack.color_profile = copy_body(),
                CHUNK_EXTERNAL_FILES => self.stack.external_files = copy_body(),
                CHUNK_PRECISE_BOUNDS => {
                    if let Some(cel) = self.cels.last_mut() {
                        cel.precise_bounds = copy_body();
                    }
                }
                _ => {}
            }
        }
        if self.stack.palettes.last() != Some(&self.palette) {
            self.budget.reserve_bytes(4 * self.palette.len())?;
            self.stack.palettes.push(self.palette.clone());
        }
        let mut cels = std::mem::take(&mut self.cels);
        cels.sort_by_key(|cel| cel.layer);
        cels.dedup_by_key(|cel| cel.layer);
        let palette = self.stack.palettes.len() - 1;
        self.stack.frames.push(LayerFrame { palette, cels });
        Ok(milliseconds)
    }

    fn attach_user_data(&mut self, body: &[u8]) {
        let user_data = OpaqueBytes(if body == EMPTY_USER_DATA {
            Vec::new()
        } else {
            body.to_vec()
        });
        let stack = &mut self.stack;
        let destination = match self.user_data_owner {
            UserDataOwner::Nothing => None,
            UserDataOwner::Sprite => Some(&mut stack.user_data),
            UserDataOwner::LastLayer => stack.layers.last_mut().map(|layer| &mut layer.user_data),
            UserDataOwner::LastCel => self.cels.last_mut().map(|cel| &mut cel.user_data),
            UserDataOwner::LastSlice => stack.slices.last_mut().map(|slice| &mut slice.user_data),
            UserDataOwner::LastTileset => stack.tilesets.last_mut().and_then(|tileset| {
                tileset.user_data.push(OpaqueBytes::default());
                tileset.user_data.last_mut()
            }),
            UserDataOwner::Tag(index) => {
                self.user_data_owner = UserDataOwner::Tag(index + 1);
                self.tags.get_mut(index).map(|tag| &mut tag.user_data)
            }
        };
        if let Some(destination) = destination {
            *destination = user_data;
        }
    }

    fn read_palette(&mut self, mut data: ByteReader) -> Result<()> {
        let [length, first, last, _, _] = read_u32s(&mut data)?.map(|value| value as usize);
        // In the other modes the palette is only a list of swatches, of any length.
        let max_length = if self.stack.color_mode == ColorMode::Indexed {
            256
        } else {
            0xffff
        };
        self.palette.resize(length.min(max_length), Rgba::BLACK);
        for entry in first..last.saturating_add(1).min(self.palette.len()) {
            let has_name = data.read_u16()? & 1 != 0;
            self.palette[entry] = bytemuck::cast(data.read_array::<4>()?);
            if has_name {
                read_string(&mut data)?;
            }
        }
        Ok(())
    }

    fn read_layer(&mut self, mut data: ByteReader) -> Result<()> {
        let [flags, layer_type, nesting_depth, _, _, blend_mode] = read_u16s(&mut data)?;
        let ([opacity, ..], name) = (data.read_array::<4>()?, read_string(&mut data)?);
        let (kind, opacity_flag) = match layer_type {
            LAYER_GROUP => (LayerKind::Group, HEADER_COMPOSITES_GROUPS),
            LAYER_TILEMAP => (
                LayerKind::Tilemap(data.read_u32_as_usize()?),
                HEADER_HAS_LAYER_OPACITY,
            ),
            _ => (LayerKind::Image, HEADER_HAS_LAYER_OPACITY),
        };
        let has_uuid = self.header_flags & HEADER_HAS_LAYER_UUIDS != 0;
        self.open_groups.truncate(nesting_depth);
        self.stack.layers.push(Layer {
            name,
            kind,
            parent: self.open_groups.last().copied(),
            flags: flags as u16,
            blend_mode: *LayerBlendMode::ALL
                .get(blend_mode)
                .unwrap_or(&LayerBlendMode::Normal),
            opacity: if self.header_flags & opacity_flag == 0 {
                255
            } else {
                opacity
            },
            uuid: OpaqueBytes(data.take(if has_uuid { 16 } else { 0 })?.to_vec()),
            user_data: OpaqueBytes::default(),
        });
        self.open_groups
            .extend((kind == LayerKind::Group).then_some(self.stack.layers.len() - 1));
        self.user_data_owner = UserDataOwner::LastLayer;
        Ok(())
    }

    fn read_cel(&mut self, mut data: ByteReader) -> Result<()> {
        let ([layer, left, top], opacity) = (read_u16s(&mut data)?, data.read_u8()?);
        let [cel_type, z_index] = read_u16s(&mut data)?;
        data.take(5)?;
        let Some(kind) = self.stack.layers.get(layer).map(|layer| layer.kind) else {
            return Err(data.make_error(format!("is on layer {layer}, which does not exist")));
        };
        let source = if cel_type == CEL_LINKED {
            let frame = self.stack.frames.get(data.read_u16_as_usize()?);
            let linked = frame.and_then(|frame| frame.cels.iter().find(|cel| cel.layer == layer));
            let copied_length =
                linked.map_or(0, |cel| cel.user_data.0.len() + cel.precise_bounds.0.len());
            self.budget.reserve_bytes(copied_length)?;
            linked.cloned()
        } else {
            let image = self.read_cel_image(data, cel_type, kind)?;
            image.map(|image| LayerCel {
                image,
                ..LayerCel::default()
            })
        };
        self.user_data_owner = if source.is_some() {
            UserDataOwner::LastCel
        } else {
            UserDataOwner::Nothing
        };
        self.cels.extend(source.map(|source| LayerCel {
            layer,
            position: [left as i16, top as i16],
            opacity,
            z_index: z_index as i16,
            ..source
        }));
        Ok(())
    }

    /// Adds the cel's image to the stack, and returns its index; `None` if it has no pixels.
    fn read_cel_image(
        &mut self,
        mut data: ByteReader,
        cel_type: usize,
        kind: LayerKind,
    ) -> Result<Option<usize>> {
        let [width, height] = read_u16s(&mut data)?;
        if width == 0 || height == 0 {
            return Ok(None);
        }
        let size = Size::new(width, height)?;
        self.budget
            .reserve_bytes(4 * size.area() + IMAGE_OVERHEAD)?;
        let pixel_length = count_bytes_per_pixel(self.stack.color_mode);
        let values = match (cel_type, kind) {
            (CEL_TILEMAP, LayerKind::Tilemap(index)) => {
                if self
                    .stack
                    .tilesets
                    .get(index)
                    .is_some_and(|set| set.tiles.is_empty())
                {
                    return Err(data.make_error("uses a tileset that is not in the file"));
                }
                read_tilemap(data, size.area())?
            }
            (CEL_RAW, LayerKind::Image) => {
                decode_values(data.take(size.area() * pixel_length)?, pixel_length)
            }
            (CEL_COMPRESSED, LayerKind::Image) => inflate_values(&data, size.area(), pixel_length)?,
            _ => {
                return Err(data.make_error(format!(
                    "has cel type {cel_type}, which its layer cannot hold"
                )));
            }
        };
        self.stack.images.push(LayerImage::new(size, values)?);
        Ok(Some(self.stack.images.len() - 1))
    }

    /// Tilesets are stored in the order of their IDs, which layers use as indices.
    fn read_tileset(&mut self, mut data: ByteReader) -> Result<()> {
        let [_, flags, tile_count] = read_u32s(&mut data)?;
        let [width, height, base_index] = read_u16s(&mut data)?;
        let tile_size = Size::new(width, height)?;
        data.take(14)?;
        let name = read_string(&mut data)?;
        data.take(if flags & TILESET_IS_EXTERNAL == 0 {
            0
        } else {
            8
        })?;
        let first_image = self.stack.images.len();
        if flags & TILESET_IS_EMBEDDED != 0 {
            let tile_count = tile_count as usize;
            self.budget.reserve_bytes(
                (4 * tile_size.area() + IMAGE_OVERHEAD).saturating_mul(tile_count),
            )?;
            let pixel_length = count_bytes_per_pixel(self.stack.color_mode);
            let values = inflate_values(
                &data.at_offset(4)?,
                tile_size.area() * tile_count,
                pixel_length,
            )?;
            for tile in values.chunks_exact(tile_size.area()) {
                self.stack
                    .images
                    .push(LayerImage::new(tile_size, tile.to_vec())?);
            }
        }
        self.stack.tilesets.push(Tileset {
            name,
            flags,
            base_index: base_index as i16,
            tile_size: [width as u16, height as u16],
            tiles: (first_image..self.stack.images.len()).collect(),
            user_data: Vec::new(),
        });
        self.user_data_owner = UserDataOwner::LastTileset;
        Ok(())
    }

    fn read_tags(&mut self, mut data: ByteReader) -> Result<()> {
        let [tag_count, ..] = read_u16s::<5>(&mut data)?;
        self.user_data_owner = UserDataOwner::Tag(self.tags.len());
        for _ in 0..tag_count {
            let ([from, to], direction) = (read_u16s(&mut data)?, data.read_u8()?);
            let (repeat_count, [.., r, g, b, _]) = (data.read_u16()?, data.read_array::<10>()?);
            self.tags.push(Tag {
                name: read_string(&mut data)?,
                from,
                to,
                direction: *TagDirection::ALL
                    .get(direction as usize)
                    .unwrap_or(&TagDirection::Forward),
                repeat_count,
                color: [r, g, b],
                user_data: OpaqueBytes::default(),
            });
        }
        Ok(())
    }

    fn read_slice(&mut self, mut data: ByteReader) -> Result<()> {
        let ([key_count, flags, _], name) = (read_u32s(&mut data)?, read_string(&mut data)?);
        let read_key = |_| {
            Ok(SliceKey {
                frame: data.read_u32_as_usize()?,
                bounds: read_i32s(&mut data)?,
                center: (flags & SLICE_HAS_CENTER != 0)
                    .then(|| read_i32s(&mut data))
                    .transpose()?,
                pivot: (flags & SLICE_HAS_PIVOT != 0)
                    .then(|| read_i32s(&mut data))
                    .transpose()?,
            })
        };
        let keys = (0..key_count).map(read_key).collect::<Result<_>>()?;
        self.stack.slices.push(Slice {
            name,
            keys,
            user_data: OpaqueBytes::default(),
        });
        self.user_data_owner = UserDataOwner::LastSlice;
        Ok(())
    }
}

/// Reads `tile_count` tiles, and moves their fields to the standard bits.
fn read_tilemap(mut data: ByteReader, tile_count: usize) -> Result<Vec<u32>> {
    let tile_length = data.read_u16_as_usize()?.div_ceil(8).clamp(1, 4);
    let [index_mask, flip_masks @ ..] = read_u32s::<4>(&mut data)?;
    let normalize_tile = |tile: u32| {
        let flips = flip_masks
            .iter()
            .zip(TILE_FLIP_MASKS)
            .filter(|&(mask, _)| tile & mask != 0);
        flips.fold(tile & index_mask & TILE_INDEX_MASK, |value, (_, flip)| {
            value | flip
        })
    };
    let tiles = inflate_values(&data.at_offset(10)?, tile_count, tile_length)?;
    Ok(tiles.into_iter().map(normalize_tile).collect())
}

fn read_u16s<const N: usize>(data: &mut ByteReader) -> Result<[usize; N]> {
    let values = decode_values(data.take(2 * N)?, 2);
    Ok(std::array::from_fn(|index| values[index] as usize))
}

fn read_u32s<const N: usize>(data: &mut ByteReader) -> Result<[u32; N]> {
    let values = decode_values(data.take(4 * N)?, 4);
    Ok(std::array::from_fn(|index| values[index]))
}

fn read_i32s<const N: usize>(data: &mut ByteReader) -> Result<[i32; N]> {
    Ok(read_u32s(data)?.map(|value| value as i32))
}

fn read_string(data: &mut ByteReader) -> Result<String> {
    let length = data.read_u16_as_usize()?;
    Ok(String::from_utf8_lossy(data.take(length)?).into())
}

/// Decodes little-endian values of `value_length` bytes each.
fn decode_values(bytes: &[u8], value_length: usize) -> Vec<u32> {
    let decode = |bytes: &[u8]| {
        bytes
            .iter()
            .rfold(0, |value, &byte| value << 8 | u32::from(byte))
    };
    bytes.chunks_exact(value_length).map(decode).collect()
}

fn inflate_values(data: &ByteReader, value_count: usize, value_length: usize) -> Result<Vec<u32>> {
    let (mut bytes, length) = (Vec::new(), value_count * value_length);
    let mut decoder = flate2::bufread::ZlibDecoder::new(data.remaining).take(length as u64);
    match decoder.read_to_end(&mut bytes) {
        Ok(read_length) if read_length == length => Ok(decode_values(&bytes, value_length)),
        Ok(_) => Err(data.make_truncation_error()),
        Err(cause) => Err(data.make_error(format!("cannot be decompressed ({cause})"))),
    }
}
