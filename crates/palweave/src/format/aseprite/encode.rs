//! Encodes layers, tags and frames as the chunks of an Aseprite file.

use super::constants::{
    CEL_COMPRESSED, CEL_LINKED, CEL_TILEMAP, CHUNK_CEL, CHUNK_COLOR_PROFILE, CHUNK_EXTERNAL_FILES,
    CHUNK_FRAME, CHUNK_LAYER, CHUNK_PALETTE, CHUNK_PRECISE_BOUNDS, CHUNK_SLICE, CHUNK_TAGS,
    CHUNK_TILESET, CHUNK_USER_DATA, EMPTY_USER_DATA, HEADER_COMPOSITES_GROUPS,
    HEADER_HAS_LAYER_OPACITY, HEADER_HAS_LAYER_UUIDS, HEADER_LENGTH, LAYER_GROUP, LAYER_IMAGE,
    LAYER_TILEMAP, MAGIC, SLICE_HAS_CENTER, SLICE_HAS_PIVOT, TILESET_IS_EMBEDDED,
    TILESET_IS_EXTERNAL, count_bytes_per_pixel,
};
use crate::error::FormatError;
use crate::format::bytes::{encode_u16s_le, encode_u32s_le};
use crate::format::output::SizeLimit;
use crate::picture::{
    LayerCel, LayerImage, LayerKind, LayerStack, Metadata, OpaqueBytes, Slice, TILE_FLIP_MASKS,
    TILE_INDEX_MASK, Tag,
};
use crate::{Result, Rgba, Size, limits};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::io::Read;

/// The size and the bytes of a cel's pixels or tiles.
pub(super) type CelPixels<'a> = (Size, Cow<'a, [u8]>);

/// Writes frames in order. A cel that equals an earlier one is stored as a link to it.
pub(super) struct FileEncoder<'a> {
    stack: &'a LayerStack,
    tags: &'a [Tag],
    bytes: Vec<u8>,
    size_limit: SizeLimit,
    frame_count: usize,
    palette: Vec<Rgba>,
    /// The index of the frame that stores each cel.
    stored_cels: FxHashMap<LayerCel, usize>,
}

/// The chunks of one frame.
#[derive(Default)]
struct ChunkList {
    bytes: Vec<u8>,
    chunk_count: usize,
}

impl ChunkList {
    fn push(&mut self, chunk_type: usize, parts: &[&[u8]]) {
        let length = 6 + parts.iter().map(|part| part.len()).sum::<usize>();
        self.bytes.extend(encode_u32s_le(&[length]));
        self.bytes.extend(encode_u16s_le(&[chunk_type]));
        for part in parts {
            self.bytes.extend_from_slice(part);
        }
        self.chunk_count += 1;
    }

    fn push_optional(&mut self, chunk_type: usize, body: &OpaqueBytes) {
        if !body.is_empty() {
            self.push(chunk_type, &[&body.0]);
        }
    }

    /// Pushes user data that is matched to its owners by position, so that none may be left out.
    fn push_user_data_list<'a>(&mut self, list: impl Iterator<Item = &'a OpaqueBytes>) {
        for body in list {
            self.push(
                CHUNK_USER_DATA,
                &[if body.is_empty() {
                    &EMPTY_USER_DATA
                } else {
                    &body.0
                }],
            );
        }
    }
}

impl<'a> FileEncoder<'a> {
    /// Starts a file with the layers, tilesets and slices of `stack`.
    pub fn new(stack: &'a LayerStack, tags: &'a [Tag], metadata: &Metadata) -> Self {
        Self {
            stack,
            tags,
            bytes: encode_header(stack, metadata),
            size_limit: SizeLimit::default(),
            frame_count: 0,
            palette: Vec::new(),
            stored_cels: FxHashMap::default(),
        }
    }

