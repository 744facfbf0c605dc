//! Scenes and frames as constant-rate video, for an encoder that the caller supplies.

use crate::animation::{FrameSequence, ResampledFrame, count_ticks, resample_durations};
use crate::error::PipelineError;
use crate::format::{EncodedOutput, Format, WriteOptions};
use crate::warning::PipelineWarning;
use crate::{Frames, Picture, Result, Rgba, Scene, Size, limits};

/// The maximum default frame rate.
const MAX_DEFAULT_FPS: f64 = 60.0;
/// The maximum length: an hour at [`MAX_DEFAULT_FPS`].
const MAX_VIDEO_FRAMES: usize = 216_000;

/// The frames of a video and how to encode them.
#[non_exhaustive]
pub struct VideoStream<'a> {
    /// `mp4` or `webm`.
    pub format: &'static Format,
    /// The size of each picture.
    pub size: Size,
    /// The whole factor by which the encoder enlarges the pictures.
    pub scale: usize,
    /// Frames a second.
    pub fps: f64,
    /// Whether the video needs an alpha channel.
    pub has_alpha: bool,
    /// Each picture, and the number of video frames for which it shows.
    pub pictures: &'a mut dyn Iterator<Item = Result<(Picture, usize)>>,
}

/// A video encoder, such as an installed ffmpeg.
pub trait VideoEncoder: Send + Sync + std::fmt::Debug {
    /// The bytes of the video file. Odd sides are padded with black.
    fn encode_video(&self, stream: VideoStream) -> Result<Vec<u8>>;
}

/// What a video is made from.
struct VideoSource<F> {
    size: Size,
    fps: f64,
    durations: Vec<f64>,
    has_transparency: bool,
    render_frame: F,
}

pub(super) fn encode_scene(
    encoder: Option<&dyn VideoEncoder>,
    format: &'static Format,
    scene: &Scene,
    options: &WriteOptions,
) -> Result<EncodedOutput> {
    let fps = options
        .fps
        .unwrap_or(scene.target.refresh_rate.min(MAX_DEFAULT_FPS));
    let sequence = FrameSequence::new(scene, fps)?;
    let mut playhead = sequence.scene.playhead();
    let source = VideoSource {
        size: scene.size(),
        fps,
        durations: sequence.frames.iter().map(|frame| frame.duration).collect(),
        has_transparency: scene.palettes.iter().flatten().any(|color| color.a < 255),
        render_frame: |index: usize| {
            let frame = &sequence.frames[index];
            scene
                .mode
                .render_bitmap(playhead.seek(frame.start_time), &frame.palette)
        },
    };
    let mut output = source.encode(encoder, format, options)?;
    output.warnings.extend(sequence.warnings.iter().cloned());
    Ok(output)
}

pub(super) fn encode_frames(
    encoder: Option<&dyn VideoEncoder>,
    format: &'static Format,
    frames: &Frames,
    options: &WriteOptions,
) -> Result<EncodedOutput> {
    let durations: Vec<_> = frames
        .iter()
        .map(|frame| frame.duration.unwrap_or(1.0))
        .collect();
    let is_uniform = durations
        .iter()
        .all(|duration| (duration - durations[0]).abs() < 1e-6);
    let source_fps = if is_uniform {
        1.0 / durations[0]
    } else {
        MAX_DEFAULT_FPS
    };
    let source = VideoSource {
        size: frames.size(),
        fps: options
            .fps
            .unwrap_or(source_fps.clamp(1.0, MAX_DEFAULT_FPS)),
        durations,
        has_transparency: !frames.iter().all(|frame| frame.picture.is_opaque()),
        render_frame: |index: usize| frames[index].picture.clone(),
    };
    source.encode(encoder, format, options)
}

impl<F: FnMut(usize) -> Picture> VideoSource<F> {
    fn encode(
        mut self,
        encoder: Option<&dyn VideoEncoder>,
        format: &'static Format,
        options: &WriteOptions,
    ) -> Result<EncodedOutput> {
        let encoder = encoder.ok_or(PipelineError::NoVideoEncoder {
            format: format.name,
        })?;
        let Self { size, fps, .. } = self;
        let frame_count = count_ticks(self.durations.iter().sum(), fps);
        limits::check_limit("frames of video", frame_count, MAX_VIDEO_FRAMES)?;
        let scaled_size = Size::new(size.width() * options.scale, size.height() * options.scale)?;
        let has_alpha = self.has_transparency && format.name == "webm";
        let is_flattened = self.has_transparency && !has_alpha;
        let mut sent_count = 0;
        let mut pictures = resample_durations(&self.durations, fps, 1, true)
            .into_iter()
            .map(|ResampledFrame { index, tick_count }| {
                options
                    .progress
                    .report(sent_count as f32 / frame_count as f32)?;
                let repeat_count = tick_count as usize;
                sent_count += repeat_count;
                let picture = (self.render_frame)(index);
                Ok((
                    if is_flattened {
                        picture.map(Rgba::over_black)
                    } else {
                        picture
                    },
                    repeat_count,
                ))
            });
        let stream = VideoStream {
            format,
            size,
            scale: options.scale,
            fps,
            has_alpha,
            pictures: &mut pictures,
        };
        let mut output = EncodedOutput::from(encoder.encode_video(stream)?);
        if scaled_size.width() % 2 + scaled_size.height() % 2 > 0 {
            output
                .warnings
                .push(PipelineWarning::VideoPadded { size: scaled_size }.into());
        }
        Ok(output)
    }
}
