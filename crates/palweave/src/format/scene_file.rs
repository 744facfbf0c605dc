//! The scene file: JSON that holds every part of a scene.

use super::bytes::{decode_json_text, decode_text, decode_text_prefix};
use super::{EncodedOutput, Reading, WriteOptions};
use crate::Document;
use crate::error::{FormatError, ensure};
use crate::picture::{LayerImage, LayerStack, Metadata};
use crate::scene::{Blit, BlitSequence, CycleRange, Mode, Palette, Repeat, SceneData, Timeline};
use crate::{Bitmap, Error, Result, Scene, Size, Target};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::sync::Arc;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct SceneFile {
    palweave: u32,
    target: String,
    #[serde(default)]
    mode: Mode,
    width: usize,
    height: usize,
    pixels: String,
    palettes: Vec<Palette>,
    timeline: Option<Timeline>,
    #[serde(default, rename = "cycles")]
    cycle_ranges: Vec<CycleRange>,
    #[serde(rename = "script", skip_serializing_if = "Option::is_none")]
    blit_sequence: Option<StoredBlitSequence>,
    #[serde(default, skip_serializing_if = "is_default")]
    metadata: Metadata,
    #[serde(skip_serializing_if = "Option::is_none")]
    layer_stack: Option<LayerStack>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    layer_images: Vec<StoredBitmap>,
}

fn is_default(metadata: &Metadata) -> bool {
    *metadata == Metadata::default()
}

#[derive(Serialize, Deserialize)]
struct StoredBlitSequence {
    period: f64,
    cels: Vec<StoredBitmap>,
    blits: Vec<Blit>,
}

#[derive(Serialize, Deserialize)]
struct StoredBitmap {
    width: usize,
    height: usize,
    pixels: String,
}

impl StoredBitmap {
    fn encode(bitmap: &Bitmap) -> Self {
        Self {
            width: bitmap.width(),
            height: bitmap.height(),
            pixels: BASE64_STANDARD.encode(bitmap.pixels()),
        }
    }

    fn decode(&self, reading: &Reading) -> Result<Bitmap> {
        let size = Size::new(self.width, self.height)?;
        reading.budget.reserve_bytes(size.area())?;
        Bitmap::new(size, self.decode_base64()?)
    }

    fn decode_base64(&self) -> Result<Vec<u8>> {
        let pixels = BASE64_STANDARD.decode(&self.pixels);
        pixels.map_err(|cause| make_error(format!("\"pixels\" is not base64 ({cause})")))
    }

    /// Stores `image` as little-endian 32-bit values, compressed with zlib.
    fn encode_layer_image(image: &LayerImage) -> Result<Self> {
        let bytes: Vec<u8> = image
            .pixels()
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect();
        let mut compressed = Vec::new();
        flate2::bufread::ZlibEncoder::new(&bytes[..], flate2::Compression::default())
            .read_to_end(&mut compressed)
            .map_err(|cause| FormatError::from_encoder("scene", cause))?;
        Ok(Self {
            width: image.width(),
            height: image.height(),
            pixels: BASE64_STANDARD.encode(compressed),
        })
    }

    fn decode_layer_image(&self, reading: &Reading) -> Result<LayerImage> {
        let size = Size::new(self.width, self.height)?;
        reading.budget.reserve_bytes(4 * size.area())?;
        let mut values = vec![0u32; size.area()];
        flate2::bufread::ZlibDecoder::new(&self.decode_base64()?[..])
            .read_exact(bytemuck::cast_slice_mut(&mut values))
            .map_err(|cause| {
                make_error(format!("a layer image cannot be decompressed ({cause})"))
            })?;
        LayerImage::new(size, values.into_iter().map(u32::from_le).collect())
    }
}

fn make_error(cause: impl std::fmt::Display) -> Error {
    Error::damaged("scene", cause)
}

