//! Writes a scene or true-colour frames, with the tags of the source and, if possible, its layers.

use super::encode::{CelPixels, FileEncoder, encode_cel_pixels};
use super::reconcile::{
    ReconciledLayers, SourceLayers, find_transparent_entry, list_rasterized_tilemaps,
    reconcile_with_pictures, reconcile_with_scene,
};
use super::schedule::{ScheduledFrame, sample_scene, schedule_frames, schedule_sequence};
use crate::animation::FrameSequence;
use crate::format::{EncodedOutput, WriteOptions};
use crate::picture::{ColorMode, Layer, LayerCel, LayerStack, Metadata};
use crate::scene::SceneData;
use crate::warning::AsepriteWarning;
use crate::{Frames, Picture, Result, Rgba, Scene, Size};

pub(in crate::format) fn write(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let sequence = sample_scene(scene, options)?;
    let schedule = schedule_sequence(&sequence)?;
    let layers = SourceLayers::find(&scene.metadata, scene.size()).and_then(|source| {
        let is_unedited = scene.stands_for_layers()
            && (!scene.is_animated() || scene.list_discrete_frames().is_some());
        if is_unedited {
            reconcile_with_pictures(&source, &schedule, |frame| {
                render_with_border(&source.srgb, &sequence, frame)
            })
        } else {
            reconcile_with_scene(&source.srgb, &sequence, &schedule)
        }
    });
    let job = WriteJob {
        metadata: &scene.metadata,
        schedule: &schedule,
        options,
    };
    let mut output = match layers {
        Some(layers) => job.write_layers(layers)?,
        None => job.write_flat_sequence(&sequence)?,
    };
    output.warnings.extend(sequence.warnings);
    Ok(output)
}

/// Frames without layers are indexed if that is exact, and otherwise RGBA.
pub(in crate::format) fn write_frames(
    frames: &Frames,
    options: &WriteOptions,
) -> Result<EncodedOutput> {
    let (metadata, schedule) = (frames.metadata(), schedule_frames(frames));
    let job = WriteJob {
        metadata,
        schedule: &schedule,
        options,
    };
    let get_picture = |frame: &ScheduledFrame| &frames[frame.sample_index].picture;
    let layers = SourceLayers::find(metadata, frames.size()).and_then(|source| {
        reconcile_with_pictures(&source, &schedule, |frame| get_picture(frame).clone())
    });
    if let Some(layers) = layers {
        return job.write_layers(layers);
    } else if let Some(scene) = frames.to_exact_scene(256) {
        let mut metadata = metadata.clone();
        metadata.flatten_layers();
        return write(
            &Scene::new_unchecked(SceneData {
                metadata,
                ..scene.into_data()
            }),
            options,
        );
    }
    let is_opaque = frames.iter().all(|frame| frame.picture.is_opaque());
    job.write_flat(
        &create_flat_stack(frames.size(), ColorMode::Rgba, is_opaque),
        |frame| (&[], frame.sample_index),
        |frame| (frames.size(), get_picture(frame).as_bytes().into()),
    )
}

/// The layers' own picture, with the opaque border that padding gave the scene.
fn render_with_border(
    source: &LayerStack,
    sequence: &FrameSequence,
    frame: &ScheduledFrame,
) -> Picture {
    let mut picture = source.render_frame(&source.frames[frame.source_index]);
    let rendered = sequence
        .scene
        .render(sequence.frames[frame.sample_index].start_time);
    if rendered.is_opaque() {
        let pixels = picture.pixels_mut().iter_mut().zip(rendered.pixels());
        pixels
            .filter(|(pixel, _)| pixel.a == 0)
            .for_each(|(pixel, color)| *pixel = *color);
    }
    picture
}

/// A stack of one layer, whose cels are encoded as they are written.
fn create_flat_stack(size: Size, color_mode: ColorMode, is_background: bool) -> LayerStack {
    let mut layer = Layer {
        name: "Layer 1".into(),
        ..Layer::default()
    };
    if is_background {
        layer.name = "Background".into();
        layer.flags |= Layer::FLAG_BACKGROUND;
    }
    LayerStack {
        layers: vec![layer],
        ..LayerStack::new(size, color_mode)
    }
}

struct WriteJob<'a> {
    metadata: &'a Metadata,
    schedule: &'a [ScheduledFrame],
    options: &'a WriteOptions,
}

