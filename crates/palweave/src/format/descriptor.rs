//! The description of one file format, and dispatch to its reader and writers.

use super::capabilities::{Capabilities, Feature};
use super::output::get_sidecar_suffix;
use super::{EncodedOutput, Reading, WriteOptions};
use crate::error::{ErrorKind, FormatError, ensure};
use crate::scene::Mode;
use crate::{Document, Error, Frames, Result, Rgba, Scene, Target, Warning};

type Reader = (
    fn(&[u8], &str) -> bool,
    fn(&[u8], &mut Reading) -> Result<Document>,
);
type Writer = fn(&Scene, &WriteOptions) -> Result<EncodedOutput>;

type PaletteWriter = fn(&[Rgba], &WriteOptions) -> Result<EncodedOutput>;

/// A writer of true-colour data.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TrueColorWriter {
    /// It takes exactly one frame.
    Still(fn(&Frames, &WriteOptions) -> Result<EncodedOutput>),
    Animated(fn(&Frames, &WriteOptions) -> Result<EncodedOutput>),
}

/// A file format: its names, its capabilities, and its reader and writers.
#[derive(Debug)]
pub struct Format {
    /// The unique name.
    pub name: &'static str,
    /// A short description.
    pub description: &'static str,
    /// The file extensions, the default first.
    pub extensions: &'static [&'static str],
    /// The maximum number of ranges that programs play from this format, if there is a limit.
    pub max_ranges: Option<usize>,
    /// The function that detects this format from bytes and an extension, and the one that reads
    /// it.
    pub(crate) reader: Option<Reader>,
    /// Whether it is video, which the caller reads and writes through another program.
    pub is_video: bool,
    pub(crate) writer: Option<Writer>,
    pub(crate) true_color_writer: Option<TrueColorWriter>,
    /// The writer of a format that stores only a palette.
    pub(crate) palette_writer: Option<PaletteWriter>,
    /// The targets that the format supports, the default first; empty if it supports all.
    pub targets: &'static [&'static Target],
    /// What a written file holds. Everything else is reported in a warning.
    pub capabilities: Capabilities,
    /// Whether scenes in a hold-and-modify mode are rejected.
    pub is_indexed_only: bool,
    /// Whether it stores only one bitmap with one palette, and possibly ranges.
    pub is_single_picture: bool,
}