pub(super) fn sniff(bytes: &[u8], _: &str) -> bool {
    decode_text_prefix(bytes).starts_with(['{', '/']) && decode_text(bytes).contains("\"palweave\"")
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    #[derive(Deserialize)]
    struct Version {
        palweave: u32,
    }
    let text = decode_json_text(bytes);
    let version = serde_json::from_str::<Version>(&text)
        .map_err(make_error)?
        .palweave;
    ensure!(
        version == VERSION,
        FormatError::UnsupportedSceneVersion {
            version,
            supported_version: VERSION
        }
    );
    let file = serde_json::from_str(&text).map_err(make_error)?;
    decode_scene(file, reading).map(Document::Scene)
}

fn decode_scene(file: SceneFile, reading: &Reading) -> Result<Scene> {
    let SceneFile {
        width,
        height,
        pixels,
        ..
    } = file;
    let blit_sequence = match file.blit_sequence {
        None => BlitSequence::default(),
        Some(StoredBlitSequence {
            period,
            cels,
            blits,
        }) => BlitSequence {
            cels: cels
                .iter()
                .map(|cel| cel.decode(reading))
                .collect::<Result<_>>()?,
            blits,
            period,
        },
    };
    let mut metadata = file.metadata;
    if let Some(mut stack) = file.layer_stack {
        let images = file
            .layer_images
            .iter()
            .map(|image| image.decode_layer_image(reading));
        stack.images = images.collect::<Result<_>>()?;
        metadata.layers = Some(Arc::new(stack));
    }
    crate::limits::check_limit(
        "frames",
        metadata.frame_durations.len(),
        crate::limits::MAX_FRAMES,
    )?;
    if let Some(cause) = metadata.find_inconsistency() {
        return Err(make_error(cause));
    }
    Scene::new(SceneData {
        target: Target::from_name(&file.target)?,
        metadata,
        mode: file.mode,
        bitmap: StoredBitmap {
            width,
            height,
            pixels,
        }
        .decode(reading)?,
        timeline: file
            .timeline
            .unwrap_or_else(|| Timeline::uniform(file.palettes.len(), 1.0, 1.0, Repeat::Loop)),
        palettes: file.palettes,
        cycle_ranges: file.cycle_ranges,
        blit_sequence,
    })
}

pub(super) fn write(scene: &Scene, _: &WriteOptions) -> Result<EncodedOutput> {
    encode_scene(scene, scene.metadata.clone())
}

/// Writes `scene` without its tags and layers, so that a published page has no hidden layer in it.
pub(crate) fn write_for_playback(scene: &Scene) -> Result<EncodedOutput> {
    let mut metadata = scene.metadata.clone();
    metadata.select_frames(&[]);
    (metadata.layers, metadata.scene_fingerprint) = (None, None);
    (
        metadata.has_flattened_layers,
        metadata.has_generated_indices,
    ) = (false, false);
    encode_scene(scene, metadata)
}

fn encode_scene(scene: &Scene, mut metadata: Metadata) -> Result<EncodedOutput> {
    let layer_stack = metadata.layers.take().map(Arc::unwrap_or_clone);
    let layer_images = layer_stack.iter().flat_map(|stack| &stack.images);
    let layer_images = crate::parallel::try_map(layer_images, StoredBitmap::encode_layer_image)?;
    let StoredBitmap {
        width,
        height,
        pixels,
    } = StoredBitmap::encode(&scene.bitmap);
    let blit_sequence =
        (scene.blit_sequence != BlitSequence::default()).then(|| StoredBlitSequence {
            period: scene.blit_sequence.period,
            cels: scene
                .blit_sequence
                .cels
                .iter()
                .map(StoredBitmap::encode)
                .collect(),
            blits: scene.blit_sequence.blits.clone(),
        });
    let file = SceneFile {
        palweave: VERSION,
        target: scene.target.name.into(),
        mode: scene.mode,
        width,
        height,
        pixels,
        palettes: scene.palettes.clone(),
        timeline: Some(scene.timeline.clone()),
        cycle_ranges: scene.cycle_ranges.clone(),
        blit_sequence,
        metadata,
        layer_stack,
        layer_images,
    };
    let mut bytes =
        serde_json::to_vec(&file).map_err(|cause| FormatError::from_encoder("scene", cause))?;
    bytes.push(b'\n');
    Ok(bytes.into())
}
