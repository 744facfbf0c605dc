//! Layers: pictures in separate bitplanes, composited by the palette alone.
//!
//! ```
//! use palweave::effect::layers::{Layer, BlendMode, layers};
//! use palweave::effect::weave::Timing;
//! use palweave::{Document, Picture, Rgba, Size, solve::Options};
//!
//! let size = Size::new(8, 8)?;
//! let create_layer = |color| Layer::new(Document::Frames(Picture::filled(size, color).into()));
//! let grey = create_layer(Rgba::rgb(100, 100, 100));
//! let red = Layer { blends: vec![BlendMode::Tint.into()], ..create_layer(Rgba::rgb(255, 0, 0)) };
//! let output = layers(vec![grey, red], size, Timing::default(), &Options::default())?;
//! assert_eq!(output.scene.render(0.0)[(0, 0)], Rgba::rgb(100, 0, 0));
//! # Ok::<(), palweave::Error>(())
//! ```

mod blend;
mod blits;
mod palette;
mod quantize;
#[cfg(test)]
mod tests;

pub use super::motion::Placement;
pub use blend::{Backdrop, Blend, BlendMode};

use super::Output;
use super::bit_field::BitField;
use super::motion::{MotionLoop, SpriteMotion};
use super::weave::Timing;
use crate::error::{EffectError, SolveError, ensure};
use crate::scene::SceneData;
use crate::solve::Options;
use crate::warning::EffectWarning;
use crate::{Document, Result, Rgba, Scene, Size, limits, parallel};
use blits::build_blit_sequence;
use palette::{build_cycle_ranges, build_palette};
use quantize::SourceLayer;

/// One picture or animation, with its blending and placement.
#[derive(Clone, Debug)]
pub struct Layer {
    /// The pixels. A scene whose indices fit the layer's bits keeps its indices and ranges.
    pub source: Document,
    /// The number of index bits; by default the allocation with the least error.
    pub bit_count: Option<u8>,
    /// The blend for each palette. With several, the scene fades from each to the next.
    pub blends: Vec<Blend>,
    /// A colour that is treated as transparent.
    pub color_key: Option<Rgba>,
    /// The position over time.
    pub placement: Placement,
}

impl Layer {
    /// A centred layer with [`BlendMode::Over`].
    pub fn new(source: Document) -> Self {
        Self {
            source,
            bit_count: None,
            blends: vec![BlendMode::Over.into()],
            color_key: None,
            placement: Placement::Centered,
        }
    }
}

/// The statistics of [`layers`].
#[derive(Clone, Debug)]
pub struct LayersStats {
    /// Each layer's bit count. The first layer has the lowest bits.
    pub bit_counts: Vec<u8>,
}

/// Composites `layers`, the first at the bottom, on a canvas of size `canvas`.
pub fn layers(
    layers: Vec<Layer>,
    canvas: Size,
    timing: Timing,
    options: &Options,
) -> Result<Output<LayersStats>> {
    let layer_count = layers.len();
    ensure!(layer_count > 1, EffectError::TooFewLayers { layer_count });
    let available_bits = BitField::count_available_bits(options, layer_count)?;
    let (mut sources, mut requested_bits, mut blends, mut motions) =
        (vec![], vec![], vec![], vec![]);
    for (layer_index, layer) in layers.into_iter().enumerate() {
        ensure!(
            !layer.blends.is_empty(),
            EffectError::LayerWithoutBlend { layer_index }
        );
        for &Blend { opacity, .. } in &layer.blends {
            ensure!(
                (0.0..=1.0).contains(&opacity),
                EffectError::InvalidOpacity {
                    layer_index,
                    opacity
                }
            );
        }
        let covers_canvas = |size| layer.placement.covers_canvas(size, canvas);
        let source = SourceLayer::new(layer.source, layer.color_key, covers_canvas)?;
        motions.push(SpriteMotion::new(&source.frames, layer.placement, canvas)?);
        sources.push(source);
        requested_bits.push(layer.bit_count);
        blends.push(layer.blends);
    }
    for weights in &options.weights {
        let Some(picture_index) = weights.picture else {
            continue;
        };
        let source = sources
            .get(picture_index)
            .ok_or(SolveError::WeightPictureOutOfRange {
                picture_number: picture_index.saturating_add(1),
                picture_count: layer_count,
            })?;
        EffectError::check_size(
            "layer's weight mask",
            weights.mask.size(),
            source.frames.size(),
        )?;
    }
    let bits = allocate_bits(&sources, &requested_bits, available_bits, options)?;
    let fields = BitField::from_widths(&bits);
    let quantized_layers = parallel::try_map(0..layer_count, |layer| {
        // Layers are solved in parallel. Only the bottom one, usually the slowest, reports
        // progress.
        let progress = options
            .progress
            .subrange(0.0, if layer == 0 { 1.0 } else { 0.0 });
        sources[layer].quantize(layer, fields[layer], options, progress)
    })?;
    let mut warnings: Vec<_> = quantized_layers
        .iter()
        .flat_map(|layer| layer.warnings.clone())
        .collect();
    for layer_index in (0..layer_count).filter(|&index| sources[index].is_color_key_unused) {
        warnings.push(EffectWarning::UnusedColorKey { layer_index }.into());
    }

    let palette_count = blends.iter().map(Vec::len).max().unwrap_or(1);
    let palettes = (0..palette_count).map(|palette_index| {
        let blends: Vec<_> = blends
            .iter()
            .map(|layer_blends| &layer_blends[palette_index % layer_blends.len()])
            .collect();
        build_palette(&quantized_layers, &fields, &blends, options)
    });
    let palettes = palettes.collect::<Result<_>>()?;
    let timeline = timing.build_timeline(vec![None; palette_count]);

    let motion_loop = MotionLoop::new(
        &motions,
        timeline.is_animated().then(|| timeline.duration()),
        options.target.refresh_rate,
        16 * limits::MAX_FRAMES,
    )?;
    warnings.extend(motion_loop.to_warning());
    let (bitmap, blit_sequence) =
        build_blit_sequence(&quantized_layers, &fields, &motions, &motion_loop, canvas);
    let scene = Scene::new(SceneData {
        palettes,
        timeline,
        blit_sequence,
        cycle_ranges: build_cycle_ranges(&quantized_layers, &fields, bits.iter().sum()),
        ..SceneData::still(options.target, bitmap, Vec::new())
    })?;
    Ok(Output {
        scene,
        warnings,
        stats: LayersStats { bit_counts: bits },
    })
}