impl Format {
    /// Creates a format with no reader and no writer.
    pub(crate) const fn new(
        name: &'static str,
        extensions: &'static [&'static str],
        description: &'static str,
    ) -> Self {
        Self {
            name,
            description,
            extensions,
            max_ranges: None,
            reader: None,
            is_video: false,
            writer: None,
            true_color_writer: None,
            palette_writer: None,
            targets: &[],
            capabilities: Capabilities::NONE,
            is_indexed_only: false,
            is_single_picture: false,
        }
    }

    pub(crate) const fn with_reader(
        self,
        sniff: fn(&[u8], &str) -> bool,
        read: fn(&[u8], &mut Reading) -> Result<Document>,
    ) -> Self {
        Self {
            reader: Some((sniff, read)),
            ..self
        }
    }

    pub(crate) const fn with_writer(self, write: Writer) -> Self {
        Self {
            writer: Some(write),
            ..self
        }
    }

    pub(super) const fn with_true_color_writer(self, true_color_writer: TrueColorWriter) -> Self {
        Self {
            true_color_writer: Some(true_color_writer),
            ..self
        }
    }

    pub(super) const fn with_indexed_writer(self, write: Writer) -> Self {
        Self {
            is_indexed_only: true,
            ..self.with_writer(write)
        }
    }

    pub(super) const fn with_single_picture(self) -> Self {
        Self {
            is_single_picture: true,
            ..self
        }
    }

    pub(super) const fn with_palette_writer(self, write_palette: PaletteWriter) -> Self {
        Self {
            palette_writer: Some(write_palette),
            ..self
        }
    }

    pub(crate) const fn with_targets(self, targets: &'static [&'static Target]) -> Self {
        Self { targets, ..self }
    }

    pub(crate) const fn with_capabilities(self, capabilities: Capabilities) -> Self {
        Self {
            capabilities,
            ..self
        }
    }

    pub(super) const fn with_max_ranges(self, max_ranges: usize) -> Self {
        Self {
            max_ranges: Some(max_ranges),
            ..self
        }
    }

    pub(super) const fn with_video(self) -> Self {
        Self {
            is_video: true,
            ..self
        }
    }

    /// Whether files in this format can be read.
    pub fn can_read(&self) -> bool {
        self.reader.is_some()
    }

    /// Whether scenes can be written in this format.
    pub fn can_write(&self) -> bool {
        self.writer.is_some() || self.is_palette_only() || self.is_video
    }

    /// Reads `bytes`. Returns `None` if they are not in this format.
    pub fn read(&self, bytes: &[u8], reading: &mut Reading) -> Option<Result<Document>> {
        let (_, read) = self
            .reader
            .filter(|(sniff, _)| sniff(bytes, reading.extension))?;
        // An invalid parameter here came from the file, so it is reported as damage.
        Some(read(bytes, reading).map_err(|error| match error.kind() {
            ErrorKind::InvalidParameter => Error::damaged(self.name, error),
            _ => error,
        }))
    }

    /// Whether the format stores only a palette.
    pub fn is_palette_only(&self) -> bool {
        self.palette_writer.is_some()
    }

    /// Writes `colors` in a [palette-only](Self::is_palette_only) format.
    pub fn write_palette(&self, colors: &[Rgba], options: &WriteOptions) -> Result<EncodedOutput> {
        let error = FormatError::PaletteUnsupported { format: self.name };
        let mut output = self.palette_writer.ok_or(error)?(colors, options)?;
        let losses = self.capabilities.find_alpha_losses([colors].into_iter());
        output.warnings.splice(..0, losses.map(Warning::from));
        Ok(output)
    }

    /// Writes `scene`. A palette-only format writes each palette after the first to a sidecar file.
    pub fn write(&self, scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
        ensure!(
            !self.is_indexed_only || scene.mode == Mode::Indexed,
            FormatError::HamUnsupported { format: self.name }
        );
        let is_unrolled = self.capabilities.supports(Feature::PlayOnce)
            && !self.capabilities.supports(Feature::PlayCount);
        let unrolled = is_unrolled.then(|| scene.unroll_plays()).flatten();
        let scene = unrolled.as_ref().unwrap_or(scene);
        let mut output = self.encode_scene(scene, options)?;
        output.warnings.splice(..0, self.find_losses(scene));
        Ok(output)
    }

    /// A warning for each part of `scene` that this format's [`capabilities`](Self::capabilities)
    /// lack. A palette-only format reports only what concerns colours.
    pub fn find_losses(&self, scene: &Scene) -> Vec<Warning> {
        let mut losses = self.capabilities.find_color_losses(scene);
        if !self.is_palette_only() {
            let mut targets = self.targets.iter().copied();
            let machine = (targets.clone().find(|&target| target == scene.target))
                .or_else(|| targets.clone().find(|t| t.supports_screen_mode(scene)))
                .or_else(|| targets.next());
            losses.extend(self.capabilities.find_picture_losses(scene, machine));
        }
        losses.into_iter().map(Warning::from).collect()
    }

    /// As [`find_losses`](Self::find_losses), for true-colour `frames`.
    pub fn find_frame_losses(&self, frames: &Frames) -> Vec<Warning> {
        // A true-colour ILBM has an alpha channel, although an indexed one has only a mask.
        let capabilities = match self.true_color_writer {
            Some(TrueColorWriter::Still(_)) => self.capabilities.with_alpha(),
            _ => self.capabilities,
        };
        let losses = capabilities.find_frame_losses(frames);
        losses.into_iter().map(Warning::from).collect()
    }

    fn encode_scene(&self, scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
        let Some(write_palette) = self.palette_writer else {
            let error = FormatError::SceneUnsupported { format: self.name };
            return self.writer.ok_or(error)?(scene, options);
        };
        let mut output = write_palette(&scene.palettes[0], options)?;
        for (palette_index, palette) in scene.palettes.iter().enumerate().skip(1) {
            let sidecar = write_palette(palette, options)?;
            output.sidecar_files.push((
                get_sidecar_suffix(palette_index, self.extensions[0]),
                sidecar.bytes,
            ));
            output.warnings.extend(sidecar.warnings);
        }
        output.warnings.sort_by_key(ToString::to_string);
        output.warnings.dedup();
        Ok(output)
    }

    /// Whether [`write_frames`](Self::write_frames) takes these frames.
    pub fn can_write_frames(&self, frames: &Frames) -> bool {
        match self.true_color_writer {
            Some(TrueColorWriter::Still(_)) => frames.len() == 1,
            Some(TrueColorWriter::Animated(_)) => true,
            None => false,
        }
    }

    /// Writes true-colour frames directly, without solving for a shared bitmap or palette.
    pub fn write_frames(&self, frames: &Frames, options: &WriteOptions) -> Result<EncodedOutput> {
        let mut output = match (self.true_color_writer, frames.len()) {
            (Some(TrueColorWriter::Still(write)), 1)
            | (Some(TrueColorWriter::Animated(write)), _) => write(frames, options)?,
            (_, frame_count) => {
                let format = self.name;
                return Err(FormatError::FramesUnsupported {
                    format,
                    frame_count,
                }
                .into());
            }
        };
        output.warnings.splice(..0, self.find_frame_losses(frames));
        Ok(output)
    }
}