    /// Appends a frame. `get_pixels` is called for each of `cels` that is not a link.
    pub fn push_frame<'b>(
        &mut self,
        palette: &[Rgba],
        cels: &[LayerCel],
        milliseconds: u16,
        mut get_pixels: impl FnMut(&LayerCel) -> CelPixels<'b>,
    ) -> Result<()> {
        let (mut chunks, is_first) = (ChunkList::default(), self.frame_count == 0);
        let palette = if palette.is_empty() {
            &[Rgba::BLACK]
        } else {
            palette
        };
        if is_first {
            chunks.push_optional(CHUNK_EXTERNAL_FILES, &self.stack.external_files);
            chunks.push_optional(CHUNK_COLOR_PROFILE, &self.stack.color_profile);
            self.bytes[32..34].copy_from_slice(&encode_u16s_le(&[palette.len()]));
        }
        if self.palette != palette {
            let header = encode_u32s_le(&[palette.len(), 0, palette.len() - 1, 0, 0]);
            let entries: Vec<_> = palette
                .iter()
                .flat_map(|c| [0, 0, c.r, c.g, c.b, c.a])
                .collect();
            chunks.push(CHUNK_PALETTE, &[&header, &entries]);
            self.palette = palette.to_vec();
        }
        if is_first {
            chunks.push_optional(CHUNK_USER_DATA, &self.stack.user_data);
            push_tilesets(&mut chunks, self.stack)?;
            push_tags(&mut chunks, self.tags);
            push_layers(&mut chunks, self.stack);
            self.stack
                .slices
                .iter()
                .for_each(|slice| push_slice(&mut chunks, slice));
        }
        for cel in cels {
            self.push_cel(&mut chunks, cel, &mut get_pixels)?;
        }
        let ChunkList { bytes, chunk_count } = chunks;
        self.bytes.extend(encode_u32s_le(&[16 + bytes.len()]));
        self.bytes.extend(encode_u16s_le(&[
            CHUNK_FRAME,
            chunk_count.min(0xffff),
            milliseconds.into(),
            0,
        ]));
        self.bytes.extend(encode_u32s_le(&[chunk_count]));
        self.size_limit.add(bytes.len())?;
        self.bytes.extend(bytes);
        self.frame_count += 1;
        limits::check_limit("frames", self.frame_count, 0xffff)
    }

    fn push_cel<'b>(
        &mut self,
        chunks: &mut ChunkList,
        cel: &LayerCel,
        get_pixels: impl FnOnce(&LayerCel) -> CelPixels<'b>,
    ) -> Result<()> {
        let encode_cel_header = |cel_type: usize| {
            let [left, top] = cel.position.map(|value| value as usize);
            let type_and_order = encode_u16s_le(&[cel_type, cel.z_index as usize]);
            [
                encode_u16s_le(&[cel.layer, left, top]),
                vec![cel.opacity],
                type_and_order,
                vec![0; 5],
            ]
            .concat()
        };
        // Linked cels share everything but the z-index.
        let key = LayerCel {
            z_index: 0,
            ..cel.clone()
        };
        let stored_frame = *self.stored_cels.entry(key).or_insert(self.frame_count);
        if stored_frame < self.frame_count {
            chunks.push(
                CHUNK_CEL,
                &[
                    &encode_cel_header(CEL_LINKED),
                    &encode_u16s_le(&[stored_frame]),
                ],
            );
            return Ok(());
        }
        let (size, pixels) = get_pixels(cel);
        let mut layout = encode_u16s_le(&[size.width(), size.height()]);
        let is_tilemap = matches!(self.stack.layers[cel.layer].kind, LayerKind::Tilemap(_));
        if is_tilemap {
            layout.extend(encode_u16s_le(&[32]));
            layout.extend(
                [TILE_INDEX_MASK]
                    .iter()
                    .chain(&TILE_FLIP_MASKS)
                    .flat_map(|mask| mask.to_le_bytes()),
            );
            layout.extend([0; 10]);
        }
        let header = encode_cel_header(if is_tilemap {
            CEL_TILEMAP
        } else {
            CEL_COMPRESSED
        });
        chunks.push(CHUNK_CEL, &[&header, &layout, &compress_bytes(&pixels)?]);
        chunks.push_optional(CHUNK_PRECISE_BOUNDS, &cel.precise_bounds);
        chunks.push_optional(CHUNK_USER_DATA, &cel.user_data);
        Ok(())
    }

    pub fn finish(mut self) -> Vec<u8> {
        let length = encode_u32s_le(&[self.bytes.len()]);
        self.bytes[..4].copy_from_slice(&length);
        self.bytes[6..8].copy_from_slice(&encode_u16s_le(&[self.frame_count]));
        self.bytes
    }
}

