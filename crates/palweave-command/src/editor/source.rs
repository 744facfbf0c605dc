//! The inputs as the page displays them: in the source pane, and as thumbnails.

use super::reply::Reply;
use crate::arguments::{InputArgs, ScreenArgs};
use crate::file_system::has_video_extension;
use crate::job::Job;
use anyhow::Result;
use palweave::picture::{Fit, resize_picture};
use palweave::pipeline::LoadOptions;
use palweave::{Document, Frames, Picture, Rgba, Size};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// The maximum pixel count of a source's reply; a longer source has frames skipped.
const MAX_SOURCE_PIXELS: usize = 32 << 20;
const MAX_THUMBNAIL_SIDE: usize = 160;
/// How much of a video is decoded for its thumbnail, because all of it might not fit in memory.
const THUMBNAIL_VIDEO_SECONDS: f64 = 0.5;
const PALETTE_COLUMN_COUNT: usize = 16;

/// The inputs of an effect, and the flags that control how they are read and fitted.
#[derive(clap::Parser)]
pub struct SourceArgs {
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    variant: crate::arguments::VariantArgs,
    #[command(flatten)]
    screen: ScreenArgs,
    #[arg(long, value_parser = crate::arguments::values::parse_positive)]
    fps: Option<f64>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum SourceHeader {
    /// The body is the RGBA pixels of every `stride`th frame.
    Frames {
        width: usize,
        height: usize,
        durations: Vec<Option<f64>>,
        stride: usize,
    },
    /// The body is a scene file, which is far smaller than its frames.
    Scene { width: usize, height: usize },
    /// A palette has no picture to display.
    Empty {},
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum FileKind {
    Picture,
    Loop,
    Scene,
    Palette,
}

#[derive(Serialize)]
struct ThumbnailHeader {
    kind: FileKind,
    width: usize,
    height: usize,
}

impl SourceArgs {
    pub fn load_source(&self, mut job: Job) -> Result<Reply> {
        self.screen.configure_pipeline(&mut job.pipeline);
        job.variant.clone_from(&self.variant.variant);
        job.pipeline.write.fps = self.fps;
        let inputs = job.load_sequence(&self.inputs, &self.input.to_load_options())?;
        match (inputs.len(), &inputs[0].document) {
            (1, Document::Scene(scene)) if scene.is_animated() => {
                let target = job.pipeline.infer_target(&inputs);
                let (size, _) = job
                    .pipeline
                    .resize
                    .compute_output_size(scene.size(), target);
                let header = SourceHeader::Scene {
                    width: size.width(),
                    height: size.height(),
                };
                let encoded = palweave::export::web::encode_web_scene(scene)?;
                Ok(Reply::new(&header, &[&encoded.bytes]))
            }
            (1, Document::Palette(_)) => Ok(Reply::new(&SourceHeader::Empty {}, &[])),
            _ => Ok(build_frames_reply(&job.pipeline.fit_frames(inputs)?.0)),
        }
    }
}

fn build_frames_reply(frames: &Frames) -> Reply {
    let size = frames.size();
    let stride = (frames.len() * size.area()).div_ceil(MAX_SOURCE_PIXELS);
    let header = SourceHeader::Frames {
        width: size.width(),
        height: size.height(),
        durations: frames.iter().map(|frame| frame.duration).collect(),
        stride,
    };
    let pictures: Vec<_> = (frames.iter().step_by(stride))
        .map(|frame| frame.picture.as_bytes())
        .collect();
    Reply::new(&header, &pictures)
}

/// The kind and size of the file at `path`, and a small PNG of it.
pub fn render_thumbnail(job: &Job, path: &Path) -> Result<Reply> {
    let options = LoadOptions {
        to: has_video_extension(path).then_some(THUMBNAIL_VIDEO_SECONDS),
        ..LoadOptions::default()
    };
    let (kind, picture) = match job.load_input(path, &options)?.document {
        Document::Scene(scene) if scene.is_animated() => (FileKind::Scene, scene.render(0.0)),
        Document::Scene(scene) => (FileKind::Picture, scene.render(0.0)),
        Document::Frames(frames) => (
            if frames.len() > 1 {
                FileKind::Loop
            } else {
                FileKind::Picture
            },
            frames.into_vec().swap_remove(0).picture,
        ),
        Document::Palette(colors) => {
            let size = Size::new(
                PALETTE_COLUMN_COUNT,
                colors.len().div_ceil(PALETTE_COLUMN_COUNT),
            )?;
            let swatches = Picture::from_fn(size, |x, y| {
                let color = colors.get(PALETTE_COLUMN_COUNT * y + x);
                color.copied().unwrap_or(Rgba::TRANSPARENT)
            });
            (FileKind::Palette, swatches)
        }
    };
    let (width, height) = (picture.width(), picture.height());
    let divisor = width.max(height).div_ceil(MAX_THUMBNAIL_SIDE);
    let size = Size::new(width.div_ceil(divisor), height.div_ceil(divisor))?;
    let png = palweave::format::encode_picture(&resize_picture(picture, size, Fit::Stretch, 1.0)?)?;
    Ok(Reply::new(
        &ThumbnailHeader {
            kind,
            width,
            height,
        },
        &[&png],
    ))
}