/// Each layer's bit count. A layer without `requested_bits` starts with one, and each remaining bit
/// goes to the layer whose error it reduces most.
fn allocate_bits(
    sources: &[SourceLayer],
    requested_bits: &[Option<u8>],
    available_bits: u8,
    options: &Options,
) -> Result<Vec<u8>> {
    let sum_bits = |bits: &[u8]| bits.iter().map(|&b| b as usize).sum::<usize>();
    let mut bits: Vec<u8> = requested_bits
        .iter()
        .map(|bits| bits.unwrap_or(1))
        .collect();
    if let Some(layer_index) = bits.iter().position(|&bit_count| bit_count == 0) {
        return Err(EffectError::LayerWithoutBits { layer_index }.into());
    }
    ensure!(
        sum_bits(&bits) <= available_bits as usize,
        EffectError::TooManyLayerBits {
            required: sum_bits(&bits),
            available: available_bits,
            target: options.target.name
        }
    );
    // Reserved entries and locks take values, so the bottom layer may need an extra bit.
    let has_constraints = !options.reserved.is_empty() || !options.locks.is_empty();
    let sufficient_bits: Vec<u8> = (sources.iter().zip(requested_bits))
        .map(|(source, bits)| bits.unwrap_or_else(|| source.count_sufficient_bits(options.target)))
        .collect();
    let original_bits: Vec<u8> = (sources.iter().zip(requested_bits).zip(&sufficient_bits))
        .map(|((source, bits), &sufficient_bits)| {
            bits.or_else(|| source.count_original_bits())
                .unwrap_or(sufficient_bits)
        })
        .collect();
    if let Some(exact) = [&original_bits, &sufficient_bits]
        .iter()
        .find(|b| sum_bits(b) <= available_bits as usize)
    {
        bits.clone_from(exact);
        if has_constraints
            && requested_bits[0].is_none()
            && sum_bits(&bits) < available_bits as usize
        {
            bits[0] += 1;
        }
        return Ok(bits);
    }
    let losses = parallel::try_map(0..sources.len(), |layer| {
        let max_bits =
            sufficient_bits[layer].min(bits[layer] + available_bits - sum_bits(&bits) as u8);
        if max_bits == bits[layer] {
            return Ok(Vec::new());
        }
        (1..=max_bits)
            .map(sources[layer].build_loss_function(options))
            .collect()
    })?;
    while sum_bits(&bits) < available_bits as usize {
        let gains = losses
            .iter()
            .zip(&bits)
            .enumerate()
            .filter_map(|(layer, (loss, &bits))| {
                let next_loss: &f64 = loss.get(bits as usize)?;
                Some((layer, loss[bits as usize - 1] - next_loss))
            });
        let Some((layer, _)) = gains.rev().max_by(|a, b| a.1.total_cmp(&b.1)) else {
            break;
        };
        bits[layer] += 1;
    }
    Ok(bits)
}