/// The pixels or tiles of `cel`, whose image is in `stack`.
pub(super) fn encode_cel_pixels(stack: &LayerStack, cel: &LayerCel) -> CelPixels<'static> {
    let value_length = match stack.layers[cel.layer].kind {
        LayerKind::Tilemap(_) => 4,
        _ => count_bytes_per_pixel(stack.color_mode),
    };
    let image = &stack.images[cel.image];
    (image.size(), encode_values(image, value_length).collect())
}

fn encode_values(image: &LayerImage, value_length: usize) -> impl Iterator<Item = u8> {
    image
        .pixels()
        .iter()
        .flat_map(move |value| value.to_le_bytes().into_iter().take(value_length))
}

fn compress_bytes(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut compressed = Vec::new();
    flate2::bufread::ZlibEncoder::new(bytes, flate2::Compression::default())
        .read_to_end(&mut compressed)
        .map_err(|cause| FormatError::from_encoder("Aseprite", cause))?;
    Ok(compressed)
}

fn encode_string(text: &str) -> Vec<u8> {
    let bytes = &text.as_bytes()[..text.len().min(0xffff)];
    [&encode_u16s_le(&[bytes.len()]), bytes].concat()
}

fn has_layer_uuids(stack: &LayerStack) -> bool {
    stack.layers.iter().any(|layer| !layer.uuid.is_empty())
}

/// The ratio of two bytes that is nearest to `ratio`, in its lowest terms.
fn approximate_ratio(ratio: f64) -> [u8; 2] {
    let candidates =
        (1..=255).map(|height| [(ratio * f64::from(height)).round().max(1.0) as u8, height]);
    let compute_error =
        |[width, height]: [u8; 2]| (f64::from(width) / f64::from(height) - ratio).abs();
    let nearest = candidates.min_by(|&a, &b| compute_error(a).total_cmp(&compute_error(b)));
    nearest.unwrap_or([1, 1])
}

/// The file length, the frame count and the palette length are filled in later.
fn encode_header(stack: &LayerStack, metadata: &Metadata) -> Vec<u8> {
    let (size, bits_per_pixel) = (stack.size(), 8 * count_bytes_per_pixel(stack.color_mode));
    let flags = HEADER_HAS_LAYER_OPACITY
        | (HEADER_COMPOSITES_GROUPS * u32::from(stack.composites_groups))
        | (HEADER_HAS_LAYER_UUIDS * u32::from(has_layer_uuids(stack)));
    let mut bytes = encode_u16s_le(&[0, 0, MAGIC, 0, size.width(), size.height(), bits_per_pixel]);
    bytes.extend(flags.to_le_bytes());
    bytes.extend(encode_u16s_le(&[
        100,
        0,
        0,
        0,
        0,
        stack.transparent_index as usize,
        0,
        0,
    ]));
    bytes.extend(approximate_ratio(
        metadata.get_pixel_aspect_ratio().unwrap_or(1.0),
    ));
    bytes.extend(stack.grid.iter().flat_map(|value| value.to_le_bytes()));
    bytes.resize(HEADER_LENGTH, 0);
    bytes
}