impl WriteJob<'_> {
    /// Encodes the file, in which `push_frame` appends each scheduled frame by its index.
    fn encode_file(
        &self,
        stack: &LayerStack,
        mut warnings: Vec<AsepriteWarning>,
        mut push_frame: impl FnMut(&mut FileEncoder, usize) -> Result<()>,
    ) -> Result<EncodedOutput> {
        let source_indices: Vec<_> = self
            .schedule
            .iter()
            .map(|frame| frame.source_index)
            .collect();
        let mut tags = Vec::new();
        for tag in &self.metadata.tags {
            match tag.remap_frames(&source_indices) {
                Some(tag) => tags.push(tag),
                None => warnings.push(AsepriteWarning::TagDropped {
                    name: tag.name.clone(),
                }),
            }
        }
        let mut encoder = FileEncoder::new(stack, &tags, self.metadata);
        for index in 0..self.schedule.len() {
            self.options
                .progress
                .report(index as f32 / self.schedule.len() as f32)?;
            push_frame(&mut encoder, index)?;
        }
        Ok(EncodedOutput::with_warnings(
            encoder.finish(),
            warnings.into_iter().map(Into::into).collect(),
        ))
    }

    fn write_layers(&self, layers: ReconciledLayers) -> Result<EncodedOutput> {
        let ReconciledLayers {
            stack,
            mut warnings,
        } = layers;
        warnings.extend(list_rasterized_tilemaps(&stack));
        self.encode_file(&stack, warnings, |encoder, index| {
            let (frame, milliseconds) = (&stack.frames[index], self.schedule[index].milliseconds);
            let palette = &stack.palettes[frame.palette];
            encoder.push_frame(palette, &frame.cels, milliseconds, |cel| {
                encode_cel_pixels(&stack, cel)
            })
        })
    }

    /// Writes one layer. `describe_frame` gives a frame's palette, and a number that is equal for
    /// frames with the same pixels.
    fn write_flat<'a, 'b>(
        &self,
        stack: &LayerStack,
        describe_frame: impl Fn(&ScheduledFrame) -> (&'a [Rgba], usize),
        mut get_pixels: impl FnMut(&ScheduledFrame) -> CelPixels<'b>,
    ) -> Result<EncodedOutput> {
        let mut metadata = self.metadata.clone();
        metadata.flatten_layers();
        let warnings = Vec::from_iter(
            metadata
                .has_flattened_layers
                .then_some(AsepriteWarning::LayersFlattened),
        );
        self.encode_file(stack, warnings, |encoder, index| {
            let frame = &self.schedule[index];
            let (palette, image) = describe_frame(frame);
            let cel = LayerCel {
                image,
                opacity: 255,
                ..LayerCel::default()
            };
            encoder.push_frame(palette, &[cel], frame.milliseconds, |_| get_pixels(frame))
        })
    }

    fn write_flat_sequence(&self, sequence: &FrameSequence) -> Result<EncodedOutput> {
        let scene = &sequence.scene;
        let is_opaque =
            (sequence.frames.iter()).all(|frame| frame.palette.iter().all(|color| color.a == 255));
        // An ordinary layer has one index that draws nothing, so that must be one without a colour.
        let transparent_index = find_transparent_entry(sequence, 0).or_else(|| {
            let mut is_used = scene.bitmap.find_used_indices();
            scene.visit_blitted_bitmaps(|_, bitmap| {
                bitmap
                    .pixels()
                    .iter()
                    .for_each(|&entry| is_used[entry as usize] = true);
            });
            (scene.entry_count()..256)
                .chain(0..256)
                .find(|&entry| !is_used[entry])
        });
        let is_background = is_opaque || transparent_index.is_none();
        let mut stack = create_flat_stack(scene.size(), ColorMode::Indexed, is_background);
        stack.transparent_index = transparent_index.filter(|_| !is_opaque).unwrap_or(0) as u32;
        let mut playhead = scene.playhead();
        let describe_frame = |frame: &ScheduledFrame| {
            let sample = &sequence.frames[frame.sample_index];
            (
                &sample.palette[..],
                scene.blit_sequence.blit_count_at(sample.start_time),
            )
        };
        if !is_opaque && is_background {
            let stack = create_flat_stack(scene.size(), ColorMode::Rgba, false);
            return self.write_flat(
                &stack,
                |frame| (describe_frame(frame).0, frame.sample_index),
                |frame| {
                    let sample = &sequence.frames[frame.sample_index];
                    let picture = scene
                        .mode
                        .render_bitmap(playhead.seek(sample.start_time), &sample.palette);
                    (scene.size(), picture.as_bytes().to_vec().into())
                },
            );
        }
        self.write_flat(&stack, describe_frame, |frame| {
            let bitmap = playhead.seek(sequence.frames[frame.sample_index].start_time);
            (scene.size(), bitmap.pixels().to_vec().into())
        })
    }
}