fn push_layers(chunks: &mut ChunkList, stack: &LayerStack) {
    let uuid_length = if has_layer_uuids(stack) { 16 } else { 0 };
    for (index, layer) in stack.layers.iter().enumerate() {
        let (layer_type, tileset) = match layer.kind {
            LayerKind::Group => (LAYER_GROUP, Vec::new()),
            LayerKind::Tilemap(tileset) => (LAYER_TILEMAP, encode_u32s_le(&[tileset])),
            LayerKind::Image | LayerKind::RasterizedTilemap => (LAYER_IMAGE, Vec::new()),
        };
        let nesting_depth = stack.list_ancestry(index).count() - 1;
        let header = [
            layer.flags.into(),
            layer_type,
            nesting_depth,
            0,
            0,
            layer.blend_mode as usize,
            layer.opacity.into(),
            0,
        ];
        let mut uuid = layer.uuid.0.clone();
        uuid.resize(uuid_length, 0);
        chunks.push(
            CHUNK_LAYER,
            &[
                &encode_u16s_le(&header),
                &encode_string(&layer.name),
                &tileset,
                &uuid,
            ],
        );
        chunks.push_optional(CHUNK_USER_DATA, &layer.user_data);
    }
}

fn push_tilesets(chunks: &mut ChunkList, stack: &LayerStack) -> Result<()> {
    let pixel_length = count_bytes_per_pixel(stack.color_mode);
    for (index, tileset) in stack.tilesets.iter().enumerate() {
        let flags = tileset.flags & !TILESET_IS_EXTERNAL | TILESET_IS_EMBEDDED;
        let [width, height] = tileset.tile_size.map(usize::from);
        let tiles = tileset
            .tiles
            .iter()
            .flat_map(|&tile| encode_values(&stack.images[tile], pixel_length));
        let compressed = compress_bytes(&tiles.collect::<Vec<_>>())?;
        chunks.push(
            CHUNK_TILESET,
            &[
                &encode_u32s_le(&[index, flags as usize, tileset.tiles.len()]),
                &encode_u16s_le(&[width, height, tileset.base_index as usize]),
                &[0; 14],
                &encode_string(&tileset.name),
                &encode_u32s_le(&[compressed.len()]),
                &compressed,
            ],
        );
        chunks.push_user_data_list(tileset.user_data.iter());
    }
    Ok(())
}

fn push_tags(chunks: &mut ChunkList, tags: &[Tag]) {
    if tags.is_empty() {
        return;
    }
    let mut body = encode_u16s_le(&[tags.len(), 0, 0, 0, 0]);
    for tag in tags {
        body.extend(encode_u16s_le(&[tag.from, tag.to]));
        body.push(tag.direction as u8);
        body.extend(encode_u16s_le(&[tag.repeat_count.into(), 0, 0, 0]));
        body.extend(tag.color.into_iter().chain([0]));
        body.extend(encode_string(&tag.name));
    }
    chunks.push(CHUNK_TAGS, &[&body]);
    if tags.iter().any(|tag| !tag.user_data.is_empty()) {
        chunks.push_user_data_list(tags.iter().map(|tag| &tag.user_data));
    }
}

fn push_slice(chunks: &mut ChunkList, slice: &Slice) {
    let has_center = slice.keys.iter().any(|key| key.center.is_some());
    let has_pivot = slice.keys.iter().any(|key| key.pivot.is_some());
    let flags =
        (SLICE_HAS_CENTER * u32::from(has_center)) | (SLICE_HAS_PIVOT * u32::from(has_pivot));
    let mut values = Vec::new();
    for key in &slice.keys {
        values.push(key.frame as i32);
        values.extend(key.bounds);
        values.extend(key.center.unwrap_or_default().iter().filter(|_| has_center));
        values.extend(key.pivot.unwrap_or_default().iter().filter(|_| has_pivot));
    }
    let keys: Vec<_> = values.into_iter().flat_map(i32::to_le_bytes).collect();
    let header = encode_u32s_le(&[slice.keys.len(), flags as usize, 0]);
    chunks.push(CHUNK_SLICE, &[&header, &encode_string(&slice.name), &keys]);
    chunks.push_optional(CHUNK_USER_DATA, &slice.user_data);
}
